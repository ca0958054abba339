"""What a sweep over many recordings found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from turnscope.analysis.advice.ranking import Ranking
from turnscope.analysis.advice.results import Recording
from turnscope.analysis.advice.wording import Advice
from turnscope.simulation.terms import RECORDED


@dataclass(frozen=True)
class Tuning:
    by_agent: list[Advice]
    """The agent with the most to save comes first. Settings that the user named are ranked over all agents at once."""
    skipped: dict[str, str]
    """The files that could not be used, and why."""

    @classmethod
    def of(cls, recordings: Sequence[Recording], budget: float, skipped: dict[str, str], *, named: bool) -> "Tuning":
        groups: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            groups["" if named else recording.agent].append(recording)
        by_agent = [Advice(Ranking(group, named=named), budget) for group in groups.values()]
        return cls(sorted(by_agent, key=_stakes, reverse=True), skipped)

    def with_budget(self, budget: float) -> "Tuning":
        return replace(self, by_agent=[replace(advice, budget=budget) for advice in self.by_agent])

    def as_json(self) -> dict[str, Any]:
        """The first agent's figures, with all agents' under `agents`."""
        agents = [advice.as_json() for advice in self.by_agent]
        return {
            **agents[0],
            "recordings": [name for agent in agents for name in agent["recordings"]],
            "calls": sum(agent["calls"] for agent in agents),
            "skipped": [{"file": file, "error": error} for file, error in self.skipped.items()],
            "agents": agents,
        }


def _stakes(advice: Advice) -> tuple[float, float]:
    """The sure saving, and the whole cost, both in uncached input tokens."""
    cost = sum(each.trials[RECORDED].cost / (each.input_price or 1) for each in advice.ranking.recordings)
    return (cost * advice.setting.saving_range[0] if advice.setting else 0.0), cost
