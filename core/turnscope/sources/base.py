"""`Source`: where the records of a recording come from."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from turnscope.errors import RecordingError
from turnscope.store.fingerprint import Fingerprint
from turnscope.text import first_line

Record = tuple[int, Any, int]
"""A line number, the JSON value that starts there, and its size in bytes. A source with no lines counts its records."""

_MOST_NAMED = 8


class Problem(NamedTuple):
    line: int
    message: str


class SessionEntry(NamedTuple):
    """One session in the list of a source."""

    id: str
    title: str | None = None
    calls: int | None = None
    """None where only reading the session can tell."""
    started: float | None = None
    """In seconds since 1970."""


def choose_session(path: Path, sessions: list[SessionEntry], wanted: str | None) -> SessionEntry:
    """The session with this id, or else with this number. With None it is the newest, which is the last."""
    if not sessions:
        raise RecordingError(f"{path} holds no session.")
    if wanted is None:
        return sessions[-1]
    for session in sessions:
        if session.id == wanted:
            return session
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(sessions):
        return sessions[int(wanted) - 1]
    raise RecordingError(f"{path} has no session {first_line(wanted, 80)!r}. It has: {name_sessions(sessions)}.")


def name_sessions(sessions: list[SessionEntry], leave_out: str | None = None) -> str:
    """The newest few sessions on one line, each with its number."""
    numbered = [(number, session) for number, session in enumerate(sessions, 1) if session.id != leave_out]
    names = [f"{number} ({first_line(session.title or session.id, 40)})" for number, session in numbered[-_MOST_NAMED:]]
    if len(numbered) > _MOST_NAMED:
        names.insert(0, f"{len(numbered) - _MOST_NAMED:,} older ones")
    return ", ".join(names)


class Source:
    """A file or a folder that holds one session or several. It is only ever read.

    A source that can list its sessions, as a database can, overrides `sessions` and gives one session's records at a
    time. Any other gives all its records, and the reader's `Splitter` sorts them into sessions.
    """

    resumable = False
    """Whether another call of `records` goes on where the last one stopped, once the file has grown."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fraction = 0.0
        """The share of the records that has been given."""
        self.notices: list[Problem] = []
        """What is odd about the source, though nothing was lost by it."""
        self._problems: list[Problem] = []

    @classmethod
    def claims(cls, path: Path) -> bool:
        """Whether this file or folder is of this source's kind and layout."""
        raise NotImplementedError

    def sessions(self) -> list[SessionEntry] | None:
        """Oldest first, and without subagents. None if only reading the records can tell."""
        return None

    def find_session(self, wanted: str | None) -> str | None:
        """The id for `records`, given an id, a number or None for the newest. None if `sessions` is None.

        Override it to open sessions that are not listed, such as those of subagents, or to avoid listing them all.
        """
        sessions = self.sessions()
        return None if sessions is None else choose_session(self.path, sessions, wanted).id

    def records(self, session: str | None = None) -> Iterator[Record]:
        """Report what cannot be read with `problem`, and raise RecordingError only if nothing can."""
        raise NotImplementedError

    def files(self, session: str | None = None) -> list[Path]:
        """Every file that the records depend on. One that is missing now, and would matter, belongs here too."""
        return [self.path]

    def fingerprint(self, session: str | None = None) -> Fingerprint:
        """Differs whenever the records may."""
        return Fingerprint.of_files(self.files(session))

    def raw_record(self, line: int, session: str | None = None) -> str:
        """One record as it is stored, or "" if the source no longer has it."""
        for number, record, _ in self.records(session):
            if number == line:
                return json.dumps(record, ensure_ascii=False)
        return ""

    @property
    def problems(self) -> list[Problem]:
        return self._problems

    def problem(self, line: int, message: str) -> None:
        """Say that a record cannot be read. Only the first problem of a line is kept."""
        if not self._problems or self._problems[-1].line != line:
            self._problems.append(Problem(line, message))

    def why_unknown(self, records: list[Any]) -> str:
        """Finishes the sentence "PATH …" for a source whose first records no reader recognises."""
        return "is not a recording that any reader knows"
