"""Two years of a network's work. All but the procedures is done by the product's own use cases."""

import io
import random
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import Count
from django.utils import timezone

from audit import trail
from audit.context import acting_as
from audit.signatures import Signer, sign
from benchmarks.scale import network, procedures, recordings, sizes
from benchmarks.scale.network import saved
from reports import delivery, disputes, drafting, issuing, schedules
from reports.models import Export, ReleasedClip, Report, Schedule
from reports.months import add_months
from reports.studies.issuing import issue_study
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.analyses.models import Event
from surveillance.drift import tasks as upgrades
from surveillance.drift.models import Upgrade
from surveillance.instruments.models import Activation, RegisteredModel
from surveillance.instruments.trials import start_trial
from surveillance.intake import corrections, store
from surveillance.intake.models import Procedure
from surveillance.lesions.marking import mark_interval
from surveillance.monitoring import handling
from surveillance.monitoring import tasks as monitors
from surveillance.monitoring.models import Alert
from surveillance.outbox.models import Mail, Webhook
from surveillance.outbox.tasks import send_waiting_mail
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.models import Product, Site, SoftwareVersion, Unit
from surveillance.review import answering, proofs, stages
from surveillance.review.drawing import draw_sample
from surveillance.review.models import Answer, Sample
from surveillance.stats.causes import CAUSES, LESION
from surveillance.studies.running import add_study


def seed(count: int, units: int) -> None:
    stations = network.register_network(units)
    officer = User.objects.get(email="officer@example.org")
    _timed("Procedures", partial(procedures.add_procedures, stations, count))
    _execute("ANALYZE")
    with acting_as(officer):
        for step in STEPS:
            _timed(step.__name__.replace("_", " ").capitalize(), partial(step, Signer(officer)))
    _execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    sizes.print_sizes()


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)


def _timed(name: str, work: Callable[[], None]) -> None:
    began = time.perf_counter()
    work()
    print(f"{name}: {time.perf_counter() - began:.0f} s", flush=True)


def mark_lesions_and_replays(signer: Signer) -> None:
    with_lesion = list(Procedure.objects.filter(exclusion="lesion").order_by("id")[::50])
    for procedure in with_lesion:
        mark_interval(procedure, 290, 310)
    old, new = SoftwareVersion.objects.all()[:2]
    counted = Procedure.objects.filter(exclusion="", room__site=Site.objects.earliest("id")).order_by("id")
    pairs = zip(counted.filter(deployment__version=old)[:25], counted.filter(deployment__version=new), strict=False)
    for original, replay in list(pairs):
        corrections.mark_replay(replay, original, new, "Played on the bench")


def sign_plans_and_baselines(signer: Signer) -> None:
    saved(Webhook(name="Quality management", url="http://127.0.0.1/", paused=True))
    for site in Site.objects.all():
        sign_plan(signer, site, baseline_procedures=25)
        for unit in Unit.objects.filter(deployments__room__site=site).distinct():
            with suppress(ValidationError):  # It has too few procedures yet.
                sign_baseline(signer, propose(unit, site))


def watch(signer: Signer) -> None:
    monitors.sweep()


def decide_upgrades(signer: Signer) -> None:
    upgrades.sweep()


def handle_alerts(signer: Signer) -> None:
    """Half are closed, a quarter under investigation, and the rest open."""
    officer, today = signer.user, timezone.localdate()
    for alert in Alert.objects.order_by("id"):
        if alert.pk % 4:
            handling.take_up(alert, officer)
            handling.add_note(alert, officer, "The recordings since the onset have been looked at.")
            days = {"due_on": today + timedelta(days=7), "check_on": today + timedelta(days=60)}
            action = handling.add_action(alert, description="Service it", owner=officer, criterion="No alarm", **days)
        if alert.pk % 4 > 1:
            handling.complete_action(action, "Serviced")
            handling.decide(alert, officer, reportable=False, rationale="No harm", aware_on=today - timedelta(days=1))
            handling.close_alert(signer, alert, "device", "The device had changed.")
    monitors.sweep()


