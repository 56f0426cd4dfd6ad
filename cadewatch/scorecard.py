"""Prints how one or two models do on labelled pictures."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import click
from rich.console import Console
from rich.table import Table

from inference.overlay.model import Model
from inference.teaching.evaluation import PROPORTIONS, Estimate, estimates, tally_examples, total
from inference.teaching.yolo import Example


def print_scores(examples: Sequence[Example], models: Mapping[str, Model], as_json: bool = False) -> None:
    patients = [example.patient for example in examples]
    tallies = {name: tally_examples(examples, model) for name, model in models.items()}
    scores = {name: estimates(patients, frames) for name, frames in tallies.items()}
    changes = {}
    if len(models) == 2:
        wrong = [(old.boxes_wrong > 0, new.boxes_wrong > 0) for old, new in zip(*tallies.values(), strict=True)]
        changes = {"mended": wrong.count((True, False)), "broken": wrong.count((False, True))}
    if as_json:
        listed = [
            {"name": name, "sha256": model.sha256, "counts": total(tallies[name])._asdict(), **scores[name]}
            for name, model in models.items()
        ]
        summary = {"pictures": len(examples), "patients": len(set(patients)), "models": listed, **changes}
        click.echo(json.dumps(summary, indent=1, default=asdict))
        return
    table = Table("% (95% interval)", *models, title=f"{len(examples)} pictures of {len(set(patients))} patients")
    for measure in PROPORTIONS:
        table.add_row(measure.replace("_", " ").replace("f1", "F1"), *(_spelled(s[measure]) for s in scores.values()))
    Console().print(table)
    if changes:
        click.echo(
            "Pictures now right that were wrong: {mended}. Now wrong that were right: {broken}.".format(**changes)
        )


def _spelled(estimate: Estimate | None) -> str:
    return f"{estimate.percent:.2f} ({estimate.low:.2f} to {estimate.high:.2f})" if estimate else "not measured"
