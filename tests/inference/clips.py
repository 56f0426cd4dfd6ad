"""Real video files for tests, written from drawn screens."""

import itertools
from fractions import Fraction

import av
import cv2
import numpy as np

from inference.geometry import iou
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import Monitor

SIZE = (640, 360)
BOX = (330, 90, 440, 190)
GREEN = MarkerStyle(stroke=4)


def screens(count, alerts=(), *, box=BOX, style=GREEN, size=SIZE, seed=1):
    drawn = list(itertools.islice(Monitor(size, seed).screens(), count))
    for index in alerts:
        draw_marker(drawn[index], box, style)
    return drawn


def write(
    path, pictures, codec="libx264", *, rate=30, times=None, pix_fmt="yuv420p", options=None, adjust=None, **opened
):
    """`times` are in seconds. `adjust` gets the container and the stream before anything is written."""
    quick = {"libx264": {"preset": "superfast"}, "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"}}
    with av.open(str(path), "w", format=opened.pop("format", None), container_options=opened) as container:
        stream = container.add_stream(codec, rate=rate, options=quick.get(codec, {"b": "4M"}) | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pix_fmt
        if times:
            stream.codec_context.time_base = Fraction(1, 3000)
        if adjust:
            adjust(container, stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if times:
                frame.pts, frame.time_base = round(times[index] * 3000), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add_silence(container, codec="aac", seconds=1):
    audio = container.add_stream(codec, rate=48000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 48000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 48000, 0
    container.mux([*audio.encode(frame), *audio.encode()])


def room(count, size=SIZE):
    """A swaying view of a grey room with a blue drape and a face, where the endoscopic picture would be."""
    monitor = Monitor(size, 0)
    x1, y1, x2, y2 = monitor.picture
    wall = np.linspace(150, 200, 700).astype(np.uint8)[None, :, None] * np.ones((y2 - y1, 1, 3), np.uint8)
    cv2.rectangle(wall, (0, 250), (700, 400), (50, 110, 170), -1)
    cv2.rectangle(wall, (60, 30), (150, 130), (40, 40, 45), -1)
    cv2.ellipse(wall, (290, 150), (60, 80), 0, 0, 360, (224, 172, 140), -1)
    drawn = [monitor.blank.copy() for _ in range(count)]
    for step, screen in enumerate(drawn):
        cv2.copyTo(wall[:, 2 * step :][:, : x2 - x1], monitor.mask, screen[y1:y2, x1:x2])
    return drawn


def flagged(measurement):
    return sorted(set(measurement.boxes["frame"].tolist()))


def worst_overlap(measurement, box=BOX):
    return min(iou(found, box) for found in measurement.boxes["xyxy"].tolist())
