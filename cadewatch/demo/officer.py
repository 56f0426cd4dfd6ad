"""What the invented officer does with the measurements. The alerts are those that the monitors really raise."""

from datetime import date, timedelta

from audit.signatures import Signer
from cadewatch.demo import people, story
from reports.drafting import draft_report
from reports.issuing import sign_draft
from reports.models import Kind as ReportKind
from reports.orders import Order
from surveillance.access.rules import Role
from surveillance.drift import tasks as upgrade_tasks
from surveillance.drift.models import Upgrade
from surveillance.monitoring import handling, updating
from surveillance.monitoring.models import Alert, Kind, Outcome
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.models import Site, SoftwareVersion, Unit
from surveillance.review.choices import Kind as SampleKind
from surveillance.review.drawing import draw_sample

EVENTS_TO_REVIEW = 6


def plan_ahead(signer: Signer, site: Site) -> None:
    """Before any upgrade, since an upgrade is judged by the plan that held when it was recorded."""
    sign_plan(
        signer,
        site,
        units=len(story.DEVICES),
        procedures_a_year=story.PROCEDURES_A_YEAR,
        baseline_procedures=story.BASELINE_PROCEDURES,
        upgrade_procedures=story.UPGRADE_PROCEDURES,
        reason="The demo has few recordings, so its baselines and comparisons are smaller than the defaults.",
    )


def start_watching(signer: Signer, site: Site) -> None:
    for unit in Unit.objects.all():
        sign_baseline(signer, propose(unit, site))
    updating.catch_up()
    upgrade_tasks.sweep()


def handle_alerts(signer: Signer, today: date) -> None:
    """The rise is left under investigation, the wiring fault is closed, and any other alert stays open."""
    officer = people.person(Role.OFFICER)
    planned = {"owner": officer, "due_on": today + timedelta(days=14), "check_on": today + timedelta(days=45)}
    for alert in Alert.objects.filter(kind=Kind.RISE):
        handling.take_up(alert, officer)
        handling.add_note(alert, officer, "It began with the upgrade. The scopes and the staff are the same.")
        criterion = "FPD is back at its baseline over ten procedures."
        handling.add_action(alert, description="Ask the vendor to roll the unit back.", criterion=criterion, **planned)
    for alert in Alert.objects.filter(kind__in=(Kind.ZEROS, Kind.FALL)):
        handling.take_up(alert, officer)
        criterion = "A test recording shows the device's boxes."
        action = handling.add_action(
            alert, description="Wire the recorder after the device again.", criterion=criterion, **planned
        )
        handling.complete_action(action, "The cable is back on the device's output.")
        handling.check_action(action, True, "The test recording shows boxes.")
        rationale = "The endoscopist's monitor showed every box. Only the recording lacked them."
        handling.decide(alert, officer, reportable=False, rationale=rationale, aware_on=today)
        handling.close_alert(signer, alert, Outcome.RECORDING, "The recorder had been wired before the device.")
    updating.catch_up()


def issue_reports(signer: Signer) -> None:
    for upgrade in Upgrade.objects.order_by("id"):
        draft = draft_report(Order(ReportKind.UPGRADE, upgrade=upgrade))
        sign_draft(draft, signer, draft.sha256)


def ask_for_review() -> None:
    versions = SoftwareVersion.objects.filter(product__name=story.DEVICES[0].product)
    officer, reviewer = people.person(Role.OFFICER), people.person(Role.REVIEWER)
    draw_sample(officer, SampleKind.CAUSES, list(versions), [reviewer], size=EVENTS_TO_REVIEW, seed=1)
