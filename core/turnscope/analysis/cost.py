"""What a run's input costs, with the prompt cache counted.

What the provider's cache can serve is read at the cached price, and the rest is written. What the recording shows of
the cache, and no edit explains, is charged to every run alike. A run also pays for its summaries, and a simulation for
reading again what it hid. Where the usage reports the cache, all runs are scaled so that the recorded one costs what
its bill says.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.cache_rules import CacheRules
from turnscope.analysis.prompt_cache import Reuse, fixed_size, opening_size, reuse_of
from turnscope.analysis.rereading import Rereading, rereading_of
from turnscope.model.log import Log
from turnscope.model.timeline import FIRST_GONE, Floats, Ints, ModelUse, Timeline
from turnscope.simulation.summary_policy import own_policy
from turnscope.sizing.calibration import SLACK
from turnscope.sizing.prices import HOUR, CacheTerms, CostUnit, Rates, catalogue_tariff, prices_of

Cause = Literal["first call", "expired", "edit", "recorded miss"]
CAUSES: tuple[Cause | None, ...] = (None, "first call", "expired", "edit", "recorded miss")

REREAD_REPLY = 100
"""The output tokens of a call that asks to read something again."""
HARSH_REREADING = 3
"""Under harsh assumptions an agent reads this many times as much again."""


class Break(NamedTuple):
    """A call that could not read all of the last prompt from the cache."""

    call: int
    cause: Cause
    """`expired` is a long pause or another model; `recorded miss` is in the reported usage, with no edit to blame."""
    block: int
    """For an edit, the first block that differs; else 0."""
    rewritten: int
    """What the last prompt held too, and had to be written again."""
    extra_cost: float


class Billed(NamedTuple):
    """What the bill says, in dollars."""

    calls: float
    """The input of the main thread's calls."""
    summaries: float


class _Scales(NamedTuple):
    """What the bill says over what the model says, for the two parts of `Billed`."""

    calls: float = 1.0
    summaries: float = 1.0


@dataclass(frozen=True, eq=False)
class Cost:
    """Modelled, for input only. Arrays have an item for each call made, from call 1."""

    unit: CostUnit
    source: str
    """Where the prices come from, or why there are none."""
    cached: Ints
    written: Ints
    by_call: Floats
    """0 for a call that another session paid for, or whose model has no price."""
    causes: Ints
    """Indexes CAUSES."""
    broke_at: Ints
    """The first block that an edit made differ from the last prompt, or 0."""
    rewritten: Ints
    extra: Floats
    """What `rewritten` cost over reading it from the cache."""
    model_calls: float
    """Of the summariser's and the pruner's requests, recorded or simulated, with their replies."""
    rereading: float = 0.0
    """Of reading again what a simulation hid."""
    uncached_model_calls: float = 0.0
    """What `model_calls` would be if no summariser read from the cache."""
    lacks_prices: bool = False
    """Whether some calls have no price, so that every total is a lower bound."""
    needed_rereading: float = 0.0
    """The part of `rereading` that is for counted needs, and not the flat allowance after a summary."""
    scale: float | None = None
    """The factor that made the recorded run's calls cost what the bill says. None if the model stands alone."""

    @property
    def total(self) -> float:
        return float(self.by_call.sum()) + self.model_calls + self.rereading

    @property
    def harsh_total(self) -> float:
        """With three times the re-reading, and no summariser reading from the cache."""
        return float(self.by_call.sum()) + self.uncached_model_calls + HARSH_REREADING * self.rereading

    @property
    def cache_share(self) -> float:
        return float(self.cached.sum() / max(self.cached.sum() + self.written.sum(), 1))

    def break_at(self, call: int) -> Break | None:
        at = call - 1
        if not 0 <= at < len(self.causes) or (cause := CAUSES[self.causes[at]]) is None:
            return None
        return Break(call, cause, int(self.broke_at[at]), int(self.rewritten[at]), float(self.extra[at]))

    def breaks(self) -> list[Break]:
        return [found for at in np.flatnonzero(self.causes).tolist() if (found := self.break_at(at + 1))]


