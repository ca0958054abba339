"""Codex's automatic compaction, and the settings that change it."""

from pydantic import Field, PrivateAttr

from turnscope.model.log import Block
from turnscope.simulation.context import Context
from turnscope.simulation.size_limits import SizeLimit
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet

_LOGGED_SHARE = 0.95
"""Of the model's window: the limit that Codex writes in its log."""
_TRIGGER_SHARE = 0.9
_TOOL_OUTPUT = 10_000
_BYTES_PER_TOKEN = 4


class _Reasoning:
    """The encrypted reasoning since the last compaction.

    To the reported size of the prompt, Codex adds all such reasoning from before the latest message of the user or of
    another agent. So it compacts while the prompt is still below its limit.
    """

    def __init__(self) -> None:
        self.earlier = 0
        self._total = 0
        self._compactions = 0

    def follow(self, context: Context) -> None:
        if len(context.compactions) != self._compactions:
            self._compactions = len(context.compactions)
            self._total = 0
            self.earlier = 0
        for block in context.entered:
            if block.kind == "thinking" and (block.opaque or block.signed):
                self._total += context.full_sizes[block.id]
            elif block.kind == "user":
                self.earlier = self._total


class Codex(SummaryPolicy):
    """Codex's own compaction: at 90 % of the model's window, a summary and the user's latest prompts are left."""

    name = "codex"
    title = "Codex"
    summary_tokens = 3_700
    prompt_tokens = 20_000
    size_limits = (SizeLimit("tool_output", (2_000, 4_000, 6_000), "Cap tool output at {:,} tokens"),)

    tool_output: int = Field(
        _TOOL_OUTPUT, ge=1, title="Tool output", description="A result over this many tokens loses its middle."
    )

    _reasoning: _Reasoning = PrivateAttr(default_factory=_Reasoning)

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return round(window / _LOGGED_SHARE * _TRIGGER_SHARE)

    def cap_on(self, result: Block) -> int | None:
        return self.tool_output * _BYTES_PER_TOKEN if self.tool_output < _TOOL_OUTPUT else None

    def before_call(self, context: Context) -> None:
        self._reasoning.follow(context)
        super().before_call(context)

    def is_due(self, context: Context, size: int | None = None) -> bool:
        """The default trigger is on Codex's own count. One that is given is a size of the prompt, as for any policy."""
        own_count = context.size + self._reasoning.earlier
        return super().is_due(context, size if self.trigger else own_count)

    def settings(self) -> Snippet | None:
        lines = []
        if self.trigger:
            lines.append(f"model_auto_compact_token_limit = {self.trigger}")
        if self.tool_output != _TOOL_OUTPUT:
            lines.append(f"tool_output_token_limit = {self.tool_output}")
        how = "Paste it above the first [table] of the file."
        if self.trigger:
            how += " Codex adds its earlier reasoning to the count, so it may compact a little below this."
        return Snippet(
            agent=self.title,
            file="~/.codex/config.toml",
            text="\n".join(lines),
            version="0.169.0",
            how=how,
        )
