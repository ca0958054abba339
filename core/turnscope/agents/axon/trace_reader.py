"""Reads Axon's events, either from cortex's trace, which also holds the requests, or serialised directly.

Each kind of event has a handler, `_on_<kind>`. Where a request is missing, it is rebuilt by Axon's rules.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnscope.agents.axon import records, sent_requests
from turnscope.agents.axon.history import History, Message, ToolCall
from turnscope.agents.axon.projection import PRUNED, block_number, parked_numbers
from turnscope.agents.axon.streamed_arguments import StreamedArguments
from turnscope.agents.axon.window_note import window_note
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader
from turnscope.readers.repeats import REPEATED, Repeats
from turnscope.text import compact_json

_TYPICAL_FIELD_OF_KIND = {
    "run": "run",
    "wire_request": "wire",
    "wire_reply": "wire",
    "session_start": "session",
    "tool_result": "tool",
    "tool_call": "tool",
    "prune_start": "prune",
    "user_input": "text",
    "api_call": "turn",
}
_BEFORE_A_REQUEST = frozenset({"user_input", "prune_start", "prune_end", "api_call", "wire_request", "wire_reply"})
_STREAMED = frozenset({"token", "reasoning", "tool_arg_delta"})
"""Two equal events of these kinds can come within one tick of the clock, so equality does not prove a copy."""
_FROM_THE_MODEL = _STREAMED | {"usage", "assistant_end"}


class TraceReader(Reader):
    name = "axon"

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._history = History(options)
        self._out = self._history.out
        self._repeats = Repeats()
        self._previous_kind = ""
        self._model: str | None = None
        self._session_note = ""
        self._last_number = 0
        """The number in the latest block's id."""
        self._waiting_prompts: list[Message] | None = None
        """In a resumed trace, a prompt waits for the first request, which has the history that comes before it."""

        # Calls
        self._expects_requests = False
        """Whether a request follows each `api_call`. Requests stop being traced when the user changes the model."""
        self._call_is_due = False
        self._prompt_grew = False
        """Whether the prompt grew since the latest call. If the model speaks now, the line of its call was lost."""
        self._window_bound: int | None = None

        # The current reply
        self._reply: Message | None = None
        self._reply_is_whole = False
        self._reasoning: list[str] = []
        self._arguments = StreamedArguments()
        self._failed_call_id: str | None = None

        # Prunes
        self._pruner_model: str | None = None
        self._size_before_prune: int | None = None
        self._named_by_pruner: list[int] | None = None
        self._prune_by_unseen_block: dict[str, str] = {}
        self._prune_caveat = ""

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if "Kind" in record:
            return type(record["Kind"]) in (int, float) and "Turn" in record and "Time" in record
        return "time" in record and _TYPICAL_FIELD_OF_KIND.get(record.get("kind", "")) in record

    def read(self, record: Json) -> Iterable[Json]:
        if record.keys().isdisjoint(("Kind", "kind", "Time", "time")):
            return ()
        line = records.as_trace_line(record) if "Kind" in record else record
        records.check_event(line)
        kind = line["kind"]
        if (reply := (line.get("wire") or {}).get("reply")) is not None:
            records.check_message(reply | {"role": "assistant"})
        time = line.get("time")
        streamed = kind in _STREAMED
        if time and self._repeats.is_copy(record, identified=kind == "wire_request", time=time, may_stutter=streamed):
            return () if streamed else [{"type": "context:notice", "message": REPEATED}]
        request_is_missing = self._call_is_due and kind != "wire_request"
        call_is_missing = self._prompt_grew and kind in _FROM_THE_MODEL
        if request_is_missing or call_is_missing:
            self._expects_requests = False
            self._rebuild_call()
        request_may_follow = kind in _BEFORE_A_REQUEST or line.get("text") == "prune skipped"
        if self._waiting_prompts and not request_may_follow:
            self._write_waiting_prompts()
        self._out.time = time or self._out.time
        handler: Callable[[Json], None] | None = getattr(self, f"_on_{kind}", None)
        if handler:
            handler(line)
        self._previous_kind = kind
        return self._out.take()

    # The session

    def _on_run(self, line: Json) -> None:
        run = line.get("run") or {}
        self._expects_requests = True
        self._model = run.get("model") or None
        self._pruner_model = run.get("pruner_model") or None
        self._out.session(cwd=run.get("cwd") or None, model=self._model)

    def _on_session_start(self, line: Json) -> None:
        session = line.get("session") or {}
        self._model = self._model or session.get("model") or None
        self._out.session(id=session.get("id") or None, cwd=session.get("cwd") or None)
        if line.get("turn") and not self._history.messages:
            self._waiting_prompts = [] if self._expects_requests else None
            self._out.notice("This continues an earlier session, whose history is not all in the file.")

    def _set_session_note(self, note: str) -> None:
        if note != self._session_note:
            self._session_note = note
            self._out.session(note=note)

    def _on_user_input(self, line: Json) -> None:
        self._add(Message("user", content=line.get("text") or ""))

    def _on_turn_end(self, line: Json) -> None:
        self._out.end_turn()

    def _on_info(self, line: Json) -> None:
        self._out.note(title="Info", text=line.get("text"))

    def _add(self, message: Message, reasoning: str = "") -> None:
        self._prompt_grew = message.role != "assistant"
        if self._waiting_prompts is not None and message.role == "user":
            self._waiting_prompts.append(message)
            self._history.append(message)
            return
        self._give_id(message)
        self._history.append(message)
        self._history.write(message, reasoning)

    def _give_id(self, message: Message) -> None:
        if message.is_block:
            self._last_number = block_number(message.id, previous=self._last_number)
            message.id = f"m{self._last_number}"

    def _write_waiting_prompts(self) -> None:
        prompts = self._waiting_prompts or []
        self._waiting_prompts = None
        for message in prompts:
            self._give_id(message)
            self._history.changed(message)
            self._history.write(message)

    # Calls

    def _on_api_call(self, line: Json) -> None:
        self._call_is_due = True
        if not self._expects_requests:
            self._rebuild_call()

    def _open_call(self) -> None:
        self._out.call(model=self._model)
        self._call_is_due = False
        self._prompt_grew = False
        self._reply = None
        self._reply_is_whole = False
        self._reasoning = []
        self._arguments = StreamedArguments()

    def _rebuild_call(self) -> None:
        self._write_waiting_prompts()
        history = self._history
        history.project()
        window = history.describe_window("the file") if self._window_bound else history.describe_window()
        rebuilt = "Where the file holds no request, the context is rebuilt from the events."
        self._set_session_note(f"{window} {rebuilt}{self._prune_caveat}")
        self._open_call()

    def _on_wire_request(self, line: Json) -> None:
        request = line.get("wire") or {}
        history = self._history
        if request.get("role") != "main":
            return
        if self._previous_kind == "api_call" and not self._call_is_due:
            self._expects_requests = True  # this call was already rebuilt; the next ones wait for their requests
            return
        sent_requests.follow_request(history, request.get("messages") or [], self._prune_by_unseen_block)
        self._expects_requests = True
        self._waiting_prompts = None
        self._prune_by_unseen_block = {}
        numbers_from_end = (int(message.id[1:]) for message in reversed(history.messages) if message.id)
        self._last_number = next(numbers_from_end, self._last_number)
        if bound := sent_requests.window_bound(history.messages):
            self._narrow_window(bound)
            self._set_session_note(window_note(self._window_bound or bound, "inferred from the requests"))
        self._open_call()

    def _narrow_window(self, bound: int) -> None:
        self._window_bound = min(self._window_bound or bound, bound)
        if not self._history.window_is_set:
            self._history.window = self._window_bound

    def _on_usage(self, line: Json) -> None:
        usage = line.get("usage") or {}
        self._out.usage(usage={"prompt": usage.get("prompt_tokens"), "output": usage.get("completion_tokens")})

    def _on_wire_reply(self, line: Json) -> None:
        answer = line.get("wire") or {}
        reply = answer.get("reply") or {}
        if answer.get("role") != "main":
            with suppress(ValueError):
                self._named_by_pruner = parked_numbers(reply.get("content") or "")
        elif not answer.get("err") and (reply.get("content") or reply.get("tool_calls")):
            self._reply = Message.from_record(reply | {"role": "assistant"})
            self._reply_is_whole = True
            self._add(self._reply, reply.get("reasoning") or "")

    def _on_error(self, line: Json) -> None:
        text = line.get("text")
        error = line.get("err") or "the cause is not recorded"
        cause = error if isinstance(error, str) else compact_json(error)
        if text == "prune skipped":
            self._emit_prune(error=cause)
            return
        if self._previous_kind == "wire_reply" and self._reply:
            self._discard(self._reply)
            self._reply = None
        if self._reply is None:
            self._out.usage(error=cause)
        self._out.note(title=text or "Error", text=cause, error=True)

    def _discard(self, reply: Message) -> None:
        """Take back a reply that Axon found unusable, and so never put in its log."""
        self._history.send(reply, "rewound")
        reply.present = False
        self._history.changed(reply)
        if reply.id:
            self._last_number -= 1

    # A reply, for when no `wire_reply` has given it whole

    def _on_reasoning(self, line: Json) -> None:
        self._reasoning.append(line.get("text") or "")

    def _on_tool_arg_delta(self, line: Json) -> None:
        tool = line.get("tool") or {}
        self._arguments.add(tool.get("name") or "", tool.get("args_delta") or "")

    def _on_assistant_end(self, line: Json) -> None:
        self._ensure_reply(line.get("text") or "")

    def _ensure_reply(self, text: str = "") -> Message:
        if self._reply is None:
            self._reply = Message("assistant", content=text)
            self._add(self._reply, "".join(self._reasoning))
        return self._reply

    def _on_tool_call(self, line: Json) -> None:
        if not self._reply_is_whole:
            self._add_call(line.get("tool") or {})

    def _add_call(self, tool: Json) -> None:
        reply = self._ensure_reply()
        arguments = self._arguments.take(tool.get("name"), parsed=tool.get("args"))
        call = ToolCall(id=tool.get("id") or "", name=tool.get("name") or "", arguments=arguments)
        reply.add_call(call)
        self._history.changed(reply)
        self._history.write_call(reply, call)

    def _on_tool_error(self, line: Json) -> None:
        self._failed_call_id = (line.get("tool") or {}).get("id") or ""

    def _on_tool_result(self, line: Json) -> None:
        tool = line.get("tool") or {}
        call_id = tool.get("id") or ""
        if not self._reply_is_whole and not self._out.awaits(call_id):
            self._add_call(tool)
        content = tool.get("result") or ""
        if block_id := tool.get("block_id"):
            content = f"[#{block_id}]\n{content}"
        record = {"role": "tool", "content": content, "tool_call_id": call_id, "tool_name": tool.get("name")}
        message = Message.from_record(record)
        message.error = self._failed_call_id == call_id
        self._failed_call_id = None
        self._add(message)

    # Prunes

    def _on_prune_start(self, line: Json) -> None:
        self._out.side_request("pruner", self._pruner_model)  # Axon reports no usage for it
        self._size_before_prune = (line.get("prune") or {}).get("before")
        self._named_by_pruner = None

    def _on_prune_end(self, line: Json) -> None:
        prune = line.get("prune") or {}
        history = self._history
        rejected = prune.get("rejected") or []
        details = {"rejected": ",".join(rejected)}
        named = dict.fromkeys(f"m{number}" for number in self._named_by_pruner or ())
        parked = [id for id in named if id not in rejected]
        if self._named_by_pruner is None:
            details["note"] = "The file does not say which blocks were parked."
            self._prune_caveat = " They do not say what a prune parked, so later contexts can differ from those sent."
        else:
            details = {"parked": ",".join(parked), **details}
        self._size_before_prune = prune.get("before", self._size_before_prune)
        refused = {id: history.by_id[id].refs if id in history.by_id else [] for id in rejected}
        prune_id = self._emit_prune(after=prune.get("after"), details=details, refused=refused or None)
        for id in parked:
            if message := history.by_id.get(id):
                message.parked = message.breadcrumb(PRUNED) if message.content else (message.sent_text or "")
                message.parked_by = prune_id
                history.changed(message)
            else:
                self._prune_by_unseen_block[id] = prune_id

    def _emit_prune(self, **fields: Any) -> str:
        prune_id = self._out.new_id()
        self._out.compaction(id=prune_id, name="prune", replace=False, before=self._size_before_prune, **fields)
        self._size_before_prune = None
        self._named_by_pruner = None
        return prune_id
