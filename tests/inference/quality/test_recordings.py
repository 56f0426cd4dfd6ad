"""Quality along a recording, and FPD by quality."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest

from inference import Quality, analyze, analyze_with_quality, quality_instrument, score_quality, summarize_quality
from inference.quality.scales import Kind
from inference.quality.summary import adequate_by_frame
from inference.synthetic.markers import draw_marker
from inference.synthetic.soiling import Soiling, draw_soiled_recording
from tests.inference.clips import GREEN, room, write
from tests.inference.quality.pictures import mucosa, on_screen

ALERTS = [*range(5, 10), *range(60, 75), *range(125, 128)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Clean to 1.5 s, stool to 3.5 s, clean to 5 s, and then outside the patient."""
    clean, dirty = mucosa(), mucosa(stool=0.75)
    views = [clean] * 46 + [dirty] * 60 + [clean] * 44
    screens = [on_screen(np.roll(view, index, 1)) for index, view in enumerate(views)]
    for index in ALERTS:
        draw_marker(screens[index], (380, 90, 520, 220), GREEN)
    return write(tmp_path_factory.mktemp("quality") / "mixed.mp4", screens + room(40))


@pytest.fixture(scope="module")
def analysed(video):
    return analyze_with_quality(video)


def test_one_pass_gives_what_the_two_instruments_give_apart(video, analysed):
    measurement, quality = analysed
    alone = analyze(video)
    assert measurement.instrument == alone.instrument
    assert np.array_equal(measurement.boxes, alone.boxes)
    assert np.array_equal(measurement.views, alone.views)
    assert np.array_equal(quality.samples, score_quality(video).samples)
    assert np.array_equal(quality.samples, analyze_with_quality(video, full_pass=True)[1].samples)


def test_fpd_is_split_by_quality_over_the_measured_frames(analysed):
    measurement, quality = analysed
    summary = summarize_quality(quality, measurement)
    assert (summary.scored_frames, summary.adequate_frames, summary.adequate_flagged_frames) == (150, 90, 8)
    assert (summary.bands[0].name, summary.bands[0].fpd_percent) == ("poor", 25)
    assert (summary.adequate_percent, summary.adequate_minutes) == (60, 0.05)
    assert [(round(each.start_s, 1), round(each.end_s, 1), each.reason) for each in summary.poor] == [
        (1.5, 3.5, "debris")
    ]
    first, middle, last = (third.cleansing for third in summary.thirds)
    assert min(first, last) > 4.3 > 2.3 > middle
    assert adequate_by_frame(quality)[[0, 70, 130, 180]].tolist() == [True, False, True, False]


def test_a_span_with_nothing_measured_has_no_figures(analysed):
    summary = summarize_quality(analysed[1], analysed[0], start_s=5.2)
    assert summary.means is summary.covariates is summary.adequate_percent is summary.adequate_fpd_percent is None
    assert summarize_quality(analysed[1], analysed[0], 2, 3).adequate_fpd_percent is None


def test_scores_of_another_recording_are_refused(analysed):
    with pytest.raises(ValueError, match="different recordings"):
        summarize_quality(replace(analysed[1], frames=10), analysed[0])


def test_scores_survive_storage_and_a_later_format_is_refused(analysed):
    quality = analysed[1]
    stored = Quality.from_bytes(quality.to_bytes())
    assert np.array_equal(stored.samples, quality.samples)
    assert (stored.frames, stored.instrument) == (190, quality_instrument())
    np.savez(later := io.BytesIO(), notes=json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="later cadewatch"):
        Quality.from_bytes(later.getvalue())


def test_the_instrument_key_follows_what_decides_a_score_and_not_its_wording():
    instrument = quality_instrument()
    first, *rest = instrument.scorers
    assert replace(instrument, scorers=(replace(first, validated_on="more"), *rest)).key == instrument.key
    others = [replace(instrument, scorers=(replace(first, sha256="ab"), *rest)), replace(instrument, revision=0)]
    assert len({each.key for each in [instrument, *others, quality_instrument(kind=Kind.CAPSULE)]}) == 4


def test_a_device_that_fires_more_on_the_same_mucosa_leaves_quality_as_it_was(tmp_path):
    covariates = []
    for share in (0, 1):
        draw_soiled_recording(tmp_path / "a.mp4", Soiling(stool=0.2), seconds=2, seed=3, flagged_share=share)
        measurement, quality = analyze_with_quality(tmp_path / "a.mp4")
        assert len(measurement.boxes) == pytest.approx(60 * share, abs=3)
        covariates.append(summarize_quality(quality, measurement).covariates)
    assert covariates[1] == pytest.approx(covariates[0], abs=0.06)


def test_a_held_picture_is_sampled_for_each_second_that_it_is_shown(tmp_path):
    video = write(tmp_path / "held.mkv", [on_screen(mucosa())] * 3, times=[0, 2.5, 2.6])
    assert score_quality(video).samples["frame"].tolist() == [0, 30, 60]
