"""Detects records that were written twice, in formats where an identical record can also be a real second event."""

import marshal
from typing import Any

from xxhash import xxh3_64_intdigest

from turnscope.jsontypes import Json

REPEATED = "it repeats an earlier line, and is read once"
_MARSHAL_WITHOUT_REFERENCES = 2
"""In this version of the format, equal values give equal bytes. It is written faster than JSON."""


def digest(value: Any) -> int:
    """Tells whether a JSON value comes again, without keeping it. Unlike `hash`, it is the same in every process."""
    return xxh3_64_intdigest(marshal.dumps(value, _MARSHAL_WITHOUT_REFERENCES))


class Repeats:
    """For records that have a time or an id."""

    def __init__(self) -> None:
        self._seen_hashes: set[int] = set()
        self._previous_hash: int | None = None
        self._latest_time = ""

    def is_copy(self, record: Json, identified: bool, time: str | None, may_stutter: bool = False) -> bool:
        """Whether a record equals an earlier one, and also has an id, directly follows it, or goes back in time.

        Equal times alone prove nothing, since a fork gives one time to everything that it inherits. `may_stutter` is
        for records that can rightly come twice in a row, such as streamed deltas.
        """
        record_hash = digest(record)
        time = time or ""
        directly_follows = record_hash == self._previous_hash and time != "" and not may_stutter
        goes_back_in_time = time != "" and time < self._latest_time
        is_copy = record_hash in self._seen_hashes and (identified or directly_follows or goes_back_in_time)
        self._seen_hashes.add(record_hash)
        self._previous_hash = record_hash
        self._latest_time = max(time, self._latest_time)
        return is_copy


class Replays:
    """For records with no time and no id. One that was seen before is held until a later one shows if it is a copy."""

    def __init__(self) -> None:
        self._seen_hashes: set[int] = set()
        self._held: list[Json] = []
        self._replaying = False

    def sift(self, record: Json, unique: bool, may_wait: bool) -> list[Json] | None:
        """The records to read now, or None if this one is a copy.

        A new record releases those that were held. A second sight of a `unique` record proves them all copies.
        """
        record_hash = digest(record)
        if record_hash not in self._seen_hashes or not may_wait:
            self._seen_hashes.add(record_hash)
            ready = [*self._held, record]
            self._held = []
            self._replaying = False
            return ready
        if unique or self._replaying:
            self._held = []
            self._replaying = True
            return None
        self._held.append(record)
        return []
