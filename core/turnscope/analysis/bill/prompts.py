"""The bill by prompt: what each of the user's prompts led to, and how long that took."""

from collections import defaultdict
from typing import NamedTuple

from turnscope.analysis.bill.requests import CALL, Request
from turnscope.building.log_builder import epoch_seconds
from turnscope.model.log import Log
from turnscope.text import first_line


class PromptCost(NamedTuple):
    turn: int
    """From 1. Requests before the first prompt are under 0."""
    text: str
    """The first line of what the user typed."""
    amount: float
    """With the subagents, summaries and side requests of its turn."""
    calls: int
    """The main thread's billed calls."""
    call: int
    """The first call that saw the prompt."""
    block: int
    duration: float | None
    """Seconds from the prompt to the last call of its turn. None if the recording has no times."""


class _Prompt(NamedTuple):
    text: str = ""
    call: int = 1
    block: int = 0
    time: float | None = None


def by_prompt(log: Log, requests: list[Request], amounts: list[float]) -> list[PromptCost]:
    """Every turn, in order. `amounts` has what each request adds to the total."""
    prompts = log.derived("bill prompts", lambda: _prompts(log), keep=True)
    by_turn = defaultdict(list)
    amount_by_turn: dict[int, float] = defaultdict(float)
    for request, amount in zip(requests, amounts, strict=True):
        by_turn[request.turn].append(request)
        amount_by_turn[request.turn] += amount
    costs = []
    for turn in sorted(by_turn.keys() | range(1, log.turns + 1)):
        calls = [request for request in by_turn[turn] if request.purpose == CALL]
        prompt = prompts.get(turn) or _Prompt(call=calls[0].call if calls else 1)
        times = [request.time for request in calls if request.time]
        cost = PromptCost(
            turn=turn,
            text=prompt.text,
            amount=amount_by_turn[turn],
            calls=len({request.call for request in calls}),
            call=prompt.call,
            block=prompt.block,
            duration=max(max(times) - (prompt.time or min(times)), 0) if times else None,
        )
        costs.append(cost)
    return costs


def _prompts(log: Log) -> dict[int, _Prompt]:
    outline = log.outline
    prompts: dict[int, _Prompt] = {}
    for block in log.blocks:
        if not block.prompt or block.turn in prompts or not 0 < block.turn <= len(outline.turn_events):
            continue
        event = outline.events[outline.turn_events[block.turn - 1]]
        timing = event.get("turn", event).get("timing") or {}
        prompts[block.turn] = _Prompt(
            text=first_line(block.user_words) if block.user_words else block.preview,
            call=max(min(block.entered, len(log.calls)), 1),
            block=block.id,
            time=epoch_seconds(timing.get("start")),
        )
    return prompts
