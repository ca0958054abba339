"""What happens to the context whatever a strategy does: blocks enter, and branches are abandoned."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from msgspec import structs

from turnscope.events.terms import GONE, STATES
from turnscope.model.log import Block, Change, Compaction
from turnscope.model.timeline import Floats, Ints, Timeline
from turnscope.simulation.context import Context
from turnscope.simulation.replay import first_reported_call, replay_of


class Script:
    """Plays the recording into a context, a call at a time.

    With `on_recorded` all the recorded edits are played too. With `replays_growth` they are, except for the automatic
    compactions. With neither, only the routine ones are.
    """

    def __init__(self, context: Context, *, on_recorded: bool, replays_growth: bool) -> None:
        self.context = context
        recorded = context.recorded
        self.bands: list[int] = []
        self.factors: list[float] = []
        self.reread: list[float] = []
        self.entering: dict[int, list[Block]] = defaultdict(list)
        self.changing: dict[int, list[Change]] = defaultdict(list)
        self.groups: dict[int, list[Compaction]] = defaultdict(list)
        self.numbers = {0: 0}
        """For each recorded compaction that was played, its number in the simulation."""
        self.before_leaving: dict[int, Change | None] = {}
        """By block that the recording took away: the strategy's edit to put back if the block returns."""

        played = recorded.compactions if on_recorded else []
        if replays_growth:
            context.replay = replay_of(recorded, keep_compactions=on_recorded)
            played = context.replay.kept
        if on_recorded:
            context.failures += recorded.failures
        for group in played:
            self.groups[group.call].append(group)

        # A summary of history that the file lacks is all there is of that history, so it stays.
        undone = {change.compaction for change in recorded.changes} - {0} - {group.number for group in played}
        self.left_out = frozenset(block.id for block in context.blocks if block.compaction in undone)
        for block in context.blocks:
            if block.id not in self.left_out:
                self.entering[block.entered].append(block)
        for change in recorded.changes:
            is_played = (on_recorded or replays_growth) and change.compaction not in undone
            if (is_played or change.routine) and change.block not in self.left_out:
                self.changing[change.call].append(change)

        bands = recorded.unrecorded
        factors = recorded.factors
        if not (on_recorded or replays_growth):
            bands, factors = self._corrections(recorded)
        self._by_call = list(zip(bands.tolist(), factors.tolist(), strict=True))

    def close_call(self) -> None:
        """Keep the sizes that the strategies left at this call."""
        context = self.context
        context.last_size = context.size
        self.bands.append(context.unrecorded)
        self.factors.append(context.factor)
        self.reread.append(context.reread)

    def _corrections(self, recorded: Timeline) -> tuple[Ints, Floats]:
        """By call, the unrecorded band and the blocks' scale factor for a run without the recorded edits.

        The band is the first call's, plus whatever the recorded size did that neither a block nor a change explains.

        Growth goes to the band. A fall is taken from the blocks in proportion, since a strategy that sends few
        blocks cannot lose what it never sent.
        """
        if recorded.ruler.unit == "chars":  # these sizes are exact, so the recorded band holds under any strategy
            return recorded.unrecorded, recorded.factors
        calls = recorded.calls + 1
        spans = recorded.spans
        steps = np.zeros(calls + 2, np.int64)
        np.add.at(steps, spans.start, spans.size)
        np.subtract.at(steps, spans.stop, spans.size)
        bands = recorded.sizes - steps.cumsum()[1:-1]
        moves = np.diff(bands, prepend=bands[0])
        edited = {change.call for change in recorded.changes if not change.routine}
        first_reported = first_reported_call(recorded.log)
        moves[[call - 1 for call in edited if call != first_reported]] = 0
        drifted = bands[0] + moves.cumsum()
        first_band = np.where(np.arange(calls) >= first_reported - 1, max(int(bands[first_reported - 1]), 0), 0)
        block_totals = self._uncompacted(calls)
        prompts = np.maximum(block_totals + drifted, np.minimum(recorded.sizes, block_totals))
        before_any_edit = slice(min(edited, default=calls + 1) - 1)
        prompts[before_any_edit] = recorded.sizes[before_any_edit]
        band = np.minimum(np.maximum(first_band, prompts - block_totals), prompts)
        factors = np.where(block_totals > 0, (prompts - band) / np.maximum(block_totals, 1), 1.0)
        return band, factors

    def _uncompacted(self, calls: int) -> Ints:
        """The size of the blocks at each call with no strategy at all."""
        sizes = list(self.context.full_sizes)
        totals = []
        total = 0
        for call in range(1, calls + 1):
            total += sum(sizes[block.id] for block in self.entering.get(call, ()))
            for change in self.changing.get(call, ()):
                total += (change.size or 0) - sizes[change.block]
                sizes[change.block] = change.size or 0
            totals.append(total)
        return np.array(totals, np.int64)

    def advance(self, call: int) -> None:
        context = self.context
        context.call = call
        context.unrecorded, context.factor = self._by_call[call - 1]
        context.entered = self.entering.get(call, [])
        context.overruled = []
        for block in context.entered:
            context.enter(block)
        start = len(context.changes)
        for group in self.groups.get(call, ()):
            number = len(context.compactions) + 1
            self.numbers[group.number] = number
            context.compactions.append(replace(group, number=number))
            if group.summary:
                self._take_into_summary(group, number)
        for change in self.changing.get(call, ()):
            self._follow(change)
        context.outside = context.changes[start:]
        if replay := context.replay:
            context.reread *= replay.survives[call - 1]
            context.fit(replay.next_size(context.last_size, call))

    def _take_into_summary(self, group: Compaction, number: int) -> None:
        """Make a recorded summary also replace blocks that only the simulation still sends.

        Those are what a strategy wrote, and what a compaction that is not played had removed.
        """
        context = self.context
        going = [block for block in context.sent.values() if block.row < 0 and block.kind != "system"]
        if context.replay and context.replay.replaced:
            snapshot = context.recorded.snapshot(group.call)
            gone = set(snapshot.ids[snapshot.states == STATES.index("summarized")].tolist())
            gone -= {change.block for change in self.changing.get(group.call, ())}
            going += [block for block in context.sent.values() if block.id in gone and block.row >= 0]
        for block in going:
            change = Change(
                call=group.call,
                block=block.id,
                state="summarized",
                text=None,
                size=0,
                reason=group.name,
                basis="simulated",
                compaction=number,
            )
            context.record(change)

    def _follow(self, change: Change) -> None:
        """Apply a recorded change, except where a strategy has already gone further."""
        context = self.context
        block = context.block(change.block)
        latest = context.latest(block)
        ours = latest is not None and latest.basis == "simulated" and latest.state != "full"
        change = structs.replace(change, compaction=self.numbers.get(change.compaction, 0))
        if change.state in GONE:
            if block.id in context.sent or change.routine:
                self.before_leaving.setdefault(block.id, latest if ours else None)
                context.record(change)
        elif earlier := self.before_leaving.pop(block.id, None):
            context.record(structs.replace(earlier, call=change.call, compaction=0, routine=earlier.state not in GONE))
        elif not ours or (change.size or 0) < context.size_of(block):
            context.record(change)
        else:
            context.overruled.append(change)
