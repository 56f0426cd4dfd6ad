from io import BytesIO

import av
import cv2
import numpy as np
import pytest
from django.urls import reverse

from audit import trail
from inference.synthetic.recording import Monitor
from surveillance.analyses.models import Event, Job
from surveillance.analyses.running import run_pending
from surveillance.intake.retention import opt_out
from surveillance.registry.records import save_record
from tests.surveillance.analyses.measurements import measure_as, measurement
from tests.surveillance.intake.recorder import after, standings


@pytest.fixture
def procedure(recorder):
    recorded = recorder.record()
    run_pending()
    return recorded


def addresses(procedure):
    arguments = [procedure.pk, Event.objects.earliest("pk").pk]
    still = f"{reverse('analyses:still', args=[procedure.pk])}?at=1"
    api = "/api/v1/procedures/{}/events/{}/".format(*arguments)
    pages = [reverse(f"analyses:{name}", args=arguments) for name in ("picture", "clip")]
    return [*pages, still, f"{api}picture/", f"{api}clip/", f"/api/v1/procedures/{procedure.pk}/still/?at=2"]


def picture_in(answer):
    if answer["Content-Type"] == "image/jpeg":
        return cv2.imdecode(np.frombuffer(answer.content, np.uint8), cv2.IMREAD_COLOR)
    with av.open(BytesIO(answer.content)) as container:
        return next(container.decode(video=0)).to_ndarray(format="bgr24")


def test_pictures_and_clips_leave_out_the_margin_and_each_viewing_is_logged(procedure, client_as):
    client, (x1, _, x2, _) = client_as("reviewer"), Monitor((640, 360), 1).picture
    for address in addresses(procedure):
        answer = client.get(address)
        picture = picture_in(answer)
        # The patient's name is in the margin, in white.
        assert 200 < picture.shape[1] <= x2 - x1 + 8
        assert picture.mean() > 20
        assert not (picture[:100, :40] > 200).all(axis=2).any()
        assert "no-store" in answer["Cache-Control"]
    viewings = trail.history(procedure).filter(action__startswith="viewed", actor_id=client.user.pk)
    assert sorted(entry.action for entry in viewings) == ["viewed clip"] * 2 + ["viewed picture"] * 4
    assert "Viewed clip" in client.get(procedure.get_absolute_url(), {"viewings": ""}).text


def test_a_clip_answers_a_range(procedure, client_as):
    answer = client_as().get(addresses(procedure)[1], headers={"Range": "bytes=4-7"})
    assert (answer.status_code, answer.content) == (206, b"ftyp")


def test_no_picture_for_another_site_for_a_vendor_or_after_an_opt_out(procedure, registry, client_as):
    def statuses(client):
        return {client.get(address).status_code for address in addresses(procedure)}

    assert (statuses(client_as(sites=[registry.other_site])), statuses(client_as("vendor"))) == ({404}, {403})
    opt_out(procedure)
    page = client_as().get(procedure.get_absolute_url()).text
    assert (statuses(client_as()), "<img loading" in page, "of 60 measured" in page, standings()) == (
        {404},
        False,
        True,
        [""],
    )


def test_an_event_or_a_time_outside_the_procedure_has_no_picture(recorder, client_as):
    recorder.record()
    other = recorder.record("b.mp4", after(30))
    measure_as(measurement(60, [1]), measurement(60))
    still = reverse("analyses:still", args=[other.pk])
    for address in (addresses(other)[0], f"{still}?at=99", f"{still}?at=nan", f"{still}?at=soon"):
        assert client_as().get(address).status_code == 404


def test_progress_shows_while_it_runs_and_then_reloads_the_page(recorder, client_as):
    procedure, client = recorder.record(), client_as()
    assert "Waiting to be measured" in client.get(procedure.get_absolute_url()).text
    Job.objects.update(state="running", progress=0.42)
    progress = reverse("analyses:progress", args=[procedure.pk])
    assert "Measuring: 42%" in client.get(progress).text
    measure_as(measurement())
    assert client.get(progress)["HX-Refresh"] == "true"


def test_the_page_shows_markers_warnings_frozen_stretches_and_on_time(recorder, registry, client_as):
    procedure, frames = recorder.record(), np.arange(120)
    states = {"frozen": (frames >= 30) & (frames < 75), "graphics": frames < 90}
    measure_as(measurement(flagged=[1, 2], warnings=("the picture <b>moved</b>",), **states))
    page = client_as().get(procedure.get_absolute_url()).text
    for text in (
        "1.67%",
        "Cyan brackets, 2 boxes",
        "The picture &lt;b&gt;moved",
        "0:01 to 0:02.5",
        "on-time is unknown",
    ):
        assert text in page
    registry.version.draws_graphics = True
    save_record(registry.version)
    page = client_as().get(procedure.get_absolute_url()).text
    assert ("2.22%" in page, "30 with the device off" in page, "on-time is unknown" in page) == (True, True, False)


def test_withdrawal_split_and_events_in_the_api(recorder, api_as):
    address, api = f"/api/v1/procedures/{recorder.record(seconds=4).pk}/", api_as("reviewer")
    measure_as(measurement(flagged=[10, 100]))
    assert "start_s" in api.post(f"{address}withdrawal/", {"start_s": 9}).data
    counts = api.post(f"{address}withdrawal/", {"start_s": 2}).data["counts"]
    assert [(one["span"], one["frames"]) for one in counts] == [("whole", 120), ("withdrawal", 60)]
    assert "at_s" in api.post(f"{address}split/", {"at_s": 4, "reason": "Two patients"}).data
    second = api.post(f"{address}split/", {"at_s": 2, "reason": "Two patients"}).data
    assert [one["first_frame"] for one in api.get(f"/api/v1/procedures/{second['id']}/events/").data["results"]] == [
        100
    ]
    assert api.post(f"{address}opt-out/").status_code == 403


def test_split_hold_release_and_opt_out_in_the_browser(recorder, client_as):
    procedure, client = recorder.record(seconds=4), client_as("officer")

    def send(name, pk=procedure.pk, **values):
        return client.post(reverse(f"analyses:{name}", args=[pk]), values, follow=True).text

    assert "such as 6:30" in send("split", at_s="soon", reason="Two patients")
    assert "In the same recording" in send("split", at_s="0:02", reason="Two patients")
    assert "Kept while it is held" in send("hold", kind="study", reason="Reader study")
    assert "Kept until" in send("release", procedure.holds.get().pk, reason="Done")
    assert "This field is required" in send("opt-out")
    assert "Erased on opt-out" in send("opt-out", confirmed="on")
