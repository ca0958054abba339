"""One conversation in an event file: the main one, or a subagent's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from turnscope.agents.copilot_cli import records
from turnscope.agents.copilot_cli.history import History, MessageGroup
from turnscope.agents.copilot_cli.run_totals import RunTotals
from turnscope.agents.copilot_cli.skills import Skills
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter, text_part
from turnscope.readers.event_fields import Hints
from turnscope.text import compact_json, first_line

SUMMARY_SIZE = 2500
USUAL_TOOL_SCHEMAS = 5700
"""The tokens of the built-in tools' schemas, as version 1.0.102 counts them. MCP servers add to that."""
_COMPACTS_AT = 0.8
"""The share of the limit at which a background compaction starts, by default."""
_AUTOMATIC = {"threshold": True, "context_limit_retry": True, "manual": False}
"""By trigger. A compaction for want of memory, or for a new model, tells nothing of the window."""


class ToolUse(NamedTuple):
    thread: "Thread"
    action: tuple[str, str]
    task: str | None
    """What it asks of a subagent."""


@dataclass
class Shared:
    """What all threads of a session add to."""

    tool_uses: dict[str, ToolUse] = field(default_factory=dict)
    skills: Skills = field(default_factory=Skills)
    totals: RunTotals = field(default_factory=RunTotals)


