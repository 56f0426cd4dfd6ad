"""The report's styles, and the only way that text gets into it: as text, never as ReportLab's markup."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph, Table

from surveillance.drift import chart, typefaces

PAGE = A4
MARGIN = 20 * mm
WIDTH = PAGE[0] - 2 * MARGIN
INK, MUTED, LINE = map(HexColor, (chart.INK, chart.MUTED, chart.LINE))
ACCENT, SOFT, WARNING, WARNING_SOFT = map(HexColor, ("#0b6b77", "#f1f6f7", "#7a4d00", "#fdf2d9"))

_FONTS = {font.stem: font for font in (typefaces.REGULAR, typefaces.BOLD, *typefaces.FALLBACKS)}
for _name, _file in _FONTS.items():
    pdfmetrics.registerFont(TTFont(_name, _file))
REGULAR, BOLD = typefaces.REGULAR.stem, typefaces.BOLD.stem


def _style(size: float, font: str = REGULAR, colour: Any = INK, **options: Any) -> Any:
    options = {"leading": size * 1.35, "bulletFontName": REGULAR, **options}
    return ParagraphStyle("", fontName=font, fontSize=size, textColor=colour, **options)


TITLE = _style(21, BOLD, leading=25, spaceAfter=4)
SUBTITLE = _style(10.5, colour=MUTED, spaceAfter=14)
HEADING = _style(13, BOLD, ACCENT, spaceBefore=16, spaceAfter=6, keepWithNext=True)
HEADLINE = _style(16, BOLD, spaceAfter=4)
LEAD = _style(11.5)
BODY = _style(10, spaceAfter=5)
BULLET = _style(10, spaceAfter=3, leftIndent=11)
NOTE = _style(8.5, colour=MUTED, spaceBefore=3)
KEY_FIGURE = _style(21, BOLD, leading=25)
CELL = _style(9.5)
COLUMN_HEADING = _style(9, BOLD, MUTED)
_RIGHT = {style: ParagraphStyle("", style, alignment=TA_RIGHT) for style in (CELL, COLUMN_HEADING)}


def text(words: str, style: Any = BODY, **options: Any) -> Any:
    runs = groupby(typefaces.printable(words), lambda character: typefaces.font_for(character, _FONTS[style.fontName]))
    markup = "".join(
        f'<font face="{(font or typefaces.REGULAR).stem}">{escape("".join(run))}</font>' for font, run in runs
    )
    return Paragraph(markup, style, **options)


def heading(words: str) -> Any:
    paragraph = text(words, HEADING)
    paragraph.bookmark = words
    return paragraph


def bullets(items: Iterable[str]) -> list[Any]:
    return [text(item, BULLET, bulletText="•") for item in items]


def layout(cells: Sequence[Sequence[Any]], shares: Sequence[float], *commands: Any, **options: Any) -> Any:
    """Flowables in a grid as wide as the page, with these table commands."""
    everywhere = ((0, 0), (-1, -1))
    style = [("FONTNAME", *everywhere, REGULAR), ("VALIGN", *everywhere, "TOP"), *commands]
    return Table(cells, [share * WIDTH for share in shares], style=style, **options)


def table(
    headings: Sequence[str] | None, rows: Iterable[Sequence[str]], shares: Sequence[float], *, figures: bool = False
) -> Any:
    """With `figures`, every column but the first is set flush right."""

    def line(cells: Sequence[str], style: Any) -> list[Any]:
        return [text(cell, _RIGHT[style] if figures and column else style) for column, cell in enumerate(cells)]

    head = [line(headings, COLUMN_HEADING)] if headings else []
    return layout(
        [*head, *(line(row, CELL) for row in rows)],
        shares,
        ("LINEBELOW", (0, 0), (-1, -1), 0.5, LINE),
        *([("BACKGROUND", (0, 0), (-1, 0), SOFT)] if head else []),
        repeatRows=len(head),
        spaceAfter=7,
    )
