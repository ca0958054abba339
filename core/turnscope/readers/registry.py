"""The readers: ours, and those of installed packages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from turnscope.errors import RecordingError
from turnscope.readers.base import Reader

ENTRY_POINTS = "turnscope.readers"

BUILT_IN = (
    ("claude-code", "claude_code:ClaudeCodeReader"),
    ("events", "stream:StreamReader"),
    ("codex", "codex:CodexReader"),
    ("pi", "pi:PiReader"),
    ("axon", "axon:TraceReader"),
    ("axon", "axon:SessionReader"),
    ("actx", "actx:ActxReader"),
    ("events", "axle_saved:SavedTurnsReader"),
    ("messages", "messages:MessagesReader"),
)  # fmt: skip
"""In the order in which they are asked: the loosest test comes last. Readers may share a format's name."""


def _installed() -> Iterator[type[Reader]]:
    from importlib.metadata import entry_points

    for point in entry_points(group=ENTRY_POINTS):
        with suppress(Exception):  # one broken package must not stop every other file from opening
            yield point.load()


def _readers(format: str | None) -> Iterator[type[Reader]]:
    """Imported one by one, so that a file pays only for the readers that were asked about it."""
    for name, place in BUILT_IN:
        if format in (None, name):
            if name == "messages":
                yield from (reader for reader in _installed() if format is None)
            module, reader = place.split(":")
            yield getattr(import_module(f"turnscope.readers.{module}"), reader)
    yield from (reader for reader in _installed() if format in (None, reader.name))


def formats() -> list[str]:
    return list(dict.fromkeys([*(name for name, _ in BUILT_IN), *(reader.name for reader in _installed())]))


def recognise(records: Sequence[Any], format: str | None = None) -> type[Reader] | None:
    """The first reader that knows one of these records. With `format`, one of that format whatever they are."""
    for reader in _readers(format):
        for record in records:
            with suppress(Exception):
                if isinstance(record, dict) and reader.recognises(record):
                    return reader
    if format is None:
        return None
    for reader in _readers(format):
        return reader
    raise RecordingError(f"There is no format {format!r}. The formats are: {', '.join(formats())}.")
