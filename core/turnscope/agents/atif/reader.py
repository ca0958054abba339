"""Reads a trajectory's file, or the folder of a run that was continued in further files."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from turnscope.agents.atif import AGENT
from turnscope.agents.atif.files import RunFolder, is_trajectory, patterns_for, read_trajectory
from turnscope.agents.atif.trajectory import TrajectoryWriter
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader, Splitter
from turnscope.readers.repeats import digest


class TrajectorySplitter(Splitter):
    """Trajectories one to a line, as in a data set, are a session each. One that is repeated is read once."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def split(self, record: Json) -> Iterator[tuple[str, Json]]:
        identity = digest(record)
        if (is_trajectory(record) or "steps" in record) and identity not in self._seen:
            self._seen.add(identity)
            yield str(len(self._seen)), record


class AtifReader(Reader):
    name = "atif"
    whole_parts = True
    splitter: ClassVar[type[Splitter]] = TrajectorySplitter

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._writer = TrajectoryWriter(cache(self._load))

    @classmethod
    def recognises(cls, record: Json) -> bool:
        return is_trajectory(record)

    def _load(self, reference: str) -> Json | None:
        folder = AGENT.side_file_root(self.path)
        return read_trajectory(self.find_side_file(patterns_for(reference), folder))

    def read(self, record: Json) -> Iterator[Json]:
        """One record is the whole file, so its sound steps are given before a bad one is reported."""
        writer = self._writer
        writer.errors = []
        try:
            writer.write(record)
        finally:
            yield from writer.out.take()
        if writer.errors:
            raise writer.errors[0]


class RunFolderReader(AtifReader):
    source = RunFolder
    splitter = Splitter
