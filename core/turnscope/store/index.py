"""The index: a disposable SQLite file for each reading of a recording.

A file is only ever added to, and has a name of its own, so any number of processes can index at once. Whatever is
wrong with one, the remedy is to delete it.
"""

import glob
import hashlib
import os
import pickle
import sqlite3
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnscope.errors import StaleIndexError
from turnscope.store.fingerprint import Fingerprint
from turnscope.store.folders import cache_folder
from turnscope.version import VERSION

DEFAULT_CAP_MB = 2048
OUTDATED_AFTER = 3600
"""Seconds for which an older reading of a file is kept, since a window may still show it."""

_SCHEMA = """
create table pages (number integer primary key, checksum integer, data blob);
create table named (name text primary key, checksum integer, data blob);
"""


class IndexFile:
    """Pages of text and events, and named values. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[type["IndexFile"], tuple[Path]]:
        return IndexFile, (self.path,)

    @classmethod
    def create(cls, recording: Path) -> "IndexFile":
        file = cls(cache_folder("index", _folder_name(recording)) / f"{os.urandom(8).hex()}.sqlite")
        file.path.touch(mode=0o600)
        file._run("pragma page_size = 16384")
        for statement in _SCHEMA.strip().splitlines():
            file._run(statement)
        return file

    def _run(self, statement: str, *values: Any) -> sqlite3.Cursor:
        try:
            if self._connection is None:
                uri = f"{self.path.as_uri()}?mode=rw"
                self._connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
                self._connection.executescript("pragma journal_mode = off; pragma synchronous = off")
            return self._connection.execute(statement, values)
        except sqlite3.Error as error:
            raise self._stale(str(error)) from None

    def _checked(self, row: tuple[int, bytes] | None) -> bytes:
        if row is None or not isinstance(row[1], bytes) or zlib.crc32(row[1]) != row[0]:
            raise self._stale("it is damaged")
        return row[1]

    def _stale(self, cause: str) -> StaleIndexError:
        self.delete()
        return StaleIndexError(f"The index of this recording cannot be used ({cause}). Open it again to rebuild it.")

    def put(self, page: bytes) -> int:
        return self._run("insert into pages (checksum, data) values (?, ?)", zlib.crc32(page), page).lastrowid or 0

    def get(self, number: int) -> bytes:
        return self._checked(self._run("select checksum, data from pages where number = ?", number).fetchone())

    def save(self, name: str, value: Any) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._run("insert or replace into named values (?, ?, ?)", name, zlib.crc32(data), data)

    def forget_named(self) -> None:
        self._run("delete from named")

    def load(self, name: str) -> Any:
        """The saved value, or None."""
        row = self._run("select checksum, data from named where name = ?", name).fetchone()
        return row and pickle.loads(self._checked(row))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def __del__(self) -> None:
        self.close()

    def delete(self) -> None:
        self.close()
        with suppress(OSError):
            self.path.unlink()
            self.path.parent.rmdir()


def _folder_name(recording: Path) -> str:
    return hashlib.sha256(os.fsencode(recording)).hexdigest()[:24]


def key(fingerprint: Fingerprint, variant: str) -> str:
    """What must be equal for an index file to serve. In a checkout, any edit to the core counts as a version."""
    edited = max((path.stat().st_mtime_ns for path in Path(__file__).parents[1].glob("*/**/*.py")), default=0)
    return repr((tuple(fingerprint), variant, VERSION, edited))


def find(recording: Path, wanted: str) -> IndexFile | None:
    """The finished index file with this key, if there is one."""
    with suppress(OSError):
        for path in (cache_folder("index") / _folder_name(recording)).glob("*.sqlite"):
            file = IndexFile(path)
            with suppress(StaleIndexError):
                if path.stat().st_size and _is_ready(file) and file.load("key") == wanted:
                    os.utime(path)
                    return file
    return None


def _is_ready(file: IndexFile) -> bool:
    """False while another process is still making the tables."""
    return bool(file._run("select 1 from sqlite_master where name = 'named'").fetchone())


def cap() -> int:
    """The most bytes that the index may take. TURNSCOPE_INDEX_MB sets it."""
    megabytes = os.environ.get("TURNSCOPE_INDEX_MB", "")
    return (int(megabytes) if megabytes.isdecimal() else DEFAULT_CAP_MB) * 1_000_000


def _files() -> list[tuple[float, int, Path]]:
    found, folder = [], cache_folder("index")
    # Path.glob would raise if another process deleted a folder meanwhile.
    for path in map(folder.joinpath, glob.iglob("*/*.sqlite", root_dir=folder)):
        with suppress(OSError):
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    return found


def library_path() -> Path:
    """The library's table and search index, which count towards the cap."""
    return cache_folder("index") / "library.sqlite"


def library_cap() -> int:
    return cap() // 2


def library_size() -> int:
    with suppress(OSError):
        return library_path().stat().st_size
    return 0


def clear_library() -> None:
    for path in library_path().parent.glob("library.sqlite*"):
        with suppress(OSError):
            path.unlink()


def size() -> int:
    return library_size() + sum(size for _, size, _ in _files())


def trim(keep: IndexFile) -> None:
    """Delete the older readings that this one has outgrown, then the least recently used files over the cap."""
    room, kept = cap() - library_size(), keep.path.stat().st_size if keep.path.exists() else 0
    for used, size, path in sorted(_files(), reverse=True):
        outdated = path.parent == keep.path.parent and used < time.time() - OUTDATED_AFTER and size <= kept
        if path != keep.path and (outdated or size > room):
            IndexFile(path).delete()
        else:
            room -= size


def clear() -> None:
    clear_library()
    for _, _, path in _files():
        IndexFile(path).delete()
