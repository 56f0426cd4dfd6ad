"""What `cadewatch analyze` prints for a person, and its table."""

from collections.abc import Mapping

from inference.batch import Procedure
from inference.errors import InputError
from inference.measurement import FPS
from inference.results import Result
from surveillance.tables.writing import Cell, to_csv

TABLE_HEADER = ("group", "procedure", "seconds", "frames", "boxes", "flagged_frames", "events", "instrument", "notes")


def as_text(name: str, result: Result) -> str:
    measurement, summary, screening = result.measurement, result.summary, result.measurement.screening
    rows = {"FPD": "not measured"}
    if summary.fpd_percent is not None:
        events = summary.events_by_duration()
        rows = {
            "FPD": f"{summary.fpd_percent:.2f}% ({summary.flagged_frames:,} of {summary.measured_frames:,} frames)",
            "Boxes": f"{len(summary.boxes):,}",
            "Events": f"{events.pop(0):,} ({summary.per_minute(len(summary.events)):.1f} a minute); "
            + ", ".join(f"{count} of {least:g} s or more" for least, count in events.items()),
        }
    graphics_s = measurement.graphics.sum() / FPS
    rows |= {
        "Measured": f"{summary.measured_s:.1f} s of {summary.frames / FPS:.1f} s",
        "Markers": ", ".join(f"{marker.colour} {marker.shape}" for marker in measurement.markers) or "none seen",
        "Graphics": f"on screen for {graphics_s:.1f} s" if graphics_s else "none seen; the device's on-time is unknown",
        "Screen": "not relied on: every picture went through the detector"
        if screening.full_pass
        else f"picked {screening.picked:,}; missed a box on {screening.missed} of {screening.sampled} others sampled",
    }
    lines = [*rows.items(), *(("Warning", warning) for warning in result.warnings)]
    return "\n".join([name, *(f"  {label:<9} {text}" for label, text in lines)])


def table_csv(outcomes: Mapping[Procedure, Result | InputError]) -> bytes:
    return to_csv(TABLE_HEADER, [(each.group, each.name, *_cells(outcome)) for each, outcome in outcomes.items()])


def _cells(outcome: Result | InputError) -> tuple[Cell, ...]:
    """A refused file keeps its row, with no measured frames, so that `compare` reports it as left out."""
    if isinstance(outcome, InputError):
        return None, 0, None, 0, None, None, f"Not measured: the file {outcome.cause}."
    summary = outcome.summary
    counts = (summary.measured_frames, len(summary.boxes), summary.flagged_frames, len(summary.events))
    seconds = round(summary.measured_s, 2) or None
    return seconds, *counts, outcome.measurement.instrument.key[:12], " ".join(outcome.warnings)
