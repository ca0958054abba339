"""What trying settings on a recording gives. The window shows these, so they import none of the simulation."""

from dataclasses import dataclass
from typing import NamedTuple

from turnscope.simulation.terms import Snippet
from turnscope.sizing.prices import CostUnit

HOME_MADE = "Your own agent"


class Option(NamedTuple):
    """A setting, apart from how it did."""

    spec: str
    change: str = ""
    """What it does, as an order: "Compact at 167k"."""
    snippet: Snippet | None = None
    curve: str = ""
    """For one of a row of settings that differ only in their trigger, the name of that row."""
    trigger: int = 0
    is_round: bool = True
    """False for a trigger that only fills in the curve."""
    deployable: bool = True
    size_limit: int = 0
    """For a cap on tool output or a kept tail, its size."""

    @property
    def is_size_limit(self) -> bool:
        return self.size_limit > 0


class Trial(NamedTuple):
    """How a setting did on one recording. With an error it has no figures."""

    option: Option
    cost: float = 0
    harsh_cost: float = 0
    compactions: int = 0
    clearings: int = 0
    calls_over_limit: int = 0
    calls_with_miss: tuple[int, int] | None = None
    """None where they are not counted: a summary policy pays a flat allowance for re-reading instead."""
    assumes_summaries: bool = False
    notes: tuple[str, ...] = ()
    error: str = ""


@dataclass
class Recording:
    name: str
    agent: str
    calls: int
    cost_unit: CostUnit
    input_price: float
    """Of one uncached token, to add up recordings whose costs have different units."""
    model_error: float | None
    limit_is_peak: bool
    has_facts: bool
    """Whether a miss could be seen in it."""
    trigger: int
    """Where it compacted, or else its peak."""
    trials: dict[str, Trial]
    """By spec, `recorded` among them."""
    policy: str = ""
    """The name of its agent's own summary policy."""
    unread_lines: int = 0
    unpriced_calls: int = 0
    assumes_ideal_cache: bool = False
    agent_has_settings: bool = True
    """False if Turnscope knows no setting of its agent."""
