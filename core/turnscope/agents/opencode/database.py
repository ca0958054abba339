"""opencode's database. Every query but the list of sessions is for one session, and uses an index."""

import hashlib
import sqlite3
from collections.abc import Iterator
from typing import Any

from turnscope.agents.opencode.records import END
from turnscope.jsontypes import Json
from turnscope.sources import json_text
from turnscope.sources.base import Record, SessionEntry
from turnscope.sources.sqlite_file import SqliteSource, cause, table_names
from turnscope.store.fingerprint import Fingerprint

_LARGEST_COUNTED = 50_000_000
"""In bytes. Counting calls reads the whole database, so a larger one is listed without the counts."""
_TOTALS = "count(*), max(time_updated), total(length(cast(data as blob)))"
_CALLS = {
    1: """select count(*) from part join message on message.id = part.message_id
          where part.session_id = ? and json_valid(part.data) and json_valid(message.data)
          and json_extract(part.data, '$.type') = 'step-finish'
          and json_type(message.data, '$.summary') is not 'true'""",
    2: """select count(*) from session_message where session_id = ? and type = 'assistant' and json_valid(data)
          and (json_extract(data, '$.tokens.input') + json_extract(data, '$.tokens.cache.read')
               + json_extract(data, '$.tokens.cache.write') > 0
               or json_extract(data, '$.finish') is not null and json_extract(data, '$.error') is null)""",
}


def _version(database: sqlite3.Connection) -> int:
    """After an upgrade both sets of tables exist, and the old ones are frozen."""
    return 2 if "session_v2" in table_names(database) else 1


def _session_table(database: sqlite3.Connection) -> str:
    return "session_v2" if _version(database) == 2 else "session"


def _header(database: sqlite3.Connection, session: str | None) -> Json:
    """A session's row as an export spells it. Older databases have no columns of tokens."""
    rows = database.execute(f"select * from {_session_table(database)} where id = ?", (session,))
    names = [column[0] for column in rows.description]
    row = dict(zip(names, rows.fetchone() or (), strict=False))
    tokens = {name: row.get(f"tokens_{name}") or 0 for name in ("input", "output", "reasoning")}
    cache = {name: row.get(f"tokens_cache_{name}") or 0 for name in ("read", "write")}
    return {
        "id": session,
        "title": row.get("title"),
        "directory": row.get("directory"),
        "tokens": {**tokens, "cache": cache},
    }


class Database(SqliteSource):
    tables = frozenset({"session", "message", "part", "session_v2", "session_message"})

    def has_our_tables(self) -> bool:
        with self.reading() as database:
            names = table_names(database)
        return {"session", "message", "part"} <= names or {"session_v2", "session_message"} <= names

    def sessions(self) -> list[SessionEntry]:
        with self.reading() as database:
            rows = database.execute(
                f"select id, title, time_created / 1000.0 from {_session_table(database)}"
                " where parent_id is null order by time_created, id"
            )
            entries = [SessionEntry(str(id), title and str(title), started=time or None) for id, title, time in rows]
            if self.path.stat().st_size > _LARGEST_COUNTED:
                return entries
            try:
                count = _CALLS[_version(database)]
                return [entry._replace(calls=database.execute(count, (entry.id,)).fetchone()[0]) for entry in entries]
            except sqlite3.DatabaseError:  # reading a session will say where the damage is
                return entries

    def find_session(self, wanted: str | None) -> str | None:
        """A subagent's session is not listed, but opens by its id."""
        with self.reading() as database:
            if database.execute(f"select 1 from {_session_table(database)} where id = ?", (wanted,)).fetchone():
                return wanted
        return super().find_session(wanted)

    def fingerprint(self, session: str | None = None) -> Fingerprint:
        """Cover only one session and its subagents, so that work in another session leaves its index current."""
        if session is None:
            return super().fingerprint()
        with self.reading() as database:
            own = f"select id, title from {_session_table(database)} where id = ?1 or parent_id = ?1"
            family = database.execute(own, (session,)).fetchall()
            tables = ("session_message",) if _version(database) == 2 else ("message", "part")
            try:
                totals = [
                    database.execute(f"select {_TOTALS} from {table} where session_id = ?", (id,)).fetchone()
                    for id, _ in family
                    for table in tables
                ]
            except sqlite3.DatabaseError:
                return super().fingerprint()
        milliseconds = max((time for _, time, _ in totals if isinstance(time, int) and time < 10**13), default=0)
        digest = hashlib.sha256(repr((family, totals)).encode(errors="replace")).hexdigest()[:32]
        return Fingerprint(int(sum(size for *_, size in totals)), milliseconds * 1_000_000, digest)

    def records(self, session: str | None = None) -> Iterator[Record]:
        """A record's "line" is its number: the session's row is 1, and its messages follow."""
        self._line = 1
        with self.reading() as database:
            yield 1, {"session": _header(database, session)}, 100
            rows = self._version_2_records if _version(database) == 2 else self._version_1_records
            try:
                for record, size in rows(database, session):
                    yield self._line, record, size
            except sqlite3.DatabaseError as error:
                self.problem(self._line + 1, f"the rest of this session cannot be read: the file {cause(error)}")
        yield self._line + 1, END, 0

    def _parsed(self, data: Any) -> Json | None:
        try:
            value = json_text.parse(data if isinstance(data, str | bytes) else "")
        except ValueError as error:
            self.problem(self._line, f"a row is {error}")
            return None
        if not isinstance(value, dict):
            self.problem(self._line, "a row is not a JSON object")
            return None
        return value

    def _version_1_records(self, database: sqlite3.Connection, session: str | None) -> Iterator[tuple[Json, int]]:
        messages = "select id, data from message where session_id = ? order by time_created, id"
        for id, data in database.execute(messages, (session,)):
            self._line += 1
            stored = [
                part for (part,) in database.execute("select data from part where message_id = ? order by id", (id,))
            ]
            parts = [part for part in map(self._parsed, stored) if part]
            if info := self._parsed(data):
                yield {"info": {**info, "id": id}, "parts": parts}, sum(len(str(part)) for part in stored)

    def _version_2_records(self, database: sqlite3.Connection, session: str | None) -> Iterator[tuple[Json, int]]:
        was_upgraded = "part" in table_names(database)
        rows = "select id, type, data from session_message where session_id = ? order by seq"
        for id, kind, data in database.execute(rows, (session,)):
            self._line += 1
            if row := self._parsed(data):
                row |= {"id": id, "type": kind}
                if was_upgraded and kind == "assistant":
                    row["beforeUpgrade"] = self._pruned_parts(database, id)
                yield row, len(data)

    def _pruned_parts(self, database: sqlite3.Connection, message: str) -> list[Json]:
        """An upgrade copies a pruned result as its placeholder. Its text and its time of pruning stay in `part`."""
        query = "select data from part where message_id = ? and instr(data, '\"compacted\"')"
        return [part for (data,) in database.execute(query, (message,)) if (part := self._parsed(data))]
