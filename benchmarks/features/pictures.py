"""Measuring video and pictures."""

from pathlib import Path

import inference
from benchmarks.features import inputs
from benchmarks.features.catalogue import Bench, Costs, feature
from benchmarks.features.measuring import apart, call, command
from inference.events import find_events
from inference.quality.rating import rate
from inference.quality.scales import Kind
from inference.video.studies import find_studies

SECONDS = 3


@feature("analyze", SECONDS, "s of video")
def analyze(bench: Bench) -> Costs:
    video = inputs.recording(bench)
    yield "command", command("analyze", video, "--json")
    yield "Python", call(lambda: inference.summarize(inference.analyze(video)))


@feature("analyze with quality", SECONDS, "s of video")
def analyze_with_quality(bench: Bench) -> Costs:
    video = inputs.recording(bench)
    yield "command", command("analyze", video, "--quality", "--json")
    yield "Python", call(lambda: inference.analyze_with_quality(video))


@feature("annotated video", SECONDS, "s of video")
def annotate(bench: Bench) -> Costs:
    yield "command", command("analyze", inputs.recording(bench), "--annotated", bench.folder / "annotated.mp4")


@feature("picture and clip of the last event", SECONDS, "s of video")
def excerpts(bench: Bench) -> Costs:
    video = inputs.recording(bench)
    found = apart(lambda: inference.analyze(video))
    event = find_events(found.boxes)[-1]
    yield "Python", call(lambda: [cut(video, found, event) for cut in (inference.event_picture, inference.event_clip)])


@feature("quality of a video", SECONDS, "s of video")
def quality_of_video(bench: Bench) -> Costs:
    yield from _quality([inputs.recording(bench)], Kind.COLON)


@feature("quality of stills", 10, "stills")
def quality_of_stills(bench: Bench) -> Costs:
    yield from _quality(inputs.pictures(bench), Kind.COLON)


@feature("quality of a capsule's folder", 10, "frames")
def quality_of_folder(bench: Bench) -> Costs:
    yield from _quality([inputs.pictures(bench)[0].parent], Kind.CAPSULE)


def _quality(paths: list[Path], kind: Kind) -> Costs:
    yield "command", command("quality", *paths, "--kind", kind.value, "--json")
    yield "Python", call(lambda: [rate(study, kind, []).as_dict() for study in find_studies(paths)])
