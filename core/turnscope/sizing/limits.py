"""The limit of the context window, and where that figure comes from.

One model id can run with several windows, so the catalogue is asked last. In order, the limit is the user's, the
recording's, the one that the automatic compactions reveal, the provider's, and the catalogue's.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from turnscope.errors import StaleIndexError
from turnscope.model.limit import Limit
from turnscope.model.log import Compaction, Log
from turnscope.sizing.catalogue import listed_window

_CLAUDE_WINDOWS = (200_000, 1_000_000)
_COMMON_WINDOWS = (128_000, 200_000, 272_000, 400_000, 1_000_000)
_PROVIDER_WINDOWS = {"openai-codex": 272_000, "chatgpt": 272_000}
"""Providers that give a model less than its maker's API does."""
_GEMINI = re.compile(r"(^|/)gemini-\d")
_GEMINI_WINDOW = 1_048_576
"""What Gemini CLI takes for all of them. The catalogue lacks the window of several."""
_USUAL_TRIGGER = 0.7
"""Left to their defaults, agents compact beyond this share of the window."""
_LOWEST_TRIGGER = 0.5
"""A compaction below this share of a window says nothing of that window."""
_BEYOND_TRIGGER = 1.1
"""The last prompt before a compaction may lie about this far under the trigger."""
_WINDOWS = "listed windows"


class _Model(NamedTuple):
    name: str
    provider: str | None


@dataclass
class _Stretch:
    """Successive calls of one model, with no compaction between them."""

    first_call: int
    model: _Model
    peak: int = 0
    trigger: int = 0
    """The size at which an automatic compaction ended it, else 0."""


def find_limit(log: Log, peak: int, given: int | None = None) -> Limit | None:
    """None if nothing tells. `peak` stands in for the calls' sizes in a recording that reports none."""
    if given:
        return Limit(given, "user")
    if recorded := next((call.limit for call in reversed(log.calls) if call.limit), log.info.limit):
        return Limit(recorded, "recording")
    if log.info.unit != "tokens":
        return None
    stretches = _stretches(log, peak)
    limits = _limits_of(stretches, _listed_windows(log, stretches))
    known = [(stretch, limit) for stretch, limit in zip(stretches, limits, strict=True) if limit]
    if not known:
        return None
    _, of_largest_call = max(known, key=lambda pair: pair[0].peak)
    steps: list[tuple[int, int]] = []
    for stretch, limit in zip(stretches, limits, strict=True):
        size = limit.size if limit else 0
        if not steps or steps[-1][1] != size:
            steps.append((stretch.first_call, size))
    return of_largest_call._replace(steps=tuple(steps)) if len(steps) > 1 else of_largest_call


def compaction_trigger(log: Log) -> int | None:
    """The size at which the agent compacts: as the recording states it, else where it did so by itself."""
    if log.info.compact_at:
        return log.info.compact_at
    automatic = [compaction for compaction in log.compactions if compaction.automatic]
    if stated := [_trigger_of(log, compaction) for compaction in automatic if compaction.before]:
        return median_low(stated)
    # The last prompt before a compaction was still below the trigger, so the largest is the nearest.
    nearest = max((_trigger_of(log, compaction) for compaction in automatic), default=0)
    peak = max((call.prompt or 0 for call in log.calls), default=0)
    went_far_beyond = peak > nearest * _BEYOND_TRIGGER  # then something else set it off, such as a provider's error
    return None if went_far_beyond else nearest or None


def _trigger_of(log: Log, compaction: Compaction) -> int:
    """How full the context was at an automatic compaction. 0 for any other."""
    if not compaction.automatic:
        return 0
    last_prompt = log.call(compaction.call - 1).prompt if 1 < compaction.call <= len(log.calls) + 1 else None
    return max(compaction.before or 0, last_prompt or 0)


def _stretches(log: Log, peak: int) -> list[_Stretch]:
    info = log.info
    triggers = {compaction.call: _trigger_of(log, compaction) for compaction in log.compactions}
    stretches: list[_Stretch] = []
    for call in log.calls:
        model = (call.model or info.model or "", call.provider or info.provider)
        if not stretches or stretches[-1].model != model or call.number in triggers:
            stretches.append(_Stretch(first_call=call.number, model=_Model(*model)))
        stretch = stretches[-1]
        if call.prompt and call.prompt > stretch.peak:
            stretch.peak = call.prompt
        stretch.trigger = triggers.get(call.number + 1, 0)
    if not stretches:
        stretches.append(_Stretch(first_call=1, model=_Model(info.model or "", info.provider)))
    if not any(stretch.peak for stretch in stretches):
        for stretch in stretches:
            stretch.peak = peak
    return stretches


def _listed_windows(log: Log, stretches: list[_Stretch]) -> dict[_Model, int | None]:
    """Kept in the index, even as the recording grows, which spares the next process the catalogue's import."""
    models = {stretch.model for stretch in stretches if stretch.model.name}
    kept = log.index.load(_WINDOWS) if models and log.index else None
    if isinstance(kept, dict) and models <= kept.keys():
        return kept
    windows = {model: listed_window(*model) for model in models}
    if windows and log.index:
        with suppress(StaleIndexError):
            log.index.save(_WINDOWS, windows, lasting=True)
    return windows


def _limits_of(stretches: list[_Stretch], listed: dict[_Model, int | None]) -> list[Limit | None]:
    peaks: dict[_Model, int] = {}
    for stretch in stretches:
        peaks[stretch.model] = max(peaks.get(stretch.model, 0), stretch.peak)
    stated = {model: _stated_limit(model, listed.get(model), peak) for model, peak in peaks.items()}
    revealed = [_revealed_window(stretch, stated[stretch.model]) for stretch in stretches]

    # A revealed window holds until another is revealed, and the first also holds for the calls before it.
    windows: dict[_Model, int] = {}
    for stretch, window in zip(stretches, revealed, strict=True):
        if window:
            windows.setdefault(stretch.model, window)
    limits = []
    for stretch, window in zip(stretches, revealed, strict=True):
        if window:
            windows[stretch.model] = window
        if stretch.peak > windows.get(stretch.model, 0):  # none is revealed, or the session went on with a wider one
            windows.pop(stretch.model, None)
        held = windows.get(stretch.model)
        limits.append(Limit(held, "compactions") if held else stated[stretch.model])
    return limits


def _stated_limit(model: _Model, listed: int | None, peak: int) -> Limit | None:
    """The provider's window for a model, else the catalogue's. A call that exceeds one refutes it."""
    providers = (model.provider or "", model.name.partition("/")[0])
    capped = next((_PROVIDER_WINDOWS[name] for name in providers if name in _PROVIDER_WINDOWS), None)
    if capped and peak <= capped <= (listed or capped):
        return Limit(capped, "provider")
    if listed and peak <= listed:
        return Limit(listed, "catalogue")
    if not listed and _GEMINI.search(model.name) and peak <= _GEMINI_WINDOW:
        return Limit(_GEMINI_WINDOW, "provider")
    return None


def _revealed_window(stretch: _Stretch, stated: Limit | None) -> int | None:
    """The window that was nearly full when the agent compacted by itself at the end of this stretch."""
    if not stretch.trigger:
        return None
    if stated and stretch.trigger >= _USUAL_TRIGGER * stated.size:
        return stated.size
    usual = _CLAUDE_WINDOWS if "claude" in stretch.model.name.lower() else _COMMON_WINDOWS
    window = next((size for size in usual if size >= stretch.peak), None)
    if window is None or stretch.trigger < _LOWEST_TRIGGER * window:
        return None
    return min(window, stated.size) if stated else window
