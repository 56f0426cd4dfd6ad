"""Tells boxes that are part of the screen from alerts, by how long they stay in exactly one place."""

import math
from dataclasses import dataclass

from inference.measurement import FPS

FIXED_AFTER_S = 20
# In a recording too short for that, a box is fixed if it is there throughout, for at least this long.
THROUGHOUT_S = 6
FORGOTTEN_AFTER_S = 5


@dataclass
class Place:
    """Only frames on which the picture moves are counted: on a frozen one a real alert stands still too."""

    box: tuple[float, ...]
    last_frame: int
    moving_frames: int = 0

    @property
    def is_fixed(self) -> bool:
        return self.moving_frames >= FIXED_AFTER_S * FPS

    def is_fixed_among(self, moving_frames: int) -> bool:
        return self.is_fixed or self.moving_frames >= max(THROUGHOUT_S * FPS, 0.95 * moving_frames)


class Fixtures:
    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.places: list[Place] = []

    def place_of(self, box: tuple[float, ...], frames: range, moving: bool) -> Place:
        recent = frames.start - FORGOTTEN_AFTER_S * FPS
        self.places = [place for place in self.places if place.last_frame >= recent or place.is_fixed]
        place = next((place for place in self.places if math.dist(place.box, box) <= self.tolerance), None)
        if place is None:
            self.places.append(place := Place(box, frames.start))
        place.last_frame = frames.stop
        place.moving_frames += len(frames) * moving
        return place
