"""What input costs in one recording: prices from genai-prices, offline, and the terms of its prompt cache."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.errors import SpecError
from turnscope.model.log import Call, Log
from turnscope.model.timeline import Floats, Ints
from turnscope.sizing.catalogue import listings
from turnscope.text import short_number

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

CostUnit = Literal["usd", "input tokens", "input chars"]
MINUTES_5 = 300
HOUR = 3600
DAY = 86_400
_PRICE_STEP = 900
"""Seconds. Prices that depend on the time of day change on a quarter of an hour."""
_YEAR_3000 = 32_503_680_000


class Rates(NamedTuple):
    """The price of one token. The defaults are the usual ratios, in input tokens."""

    input: float = 1.0
    cached: float = 0.1
    write: float = 1.25
    write_hour: float = 2.0
    output: float = 5.0


Tariff = tuple[tuple[int, Rates], ...]
"""Rates, each for prompts larger than its number. The first is for all."""

UNPRICED: Tariff = ((0, Rates(input=0.0, cached=0.0, write=0.0, write_hour=0.0, output=0.0)),)
"""Of a call whose model has no price. It adds nothing to a sum, which is then a lower bound."""


def rates_for(tariff: Tariff, prompt: int) -> Rates:
    """The rates of a request with a prompt of this size."""
    for start, rates in reversed(tariff):
        if prompt > start:
            return rates
    return tariff[0][1]


def catalogue_tariff(
    model: str, time: float | None = None, *, provider: str | None = None, tier: str | None = None
) -> Tariff | None:
    """In dollars, at a time in seconds since the epoch or else now. None for a model that is unknown, or free.

    A tier that the catalogue has no prices for gets the standard ones: see `has_tier`.
    """
    return _tariff(model, provider, tier, _price_second(time))


def has_tier(model: str, tier: str, time: float | None = None, *, provider: str | None = None) -> bool:
    """Whether the catalogue has prices of its own for a service tier of this model at that time."""
    when = datetime.fromtimestamp(_price_second(time), UTC)
    return any(_tier_prices(entry, tier, when) for entry in listings(model, provider))


def _price_second(time: float | None) -> float:
    seconds = time if time and 0 < time < _YEAR_3000 else datetime.now(UTC).timestamp()
    return seconds // _PRICE_STEP * _PRICE_STEP


def _tier_prices(entry: "ModelInfo", tier: str | None, when: datetime) -> dict[str, Any] | None:
    """The catalogue dates a tier from the day when it was checked. It holds earlier too if the standard price did."""
    variants = [variant for variant in entry.price_variants or () if list(variant.when.values()) == [tier]]
    if not variants:
        return None
    first_day = min(getattr(variant.constraint, "start_date", date.min) for variant in variants)
    listed_at = max(when, datetime.combine(first_day, when.timetz()))
    if entry.get_prices(listed_at) != entry.get_prices(when):
        return None
    return vars(entry.get_prices(listed_at, variants[0].when))


@cache
def _tariff(model: str, provider: str | None, tier: str | None, second: float) -> Tariff | None:
    when = datetime.fromtimestamp(second, UTC)
    entries = listings(model, provider)
    if not entries:
        return None
    of_tier = (prices for entry in entries if (prices := _tier_prices(entry, tier, when)))
    listed = next(of_tier, None) or vars(entries[0].get_prices(when))
    if not listed.get("input_mtok"):
        return None
    starts = sorted({0, *(size.start for price in listed.values() for size in getattr(price, "tiers", ()))})
    return tuple((start, _rates_above(listed, start)) for start in starts)


def _rates_above(listed: dict[str, Any], start: int) -> Rates:
    """The catalogue's prices for prompts larger than `start`. Cached input with no price of its own is plain input."""
    price = {key: _price_above(value, start) / 1e6 for key, value in listed.items() if key.endswith("_mtok") and value}
    plain = price["input_mtok"]
    write = price.get("cache_write_mtok", plain)
    # The entries of gateways omit the one-hour price, which is twice that of input wherever writing costs extra.
    usual_write_hour = 2 * plain if write > plain else write
    return Rates(
        input=plain,
        cached=price.get("cache_read_mtok", plain),
        write=write,
        write_hour=price.get("cache_write_1h_mtok", usual_write_hour),
        output=price.get("output_mtok", plain),
    )


def _price_above(price: Any, start: int) -> float:
    """A catalogue price, which may depend on the prompt's size, for prompts larger than `start`."""
    reached = [size.price for size in getattr(price, "tiers", ()) if size.start <= start]
    return float(reached[-1] if reached else getattr(price, "base", price))


def parse_prices(text: str) -> Tariff:
    """A catalogue model's name, or dollars for a million tokens as in `input=3,cached=0.3`."""
    usage = f"Give a model's name, or dollars for a million tokens: input=3,cached=0.3 ({', '.join(Rates._fields)})."
    if "=" not in text:
        if tariff := catalogue_tariff(text.strip()):
            return tariff
        raise SpecError(f"The price catalogue has no model {text!r}. {usage}")
    given = {}
    for pair in text.split(","):
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in Rates._fields:
            raise SpecError(f"There is no price named {key!r}. {usage}")
        try:
            dollars = float(value)
        except ValueError:
            dollars = math.nan
        if not 0 <= dollars < math.inf:
            raise SpecError(f"The price of {key} must be a number from 0, not {value!r}. {usage}")
        given[key] = dollars / 1e6
    if "input" not in given:
        raise SpecError(f"The prices {text!r} lack that of input. {usage}")
    usual = {key: ratio * given["input"] for key, ratio in Rates()._asdict().items()}
    if "write" in given:
        usual["write_hour"] = given["write"]
    return ((0, Rates(**(usual | given))),)


