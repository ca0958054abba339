"""Applies our `context:*` events to the unfinished log. events/context.py says what each one means."""

import re
from collections.abc import Callable, Iterable
from typing import ClassVar

from turnscope.building.log_builder import LogBuilder, epoch_seconds
from turnscope.events.terms import FORMAT_VERSION, Role
from turnscope.jsontypes import Json
from turnscope.model.log import LAST, Block, Call, Change, Compaction, SideRequest
from turnscope.model.outline import Row, RowType
from turnscope.profiles.registry import agent_for
from turnscope.sources.base import Problem

_DEFAULT_ROLES: dict[str, Role] = {
    "system": "system",
    "assistant": "assistant",
    "thinking": "assistant",
    "tool_call": "assistant",
    "tool_result": "tool",
}
# Messages stand at whole-numbered places. These offsets put a block just ahead of one, and a summary ahead of that.
_AHEAD_OF_BLOCK = 0.25
_AHEAD_OF_KEPT_BLOCKS = 0.5


def _by_json_key(names: str) -> dict[str, str]:
    """Each of these attribute names, by the camelCase key that an event has it under."""
    return {re.sub("_(.)", lambda match: match[1].upper(), name): name for name in names.split()}


# The fields that events have in common with the classes of the log. They are not taken from the events' models, since
# importing pydantic takes longer than reading what was added to a recording.
INFO_FIELDS = _by_json_key(
    "id title agent agent_version cwd model provider note unit summary_size unrecorded_size output"
)
CALL_FIELDS = _by_json_key("model pressure limit fixed label error provider request_id inherited")
USAGE_FIELDS = _by_json_key("prompt output cache_read cache_write cache_write_hour basis tier")
REQUEST_FIELDS = _by_json_key("purpose model provider request_id inherited")
COMPACTION_FIELDS = _by_json_key("before after automatic details")


def _copy_fields(target: object, event: Json, names: dict[str, str]) -> None:
    for key, value in event.items():
        if value is not None and key in names:
            setattr(target, names[key], value)


def _refused_refs(compaction: Json) -> dict[str, list[str]]:
    """The ids that a pruner was not allowed to remove, each with the refs of its blocks.

    Format 1 also allows the bare ids, separated by commas, as the detail `rejected`.
    """
    listed = (compaction.get("details") or {}).get("rejected", "")
    return compaction.get("refused") or {name: [name] for name in listed.split(",") if name}


