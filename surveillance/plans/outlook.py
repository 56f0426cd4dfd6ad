"""What a plan's settings buy, by simulation, in figures and in words."""

import math
from dataclasses import replace
from typing import Any

from surveillance.plans.models import Baseline, Plan
from surveillance.stats import cusum

# Ten minutes at an FPD of 5%, with the spread of published polyp-free procedures.
USUAL = cusum.Reference(procedures=50, rate=0.05, dispersion=0.25, typical_frames=18_000, zeros=0)
CHANGES = {"doubling": 2, "rise_by_half": 1.5, "halving": 0.5}


def outlook_of(plan: Plan) -> dict[str, Any]:
    """At the spread of the site's newest baseline, or else a usual one. This takes up to a second."""
    own = Baseline.objects.filter(site=plan.site_id, span=plan.span).first()
    like = own.reference if own else USUAL
    zeros = round(like.zeros / like.procedures * plan.baseline_procedures)
    reference = replace(like, procedures=plan.baseline_procedures, zeros=zeros)
    limits = cusum.limits([reference], plan.unit_allowance)
    delays = {name: math.ceil(cusum.procedures_to_notice(reference, limits, ratio)) for name, ratio in CHANGES.items()}
    return {"procedures_to_notice": delays, "dispersion": round(reference.dispersion, 3), "own_baseline": bool(own)}


def promises(plan: Plan) -> list[str]:
    delays, rate = plan.outlook["procedures_to_notice"], plan.false_alarms_a_year
    alarms = "one false alarm" if rate == 1 else f"{rate:g} false alarms"
    units = "one unit" if plan.units == 1 else f"{plan.units:,} units"
    days = math.ceil(365 * delays["doubling"] / plan.procedures_a_year)
    source = "this site's newest baseline" if plan.outlook["own_baseline"] else "a usual site"
    return [
        f"If nothing changes, expect about {alarms} a year at this site, over all its streams, with {units}"
        f" doing {plan.procedures_a_year:,} polyp-free procedures a year{' each' * (plan.units > 1)}.",
        f"If a unit's false positives double, it takes {procedures(delays['doubling'])} to notice:"
        f" some {days:,} day{'s' * (days != 1)} at that pace.",
        f"A rise by half takes {procedures(delays['rise_by_half'])}, and a halving {procedures(delays['halving'])}.",
        f"These are averages over baselines of {plan.baseline_procedures} procedures, at the spread of {source}"
        f" (dispersion {plan.outlook['dispersion']:g}). An unluckily low baseline raises more false alarms.",
    ]


def procedures(delay: float) -> str:
    if delay >= 0.8 * cusum.LONGEST_DELAY:
        return f"{cusum.LONGEST_DELAY} procedures or more"
    return f"about {math.ceil(delay)} procedure{'s' * (delay > 1)}"
