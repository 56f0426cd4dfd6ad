"""How the built-in scorers agree with the labels of real frames, with 95% intervals.

    python benchmarks/quality/agreement.py DATA

DATA holds `distorted`, `bowel-prep` and `capsule`. Of these, only four images of `distorted` played no part in
choosing the thresholds.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from inference.quality.rating import rate
from inference.quality.scales import Kind
from inference.video.studies import Study
from surveillance.stats.validation.agreement import cohen_kappa
from surveillance.stats.validation.proportions import clustered_wilson

DISTORTIONS = {"defocus_blur": "defocus", "motion_blur": "motion blur", "UI": "uneven light"}
LOOKED_AT = ("Erosion", "Polyp", "Ulcer")
RESAMPLES = 2000


def score(file: Path, name: str, kind: Kind) -> float:
    return float(rate(Study(file), kind).as_dict()[name])


def row(measure: str, frames: str, n: str, value: float, low: float, high: float) -> None:
    print(f"| {measure} | {frames} | {n} | {value:.2f} ({low:.2f} to {high:.2f}) |", flush=True)


def distortions(folder: Path) -> None:
    images = sorted(each for each in folder.iterdir() if each.is_dir())
    series = [
        [[image / "original.jpg", *(image / f"{name}_{level}.jpg" for level in range(1, 5))] for name in DISTORTIONS]
        for image in images
    ]
    rho = np.array(
        [
            [
                spearmanr(range(5), [score(file, "objective", Kind.CAPSULE) for file in files]).statistic
                for files in image
            ]
            for image in series
        ]
    )
    unseen = np.array([image.name not in LOOKED_AT for image in images])
    for frames, chosen in (("all", rho), ("held out", rho[unseen])):
        n = f"{chosen.size} series of 5, from {len(chosen)} images"
        means = np.random.default_rng(0).choice(chosen.mean(1), (RESAMPLES, len(chosen))).mean(1)
        row("Objective against level: mean Spearman", frames, n, chosen.mean(), *np.quantile(means, (0.025, 0.975)))
        # A bootstrap shows no doubt where every series is in order. This interval does.
        share = clustered_wilson((chosen < -0.999).sum(1), totals=len(DISTORTIONS))
        assert share
        row("Share of series wholly in order", frames, n, share.value, share.low, share.high)


def boston(folder: Path) -> None:
    files = sorted(folder.glob("*/*.jpg"))
    pairs = np.array([(int(file.parent.name), score(file, "cleansing", Kind.COLON)) for file in files])
    rho = spearmanr(*pairs.T).statistic
    # Bonett and Wright's (2000) interval. It takes the frames as independent, though some share a video.
    reach = 1.96 * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
    low, high = np.tanh(np.arctanh(rho) + np.array([-reach, reach]))
    row("Cleansing against Boston score: Spearman", "all", str(len(pairs)), rho, low, high)


def capsule(folder: Path) -> None:
    with (folder / "grades.csv").open() as file:
        graded = sorted((int(each["grade"]), each["file"]) for each in csv.DictReader(file))
    pairs = [(grade, round(score(folder / name, "cleansing", Kind.CAPSULE))) for grade, name in graded]
    kappa = cohen_kappa(*zip(*pairs, strict=True), "quadratic")
    assert kappa
    row("Capsule cleansing: quadratic kappa", "all", str(len(pairs)), kappa.value, kappa.low, kappa.high)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| Measure | Frames | n | Result |\n|---|---|---|---|")
    distortions(data / "distorted")
    boston(data / "bowel-prep")
    capsule(data / "capsule")


if __name__ == "__main__":
    main()
