from unittest.mock import patch

from django.utils import timezone

from audit import trail
from inference.analysis import analyze
from surveillance.analyses import active, running
from surveillance.analyses.counts import counts_of
from surveillance.analyses.measuring import Findings
from surveillance.analyses.models import Analysis, Job, Scoring
from surveillance.analyses.tasks import sweep
from surveillance.intake.decoder import DecoderError
from surveillance.intake.models import Procedure
from surveillance.intake.retention import opt_out
from tests.surveillance.analyses.measurements import measurement
from tests.surveillance.intake.recorder import after, standings


def qualities():
    return [one.quality for one in counts_of(Procedure.objects.all()).procedures]


def test_both_instruments_share_one_pass(recorder, audit_problems):
    recorder.record()
    with patch.object(running, "measure", wraps=running.measure) as measure:
        sweep()
        sweep()
    assert [(call.kwargs["detect"], call.kwargs["score"]) for call in measure.call_args_list] == [(True, True)]
    (quality,) = qualities()
    assert 1 <= quality.objective <= 5 and quality.scored_frames == 60
    assert (Scoring.objects.get().scorer.key, audit_problems()) == (active.scorer_key(), [])


def test_an_analysis_from_before_gets_its_quality_where_the_video_is_kept(recorder, client_as, audit_problems):
    kept, erased = recorder.record(), recorder.record("b.mp4", after(30))
    with patch.object(running, "measure", return_value=Findings(analyze(recorder.path("case.mp4")))):
        running.run_pending()
    for job in Job.objects.all():
        job.scorer_key = ""
        trail.save(job)
    opt_out(erased)
    client = client_as()
    assert "in the background" in client.get(kept.get_absolute_url()).text
    assert (qualities(), active.backlog()) == ([None, None], 1)
    sweep()
    scored, unscored = qualities()
    assert (scored.scored_frames, unscored, active.backlog(), Analysis.objects.count()) == (60, None, 0, 2)
    assert ("the video was erased first" in client.get(erased.get_absolute_url()).text, audit_problems()) == (True, [])


def test_a_scorer_that_crashes_does_not_cost_the_counts(recorder, client_as):
    procedure = recorder.record()

    def measure(*_, score, **__):
        if score:
            raise DecoderError("the decoder crashed")
        return Findings(measurement(flagged=[1]))

    with patch.object(running, "measure", side_effect=measure) as tried:
        for _ in range(10):
            Job.objects.update(due_at=timezone.now())
            sweep()
    assert (standings(), qualities(), Job.objects.get().state, tried.call_count) == ([""], [None], "failed", 6)
    assert "scoring failed" in client_as().get(procedure.get_absolute_url()).text
