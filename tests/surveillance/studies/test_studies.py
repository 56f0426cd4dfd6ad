import io
import zipfile

import cv2
import numpy as np
import pytest
from cryptography.x509 import load_pem_x509_certificates
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import trail
from audit.models import Entry
from reports.verification import verify_report
from surveillance.studies.models import SealedStudy, Study, unpack
from tests.conftest import drop_triggers
from tests.surveillance.stats.validation.tables import EVERYTHING, as_csv, invented, study

SCORED = {"truth": "histology", "positive": ["neoplasm"], "scores": ["old", "new"]}
# It has no plot, and so is quick.
RATED = {"truth": "histology", "positive": ["neoplasm"], "raters": ["rater 1", "rater 2"]}


def upload(table=None, **values):
    content = table if isinstance(table, bytes) else as_csv(table or invented())
    return {"title": "Invented", "file": SimpleUploadedFile("Jane Doe.csv", content), **values}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return SimpleUploadedFile("frames.zip", content.getvalue())


def test_the_api_gives_what_the_command_does_and_seals_it(api_as, audit_problems):
    api = api_as("officer")
    made = api.post("/api/v1/studies/", upload(**EVERYTHING), format="multipart").json()
    expected = study(invented(), **EVERYTHING)
    for key in ("summary", "warnings", "scores", "delong_p", "readers", "gate", "agreement", "grades", "data_check"):
        assert made["result"][key] == expected[key]
    plots = api.get(f"/api/v1/studies/{made['id']}/plots/").json()
    assert {plot["section"] for plot in plots} == {"scores", "gate", "readers", "grades"}
    first, again = (api.post("/api/v1/sealed-studies/", {"study": made["id"]}, format="json").json() for _ in "12")
    assert first == again
    pdf = api.get(f"/api/v1/sealed-studies/{first['id']}/pdf/", HTTP_ACCEPT="application/pdf").content
    assert verify_report(pdf, load_pem_x509_certificates(first["certificate"].encode())).passed
    assert [entry.action for entry in trail.history(SealedStudy.objects.get())] == ["downloaded", "issued"]
    assert audit_problems() == []


def test_nothing_that_is_kept_names_a_patient_or_the_file(client_as):
    client_as("officer").post("/studies/new/", upload(**RATED))
    kept = Study.objects.get()
    everything = f"{vars(kept)} {unpack(kept.packed_cases)} {kept.findings} {list(Entry.objects.values())}".lower()
    assert "patient id" in everything
    assert "mrn-" not in everything
    assert "jane" not in everything


def test_changed_findings_fail_the_audit(client_as, audit_problems):
    client_as("officer").post("/studies/new/", upload(**RATED))
    drop_triggers()
    Study.objects.update(packed_findings=b"better")
    assert any("packed_findings" in problem for problem in audit_problems())


def test_each_run_on_a_test_set_is_counted(client_as):
    client = client_as("officer")
    for table in (invented(), invented(seed=1), invented()):
        page = client.post("/studies/new/", upload(table, **RATED), follow=True)
    assert [each.test_set_use for each in Study.objects.all()] == [2, 1, 1]
    assert "This is use 2 of this test set" in page.text


