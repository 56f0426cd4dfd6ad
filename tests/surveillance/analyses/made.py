"""Counted procedures with events and quality, stored by the real path but with nothing decoded."""

import hashlib
import itertools
from datetime import timedelta

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audit import trail
from inference.measurement import FPS
from surveillance.analyses.active import Outfit
from surveillance.analyses.models import Job, JobState
from surveillance.analyses.results import store_analysis, store_scoring
from surveillance.intake import settling, store
from surveillance.intake.models import Basis, Procedure, Recording, Video
from tests.surveillance.analyses.measurements import measurement, scores
from tests.surveillance.intake.recorder import clip

GAP_FRAMES = 8
_serials = itertools.count()


def make_procedures(
    room, first_start, flagged, *, frames=3000, events=5, quality=4.0, every=timedelta(days=1), playable=False, **fields
):
    """One for each number of `flagged` frames, which are spread over that many `events`.

    `quality` is a score from 1 to 5, or None, or a list with one for each procedure; a procedure's own may be a list
    with a score for each second. `playable` puts a real 4 s clip behind each. `instrument` is another detector's.
    Other `fields` are the procedure's, as if a person had stated them.
    """
    outfit, made = Outfit.active(), []
    instrument = fields.pop("instrument", outfit.detector)
    qualities = quality if isinstance(quality, list | tuple) else [quality] * len(flagged)
    fields = {"polyp_free": "yes", "colonoscopy": True, **fields}
    frames = min(frames, 4 * FPS) if playable else frames
    with trail.transaction():
        for number, (count, score) in enumerate(zip(flagged, qualities, strict=True)):
            video, part = _video(room, first_start + number * every, frames, playable)
            found = measurement(frames, _spread(int(count), frames, events), instrument=instrument)
            job = Job(video=video, recordings_key=video.key, state=JobState.DONE, attempts=1, progress=1)
            job.instrument_key, job.scorer_key = instrument.key, outfit.scorer.key
            job.analysis = store_analysis(video, [part], found)
            if score is not None:
                store_scoring(video, scores(frames, score, outfit.scorer))
            trail.save(job)
            by_hand = sorted({"withdrawal" if name.startswith("withdrawal") else name for name in fields})
            made.append(Procedure(video=video, room=room, polyp_free_basis=Basis.PERSON, by_hand=by_hand, **fields))
            settling.place(made[-1])
            settling.store(made[-1])
    return made


def _spread(count, frames, events):
    events = max(1, min(events, count, (frames - count) // GAP_FRAMES))
    gap = (frames - count) // events
    runs = np.array_split(np.arange(count), events)
    return [int(frame) + gap * number + gap // 2 for number, run in enumerate(runs) for frame in run]


def _video(room, started_at, frames, playable):
    # An MP4's "free" box, which players skip, makes each file unlike the others.
    content = (clip(seconds=4)[0].read_bytes() if playable else b"") + b"\0\0\0\x10free" + next(_serials).to_bytes(8)
    sha256 = hashlib.sha256(content).hexdigest()
    default_storage.save(store.name_of(sha256), ContentFile(content))
    timing = {"started_at": started_at, "duration_s": frames / FPS}
    video = Video(room=room, key=hashlib.sha256(sha256.encode()).hexdigest(), **timing)
    trail.save(video)
    part = Recording(video=video, sha256=sha256, size=len(content), number=0, position=0, **timing)
    trail.save(part)
    return video, part
