"""Writes turn events and context events for readers of formats that are made of messages."""

from collections.abc import Iterable
from typing import Any

from turnscope.text import is_reminder

Json = dict[str, Any]


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def file_part(mime_type: str | None, data: str | None = None, url: str | None = None, name: str | None = None) -> Json:
    """An image or a document, in a prompt or in a tool's result. `data` is base64."""
    source = {"type": "base64", "data": data} if data else {"type": "url", "url": url} if url else {"type": "ref"}
    kind = "image" if (mime_type or "image").startswith("image") else "document"
    return {
        "type": "file",
        "file": {"kind": kind, "mimeType": mime_type, "name": name or mime_type or kind, "source": source},
    }


class Emitter:
    """Opens and closes turns, makes up ids, and pairs results with their calls.

    Methods return the refs of the blocks that they make. Their extra keywords are the fields of `Hints` or of the
    event in events/, in camelCase. Calls are never inferred: say each one with `call`.
    """

    def __init__(self, **session: Any) -> None:
        self.time: str | None = None
        """ISO 8601. Set it for each record that has one."""
        self._events: list[Json] = []
        self._count = 0
        self._turn: str | None = None
        self._open: dict[str, list[tuple[str, str, str | None]]] = {}
        self.emit("session", declaredCalls=True, **session)

    def take(self) -> list[Json]:
        """The events since the last time."""
        events, self._events = self._events, []
        return events

    def raw(self, event: Json) -> None:
        self._events.append(event)

    def emit(self, name: str, /, **fields: Any) -> None:
        """Any `context:<name>` event. Fields that are None are left out."""
        self._events.append({"type": f"context:{name}", **{k: v for k, v in fields.items() if v is not None}})

    def new_id(self) -> str:
        self._count += 1
        return f"#{self._count}"

    def call(self, **fields: Any) -> None:
        self.emit("call", time=self.time, **fields)

    def user(self, parts: Iterable[Json], prompt: bool | None = None) -> list[str]:
        """A user message. It starts a turn unless `prompt` is false, or it holds only reminders."""
        self.end_turn()
        made = [{**part, "id": self.new_id()} for part in parts]
        reminders = [part for part in made if part["type"] == "text" and is_reminder(part["text"])]
        for part in reminders:
            part["context"] = {"label": "reminder", "prompt": False, **part.get("context", {})}
        turn: Json = {"id": self.new_id(), "owner": "user", "status": "complete", "parts": made}
        if not (len(reminders) < len(made) or not made if prompt is None else prompt):
            turn["context"] = {"prompt": False}
        if self.time:
            turn["timing"] = {"start": self.time}
        self._events.append({"type": "turn:user", "turn": turn})
        return [part["id"] for part in made]

    def block(self, kind: str, text: str | None, **fields: Any) -> str:
        """A block outside the turns: a system prompt, or text that the harness put in."""
        ref = fields.pop("id", None) or self.new_id()
        self.emit("block", id=ref, kind=kind, text=text, **fields)
        return ref

    def part(self, part: Json, **hints: Any) -> str:
        """Any part of the model's reply."""
        if self._turn is None:
            self._turn = self.new_id()
            self._events.append({"type": "turn:start", "turnId": self._turn, "timing": {"start": self.time}})
        part["id"] = ref = self.new_id()
        if hints:
            part["context"] = hints
        if self.time:
            part["timing"] = {"start": self.time}
        self._events.append({"type": "part:start", "turnId": self._turn, "part": part})
        return ref

    def text(self, text: str, **hints: Any) -> str:
        return self.part({"type": "text", "text": text}, **hints)

    def thinking(self, text: str | None, continuity: Json | None = None, **hints: Any) -> str:
        """With no text it is hidden, and is sized from its call's output unless `size` says."""
        part = {"type": "thinking", "text": text or ""}
        return self.part({**part, "continuity": continuity} if continuity else part, **hints)

    def tool_call(self, call_id: str, name: str, arguments: Any, kind: str = "tool", **hints: Any) -> str:
        """`kind` is `agent` for a subagent. Pass `text` where the arguments were sent as a string of their own."""
        detail = {"name": name, "parameters": arguments}
        ref = self.part(
            {"type": "action", "kind": kind, "status": "pending", "detail": detail}, callId=call_id, **hints
        )
        self._events.append({"type": "action:running", "turnId": self._turn, "partId": ref})
        self._open.setdefault(call_id, []).append((self._turn or "", ref, self.time))
        return ref

    def awaits(self, call_id: str) -> bool:
        return call_id in self._open

    def tool_result(self, call_id: str, content: str | list[Json], error: bool = False, **hints: Any) -> str:
        """`content` is text, or text and file parts. A result that answers no call is kept as a block of its own."""
        if call_id not in self._open:
            text = content if isinstance(content, str) else "\n".join(item.get("text", "") for item in content)
            kept = {key: hints.get(key) for key in ("message", "extra")}
            return self.block("tool_result", hints.get("text", text), label="result without its call", **kept)
        turn, ref, started = self._open[call_id].pop(0)
        if not self._open[call_id]:
            del self._open[call_id]
        event: Json = {"type": "action:complete", "turnId": turn, "partId": ref}
        if error:
            text = content if isinstance(content, str) else "\n".join(i["text"] for i in content if "text" in i)
            event |= {"type": "action:error", "error": {"type": "execution", "message": text}}
            if not isinstance(content, str) and any(item["type"] == "file" for item in content):
                event["files"] = [item for item in content if item["type"] == "file"]
        else:
            event["result"] = {"type": "success", "content": content}
        if started and self.time:
            event["timing"] = {"start": started, "end": self.time}
        if hints:
            event["context"] = hints
        self._events.append(event)
        return f"{ref}:result"

    def child(self, action: tuple[str, str], events: Iterable[Json]) -> None:
        """Events of the subagent that an action, as `action` gave it, is running."""
        turn, ref = action
        self._events += [{"type": "action:child-event", "turnId": turn, "partId": ref, "event": e} for e in events]

    def action(self, ref: str) -> tuple[str, str]:
        """The turn and part of the tool call just made."""
        return self._turn or "", ref

    def end_turn(self, status: str = "complete") -> None:
        if self._turn is not None:
            self._events.append({"type": "turn:end", "turnId": self._turn, "status": status})
            self._turn = None
