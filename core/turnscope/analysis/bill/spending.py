"""What the input of the main thread's calls paid for.

The usage fixes what each call cost. Its prompt is then cut in three: what is new, what had to be written again after a
cache miss, and what was carried over from the last call. The system prompt leads the prompt, so it is the first to be
served from the cache. The blocks share the rest by their sizes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from turnscope.analysis.bill.requests import CALL, Request, usage_of
from turnscope.analysis.bill.rewrites import Causes, Rewrite
from turnscope.analysis.bill.totals import share_out_totals
from turnscope.analysis.cache_rules import cache_rule
from turnscope.events.terms import KINDS
from turnscope.model.timeline import Floats, Ints, Timeline
from turnscope.sizing.prices import Rates, parse_prices, prices_of

if TYPE_CHECKING:
    from turnscope.analysis.cost import Cost

CACHE_STEP = 1024
"""Tokens. Caches work in steps of up to this and leave a prompt's end out, so a shortfall under two is no miss."""


class Charges(NamedTuple):
    """Arrays by call. `fresh` is what was not read from the cache."""

    read: Floats
    fresh: Floats
    written: Floats
    """The part of `fresh` that went into the cache."""
    read_amount: Floats
    fresh_amount: Floats

    @classmethod
    def of_requests(cls, requests: Iterable[Request], calls: int, priced: bool) -> "Charges":
        rows = [(0.0,) * len(cls._fields)] * calls
        for request in requests:
            if request.purpose != CALL or not request.prompt:
                continue
            if request.estimated and not priced:  # a count of tokens needs no guess at the cache
                rows[request.call - 1] = (0, request.prompt, 0, 0, request.prompt)
            else:
                read_amount, fresh_amount = request.input_charges(priced)
                fresh = request.input + request.cache_write
                rows[request.call - 1] = (request.cache_read, fresh, request.cache_write, read_amount, fresh_amount)
        return cls(*np.array(rows, np.float64).reshape(calls, len(cls._fields)).T)

    @classmethod
    def of_model(cls, cost: "Cost", read_rates: Floats) -> "Charges":
        """For a simulation, which has no usage."""
        read = cost.cached.astype(np.float64)
        fresh = cost.written.astype(np.float64)
        read_amount = np.minimum(read * read_rates, cost.by_call)
        return cls(read, fresh, fresh, read_amount, cost.by_call - read_amount)


@dataclass(frozen=True, eq=False)
class Spending:
    """Amounts by call. `system`, `blocks`, `rewriting` and `new` add up to what the call's input cost."""

    timeline: Timeline
    system: Floats
    """Carrying the system prompt, the tool schemas, and whatever else the recording lacks."""
    blocks: Floats
    """Carrying every other block."""
    rewriting: Floats
    new: Floats
    rewrites: list[Rewrite]
    system_sizes: Floats
    carrying_rate: Floats
    """By call, for one token of a block that an earlier call sent too."""
    rewriting_rate: Floats
    entering_rate: Floats
    """By call, for one token of a block that is new."""

    def carrying_by_block(self) -> Floats:
        """By block id: its share of `blocks`."""
        return self._by_block(self.carrying_rate, np.zeros_like(self.entering_rate))

    def total_by_block(self) -> Floats:
        """By block id: what sending it cost, from the first time to the last."""
        return self._by_block(self.carrying_rate + self.rewriting_rate, self.entering_rate)

    def _by_block(self, old_rate: Floats, new_rate: Floats) -> Floats:
        timeline = self.timeline
        spans = self.timeline.spans
        first_old, stop = _calls_carried(timeline)
        running = np.concatenate([[0, 0], old_rate.cumsum()])
        entering = np.concatenate([[0], new_rate, [0, 0]])[spans.start] * _is_first_span(timeline)
        amounts = _block_sizes(timeline) * (running[stop] - running[first_old] + entering)
        return np.bincount(spans.block, amounts, len(timeline.kinds)).astype(np.float64)

    def by_call_of(self, chosen: Ints) -> Floats:
        """The part of `blocks` that went to these blocks, by call."""
        sizes = _block_sizes(self.timeline) * np.isin(self.timeline.spans.block, chosen)
        return _carried_sizes(self.timeline, sizes) * self.carrying_rate


def charges_of(timeline: Timeline, recorded: Timeline, prices: str = "") -> tuple[Charges, bool]:
    """From the usage, or for a simulation by the model of the cache; and whether the amounts are dollars."""
    if timeline.simulated:
        from turnscope.analysis.cost import cost_of

        cost = cost_of(timeline, recorded, prices)
        rates = Rates(*prices_of(timeline.log, prices).rates(timeline.sizes[:-1]))
        return Charges.of_model(cost, np.asarray(rates.cached)), cost.unit == "usd"
    requests = own_requests(timeline, prices)
    priced = any(request.rates for request in requests)
    return Charges.of_requests(requests, timeline.calls, priced), priced


