"""`LiveSource`: a source that is read again as it changes. Of a file that only grew, just the new lines are read."""

from collections.abc import Callable

from turnscope.errors import RecordingError, StaleIndexError
from turnscope.loading.checkpoint import save_checkpoint
from turnscope.loading.input_file import unreadable
from turnscope.loading.logs import finish, start_reading
from turnscope.loading.reading import Reading
from turnscope.loading.source_choice import OpenSource
from turnscope.model.log import Log
from turnscope.sources.json_file import JsonFile


class LiveSource:
    """All the windows' tabs on one file share one, so the file is read once and has one index."""

    def __init__(self, *, use_index: bool = True) -> None:
        self.reading: Reading | None = None
        """It stays the same object for as long as the source only grows."""
        self._use_index = use_index
        self._logs: list[Log] = []

    def logs(self, opened: OpenSource, on_pause: Callable[[Reading], object]) -> list[Log]:
        """The log of each session as the source is now. `on_pause` is called after each megabyte."""
        try:
            if not self.can_go_on(opened):
                self._start(opened)
            elif self._logs[0].fingerprint == opened.fingerprint:
                return self._logs
            try:
                return self._read_on(opened, on_pause)
            except StaleIndexError:  # a full disk, say: the recording can be read all the same
                self._use_index = False
                self._start(opened._replace(source=type(opened.source)(opened.origin.path)))
                return self._read_on(opened, on_pause)
        except OSError as error:
            raise unreadable(opened.origin.path, error) from None

    def can_go_on(self, opened: OpenSource) -> bool:
        """Whether all that has been read still holds."""
        reading = self.reading
        if reading is None or not self._logs or (reading.index and not reading.index.exists):
            return False
        if not all(lookup.is_current() for log in self._logs for lookup in log.lookups):
            return False
        before = self._logs[0].fingerprint
        if before == opened.fingerprint:
            return True
        has_grown = before is not None and opened.fingerprint.size > before.size
        return has_grown and isinstance(reading.source, JsonFile) and reading.source.has_only_grown()

    def _start(self, opened: OpenSource) -> None:
        self._logs = []
        self.reading = start_reading(opened, self._use_index)

    def _read_on(self, opened: OpenSource, on_pause: Callable[[Reading], object]) -> list[Log]:
        reading = self.reading
        assert reading
        is_first_pass = not self._logs
        self._logs = []  # so that a reading that fails or is cancelled is not gone on with
        try:
            for _ in reading.advance():
                on_pause(reading)
            self._logs = finish(reading, opened)
        except (RecordingError, StaleIndexError):
            if reading.index:
                reading.index.delete()
            raise
        if is_first_pass:  # later ones come every second, and have the reading in memory
            save_checkpoint(reading)
        return self._logs
