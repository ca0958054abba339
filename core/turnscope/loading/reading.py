"""One pass over a source that builds the log of each session in it, and can go on as a file grows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from turnscope import jobs
from turnscope.building.builder import Builder
from turnscope.building.log_builder import Keep
from turnscope.errors import RecordingError, StaleIndexError
from turnscope.gc_pause import without_collection
from turnscope.jsontypes import Json
from turnscope.loading.input_file import refusal
from turnscope.loading.session_reading import SessionReading, explain
from turnscope.loading.source_choice import OpenSource
from turnscope.model.log import Log
from turnscope.readers import registry
from turnscope.readers.base import Reader, Splitter
from turnscope.sources.base import Problem, Record, SessionEntry, Source, choose_session
from turnscope.sources.json_file import JsonFile
from turnscope.store.index_file import IndexFile
from turnscope.store.object_state import state_class
from turnscope.store.pages import PageStore
from turnscope.store.plain_data import class_name

_SAMPLES = (8, 100, 2000)
"""How many more records are looked at, each time that no reader knows the file."""
PAUSE_BYTES = 1_000_000
_BATCH_BYTES = 200_000
"""Records are parsed, read and built into the log in batches. A tight loop over each step is a tenth faster."""


class ReadingState(NamedTuple):
    """What a `Reading` needs in order to go on. Readers go by their `class_name`, since a class cannot be saved."""

    source: Source
    latest_reader: str
    splitters: dict[str, Splitter]
    sessions: list[tuple[str, SessionReading]]
    """Each with its splitter's key."""
    unclaimed_shapes: set[tuple[str, ...]]


class Reading:
    def __init__(
        self,
        opened: OpenSource,
        index: IndexFile | None = None,
        keep: Keep = "everything",
        pages: PageStore | None = None,
    ) -> None:
        """Text and events go to the index, or else to `pages`, or else stay in memory."""
        self.opened = opened
        self.source = opened.source
        self.index = index
        self.reader = opened.reader
        """The reader of the latest record. It changes where files of two formats were joined."""
        self.keep = keep
        self.resumed_at = 0
        """The bytes that another process had read before this one went on."""
        self._pages = index or pages
        self._format_is_fixed = bool(opened.reader or opened.origin.format)
        self._splitters: dict[type[Reader], Splitter] = {}
        self._sessions: dict[tuple[type[Reader], str], SessionReading] = {}
        self._unbuilt: set[SessionReading] = set()
        """The sessions that have got records since their logs were last built on."""
        self._unclaimed_shapes: set[tuple[str, ...]] = set()

    @classmethod
    def resumed(cls, opened: OpenSource, index: IndexFile, keep: Keep, state: ReadingState) -> "Reading":
        assert isinstance(state.source, JsonFile)
        reading = cls(opened._replace(source=state.source), index, keep)
        reading.resumed_at = state.source.offset
        reading.reader = state_class(state.latest_reader)
        reading._splitters = {state_class(name): splitter for name, splitter in state.splitters.items()}
        reading._sessions = {(type(session.reader), key): session for key, session in state.sessions}
        reading._unclaimed_shapes = state.unclaimed_shapes
        return reading

    def can_resume(self) -> bool:
        """Whether another process could go on from `state`."""
        readers = [session.reader for session in self._sessions.values()]
        return self.opened.reader is None and self.source.resumable and all(reader.can_resume() for reader in readers)

    def state(self) -> ReadingState:
        assert self.reader
        return ReadingState(
            source=self.source,
            latest_reader=class_name(self.reader),
            splitters={class_name(reader): splitter for reader, splitter in self._splitters.items()},
            sessions=[(key, session) for (_, key), session in self._sessions.items()],
            unclaimed_shapes=self._unclaimed_shapes,
        )

    def advance(self) -> Iterator[float]:
        """Read what is new, pausing after each megabyte with the share of the source that is done."""
        records = self.source.records(self.opened.listed_session)
        sample = self._choose_reader(records) if self.reader is None else []
        bytes_since_pause = 0
        with without_collection():
            for batch, batch_size in _batches(chain(sample, records)):
                for line, record, size in batch:
                    if isinstance(record, dict):
                        self._read(line, record, size)
                    else:
                        self.source.problem(line, "not a JSON object")
                self._build()
                bytes_since_pause += batch_size
                if bytes_since_pause > PAUSE_BYTES:
                    bytes_since_pause = 0
                    jobs.progress(self.source.fraction, "Reading")
                    yield self.source.fraction
            self._flush()
            self._build()

    def _build(self) -> None:
        while self._unbuilt:
            self._unbuilt.pop().build()

    def _flush(self) -> None:
        for reader, splitter in self._splitters.items():
            for key, line, piece, size in splitter.flush():
                self._session(reader, key).read(line, piece, size)
            if not splitter.resumable:
                self.source.resumable = False

    def read_to_end(self) -> None:
        for _ in self.advance():
            pass

    def _choose_reader(self, records: Iterator[Record]) -> list[Record]:
        """Gives the records that it took to tell."""
        origin = self.opened.origin
        registry.check_format(origin.format)
        sample: list[Record] = []
        for count in _SAMPLES:
            more = list(islice(records, count))
            sample += more
            if more and (reader := registry.recognise([record for _, record, _ in more], origin.format)):
                self.reader = reader
                return sample
        raise refusal(origin.path, self.source.why_unknown([record for _, record, _ in sample]))

    def _read(self, line: int, record: Json, size: int) -> None:
        reader = self._reader_of(record)
        if reader is not self.reader:
            self._flush()
            self.reader = reader
        if reader.splitter is Splitter:  # the file is one session, so there is nothing to sort
            self._session(reader, "").read(line, record, size)
            return
        if reader not in self._splitters:
            self._splitters[reader] = reader.splitter()
        try:
            for key, piece_line, piece, piece_size in self._splitters[reader].take(line, record, size):
                self._session(reader, key).read(piece_line, piece, piece_size)
        except (RecordingError, StaleIndexError):
            raise
        except Exception as error:
            self.source.problem(line, explain(error))

    def _reader_of(self, record: Json) -> type[Reader]:
        """The reader so far, unless this record is of another agent's format."""
        assert self.reader
        try:
            if self._format_is_fixed or self.reader.could_be_ours(record):
                return self.reader
        except Exception:  # a damaged record, which the reader will report
            return self.reader
        shape = (str(record.get("type")), *record)
        if shape in self._unclaimed_shapes:
            return self.reader
        other = registry.recognise([record], generic=False)
        if other is None or other.name == self.reader.name:
            self._unclaimed_shapes.add(shape)
            return self.reader
        return other

    def _session(self, reader: type[Reader], key: str) -> SessionReading:
        session = self._sessions.get((reader, key))
        if session is None:
            origin = self.opened.origin
            try:
                instance = reader(origin.path, dict(origin.options))
            except Exception as error:
                raise RecordingError(f"The reader {reader.name} cannot start: {explain(error)}.") from error
            builder = Builder(self._pages, self.keep, reader.name, whole_parts=reader.whole_parts)
            session = SessionReading(instance, builder)
            self._sessions[reader, key] = session
        self._unbuilt.add(session)
        return session

    def logs(self, list_others: bool = True) -> list[Log]:
        """The sessions read so far, oldest first. Of a source that lists its sessions, only the one asked for.

        Without `list_others` such a source is not asked for its list, and `log.sessions` has only this one.
        """
        assert self.reader
        if not self._sessions:
            self._session(self.reader, "")
        logs = _without_strays([session.log() for session in self._sessions.values()])
        listed = self.opened.listed_session
        ids = [listed] if listed is not None else _session_ids(logs)
        entries = [
            SessionEntry(id, log.info.title, len(log.calls), log.info.started)
            for id, log in zip(ids, logs, strict=True)
        ]
        if listed is not None and list_others:
            entries = [entries[0] if entry.id == listed else entry for entry in self.source.sessions() or ()]
        for id, log in zip(ids, logs, strict=True):
            is_one_of_several = listed is not None or len(logs) > 1
            log.origin = replace(self.opened.origin, session=id if is_one_of_several else None, subagent=())
            log.session_id = id
            log.sessions = entries
            log.file = self.opened.origin.path
            log.index = self.index
            log.problems = _one_for_each_line(self.source.problems + log.problems)
            log.notices = self.source.notices + log.notices
        return logs

    def log(self) -> Log:
        """The session that the origin asks for, as far as it has been read."""
        return chosen_log(self.logs(), self.opened)


