"""Opening a recording: from its index if that is current, else by reading it."""

import os
from array import array
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from turnscope import jobs
from turnscope.collector import without_collection
from turnscope.context import tokenizer
from turnscope.context.draft import Keep
from turnscope.context.log import Log, Origin
from turnscope.errors import StaleIndexError
from turnscope.loading.locate import index_key, regular_file, unreadable
from turnscope.loading.reading import Reading
from turnscope.session import Session
from turnscope.store import index as indexes
from turnscope.store.fingerprint import Fingerprint
from turnscope.store.index import IndexFile
from turnscope.strategies.setup import Setup


def open(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    setup: Setup | None = None,
    options: Mapping[str, Any] | None = None,
    index: bool = True,
    count: bool = True,
) -> Session:
    """Read a recording; `-` is standard input. Raises RecordingError if it is none.

    `options` go to the reader. With `index` false nothing is read from the cache or left in it. With `count` false
    sizes are estimated even if the tokenizer's vocabulary is there.
    """
    file, passing = regular_file(path)
    log = read_log(Origin(file, format, tuple(sorted((options or {}).items()))), index and not passing)
    return Session(log, token_counts(log) if count else None, setup)


def skim(origin: Origin, keep: Keep) -> Log:
    """A log with less in it, which is quicker to make, and leaves nothing in the index."""
    reading = Reading(origin, keep=keep)
    with without_collection():
        fingerprint = fingerprint_of(origin)
        for _ in reading.advance():
            pass
        log = reading.log()
    log.fingerprint = fingerprint
    return log


def fingerprint_of(origin: Origin) -> Fingerprint:
    try:
        return Fingerprint.of(origin.path)
    except OSError as error:
        raise unreadable(origin.path, error) from None


def read_log(origin: Origin, index: bool = True) -> Log:
    fingerprint = fingerprint_of(origin)
    if index and (log := indexed_log(origin, fingerprint)):
        return log
    reading = start_reading(origin, index)
    try:
        for _ in reading.advance():
            pass
        return finish(reading, fingerprint)
    except BaseException as error:
        if reading.index:
            reading.index.delete()
        if isinstance(error, StaleIndexError):  # a full disk, say: the recording can be read all the same
            return read_log(origin, index=False)
        raise


def indexed_log(origin: Origin, fingerprint: Fingerprint) -> Log | None:
    file = indexes.find(origin.path, index_key(fingerprint, origin.format, dict(origin.options)))
    with suppress(StaleIndexError):
        log: Log | None = file.load("log") if file else None
        if log and log.index and file and log.index.path == file.path and log.fingerprint == fingerprint:
            return log
    return None


def start_reading(origin: Origin, index: bool = True) -> Reading:
    with suppress(OSError, StaleIndexError):  # with no cache folder to write to, the log stays in memory
        if index:
            return Reading(origin, IndexFile.create(origin.path))
    return Reading(origin)


def finish(reading: Reading, fingerprint: Fingerprint) -> Log:
    """The log of a reading that has reached the end, saved so that the next opening finds it."""
    with without_collection():
        log = reading.log()
        log.fingerprint = fingerprint
        if file := reading.index:
            file.forget_named()
            file.save("log", log)
            file.save("key", index_key(fingerprint, reading.origin.format, dict(reading.origin.options)))
            indexes.trim(keep=file)
    return log


def token_counts(log: Log, known: "array[int] | None" = None) -> "array[int] | None":
    """Each block's tokens, or None with no vocabulary. `known` are the counts of the first blocks."""
    if log.info.unit != "tokens" or not tokenizer.available():
        return None

    def count() -> "array[int]":
        counts = array("q", known or ())
        for position in range(len(counts), len(log.texts)):
            counts.append(tokenizer.count(log.texts[position] or ""))
            jobs.progress(position / len(log.texts), "Counting tokens")
        return counts

    return log.derived("counts", count, keep=True)
