"""Every ordinary recording gives the same frames and boxes, from its start and from a seek."""

from datetime import datetime, timedelta, timezone
from fractions import Fraction

import av
import numpy as np
import pydicom
import pytest
from pydicom.encaps import encapsulate

from inference import InputError, analyze
from inference.excerpts import frames_from
from inference.video.container import probe
from tests.inference.clips import BOX, add_silence, flagged, screens, worst_overlap, write

ALERTS = [0, 20, 21, 37, 44]
B_FRAMES = {"bf": "2", "g": "15"}
FORMATS = {
    "h264.mp4": {"options": B_FRAMES},
    "h264-fragmented.mp4": {"options": B_FRAMES, "movflags": "frag_keyframe+empty_moov"},
    "h264-full-range.mov": {"pix_fmt": "yuvj420p", "options": B_FRAMES},
    "h264-10-bit.mkv": {"pix_fmt": "yuv422p10le", "options": B_FRAMES},
    "h264-b-frames.avi": {"options": B_FRAMES},
    "h264-interlaced.ts": {"options": B_FRAMES | {"flags": "+ildct+ilme"}},
    "h264.m2ts": {"options": B_FRAMES},
    "h264.mpg": {"options": B_FRAMES, "format": "vob"},
    "h264.h264": {"options": B_FRAMES},
    "hevc.mp4": {"codec": "libx265", "options": {"g": "15"}},
    "hevc-10-bit.ts": {"codec": "libx265", "pix_fmt": "yuv420p10le", "options": {"g": "15"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": B_FRAMES},
    "mpeg2.m2v": {"codec": "mpeg2video", "options": B_FRAMES},
    "mpeg4.avi": {"codec": "mpeg4", "options": B_FRAMES},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p", "options": {"qmax": "4"}},
    "wmv2.wmv": {"codec": "wmv2"},
}


@pytest.fixture(scope="module")
def pictures():
    return screens(45, ALERTS)


@pytest.mark.parametrize("name", FORMATS)
def test_format(tmp_path, pictures, name):
    # With no suffix, as the store keeps it.
    path = write(tmp_path / name, pictures, **FORMATS[name]).rename(tmp_path / "stored")
    measurement = analyze(path)
    assert (measurement.frames, flagged(measurement), measurement.warnings) == (45, ALERTS, ())
    assert worst_overlap(measurement) > 0.9
    x, y = BOX[0] + 50, BOX[1] + 2
    tops = {k: p.display.picture(p.frame)[y, x] for k, p in frames_from(path, measurement, range(35, 45))}
    assert [frame for frame, (_, green, red) in tops.items() if int(green) - int(red) > 80] == [37, 44]


def test_variable_rate_is_read_from_timestamps(tmp_path, pictures):
    times = [index / 30 for index in range(30)] + [1 + index / 10 for index in range(10)]
    measurement = analyze(write(tmp_path / "v.mkv", pictures[:40], times=times))
    assert (measurement.frames, flagged(measurement)) == (60, [0, 20, 21, 51, 52, 53])


@pytest.mark.parametrize(
    ("rate", "frames", "expected"),
    [(25, 54, [0, 24, 25, 44, 45, 53]), (60, 23, [10, 18, 22]), (Fraction(30000, 1001), 45, ALERTS)],
)
def test_other_rates(tmp_path, pictures, rate, frames, expected):
    measurement = analyze(write(tmp_path / "v.mp4", pictures, rate=rate))
    assert (measurement.frames, flagged(measurement)) == (frames, expected)


def test_numbering_starts_at_zero_whatever_the_start_time(tmp_path, pictures):
    measurement = analyze(write(tmp_path / "v.mkv", pictures, times=[0.066 + index / 30 for index in range(45)]))
    assert (measurement.frames, flagged(measurement)) == (45, ALERTS)


def test_audio_and_data_tracks_lose_no_frame(tmp_path, pictures):
    def adjust(container, stream):
        stream.metadata["timecode"] = "10:00:00:00"
        add_silence(container)

    path = write(tmp_path / "v.mp4", pictures, adjust=adjust, write_tmcd="1")
    with av.open(path) as container:
        assert {stream.type for stream in container.streams} == {"video", "audio", "data"}
    assert flagged(analyze(path)) == ALERTS


def test_time_that_steps_back_at_a_join(tmp_path):
    half = write(tmp_path / "a.ts", screens(90, [89]), options=B_FRAMES).read_bytes()
    (tmp_path / "joined.ts").write_bytes(half * 2)
    measurement = analyze(tmp_path / "joined.ts")
    assert (measurement.frames, flagged(measurement)) == (180, [89, 179])
    assert [frame for frame, _ in frames_from(tmp_path / "joined.ts", measurement, range(178, 180))] == [178, 179]


def test_capture_that_begins_between_key_frames(tmp_path, pictures):
    whole = write(tmp_path / "a.ts", pictures, options={"g": "15", "sc_threshold": "0"})
    with av.open(whole) as container:
        start = list(container.demux(video=0))[5].pos
    (tmp_path / "late.ts").write_bytes(whole.read_bytes()[start:])
    assert flagged(analyze(tmp_path / "late.ts")) == [5, 6, 22, 29]


def test_size_change_midway(tmp_path, pictures):
    large = tuple(2 * side for side in BOX)
    parts = [
        write(tmp_path / "a.ts", pictures),
        write(tmp_path / "b.ts", screens(15, [7], box=large, size=(1280, 720))),
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    measurement = analyze(tmp_path / "both.ts")
    assert (measurement.frames, flagged(measurement)) == (60, [*ALERTS, 52])
    assert measurement.boxes["xyxy"][-1] == pytest.approx(large, abs=4)
    assert [(scene.first_frame, scene.width) for scene in measurement.scenes] == [(0, 640), (45, 1280)]


def test_parts_are_one_timeline(tmp_path, pictures):
    parts = [write(tmp_path / "a.mp4", pictures[:21]), write(tmp_path / "b.mp4", pictures[21:])]
    measurement = analyze(parts)
    assert (measurement.frames, flagged(measurement)) == (45, ALERTS)


def test_boxes_are_in_displayed_pixels_when_those_are_not_square(tmp_path, pictures):
    def adjust(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    measurement = analyze(write(tmp_path / "v.mp4", [picture[:, ::2] for picture in pictures], adjust=adjust))
    assert flagged(measurement) == ALERTS
    assert worst_overlap(measurement) > 0.9


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_flag_moves_boxes_and_picture(tmp_path, pictures, turns):
    stored = [np.rot90(picture, -turns) for picture in pictures]
    path = write(tmp_path / "v.mp4", stored, adjust=lambda _, stream: stream.set_display_rotation(90 * turns))
    measurement = analyze(path)
    assert flagged(measurement) == ALERTS
    assert worst_overlap(measurement) > 0.9
    assert measurement.scenes[0].picture == pytest.approx((202, 6, 634, 354), abs=6)


def as_dicom(video, syntax):
    tags = pydicom.Dataset()
    tags.SOPClassUID, tags.SOPInstanceUID = pydicom.uid.VideoEndoscopicImageStorage, pydicom.uid.generate_uid()
    tags.AcquisitionDate, tags.AcquisitionTime, tags.TimezoneOffsetFromUTC = "20260304", "101500", "+0900"
    tags.FrameTime = "33.3333"
    tags.PixelData = encapsulate([video.read_bytes()], fragments_per_frame=5, has_bot=False)
    tags["PixelData"].VR, tags["PixelData"].is_undefined_length = "OB", True
    tags.file_meta = pydicom.dataset.FileMetaDataset()
    tags.file_meta.TransferSyntaxUID = syntax
    tags.save_as(path := video.with_suffix(".dcm"), enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("name", "number"), [("mpeg2.m2v", 100), ("h264.mp4", 102), ("h264.h264", 102), ("hevc.mp4", 107)]
)
def test_dicom_fragments_are_one_stream(tmp_path, pictures, name, number):
    path = as_dicom(write(tmp_path / name, pictures, **FORMATS[name]), f"1.2.840.10008.1.2.4.{number}")
    measurement = analyze(path)
    assert (measurement.frames, flagged(measurement)) == (45, ALERTS)
    assert probe(path).created_at == datetime(2026, 3, 4, 10, 15, tzinfo=timezone(timedelta(hours=9)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut.off"):
        analyze(path)


def test_dicom_without_video_is_refused(tmp_path, pictures):
    with pytest.raises(InputError, match=r"no MPEG-2.*JPEG Baseline"):
        analyze(as_dicom(write(tmp_path / "v.mp4", pictures[:2]), pydicom.uid.JPEGBaseline8Bit))
