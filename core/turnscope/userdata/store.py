"""What the user made: bookmarks and notes, watches, chosen instructions, saved strategies and the library's folders.

Each function is one transaction, and raises UserDataError if the database is damaged or from a newer Turnscope.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from turnscope.errors import TurnscopeError
from turnscope.text import mend
from turnscope.userdata.database import UserDataError, transaction
from turnscope.userdata.snapshots import delete_unused_snapshots, placements, save_snapshot
from turnscope.userdata.version1.upgrade import has_anchors, upgrade_session

if TYPE_CHECKING:
    from turnscope.model.log import Log

__all__ = [
    "InstructionChoice",
    "Mark",
    "UserDataError",
    "Watch",
    "add_folder",
    "add_watch",
    "choose_instruction",
    "folders",
    "instruction_choices",
    "marks",
    "move_mark",
    "place_name",
    "remove_folder",
    "remove_mark",
    "remove_strategy",
    "remove_watch",
    "save_strategy",
    "set_mark",
    "set_note",
    "strategies",
    "watches",
]

Choice = Literal["added", "dismissed"]


def place_name(call: int, block: int) -> str:
    return f"block {block}" if block else f"call {call:,}"


class Mark(NamedTuple):
    """A bookmark on a call, or on a block if that is not 0. With text it is a note."""

    id: int
    call: int
    block: int
    note: str
    saved: float
    detached: bool = False
    """Its call or block is no longer in the recording. `call` and `block` say where it was when it was saved."""

    @property
    def place_name(self) -> str:
        return place_name(self.call, self.block)

    def is_on(self, call: int, block: int) -> bool:
        return not self.detached and self.block == block and (block != 0 or self.call == call)


class Watch(NamedTuple):
    """The fields of a `Query`."""

    text: str
    regex: bool = False
    ignore_case: bool = False


class InstructionChoice(NamedTuple):
    """A sentence that the user added to the list of instructions, or dismissed from it."""

    id: int
    text: str
    choice: Choice
    block: int | None
    """None if its block is no longer in the recording."""


class _SessionRows:
    """The rows of one session, inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, log: "Log") -> None:
        self.connection = connection
        self._log = log
        self._anchors = upgrade_session(connection, log)
        self.placements = placements(connection, log)

    def select(self, table: str, columns: str) -> sqlite3.Cursor:
        ours = "snapshot in (select value from json_each(:snapshots))"
        if table != "instructions":
            ours += " or anchor in (select value from json_each(:anchors))"
        ids = {"snapshots": json.dumps(list(self.placements)), "anchors": json.dumps(self._anchors)}
        return self.connection.execute(f"select {columns} from {table} where {ours} order by id", ids)

    def save(self, table: str, **values: object) -> int:
        """Write a row that refers to the session as it is now. Returns its id."""
        values["snapshot"] = save_snapshot(self.connection, self._log)
        slots = ", ".join(f":{name}" for name in values)
        statement = f"insert or replace into {table} ({', '.join(values)}) values ({slots})"
        return self.connection.execute(statement, values).lastrowid or 0

    def delete(self, table: str, id: int) -> None:
        self.connection.execute(f"delete from {table} where id = ?", (id,))

    def marks(self) -> list[Mark]:
        rows = self.select("marks", "snapshot, id, call, block, note, saved").fetchall()
        found = [self._follow(Mark(*fields), snapshot) for snapshot, *fields in rows]
        return sorted(found, key=lambda mark: (mark.detached, mark.call, mark.block))

    def mark(self, id: int) -> Mark:
        for mark in self.marks():
            if mark.id == id:
                return mark
        raise TurnscopeError(f"This recording has no bookmark or note with the id {id}.")

    def _follow(self, mark: Mark, snapshot: int | None) -> Mark:
        if snapshot is not None:
            placement = self.placements[snapshot]
            if mark.block and (block := placement.blocks.follow(mark.block)):
                call = placement.calls.follow(mark.call) or _call_of(self._log, block)
                return mark._replace(call=call, block=block)
            if not mark.block and (followed := placement.calls.follow(mark.call)):
                return mark._replace(call=followed)
        return mark._replace(detached=True)

    def save_mark(self, id: int | None, call: int, block: int, note: str) -> Mark:
        call = call or _call_of(self._log, block)
        saved = time.time()
        id = self.save("marks", id=id, call=call, block=block, note=note, saved=saved)
        return Mark(id, call, block, note, saved)

    def watches(self) -> dict[int, Watch]:
        rows = self.select("watches", "id, text, regex, ignore_case")
        return {id: Watch(text, bool(regex), bool(ignore_case)) for id, text, regex, ignore_case in rows}


@contextmanager
def _session_rows(log: "Log", *, write: bool = False) -> Iterator[_SessionRows]:
    if not write:
        with transaction() as connection:
            write = has_anchors(connection)  # reading may upgrade them
    with transaction(write=write) as connection:
        yield _SessionRows(connection, log)
        if write:
            delete_unused_snapshots(connection)


