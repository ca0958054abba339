"""The texts that can hold an instruction at a call: summaries, the user's messages, and what the agent attached."""

import math
from bisect import bisect_right
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np

from turnscope.analysis.instructions.finding import holder_blocks, is_typed, may_hold_instructions
from turnscope.analysis.instructions.matching import Passage, Wording
from turnscope.analysis.instructions.run import Run
from turnscope.events.terms import STATES, State
from turnscope.model.log import Block, Compaction

_SENT = STATES[: STATES.index("summarized")]


class Holder(NamedTuple):
    block: int
    passage: Passage | None
    """None if the text that was sent is not recorded."""


class Context(NamedTuple):
    """The holders that were sent at one call."""

    summaries: list[Holder]
    others: list[Holder]

    def quote_of(self, wording: Wording) -> tuple[int, str] | None:
        """The block and the sentence that have the instruction word for word."""
        for block, passage in chain(self.summaries, self.others):
            if passage and (sentence := passage.quote_of(wording)):
                return block, sentence
        return None


class Form(NamedTuple):
    """How a block was sent from one call on."""

    call: int
    state: State = "full"
    text: str | None = None
    """The shorter form, if it is recorded."""
    routine: bool = False

    @property
    def is_full(self) -> bool:
        return self.state == "full"

    @property
    def is_unrecorded(self) -> bool:
        """Sent, in a shorter form that may have kept any sentence."""
        return self.state in _SENT and self.state not in ("full", "cleared") and self.text is None


class _Stretch(NamedTuple):
    """The calls, `form.call <= call < stop`, at which a holder was sent in one form."""

    block: Block
    form: Form
    stop: float


class Contexts:
    """`followed` are the blocks that have an instruction, of whatever kind they are."""

    def __init__(self, run: Run, followed: Collection[int]) -> None:
        self._run = run
        self._logged_passages: dict[int, Passage | None] = run.log.derived("passages", dict)
        self._passages: dict[str, Passage] = {}
        self._contexts: dict[tuple[int, int], Context] = {}
        self._holders: dict[int, Holder] = {}
        own = [block for block in run.own_blocks if may_hold_instructions(block)]
        holders = [block for block in chain(holder_blocks(run.log), own) if block.id not in run.left_out]
        self.blocks = {block.id: block for block in holders}
        self.blocks |= {id: run.log.block(id) for id in followed if id not in self.blocks and id not in run.left_out}
        self._forms = {id: [Form(block.entered)] for id, block in self.blocks.items()}
        for change in run.changes:
            if forms := self._forms.get(change.block):
                if forms[-1].call >= change.call:
                    forms.pop()
                forms.append(Form(change.call, change.state, change.text, change.routine))
        self._stretches = []
        for block in holders:
            forms = self._forms[block.id]
            stops = [*(form.call for form in forms[1:]), math.inf]
            stretches = (_Stretch(block, form, stop) for form, stop in zip(forms, stops, strict=True))
            self._stretches += [stretch for stretch in stretches if stretch.form.state in _SENT]
        self._starts = np.array([stretch.form.call for stretch in self._stretches])
        self._stops = np.array([stretch.stop for stretch in self._stretches])

    def forms(self, block: int) -> list[Form]:
        """Empty for a block that this run never has."""
        return self._forms.get(block, [])

    def form_at(self, block: int, call: int) -> Form:
        forms = self._forms[block]
        return forms[max(bisect_right(forms, call, key=lambda form: form.call) - 1, 0)]

    def came_after(self, block: int, compaction: Compaction) -> bool:
        """A prompt typed just after a compaction enters at the same call as one that it swallowed unseen."""
        entered = self.blocks[block].entered
        if entered != compaction.call:
            return entered > compaction.call
        if not self.form_at(block, entered).is_full:
            return False
        return self._run.simulated or not 0 < block < compaction.summary

    def at(self, call: int, compaction: Compaction | None = None) -> Context:
        """With a compaction, it is the context as that left it: without what the user typed next."""
        key = (call, compaction.number if compaction else 0)
        if key not in self._contexts:
            context = Context(summaries=[], others=[])
            for position in np.flatnonzero((self._starts <= call) & (call < self._stops)).tolist():
                block = self._stretches[position].block
                if block.kind == "summary":
                    context.summaries.append(self._holder(position))
                elif not (compaction and self._is_typed_after(block, compaction)):
                    context.others.append(self._holder(position))
            self._contexts[key] = context
        return self._contexts[key]

    def _is_typed_after(self, block: Block, compaction: Compaction) -> bool:
        return is_typed(block) and not block.compaction and self.came_after(block.id, compaction)

    def _holder(self, position: int) -> Holder:
        if position not in self._holders:
            stretch = self._stretches[position]
            self._holders[position] = Holder(stretch.block.id, self._passage_in(stretch))
        return self._holders[position]

    def _passage_in(self, stretch: _Stretch) -> Passage | None:
        """None if the text that was sent is not recorded. All the runs of a log share the passages of its own texts."""
        block = stretch.block.id
        form = stretch.form
        if not form.is_full:
            return self._passage_or_none((form.text or "") if form.state == "cleared" else form.text)
        if block > len(self._run.log.blocks):
            return self._passage_or_none(self._run.text(block))
        if block not in self._logged_passages:
            self._logged_passages[block] = self._passage_or_none(self._run.text(block))
        return self._logged_passages[block]

    def _passage_or_none(self, text: str | None) -> Passage | None:
        return None if text is None else self.passage(text)

    def passage(self, text: str) -> Passage:
        if text not in self._passages:
            self._passages[text] = Passage(text)
        return self._passages[text]
