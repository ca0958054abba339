"""What a cap on tool output, or another kept tail, would have cost on one recording.

Each is simulated in full, and so pays for what it hid. The room that it frees also puts compactions off, and where
those fall is luck. So its harsh cost is never below its mean over the triggers near the agent's.
"""

from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from turnscope.analysis.advice.trigger_sweep import Swept, TriggerSweep
from turnscope.analysis.compare import Run, Simulator, run
from turnscope.analysis.cost import HARSH_REREADING, Cost, CostModel
from turnscope.model.timeline import Ints, Timeline
from turnscope.simulation.simulate import working_limit
from turnscope.simulation.size_limits import OVER_THE_CAP
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import RECORDED

_NEARBY_TRIGGERS = np.linspace(0.88, 1.12, 9)


class SizeTrial(NamedTuple):
    policy: SummaryPolicy
    size: int
    run: Run
    harsh_cost: float


class SizeSweep:
    """`policy` is the recording's own, at its defaults, and `recorded_cost` what the recording cost."""

    def __init__(self, session: Simulator, model: CostModel, policy: SummaryPolicy, recorded_cost: Cost) -> None:
        self._session = session
        self._model = model
        self._policy = policy
        self._recorded_cost = recorded_cost
        self._default_trigger = policy.trigger_in(working_limit(model.recorded).size)

    def trials(self) -> Iterator[SizeTrial]:
        """Leaves out the settings that cannot act on the recording."""
        results = [block for block in self._session.log.blocks if block.kind == "tool_result"]
        for limit in self._policy.size_limits:
            for value in limit.swept:
                variant = self._policy.model_copy(update={limit.field: value})
                if limit.is_tail:
                    if self._compacted_at_default_trigger:
                        yield self._try(variant, value, variant.spec)
                elif any((cap := variant.cap_on(result)) and result.chars > cap for result in results):
                    yield self._try(variant, value, f"{RECORDED}+{variant.spec}")

    @cached_property
    def _compacted_at_default_trigger(self) -> bool:
        """A tail is tried at the default trigger, so that must give about what the recording shows."""
        recorded = self._model.recorded
        if not recorded.limit or all(group.automatic is False for group in recorded.compactions):
            return False
        (at_default,) = TriggerSweep(self._model, self._policy).at([self._default_trigger])
        return at_default.compactions == len(recorded.compactions)

    def _try(self, variant: SummaryPolicy, size: int, spec: str) -> SizeTrial:
        tried = run(self._session, spec, with_instructions=False)
        if not (tried.timeline and tried.cost):
            return SizeTrial(variant, size, tried, harsh_cost=0)
        swept = self._near_trigger(variant, _cuts(tried.timeline))
        usual_share = fmean(each.cost for each in swept) / (self._mean_cost_at_defaults or 1)
        without_luck = self._recorded_cost.harsh_total * usual_share + HARSH_REREADING * tried.cost.needed_rereading
        return SizeTrial(variant, size, tried, harsh_cost=max(tried.cost.harsh_total, without_luck))

    @cached_property
    def _mean_cost_at_defaults(self) -> float:
        return fmean(each.cost for each in self._near_trigger(self._policy, cuts=None))

    def _near_trigger(self, policy: SummaryPolicy, cuts: Ints | None) -> list[Swept]:
        recorded = self._model.recorded
        trigger = recorded.compact_at or (self._default_trigger if recorded.compactions else 2 * recorded.peak)
        return TriggerSweep(self._model, policy, cuts).at(np.rint(trigger * _NEARBY_TRIGGERS).tolist())


def _cuts(timeline: Timeline) -> Ints:
    """By call: how much the cap took off the results that were new then."""
    cuts = np.zeros(timeline.calls + 1, np.int64)
    for change in timeline.changes:
        if change.reason == OVER_THE_CAP:
            cut = timeline.block_size(change.block) - (change.size or 0)
            cuts[change.call - 1] += round(cut * timeline.factors[change.call - 1])
    return cuts
