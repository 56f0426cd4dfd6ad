import io
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import trail
from audit.models import Entry
from surveillance.analyses.counts import counts_for
from surveillance.intake import corrections
from surveillance.intake.models import Procedure
from surveillance.lesions import marking
from surveillance.lesions.detection import detections_of
from surveillance.lesions.imports import import_lesions
from surveillance.lesions.models import Lesion, Score
from surveillance.registry.deployments import record_upgrade
from surveillance.stats.validation.proportions import wilson
from surveillance.tables.errors import TableError
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.analyses.measurements import measure_as, measurement, newer_instrument
from tests.surveillance.drift.counted import AFTER, BEFORE, UPGRADE, count

API = "/api/v1/lesions/"


def flagged_in_the_middle(registry, procedures=1, start=BEFORE, **options):
    """Ten seconds each, with a box at (300, 100, 380, 180) from 4 s to 6 s."""
    return make_procedures(registry.room, start, [60] * procedures, frames=300, events=1, **options)


@pytest.fixture
def procedure(registry):
    return flagged_in_the_middle(registry)[0]


def imported(text):
    return import_lesions(io.BytesIO(text.encode()), Procedure.objects.all())


def test_a_mark_takes_the_procedure_from_the_false_positives_to_the_sensitivity(
    registry, procedure, api_as, audit_problems
):
    api = api_as("officer")
    lesion = api.post(API, {"procedure": procedure.pk, "start_s": 3, "end_s": 5}).json()
    assert lesion["score"] | {"frames": 60, "alerted_frames": 30, "first_alert_s": 1.0} == lesion["score"]
    assert counts_for(registry.version).excluded == {"A lesion was found": 1}
    found = api.get(f"{API}detection/", {"version": registry.version.pk}).json()
    assert (found["per_lesion"]["value"], found["per_frame"]["value"]) == (1, 0.5)
    assert found["mean_fpd_outside_percent"] == 100 * 30 / 240

    own = f"{API}{lesion['id']}/"
    outlined = api.post(
        f"{own}outline/", {"at_s": 4.5, "points": marking.corners(300, 100, 340, 180), "expert": "Dr Nguyễn"}
    )
    assert outlined.json()["score"]["iou"] == 0.5
    assert "Nguy" not in api.get(f"{own}outlines/").text and not Entry.objects.filter(after__contains="Nguy").exists()
    assert "outlined at 0:04.5" in api.post(f"{own}intervals/", {"intervals": [[0, 2]], "reason": "Earlier"}).text
    api.post(f"{own}remove-outlines/", {"reason": "Wrong frame"})
    moved = api.post(f"{own}intervals/", {"intervals": [[1, 2], [0, 1.5]], "reason": "Earlier"}).json()
    assert (moved["intervals"], moved["score"]["first_alert_s"]) == ([[0, 2]], None)

    assert api.post(f"{own}remove/", {"reason": "It was a fold"}).status_code == 204
    assert counts_for(registry.version).excluded == {"Not known to be polyp-free": 1} and not Score.objects.exists()
    assert audit_problems() == []


def test_a_marked_procedure_cannot_come_to_count_as_polyp_free(registry, procedure):
    marking.mark_interval(procedure, 3, 5)
    with pytest.raises(ValidationError, match="Remove them first"):
        corrections.correct([procedure], "Mistake", polyp_free="yes")
    with pytest.raises(ValidationError, match="Remove them first"):
        corrections.split(procedure, 8, "Two patients")
    corrections.correct([procedure], "Start again", follow_worklist=True)
    assert counts_for(registry.version).excluded == {"A lesion was found": 1}


def test_the_second_part_of_a_split_video_has_its_own_clock(procedure):
    second = corrections.split(procedure, 3, "Two patients")
    lesion = marking.add_box(marking.mark_interval(second, 0, 2), 1.5, 300 / 6.4, 100 / 3.6, 380 / 6.4, 180 / 3.6)
    assert (lesion.score["first_alert_s"], lesion.score["iou"]) == (1, 1)


def test_lesions_of_one_procedure_widen_the_interval(registry):
    for procedure, start_s in zip(flagged_in_the_middle(registry, 4), (4, 4, 0, 0), strict=True):
        for offset_s in (0, 0.5, 1):
            marking.mark_interval(procedure, start_s + offset_s, start_s + offset_s + 0.4)
    (found,) = detections_of([registry.version])
    assert (found.per_lesion.hits, found.lesions, found.procedures) == (6, 12, 4)
    assert found.per_lesion.low == pytest.approx(wilson(2, 4).low) and found.per_frame.effective == 4


def test_scores_follow_a_new_instrument_and_are_never_mixed(registry, procedure):
    marking.mark_interval(procedure, 3, 5)
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    marking.mark_interval(flagged_in_the_middle(registry, start=AFTER, instrument=newer_instrument())[0], 3, 5)
    versions = [registry.version, registry.next_version]
    assert [found.lesions for found in detections_of(versions)] == [0, 1]
    measure_as(measurement(300, range(90, 150), instrument=newer_instrument()))
    assert [found.per_frame.value for found in detections_of(versions)] == [1, 0.5]


