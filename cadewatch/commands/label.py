"""`cadewatch label`: the steps of active learning that come before training."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.errors import InputError

Existing = click.Path(exists=True, path_type=Path)
Target = click.Path(file_okay=False, path_type=Path)


def pseudonym(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]{1,40}", text):
        raise click.BadParameter("a pseudonym is up to 40 letters, digits and hyphens")
    return text


def frame_numbers(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,7}(-\d{1,7})?(, ?\d{1,7}(-\d{1,7})?)*", text):
        raise click.BadParameter(f"{text!r} is no list of frames such as 12,40-45")
    spans = [sorted(map(int, span.split("-"))) for span in text.split(",")]
    return sorted({frame for span in spans for frame in range(span[0], span[-1] + 1)})


patient_option = click.option("--patient", type=pseudonym, help="One pseudonym for all of these recordings.")


@click.group()
def command() -> None:
    """Pick frames to label, and keep the labelled set."""


@command.command()
@click.argument("recordings", nargs=-1, required=True, type=Existing)
@click.option("--out", required=True, type=Target, help="A new folder for the pictures and labels.")
@click.option("--count", type=click.IntRange(1), default=100, help="Frames to pick, at most.")
@click.option("--random", "seed", type=click.IntRange(0), metavar="SEED", help="Pick at random, as for a held-out set.")
@click.option("--model", type=Existing, help="Weights other than the shipped ones.")
@patient_option
def pick(
    recordings: tuple[Path, ...], out: Path, count: int, seed: int | None, model: Path | None, patient: str | None
) -> None:
    """Export the most uncertain frames, with the model's boxes to correct."""
    from inference.batch import find_procedures
    from inference.overlay.model import SHIPPED, Model
    from inference.teaching import picking

    with refusing(InputError), progress_bar("Picking frames") as progress:
        if out.exists() and any(out.iterdir()):
            raise InputError(out, "is not empty, and labels in it could be overwritten")
        weights, procedures = Model(model or SHIPPED), find_procedures(recordings)
        candidates: list[picking.Scored] = []
        for done, procedure in enumerate(procedures, 1):
            candidates += picking.score(picking.Recording.of(procedure.files, weights, patient), weights)
            progress(done / len(procedures))
        picked = picking.pick(candidates, count, seed=seed)
        for recording, frames in picked.items():
            picking.export(recording, frames, out)
    click.echo(f"Picked {sum(map(len, picked.values()))} frames from {len(picked)} recordings into {out}.")


@command.command("import")
@click.argument("source", type=Existing)
@click.argument("labelled_set", type=Target)
@click.option("--side", type=click.Choice(["train", "held-out"]), help="By default a quarter of patients are held out.")
def import_(source: Path, labelled_set: Path, side: str | None) -> None:
    """Add corrected pictures and labels, in YOLO's format, to a labelled set."""
    from inference.teaching.dataset import HELD_OUT, TRAIN, import_labels

    with refusing(InputError):
        dataset = import_labels(source, labelled_set, side and (TRAIN if side == "train" else HELD_OUT))
    negatives = sum(not example.boxes for example in dataset.train)
    click.echo(f"{len(dataset.train)} pictures to train on, {negatives} with no box; {len(dataset.held_out)} held out.")


@command.command()
@click.argument("recording", type=Existing)
@click.argument("labelled_set", type=Target)
@click.option("--frames", required=True, type=frame_numbers, metavar="12,40-45", help="Frames that have no alert.")
@patient_option
@click.pass_context
def mistakes(
    context: click.Context, recording: Path, labelled_set: Path, frames: list[int], patient: str | None
) -> None:
    """Add frames that were flagged by mistake, as hard negatives."""
    from inference.overlay.model import Model
    from inference.teaching import picking

    with refusing(InputError), TemporaryDirectory() as scratch:
        picking.export(picking.Recording.of([recording], Model(), patient), frames, Path(scratch), with_boxes=False)
        context.invoke(import_, source=Path(scratch), labelled_set=labelled_set, side="train")
