"""Gemini CLI's automatic compression, and the settings that change it."""

import json
from itertools import groupby
from typing import Any

from pydantic import Field

from turnscope.model.log import Block
from turnscope.model.timeline import Timeline
from turnscope.simulation.size_limits import SHELL_OUTPUT
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet

_WINDOW = 1_048_576
"""What Gemini CLI takes the window to be, whatever limit the user gives us."""
_DEFAULT_CAP = 40_000


class GeminiCli(SummaryPolicy):
    """Gemini CLI's own compression: at half the window, a summary replaces the older 70 % of the conversation."""

    name = "gemini_cli"
    title = "Gemini CLI"
    summary_tokens = 2_000
    tail_share = 0.3
    # It sends the older 70 % twice, the second time from the cache. One uncached pass over it all costs about as much.
    summariser_reads_cache = False
    size_limits = (SHELL_OUTPUT,)

    shell_output: int = Field(
        _DEFAULT_CAP,
        ge=1_000,
        title="Shell output",
        description="Of shell output over this many characters, the model gets only the start and the end.",
    )

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return window // 2

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        """A turn in progress is never summarised, so a trigger that one turn alone would pass cannot be kept to."""
        longest_turn = 0
        for _, calls in groupby(recorded.log.calls, key=lambda call: call.turn):
            sizes = [int(recorded.sizes[call.number - 1]) for call in calls]
            longest_turn = max(longest_turn, max(sizes) - sizes[0])
        lowest = int(recorded.sizes[0]) + longest_turn
        return [policy for policy in super().sweep(recorded) if isinstance(policy, cls) and policy.trigger >= lowest]

    def cap_on(self, result: Block) -> int | None:
        return self.shell_output if self.shell_output < _DEFAULT_CAP and result.tool == "run_shell_command" else None

    def settings(self) -> Snippet | None:
        settings: dict[str, Any] = {}
        if self.trigger:
            if self.trigger > _WINDOW:
                return None
            settings["model"] = {"compressionThreshold": round(self.trigger / _WINDOW, 4)}
        if self.shell_output != _DEFAULT_CAP:
            settings["tools"] = {"truncateToolOutputThreshold": self.shell_output}
        return Snippet(
            agent=self.title,
            file="~/.gemini/settings.json",
            text=json.dumps(settings, indent=2),
            version="0.61.0",
            how="Merge it into the file. A turn in progress is never summarised.",
        )
