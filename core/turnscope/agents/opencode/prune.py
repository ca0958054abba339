"""opencode 1's `prune` setting, which is off unless its user sets it."""

import json

from pydantic import Field, PrivateAttr

from turnscope.agents.opencode.history import CLEARED
from turnscope.agents.opencode.policy import SETTINGS_FILE, Opencode1
from turnscope.model.log import Block
from turnscope.model.timeline import Timeline
from turnscope.simulation.batch import clear_result
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import Snippet

_PROTECTED_TURNS = 2
_PROTECTED_TOOL = "skill"
_CHARS_PER_TOKEN = 4


class Prune(Strategy):
    """opencode 1's pruning: when a turn ends, old tool results become a placeholder if over 20,000 tokens can go.

    The latest two turns stay whole, and so do the 40,000 tokens of results before them. It counts four characters as a
    token, and spares skills and the errors of tools.
    """

    name = "opencode_prune"
    title = "opencode 1 pruning"
    adds_to_recorded = True

    keep: int = Field(
        40_000, ge=0, title="Tokens kept", description="This many tokens of results before the latest two turns stay."
    )
    min_batch: int = Field(20_000, ge=0, title="Minimum batch", description="Clear nothing unless more tokens can go.")

    _results: list[Block] = PrivateAttr(default_factory=list)
    """Those since the last prune, oldest first."""
    _turn: int = PrivateAttr(0)

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        return [cls()] if Opencode1.suits(recorded.log) else []

    @property
    def change(self) -> str:
        return "Prune old tool results"

    def settings(self) -> Snippet | None:
        """Its two sizes are fixed in opencode."""
        if self.model_dump(exclude_defaults=True):
            return None
        text = json.dumps({"compaction": {"prune": True}}, indent=2)
        return Snippet(Opencode1.title, SETTINGS_FILE, text, version="1.19.6", how="Merge it into the file.")

    def before_call(self, context: Context) -> None:
        self._results += filter(_may_be_pruned, context.entered)
        turn = context.log.call(context.call).turn
        if turn != self._turn:
            self._turn = turn
            self._prune(context, ended_turn=turn - 1)

    def _prune(self, context: Context, ended_turn: int) -> None:
        self._results = [result for result in self._results if _is_sent_with_text(context, result)]
        old = [result for result in self._results if result.turn <= ended_turn - _PROTECTED_TURNS]
        room = self.keep
        while old and _estimate(context, old[-1]) <= room:
            room -= _estimate(context, old.pop())
        if sum(_estimate(context, result) for result in old) <= self.min_batch:
            return
        reason = f"older than {_PROTECTED_TURNS} turns and {self.keep:,} more tokens of tool output"
        for result in old:
            clear_result(context, result, CLEARED, reason)
        del self._results[: len(old)]

    def why_unchanged(self, context: Context) -> str:
        return f"at the end of no turn could over {self.min_batch:,} tokens of old tool results go"


def _may_be_pruned(block: Block) -> bool:
    """To opencode, a shell command has completed whatever its exit code."""
    has_completed = not block.error or block.tool.lower() == "bash"
    return block.kind == "tool_result" and has_completed and block.tool != _PROTECTED_TOOL


def _is_sent_with_text(context: Context, result: Block) -> bool:
    return result.id in context.sent and context.state(result) != "cleared"


def _estimate(context: Context, result: Block) -> int:
    chars = result.chars if context.state(result) == "full" else len(context.text(result) or "")
    return round(chars / _CHARS_PER_TOKEN)
