"""The `Timeline`: what the model was sent at every call, stored as changes to the log's blocks."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from turnscope.errors import TurnscopeError
from turnscope.events.terms import KINDS, PRESSURES, STATES, Pressure, SizeBasis, State
from turnscope.model.limit import Limit
from turnscope.model.log import Block, Change, Compaction, Log, clearing_calls
from turnscope.store.packed import Packed

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# Arrays hold a state as its index in STATES.
FULL = STATES.index("full")
FIRST_GONE = STATES.index("summarized")
"""Blocks in this state or a later one are not sent."""

# The shares of the limit at which the pressure becomes "watch" and "critical".
WATCH = 0.7
CRITICAL = 0.9


class Ruler(Protocol):
    """Sizes any text as the blocks of one log were sized."""

    unit: str
    scale: float
    calibrated: bool

    @property
    def basis(self) -> SizeBasis: ...

    def raw(self, text: str) -> int:
        """The size before calibration."""

    def __call__(self, text: str) -> int: ...


class Spans(NamedTuple):
    """Parallel arrays with one item for each run of calls, `start <= call < stop`, in which a block stayed the same.

    They are sorted by block, then by call.
    """

    block: Ints
    start: Ints
    stop: Ints
    state: Ints
    """Indexes STATES."""
    size: Ints
    place: Floats
    change: Ints
    """Indexes `timeline.changes`; -1 for the block as it entered."""


class Entry(NamedTuple):
    """A block as it stood at one call. `change` is what put it in that state, if anything did."""

    block: Block
    state: State
    size: int
    change: Change | None

    @property
    def sent(self) -> bool:
        return STATES.index(self.state) < FIRST_GONE


@dataclass(slots=True)
class ModelUse:
    """A request that a strategy made, or would have made, to a summariser or a pruner before this call."""

    call: int
    prompt: int
    output: int
    model: str | None = None
    cached: bool = False
    """Whether the prompt is the agent's own context, and so is read from the prompt cache."""


@dataclass(eq=False)
class Snapshot(Sequence[Entry]):
    """Every block so far at one call, in the order sent. Index it for an `Entry`, or use its arrays for speed."""

    timeline: "Timeline"
    call: int
    size: int
    unrecorded: int
    ids: Ints
    states: Ints
    sizes: Ints
    changes: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Entry:  # type: ignore[override]
        change_index = self.changes[index]
        return Entry(
            block=self.timeline.block(self.ids[index]),
            state=STATES[self.states[index]],
            size=int(self.sizes[index]),
            change=self.timeline.changes[change_index] if change_index >= 0 else None,
        )

    def sent(self) -> Iterator[Entry]:
        """The entries that the model was sent."""
        return map(self.__getitem__, np.flatnonzero(self.states < FIRST_GONE).tolist())

    def find(self, id: int) -> Entry | None:
        found = np.flatnonzero(self.ids == id)
        return self[int(found[0])] if len(found) else None

    def text(self, entry: Entry) -> str | None:
        """What was sent of a block. None if it is gone, opaque, or in a shorter form that is not recorded."""
        if entry.state == "full":
            return self.timeline.text(entry.block.id)
        return entry.change.text if entry.change else None


