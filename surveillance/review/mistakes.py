"""The detector's confirmed mistakes, as folders that `cadewatch label import` takes."""

import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import QuerySet
from django.http import FileResponse, Http404

from audit import trail
from inference.errors import InputError
from surveillance.analyses.models import Analysis
from surveillance.analyses.results import measurement_of
from surveillance.intake import store
from surveillance.review.choices import BOX
from surveillance.review.models import Item, Sample
from surveillance.stats.causes import NO_BOX


class Mistake(models.TextChoices):
    """Apart, since a missed box must first be drawn: imported as it is, its picture would teach the miss."""

    FALSE = "false", "false boxes"
    MISSED = "missed", "missed boxes"


def mistakes_in(sample: Sample, mistake: str) -> QuerySet[Item]:
    wrong = {"flagged": True, "result": NO_BOX} if mistake == Mistake.FALSE else {"flagged": False, "result": BOX}
    return sample.items().filter(**wrong, drawn__analysis__video__erased_at=None)


def export_mistakes(sample: Sample, mistake: str) -> FileResponse:
    """A ZIP of pictures in their own colours, cropped and named as `cadewatch label pick` does it."""
    if mistake not in Mistake.values:
        raise Http404
    by_analysis = defaultdict(list)
    for item in mistakes_in(sample, mistake).select_related("drawn"):
        by_analysis[item.drawn.analysis_id].append(item)
    name = f"review-{sample.pk}-{mistake}-boxes"
    with TemporaryDirectory(prefix="recording-", dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        folder = Path(scratch, name)
        count = sum(_export(Analysis.objects.get(pk=pk), items, folder) for pk, items in by_analysis.items())
        if not count:
            raise ValidationError(f"{sample} has no {Mistake(mistake).label} to teach from whose video is still kept.")
        archive = Path(shutil.make_archive(str(folder), "zip", scratch, name)).open("rb")  # noqa: SIM115
    trail.record("exported", sample, after={"pictures": count, "of": Mistake(mistake).label})
    return FileResponse(archive, as_attachment=True, filename=f"{name}.zip")


def _export(analysis: Analysis, items: list[Item], folder: Path) -> int:
    from inference.teaching import picking

    measurement, parts = measurement_of(analysis), analysis.video.parts()[: len(analysis.recordings)]
    # Of an event's frame only that one box was judged, so beside another the picture is no sure negative.
    frames = sorted(
        {one.frame for one in items if not one.event_id or sum(measurement.boxes["frame"] == one.frame) == 1}
    )
    if not frames or [part.sha256 for part in parts] != analysis.recordings:
        return 0
    try:
        with store.local_paths(parts) as paths:
            picking.export(picking.Recording.measured(paths, measurement), frames, folder, with_boxes=False)
    except (InputError, OSError):
        raise ValidationError(f"The video of procedure {items[0].drawn.procedure_id} cannot be read.") from None
    return len(frames)
