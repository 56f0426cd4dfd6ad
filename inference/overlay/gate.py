"""Decides from the screen's logits whether, and where, the detector must look."""

from collections.abc import Sequence

import numpy as np

from inference.geometry import Box
from inference.overlay.classes import SCREEN_CELL
from inference.pixels import Image

THRESHOLD = 0.5
# A marker has four corners, so a cell that lights up alone must be brighter.
LONE_THRESHOLD = 1.7
# An alert that lights up less than this warns that others like it may not pass the threshold.
FAINT = 2.2
EMPTY_LOOKS = 2
HEADROOM = 1.5
MEMORY_FRAMES = 45


class Gate:
    """A cell that keeps lighting up where the detector finds no alert must light up more to be heard again.

    That silences graphics that stay put. An alert is never silenced, however long it holds, because it is found.
    """

    def __init__(self, cells: tuple[int, ...]) -> None:
        self.bar = np.full(cells, THRESHOLD, np.float32)
        self.empty_looks = np.zeros(cells, np.int32)
        self.last_lit = np.zeros(cells, np.int32)
        self.faint_frames: set[int] = set()

    def lit_cells(self, frame: int, logits: Image) -> list[Box]:
        """The cells over their bar, as boxes in thumbnail pixels."""
        self.last_lit[logits > THRESHOLD] = frame
        forgotten = self.last_lit < frame - MEMORY_FRAMES
        self.bar[forgotten], self.empty_looks[forgotten] = THRESHOLD, 0
        lit = logits > self.bar
        brightness = logits[lit]
        if len(brightness) < 2 and not (brightness > LONE_THRESHOLD).any():
            return []
        corners = (np.argwhere(lit) * SCREEN_CELL).tolist()
        return [(x, y, x + SCREEN_CELL, y + SCREEN_CELL) for y, x in corners]

    def learn(self, frame: int, logits: Image, alerts: Sequence[Box]) -> None:
        """Takes in what the detector found on the frame with these logits."""
        idle = logits > THRESHOLD
        on_alerts = np.zeros_like(idle)
        for box in alerts:
            x1, y1, x2, y2 = (max(0, int(side // SCREEN_CELL)) for side in box)
            on_alerts[max(0, y1 - 1) : y2 + 2, max(0, x1 - 1) : x2 + 2] = True
        if alerts and logits[on_alerts].max() < FAINT:
            self.faint_frames.add(frame)
        idle &= ~on_alerts
        self.empty_looks += idle
        silenced = idle & (self.empty_looks >= EMPTY_LOOKS)
        self.bar[silenced] = np.maximum(self.bar, logits + HEADROOM)[silenced]
