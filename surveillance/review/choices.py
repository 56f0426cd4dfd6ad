"""What a reviewer can answer, and the key for each."""

from dataclasses import dataclass

from django.db import models

from surveillance.stats.causes import CAUSES, CONTENTS, LESION, NO_BOX, WALL

BOX = "box"


class Kind(models.TextChoices):
    CAUSES = "causes", "Cause review"
    FRAMES = "frames", "Detector check"


@dataclass(frozen=True)
class Choice:
    code: str
    label: str
    key: str
    group: str


# A letter of each cause's name, in the order of CAUSES. The lesion's key is no letter: it mails the officer.
_KEYS = dict(zip(CAUSES, "FNVSLITEMHWBUGCDAP", strict=True))

CHOICES: dict[str, tuple[Choice, ...]] = {
    Kind.CAUSES: (
        *(
            Choice(code, cause.label, _KEYS[code], family)
            for family in (WALL, CONTENTS)
            for code, cause in CAUSES.items()
            if cause.family == family
        ),
        Choice(NO_BOX, "no box here", "X", "none of these"),
        Choice(LESION, "a real lesion", "9", "none of these"),
    ),
    Kind.FRAMES: (
        Choice(BOX, "an alert box", "Y", "this frame shows"),
        Choice(NO_BOX, "no box here", "N", "this frame shows"),
    ),
}
LABELS = {choice.code: choice.label for choices in CHOICES.values() for choice in choices}
