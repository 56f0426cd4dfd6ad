"""Markers chosen to be hard, on 1080p H.264, each scored against its exact truth.

    python benchmarks/video/hard_set.py FOLDER [--stills DIR] [--seed N] [--model FOLDER]

Recordings are kept in FOLDER and used again. With --stills, real pictures without markers stand in for drawn tissue.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np

from inference import Model, analyze
from inference.measurement import Rect
from inference.overlay.model import SHIPPED
from inference.pixels import Image
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import Monitor, TissueSource, plan_alerts
from inference.synthetic.tissue import draw_tissue
from inference.teaching.evaluation import tally, total
from inference.video.encoding import write_video

FRAMES = 300
SIZE = (1920, 1080)
BOXED = MarkerStyle(stroke=6, arm=38, label_height=26)
BRACKETS = replace(BOXED, rgb=(60, 200, 210), shape="brackets", stroke=8)
RED, BLUE, WHITE = (255, 0, 0), (30, 90, 245), (255, 255, 255)


@dataclass(frozen=True)
class Case:
    name: str
    styles: tuple[MarkerStyle, ...]
    """Used one after another."""
    on_edge: bool = False
    side: int = 0
    dyed: bool = False
    crf: int = 23


CASES = (
    Case("thin: 2 px, red", (replace(BOXED, rgb=RED, stroke=2),)),
    Case("thin: 1 px, green", (replace(BOXED, stroke=1),)),
    Case("thin brackets: 3 px", (replace(BRACKETS, stroke=3),)),
    Case("translucent: 50%", (replace(BOXED, opacity=0.5),)),
    Case("translucent brackets: 50%", (replace(BRACKETS, opacity=0.5),)),
    Case("labelled", (replace(BOXED, label="polyp 0.87"), replace(BOXED, label="AI 91%", label_plate=True))),
    Case("near tissue: orange", (replace(BOXED, rgb=(255, 130, 40)),)),
    Case("near tissue: pink", (replace(BOXED, rgb=(255, 120, 150)),)),
    Case("white brackets", (replace(BRACKETS, rgb=WHITE),)),
    Case("on the edge", (BOXED, BRACKETS), on_edge=True),
    Case("dyed: blue, then cyan brackets", (replace(BOXED, rgb=BLUE), BRACKETS), dyed=True),
    Case("changes colour and shape", (BOXED, BRACKETS, replace(BOXED, rgb=(250, 225, 30), radius=20))),
    Case("small: 50 px", (replace(BOXED, stroke=3),), side=50),
    Case("starved codec: 3 px", (replace(BOXED, stroke=3),), crf=38),
    Case("extreme: 1 px, red", (replace(BOXED, rgb=RED, stroke=1),)),
    Case("extreme: 25% opaque brackets", (replace(BRACKETS, opacity=0.25),)),
    Case("extreme: tissue's own colour", (replace(BOXED, rgb=(200, 110, 90)),)),
    Case("circle", (replace(BOXED, shape="circle"),)),
)


def tissue_source(stills: list[Path], dyed: bool) -> TissueSource:
    def tissue(rng: np.random.Generator, side: int) -> Image:
        if not stills:
            return draw_tissue(rng, side, dyed=dyed)
        picture = cv2.resize(cv2.imread(str(stills[rng.integers(len(stills))]), cv2.IMREAD_COLOR_RGB), (side, side))
        if not dyed:
            return picture
        depth = cv2.resize(rng.random((5, 5)), (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
        return (picture * (1 - depth) + picture.max(2, keepdims=True) * (0.25, 0.55, 0.75) * depth).astype(np.uint8)

    return tissue


def placed(case: Case, box: Rect, picture: Rect, frame: int) -> Rect:
    x1, y1, x2, y2 = box
    width, height = (case.side, case.side) if case.side else (x2 - x1, y2 - y1)
    if case.on_edge:
        x1, y1 = [(picture[0], y1), (x1, picture[1]), (picture[2] - width, y1), (x1, picture[3] - height)][
            frame // 20 % 4
        ]
    return x1, y1, x1 + width, y1 + height


def record(case: Case, path: Path, stills: list[Path], seed: int) -> None:
    monitor = Monitor(SIZE, seed, tissue_source(stills, case.dyed))
    alerts = plan_alerts(monitor.rng, monitor.picture, FRAMES, 0.4)
    truth = {frame: placed(case, box, monitor.picture, frame) for frame, (box,) in alerts.items()}

    def frames() -> Iterator[av.VideoFrame]:
        for frame, screen in zip(range(FRAMES), monitor.screens(), strict=False):
            if frame in truth:
                draw_marker(screen, truth[frame], case.styles[frame * len(case.styles) // FRAMES])
            yield av.VideoFrame.from_ndarray(screen, "rgb24")

    write_video(path, frames(), SIZE, crf=case.crf)
    path.with_suffix(".json").write_text(json.dumps([[truth[k]] if k in truth else [] for k in range(FRAMES)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stills", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    stills, model = sorted(arguments.stills.glob("*.jpg")) if arguments.stills else [], Model(arguments.model)
    print("| Case | Missed frames | False frames | Box F1 | Full pass |\n|---|---|---|---|---|")
    for number, case in enumerate(CASES):
        path = arguments.folder / f"{arguments.seed}-{number}.mp4"
        if not path.with_suffix(".json").exists():
            record(case, path, stills, 100 * arguments.seed + number)
        measurement, truth = analyze(path, model=model), json.loads(path.with_suffix(".json").read_text())
        boxes = measurement.boxes
        counts = total(tally(truth[k], boxes["xyxy"][boxes["frame"] == k].tolist()) for k in range(FRAMES))
        f1 = 200 * counts.boxes_hit / (2 * counts.boxes_hit + counts.boxes_wrong)
        print(
            f"| {case.name} | {counts.missed} of {counts.hit + counts.missed} | {counts.false} of "
            f"{counts.false + counts.clear} | {f1:.1f}% | {'yes' if measurement.screening.full_pass else 'no'} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
