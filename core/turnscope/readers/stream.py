"""Event streams: Axle's, Ax's and our own, alone or mixed, bare or wrapped as `{"event": …}`."""

from collections.abc import Iterable

from turnscope.events.catalogue import AX_EVENTS, CONTEXT_EVENTS, TURN_EVENTS, check
from turnscope.readers.base import Json, Reader


def _unwrapped(record: Json) -> Json:
    inner = record.get("event")
    return inner if isinstance(inner, dict) and record.get("type") != "action:child-event" else record


class StreamReader(Reader):
    name = "events"

    @classmethod
    def recognises(cls, record: Json) -> bool:
        event = _unwrapped(record)
        tag = event.get("type")
        if tag == "error":  # too common a word to tell by
            return "turnId" in event
        return tag in TURN_EVENTS or tag in CONTEXT_EVENTS or event.get("kind") in AX_EVENTS

    def read(self, record: Json) -> Iterable[Json]:
        event = _unwrapped(record)
        check(event)
        return (event,)