def _batches(records: Iterable[Record]) -> Iterator[tuple[list[Record], int]]:
    """Each with its size in bytes."""
    batch = []
    size = 0
    for record in records:
        batch.append(record)
        size += record[2]
        if size >= _BATCH_BYTES:
            yield batch, size
            batch = []
            size = 0
    yield batch, size


def chosen_log(logs: list[Log], opened: OpenSource) -> Log:
    if opened.listed_session is not None:
        return logs[0]
    entry = choose_session(opened.origin.path, logs[0].sessions, opened.origin.session)
    return logs[logs[0].sessions.index(entry)]


def _without_strays(logs: list[Log]) -> list[Log]:
    """A header with nothing after it, or a stray record of another format, is no session. Its problems are kept."""
    sessions = [log for log in logs if log.calls or log.turns] or [max(logs, key=lambda log: len(log.blocks))]
    kept = set(sessions)
    for stray in logs:
        if stray not in kept:
            for log in sessions:
                log.problems += stray.problems
            if stray.blocks:
                message = "what starts here holds no prompt and no call, and belongs to none of the file's sessions"
                sessions[-1].notices.append(Problem(stray.blocks[0].line, message))
    return sessions


def _session_ids(logs: list[Log]) -> list[str]:
    """Each session's own id. One that has none, or shares it with another, goes by its number."""
    counts = Counter(log.info.id for log in logs)
    ids = []
    for number, log in enumerate(logs, 1):
        own = log.info.id
        ids.append(own if own and counts[own] == 1 and not own.isdecimal() else str(number))
    return ids


def _one_for_each_line(problems: list[Problem]) -> list[Problem]:
    first = {problem.line: problem for problem in reversed(problems)}
    return sorted(first.values())
