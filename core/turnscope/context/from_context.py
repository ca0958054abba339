"""Applies our `context:*` events to a log in the making. events/context.py says what each means."""

from collections.abc import Callable
from typing import Any

from turnscope.context.draft import Draft
from turnscope.context.log import LAST, Block, Call, Change, Compaction, Problem
from turnscope.context.outline import Row
from turnscope.events.terms import FORMAT_VERSION, Role

Json = dict[str, Any]

_INFO = {"id": "id", "title": "title", "agent": "agent", "cwd": "cwd", "model": "model", "note": "note", "unit": "unit",
         "summarySize": "summary_size", "output": "output", "limit": "limit", "compactAt": "compact_at"}  # fmt: skip
_CALL = {name: name for name in ("model", "pressure", "limit", "fixed", "label", "error")}
_USAGE = {"prompt": "prompt", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write",
          "cacheWriteHour": "cache_write_hour", "basis": "basis"}  # fmt: skip
_GROUP = {"before": "before", "after": "after", "details": "details"}
_ROLES: dict[str, Role] = {
    "system": "system", "assistant": "assistant", "thinking": "assistant", "tool_call": "assistant",
    "tool_result": "tool",
}  # fmt: skip


def _take(target: object, event: Json, names: dict[str, str]) -> None:
    for key, value in event.items():
        if value is not None and key in names:
            setattr(target, names[key], value)


