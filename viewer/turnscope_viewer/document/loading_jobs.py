"""The jobs that read a recording. The window can name them without importing the readers, nor a worker Qt."""

import time
from typing import TYPE_CHECKING

from turnscope.jobs import Runner
from turnscope.loading.watch import Watch
from turnscope.model.origin import Origin
from turnscope.simulation.setup import Setup
from turnscope.store.fingerprint import Fingerprint

if TYPE_CHECKING:
    from turnscope.session import Session

LIVE_SECONDS = 30
"""A recording counts as live for this long after it was written."""


def was_just_written(origin: Origin) -> bool:
    return time.time() - Fingerprint.of_files([origin.path]).modified / 1e9 < LIVE_SECONDS


def start_reading(runner: Runner, origin: Origin, setup: Setup) -> None:
    """Start the job that a `Loader` will ask for first, unless that will be one for the resident worker."""
    if not was_just_written(origin):
        runner.start_ahead(update, origin, setup, Watch(), True, None)


def update(origin: Origin, setup: Setup, watch: Watch, use_index: bool, keep_as: str | None) -> None:
    from turnscope import following

    following.update(origin, setup, watch, use_index=use_index, keep_as=keep_as)


def release(kept_as: str) -> None:
    from turnscope import following

    following.release(kept_as)


def size(session: "Session") -> "Session":
    session.recorded  # noqa: B018 - computed here, so that the window need not
    return session


def forget_deleted() -> None:
    from turnscope.library import cleanup

    cleanup.forget_deleted()