class _Usage(NamedTuple):
    """What the recording says of each call. A count is -1 where none was reported."""

    terms: CacheTerms
    rules: CacheRules
    pause: Floats
    """Seconds since the last call; infinite if that went to another model."""
    own: NDArray[np.bool_]
    """False for a call that another session paid for."""
    prompt: Ints
    read: Ints
    write: Ints
    write_hour: Ints


_recorded_reuse: WeakKeyDictionary[Timeline, Reuse] = WeakKeyDictionary()


class CostModel:
    """Prices any run of one recording. `prices` and `breakpoints` are the user's, from `Setup`."""

    def __init__(
        self,
        recorded: Timeline,
        prices: str = "",
        *,
        breakpoints: bool = False,
        recorded_misses: bool = True,
        billed: Billed | None = None,
    ) -> None:
        self.recorded = recorded
        self.prices = prices_of(recorded.log, prices)
        self._prices_given = bool(prices)
        self._breakpoints = breakpoints
        self._recorded_misses = recorded_misses
        self._usage = _usage(recorded.log)
        self._charged = self._usage.own & self.prices.priced
        self._policy = own_policy(recorded.log)
        self._summariser_is_cached = bool(self._policy and self._policy.summariser_reads_cache)
        self._scales: _Scales | None = None
        if billed and billed.calls and self._usage.terms.reported and self.prices.unit == "usd":
            modelled = self.of(recorded)
            self._scales = _Scales(
                calls=billed.calls / (float(modelled.by_call.sum()) or billed.calls),
                summaries=billed.summaries / modelled.model_calls if modelled.model_calls else 1.0,
            )

    @property
    def assumes_ideal_cache(self) -> bool:
        """Whether the recording says nothing of the cache, though it has usage, which the bill takes as uncached."""
        return not self._usage.terms.reported and bool((self._usage.prompt >= 0).any())

    @property
    def recorded_reuse(self) -> Reuse:
        """Remembered, since every run of the recording is priced against it."""
        if self.recorded not in _recorded_reuse:
            _recorded_reuse[self.recorded] = reuse_of(self.recorded, self._usage.rules.looks_back)
        return _recorded_reuse[self.recorded]

    @cached_property
    def prefix_after_summary(self) -> Ints:
        """By call: what stays cached if a summary replaces the conversation."""
        looks_back = self._usage.rules.looks_back & (not self._breakpoints)
        return np.where(looks_back, opening_size(self.recorded), fixed_size(self.recorded))

    @property
    def recorded_lifetime(self) -> float:
        return self._usage.terms.lifetime

    def of(self, timeline: Timeline, *, lifetime: int | None = None) -> Cost:
        """`lifetime` is the cache's, in seconds, in place of the timeline's own."""
        reuse = self.recorded_reuse
        if timeline.simulated:
            reuse = reuse_of(timeline, self._usage.rules.looks_back & (not self._breakpoints))
        summaries = [
            (group.call, timeline.block_size(group.summary))
            for group in timeline.compactions
            if group.summary and group.basis != "simulated"
        ]
        sizes = timeline.sizes[:-1]
        requests = self.summary_requests(sizes, summaries)
        if self._policy is None:  # nothing says that its summariser reads more than what it replaces
            replaced = _replaced_sizes(timeline)
            requests = [replace(request, prompt=int(replaced[request.call])) for request in requests]
        return self.price(
            sizes,
            reuse,
            model_uses=timeline.model_uses,
            recorded_summaries=requests,
            assumed=None if timeline.reread is None else Rereading.assumed(timeline.reread[:-1]),
            needed=rereading_of(timeline, self.recorded) if timeline.simulated else None,
            lifetime=lifetime or timeline.cache_lifetime,
        )

    def summary_requests(self, sizes: Ints, summaries: list[tuple[int, int]]) -> list[ModelUse]:
        """The requests that wrote recorded summaries, given as (call, size), estimated as simulated ones are."""
        return [
            ModelUse(call, prompt=int(sizes[call - 2]), output=size, cached=self._summariser_is_cached)
            for call, size in summaries
            if call > 1
        ]

    def price(
        self,
        sizes: Ints,
        reuse: Reuse,
        *,
        model_uses: list[ModelUse],
        recorded_summaries: list[ModelUse],
        assumed: Rereading | None = None,
        needed: Rereading | None = None,
        lifetime: float | None = None,
    ) -> Cost:
        """The cost of prompts of these sizes, which include the `assumed` re-reading but not the `needed`."""
        usage = self._usage
        cold = usage.pause > (lifetime or usage.terms.lifetime)
        cached, causes = self._read_from_cache(sizes, reuse, cold)
        scales = self._scales or _Scales()
        rates = Rates(*self.prices.rates(sizes) * self._charged * scales.calls)
        write = usage.terms.write_rate(rates)
        if lifetime:
            write = rates.write_hour if lifetime >= HOUR else rates.write
        by_call = cached * rates.cached + (sizes - cached) * write

        rereading = 0.0
        needed_rereading = 0.0
        rewritten = np.maximum(usage.rules.readable(reuse.carried) - cached, 0)
        carrying_rate = rates.cached + (write - rates.cached) * rewritten / np.maximum(reuse.carried, 1)
        for reread in (assumed, needed):
            if reread is None:
                continue
            tokens = reread.added * write + (reread.held - reread.added) * carrying_rate
            asking = reread.extra_calls * (sizes * rates.cached + REREAD_REPLY * rates.output)
            if reread is assumed:
                tokens = np.minimum(tokens, by_call)
                by_call -= tokens
            else:
                needed_rereading = float(tokens.sum() + asking.sum())
            rereading += float(tokens.sum() + asking.sum())

        requests = [self._price_request(use, cold) for use in model_uses]
        for use in recorded_summaries:
            likely, uncached = self._price_request(use, cold)
            requests.append((likely * scales.summaries, max(uncached, likely * scales.summaries)))
        return Cost(
            unit=self.prices.unit,
            source=self.prices.source,
            cached=cached,
            written=sizes - cached,
            by_call=by_call,
            causes=causes,
            broke_at=np.where(cold, 0, reuse.broke_at),
            rewritten=rewritten,
            extra=rewritten * (write - rates.cached),
            model_calls=sum(likely for likely, _ in requests),
            rereading=rereading,
            lacks_prices=bool(self.prices.unpriced),
            uncached_model_calls=sum(uncached for _, uncached in requests),
            needed_rereading=needed_rereading,
            scale=self._scales.calls if self._scales else None,
        )

    def _read_from_cache(self, sizes: Ints, reuse: Reuse, cold: NDArray[np.bool_]) -> tuple[Ints, Ints]:
        """What each call reads, and as an index into CAUSES why it reads no more."""
        usage = self._usage
        cached = np.where(cold, 0, usage.rules.readable(reuse.prefix))
        causes = np.where(cold, CAUSES.index("expired"), np.where(reuse.broke_at > 0, CAUSES.index("edit"), 0))
        if self._recorded_misses:
            missed, shortfall = self._unexplained_misses
            # If most of the prompt missed the cache, cap the read at the reported one. Else take as much off the end.
            ceiling = np.where(shortfall > usage.read, usage.read, np.maximum(reuse.carried - shortfall, 0))
            capped = missed & (ceiling < cached)
            causes[capped & (causes == 0)] = CAUSES.index("recorded miss")
            cached = np.where(capped, ceiling, cached)
        cached[:1] = np.clip(usage.read[:1], 0, sizes[:1])
        causes[:1] = CAUSES.index("first call")
        return cached, causes

    @cached_property
    def _unexplained_misses(self) -> tuple[NDArray[np.bool_], Ints]:
        """The calls that read less than they should have, with no edit or pause to blame; and how much less."""
        usage = self._usage
        reuse = self.recorded_reuse
        shortfall = usage.rules.readable(reuse.prefix) - usage.read
        warm = usage.pause <= usage.terms.lifetime
        return (usage.read >= 0) & warm & (reuse.broke_at == 0) & (shortfall > SLACK), shortfall

    def _price_request(self, use: ModelUse, cold: NDArray[np.bool_]) -> tuple[float, float]:
        """As it is likely, and uncached. A model without a price of its own is priced like the agent's."""
        position = min(use.call, len(cold)) - 1
        if not self._usage.own[position]:
            return 0.0, 0.0
        rates = self.prices.at(use.call)
        if use.model and self.prices.unit == "usd" and not self._prices_given and (own := catalogue_tariff(use.model)):
            rates = own[0][1]
        elif not self._charged[position]:
            return 0.0, 0.0
        reply = use.output * rates.output
        uncached = use.prompt * rates.input + reply
        return (use.prompt * rates.cached + reply if use.cached and not cold[position] else uncached), uncached


