"""The edits `clear_tool_uses_20250919` and `compact_20260112` of Anthropic's Messages API."""

from typing import Any

from pydantic import Field, PrivateAttr, field_validator

from turnscope.analysis.cache_rules import last_provider
from turnscope.model.log import Log
from turnscope.model.timeline import Timeline
from turnscope.simulation.batch import Batch
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet
from turnscope.simulation.tool_clearing import DEFAULT_TRIGGER, ToolClearing
from turnscope.simulation.triggers import round_triggers

_PLACEHOLDER = "[Tool result cleared]"
_COMPACT_AT = 150_000
_LOWEST_COMPACT = 50_000


def _tokens(value: int) -> dict[str, Any]:
    return {"type": "input_tokens", "value": value}


def _snippet(beta: str, edit: dict[str, Any], advice: str = "") -> Snippet:
    lines = [
        "edit = {",
        *(f"    {key!r}: {value!r}," for key, value in edit.items()),
        "}",
        "options = {",
        f"    'betas': [{beta!r}],",
        "    'cache_control': {'type': 'ephemeral'},",
        "    'context_management': {'edits': [edit]},",
        "}",
    ]
    return Snippet(
        agent="anthropic",
        file="your agent's Python code",
        text="\n".join(lines),
        version="2.25.0",
        how=f"Pass **options to client.beta.messages.create.{advice}",
    )


class ClearToolUses(ToolClearing):
    """Anthropic's context editing: from 100,000 tokens, all but the latest tool results become a placeholder."""

    name = "anthropic_clear"
    title = "Anthropic context editing"
    verb = "Have Anthropic's API clear old tool results"

    clear_at_least: int = Field(
        0, ge=0, title="Minimum batch", description="Clear nothing unless this many tokens can go at once."
    )

    _batch: Batch = PrivateAttr(default_factory=Batch)

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        """With a minimum batch, or it would break the cache at every call once the rest has filled the window."""
        triggers = round_triggers(recorded) if last_provider(recorded.log) == "anthropic" else []
        return [cls(clear_at_least=trigger // 4, trigger=trigger) for trigger in triggers]

    def before_call(self, context: Context) -> None:
        batch = self._batch
        for result in self.newly_old_results(context):
            batch.add(context, result, _PLACEHOLDER)
        if self.is_due(context) and (batch.saving >= self.clear_at_least or context.forced):
            waiting = list(batch.waiting)
            batch.clear(context, self.clear_at_least, self.reason)
            for id in waiting:
                self.clear_input_of(context, context.block(id))

    def settings(self) -> Snippet | None:
        edit: dict[str, Any] = {
            "type": "clear_tool_uses_20250919",
            "trigger": _tokens(self.trigger or DEFAULT_TRIGGER),
            "keep": {"type": "tool_uses", "value": self.keep},
        }
        if self.clear_at_least:
            edit["clear_at_least"] = _tokens(self.clear_at_least)
        if self.exclude_tools:
            edit["exclude_tools"] = self.exclude_tools
        if self.clear_inputs:
            edit["clear_tool_inputs"] = True
        return _snippet("context-management-2025-06-27", edit)


class Compact(SummaryPolicy):
    """Anthropic's compaction: from 150,000 tokens, a summary replaces the whole conversation."""

    name = "anthropic_compact"
    title = "Anthropic compaction"
    verb = "Have Anthropic's API compact"
    for_any_agent = True
    lowest_trigger = _LOWEST_COMPACT

    @field_validator("trigger")
    @classmethod
    def _accepted_by_the_api(cls, trigger: int) -> int:
        if 0 < trigger < _LOWEST_COMPACT:
            raise ValueError(f"the API takes no trigger under {_LOWEST_COMPACT:,}")
        return trigger

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return _COMPACT_AT

    @classmethod
    def highest_trigger(cls, window: int) -> int:
        return window

    @classmethod
    def suits(cls, log: Log) -> bool:
        return last_provider(log) == "anthropic"

    def settings(self) -> Snippet | None:
        edit = {"type": "compact_20260112", "trigger": _tokens(self.trigger or _COMPACT_AT)}
        return _snippet("compact-2026-01-12", edit, " Append each response's whole content to the history.")
