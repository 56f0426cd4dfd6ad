"""Makes the further files that speed and memory are timed on, from one 1080p H.264 recording.

python benchmarks/video/other_files.py VIDEO FOLDER
"""

import argparse
import itertools
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import plan_alerts

ENCODED_FRAMES = 150


def repeat(source: Path, target: Path, frames: int) -> None:
    """Copies the source's packets, over and over, with no new encoding."""
    with av.open(source) as recording, av.open(target, "w") as output:
        stream = recording.streams.video[0]
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in recording.demux(stream) if p.size]
        copy = output.add_stream_from_template(stream)
        for index, (data, pts, dts, key) in zip(range(frames), itertools.cycle(packets), strict=False):
            packet, shift = av.Packet(data), index // len(packets) * stream.duration
            packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, key
            packet.stream, packet.time_base = copy, stream.time_base
            output.mux(packet)


def encode(pictures: Iterable[np.ndarray], target: Path, width: int, bit_rate: int, frames: int) -> None:
    short = target.with_suffix(".short.mp4")
    with av.open(short, "w") as output:
        stream = output.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.width, stream.height, stream.bit_rate = width, width * 9 // 16, bit_rate
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    repeat(short, target, frames)
    short.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("folder", type=Path)
    video, folder = vars(parser.parse_args()).values()
    folder.mkdir(parents=True, exist_ok=True)
    for minutes in (3, 30):
        repeat(video, folder / f"{minutes}-minutes.mp4", minutes * 1800)
    with av.open(video) as recording:
        pictures = [
            frame.to_ndarray(format="rgb24") for frame in itertools.islice(recording.decode(video=0), ENCODED_FRAMES)
        ]
    encode(pictures[:60], folder / "2-seconds.mp4", 1920, 10_000_000, 60)
    encode(pictures, folder / "4k.mp4", 3840, 35_000_000, 600)
    for frame, (box,) in plan_alerts(np.random.default_rng(1), (700, 100, 1750, 980), ENCODED_FRAMES, 1).items():
        draw_marker(pictures[frame], box, MarkerStyle(stroke=7))
    encode(pictures, folder / "every-frame-flagged.mp4", 1920, 10_000_000, 1800)


if __name__ == "__main__":
    main()
