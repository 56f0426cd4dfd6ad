"""Reads a recording's pictures, one at a time, into a measurement."""

import random

import numpy as np

from inference.measurement import BOX, FPS, Instrument, Landmark, Measurement, Screening, View
from inference.overlay.finder import Finder, Found
from inference.overlay.freezing import Freezing
from inference.overlay.graphics import Graphics, hue_of
from inference.overlay.looks import markers_of
from inference.overlay.model import Model
from inference.overlay.scene import SceneReader, Sighting
from inference.overlay.thumbnails import Thumbnails
from inference.overlay.views import settle
from inference.pixels import rgb_to_yuv
from inference.video.planes import planes_of
from inference.video.timeline import Picture

SAMPLE_EVERY = 10
AUDIT_SHARE = 0.02


class Reader:
    def __init__(self, model: Model, *, screened: bool) -> None:
        self.model, self.screened = model, screened
        self.scenes: list[SceneReader] = []
        self.views = bytearray()
        self.thumbnails, self.freezing, self.graphics = Thumbnails(), Freezing(), Graphics()
        self.landmarks: list[Landmark] = []
        self.next_sample = 0
        # Seeded, so that the same file always gives the same result.
        self.lottery = random.Random(0)
        self.picked = 0
        self.audited: set[int] = set()

    def read(self, picture: Picture) -> None:
        frames = picture.frames
        if picture.landmark and (not self.landmarks or picture.landmark.time_s >= self.landmarks[-1].time_s + 1):
            self.landmarks.append(picture.landmark)
        if not frames:
            return
        planes = planes_of(picture.frame)
        scale = planes.scale_for(self.model.largest_side)
        goes_on = bool(self.scenes) and self.scenes[-1].display == picture.display and not self.scenes[-1].has_ended
        sample = frames.start >= self.next_sample
        known = self.scenes[-1].layout.picture if goes_on and not sample else None
        thumbnail, columns = self.thumbnails.of(planes, scale, known)
        if not goes_on:
            self.scenes.append(SceneReader(frames.start, picture.display, scale, thumbnail.shape[1:]))
        scene = self.scenes[-1]
        view = scene.view(thumbnail, sample)
        self.views += bytes([view]) * len(frames)
        moving = not self.freezing.add(frames, thumbnail[0], scene.layout.picture) and len(frames) < FPS
        if view != View.NO_SIGNAL:
            scene.moving_frames += len(frames) * moving
            self._look(scene, Finder(self.model, planes, thumbnail, scale, scene.picture), columns, frames, moving)
        if sample:
            self.next_sample = frames.start + SAMPLE_EVERY
            self.graphics.add(frames.start, thumbnail, scene.picture, scene.alerts)

    def _look(self, scene: SceneReader, finder: Finder, columns: slice, frames: range, moving: bool) -> None:
        if not self.screened or frames.start == scene.first_frame:
            scene.take(finder.everywhere(), frames, moving)
            self.picked += 1
        elif scene.screen(finder, columns, frames, moving):
            self.picked += 1
        elif self.lottery.random() < AUDIT_SHARE:
            scene.take(finder.everywhere(), frames, moving)
            self.audited.add(frames.start)

    def measurement(self, instrument: Instrument) -> Measurement:
        views = settle(np.frombuffer(self.views, np.uint8))
        scenes = tuple(scene.scene() for scene in self.scenes)
        rows, alerts, flagged, fixed = [], list[Found](), set(), set()
        for scene in self.scenes:
            for sighting in filter(scene.is_on_picture, scene.sightings):
                if sighting.place.is_fixed_among(scene.moving_frames):
                    fixed.add(sighting.place.box)
                elif views[sighting.frames.start] == View.INSIDE:
                    rows += _rows(scene, sighting)
                    alerts += [sighting.found] * len(sighting.frames)
                    flagged.add(sighting.frames.start)
        frozen = np.zeros(len(views), bool)
        for start, end in self.freezing.stretches():
            frozen[start:end] = views[start:end] == View.INSIDE
        markers = markers_of(alerts)
        hue = int(hue_of(*rgb_to_yuv(markers[0].rgb)[1:])) if markers else None
        return Measurement(
            views=views,
            frozen=frozen,
            graphics=self.graphics.on_screen(len(views), hue),
            boxes=np.array(rows, BOX),
            scenes=scenes,
            markers=markers,
            screening=self._screening(flagged),
            instrument=instrument,
            warnings=(f"Boxes that stayed put on the picture were taken for graphics, not alerts: {len(fixed)}.",)
            * bool(fixed),
            landmarks=tuple(self.landmarks),
        )

    def _screening(self, flagged: set[int]) -> Screening:
        faint = sum(len(flagged & scene.gate.faint_frames) for scene in self.scenes)
        return Screening(self.picked, len(self.audited), len(flagged & self.audited), not self.screened, faint)


def _rows(scene: SceneReader, sighting: Sighting) -> list[tuple[int, object, float]]:
    box = scene.display.boxes(np.array(sighting.found.box) * scene.scale)[0].clip(0, scene.display.size * 2)
    return [(frame, box, sighting.found.confidence) for frame in sighting.frames]
