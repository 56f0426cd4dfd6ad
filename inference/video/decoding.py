"""Decodes one file, and stops at the first sign that pictures are lost or damaged."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import av

from inference.errors import InputError
from inference.video.container import MAX_PIXELS, Video

# Bytes that a Matroska reader may pass between two packets before it must have skipped damage.
MATROSKA_SLACK = 16384
# Enough frames in flight that no core waits; more only costs memory.
MOST_THREADS = 8


@dataclass(frozen=True)
class KeyPlace:
    """Where a key frame lies in its file."""

    pts: int
    byte: int


def decode(
    video: Video, *, threads: int | None = None, start: KeyPlace | None = None
) -> Iterator[tuple[av.VideoFrame, KeyPlace | None]]:
    """Pictures in display order, each key frame with its place."""
    decoder = video.stream.codec_context
    decoder.thread_type = "AUTO"
    decoder.thread_count = threads or min(MOST_THREADS, (os.cpu_count() or 1) + 2)
    decoder.options = _options(video)
    places: dict[int | None, KeyPlace] = {}
    count = 0
    try:
        for packet in _packets(video, start):
            if packet.is_keyframe and packet.pts is not None and packet.pos is not None:
                places[packet.pts] = KeyPlace(packet.pts, packet.pos)
            for frame in decoder.decode(packet):
                if start and not count and frame.pts != start.pts:
                    continue
                if frame.is_corrupt:
                    raise _damaged(video, count)
                count += 1
                yield frame, places.pop(frame.pts, None)
                if video.is_still:
                    return
    except av.FFmpegError:
        raise _damaged(video, count) from None
    if not count:
        raise InputError(video.path, "is damaged: it holds no picture that can be decoded")


def _options(video: Video) -> dict[str, str]:
    options = {"max_pixels": str(2 * MAX_PIXELS)}
    codec = video.stream.codec_context.name
    if codec != "h264":
        # These decoders hide damage unless told to stop at it. H.264's marks the picture.
        options["err_detect"] = "explode"
    if codec in ("h264", "hevc") and min(video.stream.width, video.stream.height) >= 720:
        # Deblocking is lost in the thumbnail anyway. No picture is predicted from these, so no error builds up.
        options["skip_loop_filter"] = "noref"
    return options


def _packets(video: Video, start: KeyPlace | None) -> Iterator["av.Packet[av.VideoStream]"]:
    """From the first key frame: a capture may begin in the middle of a group of pictures."""
    if start and (video.is_joinable or video.is_untimed):
        video.container.seek(start.byte, unsupported_byte_offset=True)
    elif start:
        video.container.seek(start.pts, stream=video.stream)
    matroska = "matroska" in video.container.format.name
    count, read_to = 0, 0
    for packet in video.container.demux():
        if packet.size and packet.pos is not None:
            if matroska and count and packet.pos > read_to + MATROSKA_SLACK:
                raise _damaged(video, count)
            read_to = max(read_to, packet.pos) + packet.size if packet.pos < read_to else packet.pos + packet.size
        if packet.stream is video.stream and (count or (packet.is_keyframe and (not start or packet.pts == start.pts))):
            count += 1
            yield packet  # type: ignore[misc]


def _damaged(video: Video, pictures: int) -> InputError:
    return InputError(video.path, f"is damaged or cut off, about {pictures} pictures from its start")
