"""Reads OpenHands' events, following the branch that each one is on."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from turnscope.agents.openhands import records
from turnscope.agents.openhands.folder import END, STATE, ConversationFolder
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader
from turnscope.readers.branches import Node, Tree
from turnscope.readers.emitter import Emitter
from turnscope.readers.items import Item, content_items, write_reply
from turnscope.readers.repeats import REPEATED
from turnscope.text import compact_json

_KINDS = ("SystemPromptEvent", "MessageEvent", "ActionEvent", "ObservationEvent", "Condensation")
_DEFAULT_REJECTION = "User rejected the action"


class EventsReader(Reader):
    """Events alone hold no usage, so their sizes are estimated."""

    name = "openhands"
    whole_parts = True

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._out = Emitter(agent="OpenHands")
        self._tree = Tree(self._out)
        self._unclaimed: dict[str, records.Request] = {}
        """The state's requests that no event has named yet, by response id."""
        self._response_id: str | None = None
        self._reply_key = ""
        self._event_of: dict[str, str] = {}
        """By ref, the id of the event that made the block."""
        self._subagent_tasks: dict[str, str] = {}

    @classmethod
    def recognises(cls, record: Json) -> bool:
        return record.get("kind") in _KINDS and "source" in record and "id" in record

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        return "kind" in record and "source" in record

    def read(self, record: Json) -> Iterable[Json]:
        kind = record.get("kind")
        if kind == STATE:
            self._state(record["state"], record["subagents"])
        elif kind == END:
            self._bill_unclaimed()
        else:
            records.check_event(record)
            if record.get("id") in self._tree.nodes:
                self._out.notice(REPEATED)
            else:
                self._event(record)
        return self._out.take()

    def _state(self, state: Json, subagents: Json) -> None:
        records.check_state(state)
        self._out.session(id=state.get("id"), cwd=state.get("workspace", {}).get("working_dir"))
        for request in records.requests_of(state):
            self._unclaimed[request.response_id or self._out.new_id()] = request
        self._subagent_tasks = {path: records.text_of(task) for path, task in subagents.items()}

    def _bill_unclaimed(self) -> None:
        """What was paid for and left no event here: a subagent's steps, a title, a reply that could not be parsed."""
        for request in self._unclaimed.values():
            purpose = "subagent" if request.usage_id.startswith(("task", "delegate")) else request.usage_id
            self._out.side_request(purpose, request.model, request.usage, request_id=request.response_id or None)

    def _event(self, event: Json) -> None:
        self._out.time = event.get("timestamp") or self._out.time
        node = self._add_to_tree(event)
        match event.get("kind"):
            case "SystemPromptEvent":
                node.add_refs(*self._system_prompt(event))
            case "MessageEvent":
                node.add_refs(*self._message_event(event))
            case "ActionEvent":
                node.add_refs(*self._action(event))
            case "ObservationEvent" | "AgentErrorEvent" | "UserRejectObservation":
                node.add_refs(self._result(event))
            case "Condensation":
                self._condensation(node, event)
            case "ConversationErrorEvent":
                self._out.note("Error", str(event.get("detail") or event.get("code") or ""), error=True)
        for ref in node.refs:
            self._event_of[ref] = event.get("id", ref)

    def _add_to_tree(self, event: Json) -> Node:
        """Older events name no parent, so each follows the one before it."""
        tree = self._tree
        id = event.get("id")
        parent = event.get("parent_id")
        if id in tree.awaited:
            return tree.add_late(event["id"], tree.nodes.get(parent or ""))
        if parent and parent not in tree.nodes:
            return tree.add_orphan(id, parent)
        if parent and tree.nodes[parent] is not tree.tip:
            tree.switch(tree.nodes[parent])
        return tree.add(id)

    def _system_prompt(self, event: Json) -> list[str]:
        texts = {
            "system prompt": (event.get("system_prompt") or {}).get("text"),
            "context of the run": (event.get("dynamic_context") or {}).get("text"),
            "tool descriptions": compact_json(event["tools"]) if event.get("tools") else None,
        }
        return [self._out.block("system", text, label=label) for label, text in texts.items() if text]

    def _message_event(self, event: Json) -> list[str]:
        out = self._out
        message = event["llm_message"]
        if message.get("role") == "assistant":
            self._begin_reply(event)
            said = [Item("assistant", text)] if (text := records.text_of(message.get("content"))) else []
            return write_reply(out, records.thinking_of(message) + said, self._reply_key)
        self._response_id = None
        is_from_user = event.get("source") == "user"
        refs = out.user(records.parts_of(message.get("content")), prompt=None if is_from_user else False)
        if added := records.text_of(event.get("extended_content")):
            refs.append(out.block("user", added, label="skills"))
        return refs

    def _begin_reply(self, event: Json) -> None:
        """Parallel actions are separate events of one response."""
        out = self._out
        id = event.get("llm_response_id")
        if id and id == self._response_id:
            return
        self._response_id = id
        self._reply_key = out.new_id()
        request = self._unclaimed.pop(id or "", None)
        if request is None:
            out.call(request_id=id)
            return
        if request.limit:
            out.limit(request.limit)
        out.call(model=request.model, usage=request.usage, request_id=id)

    def _action(self, event: Json) -> list[str]:
        call = event.get("tool_call") or {}
        arguments = (call.get("function") or call).get("arguments", event.get("action"))
        piece = {"type": "tool_use", "id": event["tool_call_id"], "name": event["tool_name"], "input": arguments}
        said = [Item("assistant", text)] if (text := records.text_of(event.get("thought"))) else []
        items = [*records.thinking_of(event), *said, *content_items([piece], "assistant")]
        self._begin_reply(event)
        subagent = self._claim_subagent(items[-1].arguments)
        if subagent:
            items[-1].action = "agent"
        refs = write_reply(self._out, items, self._reply_key)
        if subagent:
            self._out.subagent(refs[-1], [subagent])
        return refs

    def _claim_subagent(self, arguments: Any) -> str | None:
        """Nothing names a subagent's folder, but its first message is the prompt of the call that started it."""
        prompt = arguments.get("prompt") if isinstance(arguments, dict) else None
        for path, task in self._subagent_tasks.items():
            if task == prompt:
                del self._subagent_tasks[path]
                return path
        return None

    def _result(self, event: Json) -> str:
        out = self._out
        id = event["tool_call_id"]
        if not out.awaits(id):
            out.notice("it holds a tool result whose call is not among the earlier events")
        if event["kind"] == "AgentErrorEvent":
            return out.tool_result(id, event.get("error") or "", error=True)
        if event["kind"] == "UserRejectObservation":
            reason = event.get("rejection_reason") or _DEFAULT_REJECTION
            typed = event.get("rejection_source", "user") == "user" and not reason.startswith(_DEFAULT_REJECTION)
            return out.tool_result(id, f"Action rejected: {reason}", error=True, userWords=reason if typed else None)
        parts, failed = records.result_of(event["observation"])
        return out.tool_result(id, parts, failed)

    def _condensation(self, node: Node, event: Json) -> None:
        """The summary stands at its offset among the events that remain, and takes the place of an earlier one."""
        out = self._out
        id = self._out.new_id()
        summary = event.get("summary")
        forgotten = set(event["forgotten_event_ids"])
        remaining = []
        for event_id, refs in groupby(self._tree.context(), self._event_of.get):
            is_replaced_summary = event_id is None and bool(summary)
            if event_id not in forgotten and not is_replaced_summary:
                remaining.append(list(refs))
        kept = [ref for refs in remaining for ref in refs]
        if request := self._unclaimed.pop(event.get("llm_response_id") or "", None):
            out.side_request("summary", request.model, request.usage, request_id=request.response_id)
        out.compaction(id, name="condensation", summary=summary, keep=kept, replace=bool(summary))
        if summary:
            remaining.insert(event.get("summary_offset") or 0, [f"{id}:summary"])
        node.context = [ref for refs in remaining for ref in refs]
        node.compaction = id
        out.set_prompt(node.context, "summarized" if summary else "dropped", compaction=id)


class ConversationReader(EventsReader):
    source = ConversationFolder
