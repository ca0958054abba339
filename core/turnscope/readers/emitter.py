"""`Emitter`, with which the readers of message-based formats write turn events and context events."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, Unpack

from turnscope.events.whole import WholeResult, WholeText, WholeThinking, WholeToolCall, as_json, part_start
from turnscope.jsontypes import Json
from turnscope.readers.context_emitter import ContextEmitter
from turnscope.readers.event_fields import HINT_KEYS, Hints, TextHints, unknown_name_error
from turnscope.text import is_reminder


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def file_part(mime_type: str | None, data: str | None = None, url: str | None = None, name: str | None = None) -> Json:
    """An image or a document, in a prompt or in a tool's result. `data` is base64."""
    if data:
        source = {"type": "base64", "data": data}
    elif url:
        source = {"type": "url", "url": url}
    else:
        source = {"type": "ref"}
    kind = "image" if (mime_type or "image").startswith("image") else "document"
    return {
        "type": "file",
        "file": {"kind": kind, "mimeType": mime_type, "name": name or mime_type or kind, "source": source},
    }


class EarlierEvent(dict[str, Any]):
    """An event that was held back, with the line that it came from."""

    def __init__(self, event: Json, line: int) -> None:
        super().__init__(event)
        self.line = line


class Emitter(ContextEmitter):
    """Opens and closes turns, makes up ids, and pairs tool results with their calls.

    The methods for context events, such as `call`, `block` and `compaction`, are in `ContextEmitter`. Calls are never
    inferred, so mark each one with `call`. A method that makes a block returns its ref, by which later events name it.
    A wrong key or event name raises ValueError, which lists the current line as a problem.
    """

    def __init__(
        self,
        *,
        agent: str | None = None,
        id: str | None = None,
        title: str | None = None,
        cwd: str | None = None,
        model: str | None = None,
        note: str | None = None,
        unit: Literal["tokens", "chars"] | None = None,
        summary_size: int | None = None,
    ) -> None:
        super().__init__()
        self._turn: str | None = None
        self._awaiting_result: dict[str, list[tuple[str, str, str | None]]] = {}
        """The tool calls that await a result, by call id: the turn, the ref and the time of each."""
        self._add(
            type="context:session",
            declaredCalls=True,
            agent=agent,
            id=id,
            title=title,
            cwd=cwd,
            model=model,
            note=note,
            unit=unit,
            summarySize=summary_size,
        )

    @contextmanager
    def from_line(self, line: int) -> Iterator[None]:
        """Attribute the events made inside the `with` block to an earlier line, whose record was held back."""
        start = len(self._events)
        yield
        self._events[start:] = [EarlierEvent(as_json(event), line) for event in self._events[start:]]

    def user(self, parts: Iterable[Json], prompt: bool | None = None) -> list[str]:
        """Add a user message and return the refs of its parts.

        It starts a new turn, unless `prompt` is false or the message holds only the harness's reminders.
        """
        self.end_turn()
        new_parts = [{**part, "id": self.new_id()} for part in parts]
        reminders = [part for part in new_parts if part["type"] == "text" and is_reminder(part["text"])]
        for part in reminders:
            part["context"] = {"label": "reminder", "prompt": False, **part.get("context", {})}
        turn: Json = {"id": self.new_id(), "owner": "user", "status": "complete", "parts": new_parts}
        if prompt is None:
            only_reminders = bool(new_parts) and len(reminders) == len(new_parts)
            prompt = not only_reminders
        if not prompt:
            turn["context"] = {"prompt": False}
        if self.time:
            turn["timing"] = {"start": self.time}
        self._events.append({"type": "turn:user", "turn": turn})
        return [part["id"] for part in new_parts]

    def part(self, part: Json, **hints: Unpack[Hints]) -> str:
        """Any part of the model's reply."""
        turn, ref = self._begin_part(hints)
        self._events.append(part_start(part, turn, ref, self.time, hints))
        return ref

    def _begin_part(self, hints: Mapping[str, Any]) -> tuple[str, str]:
        """Gives the ids of the agent's turn, which it starts if need be, and of a new part."""
        if not HINT_KEYS.issuperset(hints):
            raise unknown_name_error("hint", hints, HINT_KEYS)
        if self._turn is None:
            self._turn = self.new_id()
            self._events.append({"type": "turn:start", "turnId": self._turn, "timing": {"start": self.time}})
        return self._turn, self.new_id()

    def text(self, text: str, **hints: Unpack[TextHints]) -> str:
        turn, ref = self._begin_part(hints)
        self._events.append(WholeText(turn, ref, self.time, hints, text))
        return ref

    def thinking(self, text: str | None, continuity: Json | None = None, **hints: Unpack[TextHints]) -> str:
        """Add the model's thinking. Without text it is hidden, and is sized from `size` or else its call's output."""
        turn, ref = self._begin_part(hints)
        self._events.append(WholeThinking(turn, ref, self.time, hints, text or "", continuity))
        return ref

    def tool_call(self, call_id: str, name: str, arguments: Any, kind: str = "tool", **hints: Unpack[Hints]) -> str:
        """`kind` is `agent` for a subagent. Pass `text` where the arguments were sent as a string of their own."""
        turn, ref = self._begin_part(hints)
        self._events.append(WholeToolCall(turn, ref, self.time, {"callId": call_id, **hints}, arguments, name, kind))
        self._awaiting_result.setdefault(call_id, []).append((turn, ref, self.time))
        return ref

    def awaits(self, call_id: str) -> bool:
        """Whether a tool call with this id has no result yet."""
        return call_id in self._awaiting_result

    def answer_last(self, call_id: str, refs: Container[str]) -> None:
        """Where several tool calls await a result under one id, let these be answered last: they left the prompt."""

        def has_left(waiting: tuple[str, str, str | None]) -> bool:
            _turn, ref, _time = waiting
            return ref in refs

        self._awaiting_result.get(call_id, []).sort(key=has_left)

    def tool_result(self, call_id: str, content: str | list[Json], error: bool = False, **hints: Unpack[Hints]) -> str:
        """`content` is text, or text and file parts. A result that answers no call is kept as a block of its own."""
        if call_id not in self._awaiting_result:
            text = content if isinstance(content, str) else "\n".join(item.get("text", "") for item in content)
            return self.block(
                "tool_result",
                hints.get("text", text),
                label="result without its call",
                message=hints.get("message"),
                user_words=hints.get("userWords"),
                extra=hints.get("extra"),
            )
        waiting_calls = self._awaiting_result[call_id]
        turn, ref, started = waiting_calls.pop(0)
        if not waiting_calls:
            del self._awaiting_result[call_id]
        if not HINT_KEYS.issuperset(hints):
            raise unknown_name_error("hint", hints, HINT_KEYS)
        self._events.append(WholeResult(turn, ref, self.time, hints, content, started, error))
        return f"{ref}:result"

    def child(self, action: tuple[str, str], events: Iterable[Json]) -> None:
        """Add a subagent's events to the tool call that runs it. Get `action` from the method of that name."""
        turn, ref = action
        for event in events:
            self._events.append({"type": "action:child-event", "turnId": turn, "partId": ref, "event": event})

    def action(self, ref: str) -> tuple[str, str]:
        """A handle for `child` on the tool call just made: the ids of its turn and of its part."""
        return self._turn or "", ref

    def end_turn(self, status: str = "complete") -> None:
        if self._turn is not None:
            self._events.append({"type": "turn:end", "turnId": self._turn, "status": status})
            self._turn = None
