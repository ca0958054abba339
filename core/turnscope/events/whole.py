"""Compact forms of the commonest turn events: a part of a reply that comes whole, and the result of a tool call.

Each stands for exactly the JSON event that its `to_json` gives. Making that JSON, folding it and storing it took a
quarter of the time of reading, so these go from `Emitter` to the log as they are, and become JSON when they are shown.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from turnscope.jsontypes import Json


class WholeEvent(Struct, gc=False):
    turn_id: str
    part_id: str
    time: str | None
    hints: Mapping[str, Any]
    """As in `events.turn.Hints`."""
    text: Any
    """Text, or for a tool call its arguments."""

    def to_json(self) -> Json:
        raise NotImplementedError


class WholePart(WholeEvent):
    """`part:start`."""

    def own_fields(self) -> Json:
        raise NotImplementedError

    def to_json(self) -> Json:
        return part_start(self.own_fields(), self.turn_id, self.part_id, self.time, self.hints)


class WholeText(WholePart):
    def own_fields(self) -> Json:
        return {"type": "text", "text": self.text}


class WholeThinking(WholePart):
    continuity: Json | None

    def own_fields(self) -> Json:
        fields = {"type": "thinking", "text": self.text}
        return {**fields, "continuity": self.continuity} if self.continuity else fields


class WholeToolCall(WholePart):
    name: str
    kind: str

    def own_fields(self) -> Json:
        detail = {"name": self.name, "parameters": self.text}
        return {"type": "action", "kind": self.kind, "status": "running", "detail": detail}


class WholeResult(WholeEvent):
    """`action:complete`, or `action:error` if it failed. Its `text` may be a list of text and file parts."""

    started: str | None
    failed: bool

    def to_json(self) -> Json:
        event: Json = {"type": "action:complete", "turnId": self.turn_id, "partId": self.part_id}
        if self.failed:
            event |= _error_fields(self.text)
        else:
            event["result"] = {"type": "success", "content": self.text}
        if self.started and self.time:
            event["timing"] = {"start": self.started, "end": self.time}
        if self.hints:
            event["context"] = self.hints
        return event


def part_start(fields: Json, turn_id: str, part_id: str, time: str | None, hints: Mapping[str, Any]) -> Json:
    """The event that starts a part with these fields."""
    part = {**fields, "id": part_id}
    if hints:
        part["context"] = hints
    if time:
        part["timing"] = {"start": time}
    return {"type": "part:start", "turnId": turn_id, "part": part}


def _error_fields(content: str | list[Json]) -> Json:
    """What makes the event of a tool's result into that of a failure."""
    if isinstance(content, str):
        return {"type": "action:error", "error": {"type": "execution", "message": content}}
    message = "\n".join(part["text"] for part in content if "text" in part)
    fields: Json = {"type": "action:error", "error": {"type": "execution", "message": message}}
    if files := [part for part in content if part["type"] == "file"]:
        fields["files"] = files
    return fields


def as_json(event: Json | WholeEvent) -> Json:
    return event.to_json() if isinstance(event, WholeEvent) else event
