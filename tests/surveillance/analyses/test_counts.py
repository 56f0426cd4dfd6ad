import numpy as np
import pytest

from inference.analysis import current_instrument
from inference.measurement import View
from surveillance.analyses.counts import counts_for, counts_of, fpd_by_quality
from surveillance.analyses.models import Span
from surveillance.analyses.signals import counts_changed
from surveillance.intake.corrections import correct, mark_withdrawal, split
from surveillance.intake.models import Exclusion, Procedure
from surveillance.intake.retention import opt_out
from surveillance.registry.deployments import record_upgrade
from surveillance.registry.records import save_record
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.analyses.measurements import measure_as, measurement, newer_instrument
from tests.surveillance.intake.recorder import TEN, after, standings


def counted(version, span=Span.WHOLE, **limits):
    return [(one.frames, one.flagged_frames) for one in counts_for(version, span, **limits).procedures]


def test_every_procedure_counts_or_has_a_reason(recorder, registry, django_assert_num_queries):
    recorder.record()
    correct([recorder.record("lesion.mp4", after(30))], "A polyp", polyp_free="no")
    recorder.record("timeless.mp4", None)
    recorder.record("blank.mp4", after(60))
    blank = measurement(views=np.full(120, View.NO_SIGNAL, np.uint8))
    measure_as(measurement(flagged=[*range(20), 100]), measurement(), measurement(), blank)
    recorder.record("waiting.mp4", after(90))
    recorder.path("empty.mp4").touch()
    recorder.scan()
    with django_assert_num_queries(4):
        counts = counts_for(registry.version)
    (one,) = counts.procedures
    assert (one.frames, one.flagged_frames, one.boxes, one.seconds, one.started_at) == (120, 21, 21, 4, TEN)
    assert (one.events, one.span, one.unit_id) == ({0: 2, 0.5: 1, 1: 0, 2: 0}, "whole", registry.unit.pk)
    assert list(counts.instruments) == [one.instrument] == [current_instrument().key]
    reasons = ["A lesion was found", "Time unknown", "No frame could be measured", "Not measured yet"]
    assert counts.excluded == dict.fromkeys([*reasons, "Damaged recording"], 1)


def test_sites_units_period_and_version_limit_it(recorder, registry):
    for minutes in (0, 30, 60):
        recorder.record(f"{minutes}.mp4", after(minutes))
    measure_as(*(measurement(flagged=range(count)) for count in (1, 2, 3)))
    record_upgrade([registry.unit], registry.next_version, after(45))
    assert counted(registry.version, sites=[registry.site], units=[registry.unit]) == [(120, 1), (120, 2)]
    assert counted(registry.version, since=TEN, until=after(30)) == [(120, 1)]
    assert counted(registry.next_version) == [(120, 3)]
    assert counted(registry.version, sites=[registry.other_site]) == counted(registry.version, units=[]) == []


def test_the_withdrawal_has_counts_of_its_own_once_it_is_marked(recorder, registry, audit_problems):
    procedure = recorder.record(seconds=4)
    measure_as(measurement(flagged=[10, 70, 71, 110]))
    assert counts_for(registry.version, Span.WITHDRAWAL).excluded == {"No withdrawal marked": 1}
    for window, expected in {(2, 3): [(30, 2)], (2, None): [(60, 3)], (None, None): []}.items():
        mark_withdrawal(procedure, *window)
        assert (counted(registry.version, Span.WITHDRAWAL), counted(registry.version)) == (expected, [(120, 4)])
    assert audit_problems() == []


def test_a_split_shares_out_every_frame_and_keeps_each_withdrawal_inside(recorder, registry):
    procedure = recorder.record(seconds=4)
    measure_as(measurement(flagged=[10, 44, 45, 110]))
    mark_withdrawal(split(procedure, 1.5, "Two patients"), 1.5)
    assert (counted(registry.version), counted(registry.version, Span.WITHDRAWAL)) == ([(45, 2), (75, 2)], [(30, 1)])


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_long_break_between_examinations_waits_for_a_split_or_a_confirmation(recorder, confirmed):
    recorder.record()
    measure_as(measurement(9000, views=np.repeat([View.INSIDE, View.OUTSIDE, View.INSIDE], [2400, 4200, 2400])))
    procedure = Procedure.objects.get()
    assert (procedure.exclusion, procedure.break_s) == ("needs_split", 150)
    if confirmed:
        correct([procedure], "The scope was changed", one_patient=True)
    else:
        split(procedure, procedure.break_s, "Two patients")
    assert standings() == ([""] if confirmed else ["", ""])


