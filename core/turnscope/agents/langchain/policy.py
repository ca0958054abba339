"""`ContextEditingMiddleware` with `ClearToolUsesEdit`, and `SummarizationMiddleware`."""

from collections import deque

from pydantic import Field, PrivateAttr

from turnscope.model.log import Block
from turnscope.model.timeline import Timeline
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet
from turnscope.simulation.tool_clearing import DEFAULT_TRIGGER, ToolClearing
from turnscope.simulation.triggers import round_triggers

_PLACEHOLDER = "[cleared]"
_SWEPT_TAIL = 20_000


def _snippet(names: str, middleware: str) -> Snippet:
    return Snippet(
        agent="langchain",
        file="your agent's Python code",
        text=f"from langchain.agents.middleware import {names}\n\nmiddleware = [{middleware}]",
        version="1.7.1",
        how="Pass it as middleware to create_agent.",
    )


class ContextEditing(ToolClearing):
    """LangChain's context editing: once the whole history passes 100,000 tokens, old tool results are cleared.

    It edits a copy for each request, so from then on it clears at every call, and breaks the prompt cache each time.
    """

    name = "langchain_clear"
    title = "LangChain context editing"
    verb = "Have LangChain clear old tool results"

    clear_at_least: int = Field(
        0, ge=0, title="Stop at", description="Stop clearing once this many tokens have gone. 0 clears all that it may."
    )

    _old: deque[Block] = PrivateAttr(default_factory=deque)
    _freed: int = PrivateAttr(0)

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        return [cls(trigger=trigger) for trigger in round_triggers(recorded)]

    def before_call(self, context: Context) -> None:
        old = self._old
        old.extend(self.newly_old_results(context))
        if not self.is_due(context, context.size + self._freed):
            return
        while old and not 0 < self.clear_at_least <= self._freed:
            result = old.popleft()
            before = context.size
            if result.id in context.sent and context.shorten(result, _PLACEHOLDER, self.reason, "cleared"):
                if result.pair:
                    for media in context.results(context.block(result.pair))[1:]:
                        context.drop(media, self.reason)
                self.clear_input_of(context, result)
            self._freed += before - context.size

    def settings(self) -> Snippet | None:
        arguments = [f"trigger={self.trigger or DEFAULT_TRIGGER}", f"keep={self.keep}"]
        if self.clear_at_least:
            arguments.append(f"clear_at_least={self.clear_at_least}")
        if self.exclude_tools:
            arguments.append(f"exclude_tools={self.exclude_tools!r}")
        if self.clear_inputs:
            arguments.append("clear_tool_inputs=True")
        middleware = f"ContextEditingMiddleware(edits=[ClearToolUsesEdit({', '.join(arguments)})])"
        return _snippet("ClearToolUsesEdit, ContextEditingMiddleware", middleware)


class Summarization(SummaryPolicy):
    """LangChain's summarisation: from the trigger, a summary replaces all but the latest 20 messages."""

    name = "langchain_summarize"
    title = "LangChain summarisation"
    verb = "Have LangChain summarise"
    for_any_agent = True
    summary_tokens = 1_400
    summariser_reads_cache = False

    keep: int = Field(20, ge=1, title="Messages kept", description="This many latest messages stay.")
    keep_tokens: int = Field(0, ge=0, title="Tokens kept", description="In place of messages, keep this many tokens.")
    trim: int = Field(
        4_000, ge=0, title="Summariser's input", description="The summariser sees only this many tokens. 0 is all."
    )

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        """With the trim lifted. It is cheap only because it hides most of the history from the summariser."""
        changes = {"keep_tokens": _SWEPT_TAIL, "trim": 0}
        return [policy.model_copy(update=changes) for policy in super().sweep(recorded)]

    @property
    def tail_tokens(self) -> int:
        return self.keep_tokens

    @property
    def tail_messages(self) -> int:
        return 0 if self.keep_tokens else self.keep

    def summariser_prompt(self, size: int) -> int:
        return min(size, self.trim or size)

    def default_trigger(self, context: Context) -> float:
        return context.usable * context.setup.threshold

    def settings(self) -> Snippet | None:
        if not self.trigger:
            return None
        keep = f'("tokens", {self.keep_tokens})' if self.keep_tokens else f'("messages", {self.keep})'
        arguments = f'trigger=("tokens", {self.trigger}), keep={keep}, trim_tokens_to_summarize={self.trim or None}'
        return _snippet("SummarizationMiddleware", f"SummarizationMiddleware(model, {arguments})")
