"""`cadewatch evaluate`."""

from pathlib import Path

import click

from cadewatch.cli import refusing
from inference.errors import InputError

Folder = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("labels", type=Folder)
@click.option("--model", type=Folder, help="Score these weights beside the ones before them.")
@click.option("--before", type=Folder, help="The weights before, where they are not the shipped ones.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(labels: Path, model: Path | None, before: Path | None, as_json: bool) -> None:
    """Score the detector on held-out pictures, labelled in YOLO's format."""
    from cadewatch.scorecard import print_scores
    from inference.overlay.model import Model
    from inference.teaching.dataset import held_out_in

    with refusing(InputError):
        models = {"before": Model(before)} if before else {"shipped": Model()}
        print_scores(held_out_in(labels), models | ({"new": Model(model)} if model else {}), as_json)