@dataclass(eq=False)
class Timeline:
    """The context at every call of a log, as recorded or as simulated. It never alters the log.

    Arrays "by call" start at call 1 and have one extra item at the end, for the context after the last call. That is
    where a compaction after the last call shows.
    """

    name: str
    log: Log
    ruler: Ruler
    block_sizes: Ints
    """The full size of each block, by id. Item 0 is unused."""
    changes: Sequence[Change]
    compactions: list[Compaction]
    failures: list[Compaction]
    unrecorded: Ints
    """By call: the system prompt, tool schemas and whatever else the recording lacks."""
    factors: Floats
    """By call: the factor that makes the blocks fit the reported size. It is under 1 where they would exceed it."""
    simulated: bool = False
    limit: Limit | None = None
    reserve: int = 0
    """The part of the limit that is kept free for the reply."""
    compact_at: int | None = None
    falls: dict[int, int] = field(default_factory=dict)
    """By call number: how far the reported prompt fell with nothing in the recording to explain it."""
    own_blocks: Sequence[Block] = ()
    """Blocks that a strategy added, such as its summaries. Their ids continue from the log's."""
    own_texts: Sequence[str | None] = ()
    left_out: frozenset[int] = frozenset()
    """Blocks of the log that this timeline never has: the recorded summaries, in a simulation."""
    notes: list[str] = field(default_factory=list)
    """What a reader of the figures must know: an assumption, or why a strategy changed nothing."""
    model_uses: list[ModelUse] = field(default_factory=list)
    reread: Ints | None = None
    """By call: the part of `unrecorded` that the agent is assumed to have read again since its last summary."""
    cache_lifetime: int | None = None
    """The lifetime of the prompt cache in seconds, if a strategy changes it."""

    def __post_init__(self) -> None:
        self.calls = len(self.log.calls)
        self.clearings = clearing_calls(self.changes)
        blocks = [*self.log.blocks, *self.own_blocks]
        codes = {kind: code for code, kind in enumerate(KINDS)}
        self.kinds: Ints = np.array([0, *(codes[block.kind] for block in blocks)], np.int64)
        """By block id; indexes KINDS."""
        self.injected = np.array([False, *(block.injected for block in blocks)])
        """By block id."""
        self.spans = _spans(blocks, self.block_sizes, self.changes, left_out=self.left_out, end=self.calls + 2)
        self.bands = self._bands()
        """The size of each kind of block, indexed [kind, call]. With `unrecorded` they add up to `sizes`."""
        self.sizes: Ints = self.bands.sum(axis=0) + self.unrecorded
        self.changes = Packed(Change, self.changes)
        self.own_blocks = Packed(Block, self.own_blocks)
        calls = list(self.log.calls)
        self._fixed = np.array([call.fixed for call in calls], np.int64)
        self._recorded_limits = np.array([call.limit or 0 for call in calls], np.int64)
        self._recorded_pressures = np.array(
            [PRESSURES.index(call.pressure) if call.pressure else -1 for call in calls], np.int64
        )

    def _bands(self) -> Ints:
        spans = self.spans
        span_kinds = self.kinds[spans.block]
        growth = np.zeros((len(KINDS), self.calls + 3), np.int64)
        np.add.at(growth, (span_kinds, spans.start), spans.size)
        np.subtract.at(growth, (span_kinds, spans.stop), spans.size)
        unscaled = growth.cumsum(axis=1)[:, 1:-1]
        # Round the running totals, not each band, so that the bands add up exactly.
        stacked = np.rint(unscaled.cumsum(axis=0) * self.factors).astype(np.int64)
        bands: Ints = np.diff(stacked, axis=0, prepend=0)
        return bands

    def limited(self, limit: Limit | None, reserve: int = 0) -> "Timeline":
        """A copy of this timeline that is measured against another limit."""
        limited = copy.copy(self)
        limited.limit = limit
        limited.reserve = reserve
        return limited

    @property
    def peak(self) -> int:
        return int(self.sizes[:-1].max(initial=0))

    @property
    def limits(self) -> Ints:
        """The limit at each call; 0 where there is none."""
        size = self.limit.size if self.limit else 0
        if self.limit and self.limit.source == "recording":
            return np.where(self._recorded_limits > 0, self._recorded_limits, size)
        if self.limit and self.limit.steps:
            first_calls, sizes = np.array(self.limit.steps, np.int64).T
            return np.repeat(sizes, np.diff(first_calls, append=self.calls + 1))
        return np.full(self.calls, size, np.int64)

    @property
    def pressures(self) -> Ints:
        """The pressure at each call, as an index into PRESSURES; -1 with no limit. A recorded one is preferred."""
        return self._pressures(slice(self.calls))

    def _pressures(self, calls: slice) -> Ints:
        limits = self.limits[calls]
        recorded = self._recorded_pressures[calls]
        fixed = self._fixed[calls] if self.limit and self.limit.source == "recording" else 0
        used = (self.sizes[calls] - fixed) / np.maximum(limits - fixed - self.reserve, 1)
        levels = np.where(limits > 0, np.digitize(used, (WATCH, CRITICAL)), -1)
        return levels if self.simulated else np.where(recorded >= 0, recorded, levels)

    def pressure(self, call: int) -> Pressure | None:
        level = self._pressures(slice(call - 1, call))[0] if 0 < call <= self.calls else -1
        return PRESSURES[level] if level >= 0 else None

    def basis(self, call: int) -> SizeBasis:
        """Whether the size of a call is reported, counted or estimated."""
        if not self.simulated and call <= self.calls and self.log.call(call).prompt == self.sizes[call - 1]:
            return self.log.call(call).basis
        return "estimated" if self.ruler.calibrated else self.ruler.basis

    def block(self, id: int) -> Block:
        number_among_own = id - len(self.log.blocks)
        return self.own_blocks[number_among_own - 1] if number_among_own > 0 else self.log.block(id)

    def text(self, id: int) -> str | None:
        """A block's full text. None if it is opaque."""
        number_among_own = id - len(self.log.blocks)
        return self.own_texts[number_among_own - 1] if number_among_own > 0 else self.log.text(id)

    def block_size(self, id: int) -> int:
        return int(self.block_sizes[id])

    def spans_of(self, id: int) -> range:
        """The positions in `spans` that belong to one block."""
        return range(*np.searchsorted(self.spans.block, (id, id + 1)).tolist())

    def at(self, call: int) -> Snapshot:
        """The context of a call. -1 is the last."""
        number = call + self.calls + 1 if call < 0 else call
        if not 1 <= number <= self.calls:
            known = f"calls run from 1 to {self.calls}" if self.calls else "the recording has no calls"
            raise TurnscopeError(f"There is no call {call}: {known}.")
        return self.snapshot(number)

    def snapshot(self, number: int) -> Snapshot:
        """Like `at`, but also takes the last call's number plus 1, for the context at the end of the recording."""
        spans = self.spans
        current = np.flatnonzero((spans.start <= number) & (number < spans.stop))
        current = current[np.argsort(spans.place[current], kind="stable")]
        sizes = spans.size[current]
        factor = self.factors[number - 1]
        if factor != 1:
            # Round the running total, not each size, so that the sizes add up exactly.
            sizes = np.diff(np.rint(sizes.cumsum() * factor).astype(np.int64), prepend=0)
        return Snapshot(
            timeline=self,
            call=number,
            size=int(self.sizes[number - 1]),
            unrecorded=int(self.unrecorded[number - 1]),
            ids=spans.block[current],
            states=spans.state[current],
            sizes=sizes,
            changes=spans.change[current],
        )


