"""Builds a `Log` from events."""

from typing import Any

from turnscope.context.draft import Draft, Keep
from turnscope.context.from_context import ContextEvents
from turnscope.context.from_turns import TurnEvents
from turnscope.context.log import Log
from turnscope.store.pages import PageStore

Json = dict[str, Any]


class Builder:
    """Takes checked events one at a time, and can give the log so far at any point."""

    def __init__(self, store: PageStore | None = None, keep: Keep = "everything") -> None:
        self._draft = Draft(store, keep)
        self._keeps_events = keep == "everything"
        context = ContextEvents(self._draft)
        self._handlers = context.handlers
        self._turns = TurnEvents(self._draft, context)

    def feed(self, event: Json, line: int = 0, weight: int = 500) -> None:
        """`weight` is about the event's size in bytes. An event that is neither sort is passed over."""
        draft = self._draft
        tag = event.get("type")
        if tag == "session:restore":
            for turn in self._turns.unseen(event.get("turns") or ()):
                self.feed({"type": "turn:user", "turn": turn}, line, weight)
            return
        handler = self._handlers.get(tag) if isinstance(tag, str) else None
        if handler is None and not draft.transcript.apply(event):
            return
        draft.event += 1
        draft.line = line
        if self._keeps_events:
            draft.outline.events.append(event, weight)
            draft.outline.lines.append(line)
        (handler or self._turns.follow)(event)

    def snapshot(self) -> Log:
        return self._draft.snapshot()
