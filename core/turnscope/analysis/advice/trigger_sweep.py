"""What a summary policy costs at many triggers at once.

It works on one size for each call, not on blocks, so a whole curve takes less time than one simulation. It follows the
rules of `SummaryPolicy` and the same `CostModel`, and a test holds the two together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.cost import HARSH_REREADING, Cost, CostModel
from turnscope.analysis.prompt_cache import Reuse, carried_over, entering_sizes, opening_size, unrecorded_opening
from turnscope.analysis.rereading import Rereading
from turnscope.model.timeline import Ints, ModelUse
from turnscope.simulation.replay import REREAD_CALLS, REREAD_TOKENS, replay_of
from turnscope.simulation.summary_policy import SummaryPolicy

HARSH_ATTACHED = 8_000
"""Under harsh assumptions the agent attaches this much more after each summary."""


class Swept(NamedTuple):
    cost: float
    harsh_cost: float
    """With three times the re-reading, an uncached summariser, and more attached after each summary."""
    compactions: int
    calls_over_limit: int


class _Run(NamedTuple):
    """By call."""

    sizes: Ints
    reread: Ints
    compacted: NDArray[np.bool_]


class TriggerSweep:
    """Sweeps one policy over one recording. `cuts` is by call: what a cap on output takes off the new results."""

    def __init__(self, model: CostModel, policy: SummaryPolicy, cuts: Ints | None = None) -> None:
        recorded = model.recorded
        self._model = model
        self._replay = replay_of(recorded)
        self._policy = policy
        self._remainder = policy.remainder(recorded, self._replay)
        self._limits = np.where(recorded.limits > 0, recorded.limits, np.iinfo(np.int64).max)
        self._opening = opening_size(recorded)
        self._unrecorded_opening = unrecorded_opening(recorded)
        replaced = [group.call - 1 for group in self._replay.replaced if group.call <= recorded.calls]
        self._entering = entering_sizes(recorded)
        self._entering[replaced] = np.array(self._replay.growth)[replaced]
        if cuts is not None:
            self._replay = replace(self._replay, growth=(np.array(self._replay.growth) - cuts).tolist())
            self._entering -= cuts[:-1]
        self._kept_summaries = [
            (group.call, recorded.block_size(group.summary)) for group in self._replay.kept if group.summary
        ]
        self._recorded_edits = model.recorded_reuse.broke_at > 0
        self._recorded_edits[replaced] = False
        self._newest_edited = np.zeros(recorded.calls + 2, np.int64)
        """By call: when the newest of the blocks that the recording edited then had entered."""
        spans = recorded.spans
        edits = np.flatnonzero(np.diff(spans.block, prepend=0) == 0)
        entered = spans.start[np.searchsorted(spans.block, spans.block[edits])]
        np.maximum.at(self._newest_edited, spans.start[edits], entered)
        self._newest_edited[[call for call, _ in self._kept_summaries]] = recorded.calls + 1

    def at(self, triggers: Sequence[int]) -> list[Swept]:
        runs = self._runs(triggers)
        known: dict[bytes, Swept] = {}
        """The triggers that no prompt reaches all give the same run."""
        swept = []
        for likely, harsh in zip(runs[: len(triggers)], runs[len(triggers) :], strict=True):
            key = likely.compacted.tobytes() + harsh.compacted.tobytes()
            if key not in known:
                likely_total = self._price(likely).total
                harsh_cost = self._price(harsh)
                harsh_total = harsh_cost.total - harsh_cost.model_calls + harsh_cost.uncached_model_calls
                known[key] = Swept(
                    cost=likely_total,
                    # A harsh run compacts at other calls, and can come out cheaper by luck.
                    harsh_cost=max(harsh_total, likely_total),
                    compactions=int(likely.compacted.sum()) + len(self._replay.kept),
                    calls_over_limit=int((likely.sizes > self._limits).sum()),
                )
            swept.append(known[key])
        return swept

    def _runs(self, triggers: Sequence[int]) -> list[_Run]:
        """The likely run at each trigger, then the harsh ones. They advance side by side, a call at a time."""
        replay = self._replay
        calls = self._model.recorded.calls
        trigger = np.tile(np.array(triggers, np.int64), 2)
        is_harsh = np.arange(len(trigger)) >= len(triggers)
        reread_step = np.where(is_harsh, HARSH_REREADING, 1) * REREAD_TOKENS / REREAD_CALLS
        size = np.zeros(len(trigger))
        reread = np.zeros(len(trigger))
        added = np.zeros((calls + 2 + REREAD_CALLS, len(trigger)))  # by call number: what each run reads again then
        sizes = np.zeros((calls + 1, len(trigger)), np.int64)
        rereads = np.zeros_like(sizes)
        compacted = np.zeros(sizes.shape, np.bool_)
        ends_with_compaction = any(group.call > calls for group in replay.replaced)
        for call in range(1, calls + 1 + ends_with_compaction):
            survives = replay.survives[call - 1]
            if survives == 1:
                size += replay.growth[call - 1]
            else:
                size = np.rint(replay.next_size(size, call))
                reread *= survives
            if survives == 0:
                added[call : call + REREAD_CALLS] = 0
            size += added[call]
            reread += added[call]
            due = size >= trigger
            if call >= replay.first_free_call and np.count_nonzero(due):
                rereads_after = replay.rereads_after(call)
                left = np.rint(self._remainder.of(size, call)) + HARSH_ATTACHED * (is_harsh & rereads_after)
                due &= left < size
                size[due] = left[due]
                reread[due] = 0
                added[call + 1 : call + 1 + REREAD_CALLS, due] = reread_step[due] * rereads_after
                compacted[call - 1] = due
            sizes[call - 1] = size
            rereads[call - 1] = reread
        return list(map(_Run, sizes[:-1].T.copy(), rereads[:-1].T.copy(), compacted.T.copy()))

    def _price(self, run: _Run) -> Cost:
        recorded = self._model.recorded_reuse
        compacted = run.compacted[:-1]
        calls = np.arange(1, len(compacted) + 1)
        last_compaction = np.maximum.accumulate(calls * compacted)
        # A recorded edit breaks the cache only if what it edits has not gone into a summary since.
        edited = self._recorded_edits & (self._newest_edited[1:-1] > last_compaction)
        carried = carried_over(run.sizes, self._entering, self._unrecorded_opening)
        prefix = carried.copy()
        after_edit = np.where(recorded.prefix <= self._opening, 0, carried - (recorded.carried - recorded.prefix))
        prefix[edited] = np.maximum(after_edit, np.minimum(self._opening, recorded.prefix))[edited]
        prefix[compacted] = self._model.prefix_after_summary[compacted]
        requests = []
        for position in np.flatnonzero(run.compacted).tolist():
            prompt = self._policy.summariser_prompt(int(run.sizes[position - 1]))
            cached = self._policy.summariser_reads_cache
            requests.append(ModelUse(position + 1, prompt, self._policy.summary_tokens, cached=cached))
        return self._model.price(
            run.sizes,
            Reuse(prefix=np.minimum(prefix, carried), carried=carried, broke_at=(edited | compacted).astype(np.int64)),
            model_uses=requests,
            recorded_summaries=self._model.summary_requests(run.sizes, self._kept_summaries),
            assumed=Rereading.assumed(run.reread),
        )
