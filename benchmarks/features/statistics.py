"""Statistics on tables of counts and of cases."""

from pathlib import Path

import numpy as np

from benchmarks.features import inputs
from benchmarks.features.catalogue import Bench, Costs, feature
from benchmarks.features.installation import installed, upload
from benchmarks.features.measuring import call, command
from surveillance.stats.assessment import assess, assess_pairs
from surveillance.stats.limits import Budget
from surveillance.stats.streams import watch
from surveillance.stats.table import read_streams, read_two_groups
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.study import run_study
from surveillance.stats.validation.table import read_cases

BASELINE, STREAM_S = 30, 0.25
SCORES = {"truth": "truth", "positive": ["1"], "scores": ["old", "new"]}
SCORE_OPTIONS = "--truth truth --positive 1 --score old --score new --json"
OTHER_OPTIONS = (
    "--device device --expert e1 --expert e2 --non-expert n1 --non-expert n2"
    " --gate quality --gate-above 2 --rater quality --rater grade --grade grade"
)


@feature("compare a table", 500, "procedures")
def compare(bench: Bench) -> Costs:
    table = _two_groups(bench)
    yield "command", command("compare", table, "--json")
    yield "Python", call(lambda: assess(*read_two_groups(table.open("rb"))[:2]))


@feature("compare a table of pairs", 500, "procedures")
def compare_pairs(bench: Bench) -> Costs:
    table = _two_groups(bench)
    yield "command", command("compare", table, "--paired", "--json")
    yield "Python", call(lambda: assess_pairs(*read_two_groups(table.open("rb"), paired=True)[:2]))


@feature("monitor one stream", 130, "procedures")
def monitor_one(bench: Bench) -> Costs:
    yield from _monitor(bench, 1, bench.size)


@feature("monitor streams that all differ", 4, "streams")
def monitor_many(bench: Bench) -> Costs:
    yield from _monitor(bench, bench.size, 130)


@feature("study of two scores", 10_000, "cases")
def study(bench: Bench) -> Costs:
    table, officer = _cases(bench), installed().officer
    yield "command", command("study", table, *SCORE_OPTIONS.split())
    yield "Python", call(lambda: run_study(read_cases(table.open("rb"), Design.of(SCORES), int)[0]))
    yield "API", call(lambda: officer.post("studies", title="Invented", **SCORES, **upload(table)))
    yield "page", call(lambda: officer.submit("/studies/new/", title="Invented", **SCORES, **upload(table)))


@feature("study of scores, readers, gate and grades", 10_000, "cases")
def whole_study(bench: Bench) -> Costs:
    yield "command", command("study", _cases(bench), *SCORE_OPTIONS.split(), *OTHER_OPTIONS.split())


@feature("study, sealed", 1000, "cases")
def sealed_study(bench: Bench) -> Costs:
    installed()
    pdf = bench.folder / "study.pdf"
    yield "command", command("study", _cases(bench), *SCORE_OPTIONS.split(), "--pdf", pdf)
    yield "command: verify", command("verify", pdf, "--trust", bench.folder / "study-trust.pem")


@feature("study's sample size")
def sample_size(bench: Bench) -> Costs:
    yield "command", command("study", "--sample-size", 0.8, 0.9)


def _two_groups(bench: Bench) -> Path:
    rng, rows = bench.rng, np.arange(bench.size)
    names = {"group": np.where(rows % 2, "new", "old"), "procedure": rows // 2, "site": rng.integers(5, size=len(rows))}
    scores = {name: rng.uniform(2.5, 5, len(rows)).round(2) for name in ("objective", "cleansing")}
    columns = names | inputs.counts(rng, len(rows)) | inputs.people(rng, len(rows)) | scores
    return inputs.table(bench.folder / "counts.csv", columns)


def _monitor(bench: Bench, streams: int, length: int) -> Costs:
    rng = bench.rng
    drawn = [inputs.counts(rng, length, 10 ** rng.uniform(-3, -1), rng.uniform(0.05, 1)) for _ in range(streams)]
    columns = {name: np.concatenate([one[name] for one in drawn]) for name in drawn[0]}
    table = inputs.table(bench.folder / "streams.csv", {"group": np.arange(streams).repeat(length), **columns})
    yield "command", command("monitor", table, "--baseline", BASELINE, "--json").within(STREAM_S * streams)
    yield "Python", call(lambda: [watch(group, BASELINE, Budget()) for group in read_streams(table.open("rb"))[0]])


def _cases(bench: Bench) -> Path:
    rng, cases = bench.rng, bench.size
    patients = rng.integers(cases // 4, size=cases)
    truth = (rng.random(cases) < 0.4)[patients].astype(int)
    columns = {"patient": patients, "truth": truth}
    columns |= {name: rng.normal(apart * truth).round(6) for name, apart in (("old", 1), ("new", 1.5))}
    columns |= {name: (rng.normal(2 * truth) > 1).astype(int) for name in ("device", "e1", "e2", "n1", "n2")}
    columns |= {name: rng.integers(1, 6, cases) for name in ("quality", "grade")}
    return inputs.table(bench.folder / "cases.csv", columns)
