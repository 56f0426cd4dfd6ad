"""Which of the site's procedures a model is tried on."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Protocol

from django.db.models import QuerySet

from surveillance.analyses.active import Outfit
from surveillance.analyses.models import Span, Tally
from surveillance.instruments.models import ModelTask, RegisteredModel
from surveillance.intake import store
from surveillance.intake.models import Video


class ReviewedFrame(Protocol):
    @property
    def procedure_id(self) -> int: ...
    @property
    def frame(self) -> int: ...
    @property
    def has_box(self) -> bool: ...


frame_sources: list[Callable[[], Iterable[ReviewedFrame]]] = []
"""Each gives frames on which reviewers have said whether the device drew a box."""


def reviewed_frames() -> dict[int, dict[int, bool]]:
    """By procedure, then by frame."""
    found = defaultdict[int, dict[int, bool]](dict)
    for one in chain.from_iterable(source() for source in frame_sources):
        found[one.procedure_id][one.frame] = one.has_box
    return dict(found)


def draw(model: RegisteredModel, outfit: Outfit, size: int, seed: int) -> list[Tally]:
    """As evenly as can be over software versions, each of which may draw its own marker.

    For a detector, procedures with reviewed frames go first. None is one that the model was taught on.
    """
    rows = list(_measured(model, outfit).values_list("pk", "procedure_id", "procedure__deployment__version_id"))
    random.Random(seed).shuffle(rows)
    reviewed = reviewed_frames() if model.task == ModelTask.DETECTOR else {}
    by_version = defaultdict[int | None, list[int]](list)
    for pk, _, version in sorted(rows, key=lambda row: row[1] not in reviewed):
        by_version[version].append(pk)
    in_turn = (pk for pk in chain.from_iterable(zip_longest(*by_version.values())) if pk is not None)
    return list(islice(_untaught(in_turn, model, size), size))


def _measured(model: RegisteredModel, outfit: Outfit) -> QuerySet[Tally]:
    kept = Tally.objects.filter(procedure__video__erased_at=None, procedure__set_aside=False, span=Span.WHOLE)
    tallies = kept.filter(current=True, instrument__key=outfit.detector.key).order_by("pk")
    return tallies if model.task == ModelTask.DETECTOR else tallies.filter(qualities__scorer__key=outfit.scorer.key)


def _untaught(ids: Iterator[int], model: RegisteredModel, batch: int) -> Iterator[Tally]:
    related = ("video", "deployment__version__product", "replay_version__product")
    while chosen := list(islice(ids, batch)):
        tallies = Tally.objects.select_related(*(f"procedure__{name}" for name in related)).in_bulk(chosen)
        for tally in (tallies[pk] for pk in chosen if pk in tallies):
            video = tally.procedure.video
            if video and not (model.taught_on and _pseudonym(video) in model.taught_on):
                yield tally


def _pseudonym(video: Video) -> str | None:
    from inference.teaching.picking import key_of

    try:
        return key_of(store.seekable_paths(video.parts()[:1])[0])
    except OSError:
        return None  # The trial then says that its file could not be read.
