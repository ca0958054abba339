"""The index folder: which file serves a recording, and when a file is deleted.

Each recording has a folder, named by a digest of its path. That holds a note with the path, and one `IndexFile`; for a
source that lists its sessions, one for each session. A new reading gets a file with a new name, so any number of
processes can index at once, and deletes the older ones once it is finished. A reading that only goes on with a
recording that has grown adds to the file that is there. Whatever is wrong with a file, the remedy is to delete it.
Links are never followed, so nothing outside the cache is read or deleted.
"""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from turnscope.store.fingerprint import Fingerprint
from turnscope.store.folders import cache_folder, cache_path, entries_of
from turnscope.store.index_file import IndexFile
from turnscope.store.plain_data import PathTest
from turnscope.version import VERSION

DEFAULT_CAP_MB = 2048
ABANDONED_AFTER = 60
"""Seconds without a write after which an unfinished file is taken to have lost its process."""

_PATH_NOTE = "recording"
_LIBRARY = "library.sqlite"


class _StoredFile(NamedTuple):
    last_used: float
    size: int
    path: Path


def key(fingerprint: Fingerprint, variant: str) -> str:
    """What must be equal for an index file to serve."""
    return repr((tuple(fingerprint), variant, code_version()))


@cache
def code_version() -> str:
    """In a checkout, any edit to the core counts as a version."""
    edited = max((path.stat().st_mtime_ns for path in Path(__file__).parents[1].glob("*/**/*.py")), default=0)
    return f"{VERSION} {edited}"


def create(recording: Path, session: str | None, allows: PathTest) -> IndexFile:
    """`session` is None unless the source lists its sessions. Raises OSError or StaleIndexError."""
    folder = cache_folder("index", _digest(recording))
    note = folder / _PATH_NOTE
    if _noted_path(folder) != recording:
        note.unlink(missing_ok=True)
        note.write_bytes(os.fsencode(recording))
    return IndexFile.create(folder / f"{_prefix(session)}{os.urandom(8).hex()}.sqlite", allows)


def find(recording: Path, session: str | None, allows: PathTest, wanted_key: str) -> IndexFile | None:
    """The finished index file with this key, if there is one."""
    for file in files(recording, session, allows):
        if file.load("key") == wanted_key:
            with suppress(OSError):  # a read-only cache still serves
                os.utime(file.path)
            return file
    return None


def files(recording: Path, session: str | None, allows: PathTest) -> Iterator[IndexFile]:
    """All its index files, whether or not they are current."""
    return (IndexFile.at(path, allows) for path in _files_of(recording, session))


def publish(file: IndexFile, file_key: str) -> None:
    """Let `find` give this file."""
    file.save("key", file_key)


def delete_replaced(file: IndexFile) -> None:
    """Delete the readings that a published file replaces, and whatever is over the cap."""
    if not file.exists:
        return
    prefix = file.path.name.partition("-")[0]
    for other in _stored_in(file.path.parent):
        if other.path != file.path and other.path.name.startswith(prefix) and not _is_being_written(other):
            _delete(other.path)
    trim(keep=file.path)


def _is_being_written(stored: _StoredFile) -> bool:
    is_recent = stored.last_used > time.time() - ABANDONED_AFTER
    return is_recent and IndexFile.at(stored.path).load("key") is None


def cap() -> int:
    """The most bytes that the index may take. TURNSCOPE_INDEX_MB sets it."""
    megabytes = os.environ.get("TURNSCOPE_INDEX_MB", "")
    return (int(megabytes) if megabytes.isdecimal() else DEFAULT_CAP_MB) * 1_000_000


def folder_path() -> Path:
    return cache_path("index")


def library_path() -> Path:
    """The library's table and search index, which count towards the cap. Raises OSError if there is no cache."""
    path = cache_folder("index") / _LIBRARY
    if path.is_symlink():
        path.unlink()
    return path


def library_cap() -> int:
    return cap() // 2


def library_size() -> int:
    with suppress(OSError):
        return (folder_path() / _LIBRARY).lstat().st_size
    return 0


