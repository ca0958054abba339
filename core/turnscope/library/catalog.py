"""The library's index: a row for each session, its requests, and the words of each block. It is disposable.

A row's id falls as its session's time rises, and a block's id starts with its row's, so FTS5 gives the newest hits
first without sorting them. The word index keeps no text; that is beside it, compressed, for snippets and for deleting.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from turnscope.errors import TurnscopeError
from turnscope.library.rows import Key, Row
from turnscope.library.texts import DamagedChunkError, Text, indexed_texts, unpack
from turnscope.library.units import WHOLE, KnownUnit, SessionData, Unit, UnitData
from turnscope.store import index
from turnscope.version import VERSION

T = TypeVar("T")

BLOCK_BITS = 21

_LAYOUT = 6
_IDS_PER_MINUTE = 1 << 16
_LAST_MINUTE = (1 << 26) - 1
_ROW_WEIGHT = 900
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
_PLAIN_FIELDS = Row._fields[2:-3]
_ROW_COLUMNS = ", ".join(("session", *_PLAIN_FIELDS, "missing", "spawned"))
_SCHEMA = (
    "create table units (path, part, stamp, error, depends_on, primary key (path, part)) without rowid",
    f"create table sessions (id integer primary key, path, part, weight, searchable, own_weight, {_ROW_COLUMNS})",
    "create index sessions_of_unit on sessions (path, part)",
    "create table side_files (path, part, target, format)",
    "create index side_files_of_unit on side_files (path, part)",
    "create table listings (roots primary key, digest)",
    "create table requests (id integer primary key, packed)",
    "create table texts (id integer primary key, packed)",
    "create virtual table words using fts5(text, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2')",
    "insert into words (words, rank) values ('hashsize', 16000000)",  # fewer, larger segments: less merging
)
_IS_NO_SIDE_FILE = """path not in (
    select target from side_files join sessions on sessions.path = target where side_files.format != sessions.format
)"""
"""A side file may read as a recording of another format. One of the same format, such as a base rollout, is one."""


def inside(roots: Sequence[bytes]) -> Callable[[bytes], bool]:
    """A test of whether a path is one of the roots, or lies under one."""
    folders = tuple(os.path.join(root, b"") for root in roots)
    themselves = frozenset(roots)
    return lambda path: path.startswith(folders) or path in themselves


class _OutdatedError(Exception):
    """Another version of Turnscope made the file."""


def using(work: Callable[["Catalog"], T]) -> T:
    """Do something with the index. A damaged or outdated one is deleted first.

    Where the cache is read-only or full, the work is done with an index in memory, which starts empty.
    """
    try:
        try:
            return _rebuilding_if_damaged(work)
        except (sqlite3.Error, OSError, _OutdatedError) as error:
            if isinstance(error, sqlite3.Error) and not _error_name(error).startswith((*_UNWRITABLE, *_DAMAGE)):
                raise
        with closing(Catalog(None)) as catalog:
            return work(catalog)
    except (sqlite3.Error, OSError) as error:
        raise TurnscopeError(
            f"The library's index cannot be used ({error}). `turnscope index clear` deletes it."
        ) from None


def _rebuilding_if_damaged(work: Callable[["Catalog"], T]) -> T:
    try:
        with closing(Catalog(index.library_path())) as catalog:
            return work(catalog)
    except (sqlite3.DatabaseError, DamagedChunkError, json.JSONDecodeError, _OutdatedError) as error:
        if not _error_name(error).startswith(_DAMAGE):
            raise
    index.clear_library()
    with closing(Catalog(index.library_path())) as catalog:
        return work(catalog)


def _error_name(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "SQLITE_ERROR")


class Catalog:
    def __init__(self, path: Path | None) -> None:
        """With no path it is in memory."""
        self.is_saved = path is not None
        if path and not path.exists():
            path.touch(mode=0o600)
        self.db = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
        version = zlib.crc32(f"{VERSION} {_LAYOUT}".encode()) >> 1
        try:
            self.db.execute("pragma trusted_schema = off")
            self.db.execute("pragma cache_spill = off")  # or a long write would lock searches out until its end
            self.db.execute("pragma secure_delete = on")
            if not self._version():
                self._create(version)
            if self._version() != version:
                raise _OutdatedError
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def _version(self) -> int:
        return int(self.db.execute("pragma user_version").fetchone()[0])

    def _create(self, version: int) -> None:
        with self.writing():
            if not self._version():  # another process may have come first
                for statement in (*_SCHEMA, f"pragma user_version = {version}"):
                    self.db.execute(statement)

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.db.execute("begin immediate")
        with self.db:
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries then see one state, whatever another process writes."""
        self.db.execute("begin")
        with self.db:
            yield

    # Reading

    @property
    def is_empty(self) -> bool:
        return not self.db.execute("select 1 from units").fetchone()

    def units(self) -> dict[Unit, KnownUnit]:
        found = self.db.execute("select path, part, stamp, error != '', depends_on from units")
        return {Unit(path, _from_stored(part) or WHOLE): KnownUnit(*rest) for path, part, *rest in found}

    def paths(self) -> list[bytes]:
        return [path for (path,) in self.db.execute("select distinct path from units")]

    def select(self, columns: str, roots: Sequence[bytes], where: str = "1") -> list[Any]:
        """The path and these columns of each session under the roots, newest first."""
        is_inside = inside(roots)
        query = f"select path, {columns} from sessions where {where} and {_IS_NO_SIDE_FILE} order by id"
        return [found for found in self.db.execute(query) if is_inside(found[0])]

    def rows(self, roots: Sequence[bytes]) -> dict[int, Row]:
        """By id, newest first. They are not nested."""
        return {id: _row(path, values) for path, id, *values in self.select(f"id, {_ROW_COLUMNS}", roots)}

    def keys(self, roots: Sequence[bytes]) -> dict[int, tuple[bytes, bytes | None]]:
        """By id: what `key_of` takes. It is quicker than `rows`."""
        return {id: (path, session) for path, id, session in self.select("id, session", roots)}

    def errors(self, roots: Sequence[bytes]) -> list[tuple[Unit, str]]:
        """The units that could not be read, and are no recording's side files."""
        is_inside = inside(roots)
        query = "select path, part, error from units where error != '' and path not in (select target from side_files)"
        found = self.db.execute(query)
        return [(Unit(path, _from_stored(part) or WHOLE), error) for path, part, error in found if is_inside(path)]

    def unsearchable(self) -> dict[Unit, int]:
        """The weight of each unit's texts that the cap keeps out."""
        query = "select path, part, sum(weight) from sessions where not searchable group by path, part order by min(id)"
        found = self.db.execute(query)
        return {Unit(path, _from_stored(part) or WHOLE): weight for path, part, weight in found}

    def requests(self, id: int) -> bytes:
        return bytes(self.db.execute("select packed from requests where id = ?", (id,)).fetchone()[0])

    def text(self, block_id: int) -> Text:
        """The text that the word index knows by this id."""
        query = "select packed from texts where id <= ? order by id desc limit 1"
        for (packed,) in self.db.execute(query, (block_id,)).fetchall():
            for text in unpack(packed):
                if text.block == block_id % (1 << BLOCK_BITS):
                    return text
        raise DamagedChunkError("a block's text is missing")

    def listing(self, roots: Sequence[bytes]) -> str | None:
        """A digest of the names that the last finished scan of these roots found."""
        found = self.db.execute("select digest from listings where roots = ?", (_roots_digest(roots),)).fetchone()
        return found[0] if found else None

    def room(self) -> int:
        """The bytes that are left of the library's part of the cap."""
        used = self.db.execute("select total(weight * searchable + own_weight) from sessions").fetchone()[0]
        return int(index.library_cap() - used)

    # Writing

    def set_listing(self, roots: Sequence[bytes], digest: str) -> None:
        self.db.execute("insert or replace into listings values (?, ?)", (_roots_digest(roots), digest))

    def mark_outdated(self, units: Iterable[Unit]) -> None:
        """So that a scan that is cancelled leaves them for the next."""
        with self.writing():
            self.db.executemany("update units set stamp = null where path = ? and part = ?", map(_stored, units))

    def retry_errors(self) -> None:
        self.db.execute("update units set stamp = null where error != ''")

    def add(self, unit: Unit, stamp: str, entry: UnitData, room: int) -> int:
        """Save a unit's entry, with its texts if they fit in the place of older ones. Gives the room left."""
        room += self.remove(unit)
        self.db.execute(
            "insert into units values (?, ?, ?, ?, ?)", (*_stored(unit), stamp, entry.error, entry.depends_on)
        )
        side_files = [(*_stored(unit), target, format) for target, format in entry.side_files]
        self.db.executemany("insert into side_files values (?, ?, ?, ?)", side_files)
        for session in reversed(entry.sessions):  # of two in one minute, the first to be added is listed first
            room = self._add_session(unit, session, room)
        return room

    def _add_session(self, unit: Unit, session: SessionData, room: int) -> int:
        own_weight = _ROW_WEIGHT + len(session.requests)
        room -= own_weight
        id = self._new_id(session.written)
        if session.weight > room:
            query = "select total(weight) from sessions where searchable and id > ?"
            older_weight = self.db.execute(query, (id,)).fetchone()[0]
            if session.weight <= room + older_weight:
                room += self.evict(session.weight - room)
        fits = session.weight <= room or not session.texts
        values = (id, *_stored(unit), session.weight, fits, own_weight, *_values(session.row))
        self.db.execute(f"insert into sessions values ({', '.join('?' * len(values))})", values)
        self.db.execute("insert into requests values (?, ?)", (id, session.requests))
        if not fits:
            return room
        for chunk in session.texts:
            if chunk.first_block < 1 << BLOCK_BITS:
                self.db.execute("insert into texts values (?, ?)", (id << BLOCK_BITS | chunk.first_block, chunk.packed))
                self.db.executemany("insert into words (rowid, text) values (?, ?)", _words(id, chunk.packed))
        return room - session.weight

    def _new_id(self, written: float) -> int:
        minute = min(max(int(written // 60), 100), _LAST_MINUTE)
        first = (_LAST_MINUTE - minute) * _IDS_PER_MINUTE
        query = "select coalesce(max(id) + 1, ?1) from sessions where id >= ?1 and id < ?1 + ?2"
        while (id := self.db.execute(query, (first, _IDS_PER_MINUTE)).fetchone()[0]) == first + _IDS_PER_MINUTE:
            first = id
        return int(id)

    def remove(self, unit: Unit) -> int:
        """Gives the room that it frees."""
        of_unit = "where path = ? and part = ?"
        query = f"select id, weight * searchable + own_weight from sessions {of_unit}"
        sessions = self.db.execute(query, _stored(unit)).fetchall()
        for id, _ in sessions:
            self._remove_texts(id)
            self.db.execute("delete from requests where id = ?", (id,))
        for table in ("sessions", "side_files", "units"):
            self.db.execute(f"delete from {table} {of_unit}", _stored(unit))
        return sum(weight for _, weight in sessions)

    def forget(self, units: Sequence[Unit]) -> None:
        """Remove units so that none of their text is left, in the word index or in a free page."""
        if not units:
            return
        with self.writing():
            if sum(map(self.remove, units)):
                self.db.execute("insert into words (words) values ('optimize')")

    def evict(self, wanted: int) -> int:
        """Take the texts of the oldest sessions out until this much room is freed. Gives how much was."""
        freed = 0
        query = "select id, weight from sessions where searchable and weight order by id desc limit 1"
        while freed < wanted and (oldest := self.db.execute(query).fetchone()):
            id, weight = oldest
            self._remove_texts(id)
            self.db.execute("update sessions set searchable = 0 where id = ?", (id,))
            freed += weight
        return freed

    def _remove_texts(self, id: int) -> None:
        span = (id << BLOCK_BITS, ((id + 1) << BLOCK_BITS) - 1)
        for (packed,) in self.db.execute("select packed from texts where id between ? and ?", span).fetchall():
            self.db.executemany("insert into words (words, rowid, text) values ('delete', ?, ?)", _words(id, packed))
        self.db.execute("delete from texts where id between ? and ?", span)

    def shrink(self) -> None:
        """Give the space of what was deleted back to the disk."""
        self.db.execute("insert into words (words) values ('optimize')")
        self.db.execute("vacuum")


def _words(session_id: int, packed: bytes) -> list[tuple[int, str]]:
    """The id and the text of each block in a chunk, for the word index."""
    first_id = session_id << BLOCK_BITS
    return [(first_id | block, text) for block, text in indexed_texts(packed) if block < 1 << BLOCK_BITS]


def key_of(path: bytes, session: bytes | None) -> Key:
    return os.fsdecode(path), _from_stored(session)


def _to_stored(id: str | None) -> bytes | None:
    """A session's id is recorded text, so it may hold half a character, which SQLite takes only as bytes."""
    return None if id is None else id.encode(errors="surrogatepass")


def _from_stored(id: bytes | None) -> str | None:
    return None if id is None else id.decode(errors="surrogatepass")


def _stored(unit: Unit) -> tuple[bytes, bytes | None]:
    return unit.path, _to_stored(unit.part)


def _roots_digest(roots: Sequence[bytes]) -> int:
    return zlib.crc32(b"\0".join(sorted(roots)))


def _values(row: Row) -> tuple[Any, ...]:
    lists = (json.dumps(items) if items else "" for items in (row.missing, row.spawned))
    return (_to_stored(row.session), *(getattr(row, name) for name in _PLAIN_FIELDS), *lists)


def _row(path: bytes, values: list[Any]) -> Row:
    session, *plain, missing, spawned = values
    return Row._make(
        (
            *key_of(path, session),
            *plain,
            tuple(json.loads(missing)) if missing else (),
            tuple(map(tuple, json.loads(spawned))) if spawned else (),
            (),
        )
    )
