"""Why a call had to write again what the last call had left in the prompt cache."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from turnscope.model.log import Call
from turnscope.model.timeline import Timeline
from turnscope.sizing.prices import HOUR, MINUTES_5
from turnscope.text import plural

Cause = Literal["fork", "compaction", "model", "tier", "pause", "edit", "fall", "prompt", "unknown"]

_NAMES: dict[Cause, tuple[str, str]] = {
    "fork": ("the start of a fork", "starts of a fork"),
    "compaction": ("a compaction", "compactions"),
    "model": ("a change of model", "changes of model"),
    "tier": ("a change of service tier", "changes of service tier"),
    "edit": ("an edit of the context", "edits of the context"),
    "fall": ("an unexplained fall of the prompt", "unexplained falls of the prompt"),
    "prompt": ("a new prompt", "new prompts"),
    "unknown": ("a cache miss with no recorded cause", "cache misses with no recorded cause"),
}


class Rewrite(NamedTuple):
    call: int
    size: int
    """Never more than the call's usage reports as written, or as uncached where writes are not reported."""
    amount: float
    cause: Cause
    detail: str
    """The two models or tiers, or the edit's reason."""
    pause: float
    """Seconds since the call before, or 0 if the recording has no times."""


class Causes:
    """Names the cause of a cache miss at any call of a timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._compactions = {compaction.call for compaction in timeline.compactions}
        # An edit that was only inferred from the sizes is a guess, so it is never given as the cause.
        self._edits = {
            change.call: change.reason
            for change in timeline.changes
            if not (change.routine and change.basis == "inferred")
        }
        self._lifetimes = [MINUTES_5]
        """By call number: for how long the latest write was to be kept."""
        for call in timeline.log.calls:
            asked = HOUR if call.cache_write_hour else MINUTES_5
            self._lifetimes.append(asked if call.cache_write else self._lifetimes[-1])

    def rewrite(self, number: int, size: int, amount: float, *, whole: bool) -> Rewrite:
        """`whole` if the conversation mostly missed the cache. A cache that served it had not expired."""
        before = self._timeline.log.call(number - 1)
        call = self._timeline.log.call(number)
        return Rewrite(number, size, amount, *self._cause(before, call, whole), pause=_pause(before, call))

    def _cause(self, before: Call, call: Call, whole: bool) -> tuple[Cause, str]:
        number = call.number
        if before.inherited:
            return "fork", ""
        if number in self._compactions:
            return "compaction", ""
        if before.model and call.model and before.model != call.model:
            return "model", f"{before.model} to {call.model}"
        if whole and _pause(before, call) >= self._lifetimes[before.number]:
            return "pause", ""
        if whole and before.tier != call.tier:
            return "tier", f"{before.tier or 'standard'} to {call.tier or 'standard'}"
        if number in self._edits:
            return "edit", self._edits[number]
        if number in self._timeline.falls:
            return "fall", ""
        if call.turn != before.turn and call.cache_read:
            return "prompt", ""
        return "unknown", ""


def _pause(before: Call, call: Call) -> float:
    return call.time - before.time if call.time and before.time else 0


def duration_in_words(seconds: float) -> str:
    """45 s, 12 min, 9 h 42 min, 3 days 2 h."""
    if round(seconds) < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"{plural(hours // 24, 'day')} {hours % 24} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def by_cause(rewrites: Iterable[Rewrite]) -> list[list[Rewrite]]:
    """A list for each cause, and each reason of an edit. The costliest comes first, among the lists and in each."""
    groups: dict[tuple[Cause, str], list[Rewrite]] = defaultdict(list)
    for rewrite in sorted(rewrites, key=lambda rewrite: (-rewrite.amount, -rewrite.size)):
        groups[rewrite.cause, rewrite.detail if rewrite.cause == "edit" else ""].append(rewrite)
    return sorted(groups.values(), key=lambda group: -sum(rewrite.amount for rewrite in group))


def cause_in_words(group: list[Rewrite]) -> str:
    """Of rewrites with one cause: `a pause of 9 h 42 min`, or `3 compactions`."""
    first = group[0]
    if first.cause == "pause":
        longest = duration_in_words(max(rewrite.pause for rewrite in group))
        return f"{len(group):,} pauses of up to {longest}" if len(group) > 1 else f"a pause of {longest}"
    one, several = _NAMES[first.cause]
    words = f"{len(group):,} {several}" if len(group) > 1 else one
    if first.detail and all(rewrite.detail == first.detail for rewrite in group):
        return f"{words} ({first.detail})"
    return words
