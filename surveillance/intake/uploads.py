"""Recordings sent by a browser or through the API. Django streams them to disk, never into memory."""

import shutil
from datetime import datetime
from functools import partial
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile

from audit.context import current_actor
from inference.video.naming import read_name
from surveillance.intake import corrections, store
from surveillance.intake.decoder import Decoder
from surveillance.intake.models import Outcome
from surveillance.intake.receiving import Origin, Receipt, receive
from surveillance.registry.models import Room
from surveillance.registry.records import refuse_retired


def refuse_size(size: int) -> None:
    """Called with the request's stated length, before any of it is read."""
    if size > store.room_bytes():
        raise ValidationError("Intake is paused: the server's disk is nearly full. Nothing was taken in.")


def upload_recording(
    file: UploadedFile[bytes],
    room: Room,
    *,
    path: str = "",
    started_at: datetime | None = None,
    polyp_free: bool = False,
) -> Receipt:
    """Parts join when one person sends them to one room under the recorder's names. `path` adds the folders."""
    refuse_retired(room)
    name = path.replace("\\", "/") or str(file.name)
    if read_name(name).second_channel:
        return Receipt(Outcome.SECOND_CHANNEL)
    if not file.size:
        raise ValidationError({"file": "The file is empty."})
    stated: dict[str, object] = {"polyp_free": "yes"} if polyp_free else {}
    if started_at and not read_name(name).part:
        stated["started_at"] = corrections.checked_time(room, started_at)
    with store.scratch_file() as content, Decoder() as decoder:
        if isinstance(file, TemporaryUploadedFile):
            shutil.move(Path(file.temporary_file_path()), content)
        else:
            content.write_bytes(file.read())
        state = partial(corrections.state_on_upload, stated=stated) if stated else None
        return receive(content, name, Origin(room, uploader_id=current_actor().user_id), decoder, when_taken=state)
