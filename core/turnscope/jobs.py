"""The one door to background work: worker processes with progress and cancel.

A job is a module-level function with picklable arguments. It may call `progress` and `publish`, which do nothing
outside a job, and it must call one of them now and then to be cancelled gently. A thread would not do: parsing in one
stalls a window for up to 840 ms.
"""

import os
import pickle
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from turnscope.errors import TurnscopeError

GRACE = 0.25
"""Seconds that a cancelled job has to stop by itself, which keeps its worker warm, before it is killed."""
PROGRESS_INTERVAL = 0.05
"""The least time between two reports of a job's progress, in seconds."""
LONG_JOB = 1.0
"""A worker takes about half as long to start. So once each core has one, a job waits its turn, unless every running
job is older than this."""
_LONG_PICKLING = 0.02
"""After a message that took this long to send or to read, the next waits for a later `poll`, so that a window can
paint between."""

_channel: Callable[[str, Any], None] | None = None
_last_progress = 0.0


class Cancelled(BaseException):
    """Unwinds a cancelled job. Not an Exception, so that no handler inside the job swallows it."""


class JobError(Exception):
    """A job failed for a reason that is not the user's input."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message, details)
        self.message = message
        self.details = details

    def __str__(self) -> str:
        return self.message


def progress(fraction: float, text: str = "") -> None:
    """Report a job's progress, from 0 to 1. This is also where a cancelled job stops."""
    global _last_progress
    if _channel and time.monotonic() - _last_progress >= PROGRESS_INTERVAL:
        _last_progress = time.monotonic()
        _channel("progress", (fraction, text))


def publish(value: Any) -> None:
    """Hand over a result while the job goes on."""
    if _channel:
        _channel("partial", (value,))


def _perform(task: Callable[[], Any], channel: Callable[[str, Any], None]) -> tuple[str, Any]:
    """Run a task with `progress` and `publish` sent to the channel. Returns the kind and values of its outcome."""
    global _channel
    outer = _channel
    _channel = channel
    try:
        return "done", (task(),)
    except Cancelled:
        return "cancelled", ()
    except TurnscopeError as error:
        return "error", (error,)
    except Exception as error:
        return "error", (JobError(f"{type(error).__name__}: {error}", traceback.format_exc()),)
    finally:
        _channel = outer


def _serve(pipe: Any, preload: tuple[str, ...]) -> None:
    """The main loop of a worker process. An empty message cancels the running job."""
    import importlib
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # With fewer cores than processes, the window comes first.
    tasks: SimpleQueue[tuple[bytes, threading.Event]] = SimpleQueue()

    def listen() -> None:
        cancelled = threading.Event()
        with suppress(EOFError, OSError):
            while True:
                if message := pipe.recv_bytes():
                    cancelled = threading.Event()
                    tasks.put((message, cancelled))
                else:
                    cancelled.set()
        os._exit(0)  # the parent is gone

    def channel(kind: str, values: Any) -> None:
        if cancelled.is_set():
            raise Cancelled
        pipe.send((kind, values))

    def task() -> Any:
        function, arguments = pickle.loads(message)
        return function(*arguments)

    threading.Thread(target=listen, daemon=True).start()
    for module in preload:
        importlib.import_module(module)
    while True:
        message, cancelled = tasks.get()
        pipe.send(_perform(task, channel))


@dataclass(eq=False)
class Job:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    callbacks: dict[str, Callable[..., None] | None]
    resident: bool = False
    cancelled_at: float | None = None
    finished: bool = False

    def cancel(self) -> None:
        """No callback is called after this."""
        self.cancelled_at = self.cancelled_at or time.monotonic()

    @property
    def active(self) -> bool:
        return not (self.finished or self.cancelled_at)

    def _notify(self, kind: str, values: Any) -> None:
        self.finished = kind in ("done", "error", "cancelled")
        if not self.cancelled_at and (callback := self.callbacks.get(kind)):
            callback(*values)


