"""The requests that one log paid for: its calls, its side requests, and estimates of those that it omits."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from turnscope.model.log import Call, Compaction, Log, SideRequest
from turnscope.model.timeline import Timeline
from turnscope.sizing.prices import Rates, Tariff, catalogue_tariff, has_tier, rates_for

# The purposes of a request. A side request may have any other, such as `advisor` or `title`.
CALL = "call"
SUBAGENT = "subagent"
SUMMARY = "summary"

EACH_TOKEN_ONCE = Rates(input=1.0, cached=1.0, write=1.0, write_hour=1.0, output=1.0)
"""The rates of a bill that has no prices, and so speaks in tokens or characters."""
_REPLY_KINDS = ("assistant", "thinking", "tool_call")
_CHARS_PER_TOKEN = 4
_USUAL_SUMMARY = 3700
"""Tokens, for a summary whose text is encrypted."""
_DEARER_TIERS = ("fast", "priority", "ultrafast")


class Request(NamedTuple):
    """One request to a model. `input` is what was neither read from the cache nor written to it."""

    id: str | None
    """The same in every file that repeats the request. None where the recording gives none."""
    time: float | None
    model: str | None
    purpose: str
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0
    """The part of `cache_write` that is kept for an hour."""
    output: int = 0
    rates: Rates | None = None
    """None if the model has no price."""
    estimated: bool = False
    """The log omits this request or its usage."""
    call: int = 0
    """The main thread's call that it is, or that it came after."""
    turn: int = 0
    row: int = -1
    """For a subagent's request, the outline row of the main thread's tool call that led to it."""
    output_only: bool = False
    """No request of its own: the reported output of one whose estimated prompt is listed apart."""

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def cost(self) -> float | None:
        """In dollars."""
        return self.amount(priced=True) if self.rates else None

    def amount(self, priced: bool) -> float:
        """In dollars if `priced`, where a model with no price adds nothing; else in tokens."""
        read, fresh = self.input_charges(priced)
        return read + fresh + self.output_charge(priced)

    def input_charges(self, priced: bool) -> tuple[float, float]:
        """The parts of `amount` for what was read from the cache, and for the rest of the prompt."""
        rates = self.rates if priced else EACH_TOKEN_ONCE
        if rates is None:
            return 0.0, 0.0
        written = (self.cache_write - self.cache_write_hour) * rates.write + self.cache_write_hour * rates.write_hour
        return self.cache_read * rates.cached, self.input * rates.input + written

    def output_charge(self, priced: bool) -> float:
        rates = self.rates if priced else EACH_TOKEN_ONCE
        return self.output * rates.output if rates else 0.0

    def at_prices(self, tariff: Tariff) -> "Request":
        return self._replace(rates=rates_for(tariff, self.prompt))


class Usage(NamedTuple):
    """What one log says by itself of its bill."""

    requests: list[Request]
    unreported_calls: list[int]
    """The calls with no usage, which `estimate_calls` sizes."""
    unsized_requests: int
    """How many side requests have no prompt size, and no estimate either."""
    uncounted_output: int
    """About how many tokens the replies hold beyond their output counts, where those are placeholders."""
    unlisted_tiers: frozenset[str]
    """In words: the dearer tiers that were charged at the standard price, for want of their own."""

    def with_estimates(self, recorded: Timeline) -> "Usage":
        return self._replace(requests=self.requests + estimate_calls(recorded, self.unreported_calls))


def usage_of(log: Log) -> Usage:
    return log.derived("bill usage", lambda: read_usage(log), keep=True)


def read_usage(log: Log) -> Usage:
    calls = [call for call in log.calls if not call.inherited]
    side_requests = [side for side in log.side_requests if not side.inherited and not _is_bare_summary(side)]
    reported = [call for call in calls if _is_reported(call)]
    requests = [_from_usage(log, call, CALL, call.number) for call in reported]
    for side in side_requests:
        if side.prompt or side.output:
            requests.append(_from_usage(log, side, side.purpose, side.after_call)._replace(row=side.row))
    unreported = [call for call in calls if not call.error and not _is_reported(call)]
    if log.info.unit == "tokens":
        requests += _output_without_prompt(log, unreported)
        requests += _omitted_summaries(log)
    return Usage(
        requests=requests,
        unreported_calls=[call.number for call in unreported],
        unsized_requests=sum(side.prompt is None for side in side_requests),
        uncounted_output=_uncounted_output(log, reported),
        unlisted_tiers=frozenset(_unlisted_tiers(log, reported)),
    )


def _unlisted_tiers(log: Log, calls: list[Call]) -> Iterator[str]:
    for call in calls:
        tier = call.tier
        if tier is None or tier not in _DEARER_TIERS:
            continue
        model = call.model or log.info.model
        if not model or not _rates(log, call, prompt=0):
            continue
        if not has_tier(model, tier, call.time or log.info.started, provider=call.provider or log.info.provider):
            yield f"the {tier} tier of {model}"


def _is_bare_summary(side: SideRequest) -> bool:
    """A summariser's request with no usage is estimated, like one that the log omits."""
    return side.purpose == SUMMARY and side.prompt is None and side.output is None


def _is_reported(call: Call) -> bool:
    return call.prompt is not None and call.basis == "reported"


def _rates(log: Log, source: Call | SideRequest, prompt: int) -> Rates | None:
    """A side request that names no model is taken to be of the recording's."""
    model = source.model or log.info.model
    if not model or log.info.unit != "tokens":
        return None
    provider = source.provider or log.info.provider
    tariff = catalogue_tariff(model, source.time or log.info.started, provider=provider, tier=source.tier)
    return rates_for(tariff, prompt) if tariff else None


