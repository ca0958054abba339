"""Choosing the source for a path. It imports no reader for a JSON file, so an indexed answer comes at once."""

from typing import TYPE_CHECKING, NamedTuple

from turnscope.loading.input_file import refusal, unreadable
from turnscope.model.origin import Origin
from turnscope.profiles.registry import agents
from turnscope.sources.base import Source
from turnscope.sources.json_file import JsonFile
from turnscope.sources.kinds import kind_of
from turnscope.sources.side_files import subagent_folder
from turnscope.store import index
from turnscope.store.fingerprint import Fingerprint, listing_stamp

if TYPE_CHECKING:
    from turnscope.readers.base import Reader

_UNCLAIMED = {
    "folder": "is a folder, but not the folder of one recording",
    "sqlite": "is an SQLite database, but not one that any reader knows",
    "zip": "is a zip archive, but not one that any reader knows",
    "batches": "is a binary file of OpenTelemetry's Collector, which only the format otel reads",
}


class OpenSource(NamedTuple):
    """The source of an origin, as it is now."""

    origin: Origin
    source: Source
    reader: "type[Reader] | None"
    """None for a JSON file, whose records tell its reader."""
    listed_session: str | None
    """The session that the origin means, if the source lists its sessions."""
    fingerprint: Fingerprint
    subagent_listing: int
    """The `listing_stamp` of its folder of subagents."""

    @property
    def index_key(self) -> str:
        variant = (self.origin.format, self.origin.options, self.listed_session)
        return index.key(self.fingerprint, repr(variant))


def open_source(origin: Origin) -> OpenSource:
    """Raises RecordingError if the path cannot be read, or is a folder, database or archive that no reader claims."""
    path = origin.path
    try:
        kind = kind_of(path)
        reader = None
        endings = [ending for agent in agents().values() for ending in agent.files_with_neighbours]
        if kind != "json" or any(path.match(f"*{ending}") for ending in endings):
            from turnscope.readers import registry

            registry.check_format(origin.format)
            reader = registry.claiming(path, origin.format)
            if reader is None and kind != "json":
                raise refusal(path, _UNCLAIMED[kind])
        source = reader.source(path) if reader else JsonFile(path)
        session = source.find_session(origin.session)
        fingerprint = source.fingerprint(session)
        listing = 0
        if reader is None:  # a subagent's file may arrive after the recording's last line
            listing = listing_stamp(subagent_folder(path))
            fingerprint = fingerprint.with_listing(listing)
        return OpenSource(origin, source, reader, session, fingerprint, listing)
    except OSError as error:
        raise unreadable(path, error) from None


def raw_record(origin: Origin, line: int) -> str:
    """One record of a recording as it is stored, or "" if it is no longer there."""
    opened = open_source(origin)
    return opened.source.raw_record(line, opened.listed_session)
