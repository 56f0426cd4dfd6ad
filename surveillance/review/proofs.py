"""Items are too many for an entry each, and answers must not show in the trail, so it holds hashes of both."""

import hashlib
import json
from collections.abc import Iterator

from surveillance.review.models import Answer, Item, Sample

DRAWN = ("id", "procedure", "version", "analysis", "seconds", "flagged_chance", "unflagged_chance")


def digest_of_draw(sample: Sample) -> str:
    items = _items(sample, "drawn", "token", "event", "frame", "flagged")
    return _digest([list(sample.drawn.order_by("id").values_list(*DRAWN)), items])


def digest_of_results(sample: Sample) -> str:
    return _digest(_items(sample, "originals", "result"))


def seal_of(answer: Answer) -> str:
    """Salted, or the twenty possible answers could each be tried."""
    return _digest([answer.salt, answer.choice])


def check() -> Iterator[str]:
    for sample in Sample.objects.all():
        if digest_of_draw(sample) != sample.draw_sha256:
            yield f"The items of {sample} no longer match the hash in its entry."
        if sample.results_sha256 and digest_of_results(sample) != sample.results_sha256:
            yield f"The results of {sample} no longer match the hash in its entry."
    for answer in Answer.objects.iterator():
        if seal_of(answer) != answer.seal:
            yield f"{answer} no longer matches the seal in its entry."


def _items(sample: Sample, *fields: str) -> list[tuple[object, ...]]:
    return list(Item.objects.filter(drawn__sample=sample).order_by("id").values_list("id", *fields))


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()
