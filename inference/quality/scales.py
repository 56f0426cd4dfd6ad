"""The scales that quality is given on, and the gate that calls a frame adequate."""

from enum import IntEnum, StrEnum


class Kind(StrEnum):
    COLON = "colon"
    ESOPHAGUS = "esophagus"
    CAPSULE = "capsule"
    CONFOCAL = "confocal"


class Task(StrEnum):
    """What one scorer judges."""

    OBJECTIVE = "objective"
    CLEANING = "cleaning"
    EXPANSION = "expansion"
    CLEANSING = "cleansing"
    QUALIFIED = "qualified"


class Cleaning(IntEnum):
    """Over half of the mucosa covered, 5% to half, and under 5%."""

    INADEQUATE = 0
    SATISFACTORY = 1
    OPTIMAL = 2


GRADES = ("1", "2", "3", "4", "5")
# Each task's classes, from the worst to the best.
CLASSES = {
    Task.OBJECTIVE: GRADES,
    Task.CLEANING: tuple(cleaning.name.lower() for cleaning in Cleaning),
    Task.EXPANSION: ("collapsed", "open"),
    Task.CLEANSING: GRADES,
    Task.QUALIFIED: ("unqualified", "qualified"),
}
_WHITE_LIGHT = (Task.OBJECTIVE, Task.CLEANING, Task.EXPANSION, Task.CLEANSING)
TASKS = {
    Kind.COLON: _WHITE_LIGHT,
    Kind.ESOPHAGUS: _WHITE_LIGHT,
    Kind.CAPSULE: (Task.OBJECTIVE, Task.CLEANING, Task.CLEANSING),
    Kind.CONFOCAL: (Task.OBJECTIVE, Task.QUALIFIED),
}

# The Barrett paper's gate asks for more than this, and the capsule paper's for at least that.
ADEQUATE_OBJECTIVE = 3.0
ADEQUATE_CLEANSING = 3.25
GOOD_SCORE = 4.0
ADEQUATE_SHARE = 0.5
