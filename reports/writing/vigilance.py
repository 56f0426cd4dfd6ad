"""Control charts, alerts and actions. A vendor's report takes only their figures and choices, never anybody's words."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from statistics import fmean

from django.db.models import F, Max
from django.db.models.functions import TruncMonth

from reports import content as c
from reports.months import month_of
from reports.writing import charts
from reports.writing.evidence import Evidence
from surveillance.monitoring.charts import stream_svg
from surveillance.monitoring.models import Action, Alert, Point, Stream, StreamKind
from surveillance.plans.models import Baseline
from surveillance.stats.wording import figure

MOST_ALERTS_IN_FULL, MOST_STREAMS = 12, 3
CAPTION = (
    "Above: each month's mean FPD, as a multiple of each unit's own baseline. Below: the highest that any monitor's"
    " sum of evidence for a rise, or for a fall, came in the month. A bar that passes its dashed limit is an alarm."
)


def control_charts(evidence: Evidence) -> c.Section:
    blocks: list[c.Block] = [*_by_month(evidence)]
    if evidence.order.internal and evidence.bounds:
        alarmed = Stream.objects.filter(alarms__alert__in=evidence.alerts).distinct()[:MOST_STREAMS]
        blocks += [c.Chart(stream_svg(one, *evidence.bounds), f"{one}, procedure by procedure.") for one in alarmed]
    none = "No procedure of this period was watched against a signed baseline. That is no sign of control."
    return c.Section("Control charts", blocks or [c.Text(none)])


def alerts(evidence: Evidence) -> c.Section:
    title, found = "Alerts and actions", evidence.alerts
    if not found:
        return c.Section(title, [c.Text("No alert was raised on these versions, or still open, in this period.")])
    blocks: list[c.Block] = []
    for number, alert in enumerate(found[:MOST_ALERTS_IN_FULL], 1):
        name = str(alert) if evidence.order.internal else f"{number}." * (len(found) > 1)
        blocks.append(c.Subheading(f"{name} {alert.get_kind_display()}: {alert.version}".strip()))
        blocks.append(c.Table(None, list(_facts(evidence, alert)), (0.28, 0.72)))
    if rest := found[MOST_ALERTS_IN_FULL:]:
        rows = [
            (
                one.get_kind_display(),
                str(one.version),
                _month(evidence, one.began_at),
                _state(evidence, one),
                _actions(one),
            )
            for one in rest
        ]
        blocks += [
            c.Subheading("Further alerts"),
            c.Table(("Kind", "Version", "Began", "State", "Actions"), rows, [1] * 5),
        ]
    if not evidence.order.internal:
        blocks.append(c.Note("The site keeps the notes, reasons and wording of actions. They are not printed here."))
    return c.Section(title, blocks)


def _by_month(evidence: Evidence) -> Iterator[c.Chart]:
    if evidence.bounds is None or evidence.instrument is None:
        return
    points = Point.objects.filter(
        stream__site__in=evidence.sites,
        stream__instrument=evidence.instrument,
        procedure__deployment__version__in=evidence.versions,
        at__gte=evidence.bounds[0],
        at__lt=evidence.bounds[1],
    ).exclude(stream__kind=StreamKind.QUALITY)
    of_units = points.filter(stream__kind=StreamKind.UNIT).order_by("baseline")
    # After a change of span, a procedure is on the old chart and on the new. Its newest baseline holds.
    rows = {row[0]: row[1:] for row in of_units.values_list("procedure", "at", "value", "baseline")}.values()
    if not rows:
        return
    usual = {pk: one.fpd_percent for pk, one in Baseline.objects.in_bulk({row[2] for row in rows}).items()}
    ratios: dict[date, list[float]] = defaultdict(list)
    for at, value, baseline in rows:
        ratios[month_of(at, evidence.zone)].append(value / usual[baseline])
    monthly = points.order_by().values_list(TruncMonth("at", tzinfo=evidence.zone))
    rises, falls = (
        {month.date(): share for month, share in monthly.annotate(share=Max(F(side) / F(f"limit__{side}")))}
        for side in ("rise", "fall")
    )
    means = {month: fmean(values) for month, values in ratios.items()}
    counts = {month: len(values) for month, values in ratios.items()}
    yield c.Chart(charts.control_svg(evidence.months, means, rises, falls, counts), CAPTION)


def _month(evidence: Evidence, moment: datetime) -> str:
    return f"{month_of(moment, evidence.zone):%B %Y}"


def _state(evidence: Evidence, alert: Alert) -> str:
    if alert.closed_at:
        return f"Closed in {_month(evidence, alert.closed_at)}: {alert.get_outcome_display().lower()}"
    return alert.get_state_display()


def _actions(alert: Alert) -> str:
    actions = list(alert.actions.all())
    done, effective = sum(bool(one.done_at) for one in actions), sum(bool(one.effective) for one in actions)
    return f"{len(actions)} planned, {done} done, {effective} found effective" if actions else "None"


def _facts(evidence: Evidence, alert: Alert) -> Iterator[tuple[str, str]]:
    internal, size = evidence.order.internal, alert.evidence
    yield "Raised", f"{_month(evidence, alert.raised_at)}, under {evidence.screen.name(str(alert.plan))}"
    yield "Probably began", _month(evidence, alert.began_at)
    if internal:
        yield "What was seen", f"{alert.title}. {alert.summary}"
    elif "ratio" in size:
        ends = " to ".join(map(figure, size["ratio_ci"] or ())) or "not defined"
        yield "Size", f"{figure(size['ratio'])} times the baseline (95% interval {ends}); procedures: {size['n']:,}"
    elif "declared" in size:
        yield "Size", size["declared"]["summary"]
    if size.get("quality"):
        yield "Image quality", size["quality"]["summary"]
    yield "State", _state(evidence, alert) + (". The records behind it have changed since." if alert.flagged else "")
    if internal and alert.closing_reason:
        yield "Reason for closing", alert.closing_reason
    decision = next(iter(alert.decisions.all()), None)
    if decision is None:
        yield "Reportability", "Not decided yet"
    else:
        sent = f"; reported in {decision.reported_on:%B %Y}" if decision.reported_on else ""
        judged = f"Judged {'reportable' if decision.reportable else 'not reportable'} by the site{sent}"
        yield "Reportability", f"{judged}. {decision.rationale}" if internal else judged
    if not alert.actions.all():
        yield "Corrective actions", "None"
    for number, action in enumerate(alert.actions.all(), 1):
        words = f"{action.description} {action.result} {action.check_result} " if internal else ""
        yield f"Corrective action {number}", words + _progress(evidence, action)


def _progress(evidence: Evidence, action: Action) -> str:
    done = f"Done in {_month(evidence, action.done_at)}" if action.done_at else f"Due in {action.due_on:%B %Y}"
    if action.effective is None:
        return f"{done}; its effect is to be checked in {action.check_on:%B %Y}."
    return f"{done}; checked, and found {'effective' if action.effective else 'not effective'}."
