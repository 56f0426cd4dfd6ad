from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django_filters import ChoiceFilter

from audit.signatures import signatures_of
from surveillance.access.rules import STAFF, Rule
from surveillance.access.scopes import get_visible
from surveillance.monitoring import circumstances
from surveillance.monitoring.drawings import Drawing
from surveillance.monitoring.duties import duties_of
from surveillance.monitoring.figures import chart_context
from surveillance.monitoring.forms import NoteForm
from surveillance.monitoring.models import Alarm, Alert, AlertState, Kind
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge, moment, show, subtitled

MOST_NOTES = 100
MOST_ALARMS = 25
ADVICE = {
    Kind.RISE.value: "More false positives tire the endoscopist, who may then ignore true ones or the device.",
    Kind.FALL.value: "A fall is not good news by itself. Polyp-free video cannot show missed polyps, so it may be lost"
    " sensitivity.",
    Kind.DECLARED.value: "Check that the vendor's definition is entered as the vendor gives it.",
    Kind.DEAD_OVERLAY.value: "Check that the device is on, and that the recorder is wired after it.",
    Kind.ZEROS.value: "The device may be off, the recorder wired before it, or its markers no longer recognised.",
    Kind.MARKERS.value: "The device may have been updated, reset or swapped. If so, record that in the registry.",
    Kind.NO_DATA.value: "No data is not the same as no change. Check the recorder, its source and the inbox.",
    Kind.QUALITY.value: "Worse images raise false positives and hide lesions. Look at preparation and the scopes.",
}
STATE_BADGES = {
    AlertState.OPEN.value: Badge("Open", "bad"),
    AlertState.INVESTIGATING.value: Badge("Investigating", "warning"),
    AlertState.CLOSED.value: Badge("Closed"),
}

# Applications above this one add their buttons to an alert's page here. One that does not apply gives None.
links: list[Callable[[Alert], Link | None]] = []


def badges(alert: Alert) -> list[Badge]:
    overdue, flagged = Badge("Overdue", "bad"), Badge("Records changed", "warning")
    return [STATE_BADGES[alert.state], *[overdue] * alert.overdue, *[flagged] * alert.flagged]


def named(alert: Alert) -> str:
    return f"{alert}: {alert.get_kind_display().lower()}"


def _named(alert: Alert) -> str:
    raised = format_html(
        "{}, {}, raised {}", alert, alert.site, show(alert.raised_at.astimezone(alert.site.zone).date())
    )
    return subtitled(Link(alert.title, alert.get_absolute_url()), raised)


def _next_duty(alert: Alert) -> str | None:
    if alert.due_at is None:
        return None
    return subtitled(alert.duty, format_html("by {}", show(alert.due_at.astimezone(alert.site.zone).date())))


COLUMNS = [
    Column("Alert", _named),
    Column("State", lambda alert: format_html_join(" ", "{}", ((show(badge),) for badge in badges(alert)))),
    Column("Owner", lambda alert: alert.owner and alert.owner.name),
    Column("Next", _next_duty),
]


class AlertFilters(Filters):
    search = search("title")
    show = ChoiceFilter(
        label="Show",
        method="narrow",
        choices=[*AlertState.choices, ("overdue", "Overdue"), ("follow_up", "Closed, with more to do")],
    )

    class Meta:
        model = Alert
        fields = ["site", "kind", "version"]

    def narrow(self, alerts: QuerySet[Alert], name: str, value: str) -> QuerySet[Alert]:
        special = {"overdue": Q(due_at__lt=timezone.now()), "follow_up": Q(state=AlertState.CLOSED) & ~Q(due_at=None)}
        return alerts.filter(special.get(value, Q(state=value)))


def listed() -> QuerySet[Alert]:
    return Alert.objects.select_related("site", "owner").defer("chart")


@Rule(STAFF)
def alerts(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Alerts",
        listed(),
        COLUMNS,
        filters=AlertFilters,
        intro="One alert for one ongoing change. Only a quality officer's signature closes it.",
        empty="No alert has been raised. Monitoring shows what is being watched.",
    )


