"""Laney's p′ chart (Laney 2002): binomial limits, widened by the spread seen from one procedure to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from surveillance.stats.cusum import columns
from surveillance.stats.groups import Tally
from surveillance.stats.limits import Values

_D2 = 1.128  # The mean range of two standard normal values.


@dataclass(frozen=True)
class Laney:
    centre: float
    sigma_z: float

    def bounds(self, frames: ArrayLike) -> tuple[Values, Values]:
        """The lower and upper three-sigma limits for procedures of these lengths, as shares."""
        reach = 3 * self.sigma_z * np.sqrt(self.centre * (1 - self.centre) / np.asarray(frames, float))
        return np.maximum(self.centre - reach, 0), np.minimum(self.centre + reach, 1)


def fit_laney(baseline: Sequence[Tally]) -> Laney:
    """From two procedures or more, in time order."""
    flagged, frames = columns(baseline)
    centre = float(flagged.sum() / frames.sum())
    if not 0 < centre < 1:
        return Laney(centre, 1)
    z = (flagged / frames - centre) / np.sqrt(centre * (1 - centre) / frames)
    return Laney(centre, float(np.abs(np.diff(z)).mean() / _D2))
