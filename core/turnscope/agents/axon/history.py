"""Axon's log of messages as a reader rebuilds it. It emits each message, and each change in how one is sent."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from turnscope.agents.axon import projection, task
from turnscope.agents.axon.projection import AGED, ORPHANED, PRUNED, Projection
from turnscope.agents.axon.window_note import window_note
from turnscope.events.terms import State
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter, text_part
from turnscope.sources import json_text

WINDOW_OPTION = "axon_window"
_RESULT_ID_PREFIX = re.compile(r"\[#(m\d{1,18})\]\n")
_EXIT_CODE = re.compile(r"^exit_code: (-?\d+)$", re.MULTILINE)


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass(slots=True, eq=False)
class Message(projection.Message):
    content: str | None = ""
    """None if the file holds only its breadcrumb."""
    calls: list[ToolCall] = field(default_factory=list)
    call_id: str = ""
    tool: str = ""
    error: bool = False
    park_reason: str = PRUNED
    parked_by: str | None = None
    """The id of the prune that parked it, until that change has been emitted."""
    key: str = ""
    """What its blocks share in our events. It is empty until the message has been emitted."""
    ref: str | None = None
    """The id of its content's block."""
    call_refs: list[str] = field(default_factory=list)
    sent_state: State = "full"
    sent_text: str | None = None
    """The breadcrumb that is sent in its place, if one is."""

    @classmethod
    def from_record(cls, record: Json) -> "Message":
        content = record.get("content") or ""
        call_id = record.get("tool_call_id") or ""
        message = cls(record["role"], content=content, call_id=call_id, tool=record.get("tool_name") or "")
        if message.role == "tool":
            message.answers = call_id or None
            if prefix := _RESULT_ID_PREFIX.match(content):
                message.id = prefix[1]
        for item in record.get("tool_calls") or ():
            function = item.get("function") or {}
            call = ToolCall(
                id=item.get("id") or "",
                name=function.get("name") or "",
                arguments=function.get("arguments") or "",
            )
            message.add_call(call)
        return message

    def add_call(self, call: ToolCall) -> None:
        self.calls.append(call)
        if call.id:
            self.links.append(call.id)

    @property
    def refs(self) -> list[str]:
        """The ids of all its blocks."""
        return [self.ref, *self.call_refs] if self.ref else self.call_refs

    @property
    def is_block(self) -> bool:
        """Whether Axon gives it an id such as `m7`, and so a slot in the window."""
        return self.role != "system" and self.content != ""

    def breadcrumb(self, reason: str) -> str:
        summary = projection.gist(self.tool or self.role, self.content or "")
        return projection.as_sent(projection.breadcrumb(self.id, summary, reason))


def _parse_arguments(arguments: str) -> Any:
    """The arguments as JSON, or as the text itself if the model wrote invalid JSON."""
    with suppress(ValueError):
        return json_text.parse(arguments.encode())
    return arguments


def _reason_for(message: Message, state: State) -> str:
    match state:
        case "dropped":
            return ORPHANED
        case "full":
            return "back in the window"
        case "rewound":
            return "no longer in Axon's log"
    return AGED if message.parked is None else message.park_reason


