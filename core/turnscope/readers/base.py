"""`Reader` turns the records of one session into events. `Splitter` says which session a record belongs to."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from turnscope.events.whole import WholeEvent
from turnscope.jsontypes import Json
from turnscope.profiles.agent import UNKNOWN_AGENT, Agent
from turnscope.sources.base import Problem, Source
from turnscope.sources.json_file import JsonFile
from turnscope.sources.side_files import Lookup

Piece = tuple[str, int, Json, int]
"""The key of a session, and a record for its reader: the line that it came from, the record, and its size."""


class Splitter:
    """Sorts the records of one file into sessions. This base class puts them all in one.

    Override `split` if each record can be placed at once. Override `take` and `flush` if that depends on later records.
    """

    resumable = True
    """Set it to False if `flush` had to guess. When the file grows, it is then read again from the start."""

    def split(self, record: Json) -> Iterable[tuple[str, Json]]:
        """The key of the session that a record belongs to, with what that session's reader should get.

        A record that holds several sessions gives several pairs. A new key starts a session, with a reader of its own.
        """
        return (("", record),)

    def take(self, line: int, record: Json, size: int) -> Iterable[Piece]:
        """The pieces whose session is known now that this record has come. They may include earlier records."""
        for key, piece in self.split(record):
            yield key, line, piece, size

    def flush(self) -> Iterable[Piece]:
        """The pieces that were held back, when the file has no more records for now."""
        return ()


class HeaderSplitter(Splitter):
    """For formats in which a session starts with a header that holds its id."""

    def __init__(self) -> None:
        self._first_id: str | None = None
        self._key = ""

    def session_id(self, record: Json) -> str | None:
        """The id, if this record starts a session."""
        raise NotImplementedError

    def split(self, record: Json) -> Iterable[tuple[str, Json]]:
        """What comes before the first header belongs to the first session."""
        if id := self.session_id(record):
            self._first_id = self._first_id or id
            self._key = "" if id == self._first_id else id
        return ((self._key, record),)


class Reader:
    """Turns the records of one session in one format into events, a record at a time.

    Nothing is called at the end of the file, since a file may go on growing, so give each event as soon as it is known.
    If `read` raises, that line is listed as a problem and the next record is read as usual.
    """

    name: ClassVar[str]
    """The `format` in the output, and the value of `--format`."""
    agent: ClassVar[Agent] = UNKNOWN_AGENT
    """The agent's folders, tools and options. Only plugins set this; built-in readers get it from their folder."""
    source: ClassVar[type[Source]] = JsonFile
    splitter: ClassVar[type[Splitter]] = Splitter
    whole_parts: ClassVar[bool] = False
    """True promises that no event changes a part later, except to answer a tool call or to run a subagent in it.

    That holds if all events come from the typed methods of `Emitter`. Reading then takes less than half the memory.
    """
    line = 0
    """The number of the record being read."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        self.path = path
        self.options = options
        self.lookups: list[Lookup] = []

    @classmethod
    def recognises(cls, record: Json) -> bool:
        """Whether this record, one of the file's first, shows that the file is in this format.

        A reader with a source of its own is chosen by that source's `claims`, and is not asked.
        """
        raise NotImplementedError

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        """A looser test than `recognises`, for later records. False means that another format may start here."""
        return cls.recognises(record)

    def read(self, record: Json) -> Iterable[Json | WholeEvent]:
        raise NotImplementedError

    def can_resume(self) -> bool:
        """Whether this reader may be saved in the index as it is now, for a later process to read on from here.

        Only Turnscope's own readers can be. `store/object_state.py` says what they may hold.
        """
        return False

    def open_notices(self) -> list[Problem]:
        """Oddities of the records so far that a later record may still clear up, such as a parent not yet seen."""
        return []

    def find_side_file(self, patterns: Sequence[str], folder: Path | None = None) -> Path | None:
        """Find another file to read in the recording's folder. The index is rebuilt if that file appears or changes."""
        self.lookups.append(Lookup.run(folder or self.path.parent, patterns))
        return self.lookups[-1].found
