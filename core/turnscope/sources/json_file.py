"""Records from a file of lines or from one JSON document, plain or compressed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from turnscope.sources import json_text
from turnscope.sources.base import Problem, Record, Source
from turnscope.sources.json_document import document_records, is_document
from turnscope.sources.kinds import kind_of
from turnscope.sources.text_stream import MAX_BYTES, BrokenStreamError, open_text, read_lines, read_whole
from turnscope.store.fingerprint import Fingerprint, ReadBytes

_LINE_TOO_LONG = f"longer than the limit of {MAX_BYTES >> 20} MB"
_DOCUMENT_TOO_LONG = f"one JSON document of more than the limit of {MAX_BYTES >> 20} MB. Save it as JSON lines"
_FILLER = b"\xef\xbb\xbf\x1a \t\r\n"
"""A BOM, DOS's end-of-file mark and white space."""
_TIMESTAMP_PREFIX = re.compile(
    rb"""
    (?: [^{}"]{0,60}? \d\d:\d\d:\d\d | \[? \s* \d{10,19} | \[ \s* \d+\.\d+ \] )  # a time, an epoch, an uptime
    [^{}"]{0,120}?                                                                # a level, a host, a stream
    (?= \[? \{ | \s* \Z )
    """,
    re.VERBOSE,
)
"""What `ts`, `docker logs -t`, a CI job or a logging library puts before a line."""
_CONTROL_BYTE = re.compile(rb"[\x00-\x06]")
_SAMPLED_LINES = 500


