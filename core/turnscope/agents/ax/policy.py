"""Ax's `contextPolicy`: four presets at three budgets."""

from itertools import product
from typing import get_args

from pydantic import Field, PrivateAttr

from turnscope.agents.ax.policy_log import ActionLog, Budget, PresetName
from turnscope.model.timeline import Timeline
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import Snippet


class Ax(Strategy):
    """Ax's context policy: older steps are distilled or cut to a line, and over the budget a checkpoint covers them.

    In another agent's recording a step is a tool call with its result, and a token counts as four characters.
    """

    name = "ax"
    title = "Ax context policy"

    preset: PresetName = Field("checkpointed", title="Preset", description="full, checkpointed, adaptive or lean.")
    budget: Budget = Field(
        "balanced", title="Budget", description="compact, balanced or expanded: 12,000, 16,000 or 20,000 characters."
    )

    _log: ActionLog | None = PrivateAttr(None)

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        return [cls(preset=preset, budget=budget) for preset, budget in product(get_args(PresetName), get_args(Budget))]

    @property
    def change(self) -> str:
        return f"Use the {self.preset} preset with the {self.budget} budget"

    def settings(self) -> Snippet | None:
        return Snippet(
            agent="Ax",
            file="your agent's TypeScript code",
            text=f"const contextPolicy = {{ preset: '{self.preset}', budget: '{self.budget}' }} as const;",
            version="24.0.21",
            how="Pass it as contextPolicy in the options of agent(...).",
        )

    def before_call(self, context: Context) -> None:
        log = self._log
        if log is None:
            log = ActionLog(context, self.preset, self.budget)
            self._log = log
        log.follow()
        log.render()

    def why_unchanged(self, context: Context) -> str:
        return "no step with a recorded text was long, or old and unprotected, while the preset was at work"
