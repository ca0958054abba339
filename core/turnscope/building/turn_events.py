"""Turns what each turn event did to the transcript into outline rows, blocks and calls.

A part's "hints" are its `context` field, in which a reader says how the part was sent to the model.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from turnscope.building.context_events import ContextEvents
from turnscope.building.log_builder import LogBuilder
from turnscope.building.usage_rows import apply_usage_rows
from turnscope.events.terms import Kind
from turnscope.jsontypes import Json
from turnscope.model import block_text
from turnscope.model.log import Block, Call
from turnscope.model.outline import Row
from turnscope.text import first_line
from turnscope.transcript.nodes import PartNode, TurnNode

_BLOCK_KINDS: dict[Any, Kind] = {"text": "assistant", "thinking": "thinking", "action": "tool_call", "file": "media"}
_DELTA_EVENTS = frozenset({"text:delta", "thinking:delta", "thinking:raw-delta", "thinking:summary-delta"})
_TEXT_CHANGING_EVENTS = _DELTA_EVENTS | {
    "thinking:update",
    "action:args-delta",
    "action:running",
    "action:input",
    "action:waiting",
}
_EMPTY: Json = {}
"""Stands in for a missing object, so that none is allocated for each event. Never written to."""


@dataclass(slots=True)
class _TurnState:
    """What is kept in a `TurnNode`'s `mark`. A `PartNode`'s `mark` is just its outline row."""

    row: int
    is_user: bool
    is_prompt: bool
    """False for a user turn that the harness wrote."""
    calls_before: int
    message: int = 0
    """The message that a user turn's parts share; 0 until its first part."""


def apply_hints(block: Block, hints: Mapping[str, Any]) -> None:
    block.label = hints.get("label") or block.label
    block.signed = hints.get("signed", False)
    block.stated_size = hints.get("size")
    block.extra = hints.get("extra")
    block.user_words = hints.get("userWords")


def _is_finished(part: Json) -> bool:
    """Whether no later event can change a part that came whole. A subagent may go on after its call is answered."""
    if part["type"] == "action":
        return part.get("status") in ("complete", "error") and part.get("kind") != "agent"
    return bool(part["type"] != "compaction")


