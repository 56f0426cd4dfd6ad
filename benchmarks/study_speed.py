"""Times `cadewatch study` on an invented table: python benchmarks/study_speed.py [CASES]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SCORES = "--truth truth --positive 1 --score old --score new --json"
READERS = "--device device --expert e1 --expert e2 --non-expert n1 --non-expert n2"
EVERYTHING = f"{SCORES} {READERS} --gate quality --gate-above 2 --rater quality --rater grade --grade grade"


def write_table(path: Path, cases: int) -> None:
    random = np.random.default_rng(0)
    patients = random.integers(cases // 4, size=cases)
    truth = (random.random(cases) < 0.4)[patients]
    columns = {"patient": patients, "truth": truth, "old": random.normal(truth), "new": random.normal(1.5 * truth)}
    columns |= {name: random.normal(2 * truth) > 1 for name in ("device", "e1", "e2", "n1", "n2")}
    columns |= {name: random.integers(1, 6, cases) for name in ("quality", "grade")}
    np.savetxt(path, np.column_stack(list(columns.values())), "%.7g", ",", header=",".join(columns), comments="")


def main() -> None:
    many = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "cases.csv"
        for label, cases, options in (
            ("two scores", 100, SCORES),
            ("two scores", many, SCORES),
            ("scores, readers, gate, raters and grades", many, EVERYTHING),
        ):
            write_table(table, cases)
            began = time.perf_counter()
            subprocess.run(["cadewatch", "study", table, *options.split()], check=True, stdout=subprocess.DEVNULL)
            print(f"{cases:,} cases, {label}: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
