"""Charts by month, as SVG. They show no single procedure, day or unit."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import cycle
from math import ceil, nan

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surveillance.drift.chart_style import (
    ACCENT,
    BAD,
    HIGHEST_SHARE,
    INK,
    MUTED,
    font,
    make_plain,
    shortened,
    svg_of,
)

ByMonth = Mapping[date, float]
STYLES = (("D", ACCENT), ("o", "#52636e"), ("s", "#7a4586"), ("^", "#3d4f9c"))
LONGEST_NAME, MOST_LABELS, LEGEND_COLUMNS = 22, 12, 3


def fpd_svg(months: Sequence[date], versions: Mapping[str, ByMonth], counts: Mapping[date, int]) -> str:
    height_in = 2.1 + 0.2 * ceil(len(versions) / LEGEND_COLUMNS)
    picture = Figure(figsize=(6.7, height_in))
    axes = _axes(picture, (0.44 / height_in, 1.58 / height_in), months, "Mean FPD", counts)
    for (name, means), (marker, colour) in zip(reversed(list(versions.items())), cycle(STYLES), strict=False):
        label = shortened(name, LONGEST_NAME).replace("$", r"\$")
        axes.plot(_series(months, means), marker=marker, color=colour, lw=1.2, markersize=5, label=label, clip_on=False)
    axes.set_ylim(0, 1.12 * max((mean for means in versions.values() for mean in means.values()), default=0) or 1)
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=LEGEND_COLUMNS,
        frameon=False,
        prop=font(9),
        reverse=True,
        borderpad=0,
    )
    return svg_of(picture)


def control_svg(
    months: Sequence[date], ratios: ByMonth, rises: ByMonth, falls: ByMonth, counts: Mapping[date, int]
) -> str:
    """A rise is drawn upward and a fall downward, so that no colour is needed to tell them apart."""
    picture = Figure(figsize=(6.7, 3.3))
    top = _axes(picture, (0.58, 0.4), months, "FPD ÷ baseline", None)
    top.axhline(1, color=MUTED, linewidth=0.9, linestyle="--")
    top.plot(_series(months, ratios), "D-", color=STYLES[0][1], linewidth=1.2, markersize=5)
    top.set_ylim(0, 1.15 * max(1.5, *ratios.values()))
    bottom = _axes(picture, (0.135, 0.39), months, "Highest sum", counts)
    for sign, shares in ((1, rises), (-1, falls)):
        heights = [sign * min(shares.get(month, 0), HIGHEST_SHARE) for month in months]
        colours = [BAD if abs(height) > 1 else STYLES[1][1] for height in heights]
        bottom.bar(range(len(months)), heights, width=min(0.5, len(months) / 16), color=colours)
        bottom.axhline(sign, color=BAD, linewidth=0.9, linestyle=(0, (5, 3)))
    low, high = (1.1 * min(max(1.2, *shares.values()), HIGHEST_SHARE) for shares in (falls, rises))
    bottom.set_ylim(-low, high)
    bottom.set_yticks([-1, 0, 1], ["Fall", "0", "Rise"])
    return svg_of(picture)


def _series(months: Sequence[date], values: ByMonth) -> list[float]:
    """A month with no data is a gap, and never zero."""
    return [values.get(month, nan) for month in months]


def _axes(
    picture: Figure, place: tuple[float, float], months: Sequence[date], label: str, counts: Mapping[date, int] | None
) -> Axes:
    axes = picture.add_axes((0.09, place[0], 0.9, place[1]))
    axes.set(xlim=(-0.5, len(months) - 0.5), xticks=[])
    make_plain(axes, "y", label_size=8)
    axes.locator_params(axis="y", nbins=4)
    axes.set_ylabel(label, color=INK, fontproperties=font(9))
    if counts is not None:
        shown = list(enumerate(months))[:: ceil(len(months) / MOST_LABELS)]
        sizes = (f"n = {counts[month]:,}" if counts.get(month) else "no data" for _, month in shown)
        axes.set_xticks(
            [n for n, _ in shown], [f"{m:%b %Y}\n{size}" for (_, m), size in zip(shown, sizes, strict=True)]
        )
    return axes
