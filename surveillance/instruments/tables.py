"""A trial's result, as rows and sentences."""

from collections.abc import Iterable
from typing import Any

from django.urls import reverse

from inference.measurement import FPS
from surveillance.analyses.timeline import clock
from surveillance.instruments.agreement import MEASURES, SIDES, Figures
from surveillance.instruments.models import ModelTask, Trial, TrialCase
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table
from surveillance.pages.values import Badge

SIDE_NAMES = {"current": "in use", "candidate": "this model"}


def summary_of(trial: Trial) -> str:
    if (result := trial.result) is None:
        return ""
    frames, compared, failed = result["frames"], result["compared"], result["failed"]
    verb = "flagged" if trial.model.task == ModelTask.DETECTOR else "found adequate"
    sentences = [f"{failed} of {compared + failed} recordings could not be compared."] if failed else []
    if compared:
        sentences.append(
            f"On {compared} recording{'s' * (compared != 1)}, both {verb} {frames['both']:,} frames, the instrument in"
            f" use alone {frames['current_only']:,}, and this model alone {frames['candidate_only']:,}."
        )
    if (seen := result["reviewed"]) and seen["boxed"] + seen["clear"]:
        sentences.append(
            f"Of {seen['boxed']:,} reviewed frames with a box, the instrument in use misses {seen['current_missed']:,}"
            f" and this model {seen['candidate_missed']:,}; of {seen['clear']:,} without, they flag"
            f" {seen['current_false']:,} and {seen['candidate_false']:,}."
        )
    elif compared:
        sentences.append("Agreement does not say which is right: look at the pictures where they differ.")
    return " ".join(sentences)


def by_version(result: Figures) -> Table:
    rows = [
        {**one, "measure": label, **{side: one[side][name] for side in SIDES}}
        for one in result["versions"]
        for name, label in MEASURES.items()
        if name in one["current"]
    ]
    columns = [
        Column("Version", lambda row: row["version"]),
        Column("Procedures", lambda row: row["procedures"], numeric=True),
        Column("Mean", lambda row: row["measure"]),
        Column("In use", lambda row: _figure(row["current"]), numeric=True),
        Column("This model", lambda row: _figure(row["candidate"]), numeric=True),
    ]
    return Table(columns, rows, "No recording could be compared.")


def by_case(trial: Trial, cases: Iterable[TrialCase]) -> Table:
    name = "fpd_percent" if trial.model.task == ModelTask.DETECTOR else "adequate_percent"

    def side_column(side: str) -> Column:
        heading = f"{MEASURES[name]}, {SIDE_NAMES[side]}"
        return Column(heading, lambda case: case.figures and _figure(case.figures[side][name]), numeric=True)

    columns = [Column("Procedure", "procedure"), Column("Version", "version"), *map(side_column, SIDES)]
    return Table([*columns, Column("Longest disagreements", _disagreements)], cases)


def _figure(value: float | None) -> str:
    return "Not measured" if value is None else f"{value:,.2f}"


def _disagreements(case: TrialCase) -> object:
    if not case.figures:
        return Badge("Waiting") if case.due_at else f"Not compared: {case.cause}."

    def link(one: dict[str, Any]) -> Link:
        at_s = max(0, (one["frame"] + 0.5) / FPS - case.procedure.start_s)
        label = f"{clock(at_s)}, {SIDE_NAMES[one['only']]} alone for {one['seconds']:g} s"
        return Link(label, f"{reverse('analyses:still', args=[case.procedure_id])}?at={at_s:.3f}")

    return [link(one) for one in case.figures["disagreements"]] or "None"
