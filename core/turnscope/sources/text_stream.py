"""A file's text as UTF-8 bytes, whatever its compression and encoding."""

import gzip
import io
import json
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

MAX_BYTES = 256 * 1024 * 1024
"""The limit of a line, and of a JSON document that spans lines."""

_CHUNK = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
"""The first bytes of a zstd frame, or of a skippable frame, which pzstd writes first."""
_ZSTD_LONGEST_WINDOW = 1 << 31
"""What `zstd --long=31` uses."""


class BrokenStreamError(Exception):
    """The bytes under the text cannot be read any further."""


Line = tuple[bytes | None, int, bool]
"""Its bytes, its length, and whether it has a line end. A line over the limit has no bytes, and is never in memory."""


class _Utf8(io.RawIOBase):
    """Re-encodes text as UTF-8 with LF line ends. For UTF-16, as PowerShell writes it, and for CR line ends."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_text(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file, and its text as UTF-8. They are one object unless the file is compressed or in another encoding."""
    decompression_errors: tuple[type[Exception], ...] = (EOFError, gzip.BadGzipFile, zlib.error)
    with path.open("rb", buffering=_CHUNK) as file:
        stream: Any = file
        magic = stream.peek(4)[:4]
        if magic.startswith(_GZIP_MAGIC):
            stream = gzip.GzipFile(fileobj=file)
        elif _ZSTD_MAGIC.match(magic):
            import zstandard

            decompressor = zstandard.ZstdDecompressor(max_window_size=_ZSTD_LONGEST_WINDOW)
            stream = io.BufferedReader(decompressor.stream_reader(file, read_across_frames=True))
            decompression_errors += (zstandard.ZstdError,)
        try:
            head = stream.peek(_CHUNK)
            encoding = json.detect_encoding(head[:4]) if head[:4].strip(b"\0") else "utf-8"
            ends_lines_with_cr = b"\r" in head and b"\n" not in head
            if not encoding.startswith("utf-8") or ends_lines_with_cr:
                stream = io.BufferedReader(_Utf8(io.TextIOWrapper(stream, encoding, "replace")), _CHUNK)
            yield file, stream
        except decompression_errors as error:
            raise BrokenStreamError(f"the compressed data is cut short or damaged ({error})") from None


def read_lines(stream: IO[bytes]) -> Iterator[Line]:
    while data := stream.readline(_CHUNK):
        ended = data.endswith(b"\n")
        if ended or len(data) < _CHUNK:
            yield data, len(data), ended
        else:
            yield _read_long_line(stream, data)


def _read_long_line(stream: IO[bytes], start: bytes) -> Line:
    longest = MAX_BYTES + len(b"\r\n")
    with tempfile.SpooledTemporaryFile(32 * _CHUNK) as spool:
        length = spool.write(start)
        ended = False
        while not ended and (piece := stream.readline(_CHUNK)):
            length += len(piece)
            ended = piece.endswith(b"\n")
            if length <= longest:
                spool.write(piece)
        spool.seek(0)
        return (spool.read() if length <= longest else None), length, ended


def read_whole(stream: IO[bytes]) -> bytes | None:
    """The rest of the text, or None as soon as it passes the limit."""
    with tempfile.SpooledTemporaryFile(32 * _CHUNK) as spool:
        while piece := stream.read(_CHUNK):
            spool.write(piece)
            if spool.tell() > MAX_BYTES:
                return None
        spool.seek(0)
        return spool.read()
