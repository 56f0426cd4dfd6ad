from datetime import datetime, time
from io import BytesIO

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from openpyxl import Workbook

from surveillance.intake.corrections import correct, split
from surveillance.intake.models import Examination, Procedure
from surveillance.intake.worklist_table import import_worklist
from surveillance.registry.models import Room
from surveillance.registry.records import register
from surveillance.tables.errors import TableError
from tests.surveillance.intake.recorder import TEN, after, standings, worklist

CLEAN = "Room 1,2026-03-04 10:00,Colonoscopy,no"
FULL_HEADER = "room,started,procedure,lesion_seen,endoscopist,bowel_prep,withdrawal_start,withdrawal_end"
WITH_PATHOLOGY = "room,started,procedure,lesion_seen,pathology_lesion"


@pytest.mark.parametrize("worklist_first", [True, False])
def test_a_recording_is_matched_whichever_arrives_first(ward, worklist_first, audit_problems):
    steps = [
        lambda: worklist(f"{CLEAN},Dr Who,8,10:00:01,10:00:03", header=FULL_HEADER),
        lambda: ward.record(seconds=4),
    ]
    for step in steps if worklist_first else steps[::-1]:
        step()
    one = Procedure.objects.get()
    assert (one.exclusion, one.polyp_free, one.polyp_free_basis, one.bowel_prep) == ("pending", "yes", "worklist", 8)
    assert (one.withdrawal_start_s, one.withdrawal_end_s, one.endoscopist[:2]) == (1, 3, "E-")
    assert audit_problems() == []


@pytest.mark.parametrize(
    ("kind", "seen", "standing"),
    [
        ("Ileocolonoscopy", "no", "pending"),
        ("Koloskopie", "yes", "lesion"),
        ("Colonoscopy", "", "unknown_finding"),
        ("Gastroscopy", "no", "not_colonoscopy"),
        ("Gastroscopy and colonoscopy", "no", "not_colonoscopy"),
    ],
)
def test_only_a_colonoscopy_with_no_lesion_counts(ward, kind, seen, standing):
    ward.record()
    worklist(f"Room 1,2026-03-04 10:00,{kind},{seen}")
    assert standings() == [standing]


def test_a_lesion_on_the_worklist_outweighs_a_declaration_and_an_earlier_statement(recorder):
    recorder.record()
    stated = recorder.record("b.mp4", after(30))
    correct([stated], "From memory", polyp_free="yes")
    worklist("Room 1,2026-03-04 10:00,Colonoscopy,yes", "Room 1,2026-03-04 10:30,Colonoscopy,yes")
    assert standings() == ["lesion", "lesion"]
    correct([stated], "The worklist is wrong", polyp_free="yes")
    worklist("Room 1,2026-03-04 10:30,Colonoscopy,yes")
    assert standings() == ["lesion", "pending"]


def test_an_earlier_statement_does_not_settle_a_match_that_may_be_with_a_lesion(ward):
    procedure = ward.record()
    correct([procedure], "From memory", polyp_free="yes")
    worklist("Room 1,2026-03-04 09:53,Colonoscopy,yes", "Room 1,2026-03-04 10:04,Colonoscopy,no")
    assert standings() == ["ambiguous"]
    correct([procedure], "Checked the report", polyp_free="yes")
    assert standings() == ["pending"]


def test_pathology_corrects_it_later_and_an_old_export_does_not_undo_that(ward):
    procedure = ward.record()
    worklist(CLEAN)
    assert [one.change for one in worklist(f"{CLEAN},yes", header=WITH_PATHOLOGY)] == ["changed"]
    assert [one.change for one in worklist(f"{CLEAN},", header=WITH_PATHOLOGY)] == ["unchanged"]
    assert (standings(), Procedure.objects.get().polyp_free_basis) == (["lesion"], "pathology")
    with pytest.raises(ValidationError, match="only pathology"):
        correct([procedure], "I saw none", polyp_free="yes")
    correct([procedure], "Amended report", polyp_free="yes", by_pathology=True)
    assert standings() == ["pending"]


