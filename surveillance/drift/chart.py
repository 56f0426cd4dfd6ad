"""The comparison's chart, as SVG for pages and reports alike. Needs no Django."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surveillance.drift.chart_style import ACCENT, INK, MUTED, font, make_plain, shortened, svg_of
from surveillance.stats.comparison import Comparison
from surveillance.stats.groups import Description, Group
from surveillance.stats.wording import figure

# More marks than this only hide each other, and swell the file.
MOST_MARKS = 200
LONGEST_NAME = 44
STYLES = (("o", "#52636e"), ("D", ACCENT))


def caption(groups: Sequence[Group]) -> str:
    text = "Each mark is one procedure, and each bar is a mean."
    if any(len(group.tallies) > MOST_MARKS for group in groups):
        text += f" Of more than {MOST_MARKS} procedures, {MOST_MARKS} are drawn, evenly spaced from lowest to highest."
    return text


def comparison_svg(groups: Sequence[Group], comparison: Comparison, *, width_in: float = 6.7) -> str:
    picture = Figure(figsize=(width_in, 2.5))
    axes = picture.add_axes((0.015, 0.19, 0.965, 0.81))
    widest = max((fpd for group in groups for fpd in group.fpd_percents), default=0) or 1
    axes.set(xlim=(-0.012 * widest, 1.08 * widest), ylim=(1.5, -0.6), yticks=[])
    for row, (group, description) in enumerate(zip(groups, comparison.groups, strict=True)):
        _draw_group(axes, row, group, description)
    make_plain(axes, "x")
    axes.xaxis.set_major_formatter("{x:g}%")
    axes.set_xlabel("FPD: the share of a procedure's measured frames with a box", color=MUTED, fontproperties=font(9))
    return svg_of(picture)


def _draw_group(axes: Axes, row: int, group: Group, description: Description) -> None:
    marker, colour = STYLES[row]
    name = shortened(group.name, LONGEST_NAME)
    mean = description.mean_fpd_percent
    finding = "no procedures" if mean is None else f"mean {figure(mean)}%, n = {description.n:,}"
    axes.text(
        0,
        row - 0.36,
        f"{name}{'' if row else ' (reference)'}: {finding}",
        color=INK,
        fontproperties=font(10),
        parse_math=False,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )
    if mean is None:
        return
    fpds = np.array(group.fpd_percents)
    fpds = fpds[np.linspace(0, len(fpds) - 1, min(len(fpds), MOST_MARKS)).round().astype(int)]
    # Steps of the golden ratio keep neighbours apart without randomness.
    heights = row + 0.4 * ((0.5 + np.arange(len(fpds)) * 0.618) % 1 - 0.5)
    size = (6.5 if len(fpds) < 50 else 3.5) * (0.85 if marker == "D" else 1)
    axes.plot(fpds, heights, marker, color=colour, markersize=size, markeredgecolor="white", markeredgewidth=0.4)
    axes.plot([mean, mean], [row - 0.27, row + 0.27], color=INK, linewidth=2, solid_capstyle="butt")
