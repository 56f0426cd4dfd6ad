"""A measured procedure as the plain values that scripts and tables take."""

from dataclasses import asdict, dataclass
from typing import Any

from inference.geometry import runs
from inference.measurement import FPS, Measurement
from inference.quality.summary import QualitySummary
from inference.summary import Summary


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    summary: Summary
    quality: QualitySummary | None = None

    @property
    def warnings(self) -> list[str]:
        off = self.summary.switched_off_frames
        note = [f"The device's permanent graphics were absent for {off / FPS:.1f} s, not measured."] if off else []
        return [*self.measurement.warnings, *note]

    def as_dict(self) -> dict[str, Any]:
        """What `cadewatch analyze --json` prints."""
        measurement, summary = self.measurement, self.summary
        return {
            "frames": summary.frames,
            "measured_frames": summary.measured_frames,
            "flagged_frames": summary.flagged_frames,
            "boxes": len(summary.boxes),
            "fpd_percent": summary.fpd_percent,
            "flagged_frames_per_minute": summary.per_minute(summary.flagged_frames),
            "no_signal_frames": summary.no_signal_frames,
            "outside_frames": summary.outside_frames,
            "switched_off_frames": summary.switched_off_frames,
            "frozen_frames": summary.frozen_frames,
            "events": [
                {"start_s": event.start_s, "end_s": event.end_s, "duration_s": event.duration_s}
                for event in summary.events
            ],
            "events_by_duration": [
                {"at_least_s": least, "events": count, "per_minute": summary.per_minute(count)}
                for least, count in summary.events_by_duration().items()
            ],
            "markers": [asdict(marker) for marker in measurement.markers],
            "graphics": _stretches(runs(measurement.graphics)),
            "frozen": _stretches(runs(measurement.frozen)),
            "pictures": [{"start_s": scene.first_frame / FPS, "box": scene.picture} for scene in measurement.scenes],
            "screening": asdict(measurement.screening),
            "instrument": {"key": measurement.instrument.key, **asdict(measurement.instrument)},
            "warnings": self.warnings,
        } | ({"quality": self.quality.as_dict()} if self.quality else {})

    def boxes_csv(self) -> str:
        rows = (
            "{},{:.1f},{:.1f},{:.1f},{:.1f},{:.3f}\n".format(frame, *box, confidence)
            for frame, box, confidence in self.summary.boxes.tolist()
        )
        return "frame,x1,y1,x2,y2,confidence\n" + "".join(rows)


def _stretches(spans: list[tuple[int, int]]) -> list[dict[str, float]]:
    return [{"start_s": start / FPS, "end_s": end / FPS} for start, end in spans]
