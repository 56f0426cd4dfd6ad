from datetime import date, timedelta

import pytest
from django.utils import timezone

from reports import schedules, tasks
from reports.models import Draft, Schedule
from surveillance.outbox.models import Mail
from tests.surveillance.drift.counted import AFTER, count

API = "/api/v1/report-schedules/"
pytestmark = pytest.mark.usefixtures("blank_charts")


def on(monkeypatch, day):
    monkeypatch.setattr(timezone, "localdate", lambda: day)
    tasks.draft_scheduled()
    return [draft.period for draft in Draft.objects.order_by("id")]


def test_each_period_is_drafted_once_a_week_after_its_end(upgraded, api_as, monkeypatch, audit_problems):
    api, values = api_as("officer", sites=[upgraded.site]), {"product": upgraded.product.pk, "months": 1}
    assert api.post(API, values | {"next_month": "2026-02"}).json()["site"] == upgraded.site.pk
    assert "such a schedule already" in api.post(API, values | {"next_month": "2026-05"}).text
    overtaken = Schedule.objects.get()
    assert on(monkeypatch, date(2026, 3, 7)) == []
    assert on(monkeypatch, date(2026, 3, 8)) == on(monkeypatch, date(2026, 3, 8)) == ["February 2026"]
    schedules.draft_next(overtaken)
    assert on(monkeypatch, date(2026, 4, 30)) == ["February 2026", "March 2026"]
    api.patch(f"{API}{overtaken.pk}/", {"paused": True})
    assert len(on(monkeypatch, date(2026, 9, 1))) == 2
    assert Mail.objects.filter(recipient=api.user.email, subject__contains="awaits").count() == 2
    assert ({draft.state for draft in Draft.objects.all()}, audit_problems()) == ({"unsigned"}, [])


def test_a_period_that_cannot_be_drafted_is_told_once_and_not_skipped(upgraded, signer, monkeypatch):
    schedule = schedules.save_schedule(Schedule(), product=upgraded.product, months=1, next_month=date(2026, 3, 1))
    count(upgraded.room, AFTER + timedelta(days=10), [1], instrument="Other lab")
    assert on(monkeypatch, date(2026, 6, 1)) == on(monkeypatch, date(2026, 6, 1)) == []
    schedule.refresh_from_db()
    assert ("different instruments" in schedule.problem, schedule.next_month) == (True, date(2026, 3, 1))
    assert Mail.objects.filter(subject__contains="could not be drafted").count() == 1
