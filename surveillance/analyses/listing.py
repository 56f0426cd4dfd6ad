"""Procedures as rows: in lists, in the inbox and in exports."""

from collections.abc import Iterator

from django.db.models import Prefetch, QuerySet
from django.http import FileResponse

from inference.quality.summary import BANDS
from surveillance.analyses import active
from surveillance.analyses.models import EVENT_COLUMNS, JobState, Span, Tally
from surveillance.analyses.timeline import clock
from surveillance.intake.models import Procedure, Video
from surveillance.intake.standing import REMEDIES
from surveillance.pages.exports import export_table
from surveillance.pages.lists import Column, itself
from surveillance.pages.values import Badge
from surveillance.registry.columns import placed
from surveillance.registry.models import Deployment, Room, SoftwareVersion

EXPORTED_FACTS = ("polyp_free", "polyp_free_basis", "endoscopist", "bowel_prep")
EXPORTED_COUNTS = ("frames", "flagged_frames", "seconds", "boxes", *EVENT_COLUMNS.values(), "switched_off_frames")
EXPORTED_QUALITY = (
    *("objective", "cleansing", "scored_frames", "adequate_percent", "adequate_fpd_percent"),
    *(f"{kind}_{count}" for kind in ("adequate", *BANDS) for count in ("frames", "flagged_frames")),
)


def listed() -> QuerySet[Procedure]:
    """With all that a row shows. Its `tallies` are the current ones.

    Nothing is joined, because a late page would pay for the joins of every row before it.
    """
    return Procedure.objects.prefetch_related(
        Prefetch("tallies", Tally.objects.filter(current=True).select_related("instrument")),
        Prefetch("room", Room.objects.select_related("site")),
        Prefetch("deployment", Deployment.objects.select_related("version__product", "unit__product")),
        Prefetch("video", Video.objects.select_related("source", "job")),
        Prefetch("replay_version", SoftwareVersion.objects.select_related("product")),
    )


def tally_of(procedure: Procedure, span: Span = Span.WHOLE) -> Tally | None:
    return next((tally for tally in procedure.tallies.all() if tally.span == span), None)


def standing_of(procedure: Procedure) -> Badge:
    if not procedure.exclusion:
        return Badge("Counts", "good")
    return Badge(procedure.get_exclusion_display(), "warning" if procedure.exclusion in REMEDIES else "neutral")


def cause_of(procedure: Procedure) -> str:
    """What went wrong with its file or its analysis, as a sentence."""
    video = procedure.video
    job = getattr(video, "job", None)
    if video and video.damage:
        return f"The file {video.damage}."
    if job is None or not job.cause:
        return ""
    if job.state == JobState.DAMAGED:
        return f"The file {job.cause}."
    return f"Attempt {max(1, job.attempts)} ended: {job.cause}."


def percent(tally: Tally | None) -> str:
    return f"{tally.fpd_percent:.2f}%" if tally and tally.fpd_percent is not None else ""


PLACE = [
    Column("Procedure", itself),
    Column("Started", "local_start"),
    Column("Room", lambda one: placed(one.room)),
    Column("Length", lambda one: clock(round(one.duration_s)) if one.duration_s else "", numeric=True),
]
COLUMNS = [
    *PLACE,
    Column("Version", "version"),
    Column("FPD, whole examination", lambda one: percent(tally_of(one)), numeric=True),
    Column("Standing", standing_of),
]


def export_procedures(procedures: QuerySet[Procedure], suffix: str) -> FileResponse:
    """A row for each span that a procedure was counted over, or one with no counts. Quality is by the scorer in use."""
    scorer_key = active.scorer_key()
    measured = ["span", "instrument", *EXPORTED_COUNTS, "fpd_percent", "scorer", *EXPORTED_QUALITY]

    def figures(tally: Tally) -> list[object]:
        counts = [tally.span, tally.instrument.name, *(getattr(tally, name) for name in EXPORTED_COUNTS)]
        quality = next((one for one in tally.qualities.all() if one.scorer.key == scorer_key), None)
        scores = [quality and getattr(quality, name) for name in EXPORTED_QUALITY]
        return [*counts, tally.fpd_percent, quality and quality.scorer.name, *scores]

    def rows() -> Iterator[list[object]]:
        for one in procedures.prefetch_related("tallies__qualities__scorer").iterator(2000):
            ran = [str(one.deployment.version), one.deployment.unit.serial_number] if one.deployment else [None, None]
            facts = [one.pk, one.room.site.name, one.room.name, one.local_start, *ran]
            facts += [one.get_exclusion_display(), *(getattr(one, name) for name in EXPORTED_FACTS)]
            counts = [figures(tally) for tally in one.tallies.all()] or [[None] * len(measured)]
            yield from ([*facts, *counted] for counted in counts)

    header = ["procedure", "site", "room", "started", "version", "unit", "excluded", *EXPORTED_FACTS]
    return export_table("procedures", suffix, [*header, *measured], rows())
