import pytest
from django.core.files.storage import default_storage

from surveillance.instruments import registering
from surveillance.instruments.models import RegisteredModel
from tests.surveillance.instruments.networks import blind_detector, gloomy_scorer, upload
from tests.surveillance.intake.recorder import stored_files


def post(api, files):
    values = {"name": "Ours", "provenance": "Invented frames", "files": files}
    return api.post("/api/v1/models/register/", values, format="multipart")


def test_what_is_no_usable_model_is_refused_with_its_cause_and_nothing_is_kept(api_as, home):
    api = api_as()
    refusals = {
        "Choose one model's files": [upload("detector.onnx"), *gloomy_scorer()],
        "detector.onnx is not an ONNX model": [upload("detector.onnx", b"text"), upload("screen.onnx")],
        "not a detector and screen": [upload("detector.onnx"), upload("screen.onnx", upload("detector.onnx").read())],
        "has no card": [upload("classifier.onnx", upload("screen.onnx").read())],
        "built-in detector's own files": [upload("detector.onnx"), upload("screen.onnx")],
        "does not apply to colonoscopy": gloomy_scorer("qualified", channels=1),
        "taught.json is not the list": [*blind_detector(), upload("taught.json", b"[1]")],
    }
    for cause, files in refusals.items():
        response = post(api, files)
        assert (response.status_code, cause in response.json()["files"][0]) == (400, True), response.json()
    assert (RegisteredModel.objects.count(), stored_files(home)) == (0, [])


def test_a_model_is_registered_once_and_only_by_those_who_manage_every_site(api_as, registry, monkeypatch):
    for refused in (api_as("auditor"), api_as("reviewer"), api_as("officer", sites=[registry.site])):
        assert post(refused, gloomy_scorer()).status_code == 403
    api = api_as("officer")
    made = post(api, [*gloomy_scorer(), upload("MODEL_CARD.md")]).json()
    assert (made["task"], "kappa 0.10" in made["scorer"]["validated_on"]) == ("objective", True)
    assert "registered already" in post(api, gloomy_scorer()).json()["files"][0]
    assert api.get("/api/v1/models/in-use/").json()["models"] == []
    monkeypatch.setattr(registering, "LARGEST_MB", 0)
    assert "at most" in post(api, blind_detector()).json()["files"][0]


@pytest.mark.parametrize(("content", "finding"), [(b"other", "no longer match"), (None, "missing")])
def test_a_stored_model_that_changes_is_found(db, audit_problems, content, finding):
    ((_, stored_as),) = registering.register_model("Ours", "Invented frames", gloomy_scorer()).files
    assert audit_problems() == []
    default_storage.delete(stored_as)
    if content:
        default_storage.save(stored_as, upload("other", content))
    (problem,) = audit_problems()
    assert finding in problem
