"""The log of a session: from the index if that is current, else by reading its source."""

from contextlib import suppress

from turnscope.building.log_builder import Keep
from turnscope.errors import StaleIndexError
from turnscope.gc_pause import without_collection
from turnscope.loading.checkpoint import resumed_reading, save_checkpoint
from turnscope.loading.indexed import create_index, indexed_log, save_logs
from turnscope.loading.reading import Reading, chosen_log
from turnscope.loading.source_choice import OpenSource, open_source
from turnscope.model.log import Log
from turnscope.model.origin import Origin


def read_log(origin: Origin, index: bool = True, keep: Keep = "everything") -> Log:
    """With `index` false nothing is read from the cache or left in it. A log from the index may keep more."""
    opened = open_source(origin)
    if index and (log := indexed_log(opened)):
        return log
    with without_collection():
        reading = start_reading(opened, index, keep)
        try:
            reading.read_to_end()
            logs = finish(reading, opened)
            save_checkpoint(reading)
        except BaseException as error:
            if reading.index:
                reading.index.delete()
                if isinstance(error, StaleIndexError):  # a full disk, say: the recording can be read all the same
                    return read_log(origin, index=False, keep=keep)
            raise
    return chosen_log(logs, opened)


def start_reading(opened: OpenSource, index: bool = True, keep: Keep = "everything") -> Reading:
    """From a checkpoint if there is one, else from the start."""
    if index:
        with suppress(OSError, StaleIndexError):  # with no cache folder to write to, the log stays in memory
            return resumed_reading(opened, keep) or Reading(opened, create_index(opened), keep)
    return Reading(opened, keep=keep)


def finish(reading: Reading, opened: OpenSource) -> list[Log]:
    """The logs of a reading that has reached the end. If they keep everything, the next opening finds them.

    `opened` is the source as it was just before the last records were read.
    """
    with without_collection():
        logs = reading.logs()
        for log in logs:
            log.fingerprint = opened.fingerprint
        if reading.index:
            save_logs(reading.index, logs if reading.keep == "everything" else [], opened)
    return logs
