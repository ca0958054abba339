"""What the user sets for all strategies at once."""

from dataclasses import dataclass

from turnscope.errors import SpecError

COUNTERS = ("default", "actx")


@dataclass(frozen=True)
class Setup:
    limit: int | None = None
    """The context window. None takes the recording's, else the catalogue's, else the recording's peak."""
    reserve: int = 0
    """The part of the limit that is kept for output."""
    threshold: float = 0.8
    """The share of the usable window from which triggered strategies run."""
    target: float = 0.5
    """The share of the usable window that they compact down to."""
    pins: tuple[str, ...] = ()
    """No strategy alters a block that holds one of these texts."""
    plugins: tuple[str, ...] = ()
    """Python files that define strategies."""
    compact_at_calls: tuple[int, ...] = ()
    """ "Compact here": triggered strategies run before these calls, however small the context is."""
    auto_compact: bool = True
    """False leaves only `compact_at_calls` to trigger them."""
    counter: str = "default"
    """What sizes a text before calibration, and what triggered strategies go by. One of COUNTERS."""
    prices: str = ""
    """In place of the catalogue's: another model's name, or dollars for a million tokens, as `input=3,cached=0.3`."""

    def __post_init__(self) -> None:
        if self.limit is not None and not 0 < self.limit <= 10**12:
            raise SpecError(f"The limit must be a positive number of tokens, not {self.limit}.")
        if self.reserve < 0 or (self.limit and self.reserve >= self.limit):
            raise SpecError(f"The reserve must be at least 0 and under the limit, not {self.reserve}.")
        if not 0 < self.threshold <= 1:
            raise SpecError(f"The threshold must be over 0 and at most 1, not {self.threshold}.")
        if not 0 < self.target < self.threshold:
            raise SpecError(f"The target must be over 0 and under the threshold {self.threshold}, not {self.target}.")
        if any(call < 1 for call in self.compact_at_calls):
            raise SpecError(f"Calls count from 1, so there is no call {min(self.compact_at_calls)} to compact at.")
        if self.counter not in COUNTERS:
            raise SpecError(f"There is no counter {self.counter!r}. The counters are: {', '.join(COUNTERS)}.")
