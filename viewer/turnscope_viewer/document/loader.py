"""Keeping one recording read: loading it in a worker, following it while it is written, and rebuilding its index."""

import time
import uuid

from PySide6.QtCore import QObject, QTimer, Signal

from turnscope.errors import StaleIndexError, TurnscopeError
from turnscope.loading.watch import Watch
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation.setup import Setup
from turnscope_viewer.document import loading_jobs
from turnscope_viewer.document.loading_jobs import LIVE_SECONDS, was_just_written
from turnscope_viewer.document.workers import Jobs

KEEP_SECONDS = 600
"""After a change, the resident worker stays ready for this long to read only what is added."""
_STAT_EVERY_MS = 200
_ASK_WORKER_EVERY_MS = 1000
_MOST_REBUILDS = 2
_REBUILDS_WITHIN_SECONDS = 60
"""An index that is lost more often than that, as under a very small cap, is given up: the log stays in memory."""


class Loader(QObject):
    loaded = Signal(object)
    """A session: an early part of the file, all of it, all of it with exact counts, or more of it."""
    changed = Signal()
    """`activity`, `fraction`, `live` or `error` did."""

    def __init__(self, origin: Origin, jobs: Jobs, parent: QObject, *, follow: bool) -> None:
        super().__init__(parent)
        self.origin = origin
        self.setup = Setup()
        self.activity = ""
        self.fraction = 0.0
        self.live = False
        self.error = ""
        self._jobs = jobs
        self._follow = follow
        self._session: Session | None = None
        self._watch = Watch()
        self._name = uuid.uuid4().hex
        """What the resident worker keeps this recording under."""
        self._kept_until: float | None = None
        self._live_until = 0.0
        self._looking_for_change = False
        self._use_index = True
        self._rebuilt_at: list[float] = []
        self._needs_rebuild = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.check)

    def start(self) -> None:
        """Read the recording, whether or not it has changed."""
        self.error = ""
        self._needs_rebuild = False
        self._release()
        self._watch = self._watch.forgetting_sources()
        self._looking_for_change = False
        # A file that is being written starts in the resident worker, which then need not read it a second time.
        self._update(resident=self._follow and was_just_written(self.origin) and self._jobs.resident_is_free)
        self._report("Reading")

    def stop(self) -> None:
        """What has been read so far stays."""
        self._jobs.cancel(self)
        self._timer.stop()
        self._release()
        self._live_until = 0
        self._report("")

    def check(self) -> None:
        """Read the recording again if it has changed. Anything slower than a `stat` is left to a worker."""
        if self._jobs.running(self):
            return
        if self._kept_until is not None and self._kept_until < time.monotonic():
            self._release()
        self._report("")
        if not self._watch.is_surely_current():
            self._looking_for_change = True
            self._update(resident=self._follow)

    def recover(self) -> None:
        """Rebuild the index if it has been cleared, evicted or found damaged."""
        self._needs_rebuild = self._needs_rebuild or self._index_is_lost()
        if self._needs_rebuild and not self._jobs.running(self):
            self._rebuild()

    def _index_is_lost(self) -> bool:
        index = self._session.log.index if self._session else None
        return index is not None and not index.exists

    def _rebuild(self) -> None:
        now = time.monotonic()
        self._rebuilt_at = [then for then in self._rebuilt_at if now - then < _REBUILDS_WITHIN_SECONDS]
        self._rebuilt_at.append(now)
        if len(self._rebuilt_at) > _MOST_REBUILDS:
            self._use_index = False
        self.start()

    def _update(self, *, resident: bool) -> None:
        if resident and self._kept_until is None:
            self._kept_until = time.monotonic() + KEEP_SECONDS
        self._jobs.run(
            self,
            loading_jobs.update,
            self.origin,
            self.setup,
            self._watch,
            self._use_index,
            self._name if resident else None,
            resident=resident,
            on_partial=self._receive,
            on_progress=self._progress,
            on_done=self._finish,
            on_error=self._fail,
        )

    def _release(self) -> None:
        if self._kept_until is not None:
            self._kept_until = None
            self._jobs.tell_resident(loading_jobs.release, self._name)

    def _report(self, activity: str, fraction: float = 0) -> None:
        live = time.monotonic() < self._live_until
        if (activity, fraction, live) != (self.activity, self.fraction, self.live):
            self.activity = activity
            self.fraction = fraction
            self.live = live
            self.changed.emit()

    def _receive(self, result: Session | Watch) -> None:
        if isinstance(result, Watch):
            self._watch = result
            return
        # The file was deleted on the way here, so this process cannot read the session's text.
        self._needs_rebuild = result.log.index is not None and not result.log.index.is_open
        if self._needs_rebuild:
            return
        if self._looking_for_change and self._follow:
            self._live_until = time.monotonic() + LIVE_SECONDS
            self._kept_until = time.monotonic() + KEEP_SECONDS
        self._session = result
        self._clear_error()
        self.loaded.emit(result)

    def _clear_error(self) -> None:
        if self.error:
            self.error = ""
            self.changed.emit()

    def _progress(self, fraction: float, text: str) -> None:
        if not self.live:
            self._report(text or "Reading", fraction)

    def _finish(self, _: None) -> None:
        self._report("")
        self._keep_looking()
        if self._needs_rebuild:
            self._rebuild()

    def _keep_looking(self) -> None:
        if self._follow:
            self._timer.start(_STAT_EVERY_MS if self._watch.stamp else _ASK_WORKER_EVERY_MS)

    def _fail(self, error: Exception) -> None:
        """A file that was good and is now emptied or torn keeps its last good state, and is read when it changes."""
        if isinstance(error, StaleIndexError) and self._use_index:
            self._rebuild()
            return
        self.error = str(error)
        self._report("")
        self.changed.emit()
        if isinstance(error, TurnscopeError):
            self._keep_looking()
        else:
            self._timer.stop()
            self._jobs.failed.emit(error)
