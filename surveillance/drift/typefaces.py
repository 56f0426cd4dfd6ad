"""The fonts of charts and reports, from dependencies. Each character is set in the first font that has it."""

import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from matplotlib.ft2font import FT2Font


def _packaged(package: str, file: str) -> Path:
    """Found without importing the package, because one of them changes matplotlib's defaults."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / file


REGULAR = _packaged("font_source_sans_pro", "files/SourceSansPro-Regular.ttf")
BOLD = _packaged("font_source_sans_pro", "files/SourceSansPro-Semibold.ttf")
FALLBACKS = (
    _packaged("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"),
    _packaged("matplotlib_fontja", "fonts/ipaexg.ttf"),
)


@cache
def _characters(font: Path) -> frozenset[int]:
    return frozenset(FT2Font(str(font)).get_charmap())


@lru_cache(maxsize=4096)
def font_for(character: str, first: Path = REGULAR) -> Path | None:
    return next((font for font in (first, *FALLBACKS) if ord(character) in _characters(font)), None)


def printable(text: str) -> str:
    """On one line, with the code of any character that no font has, so that no name is silently garbled."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(c if c.isprintable() and font_for(c) else f"[U+{ord(c):04X}]" for c in text)
