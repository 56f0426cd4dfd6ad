from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from surveillance.analyses.counts import counts_for
from surveillance.analyses.imports import import_counts
from surveillance.analyses.models import Instrument, Span, Tally
from surveillance.analyses.signals import counts_changed
from surveillance.intake.models import Procedure
from surveillance.registry.models import Room
from surveillance.tables.errors import TableError
from tests.surveillance.intake.recorder import standings, worklist

HEADER = "room,started,frames,flagged_frames,seconds,boxes,polyp_free"
ROW = "Room 1,2026-03-04 10:00,9000,450,300.5,500,yes"


def send(*rows, header=HEADER, instrument="Vendor log 2", span=Span.WHOLE):
    table = BytesIO("\n".join([header, *rows]).encode())
    return [one.change for one in import_counts(table, Room.objects.all(), instrument, span)]


def test_counts_come_in_under_an_instrument_and_a_span_of_their_own(registry, audit_problems):
    assert send(ROW, "Room 1,2026-03-04 11:00,0,0,,,yes", "Room 1,2026-03-04 12:00,90,0,,,") == ["new"] * 3
    counts = counts_for(registry.version)
    (one,), (instrument,) = counts.procedures, counts.instruments.values()
    assert (one.frames, one.flagged_frames, one.seconds, one.boxes, one.events) == (9000, 450, 300.5, 500, None)
    assert (instrument.name, instrument.imported) == ("Vendor log 2", True)
    assert standings() == ["", "nothing_measured", "unknown_finding"]
    assert (counts_for(registry.version, Span.WITHDRAWAL).procedures, audit_problems()) == ((), [])


def test_importing_again_corrects_and_adds_nothing(registry):
    send(ROW)
    saved = "ROOM 1;04.03.2026 10:00;9000;450;300,5;500;Yes"
    assert send(saved, header=HEADER.replace(",", ";"), instrument="vendor  LOG 2") == ["unchanged"]
    assert send(ROW.replace("450", "460")) == ["changed"]
    assert (Tally.objects.get().flagged_frames, Instrument.objects.count()) == (460, 1)
    assert send(ROW, instrument="Reader study") == ["new"]
    assert (Procedure.objects.count(), Tally.objects.get(current=True).instrument.name) == (1, "Reader study")


@pytest.mark.parametrize("worklist_first", [True, False])
def test_a_lesion_on_the_worklist_outweighs_the_table(registry, worklist_first):
    if not worklist_first:
        send(ROW)
    worklist("Room 1,2026-03-04 10:00,Colonoscopy,yes")
    send(ROW)
    assert standings() == ["lesion"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Room 1,2026-03-04 11:00,10,11,,,yes", "row 3, column flagged_frames: 11 is more than"),
        ("Room 1,2026-03-04 11:00,10,5,,4,yes", "row 3, column boxes"),
        ("Room 1,2026-03-04 11:00,10,5,0,,yes", "row 3, column seconds"),
        ("Room 1,2026-03-04 11:00,99999999999,5,,,yes", "row 3, column frames"),
        (ROW.replace("450", "460"), "row 3: is the same examination as row 2"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(registry, row, message):
    with pytest.raises(TableError, match=message):
        send(ROW, row)
    assert (Procedure.objects.count(), Instrument.objects.count()) == (0, 0)


def test_the_page_and_the_api_preview_first(registry, client_as, api_as):
    def values(span):
        return {"file": SimpleUploadedFile("t.csv", f"{HEADER}\n{ROW}".encode()), "instrument": "Log", "span": span}

    client, address = client_as("officer"), reverse("analyses:import-counts")
    preview = client.post(address, values("whole"))
    assert ("1 new" in preview.text, Tally.objects.count()) == (True, 0)
    client.post(address, values("whole") | {"confirm": preview.context["fingerprint"]})
    for confirm, tallies in ((False, 1), (True, 2)):
        api_as().post("/api/v1/procedures/import/", values("withdrawal") | {"confirm": confirm}, format="multipart")
        assert Tally.objects.count() == tallies
    assert "5.00%" in client.get(Procedure.objects.get().get_absolute_url()).text


def test_the_other_applications_hear_of_a_whole_table_at_once(registry):
    heard = []

    def listen(procedures, **_):
        heard.append(len(procedures))

    counts_changed.connect(listen)
    send(ROW, ROW.replace("10:00", "11:00"))
    send(ROW, ROW.replace("10:00", "12:00"))
    counts_changed.disconnect(listen)
    assert heard == [2, 1]
