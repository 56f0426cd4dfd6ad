"""Array types, and the colour arithmetic that several stages share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# OpenCV's stubs name no element type for what it returns, so neither can this.
Image = NDArray[Any]
Rgb = tuple[int, int, int]

BLACK_YUV = (16, 128, 128)
_RGB_TO_YUV = np.array([[0.2568, 0.5041, 0.0979], [-0.1482, -0.2910, 0.4392], [0.4392, -0.3678, -0.0714]])
_YUV_TO_RGB = np.linalg.inv(_RGB_TO_YUV)


def rgb_to_yuv(rgb: ArrayLike) -> NDArray[np.float64]:
    """ITU-R BT.601, limited range, along the last axis."""
    return np.asarray(np.asarray(rgb) @ _RGB_TO_YUV.T + BLACK_YUV, np.float64)


def yuv_to_rgb(yuv: ArrayLike) -> NDArray[np.uint8]:
    return np.asarray(((np.asarray(yuv, np.float64) - BLACK_YUV) @ _YUV_TO_RGB.T).round().clip(0, 255), np.uint8)


def is_warm(u: Any, v: Any) -> Any:
    """Whether a colour lies in the range of undyed tissue and what it holds: pink, red, brown, yellow."""
    blue, red = np.subtract(u, 128, dtype=np.float32), np.subtract(v, 128, dtype=np.float32)
    return (red > 1.2 * blue + 3) & (red > 0.12 * blue + 2)
