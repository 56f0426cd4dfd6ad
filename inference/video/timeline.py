"""Puts the pictures of one or more files on the 30 fps timeline, by their timestamps."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av

from inference.measurement import FPS, Landmark
from inference.video.container import Video, check_length, check_size, open_video
from inference.video.decoding import KeyPlace, decode
from inference.video.display import Display

# A clock that steps back by more than this, or forward by more where files can be joined, was restarted.
STEP_BACK_S = 0.25
STEP_FORWARD_S = 10.0


@dataclass(frozen=True)
class Picture:
    """A decoded picture, and the frames of the timeline that show it: none, one or several."""

    frame: av.VideoFrame
    display: Display
    frames: range
    landmark: Landmark | None

    def until(self, end: int) -> "Picture":
        return Picture(self.frame, self.display, range(self.frames.start, end), self.landmark)


def pictures(
    paths: Sequence[Path], *, threads: int | None = None, for_thumbnails: bool = False, start: Landmark | None = None
) -> Generator[Picture, None, None]:
    """Each part begins as the one before it ends."""
    time_s = start.time_s if start else 0.0
    for part in range(start.part if start else 0, len(paths)):
        with open_video(paths[part]) as video:
            place = KeyPlace(start.pts, start.byte) if start and part == start.part else None
            clock = Clock(video, time_s)
            displays: dict[tuple[int, int], Display] = {}
            held = None  # How long a picture is shown is known only when the next one comes.
            for frame, key in decode(video, threads=threads, for_thumbnails=for_thumbnails, start=place):
                time_s = clock.time_of(frame)
                check_length(video.path, time_s)
                if (size := (frame.width, frame.height)) not in displays:
                    check_size(video.path, *size)
                    displays[size] = Display.of(frame, video.stream, first=not displays)
                first = first_frame_from(time_s)
                if held:
                    yield held.until(first)
                landmark = Landmark(time_s, part, key.pts, key.byte) if key else None
                held = Picture(frame, displays[size], range(first, first), landmark)
            assert held
            time_s += 1 / FPS if video.is_still else clock.step_s
            last = part == len(paths) - 1
            yield held.until(max(1, math.floor(round(time_s * FPS, 6) + 0.5)) if last else first_frame_from(time_s))


def first_frame_from(time_s: float) -> int:
    """Frame k shows what is on screen at (k + 0.5) / 30 s + 1 ms."""
    return math.ceil(round((time_s - 0.001) * FPS - 0.5, 6))


class Clock:
    """Turns one file's timestamps into times that never run backward."""

    def __init__(self, video: Video, start_s: float) -> None:
        self.video = video
        self.tick_s = float(video.stream.time_base or 0)
        # AVI has no display times: those that FFmpeg guesses are scrambled by B-frames.
        self.by_decoding_time = video.container.format.name == "avi"
        self.longest_step_s = STEP_FORWARD_S if video.is_joinable else math.inf
        self.time_s: float | None = None
        self.next_s = start_s
        self.offset_s: float | None = None
        self.step_s = 1 / FPS
        """How long the picture before the latest lasted."""

    def time_of(self, frame: av.VideoFrame) -> float:
        stamp = None if self.video.is_untimed else frame.dts if self.by_decoding_time else frame.pts
        time_s = self.next_s
        if stamp is not None:
            stamped_s = stamp * self.tick_s
            if (
                self.offset_s is None
                or not -STEP_BACK_S < stamped_s + self.offset_s - (self.time_s or 0) < self.longest_step_s
            ):
                self.offset_s = time_s - stamped_s
            time_s = max(stamped_s + self.offset_s, self.time_s or 0)
        lasts_s = (self.video.is_untimed and self.video.picture_s) or (frame.duration or 0) * self.tick_s
        if self.time_s is None:
            self.step_s = lasts_s or self.step_s
        elif time_s > self.time_s:
            self.step_s = time_s - self.time_s
        self.time_s, self.next_s = time_s, time_s + (lasts_s or self.step_s)
        return time_s