class TurnEvents:
    def __init__(self, log_builder: LogBuilder, context: ContextEvents, *, forgets_finished_parts: bool) -> None:
        self._forgets_finished_parts = forgets_finished_parts
        self.log_builder = log_builder
        self.context = context
        self._seen_turn_ids: set[Any] = set()
        self._unanswered_refs: list[str] = []
        """The blocks of the latest prompt, until a call has seen them. A compaction keeps these."""
        self._answered_message = 0
        """The latest reply that a tool has answered."""
        self._answered_at: str | None = None
        """When the first tool of that reply ended."""

    def unseen(self, turns: Iterable[Json]) -> list[Json]:
        """The turns of a restored session that the log does not have yet."""
        return [turn for turn in turns if turn.get("id") not in self._seen_turn_ids]

    def record(self, event: Json) -> None:
        """Bring the log up to date with an event that the transcript has just applied."""
        log_builder = self.log_builder
        tag = event["type"]
        for node in log_builder.transcript.touched:
            is_new = node.mark is None
            if isinstance(node, PartNode):
                if is_new:
                    self._add_part(node, came_with_turn=tag != "part:start")
                else:
                    self._update_part(node, tag, event)
                if self._forgets_finished_parts and _is_finished(node.fields):
                    log_builder.transcript.forget(node)
            elif is_new:
                self._add_turn(node)
            else:
                log_builder.outline.touch(log_builder.event, node.mark.row)
                if tag == "turn:end":
                    self._end_turn(node)
        if tag == "error":
            log_builder.mark_error()
        elif tag == "turn:user":
            # This event carries a whole turn, so no `turn:end` follows.
            self._end_turn(log_builder.transcript.touched[0])  # type: ignore[arg-type]

    def _add_turn(self, turn: TurnNode) -> None:
        log_builder = self.log_builder
        prompt_state = log_builder.prompt_state
        fields = turn.fields
        self._seen_turn_ids.add(fields.get("id"))
        is_user = fields.get("owner", "user") == "user"
        is_prompt = is_user and (fields.get("context") or _EMPTY).get("prompt", True)
        if is_prompt:
            prompt_state.turn += 1
            log_builder.outline.turn_events.append(log_builder.event)
            self._unanswered_refs = []
        if log_builder.reply_message or (is_user and log_builder.declared_calls):
            log_builder.reply = None
            log_builder.reply_message = 0
        row = log_builder.add_row(Row(type="turn", turn=prompt_state.turn, call=0, event=log_builder.event))
        turn.mark = _TurnState(row=row, is_user=is_user, is_prompt=is_prompt, calls_before=len(prompt_state.calls))

    def _end_turn(self, turn: TurnNode) -> None:
        log_builder = self.log_builder
        usage = turn.fields.get("usage") or _EMPTY
        if usage.get("out") is not None:
            log_builder.turn_output = (log_builder.turn_output or 0) + usage["out"]
        if usage_rows := usage.get("breakdown"):
            apply_usage_rows(log_builder.prompt_state.calls[turn.mark.calls_before :], usage_rows)
        if turn.fields.get("failure"):
            log_builder.mark_error()
        if not turn.mark.is_user:
            self._unanswered_refs = []

    def _add_part(self, part: PartNode, *, came_with_turn: bool) -> None:
        """Give a new part its outline row, and a block if the model is sent it."""
        log_builder = self.log_builder
        fields = part.fields
        turn: _TurnState = part.turn.mark
        part_type = fields.get("type")
        hints = fields.get("context") or _EMPTY
        kind = _BLOCK_KINDS.get(part_type) if hints.get("sent", True) else None
        call = None
        if kind and not turn.is_user:
            tools_ran = self._tools_ran(part, came_with_turn)
            if not log_builder.declared_calls and (log_builder.reply is None or tools_ran):
                # Where the recording marks no calls, as in Axle, one begins with the first part after a tool has run.
                log_builder.open_call((fields.get("timing") or _EMPTY).get("start"), inferred=True)
            call = self.join_reply(hints, tools_ran=tools_ran)
        row = Row(
            type="part",
            turn=log_builder.prompt_state.turn,
            call=call.number if call else 0,
            event=log_builder.event,
            origin=log_builder.rows[turn.row].event,
        )
        if came_with_turn:
            row.slot = len(log_builder.rows) - turn.row - 1
        part.mark = log_builder.add_row(row)
        ref = str(fields.get("id"))
        if part_type == "action":
            log_builder.part_rows[ref] = part.mark
            row.subagent = bool(fields["detail"].get("children"))
        elif part_type == "compaction":
            turn_status = part.turn.fields.get("status") if came_with_turn else None
            self._record_compaction(part, fields.get("status") or turn_status)
        if not kind:
            return

        if turn.is_user:
            block = self._add_user_block(part, ref, kind, hints)
        else:
            block = log_builder.prompt_state.add_block(
                ref,
                kind=kind,
                role="assistant",
                message=log_builder.reply_message,
                line=log_builder.line,
                row=part.mark,
            )
            block.call = row.call
        row.block = block.id
        if hints:
            apply_hints(block, hints)
        if kind == "tool_call":
            block.tool = block_text.as_text(fields["detail"].get("name"))
            block.tool_id = hints.get("callId", ref) or ""
        self._set_text(block, part, hints)
        if kind == "tool_call" and fields.get("status") in ("complete", "error"):
            self._record_result(part, block, event=_EMPTY)

    def _add_user_block(self, part: PartNode, ref: str, kind: Kind, hints: Json) -> Block:
        prompt_state = self.log_builder.prompt_state
        turn: _TurnState = part.turn.mark
        if not turn.message:
            message_name = hints.get("message")
            turn.message = prompt_state.message_number(None if message_name is None else ("named", message_name))
        block = prompt_state.add_block(
            ref,
            kind="user" if kind == "assistant" else kind,
            role="user",
            message=turn.message,
            line=self.log_builder.line,
            row=part.mark,
        )
        block.prompt = turn.is_prompt and hints.get("prompt", True)
        self._unanswered_refs.append(ref)
        return block

    def _set_text(self, block: Block, part: PartNode, hints: Json, *, streamed: bool = False) -> None:
        """Take a block's text from its part, unless the hints say that the model was sent something else."""
        if hints.get("text") is None and not hints.get("opaque"):
            self.log_builder.set_text(block, part, streamed=streamed)
            return
        if block.kind == "tool_call":
            self.log_builder.set_headline(block, block_text.arguments(part.fields) or hints.get("text"))
        self.log_builder.set_text(block, hints.get("text"))

    def join_reply(self, hints: Mapping[str, Any], *, tools_ran: bool) -> Call | None:
        """Add a part to the model's reply, and return the call that made it."""
        log_builder = self.log_builder
        self._unanswered_refs = []
        if hints.get("message") is not None:
            log_builder.reply_message = log_builder.prompt_state.message_number(("named", hints["message"]))
        elif tools_ran or not log_builder.reply_message:
            log_builder.reply_message = log_builder.prompt_state.message_number()
        if log_builder.reply:
            log_builder.reply.end = log_builder.event
        return log_builder.reply

    def reply_is_answered(self) -> bool:
        return bool(self._answered_message) and self._answered_message == self.log_builder.reply_message

    def note_answer(self, tool_call: Block, ended: str | None) -> None:
        if self._answered_message != tool_call.message:
            self._answered_message = tool_call.message
            self._answered_at = ended

    def _tools_ran(self, part: PartNode, came_with_turn: bool) -> bool:
        """Whether a tool answered the current reply before this part began.

        A turn that was saved whole has no order of events, so times decide: parallel tool calls all start before the
        first of them ends.
        """
        if not self.reply_is_answered():
            return False
        if came_with_turn and part.fields.get("type") == "action":
            started = (part.fields.get("timing") or _EMPTY).get("start")
            is_parallel = started and self._answered_at and started < self._answered_at
            return not is_parallel
        return True

    def touch_part(self, position: int) -> Row:
        """Record that the current event changes the part at this row, and so belongs to its call."""
        log_builder = self.log_builder
        calls = log_builder.prompt_state.calls
        log_builder.outline.touch(log_builder.event, position)
        row = log_builder.rows[position]
        if row.call and row.call == len(calls):
            calls[-1].end = log_builder.event
        return row

    def _update_part(self, part: PartNode, tag: str, event: Json) -> None:
        log_builder = self.log_builder
        prompt_state = log_builder.prompt_state
        row = self.touch_part(part.mark)
        if tag in _TEXT_CHANGING_EVENTS:
            if row.block:
                hints = part.fields.get("context") or _EMPTY
                self._set_text(prompt_state.blocks[row.block - 1], part, hints, streamed=True)
        elif tag in ("action:complete", "action:error"):
            if row.block:
                self._record_result(part, prompt_state.blocks[row.block - 1], event)
        elif tag == "action:child-event":
            row.subagent = True
        elif tag in ("compaction:complete", "compaction:error", "compaction:end"):
            self._record_compaction(part, event.get("outcome") or part.fields.get("status"))

    def _record_result(self, part: PartNode, tool_call: Block, event: Json) -> None:
        """Add the block for a tool call's result, or update it if the call has been answered before."""
        log_builder = self.log_builder
        prompt_state = log_builder.prompt_state
        hints = event.get("context") or _EMPTY
        failed = part.fields.get("status") == "error"
        if failed:
            log_builder.mark_error()
        ran_at_provider = part.fields.get("kind") == "provider-tool"
        if not ran_at_provider:
            self.note_answer(tool_call, ended=(part.fields.get("timing") or _EMPTY).get("end"))
        if not hints.get("sent", True):
            return

        is_first_result = not tool_call.pair
        if is_first_result:
            result = self.add_result_block(tool_call, hints, in_reply=ran_at_provider)
        else:
            result = prompt_state.blocks[tool_call.pair - 1]
        result.error = failed
        if hints:
            apply_hints(result, hints)
        text, files = block_text.result_pieces(part.fields["detail"].get("result"))
        log_builder.set_text(result, None if hints.get("opaque") else hints.get("text", text))
        files += event.get("files") or ()
        if files and is_first_result:
            self._add_result_media(tool_call, result, files)

    def add_result_block(self, tool_call: Block, hints: Mapping[str, Any], *, in_reply: bool = False) -> Block:
        """`in_reply` is for a tool that the provider ran, whose result is part of the model's own message."""
        prompt_state = self.log_builder.prompt_state
        if in_reply:
            message = tool_call.message
        elif hints.get("message") is None:
            message = prompt_state.message_number(("results", tool_call.message))
        else:
            message = prompt_state.message_number(("named", hints["message"]))
        result = self._add_tool_block(tool_call, f"{tool_call.ref}:result", "tool_result", message)
        tool_call.pair = result.id
        self.log_builder.rows[tool_call.row].result = result.id
        return result

    def _add_result_media(self, tool_call: Block, result: Block, files: list[Json]) -> None:
        for number, item in enumerate(files, start=1):
            media = self._add_tool_block(tool_call, f"{result.ref}:{number}", "media", result.message)
            if isinstance(item.get("context"), dict):
                media.extra = item["context"].get("extra")
            self.log_builder.set_text(media, block_text.file_text(media, item.get("file", item)))

    def _add_tool_block(self, tool_call: Block, ref: str, kind: Kind, message: int) -> Block:
        """Add a block that answers a tool call: its result, or media inside the result."""
        block = self.log_builder.prompt_state.add_block(
            ref, kind=kind, role="tool", message=message, line=self.log_builder.line, row=tool_call.row
        )
        block.call = tool_call.call
        block.tool = tool_call.tool
        block.tool_id = tool_call.tool_id
        block.pair = tool_call.id
        return block

    def _record_compaction(self, part: PartNode, status: Any) -> None:
        """Apply an Axle compaction that has ended. It replaces every message except an unanswered prompt."""
        event: Json = {
            "id": str(part.fields.get("id")),
            "name": first_line(block_text.as_text(part.fields.get("trigger"))),
        }
        if status == "error":
            event["error"] = block_text.as_text(part.fields.get("error")) or "The compaction failed."
        elif status == "complete":
            event["keep"] = self._unanswered_refs
            event["summary"] = part.fields.get("summary") or None
        else:
            return
        compaction = self.context.compact(event, inferred=True)
        self.log_builder.rows[part.mark].compaction = compaction.number
