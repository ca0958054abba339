"""The timeline of the run as it was recorded. That of a long log is kept in its index, since every later command and
window starts with it.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from turnscope.errors import StaleIndexError
from turnscope.model.log import Log
from turnscope.model.timeline import Spans, Timeline
from turnscope.sizing.calibration import calibrate
from turnscope.sizing.falls import find_falls
from turnscope.store.index_file import IndexFile

FEWEST_STORED_BLOCKS = 5_000
"""The timeline of a shorter log is made in a few hundredths of a second."""


def recorded_timeline(log: Log, counts: Sequence[int] | None = None, counter: str = "") -> Timeline:
    is_in_index = log.fingerprint is not None and len(log.outline.events) > 0  # not half read, nor figures alone
    if log.index is None or not is_in_index or len(log.blocks) < FEWEST_STORED_BLOCKS:
        return _computed(log, counts, counter)
    name = repr(("timeline", log.key, counter, None if counts is None else hash(tuple(counts))))
    timeline = _loaded(log.index, name, log)
    if timeline is None:
        timeline = _computed(log, counts, counter)
        with suppress(StaleIndexError):
            _save(log.index, name, timeline)
    return timeline


def _save(index: IndexFile, name: str, timeline: Timeline) -> None:
    """The spans are most of it. They go one array at a time, since a value is copied three times on its way to disk."""
    with index.transaction():
        index.save(name, {**vars(timeline), "log": None, "spans": None})
        for field, values in timeline.spans._asdict().items():
            index.save(f"{name} {field}", values)


def _loaded(index: IndexFile, name: str, log: Log) -> Timeline | None:
    attributes = index.load(name)
    if not isinstance(attributes, dict):
        return None
    spans = Spans._make(index.load(f"{name} {field}") for field in Spans._fields)
    if any(values is None for values in spans):
        return None
    timeline = object.__new__(Timeline)
    vars(timeline).update(attributes, log=log, spans=spans)
    return timeline


def _computed(log: Log, counts: Sequence[int] | None, counter: str) -> Timeline:
    calibration = calibrate(log, counts, counter)
    unrecorded = np.array(calibration.unrecorded, np.int64)
    reported = np.array([*(call.prompt or 0 for call in log.calls), 0], np.int64)
    # Where the blocks alone exceed the reported size, they are scaled down to fit it.
    size_of_blocks = np.maximum(reported - unrecorded, 1)
    factors = np.where(unrecorded < 0, reported / size_of_blocks, 1.0)
    return Timeline(
        name="recorded",
        log=log,
        ruler=calibration.ruler,
        block_sizes=np.array(calibration.sizes, np.int64),
        changes=calibration.changes,
        compactions=log.compactions,
        failures=log.failures,
        unrecorded=np.maximum(unrecorded, 0),
        factors=factors,
        compact_at=log.info.compact_at,
        falls=find_falls(log),
    )
