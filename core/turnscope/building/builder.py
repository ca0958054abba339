"""Builds a `Log` from events."""

from turnscope.building.context_events import ContextEvents
from turnscope.building.log_builder import Keep, LogBuilder
from turnscope.building.turn_events import TurnEvents
from turnscope.building.whole_events import WholeEvents
from turnscope.events.whole import WholeEvent
from turnscope.jsontypes import Json
from turnscope.model.event_list import stored_form
from turnscope.model.log import Log
from turnscope.store.pages import PageStore

_NOT_ABOUT_SUBAGENTS = ("action:complete", "context:call", "context:usage")
"""Most of a recording's bytes are in these events."""
_PLACEHOLDER: Json = {"type": "not kept"}
_PLACEHOLDER_WEIGHT = 10
_WEIGHT_WITHOUT_TEXT = 500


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
        self._whole_events = WholeEvents(self._turns) if whole_parts else None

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
        if context_handler is None:
            if self._whole_events:
                self._whole_events.notice(event)
            is_turn_event = log_builder.transcript.apply(event)
            if not is_turn_event:
                return
        log_builder.event += 1
        log_builder.line = line
        if self._keeps_events:
            if tag in self._unkept_tags:
                log_builder.events.append(_PLACEHOLDER, _PLACEHOLDER_WEIGHT)
            else:
                log_builder.events.append(event, weight)
            log_builder.outline.lines.append(line)
        if context_handler:
            context_handler(self._context, event)
        else:
            self._turns.record(event)

    def feed_whole(self, event: WholeEvent, line: int, weight: int) -> None:
        """Like `feed`. The event is used up."""
        if self._whole_events is None or not self._whole_events.is_ordinary(event):
            self.feed(event.to_json(), line, weight)
            return
        log_builder = self._log_builder
        log_builder.event += 1
        log_builder.line = line
        if not self._keeps_events:
            self._whole_events.record(event)
            return
        text_block = 0
        try:
            text_block = self._whole_events.record(event)
        finally:  # events are numbered, so even one that failed is kept
            log_builder.events.append(stored_form(event, text_block), _WEIGHT_WITHOUT_TEXT if text_block else weight)
            log_builder.outline.lines.append(line)

    @property
    def has_calls(self) -> bool:
        return bool(self._log_builder.prompt_state.calls)

    def snapshot(self) -> Log:
        return self._log_builder.snapshot()
