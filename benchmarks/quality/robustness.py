"""Damages real stills in known ways, and reports how the quality scores respond.

python benchmarks/quality/robustness.py STILLS [--first N] [--every N]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.stats import spearmanr

from inference.pixels import Image
from inference.quality.field import Screen
from inference.quality.record import SAMPLE
from inference.quality.scoring import Sampler
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.soiling import Soiling

LEVELS = (1, 2, 3, 4)
MARKERS = {
    "green": MarkerStyle(),
    "green, thick, with a label": MarkerStyle(stroke=8, label="polyp 0.93", label_height=16, label_plate=True),
    "yellow": MarkerStyle((250, 230, 20), stroke=4),
    "red, with a label": MarkerStyle((240, 20, 20), label="polyp 0.93", label_height=16),
    "white, thin": MarkerStyle((255, 255, 255), stroke=1),
    "cyan brackets": MarkerStyle((0, 230, 240), "brackets", 5, 19),
    "blue, half opaque": MarkerStyle((30, 80, 255), stroke=4, opacity=0.5),
    "green circle": MarkerStyle(shape="circle"),
    "green, filled with a 20% tint": MarkerStyle(tint=0.2),
}


def scores(rgb: Image) -> np.void:
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
    return np.array((0, *Sampler().score(Screen(frame))), SAMPLE)[()]


def as_jpeg(rgb: Image) -> Image:
    return cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR_RGB)


def defocus(rgb: Image, level: int, rng: np.random.Generator) -> Image:
    return cv2.GaussianBlur(rgb, (0, 0), len(rgb) / 540 * 2 ** (level - 1))


def motion(rgb: Image, level: int, rng: np.random.Generator) -> Image:
    length = (5, 11, 21, 41)[level - 1]
    line = np.zeros((length, length), np.float32)
    line[length // 2] = 1
    line = cv2.warpAffine(line, cv2.getRotationMatrix2D((length // 2,) * 2, rng.uniform(0, 180), 1), line.shape)
    return cv2.filter2D(rgb, -1, line / line.sum())


def uneven_light(rgb: Image, level: int, rng: np.random.Generator) -> Image:
    down, across = (np.linspace(0, 1, side, dtype=np.float32) - rng.uniform(0.25, 0.75) for side in rgb.shape[:2])
    return (rgb * np.exp(-level * (across**2 + down[:, None] ** 2))[..., None]).astype(np.uint8)


def noise(rgb: Image, level: int, rng: np.random.Generator) -> Image:
    return (rgb + 3 * 2**level * rng.standard_normal(rgb.shape, np.float32)).clip(0, 255).astype(np.uint8)


def glare(rgb: Image, level: int, rng: np.random.Generator) -> Image:
    rgb = rgb.copy()
    for x, y, radius in (rng.uniform((0.2, 0.1, 0.005), (0.9, 0.8, 0.04), (60, 3)) * len(rgb))[: 15 * level]:
        cv2.circle(rgb, (int(x), int(y)), int(radius), (255, 255, 255), -1, cv2.LINE_AA)
    return rgb


def soiled(kind: str) -> Callable[[Image, int, np.random.Generator], Image]:
    return lambda rgb, level, rng: Soiling(**{kind: 0.2 * level}).over(rgb, rng) * (rgb.max(2, keepdims=True) > 15)


def on_screen(rgb: Image, height: int) -> Image:
    screen, side = np.zeros((height, height * 16 // 9, 3), np.uint8), height * 17 // 18
    screen[height // 36 :][:side, -side - 20 : -20] = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_CUBIC)
    return screen


def report_shift(name: str, pairs: list[tuple[np.void, np.void]]) -> None:
    cells = []
    for score in ("objective", "cleansing"):
        shifts = np.array([after[score] - before[score] for before, after in pairs])
        cells.append(f"{np.nanmean(shifts):+.3f}, at most {np.nanmax(np.abs(shifts)):.2f}")
    print(f"| {name} | {len(pairs)} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stills", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    files = sorted(arguments.stills.glob("*.jpg"))[arguments.first :: arguments.every]
    stills = [
        cv2.resize(cv2.imread(file, cv2.IMREAD_COLOR_RGB), (540, 540), interpolation=cv2.INTER_AREA) for file in files
    ]
    plain = [scores(as_jpeg(still)) for still in stills]
    print(f"{sum(each['adequate'] for each in plain)} of {len(plain)} undamaged stills are adequate.\n")
    print("| Damage | Score | Mean Spearman within a still | Mean score, from none to level 4 |\n|---|---|---|---|")
    damages = [(damage.__name__, damage, "objective") for damage in (defocus, motion, uneven_light, noise, glare)]
    for name, damage, score in damages + [(kind, soiled(kind), "cleansing") for kind in ("stool", "foam")]:
        rows = [
            [plain[seed][score]]
            + [scores(as_jpeg(damage(still, level, np.random.default_rng(seed))))[score] for level in LEVELS]
            for seed, still in enumerate(stills)
        ]
        rho = np.mean([spearmanr((0, *LEVELS), row).statistic for row in rows])
        print(f"| {name} | {score} | {rho:.2f} | {', '.join(f'{each:.1f}' for each in np.mean(rows, 0))} |", flush=True)
    print("\n| Change | n | Shift in objective quality | Shift in cleansing |\n|---|---|---|---|")
    rng = np.random.default_rng(0)
    bases = [*stills, *(defocus(still, 3, rng) for still in stills)]
    before = [scores(base) for base in bases]
    for name, style in MARKERS.items():
        after = []
        for base in bases:
            (x, y), (width, height) = rng.integers(90, 260, 2).tolist(), rng.integers(80, 240, 2).tolist()
            draw_marker(marked := base.copy(), (x, y, x + width, y + height), style)
            after.append(scores(marked))
        report_shift(f"Box: {name}", list(zip(before, after, strict=True)))
    screens = (on_screen(still, 1080) for still in stills)
    sizes = [(scores(each), scores(cv2.resize(each, (1280, 720), interpolation=cv2.INTER_AREA))) for each in screens]
    report_shift("1080p to 720p", sizes)


if __name__ == "__main__":
    main()
