"""Loading for a window: early results, exact counts afterwards, and following a file that is being written."""

import os
import time
from array import array
from contextlib import suppress
from dataclasses import replace

from turnscope import jobs
from turnscope.context.log import Log, Origin
from turnscope.errors import RecordingError
from turnscope.loading import opening
from turnscope.loading.reading import Reading
from turnscope.loading.subagents import descend
from turnscope.session import Session
from turnscope.store.fingerprint import Fingerprint, edge_digest
from turnscope.strategies.setup import Setup

POLL_SECONDS = 0.2
FIRST_ROWS_BYTES = 4_000_000
"""A file larger than this is shown once when a megabyte is in, so that there is something to look at."""


def has_changed(log: Log) -> bool:
    """Whether the file differs from when this log was read: one `stat`, cheap enough for a timer."""
    if log.origin is None or log.fingerprint is None:
        return False
    with suppress(OSError):
        status = os.stat(log.origin.path)
        return (status.st_size, status.st_mtime_ns) != log.fingerprint[:2]
    return False


def follow(origin: Origin, setup: Setup | None = None, linger: float = 0) -> Session:
    """A job. It publishes each session as it has it, with `recorded` computed, and returns the last.

    A session whose `log.fingerprint` is None is an early part of the file. If the file was written within the last
    `linger` seconds it is followed until it has been quiet for that long. After that, `has_changed` says when to
    start this job again.
    """
    follower = Follower(origin, setup)
    session = follower.refresh()
    while time.time() - follower.written < linger:
        time.sleep(POLL_SECONDS)
        jobs.progress(1.0, "Following")
        if follower.outdated():
            with suppress(RecordingError):  # emptied or gone for the moment; what was read stays
                session = follower.refresh()
    return session


class Follower:
    def __init__(self, origin: Origin, setup: Setup | None = None) -> None:
        self.origin, self.setup = origin, setup
        self.written = 0.0
        self._file = replace(origin, subagent=())
        self._reading: Reading | None = None
        self._seen: Fingerprint | None = None
        self._read_digest = ""
        self._session: Session | None = None

    def outdated(self) -> bool:
        with suppress(OSError):
            return Fingerprint.of(self.origin.path) != self._seen
        return False

    def refresh(self) -> Session:
        """Read what is new: the added lines if the file only grew, else all of it."""
        before, self._seen = self._seen, opening.fingerprint_of(self._file)
        self.written = time.time() if before else min(self._seen.modified / 1e9, time.time())
        grew = self._only_grew(before, self._seen)
        log = None if grew else opening.indexed_log(self._file, self._seen)
        if log is None:
            log = self._read(self._seen, grew)
        if (
            self._session
            and self._reading
            and self._reading.source.document
            and len(log.problems) > len(self._session.log.problems)
        ):
            return self._session  # a document that is being rewritten: the last good state stays
        log = descend(log, self.origin.subagent)
        known = self._known_counts(log) if grew else None
        if known is None:
            self._publish(log, None)
        if (counts := opening.token_counts(log, known)) is not None:
            self._publish(log, counts)
        assert self._session
        return self._session

    def _only_grew(self, before: Fingerprint | None, now: Fingerprint) -> bool:
        source = self._reading.source if self._reading and self._reading.reader else None
        if source is None or before is None or not source.resumable or now.size <= before.size:
            return False
        return edge_digest(self.origin.path, source.offset) == self._read_digest

    def _read(self, fingerprint: Fingerprint, grew: bool) -> Log:
        if not grew or self._reading is None:
            self._reading = opening.start_reading(self._file)
        reading = self._reading
        try:
            for pauses, _ in enumerate(reading.advance()):
                if pauses == 0 and fingerprint.size > FIRST_ROWS_BYTES and not (self._session or self.origin.subagent):
                    self._publish(reading.log(), None)
        except RecordingError:
            if reading.index:
                reading.index.delete()
            raise
        self._read_digest = edge_digest(self.origin.path, reading.source.offset)
        return opening.finish(reading, fingerprint)

    def _known_counts(self, log: Log) -> "array[int] | None":
        """The earlier counts, as far as the blocks have not changed."""
        if self._session is None or self._session.counts is None:
            return None
        same = zip(self._session.counts, self._sizes, log.blocks, strict=False)
        known = array("q")
        for count, size, block in same:
            if size != block.bytes:
                break
            known.append(count)
        return known

    def _publish(self, log: Log, counts: "array[int] | None") -> None:
        self._session = Session(log, counts, self.setup)
        self._sizes: list[int] = [block.bytes for block in log.blocks] if counts else []
        self._session.recorded  # noqa: B018 - computed here, so that the window need not
        jobs.publish(self._session)
