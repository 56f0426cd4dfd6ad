"""Draws a sample in two seeded stages: procedures, then events or frames from all of theirs with equal chance."""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet

from audit import trail
from inference.measurement import FPS
from inference.summary import measured_in
from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span, Tally
from surveillance.analyses.results import measurement_of
from surveillance.intake.models import HoldKind
from surveillance.intake.retention import place_hold
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review import notices, proofs
from surveillance.review.choices import Kind
from surveillance.review.models import Assignment, Drawn, Item, Sample
from surveillance.review.tasks import cut_ahead

DEFAULT_SIZES = {Kind.CAUSES.value: 200, Kind.FRAMES.value: 500}
FEWEST_ITEMS, MOST_ITEMS, MOST_VERSIONS, MOST_REVIEWERS, MOST_PROCEDURES = 5, 2000, 4, 3, 200
HIGHEST_SEED = 2**31 - 1
# Misses are rare, and each unflagged frame stands for many, so most of the effort goes to those.
FLAGGED_SHARE = 0.2


@dataclass(frozen=True)
class Pool:
    """What one procedure could give: its flagged and unflagged frames, or its events' key frames and ids."""

    drawn: Drawn
    frames: dict[bool, Sequence[int]]
    events: Sequence[int] = ()


def draw_sample(
    by: User,
    kind: str,
    versions: Sequence[SoftwareVersion],
    reviewers: Sequence[User],
    *,
    site: Site | None = None,
    size: int | None = None,
    seed: int | None = None,
    span: str = "",
    since: date | None = None,
    until: date | None = None,
    instrument: Instrument | None = None,
) -> Sample:
    """`size` is for each version. The same seed draws the same items from the same records."""
    versions, reviewers = sorted(set(versions), key=lambda one: one.pk), sorted(set(reviewers), key=lambda one: one.pk)
    sample = Sample(kind=kind, site=site, span=span or Span.WHOLE, since=since, until=until, drawn_by=by)
    sample.size = DEFAULT_SIZES[kind] if size is None else size
    sample.seed = secrets.randbelow(HIGHEST_SEED) if seed is None else seed
    _check(sample, versions, reviewers)
    eligible = _eligible(sample, versions)
    sample.instrument = instrument or _newest_instrument(eligible)
    drawn, items = list[Drawn](), list[Item]()
    for version in versions:
        tallies = eligible.filter(procedure__deployment__version=version, instrument=sample.instrument)
        pools, picked = _draw(sample, version, tallies)
        drawn += (pool.drawn for pool in pools)
        items += picked
    with trail.transaction():
        trail.save(sample, "drawn", related={"versions": versions})
        for row in {item.drawn.procedure_id: item.drawn for item in items}.values():
            row.hold = place_hold(row.procedure, HoldKind.REVIEW, f"Under review in {sample}")
        Drawn.objects.bulk_create(drawn)
        Item.objects.bulk_create(items)
        sample.draw_sha256 = proofs.digest_of_draw(sample)
        trail.save(sample, "recorded its items")
        for reviewer in reviewers:
            trail.save(Assignment(sample=sample, reviewer=reviewer), "assigned")
        notices.ask_reviewers(sample)
        transaction.on_commit(lambda: cut_ahead.delay(sample.pk), robust=True)
    return sample


def _check(sample: Sample, versions: Sequence[SoftwareVersion], reviewers: Sequence[User]) -> None:
    sample.site = sample.drawn_by.site_for(sample.site)
    problems = {}
    if not 1 <= len(versions) <= MOST_VERSIONS:
        problems["versions"] = f"Choose 1 to {MOST_VERSIONS} versions."
    if not 1 <= len(reviewers) <= MOST_REVIEWERS:
        problems["reviewers"] = f"Choose 1 to {MOST_REVIEWERS} reviewers."
    for reviewer in reviewers:
        if reviewer.role != Role.REVIEWER or not reviewer.is_active:
            problems["reviewers"] = f"{reviewer} is no active reviewer. Other roles can look up the version."
        elif not (reviewer.all_sites or sample.site_id in reviewer.site_ids):
            problems["reviewers"] = f"{reviewer} may not see the video of {sample.site or 'every site'}."
    if not FEWEST_ITEMS <= sample.size <= MOST_ITEMS:
        problems["size"] = f"Choose from {FEWEST_ITEMS} to {MOST_ITEMS:,}."
    if not 0 <= sample.seed <= HIGHEST_SEED:
        problems["seed"] = f"Choose from 0 to {HIGHEST_SEED:,}."
    for name, day in (("since", sample.since), ("until", sample.until)):
        if day and not 1900 < day.year < 3000:
            problems[name] = "No procedure is of that year."
    if sample.since and sample.until and sample.until < sample.since:
        problems["until"] = "It lies before the first day."
    if problems:
        raise ValidationError(problems)