def review(signer: Signer) -> None:
    """Two finished samples at every twentieth site, and one under way at the first."""
    sites = list(Site.objects.order_by("id")[::20])
    for site, kind in [*((site, kind) for site in sites for kind in ("causes", "frames")), (sites[0], "")]:
        versions = SoftwareVersion.objects.filter(deployments__room__site=site).distinct()[:2]
        reviewers = User.objects.filter(role="reviewer", sites=site)
        size = None if site == sites[0] else 50
        sample = draw_sample(signer.user, kind or "causes", versions, reviewers, site=site, seed=site.pk, size=size)
        if kind:
            _finish(sample)
    answering.give_answer(sample.assignments.first(), sample.items().first(), LESION)


def _finish(sample: Sample) -> None:
    chance, parts = random.Random(sample.pk), list(sample.assignments.all())
    with trail.transaction():
        for item in sample.items():
            choice = chance.choice(list(CAUSES)) if item.event_id else "box" if item.flagged else "no_box"
            for part in parts:
                answer = Answer(assignment=part, item=item, consensus=False, choice=choice)
                answer.seal = proofs.seal_of(answer)
                trail.save(answer, "answered")
        for part in parts:
            part.handed_in_at = timezone.now()
            trail.save(part, "handed in")
        stages.advance(sample)


def issue_reports(signer: Signer) -> None:
    """Each product's last whole quarter, the first product's at the first site, some upgrades, a trend."""
    month, site = timezone.localdate().replace(day=1), Site.objects.earliest("id")
    periodic = partial(drafting.Order, "periodic", first_month=add_months(month, -3), last_month=add_months(month, -1))
    products = list(Product.objects.filter(units__isnull=False).distinct())
    orders = [*map(periodic, products), periodic(products[0], site=site)]
    orders += (drafting.Order("upgrade", upgrade=one) for one in Upgrade.objects.exclude(decisions=None)[::8])
    orders += (drafting.Order("trend", alert=one) for one in Alert.objects.filter(kind="rise", site=site)[:1])
    for order in orders:
        draft = drafting.draft_report(order)
        issuing.sign_draft(draft, signer, draft.sha256)
    drafting.draft_report(periodic(products[0], site=site, first_month=add_months(month, -12)))
    for product in products:
        schedules.save_schedule(Schedule(), product=product, months=3, next_month=month)
    saved(Export(first_day=add_months(month, -1), last_day=month, requested_by=signer.user.name))


def dispute_reports(signer: Signer) -> None:
    for number, report in enumerate(Report.objects.alias(size=Count("counted")).order_by("-size")):
        vendor = report.vendor.people.get()
        delivery.acknowledge(report, vendor)
        if number % 8 == 0 or report.kind == "periodic":
            dispute = disputes.raise_dispute(report, vendor, "Our own figures differ.")
            procedure = report.counted.first().procedure
            event = Event.objects.filter(analysis__video=procedure.video).first()
            saved(ReleasedClip(dispute=dispute, procedure=procedure, event=event, released_by=signer.user.name))
    disputes.follow_up()


def run_studies_and_trials(signer: Signer) -> None:
    chance = random.Random(1)
    table = "\n".join(["truth,score", *(f"{case % 2},{chance.gauss(case % 2, 1):.3f}" for case in range(5000))])
    design = {"truth": "truth", "positive": ["1"], "scores": ["score"]}
    site = Site.objects.earliest("id")
    issue_study(signer.user, add_study(signer.user, "Invented cases", io.BytesIO(table.encode()), design, site=site))
    sha256 = recordings.keep_file(b"An invented model")
    files = [["detector.onnx", store.name_of(sha256)]]
    model = saved(RegisteredModel(name="Own", task="detector", sha256=sha256, provenance="Invented", files=files))
    trial = start_trial(model, seed=1)
    back = Activation(task="detector", previous_key=trial.candidate_key, key=trial.current_key, reason="Invented")
    sign(signer, saved(back), "I put the built-in model back in use.", back.key)


def send_mail(signer: Signer) -> None:
    for person in User.objects.filter(all_sites=True):
        issue_token(person, "Reporting system")
    while Mail.objects.filter(sent_at=None, attempts=0).exists():
        send_waiting_mail()


STEPS = (
    mark_lesions_and_replays,
    sign_plans_and_baselines,
    watch,
    decide_upgrades,
    handle_alerts,
    review,
    issue_reports,
    dispute_reports,
    run_studies_and_trials,
    send_mail,
)
