"""What `cadewatch analyze` and `cadewatch quality` print for a person, and the table for `compare`."""

from collections.abc import Mapping

from inference.batch import Procedure
from inference.errors import InputError
from inference.measurement import FPS
from inference.quality.instrument import QualityInstrument
from inference.quality.rating import Rating
from inference.quality.scales import Kind
from inference.quality.summary import QualitySummary
from inference.results import Result
from surveillance.tables.writing import Cell, to_csv

TABLE_HEADER = ("group", "procedure", "seconds", "frames", "boxes", "flagged_frames", "events", "instrument", "notes")
QUALITY_HEADER = ("objective", "cleansing", "adequate_frames", "adequate_flagged_frames", "quality_instrument")
MOST_STRETCHES = 5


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
    lines = list(rows.items())
    if quality := result.quality:
        lines += _quality_rows(quality, timed=True).items()
        if quality.means:
            bands = (f"{band.name} {_percent(band.fpd_percent)}" for band in quality.bands)
            lines.append(("FPD", f"in adequate frames {_percent(quality.adequate_fpd_percent)}; {', '.join(bands)}"))
    return _block(name, [*lines, *(("Warning", warning) for warning in result.warnings)])


def rating_as_text(rating: Rating) -> str:
    values, rows = rating.as_dict(), _quality_rows(rating.summary, timed=rating.is_timed)
    if rating.adequate is not None:
        word = "qualified" if rating.kind == Kind.CONFOCAL else "adequate"
        classes = [f"{name} {values[name]}" for name in ("cleaning", "expansion") if values[name]]
        rows = {"Verdict": "; ".join([word if rating.adequate else f"not {word}", *classes])} | rows
    return _block(str(rating.study.path), [*rows.items(), *(("Warning", each) for each in rating.warnings)])


def validation(instrument: QualityInstrument) -> str:
    return "\n".join(scorer.statement for scorer in instrument.scorers)


def _quality_rows(summary: QualitySummary, *, timed: bool) -> dict[str, str]:
    means = summary.means
    if means is None:
        return {"Quality": "not scored: no frame shows the inside of a patient"}
    parts = f"sharpness {means.blur:.1f}, illumination {means.illumination:.1f}, freedom from glare {means.glare:.1f}"
    rows = {"Objective": f"{means.objective:.2f} of 5 ({parts})"}
    if means.cleansing is not None:
        cover = f"bubbles {means.bubbles:.0%}, bile {means.bile:.0%}, debris {means.debris:.0%}"
        rows["Cleansing"] = f"{means.cleansing:.2f} of 5 ({cover})"
        if all(summary.thirds):
            thirds = (f"{third.cleansing:.2f}" if third and third.cleansing else "none" for third in summary.thirds)
            rows["Thirds"] = f"cleansing {', '.join(thirds)}"
    if summary.scored_frames > 1:
        minutes = f", {summary.adequate_minutes:.1f} minutes" * timed
        rows["Adequate"] = f"{summary.adequate_percent:.0f}% of {summary.scored_frames:,} frames{minutes}"
    if timed and summary.poor:
        listed = [f"{each.start_s:.1f} to {each.end_s:.1f} s ({each.reason})" for each in summary.poor]
        more = len(listed) - MOST_STRETCHES
        rows["Poor"] = ", ".join(listed[:MOST_STRETCHES]) + f" and {more} more" * (more > 0)
    return rows


def _percent(value: float | None) -> str:
    return "not measured" if value is None else f"{value:.2f}%"


def _block(name: str, lines: list[tuple[str, str]]) -> str:
    return "\n".join([name, *(f"  {label:<9} {text}" for label, text in lines)])


def table_csv(outcomes: Mapping[Procedure, Result | InputError]) -> bytes:
    scored = any(isinstance(outcome, Result) and outcome.quality for outcome in outcomes.values())
    rows = [
        (each.group, each.name, *_cells(outcome), *_quality_cells(outcome) * scored)
        for each, outcome in outcomes.items()
    ]
    return to_csv(TABLE_HEADER + QUALITY_HEADER * scored, rows)


def _quality_cells(outcome: Result | InputError) -> tuple[Cell, ...]:
    quality = outcome.quality if isinstance(outcome, Result) else None
    if quality is None or quality.covariates is None:
        return (None,) * len(QUALITY_HEADER)
    return *quality.covariates, quality.adequate_frames, quality.adequate_flagged_frames, quality.instrument.key[:12]


def _cells(outcome: Result | InputError) -> tuple[Cell, ...]:
    """A refused file keeps its row, with no measured frames, so that `compare` reports it as left out."""
    if isinstance(outcome, InputError):
        return None, 0, None, 0, None, None, f"Not measured: the file {outcome.cause}."
    summary = outcome.summary
    counts = (summary.measured_frames, len(summary.boxes), summary.flagged_frames, len(summary.events))
    seconds = round(summary.measured_s, 2) or None
    return seconds, *counts, outcome.measurement.instrument.key[:12], " ".join(outcome.warnings)
