"""An interval for a mean rate that may be looked at after every procedure, to hold against a declared rate."""

import math

FEWEST_PROCEDURES = 10
_NARROWEST_AT = 100


def running_interval(procedures: int, mean: float, sd: float, alpha: float = 0.05) -> tuple[float, float] | None:
    """The normal-mixture confidence sequence (Robbins 1970), with the SD estimated. None for too few procedures.

    It is about half again as wide as a t interval, which, looked at daily, is sure to exclude a true rate some day.
    """
    if procedures < FEWEST_PROCEDURES:
        return None
    surprise = -2 * math.log(alpha)
    mixed = procedures * (surprise + math.log1p(surprise)) / _NARROWEST_AT
    reach = sd * math.sqrt((1 + 1 / mixed) * (math.log1p(mixed) + surprise) / procedures)
    return max(0, mean - reach), mean + reach
