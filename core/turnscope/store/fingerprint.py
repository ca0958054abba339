"""Telling whether a file is the same, has grown, or was replaced, without reading all of it."""

import hashlib
import os
from typing import NamedTuple

EDGE = 65_536


class Fingerprint(NamedTuple):
    size: int
    modified: int
    digest: str

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Fingerprint":
        status = os.stat(path)
        return cls(status.st_size, status.st_mtime_ns, edge_digest(path, status.st_size))


def edge_digest(path: str | os.PathLike[str], size: int) -> str:
    """A digest of the head and the tail of the file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(size, EDGE))
        file.seek(max(size - EDGE, 0))
        return hashlib.sha256(head + file.read(min(size, EDGE))).hexdigest()[:32]