class _Worker:
    """Threads do the waiting on the pipe, so that the owner never blocks."""

    def __init__(self, inbox: "SimpleQueue[tuple[_Worker, bytes]]", preload: tuple[str, ...]) -> None:
        from multiprocessing import get_context

        context = get_context("spawn")
        self.pipe, worker_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(worker_end, preload), name="turnscope worker")
        self.process.start()
        worker_end.close()
        self.job: Job | None = None
        self.assigned_at = 0.0
        self.told_to_stop = False
        self.outbox: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._send, daemon=True).start()
        threading.Thread(target=self._receive, args=(inbox,), daemon=True).start()

    def _send(self) -> None:
        with suppress(OSError):
            while (message := self.outbox.get()) is not None:
                self.pipe.send_bytes(message)

    def _receive(self, inbox: "SimpleQueue[tuple[_Worker, bytes]]") -> None:
        with suppress(EOFError, OSError):
            while True:
                inbox.put((self, self.pipe.recv_bytes()))
        inbox.put((self, b""))

    def kill(self) -> None:
        self.outbox.put(None)
        self.process.kill()
        self.process.join()


@dataclass(eq=False)
class Runner:
    """Runs jobs in up to `workers` processes, or `inline` in the caller's. Callbacks run inside `poll`.

    Resident jobs have one further worker to themselves, and run there one after another. So they can keep things in
    its memory for the next, and however many there are, they hold up no other job.
    """

    workers: int = 6
    inline: bool = False
    preload: tuple[str, ...] = ()
    """Modules that a new worker imports while it waits."""
    _waiting: deque[Job] = field(default_factory=deque)
    _pool: list[_Worker] = field(default_factory=list)
    _inbox: SimpleQueue[tuple[_Worker, bytes]] = field(default_factory=SimpleQueue)
    _resident: _Worker | None = None
    _paused_until: float = 0.0
    _started_ahead: Job | None = None

    def submit(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        resident: bool = False,
        on_done: Callable[[Any], None] | None = None,
        on_error: Callable[[Exception], None] | None = None,
        on_progress: Callable[[float, str], None] | None = None,
        on_partial: Callable[[Any], None] | None = None,
    ) -> Job:
        """`on_error` gets a TurnscopeError for bad input, and a JobError for anything else."""
        callbacks = {"done": on_done, "error": on_error, "progress": on_progress, "partial": on_partial}
        ahead = self._started_ahead
        if ahead and (ahead.function, ahead.arguments, ahead.resident) == (function, arguments, resident):
            self._started_ahead = None
            ahead.callbacks = callbacks
            return ahead
        job = Job(function, arguments, callbacks, resident=resident)
        self._waiting.append(job)
        if not self.inline:
            self._dispatch()
        return job

    def start_ahead(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Start a job whose owner is not there yet. Until the next `poll`, a `submit` of the same call adopts it."""
        self._started_ahead = self.submit(function, *arguments)

    @property
    def busy(self) -> bool:
        return bool(self._waiting) or any(worker.job for worker in self._pool)

    @property
    def has_resident(self) -> bool:
        return self._resident in self._pool

    @property
    def resident_is_free(self) -> bool:
        """Whether a resident job would start at once."""
        jobs = [*self._waiting, *(worker.job for worker in self._pool)]
        return not any(job and job.resident for job in jobs)

    def warm(self) -> None:
        """Have a worker ready for the next job."""
        shared = self._shared_workers()
        if not self.inline and len(shared) < self.workers and all(worker.job for worker in shared):
            self._start_worker()

    def poll(self, timeout: float = 0) -> None:
        """Deliver what has arrived, waiting up to `timeout` for the first of it."""
        if self._started_ahead:
            self._started_ahead.cancel()
            self._started_ahead = None
        if self.inline and self._waiting:
            self._run_inline(self._waiting.popleft())
        with suppress(Empty):
            self._deliver(*self._inbox.get(timeout=timeout))
            for _ in range(self._inbox.qsize()):
                if self._is_paused():
                    break
                self._deliver(*self._inbox.get_nowait())
        self._stop_cancelled()
        self._dispatch()

    def close(self) -> None:
        """End every job and worker at once."""
        for job in [*self._waiting, *(worker.job for worker in self._pool if worker.job)]:
            job.cancel()
        self._waiting.clear()
        while self._pool:
            self._pool.pop().kill()

    def _start_worker(self) -> _Worker:
        import atexit

        self._pool.append(_Worker(self._inbox, self.preload))
        atexit.unregister(self.close)
        atexit.register(self.close)  # after multiprocessing's own, so that it runs before that waits for the workers
        return self._pool[-1]

    def _run_inline(self, job: Job) -> None:
        def channel(kind: str, values: Any) -> None:
            job._notify(kind, values)
            if job.cancelled_at:
                raise Cancelled

        if job.active:
            job._notify(*_perform(lambda: job.function(*job.arguments), channel))

    def _dispatch(self) -> None:
        if self.inline:
            return
        self._waiting = deque(job for job in self._waiting if job.active)
        for resident in (False, True):
            for job in [job for job in self._waiting if job.resident == resident]:
                if self._is_paused():
                    return
                worker = self._free_resident() if resident else self._free_shared_worker()
                if worker is None:
                    break
                self._waiting.remove(job)
                self._assign(job, worker)

    def _shared_workers(self) -> list[_Worker]:
        return [worker for worker in self._pool if worker is not self._resident]

    def _idle_shared_worker(self) -> _Worker | None:
        return next((worker for worker in self._shared_workers() if worker.job is None), None)

    def _free_shared_worker(self) -> _Worker | None:
        if idle := self._idle_shared_worker():
            return idle
        shared = self._shared_workers()
        # A cancelled job frees its worker sooner than a new one could start.
        if len(shared) >= self.workers or any(worker.job and worker.job.cancelled_at for worker in shared):
            return None
        has_a_free_core = len(shared) < (os.cpu_count() or 1)
        if has_a_free_core or all(time.monotonic() - worker.assigned_at > LONG_JOB for worker in shared):
            return self._start_worker()
        return None

    def _free_resident(self) -> _Worker | None:
        if self._resident is None or not self.has_resident:
            self._resident = self._idle_shared_worker() or self._start_worker()
            self.warm()
        return None if self._resident.job else self._resident

    def _assign(self, job: Job, worker: _Worker) -> None:
        began = time.monotonic()
        worker.outbox.put(pickle.dumps((job.function, job.arguments), pickle.HIGHEST_PROTOCOL))
        worker.job = job
        worker.assigned_at = began
        worker.told_to_stop = False
        self._pause_if_slow(began)

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _pause_if_slow(self, began: float) -> None:
        if time.monotonic() - began > _LONG_PICKLING:
            self._paused_until = time.monotonic() + _LONG_PICKLING

    def _deliver(self, worker: _Worker, message: bytes) -> None:
        job = worker.job
        if worker not in self._pool:
            return
        if message:
            began = time.monotonic()
            kind, values = pickle.loads(message)
            self._pause_if_slow(began)
        else:
            self._pool.remove(worker)
            worker.kill()
            died = f"A worker process died (exit code {worker.process.exitcode}); it may have run out of memory."
            kind = "error"
            values = (JobError(died),)
        if kind in ("done", "error", "cancelled"):
            worker.job = None
        if job:
            job._notify(kind, values)

    def _stop_cancelled(self) -> None:
        for worker in list(self._pool):
            if not (worker.job and worker.job.cancelled_at):
                continue
            if not worker.told_to_stop:
                worker.told_to_stop = True
                worker.outbox.put(b"")
            if time.monotonic() - worker.job.cancelled_at > GRACE:
                self._pool.remove(worker)
                worker.kill()


def on_all_cores(
    function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], text: str = ""
) -> Iterator[tuple[int, Any]]:
    """The position and result of `function(*task)` for each task, as they finish. A failed one gives its exception."""
    tasks = list(tasks)
    cores = min(os.cpu_count() or 1, len(tasks))
    runner = Runner(workers=cores, inline=cores < 2)
    results: deque[tuple[int, Any]] = deque()
    finished = 0

    def collect(position: int) -> Callable[[Any], None]:
        return lambda result: results.append((position, result))

    try:
        for position, task in enumerate(tasks):
            runner.submit(function, *task, on_done=collect(position), on_error=collect(position))
        while runner.busy:
            runner.poll(0 if runner.inline else 0.05)
            while results:
                finished += 1
                yield results.popleft()
            progress(finished / len(tasks), text)
    finally:
        runner.close()
