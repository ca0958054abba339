"""Sorts Claude Code's lines into the main conversation and the subagents inside it."""

import glob
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from turnscope.readers.base import Json, Reader
from turnscope.readers.claude_code import records
from turnscope.readers.claude_code.thread import Thread
from turnscope.readers.source import Source
from turnscope.text import first_line

_MESSAGES = ("user", "assistant")
_CONVERSATION = (*_MESSAGES, "system", "attachment")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
"""From the weakest to the strongest."""


class ClaudeCodeReader(Reader):
    name = "claude-code"

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._folder = glob.escape(path.name.partition(".")[0])
        self._main = Thread(self._folder)
        self._is_subagent_file: bool | None = None
        self._inline: list[tuple[Thread, tuple[str, str]]] = []
        self._title_rank = -1
        self._described = False

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if "uuid" in record and "type" in record:
            return "parentUuid" in record or "sessionId" in record
        return "leafUuid" in record or record.get("type") == "file-history-snapshot"

    def read(self, record: Json) -> Iterable[Json]:
        kind, main = record.get("type"), self._main
        if kind in _CONVERSATION:
            records.check(record)
            if not self._described:
                self._describe(record)
            if record.get("isSidechain") and not self._only_sidechains():
                thread, action = self._sidechain(record)
                thread.read(record)
                main.out.child(action, thread.out.take())
            else:
                if kind in _MESSAGES and not record.get("isSidechain"):
                    self._is_subagent_file = False
                main.read(record)
        elif not isinstance(kind, str | None):
            raise ValueError("type: input should be a valid string")
        elif kind in _TITLES:
            self._title(list(_TITLES).index(kind), record.get(_TITLES[kind]))
        else:
            inline = self._inline and record.get("isSidechain")
            (self._inline[-1][0] if inline else main).chain.pass_through(record)
            if kind == "progress" and isinstance(data := record.get("data"), dict) and "agentId" in data:
                main.link(record.get("parentToolUseID"), data["agentId"])
        return main.out.take()

    def _describe(self, record: Json) -> None:
        facts = {
            name: record[key] for name, key in (("id", "sessionId"), ("cwd", "cwd")) if isinstance(record.get(key), str)
        }
        self._described = bool(facts)
        self._main.out.emit("session", **facts)

    def _title(self, rank: int, title: Any) -> None:
        if isinstance(title, str) and rank >= self._title_rank:
            self._title_rank = rank
            self._main.out.emit("session", title=first_line(title))

    def _only_sidechains(self) -> bool:
        """A subagent's own file counts its own thread. Only the rest of the file can tell that it is one."""
        if self._is_subagent_file is None:
            lines = (record for _, record, _ in Source(self.path).records() if isinstance(record, dict))
            self._is_subagent_file = all(line.get("isSidechain") for line in lines if line.get("type") in _MESSAGES)
        return self._is_subagent_file

    def _sidechain(self, record: Json) -> tuple[Thread, tuple[str, str]]:
        """The inline subagent that a line belongs to. A new one goes to the waiting tool call with its prompt."""
        for uuid in (record.get("uuid"), record.get("parentUuid")):
            for thread, action in reversed(self._inline if uuid else ()):
                if uuid and thread.chain.knows(uuid):
                    return thread, action
        if record.get("parentUuid") and self._inline:
            return self._inline[-1]
        tasks, out = self._main.tasks, self._main.out
        prompt = "".join(
            piece.get("text") or "" for piece in records.pieces((record.get("message") or {}).get("content"))
        )
        claimed = next((id for id, (_, given) in tasks.items() if given == prompt), next(iter(tasks), None))
        if claimed is None:
            detail = {"name": "subagent", "parameters": {"description": first_line(prompt)}}
            action = out.action(
                out.part({"type": "action", "kind": "agent", "status": "complete", "detail": detail}, sent=False)
            )
        else:
            action = tasks.pop(claimed)[0]
        self._inline.append((Thread(self._folder), action))
        return self._inline[-1]