def _eligible(sample: Sample, versions: Sequence[SoftwareVersion]) -> QuerySet[Tally]:
    zone = sample.site.zone if sample.site else UTC
    chosen = Q(procedure__deployment__version__in=versions, procedure__exclusion="", span=sample.span, frames__gt=0)
    if sample.site:
        chosen &= Q(procedure__room__site=sample.site)
    if sample.since:
        chosen &= Q(procedure__started_at__gte=datetime.combine(sample.since, time.min, zone))
    if sample.until:
        chosen &= Q(procedure__started_at__lte=datetime.combine(sample.until, time.max, zone))
    return Tally.objects.filter(chosen, analysis__isnull=False, procedure__video__erased_at=None)


def _newest_instrument(eligible: QuerySet[Tally]) -> Instrument:
    newest = eligible.filter(current=True).order_by("-analysis_id").first()
    if newest is None:
        raise ValidationError({"versions": "No procedure that counts, and whose video is kept, matches these choices."})
    return newest.instrument


def _draw(sample: Sample, version: SoftwareVersion, tallies: QuerySet[Tally]) -> tuple[list[Pool], list[Item]]:
    chance = random.Random(f"{sample.seed} {version.pk}")
    ids = list(tallies.order_by("procedure_id").values_list("pk", flat=True))
    chosen = Tally.objects.filter(pk__in=chance.sample(ids, min(len(ids), MOST_PROCEDURES)))
    chosen = chosen.select_related("analysis", "procedure").order_by("procedure_id")
    pools = [_pool(sample, version, tally) for tally in chosen.iterator(20)]
    wanted = sample.size if sample.kind == Kind.CAUSES else round(sample.size * FLAGGED_SHARE)
    items, flagged_chance = _pick(pools, True, wanted, chance)
    others, unflagged_chance = _pick(pools, False, sample.size - len(items), chance)
    if not items + others:
        raise ValidationError({"versions": f"{version} has nothing to review in procedures that count and are kept."})
    for pool in pools:
        pool.drawn.flagged_chance, pool.drawn.unflagged_chance = flagged_chance, unflagged_chance
    return pools, items + others


def _pool(sample: Sample, version: SoftwareVersion, tally: Tally) -> Pool:
    from inference.excerpts import showable

    assert tally.analysis
    measurement, draws_graphics = measurement_of(tally.analysis), tally.switched_off_frames is not None
    usable = measured_in(measurement, tally.start_s, tally.end_s, draws_graphics=draws_graphics) & showable(measurement)
    drawn = Drawn(sample=sample, procedure=tally.procedure, version=version, analysis_id=tally.analysis.pk)
    drawn.seconds = int(usable.sum()) / FPS
    if sample.kind == Kind.CAUSES:
        events = {pk: frame for pk, frame in tally.analysis.events.values_list("pk", "key_frame") if usable[frame]}
        return Pool(drawn, {True: list(events.values()), False: ()}, list(events))
    flagged = np.isin(np.arange(measurement.frames), measurement.boxes["frame"])
    return Pool(drawn, {kind: np.flatnonzero(usable & (flagged == kind)).data for kind in (True, False)})


def _pick(pools: Sequence[Pool], flagged: bool, wanted: int, chance: random.Random) -> tuple[list[Item], float]:
    """A simple random sample of all the pools together, and the chance that each member had."""
    starts = np.cumsum([0, *(len(pool.frames[flagged]) for pool in pools)])
    total, items = int(starts[-1]), []
    for place in sorted(chance.sample(range(total), min(total, wanted))):
        which = int(np.searchsorted(starts, place, side="right")) - 1
        pool, index = pools[which], place - int(starts[which])
        event = pool.events[index] if pool.events else None
        items.append(Item(drawn=pool.drawn, event_id=event, frame=pool.frames[flagged][index], flagged=flagged))
    return items, len(items) / total if total else 1.0