def test_time_without_permanent_graphics_leaves_the_denominator(recorder, registry, audit_problems):
    recorder.record()
    recorder.record("dead overlay.mp4", after(30))
    measure_as(measurement(flagged=[1], graphics=np.arange(120) < 90), measurement(graphics=np.zeros(120, bool)))
    assert (counted(registry.version), counts_for(registry.version).on_time_known) == ([(120, 1), (120, 0)], False)
    registry.version.draws_graphics = True
    save_record(registry.version)
    assert (counted(registry.version), counts_for(registry.version).on_time_known) == ([(90, 1)], True)
    assert standings() == ["", "nothing_measured"]
    record_upgrade([registry.unit], registry.next_version, after(-60))
    assert (counted(registry.next_version), audit_problems()) == ([(120, 1), (120, 0)], [])


def test_mixed_instruments_show_and_one_can_be_chosen(recorder, registry):
    purged = recorder.record()
    recorder.record("b.mp4", after(30))
    measure_as(measurement(flagged=[1]), measurement(flagged=[1, 2]))
    opt_out(purged)
    measure_as(measurement(flagged=[1, 2, 3], instrument=newer_instrument()))
    assert len(counts_for(registry.version).instruments) == 2
    assert counted(registry.version, instrument=current_instrument().key) == [(120, 1), (120, 2)]
    newer = counts_for(registry.version, instrument=newer_instrument().key)
    assert (len(newer.procedures), newer.excluded) == (1, {"Measured with another instrument": 1})


def test_any_set_of_procedures_comes_with_its_quality(registry, audit_problems):
    halves = [2, 2, 5, 5]
    make_procedures(registry.room, TEN, [20, 30, 10], frames=120, events=1, quality=[halves, 3.5, None])
    counts = counts_of(Procedure.objects.all())
    mixed, fair, unscored = counts.procedures
    assert mixed.quality.bands == {"poor": (61, 11), "fair": (0, 0), "good": (59, 9)}
    assert (fair.tally.quality, fair.quality.adequate_share, unscored.quality) == ((3.5, 3.5), 1, None)
    everything, adequate, poor, *_ = fpd_by_quality(counts.procedures)
    assert (everything.procedures, everything.flagged_frames, adequate.frames, poor.procedures) == (2, 50, 179, 1)
    assert adequate.mean_fpd_percent == pytest.approx((900 / 59 + 25) / 2)
    assert ("checked on" in counts.scorer.validation, audit_problems()) == (True, [])
    other = counts_of(Procedure.objects.all(), scorer="another")
    assert (other.scorer, [one.quality for one in other.procedures]) == (None, [None] * 3)


def test_quality_follows_a_span_with_no_new_decoding(registry, audit_problems):
    (procedure,) = make_procedures(registry.room, TEN, [20], frames=120, quality=[[2, 2, 5, 5]])
    for start_s, objective in ((2.1, 5), (0, 3.475)):
        mark_withdrawal(procedure, start_s)
        (one,) = counts_of(Procedure.objects.all(), Span.WITHDRAWAL).procedures
        assert one.quality.objective == pytest.approx(objective)
    mark_withdrawal(procedure, None)
    assert audit_problems() == []


def test_an_exclusion_can_be_waived_but_not_an_unknown_version(registry):
    for room in (registry.room, registry.other_room):
        make_procedures(room, TEN, [20], polyp_free="no")
    counts = counts_of(Procedure.objects.all(), despite=[Exclusion.LESION])
    assert ([one.room_id for one in counts.procedures], counts.excluded) == (
        [registry.room.pk],
        {"A lesion was found": 1},
    )


def test_listeners_hear_of_a_change_once_it_is_stored(registry):
    heard = []

    def listen(procedures, **_):
        heard.append(len(counts_of(Procedure.objects.filter(pk=procedures[0].pk)).procedures))

    counts_changed.connect(listen)
    procedures = make_procedures(registry.room, TEN, [20])
    assert heard[-1] == 1
    correct(procedures, "A polyp", polyp_free="no")
    assert heard[-1] == 0
    counts_changed.disconnect(listen)