def test_a_persons_agreement_does_not_hide_that_the_finding_is_pathologys(ward):
    procedure = ward.record()
    worklist(f"{CLEAN},yes", header=WITH_PATHOLOGY)
    correct([procedure], "Agreed", polyp_free="no")
    with pytest.raises(ValidationError, match="only pathology"):
        correct([procedure], "I saw none", polyp_free="yes")


def test_an_ambiguous_match_waits_and_a_choice_settles_both(ward):
    first = ward.record()
    second = ward.record("b.mp4", after(2))
    worklist(CLEAN)
    assert standings() == ["ambiguous", "ambiguous"]
    correct([second], "The first is a test recording", examination=Examination.objects.get())
    assert standings() == ["unknown_finding", "pending"]
    with pytest.raises(ValidationError, match="was chosen for"):
        correct([first], "Also this", examination=Examination.objects.get())


def test_a_recording_that_spans_two_patients_waits_to_be_split(recorder):
    procedure = recorder.record(seconds=4)
    worklist(CLEAN, "Room 1,2026-03-04 10:00:02,Colonoscopy,yes")
    assert standings() == ["needs_split"]
    second = split(procedure, 2, "Recorder left running")
    assert (standings(), second.started_at) == (["pending", "lesion"], after(seconds=2))


def test_a_numbered_entry_can_have_its_time_corrected(ward):
    ward.record()
    header = "room,started,procedure,lesion_seen,accession"
    worklist("Room 1,2026-03-04 16:00,Colonoscopy,no,A1", header=header)
    worklist(f"{CLEAN},A1", header=header)
    assert (Examination.objects.get().started_at, standings()) == (TEN, ["pending"])
    with pytest.raises(TableError, match="row 2: another examination is already listed"):
        worklist(f"{CLEAN},B2", header=header)


def test_removing_an_entry_unmatches_its_recording(ward, client_as, audit_problems):
    ward.record()
    (filed,) = worklist(CLEAN)
    client = client_as("officer")
    assert "Procedure" in client.get(filed.examination.get_absolute_url()).text
    client.post(reverse("intake:remove-examination", args=[filed.examination.pk]), {"reason": "Cancelled"})
    assert (standings(), audit_problems()) == (["unknown_finding"], [])