def _call_of(log: "Log", block: int) -> int:
    return min(log.block(block).entered, len(log.calls))


def _check_place(log: "Log", call: int, block: int) -> None:
    if block and not 0 < block <= len(log.blocks):
        raise TurnscopeError(f"There is no block {block} to mark: the recording has {len(log.blocks):,}.")
    if (call or not block) and not 0 < call <= len(log.calls):
        raise TurnscopeError(f"There is no call {call} to mark: the recording has {len(log.calls):,}.")


def marks(log: "Log") -> list[Mark]:
    """In the order of the recording, with the detached ones last."""
    with _session_rows(log) as rows:
        return rows.marks()


def set_mark(log: "Log", call: int = 0, block: int = 0, note: str | None = None) -> Mark:
    """Each call and each block has one mark at most. With `note` None, the one that is there keeps its text."""
    _check_place(log, call, block)
    with _session_rows(log, write=True) as rows:
        old = next((mark for mark in rows.marks() if mark.is_on(call, block)), None)
        if note is None:
            note = old.note if old else ""
        return rows.save_mark(old.id if old else None, call, block, mend(note))


def set_note(log: "Log", id: int, note: str) -> None:
    """Change the text of a mark, which may be detached."""
    with _session_rows(log, write=True) as rows:
        rows.connection.execute("update marks set note = ? where id = ?", (mend(note), rows.mark(id).id))


def move_mark(log: "Log", id: int, call: int = 0, block: int = 0) -> Mark:
    """Put a mark, which may be detached, in another place. A note that is already there is joined to it."""
    _check_place(log, call, block)
    with _session_rows(log, write=True) as rows:
        moved = rows.mark(id)
        present = [mark for mark in rows.marks() if mark.is_on(call, block) and mark.id != id]
        for mark in present:
            rows.delete("marks", mark.id)
        note = "\n".join(mark.note for mark in [*present, moved] if mark.note)
        return rows.save_mark(id, call, block, note)


def remove_mark(log: "Log", id: int) -> bool:
    """Whether this recording had it."""
    with _session_rows(log, write=True) as rows:
        found = any(mark.id == id for mark in rows.marks())
        if found:
            rows.delete("marks", id)
        return found


def watches(log: "Log") -> list[Watch]:
    with _session_rows(log) as rows:
        return list(dict.fromkeys(rows.watches().values()))


def add_watch(log: "Log", text: str, regex: bool = False, ignore_case: bool = False) -> None:
    with _session_rows(log, write=True) as rows:
        rows.save("watches", text=mend(text), regex=regex, ignore_case=ignore_case)


def remove_watch(log: "Log", text: str, regex: bool = False, ignore_case: bool = False) -> bool:
    """Whether this recording had it."""
    with _session_rows(log, write=True) as rows:
        ids = [id for id, watch in rows.watches().items() if watch == (mend(text), regex, ignore_case)]
        for id in ids:
            rows.delete("watches", id)
        return bool(ids)


def instruction_choices(log: "Log") -> list[InstructionChoice]:
    with _session_rows(log) as rows:
        found = []
        for id, snapshot, text, choice, block in rows.select("instructions", "id, snapshot, text, choice, block"):
            found.append(InstructionChoice(id, text, choice, rows.placements[snapshot].blocks.follow(block)))
        return found


def choose_instruction(log: "Log", text: str, block: int, choice: Choice | None) -> None:
    """Add or dismiss a sentence. With `choice` None, forget what the user chose for it."""
    text = mend(text)
    with _session_rows(log, write=True) as rows:
        for id, saved_text in rows.select("instructions", "id, text").fetchall():
            if saved_text == text:
                rows.delete("instructions", id)
        if choice:
            rows.save("instructions", block=block, text=text, choice=choice)


def strategies() -> dict[str, str]:
    """Specs by name."""
    with transaction() as db:
        return dict(db.execute("select name, spec from strategies order by name"))


def save_strategy(name: str, spec: str) -> None:
    if not name.strip():
        raise TurnscopeError("Give the strategy a name.")
    with transaction(write=True) as db:
        db.execute("insert or replace into strategies values (?, ?)", (mend(name.strip()), mend(spec)))


def remove_strategy(name: str) -> bool:
    with transaction(write=True) as db:
        return db.execute("delete from strategies where name = ?", (mend(name),)).rowcount > 0


def folders() -> list[Path]:
    with transaction() as db:
        return [Path(os.fsdecode(path)) for (path,) in db.execute("select path from folders order by path")]


def _folder_key(path: str | os.PathLike[str]) -> tuple[bytes]:
    return (os.fsencode(os.path.realpath(path)),)


def add_folder(path: str | os.PathLike[str]) -> None:
    if not os.path.isdir(path):
        raise TurnscopeError(f"{path} is not a folder.")
    with transaction(write=True) as db:
        db.execute("insert or ignore into folders values (?)", _folder_key(path))


def remove_folder(path: str | os.PathLike[str]) -> bool:
    with transaction(write=True) as db:
        return db.execute("delete from folders where path = ?", _folder_key(path)).rowcount > 0