class ContextEvents:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.ledger = draft.ledger
        self.answered: tuple[int, str | None] = (0, None)
        """The latest reply that a tool has answered, and when."""
        self._calls: dict[str, Call] = {}
        self._groups: dict[str, Compaction] = {}
        self.handlers: dict[str, Callable[[Json], None]] = {
            "context:session": self._session,
            "context:limit": self._limit,
            "context:call": self._call,
            "context:usage": self._usage,
            "context:block": self._block,
            "context:change": self._change,
            "context:set": self._set,
            "context:compaction": self._compaction,
            "context:note": self._note,
            "context:notice": lambda event: self._notice(event["message"]),
            "context:subagent": self._subagent,
        }

    def _notice(self, message: str) -> None:
        self.draft.notices.append(Problem(self.draft.line, message))

    def _row(self, row: Row) -> int:
        row.turn, row.event = self.ledger.turn, self.draft.event
        return self.draft.add_row(row)

    def _session(self, event: Json) -> None:
        _take(self.draft.info, {**event, "limit": None, "compactAt": None}, _INFO)
        if event.get("declaredCalls") is not None:
            self.draft.declared_calls = event["declaredCalls"]
        if (event.get("version") or 0) > FORMAT_VERSION:
            self._notice("A newer Turnscope wrote this recording; events that this one does not know are passed over.")

    def _limit(self, event: Json) -> None:
        _take(self.draft.info, {key: event.get(key) or None for key in ("limit", "compactAt")}, _INFO)

    def _call(self, event: Json) -> None:
        draft = self.draft
        first = self.ledger.by_ref.get(event.get("firstBlock") or "")
        message = draft.reply_message
        call = draft.open_call(event.get("time"))
        call.limit = draft.info.limit
        if event.get("id") is not None:
            self._calls[event["id"]] = call
        self._amend(call, event)
        if first and first.entered == call.number:
            self.ledger.declare_late(call, first)
            earlier = draft.outline.call_events[-2] if call.number > 1 else 0
            call.event = draft.outline.call_events[-1] = max(draft.rows[first.row].event, earlier)
            call.turn, call.line = first.turn, first.line
            draft.reply, draft.reply_message = None, message
            for row in draft.rows[first.row :]:
                row.call = self.ledger.blocks[row.block - 1].call if row.block else row.call

    def _usage(self, event: Json) -> None:
        latest = self.ledger.calls[-1] if self.ledger.calls else None
        if call := self._calls.get(event.get("id") or "", latest):
            self._amend(call, event)

    def _amend(self, call: Call, event: Json) -> None:
        _take(call, event, _CALL)
        if event.get("usage"):
            _take(call, event["usage"], _USAGE)
            call.prompt = call.prompt or None
        if event.get("error"):
            self.draft.mark_error()

    def _block(self, event: Json) -> None:
        block = self.ledger.by_ref.get(event["id"])
        if block is None:
            block = self._new_block(event, self._row(Row("block", 0, 0, 0)))
            self.draft.rows[block.row].block = block.id
        elif event.get("text") is not None:
            self.draft.write(block, event["text"])
        if event.get("size") is not None:
            block.stated_size, block.exact = event["size"], event.get("exact", False)

    def _new_block(self, event: Json, row: int) -> Block:
        kind, named = event.get("kind", "system"), event.get("message")
        message = self.ledger.message(None if named is None else ("named", named))
        block = self.ledger.add(
            event["id"], kind, event.get("role") or _ROLES.get(kind, "user"), message, self.draft.line, row
        )
        block.label, block.extra = event.get("label") or "", event.get("extra")
        if event.get("late"):
            block.entered = max(len(self.ledger.calls), 1)
        if event.get("last"):
            block.place = LAST
        elif follower := self.ledger.by_ref.get(event.get("before") or ""):
            block.place = self.ledger.place(follower) - 0.25
        if group := self._groups.get(event.get("compaction") or ""):
            block.compaction = group.number
            if kind == "summary" and not group.summary:
                group.summary = block.id
        self.draft.write(block, event.get("text"))
        return block

    def _cause(self, event: Json) -> Change:
        group = self._groups.get(event.get("compaction") or "")
        return Change(
            0, 0, "full",
            reason=event.get("reason") or (group.name if group else ""),
            basis="inferred" if event.get("inferred") else "recorded",
            compaction=group.number if group else 0,
            routine=event.get("routine", False),
        )  # fmt: skip

    def _change(self, event: Json) -> None:
        cause, state, known = self._cause(event), event["state"], len(self.ledger.changes)
        for block in self.ledger.resolve(event["blocks"]):
            if block.kind == "media" and block.pair and state != "full" and block.ref not in event["blocks"]:
                self.ledger.change(block, state if state in ("summarized", "rewound") else "dropped", None, None, cause)
            else:
                self.ledger.change(
                    block, state, None if state == "full" else event.get("text"), event.get("size"), cause
                )
        for change in self.ledger.changes[known:] if event.get("late") else ():
            change.call = max(change.call - 1, self.ledger.blocks[change.block - 1].entered)

    def _set(self, event: Json) -> None:
        self.ledger.set(self.ledger.resolve(event["blocks"]), event.get("state", "dropped"), self._cause(event))

    def _compaction(self, event: Json) -> None:
        known = event["id"] in self._groups
        row = None if known else Row("compaction", 0, 0, 0)
        if row:
            self._row(row)
        group = self.compact(event, inferred=event.get("inferred", False))
        if event.get("inferred"):
            group.basis = "inferred"
        if row:
            row.compaction = group.number

    def compact(self, event: Json, inferred: bool) -> Compaction:
        """Start a compaction, or add to the one with this id that has not taken effect yet."""
        ledger, id = self.ledger, event["id"]
        group = self._groups.get(id)
        fresh = group is None or group.call <= len(ledger.calls) or bool(group.error) != bool(event.get("error"))
        if group is None or fresh:
            group = self._groups[id] = ledger.compaction("compaction", self.draft.event, event.get("error") or "")
        group.name = event.get("name") or group.name
        _take(group, event, _GROUP)
        if group.error:
            self.draft.mark_error()
        elif event.get("replace", True) and (fresh or not inferred):
            self._replace(group, event, self._cause({"compaction": id, "inferred": inferred}), fresh)
        return group

    def _replace(self, group: Compaction, event: Json, cause: Change, fresh: bool) -> None:
        ledger = self.ledger
        if fresh or not group.summary:
            described = {"id": f"{event['id']}:summary", "kind": "summary", "compaction": event["id"]}
            self._new_block(described, len(self.draft.rows) - 1)
        summary = ledger.blocks[group.summary - 1]
        if event.get("summary") is not None:
            self.draft.write(summary, event["summary"])
        if event.get("size") is not None:
            summary.stated_size = event["size"]
        if not fresh and event.get("keep") is None:
            return
        kept = {block.id: block for block in ledger.resolve(event.get("keep") or ())}
        for block in list(ledger.sent.values()):
            if block.id not in kept and block.kind != "system" and block.compaction != group.number:
                ledger.change(block, "summarized", None, None, cause)
        for block in kept.values():
            ledger.bring_back(block, cause)
        summary.place = min([summary.place, *(ledger.place(b) - 0.5 for b in kept.values() if b.kind != "system")])

    def _note(self, event: Json) -> None:
        self._row(Row("note", 0, 0, 0))
        if event.get("error"):
            self.draft.mark_error()

    def _subagent(self, event: Json) -> None:
        row = self.draft.part_rows.get(event["partId"])
        if row is not None:
            self.draft.rows[row].subagent = True
            self.draft.outline.touch(self.draft.event, row)
