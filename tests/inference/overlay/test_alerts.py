"""What counts as an alert, through the shipped weights."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference import Model, analyze
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import Monitor
from tests.inference.clips import BOX, GREEN, SIZE, flagged, screens, worst_overlap, write


@pytest.mark.parametrize(
    ("style", "look"),
    [
        (MarkerStyle((70, 200, 205), "brackets"), ("brackets", "cyan")),
        (MarkerStyle((250, 225, 30), stroke=2), ("rectangle", "yellow")),
        (MarkerStyle((30, 90, 245), label="polyp 0.91", label_plate=True), ("rectangle", "blue")),
        (MarkerStyle((255, 255, 255), radius=5), ("rectangle", "white")),
        (MarkerStyle((0, 255, 0), opacity=0.65), ("rectangle", "green")),
    ],
)
def test_markers_are_found_and_described(tmp_path, style, look):
    measurement = analyze(write(tmp_path / "v.mp4", screens(20, [5, 12, 13], style=style)))
    assert measurement.boxes["frame"].tolist() == [5, 12, 13]
    assert worst_overlap(measurement) > 0.9
    assert [(marker.shape, marker.colour) for marker in measurement.markers] == [look]


def test_bubbles_are_no_markers(tmp_path):
    pictures, rng = screens(60), np.random.default_rng(1)
    for screen in pictures:
        for x, y, radius in rng.integers((230, 40, 5), (600, 320, 14), (30, 3)).tolist():
            cv2.circle(screen, (x, y), radius, (int(rng.integers(80, 200)),) * 3, 1, cv2.LINE_AA)
    assert flagged(analyze(write(tmp_path / "v.mp4", pictures), full_pass=True)) == []


def test_box_on_the_first_frame_alone(tmp_path):
    assert flagged(analyze(write(tmp_path / "v.mp4", screens(10, [0])))) == [0]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif"])
def test_a_still_is_one_frame(tmp_path, suffix):
    cv2.imwrite(path := str(tmp_path / f"still{suffix}"), screens(1, [0])[0][:359, :639, ::-1])
    measurement = analyze(path)
    assert (measurement.frames, len(measurement.boxes)) == (1, 1)
    assert worst_overlap(measurement) > 0.9


def test_fixed_graphics_are_ignored_and_a_held_alert_is_not(tmp_path):
    monitor, held = Monitor(SIZE, 2), range(30, 180)
    pictures = list(itertools.islice(monitor.screens(), 240))
    for index, screen in enumerate(pictures):
        monitor.draw_graphics(screen, GREEN)
        draw_marker(screen, (20, 200, 150, 330), GREEN)
        draw_marker(screen, (500, 230, 570, 300), GREEN)
        if index in held:
            draw_marker(screen, BOX, GREEN)
    measurement = analyze(write(tmp_path / "v.mp4", pictures))
    assert measurement.boxes["frame"].tolist() == list(held)
    assert "stayed put" in measurement.warnings[0]


def test_a_box_throughout_a_short_clip_is_an_alert(tmp_path):
    assert len(flagged(analyze(write(tmp_path / "v.mp4", screens(60, range(60)))))) == 60


def test_the_screen_spares_the_detector_most_frames(tmp_path):
    path = write(tmp_path / "v.mp4", screens(120, [50, 90]))
    screened, full = analyze(path), analyze(path, full_pass=True)
    assert flagged(screened) == flagged(full) == [50, 90]
    assert screened.screening.picked < 40
    assert screened.screening.sampled > 0


def test_misses_in_the_sample_bring_a_full_pass(tmp_path):
    class BlindScreen(Model):
        def screen(self, thumbnail):
            return np.full_like(super().screen(thumbnail), -20)

    alerts = list(range(1, 150))
    measurement = analyze(write(tmp_path / "v.mp4", screens(150, alerts)), model=BlindScreen())
    assert flagged(measurement) == alerts
    assert measurement.screening.missed > 0
    assert measurement.screening.full_pass
    assert "every frame then went through the detector" in measurement.warnings[0]


def test_result_is_the_same_with_any_thread_count(tmp_path):
    style = replace(GREEN, stroke=6)
    path = write(tmp_path / "v.mp4", screens(30, [3, 17, 18], box=(700, 200, 900, 380), style=style, size=(1280, 720)))
    results = [analyze(path, threads=threads) for threads in (1, 2, 7)]
    assert flagged(results[0]) == [3, 17, 18]
    assert len({(result.boxes.tobytes(), result.screening, result.scenes) for result in results}) == 1
