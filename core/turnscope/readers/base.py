"""What a reader is."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

Json = dict[str, Any]


class Reader:
    """Knows one format and nothing else. It takes records one at a time and gives events.

    There is no call at the end of a file, since a file may go on growing: whatever a record settles must be given at
    once. If `read` raises, that line is a listed problem and the next record is read as usual.
    """

    name: ClassVar[str]
    """The `format` in the output, and the value of `--format`."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        self.path = path
        self.options = options

    @classmethod
    def recognises(cls, record: Json) -> bool:
        """Whether this record, one of the file's first, shows that the file is in this format."""
        raise NotImplementedError

    def read(self, record: Json) -> Iterable[Json]:
        raise NotImplementedError
