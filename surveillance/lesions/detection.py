"""How well versions find the lesions that are marked. Lesions and frames of one procedure are not independent."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from surveillance.analyses.models import Instrument
from surveillance.intake.models import Doubt, Exclusion, Procedure
from surveillance.lesions.models import Score
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.stats.validation.proportions import Proportion, clustered_wilson

Row = dict[str, Any]


@dataclass(frozen=True)
class Detection:
    """Over the whole examination. Shares run from 0 to 1, and None is not measured. It names no procedure."""

    version: int
    name: str
    instrument: str | None
    procedures_with_lesions: int
    """All on record, marked or not."""
    procedures: int
    """Those that are marked, and measured by the instrument."""
    lesions: int
    unmeasured_lesions: int
    """In view only while the device was off, or on no measured frame. They are in no other figure."""
    per_lesion: Proportion | None
    per_lesion_held: Proportion | None
    per_frame: Proportion | None
    first_alert_s: tuple[float, float, float] | None
    """Quartiles, over the lesions that were alerted."""
    mean_fpd_outside_percent: float | None
    sd_fpd_outside_percent: float | None
    outlined_lesions: int
    iou: float | None
    dice: float | None
    expert_agreement: float | None
    """These three are means over lesions, so that a much outlined one weighs no more than another."""


def detections_of(
    versions: Sequence[SoftwareVersion],
    sites: Iterable[Site | int] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[Detection]:
    """All by one instrument: that which measured the most procedures of the worst served version, then the newest."""
    chosen = Q(room__site__in=list(sites)) if sites is not None else Q()
    chosen &= (Q(started_at__gte=since) if since else Q()) & (Q(started_at__lt=until) if until else Q())
    with_lesions = Procedure.objects.filter(chosen, exclusion=Exclusion.LESION).exclude(doubt=Doubt.OVERLAPS)
    own = [with_lesions.filter(deployment__version=version) for version in versions]
    scores = [_scores(procedures) for procedures in own]
    served = [Counter(row["instrument"] for row in rows) for rows in scores if rows]
    best = max({pk for side in served for pk in side}, key=lambda pk: (min(side[pk] for side in served), pk), default=0)
    instrument = Instrument.objects.filter(pk=best).values_list("name", flat=True).first()
    return [
        _detection(version, instrument, procedures.count(), [row for row in rows if row["instrument"] == best])
        for version, procedures, rows in zip(versions, own, scores, strict=True)
    ]


def difference(before: Proportion, after: Proportion) -> tuple[float, float, float]:
    """After less before, and its interval from the two Wilson intervals (Newcombe's method)."""
    change = after.value - before.value
    down = math.hypot(after.value - after.low, before.high - before.value)
    up = math.hypot(after.high - after.value, before.value - before.low)
    return change, change - down, change + up


def _scores(procedures: QuerySet[Procedure]) -> list[Row]:
    names = ("procedure", "instrument", "lesions", "outside_frames", "outside_flagged_frames")
    # Few procedures with a lesion are marked, so the search starts from the scores.
    return list(Score.objects.filter(Exists(procedures.filter(pk=OuterRef("procedure")))).order_by().values(*names))


def _detection(version: SoftwareVersion, instrument: str | None, on_record: int, scores: list[Row]) -> Detection:
    marked = [one | {"procedure": score["procedure"]} for score in scores for one in score["lesions"].values()]
    lesions = [one for one in marked if one["frames"]]

    def known(name: str) -> list[Any]:
        return [one[name] for one in lesions if one[name] is not None]

    def share(hits: list[Any], totals: list[int] | int = 1) -> Proportion | None:
        return clustered_wilson(hits, known("procedure"), totals=totals) if lesions else None

    delays = known("first_alert_s")
    outside = [100 * one["outside_flagged_frames"] / one["outside_frames"] for one in scores if one["outside_frames"]]
    return Detection(
        version=version.pk,
        name=str(version),
        instrument=instrument,
        procedures_with_lesions=on_record,
        procedures=len(scores),
        lesions=len(lesions),
        unmeasured_lesions=len(marked) - len(lesions),
        per_lesion=share([frames > 0 for frames in known("alerted_frames")]),
        per_lesion_held=share(known("held")),
        per_frame=share(known("alerted_frames"), known("frames")),
        first_alert_s=tuple(np.quantile(delays, [0.25, 0.5, 0.75]).tolist()) if delays else None,
        mean_fpd_outside_percent=_mean(outside),
        sd_fpd_outside_percent=float(np.std(outside, ddof=1)) if outside[1:] else None,
        outlined_lesions=len(known("iou")),
        iou=_mean(known("iou")),
        dice=_mean(known("dice")),
        expert_agreement=_mean(known("expert_agreement")),
    )


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
