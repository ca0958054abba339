"""opencode's automatic compaction. Versions 1 and 2 are both in use, and have different rules and settings."""

import json
from typing import Any

from pydantic import Field

from turnscope.model.log import Block, Log
from turnscope.simulation.size_limits import KEPT_TAIL, SizeLimit
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet

SETTINGS_FILE = "~/.config/opencode/opencode.json"
_KEEP = 15_000
_DEFAULT_CAP = 51_200

_OUTPUT = 32_000
"""Version 1 asks for at most this many tokens of output, and keeps that much of the window free."""
_RESERVED = 20_000
"""Where a model has an input limit, version 1 keeps this much of it free instead."""

_BUFFER_SHARE = 0.15
_SMALLEST_BUFFER = 16_000
_FLAT_TAIL = 800
"""What version 2's tail comes to once it is flat text with the tool outputs shortened."""


def _is_version_2(log: Log) -> bool:
    return log.info.agent_version == "2"


class Opencode1(SummaryPolicy):
    """opencode 1's own compaction: 32,000 tokens below the window, a summary replaces all but the latest messages."""

    name = "opencode1"
    title = "opencode 1"
    summariser_reads_cache = False
    size_limits = (KEPT_TAIL, SizeLimit("tool_output", (8_000, 16_000, 32_000), "Cap tool output at {:,} bytes"))

    keep: int = Field(_KEEP, ge=0, title="Kept tail", description="This many tokens of the latest messages stay.")
    tool_output: int = Field(
        _DEFAULT_CAP, ge=1, title="Tool output", description="The model gets only this many bytes of a longer result."
    )

    @classmethod
    def suits(cls, log: Log) -> bool:
        return not _is_version_2(log)

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return max(window - _OUTPUT, window // 2)

    @property
    def tail_tokens(self) -> int:
        return self.keep

    def cap_on(self, result: Block) -> int | None:
        return self.tool_output if self.tool_output < _DEFAULT_CAP else None

    def capped(self, text: str, cap: int) -> str:
        return f"{text[:cap]}\n[The whole output is in a file.]"

    def settings(self) -> Snippet | None:
        """`reserved` is ignored unless the model has an input limit, so the trigger is set as that limit."""
        deployment = self.deployment
        settings: dict[str, Any] = {"compaction": {"preserve_recent_tokens": self.keep}}
        if self.tool_output != _DEFAULT_CAP:
            settings["tool_output"] = {"max_bytes": self.tool_output}
        how = "Merge it into the file."
        if self.trigger:
            input_limit = self.trigger + _RESERVED
            if not (deployment.provider and deployment.model and deployment.window_is_known):
                return None
            if input_limit > deployment.window:
                return None
            limit = {"context": deployment.window, "input": input_limit, "output": _OUTPUT}
            settings["compaction"]["reserved"] = _RESERVED
            settings["provider"] = {deployment.provider: {"models": {deployment.model: {"limit": limit}}}}
            how += f" If the model writes fewer than {_OUTPUT:,} tokens at most, put its own number in `output`."
        return Snippet(self.title, SETTINGS_FILE, json.dumps(settings, indent=2), version="1.19.6", how=how)


class Opencode2(SummaryPolicy):
    """opencode 2's own compaction: at 85 % of the window, a summary and a short tail replace the conversation."""

    name = "opencode2"
    title = "opencode 2"
    attached_tokens = _FLAT_TAIL

    @classmethod
    def suits(cls, log: Log) -> bool:
        return _is_version_2(log)

    @classmethod
    def trigger_in(cls, window: int) -> int:
        buffer = max(round(window * _BUFFER_SHARE), _SMALLEST_BUFFER)
        return max(window - buffer, window // 2)

    def settings(self) -> Snippet | None:
        """The buffer is the room kept free, so it suits the recording's window only."""
        deployment = self.deployment
        if not self.trigger:
            return Snippet(
                self.title, SETTINGS_FILE, json.dumps({"compaction": {"auto": True}}, indent=2), version="2.2.5"
            )
        if not deployment.window_is_known or self.trigger >= deployment.window:
            return None
        return Snippet(
            agent=self.title,
            file=SETTINGS_FILE,
            text=json.dumps({"compaction": {"buffer": deployment.window - self.trigger}}, indent=2),
            version="2.2.5",
            how=f"Merge it into the file. The buffer suits a window of {deployment.window:,} tokens.",
        )
