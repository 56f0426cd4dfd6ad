import hashlib
import json
import os
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.utils import timezone

from audit.models import Signature
from audit.signatures import digest
from surveillance.analyses import active, excerpts, running
from surveillance.analyses import tasks as analyses_tasks
from surveillance.analyses.counts import counts_of
from surveillance.analyses.models import Analysis, Instrument, Job, Scoring, Tally
from surveillance.instruments import activating, sampling, tasks, trials
from surveillance.instruments.models import Activation, Trial, TrialCase
from surveillance.instruments.registering import register_model, validation_of
from surveillance.intake import store
from surveillance.intake.models import Procedure
from surveillance.intake.retention import opt_out
from surveillance.registry.deployments import record_upgrade
from tests.cadewatch.test_storage import bucket  # noqa: F401
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.instruments.networks import blind_detector, gloomy_scorer, upload
from tests.surveillance.intake.recorder import TEN, after


@pytest.fixture
def measured(recorder):
    procedure = recorder.record()
    running.run_pending()
    return procedure


def tried(files):
    trial = trials.start_trial(register_model("Ours", "Invented frames", files))
    tasks.sweep()
    return Trial.objects.get(pk=trial.pk)


def counted(**keys):
    return counts_of(Procedure.objects.all(), **keys).procedures


def test_a_detector_is_compared_signed_into_use_and_taken_back(measured, recorder, api_as, monkeypatch, audit_problems):
    api, built_in, (before,) = api_as("officer"), active.Outfit.active().detector.key, counted()
    seen = SimpleNamespace(procedure_id=measured.pk, frame=measured.flagged[2], has_box=True)
    monkeypatch.setattr(sampling, "frame_sources", [lambda: [seen]])
    model = register_model("Ours", "Invented frames", blind_detector())
    url = "/api/v1/model-trials/{id}/".format(**api.post(f"/api/v1/models/{model.pk}/compare/", {}).json())
    signing = {"reason": "New marker", "password": PASSWORD}
    assert "not finished" in api.post(f"{url}activate/", signing).text
    tasks.sweep()
    trial = api.get(url).json()
    frames = {"both": 0, "current_only": before.flagged_frames, "candidate_only": 0}
    assert trial["result"]["frames"] == frames | {"neither": 60 - before.flagged_frames}
    assert trial["result"]["kappa"] == 0
    assert "the instrument in use misses 0 and this model 1" in trial["summary"]
    assert api.get(f"{url}cases/").json()["results"][0]["figures"]["disagreements"][0]["frame"] in measured.flagged
    assert (counted(), Analysis.objects.count()) == ((before,), 1)

    assert api_as("administrator").post(f"{url}activate/", signing).status_code == 403
    assert api.post(f"{url}activate/", signing | {"password": "guess"}).status_code == 400
    assert active.Outfit.active().detector.key == built_in
    assert api.post(f"{url}activate/", signing).json()["signatures"][0]["name"] == str(api.user)
    assert Signature.objects.get().content_sha256 == digest(activating.signed_content(Activation.objects.get()))
    assert api.get("/api/v1/models/in-use/").json()["backlog"] == 1

    new = recorder.record("new.mp4", after(30))
    analyses_tasks.sweep()
    assert [one.video_id for one in Analysis.objects.order_by("id")] == [
        measured.video_id,
        new.video_id,
        measured.video_id,
    ]
    assert [(one.instrument, one.flagged_frames) for one in counted()] == [(trial["candidate_key"], 0)] * 2
    assert (counted(instrument=built_in), Scoring.objects.count()) == ((before,), 2)
    assert "Invented frames" in validation_of(Instrument.objects.get(key=trial["candidate_key"]))

    assert api.post("/api/v1/activations/go-back/", signing | {"task": "detector", "model": None}).status_code == 201
    analyses_tasks.sweep()
    assert [(one.instrument, one.flagged_frames) for one in counted()] == [(built_in, before.flagged_frames)] * 2
    assert (Analysis.objects.count(), audit_problems()) == (4, [])


def test_a_quality_model_is_a_new_scorer_and_is_never_mixed_with_the_old(
    measured, registry, signer, client_as, settings
):
    (erased,) = make_procedures(registry.room, after(30), [10])
    opt_out(erased)
    old_key, before = active.scorer_key(), counted()
    trial = tried(gloomy_scorer())
    (version,) = trial.result["versions"]
    assert (version["current"]["objective"], version["candidate"]["objective"]) == (before[0].quality.objective, 1)
    activating.activate(signer, trial, "Our own grades")
    assert [one.quality for one in counted()] == [None, None]
    analyses_tasks.sweep()
    rescored, left = counted()
    assert (rescored.quality.objective, rescored.quality.adequate_frames, left.quality) == (1, 0, None)
    assert (counted(scorer=old_key), Analysis.objects.count()) == (before, 2)
    client = client_as()
    assert "40 frames of 4 held-out patients" in client.get(measured.get_absolute_url()).text
    assert "by an earlier scorer" in client.get(erased.get_absolute_url()).text


