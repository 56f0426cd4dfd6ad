"""What every chart shares: its colours, type and axes, and its way into SVG. Needs no Django."""

import io
from functools import cache
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager

from surveillance.drift import typefaces

INK, MUTED, LINE, ACCENT, BAD = "#17252e", "#566773", "#dbe2e7", "#0b6b77", "#a32020"
# A sum grows without end while its alert is open. Drawn whole, it would flatten the limit onto the axis.
HIGHEST_SHARE = 2.5


def font(size: float) -> FontProperties:
    return FontProperties(family=_families(), size=size)


def shortened(name: str, longest: int) -> str:
    """Cut in the middle, since names that start alike differ at the end."""
    name = typefaces.printable(name)
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[-longest // 2 :]}"


def make_plain(axes: Axes, grid: Literal["x", "y"], label_size: float = 9) -> None:
    """A base line, and a light grid behind the marks."""
    axes.set_axisbelow(True)
    axes.grid(axis=grid, color=LINE, linewidth=0.6)
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set_color(MUTED)
    axes.tick_params(colors=MUTED, labelsize=label_size, labelfontfamily=_families()[0])
    axes.tick_params(axis="y", length=0)


def svg_of(picture: Figure) -> str:
    """With no prologue, so that a page can hold it, and no date."""
    svg = io.StringIO()
    picture.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]


@cache
def _families() -> list[str]:
    files = (typefaces.REGULAR, *typefaces.FALLBACKS)
    for file in files:
        fontManager.addfont(file)
    return [FontProperties(fname=file).get_name() for file in files]
