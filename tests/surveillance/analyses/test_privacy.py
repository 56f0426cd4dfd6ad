import logging

import av
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from surveillance.analyses.running import run_pending
from surveillance.outbox.models import Mail
from tests.surveillance.intake.recorder import Recorder, after, clip, standings, worklist

PLANTED = "Mustermann"


def write_tagged(path):
    with av.open(clip()[0]) as original, av.open(path, "w") as copy:
        copy.metadata.update(title=PLANTED, comment=PLANTED)
        stream = copy.add_stream_from_template(original.streams.video[0])
        for packet in original.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    assert PLANTED.encode() in path.read_bytes()


def test_no_path_name_or_tag_reaches_a_record_a_log_or_a_mail(registry, tmp_path, api_as, caplog, capfd, home):
    caplog.set_level(logging.INFO)
    api = api_as()
    recorder = Recorder(tmp_path / PLANTED, registry.room, settle_s=0)
    write_tagged(recorder.path(f"20260304_100000_{PLANTED}_MVR1/{PLANTED}.mp4"))
    recorder.path(f"{PLANTED} cut off.mp4").write_bytes(clip()[0].read_bytes()[:9000])
    recorder.scan()
    upload = SimpleUploadedFile(f"{PLANTED}.mp4", clip(after(30))[0].read_bytes())
    api.post("/api/v1/recordings/", {"file": upload, "room": registry.room.pk}, format="multipart")
    header = "patient,accession,endoscopist,room,started,procedure,lesion_seen"
    worklist(f"{PLANTED},{PLANTED},{PLANTED},Room 1,2026-03-04 10:00,Colonoscopy {PLANTED},no", header=header)
    run_pending()
    recorder.folder.rename(tmp_path / "unmounted")
    recorder.scan()
    assert (standings(), Mail.objects.count()) == (["", "damaged", "unknown_finding"], 1)

    def holds_it(text):
        return PLANTED.casefold() in str(text).casefold()

    found = {
        (model.__name__, name)
        for model in apps.get_models()
        for row in model._base_manager.values()
        for name, value in row.items()
        if holds_it(value)
    }
    assert found == {("Source", "folder")}
    assert not holds_it([caplog.text, capfd.readouterr(), list(home.rglob("*"))])