@dataclass
class CacheTerms:
    """What the usage reported so far says of the prompt cache. Fed call by call, it knows only the past."""

    lifetime: float = MINUTES_5
    reported: bool = False
    written: int = 0
    written_for_an_hour: int = 0
    last: Call | None = field(default=None, repr=False)

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "CacheTerms":
        terms = cls()
        for call in calls:
            terms.learn(call)
        return terms

    def learn(self, call: Call) -> None:
        self.reported = self.reported or call.cache_read is not None
        self.written += call.cache_write or 0
        self.written_for_an_hour += call.cache_write_hour or 0
        if call.cache_write_hour:
            self.lifetime = max(self.lifetime, HOUR)
        if self.last and self.last.prompt and (call.cache_read or 0) > 0.9 * self.last.prompt:
            self.lifetime = max(self.lifetime, _gap(self.last, call))
        self.last = call

    def cold(self, before: Call, call: Call) -> bool:
        """Whether nothing that `before` cached can serve `call`."""
        switched = before.model and call.model and before.model != call.model
        return bool(switched) or _gap(before, call) > self.lifetime

    def write_rate(self, rates: Rates) -> float:
        """Where the usage shows reads and never a write, writing costs no more than plain input."""
        if not self.written:
            return rates.input if self.reported else rates.write
        return rates.write + (rates.write_hour - rates.write) * min(self.written_for_an_hour / self.written, 1)


def _gap(before: Call, call: Call) -> float:
    return call.time - before.time if call.time and before.time else 0


@dataclass(frozen=True)
class Prices:
    """The tariff of every call of a log."""

    unit: CostUnit
    source: str
    """Where they come from, in words for the user."""
    tariffs: list[Tariff]
    by_call: Ints
    """Indexes `tariffs`."""
    unpriced: tuple[str, ...] = ()
    """The models that have no price, where others have one. Their calls have the tariff UNPRICED."""

    @property
    def priced(self) -> NDArray[np.bool_]:
        """For each call, whether its price is known."""
        return np.array([tariff != UNPRICED for tariff in self.tariffs], np.bool_)[self.by_call]

    def rates(self, sizes: Ints) -> Floats:
        """For prompts of these sizes: a row for each field of `Rates`, with an item for each call."""
        table = np.zeros((len(sizes), len(Rates._fields)))
        for number, tariff in enumerate(self.tariffs):
            for start, rates in tariff:
                table[(self.by_call == number) & (sizes > (start or -1))] = rates
        return table.T

    def at(self, call: int) -> Rates:
        """The base rates of one call, to weigh input, cache and output against each other.

        For an unpriced call they are those of the first priced one. To charge a call, use `rates`.
        """
        tariff = self.tariffs[int(self.by_call[min(call, len(self.by_call)) - 1])]
        if tariff == UNPRICED:
            tariff = next((other for other in self.tariffs if other != UNPRICED), tariff)
        return tariff[0][1]


def prices_of(log: Log, given: str = "") -> Prices:
    """`given` is the user's override. Characters have no price, so they stay characters."""
    alike = np.zeros(len(log.calls), np.int64)
    tariff = parse_prices(given) if given else None
    if log.info.unit == "chars":
        return Prices("input chars", "the recording measures characters, which have no price", [((0, Rates()),)], alike)
    if tariff:
        return Prices("usd", f"prices as you set them ({given})", [tariff], alike)
    if listed := log.derived("prices", lambda: _listed(log) or False, keep=True):
        assert isinstance(listed, Prices)
        return listed
    why = f"the price catalogue has no price for {log.info.model}" if log.info.model else "the recording names no model"
    return Prices("input tokens", why, [((0, Rates()),)], alike)


def _listed(log: Log) -> Prices | None:
    """Each call at its own model's list price. None if no call has one."""
    numbers: dict[Tariff, int] = {}
    by_call = []
    priced_models: dict[str, None] = {}
    unpriced_models: dict[str, None] = {}
    for call in log.calls:
        model = call.model or log.info.model
        provider = call.provider or log.info.provider
        time = call.time or log.info.started
        tariff = catalogue_tariff(model, time, provider=provider, tier=call.tier) if model else None
        models = priced_models if tariff else unpriced_models
        models[model or "an unnamed model"] = None
        by_call.append(numbers.setdefault(tariff or UNPRICED, len(numbers)))
    if not priced_models:
        return None
    source = f"list prices of {', '.join(priced_models)} from genai-prices"
    if unpriced_models:
        source += f"; calls of {', '.join(unpriced_models)} have no price and are left out"
    return Prices("usd", source, list(numbers), np.array(by_call, np.int64), unpriced=tuple(unpriced_models))


def money(amount: float | None, unit: CostUnit) -> str:
    """$5.94, or 1.2M where the unit is input tokens or characters."""
    if amount is None:
        return "unknown"
    if unit != "usd":
        return short_number(amount)
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"
