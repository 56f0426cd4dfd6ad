"""Proposing a unit's baseline, and signing it."""

import statistics
from collections import deque
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import groupby

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit import signatures, trail
from surveillance.analyses.counts import ProcedureCounts, counts_of
from surveillance.analyses.models import Span, Tally
from surveillance.intake.models import Procedure
from surveillance.plans.grounds import Grounds, grounds_of
from surveillance.plans.models import Baseline, BaselineProcedure, Plan
from surveillance.plans.plans import plan_in_force
from surveillance.plans.signals import baseline_signed
from surveillance.registry.models import Site, Unit
from surveillance.stats.cusum import fit_reference
from surveillance.stats.laney import fit_laney
from surveillance.stats.level import fit_level

MEANING = "I approve this baseline as the unit's usual performance."
FEWEST_SCORED = 10


@dataclass(frozen=True)
class Proposal:
    baseline: Baseline
    """Unsaved."""
    grounds: dict[int, Grounds]
    """By procedure, in time order."""
    replaces: Baseline | None

    @property
    def sha256(self) -> str:
        return signatures.digest(self.baseline.content(self.grounds))


def baselines_in_force() -> QuerySet[Baseline]:
    newer = Baseline.objects.filter(site=OuterRef("site"), unit=OuterRef("unit"), number__gt=OuterRef("number"))
    return Baseline.objects.filter(~Exists(newer))


def baseline_in_force(unit: Unit | int, site: Site | int) -> Baseline | None:
    return Baseline.objects.filter(unit=unit, site=site).order_by("-number").first()


def counted(unit: Unit | int, site: Site | int, span: str) -> QuerySet[Tally]:
    """The counts, by any instrument, of the unit's procedures that count, in time order."""
    tallies = Tally.objects.filter(span=span, frames__gt=0, procedure__exclusion="")
    here = tallies.filter(procedure__deployment__unit=unit, procedure__room__site=site)
    return here.order_by("procedure__started_at", "procedure_id")


def quality_score(procedure: ProcedureCounts) -> float | None:
    """What the quality stream follows, from 1 to 5: the mean of objective quality and, where seen, cleansing."""
    quality = procedure.quality
    return statistics.fmean(quality.covariates or [quality.objective]) if quality else None


def scored_otherwise(baseline: Baseline, latest: Tally) -> bool:
    """Whether the unit's image quality now comes from a scorer that its baseline has no scores of."""
    scorer = counts_of(Procedure.objects.filter(pk=latest.procedure_id), latest.span).scorer
    return scorer is not None and scorer.key != baseline.scorer


def propose(unit: Unit, site: Site, since: datetime | None = None) -> Proposal:
    """The first procedures from `since` that the plan accepts, on one version and mode, by the present instrument."""
    plan = plan_in_force(site)
    if plan is None:
        raise ValidationError(f"{site} has signed no plan, and the plan says what a baseline needs.")
    latest = counted(unit, site, plan.span).filter(current=True).select_related("instrument").last()
    if latest is None:
        raise ValidationError(f"No procedure of {unit} counts yet over the {Span(plan.span).label}.")
    tallies = counted(unit, site, plan.span).filter(instrument=latest.instrument)
    old = baseline_in_force(unit, site)
    if old and not since:
        since = _renewal_start(old, plan, latest, tallies)
    ids = _choose(plan, tallies.filter(procedure__started_at__gte=since) if since else tallies)
    counts = counts_of(Procedure.objects.filter(pk__in=ids), Span(plan.span), instrument=latest.instrument.key)
    procedures = counts.procedures
    scores = [score for one in procedures if (score := quality_score(one)) is not None]
    baseline = Baseline(
        site=site,
        unit=unit,
        number=old.number + 1 if old else 1,
        plan=plan,
        version_id=procedures[0].version_id,
        span=plan.span,
        instrument=latest.instrument,
        first_at=procedures[0].started_at,
        last_at=procedures[-1].started_at,
        endoscopists=len({one.endoscopist for one in procedures} - {""}),
        fit=asdict(fit_reference([one.tally for one in procedures])),
        laney=asdict(fit_laney([one.tally for one in procedures])),
    )
    if counts.scorer and len(scores) >= FEWEST_SCORED:
        baseline.scorer, baseline.quality = counts.scorer.key, asdict(fit_level(scores))
    found = grounds_of(ids, plan.span, latest.instrument_id)
    return Proposal(baseline, {pk: found[pk] for pk in ids}, old)


def sign_baseline(signer: signatures.Signer, proposal: Proposal, *, reason: str = "", seen: str = "") -> Baseline:
    """`seen` is the `sha256` of the proposal that the signer was shown, where that was an earlier one."""
    shown = proposal.baseline
    if proposal.replaces and not reason.strip():
        raise ValidationError({"reason": "Say why the baseline is replaced."})
    with trail.transaction():
        fresh = propose(shown.unit, shown.site, shown.first_at)
        if fresh.sha256 != (seen or proposal.sha256):
            raise ValidationError("The proposal has changed since you saw it. Look at it again before you sign.")
        baseline = fresh.baseline
        baseline.reason, baseline.signed_at = reason, timezone.now()
        trail.save(baseline, reason=reason)
        alike = {"baseline": baseline, "span": baseline.span, "instrument": baseline.instrument}
        members = [BaselineProcedure(procedure_id=pk, grounds=one, **alike) for pk, one in fresh.grounds.items()]
        BaselineProcedure.objects.bulk_create(members)
        signatures.sign(signer, baseline, MEANING, baseline.signed_content)
        baseline_signed.send(Baseline, baseline=baseline)
    return baseline


def _renewal_start(old: Baseline, plan: Plan, latest: Tally, tallies: QuerySet[Tally]) -> datetime | None:
    """A baseline that is only measured afresh keeps its period, so that no regression since is absorbed."""
    remeasured = (old.span, old.instrument_id) != (plan.span, latest.instrument_id) or scored_otherwise(old, latest)
    if remeasured or old.flags.exists():
        return old.first_at
    deployment = latest.procedure.deployment
    if deployment and deployment.started_at > old.last_at:
        return deployment.started_at
    newest = tallies.reverse().values_list("procedure__started_at", flat=True)[: plan.baseline_procedures]
    return list(newest)[-1]


def _choose(plan: Plan, tallies: QuerySet[Tally]) -> list[int]:
    """Goes on past the plan's number, to twice it, where that brings in enough endoscopists."""
    rows = tallies.values_list(
        "procedure__deployment__version", "procedure__deployment__mode", "procedure_id", "procedure__endoscopist"
    )
    wanted, several = plan.baseline_procedures, plan.baseline_endoscopists
    chosen: deque[tuple[int, str]] = deque()
    for _, run in groupby(rows, lambda row: row[:2]):
        chosen = deque(maxlen=2 * wanted)
        for *_, pk, endoscopist in run:
            chosen.append((pk, endoscopist))
            if len(chosen) >= wanted and (several == 1 or (endoscopist and _endoscopists(chosen) >= several)):
                return [pk for pk, _ in chosen]
    if len(chosen) < wanted:
        raise ValidationError(f"A baseline takes {wanted} procedures on one version, and there are {len(chosen)}.")
    raise ValidationError(
        f"A baseline takes {several} endoscopists, and its procedures name {_endoscopists(chosen)}."
        " Import the worklist, or sign a plan that asks for fewer."
    )


def _endoscopists(chosen: deque[tuple[int, str]]) -> int:
    return len({endoscopist for _, endoscopist in chosen} - {""})
