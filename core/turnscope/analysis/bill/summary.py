"""The `Bill`: what a session cost, what that figure may lack, and where the money went."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from turnscope.analysis.bill.blocks import CostlyBlock, costliest_blocks
from turnscope.analysis.bill.part_names import API_PRICES
from turnscope.analysis.bill.parts import Part, parts_of, shares_of
from turnscope.analysis.bill.prompts import PromptCost, by_prompt
from turnscope.analysis.bill.requests import Request
from turnscope.analysis.bill.spending import Charges, Spending, spending_of
from turnscope.analysis.bill.subagents import Gathered, gather
from turnscope.analysis.bill.threads import Link
from turnscope.model.timeline import Floats, Timeline
from turnscope.sizing.prices import parse_prices
from turnscope.text import plural, short_number

Unit = Literal["usd", "tokens", "chars"]
_NOTABLE_SHORTFALL = 0.05
"""The share of the output from which placeholder counts make the total a lower bound."""


class Tokens(NamedTuple):
    """As reported. `input` is uncached. What no request reports is None."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None


@dataclass(frozen=True, eq=False)
class Bill:
    """Amounts are in `unit`: dollars, or where no model has a price, tokens or characters."""

    unit: Unit
    requests: list[Request]
    """Each once: the main thread's calls, subagents' calls and side requests. A fork's inherited ones are left out."""
    shares: Floats
    """What each request adds to each part: a row for each request, and a column for each of `part_names.PARTS`."""
    missing: list[str]
    """Why the true cost may be higher, in words."""
    shortfalls: list[str]
    """Those of them that make `amount` too low. The lack of a price takes nothing from a count of tokens."""
    prices: str
    """Where the prices come from, or why there are none."""
    spending: Spending
    """What the input of each of the main thread's calls paid for."""
    links: list[Link]
    """The tool calls with which the main thread ran subagents."""

    @cached_property
    def parts(self) -> list[Part]:
        """Where the money went, costliest first."""
        return parts_of(self.requests, self.shares, self.spending, self.links, self.priced)

    @cached_property
    def prompts(self) -> list[PromptCost]:
        return by_prompt(self.spending.timeline.log, self.requests, self.shares.sum(axis=1).tolist())

    @cached_property
    def block_amounts(self) -> Floats:
        """By block id: what sending it cost."""
        return self.spending.total_by_block()

    @property
    def subagents(self) -> int:
        return len(self.links)

    @property
    def priced(self) -> bool:
        return self.unit == "usd"

    @cached_property
    def amount(self) -> float:
        """The sum of the parts."""
        return float(self.shares.sum())

    @property
    def total(self) -> float | None:
        """In dollars. None if no model has a price."""
        return self.amount if self.priced else None

    @property
    def reported(self) -> float | None:
        return self._dollars(estimated=False)

    @property
    def estimated(self) -> float | None:
        """For the requests that the log omits, or holds no usage of."""
        return self._dollars(estimated=True)

    def _dollars(self, *, estimated: bool) -> float | None:
        if not self.priced:
            return None
        rows = [row for row, request in enumerate(self.requests) if request.estimated == estimated]
        return float(self.shares[rows].sum())

    @property
    def at_least(self) -> bool:
        return bool(self.missing)

    @property
    def tokens(self) -> Tokens:
        if self.priced and not self.requests:
            return Tokens(input=0, cache_read=0, cache_write=0, output=0)
        reported = [request for request in self.requests if not request.estimated]
        if self.unit == "chars" or not reported:
            return Tokens()
        output = sum(request.output for request in reported)
        if not any(request.prompt for request in reported):
            return Tokens(output=output)
        return Tokens(
            input=sum(request.input for request in reported),
            cache_read=sum(request.cache_read for request in reported),
            cache_write=sum(request.cache_write for request in reported),
            output=output,
        )

    def in_words(self, amount: float) -> str:
        """$5.45, or 1.2M."""
        if not self.priced:
            return short_number(amount)
        return dollars(amount, beside=self.amount)

    def costliest_blocks(self, count: int = 10) -> list[CostlyBlock]:
        return costliest_blocks(self.spending.timeline, self.block_amounts, count)

    def as_json(self) -> dict[str, Any]:
        """`cost` is in dollars or null. With no prices, `amount` has the tokens or characters instead."""
        return {
            "total": self.total,
            "reported": self.reported,
            "estimated": self.estimated,
            "at_least": self.at_least,
            "missing": self.missing,
            "tokens": self.tokens._asdict(),
            "parts": [self._part_json(part) for part in self.parts],
            "prompts": [self.row_json(prompt._asdict()) for prompt in self.prompts],
            "unit": self.unit,
            "prices": self.prices,
            "note": API_PRICES if self.priced else None,
            "requests": _count(self.requests),
            "subagents": self.subagents,
        }

    def _part_json(self, part: Part) -> dict[str, Any]:
        return self.row_json(part._asdict()) | {"items": [self.row_json(item._asdict()) for item in part.items]}

    def row_json(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row's fields, with an `amount` in dollars named `cost`."""
        amount = row.pop("amount")
        return row | ({"cost": amount} if self.priced else {"cost": None, "amount": round(amount)})


def dollars(amount: float, *, beside: float = 1) -> str:
    """To the cent, unless the largest amount that stands `beside` it is itself too small for that."""
    if 0 < beside < 0.1:
        return "<$0.0001" if 0 < amount < 0.00005 else f"${amount:.4f}"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def bill_of(recorded: Timeline, prices: str = "") -> Bill:
    """`prices` is `Setup.prices`."""
    log = recorded.log
    tariff = parse_prices(prices) if prices else None
    gathered = gather(recorded)
    requests = gathered.requests
    if tariff and log.info.unit == "tokens":
        requests = [request.at_prices(tariff) for request in requests]
        gathered.unlisted_tiers.clear()
    is_idle_fork = not requests and any(call.inherited for call in log.calls)  # which is known to have cost nothing
    priced = is_idle_fork or any(request.rates for request in requests)
    spending = spending_of(recorded, Charges.of_requests(requests, recorded.calls, priced))
    missing_usage = _missing_usage(gathered, requests)
    missing = missing_usage + (_missing_prices(gathered, requests) if log.info.unit == "tokens" else [])
    return Bill(
        unit="usd" if priced else log.info.unit,
        requests=requests,
        shares=shares_of(requests, spending, priced),
        missing=missing,
        shortfalls=missing if priced else missing_usage,
        prices=_price_source(requests, prices, in_tokens=log.info.unit == "tokens"),
        spending=spending,
        links=gathered.links,
    )


def _count(requests: list[Request]) -> int:
    return sum(not request.output_only for request in requests)


def _models(requests: list[Request], *, priced: bool) -> str:
    models = (request.model or "an unnamed model" for request in requests if bool(request.rates) == priced)
    return ", ".join(dict.fromkeys(models))


def _price_source(requests: list[Request], given: str, *, in_tokens: bool) -> str:
    if not in_tokens:
        return "the recording measures characters, which have no price"
    if given:
        return f"prices as you set them ({given})"
    if models := _models(requests, priced=True):
        return f"list prices of {models} from genai-prices"
    if any(request.model for request in requests):
        return f"the price catalogue has no price for {_models(requests, priced=False)}"
    return "the recording names no model" if requests else "the recording holds no request of its own"


def _missing_usage(gathered: Gathered, requests: list[Request]) -> list[str]:
    missing = []
    if gathered.missing_logs == 1:
        missing.append("the log of 1 subagent is missing")
    elif gathered.missing_logs:
        missing.append(f"the logs of {gathered.missing_logs:,} subagents are missing")
    output = sum(request.output for request in requests)
    if gathered.uncounted_output > _NOTABLE_SHORTFALL * output:
        uncounted = short_number(gathered.uncounted_output)
        missing.append(f"the replies hold about {uncounted} more tokens than the log's output counts say")
    if gathered.unsized_requests:
        missing.append(f"the log has no usage for {plural(gathered.unsized_requests, 'side request')}")
    if gathered.problems:
        missing.append(f"{plural(gathered.problems, 'line')} could not be read")
    return missing


def _missing_prices(gathered: Gathered, requests: list[Request]) -> list[str]:
    missing = []
    if unpriced := [request for request in requests if request.rates is None]:
        missing.append(
            f"there is no price for {_models(unpriced, priced=False)} ({plural(_count(unpriced), 'request')})"
        )
    if gathered.unlisted_tiers:
        missing.append(f"standard prices stand in for {', '.join(sorted(gathered.unlisted_tiers))}")
    return missing
