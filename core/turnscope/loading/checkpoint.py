"""A reading that is kept in the index. Of a file that has grown since, any process reads only the lines after it."""

from contextlib import suppress

from turnscope.building.log_builder import Keep
from turnscope.errors import StaleIndexError
from turnscope.gc_pause import without_collection
from turnscope.loading.indexed import all_indexes, lookups_hold
from turnscope.loading.reading import Reading, ReadingState
from turnscope.loading.source_choice import OpenSource
from turnscope.sources.json_file import JsonFile
from turnscope.store import index
from turnscope.store.object_state import StateLoader, StateWriter

BYTES_BETWEEN = 1_000_000
"""A checkpoint is saved once this much has been read since the last. Reading less again is quicker than saving one."""


def _name(opened: OpenSource, keep: Keep) -> str:
    """It has all that must be the same for a checkpoint to serve, apart from the files that were read."""
    origin = opened.origin
    return repr(("checkpoint", keep, origin.format, origin.options, opened.subagent_listing, index.code_version()))


def save_checkpoint(reading: Reading) -> None:
    """Does nothing if there is one from not long ago, or if a reader cannot be saved."""
    source = reading.source
    if reading.index is None or not isinstance(source, JsonFile) or not reading.can_resume():
        return
    if source.offset - reading.resumed_at >= BYTES_BETWEEN:
        with suppress(StaleIndexError), reading.index.transaction():
            name = _name(reading.opened, reading.keep)
            reading.index.save(name, reading.state(), lasting=True, writer=StateWriter)


def resumed_reading(opened: OpenSource, keep: Keep) -> Reading | None:
    """A reading that stands at a checkpoint, if all that it had read by then is unchanged. It may keep more."""
    if opened.reader is not None:
        return None
    wanted: list[Keep] = [keep] if keep == "everything" else ["everything", keep]
    for file in all_indexes(opened):
        for kept in wanted:
            with without_collection():
                state = file.load(_name(opened, kept), StateLoader)
            if isinstance(state, ReadingState) and _still_holds(state, opened):
                return Reading.resumed(opened, file, kept, state)
    return None


def _still_holds(state: ReadingState, opened: OpenSource) -> bool:
    source = state.source
    if not isinstance(source, JsonFile) or source.path != opened.origin.path:
        return False
    return all(lookups_hold(session.reader.lookups) for _, session in state.sessions) and source.has_only_grown()
