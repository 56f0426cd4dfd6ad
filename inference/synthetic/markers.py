"""Drawn alert markers."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.measurement import Rect
from inference.pixels import Image, Rgb


@dataclass(frozen=True)
class MarkerStyle:
    """Lengths are in pixels. The stroke lies inside the box."""

    rgb: Rgb = (40, 220, 60)
    shape: str = "rectangle"
    """`rectangle`, `brackets` or `circle`."""
    stroke: int = 3
    arm: int = 14
    opacity: float = 1.0
    radius: int = 0
    shadow: bool = False
    tint: float = 0.0
    label: str = ""
    label_height: int = 12
    label_plate: bool = False
    label_inside: bool = False


def draw_marker(screen: Image, box: Rect, style: MarkerStyle) -> None:
    x1, y1, x2, y2 = box
    left, top = max(0, x1 - 2), max(0, y1 - 2)
    patch = screen[top : y2 + 2, left : x2 + 2]
    x1, y1, x2, y2 = x1 - left, y1 - top, x2 - left, y2 - top
    ink = _ink(patch.shape[:2], (x1, y1, x2, y2), style)
    colour = np.full_like(patch, style.rgb)
    marked = patch.copy()
    if style.tint:
        inner = np.s_[max(0, y1) : y2, max(0, x1) : x2]
        marked[inner] = cv2.addWeighted(colour[inner], style.tint, patch[inner], 1 - style.tint, 0)
    if style.shadow:
        cv2.copyTo(np.zeros_like(patch), cv2.dilate(ink, np.ones((3, 3), np.uint8)), marked)
    cv2.copyTo(colour, ink, marked)
    patch[:] = cv2.addWeighted(marked, style.opacity, patch, 1 - style.opacity, 0)
    if style.label:
        _draw_label(screen, box, style)


def draw_text(screen: Image, text: str, origin: tuple[int, int], height: int, rgb: Rgb, weight: int = 1) -> None:
    cv2.putText(screen, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height / 22, rgb, weight, cv2.LINE_AA)


def _ink(size: tuple[int, ...], box: Rect, style: MarkerStyle) -> Image:
    x1, y1, x2, y2 = box
    ink = np.zeros(size, np.uint8)
    for inset, value in ((0, 1), (style.stroke, 0)):
        _fill(ink, (x1 + inset, y1 + inset, x2 - 1 - inset, y2 - 1 - inset), style, inset, value)
    if style.shape == "brackets":
        ink[max(0, y1 + style.arm) : max(0, y2 - style.arm)] = 0
        ink[:, max(0, x1 + style.arm) : max(0, x2 - style.arm)] = 0
    return ink


def _fill(ink: Image, box: Rect, style: MarkerStyle, inset: int, value: int) -> None:
    x1, y1, x2, y2 = box
    if style.shape == "circle":
        cv2.ellipse(ink, (((x1 + x2) / 2, (y1 + y2) / 2), (x2 - x1, y2 - y1), 0), value, -1)
        return
    radius = max(0, min(style.radius - inset, (x2 - x1) // 4, (y2 - y1) // 4))
    cv2.rectangle(ink, (x1 + radius, y1), (x2 - radius, y2), value, -1)
    if radius:
        cv2.rectangle(ink, (x1, y1 + radius), (x2, y2 - radius), value, -1)
        for x in (x1 + radius, x2 - radius):
            for y in (y1 + radius, y2 - radius):
                cv2.circle(ink, (x, y), radius, value, -1)


def _draw_label(screen: Image, box: Rect, style: MarkerStyle) -> None:
    height, weight = style.label_height, 1 + (style.stroke > 2)
    left, base = box[0], box[1] + (height * 3 // 2 if style.label_inside else 0)
    rgb = style.rgb
    if style.label_plate:
        (width, _), _ = cv2.getTextSize(style.label, cv2.FONT_HERSHEY_SIMPLEX, height / 22, weight)
        cv2.rectangle(screen, (left, base - height * 3 // 2), (left + width, base), rgb, -1)
        rgb = (0, 0, 0) if sum(rgb) > 250 else (255, 255, 255)
    draw_text(screen, style.label, (left, base - height // 3), height, rgb, weight)
