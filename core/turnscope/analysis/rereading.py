"""What an agent would have read again, had a simulation hidden text that it went on to use.

A need is a fact, or a line that an edit replaces, which the recorded run could see and the simulation cannot. The block
that covers most of a call's needs is brought back, and then the next, until none is left.
"""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.misses import LostUses, lost_uses, sources_of_facts
from turnscope.events.terms import KINDS, STATES
from turnscope.facts.uses import Facts
from turnscope.model.timeline import Ints, Timeline
from turnscope.simulation.replay import TOKENS_PER_REREAD
from turnscope.simulation.size_limits import BEYOND_THE_TAIL

_CANDIDATES = 20
"""How many of the latest blocks that hold a need are considered."""
_SIZABLE = 200
"""A tool result from this size is worth a strategy's attention."""


class Rereading(NamedTuple):
    """Each array has an item for each call made."""

    added: Ints
    """The tokens read again before this call."""
    held: Ints
    """All that was read again and is still in the prompt."""
    extra_calls: np.ndarray
    """The calls that it took to ask for them."""

    @classmethod
    def assumed(cls, held: Ints) -> "Rereading":
        """From the allowance that a summary policy makes."""
        added = np.maximum(np.diff(held, prepend=0), 0)
        return cls(added=added, held=held, extra_calls=added / TOKENS_PER_REREAD)


def rereading_of(timeline: Timeline, recorded: Timeline) -> Rereading:
    """Of a simulation. Its timeline does not hold these tokens."""
    added = np.zeros(timeline.calls + 3, np.int64)
    steps = np.zeros(timeline.calls + 3, np.int64)
    if any(change.basis == "simulated" for change in timeline.changes):
        holders, needs = _needs(timeline, recorded)
        kept_until = _kept_until(timeline)
        covered_until = np.zeros(holders.facts, np.int64)
        for call, pairs in groupby(needs, key=lambda need: need[0]):
            wanted = {fact for _, fact in pairs if covered_until[fact] <= call}
            for block in holders.cover(wanted, call):
                size = timeline.block_size(block)
                added[call] += size
                steps[call] += size
                steps[kept_until[call]] -= size
                np.maximum.at(covered_until, holders.facts_in(block), kept_until[call])
    made = slice(1, timeline.calls + 1)
    return Rereading(added=added[made], held=steps.cumsum()[made], extra_calls=added[made] > 0)


class _Holders:
    """Which blocks of the log hold which facts, for several sets of facts that are numbered on from each other."""

    def __init__(self, sets: list[Facts], entered: Ints) -> None:
        offsets = np.cumsum([0, *(len(facts.names) for facts in sets)])
        self.offsets: list[int] = offsets.tolist()
        self.facts = self.offsets[-1]
        fact = np.concatenate([facts.held_fact + offset for facts, offset in zip(sets, offsets, strict=False)])
        block = np.concatenate([facts.held_block for facts in sets])
        self._width = int(entered.max(initial=0)) + 1
        keys = fact * self._width + entered[block]
        by_fact = np.argsort(keys, kind="stable")
        self._keys = keys[by_fact]
        self._blocks = block[by_fact]
        by_block = np.argsort(block, kind="stable")
        self._sorted_blocks = block[by_block]
        self._facts = fact[by_block]

    def facts_in(self, block: int) -> Ints:
        first, end = self._sorted_blocks.searchsorted((block, block + 1))
        facts: Ints = self._facts[first:end]
        return facts

    def cover(self, facts: set[int], call: int) -> list[int]:
        """Few blocks that hold all these facts, of those that had entered by a call. The latest wins a tie."""
        candidates = [self._latest(fact, call) for fact in facts]
        chosen = []
        while counts := Counter(block for blocks in candidates for block in blocks):
            best = max(counts, key=lambda block: (counts[block], block))
            chosen.append(best)
            candidates = [blocks for blocks in candidates if best not in blocks]
        return chosen

    def _latest(self, fact: int, call: int) -> list[int]:
        start = fact * self._width
        first, end = self._keys.searchsorted((start, start + min(call + 1, self._width)))
        blocks: list[int] = self._blocks[max(first, end - _CANDIDATES) : end].tolist()
        return blocks


def _needs(timeline: Timeline, recorded: Timeline) -> tuple[_Holders, list[tuple[int, int]]]:
    """The needs as (call, fact), in order."""
    log = timeline.log
    sources = sources_of_facts(log)
    entered = np.array([0, *(block.entered for block in log.blocks)], np.int64)
    holders = _Holders([source.facts for source in sources], entered)
    needs: list[tuple[int, int]] = []
    by_source = zip(sources, holders.offsets, lost_uses(timeline), lost_uses(recorded), strict=False)
    for source, offset, lost, lost_as_recorded in by_source:
        needed = ~np.isin(lost.uses, lost_as_recorded.uses)
        if timeline.reread is not None:
            needed &= ~_covered_by_allowance(timeline, lost)
        uses = lost.uses[needed]
        needs += zip(source.facts.use_call[uses].tolist(), (source.facts.use_fact[uses] + offset).tolist(), strict=True)
    return holders, sorted(needs)


def _covered_by_allowance(timeline: Timeline, lost: LostUses) -> NDArray[np.bool_]:
    """A summary policy's flat allowance stands for all that its summaries hid, but for what a shorter tail did."""
    beyond_the_tail = [change >= 0 and timeline.changes[change].reason == BEYOND_THE_TAIL for change in lost.change]
    covered: NDArray[np.bool_] = (lost.state == STATES.index("summarized")) & ~np.array(beyond_the_tail, np.bool_)
    return covered


def _kept_until(timeline: Timeline) -> list[int]:
    """By call: until when a block read again then would stay: as long as the next sizable result stays whole."""
    spans = timeline.spans
    is_first = np.diff(spans.block, prepend=0) != 0
    is_result = timeline.kinds[spans.block] == KINDS.index("tool_result")
    results = np.flatnonzero(is_first & is_result & (timeline.block_sizes[spans.block] >= _SIZABLE))
    results = results[np.argsort(spans.start[results], kind="stable")]
    stops = np.where(spans.state[results] == 0, spans.stop[results], 0)
    calls = np.arange(timeline.calls + 1)
    following = np.append(stops, timeline.calls + 2)[np.searchsorted(spans.start[results], calls)]
    kept_until: list[int] = np.maximum(following, calls + 1).tolist()
    return kept_until