def test_nothing_is_signed_into_use_without_a_trial_against_what_is_in_use(measured, signer):
    first, second = tried(gloomy_scorer()), tried(gloomy_scorer("cleansing"))
    with pytest.raises(ValidationError, match="never been in use"):
        activating.go_back(signer, "objective", first.model, "Skip the trial")
    with pytest.raises(ValidationError, match="is the one in use"):
        activating.go_back(signer, "objective", None, "Nothing to go back from")
    activating.activate(signer, first, "Better")
    for trial, cause in ((first, "is the one in use"), (second, "has changed since")):
        with pytest.raises(ValidationError, match=cause):
            activating.activate(signer, trial, "Better")
    activating.go_back(signer, "objective", None, "A mistake")
    assert activating.go_back(signer, "objective", first.model, "No mistake").key == active.scorer_key()


def test_a_model_whose_stored_file_was_swapped_measures_nothing(measured, signer):
    model = register_model("Ours", "Invented frames", blind_detector())
    default_storage.delete(model.files[0][1])
    default_storage.save(model.files[0][1], upload("detector.onnx"))
    trial = trials.start_trial(model)
    for _ in range(running.MOST_ATTEMPTS):
        TrialCase.objects.update(due_at=timezone.now())
        tasks.sweep()
    assert "not those that were registered" in TrialCase.objects.get().cause
    with pytest.raises(ValidationError, match="could not be compared"):
        activating.activate(signer, trial, "Anyway")


def test_a_trial_waits_for_new_recordings_and_outlives_a_lost_worker(measured, recorder):
    model = register_model("Ours", "Invented frames", gloomy_scorer())
    trials.start_trial(model)
    with pytest.raises(ValidationError, match="still running"):
        trials.start_trial(model)
    recorder.record("new.mp4", after(30))
    tasks.sweep()
    assert TrialCase.objects.get().attempts == 0
    running.run_pending()
    with patch.object(running, "measure", side_effect=SystemExit), pytest.raises(SystemExit):
        trials.run_next()
    assert not trials.run_next()
    TrialCase.objects.update(due_at=timezone.now())
    tasks.sweep()
    assert (Trial.objects.get().result["compared"], Job.objects.filter(state="done").count()) == (1, 2)


def test_the_sample_spans_versions_and_leaves_out_what_the_model_was_taught_on(registry):
    record_upgrade([registry.unit], registry.next_version, TEN + timedelta(days=6))
    taught, *procedures = make_procedures(registry.room, TEN, [10] * 8, frames=60)
    with default_storage.open(store.name_of(taught.video.parts()[0].sha256)) as file:
        seen = {"patients": [hashlib.sha256(file.read()).hexdigest()[:10]], "hashes": []}
    model = register_model("Ours", "Invented", [*blind_detector(), upload("taught.json", json.dumps(seen).encode())])

    def draw(size, seed=1):
        return [tally.procedure for tally in sampling.draw(model, active.Outfit.active(), size, seed)]

    assert set(draw(20)) == set(procedures) and Tally.objects.count() == 8
    assert set(procedures[-2:]) < set(draw(5)) and draw(5) == draw(5) != draw(5, seed=2)
    for procedure in procedures:
        opt_out(procedure)
    with pytest.raises(ValidationError, match="nothing to compare it on"):
        trials.start_trial(model)


@pytest.mark.skipif("TEST_S3_URL" not in os.environ, reason="needs an S3 server: see .ci/with-servers")
def test_models_and_pictures_reach_another_machine_through_the_bucket(bucket, registry, signer, settings, tmp_path):  # noqa: F811
    (procedure,) = make_procedures(registry.room, TEN, [20], playable=True)
    activating.activate(signer, tried(gloomy_scorer()), "Our own grades")
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "another machine"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    analyses_tasks.sweep()
    assert counted()[0].quality.objective == 1
    assert excerpts.picture_of(excerpts.current_analysis(procedure), 7)[:2] == b"\xff\xd8"

    def folders():
        return {name.split("/")[0] for name, _ in (bucket / "files").objects()}

    assert folders() == {"models", "pictures", "recordings"}
    opt_out(procedure)
    analyses_tasks.sweep()
    assert folders() == {"models"}


def test_an_officer_takes_a_model_into_use_in_a_browser(page_as, measured, live_server, screenshot):
    page = page_as("officer")
    page.goto(f"{live_server.url}/instruments/")
    page.get_by_role("link", name="Register a model").click()
    page.get_by_label("Name").fill("Round markers")
    files = [
        {"name": file.name, "mimeType": "application/octet-stream", "buffer": file.read()} for file in blind_detector()
    ]
    page.get_by_label("Files").set_input_files(files)
    page.get_by_label("What it was trained").fill("Invented frames")
    page.get_by_role("button", name="Register").click()
    page.get_by_role("link", name="Compare with the one in use").click()
    page.get_by_role("button", name="Start the trial").click()
    still = page.get_by_role("link", name="in use alone").first.get_attribute("href")
    assert page.request.get(live_server.url + still).headers["content-type"] == "image/jpeg"
    screenshot("trial")
    page.get_by_role("link", name="Sign into use").click()
    page.get_by_label("Reason").fill("The vendor changed its marker")
    page.get_by_label("Your password").fill(PASSWORD)
    screenshot("sign-into-use")
    page.get_by_role("button", name="Sign", exact=True).click()
    page.set_viewport_size({"width": 820, "height": 1000})
    page.get_by_role("link", name="Go back to the built-in").wait_for()
    screenshot("instruments-tablet")
    assert [one.flagged_frames for one in counted()] == [0]
