"""A file that cannot be measured whole is refused, with its cause."""

import os
import socket

import av
import numpy as np
import pytest

from inference import InputError, analyze
from tests.inference.clips import add_silence, screens, write

FILES = {
    "h264.mp4": {},
    "index-first.mp4": {"movflags": "faststart"},
    "h264.mkv": {"options": {"g": "10"}},
    "h264.ts": {},
    "h264.avi": {},
    "hevc.ts": {"codec": "libx265"},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "wmv2.wmv": {"codec": "wmv2"},
}


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    folder, pictures = tmp_path_factory.mktemp("whole"), screens(40, [3])
    return {name: write(folder / name, pictures, **settings).read_bytes() for name, settings in FILES.items()}


def refusal(path, content=None):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError) as refused:
        analyze(path)
    assert path.name not in refused.value.cause
    return refused.value.cause


@pytest.mark.parametrize("name", FILES)
def test_cut_in_half(tmp_path, contents, name):
    assert "cut off" in refusal(tmp_path / name, contents[name][: len(contents[name]) // 2 + 1])


@pytest.mark.parametrize("name", ["h264.ts", "hevc.ts"])
def test_transport_stream_cut_between_its_packets(tmp_path, contents, name):
    (tmp_path / name).write_bytes(contents[name])
    with av.open(tmp_path / name) as container:
        packet = max(list(container.demux(video=0))[10:30], key=lambda packet: packet.size)
    assert "cut off" in refusal(tmp_path / name, contents[name][: packet.pos + 188 * (packet.size // 376)])


@pytest.mark.parametrize("name", FILES)
def test_zeros_in_the_middle(tmp_path, contents, name):
    content = bytearray(contents[name])
    start, length = len(content) // 2, len(content) // 8
    content[start : start + length] = bytes(length)
    assert "damaged" in refusal(tmp_path / name, content)


def test_empty_missing_and_foreign_files(tmp_path):
    assert refusal(tmp_path / "a.mp4", b"") == "is empty"
    assert refusal(tmp_path / "b.mp4") == "does not exist"
    assert "not a video" in refusal(tmp_path / "c.mp4", b"Dear colleague,\n" * 100)
    os.mkfifo(tmp_path / "pipe.mp4")
    assert refusal(tmp_path / "pipe.mp4") == "is not a file"


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.wav", "pcm_s16le"), ("a.mp3", "mp3")])
def test_audio_only(tmp_path, name, codec):
    with av.open(str(tmp_path / name), "w") as container:
        add_silence(container, codec)
    assert refusal(tmp_path / name) == "holds audio but no video"


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{address}\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
        '<?xml version="1.0"?><MPD><BaseURL>{address}</BaseURL></MPD>',
    ],
)
def test_playlist_is_not_followed(tmp_path, contents, text):
    (tmp_path / "real.ts").write_bytes(contents["h264.ts"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/real.ts"
        assert "playlist" in refusal(tmp_path / "list.mp4", text.format(address=address).encode())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_limits(tmp_path):
    huge = [np.zeros((2900, 5200, 3), np.uint8)]
    assert "over the limit" in refusal(write(tmp_path / "huge.mp4", huge, options={"preset": "ultrafast"}))
    assert "16 hours" in refusal(write(tmp_path / "long.mkv", screens(2), times=[0, 17 * 3600]))