def _spans(blocks: list[Block], sizes: Ints, changes: Sequence[Change], *, left_out: frozenset[int], end: int) -> Spans:
    """Start a span where each block enters and at each change. It lasts until the block's next one, or `end`."""
    kept = [block for block in blocks if block.id not in left_out] if left_out else blocks
    state_codes = {state: code for code, state in enumerate(STATES)}
    own_places = np.array([0, *(block.place for block in blocks)], np.float64)

    # Each of these arrays has an item for every block as it enters, and then one for every change.
    ids = np.array([block.id for block in kept] + [change.block for change in changes], np.int64)
    start = np.array([block.entered for block in kept] + [change.call for change in changes], np.int64)
    state = np.array([FULL] * len(kept) + [state_codes[change.state] for change in changes], np.int64)
    size = np.concatenate([sizes[ids[: len(kept)]], np.array([change.size for change in changes], np.int64)])
    moved_to = np.array([None] * len(kept) + [change.place for change in changes], np.float64)
    place = np.where(np.isnan(moved_to), own_places[ids], moved_to)
    change_index = np.concatenate([np.full(len(kept), -1, np.int64), np.arange(len(changes), dtype=np.int64)])

    by_block = np.argsort(ids, kind="stable")
    ids = ids[by_block]
    start = start[by_block]
    stop = np.full(len(ids), end, np.int64)
    next_is_same_block = ids[1:] == ids[:-1]
    stop[:-1] = np.where(next_is_same_block, start[1:], end)

    # A span is empty if the block changed again before any call saw it.
    is_seen = start < stop
    chosen = by_block[is_seen]
    return Spans(
        block=ids[is_seen],
        start=start[is_seen],
        stop=stop[is_seen],
        state=state[chosen],
        size=size[chosen],
        place=place[chosen],
        change=change_index[chosen],
    )
