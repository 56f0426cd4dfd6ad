import json
import re
from datetime import date, timedelta
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from surveillance.intake import retention
from surveillance.intake.models import Video
from surveillance.monitoring import handling
from surveillance.monitoring.models import Alert, Deadline
from surveillance.outbox.models import Call, Mail, Webhook
from surveillance.outbox.webhooks import save_webhook
from surveillance.pages.previews import rehearse
from surveillance.registry.deployments import record_upgrade
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.monitoring.watched import HIGH, USUAL, alerts, close, count, day, today, watch


def later(days):
    return patch.object(timezone, "now", return_value=timezone.now() + timedelta(days=days))


def test_the_api_takes_an_alert_from_open_to_closed(alert, api_as, audit_problems):
    api, url, now = api_as("officer", name="Nguyễn 吉田"), f"/api/v1/alerts/{alert.pk}/", str(today(alert))

    def post(address, status=200, **values):
        response = api.post(address, values, format="json")
        assert response.status_code == status, response.content
        return response.json()

    closing = {
        "outcome": "device",
        "closing_reason": "The vendor confirmed it",
        "password": PASSWORD,
        "sha256": "unread",
    }
    assert "Take it up first." in post(f"{url}close/", 400, **closing)["non_field_errors"]
    assert post(f"{url}take-up/")["state"] == "investigating"
    assert post(f"{url}notes/", text="Rang the vendor")["notes"][0]["author"] == "Nguyễn 吉田"
    planned = {"description": "Roll back", "owner": api.user.pk, "criterion": "No alarm", "check_on": now}
    assert "due_on" in post(f"{url}actions/", 400, due_on="2001-01-01", **planned)
    action = f"/api/v1/corrective-actions/{post(f'{url}actions/', due_on=now, **planned)['actions'][0]['id']}/"
    decision = {"reportable": True, "rationale": "A trend", "aware_on": now}
    assert "deadline" in post(f"{url}decisions/", 400, **decision)
    post(f"{url}decisions/", deadline="15_days", **decision)
    assert post(f"{url}close/", 400, **closing)["non_field_errors"] == ["Finish its corrective actions."]
    post(f"{action}check/", 400, effective=True, check_result="Too early")
    post(f"{action}done/", result="Rolled back")
    assert "password" in post(f"{url}close/", 400, **closing | {"password": "wrong"})
    assert "has changed since you saw it" in post(f"{url}close/", 400, **closing)["non_field_errors"][0]
    closed = post(f"{url}close/", **closing | {"sha256": api.get(url).json()["sha256"]})
    assert (closed["state"], closed["duty"]) == ("closed", "Check the effect of action 1")
    assert [(one["name"], one["meaning"]) for one in closed["signatures"]] == [("Nguyễn 吉田", handling.MEANING)]
    post(f"{url}close/", 400, **closing)
    post(f"{action}check/", effective=True, check_result="Quiet")
    assert api.get(url).json()["duty"] == "Send the report"
    assert post(f"{url}decisions/", deadline="15_days", reported_on=now, **decision)["due_at"] is None
    assert audit_problems() == []


def test_an_alert_that_grew_while_its_closing_page_was_open_is_shown_again_before_it_is_signed(
    alert, watched, signer, client
):
    handling.take_up(alert, signer.user)
    handling.decide(alert, signer.user, reportable=False, rationale="No harm", aware_on=today(alert))
    client.force_login(signer.user)
    url = f"/alerts/{alert.pk}/close/"

    def sign(page):
        (shown,) = re.findall(r'name="sha256" value="(\w+)"', page.text)
        return client.post(url, {"outcome": "chance", "closing_reason": "Mild", "password": PASSWORD, "sha256": shown})

    page = client.get(url)
    count(watched.room, [3000, 3500], 15)
    (grown,) = alerts()
    refused = sign(page)
    assert "has changed since you saw it" in refused.text and grown.summary in refused.text
    assert alerts()[0].state == "investigating"
    assert sign(refused).status_code == 302 and alerts()[0].state == "closed"


def test_only_an_officer_of_the_site_can_own_an_alert(alert, watched, make_user):
    for person in (make_user("auditor"), make_user("officer", sites=[watched.other_site])):
        with pytest.raises(ValidationError, match="Choose a quality officer of North"):
            handling.take_up(alert, person)


@pytest.mark.parametrize(
    ("aware_on", "deadline", "due_on"),
    [
        (date(2026, 3, 6), Deadline.DAYS_15, date(2026, 3, 21)),
        (date(2026, 3, 6), Deadline.WORK_DAYS_10, date(2026, 3, 20)),
        (date(2026, 3, 7), Deadline.WORK_DAYS_5, date(2026, 3, 13)),
    ],
)
def test_a_deadline_runs_from_the_day_after_awareness(aware_on, deadline, due_on):
    assert handling.due_date(aware_on, deadline) == due_on


def test_a_closed_alert_keeps_what_was_signed_and_a_change_to_it_fails_verification(
    alert, watched, signer, audit_problems
):
    close(alert, signer)
    count(watched.room, USUAL[:5], 13)
    (same,) = alerts()
    assert (same.evidence, same.chart, same.flagged) == (alert.evidence, alert.chart, True)
    assert audit_problems() == []
    Alert.objects.update(summary="All was well.")
    assert audit_problems() == [f"Alert {alert.pk} is not as it was signed."]


def test_an_overdue_alert_escalates_once_a_week(alert, make_user):
    administrator = make_user("administrator")
    told = Mail.objects.filter(recipient=administrator.email, subject__startswith="Overdue")
    for days, expected in ((2, 0), (4, 1), (5, 1), (9, 1), (11, 3)):
        with later(days):
            handling.escalate_overdue()
        assert told.count() == expected
    assert "“Take it up” was due by" in alert.notes.first().text


def test_webhooks_hear_each_step_once_and_nothing_of_a_procedure(watched, signer, settings):
    settings.WEBHOOK_ADDRESSES = ["https://hooks.example.org/"]
    save_webhook(Webhook(), name="QMS", url="https://hooks.example.org/qa")
    count(watched.room, HIGH)
    close(alerts()[0], signer)
    calls = list(Call.objects.order_by("id"))
    assert [call.event for call in calls] == ["alert.opened", "alert.investigating", "alert.closed"]
    assert json.loads(calls[0].body)["data"]["baseline"] == watched.baseline.pk
    assert not any("2026-01" in call.body for call in calls)


def test_an_open_alert_holds_its_videos_until_it_closes(registry, signer):
    make_procedures(registry.room, day(0), [one // 5 for one in USUAL + HIGH], frames=2000, quality=None)
    watch(registry, signer)
    kept = Video.objects.filter(erased_at=None)
    with later(5000):
        retention.purge_expired()
        assert [video.started_at for video in kept.order_by("id")] == [day(n) for n in range(10, 15)]
    close(alerts()[0], signer)
    with later(5000):
        retention.purge_expired()
    assert not kept.exists()


def test_an_upgrade_recorded_late_lists_and_flags_baselines_and_alerts_but_its_preview_does_not(alert, watched):
    def upgrade():
        return record_upgrade([watched.unit], watched.next_version, day(8))

    effects = rehearse(upgrade).effects_by_kind()
    assert [one.detail for one in effects["Baselines that are flagged"]] == ["2 of its procedures change"]
    assert [one.detail for one in effects["Alerts that are flagged"]] == ["5 of its procedures change"]
    assert not alerts()[0].flagged and not watched.baseline.flags.exists()
    upgrade()
    (same,) = alerts()
    assert same.flagged and "now belongs to another version" in watched.baseline.flags.first().cause
