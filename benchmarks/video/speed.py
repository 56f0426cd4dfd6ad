"""Times `cadewatch analyze` beside decoding alone and the paper's method, each as a whole process.

    python benchmarks/video/speed.py VIDEO... [--paper] [--repeats N]

Decoding alone is threaded PyAV with no colour conversion. The paper's method is stock Ultralytics YOLOv8n at 640 px on
every frame and every core; its weights are random, which costs the same, and its start-up is left out of its time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0):
        pass
"""
PAPER = """
import inference.training, os, sys, time, torch
from ultralytics import YOLO
results = YOLO("yolov8n.yaml").predict(sys.argv[1], imgsz=640, conf=0.4, device="cpu", stream=True, verbose=False)
next(results)
torch.set_num_threads(os.cpu_count())
started = time.perf_counter()
for result in results:
    pass
print(time.perf_counter() - started)
"""


def timed(*command: str | Path) -> tuple[float, float, str]:
    """Seconds, peak memory in MB, and standard output."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command[-1]}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    program = Path(sys.executable).with_name("cadewatch")
    header = "| File | Frames | Flagged | analyze | Decoding alone | Share | Peak memory |"
    print(header + " Paper | Ratio |" * arguments.paper)
    for video in arguments.videos:
        turns = [
            (timed(program, "analyze", "--json", video), timed(sys.executable, "-c", DECODE, video))
            for _ in range(arguments.repeats)
        ]
        ours, decoding = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
        result, memory = json.loads(turns[0][0][2]), max(turn[0][1] for turn in turns)
        frames = result["frames"]
        row = f"| {video.name} | {frames} | {result['flagged_frames']} | {frames / ours:.0f} fps"
        row += f" | {frames / decoding:.0f} fps | {decoding / ours:.0%} | {memory:.0f} MB |"
        if arguments.paper:
            paper = float(timed(sys.executable, "-c", PAPER, video)[2].split()[-1])
            row += f" {frames / paper:.1f} fps | {paper / ours:.1f}× |"
        print(row, flush=True)


if __name__ == "__main__":
    main()
