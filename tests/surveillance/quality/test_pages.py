import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from surveillance.analyses.counts import counts_for, fpd_by_quality
from surveillance.intake.corrections import split
from surveillance.registry.deployments import record_upgrade
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.analyses.measurements import newer_instrument
from tests.surveillance.intake.recorder import TEN, after

# Four seconds each of poor, fair and good view.
IMPROVING = [2] * 4 + [3.5] * 4 + [5] * 4


@pytest.fixture
def procedures(registry):
    quality = [IMPROVING, 4.5, None]
    return make_procedures(
        registry.room, TEN, [90, 30, 60], frames=360, events=3, quality=quality, withdrawal_start_s=6
    )


def table(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_the_procedure_page_shows_scores_thirds_poor_stretches_and_limits(procedures, client_as):
    text = client_as("reviewer").get(procedures[0].get_absolute_url()).text
    assert (
        '<td class="number">3.5</td><td class="number">2.0</td><td class="number">3.5</td><td class="number">5.0'
        in text
    )
    assert "66% <small>0.1 minutes" in text and 'aria-label="Poor view: 0:00 to 0:04"' in text
    assert "<strong>not</strong> on" in text


def test_the_api_gives_each_span_on_the_procedures_own_clock(registry, api_as):
    (first,) = make_procedures(registry.room, TEN, [90], frames=360, events=3, quality=[IMPROVING[::-1]])
    second, api = split(first, 6, "Two patients"), api_as("auditor")
    found = api.get(f"/api/v1/quality/{second.pk}/").json()
    (whole,) = found["spans"]
    assert [(round(one["start_s"]), one["end_s"]) for one in whole["poor"]] == [(2, 6)]
    assert (len(whole["thirds"]), found["in_use"], "not on" in found["scorer"]["validation"]) == (3, True, True)
    (listed,) = api.get(f"/api/v1/procedures/{second.pk}/").json()["counts"][0]["quality"]
    assert (listed["adequate_percent"], listed["poor_flagged_frames"]) == (whole["adequate_percent"], 30)


def test_versions_are_summed_as_comparisons_sum_them_and_detectors_are_kept_apart(procedures, registry, api_as):
    expected = {span: fpd_by_quality(counts_for(registry.version, span).procedures) for span in ("whole", "withdrawal")}
    make_procedures(registry.room, after(60), [9], instrument=newer_instrument())
    make_procedures(registry.room, after(120), [999], polyp_free="no")
    for span, rows in expected.items():
        first, *others = api_as().get(f"/api/v1/quality/versions/?span={span}").json()["versions"]
        found = [first[f"{kind}fpd_percent"] for kind in ("", "adequate_", "poor_", "fair_", "good_")]
        assert found == pytest.approx([row.mean_fpd_percent for row in rows])
        assert (first["procedures"], len(others)) == (2, span == "whole")


def test_exports_hold_fpd_by_quality_and_leave_the_unscored_empty(procedures, client_as):
    client = client_as()
    rows = {
        int(row["procedure"]): row for row in table(client.get("/procedures/export/csv/")) if row["span"] == "whole"
    }
    mixed, _, unscored = (rows[one.pk] for one in procedures)
    assert (mixed["poor_flagged_frames"], mixed["adequate_flagged_frames"], float(mixed["fpd_percent"])) == (
        "30",
        "60",
        25,
    )
    assert (unscored["scorer"], unscored["adequate_fpd_percent"], unscored["flagged_frames"]) == ("", "", "60")
    (version,) = table(client.get("/quality/export/csv/"))
    assert (version["procedures"], "not on" in version["scorer_validation"]) == ("2", True)


def test_other_sites_and_bad_filters_get_nothing(procedures, registry, client_as, api_as):
    api, client = api_as(sites=[registry.other_site]), client_as(sites=[registry.other_site])
    assert api.get(f"/api/v1/quality/{procedures[0].pk}/").status_code == 404
    assert api.get("/api/v1/quality/versions/").json()["versions"] == []
    assert "No procedure that counts" in client.get("/quality/").text
    assert api_as().get(f"/api/v1/quality/{procedures[2].pk}/").status_code == 404
    for url in (
        "/api/v1/quality/versions/?span=x",
        "/api/v1/quality/export/csv/?since=x",
        "/quality/export/csv/?site=x",
    ):
        assert client.get(url).status_code == 400


def test_queries_do_not_grow_with_the_data(procedures, registry, client_as):
    client = client_as()
    urls = ["/", "/procedures/", "/inbox/", "/quality/", "/api/v1/procedures/", procedures[0].get_absolute_url()]
    make_procedures(registry.room, after(60), [5], polyp_free="unknown")

    def queries():
        counts = []
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    few = queries()
    make_procedures(registry.room, after(120), [5] * 3, polyp_free="unknown")
    make_procedures(registry.room, after(180), [5] * 3)
    assert queries() == few


def test_in_a_browser(procedures, registry, page_as, live_server, screenshot):
    record_upgrade([registry.unit], registry.next_version, TEN + timedelta(days=5))
    make_procedures(registry.room, TEN + timedelta(days=6), [400, 500], quality=[2.5, 4.2])
    page = page_as("officer")
    page.goto(live_server.url + procedures[0].get_absolute_url())
    screenshot("procedure-quality")
    page.set_viewport_size({"width": 820, "height": 1000})
    page.get_by_role("link", name="Image quality").click()
    assert page.get_by_role("cell", name="PolypEye 2.0").count() == 2
    screenshot("quality-tablet")