@Rule(STAFF)
def alert(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(Alert.objects.select_related("site", "owner", "plan__site"), request.user, pk=pk)
    zone, actions, decisions = shown.site.zone, list(shown.actions.select_related("owner")), list(shown.decisions.all())
    alarms = shown.alarms.select_related("unit__product", "version__product", "plan", "baseline")
    notes = list(shown.notes.reverse()[:MOST_NOTES])[::-1]
    facts = {
        "Site": shown.site,
        "Version": shown.version,
        "Plan": shown.plan,
        "Baseline": shown.baseline or "None: this check needs none",
        "Raised": shown.raised_at.astimezone(zone),
        "Owner": shown.owner.name if shown.owner else "Nobody yet",
        "Videos held": shown.members.filter(hold__isnull=False, hold__released_at=None).count(),
    }
    return detail_page(
        request,
        shown,
        facts,
        actions=[*_steps(shown), *filter(None, (link(shown) for link in links))],
        history_of=[*actions, *decisions],
        template="monitoring/alert.html",
        title=shown.title,
        kind=str(shown),
        zone=zone,
        badges=badges(shown),
        advice=ADVICE[shown.kind],
        duties=[(due_at, what, due_at < timezone.now()) for due_at, what in duties_of(shown)],
        flags=[note for note in notes if note.flag][-5:],
        notes=notes,
        note_form=NoteForm(),
        corrective=actions,
        decisions=decisions,
        signatures=signatures_of(Alert, [pk]),
        alarms=Table(_alarm_columns(shown), list(alarms[:MOST_ALARMS])),
        more_alarms=max(0, alarms.count() - MOST_ALARMS),
        **_surroundings(shown),
    )


def _surroundings(shown: Alert) -> dict[str, Any]:
    context: dict[str, Any] = {
        "changes": circumstances.changes_near(shown),
        "contrasts": circumstances.contrasts(shown),
        "worst": circumstances.worst_events(shown),
    }
    if "ratio" in shown.evidence:
        context["causes"] = circumstances.causes(shown)
        versions = dict.fromkeys([shown.baseline.version_id if shown.baseline else shown.version_id, shown.version_id])
        context["draw_query"] = "".join(f"versions={pk}&" for pk in versions) + f"site={shown.site_id}"
    return context | (chart_context(Drawing(**shown.chart)) if shown.chart.get("values") else {})


def _steps(shown: Alert) -> Iterator[Link]:
    """The next one first."""
    if shown.state == AlertState.OPEN:
        yield Link("Take it up", reverse("monitoring:take-up", args=[shown.pk]))
    elif shown.state == AlertState.INVESTIGATING:
        if not shown.decisions.exists():
            yield Link("Decide on reportability", reverse("monitoring:decide", args=[shown.pk]))
        yield Link("Close and sign", reverse("monitoring:close", args=[shown.pk]))
        yield Link("Hand over", reverse("monitoring:take-up", args=[shown.pk]))


def _alarm_columns(shown: Alert) -> list[Column]:
    def subject(alarm: Alarm) -> Link:
        if alarm.stream_id:
            url = reverse("monitoring:stream", args=[alarm.stream_id])
        elif alarm.unit_id:
            url = reverse("monitoring:unit", args=[shown.site_id, alarm.unit_id])
        else:
            url = alarm.version.get_absolute_url()
        return Link(str(alarm.unit or f"{alarm.version}, across units"), url)

    def trigger(alarm: Alarm) -> object:
        when = moment(alarm.at, shown.site.zone)
        return Link(when, reverse("analyses:procedure", args=[alarm.procedure_id])) if alarm.procedure_id else None

    def cited(alarm: Alarm) -> list[Link]:
        records = {"Plan": alarm.plan, "Baseline": alarm.baseline}
        return [Link(f"{name} {one.number}", one.get_absolute_url()) for name, one in records.items() if one]

    return [Column("On", subject), Column("Procedure", trigger), Column("Finding", "finding"), Column("Under", cited)]
