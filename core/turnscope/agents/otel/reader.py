"""Collects the spans of a file, and writes each conversation among them as a session."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from turnscope.agents.otel import AGENT
from turnscope.agents.otel.batch_file import BatchFile
from turnscope.agents.otel.log_records import LoggedMessages, as_attributes, message_records
from turnscope.agents.otel.spans import Span, interpret
from turnscope.agents.otel.traces import conversations
from turnscope.agents.otel.wrappers import RawSpan, find_spans, read_span
from turnscope.jsontypes import Json
from turnscope.readers.base import Piece, Reader, Splitter
from turnscope.readers.emitter import Emitter
from turnscope.readers.prompt_log.agent_run import RunWriter, place_calls

NO_CALLS = "no span of this trace is a request to a model with GenAI or OpenInference attributes"
NO_CONTENT = (
    "the spans hold no messages, so only the sizes of the prompts are known; turn on the capture of content, or add the"
    " exported log records to this file"
)
UNREADABLE_LOG_RECORD = "a message in the log records of this span cannot be read"


class SpanSplitter(Splitter):
    """A span is written when it ends, and so after those inside it. Nothing can be placed before the file's end."""

    resumable = False

    def __init__(self) -> None:
        self._spans: dict[object, Span] = {}
        self._without_messages: dict[tuple[str, str], tuple[RawSpan, int]] = {}
        """Requests whose messages may be in log records, each with its line."""
        self._logged = LoggedMessages()
        self._bytes = 0

    def take(self, line: int, record: Json, size: int) -> Iterator[Piece]:
        self._bytes += size
        self._logged.add(record)
        errors = []
        for found in find_spans(record):
            try:
                raw = read_span(found)
                span = interpret(raw, line)
            except Exception as error:
                errors.append(error)
                continue
            errors += span.errors
            if span.call and not span.call.has_whole_prompt:
                self._without_messages.setdefault((span.trace, span.id), (raw, line))
            self._spans.setdefault((span.trace, span.id) if span.id else span, span)
        if errors:
            raise errors[0]
        return iter(())

    def _add_logged_messages(self) -> None:
        for key, (raw, line) in self._without_messages.items():
            if records := self._logged.by_span.get(key):
                raw.attributes = as_attributes(records) | raw.attributes
                span = interpret(raw, line)
                if span.call and span.errors:
                    span.call.notices.append(UNREADABLE_LOG_RECORD)
                self._spans[key] = span
        self._without_messages = {}

    def flush(self) -> Iterator[Piece]:
        self._add_logged_messages()
        spans = self._spans
        self._spans = {}
        found = conversations(spans.values())
        if (spans or self._logged.by_span) and not found:
            yield "", 1, {"notice": NO_CALLS}, 0
        size = self._bytes // max(sum(map(len, found.values())), 1)
        for id, calls in found.items():
            place_calls(calls)
            has_content = any(call.has_whole_prompt or call.notices for call in calls)
            yield id, calls[0].line, {"id": id, "notice": None if has_content else NO_CONTENT}, 0
            for call in calls:
                yield id, call.line, {"call": call}, size


class OtelReader(Reader):
    name = "otel"
    whole_parts = True
    splitter = SpanSplitter

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._out = Emitter(agent=AGENT.title)
        self._writer = RunWriter(self._out, AGENT.title)

    @classmethod
    def recognises(cls, record: Json) -> bool:
        return next(find_spans(record), None) is not None or bool(message_records(record))

    def read(self, record: Json) -> list[Json]:
        if "call" in record:
            self._writer.write(record["call"])
        else:
            self._out.session(id=record.get("id"))
            if record["notice"]:
                self._out.notice(record["notice"])
        return self._out.take()


class BatchFileReader(OtelReader):
    source = BatchFile
