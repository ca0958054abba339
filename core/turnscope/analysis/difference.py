"""How one run's cost and misses are stated against another's."""

from typing import NamedTuple

FIXED_ACTIONS = "A simulation keeps the agent's actions fixed, so it cannot predict task success."
ASSUMED_ERROR = 0.03
"""The cost model's error where no usage can check it: in a recording that reports none, or after assumed summaries."""


class Difference(NamedTuple):
    share: float
    """The change as a share of the cost: -0.2 is a fifth cheaper."""
    tie: bool
    """It is smaller than the cost model's error."""
    same_work: bool = True
    """False between two recordings, where a lower cost may only mean a smaller task."""

    @property
    def is_saving(self) -> bool:
        return self.same_work and not self.tie and self.share < 0

    @property
    def is_loss(self) -> bool:
        return self.same_work and not self.tie and self.share > 0

    def __str__(self) -> str:
        if not self.same_work:
            ratio = 1 + self.share
            return f"{ratio:,.0f}× first" if ratio >= 10 else f"{ratio:.2g}× first"
        return "tie" if self.tie else signed_percent(self.share)


def signed_percent(share: float) -> str:
    """-20 %, +5.5 % or 0 %."""
    if abs(share) < 0.0005:
        return "0 %"
    decimals = 0 if abs(share) >= 0.1 else 1
    return f"{share * 100:+.{decimals}f} %"


def miss_range(calls_with_miss: tuple[int, int]) -> str:
    low, high = calls_with_miss
    return f"{low:,}" if low == high else f"{low:,}–{high:,}"
