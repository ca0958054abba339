"""The messages that opencode sends, and what both versions do to them: replies, pruning and compaction."""

import heapq
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from turnscope.agents.opencode import records
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter, text_part
from turnscope.readers.event_fields import Usage

CLEARED = "[Old tool result content cleared]"
_INTERRUPTED: Json = {"status": "error", "error": "[Tool execution was interrupted]"}
"""What is sent for a tool that never ended."""
_TOOL_STATUSES = ("pending", "streaming", "running", "completed", "error")
_FEEDBACK = "with the following feedback: "


@dataclass(slots=True)
class Message:
    id: str
    refs: list[str] = field(default_factory=list)
    results: dict[str, int] = field(default_factory=dict)
    """The refs of its tool results, each with the length of its text."""


class History:
    def __init__(self) -> None:
        self.out = Emitter(agent="opencode")
        self.messages: list[Message] = []
        """The messages that the next call is sent."""
        self._prunings: list[tuple[float, str]] = []
        """A heap of the results that are cleared from some time on."""
        self._billed: Counter[str] = Counter()
        self._notices: set[str] = set()

    def check_known(self, what: str, value: str | None, known: Collection[str]) -> bool:
        """Whether a type or a role is one of opencode's. The first of each unknown one gets a notice."""
        if value in known:
            return True
        notice = f"{what} {(value or '')[:40]!r} is not known, and whatever has it is left out"
        if notice not in self._notices:
            self._notices.add(notice)
            self.out.notice(notice)
        return False

    def call(self, holder: Json, usage: Usage | None, *, model: str | None, provider: str | None) -> None:
        """Write a model call. `holder` is the message or row of its reply."""
        self._count(usage)
        self.out.call(model=model, provider=provider, usage=usage, request_id=records.request_id(holder, usage))

    def bill_summary(self, holder: Json, *, model: str | None, provider: str | None) -> None:
        if usage := records.usage(holder.get("tokens")):
            self._count(usage)
            request_id = records.request_id(holder, usage)
            self.out.side_request("summary", model, usage, provider=provider, request_id=request_id)

    def _count(self, usage: Usage | None) -> None:
        self._billed.update({key: count for key, count in (usage or {}).items() if isinstance(count, int)})

    def bill_remainder(self, session: Json) -> None:
        """Bill what the session's totals hold beyond its messages: its title, and replies that were undone."""
        total = records.usage(session.get("tokens"))
        if total is None:
            return
        billed = self._billed
        remainder = Usage(
            prompt=(total["prompt"] or 0) - billed["prompt"],
            output=(total["output"] or 0) - billed["output"],
            cacheRead=(total["cacheRead"] or 0) - billed["cacheRead"],
            cacheWrite=(total["cacheWrite"] or 0) - billed["cacheWrite"],
        )
        is_consistent = all(isinstance(count, int) and count >= 0 for count in remainder.values())
        if is_consistent and remainder["prompt"]:
            self.out.side_request("title or undone reply", usage=remainder, request_id=f"{session.get('id')} remainder")

    def add(self, id: str | None) -> Message:
        self.messages.append(Message(id or self.out.new_id()))
        return self.messages[-1]

    def prune_until(self, time: float) -> None:
        due = []
        while self._prunings and self._prunings[0][0] <= time:
            due.append(heapq.heappop(self._prunings)[1])
        if due:
            sent = {ref for message in self.messages for ref in message.results}
            self.out.change([ref for ref in due if ref in sent], "cleared", text=CLEARED, reason="pruned")

    def write_step(self, message: Message, parts: list[Json], *, is_over: bool) -> None:
        """One reply. A `tool` part holds both the call and its result, and the results follow all the calls."""
        out = self.out
        key = out.new_id()
        tools = []
        for part in parts:
            kind = part.get("type")
            if kind == "text" and part.get("text") and not part.get("ignored"):
                message.refs.append(out.text(part["text"], message=key))
            elif kind == "reasoning":
                message.refs.append(out.thinking(part.get("text"), message=key))
            elif kind == "tool":
                id = part.get("callID") or part.get("id") or out.new_id()
                message.refs.append(self._write_call(id, part, key))
                tools.append((id, part.get("state", {})))
                self.check_known("the tool status", part.get("state", {}).get("status", "pending"), _TOOL_STATUSES)
            else:
                self.check_known("the type of part", kind, records.PART_TYPES)
        for id, state in tools:
            if state.get("status") in ("completed", "error"):
                self._write_result(message, id, state)
            elif is_over:
                self._write_result(message, id, _INTERRUPTED)

    def _write_call(self, id: str, part: Json, message_key: str) -> str:
        name = part.get("tool") or part.get("name") or ""
        state = part.get("state", {})
        metadata = state.get("metadata") or {}
        child = metadata.get("sessionId") or metadata.get("sessionID")
        has_subagent = isinstance(child, str)
        ref = self.out.tool_call(id, name, state.get("input"), "agent" if has_subagent else "tool", message=message_key)
        if has_subagent:
            self.out.subagent(ref, [], session=child)
        return ref

    def _write_result(self, message: Message, id: str, state: Json) -> None:
        pieces = state.get("content", [])
        text = state.get("output") or "\n".join(piece["text"] for piece in pieces if piece.get("text"))
        if state["status"] == "error":
            text = records.error_text(state.get("error") or text)
        files = [*(state.get("attachments") or ()), *(piece for piece in pieces if piece.get("type") == "file")]
        content = [text_part(text), *filter(None, map(records.attachment, files))]
        failed = state["status"] == "error" or (state.get("metadata") or {}).get("exit") not in (None, 0)
        feedback = text.partition(_FEEDBACK)[2] if text.startswith("The user rejected") else ""
        ref = self.out.tool_result(id, content, error=failed, userWords=feedback or None)
        message.refs.append(ref)
        message.results[ref] = len(text)
        if pruned_at := state.get("time", {}).get("compacted"):
            heapq.heappush(self._prunings, (pruned_at, ref))

    def note_error(self, error: Any) -> None:
        aborted = records.was_aborted(error)
        self.out.note("Aborted" if aborted else "API error", records.error_text(error), error=not aborted)

    def withdraw(self, message: Message) -> None:
        reason = "opencode does not send a failed reply again"
        self.out.change(message.refs, "dropped", reason=reason, inferred=True, routine=True)
        self.messages.remove(message)

    def tail_from(self, id: str | None) -> list[Message]:
        ids = [message.id for message in self.messages]
        return self.messages[ids.index(id) :] if id in ids else []

    def compact(self, summary: str | None, before: list[Message], after: list[Message], automatic: bool | None) -> str:
        """Make the prompt `before`, the summary, then `after`. Returns the compaction's id."""
        id = self.out.new_id()
        kept = [ref for message in (*before, *after) for ref in message.refs]
        self.out.compaction(id, summary=summary, keep=kept, automatic=automatic)
        self.messages = [*before, Message(id, [f"{id}:summary"]), *after]
        self.out.set_prompt([ref for message in self.messages for ref in message.refs], "summarized", compaction=id)
        return id