def own_requests(recorded: Timeline, prices: str = "") -> list[Request]:
    """The requests in this log itself, without those in its subagents' logs."""
    requests = share_out_totals(usage_of(recorded.log).with_estimates(recorded).requests)
    if prices and recorded.log.info.unit == "tokens":
        tariff = parse_prices(prices)
        return [request.at_prices(tariff) for request in requests]
    return requests


def spending_of(timeline: Timeline, charges: Charges) -> Spending:
    calls = timeline.calls
    spans = timeline.spans
    factors = timeline.factors[:calls]
    sizes = _block_sizes(timeline)
    old_blocks = _carried_sizes(timeline, sizes)
    new_blocks = np.bincount(spans.start, sizes * _is_first_span(timeline), calls + 3)[1 : calls + 1]
    system = (timeline.unrecorded + timeline.bands[KINDS.index("system")])[:calls].astype(np.float64)
    last_system = np.append(0, system)[:calls]

    prompt = charges.read + charges.fresh
    last_prompt = np.append(0, timeline.sizes)[:calls]
    arrived = new_blocks * factors + np.maximum(system - last_system, 0)
    missed = np.clip(np.minimum(prompt - arrived, last_prompt) - charges.read, 0, charges.fresh)
    rewritten = _rewritten(charges, missed, step=CACHE_STEP * (4 if timeline.ruler.unit == "chars" else 1))
    rewritten[_never_cached(timeline, rewritten)] = 0
    carried = charges.read + missed - rewritten

    fresh_rate = _ratio(charges.fresh_amount, charges.fresh)
    carrying = charges.read_amount + (missed - rewritten) * fresh_rate
    rewriting = rewritten * fresh_rate
    new = (charges.fresh - missed) * fresh_rate
    carried_system = np.where(old_blocks > 0, np.minimum(system, carried), carried)
    for_system = carrying * _ratio(carried_system, carried)
    rewritten_system = np.minimum(np.maximum(system - carried, 0), rewritten)
    return Spending(
        timeline=timeline,
        system=for_system,
        blocks=carrying - for_system,
        rewriting=rewriting,
        new=new,
        rewrites=_rewrites(timeline, rewritten, rewriting, carried - carried_system),
        system_sizes=np.where(prompt > 0, system, 0),
        carrying_rate=_ratio(carrying - for_system, old_blocks),
        rewriting_rate=_ratio((rewritten - rewritten_system) * fresh_rate, old_blocks),
        entering_rate=_ratio(new * factors, np.maximum(arrived, charges.fresh - missed)),
    )


def _rewritten(charges: Charges, missed: Floats, step: int) -> Floats:
    """With no cache in use nothing is written again: the prompt is carried at the price of plain input."""
    if charges.written.any():
        missed = np.where(charges.written > 0, np.minimum(missed, charges.written), missed * (charges.read > 0))
    elif not charges.read.any():
        return np.zeros_like(missed)
    smallest = np.where(charges.read > 0, 2 * step, step)
    return np.where(missed >= smallest, np.floor(missed), 0)


def _never_cached(timeline: Timeline, rewritten: Floats) -> list[int]:
    """The positions of the calls that follow a prompt too short for the provider to cache. Those missed nothing."""
    log = timeline.log
    return [
        position
        for position in np.flatnonzero(rewritten).tolist()
        if timeline.sizes[position - 1] < cache_rule(log.call(position).model or log.info.model).minimum
    ]


def _rewrites(timeline: Timeline, sizes: Floats, amounts: Floats, blocks_served: Floats) -> list[Rewrite]:
    if not sizes.any():
        return []
    causes = Causes(timeline)
    return [
        causes.rewrite(at + 1, int(sizes[at]), float(amounts[at]), whole=bool(blocks_served[at] < sizes[at]))
        for at in np.flatnonzero(sizes).tolist()
    ]


def _block_sizes(timeline: Timeline) -> Ints:
    """By span. System blocks count with the system prompt, so they have none here."""
    return np.where(timeline.kinds[timeline.spans.block] == KINDS.index("system"), 0, timeline.spans.size)


def _is_first_span(timeline: Timeline) -> Ints:
    return np.where(np.diff(timeline.spans.block, prepend=0) != 0, 1, 0)


def _calls_carried(timeline: Timeline) -> tuple[Ints, Ints]:
    """By span: the calls, `first <= call < stop`, that sent it after its block's first call."""
    spans = timeline.spans
    end = timeline.calls + 1
    return np.minimum(spans.start + _is_first_span(timeline), end), np.minimum(spans.stop, end)


def _carried_sizes(timeline: Timeline, sizes: Ints) -> Floats:
    """By call: the sum of these sizes, given by span, over the blocks that are not new."""
    first, stop = _calls_carried(timeline)
    steps = np.bincount(first, sizes, timeline.calls + 2) - np.bincount(stop, sizes, timeline.calls + 2)
    return steps.cumsum()[1 : timeline.calls + 1].astype(np.float64)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
    return quotient
