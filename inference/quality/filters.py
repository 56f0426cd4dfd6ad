"""Small operations on pictures and masks that the measures share."""

import cv2
import numpy as np

from inference.pixels import Image


def square(side: int) -> Image:
    return np.ones((side, side), np.uint8)


def eroded(mask: Image, side: int) -> Image:
    return cv2.erode(mask, square(side), borderType=cv2.BORDER_CONSTANT, borderValue=[0])


def mean_nearby(values: Image, weights: Image, side: int) -> Image:
    """The weighted mean over a square round each pixel."""
    return np.asarray(cv2.blur(values * weights, (side, side)) / (cv2.blur(weights, (side, side)) + 1e-6))


def ramp(value: Image, start: float, end: float) -> Image:
    """0 at `start`, 1 at `end`, and straight between them."""
    return np.asarray(np.clip((value - np.float32(start)) / np.float32(end - start), 0, 1))