class ContextEvents:
    long_tables = ("_call_numbers",)

    def __init__(self, log_builder: LogBuilder) -> None:
        self.log_builder = log_builder
        self.prompt_state = log_builder.prompt_state
        self._call_numbers: dict[str, int] = {}
        self._side_requests: dict[str, SideRequest] = {}
        self._compactions: dict[str, Compaction] = {}
        self._note_rows: dict[str, int] = {}

    def _add_notice(self, message: str) -> None:
        self.log_builder.notices.append(Problem(self.log_builder.line, message))

    def _add_row(self, row_type: RowType) -> int:
        """Add an outline row for the current event, and return its index."""
        row = Row(type=row_type, turn=self.prompt_state.turn, call=0, event=self.log_builder.event)
        return self.log_builder.add_row(row)

    def _on_notice(self, event: Json) -> None:
        self._add_notice(event["message"])

    def _on_session(self, event: Json) -> None:
        info = self.log_builder.info
        _copy_fields(info, event, INFO_FIELDS)
        if event.get("agent"):
            self.log_builder.agent = agent_for(info.agent, info.format)
        if event.get("declaredCalls") is not None:
            self.log_builder.declared_calls = event["declaredCalls"]
        if (event.get("version") or 0) > FORMAT_VERSION:
            self._add_notice(
                "A newer Turnscope wrote this recording; events that this one does not know are passed over."
            )

    def _on_limit(self, event: Json) -> None:
        info = self.log_builder.info
        info.limit = event.get("limit") or info.limit
        info.compact_at = event.get("compactAt") or info.compact_at

    def _on_call(self, event: Json) -> None:
        log_builder = self.log_builder
        reply_message = log_builder.reply_message
        call = log_builder.open_call(event.get("time"))
        call.limit = log_builder.info.limit
        if event.get("id") is not None:
            self._call_numbers[event["id"]] = call.number
        self._update_call(call, event)
        first_reply_block = self.prompt_state.by_ref.get(event.get("firstBlock") or "")
        if first_reply_block and first_reply_block.entered == call.number:
            self._backdate_call(call, first_reply_block)
            log_builder.reply = None
            log_builder.reply_message = reply_message

    def _backdate_call(self, call: Call, first_reply_block: Block) -> None:
        """Move a call that was declared after its reply back to where that reply began."""
        self.prompt_state.move_call_before(call, first_reply_block)
        rows = self.log_builder.rows
        call_events = self.log_builder.outline.call_events
        previous_call_event = call_events[-2] if call.number > 1 else 0
        call.event = max(rows[first_reply_block.row].event, previous_call_event)
        call.turn = first_reply_block.turn
        call.line = first_reply_block.line
        call_events[-1] = call.event
        for row in rows[first_reply_block.row :]:
            if row.block:
                row.call = self.prompt_state.blocks[row.block - 1].call

    def _on_usage(self, event: Json) -> None:
        calls = self.prompt_state.calls
        if calls:
            number = self._call_numbers.get(event.get("id") or "", len(calls))
            self._update_call(calls[number - 1], event)

    def _update_call(self, call: Call, event: Json) -> None:
        _copy_fields(call, event, CALL_FIELDS)
        if event.get("usage"):
            _copy_fields(call, event["usage"], USAGE_FIELDS)
            call.prompt = call.prompt or None
        if event.get("error"):
            self.log_builder.mark_error()

    def _on_side_request(self, event: Json) -> None:
        request = self._side_requests.get(event.get("requestId") or "")
        if request is None:
            request = SideRequest(
                purpose=event["purpose"],
                after_call=len(self.prompt_state.calls),
                turn=self.prompt_state.turn,
                line=self.log_builder.line,
                row=self.log_builder.part_rows.get(event.get("partId") or "", -1),
                time=epoch_seconds(event.get("time")),
            )
            self.log_builder.side_requests.append(request)
        _copy_fields(request, event, REQUEST_FIELDS)
        _copy_fields(request, event.get("usage") or {}, USAGE_FIELDS)
        if request.request_id:
            self._side_requests[request.request_id] = request

    def _on_block(self, event: Json) -> None:
        block = self.prompt_state.by_ref.get(event["id"])
        if block is None:
            block = self._add_block(event, row=self._add_row("block"))
            self.log_builder.rows[block.row].block = block.id
        elif event.get("text") is not None:
            self.log_builder.set_text(block, event["text"])
        if event.get("size") is not None:
            block.stated_size = event["size"]
            block.exact = event.get("exact", False)

    def _add_block(self, event: Json, *, row: int) -> Block:
        prompt_state = self.prompt_state
        kind = event.get("kind", "system")
        message_name = event.get("message")
        block = prompt_state.add_block(
            event["id"],
            kind=kind,
            role=event.get("role") or _DEFAULT_ROLES.get(kind, "user"),
            message=prompt_state.message_number(None if message_name is None else ("named", message_name)),
            line=self.log_builder.line,
            row=row,
        )
        block.label = event.get("label") or ""
        block.extra = event.get("extra")
        block.user_words = event.get("userWords")
        if event.get("late"):
            block.entered = max(len(prompt_state.calls), 1)
        if event.get("last"):
            block.place = LAST
        elif next_block := prompt_state.by_ref.get(event.get("before") or ""):
            block.place = prompt_state.place(next_block) - _AHEAD_OF_BLOCK
        if compaction := self._compactions.get(event.get("compaction") or ""):
            block.compaction = compaction.number
            if kind == "summary" and not compaction.summary:
                compaction.summary = block.id
        self.log_builder.set_text(block, event.get("text"))
        return block

    def _cause(self, event: Json) -> Change:
        """Why an event changes blocks, in the form that `PromptState` takes. It names no call or block yet."""
        compaction = self._compactions.get(event.get("compaction") or "")
        return Change(
            call=0,
            block=0,
            state="full",
            reason=event.get("reason") or (compaction.name if compaction else ""),
            basis="inferred" if event.get("inferred") else "recorded",
            compaction=compaction.number if compaction else 0,
            routine=event.get("routine", False),
        )

    def _on_change(self, event: Json) -> None:
        prompt_state = self.prompt_state
        cause = self._cause(event)
        state = event["state"]
        text = None if state == "full" else event.get("text")
        first_new_change = len(prompt_state.changes)
        for block in prompt_state.resolve(event["blocks"]):
            is_media_inside_result = block.kind == "media" and block.pair and block.ref not in event["blocks"]
            if is_media_inside_result and state != "full":
                # Media has no shorter form, so it leaves when its tool result is shortened.
                prompt_state.change(block, state if state in ("summarized", "rewound") else "dropped", cause)
            else:
                prompt_state.change(block, state, cause, text=text, size=event.get("size"))
        if event.get("late"):
            for change in prompt_state.changes[first_new_change:]:
                change.call = max(change.call - 1, prompt_state.blocks[change.block - 1].entered)

    def _on_set(self, event: Json) -> None:
        blocks = self.prompt_state.resolve(event["blocks"])
        self.prompt_state.set_prompt(blocks, self._cause(event), state_of_others=event.get("state", "dropped"))

    def _on_compaction(self, event: Json) -> None:
        new_row = None if event["id"] in self._compactions else self._add_row("compaction")
        compaction = self.compact(event, inferred=event.get("inferred", False))
        if event.get("inferred"):
            compaction.basis = "inferred"
        if new_row is not None:
            self.log_builder.rows[new_row].compaction = compaction.number

    def compact(self, event: Json, *, inferred: bool) -> Compaction:
        """Start a compaction, or add to the one with this id if that has not taken effect yet."""
        compaction = self._compaction_to_continue(event)
        is_new = compaction is None
        if compaction is None:
            compaction = self.prompt_state.add_compaction(event=self.log_builder.event, error=event.get("error") or "")
            self._compactions[event["id"]] = compaction
        compaction.name = event.get("name") or compaction.name
        _copy_fields(compaction, event, COMPACTION_FIELDS)
        for name, refs in _refused_refs(event).items():
            compaction.refused[name] = [block.id for block in self.prompt_state.resolve(refs)]
        if compaction.error:
            self.log_builder.mark_error()
        elif event.get("replace", True) and (is_new or not inferred):
            summary = self._set_summary(compaction, event)
            if is_new or event.get("keep") is not None:
                cause = self._cause({"compaction": event["id"], "inferred": inferred})
                self._replace_history(summary, keep=event.get("keep") or (), cause=cause)
        return compaction

    def _compaction_to_continue(self, event: Json) -> Compaction | None:
        compaction = self._compactions.get(event["id"])
        if compaction is None:
            return None
        has_taken_effect = compaction.call <= len(self.prompt_state.calls)
        has_other_outcome = bool(compaction.error) != bool(event.get("error"))
        return None if has_taken_effect or has_other_outcome else compaction

    def _set_summary(self, compaction: Compaction, event: Json) -> Block:
        """Give a compaction its summary block, with whatever text and size the event has for it."""
        if not compaction.summary:
            block_event = {"id": f"{event['id']}:summary", "kind": "summary", "compaction": event["id"]}
            self._add_block(block_event, row=len(self.log_builder.rows) - 1)
        summary = self.prompt_state.blocks[compaction.summary - 1]
        if event.get("summary") is not None:
            self.log_builder.set_text(summary, event["summary"])
        if event.get("size") is not None:
            summary.stated_size = event["size"]
        return summary

    def _replace_history(self, summary: Block, *, keep: Iterable[str], cause: Change) -> None:
        """Leave only the system blocks, the compaction's own blocks and `keep`, with the summary ahead of `keep`."""
        prompt_state = self.prompt_state
        kept = {block.id: block for block in prompt_state.resolve(keep)}
        for block in list(prompt_state.sent.values()):
            if block.id not in kept and block.kind != "system" and block.compaction != cause.compaction:
                prompt_state.change(block, "summarized", cause)
        for block in kept.values():
            prompt_state.bring_back(block, cause)
        kept_places = [prompt_state.place(block) for block in kept.values() if block.kind != "system"]
        if kept_places:
            summary.place = min(summary.place, min(kept_places) - _AHEAD_OF_KEPT_BLOCKS)

    def _on_note(self, event: Json) -> None:
        note_id = event.get("id")
        if note_id in self._note_rows:
            self.log_builder.outline.touch(self.log_builder.event, self._note_rows[note_id])
        else:
            row = self._add_row("note")
            if note_id is not None:
                self._note_rows[note_id] = row
        if event.get("error"):
            self.log_builder.mark_error()

    def _on_subagent(self, event: Json) -> None:
        row = self.log_builder.part_rows.get(event["partId"])
        if row is not None:
            self.log_builder.rows[row].subagent = True
            self.log_builder.outline.touch(self.log_builder.event, row)

    HANDLERS: ClassVar[dict[str, Callable[["ContextEvents", Json], None]]] = {
        "context:session": _on_session,
        "context:limit": _on_limit,
        "context:call": _on_call,
        "context:usage": _on_usage,
        "context:request": _on_side_request,
        "context:block": _on_block,
        "context:change": _on_change,
        "context:set": _on_set,
        "context:compaction": _on_compaction,
        "context:note": _on_note,
        "context:notice": _on_notice,
        "context:subagent": _on_subagent,
    }
