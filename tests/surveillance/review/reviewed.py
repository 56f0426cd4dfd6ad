"""Samples taken through review by the real use cases, with invented answers and no video."""

from collections import defaultdict
from itertools import cycle

from audit.context import acting_as
from surveillance.review import sheets
from surveillance.review.answering import give_answer, hand_in
from surveillance.review.drawing import draw_sample


def items_of(sample):
    return list(sample.items().select_related("drawn").order_by("id"))


def answer_all(assignment, choose):
    """Answers `choose(item)` to every item, and hands in."""
    with acting_as(assignment.reviewer):
        for item in items_of(assignment.sample):
            give_answer(assignment, item, choose(item))
        hand_in(assignment)
    assignment.sample.refresh_from_db()


def agree(assignment):
    hand_in(assignment, consensus=True, revision=sheets.consensus_answers(assignment.sample).count())
    assignment.sample.refresh_from_db()


def reviewed_causes(make_user, causes, *, reviewers=1, **options):
    """`causes` gives each version a list of answers, which go round its events. The reviewers all agree."""
    people = [make_user("reviewer") for _ in range(reviewers)]
    sample = draw_sample(make_user("officer"), "causes", list(causes), people, **{"seed": 1, **options})
    for assignment in sample.assignments.all():
        turns = {version.pk: cycle(answers) for version, answers in causes.items()}
        answer_all(assignment, lambda item, turns=turns: next(turns[item.drawn.version_id]))
    return sample


def reviewed_frames(make_user, versions, *, false=None, missed=None, **options):
    """`false` and `missed` give, by version, how many of its flagged and of its unflagged frames were wrong."""
    options = {"seed": 1, "size": 50, **options}
    sample = draw_sample(make_user("officer"), "frames", versions, [make_user("reviewer")], **options)
    by_kind = defaultdict(list)
    for item in items_of(sample):
        by_kind[item.drawn.version, item.flagged].append(item.pk)
    wrong = set()
    for flagged, counts in ((True, false), (False, missed)):
        for version, count in (counts or {}).items():
            ids = by_kind[version, flagged]
            wrong |= {ids[number * len(ids) // count] for number in range(count)}
    answer_all(sample.assignments.get(), lambda item: "box" if item.flagged != (item.pk in wrong) else "no_box")
    return sample
