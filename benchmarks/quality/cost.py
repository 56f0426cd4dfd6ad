"""What `--quality` adds to the time of `cadewatch analyze`, each as a whole process.

python benchmarks/quality/cost.py VIDEO... [--repeats N]
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path


def seconds(video: Path, *options: str) -> float:
    started = time.perf_counter()
    command = [Path(sys.executable).with_name("cadewatch"), "analyze", "--json", video, *options]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| File | analyze | With quality | Added, median of the turns |\n|---|---|---|---|")
    for video in arguments.videos:
        turns = [(seconds(video), seconds(video, "--quality")) for _ in range(arguments.repeats)]
        plain, scored = map(statistics.median, zip(*turns, strict=True))
        added = statistics.median(second / first - 1 for first, second in turns)
        print(f"| {video.name} | {plain:.2f} s | {scored:.2f} s | {added:+.1%} |", flush=True)


if __name__ == "__main__":
    main()
