"""`IndexFile`: the SQLite file that holds one reading of a recording."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from xxhash import xxh3_64_intdigest

from turnscope.errors import StaleIndexError
from turnscope.store import plain_data
from turnscope.store.plain_data import Loader, NotPlainError, PathTest, Writer, no_path

_SETTINGS = "pragma trusted_schema = off; pragma journal_mode = memory; pragma synchronous = off"
_SCHEMA = (
    "pragma page_size = 16384",
    "create table pages (checksum integer primary key, data blob)",
    "create table named (name text primary key, checksum integer, data blob, lasting integer)",
)

_open_files: "WeakValueDictionary[Path, IndexFile]" = WeakValueDictionary()


class IndexFile:
    """Pages of text and events, and named values, all of them plain data (see `plain_data`).

    It crosses between processes as its path, and each process keeps it open for as long as anything refers to it. So
    a log stays readable in a process that already has it, even once the file has been deleted.

    A page is never changed, and its number is its checksum. So a page that is put twice is stored once.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._allows: PathTest = no_path
        self._connection: sqlite3.Connection | None = None
        with suppress(sqlite3.Error):
            uri = f"{path.as_uri()}?mode=rw"
            self._connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
            self._connection.executescript(_SETTINGS)

    @staticmethod
    def at(path: Path, allows: PathTest | None = None) -> "IndexFile":
        """The file as this process already has it open, or else newly opened. `allows` the paths that it may name."""
        file = _open_files.get(path)
        if file is None or not file.is_open:
            file = IndexFile(path)
            _open_files[path] = file
        if allows:
            file._allows = allows
        return file

    @staticmethod
    def create(path: Path, allows: PathTest) -> "IndexFile":
        path.touch(mode=0o600, exist_ok=False)
        file = IndexFile.at(path, allows)
        try:
            for statement in _SCHEMA:
                file._write(statement)
        except StaleIndexError:
            file.delete()
            raise
        return file

    def __reduce__(self) -> tuple[Any, tuple[Path, PathTest]]:
        return IndexFile.at, (self.path, self._allows)

    def __setstate__(self, state: object) -> NoReturn:
        """What is loaded from a file may refer to that file. It must not be able to point it at another path."""
        raise NotPlainError("an index file has no state to load")

    def __del__(self) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """Whether this process can read it."""
        return self._connection is not None

    @property
    def exists(self) -> bool:
        """Whether another process could open it."""
        with suppress(OSError):
            return self.path.exists()
        return False

    def put(self, items: list[Any]) -> int:
        """Add a page, and give its number."""
        return self._put_bytes(self._encode(items))

    def _put_bytes(self, data: bytes) -> int:
        number = checksum(data)
        self._write("insert or ignore into pages values (?, ?)", number, data)
        return number

    def put_all_but_last(self, pages: Iterable[bytes]) -> list[int | bytes]:
        """The number of each page, but the last page itself: that one changes whenever its list grows."""
        stored: list[int | bytes] = []
        for page in pages:
            if stored and isinstance(stored[-1], bytes):
                stored[-1] = self._put_bytes(stored[-1])
            stored.append(page)
        return stored

    def page_bytes(self, stored: int | bytes) -> bytes:
        """The page for an item of what `put_all_but_last` gave."""
        if isinstance(stored, bytes):
            return stored
        return self._checked(self._read("select checksum, data from pages where checksum = ?", stored))

    def get(self, number: int) -> list[Any]:
        with suppress(NotPlainError):
            items = plain_data.loads(self.page_bytes(number), self)
            if isinstance(items, list):
                return items
        raise self.damaged()

    def save(self, name: str, value: Any, *, lasting: bool = False, writer: type[Writer] = Writer) -> None:
        """Raises StaleIndexError if the value is not plain data, or the disk does not take it.

        A `lasting` value still holds when the recording has grown, so `forget_named` leaves it.
        """
        data = self._encode(value, writer)
        self._write("insert or replace into named values (?, ?, ?, ?)", name, checksum(data), data, lasting)

    def load(self, name: str, loader: type[Loader] = Loader) -> Any:
        """The saved value. None if there is none, or it cannot be loaded."""
        with suppress(StaleIndexError, NotPlainError):
            has_tables = self._read("select 1 from sqlite_master where name = 'named' and type = 'table'")
            if has_tables and (row := self._read("select checksum, data from named where name = ?", name)):
                return plain_data.loads(self._checked(row), self, self._allows, loader)
        return None

    def forget_named(self) -> None:
        self._write("delete from named where not lasting")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Other processes see all that is written inside it, or none of it. It is also quicker than single writes."""
        self._write("begin immediate")
        try:
            yield
            self._write("commit")
        finally:
            if self._connection and self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    self._connection.rollback()

    def damaged(self, cause: str = "it is damaged") -> StaleIndexError:
        """Delete the file, so that the next opening rebuilds it, and give the error to raise."""
        self.delete()
        return _unusable(cause)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def delete(self) -> None:
        self.close()
        with suppress(OSError):
            self.path.unlink()

    def _encode(self, value: Any, writer: type[Writer] = Writer) -> bytes:
        try:
            return plain_data.dumps(value, self, writer)
        except NotPlainError as error:
            raise _unusable(str(error)) from None

    def _execute(self, statement: str, values: tuple[Any, ...]) -> sqlite3.Cursor:
        if self._connection is None:
            raise _unusable("it has been deleted")
        return self._connection.execute(statement, values)

    def _read(self, statement: str, *values: Any) -> Any:
        """The first row, or None."""
        try:
            return self._execute(statement, values).fetchone()
        except sqlite3.Error as error:
            is_busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            raise (_unusable(str(error)) if is_busy else self.damaged(str(error))) from None

    def _write(self, statement: str, *values: Any) -> None:
        """After a failure, as on a full disk, the file still holds what it held."""
        try:
            self._execute(statement, values)
        except sqlite3.Error as error:
            raise _unusable(str(error)) from None

    def _checked(self, row: tuple[int, bytes] | None) -> bytes:
        if row is None or not isinstance(row[1], bytes) or not is_intact(row[1], row[0]):
            raise self.damaged()
        return row[1]


def checksum(data: bytes) -> int:
    """It fits SQLite's signed integers."""
    return xxh3_64_intdigest(data) >> 1


def is_intact(data: bytes, saved_checksum: int) -> bool:
    return checksum(data) == saved_checksum


def _unusable(cause: str) -> StaleIndexError:
    return StaleIndexError(f"The index of this recording cannot be used ({cause}). Open it again to rebuild it.")
