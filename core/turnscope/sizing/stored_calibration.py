"""The calibration of a long log is kept in its index, since every later command and window starts with it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from turnscope.errors import StaleIndexError
from turnscope.model.log import Change, Log
from turnscope.sizing.calibration import Calibration, calibrate
from turnscope.store.packed import Packed

FEWEST_BLOCKS = 5_000
"""A shorter log is calibrated in a few hundredths of a second."""


def stored_calibration(log: Log, counts: Sequence[int] | None, counter: str) -> Calibration:
    is_complete = log.fingerprint is not None
    if log.index is None or not is_complete or len(log.blocks) < FEWEST_BLOCKS:
        return calibrate(log, counts, counter)
    name = repr(("calibration", log.key, counter, None if counts is None else hash(tuple(counts))))
    stored = log.index.load(name)
    if isinstance(stored, Calibration) and len(stored.sizes) == len(log.blocks) + 1:
        return replace(stored, changes=list(stored.changes))
    calibration = calibrate(log, counts, counter)
    with suppress(StaleIndexError):
        log.index.save(name, replace(calibration, changes=Packed(Change, calibration.changes)))  # type: ignore[arg-type]
    return calibration