class History:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.out = Emitter(agent="Axon")
        self.messages: list[Message] = []
        self.by_id: dict[str, Message] = {}
        self.task: Json | None = None
        self.task_ref: str | None = None
        self.window_is_set = options.get(WINDOW_OPTION) is not None
        self.window: int = options[WINDOW_OPTION] if self.window_is_set else projection.DEFAULT_WINDOW
        self._task_text: str | None = None
        self._task_call_arguments: dict[str, Any] = {}
        self._projection: Projection[Message] | None = None

    def describe_window(self, inferred_from: str = "Axon's default, since the file does not record it") -> str:
        source = "as you set it" if self.window_is_set else f"inferred from {inferred_from}"
        return window_note(self.window, source)

    def append(self, message: Message) -> None:
        message.order = (0, len(self.messages))
        self.messages.append(message)
        self.changed(message)

    def changed(self, message: Message) -> None:
        """Call this after changing a message, so that the next projection sees the change."""
        if message.id:
            self.by_id[message.id] = message
        if self._projection:
            self._projection.update(message)

    def replace(self, messages: list[Message]) -> None:
        self.messages = messages
        self._projection = None
        self.by_id = {message.id: message for message in messages if message.id}

    # Writing messages

    def write(self, message: Message, reasoning: str = "", *, prompt: bool = True, before: str | None = None) -> None:
        """Emit a message's blocks. A system message is placed in front of the block `before`, if that is given."""
        out = self.out
        content = message.content
        message.key = out.new_id()
        extra: Json = {projection.BLOCK_ID: message.id} if message.id else {}
        if reasoning:
            out.thinking(reasoning, sent=False)
        if content is None:
            kind = "tool_result" if message.role == "tool" else message.role
            label = f"{message.id}, from before this recording"
            message.ref = out.block(kind, None, size=0, label=label, extra=extra)
        elif message.role == "system":
            message.ref = out.block("system", content, before=before)
        elif message.role == "user":
            (message.ref,) = out.user([text_part(content) | {"context": {"extra": extra}}], prompt=prompt)
        elif message.role == "tool":
            self._write_result(message, content, extra)
        elif content:
            message.ref = out.text(content, message=message.key, extra=extra)
        for call in message.calls:
            self.write_call(message, call)

    def write_call(self, message: Message, call: ToolCall) -> None:
        arguments = _parse_arguments(call.arguments)
        hints: Json = {"message": message.key, "extra": {projection.LINK: call.id}}
        message.call_refs.append(self.out.tool_call(call.id, call.name, arguments, text=call.arguments, **hints))
        if call.name == "task":
            self._task_call_arguments[call.id] = arguments

    def _write_result(self, message: Message, content: str, extra: Json) -> None:
        shown = content.removeprefix(f"[#{message.id}]\n")
        extra |= {projection.LINK: message.call_id, projection.TOOL_NAME: message.tool}
        exit_code = _EXIT_CODE.search(shown) if message.tool == "exec" else None
        if exit_code and exit_code[1] != "0":
            extra[projection.FAILED] = True
        error = message.error or shown == "tool not found"
        message.ref = self.out.tool_result(
            message.call_id, shown, error=error, text=content, message=message.key, extra=extra
        )
        arguments = self._task_call_arguments.pop(message.call_id, None)
        if not error:
            self.task = task.after_call(self.task, arguments)

    # Saying how they are sent

    def project(self) -> None:
        """Work out the next request by Axon's rules, for a file that does not hold it."""
        if self._projection is None:
            self._projection = Projection(self.window)
            for position, message in enumerate(self.messages):
                message.order = (0, position)
                self._projection.update(message)
        self._projection.window = self.window
        for message in self._projection.settle():
            if not message.present:
                continue
            form = self._projection.form(message)
            text = None
            if form == "breadcrumb":
                text = message.parked or message.breadcrumb(AGED)
            self.send(message, form, text, inferred=True)
        self.send_task(task.task_block(self.task))

    def send(self, message: Message, state: State, text: str | None = None, *, inferred: bool = False) -> None:
        """From the next call on, the message is sent in this state. `text` is its breadcrumb."""
        prune = message.parked_by
        message.parked_by = None
        # Of a message from before the recording there is only the breadcrumb, so every simulation has to keep that.
        routine = message.content is None or state == "rewound"
        change = partial(self.out.change, compaction=prune, inferred=inferred, routine=routine)
        if prune and state == "dropped":  # Nothing of it is sent, but parking it frees its slot in the window.
            if message.ref:
                change([message.ref], "breadcrumb", text=message.parked, reason=message.park_reason)
        elif (message.sent_state, message.sent_text) == (state, text):
            return
        message.sent_state = state
        message.sent_text = text
        reason = _reason_for(message, state)
        if message.ref:
            change([message.ref], state, text=text, reason=reason)
        if message.call_refs:
            change([*message.call_refs], "dropped" if state == "breadcrumb" else state, reason=reason)

    def send_task(self, text: str | None) -> None:
        """From the next call on, this task block ends the prompt. None removes it."""
        if text == self._task_text:
            return
        if self.task_ref:
            self.out.change([self.task_ref], "dropped", reason="the task changed", routine=True)
        self._task_text = text
        self.task_ref = self.out.block("system", text, label="task", last=True) if text else None
