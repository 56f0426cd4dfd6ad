"""Control charts, as SVG for pages and PDFs alike."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Q
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surveillance.drift import typefaces
from surveillance.drift.chart_style import ACCENT, BAD, HIGHEST_SHARE, INK, MUTED, font, make_plain, svg_of
from surveillance.monitoring.drawings import MOST_MARKS, Drawing, drawing_of
from surveillance.monitoring.models import Stream, StreamKind

BAND = "#e9f2f3"
# Of the picture's width. The page's style lays its links over the same stretch.
LEFT, WIDTH = 0.08, 0.9
MOST_IN_A_PDF = 1500
MOST_LABELS = 6
AXES = {
    StreamKind.UNIT.value: ("FPD", "{x:g}%"),
    StreamKind.VERSION.value: ("FPD ÷ own baseline", "{x:g}"),
    StreamKind.QUALITY.value: ("Quality, 1 to 5", "{x:g}"),
}


def stream_svg(stream: Stream, since: datetime | None = None, until: datetime | None = None) -> str:
    """The period's latest procedures, with their dates: not for vendors."""
    points = stream.points.filter(Q(at__gte=since) if since else Q(), Q(at__lt=until) if until else Q())
    return drawing_svg(drawing_of(stream, points.reverse()[:MOST_IN_A_PDF]))


def drawing_svg(drawing: Drawing, *, width_in: float = 6.7) -> str:
    picture = Figure(figsize=(width_in, 4))
    top, bottom = picture.add_axes((LEFT, 0.45, WIDTH, 0.48)), picture.add_axes((LEFT, 0.075, WIDTH, 0.31))
    count = len(drawing.values)
    for axes in (top, bottom):
        _plain(axes, count)
    if not count:
        top.text(0.5, 0.5, "No data", transform=top.transAxes, ha="center", color=MUTED, fontproperties=font(11))
        return svg_of(picture)
    _draw_values(top, drawing)
    _draw_sums(bottom, drawing)
    _draw_marks(top, bottom, drawing)
    ticks = sorted({round(place) for place in np.linspace(0.06 * (count - 1), 0.94 * (count - 1), 5)})
    bottom.set_xticks(ticks, [drawing.days[place] for place in ticks])
    return svg_of(picture)


def _draw_values(axes: Axes, drawing: Drawing) -> None:
    values, lows, highs = map(np.array, (drawing.values, drawing.lows, drawing.highs))
    edges, places = np.arange(len(values) + 1) - 0.5, np.arange(len(values))
    axes.fill_between(edges, _stepped(drawing.lows), _stepped(drawing.highs), step="post", color=BAND, linewidth=0)
    axes.step(edges, _stepped(drawing.centres), where="post", color=MUTED, linewidth=0.9, linestyle="--")
    outside, crowded = (values > highs) | (values < lows), len(values) > MOST_MARKS
    size = 2 if crowded else 4
    axes.plot(places, values, color=ACCENT, linewidth=0.6, alpha=0.8 if crowded else 0.5)
    # So many dots would run together, and each is slow to set in a PDF.
    if not crowded:
        axes.plot(places[~outside], values[~outside], "o", color=ACCENT, markersize=4, markeredgewidth=0, clip_on=False)
    axes.plot(places[outside], values[outside], "D", color=BAD, markersize=size + 0.6, markeredgewidth=0, clip_on=False)
    label, ticks = AXES[drawing.kind]
    highest = 1.1 * max(values.max(), np.median(highs), 1e-3)
    axes.set_ylim((0.9, 5.1) if drawing.kind == StreamKind.QUALITY else (0, highest))
    axes.locator_params(axis="y", nbins=4)
    axes.yaxis.set_major_formatter(ticks)
    axes.set_ylabel(label, color=MUTED, fontproperties=font(9))


def _draw_sums(axes: Axes, drawing: Drawing) -> None:
    """A rise is drawn upward and a fall downward, so that no colour is needed to tell them apart."""
    ticks = {0.0: "0"}
    for side, shares in drawing.sums.items():
        sign, capped = 1 if side == "rise" else -1, np.minimum(shares, HIGHEST_SHARE)
        axes.axhline(sign, color=BAD, linewidth=0.9, linestyle=(0, (5, 3)))
        axes.plot(sign * capped, color=INK, linewidth=1.3)
        over = capped > 1
        crossings = np.flatnonzero(over & ~np.append(False, over[:-1]))
        axes.plot(crossings, sign * capped[crossings], "^" if sign > 0 else "v", color=BAD, markersize=7)
        ticks[sign] = side.capitalize()
    reach = {side: 1.15 * min(max(1.15, *shares), HIGHEST_SHARE) for side, shares in drawing.sums.items()}
    axes.set_ylim(-reach["fall"], reach.get("rise", 0.2))
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylabel("Sum and limit", color=MUTED, fontproperties=font(9))


def _draw_marks(top: Axes, bottom: Axes, drawing: Drawing) -> None:
    words = defaultdict(list)
    for place, word in drawing.marks:
        words[place].append(typefaces.printable(word)[:24])
    where: dict[str, Any]
    count, free_from = len(drawing.values), -1.0
    for place in sorted(words):
        for axes in (top, bottom):
            axes.axvline(place - 0.5, color=INK, linewidth=0.8, linestyle=":")
        if place >= free_from:
            side = "right" if place > 0.85 * count else "left"
            where = {"transform": top.get_xaxis_transform(), "ha": side, "va": "bottom", "parse_math": False}
            top.text(place - 0.5, 1.02, ", ".join(words[place][:2]), color=INK, fontproperties=font(9), **where)
            free_from = place + count / MOST_LABELS
    if drawing.onset is not None and drawing.onset < count:
        side = "right" if drawing.onset > 0.8 * count else "left"
        bottom.axvline(drawing.onset - 0.5, color=BAD, linewidth=0.8)
        where = {"transform": bottom.get_xaxis_transform(), "ha": side, "va": "bottom"}
        bottom.text(drawing.onset - 0.5, 1.02, "probable onset", color=BAD, fontproperties=font(9), **where)


def _stepped(values: Sequence[float]) -> list[float]:
    return [*values, values[-1]]


def _plain(axes: Axes, count: int) -> None:
    axes.set(xlim=(-0.5, max(count, 1) - 0.5), xticks=[])
    make_plain(axes, "y")
    if not count:
        axes.set_axis_off()
