"""Event streams: Axle's, Ax's and our own, alone or mixed, bare or wrapped as `{"event": …}`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from turnscope.agents.ax.rankings import is_load
from turnscope.events.catalogue import AX_EVENTS, CONTEXT_EVENTS, TURN_EVENTS, check
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader

if TYPE_CHECKING:
    from turnscope.agents.ax.merge_events import EventMerger

_MOVES_A_TURN_ON = frozenset(
    {"turn:user", "turn:start", "turn:end", "part:start", "action:complete", "action:error", "context:call"}
)
_KNOWN_TAGS = frozenset({*TURN_EVENTS, *CONTEXT_EVENTS})
_TELLING_TAGS = _KNOWN_TAGS - {"error"}
"""`error` is too common a word to tell the format by."""


def _unwrapped(record: Json) -> Json:
    inner = record.get("event")
    return inner if isinstance(inner, dict) and record.get("type") != "action:child-event" else record


def _is_ax(event: Json) -> bool:
    """Whether it is one of Ax's seven events, a record of what the model loaded, or a turn payload (untagged)."""
    if "kind" in event:
        return isinstance(event["kind"], str) and (event["kind"] in AX_EVENTS or is_load(event))
    return "code" in event and "output" in event and "stage" in event


class StreamReader(Reader):
    name = "events"

    _ax: "EventMerger | None" = None
    _latest_turn_event: str | None = None
    """The type of the last event that moved a turn on."""
    _in_tokens = False

    @classmethod
    def recognises(cls, record: Json) -> bool:
        event = _unwrapped(record)
        tag = event.get("type")
        if tag == "error":
            return "turnId" in event
        return tag in _TELLING_TAGS or _is_ax(event)

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        return record.get("type") in _TELLING_TAGS or cls.recognises(record)

    def read(self, record: Json) -> Iterable[Json]:
        event = _unwrapped(record)
        tag = event.get("type")
        if not isinstance(tag, str) or tag not in _KNOWN_TAGS:
            if _is_ax(event):
                return self._merger().translate(event, self._latest_turn_event)
            return (event,)
        check(event)
        events = self._ax.pass_on(event, self._latest_turn_event) if self._ax else (event,)
        if tag in _MOVES_A_TURN_ON:
            self._latest_turn_event = tag
            if tag == "context:call" and (event.get("usage") or {}).get("prompt"):
                self._in_tokens = True
        return events

    def _merger(self) -> "EventMerger":
        if self._ax is None:
            from turnscope.agents.ax.merge_events import EventMerger

            self._ax = EventMerger(self._in_tokens)
        return self._ax