def cost_of(
    timeline: Timeline, recorded: Timeline, prices: str = "", *, breakpoints: bool = False, recorded_misses: bool = True
) -> Cost:
    """Not scaled to the bill. `recorded` is the same log's. `prices` and `breakpoints` are from `Setup`."""
    return CostModel(recorded, prices, breakpoints=breakpoints, recorded_misses=recorded_misses).of(timeline)


def reported_cost(recorded: Timeline, prices: str = "") -> Floats | None:
    """By call, from the provider's own usage; NaN for a call without any. None if the cache is never reported."""
    usage = _usage(recorded.log)
    if not usage.terms.reported:
        return None
    rates = Rates(*prices_of(recorded.log, prices).rates(usage.prompt) * usage.own)
    read, write, hour = (np.maximum(column, 0) for column in (usage.read, usage.write, usage.write_hour))
    plain = np.maximum(usage.prompt - read - write, 0)
    paid = plain * rates.input + read * rates.cached + (write - hour) * rates.write + hour * rates.write_hour
    return np.where(usage.prompt >= 0, paid, np.nan)


def model_error(cost: Cost, reported: Floats | None) -> float | None:
    """By what share the recorded run's unscaled cost is over the reported one, on the calls that have both."""
    if reported is None or not (paid := np.nansum(reported)):
        return None
    return float(cost.by_call[~np.isnan(reported)].sum() / (cost.scale or 1) / paid - 1)


