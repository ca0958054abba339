"""Reads actx's records: snapshots of a session, stored messages, and the events of the main agent and subagents."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from turnscope.agents.actx import records
from turnscope.agents.actx.agent_events import AgentEvents
from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader

_EVENTS = (
    "run_start",
    "turn_start",
    "delta",
    "message",
    "tool_call",
    "tool_result",
    "compacted",
    "output_retry",
    "handoff",
    "interrupted",
    "run_end",
)
_SNAPSHOT_NOTE = "A snapshot holds no usage, and after a compaction only the history that it left."


def _has_role_and_parts(message: Any) -> bool:
    return isinstance(message, dict) and "role" in message and "parts" in message


def _is_actx_message(message: Any) -> bool:
    """Other formats have a role and parts too, but only actx keeps a call or a result under a key named as its type."""
    if not _has_role_and_parts(message) or not isinstance(message["parts"], list):
        return False
    return any(
        isinstance(part, dict) and part.get("type") in ("tool_call", "tool_result") and part["type"] in part
        for part in message["parts"]
    )


class ActxReader(Reader):
    name = "actx"

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._main = AgentEvents()
        self._latest_by_depth: dict[int, AgentEvents] = {0: self._main}

        self._callers: dict[tuple[int, str], AgentEvents] = {}
        """The agent that made each tool call, by (depth, the call's id)."""
        self._children: dict[tuple[AgentEvents, Any], AgentEvents] = {}
        self._snapshots: dict[str | None, list[Json]] = {}

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if "type" in record:
            return record["type"] in _EVENTS and ("run_id" in record or record["type"] == "run_start")
        messages = record.get("messages") or []
        if "messages" in record and ("created_at" in record or "updated_at" in record or "revision" in record):
            return not messages or any(map(_has_role_and_parts, messages))
        return _is_actx_message(record) or any(map(_is_actx_message, messages))

    def read(self, record: Json) -> Iterable[Json]:
        if "type" not in record and "messages" in record:
            return self._read_snapshot(record)
        if "type" not in record and "role" in record:
            records.check_message(record)
            self._read_stored_message(record)
        elif "run_id" in record or record.get("type") in _EVENTS:
            records.check_event(record)
            self._read_event(record)
        return self._main.out.take()

    def _read_event(self, event: Json) -> None:
        depth = event.get("depth") or 0
        if depth > MAX_SUBAGENT_DEPTH:
            raise ValueError(f"subagents are nested more than {MAX_SUBAGENT_DEPTH} deep")
        agent = self._agent_for(depth, event)
        self._latest_by_depth[depth] = agent
        agent.read(event)
        message_parts = (event.get("message") or {}).get("parts") or ()
        for part in (event, *message_parts):  # A `tool_call` event has the same shape as a part.
            if records.part_type(part) == "tool_call":
                self._callers[depth, part["tool_call"].get("id") or ""] = agent
        while agent.parent:  # Pass a subagent's events up, wrapped once for each level.
            turn, part = agent.action
            for inner in agent.out.take():
                wrapped = {"type": "action:child-event", "turnId": turn, "partId": part, "event": inner}
                agent.parent.out.raw(wrapped | {"anyAction": True})
            agent = agent.parent

    def _agent_for(self, depth: int, event: Json) -> AgentEvents:
        """The agent that an event belongs to. If a subagent's tool call is not in the file, one is made, never sent."""
        if not depth:
            return self._main
        id = event.get("parent_call_id") or ""
        parent = (
            self._callers.get((depth - 1, id)) or self._latest_by_depth.get(depth - 1) or self._agent_for(depth - 1, {})
        )
        action = parent.history.writer.actions.get(id)
        key = (parent, action or id or event.get("run_id"))
        if key not in self._children:
            if action is None:
                detail: Json = {"name": event.get("agent") or "subagent", "parameters": {}}
                part = {"type": "action", "kind": "agent", "status": "complete", "detail": detail}
                action = parent.out.action(parent.out.part(part, sent=False))
            self._children[key] = AgentEvents(parent, action)
        return self._children[key]

    def _read_stored_message(self, message: Json) -> None:
        """A stored history marks no calls, but each assistant message is the reply to one."""
        if message["role"] == "assistant":
            self._main.out.call()
        self._main.history.add(message["role"], message.get("parts"))

    def _read_snapshot(self, snapshot: Json) -> Iterator[Json]:
        """Damaged messages are left out. The first is raised as an error once the others have been read."""
        records.check_snapshot(snapshot)
        out = self._main.out
        history = self._main.history
        id = snapshot.get("id")
        messages, problems = _without_damaged(snapshot.get("messages") or [])
        out.session(id=id or None, note=_SNAPSHOT_NOTE)
        history.switch(id)
        earlier = self._snapshots.get(id, [])
        self._snapshots[id] = messages
        known = len(earlier)
        if messages[:known] != earlier:  # a later revision, compacted in between
            known = history.known_until(messages)
            compaction = out.new_id()
            out.compaction(id=compaction, name="between snapshots", replace=False)
            history.replace(messages[:known], compaction, inferred=True)
        for message in messages[known:]:
            self._read_stored_message(message)
        out.end_turn()
        for problem in problems[1:]:
            out.notice(problem)
        yield from out.take()
        if problems:
            raise ValueError(problems[0])


def _without_damaged(messages: list[Any]) -> tuple[list[Json], list[str]]:
    """The sound messages, and what was wrong with each of the others."""
    sound = []
    problems = []
    for number, message in enumerate(messages):
        try:
            records.check_message(message)
        except ValidationError as error:
            first = error.errors(include_url=False, include_input=False)[0]
            where = ".".join(map(str, ("messages", number, *first["loc"])))
            problems.append(f"{where}: {first['msg'][:1].lower()}{first['msg'][1:]}; that message is left out")
        else:
            sound.append(message)
    return sound, problems
