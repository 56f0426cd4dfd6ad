"""Reads the alerts in a stretch of pictures that share one screen layout."""

import math
from dataclasses import dataclass

import numpy as np

from inference.geometry import iou, share_inside
from inference.measurement import Rect, Scene, View
from inference.overlay.classes import SCREEN_CELL
from inference.overlay.finder import FIELD_OF_VIEW_IOU, Finder, Found
from inference.overlay.fixtures import Fixtures, Place
from inference.overlay.gate import Gate
from inference.overlay.layout import Layout, bounds, largest_patch, lit_mask
from inference.overlay.views import view_of
from inference.pixels import Image
from inference.video.display import Display

ON_PICTURE_SHARE = 0.15
# The layout has changed when this many samples in a row show the picture somewhere else.
MOVED_SAMPLES = 2
SETTLED_SAMPLES = 4


@dataclass(frozen=True)
class Sighting:
    frames: range
    found: Found
    place: Place


class SceneReader:
    def __init__(self, first_frame: int, display: Display, scale: int, size: tuple[int, ...]) -> None:
        self.first_frame, self.display, self.scale = first_frame, display, scale
        self.layout = Layout(size)
        self.fixtures = Fixtures(tolerance=2)
        self.gate = Gate(tuple(math.ceil(side / SCREEN_CELL) for side in size))
        self.sightings: list[Sighting] = []
        self.alerts: list[tuple[float, ...]] = []
        """The boxes on the latest picture that are alerts, as far as is known yet."""
        self.moving_frames = self.samples_elsewhere = 0

    @property
    def has_ended(self) -> bool:
        return self.samples_elsewhere >= MOVED_SAMPLES

    def view(self, thumbnail: Image, sample: bool) -> View:
        """What the picture shows. A sample that shows tissue also teaches the layout."""
        known = self.layout.picture
        if known and not sample:
            return view_of(thumbnail, known)
        lit = lit_mask(thumbnail)
        settled = known is not None and self.layout.samples >= SETTLED_SAMPLES
        here = known if settled and not self.layout.is_outgrown_by(lit) else bounds(largest_patch(lit))
        view = view_of(thumbnail, known or here)
        if known and here and settled and max(share_inside(here, known), share_inside(known, here)) < 0.85:
            self.samples_elsewhere += view_of(thumbnail, here) == View.INSIDE
        elif here and view == View.INSIDE:
            self.samples_elsewhere = 0
            self.layout.add(thumbnail[0], lit)
        return view

    def screen(self, finder: Finder, columns: slice, frames: range, moving: bool) -> bool:
        """Runs the detector if the screen, or an alert on the picture before, calls for it."""
        logits = np.full(self.gate.bar.shape, -np.inf, np.float32)
        cells = slice(columns.start // SCREEN_CELL, math.ceil(columns.stop / SCREEN_CELL))
        logits[:, cells] = finder.model.screen(finder.thumbnail[:, :, columns])
        lit = self.gate.lit_cells(frames.start, logits)
        if not (lit or self.alerts):
            return False
        self.take(finder.near(lit, self.alerts), frames, moving)
        self.gate.learn(frames.start, logits, self.alerts)
        return True

    def take(self, boxes: list[Found], frames: range, moving: bool) -> None:
        sightings = [Sighting(frames, found, self.fixtures.place_of(found.box, frames, moving)) for found in boxes]
        self.sightings += sightings
        self.alerts = [each.found.box for each in sightings if self.is_on_picture(each) and not each.place.is_fixed]

    @property
    def picture(self) -> Rect:
        rows, columns = self.layout.lit.shape
        return self.layout.picture or (0, 0, columns, rows)

    def is_on_picture(self, sighting: Sighting) -> bool:
        """Neither in the margin nor round the whole picture, as far as its extent is known by now."""
        box = sighting.found.box
        return share_inside(box, self.picture) >= ON_PICTURE_SHARE and iou(box, self.picture) < FIELD_OF_VIEW_IOU

    def scene(self) -> Scene:
        """Call once all of its pictures are read."""
        display, seen = self.display, self.layout.finish()
        outline = display.points((self.layout.outline() if seen else np.zeros((1, 2))) * self.scale).round().astype(int)
        captions = display.boxes(np.array(self.layout.captions()) * self.scale).round().astype(int)
        x1, y1, x2, y2 = np.concatenate([outline.min(0), outline.max(0)]).tolist()
        return Scene(
            self.first_frame,
            *display.size,
            (x1, y1, x2, y2),
            tuple(map(tuple, outline.tolist())),
            tuple(map(tuple, captions.tolist())),
        )
