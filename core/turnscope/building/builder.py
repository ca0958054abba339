"""Builds a `Log` from events."""

from turnscope.building.context_events import ContextEvents
from turnscope.building.log_builder import Keep, LogBuilder
from turnscope.building.turn_events import TurnEvents
from turnscope.jsontypes import Json
from turnscope.model.log import Log
from turnscope.store.pages import PageStore

_NOT_ABOUT_SUBAGENTS = ("action:complete", "context:call", "context:usage")
"""Most of a recording's bytes are in these events."""
_PLACEHOLDER: Json = {"type": "not kept"}
_PLACEHOLDER_WEIGHT = 10


class Builder:
    """Takes checked events one at a time, and can give the log so far at any point."""

    def __init__(
        self,
        store: PageStore | None = None,
        keep: Keep = "everything",
        format: str = "events",
        *,
        whole_parts: bool = False,
    ) -> None:
        """With `whole_parts`, finished parts are dropped from memory: see `Reader.whole_parts`."""
        self._log_builder = LogBuilder(store, keep, format)
        self._keeps_events = keep in ("subagents", "everything")
        self._unkept_tags = _NOT_ABOUT_SUBAGENTS if keep == "subagents" else ()
        self._context = ContextEvents(self._log_builder)
        self._turns = TurnEvents(self._log_builder, self._context, forgets_finished_parts=whole_parts)

    def feed(self, event: Json, line: int = 0, weight: int = 500) -> None:
        """Add one event to the log, or ignore it if it is neither a turn event nor a `context:*` event.

        `line` is where it stands in the recording, and `weight` is its approximate size in bytes.
        """
        log_builder = self._log_builder
        tag = event.get("type")
        if tag == "session:restore":
            for turn in self._turns.unseen(event.get("turns") or ()):
                self.feed({"type": "turn:user", "turn": turn}, line, weight)
            return
        context_handler = ContextEvents.HANDLERS.get(tag) if isinstance(tag, str) else None
        if context_handler is None and not log_builder.transcript.apply(event):
            return
        log_builder.event += 1
        log_builder.line = line
        if self._keeps_events:
            if tag in self._unkept_tags:
                log_builder.outline.events.append(_PLACEHOLDER, _PLACEHOLDER_WEIGHT)
            else:
                log_builder.outline.events.append(event, weight)
            log_builder.outline.lines.append(line)
        if context_handler:
            context_handler(self._context, event)
        else:
            self._turns.record(event)

    @property
    def has_calls(self) -> bool:
        return bool(self._log_builder.prompt_state.calls)

    def snapshot(self) -> Log:
        return self._log_builder.snapshot()
