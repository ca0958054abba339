"""Any recording as a file of events, which is our own format."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from turnscope.errors import RecordingError
from turnscope.events.terms import FORMAT_VERSION, MAX_SUBAGENT_DEPTH
from turnscope.jsontypes import Json
from turnscope.loading.logs import read_log
from turnscope.loading.reading import Reading
from turnscope.loading.source_choice import open_source
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.sources.side_files import Finder

_HEADER = {"type": "context:session", "version": FORMAT_VERSION}


class _StoredSubagents:
    """Reads subagents that are stored in other files or sessions. It skips the index, which would only add time."""

    def __init__(self) -> None:
        self._sessions: dict[Path, dict[str, Log]] = {}
        self._finder = Finder()

    def read(self, parent: Log, link: Json) -> Log | None:
        """The log that a `context:subagent` event points to. None if it is missing."""
        if parent.file is None:
            return None
        with suppress(RecordingError):
            if link.get("session") and parent.info.format != "events":
                source = parent.origin if parent.origin and parent.origin.path == parent.file else Origin(parent.file)
                return self._session(replace(source, session=link["session"], subagent=()))
            if file := self._finder.find(parent.agent.side_file_root(parent.file), link["paths"]):
                return read_log(Origin(file), index=False)
        return None

    def _session(self, origin: Origin) -> Log | None:
        """A file that does not list its sessions is read once for all of them."""
        known = self._sessions.setdefault(origin.path, {})
        if str(origin.session) not in known:
            opened = open_source(origin)
            if opened.listed_session is not None or not known:
                reading = Reading(opened)
                reading.read_to_end()
                known.update((log.session_id, log) for log in reading.logs(list_others=False))
        return known.get(str(origin.session))


def events_with_subagents(log: Log) -> Iterator[tuple[int, Json]]:
    """Each event with its line. Subagents that are stored apart are inlined, so that the events need no other file."""
    return _events(log, _StoredSubagents(), ancestors=())


def _events(
    log: Log, stored: _StoredSubagents, ancestors: tuple[tuple[Path | None, str], ...]
) -> Iterator[tuple[int, Json]]:
    ancestors += ((log.file, log.session_id),)
    outline = log.outline
    turn_of_part: dict[str, str] = {}
    inlined: set[str] = set()
    for line, event in zip(outline.lines, outline.events, strict=True):
        if event["type"] == "part:start":
            turn_of_part[event["part"]["id"]] = event["turnId"]
        elif event["type"] == "turn:user":
            turn_of_part.update((part["id"], event["turn"]["id"]) for part in event["turn"].get("parts") or ())
        if event["type"] != "context:subagent" or event["partId"] not in turn_of_part:
            yield line, event
            continue
        part = event["partId"]
        if part in inlined:
            continue
        child = stored.read(log, event) if len(ancestors) <= MAX_SUBAGENT_DEPTH else None
        if child is None or (child.file, child.session_id) in ancestors:
            yield line, event
            continue
        inlined.add(part)
        yield line, {**event, "paths": []}  # so that the copy does not point at the original's side files
        wrapper = {"type": "action:child-event", "turnId": turn_of_part[part], "partId": part, "anyAction": True}
        for _, inner in _events(child, stored, ancestors):
            yield line, {**wrapper, "event": inner}


def converted_events(log: Log) -> list[Json]:
    """What `convert` writes."""
    events = [event for _, event in events_with_subagents(log)]
    return events if events[:1] == [_HEADER] else [_HEADER, *events]


def lines(log: Log) -> Iterator[bytes]:
    """The lines of the converted recording, with nothing masked."""
    return encoded(converted_events(log))


def encoded(events: Iterable[Json]) -> Iterator[bytes]:
    """A JSON line for each event. A lone surrogate in a delta is written as the JSON escape that it came from."""
    for event in events:
        yield json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"
