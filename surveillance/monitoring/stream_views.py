from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator
from django.db.models import OuterRef, Q, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from surveillance.access.rules import STAFF, Rule, signed_in
from surveillance.access.scopes import get_visible, visible
from surveillance.analyses.models import Scorer
from surveillance.intake.models import Procedure
from surveillance.monitoring import alert_views
from surveillance.monitoring.dashboard import unit_states
from surveillance.monitoring.drawings import drawing_of
from surveillance.monitoring.figures import chart_context
from surveillance.monitoring.models import Point, Stream, StreamKind
from surveillance.monitoring.streams import sides_of
from surveillance.pages.filters import Filters, search
from surveillance.pages.layout import Link, permitted
from surveillance.pages.lists import Column, Table, itself, list_page
from surveillance.pages.values import Badge
from surveillance.plans import outlook
from surveillance.plans.baseline_views import proposal_url
from surveillance.plans.baselines import baseline_in_force
from surveillance.plans.plans import plan_in_force
from surveillance.registry.models import Deployment, Site, SoftwareVersion, Unit
from surveillance.stats.wording import figure

POINTS_A_PAGE = 100
MOST_ALERTS = 10
MOST_RELATED = 30


class StreamFilters(Filters):
    search = search("unit__serial_number", "unit__product__name", "version__product__name", "version__name")

    class Meta:
        model = Stream
        fields = ["site", "kind"]


def chart_links(procedure: Procedure) -> Iterator[Link]:
    """For a procedure's page: the way back to the stretch of the chart that it is on."""
    if point := procedure.points.filter(stream__kind=StreamKind.UNIT).order_by("-stream").first():
        later = Point.objects.filter(stream=point.stream_id, at__gt=point.at).count()
        url = reverse("monitoring:stream", args=[point.stream_id])
        yield Link("On its chart", f"{url}?page={later // POINTS_A_PAGE + 1}")


@Rule(STAFF)
def streams(request: HttpRequest) -> HttpResponse:
    latest = Subquery(Point.objects.filter(stream=OuterRef("pk")).reverse().values("at")[:1])
    columns = [
        Column("Chart", itself),
        Column("Site", "site"),
        Column("Span", lambda one: one.get_span_display().capitalize()),
        Column("Instrument", "instrument"),
        Column("Latest procedure", lambda one: one.latest and one.latest.astimezone(one.site.zone)),
    ]
    return list_page(
        request,
        "Charts",
        Stream.objects.select_related(*Stream.named_by).annotate(latest=latest),
        columns,
        filters=StreamFilters,
        intro="Each unit has its own, and each version one across a site's units. None mixes instruments or spans.",
        empty="None yet. A unit's charts start when its baseline is signed.",
    )


@Rule(STAFF)
def unit(request: HttpRequest, site_id: int, unit_id: int) -> HttpResponse:
    """A unit's state, with the chart of the baseline in force."""
    site, shown = get_visible(Site, request.user, pk=site_id), get_visible(Unit, request.user, pk=unit_id)
    if not shown.deployments.filter(room__site=site).exists():
        raise Http404
    plan, baseline = plan_in_force(site), baseline_in_force(shown, site)
    state = next(iter(unit_states(signed_in(request), Q(unit=shown, room__site=site))), None)
    own = Stream.objects.filter(site=site, unit=shown, kind=StreamKind.UNIT)
    charted = own.filter(span=baseline.span, instrument=baseline.instrument_id).first() if baseline else None
    label = "Propose a new baseline" if baseline else "Review the proposed baseline"
    proposable = plan and (baseline or state is None or state.state != "collecting")
    context = _charted(request, charted) if charted else {}
    facts = {"Site": site, "Plan": plan, "Baseline": baseline, "Unit": shown}
    return render(
        request,
        "monitoring/stream.html",
        context
        | {
            "title": str(shown),
            "kind": "Monitoring",
            "badge": state.badge if state else Badge("Not in service here"),
            "detail": state and state.detail,
            "unplanned": plan is None,
            "facts": (facts | context.get("facts", {})).items(),
            "actions": permitted(request, [Link(label, proposal_url(site_id, unit_id))] if proposable else []),
            "alerts": _alerts(request, Q(site=site, alarms__unit=shown)),
            "related": _related(site_id, shown, charted),
        },
    )


