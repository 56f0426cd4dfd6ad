"""How much of the mucosa is hidden, and by what.

Haemoglobin takes up green light, so mucosa is red or pink. Bile pigments take up blue, so stool and bile are yellow,
brown or olive. Foam has no colour of its own, but is a mesh of thin bright rims.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.pixels import Image
from inference.quality.field import Field
from inference.quality.filters import mean_nearby, ramp, square
from inference.quality.scales import Cleaning, Kind

# The shares of visible mucosa at which grades 2 to 5 begin, and how far a reader's estimate of a share strays.
GRADE_STARTS = np.array([0.25, 0.5, 0.75, 0.9])
READING_ERROR = 0.035
LEAST_JUDGED_SHARE = 0.03


@dataclass(frozen=True)
class Look:
    """How one kind of endoscope shows what it sees."""

    residue_hues: tuple[float, float]
    """The least and the most hue, in degrees, at which residue begins: it depends on the mucosa's own hue."""
    foam_relief: tuple[float, float]
    bubble_side: int
    under_fluid: bool
    """In gas a dark area is the far lumen, and is not judged. Under fluid it is murk if it is not red."""


IN_GAS = Look((19, 27), (0.035, 0.07), 7, under_fluid=False)
UNDER_FLUID = Look((30, 39), (0.015, 0.05), 15, under_fluid=True)
HUE_MARGIN = 12
WELL_EXPOSED = 120
# How much of the mucosa is hidden by a film that only tints it orange, and by cloudy fluid that wipes out its relief.
STAIN_COVER, HAZE_COVER = 0.25, 0.7


@dataclass(frozen=True)
class Cover:
    """Shares of the judged area."""

    bubbles: float
    bile: float
    debris: float

    @property
    def hidden(self) -> float:
        return self.bubbles + self.bile + self.debris

    @property
    def cleansing(self) -> float:
        """The expected grade: 1, plus the chance of reaching each higher one."""
        return float(1 + (1 / (1 + np.exp((GRADE_STARTS - 1 + self.hidden) / READING_ERROR))).sum())

    @property
    def cleaning(self) -> Cleaning:
        return Cleaning(int(self.hidden <= 0.5) + int(self.hidden < 0.05))


def cover_of(field: Field, kind: Kind) -> Cover | None:
    """None where too little is lit to judge."""
    look = UNDER_FLUID if kind == Kind.CAPSULE else IN_GAS
    rgb = cv2.blur(_halved(field.rgb).astype(np.float32), (3, 3))
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    hue[hue > 240] -= 360
    shown = cv2.erode(field.shown[::2, ::2], square(3)).astype(np.float32)
    # A clipped red channel turns bright mucosa yellow, so burnt areas say nothing.
    judged = shown * ramp(rgb[..., 1], 235, 205)
    lit = judged * ramp(value, 22, 50)
    if lit.mean() < LEAST_JUDGED_SHARE:
        return None
    sampled = lit[::2, ::2] > 0
    own_hue = float(np.quantile(hue[::2, ::2][sampled], 0.2))
    start = float(np.clip(own_hue + HUE_MARGIN, *look.residue_hues))
    # Cameras squeeze the red channel first, so mucosa drifts toward yellow as it grows bright and pale.
    drift = 8 * ramp(value, 190, 255) + 8 * ramp(saturation, 0.55, 0.3)
    residue = ramp(hue - drift, start - 3, start + 3) * ramp(hue, 120, 90) * ramp(saturation, 0.18, 0.35)
    # Against the picture's own exposure: a frame that is dim all over is not full of murk.
    exposed = value * max(1.0, WELL_EXPOSED / float(np.quantile(value[::2, ::2][sampled], 0.9)))
    dark = ramp(exposed, 85, 50)
    if look.under_fluid:
        murk = dark * np.maximum(ramp(hue, 16, 30), ramp(exposed, 30, 15))
        haze = HAZE_COVER * ramp(hue - drift, 20, 27) * ramp(saturation, 0.55, 0.7) * _smoothness(field)
        residue, fluid = np.maximum(residue, ramp(hue, 50, 60)), np.maximum(murk, haze)
    else:
        # Light falls off with distance, so a dim pixel stands for more of the wall than a bright one.
        judged = lit / (mean_nearby(value, shown, 9) + 30)
        fluid = STAIN_COVER * ramp(hue - drift, 14, 23) * ramp(saturation, 0.5, 0.7) * (hue < 90)
    relief = _relief(field)
    # A large bubble shows only its rim and a glint, and closing takes in what lies between them.
    bubbles = cv2.morphologyEx(ramp(relief, *look.foam_relief), cv2.MORPH_CLOSE, square(look.bubble_side))
    hidden = np.maximum(residue, fluid) * (1 - bubbles)
    # Bile is a tint, or is dark or green and smooth. What is solid scatters light back, and has a surface.
    bile = np.maximum(fluid > residue, np.maximum(dark, ramp(hue, 48, 60)) * ramp(relief, 0.02, 0.01))
    shares = (float((part * judged).sum() / judged.sum()) for part in (bubbles, hidden * bile, hidden * (1 - bile)))
    return Cover(*shares)


def _relief(field: Field) -> Image:
    """How densely thin bright lines lie round each place, as a share of its brightness."""
    luma = cv2.GaussianBlur(field.luma, (3, 3), 0.7)
    ground = cv2.morphologyEx(luma, cv2.MORPH_OPEN, square(5))
    # Capped, so that a few bright glints count for less than many faint rims.
    rims = ramp((luma - ground) / (ground + 40), 0.04, 0.29) * np.float32(0.25)
    return mean_nearby(_halved(rims), _halved(field.inner.astype(np.float32)), 11)


def _smoothness(field: Field) -> Image:
    """1 where no folds or villi show. The median drops the specks that float in cloudy fluid."""
    luma = cv2.medianBlur(_halved(field.luma), 3)
    inner = _halved(field.inner.astype(np.float32))
    dents = (cv2.morphologyEx(luma, cv2.MORPH_CLOSE, square(7)) - luma) / (luma + 20)
    return ramp(mean_nearby(dents, inner, 15), 0.016, 0.006)


def _halved(picture: Image) -> Image:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
