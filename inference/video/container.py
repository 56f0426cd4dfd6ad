"""Opens a recording by its content, and refuses what is no whole recording."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from inference.errors import InputError
from inference.video.completeness import is_cut_off

MAX_PIXELS = 5120 * 2880
MAX_HOURS = 16
LEAST_SIDE = 64
VIDEO_SUFFIXES = frozenset(
    ".asf .avi .dcm .m2t .m2ts .m2v .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ts .vob .webm .wmv".split()  # noqa: SIM905
)
STILL_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
STILL_FORMATS = ("bmp_pipe", "jpeg_pipe", "png_pipe", "tiff_pipe", "webp_pipe")
VIDEO_FORMATS = ("asf", "avi", "gif", "h264", "hevc", "matroska", "mov", "mpeg", "mpegts", "mpegvideo", "mxf")
AUDIO_FORMATS = ("aac", "flac", "mp3", "ogg", "wav")  # opened only to say what is wrong
# Only formats that hold their own pictures, and no protocol, so nothing that a file names is ever opened.
SELF_CONTAINED = {
    "format_whitelist": ",".join(VIDEO_FORMATS + STILL_FORMATS + AUDIO_FORMATS),
    "protocol_whitelist": "none",
}
PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|file |\[playlist|\[Reference|v=0|<(\?xml|MPD|asx))", re.I)
NO_TIMESTAMPS, CLOCK_JUMPS = (flag.value for flag in (Flags.no_timestamps, Flags.ts_discont))


@dataclass(frozen=True)
class Probe:
    """What a file says of itself. Only decoding gives its true length."""

    duration_s: float
    width: int
    height: int
    codec: str
    created_at: datetime | None


@dataclass(frozen=True)
class Video:
    path: Path
    container: InputContainer
    stream: av.VideoStream
    created_at: datetime | None
    picture_s: float | None

    @property
    def is_still(self) -> bool:
        return self.container.format.name in STILL_FORMATS

    @property
    def is_untimed(self) -> bool:
        """A bare stream, whose times FFmpeg makes up at 25 fps."""
        return bool(self.container.format.flags & NO_TIMESTAMPS)

    @property
    def is_joinable(self) -> bool:
        """Files of this format can be joined end to end, so its clock may jump."""
        return bool(self.container.format.flags & CLOCK_JUMPS)

    @property
    def duration_s(self) -> float:
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return (self.container.duration or 0) / av.time_base


def probe(path: Path) -> Probe:
    with open_video(path) as video:
        stream = video.stream
        return Probe(video.duration_s, stream.width, stream.height, stream.codec_context.name, video.created_at)


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    if not path.is_file():
        raise InputError(path, "is not a file" if path.exists() else "does not exist")
    with path.open("rb") as file:
        source: BinaryIO = file
        created_at, picture_s = None, None
        head = file.read(132)
        if not head:
            raise InputError(path, "is empty")
        if PLAYLIST.match(head):
            raise InputError(path, "is a playlist or other text that points at files; give the recording itself")
        if head[128:] == b"DICM":
            from inference.video.dicom import unwrap  # pydicom takes longer to load than a short clip to analyse

            wrapped = unwrap(path, file)
            source, created_at, picture_s = wrapped.stream, wrapped.created_at, wrapped.picture_s
        if is_cut_off(source):
            raise InputError(path, "is cut off: it ends before its own header says, or was never finished")
        with _open_container(path, source) as container:
            video = Video(path, container, _video_stream(path, container), created_at or _tagged(container), picture_s)
            check_size(path, video.stream.width, video.stream.height)
            if not (video.is_joinable or video.is_untimed):
                check_length(path, video.duration_s)
            yield video


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(path, f"is {width} × {height}, over the limit of {MAX_PIXELS:,} pixels (5120 × 2880)")
    if min(width, height) < LEAST_SIDE:
        raise InputError(path, f"is {width} × {height}, under the limit of {LEAST_SIDE} pixels a side")


def check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(path, f"is longer than the limit of {MAX_HOURS} hours")


def _open_container(path: Path, source: BinaryIO) -> InputContainer:
    source.seek(0)
    # Without a name, FFmpeg has only the content to go by, so a file reads the same whatever it is called.
    nameless = SimpleNamespace(read=source.read, seek=source.seek, tell=source.tell)
    try:
        return av.open(nameless, "r", container_options=SELF_CONTAINED, metadata_errors="replace", buffer_size=1 << 18)
    except (av.FFmpegError, OSError):
        raise InputError(path, "is damaged, or is not a video or picture in a supported format") from None


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(path, "holds audio but no video" if container.streams.audio else "holds no video")
    streams = [stream for stream in streams if stream.codec_context and stream.width]
    if not streams:
        raise InputError(path, "is damaged, or its video is in a codec that cannot be decoded")
    return max(streams, key=lambda stream: stream.width * stream.height)


def _tagged(container: InputContainer) -> datetime | None:
    with suppress(KeyError, ValueError):
        moment = datetime.fromisoformat(container.metadata["creation_time"])
        return moment.astimezone(UTC) if moment.tzinfo else moment
    return None