def test_people_see_and_mark_only_their_own_sites(registry, procedure, api_as, client_as):
    marking.mark_interval(procedure, 3, 5)
    api = api_as("officer", sites=[registry.other_site])
    assert api.get(f"{API}detection/", {"version": registry.version.pk}).json()["procedures_with_lesions"] == 0
    assert api.post(API, {"procedure": procedure.pk, "start_s": 1, "end_s": 2}).status_code == 400
    table = SimpleUploadedFile("t.csv", f"procedure,lesion,start,end\n{procedure.pk},1,1,2".encode())
    assert "there is no procedure" in api.post(f"{API}import/", {"file": table}, format="multipart").text
    assert "Sensitivity" not in client_as("officer", sites=[registry.other_site]).get("/lesions/").text


def test_the_pages_mark_change_and_remove(procedure, client_as):
    client = client_as("officer")
    assert (
        "within the procedure" in client.post(f"/lesions/mark/{procedure.pk}/", {"start_s": "3", "end_s": "1:00"}).text
    )
    client.post(f"/lesions/mark/{procedure.pk}/", {"start_s": "0:01", "end_s": "2"})
    page = client.post(f"/lesions/mark/{procedure.pk}/", {"start_s": "7", "end_s": "8", "number": 1}, follow=True).text
    assert "0:01 to 0:02, 0:07 to 0:08" in page and "Missed" in page
    own = Lesion.objects.get().get_absolute_url()
    assert "a start and an end" in client.post(f"{own}change/", {"intervals": "3", "reason": "x"}).text
    assert "Alerted" in client.post(f"{own}change/", {"intervals": "0:03 - 0:05.5", "reason": "x"}, follow=True).text
    assert trail.history(Lesion.objects.get())[0].values_before["intervals"] == [[1, 2], [7, 8]]
    client.post(f"{own}remove/", {"reason": "A fold"})
    assert "No lesion is marked yet" in client.get("/lesions/").text


def test_a_table_is_imported_once_and_each_experts_file_adds_to_it(procedure, api_as):
    pk = procedure.pk
    first = (
        f"procedure,lesion,start,end,at,expert,x1,y1,x2,y2\n{pk},1,0:03,0:05,4.5,A,300,100,380,180\n{pk},2,8,9,,,,,,"
    )
    preview = api_as().post(f"{API}import/", {"file": SimpleUploadedFile("t.csv", first.encode())}, format="multipart")
    assert "2 new" in preview.json()["summary"] and not Lesion.objects.exists()
    assert "2 new" in imported(first).summary and "2 unchanged" in imported(first).summary
    imported(f"Procedure;Polyp;Frame;Annotator;Polygon\r\n{pk};1;135;B;(300, 100), (380, 100), (300, 180)\r\n")
    score = Lesion.objects.get(number=1).score
    assert (score["frames"], score["iou"], score["expert_agreement"]) == (60, 0.5, 0.5)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{pk},1,3,,,", "both a start and an end"),
        ("{pk},1,5,3,,", "after the start"),
        ("{pk},0,3,5,,", "numbered from 1"),
        ("{pk},1,,,4,10 10 90 10 10 90", "needs from 1"),
        ("{pk},1,3,5,8,10 10 90 10 10 90", "when it is not in view"),
        ("{pk},1,3,5,,10 10 90 10 10 90", "needs its time"),
        ("{pk},1,3,5,4,10 10 90 90 10 90 90 10", "not cross itself"),
        ("{pk},1,3,5,4,0.1 0.1 0.9 0.1 0.1 0.9", "Give pixels"),
        ("{pk},1,3,5,4,10 10 90", "pairs of pixels"),
        ("{counted},1,3,5,,", "counts alone"),
        ("999999,1,3,5,,", "no procedure 999999"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(registry, procedure, row, cause):
    row = row.format(pk=procedure.pk, counted=count(registry.room, AFTER, [1])[0].pk)
    with pytest.raises(TableError) as refused:
        imported(f"procedure,lesion,start,end,at,points\n{procedure.pk},7,1,2,,\n{row}")
    assert [(problem.row, cause in str(problem)) for problem in refused.value.problems] == [(3, True)]
    assert not Lesion.objects.exists() and not Procedure.objects.filter(lesion_marked=True).exists()


def test_queries_do_not_grow_with_lesions(registry, procedure, client_as):
    client = client_as("officer")

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert all(client.get(url).status_code == 200 for url in ("/lesions/", API))
        return len(made)

    marking.mark_interval(procedure, 3, 5)
    queries()
    few = queries()
    for other in flagged_in_the_middle(registry, 4, BEFORE + timedelta(days=1)):
        marking.mark_interval(other, 3, 5)
    assert queries() == few
