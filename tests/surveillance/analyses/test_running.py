import errno
import signal
import threading
import time
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from surveillance.analyses import running
from surveillance.analyses.measuring import Findings
from surveillance.analyses.models import Analysis, Event, Job, JobState, Scoring, Tally
from surveillance.analyses.tasks import analyze_waiting, sweep
from surveillance.intake import decoder, receiving
from surveillance.intake.models import Procedure
from surveillance.intake.retention import opt_out, place_hold
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.analyses.measurements import (
    detecting_with,
    flagged_frames,
    measure_as,
    measurement,
    newer_instrument,
    scores,
)
from tests.surveillance.intake.recorder import after, clip, standings


def make_due():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_parts_are_measured_as_one_procedure(recorder, audit_problems):
    recorder.write("V0001.mp4")
    recorder.record("V0001-001.mp4", after(seconds=2), seed=2)
    flagged = flagged_frames(recorder.path("V0001.mp4"), recorder.path("V0001-001.mp4"))
    reports = []
    assert running.run_pending(lambda *done_of_all: reports.append(done_of_all)) == 1
    tally, analysis = Tally.objects.get(), Analysis.objects.get()
    assert (tally.frames, tally.flagged_frames, tally.seconds) == (120, flagged, 4)
    assert (standings(), reports, len(analysis.recordings)) == ([""], [(1, 1)], 2)
    assert (analysis.markers[0]["shape"], analysis.markers[0]["colour"]) == ("rectangle", "green")
    assert (Event.objects.count(), audit_problems()) == (tally.events, [])


def test_a_file_that_grows_replaces_its_measurement(recorder):
    """Two transport streams joined end to end, whose clock steps back, so the header's length is wrong too."""
    name = "20260304_100000/V0001.ts"
    recorder.record(name)
    running.run_pending()
    with recorder.path(name).open("ab") as file:
        file.write(clip(seed=2, suffix=".ts")[0].read_bytes())
    recorder.scan()
    assert (standings(), Tally.objects.count()) == (["pending"], 0)
    running.run_pending()
    later, earlier = Analysis.objects.all()
    assert (earlier.frames, later.supersedes, Tally.objects.get().frames) == (60, earlier, 120)
    assert (standings(), Procedure.objects.get().duration_s) == ([""], 4)


