"""Makes rows, blocks and calls from what each turn event did to the transcript."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from turnscope.context import content
from turnscope.context.draft import Draft
from turnscope.context.from_context import ContextEvents
from turnscope.context.log import Block, Call
from turnscope.context.outline import Row
from turnscope.events.terms import Kind
from turnscope.text import first_line
from turnscope.transcript.nodes import PartNode, TurnNode

Json = dict[str, Any]

_KINDS: dict[Any, Kind] = {"text": "assistant", "thinking": "thinking", "action": "tool_call", "file": "media"}
_STREAMS = frozenset({"text:delta", "thinking:delta", "thinking:raw-delta", "thinking:summary-delta"})
_REWRITES = _STREAMS | {"thinking:update", "action:args-delta", "action:running", "action:input", "action:waiting"}
_NO_HINTS: Json = {}


@dataclass(slots=True)
class _TurnMark:
    row: int
    user: bool
    prompt: bool
    first_call: int
    message: int = 0


def _apply_hints(block: Block, hints: Json) -> None:
    block.label = hints.get("label") or block.label
    block.signed = hints.get("signed", False)
    block.stated_size = hints.get("size")
    block.extra = hints.get("extra")


class TurnEvents:
    def __init__(self, draft: Draft, context: ContextEvents) -> None:
        self.draft = draft
        self.context = context
        self._seen: set[Any] = set()
        self._unanswered: list[str] = []
        """The refs of the latest prompt, until a call has seen it. A compaction keeps it."""

    def unseen(self, turns: Iterable[Json]) -> list[Json]:
        """The turns of a restored session that the log does not have yet. The log never forgets the others."""
        return [turn for turn in turns if turn.get("id") not in self._seen]

    def follow(self, event: Json) -> None:
        draft, tag = self.draft, event["type"]
        for node in draft.transcript.touched:
            if isinstance(node, PartNode):
                if node.mark is None:
                    self._new_part(node, tag != "part:start")
                else:
                    self._changed_part(node, tag, event)
            elif node.mark is None:
                self._new_turn(node)
            else:
                draft.outline.touch(draft.event, node.mark.row)
                if tag == "turn:end":
                    self._end_turn(node)
        if tag == "error":
            draft.mark_error()
        elif tag == "turn:user":
            self._end_turn(draft.transcript.touched[0])  # type: ignore[arg-type]

    def _new_turn(self, turn: TurnNode) -> None:
        draft, fields = self.draft, turn.fields
        self._seen.add(fields.get("id"))
        user = fields.get("owner", "user") == "user"
        prompt = user and (fields.get("context") or _NO_HINTS).get("prompt", True)
        if prompt:
            draft.ledger.turn += 1
            draft.outline.turn_events.append(draft.event)
            self._unanswered = []
        if draft.reply_message or (user and draft.declared_calls):
            draft.reply, draft.reply_message = None, 0
        row = draft.add_row(Row("turn", draft.ledger.turn, 0, draft.event))
        turn.mark = _TurnMark(row, user, prompt, len(draft.ledger.calls))

    def _end_turn(self, turn: TurnNode) -> None:
        draft, usage = self.draft, turn.fields.get("usage") or _NO_HINTS
        if usage.get("out") is not None:
            draft.turn_output = (draft.turn_output or 0) + usage["out"]
        if models := usage.get("breakdown"):
            for call in draft.ledger.calls[turn.mark.first_call :]:
                call.model = call.model or content.as_text(models[0].get("model")) or None
        if turn.fields.get("failure"):
            draft.mark_error()
        if not turn.mark.user:
            self._unanswered = []

    def _new_part(self, part: PartNode, inline: bool) -> None:
        draft, fields, turn = self.draft, part.fields, part.turn.mark
        hints = fields.get("context") or _NO_HINTS
        kind = _KINDS.get(fields.get("type")) if hints.get("sent", True) else None
        call = self._reply(part, hints, inline) if kind and not turn.user else None
        row = Row("part", draft.ledger.turn, call.number if call else 0, draft.event, draft.rows[turn.row].event)
        if inline:
            row.slot = len(draft.rows) - turn.row - 1
        part.mark = number = draft.add_row(row)
        ref = str(fields.get("id"))
        if fields.get("type") == "action":
            draft.part_rows[ref] = number
            row.subagent = bool(fields["detail"].get("children"))
        elif fields.get("type") == "compaction":
            self._compaction(part, fields.get("status") or (inline and part.turn.fields.get("status")))
        if not kind:
            return
        if turn.user:
            named = hints.get("message")
            turn.message = turn.message or draft.ledger.message(None if named is None else ("named", named))
            block = draft.ledger.add(
                ref, "user" if kind == "assistant" else kind, "user", turn.message, draft.line, number
            )
            block.prompt = turn.prompt and hints.get("prompt", True)
            self._unanswered.append(ref)
        else:
            block = draft.ledger.add(ref, kind, "assistant", draft.reply_message, draft.line, number)
            block.call = row.call
        row.block = block.id
        if hints:
            _apply_hints(block, hints)
        self._write(block, part, hints)
        if kind == "tool_call":
            block.tool, block.tool_id = content.as_text(fields["detail"].get("name")), hints.get("callId", ref) or ""
            if fields.get("status") in ("complete", "error"):
                self._result(part, block, {})

    def _write(self, block: Block, part: PartNode, hints: Json, streamed: bool = False) -> None:
        if hints.get("text") is None and not hints.get("opaque"):
            self.draft.write(block, part, streamed)
            return
        if block.kind == "tool_call":
            block.preview = content.headline(content.arguments(part.fields) or hints.get("text"))
        self.draft.write(block, hints.get("text"))

    def _reply(self, part: PartNode, hints: Json, inline: bool) -> Call | None:
        """The call that made a part. Axle marks none, so one begins with the first part after any tool has run."""
        draft = self.draft
        self._unanswered = []
        if not draft.declared_calls and (draft.reply is None or self._tools_ran(part, inline)):
            draft.open_call((part.fields.get("timing") or _NO_HINTS).get("start"), inferred=True)
        if hints.get("message") is not None:
            draft.reply_message = draft.ledger.message(("named", hints["message"]))
        elif not draft.reply_message or self._tools_ran(part, inline):
            draft.reply_message = draft.ledger.message()
        if draft.reply:
            draft.reply.end = draft.event
        return draft.reply

    def _tools_ran(self, part: PartNode, inline: bool) -> bool:
        """Whether the reply so far has been answered by a tool.

        In a turn that was saved whole, calls made together are told from later ones by their times: they all open
        before the first one ends.
        """
        if not self.draft.reply_message or self.context.answered[0] != self.draft.reply_message:
            return False
        if inline and part.fields.get("type") == "action":
            started, ended = (part.fields.get("timing") or _NO_HINTS).get("start"), self.context.answered[1]
            return not (started and ended and started < ended)
        return True

    def _changed_part(self, part: PartNode, tag: str, event: Json) -> None:
        draft = self.draft
        draft.outline.touch(draft.event, part.mark)
        row = draft.rows[part.mark]
        if row.call and row.call == len(draft.ledger.calls):
            draft.ledger.calls[-1].end = draft.event
        if tag in _REWRITES:
            if row.block:
                hints = part.fields.get("context") or _NO_HINTS
                self._write(draft.ledger.blocks[row.block - 1], part, hints, streamed=True)
        elif tag in ("action:complete", "action:error"):
            if row.block:
                self._result(part, draft.ledger.blocks[row.block - 1], event)
        elif tag == "action:child-event":
            row.subagent = True
        elif tag in ("compaction:complete", "compaction:error", "compaction:end"):
            self._compaction(part, event.get("outcome") or part.fields.get("status"))

    def _result(self, part: PartNode, call: Block, event: Json) -> None:
        draft, ledger, row = self.draft, self.draft.ledger, self.draft.rows[part.mark]
        hints = event.get("context") or _NO_HINTS
        text, files = content.result_pieces(part.fields["detail"].get("result"))
        failed = part.fields.get("status") == "error"
        if failed:
            draft.mark_error()
        if part.fields.get("kind") != "provider-tool" and self.context.answered[0] != call.message:
            self.context.answered = (call.message, (part.fields.get("timing") or _NO_HINTS).get("end"))
        if not hints.get("sent", True):
            return
        first = not call.pair
        if first:
            key = ("results", call.message) if hints.get("message") is None else ("named", hints["message"])
            inside = part.fields.get("kind") == "provider-tool"
            message = call.message if inside else ledger.message(key)
            row.result = call.pair = self._answer(call, f"{call.ref}:result", "tool_result", message).id
        result = ledger.blocks[call.pair - 1]
        result.error = failed
        if hints:
            _apply_hints(result, hints)
        draft.write(result, None if hints.get("opaque") else hints.get("text", text))
        for number, item in enumerate(files + (event.get("files") or []) if first else (), 1):
            media = self._answer(call, f"{result.ref}:{number}", "media", result.message)
            if isinstance(item.get("context"), dict):
                media.extra = item["context"].get("extra")
            draft.write(media, content.file_text(media, item.get("file", item)))

    def _answer(self, call: Block, ref: str, kind: Kind, message: int) -> Block:
        block = self.draft.ledger.add(ref, kind, "tool", message, self.draft.line, call.row)
        block.call, block.tool, block.tool_id, block.pair = call.call, call.tool, call.tool_id, call.id
        return block

    def _compaction(self, part: PartNode, status: Any) -> None:
        """Axle's compactor replaces all messages but an unanswered prompt, and seldom records its summary."""
        event: Json = {
            "id": str(part.fields.get("id")),
            "name": first_line(content.as_text(part.fields.get("trigger"))),
        }
        if status == "error":
            event["error"] = content.as_text(part.fields.get("error")) or "The compaction failed."
        elif status == "complete":
            event |= {"keep": self._unanswered, "summary": part.fields.get("summary") or None}
        else:
            return
        self.draft.rows[part.mark].compaction = self.context.compact(event, inferred=True).number
