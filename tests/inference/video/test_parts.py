from datetime import UTC, datetime, timedelta

from inference.video.parts import SPLIT_BYTES, Piece, assemble

TEN = datetime(2026, 3, 4, 10, tzinfo=UTC)


def piece(number, after_s, duration_s=600.0, size=1000):
    return Piece(number, number, size, duration_s, None if after_s is None else TEN + timedelta(seconds=after_s))


def numbers(pieces):
    return [piece.number for piece in pieces]


def test_parts_whose_times_join_are_put_in_order():
    assembly = assemble([piece(2, 1201), piece(0, 0), piece(1, 600)])
    assert (numbers(assembly.parts), assembly.missing, assembly.unsure) == ([0, 1, 2], False, ())


def test_a_clip_edited_from_the_recording_is_left_out():
    assembly = assemble([piece(0, 0), piece(1, 120, 30), piece(2, 600)])
    assert (numbers(assembly.parts), assembly.missing, assembly.unsure) == ([0, 2], False, ())


def test_a_gap_or_unknown_times_need_a_person():
    for later in (piece(1, 4000), piece(1, None), piece(1, 0)):
        assert numbers(assemble([piece(0, 0), later]).unsure) == [1]
        assert numbers(assemble([piece(0, 0), later], unsure_are_parts=True).parts) == [0, 1]


def test_a_file_at_the_split_size_is_continued_with_no_times_or_with_closing_times():
    assert numbers(assemble([piece(0, None, size=SPLIT_BYTES), piece(1, None)]).parts) == [0, 1]
    assert numbers(assemble([piece(0, 600, size=SPLIT_BYTES), piece(1, 700, 100)]).parts) == [0, 1]


def test_a_skipped_number_is_a_missing_part():
    assert assemble([piece(1, 600)]).missing
    assert assemble([piece(0, 0), piece(2, 1200)]).missing


def test_a_damaged_part_is_never_dropped():
    assert numbers(assemble([piece(0, 0), piece(1, None, None)]).parts) == [0, 1]
