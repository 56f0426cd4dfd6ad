"""`cadewatch confocal`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.errors import InputError


@click.command()
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--model",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="From `cadewatch train --task confocal`. No weights are shipped.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, in the order given, with every frame.")
def command(paths: tuple[Path, ...], model: Path, as_json: bool) -> None:
    """Read confocal videos or frames with a site's own reference reader. It is for audit, not for diagnosis."""
    from inference.confocal.reader import Reader, diagnosis_of
    from inference.video.studies import find_studies

    with refusing(InputError):
        reader, readings = Reader(model), []
        networks = {name: {"sha256": each.sha256, **asdict(each.card)} for name, each in reader.networks.items()}
        for study in find_studies(paths):
            with progress_bar(f"Reading {study.path.name}") as progress:
                readings.append((study, reader.read(study, progress)))
    if as_json:
        objects = [
            {
                "file": str(study.path),
                "diagnosis": diagnosis_of(reading.chance),
                "neoplasm_probability": reading.chance,
                "frames": [{"diagnosis": diagnosis_of(each), "neoplasm_probability": each} for each in reading.frames],
                "networks": networks,
            }
            for study, reading in readings
        ]
        click.echo(json.dumps(objects, indent=1))
        return
    for study, reading in readings:
        qualified = f"{sum(each is not None for each in reading.frames)} of {len(reading.frames)} frames qualified"
        chance = "" if reading.chance is None else f", probability of neoplasm {reading.chance:.2f}"
        click.echo(f"{study.path}: {diagnosis_of(reading.chance) or 'no diagnosis'}{chance} ({qualified})")
    tested = "; ".join(f"{name} {each.card.agreement}" for name, each in reader.networks.items())
    click.echo(f"\nFor audit, not for diagnosis. Checked only on its own held-out patients: {tested}.")
