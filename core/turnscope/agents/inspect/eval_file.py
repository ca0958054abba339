"""An `.eval` file: a zip archive with a header, and an entry for each sample and epoch."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from turnscope.agents.inspect.sample import count_calls, sample_id, sample_title
from turnscope.building.log_builder import epoch_seconds
from turnscope.errors import RecordingError
from turnscope.sources.base import Record, SessionEntry, Source
from turnscope.sources.kinds import kind_of
from turnscope.sources.zip_archive import ZipArchive
from turnscope.store.fingerprint import Fingerprint

_HEADERS = ("header.json", "_journal/start.json")
_SAMPLE = re.compile(r"samples/(.+)\.json")
_COUNTED_BYTES = 4_000_000
"""The samples of a log up to this size are all read for the list of sessions, which then has their calls."""


def _natural_order(id: str) -> list[str]:
    return [piece.zfill(20) for piece in re.split(r"(\d+)", id)]


class _Contents:
    def __init__(self, path: Path) -> None:
        self.archive = ZipArchive(path)
        ids = [found[1] for name in self.archive.entries if (found := _SAMPLE.fullmatch(name))]
        self.names = {id: f"samples/{id}.json" for id in sorted(ids, key=_natural_order)}

    @cached_property
    def header(self) -> Any:
        for name in _HEADERS:
            with suppress(KeyError, ValueError):
                return self.archive.read_json(name)
        return {}

    @cached_property
    def sessions(self) -> list[SessionEntry]:
        if len(self.names) == 1:  # the reading of that sample fills in the rest
            return [SessionEntry(id) for id in self.names]
        if sum(self.archive.entries[name].size for name in self.names.values()) <= _COUNTED_BYTES:
            return [self._read_entry(id) for id in self.names]
        listed = {}
        with suppress(KeyError, ValueError, TypeError, AttributeError):
            for summary in self.archive.read_json("summaries.json"):
                id = sample_id(summary)
                listed[id] = SessionEntry(id, sample_title(summary), started=epoch_seconds(summary.get("started_at")))
        return [listed.get(id, SessionEntry(id)) for id in self.names]

    def _read_entry(self, id: str) -> SessionEntry:
        try:
            sample = self.archive.read_json(self.names[id])
            return SessionEntry(id, sample_title(sample), count_calls(sample), epoch_seconds(sample.get("started_at")))
        except Exception:  # opening this sample says what is wrong with it
            return SessionEntry(id)


@lru_cache(maxsize=2)
def _contents(path: Path, fingerprint: Fingerprint) -> _Contents:
    """Kept, since the library opens a log's thousands of samples one after another."""
    return _Contents(path)


class EvalFile(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._contents = _contents(path, Fingerprint.of(path))

    @classmethod
    def claims(cls, path: Path) -> bool:
        if kind_of(path) != "zip":
            return False
        return any(name in _contents(path, Fingerprint.of(path)).archive.entries for name in _HEADERS)

    def sessions(self) -> list[SessionEntry]:
        return self._contents.sessions

    def find_session(self, wanted: str | None) -> str | None:
        """The name of a sample's entry is accepted too."""
        if not self._contents.names:
            raise RecordingError(f"{self.path} is an Inspect log with no finished sample in it.")
        if wanted and (found := _SAMPLE.fullmatch(wanted)):
            wanted = found[1]
        return wanted if wanted in self._contents.names else super().find_session(wanted)

    def records(self, session: str | None = None) -> Iterator[Record]:
        """One record: a `.json` log with only this sample."""
        archive = self._contents.archive
        name = self._contents.names[session or ""]
        try:
            sample = archive.read_json(name)
        except ValueError as error:
            advice = " --session chooses another sample." if len(self._contents.names) > 1 else ""
            raise RecordingError(f"{self.path}: {name} cannot be read: {error}.{advice}") from None
        if archive.is_cut_short:
            self.problem(1, "the archive is cut short, so its last samples may be missing")
        header = self._contents.header
        self.fraction = 1.0
        task = header.get("eval") if isinstance(header, dict) else None
        yield 1, {"eval": task, "samples": [sample]}, archive.entries[name].size
