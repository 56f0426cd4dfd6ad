import os

import pytest

from surveillance.intake.corrections import decide_parts
from surveillance.intake.models import Arrival, Outcome, PartsDecision, Procedure, Recording, Source, Video
from tests.surveillance.intake.recorder import TEN, after, clip, standings, stored_files

CASE = "20260304_095900_4711_MVR1"


def lengths():
    return [round(procedure.duration_s) for procedure in Procedure.objects.order_by("pk")]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_parts_become_one_procedure_in_any_order_of_arrival(recorder, order, audit_problems):
    names = ["V0001.mp4", "V0001-001.mp4", "V0001–002.mp4"]
    seen = []
    for part in order:
        seen.append(recorder.record(f"{CASE}/{names[part]}", after(seconds=2 * part), seed=1 + part).exclusion)
    procedure = Procedure.objects.get()
    assert seen == (["pending"] * 3 if order[0] == 0 else ["parts", "parts", "pending"])
    assert ([part.number for part in procedure.video.parts()], procedure.started_at, lengths()) == ([0, 1, 2], TEN, [6])
    assert audit_problems() == []


def test_copies_and_second_channels_do_not_count_twice(recorder, home):
    recorder.write(f"{CASE}/V0001.mp4")
    recorder.write(f"{CASE}/W0001.mp4", seed=2)
    recorder.write(f"backup/{CASE}/V0001.mp4")
    recorder.scan()
    assert (standings(), len(stored_files(home))) == (["pending"], 1)
    assert sorted(Arrival.objects.values_list("outcome", flat=True)) == ["copy", "second_channel", "taken"]


def test_a_re_encoded_copy_waits_as_an_overlap(recorder):
    recorder.record("small copy.mkv")
    recorder.record("original.mp4", seconds=4)
    assert standings() == ["overlaps", "pending"]


def test_an_edited_clip_is_not_joined(recorder):
    recorder.write("V0001.mp4", seconds=4)
    recorder.record("V0001-001.mp4", after(seconds=1), seed=2)
    assert (standings(), lengths()) == (["pending"], [4])


@pytest.mark.parametrize(("decision", "length"), [(PartsDecision.ALL, 4), (PartsDecision.JOINED, 2)])
def test_parts_whose_times_do_not_join_wait_for_a_person(recorder, decision, length):
    recorder.write("V0001.mp4")
    procedure = recorder.record("V0001-001.mp4", after(30), seed=2)
    assert standings() == ["parts"]
    decide_parts([procedure], decision, "Looked at the recorder")
    assert (standings(), lengths()) == (["pending"], [length])


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_cut_off_file_is_held_until_it_grows(recorder, home, suffix, audit_problems):
    content = clip(suffix=suffix)[0].read_bytes()
    recorder.path(f"{CASE}/V0001{suffix}").write_bytes(content[: len(content) // 2 + 1])
    recorder.scan()
    assert standings() == ["damaged"]
    recorder.record(f"{CASE}/V0001{suffix}")
    assert (standings(), lengths()) == (["pending"], [2])
    assert [path.read_bytes() for path in stored_files(home)] == [content]
    assert audit_problems() == []


def test_a_damaged_part_holds_the_whole_procedure(recorder):
    recorder.write("V0001.mp4")
    recorder.path("V0001-001.mp4").touch()
    recorder.scan()
    assert (standings(), Video.objects.get().damage) == (["damaged"], "is empty")


def test_empty_files_grow_into_procedures_of_their_own(recorder):
    recorder.path("a.mp4").touch()
    recorder.path("b.mp4").touch()
    recorder.scan()
    assert standings() == ["damaged", "damaged"]
    recorder.record("b.mp4", after(30))
    recorder.record("a.mp4")
    assert list(Procedure.objects.order_by("pk").values_list("started_at", flat=True)) == [TEN, after(30)]


def test_a_half_made_copy_that_grows_does_not_count_twice(recorder):
    recorder.record("original.mp4")
    recorder.path("copy.mp4").write_bytes(clip()[0].read_bytes()[:9000])
    recorder.scan()
    recorder.record("copy.mp4")
    assert standings() == ["pending", "copy"]


def test_a_name_used_again_is_another_procedure_and_loses_nothing(recorder, home):
    for minutes in (0, 30):
        recorder.write("V0001.mp4", after(minutes), seed=1 + minutes)
        recorder.record("V0001-001.mp4", after(minutes, 2), seed=2 + minutes)
    assert (standings(), lengths(), len(stored_files(home))) == (["pending", "pending"], [4, 4], 4)


def test_a_touched_file_is_not_taken_again(recorder):
    recorder.record()
    os.utime(recorder.path("case.mp4"), (0, 0))
    assert (recorder.scan(), Recording.objects.count(), Arrival.objects.get().outcome) == (0, 1, Outcome.TAKEN)


def test_the_modification_time_is_never_the_procedures(recorder):
    procedure = recorder.record(at=None)
    assert (procedure.started_at, procedure.deployment, procedure.exclusion) == (None, None, "unknown_time")


def test_a_folders_time_is_on_the_sites_clock_less_the_recorders_error(recorder):
    Source.objects.update(clock_ahead_s=120)
    assert recorder.record("20260304_100200_MVR1/V0001.mp4", at=None).started_at == TEN


def test_a_playlist_is_held_as_damaged(recorder):
    recorder.path("list.mp4").write_text(f"ffconcat version 1.0\nfile '{clip()[0]}'\n")
    recorder.scan()
    assert (standings(), "playlist" in Video.objects.get().damage) == (["damaged"], True)
