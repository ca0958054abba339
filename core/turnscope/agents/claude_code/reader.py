"""Sorts Claude Code's lines into the main conversation and the subagents inside it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnscope.agents.claude_code import records
from turnscope.agents.claude_code.subagent_files import SubagentFiles
from turnscope.agents.claude_code.thread import Thread
from turnscope.agents.claude_code.tool_calls import Action
from turnscope.agents.claude_code.user_text import title_from
from turnscope.events.whole import WholeEvent
from turnscope.jsontypes import Json
from turnscope.readers.base import HeaderSplitter, Reader
from turnscope.sources.base import Problem
from turnscope.sources.json_file import JsonFile

_MESSAGES = ("user", "assistant")
_CONVERSATION = (*_MESSAGES, "system", "attachment")
_TITLE_FIELDS = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_TITLE_SOURCES = ("command", "prompt", *_TITLE_FIELDS)
"""From the weakest to the strongest."""
_PROMPT_RANK = _TITLE_SOURCES.index("prompt")


def _is_stream_line(record: Json) -> bool:
    """Of `claude --print --output-format stream-json`."""
    return "session_id" in record and "sessionId" not in record


@dataclass(slots=True)
class _InlineSubagent:
    thread: Thread
    action: Action
    parent: "_InlineSubagent | None" = None


class _Sessions(HeaderSplitter):
    """A resumed session changes its id but keeps its chain of parents. So only a new root with a new id starts one."""

    def __init__(self) -> None:
        super().__init__()
        self._latest_id: Any = None

    def session_id(self, record: Json) -> str | None:
        id = record.get("sessionId") or record.get("session_id")
        if id == self._latest_id or record.get("type") not in _CONVERSATION or record.get("isSidechain"):
            return None
        if not isinstance(id, str) or record.get("parent_tool_use_id"):
            return None
        is_first = self._latest_id is None
        self._latest_id = id
        continues = record.get("parentUuid", "unknown") or record.get("logicalParentUuid")
        return id if is_first or not continues or _is_stream_line(record) else None


class ClaudeCodeReader(Reader):
    name = "claude-code"
    splitter = _Sessions
    whole_parts = True

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._files = SubagentFiles(path, self.lookups)
        self._main = Thread(self._files)
        self._is_subagent_file: bool | None = None
        self._sidechains: list[_InlineSubagent] = []
        self._streamed: dict[str, _InlineSubagent] = {}
        """By the id of the tool call that runs each."""
        self._title_rank = -1
        self._described = False

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if _is_stream_line(record):
            return "parent_tool_use_id" in record or (record.get("subtype") == "init" and "tools" in record)
        if "uuid" in record and "type" in record:
            return "parentUuid" in record or "sessionId" in record
        return "leafUuid" in record or record.get("type") == "file-history-snapshot"

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        return "sessionId" in record or "uuid" in record or "session_id" in record or cls.recognises(record)

    def read(self, record: Json) -> Iterable[Json | WholeEvent]:
        kind = record.get("type")
        main = self._main
        if kind in _CONVERSATION:
            self._read_conversation(kind, record)
        elif not isinstance(kind, str | None):
            raise ValueError("type: input should be a valid string")
        elif kind in _TITLE_FIELDS:
            title = record.get(_TITLE_FIELDS[kind])
            self._offer_title(kind, title_from(title) if isinstance(title, str) else "")
        elif kind == "queue-operation":
            records.check(record, kind)
            main.queue.read(record, self.line)
        else:
            is_inline = self._sidechains and record.get("isSidechain")
            (self._sidechains[-1].thread if is_inline else main).chain.pass_through(record)
            if kind == "progress":
                main.progress(record)
        return main.out.take_compact()

    def can_resume(self) -> bool:
        """Not for a subagent's own file: one more line could show that it is none."""
        return not self._is_subagent_file and self._files.are_settled

    def open_notices(self) -> list[Problem]:
        threads = [self._main, *(subagent.thread for subagent in self._sidechains)]
        return [notice for thread in threads for notice in thread.open_notices()]

    def _read_conversation(self, kind: str, record: Json) -> None:
        if "sessionId" not in record and _is_stream_line(record):
            record = records.from_stream(record)
        records.check(record, kind)
        if not self._described:
            self._describe(record)
        if record.get("parent_tool_use_id"):
            self._read_inline(self._streamed_subagent(record), record)
        elif record.get("isSidechain") and not self._only_sidechains():
            self._read_inline(self._sidechain(record), record)
        elif kind == "assistant" and self._is_subagent_file is not None:
            self._main.read(record, self.line)
        else:
            self._read_main(record)

    def _read_main(self, record: Json) -> None:
        kind = record["type"]
        main = self._main
        if kind in _MESSAGES and not record.get("isSidechain"):
            self._is_subagent_file = False
        is_between_turns = kind == "system" or (kind == "user" and isinstance(record["message"].get("content"), str))
        if is_between_turns and self._files.has_folder():
            self._read_side_files(record.get("timestamp"))
        main.read(record, self.line)
        if self._title_rank < _PROMPT_RANK:
            self._offer_title("prompt", main.first_prompt)
        if self._title_rank < 0:
            self._offer_title("command", main.first_command)

    def _read_side_files(self, time: str | None) -> None:
        """Between turns and at a compaction, look for what ran beside the conversation."""
        for purpose, reply in self._files.helper_replies(time):
            self._main.replies.report_side_request(purpose, reply)
        self._main.tools.link_workflow_agents()

    def _read_inline(self, subagent: _InlineSubagent, record: Json) -> None:
        subagent.thread.read(record, self.line)
        while subagent.parent:
            subagent.parent.thread.out.child(subagent.action, subagent.thread.out.take())
            subagent = subagent.parent
        self._main.out.child(subagent.action, subagent.thread.out.take())

    def _describe(self, record: Json) -> None:
        id = record.get("sessionId")
        cwd = record.get("cwd")
        self._described = isinstance(id, str) or isinstance(cwd, str)
        self._main.out.session(id=id if isinstance(id, str) else None, cwd=cwd if isinstance(cwd, str) else None)

    def _offer_title(self, source: str, title: str) -> None:
        rank = _TITLE_SOURCES.index(source)
        if title and rank >= self._title_rank:
            self._title_rank = rank
            self._main.out.session(title=title)

    def _only_sidechains(self) -> bool:
        """A subagent's own file counts its own thread. Only the rest of the file can tell that it is one."""
        if self._is_subagent_file is None:
            lines = (record for _, record, _ in JsonFile(self.path).records() if isinstance(record, dict))
            self._is_subagent_file = all(line.get("isSidechain") for line in lines if line.get("type") in _MESSAGES)
        return self._is_subagent_file

    def _sidechain(self, record: Json) -> _InlineSubagent:
        """The inline subagent that a line of a session file belongs to."""
        for uuid in filter(None, (record.get("uuid"), record.get("parentUuid"))):
            for subagent in reversed(self._sidechains):
                if subagent.thread.chain.knows(uuid):
                    return subagent
        if not record.get("parentUuid") or not self._sidechains:
            action = self._main.tools.claim_task(records.message_text(record))
            self._sidechains.append(_InlineSubagent(Thread(self._files), action))
        return self._sidechains[-1]

    def _streamed_subagent(self, record: Json) -> _InlineSubagent:
        tool_id = record["parent_tool_use_id"]
        if tool_id not in self._streamed:
            callers = (other for other in self._streamed.values() if other.thread.tools.action(tool_id))
            parent = next(callers, None)
            tools = (parent.thread if parent else self._main).tools
            action = tools.action(tool_id) or tools.stand_in("subagent", records.message_text(record))
            self._streamed[tool_id] = _InlineSubagent(Thread(self._files), action, parent)
        return self._streamed[tool_id]