class Thread:
    def __init__(self, shared: Shared, started_by: ToolUse | None = None) -> None:
        self.out = Emitter(agent="Copilot CLI", summary_size=SUMMARY_SIZE)
        if started_by is None:
            self.out.session(unrecorded_size=USUAL_TOOL_SCHEMAS)
        self.started_by = started_by
        self._tool_uses = shared.tool_uses
        self._skills = shared.skills
        self._totals = shared.totals
        self._history = History(self.out)
        self._event_id: str | None = None
        self._previous_kind = ""
        self._model: str | None = None
        self._limit: int | None = None
        self._has_prompt = False
        self._has_usage_records = False
        self._reply: MessageGroup | None = None
        """Until anything but the model speaks."""
        self._reply_key = ""
        self._reply_id: object = None
        self._reply_output = 0
        self._awaits_reply = False
        """A usage record has made the call, and its reply is still to come."""
        self._running: dict[str, MessageGroup] = {}
        self._by_user: set[str] = set()
        self._trigger: str | None = None
        self._summary_is_billed = False

    def read(self, kind: str, data: Json, event_id: str | None) -> None:
        self._event_id = event_id
        limit = data.get("tokenLimit") or data.get("usage", {}).get("maxPromptTokens")
        if limit and limit != self._limit and not records.side_purpose(data.get("usage", {})):
            self._limit = limit
            self.out.limit(limit, compact_at=int(limit * _COMPACTS_AT))
        if tool_schemas := data.get("toolDefinitionsTokens"):
            system_prompt = 0 if self._history.has_system_prompt else data.get("systemTokens") or 0
            self.out.session(unrecorded_size=tool_schemas + system_prompt)
        HANDLERS[kind](self, data)
        self._previous_kind = kind

    # The session

    def _start(self, data: Json) -> None:
        self._model = data.get("selectedModel") or self._model
        self.out.session(id=data.get("sessionId"), cwd=(data.get("context") or {}).get("cwd"), model=self._model)

    def _resume(self, data: Json) -> None:
        self._model = data.get("selectedModel") or self._model
        if data.get("sessionWasActive"):
            return
        self._totals.start_run()
        if not data.get("continuePendingWork"):
            self._answer_running_calls()
        self._history.abandon_compaction()
        self._history.withhold_thinking("Copilot sends no thinking from before a resumption")

    def _model_change(self, data: Json) -> None:
        if data.get("newModel") != self._model:
            self._history.withhold_thinking("Copilot sends no thinking from before a change of model")
        self._model = data.get("newModel") or self._model
        self.out.session(model=self._model)

    def _title(self, data: Json) -> None:
        self.out.session(title=first_line(data.get("title") or "") or None)

    def _import_legacy(self, data: Json) -> None:
        self._start(data["legacySession"] | {"context": None})
        for kind, legacy in records.legacy_events(data["legacySession"]["chatMessages"]):
            self.read(kind, legacy, None)

    def _shutdown(self, data: Json) -> None:
        self._totals.shut_down(data, self.out)

    def _abort(self, data: Json) -> None:
        self._answer_running_calls()
        self._end_reply()
        self.out.end_turn("cancelled")

    def _error(self, data: Json) -> None:
        self.out.note("Error", data.get("message") or records.error_text(data), error=True)

    # What the model was told

    def _system(self, data: Json) -> None:
        name = data.get("name") or ("developer message" if data.get("role") == "developer" else "system prompt")
        self._history.set_system(first_line(name, 60), data.get("content") or "")

    def _user(self, data: Json) -> None:
        """`content` is what was typed, and `transformedContent` what was sent."""
        typed = data.get("content") or ""
        sent = data.get("transformedContent") or typed
        label = records.injected_label(data)
        files = records.media(data.get("attachments"))
        if self.started_by and label == "from another agent":
            label = None
        if label or not (typed.strip() or files):
            self._inject(sent, label or "reminder")
            return
        part = text_part(sent)
        if sent != typed:
            part["context"] = {"userWords": typed} if typed.strip() else {"prompt": False, "label": "attachment"}
        self._end_reply()
        self._history.add(MessageGroup("prompt", self.out.user([part, *files])))
        self._history.prompts.append(typed)
        self._has_prompt = True

    def _notification(self, data: Json) -> None:
        match data.get("kind"):
            case {"type": "instruction_discovered"}:
                self.out.note("Instructions found", data.get("content"))
            case _:
                self._inject(data.get("content") or "", "notification")

    def _skill(self, data: Json) -> None:
        """Its text reaches the model in a message of its own, and again after each compaction."""
        self._history.latest_skill = self._skills.invoked(data)

    def _skill_delivered(self, data: Json) -> None:
        self._inject(self._skills.delivered(data), "skill")

    def _inject(self, text: str | None, label: str) -> None:
        self._end_reply()
        self._history.add(MessageGroup("other", [self.out.block("user", text, label=label)]))

    # Calls

    def _step(self, data: Json) -> None:
        self._end_reply()

    def _end_reply(self) -> None:
        self._reply = None
        self._awaits_reply = False

    def _supply_task(self) -> None:
        """Older files lack a subagent's prompt, which is an argument of the tool call that started it."""
        if not self._has_prompt and self.started_by and self.started_by.task:
            self._user({"content": self.started_by.task})

    def _usage(self, data: Json) -> None:
        self._totals.has_usage_records = True
        reported = data["usage"]
        usage = records.usage(reported)
        model = reported.get("model")
        request_id = records.request_id(reported, self._event_id)
        if purpose := records.side_purpose(reported):
            self._summary_is_billed = self._summary_is_billed or purpose == "summary"
            self.out.side_request(purpose, model, usage, request_id=request_id)
            return
        self._model = model or self._model
        if self._reply and not self._has_usage_records and reported.get("apiCallId") == self._reply_id:
            self.out.usage(usage, model=model)  # it came after its reply
            return
        self._supply_task()
        self._end_reply()
        self.out.call(model=self._model, usage=usage, request_id=request_id)
        self._has_usage_records = True
        self._awaits_reply = True

    def _reply_to(self, data: Json) -> MessageGroup:
        """The reply that a message starts, or that it is a later chunk of."""
        reply_id = data.get("apiCallId") or data.get("requestId")
        goes_on = data.get("chunkIndex") or (reply_id and reply_id == self._reply_id)
        if self._reply is None or not goes_on:
            is_scripted = self._previous_kind == "system.notification" and records.is_scripted_reply(data)
            if not self._awaits_reply and not is_scripted:
                self._supply_task()
                self._model = data.get("model") or self._model
                self.out.call(model=self._model, request_id=self._totals.request_id(self._event_id))
                self._has_usage_records = False
            self._reply = self._history.add(MessageGroup("reply"))
            self._reply_key = self.out.new_id()
            self._reply_id = reply_id
            self._reply_output = 0
            self._awaits_reply = False
        output = data.get("outputTokens")
        if output is not None and output >= self._reply_output and not self._has_usage_records:
            self._reply_output = output  # a chunk gives the count of the whole reply
            self.out.usage({"output": output})
        return self._reply

    def _assistant(self, data: Json) -> None:
        reply = self._reply_to(data)
        signed = bool(data.get("reasoningOpaque") or data.get("encryptedContent") or data.get("reasoningBlocks"))
        if signed or data.get("reasoningText"):
            reply.refs.append(self.out.thinking(data.get("reasoningText"), message=self._reply_key, signed=signed))
            self._history.add_thought(reply.refs[-1])
        if data.get("content"):
            reply.refs.append(self.out.text(data["content"], message=self._reply_key))
        for request in data.get("toolRequests") or ():
            self._tool_call(reply, request["toolCallId"], request["name"], request.get("arguments"))

    # Tools

    def _tool_call(self, reply: MessageGroup, id: str, name: str, arguments: object) -> None:
        text = arguments if isinstance(arguments, str) else compact_json(arguments or {})
        kind = "agent" if name == "task" else "tool"
        ref = self.out.tool_call(id, name, arguments, kind, message=self._reply_key, text=text)
        task = arguments.get("prompt") if isinstance(arguments, dict) else None
        self._tool_uses[id] = ToolUse(self, self.out.action(ref), task if isinstance(task, str) else None)
        self._running[id] = reply
        reply.refs.append(ref)

    def _user_requested(self, data: Json) -> None:
        self._by_user.add(data["toolCallId"])
        self.out.note("A command that the model did not see", compact_json(data.get("arguments")))

    def _tool_started(self, data: Json) -> None:
        """It repeats a request of the reply, unless that is not in the file, as for subagents in older versions."""
        id = data["toolCallId"]
        if id not in self._tool_uses and id not in self._by_user:
            self._supply_task()
            self._reply_key = self.out.new_id()
            self._tool_call(self._history.add(MessageGroup("reply")), id, data["toolName"], data.get("arguments"))

    def _tool_completed(self, data: Json) -> None:
        id = data["toolCallId"]
        text = records.result_text(data)
        if data.get("isUserRequested") or id in self._by_user:
            self.out.note("Its output", text)
        elif id in self._running:
            files = records.media((data.get("result") or {}).get("binaryResultsForLlm"))
            words = records.words_in_result(text)
            hints: Hints = {"userWords": words} if words else {}
            self._result(id, [text_part(text), *files] if files else text, records.has_failed(data, text), hints)
        elif id in self._tool_uses:
            self.out.note("A result that came too late to be sent", text)
        else:
            self.out.notice("it holds a tool result whose call is not among the earlier lines")
            self._history.add(MessageGroup("other", [self.out.tool_result(id, text)]))

    def _result(self, id: str, content: str | list[Json], failed: bool, hints: Hints) -> None:
        reply = self._running.pop(id)
        reply.refs.append(self.out.tool_result(id, content, failed, **hints))
        reply.messages += 1
        self._reply = None

    def _answer_running_calls(self) -> None:
        for id in list(self._running):
            self._result(id, "interrupted", True, {"label": "stand-in for a missing output"})

    # Compactions

    def _compaction_started(self, data: Json) -> None:
        self._trigger = data.get("trigger")
        self._history.start_compaction(unanswered=list(self._running.values()))

    def _compaction_completed(self, data: Json) -> None:
        reported = data.get("compactionTokensUsed")
        if reported and not self._summary_is_billed:
            model = reported.get("model") or self._model
            self.out.side_request("summary", model, records.usage(reported), request_id=self._event_id)
        trigger = data.get("trigger") or self._trigger or ("manual" if data.get("customInstructions") else "")
        self._trigger = None
        self._summary_is_billed = False
        if data.get("success") is False:
            self.out.compaction(self.out.new_id(), error=records.error_text(data) or "The compaction failed.")
            self._history.abandon_compaction()
        elif data.get("outcome", "applied") != "applied":
            self.out.note("A compaction was not applied", str(data["outcome"]))
            self._history.abandon_compaction()
        else:
            self._history.compact(
                data.get("summaryContent") or None,
                before=data.get("preCompactionTokens"),
                after=data.get("postCompactionTokens"),
                automatic=_AUTOMATIC.get(trigger),
            )

    def _truncation(self, data: Json) -> None:
        self._history.truncate(data["messagesRemovedDuringTruncation"], data.get("preTruncationMessagesLength"))

    def _cleared(self, data: Json) -> None:
        self._answer_running_calls()
        self._history.clear()


