"""The rules of each provider's prompt cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.model.log import Log
from turnscope.model.timeline import Ints

LOOKBACK = 20
"""Anthropic's cache looks this many blocks back from a breakpoint for a prompt that it has stored."""


class CacheRule(NamedTuple):
    looks_back: bool = False
    """Whether it finds only whole earlier prompts that end within `LOOKBACK` blocks. Otherwise any prefix will do."""
    minimum: int = 0
    """A shorter prefix is not cached."""
    step: int = 1
    """Reads are multiples of this."""


_IDEAL = CacheRule()
_OPENAI = CacheRule(minimum=1024, step=128)
_CLAUDE_MINIMUMS = {"opus-5": 512, "fable-5": 512, "haiku-4-5": 4096, "opus-4-5": 4096, "opus-4-6": 4096}


def provider_of(model: str | None) -> str:
    """Whose cache and API serve a model, whatever gateway is in between: `anthropic`, `openai`, or empty."""
    name = (model or "").lower().rpartition("/")[2]
    if "claude" in name:
        return "anthropic"
    return "openai" if name.startswith(("gpt-", "o1", "o3", "o4", "codex-")) and "oss" not in name else ""


def last_provider(log: Log) -> str:
    """Of the model that a recording ended with."""
    return provider_of((log.calls[-1].model if log.calls else None) or log.info.model)


def cache_rule(model: str | None) -> CacheRule:
    provider = provider_of(model)
    if provider == "anthropic":
        name = (model or "").lower().replace(".", "-")
        minimum = next((size for part, size in _CLAUDE_MINIMUMS.items() if part in name), 1024)
        return CacheRule(looks_back=True, minimum=minimum)
    return _OPENAI if provider == "openai" else _IDEAL


class CacheRules(NamedTuple):
    """The `CacheRule` of each call."""

    looks_back: NDArray[np.bool_]
    minimum: Ints
    step: Ints

    @classmethod
    def of(cls, log: Log) -> "CacheRules":
        models = [call.model or log.info.model for call in log.calls]
        rules = {model: cache_rule(model) for model in set(models)}
        table = np.array([rules[model] for model in models], np.int64).reshape(-1, 3)
        if log.info.unit == "chars":
            table[:, 1:] = _IDEAL[1:]
        return cls(looks_back=table[:, 0] > 0, minimum=table[:, 1], step=table[:, 2])

    def readable(self, prefix: Ints) -> Ints:
        """What the cache gives of prefixes that it holds."""
        return np.where(prefix < self.minimum, 0, prefix - prefix % self.step)
