"""One pass over a file, through its reader into a log, that can go on as the file grows."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic_core import ValidationError

from turnscope import jobs
from turnscope.collector import without_collection
from turnscope.context.builder import Builder
from turnscope.context.draft import Keep
from turnscope.context.log import Log, Origin
from turnscope.errors import RecordingError, StaleIndexError
from turnscope.readers import jsontext, registry
from turnscope.readers.base import Json, Reader
from turnscope.readers.source import Record, Source
from turnscope.store.index import IndexFile

_SAMPLES = (8, 100, 2000)
"""How many more records are looked at, each time that no reader knows the file."""
_PAUSE_BYTES = 1_000_000


def explain(error: Exception) -> str:
    """Why a record could not be read."""
    if errors := getattr(error, "errors", None):
        first = errors(include_url=False, include_input=False)[0]
        where = ".".join(str(step) for step in first["loc"] if "[" not in str(step) and step != "str")
        return f"{where or 'the record'}: {first['msg'][:1].lower()}{first['msg'][1:200]}"
    if isinstance(error, KeyError):
        return f"the field {str(error)[:80]} is missing"
    return str(error)[:200] if type(error) is ValueError else f"a field has the wrong type ({str(error)[:200]})"


def refusal(path: Path, cause: str) -> RecordingError:
    return RecordingError(f"{path} {cause}; Turnscope reads these formats: {', '.join(registry.formats())}.")


class Reading:
    def __init__(self, origin: Origin, index: IndexFile | None = None, keep: Keep = "everything") -> None:
        self.origin = origin
        self.index = index
        self.source = Source(origin.path)
        self.reader: Reader | None = None
        self._builder = Builder(index, keep)

    def events(self) -> Iterator[tuple[int, list[Json], int]]:
        """For each record not yet read: its line, its events and its size."""
        records = self.source.records()
        sample = self._choose_reader(records) if self.reader is None else []
        assert self.reader
        for line, record, size in chain(sample, records):
            events: list[Json] = []
            try:
                if not isinstance(record, dict):
                    raise ValueError("not a JSON object")
                try:
                    events.extend(self.reader.read(record))  # what a reader gave before it failed is kept
                except ValidationError as error:
                    if events or not any(type(found["input"]) is float for found in error.errors()):
                        raise
                    events.extend(self.reader.read(jsontext.with_whole_numbers(record)))
            except Exception as error:
                self.source.problem(line, explain(error))
            yield line, events, size

    def advance(self) -> Iterator[float]:
        """Read what is new into the log, pausing after each megabyte with the share of the file that is done."""
        feed, unpaused = self._builder.feed, 0
        with without_collection():
            for line, events, size in self.events():
                weight = size // max(len(events), 1)
                for event in events:
                    try:
                        feed(event, line, weight)
                    except StaleIndexError:
                        raise
                    except Exception as error:
                        self.source.problem(line, explain(error))
                unpaused += size
                if unpaused > _PAUSE_BYTES:
                    unpaused = 0
                    jobs.progress(self.source.fraction, "Reading")
                    yield self.source.fraction

    def log(self) -> Log:
        assert self.reader
        log = self._builder.snapshot()
        log.info.format = self.reader.name
        log.problems = sorted(self.source.problems)
        log.origin, log.file, log.index = self.origin, self.origin.path, self.index
        return log

    def _choose_reader(self, records: Iterator[Record]) -> list[Record]:
        sample: list[Record] = []
        for count in _SAMPLES:
            more = list(islice(records, count))
            sample += more
            if more and (reader := registry.recognise([record for _, record, _ in more], self.origin.format)):
                self.reader = reader(self.origin.path, dict(self.origin.options))
                return sample
        raise refusal(self.origin.path, self._why_unknown([record for _, record, _ in sample]))

    def _why_unknown(self, records: list[Any]) -> str:
        problems = self.source.problems
        if any(isinstance(record, dict) for record in records) and not problems:
            return "is JSON, but not a recording that any reader knows"
        if self.source.blank:
            return "is empty"
        if not problems:
            return "is JSON, but holds no records"
        with self.origin.path.open("rb") as file:
            head = file.read(4096)
        if b"\0" in head and not any(word in problems[0].message for word in ("compressed", "limit", "nested")):
            return "is a binary file, not a recording"
        return f"is not a recording: line {problems[0].line} cannot be read, {problems[0].message}"
