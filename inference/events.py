"""Follows boxes over frames into events."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.geometry import iou
from inference.measurement import FPS

EVENT_IOU = 0.2
EVENT_GAP_S = 0.2
DURATION_CLASSES_S = (0.0, 0.5, 1.0, 2.0)


@dataclass(frozen=True)
class Event:
    """One box followed over frames. The key frame is the middle one of those on which the box is drawn."""

    first_frame: int
    last_frame: int
    key_frame: int
    key_box: tuple[float, ...]

    @property
    def start_s(self) -> float:
        return self.first_frame / FPS

    @property
    def end_s(self) -> float:
        return (self.last_frame + 1) / FPS

    @property
    def duration_s(self) -> float:
        return (self.last_frame + 1 - self.first_frame) / FPS


def find_events(boxes: NDArray[np.void]) -> tuple[Event, ...]:
    frames: list[int] = boxes["frame"].tolist()
    places: list[list[float]] = boxes["xyxy"].tolist()
    return tuple(
        Event(frames[track[0]], frames[track[-1]], frames[key := track[len(track) // 2]], tuple(places[key]))
        for track in find_tracks(boxes)
    )


def find_tracks(boxes: NDArray[np.void]) -> list[list[int]]:
    """Each event's rows of `boxes`. A box continues the event that it overlaps most; an event takes one a frame."""
    frames: list[int] = boxes["frame"].tolist()
    places: list[list[float]] = boxes["xyxy"].tolist()
    reach = round(EVENT_GAP_S * FPS) + 1
    tracks: list[list[int]] = []
    live: list[list[int]] = []
    for rows in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames)) + 1) if frames else ():
        frame, unclaimed = frames[rows[0]], rows.tolist()
        live = [track for track in live if frame - frames[track[-1]] <= reach]
        pairs = [(iou(places[track[-1]], places[row]), row, track) for track in live for row in unclaimed]
        for overlap, row, track in sorted(pairs, reverse=True):
            if overlap >= EVENT_IOU and row in unclaimed and frames[track[-1]] < frame:
                track.append(row)
                unclaimed.remove(row)
        fresh = [[row] for row in unclaimed]
        live += fresh
        tracks += fresh
    return tracks
