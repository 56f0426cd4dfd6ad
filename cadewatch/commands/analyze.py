"""`cadewatch analyze`."""

import json
import re
from pathlib import Path
from typing import Any

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.errors import InputError

Output = click.Path(dir_okay=False, path_type=Path)


def seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)s?", text):
        raise click.BadParameter(f"{text!r} is no time: give seconds, m:ss or h:mm:ss")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.removesuffix("s").split(":"))))


@click.command()
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON: an object for one procedure, a list for several.")
@click.option("--boxes", type=Output, metavar="OUT.csv", help="Write every box, by frame.")
@click.option("--annotated", type=Output, metavar="OUT.mp4", help="Write the video with the found boxes drawn on it.")
@click.option("--table", type=Output, metavar="OUT.csv", help="Write a table for `compare`, with a group a folder.")
@click.option("--from", "start_s", type=seconds, metavar="T", help="Count from this time: seconds, m:ss or h:mm:ss.")
@click.option("--to", "end_s", type=seconds, metavar="T", help="Count up to this time.")
@click.option("--parts", is_flag=True, help="The files are the parts of one procedure, in the order given.")
@click.option(
    "--draws-graphics", is_flag=True, help="The device draws permanent graphics: leave out time without them."
)
@click.option("--model", type=click.Path(path_type=Path), metavar="FOLDER", help="Use weights from `cadewatch train`.")
@click.option("--quality", is_flag=True, help="Score image quality too, and give FPD for adequate frames and by band.")
@click.option(
    "--quality-model",
    "quality_folders",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Score quality with this model from `cadewatch train --task`. Repeat it for other tasks.",
)
@click.option("--full-pass", is_flag=True, help="Send every frame to the detector, not only those the screen picks.")
@click.option("--threads", type=click.IntRange(1, 64), help="Decoder threads.")
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    boxes: Path | None,
    annotated: Path | None,
    table: Path | None,
    start_s: float | None,
    end_s: float | None,
    parts: bool,
    draws_graphics: bool,
    model: Path | None,
    quality: bool,
    quality_folders: tuple[Path, ...],
    full_pass: bool,
    threads: int | None,
) -> None:
    """Measure false-positive detection in videos or stills."""
    import inference
    from cadewatch import readout
    from inference.batch import Procedure
    from inference.summary import frames_of_span

    def measure(procedure: Procedure) -> inference.Result:
        if procedure.doubt:
            raise InputError(procedure.files[0], procedure.doubt)
        with progress_bar(f"Analysing {procedure.name}") as progress:
            how: dict[str, Any] = {"model": weights, "full_pass": full_pass, "threads": threads, "progress": progress}
            if quality or scorers:
                found, scores = inference.analyze_with_quality(procedure.files, quality_models=scorers, **how)
            else:
                found, scores = inference.analyze(procedure.files, **how), None
        span = frames_of_span(found.frames, start_s, end_s)
        if not span:
            raise InputError(procedure.files[0], f"has no frame in that span: it has {found.frames} at 30 a second")
        result = inference.Result(
            found,
            inference.summarize(found, start_s, end_s, draws_graphics=draws_graphics),
            inference.summarize_quality(scores, found, start_s, end_s, draws_graphics=draws_graphics)
            if scores
            else None,
        )
        if boxes:
            boxes.write_text(result.boxes_csv())
        if annotated:
            with progress_bar(f"Writing {annotated.name}") as progress:
                inference.write_annotated(procedure.files, found, annotated, span, progress=progress)
        return result

    if end_s is not None and end_s <= (start_s or 0):
        raise click.UsageError("--to must be later than --from")
    single = parts or (len(paths) == 1 and not paths[0].is_dir())
    if not single and (boxes or annotated):
        raise click.UsageError("--boxes and --annotated take one file, or the --parts of one procedure")
    with refusing(InputError):
        whole = Procedure(paths[0].resolve().parent.name, paths[0].name, paths)
        procedures = [whole] if single else inference.find_procedures(paths)
        _check_outputs([boxes, annotated, table], [file for procedure in procedures for file in procedure.files])
        weights = inference.Model(model) if model else None
        scorers = [inference.QualityModel(folder) for folder in quality_folders]
        inference.quality_instrument(scorers)
        outcomes: dict[Procedure, inference.Result | InputError] = {}
        for procedure in procedures:
            try:
                outcomes[procedure] = measure(procedure)
            except InputError as error:
                if single:
                    raise
                outcomes[procedure] = error  # one bad file must not cost the hours spent on the others
        if table:
            table.write_bytes(readout.table_csv(outcomes))
    results = {each: result for each, result in outcomes.items() if not isinstance(result, InputError)}
    if as_json:
        objects = [
            {"file": str(each.files[0]), "group": each.group} | result.as_dict() for each, result in results.items()
        ]
        click.echo(json.dumps(objects[0] if single else objects, indent=1))
    else:
        blocks = [readout.as_text(str(each.files[0]), result) for each, result in results.items()]
        validated = {readout.validation(result.quality.instrument) for result in results.values() if result.quality}
        click.echo("\n\n".join([*blocks, *validated]))
    if refused := [str(outcome) for outcome in outcomes.values() if isinstance(outcome, InputError)]:
        raise click.UsageError("; ".join(refused))


def _check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Before the long part, and so that no recording is overwritten."""
    taken = [path.resolve() for path in inputs]
    for output in filter(None, outputs):
        if not output.parent.is_dir():
            raise InputError(output, "cannot be written: its folder does not exist")
        if output.resolve() in taken:
            raise InputError(output, "is already an input or output of this command, and would be overwritten")
        taken.append(output.resolve())
