"""The strategy that drops the oldest turns and steps, and actx's default chain, which ends with it."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from turnscope.agents.actx.clearing import Batch, ClearArguments, ClearResults, clear_result
from turnscope.agents.actx.manager import Chain, Compactor, Managed, Manager
from turnscope.agents.actx.turns import Step
from turnscope.model.log import Block
from turnscope.model.timeline import Timeline
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import Snippet
from turnscope.simulation.triggers import round_triggers


class Truncate(Managed):
    """From the threshold, drops the oldest turns, then the oldest steps of those left, until the target is met."""

    name = "truncate"
    title = "Truncate"
    keep_recent: int = Field(
        1, title="Keep turns", description="How many of the newest turns keep at least their prompt and last step."
    )

    def compactors(self, manager: Manager) -> Sequence[Compactor]:
        return [_Truncator(self, manager)]


class Actx(Managed):
    """actx's default chain: from the threshold, clears results, then arguments, then truncates to the target."""

    name = "actx"
    title = "actx default chain"
    is_chain = True
    keep_results: int = Field(3, title="Keep results", description="How many of the newest result messages stay.")
    min_result_bytes: int = Field(256, title="Minimum result bytes", description="Smaller results are not cleared.")
    keep_calls: int = Field(
        3, title="Keep calls", description="How many of the newest messages with tool calls keep their arguments."
    )
    min_argument_bytes: int = Field(
        1024, title="Minimum argument bytes", description="Smaller arguments are not cleared."
    )
    keep_turns: int = Field(
        1, title="Keep turns", description="How many of the newest turns keep at least their prompt and last step."
    )
    at_least: Batch = 0

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        return [cls(trigger=trigger) for trigger in round_triggers(recorded)]

    def settings(self) -> Snippet | None:
        """For the default chain at a trigger."""
        if not self.trigger or self.model_fields_set != {"trigger"}:
            return None
        window = f"actx.Window{{Limit: {round(self.trigger / 0.8)}, Threshold: 0.8, TargetRatio: 0.5}}"
        return Snippet(
            agent="actx",
            file="your agent's Go code",
            text=f"manager := actx.NewManager(actx.Config{{\n\tWindow: {window},\n}})",
            version="1.0.0",
            how="Keep the other fields of your Config. The limit need not be the model's own window.",
        )

    def compactors(self, manager: Manager) -> Sequence[Compactor]:
        members = (
            ClearResults(keep_recent=self.keep_results, min_bytes=self.min_result_bytes, at_least=self.at_least),
            ClearArguments(keep_recent=self.keep_calls, min_bytes=self.min_argument_bytes, at_least=self.at_least),
            Truncate(keep_recent=self.keep_turns),
        )
        return Chain(members=members).compactors(manager)


class _Truncator(Compactor):
    def __init__(self, settings: Truncate, manager: Manager) -> None:
        super().__init__(settings.name, manager)
        self._turns_to_keep = settings.keep_recent
        self._excess = 0

    def compact(self, target: int) -> None:
        self._excess = self.meter.messages() - target
        if self._excess <= 0:
            return
        self.turns.update()
        if not self.turns.turns:
            return
        mark = self.context.mark()
        signed_step = self._signed_step()
        removed = {"turns": self._remove_turns(), "steps": self._remove_steps(signed_step)}
        if self._excess > 0 and signed_step and signed_step is not self.turns.turns[-1].steps[-1]:
            for block in signed_step.blocks:
                if block.kind == "tool_result":
                    clear_result(self.meter, block, "its step must stay, but does not fit")
        first_block = next(iter(self.turns.turns[0]))
        start = self.context.place(first_block)
        counts = " and ".join(f"{count} earlier {noun}" for noun, count in removed.items() if count)
        if counts:
            note = f"[{counts} were removed to fit the context window]"
            self.turns.add_note("user", note, label="truncation note", fallback_place=start)
        elif self.context.mark() != mark:
            self.turns.gather_systems(start)

    def _signed_step(self) -> Step | None:
        """The step that must stay: while tools are running, providers want the turn's first signed reasoning back."""
        steps = self.turns.turns[-1].steps if self.turns.ends_with_result else []
        return next((step for step in steps if step.signed), None)

    def _remove(self, blocks: Iterable[Block], reason: str) -> bool:
        before = self.meter.raw()
        dropped_any = self.turns.remove(blocks, reason)
        self._excess -= self.meter.scaled(before - self.meter.raw())
        return dropped_any

    def _remove_turns(self) -> int:
        turns = self.turns.turns
        count = 0
        while self._excess > 0 and len(turns) > self._turns_to_keep:
            turn = turns.popleft()
            self.turns.with_steps.pop(turn, None)
            if self._remove(turn, "its turn was the oldest"):
                count += 1
        return count

    def _remove_steps(self, signed_step: Step | None) -> int:
        count = 0
        for turn in list(self.turns.with_steps):
            kept = []
            for step in turn.steps:
                if self._excess <= 0 or step is signed_step or step is turn.steps[-1]:
                    kept.append(step)
                elif self._remove(step.blocks, "its step was the oldest"):
                    count += 1
            turn.steps = kept
            if len(kept) == 1:
                del self.turns.with_steps[turn]
        return count

    def why_unchanged(self) -> str:
        pinned = ", or is pinned" if self.context.setup.pins else ""
        return f"all that it could drop is a system message, or the prompt or last step of a turn that it keeps{pinned}"
