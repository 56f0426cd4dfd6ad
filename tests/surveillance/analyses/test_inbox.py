from io import BytesIO

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from openpyxl import load_workbook

from audit import trail
from surveillance.intake.models import Procedure
from surveillance.registry.records import save_record
from tests.surveillance.analyses.measurements import measure_as, measurement
from tests.surveillance.intake.recorder import TEN, after, standings

FIX = reverse("analyses:fix")


@pytest.fixture
def waiting(ward):
    procedures = [ward.record("a.mp4"), ward.record("b.mp4", after(30)), ward.record("timeless.mp4", None)]
    measure_as(*[measurement(flagged=[1])] * 3)
    return procedures


def test_the_inbox_says_why_each_waits(waiting, ward, client_as):
    ward.path("empty.mp4").touch()
    ward.scan()
    page = client_as("auditor").get(reverse("analyses:inbox"))
    piles = {pile.label: pile.procedures for pile in page.context["piles"]}
    assert piles == {"Not known to be polyp-free": 2, "Time unknown": 1, "Damaged recording": 1}
    assert ("The file is empty." in page.text, "checkbox" in page.text) == (True, False)


def test_fixing_all_takes_those_that_were_shown_and_no_newcomer(waiting, ward, client_as):
    client, address = client_as("officer"), f"{FIX}?all=1&standing=unknown_finding"
    ids = client.get(address).context["ids"]
    ward.record("late.mp4", after(90))
    client.post(address, {"ids": ids, "finding": "polyp_free", "bowel_prep": 0, "reason": "Checked the reports"})
    assert standings() == ["", "", "unknown_time", "unknown_finding"]
    entry = trail.history(waiting[0]).first()
    assert (entry.actor_id, entry.reason, entry.values_after["bowel_prep"]) == (
        client.user.pk,
        "Checked the reports",
        0,
    )


def test_a_fix_that_fails_for_one_changes_none(waiting, client_as):
    ids = ",".join(str(procedure.pk) for procedure in waiting)
    page = client_as().post(FIX, {"ids": ids, "shift_minutes": -60, "reason": "Summer time"})
    assert (f"{waiting[2]} has no time to shift" in page.text, Procedure.objects.earliest("pk").started_at) == (
        True,
        TEN,
    )


def test_another_sites_procedures_cannot_be_seen_or_fixed(waiting, registry, client_as, api_as):
    client, api = client_as(sites=[registry.other_site]), api_as(sites=[registry.other_site])
    client.post(FIX, {"ids": waiting[0].pk, "finding": "polyp_free", "reason": "Mine"})
    refused = api.post("/api/v1/procedures/correct/", {"procedures": [waiting[0].pk], "set_aside": True, "reason": "x"})
    assert (refused.status_code, standings()[0]) == (400, "unknown_finding")
    assert client.get(reverse("analyses:inbox")).context["piles"] == []
    assert "North" not in client.get(reverse("analyses:export", args=["csv"])).getvalue().decode()
    for name in ("procedures", "analyses", "recordings", "sources"):
        assert api.get(f"/api/v1/{name}/").data["count"] == 0


def test_the_inbox_in_the_api(waiting, api_as):
    api = api_as("officer")
    assert [pile["procedures"] for pile in api.get("/api/v1/procedures/inbox/").data] == [2, 1]
    (timeless,) = api.get("/api/v1/procedures/", {"standing": "unknown_time"}).data["results"]
    values = {"procedures": [timeless["id"]], "started_at": "2026-03-04T12:00", "polyp_free": "yes"}
    assert "reason" in api.post("/api/v1/procedures/correct/", values).data
    assert api.post("/api/v1/procedures/correct/", values | {"reason": "From the log book"}).status_code == 204
    shown = api.get(f"/api/v1/procedures/{timeless['id']}/").data
    assert (shown["exclusion"], shown["started_at"], shown["counts"][0]["frames"]) == ("", "2026-03-04T11:00:00Z", 120)


def test_the_export_follows_the_filters_and_keeps_a_formula_as_text(waiting, registry, client_as):
    registry.room.name = "=1+1"
    save_record(registry.room)
    answer = client_as("auditor").get(reverse("analyses:export", args=["xlsx"]), {"standing": "unknown_finding"})
    header, *rows = load_workbook(BytesIO(answer.getvalue())).active.rows
    cells = dict(zip((cell.value for cell in header), rows[0], strict=True))
    assert (len(rows), cells["room"].value, cells["room"].data_type, cells["flagged_frames"].value) == (
        2,
        "=1+1",
        "s",
        1,
    )


@pytest.mark.parametrize("address", ["/inbox/", "/procedures/", "/api/v1/procedures/", "/procedures/export/csv/"])
def test_queries_do_not_grow_with_the_rows(ward, client_as, address):
    client, counts = client_as(), []
    for batch in ((0,), (30, 60, 90)):
        for minutes in batch:
            ward.record(f"{minutes}.mp4", after(minutes))
        measure_as(*[measurement()] * len(batch))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200
        counts.append(
            sum("django_session" not in query["sql"] and "SAVEPOINT" not in query["sql"] for query in queries)
        )
    assert counts[0] == counts[1]