class JsonFile(Source):
    """Each call of `records` goes on where the last one stopped, if the file is `resumable`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.offset = 0
        self.resumable = True
        self.document = False
        """Whether the file is one JSON document, not a record on each line."""
        self.blank = True
        """True until something other than white space has been read."""
        self._read_bytes = ReadBytes()
        self._line = 0
        self._line_is_open = False
        """The latest line had no line end yet, so the next bytes continue it."""
        self._unfinished: list[Problem] = []
        self._refusal = ""
        """Why the whole file was refused, if it was."""

    @property
    def problems(self) -> list[Problem]:
        return self._problems + self._unfinished

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_record_keys"}

    def has_only_grown(self) -> bool:
        """Whether all that has been read is still there, so that `records` can go on."""
        return self.resumable and self._read_bytes.are_start_of(self.path)

    @classmethod
    def claims(cls, path: Path) -> bool:
        return kind_of(path) == "json"

    def fingerprint(self, session: str | None = None) -> Fingerprint:
        return Fingerprint.of(self.path)

    def raw_record(self, line: int, session: str | None = None) -> str:
        with suppress(BrokenStreamError, OSError), open_text(self.path) as (_, stream):
            for data, _, _ in islice(read_lines(stream), max(line - 1, 0), line):
                return (data or b"").decode("utf-8-sig", "replace").rstrip("\r\n")
        return ""

    def why_unknown(self, records: list[Any]) -> str:
        problems = self.problems
        if self._refusal:
            return f"is {self._refusal}"
        if any(isinstance(record, dict) for record in records) and not problems:
            return "is JSON, but not a recording that any reader knows"
        if self.blank:
            return "is empty"
        if not problems:
            return "is JSON, but holds no records"
        line, cause = problems[0]
        if cause in (_LINE_TOO_LONG, json_text.TOO_MANY_VALUES):
            return f"cannot be opened: line {line} is {cause}"
        if "nested" not in cause and self._is_binary():
            return "is a binary file, not a recording"
        return f"is not a recording: line {line} cannot be read, {cause}"

    def _is_binary(self) -> bool:
        with suppress(BrokenStreamError), open_text(self.path) as (_, stream):
            return _CONTROL_BYTE.search(stream.read(4096)) is not None
        return False

    def records(self, session: str | None = None) -> Iterator[Record]:
        try:
            if not self.offset:
                with open_text(self.path) as (_, stream):
                    self.document = is_document(stream)
            with open_text(self.path) as (file, stream):
                self.resumable = stream is file and not self.document
                if self.offset:
                    file.seek(self.offset)
                if self.document:
                    yield from self._from_document(stream)
                else:
                    yield from self._from_lines(file, stream)
        except BrokenStreamError as error:
            self.blank = False
            self.resumable = False
            self.problem(self._line + 1, str(error))

    def _from_document(self, stream: IO[bytes]) -> Iterator[Record]:
        self.blank = False
        data = read_whole(stream)
        if data is None or json_text.has_too_many_values(data):
            self._refusal = _DOCUMENT_TOO_LONG if data is None else json_text.TOO_MANY_VALUES
            self.problem(1, self._refusal)
            return
        records = document_records(data, self.problem)
        del data
        for record, fraction in records:
            self.fraction = fraction
            yield record

    def _from_lines(self, file: IO[bytes], stream: IO[bytes]) -> Iterator[Record]:
        size = max(self.path.stat().st_size, 1)
        self._unfinished = []
        for as_stored, length, ended in read_lines(stream):
            number = self._line if self._line_is_open else self._line + 1
            data = as_stored
            if data and not data.startswith(b"{"):
                data = self._without_timestamp(number, data, ended)
            try:
                values = self._values_on(data)
            except ValueError as error:
                cause = str(error)
                if data is None or isinstance(error, json_text.LimitError):
                    self.problem(number, cause)
                    values = []
                elif not ended and data.strip(_FILLER):
                    self._unfinished = [Problem(number, f"the last line is unfinished: {cause}")]
                    if not self.resumable:
                        yield from ((number, value, length) for value in json_text.salvage(data, self._is_record))
                    return
                else:
                    values = self._salvage(number, data, cause)
            if as_stored is None:
                self.resumable = False  # nothing can tell later whether this line is still the same
            else:
                self._read_bytes.add(as_stored)
            self._line = number
            self._line_is_open = not ended
            self.offset += length
            self.fraction = (self.offset if stream is file else file.tell()) / size
            for value in values:
                yield number, value, length // len(values)

    def _values_on(self, line: bytes | None) -> list[Any]:
        if line is not None and (not line or line.isspace()):
            return []
        self.blank = False
        if line is None:
            raise json_text.LimitError(_LINE_TOO_LONG)
        value = json_text.parse(line)
        return value if isinstance(value, list) else [value]

    def _without_timestamp(self, number: int, line: bytes, ended: bool) -> bytes:
        found = _TIMESTAMP_PREFIX.match(line)
        if found is None:
            return line
        rest = line[found.end() :]
        if not rest.strip():
            # A stamped blank line has nothing after its time. Words there are some other output, and so a problem.
            ends_in_word = found[0].rstrip(b"Z] \t:|")[-1:].isalpha()
            is_blank = ended and self.notices and not ends_in_word
            return rest if is_blank else line
        if not self.notices:
            self.notices.append(Problem(number, "lines start with a timestamp, which is no part of their records"))
        return rest

    def _salvage(self, number: int, line: bytes, cause: str) -> list[Any]:
        """The whole records on a line that did not parse. A damaged line is also listed as a problem."""
        if not line.strip(_FILLER):
            return []
        trimmed = line.rstrip()
        if trimmed.endswith(b"},") and json_text.is_value(trimmed[:-1]):
            return [json_text.parse(trimmed[:-1])]  # an item of an array, cut from its brackets
        saved = list(json_text.salvage(line, self._is_record))
        if len(saved) == 1:
            cause += "; one whole record on it was read"
        elif saved:
            cause += f"; {len(saved)} whole records on it were read"
        self.problem(number, cause)
        return saved

    def _is_record(self, value: dict[str, Any]) -> bool:
        """Whether an object starts with two keys that some whole record of this file has."""
        opening_keys = set(islice(value, 2))
        return len(opening_keys) == 2 and any(opening_keys <= keys for keys in self._record_keys)

    @cached_property
    def _record_keys(self) -> set[frozenset[str]]:
        """The sets of top-level keys among the file's first records."""
        found = set()
        with suppress(BrokenStreamError), open_text(self.path) as (_, stream):
            for line, _, _ in islice(read_lines(stream), _SAMPLED_LINES):
                data = line or b""
                with suppress(ValueError):
                    found.add(frozenset(json_text.parse(data[data.index(b"{") :])))
        return found
