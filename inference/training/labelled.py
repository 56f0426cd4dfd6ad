"""Cuts training tiles from a site's own labelled pictures."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from inference.overlay.classes import FRAMED, OTHER
from inference.overlay.strokes import trace
from inference.pixels import BLACK_YUV
from inference.synthetic.tiles import Tile
from inference.teaching.yolo import Example

WHOLE_ENOUGH = 0.85


class LabelledTiles:
    """A picture with no box is a hard negative. A box whose sides are no straight strokes teaches another shape."""

    def __init__(self, examples: Sequence[Example], largest_side: int) -> None:
        self.pictures = [_whole(example, largest_side) for example in examples]

    def __call__(self, rng: Generator, side: int) -> Iterator[Tile]:
        while True:
            yield _cut(rng, self.pictures[rng.integers(len(self.pictures))], side)


def _whole(example: Example, largest_side: int) -> Tile:
    planes = example.planes()
    thumbnail = planes.thumbnail(scale := planes.scale_for(largest_side))
    boxes = (np.reshape(example.boxes, (-1, 4)) * (planes.y.shape[::-1] * 2) / scale).tolist()
    rows = [(*box, FRAMED if trace(planes, box, scale).confirm(1) else OTHER) for box in boxes]
    return Tile(thumbnail, np.array(rows, np.float32).reshape(-1, 5))


def _cut(rng: Generator, picture: Tile, side: int) -> Tile:
    zoom, boxes = rng.uniform(0.7, 1.25), picture.boxes.copy()
    boxes[:, :4] *= zoom
    shift = (side - zoom * np.array(picture.yuv.shape[:0:-1])) * rng.random(2)
    if len(boxes):
        kept = boxes[rng.integers(len(boxes))]
        shift = np.minimum(np.maximum(shift, -kept[:2]), side - kept[2:4])
    move = np.array([(zoom, 0, shift[0]), (0, zoom, shift[1])])
    yuv = cv2.warpAffine(cv2.merge(tuple(picture.yuv)), move, (side, side), borderValue=BLACK_YUV)
    areas = (boxes[:, 2:4] - boxes[:, :2]).prod(1)
    boxes[:, :4] = (boxes[:, :4] + np.tile(shift, 2)).clip(0, side)
    shown = (boxes[:, 2:4] - boxes[:, :2]).prod(1) / areas
    boxes[shown < WHOLE_ENOUGH, 4] = -1
    return Tile(yuv.transpose(2, 0, 1), boxes[shown > 0])
