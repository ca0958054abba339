"""The transcript as numbered rows. Each row can be rebuilt as it stood at any event, without replaying the rest."""

import copy
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal

from turnscope.jsontypes import Json
from turnscope.store.packed import Packed, PackedRow
from turnscope.transcript import Transcript

RowType = Literal["turn", "part", "block", "compaction", "note"]


class Row(PackedRow):
    """A turn's heading, one of its parts, or a `context:block`, `context:compaction` or `context:note` event."""

    type: RowType
    turn: int
    call: int
    event: int
    """The event that made it."""
    origin: int = -1
    """For a part: the event that made its turn."""
    slot: int = -1
    """For a part that came inside its turn: its position there."""
    block: int = 0
    result: int = 0
    compaction: int = 0
    """`block`, `result` and `compaction` are the ids of what the row shows; 0 where there is none."""
    subagent: bool = False
    """The row is a tool call that ran a subagent, which can be opened as a log of its own."""


class Outline:
    def __init__(self) -> None:
        self.events: Sequence[Json] = []
        self.lines = array("i")
        """The source line of each event."""
        self.rows: Sequence[Row] = []
        self.turn_events = array("i")
        """The event that starts each turn, counting user prompts."""
        self.call_events = array("i")
        self.error_events = array("i")
        # Parallel arrays, in event order: event `_touch_events[i]` made or changed row `_touch_rows[i]`.
        self._touch_events = array("i")
        self._touch_rows = array("i")

    def touch(self, event: int, row: int) -> None:
        """Record that an event made or changed a row."""
        self._touch_events.append(event)
        self._touch_rows.append(row)

    def snapshot(self, rows: list[Row], events: Sequence[Json]) -> "Outline":
        """A copy with these rows and events, which later events do not add to."""
        frozen = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, array):
                setattr(frozen, name, value[:])
        frozen.events = events
        frozen.rows = Packed(Row, rows)
        return frozen

    def call_at(self, event: int) -> int:
        """The latest call made by this event; 0 before the first."""
        return bisect_right(self.call_events, event)

    def turn_at(self, event: int) -> int:
        return bisect_right(self.turn_events, event)

    def rows_at(self, event: int) -> int:
        """How many rows exist once this event is folded in."""
        return bisect_right(self.rows, event, key=lambda row: row.event)

    def touched_by(self, event: int) -> list[int]:
        """The rows that an event made or changed."""
        start = bisect_left(self._touch_events, event)
        stop = bisect_right(self._touch_events, event)
        return self._touch_rows[start:stop].tolist()

    def events_of(self, row: int) -> list[int]:
        """The events that made or changed a row."""
        import numpy as np

        start = bisect_left(self._touch_events, self.rows[row].event)
        found = np.flatnonzero(np.frombuffer(self._touch_rows, np.intc)[start:] == row)
        return [self._touch_events[start + position] for position in found.tolist()]

    def fold(self, row: int, until: int | None = None) -> Json:
        """A row's content after event `until`, or after the last event.

        For a turn or a part that is Axle's JSON, a turn without its parts. For any other row it is our own event.
        """
        if self.rows[row].type in ("turn", "part"):
            return self._replay(row, until)
        return self._latest_version(row, until)

    def _latest_version(self, row: int, until: int | None) -> Json:
        """The event of a block, compaction or note. Only a note with an id is replaced by later events."""
        entry = self.rows[row]
        first = self.events[entry.event]
        if entry.type != "note" or first.get("id") is None:
            return first
        versions = [event for event in self.events_of(row) if until is None or event <= until]
        return self.events[max(versions, default=entry.event)]

    def _replay(self, row: int, until: int | None) -> Json:
        """Rebuild a turn or a part from just the events that concern it."""
        entry = self.rows[row]
        transcript = Transcript()
        if entry.type == "part" and entry.origin != entry.event:
            transcript.apply(self.events[entry.origin])
        transcript.apply(self.events[entry.event])
        created = transcript.touched
        if entry.type == "turn":
            node = created[0]
        elif entry.slot >= 0:
            node = created[1 + entry.slot]  # the turn comes first, then its parts
        else:
            node = created[-1]
        for event in self.events_of(row):
            if event > entry.event and (until is None or event <= until):
                transcript.apply(self.events[event])
        return node.dump() if entry.type == "part" else {**node.fields, "parts": []}

    def child_events(self, row: int) -> Iterator[tuple[int, Json]]:
        """The events of the subagent that is recorded inside a row, each with its source line."""
        entry = self.rows[row]
        for turn in self.fold(row, entry.event).get("detail", {}).get("children") or ():
            yield self.lines[entry.event], {"type": "turn:user", "turn": turn}
        for number in self.events_of(row):
            event = self.events[number]
            if event["type"] == "action:child-event":
                yield self.lines[number], event["event"]

    def child_paths(self, row: int) -> list[str]:
        """Where a subagent's own file may be, relative to the recording."""
        events = (self.events[number] for number in self.events_of(row))
        return [path for event in events if event["type"] == "context:subagent" for path in event["paths"]]

    def child_session(self, row: int) -> str | None:
        """The id of a subagent's own session in the same source."""
        events = (self.events[number] for number in self.events_of(row))
        return next((event.get("session") for event in events if event["type"] == "context:subagent"), None)
