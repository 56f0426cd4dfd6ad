import pytest

from surveillance.analyses.models import Analysis, Event, QualityTally, Scoring, Tally
from surveillance.intake.models import Procedure
from tests.conftest import drop_triggers
from tests.surveillance.analyses.measurements import measure_as, measurement, scores
from tests.surveillance.intake.recorder import stored_files


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("tamper", "finding"),
    [
        (lambda home: flip_a_bit(*stored_files(home)), "no longer matches the hash in its entry"),
        (lambda home: stored_files(home)[0].unlink(), "is missing or unreadable"),
        (lambda home: Analysis.objects.update(results=measurement().to_bytes()), ": results."),
        (lambda home: Event.objects.update(last_frame=50), "The events of analysis"),
        (lambda home: Event.objects.all().delete(), "The events of analysis"),
        (lambda home: Tally.objects.update(flagged_frames=0), ": flagged_frames."),
        (lambda home: QualityTally.objects.all().delete(), "is gone, and no entry deleted it"),
        (lambda home: QualityTally.objects.update(objective=1), ": objective."),
        (lambda home: Scoring.objects.update(results=scores(score=1).to_bytes()), ": results."),
        (lambda home: Procedure.objects.update(exclusion="lesion"), ": exclusion."),
    ],
)
def test_a_result_or_file_changed_behind_the_trail_is_found(recorder, home, audit_problems, tamper, finding):
    recorder.record()
    measure_as(measurement(flagged=[1, 2]))
    assert audit_problems() == []
    drop_triggers()
    tamper(home)
    (problem,) = [problem for problem in audit_problems() if "trigger" not in problem]
    assert finding in problem
