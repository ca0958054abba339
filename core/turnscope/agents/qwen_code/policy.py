"""Qwen Code's automatic compression, and the settings that change it."""

import json
from typing import Any

from pydantic import Field

from turnscope.model.log import Block
from turnscope.simulation.size_limits import SHELL_OUTPUT
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet

_DEFAULT_SHARE = 0.85
_RESERVE = 33_000
"""Room for the summary, and a buffer. It decides the trigger in windows under 220,000 tokens."""
_DEFAULT_CAP = 25_000


class QwenCode(SummaryPolicy):
    """Qwen Code's own compression: at 85 % of the window at most, a summary replaces the whole conversation."""

    name = "qwen_code"
    title = "Qwen Code"
    attached_tokens = 4_000
    size_limits = (SHELL_OUTPUT,)

    shell_output: int = Field(
        _DEFAULT_CAP,
        ge=1_000,
        title="Shell output",
        description="Of shell output over this many characters, the model gets only the start and the end.",
    )

    @classmethod
    def trigger_in(cls, window: int) -> int:
        by_share = round(window * _DEFAULT_SHARE)
        return min(by_share, window - _RESERVE) if window > _RESERVE else by_share

    def cap_on(self, result: Block) -> int | None:
        return self.shell_output if self.shell_output < _DEFAULT_CAP and result.tool == "run_shell_command" else None

    def settings(self) -> Snippet | None:
        """The trigger is set as a share of the window, so it suits the recording's window only."""
        deployment = self.deployment
        settings: dict[str, Any] = {}
        how = "Merge it into the file."
        if self.trigger:
            if not deployment.window_is_known or self.trigger > deployment.window - _RESERVE:
                return None
            settings["context"] = {"autoCompactThreshold": round(self.trigger / deployment.window, 4)}
            how += f" The share suits a window of {deployment.window:,} tokens."
        if self.shell_output != _DEFAULT_CAP:
            settings["tools"] = {"truncateToolOutputThreshold": self.shell_output}
        return Snippet(
            agent=self.title,
            file="~/.qwen/settings.json",
            text=json.dumps(settings, indent=2),
            version="0.24.4",
            how=how,
        )
