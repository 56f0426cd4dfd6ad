"""Trains three detectors for the same number of steps, and scores each alone, with no screen and no stroke check.

    python benchmarks/video/ablation.py FOLDER [--epochs N] [--pictures N] [--negatives DIR]

The test pictures are drawn from a seed that training does not use. --negatives names real stills that have no marker.
"""

import argparse
import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from inference.overlay.model import DETECTOR_FILE, Model
from inference.synthetic.tiles import CLIP_FRAMES, draw_tiles
from inference.teaching.evaluation import estimates, tally
from inference.teaching.yolo import read_examples
from inference.training.recipe import Recipe
from inference.training.run import train

VARIANTS = {
    "YOLOv8": {"repvgg_siou": False, "active": False},
    "+ RepVGG and SIoU": {"repvgg_siou": True, "active": False},
    "+ active learning": {"repvgg_siou": True, "active": True},
}
TEST_PICTURES = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--pictures", type=int, default=2400)
    parser.add_argument("--negatives", type=Path)
    arguments = parser.parse_args()
    recipe = Recipe(epochs=arguments.epochs, pictures=arguments.pictures)
    tiles = list(itertools.islice(draw_tiles(np.random.default_rng(2**31), recipe.size), TEST_PICTURES))
    clips = [str(index // CLIP_FRAMES) for index in range(len(tiles))]
    planes = [example.planes() for example in read_examples(arguments.negatives)] if arguments.negatives else []
    negatives = [each.thumbnail(each.scale_for(recipe.largest_side)) for each in planes]
    print("| Model | Sensitivity | Specificity | Box F1 | Real stills flagged |\n|---|---|---|---|---|")
    for number, (name, settings) in enumerate(VARIANTS.items()):
        folder = arguments.folder / str(number)
        model = Model(folder) if (folder / DETECTOR_FILE).exists() else train(folder, replace(recipe, **settings))
        tallies = [
            tally(tile.boxes[tile.boxes[:, 4] >= 0, :4].tolist(), [found.box for found in model.detect(tile.yuv)])
            for tile in tiles
        ]
        scores = filter(None, map(estimates(clips, tallies).get, ("sensitivity", "specificity", "box_f1")))
        cells = " | ".join(f"{score.percent:.1f} ({score.low:.1f} to {score.high:.1f})" for score in scores)
        print(
            f"| {name} | {cells} | {sum(bool(model.detect(still)) for still in negatives)} of {len(negatives)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