HANDLERS: dict[str, Callable[[Thread, Json], None]] = {
    "session.start": Thread._start,
    "session.resume": Thread._resume,
    "session.model_change": Thread._model_change,
    "session.title_changed": Thread._title,
    "session.import_legacy": Thread._import_legacy,
    "session.shutdown": Thread._shutdown,
    "session.error": Thread._error,
    "subagent.failed": Thread._error,
    "abort": Thread._abort,
    "system.message": Thread._system,
    "system.notification": Thread._notification,
    "user.message": Thread._user,
    "skill.invoked": Thread._skill,
    "skill.invoked_ref": Thread._skill,
    "skill.context_delivered": Thread._skill_delivered,
    "skill.context_delivered_ref": Thread._skill_delivered,
    "assistant.turn_start": Thread._step,
    "session.usage_record": Thread._usage,
    "assistant.message": Thread._assistant,
    "tool.user_requested": Thread._user_requested,
    "tool.execution_start": Thread._tool_started,
    "tool.execution_complete": Thread._tool_completed,
    "session.compaction_start": Thread._compaction_started,
    "session.compaction_complete": Thread._compaction_completed,
    "session.truncation": Thread._truncation,
    "session.context_cleared": Thread._cleared,
}
"""By the event's type. The others are for display, or belong to hooks and permissions."""
