"""Records that were written twice, in formats where the same record can also rightly come again."""

from turnscope.readers.base import Json
from turnscope.text import compact_json

REPEATED = "it repeats an earlier line, and is read once"


class Repeats:
    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._previous: int | None = None
        self._latest = ""

    def is_copy(self, record: Json, identified: bool = False, may_stutter: bool = False) -> bool:
        """A record equal to an earlier one is a copy if it has an id, follows that one, or goes back in time.

        Equal times alone prove nothing: a fork stamps all that it inherits with one.
        """
        mark, time = hash(compact_json(record)), record.get("timestamp") or ""
        follows = mark == self._previous and bool(time) and not may_stutter
        copy = mark in self._seen and (identified or follows or "" < time < self._latest)
        self._seen.add(mark)
        self._previous, self._latest = mark, max(time, self._latest)
        return copy
