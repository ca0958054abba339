"""Axon's recency window on its own."""

from pydantic import Field, PrivateAttr

from turnscope.agents.axon.message_view import MessageView
from turnscope.agents.axon.projection import DEFAULT_WINDOW
from turnscope.agents.axon.window_note import window_in_note
from turnscope.model.timeline import Timeline
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import Snippet


class Window(Strategy):
    """Keeps the newest messages whole, and sends a one-line breadcrumb for each older one, as Axon does.

    The latest user message and the latest assistant message always stay. A collapsed message loses its tool calls and
    their results. A reply that is only tool calls takes no slot and is never collapsed.
    """

    name = "window"
    title = "Axon window"

    blocks: int = Field(
        DEFAULT_WINDOW,
        ge=0,
        title="Blocks",
        description="How many of the newest messages stay whole. Each tool result counts as one. 0 keeps them all.",
    )

    _view: MessageView | None = PrivateAttr(None)

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        """The pruner's settings are not swept: as shipped, it saves nothing."""
        return [cls(blocks=blocks) for blocks in (10, 20, 30, 60, 120, 250)]

    @classmethod
    def as_recorded(cls, recorded: Timeline) -> Strategy | None:
        """The pruner ran beside it."""
        blocks = window_in_note(recorded.log.info.note or "")
        return None if blocks is None else cls(blocks=blocks)

    @property
    def change(self) -> str:
        return f"Keep the newest {self.blocks} messages whole"

    def settings(self) -> Snippet | None:
        if not self.blocks:  # Axon takes 0 for its default
            return None
        text = f"pruner:\n  window_blocks: {self.blocks}"
        return Snippet(agent="Axon", file="~/.config/axon/axon.yaml", text=text, version="6e565a4 (after 2.0.6)")

    def before_call(self, context: Context) -> None:
        view = self._view
        if view is None:
            view = MessageView(context, self.blocks)
            self._view = view
        view.follow()
        view.project()

    def why_unchanged(self, context: Context) -> str:
        if not self.blocks:
            return "a window of 0 blocks keeps everything"
        return f"no message that it may collapse was ever older than the newest {self.blocks}"
