"""Prometheus metrics. All are read from the database, so every web process on every machine gives the same."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Max, Min, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.views import APIView

from audit.models import Entry
from cadewatch.celery import HEARTBEAT
from surveillance.access.rules import OVERSEERS, Rule
from surveillance.analyses.models import Job, JobState
from surveillance.intake import store
from surveillance.intake.models import Exclusion, Procedure, Source, Trouble
from surveillance.outbox.models import Mail


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"cadewatch_{name}", meaning, value)


def _counts(name: str, meaning: str, rows: QuerySet[Any], field: str, values: list[str]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"cadewatch_{name}", meaning, labels=[field])
    counted = dict(rows.order_by().values_list(field).annotate(count=Count("*")))
    for value in values:
        family.add_metric([value or "none"], counted.get(value, 0))
    return family


def _longest_wait_s(rows: QuerySet[Any], field: str) -> float:
    since: datetime | None = rows.aggregate(since=Min(field))["since"]
    return max(0, (timezone.now() - since).total_seconds()) if since else 0


class Installation(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs, unsent = Job.objects.all(), Mail.objects.filter(sent_at=None)
        waiting, watched = jobs.filter(state=JobState.WAITING), Source.objects.filter(retired=False)
        exclusions, entries = ["", *Exclusion.values], Entry.objects.aggregate(last=Max("sequence", default=0))
        yield _counts("procedures", "By why they do not count.", Procedure.objects.all(), "exclusion", exclusions)
        yield _counts("analyses", "Videos by the state of their analysis.", jobs, "state", JobState.values)
        yield _gauge("analysis_wait_seconds", "The longest wait for a worker.", _longest_wait_s(waiting, "due_at"))
        yield _counts("sources", "Watched sources by their trouble.", watched, "trouble", ["", *Trouble.values])
        yield _gauge("scan_wait_seconds", "How overdue the latest scan is.", _longest_wait_s(watched, "next_scan_at"))
        yield _gauge("mail_waiting", "Messages not yet sent.", unsent.count())
        yield _gauge("mail_wait_seconds", "The age of the oldest of them.", _longest_wait_s(unsent, "queued_at"))
        yield _gauge("trail_entries", "Entries in the audit trail.", entries["last"])
        yield _gauge("disk_free_bytes", "Free on the disk of the machine that answers.", store.free_bytes())
        yield _gauge("heartbeat_timestamp_seconds", "When a scheduled task last ran.", cache.get(HEARTBEAT, 0))


class Metrics(APIView):
    """Queues, sources, mail and disk, in Prometheus's text format."""

    access = Rule(OVERSEERS, all_sites=True)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A scraper asks for text, and a refusal is JSON all the same."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, "text/plain"): str})
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(Installation()), CONTENT_TYPE_LATEST)
