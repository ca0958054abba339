"""A recording's growth, call by call, to be replayed under another trigger for compaction.

The recorded clearings, rewinds and falls stay, since the agent makes them whatever its trigger. So do the compactions
that the user asked for. Only the automatic ones are left for a policy to decide.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

import numpy as np

from turnscope.events.terms import KINDS
from turnscope.model.log import Block, Compaction, Log
from turnscope.model.timeline import Floats, Timeline

REREAD_TOKENS = 15_000
"""What an agent reads again after a summary, as measured after real ones."""
REREAD_CALLS = 10
"""Over how many calls it does so."""
TOKENS_PER_REREAD = 5_000
"""It takes one more call to ask for this much."""

Size = TypeVar("Size", float, Floats)


@dataclass(frozen=True, eq=False)
class Replay:
    """Lists have an item for each call from call 1, and one for the context as the recording leaves it."""

    base: int
    """The part of the first prompt that no compaction removes."""
    survives: list[float]
    """The share of the conversation that is still there at each call. It is under 1 where the recorded prompt fell."""
    growth: list[float]
    kept: list[Compaction]
    """The recorded compactions that stay."""
    replaced: list[Compaction]
    """The recorded compactions that the policy decides anew."""
    first_free_call: int
    """The first call before which a policy may compact. Earlier ones of a fork were sent by its parent."""
    keeps_compactions: bool
    """Whether all the recorded compactions stay, as under `recorded+`."""

    def next_size(self, size: Size, call: int) -> Size:
        """The prompt at a call, given the last one."""
        return self.base + (size - self.base) * self.survives[call - 1] + self.growth[call - 1]

    def rereads_after(self, call: int) -> bool:
        """Whether a summary at this call needs an allowance for re-reading. Near a real one, the log has the reads."""
        return call not in self._near_real_compaction

    @cached_property
    def _near_real_compaction(self) -> set[int]:
        return {group.call + offset for group in self.replaced for offset in range(-REREAD_CALLS, REREAD_CALLS + 1)}


def replay_of(recorded: Timeline, *, keep_compactions: bool = False) -> Replay:
    sizes = recorded.sizes.astype(np.float64)
    effective = {change.compaction for change in recorded.changes}
    first_own_call = next((call.number for call in recorded.log.calls if not call.inherited), recorded.calls + 1)
    first_free_call = max(first_own_call, 2)
    kept: list[Compaction] = []
    replaced: list[Compaction] = []
    for group in recorded.compactions:
        can_be_undone = group.number in effective and group.call >= first_free_call
        stays = keep_compactions or group.automatic is False or not can_be_undone
        if stays:
            kept.append(group)
        else:
            replaced.append(group)

    base = _base(recorded)
    conversation = sizes - base
    before = np.append(0, conversation[:-1])
    fell = (conversation < before) & (before > 0)
    survives = np.where(fell, np.maximum(conversation, 0) / np.maximum(before, 1), 1.0)
    growth = np.where(fell, np.minimum(conversation, 0), conversation - before)
    survives[0] = 0
    for group in replaced:
        survives[group.call - 1] = 1
        growth[group.call - 1] = _growth_at_compaction(recorded, group)
    for group in kept:
        if group.summary:
            survives[group.call - 1] = 0
            growth[group.call - 1] = conversation[group.call - 1]
    return Replay(
        base=base,
        survives=survives.tolist(),
        growth=growth.tolist(),
        kept=kept,
        replaced=replaced,
        first_free_call=first_free_call,
        keeps_compactions=keep_compactions,
    )


def injected_size(timeline: Timeline, call: int) -> int:
    """The size of the text that the harness had put in by an early call, such as its list of skills."""
    return sum(timeline.block_size(block.id) for block in injected_by(timeline.log, call))


def injected_by(log: Log, call: int) -> list[Block]:
    early = takewhile(lambda block: block.entered <= call, log.blocks)
    return [block for block in early if block.injected and not block.compaction]


def first_reported_call(log: Log) -> int:
    return next((call.number for call in log.calls if call.prompt), 1)


def _base(recorded: Timeline) -> int:
    """The size of the agent's own part of the first reported prompt, capped at what any recorded summary left."""
    first = first_reported_call(recorded.log) - 1
    base = recorded.unrecorded[first] + recorded.bands[KINDS.index("system")][first]
    base += injected_size(recorded, first + 1)
    left = [recorded.sizes[group.call - 1] for group in recorded.compactions if group.summary]
    return int(min([base, recorded.sizes[first], *left]))


def _growth_at_compaction(recorded: Timeline, group: Compaction) -> int:
    """What the prompt would have grown by: the agent's own figure, or else the size of the new blocks."""
    spans = recorded.spans
    is_first = np.diff(spans.block, prepend=0) != 0
    new_blocks = spans.block[is_first & (spans.start == group.call)].tolist()
    entering = sum(recorded.block_size(id) for id in new_blocks if not recorded.block(id).compaction)
    return max(entering, (group.before or 0) - int(recorded.sizes[group.call - 2]))
