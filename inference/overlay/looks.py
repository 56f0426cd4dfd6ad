"""Sums up what the markers looked like."""

import colorsys
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from inference.measurement import Marker
from inference.overlay.finder import Found
from inference.pixels import Rgb, yuv_to_rgb

HUE_ENDS = (18, 42, 72, 160, 200, 262, 335)
HUE_NAMES = ("red", "orange", "yellow", "green", "cyan", "blue", "purple", "red")
# Rarer looks are a translucent or thin marker over unusual tissue.
LEAST_SHARE = 0.08


def colour_name(rgb: Rgb) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in rgb))
    if value < 0.25:
        return "black"
    if saturation < 0.25:
        return "white" if value > 0.75 else "grey"
    return HUE_NAMES[bisect(HUE_ENDS, 360 * hue)]


def markers_of(alerts: Sequence[Found]) -> tuple[Marker, ...]:
    """The commonest first."""
    looks = defaultdict(list)
    for alert in alerts:
        rgb = yuv_to_rgb(alert.yuv).tolist()
        looks[alert.shape, colour_name(rgb)].append(rgb)
    return tuple(
        Marker(shape, colour, tuple(np.median(rgbs, 0).astype(int).tolist()), len(rgbs))
        for (shape, colour), rgbs in sorted(looks.items(), key=lambda look: -len(look[1]))
        if len(rgbs) >= LEAST_SHARE * len(alerts)
    )
