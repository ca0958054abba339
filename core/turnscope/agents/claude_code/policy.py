"""Claude Code's automatic compaction, and the settings that change it."""

import json
from typing import Any

from pydantic import Field

from turnscope.model.log import Block
from turnscope.simulation.size_limits import SHELL_OUTPUT
from turnscope.simulation.summary_policy import CachingPolicy
from turnscope.simulation.terms import Snippet

_BUFFER = 33_000
"""Claude Code compacts this far below its window."""
_SMALLEST_WINDOW = 100_000
_LARGEST_WINDOW = 1_000_000
_DEFAULT_CAP = 30_000
_PREVIEW = 2_000
_OVERRIDE = " A window that /autocompact saved under modelSettings would override it."


class ClaudeCode(CachingPolicy):
    """Claude Code's own compaction: 33,000 tokens below its window, a summary replaces the whole conversation."""

    name = "claude_code"
    title = "Claude Code"
    summary_tokens = 4_200
    attached_tokens = 3_800
    lowest_trigger = _SMALLEST_WINDOW - _BUFFER
    setting_over_trigger = _BUFFER
    size_limits = (SHELL_OUTPUT,)

    shell_output: int = Field(
        _DEFAULT_CAP,
        ge=4_000,
        le=128_000,
        title="Shell output",
        description="Of shell output over this many characters, the model gets only a preview.",
    )

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return max(min(window, _LARGEST_WINDOW) - _BUFFER, window // 2)

    def cap_on(self, result: Block) -> int | None:
        return self.shell_output if self.shell_output < _DEFAULT_CAP and result.tool == "Bash" else None

    def capped(self, text: str, cap: int) -> str:
        return f"{text[:_PREVIEW]}\n[The whole output is in a file.]"

    def settings(self) -> Snippet | None:
        settings: dict[str, Any] = {}
        if self.trigger:
            window = self.trigger + _BUFFER
            if not _SMALLEST_WINDOW <= window <= _LARGEST_WINDOW:
                return None
            settings["autoCompactWindow"] = window
        if self.cache_lifetime:
            settings["promptCacheTtl"] = self.cache
        if self.shell_output != _DEFAULT_CAP:
            settings["bashOutputMaxChars"] = self.shell_output
        how = "Merge it into the file."
        if self.trigger:
            how += f" Claude Code compacts {_BUFFER:,} tokens below this window.{_OVERRIDE}"
        return Snippet(
            agent=self.title,
            file="~/.claude/settings.json",
            text=json.dumps(settings, indent=2),
            version="2.1.358",
            how=how,
        )