def test_a_file_damaged_inside_is_held_and_blocks_no_other(recorder):
    content = bytearray(clip()[0].read_bytes())
    content[len(content) // 4 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 4)
    recorder.path("a.mp4").write_bytes(content)
    recorder.record("b.mp4", after(30))
    assert running.run_pending() == 2
    assert (standings(), Tally.objects.count()) == (["damaged", ""], 1)


@pytest.mark.parametrize(
    ("fault", "cause"), [((signal.raise_signal, signal.SIGKILL), "crashed"), ((time.sleep, 600), "time limit")]
)
def test_a_file_that_crashes_or_hangs_the_decoder_fails_after_three_attempts(recorder, monkeypatch, fault, cause):
    bad = recorder.record()
    recorder.record("b.mp4", after(30))

    def measure(parts, *_, **__):
        if parts[0].video == bad.video:
            with decoder.Decoder() as own:
                own.call(*fault, limit_s=0.3 if cause == "time limit" else 60)
        return Findings(measurement(), scores())

    with monkeypatch.context() as patch:
        patch.setattr(running, "measure", measure)
        assert (running.run_pending(), standings()) == (2, ["pending", ""])
        for _ in range(3):
            make_due()
            sweep()
    job = Job.objects.get(video=bad.video)
    assert (job.attempts, cause in job.cause, standings()) == (3, True, ["failed", ""])
    running.analyze_again([bad])
    measure_as(measurement())
    assert standings() == ["", ""]


def test_a_decoder_that_goes_quiet_is_stopped_and_its_worker_beats_meanwhile(monkeypatch):
    monkeypatch.setattr(decoder, "STALL_S", 0.5)
    monkeypatch.setattr(decoder, "HEARTBEAT_S", 0.05)
    beats, (ours, _theirs) = [], decoder.Pipe()
    with pytest.raises(decoder.DecoderError, match="time limit"):
        decoder._await_outcome(ours, 600, beats.append)
    assert beats


def test_the_sweep_finds_a_job_whose_message_or_worker_was_lost(recorder):
    recorder.record()
    running._claim()
    sweep()
    assert standings() == ["pending"]
    make_due()
    sweep()
    assert (standings(), Job.objects.get().attempts) == ([""], 2)


def test_a_job_that_kills_every_worker_is_given_up(recorder):
    recorder.record()
    for _ in range(running.MOST_ATTEMPTS):
        assert running._claim()
        make_due()
    assert (running._claim(), standings()) == (None, ["failed"])


def test_a_worker_that_was_thought_lost_adds_no_second_result(recorder):
    recorder.record()
    slow = running._claim()
    make_due()
    running.run_pending()
    running._run(*slow)
    assert (Analysis.objects.count(), Tally.objects.count(), Job.objects.get().state) == (1, 1, JobState.DONE)


def test_a_result_for_recordings_that_changed_meanwhile_is_dropped(recorder, monkeypatch):
    recorder.record("V0001.mp4")
    job = running._claim()
    recorder.record("V0001-001.mp4", after(seconds=2), seed=2)
    monkeypatch.setattr(running, "measure", lambda *_, **__: Findings(measurement(60)))
    running._run(*job)
    assert (Analysis.objects.count(), Job.objects.get().state) == (0, JobState.WAITING)


def test_no_task_is_sent_before_the_commit_and_four_deliveries_give_one_result(transactional_db, recorder, monkeypatch):
    sent = []
    monkeypatch.setattr(analyze_waiting, "delay", lambda: sent.append(connection.in_atomic_block))
    recorder.record()
    assert sent == [False]

    def work():
        analyze_waiting()
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert (Analysis.objects.count(), Job.objects.get().attempts, standings()) == (1, 1, [""])


def test_a_new_instrument_supersedes_and_new_recordings_go_first(recorder, audit_problems):
    old = recorder.record()
    purged = recorder.record("b.mp4", after(30))
    measure_as(measurement(flagged=[1]), measurement(flagged=[2]))
    opt_out(purged)
    new = recorder.record("c.mp4", after(60))
    instrument = newer_instrument()
    measure_as(
        measurement(flagged=range(3), instrument=instrument), measurement(flagged=range(4), instrument=instrument)
    )
    current = dict(Tally.objects.filter(current=True).values_list("procedure", "flagged_frames"))
    assert current == {new.pk: 3, old.pk: 4, purged.pk: 1}
    assert (old.tallies.get(current=False).flagged_frames, audit_problems()) == (1, [])


def test_an_opt_out_during_a_re_analysis_leaves_the_earlier_result(recorder):
    procedure = recorder.record()
    measure_as(measurement(flagged=[1]))
    with detecting_with(newer_instrument()):
        running.queue_reanalyses()
    opt_out(procedure)
    assert (running.run_pending(), standings(), Tally.objects.get().flagged_frames) == (0, [""], 1)


def test_a_file_whose_probe_was_killed_is_still_measured(recorder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(receiving, "PROBE_LIMIT_S", 0)
        recorder.record("20260304_100000.mp4")
    running.run_pending()
    assert (standings(), Procedure.objects.get().duration_s) == ([""], 2)


def test_going_back_to_an_earlier_instrument_decodes_nothing(recorder, monkeypatch):
    recorder.record()
    measure_as(measurement(flagged=[1]))
    measure_as(measurement(flagged=[1, 2], instrument=newer_instrument()))
    monkeypatch.setattr(running, "measure", lambda *_, **__: pytest.fail("It was decoded again."))
    sweep()
    assert (Analysis.objects.count(), Tally.objects.get(current=True).flagged_frames) == (2, 1)


def test_the_database_refuses_to_change_or_repeat_an_analysis(recorder):
    recorder.record()
    measure_as(measurement(flagged=[1]))
    again = Analysis.objects.get()
    again.pk = None
    for change in (lambda: Analysis.objects.update(frames=1), lambda: Event.objects.update(last_frame=9), again.save):
        with pytest.raises(IntegrityError), transaction.atomic():
            change()


def test_an_error_of_ours_on_one_file_blocks_no_other_and_logs_no_path(recorder, monkeypatch, caplog):
    recorder.record()
    recorder.record("b.mp4", after(30))
    monkeypatch.setattr(running, "measure", Mock(side_effect=[KeyError("Mustermann.mp4"), Findings(measurement())]))
    assert (running.run_pending(), standings()) == (2, ["pending", ""])
    assert Job.objects.earliest("pk").cause == "the server stopped with KeyError"
    assert "KeyError" in caplog.text and "Mustermann" not in caplog.text


def test_held_videos_are_measured_again_first_and_a_new_recordings_retry_before_them(recorder, registry):
    held, older, newer = make_procedures(registry.room, after(30), [1, 1, 1], frames=60)
    place_hold(held, "alert", "Under inquiry")
    new = recorder.record()
    running._claim()
    with detecting_with(newer_instrument()):
        running.queue_reanalyses()
        Job.objects.filter(video=new.video).update(due_at=timezone.now())
        assert [running._claim()[0].video for _ in range(4)] == [one.video for one in (new, held, newer, older)]


def test_an_outage_of_storage_sends_nothing_to_the_inbox(recorder, monkeypatch):
    recorder.record()
    with monkeypatch.context() as patch:
        patch.setattr(running.store, "local_paths", Mock(side_effect=OSError(errno.EIO, "unreachable")))
        for _ in range(running.MOST_ATTEMPTS + 1):
            make_due()
            assert running.run_pending() == 1
    assert (standings(), "unreachable" in Job.objects.get().cause) == (["pending"], True)
    make_due()
    running.run_pending()
    assert (standings(), Scoring.objects.count()) == ([""], 1)
