"""The short way from a `WholeEvent` to the log, for the ordinary ones. It leaves out the transcript, and has the same
effect as the event's JSON has in `TurnEvents`. Any other event takes that way.
"""

from turnscope.building.turn_events import TurnEvents, apply_hints
from turnscope.events.terms import Kind
from turnscope.events.whole import WholeEvent, WholeResult, WholeText, WholeThinking, WholeToolCall
from turnscope.jsontypes import Json
from turnscope.model import block_text
from turnscope.model.log import Block
from turnscope.model.outline import Row

_BLOCK_KINDS: dict[type, Kind] = {WholeText: "assistant", WholeThinking: "thinking", WholeToolCall: "tool_call"}
_UNUSUAL_HINTS = frozenset({"sent", "text", "opaque"})
"""With one of these, the model was not sent what the part shows."""


class WholeEvents:
    def __init__(self, turns: TurnEvents) -> None:
        self._turns = turns
        self._log_builder = turns.log_builder
        self._turn_id: str | None = None
        self._turn_event = -1
        """The id of the latest turn of the agent, and the event that started it."""
        self._open_calls: dict[str, WholeToolCall] = {}
        """The tool calls that took the short way and have no result yet, by part id."""

    def notice(self, event: Json) -> None:
        """See a JSON event before the transcript does. If it names an open tool call, the transcript is given that."""
        log_builder = self._log_builder
        if event.get("type") == "turn:start":
            self._turn_id = event.get("turnId")
            self._turn_event = log_builder.event + 1
        elif "turnId" in event and (tool_call := self._open_calls.pop(event.get("partId", ""), None)):
            log_builder.transcript.apply(tool_call.to_json())
            for node in log_builder.transcript.touched:
                node.mark = log_builder.part_rows[tool_call.part_id]

    def is_ordinary(self, event: WholeEvent) -> bool:
        if not self._log_builder.declared_calls or not _UNUSUAL_HINTS.isdisjoint(event.hints):
            return False
        if isinstance(event, WholeResult):
            return event.part_id in self._open_calls and not event.failed and isinstance(event.text, str)
        if event.turn_id != self._turn_id:
            return False
        if isinstance(event, WholeToolCall):
            return event.kind == "tool" and isinstance(event.name, str)
        return isinstance(event.text, str)

    def record(self, event: WholeEvent) -> int:
        """Add an ordinary event to the log. Gives the id of the block that has the event's text, or 0 if none has."""
        if isinstance(event, WholeResult):
            return self._add_result(event).id
        if isinstance(event, WholeToolCall):
            self._add_tool_call(event)
            return 0
        block = self._add_part(event)
        text = event.text
        if isinstance(event, WholeThinking):
            block.signed = block.signed or bool(event.continuity)
            text = text or None
        self._log_builder.add_whole_text(block, text)
        return 0 if text is None else block.id

    def _add_tool_call(self, tool_call: WholeToolCall) -> None:
        log_builder = self._log_builder
        text = block_text.as_text(tool_call.text)
        block = self._add_part(tool_call)
        block.tool = tool_call.name
        block.tool_id = tool_call.hints["callId"] or ""
        log_builder.part_rows[tool_call.part_id] = block.row
        log_builder.set_headline(block, tool_call.text)
        log_builder.add_whole_text(block, text)
        self._open_calls[tool_call.part_id] = tool_call

    def _add_part(self, part: WholeEvent) -> Block:
        log_builder = self._log_builder
        prompt_state = log_builder.prompt_state
        call = self._turns.join_reply(part.hints, tools_ran=self._turns.reply_is_answered())
        row = Row(
            type="part",
            turn=prompt_state.turn,
            call=call.number if call else 0,
            event=log_builder.event,
            origin=self._turn_event,
        )
        block = prompt_state.add_block(
            part.part_id,
            kind=_BLOCK_KINDS[type(part)],
            role="assistant",
            message=log_builder.reply_message,
            line=log_builder.line,
            row=log_builder.add_row(row),
        )
        block.call = row.call
        row.block = block.id
        apply_hints(block, part.hints)
        return block

    def _add_result(self, result: WholeResult) -> Block:
        log_builder = self._log_builder
        del self._open_calls[result.part_id]
        row = self._turns.touch_part(log_builder.part_rows[result.part_id])
        tool_call = log_builder.prompt_state.blocks[row.block - 1]
        self._turns.note_answer(tool_call, ended=result.time if result.started else None)
        block = self._turns.add_result_block(tool_call, result.hints)
        if result.hints:
            apply_hints(block, result.hints)
        log_builder.add_whole_text(block, result.text)
        return block