@Rule(STAFF)
def stream(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(Stream.objects.select_related(*Stream.named_by), request.user, pk=pk)
    context, version = _charted(request, shown), shown.version
    context["scorer"] = Scorer.objects.filter(key=shown.scorer).first()
    context |= {
        "title": str(shown),
        "kind": "Monitoring",
        "facts": (
            {"Site": shown.site, "Version" if version else "Unit": version or shown.unit} | context["facts"]
        ).items(),
        "alerts": _alerts(request, Q(site=shown.site, version=version) if version else Q(alarms__stream=shown)),
        "related": _related(shown.site_id, version or shown.unit, shown),
    }
    return render(request, "monitoring/stream.html", context)


def _charted(request: HttpRequest, shown: Stream) -> dict[str, Any]:
    points = shown.points.reverse().select_related("limit__plan__site").defer("limit__baselines")
    page = Paginator(points, POINTS_A_PAGE).get_page(request.GET.get("page"))
    facts: dict[str, object] = {"Span": shown.get_span_display().capitalize(), "Instrument": shown.instrument}
    if not page.paginator.count:
        return {"facts": facts, "stream": shown}
    newest = page[0]
    facts["Limits under"] = newest.limit.plan
    if newest.limit.to_notice_doubling:
        facts["To notice a doubling"] = outlook.procedures(newest.limit.to_notice_doubling).capitalize()
    drawing = drawing_of(shown, shown.points.filter(pk__in=[point.pk for point in page]))
    table = Table(_columns(shown), page)
    return {"facts": facts, "stream": shown, "page": page, "table": table, **chart_context(drawing)}


def _columns(shown: Stream) -> list[Column]:
    def standing(side: str) -> Column:
        def words(point: Point) -> object:
            total, limit = getattr(point, side), getattr(point.limit, side)
            text = f"{total:.1f} of {limit:.1f}"
            return Badge(text, "bad") if total > limit else text

        return Column(f"Sum for a {side}, and its limit", words, numeric=True)

    heading, suffix = ("Quality", "") if shown.kind == StreamKind.QUALITY else ("FPD", "%")
    address = "analyses:procedure"
    return [
        Column(
            "Procedure", lambda one: Link(f"Procedure {one.procedure_id}", reverse(address, args=[one.procedure_id]))
        ),
        Column("Started", lambda one: one.at.astimezone(shown.site.zone)),
        Column(heading, lambda one: figure(one.value, unit=suffix), numeric=True),
        *map(standing, sides_of(shown)),
    ]


def _alerts(request: HttpRequest, about: Q) -> Table:
    alerts = visible(alert_views.listed(), request.user)
    return Table(alert_views.COLUMNS, list(alerts.filter(pk__in=alerts.filter(about).values("pk"))[:MOST_ALERTS]))


def _related(site_id: int, subject: Unit | SoftwareVersion | None, shown: Stream | None) -> list[Stream]:
    """Its own other charts, and those of the versions that a unit ran or of the units that ran a version."""
    here = Deployment.objects.filter(room__site=site_id)
    if isinstance(subject, Unit):
        about = Q(unit=subject) | Q(version__in=here.filter(unit=subject).values("version"))
    else:
        about = Q(version=subject) | Q(kind=StreamKind.UNIT, unit__in=here.filter(version=subject).values("unit"))
    others = Stream.objects.filter(about, site=site_id).exclude(pk=shown.pk if shown else 0)
    return list(others.select_related(*Stream.named_by)[:MOST_RELATED])
