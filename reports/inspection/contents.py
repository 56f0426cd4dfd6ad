"""The files of an export. They name no patient, and endoscopists only by pseudonym."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from typing import Any

from django.db.models import BinaryField, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from audit.hashing import HASHED_FIELDS
from audit.models import Entry, Signature
from reports import store
from reports.inspection import CERTIFICATES
from reports.models import Delivery, Dispute, Report
from reports.seals import trust_bundle
from surveillance.analyses.models import Instrument
from surveillance.drift.models import Decision as UpgradeDecision
from surveillance.drift.models import Upgrade
from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Action, Alert, Decision, Note
from surveillance.plans.models import Baseline, Plan
from surveillance.registry.models import Deployment
from surveillance.tables.writing import to_csv

RECORDS_A_FILE = 50_000
WHAT_IS_IN_IT = (
    ("reports/", "The sealed reports that were issued in the period or are about it. reports.csv lists them."),
    ("deliveries, disputes", "Who was sent those reports, and what vendors disputed."),
    ("plans, baselines", "Every one that was signed by the period's end, or that an alert here cites."),
    ("alerts", "Those that were live in the period, with their notes, actions and reportability decisions."),
    ("upgrades, deployments", "What ran where in the period, and how each upgrade was decided."),
    ("results/", "Each procedure of the period, with its counts by each span and instrument, or why it is left out."),
    ("signatures", "The electronic signatures of these records."),
    ("trail/", "The period's part of the audit trail, with its hashes."),
    (CERTIFICATES, "The certificate of every seal that the issuer has used."),
)
RESULTS = {
    "procedure": "pk",
    "started": "started_at",
    "site": "room__site__name",
    "room": "room__name",
    "product": "deployment__version__product__name",
    "version": "deployment__version__name",
    "unit": "deployment__unit__serial_number",
    **{name: name for name in ("endoscopist", "bowel_prep", "polyp_free", "exclusion")},
    "instrument": "tallies__instrument__key",
    **{name: f"tallies__{name}" for name in ("span", "current", "frames", "flagged_frames", "seconds", "boxes")},
    **{name: f"tallies__{name}" for name in ("events", "events_half_s", "events_one_s", "events_two_s")},
}
# A chart's points, and working state.
LEFT_OUT = {"chart", "certificate", "videos_held", "stale"}


class Contents:
    def __init__(self, first_day: date, last_day: date, newest_entry: int) -> None:
        self.since = datetime.combine(first_day, time(), UTC)
        self.until = datetime.combine(last_day + timedelta(days=1), time(), UTC)
        # By sequence, so that a clock that was set back leaves no gap in the chain.
        within = Entry.objects.filter(at__gte=self.since, at__lt=self.until, sequence__lte=newest_entry)
        ends = within.aggregate(first=Min("sequence", default=1), last=Max("sequence", default=0))
        self.entries = Entry.objects.filter(sequence__range=(ends["first"], ends["last"])).order_by("sequence")

    def files(self) -> Iterator[tuple[str, bytes]]:
        since, until = self.since, self.until
        about = Q(first_procedure_at__lt=until, last_procedure_at__gte=since) | Q(since__lt=until, until__gt=since)
        chosen = Report.objects.filter(about | Q(issued_at__gte=since, issued_at__lt=until))
        # With their corrections, so that no superseded report is handed over as if it stood.
        ids = set(chosen.values_list("pk", flat=True))
        while later := set(Report.objects.filter(supersedes__in=ids).values_list("pk", flat=True)) - ids:
            ids |= later
        reports = Report.objects.filter(pk__in=ids)
        alerts = Alert.objects.filter(Q(closed_at=None) | Q(closed_at__gte=since), began_at__lt=until)
        upgrades = Upgrade.objects.filter(at__gte=since, at__lt=until)
        tables: dict[str, QuerySet[Any]] = {
            "reports": reports,
            "disputes": Dispute.objects.filter(report__in=reports),
            "plans": Plan.objects.filter(Q(signed_at__lt=until) | Q(pk__in=alerts.values("plan"))),
            "baselines": Baseline.objects.filter(Q(signed_at__lt=until) | Q(pk__in=alerts.values("baseline"))),
            "alerts": alerts,
            "alert-notes": Note.objects.filter(alert__in=alerts),
            "alert-actions": Action.objects.filter(alert__in=alerts),
            "alert-decisions": Decision.objects.filter(alert__in=alerts),
            "upgrades": upgrades,
            "upgrade-decisions": UpgradeDecision.objects.filter(upgrade__in=upgrades),
            "deployments": Deployment.objects.overlapping(since, until),
            "instruments": Instrument.objects.all(),
        }
        for report in reports.defer("snapshot").order_by("id"):
            yield f"reports/{store.file_name_of(report)}", store.read(report)
        yield CERTIFICATES, trust_bundle()
        for name, rows in tables.items():
            yield f"{name}.csv", _table(rows)
        signed = _about(reports.values_list("draft", flat=True), "reports.draft")
        for rows in tables.values():
            signed |= _about(rows.values_list("pk", flat=True), rows.model._meta.label_lower)
        yield "signatures.csv", _table(Signature.objects.filter(signed))
        mails = ("report__number", "mail__recipient", "mail__queued_at", "mail__attempts", "mail__sent_at")
        delivered = Delivery.objects.filter(report__in=reports).values_list(*mails)
        yield "deliveries.csv", to_csv([name.replace("__", "_") for name in mails], delivered)
        procedures = Procedure.objects.alias(when=Coalesce("started_at", "received_at"))
        yield from _parts("results", procedures.filter(when__gte=since, when__lt=until), RESULTS)
        yield from _parts("trail", self.entries, {name: name for name in (*HASHED_FIELDS, "hash")})

    def trail_ends(self) -> dict[str, Any]:
        first, last = self.entries.first(), self.entries.last()
        return {
            "entries": self.entries.count(),
            "follows": first.previous_hash if first else "",
            "last_hash": last.hash if last else "",
        }


def _about(ids: Iterable[object], kind: str) -> Q:
    return Q(subject_type=kind, subject_id__in=[str(pk) for pk in ids])


def _parts(folder: str, records: QuerySet[Any], columns: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """In files that a spreadsheet opens. No cursor stays open between them, since SQLite could then not write."""
    rest = records = records.order_by("pk")
    for number in count(1):
        following = rest.values_list("pk", flat=True)[RECORDS_A_FILE:].first()
        rows = (rest.filter(pk__lt=following) if following else rest).values_list(*columns.values())
        # Times as the trail hashes them.
        cells = ([v.isoformat(timespec="microseconds") if isinstance(v, datetime) else v for v in row] for row in rows)
        yield f"{folder}/{number:04}.csv", to_csv(list(columns), cells)
        if following is None:
            return
        rest = records.filter(pk__gte=following)


def _unread(model: Any) -> list[str]:
    return [one.name for one in model._meta.concrete_fields if isinstance(one, BinaryField) or one.name in LEFT_OUT]


def _table(rows: QuerySet[Any]) -> bytes:
    """Every field of these records. One that refers to another record gives its id and its name."""
    every = rows.model._meta.concrete_fields
    unread = _unread(rows.model)
    columns: dict[str, Any] = {}
    records = list(rows.order_by("pk").defer(*unread))
    for field in (field for field in every if field.name not in unread):
        columns[field.attname] = values = [getattr(record, field.attname) for record in records]
        if field.is_relation:
            others = field.related_model._base_manager.defer(*_unread(field.related_model)).in_bulk(
                set(values) - {None}
            )
            names = {pk: str(other) for pk, other in others.items()}
            columns[field.name] = [names.get(pk) for pk in values]
    cells = (
        [json.dumps(v) if isinstance(v, dict | list) else v for v in row] for row in zip(*columns.values(), strict=True)
    )
    return to_csv(list(columns), cells)
