"""opencode's `storage` folder before version 1.2: a file for each session, message and part."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from turnscope.agents.opencode import is_storage_tree
from turnscope.agents.opencode.records import END
from turnscope.jsontypes import Json
from turnscope.sources.base import SessionEntry
from turnscope.sources.folder import FolderSource

_ID = re.compile(r"[\w-]{1,100}")


def _created(record: Json) -> float:
    match record:
        case {"time": {"created": int(time) | float(time)}}:
            return time
    return 0


class StorageTree(FolderSource):
    @classmethod
    def claims(cls, path: Path) -> bool:
        return path.is_dir() and is_storage_tree(os.listdir(path))

    def _objects(self, files: list[Path]) -> list[Json]:
        """The JSON objects in these files, each with its file's name as its id."""
        return [{**value, "id": path.stem} for path in files for value in self.load(path) if isinstance(value, dict)]

    def _files(self, pattern: str) -> list[Path]:
        return sorted(self.folder.glob(pattern))

    def _session_files(self, session: str | None) -> list[Path]:
        return self._files(f"session/*/{session}.json") if session and _ID.fullmatch(session) else []

    def _part_files(self, message: str) -> list[Path]:
        return self._files(f"part/{message}/*.json") if _ID.fullmatch(message) else []

    def sessions(self) -> list[SessionEntry]:
        # A separate source keeps another session's damaged file out of this one's problems.
        lister = StorageTree(self.path)
        headers = sorted(lister._objects(self._files("session/*/*.json")), key=_created)
        top_level = [header for header in headers if not header.get("parentID")]
        return [
            SessionEntry(header["id"], str(header.get("title") or "") or None, started=_created(header) / 1000 or None)
            for header in top_level
        ]

    def find_session(self, wanted: str | None) -> str | None:
        return wanted if self._session_files(wanted) else super().find_session(wanted)

    def files(self, session: str | None = None) -> list[Path]:
        if session is None:
            return self._files("session/*/*.json")
        messages = self._files(f"message/{session}/*.json")
        parts = [part for message in messages for part in self._part_files(message.stem)]
        return [*self._session_files(session), *messages, *parts]

    def values(self, session: str | None) -> Iterator[Any]:
        for info in self._objects(self._session_files(session)):
            yield {"session": info}
        for info in sorted(self._objects(self._files(f"message/{session}/*.json")), key=_created):
            yield {"info": info, "parts": self._objects(self._part_files(info["id"]))}
        yield END
