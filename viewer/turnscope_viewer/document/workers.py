"""The core's job runner, driven by Qt's event loop."""

from collections.abc import Callable, Hashable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from turnscope.jobs import Job, Runner

_POLL_MS = 8


class Workers(QObject):
    """The window's worker processes. With an inline runner, jobs run in a later turn of the event loop instead."""

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.runner = runner
        self._timer = QTimer(self, interval=0 if runner.inline else _POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self.runner.busy

    def submit(self, function: Callable[..., Any], *arguments: Any, **callbacks: Any) -> Job:
        job = self.runner.submit(function, *arguments, **callbacks)
        if not self._timer.isActive():
            self._timer.start()
        return job

    def close(self) -> None:
        self._timer.stop()
        self.runner.close()

    def _poll(self) -> None:
        self.runner.poll()
        if not self.runner.busy:
            self._timer.stop()


class Jobs(QObject):
    """The jobs of one owner, by key. A new request replaces the one before it with the same key."""

    failed = Signal(object)
    """The exception of a job that had no `on_error`."""

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self._workers = workers
        self._jobs: dict[Hashable, Job] = {}

    def run(
        self,
        key: Hashable,
        function: Callable[..., Any],
        *arguments: Any,
        resident: bool = False,
        on_done: Callable[[Any], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
        on_progress: Callable[[float, str], object] | None = None,
        on_partial: Callable[[Any], object] | None = None,
    ) -> None:
        """Call a module-level function in a worker. The callbacks come later, in the window's thread."""
        self.cancel(key)
        self._jobs = {other: job for other, job in self._jobs.items() if job.active}
        self._jobs[key] = self._workers.submit(
            function,
            *arguments,
            resident=resident,
            on_done=on_done,
            on_error=on_error or self.failed.emit,
            on_progress=on_progress,
            on_partial=on_partial,
        )

    @property
    def inline(self) -> bool:
        """Whether jobs run in the window's thread, as for a screenshot. Then nothing need be cut into short steps."""
        return self._workers.runner.inline

    @property
    def resident_is_free(self) -> bool:
        return self._workers.runner.resident_is_free

    def tell_resident(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Call a function in the resident worker, if there is one. It is not cancelled with this owner's jobs."""
        if self._workers.runner.has_resident:
            self._workers.submit(function, *arguments, resident=True)

    def running(self, key: Hashable) -> bool:
        return key in self._jobs and self._jobs[key].active

    def cancel(self, key: Hashable) -> None:
        if job := self._jobs.pop(key, None):
            job.cancel()

    def cancel_all(self) -> None:
        for key in list(self._jobs):
            self.cancel(key)
