"""The blocks, calls and changes of a log while it is built, and which blocks are in the prompt right now."""

from collections.abc import Iterable
from typing import Any

from msgspec import structs

from turnscope.events.terms import GONE, Kind, Role, State
from turnscope.model.log import Block, Call, Change, Compaction

_PLACE_STEP = 2**-20
"""How far after its predecessor a moved block is placed. Small, so that a long run of them fits between messages."""
_UNCHANGED = Change(call=0, block=0, state="full")
"""Stands for the latest change of a block that has had none."""


class PromptState:
    """Methods that change a block take a `cause`: a `Change` that only supplies the reason, basis and compaction."""

    long_tables = ("blocks", "calls", "changes", "_message_numbers")

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.calls: list[Call] = []
        self.changes: list[Change] = []
        self.compactions: list[Compaction] = []
        self.failures: list[Compaction] = []
        self.by_ref: dict[str, Block] = {}
        """Every block, by the id that events use for it."""
        self.sent: dict[int, Block] = {}
        """The blocks that are in the prompt now, by block id."""
        self.turn = 0
        self.next_call = 1
        """The number of the call whose prompt is being put together."""
        self._message_numbers: dict[Any, int] = {}
        self._message_count = 0
        self._latest_change = [_UNCHANGED]
        """By block id. Item 0 is unused."""
        self._form_before_leaving: dict[int, Change] = {}
        """Only of the blocks that had been changed by then."""

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that only lead to blocks and changes, which are quicker to make again."""
        return {**vars(self), "by_ref": None, "_latest_change": None, "sent": list(self.sent)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.by_ref = {block.ref: block for block in self.blocks}
        self._latest_change = [_UNCHANGED] * (len(self.blocks) + 1)
        for change in self.changes:
            self._latest_change[change.block] = change
        self.sent = {id: self.blocks[id - 1] for id in state["sent"]}

    def message_number(self, key: Any = None) -> int:
        """The number of the message with this key. A new key, or no key, starts a new message."""
        if key in self._message_numbers:
            return self._message_numbers[key]
        self._message_count += 1
        if key is not None:
            self._message_numbers[key] = self._message_count
        return self._message_count

    def add_block(self, ref: str, *, kind: Kind, role: Role, message: int, line: int, row: int) -> Block:
        """Add a block to the prompt of the next call."""
        block = Block(
            id=len(self.blocks) + 1,
            kind=kind,
            role=role,
            message=message,
            place=message,
            entered=self.next_call,
            turn=self.turn,
            line=line,
            row=row,
            ref=ref,
        )
        self.blocks.append(block)
        self._latest_change.append(_UNCHANGED)
        self.by_ref[ref] = block
        self.sent[block.id] = block
        return block

    def add_call(self, call: Call) -> None:
        self.calls.append(call)
        self.next_call += 1

    def resolve(self, refs: Iterable[str]) -> list[Block]:
        """The blocks that these refs name, each tool result followed by the media inside it. Skips unknown refs."""
        blocks: dict[int, Block] = {}
        for ref in refs:
            block = self.by_ref.get(ref)
            media_number = 0
            while block:
                blocks[block.id] = block
                media_number += 1
                block = self.by_ref.get(f"{ref}:{media_number}") if ref.endswith(":result") else None
        return list(blocks.values())

    def place(self, block: Block) -> float:
        """Where a block stands in the prompt now, which differs from `block.place` once it has been moved."""
        moved_to = self._latest_change[block.id].place
        return block.place if moved_to is None else moved_to

    def change(
        self, block: Block, state: State, cause: Change, *, text: str | None = None, size: int | None = None
    ) -> None:
        """Put a block in a new state from the next call on. Records nothing if the block is like that already."""
        old = self._latest_change[block.id]
        place = old.place if cause.place is None else cause.place
        if state in GONE:
            text = None
            size = None
        if (state, text, size, place) == (old.state, old.text, old.size, old.place):
            return
        undoes_routine_removal = old.routine and old.state in GONE and state not in GONE
        new = Change(
            call=self.next_call,
            block=block.id,
            state=state,
            text=text,
            size=size,
            reason=cause.reason,
            basis=cause.basis,
            compaction=cause.compaction,
            routine=cause.routine or state == "rewound" or undoes_routine_removal,
            place=place,
        )
        self.changes.append(new)
        self._latest_change[block.id] = new
        if state not in GONE:
            self.sent[block.id] = block
        elif block.id in self.sent:
            del self.sent[block.id]
            if old is not _UNCHANGED:
                self._form_before_leaving[block.id] = old

    def bring_back(self, block: Block, cause: Change) -> None:
        """Put a block in the prompt in the form that it last had there."""
        if block.id in self.sent:
            form = self._latest_change[block.id]
        else:
            form = self._form_before_leaving.get(block.id, _UNCHANGED)
        self.change(block, form.state, cause, text=form.text, size=form.size)

    def set_prompt(self, blocks: list[Block], cause: Change, *, state_of_others: State) -> None:
        """Make the prompt exactly these blocks, moving those that would otherwise be out of order."""
        wanted = {block.id for block in blocks}
        others = [block for block in self.sent.values() if block.id not in wanted]
        for block in others:
            self.change(block, state_of_others, cause)
        previous_place = float("-inf")
        previous_id = 0
        for block in blocks:
            place = self.place(block)
            if (place, block.id) < (previous_place, previous_id):
                place = previous_place + _PLACE_STEP
                self.bring_back(block, structs.replace(cause, place=place))
            elif block.id not in self.sent:
                self.bring_back(block, cause)
            previous_place = place
            previous_id = block.id

    def add_compaction(self, *, event: int, error: str) -> Compaction:
        """Add a compaction that takes effect at the next call. One with an error goes among the failures."""
        compaction = Compaction(number=0, call=self.next_call, name="compaction", event=event, error=error)
        if error:
            self.failures.append(compaction)
        else:
            self.compactions.append(compaction)
            compaction.number = len(self.compactions)
        return compaction

    def move_call_before(self, call: Call, first_reply_block: Block) -> None:
        """Take the newest call's own reply, and all that followed it, out of that call's prompt."""
        for block in self.blocks[first_reply_block.id - 1 :]:
            block.entered = call.number + 1
            if block.role == "assistant":
                block.call = call.number
            elif block.pair:
                block.call = self.blocks[block.pair - 1].call
        for change in reversed(self.changes):
            if change.call < call.number:
                break
            change.call = max(change.call, self.blocks[change.block - 1].entered)
