"""The reading of one session: its records go through a reader, and the events into a log."""

from typing import Any

import msgspec
import pydantic_core

from turnscope.building.builder import Builder
from turnscope.errors import StaleIndexError
from turnscope.events.whole import WholeEvent, as_json
from turnscope.jsontypes import Json
from turnscope.model.log import Log
from turnscope.readers.base import Reader
from turnscope.readers.emitter import EarlierEvent
from turnscope.sources import json_text
from turnscope.sources.base import Problem

_MODEL_ROLES = ("assistant", "model")
_NO_CALLS = "it holds a reply of the model, but no call could be read from this file, so its figures are incomplete"


def explain(error: Exception) -> str:
    """Why a record could not be read."""
    if errors := getattr(error, "errors", None):
        first = errors(include_url=False, include_input=False)[0]
        where = ".".join(str(step) for step in first["loc"] if "[" not in str(step) and step != "str")
        return f"{where or 'the record'}: {first['msg'][:1].lower()}{first['msg'][1:200]}"
    if isinstance(error, msgspec.ValidationError):
        fault, _, where = str(error).replace("`", "").partition(" - at $.")
        return f"{where or 'the record'}: {fault[:1].lower()}{fault[1:200].replace(' | ', ' or ')}"
    if isinstance(error, KeyError):
        return f"the field {str(error)[:80]} is missing"
    return str(error)[:200] if type(error) is ValueError else f"a field has the wrong type ({str(error)[:200]})"


def _failed_on_float(error: Exception) -> bool:
    if isinstance(error, pydantic_core.ValidationError):
        return any(type(found["input"]) is float for found in error.errors())
    return isinstance(error, msgspec.ValidationError) and "got `float`" in str(error)


def _check_installed(event: Json) -> None:
    from turnscope.events.catalogue import check_known

    check_known(event)


def _holds_reply(value: Any, depth: int = 3) -> bool:
    if isinstance(value, dict):
        if value.get("role") in _MODEL_ROLES:
            return True
        value = list(value.values())
    return depth > 0 and isinstance(value, list) and any(_holds_reply(item, depth - 1) for item in value)


class SessionReading:
    def __init__(self, reader: Reader, builder: Builder) -> None:
        self.reader = reader
        self._builder = builder
        self._problems: dict[int, str] = {}
        self._waiting: list[tuple[int, list[Json | WholeEvent], int]] = []
        """The line of each record, its events, and about the bytes of each event."""
        self._first_reply_line = 0
        self._is_installed = not type(reader).__module__.startswith("turnscope.")

    def read(self, line: int, record: Json, size: int) -> None:
        """Turn a record into events, which wait for `build`. Whatever goes wrong becomes a listed problem."""
        if not self._first_reply_line and not self._builder.has_calls and _holds_reply(record):
            self._first_reply_line = line
        events: list[Json | WholeEvent] = []
        self.reader.line = line
        try:
            try:
                events.extend(self.reader.read(record))  # what a reader gave before it failed is kept
            except ValueError as error:
                if events or not _failed_on_float(error):
                    raise
                events.extend(self.reader.read(json_text.with_whole_numbers(record)))
        except Exception as error:
            self._problems.setdefault(line, explain(error))
        if events:
            self._waiting.append((line, events, size // len(events)))

    def build(self) -> None:
        """Add the waiting events to the log."""
        waiting = self._waiting
        self._waiting = []
        builder = self._builder
        for line, events, weight in waiting:
            for event in events:
                try:
                    if self._is_installed:
                        event = as_json(event)
                        _check_installed(event)
                    if isinstance(event, WholeEvent):
                        builder.feed_whole(event, line, weight)
                    elif isinstance(event, EarlierEvent):
                        builder.feed(dict(event), event.line, weight)
                    else:
                        builder.feed(event, line, weight)
                except StaleIndexError:
                    raise
                except Exception as error:
                    self._problems.setdefault(line, explain(error))

    def log(self) -> Log:
        """The log so far."""
        log = self._builder.snapshot()
        log.problems = [Problem(line, message) for line, message in self._problems.items()]
        log.lookups = list(getattr(self.reader, "lookups", ()))  # an installed reader may skip `Reader.__init__`
        if open_notices := self.reader.open_notices():
            log.notices = sorted([*log.notices, *open_notices])
        if self._first_reply_line and not log.calls:
            log.notices.append(Problem(self._first_reply_line, _NO_CALLS))
        return log
