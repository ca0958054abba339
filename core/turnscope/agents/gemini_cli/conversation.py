"""The messages of one Gemini CLI session. A message is written again whenever it changes."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from turnscope.agents.gemini_cli import SUBAGENT_TOOLS, records
from turnscope.agents.gemini_cli.compression import infer_compression
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter
from turnscope.readers.gemini import parts
from turnscope.readers.gemini.history import ACKNOWLEDGEMENT, History, Item, Mark, items_of
from turnscope.readers.gemini.replacement import replace_history
from turnscope.readers.gemini.user_text import SESSION_CONTEXT, harness_label

SUMMARY_SIZE = 2000
"""Assumed: no recording of a real model's summary was at hand."""
_WORKSPACE = re.compile(r"Workspace Directories:\*\*\s+- (.+)|currently working in the directory: (.+)")
_SUMMARY_OPENINGS = ("<state_snapshot>", "<scratchpad>")
_NOTE_TITLES = {"info": "Information", "warning": "Warning", "error": "Error"}


@dataclass(slots=True)
class _Reply:
    """How much of a `gemini` message has been written."""

    refs: list[str] = field(default_factory=list)
    is_call: bool = False
    has_usage: bool = False
    has_content: bool = False
    tool_ids: set[str] = field(default_factory=set)


def _is_session_context(item: Item) -> bool:
    return item.sort == "user" and harness_label(item.text) == SESSION_CONTEXT