def test_choosing_a_table_offers_its_columns_and_runs_nothing(client_as):
    page = client_as("officer").post("/studies/new/", upload(refresh="1", truth="histology", scores=["new"]))
    assert 'name="positive" value="neoplasm"' in page.text
    assert page.context["form"]["scores"].value() == ["new"]
    assert "MRN" not in page.text
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("table", "choices", "cause"),
    [
        (b"\x00\x01\x02", SCORED, "readable text"),
        (b",,\n", SCORED, "header"),
        (b"histology,old,new\nneoplasm,1,1\nneoplasm,2,2\n", SCORED, "2 positive and 0 negative"),
        (b"histology,old,new\nneoplasm,1,1\nbenign,2,3O\n", SCORED, "ow 3, column new"),
        (None, {"scores": ["old"]}, "Scores and readers need the column of the truth"),
        (None, SCORED | {"picture": "grade"}, "add a ZIP of the pictures"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_nothing(client_as, api_as, table, choices, cause):
    assert cause in client_as("officer").post("/studies/new/", upload(table, **choices)).text
    refused = api_as("officer").post("/api/v1/studies/", upload(table, **choices), format="multipart")
    assert refused.status_code == 400
    assert cause in refused.text
    assert not Study.objects.exists()


def test_near_duplicates_from_a_zip(api_as):
    def frame(seed, suffix):
        blobs = np.random.default_rng(seed).integers(60, 255, (9, 12, 3), np.uint8)
        return cv2.imencode(suffix, cv2.resize(blobs, (320, 240)))[1].tobytes()

    def sent(pictures):
        table = {"frame": ["a.png", "b.png", "C.jpg"], "set": ["train", "test", "test"]}
        return api.post(
            "/api/v1/studies/", upload(table, picture="frame", pictures=pictures), format="multipart"
        ).json()

    api = api_as("officer")
    made = sent(zipped({"x/a.png": frame(1, ".png"), "x/b.png": frame(2, ".png"), "x/c.jpg": frame(1, ".jpg")}))
    assert made["leaks"] is True
    assert made["result"]["data_check"]["near_duplicates_across_sets"]["examples"] == [[2, 4]]
    assert sent(zipped({"z.png": b""})) == {"file": ["row 2, column frame: 'a.png' is not in the ZIP"]}
    assert "cannot be read as a picture" in sent(zipped({"a.png": b"no picture"}))["file"][0]
    assert "not a ZIP" in sent(SimpleUploadedFile("frames.zip", b"text"))["pictures"][0]


def test_a_zip_may_be_larger_than_other_requests(client_as, monkeypatch):
    monkeypatch.setattr("cadewatch.limits.MOST_BODY_MB", 0)
    client = client_as("officer")
    for url in ("/studies/new/", "/api/v1/studies/"):
        assert "not a ZIP" in client.post(url, upload(picture="grade", pictures=SimpleUploadedFile("a", b"x"))).text


def test_people_limited_to_a_site_see_and_add_only_its_studies(client_as, api_as, registry):
    everywhere = client_as("officer")
    for site in (registry.site.pk, registry.other_site.pk, ""):
        everywhere.post("/studies/new/", upload(title=f"At [{site}]", site=site, **RATED))
    overall, theirs, ours = Study.objects.all()
    everywhere.post(f"/reports/studies/{theirs.pk}/seal/")
    client, api = client_as("officer", sites=[registry.site]), api_as("officer", sites=[registry.site])
    for page in (client.get("/studies/"), client.get(ours.get_absolute_url()), api.get("/api/v1/studies/")):
        assert [each.title in page.text for each in (ours, theirs, overall)] == [True, False, False]
    for end in ("pdf", "certificate"):
        assert everywhere.get(f"/reports/studies/{theirs.pk}/{end}/").status_code == 200
        assert client.get(f"/reports/studies/{theirs.pk}/{end}/").status_code == 404
    assert client.get(theirs.get_absolute_url()).status_code == 404
    assert client.post(f"/reports/studies/{overall.pk}/seal/").status_code == 404
    assert api.post("/api/v1/sealed-studies/", {"study": theirs.pk}, format="json").status_code == 400
    for site in ({}, {"site": registry.other_site.pk}):
        assert list(api.post("/api/v1/studies/", upload(**site, **RATED), format="multipart").json()) == ["site"]


def test_queries_do_not_grow_with_the_studies(client_as, registry):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in ("/studies/", "/api/v1/studies/", Study.objects.last().get_absolute_url()):
                assert client.get(url).status_code == 200
        assert not any("packed_cases" in query["sql"] for query in made[1:])
        return len(made)

    client, counts = client_as("officer"), []
    for _ in range(3):
        client.post("/studies/new/", upload(site=registry.site.pk, **RATED))
        counts.append(queries())
    assert counts[1] == counts[2]


def test_sample_size_on_the_page_and_in_the_api(client_as, api_as):
    asked = {"expected": 80, "hoped": 90, "power": 90, "prevalence": 100, "dropout": 20, "cases_a_patient": 1}
    client, api = client_as("auditor"), api_as("auditor")
    assert "172 <small>cases to enrol" in client.get("/studies/sample-size/", asked | {"correlation": 0}).text
    assert "must differ" in client.get("/studies/sample-size/", asked | {"correlation": 0, "hoped": 80}).text
    assert api.get("/api/v1/studies/sample-size/?expected=0.8&hoped=0.9&dropout=0.2").json()[0]["to_enrol"] == 172
    assert api.get("/api/v1/studies/sample-size/?expected=80&hoped=90").status_code == 400
