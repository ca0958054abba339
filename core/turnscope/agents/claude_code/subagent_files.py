"""The files under `SESSION/subagents/`, and those among them that no tool result names."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from turnscope.agents.claude_code import records
from turnscope.building.log_builder import epoch_seconds
from turnscope.errors import RecordingError
from turnscope.jsontypes import Json
from turnscope.sources.json_file import JsonFile
from turnscope.sources.side_files import Lookup, find_inside, subagent_folder

_SAFE_NAME = re.compile(r"\w[\w.-]{0,99}")
_FILE_NAME = re.compile(r"agent-([\w.-]+)\.jsonl(?:\.gz)?")
_HELPER_PURPOSES = {"acompact": "summary", "aprompt_suggestion": "suggestion", "aside_question": "side question"}
"""Claude Code's own requests, by how their agent id begins."""
_SUGGESTION_DELAY = 60
"""Seconds. A suggestion is asked for just after the last line of a turn, which may be the last of the file."""


@dataclass(slots=True)
class _AgentFile:
    pattern: str
    """Relative to the session's file."""
    purpose: str | None
    tool_id: object
    prompt: str
    started: float


def _lines(path: Path | None) -> Iterator[Json]:
    """Whatever can be read."""
    with suppress(OSError, RecordingError):
        for _, record, _ in JsonFile(path).records() if path else ():
            if isinstance(record, dict):
                yield record


class SubagentFiles:
    def __init__(self, recording: Path, lookups: list[Lookup]) -> None:
        """`lookups` is the reader's list, to which each file that is read in full is added."""
        self.are_settled = True
        """Whether all that was seen holds for as long as no file comes into the folder, or leaves it."""
        self._recording = recording
        self._lookups = lookups
        name = recording.name.partition(".")[0]
        self.session_folder = glob.escape(name)
        self._folder = subagent_folder(recording)
        self._listed_at = 0
        self._known: set[str] = set()
        self._unclaimed: dict[str, _AgentFile] = {}
        self._workflows: list[str] = []

    def paths(self, agent: object) -> list[str]:
        """The places where versions 2.1 and 2.0 keep the file of this agent, which is claimed from now on."""
        if not isinstance(agent, str) or not _SAFE_NAME.fullmatch(agent):
            return []
        self._known.add(agent)
        self._unclaimed.pop(agent, None)
        name = f"agent-{agent}.jsonl"
        in_folder = f"{self.session_folder}/subagents/{name}"
        in_workflow = f"{self.session_folder}/subagents/workflows/*/{name}"
        return [in_folder, name, in_workflow, f"{in_folder}.gz", f"{name}.gz"]

    def has_folder(self) -> bool:
        return os.path.isdir(self._folder)

    def agent_of_call(self, tool_id: str) -> str | None:
        """By the note beside its file, which is there while the subagent still runs."""
        return next((agent for agent, file in self._list().items() if file.tool_id == tool_id), None)

    def agent_with_prompt(self, prompt: str) -> str | None:
        """The oldest that was given this prompt, for a call that was interrupted or failed."""
        started = {
            agent: file.started
            for agent, file in self._list().items()
            if not file.tool_id and not file.purpose and prompt in file.prompt
        }
        return min(started, key=started.__getitem__, default=None)

    def helper_replies(self, time: str | None) -> Iterator[tuple[str, Json]]:
        """The assistant lines of Claude Code's own requests up to this time, each once and with its purpose."""
        for agent, file in list(self._list().items()):
            delay = _SUGGESTION_DELAY if file.purpose == "suggestion" else 0
            if not file.purpose or file.started > (epoch_seconds(time) or 0) + delay:
                continue
            del self._unclaimed[agent]
            lookup = Lookup.run(self._recording.parent, [file.pattern])
            self._lookups.append(lookup)
            for record in _lines(lookup.found):
                if record.get("type") == "assistant" and records.is_valid_message(record):
                    yield file.purpose, record

    def add_workflow(self, run: object) -> None:
        if isinstance(run, str) and _SAFE_NAME.fullmatch(run) and run not in self._workflows:
            self._workflows.append(run)
            self.are_settled = False  # its agents come into a folder of their own

    def new_workflow_agents(self) -> list[tuple[str, str]]:
        """The path and the prompt of each agent that the workflows have started since the last time."""
        files = [file for run in self._workflows for _, file in self._new_files(f"workflows/{run}/")]
        return [(file.pattern, file.prompt) for file in sorted(files, key=lambda file: file.started)]

    def _list(self) -> dict[str, _AgentFile]:
        with suppress(OSError):
            changed_at = os.stat(self._folder).st_mtime_ns
            if changed_at != self._listed_at:
                self._listed_at = changed_at
                self._unclaimed.update(self._new_files(""))
        return self._unclaimed

    def _new_files(self, subfolder: str) -> Iterator[tuple[str, _AgentFile]]:
        root = self._recording.parent
        folder = f"{self.session_folder}/subagents/{subfolder}"
        for path in sorted((self._folder / subfolder).glob("agent-*.jsonl*")):
            named = _FILE_NAME.fullmatch(path.name)
            if named is None or named[1] in self._known:
                continue
            agent = named[1]
            self._known.add(agent)
            about = next(_lines(find_inside(root, [f"{folder}agent-{agent}.meta.json"])), {})
            lines = _lines(find_inside(root, [folder + path.name]))
            first = next((line for line in lines if records.is_valid_message(line)), {})
            if not first:
                self.are_settled = False
            file = _AgentFile(
                pattern=folder + path.name,
                purpose=_HELPER_PURPOSES.get(agent.partition("-")[0]),
                tool_id=about.get("toolUseId"),
                prompt=records.message_text(first),
                started=epoch_seconds(first.get("timestamp")) or 0,
            )
            yield agent, file