def _from_usage(log: Log, source: Call | SideRequest, purpose: str, call: int) -> Request:
    prompt = source.prompt or 0
    read = source.cache_read or 0
    write = source.cache_write or 0
    info = log.info
    return Request(
        id=source.request_id,
        time=source.time,
        model=source.model or info.model,
        purpose=purpose,
        input=max(prompt - read - write, 0),
        cache_read=read,
        cache_write=write,
        cache_write_hour=min(source.cache_write_hour or 0, write),
        output=(source.output or 0) if info.unit == "tokens" else 0,
        rates=_rates(log, source, prompt),
        estimated=source.basis != "reported",
        call=call,
        turn=source.turn,
    )


def _output_without_prompt(log: Log, unreported: list[Call]) -> Iterator[Request]:
    """The reported output of calls that report no prompt: each call's own, or else a share of the recording's total."""
    silent = [call for call in unreported if call.output is None]
    left = _output_of_no_call(log) if silent else 0
    shares = {call.number: (left + place) // len(silent) for place, call in enumerate(silent)}
    for call in unreported:
        if output := call.output or shares.get(call.number):
            yield _blank_request(log, call, prompt=0)._replace(
                id=call.request_id and f"{call.request_id}/output", output=output, output_only=True
            )


def _output_of_no_call(log: Log) -> int:
    """Some agents report output only by the turn or the run."""
    known = sum(call.output or 0 for call in log.calls) + sum(side.output or 0 for side in log.side_requests)
    return max((log.info.output or 0) - known, 0)


def _blank_request(log: Log, call: Call, prompt: int) -> Request:
    """A call with none of its usage, at the rates for a prompt of this size."""
    return Request(
        id=call.request_id,
        time=call.time,
        model=call.model or log.info.model,
        purpose=CALL,
        rates=_rates(log, call, prompt),
        call=call.number,
        turn=call.turn,
    )


def _omitted_summaries(log: Log) -> Iterator[Request]:
    """A request for each summary whose own the log lacks. It reads the last prompt, and writes the summary."""
    logged = [side.after_call for side in log.side_requests if side.purpose == SUMMARY and not _is_bare_summary(side)]
    logged.sort()
    reads_cache = any(compaction.summary for compaction in log.compactions) and _summariser_reads_cache(log)
    earlier_call = 0
    for compaction in log.compactions:
        is_logged = bisect_left(logged, earlier_call) < bisect_left(logged, compaction.call + 1)
        earlier_call = compaction.call + 1
        if is_logged or not compaction.summary or not 1 < compaction.call <= len(log.calls) + 1:
            continue
        last = log.call(compaction.call - 1)
        if last.inherited or last.prompt is None:
            continue
        prompt = max(last.prompt, compaction.before or 0)
        cached = last.prompt if reads_cache else 0
        yield _blank_request(log, last, prompt)._replace(
            id=last.request_id and f"{last.request_id}/summary",
            purpose=SUMMARY,
            input=prompt - cached,
            cache_read=cached,
            output=_summary_size(log, compaction),
            estimated=True,
        )


def _summariser_reads_cache(log: Log) -> bool:
    """As the comparison of strategies assumes: only where the agent is known to send the summariser its own prompt."""
    from turnscope.simulation.summary_policy import own_policy  # slow to import

    policy = own_policy(log)
    return bool(policy and policy.summariser_reads_cache) and any(c.cache_read or c.cache_write for c in log.calls)


def _summary_size(log: Log, compaction: Compaction) -> int:
    summary = log.block(compaction.summary)
    if summary.opaque:
        return summary.stated_size or log.info.summary_size or _USUAL_SUMMARY
    return summary.chars // _CHARS_PER_TOKEN


def _uncounted_output(log: Log, calls: list[Call]) -> int:
    """Some agents log the output count from the start of the stream. It is then far too small for the reply's text."""
    if log.info.unit != "tokens":
        return 0
    chars = [0] * (len(log.calls) + 1)
    for block in log.blocks:
        if block.kind in _REPLY_KINDS and not block.opaque:
            chars[block.call] += block.chars
    uncounted = 0
    for call in calls:
        written = chars[call.number] // _CHARS_PER_TOKEN
        if (call.output or 0) * 3 < written:
            uncounted += written - (call.output or 0)
    return uncounted


def estimate_calls(recorded: Timeline, numbers: list[int]) -> list[Request]:
    """Calls with no usage, sized from their text and split by the model of the prompt cache."""
    if not numbers:
        return []
    from turnscope.analysis.cost import cost_of  # slow to import, and most logs report all their calls

    log = recorded.log
    cached = cost_of(recorded, recorded).cached
    replies = np.zeros(recorded.calls + 1, np.int64)
    if log.info.unit == "tokens" and not _output_of_no_call(log):
        for block in log.blocks:
            if block.kind in _REPLY_KINDS:
                replies[block.call] += recorded.block_size(block.id)
    requests = []
    for number in numbers:
        call = log.call(number)
        size = int(recorded.sizes[number - 1])
        read = min(int(cached[number - 1]), size)
        request = _blank_request(log, call, size)._replace(
            cache_write=size - read,
            cache_read=read,
            output=int(replies[number]) if call.output is None else 0,
            estimated=True,
        )
        requests.append(request)
    return requests