def test_tables_as_people_save_them_give_the_same_entries(registry):
    worklist("Room 1,2026-03-25 23:50,Colonoscopy,no,Dr Müller,8,23:58,00:07", header=FULL_HEADER)
    header = "Patient;ROOM;Date;Time;Procedure Type;Polyp free;Endoscopist;BBPS;Withdrawal start;Withdrawal end"
    german = f"\ufeffTagesliste\r\n\r\n{header}\r\nX;room 1;25.03.2026;23:50;Koloskopie;yes;DR  MÜLLER;8;23:58;0:07\r\n"
    book, sheet = Workbook(), BytesIO()
    book.active.append(FULL_HEADER.split(","))
    started = datetime.fromisoformat("2026-03-25 23:50")
    book.active.append(["Room 1", started, "colonoscopy", False, "Dr Müller", 8.0, time(23, 58), time(0, 7)])
    book.save(sheet)
    whole_times = "room,time,colonoscopy,lesion seen,withdrawal end\nRoom 1,2026-03-25 23:50,Y,N,2026-03-26 00:07"
    for content in (german.encode(), sheet.getvalue(), whole_times.encode()):
        assert [one.change for one in import_worklist(BytesIO(content), Room.objects.all())] == ["unchanged"]
    listed = Examination.objects.get()
    assert (listed.withdrawal_ended_at - listed.withdrawal_started_at).total_seconds() == 9 * 60


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Room 1,03/04/2026 11:00,Colonoscopy,no,,,,", "row 3, column started: .*day first or month first"),
        ("Room 7,2026-03-04 11:00,Colonoscopy,no,,,,", "row 3, column room: no room 'Room 7'"),
        ("Room 1,,Colonoscopy,no,,,,", "row 3, column started: needs a date and time"),
        ("Room 1,2026-10-25 02:30,Colonoscopy,no,,,,", "row 3: The clocks changed"),
        ("Room 1,2026-03-04 11:00,Colonoscopy,no,,12,,", "row 3: 12 is not a Boston score"),
        ("Room 1,2026-03-04 11:00,Colonoscopy,no,,,11:20,11:10", "row 3: the withdrawal must"),
        ("Room 1,2026-03-04 10:00,Colonoscopy,yes,,,,", "row 3: is the same examination as row 2"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(registry, row, message):
    with pytest.raises(TableError, match=message):
        worklist(f"{CLEAN},,,,", row, header=FULL_HEADER)
    assert not Examination.objects.exists()


def test_a_table_that_is_too_long_or_says_nothing_of_lesions_is_refused(registry):
    with pytest.raises(TableError, match="at most 5,000 at a time"):
        worklist(*[CLEAN] * 5001)
    with pytest.raises(TableError, match="no column named lesion_seen or polyp_free"):
        worklist(CLEAN, header="room,started,procedure,result")


def test_rooms_of_one_name_need_their_site(registry):
    twin = register(Room, site=registry.other_site, name="Room 1")
    with pytest.raises(TableError, match="add a column named site"):
        worklist(CLEAN)
    (filed,) = worklist(f"South,{CLEAN}", header="site,room,started,procedure,lesion_seen")
    assert (filed.examination.room, filed.examination.started_at) == (twin, after(6 * 60))


def table():
    return SimpleUploadedFile("list.csv", f"room,started,procedure,lesion_seen\n{CLEAN}\n".encode())


def test_the_page_previews_before_it_imports(ward, client_as):
    procedure, client = ward.record(), client_as("officer")
    preview = client.post(reverse("intake:import-worklist"), {"file": table()})
    assert ("1 new" in preview.text, str(procedure) in preview.text, standings()) == (True, True, ["unknown_finding"])
    client.post(reverse("intake:import-worklist"), {"file": table(), "confirm": preview.context["fingerprint"]})
    assert standings() == ["pending"]
    assert str(procedure) in client.get(reverse("intake:worklist"), {"recorded": "true"}).text


def test_the_api_previews_before_it_imports_and_keeps_to_the_callers_sites(registry, api_as):
    def send(client, **values):
        return client.post("/api/v1/worklist/import/", {"file": table(), **values}, format="multipart")

    assert send(api_as(sites=[registry.other_site]), confirm=True).status_code == 400
    assert (send(api_as()).data["summary"], Examination.objects.count()) == ("1 new", 0)
    assert (send(api_as(), confirm=True).data["saved"], Examination.objects.count()) == (True, 1)


def test_entries_sent_to_the_api_are_filed_all_or_none(ward, registry, api_as):
    procedure, api = ward.record(), api_as("officer")
    entry = {"room": registry.room.pk, "started_at": "2026-03-04T10:00", "colonoscopy": True, "lesion_seen": False}
    wrong = entry | {"started_at": "2026-03-04T11:00", "ended_at": "2026-03-04T10:30"}
    refused = api.post("/api/v1/worklist/", {"entries": [entry, wrong]})
    assert (refused.status_code, "Entry 2" in refused.text, standings()) == (400, True, ["unknown_finding"])
    assert api.post("/api/v1/worklist/", {"entries": [entry]}).data["summary"] == "1 new"
    (listed,) = api.get("/api/v1/worklist/").data["results"]
    assert (listed["procedures"], standings()) == ([procedure.pk], ["pending"])
    assert api.post(f"/api/v1/worklist/{listed['id']}/remove/", {"reason": "Cancelled"}).status_code == 204
