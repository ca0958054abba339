"""Telling whether a file is the same, has grown, or was changed in some other way."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64

EDGE = 65_536
_CHUNK = 1 << 18


class Fingerprint(NamedTuple):
    size: int
    modified: int
    digest: str
    changed: int = 0
    """When the file's inode last changed. Unlike `modified`, no tool can set it back after an edit."""

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Fingerprint":
        status = os.stat(path)
        return cls(
            size=status.st_size,
            modified=status.st_mtime_ns,
            digest=edge_digest(path, status.st_size),
            changed=status.st_ctime_ns,
        )

    @classmethod
    def of_files(cls, paths: Iterable[str | Path]) -> "Fingerprint":
        """Of several files together, from their names, sizes and times. One that is missing counts as such."""
        size = 0
        modified = 0
        digest = hashlib.sha256()
        for path in paths:
            try:
                status = os.stat(path)
            except OSError:
                continue
            size += status.st_size
            modified = max(modified, status.st_mtime_ns)
            digest.update(repr((os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
        return cls(size=size, modified=modified, digest=digest.hexdigest()[:32])

    def with_listing(self, listing: int) -> "Fingerprint":
        """One that also differs when a `listing_stamp` does."""
        return self._replace(changed=max(self.changed, listing))


def listing_stamp(folder: Path) -> int:
    """It changes when a file comes into this folder, or leaves it. 0 if there is no such folder."""
    try:
        return folder.stat().st_ctime_ns
    except OSError:
        return 0


class ReadBytes:
    """The first bytes of a file, by their checksum. While these are the same, the file has at most been added to."""

    def __init__(self) -> None:
        self._hasher = xxh3_64()
        self._size = 0
        self._saved_checksum: int | None = None
        """A hasher cannot be saved. Once loaded, there is only this until `are_start_of` has read the bytes again."""

    def __getstate__(self) -> tuple[int, int]:
        return self._size, self._hasher.intdigest()

    def __setstate__(self, state: tuple[int, int]) -> None:
        self._size, self._saved_checksum = state
        self._hasher = xxh3_64()

    def add(self, data: bytes) -> None:
        self._hasher.update(data)
        self._size += len(data)

    def are_start_of(self, path: Path) -> bool:
        """Whether the file still starts with these bytes. It reads them all, since an edit may be anywhere."""
        expected = self._hasher.intdigest() if self._saved_checksum is None else self._saved_checksum
        hasher = xxh3_64()
        remaining = self._size
        with path.open("rb", buffering=0) as file:
            while remaining > 0 and (chunk := file.read(min(_CHUNK, remaining))):
                hasher.update(chunk)
                remaining -= len(chunk)
        if remaining or hasher.intdigest() != expected:
            return False
        self._hasher = hasher
        self._saved_checksum = None
        return True


def edge_digest(path: str | os.PathLike[str], size: int) -> str:
    """A digest of the head and the tail of the file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(size, EDGE))
        file.seek(max(size - EDGE, 0))
        return hashlib.sha256(head + file.read(min(size, EDGE))).hexdigest()[:32]
