"""The tool calls of one conversation: their results, and the subagents that they ran."""

import re
from typing import Any, NamedTuple

from turnscope.agents.claude_code import records, user_text
from turnscope.agents.claude_code.subagent_files import SubagentFiles
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter
from turnscope.text import compact_json, first_line

Action = tuple[str, str]
"""The turn and the part of a tool call."""

_AGENT_TOOLS = ("Task", "Agent")
_SAVED_OUTPUT = re.compile(r"tool-results[/\\]([\w.-]+)")
_NAMED_AGENT = re.compile(r"agentId: ([\w-]{1,100})")


class _Task(NamedTuple):
    action: Action
    prompt: Any


class ToolCalls:
    long_tables = ("refs", "_turns")

    def __init__(self, out: Emitter, files: SubagentFiles) -> None:
        self.refs: dict[str, str] = {}
        """By the id of each call."""
        self._out = out
        self._files = files
        self._turns: dict[str, str] = {}
        """The turn of each call, by its id."""
        self._tasks: dict[str, _Task] = {}
        """The calls of subagents that have no result yet, and that no inline thread has claimed."""
        self._linked: set[str] = set()

    def add_call(self, piece: Json, message: str) -> str:
        id = piece.get("id") or self._out.new_id()
        name = piece.get("name", "")
        arguments = piece.get("input")
        kind = "agent" if name in _AGENT_TOOLS else "tool"
        if piece["type"] != "tool_use":
            kind = "provider-tool"
        ref = self._out.tool_call(id, name, arguments, kind, message=message)
        self.refs[id] = ref
        action = self._out.action(ref)
        self._turns[id] = action[0]
        if kind == "agent":
            self._tasks[id] = _Task(action, arguments.get("prompt") if isinstance(arguments, dict) else None)
            self.link(id, self._files.agent_of_call(id))
        return ref

    def add_result(self, piece: Json, display: Any) -> str | None:
        """`display` is the copy of the result that Claude Code keeps for its own screen."""
        id = piece.get("tool_use_id", "")
        if id not in self.refs:
            self._out.notice("it holds a tool result whose call is not among the earlier lines")
        elif not self._out.awaits(id):
            self._out.notice("it answers a tool call that already has a result, and is passed over")
            return None
        content = records.result_content(piece.get("content"))
        failed = bool(piece.get("is_error"))
        is_preview = isinstance(content, str) and content.startswith("<persisted-output>")
        hints = self._saved_output_hints(str(content)) if is_preview else {}
        words = user_text.rejection_words(records.text_of(content)) if failed else user_text.typed_answers(display)
        if words:
            hints["userWords"] = words
        ref = self._out.tool_result(id, content, failed, **hints)
        self._link_from_result(id, content, display if isinstance(display, dict) else {})
        return ref

    def _saved_output_hints(self, content: str) -> Json:
        hints: Json = {"label": "preview of saved output"}
        if saved := _SAVED_OUTPUT.search(content, 0, 2000):
            hints["extra"] = {"files": [f"{self._files.session_folder}/tool-results/{saved[1]}"]}
        return hints

    def _link_from_result(self, id: str, content: str | list[Json], display: Json) -> None:
        task = self._tasks.pop(id, None)
        if "runId" in display:
            self._files.add_workflow(display["runId"])
            self.link_workflow_agents()
        elif "agentId" in display:
            self.link(id, display["agentId"])
        elif task and (named := _NAMED_AGENT.findall(compact_json(content))):
            self.link(id, named[-1])  # inside a subagent, results have no display copy
        elif task and task.prompt and self.refs[id] not in self._linked:
            self.link(id, self._files.agent_with_prompt(str(task.prompt)))

    def link(self, tool_id: str, agent: Any) -> None:
        """Say where the file of the subagent that a call ran may be."""
        ref = self.refs.get(tool_id)
        if ref and ref not in self._linked and (paths := self._files.paths(agent)):
            self._linked.add(ref)
            self._out.subagent(part_id=ref, paths=paths)

    def link_workflow_agents(self) -> None:
        """One call of a workflow runs many agents, so each gets a row of its own."""
        for path, prompt in self._files.new_workflow_agents():
            _, ref = self.stand_in("workflow agent", prompt)
            self._out.subagent(part_id=ref, paths=[path])

    def action(self, tool_id: str) -> Action | None:
        return (self._turns[tool_id], self.refs[tool_id]) if tool_id in self.refs else None

    def claim_task(self, prompt: str) -> Action:
        """The call that an inline subagent belongs to: the waiting one with its prompt, or else the oldest."""
        with_prompt = (id for id, task in self._tasks.items() if task.prompt == prompt)
        id = next(with_prompt, next(iter(self._tasks), None))
        return self.stand_in("subagent", prompt) if id is None else self._tasks.pop(id).action

    def stand_in(self, name: str, prompt: str) -> Action:
        """A row, outside the context, for a subagent that has no tool call."""
        detail = {"name": name, "parameters": {"description": first_line(prompt)}}
        part = {"type": "action", "kind": "agent", "status": "complete", "detail": detail}
        return self._out.action(self._out.part(part, sent=False))