def size() -> int:
    return library_size() + sum(stored.size for stored in _all_stored())


def replies_size() -> int:
    """The bytes of the cached replies of models."""
    return sum(stored.size for stored in _stored(_cache_entries("replies")))


def trim(keep: Path | None = None) -> None:
    """Delete the least recently used files that are over the cap. The one to keep stays even if it alone is over."""
    room = cap() - library_size()
    for stored in sorted(_all_stored(), key=lambda stored: (stored.path == keep, stored.last_used), reverse=True):
        if stored.size > room and stored.path != keep:
            _delete(stored.path)
        else:
            room -= stored.size


def forget_deleted() -> None:
    """Delete the files of the recordings that no longer exist."""
    for folder in _recording_folders():
        recording = _noted_path(folder)
        if recording is None or is_gone(recording):
            for stored in _stored_in(folder):
                _delete(stored.path)
            _remove_if_empty(folder)


def forget_session(recording: Path, session: str) -> None:
    """For a session that was deleted from a database."""
    for path in _files_of(recording, session):
        _delete(path)


def is_gone(path: str | bytes | Path) -> bool:
    """A file that merely cannot be reached for now is not gone."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return True
    except OSError:
        return False
    return False


def clear_library() -> None:
    for entry in _cache_entries("index"):
        if entry.name.startswith(_LIBRARY):
            with suppress(OSError):
                os.unlink(entry)


def clear() -> None:
    """Delete all that was made from recordings: their index files, the library's, and the cached replies of models."""
    clear_library()
    for folder in _recording_folders():
        for stored in _stored_in(folder):
            _delete(stored.path)
        _remove_if_empty(folder)
    for entry in _cache_entries("replies"):
        with suppress(OSError):
            os.unlink(entry)


def _digest(name: str | Path) -> str:
    return hashlib.sha256(ascii(os.fspath(name)).encode()).hexdigest()[:24]


def _prefix(session: str | None) -> str:
    """What the names of a session's files start with."""
    return f"{_digest(session or '')[:16]}-"


def _cache_entries(name: str) -> list[os.DirEntry[str]]:
    """What a folder of the cache holds. One that is missing is not made."""
    with suppress(OSError):
        if cache_path(name).exists():
            return entries_of(cache_folder(name))
    return []


def _recording_folders() -> list[Path]:
    return [Path(entry) for entry in _cache_entries("index") if entry.is_dir(follow_symlinks=False)]


def _files_of(recording: Path, session: str | None) -> list[Path]:
    name = _digest(recording)
    with suppress(OSError):
        if cache_path("index", name).exists():
            stored = _stored_in(cache_folder("index", name))
            return [file.path for file in stored if file.path.name.startswith(_prefix(session))]
    return []


def _stored(entries: Iterable[os.DirEntry[str]]) -> list[_StoredFile]:
    found = []
    for entry in entries:
        with suppress(OSError):  # another process may delete it meanwhile
            if entry.is_file(follow_symlinks=False):
                status = entry.stat()
                found.append(_StoredFile(last_used=status.st_mtime, size=status.st_size, path=Path(entry)))
    return found


def _stored_in(folder: Path) -> list[_StoredFile]:
    return _stored(entry for entry in entries_of(folder) if entry.name.endswith(".sqlite"))


def _all_stored() -> list[_StoredFile]:
    return [stored for folder in _recording_folders() for stored in _stored_in(folder)]


def _noted_path(folder: Path) -> Path | None:
    note = folder / _PATH_NOTE
    with suppress(OSError):
        if note.is_file() and not note.is_symlink():
            return Path(os.fsdecode(note.read_bytes()))
    return None


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    _remove_if_empty(path.parent)


def _remove_if_empty(folder: Path) -> None:
    entries = entries_of(folder)
    if not any(entry.name.endswith(".sqlite") for entry in entries):
        with suppress(OSError):
            (folder / _PATH_NOTE).unlink(missing_ok=True)
            folder.rmdir()
