"""How far the watching of each unit has come, and the units that have gone silent."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from audit import trail
from surveillance.analyses.models import Tally
from surveillance.monitoring import notices, raising
from surveillance.monitoring.models import Alarm, Kind, Pending, Point, Stage, StreamKind, Watch
from surveillance.monitoring.subjects import Subject
from surveillance.pages.values import moment
from surveillance.plans.baselines import baseline_in_force, counted, propose, scored_otherwise
from surveillance.plans.models import Baseline, Plan
from surveillance.plans.plans import plan_or_default
from surveillance.registry.models import Deployment, Unit

TREND_POINTS = 30
# A recorder whose clock runs a year ahead must not buy its unit a year of silence.
FURTHEST_AHEAD = timedelta(days=1)


def appraise(subject: Subject, plan: Plan) -> Watch | None:
    """Unsaved, and without its trend. None for a unit that is not on record at the site."""
    unit, site = Unit.objects.select_related("product").get(pk=subject.unit_id or 0), plan.site
    in_service_since = _in_service_since(unit.deployments.filter(room__site=site))
    if in_service_since is None:
        return None
    watch = Watch(site=site, unit=unit, baseline=baseline_in_force(unit, site))
    tallies = counted(unit, site, plan.span).filter(current=True).select_related("procedure")
    latest = tallies.filter(procedure__started_at__lt=timezone.now() + FURTHEST_AHEAD).last()
    watch.last_at = latest.procedure.started_at if latest else None
    watch.quiet_since = max(watch.last_at or in_service_since, in_service_since)
    watch.no_data_at = watch.quiet_since + timedelta(days=plan.no_data_days)
    pause = _why_paused(watch.baseline, plan, latest) if watch.baseline else ""
    if watch.baseline and not pause:
        watch.stage = Stage.WATCHED
        if latest and scored_otherwise(watch.baseline, latest):
            watch.detail = "Its baseline has no scores by the present scorer, so its image quality is not watched."
        return watch
    try:
        propose(unit, site)
        watch.stage, next_step = Stage.READY, "A baseline is proposed, and waits for an officer's signature."
    except ValidationError as error:
        watch.stage, next_step = Stage.COLLECTING, error.messages[0]
    watch.stage, watch.detail = Stage.PAUSED if pause else watch.stage, f"{pause} {next_step}".strip()
    return watch


def store(watch: Watch) -> None:
    """Call once its points are stored."""
    subject = Subject(watch.site_id, watch.unit_id)
    if (baseline := watch.baseline) and watch.stage == Stage.WATCHED:
        points = Point.objects.filter(stream__kind=StreamKind.UNIT, stream__unit=watch.unit, baseline=baseline)
        latest = list(points.reverse().values_list("at", "value")[:TREND_POINTS])
        watch.trend = [round(value / baseline.fpd_percent, 3) for _, value in reversed(latest)]
        # A sum that has just been restarted is no sign that all is well.
        restart = max(map(subject.last_restart, (Kind.RISE, Kind.FALL, Kind.ZEROS, Kind.DEAD_OVERLAY)))
        watch.stage = Stage.WATCHED if latest and latest[0][0] > restart else Stage.WAITING
    before = Watch.objects.filter(site=watch.site, unit=watch.unit).first()
    watch.pk = before.pk if before else None
    watch.save()
    if watch.stage in (Stage.READY, Stage.PAUSED) and (before is None or before.stage != watch.stage):
        notices.baseline_wanted(watch)
    silence = subject.live_alarm(Kind.NO_DATA)
    if silence and watch.last_at and watch.last_at > silence.at:
        raising.remark(silence.alert, "data again", "Procedures that count have come in since this alert was raised.")


def raise_silences() -> None:
    """One alert for one silence, however long it lasts."""
    for pk in list(_silent().values_list("pk", flat=True)):
        with trail.transaction():
            watch = _silent().filter(pk=pk).first()
            if watch and not _has_news(watch):
                raising.sound(watch.site_id, _no_data(watch))


def _silent() -> QuerySet[Watch]:
    now = timezone.now()
    running = Deployment.objects.at(now).filter(unit=OuterRef("unit"), room__site=OuterRef("site"))
    told = Alarm.objects.filter(kind=Kind.NO_DATA, unit=OuterRef("unit"), alert__site=OuterRef("site"))
    already = told.filter(at__gte=OuterRef("quiet_since")) | told.filter(restart_after=None)
    return Watch.objects.filter(Exists(running), ~Exists(already), no_data_at__lt=now)


def _has_news(watch: Watch) -> bool:
    return Pending.objects.filter(Q(unit=watch.unit_id) | Q(procedure__deployment__unit=watch.unit_id)).exists()


def _no_data(watch: Watch) -> Alarm:
    plan = plan_or_default(watch.site)
    since = moment(watch.quiet_since, watch.site.zone)
    waiting = Subject(watch.site_id, watch.unit_id).procedures().filter(started_at__gt=watch.quiet_since).count()
    finding = f"No procedure has counted since {since}, and the plan allows {plan.no_data_days} days. " + (
        f"Recordings since then that do not count over the {plan.get_span_display()}: {waiting}."
        if waiting
        else "No recording is on record for it since then."
    )
    return Alarm(
        kind=Kind.NO_DATA,
        unit=watch.unit,
        version=watch.unit.deployments.filter(started_at__lte=timezone.now()).latest("started_at").version,
        plan=plan,
        baseline=watch.baseline,
        at=watch.quiet_since,
        began_at=watch.quiet_since,
        finding=finding,
    )


def _in_service_since(deployments: QuerySet[Deployment]) -> datetime | None:
    """The start of its latest unbroken service. An upgrade or a move within the site is no break."""
    since = None
    for started_at, ended_at in deployments.values_list("started_at", "ended_at"):
        if since and since <= timezone.now() and ended_at != since:
            break
        since = started_at
    return since


def _why_paused(baseline: Baseline, plan: Plan, latest: Tally | None) -> str:
    if baseline.span != plan.span:
        return "The plan now measures another span than its baseline did, so its rate is not watched."
    if latest and latest.instrument_id != baseline.instrument_id:
        return (
            "Its procedures are now measured by another instrument than its baseline was, so its rate is not watched."
        )
    return ""
