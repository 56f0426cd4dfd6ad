"""Decodes one file, and stops at the first sign that pictures are lost or damaged."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import av

from inference.errors import InputError
from inference.video.container import MAX_PIXELS, Video

Packet: TypeAlias = "av.Packet[Any]"
# Matroska and ASF readers skip damage in silence. So long a way between two packets shows that they did.
SKIPPED_BYTES = 16384
# After a seek the parser needs some pictures to pair timestamps with them as it did the first time.
RUN_UP_BYTES = 1 << 18
# Enough frames in flight that no core waits; more only costs memory.
MOST_THREADS = 8
AMPLE_BITS = 0.12


@dataclass(frozen=True)
class KeyPlace:
    """Where a key frame lies in its file."""

    pts: int
    byte: int


def decode(
    video: Video, *, threads: int | None = None, for_thumbnails: bool = False, start: KeyPlace | None = None
) -> Iterator[tuple[av.VideoFrame, KeyPlace | None]]:
    """Pictures in display order, each key frame with its place."""
    decoder = video.stream.codec_context
    decoder.thread_type = "AUTO"
    decoder.thread_count = threads or min(MOST_THREADS, (os.cpu_count() or 1) + 2)
    decoder.options = _options(video) | ({"skip_loop_filter": _deblocking_to_skip(video)} if for_thumbnails else {})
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
    if codec != "h264" and not video.is_still:
        # These decoders hide damage unless told to stop at it. H.264's marks the picture.
        options["err_detect"] = "explode"
    return options


def _deblocking_to_skip(video: Video) -> str:
    """Deblocking is a fifth of the work of decoding, and nearly all of its effect is averaged out of a thumbnail."""
    stream = video.stream
    if min(stream.width, stream.height) < 720:
        return "none"
    bits_a_pixel = (video.container.bit_rate or 0) / (stream.width * stream.height * (stream.guessed_rate or 60))
    # Skipped on pictures that others are predicted from, the error adds up: to about one grey level at such rates.
    if stream.codec_context.name == "h264" and min(stream.width, stream.height) >= 1080 and bits_a_pixel >= AMPLE_BITS:
        return "all"
    return "noref"


def _packets(video: Video, start: KeyPlace | None) -> Iterator[Packet]:
    """From the first key frame: a capture may begin in the middle of a group of pictures."""
    if start and (video.is_joinable or video.is_untimed):
        video.container.seek(max(0, start.byte - RUN_UP_BYTES), unsupported_byte_offset=True)
    elif start:
        video.container.seek(start.pts, stream=video.stream)
    skips_damage = video.container.format.name.startswith(("matroska", "asf"))
    key = last = None
    count = read_to = 0
    for packet in video.container.demux():
        if not packet.size:
            continue
        if skips_damage and packet.pos is not None:
            if key and packet.pos > read_to + SKIPPED_BYTES:
                raise _damaged(video, count)
            read_to = packet.pos + packet.size
        if packet.stream_index == video.stream.index:
            key = packet if packet.is_keyframe and (key or not start or packet.pts == start.pts) else key
            if key:
                count, last = count + 1, packet
                yield packet
    if key and last and video.is_joinable and video.stream.codec_context.name == "hevc" and _runs_out(key, last):
        raise _damaged(video, count)
    yield av.Packet()  # makes the decoder give up the pictures that it holds


def _runs_out(key: Packet, last: Packet) -> bool:
    """The HEVC decoder reads past the end of a cut picture in silence. Then, and only then, what follows changes it."""
    endings = []
    for tail in (b"", b"\x5a" * 4096):
        decoder = av.CodecContext.create("hevc", "r")
        decoder.thread_count, decoder.options = 1, {"flags": "+output_corrupt"}
        packets = [av.Packet(bytes(key))] * (key is not last) + [av.Packet(bytes(last) + tail), None]
        endings.append(
            [frame.to_ndarray(format="gray").tobytes() for each in packets for frame in decoder.decode(each)]
        )
    return endings[0] != endings[1]


def _damaged(video: Video, pictures: int) -> InputError:
    return InputError(video.path, f"is damaged or cut off, about {pictures} pictures from its start")
