"""Saving logs in the index and taking them out again. It is quick to import, for the sake of `totals`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from turnscope.loading.source_choice import OpenSource
from turnscope.profiles.plugins import installed_readers
from turnscope.profiles.registry import agents
from turnscope.sources.base import SessionEntry, choose_session
from turnscope.sources.side_files import Lookup
from turnscope.store import index
from turnscope.store.index_file import IndexFile

if TYPE_CHECKING:
    from turnscope.model.log import Log


def create_index(opened: OpenSource) -> IndexFile:
    """Raises OSError or StaleIndexError if the cache cannot be written."""
    path = opened.origin.path
    return index.create(path, opened.listed_session, allows=partial(belongs_to, path))


def find_index(opened: OpenSource) -> IndexFile | None:
    """The index file of the source as it is now."""
    path = opened.origin.path
    return index.find(path, opened.listed_session, allows=partial(belongs_to, path), wanted_key=opened.index_key)


def all_indexes(opened: OpenSource) -> Iterator[IndexFile]:
    """Also those of the source as it was earlier."""
    path = opened.origin.path
    return index.files(path, opened.listed_session, allows=partial(belongs_to, path))


def belongs_to(recording: Path, path: Path) -> bool:
    """Whether the index of a recording may name this path. So a planted file cannot lead to any other."""
    return path == recording or any(path.resolve().is_relative_to(root.resolve()) for root in _roots(recording))


def _roots(recording: Path) -> Iterator[Path]:
    """The folders in which a reader may look for side files. Installed readers come last: finding them is slow."""
    yield recording.parent
    yield from (agent.side_file_root(recording) for agent in agents().values())
    yield from (reader.agent.side_file_root(recording) for reader in installed_readers())


def save_logs(file: IndexFile, logs: "list[Log]", opened: OpenSource) -> None:
    """Make this the current index of the source. With no logs it only holds what is saved in it later.

    The list of sessions is saved once, and not with each log, since a file may hold thousands.
    """
    with file.transaction():
        file.forget_named()
        if logs:
            file.save("sessions", logs[0].sessions)
        for log in logs:
            file.save(f"log {log.session_id}", replace(log, sessions=[], origin=None, file=None))
        index.publish(file, opened.index_key)
    index.delete_replaced(file)


def indexed_log(opened: OpenSource) -> "Log | None":
    """The log that the origin asks for, if the index holds a current one."""
    from turnscope.model.log import Log

    origin = opened.origin
    file = find_index(opened)
    sessions = file.load("sessions") if file else None
    if file is None or not _is_list_of(SessionEntry, sessions) or not sessions:
        return None
    session = opened.listed_session
    if session is None:
        session = choose_session(origin.path, sessions, origin.session).id
    log = file.load(f"log {session}")
    if not isinstance(log, Log) or log.index is not file or log.fingerprint != opened.fingerprint:
        return None
    if not lookups_hold(log.lookups):
        return None
    is_one_of_several = opened.listed_session is not None or len(sessions) > 1
    log.origin = replace(origin, session=session if is_one_of_several else None, subagent=())
    log.file = origin.path
    log.sessions = sessions if opened.listed_session is None else _listed_now(opened, sessions)
    return log


def _listed_now(opened: OpenSource, saved: list[SessionEntry]) -> list[SessionEntry]:
    """A database's other sessions come and go while the fingerprint of this one stays the same."""
    own = {entry.id: entry for entry in saved if entry.id == opened.listed_session}
    return [own.get(entry.id, entry) for entry in opened.source.sessions() or ()]


def lookups_hold(lookups: list[Lookup]) -> bool:
    """Whether saved lookups still end the same way."""
    return _is_list_of(Lookup, lookups) and all(lookup.is_current() for lookup in lookups)


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
