"""Loading for a window: early results, exact counts afterwards, and following a recording that is being written.

No job waits for a change. The window holds a `Watch`, and starts `update` when that may be out of date. Those jobs
all go to one worker, which keeps a `Follower` for each live recording between them.
"""

from array import array
from dataclasses import replace
from weakref import WeakValueDictionary

from turnscope import jobs
from turnscope.errors import RecordingError
from turnscope.loading.indexed import indexed_log
from turnscope.loading.live_source import LiveSource
from turnscope.loading.reading import Reading, chosen_log
from turnscope.loading.source_choice import OpenSource, open_source
from turnscope.loading.subagents import subagent_log, subagent_origin
from turnscope.loading.watch import Pin, Watch, current_fingerprint, stamp_of
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation.setup import Setup
from turnscope.sizing.token_counts import Counted, token_counts
from turnscope.sources.json_file import JsonFile

FIRST_ROWS_BYTES = 4_000_000
"""A file larger than this is shown once when a megabyte is in, so that there is something to look at."""

_followers: dict[str, "Follower"] = {}
_live_sources: "WeakValueDictionary[tuple[Origin, bool], LiveSource]" = WeakValueDictionary()


def update(origin: Origin, setup: Setup, watch: Watch, use_index: bool = True, keep_as: str | None = None) -> None:
    """A job. If the recording has changed, it publishes each session as it has it, and then the new `Watch`.

    Each session has `recorded` computed. One whose `log.fingerprint` is None is an early part of the file.
    With `keep_as`, this process keeps what it has read under that name until `release`, to read only what is added.
    """
    if not watch.has_changed():
        return
    follower = _followers.get(keep_as or "") if watch.sources else None
    if follower is None:
        follower = Follower(origin, use_index=use_index, resumable=keep_as is not None)
    if keep_as:
        _followers[keep_as] = follower
    follower.setup = setup
    follower.watch = watch
    try:
        follower.refresh()
    except RecordingError:
        jobs.publish(follower.watch)
        raise
    jobs.publish(follower.watch)


def release(kept_as: str) -> None:
    """A job."""
    _followers.pop(kept_as, None)


class Follower:
    """Keeps one session, or one subagent of it, up to date."""

    def __init__(self, origin: Origin, *, use_index: bool = True, resumable: bool = True) -> None:
        self.origin = origin
        self.setup = Setup()
        self.watch = Watch()
        self._use_index = use_index
        self._resumable = resumable
        self._live_source: LiveSource | None = None
        self._session: Session | None = None
        self._counted_reading: Reading | None = None
        self._counted: Counted | None = None

    def refresh(self) -> Session | None:
        """Read what is new. Gives the newest session that this follower has published."""
        pin = self.watch.pin
        recording = replace(self.origin, session=pin.id if pin else self.origin.session, subagent=())
        stamp = stamp_of(recording.path)
        self.watch = replace(self.watch, sources={recording: None}, lookups=(), stamp=None)
        opened = open_source(recording)
        if not isinstance(opened.source, JsonFile):
            recording = replace(recording, session=opened.listed_session)
        self.watch = replace(self.watch, sources={recording: opened.fingerprint})

        log, reading = self._read(opened)
        is_half_rewritten = self._is_half_rewritten(log, reading)
        problems = self.watch.problems if is_half_rewritten else len(log.problems)
        self.watch = replace(self.watch, pin=Pin.of(log), lookups=tuple(log.lookups), problems=problems)
        log = self._descend(log)
        if isinstance(opened.source, JsonFile) and len(self.watch.sources) == 1 and not self.watch.lookups:
            self.watch = replace(self.watch, stamp=stamp)
        if not is_half_rewritten:
            self._publish_with_counts(log, reading if len(self.watch.sources) == 1 else None)
        return self._session

    def _read(self, opened: OpenSource) -> tuple[Log, Reading | None]:
        """The session's log, and the reading that made it unless it came from the index."""
        live_source = self._source_for(opened)
        self._live_source = live_source
        if self._use_index and (log := self._indexed(opened, live_source)):
            return log, None
        is_first_sight = not (self.watch.pin or self.origin.subagent or self.origin.session)
        wants_early_rows = is_first_sight and opened.fingerprint.size > FIRST_ROWS_BYTES

        def show_early_rows(reading: Reading) -> None:
            nonlocal wants_early_rows
            if wants_early_rows and not reading.resumed_at:
                wants_early_rows = False
                self._publish(reading.log(), None)

        logs = live_source.logs(opened, on_pause=show_early_rows)
        if self.watch.pin:
            opened = opened._replace(origin=replace(opened.origin, session=self.watch.pin.among(logs[0].sessions)))
        return chosen_log(logs, opened), live_source.reading

    def _source_for(self, opened: OpenSource) -> LiveSource:
        if not self._resumable:
            return LiveSource(use_index=self._use_index)
        key = (replace(opened.origin, session=opened.listed_session), self._use_index)
        return _live_sources.setdefault(key, LiveSource(use_index=self._use_index))

    def _indexed(self, opened: OpenSource, live_source: LiveSource) -> Log | None:
        """A reading that is under way is preferred, unless another process has replaced its index."""
        reading = live_source.reading
        if reading and reading.index and reading.index.exists:
            return None
        try:
            return indexed_log(opened)
        except RecordingError:
            if self.watch.pin:  # the session may go by another id now, which reading the file settles
                return None
            raise

    def _is_half_rewritten(self, log: Log, reading: Reading | None) -> bool:
        """A JSON document is rewritten whole, so new problems mean that its writer has not finished."""
        is_document = reading is not None and isinstance(reading.source, JsonFile) and reading.source.document
        return is_document and self.watch.problems is not None and len(log.problems) > self.watch.problems

    def _descend(self, log: Log) -> Log:
        """The log of the origin's subagent. Each log on the way that is stored apart is watched too."""
        for row in self.origin.subagent:
            stored = subagent_origin(log, row) if 0 <= row < len(log.outline.rows) else None
            if stored:
                self.watch = replace(self.watch, sources={**self.watch.sources, stored: current_fingerprint(stored)})
            log = subagent_log(log, row, index=self._use_index)
            self.watch = replace(self.watch, lookups=(*self.watch.lookups, *log.lookups))
        return log

    def _publish_with_counts(self, log: Log, reading: Reading | None) -> None:
        """Counting a whole log takes a while, so it is first published without counts."""
        has_only_grown = reading is not None and reading is self._counted_reading
        earlier = self._counted if has_only_grown else None
        if earlier is None:
            self._publish(log, None)
        counts = token_counts(log, earlier)
        if counts is not None or earlier is not None:
            self._publish(log, counts)
        self._counted_reading = reading
        self._counted = Counted.of(log, counts) if counts else None

    def _publish(self, log: Log, counts: "array[int] | None") -> None:
        self._session = Session(log, counts, self.setup)
        self._session.recorded  # noqa: B018 - computed here, so that the window need not
        jobs.publish(self._session)
