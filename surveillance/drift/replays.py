"""The same videos through two versions: which recordings make a pair."""

from collections import Counter
from dataclasses import replace

from django.db.models import Q, QuerySet

from surveillance.analyses.counts import Counts, ProcedureCounts, counts_of
from surveillance.drift.questions import Question, Side
from surveillance.intake.models import Exclusion, PolypFree, Procedure

NO_PARTNER = "Its video does not count under the other version"
ORIGINAL_OUT = "Its original is not known to be polyp-free, or is set aside"
# An original only has to vouch for what its video shows. It may have been recorded with no device at all.
VOUCHES = (
    "",
    Exclusion.UNKNOWN_TIME,
    Exclusion.UNKNOWN_VERSION,
    Exclusion.NOTHING_MEASURED,
    Exclusion.ERASED,
    Exclusion.FAILED,
    Exclusion.PENDING,
)


def runs_of(side: Side, other: Side) -> QuerySet[Procedure]:
    """The version's run of each video that was replayed through either: its replay if it has one, else the original."""
    procedures = Procedure.objects.order_by()
    here = Q(room__site=side.site, replay_of__room__site=side.site) if side.site else Q()
    replays = procedures.filter(here, set_aside=False, replay_of__isnull=False)
    own = replays.filter(replay_version=side.version)
    wanted = replays.filter(replay_version=other.version).exclude(replay_of__in=own.values("replay_of"))
    originals = procedures.filter(pk__in=wanted.values("replay_of"), deployment__version=side.version)
    # An OR of the two would make the database read every procedure.
    return Procedure.objects.filter(pk__in=own.values("pk").union(originals.values("pk")))


def paired_counts(question: Question) -> tuple[Counts, Counts]:
    """The two sides' procedures match by position."""
    first, first_videos = _by_video(question, question.first, question.second)
    second, second_videos = _by_video(question, question.second, question.first)
    shared = sorted(first_videos.keys() & second_videos.keys())
    return _only(first, first_videos, shared), _only(second, second_videos, shared)


def _by_video(question: Question, side: Side, other: Side) -> tuple[Counts, dict[int, ProcedureCounts]]:
    runs, key = runs_of(side, other), question.instrument.key if question.instrument else None
    counts = counts_of(runs, question.span, instrument=key, despite=[Exclusion.REPLAY])
    vouched = Q(replay_of=None) | Q(replay_of__polyp_free=PolypFree.YES, replay_of__exclusion__in=VOUCHES)
    videos = {pk: original or pk for pk, original in runs.filter(vouched).values_list("pk", "replay_of")}
    return counts, {videos[one.procedure_id]: one for one in counts.procedures if one.procedure_id in videos}


def _only(counts: Counts, by_video: dict[int, ProcedureCounts], shared: list[int]) -> Counts:
    kept = tuple(by_video[video] for video in shared)
    left = Counter({ORIGINAL_OUT: len(counts.procedures) - len(by_video), NO_PARTNER: len(by_video) - len(kept)})
    instruments = {one.instrument: counts.instruments[one.instrument] for one in kept}
    return replace(counts, procedures=kept, excluded=dict(left + Counter(counts.excluded)), instruments=instruments)
