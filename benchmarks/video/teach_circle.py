"""Runs the whole active-learning loop, by its commands, on a marker that the shipped model misses: a circle.

    python benchmarks/video/teach_circle.py FOLDER

The renderer's own truth stands in for the person who corrects the labels.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from inference import analyze
from inference.synthetic.markers import MarkerStyle
from inference.synthetic.recording import draw_recording
from inference.teaching.yolo import read_examples, write_boxes

CIRCLE = MarkerStyle((250, 225, 30), "circle")
SIDES = {"train": (range(6), ("--count", "25")), "held-out": (range(6, 10), ("--count", "25", "--random", "1"))}


def cadewatch(*arguments: str | Path) -> str:
    return subprocess.check_output([Path(sys.executable).with_name("cadewatch"), *arguments], text=True)


def label_patient(folder: Path, seed: int, side: str, options: tuple[str, ...]) -> None:
    video, picked = folder / f"{seed}.mp4", folder / f"picked-{seed}"
    truth = draw_recording(video, seconds=12, seed=seed, style=CIRCLE, flagged_share=0.3)
    cadewatch("label", "pick", video, "--out", picked, *options)
    x1, y1, x2, y2 = analyze(video).scenes[0].picture
    for example in read_examples(picked):
        boxes = np.reshape(truth.get(int(example.image.stem.rpartition("_")[2]), []), (-1, 4))
        write_boxes(example.image, ((boxes - (x1, y1) * 2) / ((x2 - x1, y2 - y1) * 2)).clip(0, 1))
    print(cadewatch("label", "import", picked, folder / "set", "--side", side), end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True)
    for side, (seeds, options) in SIDES.items():
        for seed in seeds:
            label_patient(folder, seed, side, options)
    print(cadewatch("train", folder / "model", "--labels", folder / "set"))
    for style in (CIRCLE, MarkerStyle(), MarkerStyle(shape="brackets")):
        truth = set(draw_recording(folder / "new.mp4", seconds=30, seed=99, style=style, flagged_share=0.2))
        for name, options in (("shipped", ()), ("taught", ("--model", folder / "model"))):
            result = json.loads(
                cadewatch("analyze", folder / "new.mp4", "--json", "--boxes", folder / "b.csv", *options)
            )
            found = {int(row.split(",")[0]) for row in (folder / "b.csv").read_text().splitlines()[1:]}
            print(
                f"A new recording, {style.shape}, {name} model: {len(found & truth)} of {len(truth)} frames found, "
                f"{len(found - truth)} of {result['frames'] - len(truth)} false"
            )


if __name__ == "__main__":
    main()