class Conversation:
    def __init__(self, file_has_usage: Callable[[], bool]) -> None:
        self.out = Emitter(agent="Gemini CLI", summary_size=SUMMARY_SIZE)
        self.session_id = ""
        self.is_subagent = False
        self._history = History(self.out, SUBAGENT_TOOLS)
        self._file_has_usage = file_has_usage
        self._has_usage: bool | None = None
        self._starts: dict[str, Mark] = {}
        """The history just before each message."""
        self._replies: dict[str, _Reply] = {}
        self._inside_results: set[str] = set()
        """The parts that tools returned beside their responses, which the next user message repeats."""
        self._latest_prompt = 0
        self._compression_hint: int | None = None
        """Older versions leave only an empty `info` message where they compress. The history's length at that."""

    def knows(self, id: str) -> bool:
        return id in self._starts

    def starts_over(self, message: Json) -> bool:
        """Whether a message is a copy of the one that the history opens with."""
        if message["type"] != "user" or len(self._history.items) < 2:
            return False
        first = next(iter(records.content_items(message)), None)
        if first is None:
            return False
        opening = self._history.items[0]
        return first.text == opening.text and (self.is_subagent or not opening.is_prompt)

    def would_be_emptied(self, messages: list[Json]) -> bool:
        is_empty = len(messages) < 2 and all(map(_is_session_context, records.history_items(messages)))
        return is_empty and bool(self._history.items)

    def rewind_to(self, id: str) -> None:
        if id in self._starts:
            self._history.rewind(self._starts[id])
        else:
            self.out.notice("it rewinds to a message that is not among the earlier lines, and is passed over")

    def replace(self, messages: list[Json]) -> None:
        unseen = [message for message in messages if not self.knows(message["id"])]
        if any(map(records.usage, unseen)):  # their own lines are missing, and they hold calls
            for message in unseen:
                self.read(message)
        items = [item for item in records.history_items(messages) if not self._is_inside_result(item)]
        self._note_workspace(items[:1])
        if any(item.text.strip() == ACKNOWLEDGEMENT for item in items):
            self._history.withdraw_new_copies()
        replace_history(self._history, items)
        self._compression_hint = None
        self._latest_prompt = 0
        first_items = {item.message: number for number, item in reversed(list(enumerate(self._history.items)))}
        start = len(self._history.items)
        for message in reversed(messages):
            start = first_items.get(message["id"], start)
            self._starts[message["id"]] = Mark(self._history.items, start)

    def _is_inside_result(self, item: Item) -> bool:
        return item.sort == "user" and item.text in self._inside_results

    def _note_workspace(self, items: list[Item]) -> None:
        for item in filter(_is_session_context, items):
            if workspace := _WORKSPACE.search(item.text):
                self.out.session(cwd=workspace[1] or workspace[2])

    def read(self, message: Json) -> None:
        id = message["id"]
        kind = message["type"]
        is_new = id not in self._starts
        self.out.time = message.get("timestamp") or self.out.time
        if is_new:
            self._starts[id] = self._history.mark()
        if kind == "gemini" and (is_new or id in self._replies):
            self._reply(message, self._replies.setdefault(id, _Reply()))
        elif kind == "user" and is_new:
            self._user(message)
        elif is_new and ("tokens" in message or "toolCalls" in message):
            self.out.notice("it looks like a reply, but its type is not `gemini`, so it is passed over")
        elif is_new:
            self._note(message)

    def _note(self, message: Json) -> None:
        content = parts.as_list(message.get("content"))
        if any("inlineData" in part or "fileData" in part for part in content):  # media that a tool returned
            self._history.add_user(records.content_items(message), label="tool media")
        elif content:
            title = _NOTE_TITLES.get(message["type"], "Message")
            self.out.note(title, parts.text_of(content), error=message["type"] == "error")
        else:
            self._compression_hint = len(self._history.items)

    def _user(self, message: Json) -> None:
        items = records.content_items(message)
        results = [item for item in items if item.sort == "result"]
        others = [item for item in items if item.sort == "user" and not (results and self._is_inside_result(item))]
        for result in results:
            self._result(result)
        if results:
            self._history.add_user(others, label="beside a tool result")
        elif others and others[0].text.lstrip().startswith(_SUMMARY_OPENINGS) and not self._latest_prompt:
            self._opening_summary(others[0])
        else:
            self._note_workspace(others)
            self._history.add_user(others, typed=parts.text_of(parts.as_list(message.get("displayContent"))))

    def _opening_summary(self, summary: Item) -> None:
        """A recording that was written anew starts from its latest summary."""
        id = self.out.new_id()
        self.out.compaction(id, name="compression", summary=summary.text, keep=[i.ref for i in self._history.items])
        summary.ref = f"{id}:summary"
        self._history.items.append(summary)

    def _result(self, item: Item, *, failed: bool = False, beside: list[Json] | None = None) -> None:
        """A result is stored with its call and again in a user message."""
        if known := self._history.results.get(item.call_id):
            if len(item.text) < len(known.text):
                self._history.shorten(known, item.text)
            return
        self._history.add_result(item, failed=failed, beside=beside or ())
        self._inside_results.update(item.text for item in items_of("user", "", beside or []))

    def _reply(self, message: Json, reply: _Reply) -> None:
        items = [] if reply.has_content else records.content_items(message)
        is_stock_reply = [item.text for item in items] == [ACKNOWLEDGEMENT]
        if not reply.has_usage and not is_stock_reply:
            self._call(message, reply)
        if not reply.has_content and not reply.tool_ids and not reply.refs:
            thoughts = "\n\n".join(map(records.thought_text, message.get("thoughts") or ()))
            if thoughts:
                self.out.thinking(thoughts, sent=False)
        reply.has_content = reply.has_content or bool(items) or bool(message.get("thoughts"))
        reply.tool_ids.update(item.call_id for item in items if item.sort == "call")
        reply.refs += self._history.add_reply(items)
        self._tools(message, reply)

    def _call(self, message: Json, reply: _Reply) -> None:
        id = message["id"]
        usage = records.usage(message)
        if usage:
            self._has_usage = True
            reply.has_usage = True
        elif self._has_usage is None:
            self._has_usage = self._file_has_usage()
        if reply.is_call:
            if usage:
                self.out.usage(usage, id=id)
            return
        if not usage and self._has_usage:
            return
        prompt = (usage and usage["prompt"]) or 0
        if self._compression_hint is not None and prompt < self._latest_prompt:
            infer_compression(self._history, self._compression_hint)
        self._compression_hint = None
        self._latest_prompt = prompt
        self._history.new_copies.clear()
        reply.is_call = True
        self.out.call(
            id=id,
            model=message.get("model"),
            usage=usage,
            first_block=next(iter(reply.refs), None),
            request_id=f"{id}:{prompt}",
        )

    def _tools(self, message: Json, reply: _Reply) -> None:
        calls = message.get("toolCalls") or ()
        new_calls = [call for call in calls if call["id"] not in reply.tool_ids]
        reply.tool_ids.update(call["id"] for call in new_calls)
        reply.refs += self._history.add_reply(records.call_item(message, call) for call in new_calls)
        for call in calls:
            known = self._history.calls.get(call["id"])
            result = records.result_item(message, call)
            if not known or not result or known.ref not in reply.refs:
                continue
            if call.get("agentId") and call["id"] not in self._history.results:
                name = f"{glob.escape(call['agentId'])}.jsonl"
                self.out.subagent(known.ref, [f"{glob.escape(self.session_id)}/{name}", name])
            self.out.time = call.get("timestamp") or self.out.time
            self._result(result[0], failed=call.get("status") in ("error", "cancelled"), beside=result[1])
