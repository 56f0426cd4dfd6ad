"""`cadewatch quality`."""

import json
from pathlib import Path

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.errors import InputError
from inference.quality.scales import Kind


@click.command()
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice([kind.value for kind in Kind]), default=Kind.COLON.value)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, in the order given.")
@click.option(
    "--model",
    "folders",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="A model from `cadewatch train --task`, in place of that task's built-in scorer. Repeat it for other tasks.",
)
def command(paths: tuple[Path, ...], kind: str, as_json: bool, folders: tuple[Path, ...]) -> None:
    """Score the image quality of stills, folders of frames and videos."""
    from cadewatch import readout
    from inference.quality.instrument import quality_instrument
    from inference.quality.models import QualityModel
    from inference.quality.rating import rate
    from inference.video.studies import find_studies

    ratings, refused = [], []
    with refusing(InputError):
        models = [QualityModel(folder) for folder in folders]
        instrument = quality_instrument(models, Kind(kind))
        for study in find_studies(paths):
            try:
                with progress_bar(f"Scoring {study.path.name}") as progress:
                    ratings.append(rate(study, Kind(kind), models, progress))
            except InputError as error:
                refused.append(str(error))  # one bad file must not cost the time spent on the others
    if ratings and as_json:
        click.echo(json.dumps([rating.as_dict() for rating in ratings], indent=1))
    elif ratings:
        click.echo("\n\n".join([*map(readout.rating_as_text, ratings), readout.validation(instrument)]))
    if refused:
        raise click.UsageError("; ".join(refused))
