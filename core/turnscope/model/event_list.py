"""The events of a log as they are stored. A text that is also a block's is stored once, with the blocks' texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from turnscope.events.whole import WholeEvent, WholeResult, WholeText, WholeThinking, WholeToolCall
from turnscope.jsontypes import Json
from turnscope.store.pages import Paged, PagedSequence

_WHOLE_EVENTS = (WholeText, WholeThinking, WholeToolCall, WholeResult)
_NUMBERS: dict[type, int] = {kind: number for number, kind in enumerate(_WHOLE_EVENTS)}

StoredEvent = Json | tuple[int, int, tuple[Any, ...]]
"""JSON, or for a `WholeEvent`: the number of its class, the block that has its text (0 if none has), and its fields."""


def stored_form(event: WholeEvent, text_block: int) -> StoredEvent:
    """With a `text_block`, this takes the text out of the event."""
    if text_block:
        event.text = None
    return _NUMBERS[type(event)], text_block, structs.astuple(event)


@dataclass(eq=False)
class EventList(PagedSequence[Json]):
    stored: Paged[StoredEvent]
    texts: Paged[str | None]

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Json]:
        return map(self._as_json, self.stored)

    def _item(self, index: int) -> Json:
        return self._as_json(self.stored[index])

    def _as_json(self, stored: StoredEvent) -> Json:
        if isinstance(stored, dict):
            return stored
        class_number, text_block, fields = stored
        event = _WHOLE_EVENTS[class_number](*fields)
        if text_block:
            event.text = self.texts.as_appended(text_block - 1)
        return event.to_json()
