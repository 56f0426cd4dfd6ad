"""Whether a file is as long as its own structure says. Decoders read many cut-off files as short whole ones."""

import struct
from typing import BinaryIO

MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
MATROSKA = bytes.fromhex("1a45dfa3")
ASF = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
TS_SYNC = b"\x47"
GIF_TRAILER = b"\0;"


def is_cut_off(file: BinaryIO) -> bool:
    size = file.seek(0, 2)
    head = _read(file, 0, 65536)
    if head[4:8] in MP4_FIRST_BOXES:
        return _mp4_is_cut(file, size)
    if head.startswith(MATROSKA):
        return _matroska_end(head) > size
    if head.startswith(b"RIFF"):
        return _riff_end(file) > size + 1
    if head.startswith(ASF) and (start := head.find(ASF_FILE_PROPERTIES)) > 0:
        return int.from_bytes(head[start + 40 : start + 48], "little") > size
    if head.startswith(b"GIF8"):
        return not _read(file, max(0, size - 4096), 4096).rstrip(b"\0\r\n").endswith(GIF_TRAILER)
    # A transport stream is whole packets of 188 bytes; Blu-ray's form puts 4 more before each.
    for packet in (188, 192):
        if head[packet - 188 :: packet][:5] == TS_SYNC * 5:
            return size % packet != 0
    return False


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    position, indexed = 0, False
    while position + 8 <= size:
        length, kind, long_length = struct.unpack(">I4sQ", _read(file, position, 16).ljust(16, b"\0"))
        length = long_length if length == 1 else length
        indexed |= kind in (b"moov", b"meta")
        if length < 8 or not kind.decode("latin-1").isprintable():
            break
        position += length
    return position > size or not indexed


def _matroska_end(head: bytes) -> int:
    """Where the segment, which follows the EBML header, ends. A streamed file does not say, and gives 0."""
    position = 0
    for _ in range(2):
        width = 9 - int.from_bytes(head[position + 4 : position + 5]).bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[position + 4 : position + 4 + width]) & unknown
        position += 4 + width + length
        if length == unknown:
            return 0
    return position


def _riff_end(file: BinaryIO) -> int:
    """A large AVI is several RIFF chunks. A streamed one gives the largest length, which says nothing."""
    position = 0
    while (header := _read(file, position, 8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
        length = int.from_bytes(header[4:], "little")
        position += 8 + length + length % 2
    return position
