"""Which frames are measured, and which may be shown."""

import io
import itertools
from functools import partial

import av
import cv2
import numpy as np
import pytest

from inference import View, analyze, event_clip, event_picture, summarize, write_annotated
from inference.geometry import runs
from inference.synthetic.markers import draw_text
from inference.synthetic.recording import Monitor
from inference.synthetic.tissue import NARROW_BAND, draw_tissue
from tests.inference.clips import GREEN, SIZE, flagged, room, screens, write

BARS = [(191, 191, 191), (191, 191, 0), (0, 191, 191), (0, 191, 0), (191, 0, 191), (191, 0, 0), (0, 0, 191)]
NO_PICTURE = {
    "black": np.zeros((360, 640, 3), np.uint8),
    "blue": np.full((360, 640, 3), (0, 0, 200), np.uint8),
    "margin text alone": Monitor(SIZE, 0).blank,
    "colour bars": cv2.resize(np.array([BARS], np.uint8), SIZE, interpolation=cv2.INTER_NEAREST),
}


def decoded(source):
    with av.open(source) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", NO_PICTURE)
def test_time_with_no_signal_is_not_measured(tmp_path, name):
    blank = [NO_PICTURE[name]] * 35
    measurement = analyze(write(tmp_path / "v.mp4", blank + screens(45, [9]) + blank + screens(40)))
    assert runs(measurement.views == View.INSIDE) == [(35, 80), (115, 155)]
    assert flagged(measurement) == [44]


@pytest.mark.parametrize("tissue", [partial(draw_tissue, dyed=True), partial(draw_tissue, palette=NARROW_BAND)])
def test_dye_and_narrow_band_light_are_inside(tmp_path, tissue):
    pictures = list(itertools.islice(Monitor(SIZE, 3, tissue).screens(), 0, 360, 4))
    assert summarize(analyze(write(tmp_path / "v.mp4", pictures))).measured_frames == 90


def test_the_room_is_neither_measured_nor_shown(tmp_path):
    path = write(tmp_path / "v.mp4", room(40) + screens(60, [15]) + room(40))
    measurement = analyze(path)
    assert runs(measurement.views == View.OUTSIDE) == [(0, 40), (100, 140)]
    clip = decoded(io.BytesIO(event_clip(path, measurement, summarize(measurement).events[0])))
    assert [frame.mean() > 5 for frame in clip] == [False] * 25 + [True] * 36
    write_annotated(path, measurement, tmp_path / "annotated.mp4")
    assert runs(np.array([frame.mean() > 5 for frame in decoded(str(tmp_path / "annotated.mp4"))])) == [(50, 90)]


def test_a_frozen_stretch_is_reported_and_still_measured(tmp_path):
    pictures = screens(60)
    measurement = analyze(write(tmp_path / "v.mp4", pictures[:30] + [pictures[30]] * 60 + pictures[31:]))
    assert np.array(runs(measurement.frozen)) == pytest.approx(np.array([(30, 90)]), abs=3)
    assert summarize(measurement).measured_frames == 119
    assert measurement.warnings[0].startswith("Frozen picture")


def test_time_without_permanent_graphics(tmp_path):
    monitor = Monitor(SIZE, 4)
    pictures = list(itertools.islice(monitor.screens(), 240))
    assert not analyze(write(tmp_path / "off.mp4", pictures[:90])).graphics.any()
    for screen in pictures[:75] + pictures[165:]:
        monitor.draw_graphics(screen, GREEN)
    measurement = analyze(write(tmp_path / "v.mp4", pictures))
    assert np.array(runs(measurement.graphics)) == pytest.approx(np.array([(0, 75), (165, 240)]), abs=5)


@pytest.mark.parametrize("turns", [0, 1])
def test_an_event_picture_shows_no_patient_data(tmp_path, turns):
    pictures = screens(120, [70])
    for screen in pictures:
        draw_text(screen, "INVENTED NAME 1960", (90, 270), 14, (255, 255, 255))  # runs from the margin over the picture
    stored = [np.rot90(picture, -turns) for picture in pictures]
    path = write(tmp_path / "v.mp4", stored, adjust=lambda _, stream: stream.set_display_rotation(90 * turns))
    measurement = analyze(path)
    jpeg = event_picture(path, measurement, summarize(measurement).events[0])
    shown = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert shown.shape[:2] == pytest.approx((348, 432), abs=6)
    assert shown[248:264, :25].max() < 60
    assert shown[84:87, 150:200, 1].mean() > 180
    assert (shown.max(2) > 15).mean() > 0.85


def test_a_picture_that_moves_on_the_screen_is_followed(tmp_path):
    pictures = screens(150, [20, 130])
    measurement = analyze(write(tmp_path / "v.mp4", pictures[:70] + [screen[:, ::-1] for screen in pictures[70:]]))
    assert flagged(measurement) == [20, 130]
    assert [scene.picture[0] for scene in measurement.scenes] == pytest.approx([202, 6], abs=5)
