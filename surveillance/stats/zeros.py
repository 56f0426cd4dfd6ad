"""How many procedures in a row can raise no alert at all before the overlay is likelier to be dead."""

from surveillance.stats.cusum import Reference
from surveillance.stats.limits import Allowance

SHORTEST_RUN, LONGEST_RUN = 3, 200


def improbable_run(reference: Reference, allowance: Allowance) -> int | None:
    """None where zeros are so usual that no run of them says anything.

    The chance of a zero has Jeffreys's posterior from the baseline, which allows for the baseline's own error.
    """
    zeros, others = reference.zeros + 0.5, reference.procedures - reference.zeros + 0.5
    chance_to_start = others / (zeros + others)
    for run in range(1, LONGEST_RUN + 1):
        chance_to_start *= (zeros + run - 1) / (zeros + others + run)
        if run >= SHORTEST_RUN and chance_to_start * allowance.procedures <= allowance.alarms:
            return run
    return None