def _replaced_sizes(timeline: Timeline) -> Floats:
    """By call number: the size of the blocks that a compaction took out of the prompt then."""
    spans = timeline.spans
    in_compaction = np.array([*(change.compaction > 0 for change in timeline.changes), False])[spans.change]
    follows_own_span = np.diff(spans.block, prepend=0) == 0
    leaving = np.flatnonzero(in_compaction & follows_own_span & (spans.state >= FIRST_GONE))
    return np.bincount(spans.start[leaving], spans.size[leaving - 1], timeline.calls + 3).astype(np.float64)


def _usage(log: Log) -> _Usage:
    def gather() -> _Usage:
        calls = list(log.calls)
        pauses = np.zeros(len(calls))
        for position, (before, call) in enumerate(pairwise(calls), 1):
            if before.model and call.model and before.model != call.model:
                pauses[position] = np.inf
            elif before.time and call.time:
                pauses[position] = call.time - before.time
        rows = [(call.prompt, call.cache_read, call.cache_write, call.cache_write_hour) for call in calls]
        counts = np.nan_to_num(np.array(rows, np.float64).reshape(-1, 4), nan=-1).astype(np.int64)
        own = np.array([not call.inherited for call in calls], np.bool_)
        return _Usage(CacheTerms.of(calls), CacheRules.of(log), pauses, own, *counts.T)

    return log.derived("usage", gather)
