"""The events of one sample, as the calls of its agent."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from turnscope.agents.inspect.messages import Prompt, SampleMessages, error_text
from turnscope.events.base import Count
from turnscope.jsontypes import Json
from turnscope.readers.event_fields import Usage
from turnscope.readers.items import joined_text
from turnscope.readers.prompt_log.agent_run import ModelCall, ToolRun, place_calls
from turnscope.readers.prompt_log.conversation import RecordedCompaction
from turnscope.readers.prompt_log.exchange import CallFacts, Exchange
from turnscope.sources import json_text
from turnscope.text import first_line

_SCORING = ("scorers", "scorer")
_REMOVED_RESULT = "(Tool result removed)"


class _Usage(TypedDict, total=False):
    input_tokens: Count | None
    output_tokens: Count | None
    total_tokens: Count | None
    input_tokens_cache_read: Count | None
    input_tokens_cache_write: Count | None


class _Output(TypedDict, total=False):
    response_id: str | None


class _Event(TypedDict, total=False):
    event: str
    timestamp: str | None
    span_id: str | None
    uuid: str | None
    model: str | None
    output: _Output | None
    function: str
    tokens_before: Count | None
    tokens_after: Count | None


_check_event = TypeAdapter(_Event).validator.validate_python
_check_usage = TypeAdapter(dict[str, _Usage]).validator.validate_python


def sample_id(sample: Json) -> str:
    """As in the name of its entry in an `.eval` file."""
    return f"{_label(sample.get('id'))}_epoch_{_label(sample.get('epoch', 1))}"


def _label(value: Any) -> str:
    """A log that went through a data frame has 1.0 for 1."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def sample_title(sample: Json) -> str:
    task = sample.get("input")
    if isinstance(task, list):
        asked = [message for message in task if isinstance(message, dict) and message.get("role") == "user"]
        task = asked[-1].get("content") if asked else None
    epoch = "" if sample.get("epoch", 1) == 1 else f", epoch {_label(sample['epoch'])}"
    text = first_line(joined_text(SampleMessages(sample).resolved(task)))
    return first_line(f"Sample {_label(sample.get('id'))}{epoch}: {text}".removesuffix(": "))


def count_calls(sample: Json) -> int:
    calls = SampleRun(sample).calls
    if not calls:
        return sum(message.get("role") == "assistant" for message in sample.get("messages") or ())
    place_calls(calls)
    return sum(not call.purpose and not call.was_refused for call in calls)


def _usage(reported: Json) -> Usage:
    """Older logs count OpenAI's cached tokens inside `input_tokens`. The total shows which it is."""
    given = reported.get("input_tokens") or 0
    output = reported.get("output_tokens")
    read = reported.get("input_tokens_cache_read")
    written = reported.get("input_tokens_cache_write")
    cached = (read or 0) + (written or 0)
    total = reported.get("total_tokens") or 0
    includes_cache = cached <= given and 0 < total < given + cached + (output or 0)
    return Usage(prompt=given if includes_cache else given + cached, output=output, cacheRead=read, cacheWrite=written)


@dataclass(eq=False)
class _Scope:
    """The sample's own agent, a tool or a subagent: where the calls under a span go."""

    calls: list[ModelCall] = field(default_factory=list)
    parent: "_Scope | None" = None
    is_scoring: bool = False
    compaction: RecordedCompaction | None = None
    latest_prompt: Prompt | None = None

    def add_tool(self, tool: ToolRun) -> bool:
        caller = next((call for call in reversed(self.calls) if not call.purpose), None)
        if caller:
            caller.tools.append(tool)
        return caller is not None


class SampleRun:
    def __init__(self, sample: Json) -> None:
        self.errors: list[Exception] = []
        self.failed_compactions: dict[int, list[str]] = {}
        """Their errors, by the number of requests before them."""
        self._messages = SampleMessages(sample)
        self._root = _Scope()
        self._scoring = _Scope(self._root.calls, is_scoring=True)
        self._scopes: dict[str | None, _Scope] = {}
        self._agent_of: dict[str | None, str | None] = {}
        """For each span, the nearest agent's span at or above it."""
        self._calling_agents: set[str | None] = set()
        self._opened_tool: _Scope | None = None
        """A tool's event comes just after the start of its span."""
        self._by_uuid: dict[str | None, ModelCall] = {}
        self._in_scorer_step = False
        self._read_events(sample.get("events") or (sample.get("transcript") or {}).get("events") or (), self._root)
        self.calls = self._root.calls
        self.last_compaction = self._root.compaction
        """One that no call came after."""

    def _read_events(self, events: Any, outer: _Scope) -> None:
        for event in events:
            try:
                self._read_event(event, outer)
            except Exception as error:
                self.errors.append(error)

    def _read_event(self, event: Json, outer: _Scope) -> None:
        kind = event.get("event")
        scope = self._scoring if self._in_scorer_step else self._scopes.get(event.get("span_id"), outer)
        if kind == "span_begin":
            self._begin_span(event, outer)
        elif kind == "step" and event.get("type") in _SCORING:
            self._in_scorer_step = event.get("action") == "begin"
        elif kind == "subtask":
            self._read_events(event.get("events") or (), scope)
        elif kind == "model":
            self._model(json_text.checked(_check_event, event), scope)
        elif kind == "tool":
            self._tool(json_text.checked(_check_event, event), scope)
        elif kind == "compaction":
            self._compaction(json_text.checked(_check_event, event), scope)

    def _begin_span(self, event: Json, outer: _Scope) -> None:
        """A tool has a scope of its own, and so has an agent that another agent started."""
        parent_id = event.get("parent_id")
        parent = self._scopes.get(parent_id, outer)
        kind = event.get("type")
        outer_agent = self._agent_of.get(parent_id)
        scope = parent
        if kind in _SCORING or parent.is_scoring:
            scope = self._scoring
        elif kind == "tool" and parent.calls:
            scope = _Scope(parent=parent)
            self._opened_tool = scope
        elif kind == "agent" and outer_agent and outer_agent in self._calling_agents:
            subagent = _Scope(parent=parent)
            if parent.add_tool(ToolRun(str(event.get("name")), subagent=subagent.calls)):
                scope = subagent
        self._scopes[event["id"]] = scope
        self._agent_of[event["id"]] = event["id"] if kind == "agent" else outer_agent

    def _model(self, event: Json, scope: _Scope) -> None:
        output = event.get("output") or {}
        choices = output.get("choices") or ()
        error = event.get("error") or output.get("error")
        if event.get("pending") or not (choices or error or output.get("usage")):
            return
        provider, _, model = (event.get("model") or "").partition("/")
        facts = CallFacts(
            model=model or provider or None,
            usage=self._usage_of(output),
            request_id=output.get("response_id"),
            error=error_text(error) if error else None,
        )
        call = ModelCall(
            Exchange([], facts=facts, time=event.get("timestamp")),
            provider=provider if model else None,
            has_whole_prompt=False,
            from_cache=event.get("cache") == "read",
        )
        scope.calls.append(call)
        self._by_uuid[event.get("uuid")] = call
        if scope.is_scoring or event.get("utility"):
            call.purpose = "grader" if scope.is_scoring else "helper"
            return
        self._calling_agents.add(self._agent_of.get(event.get("span_id")))
        call.compaction = scope.compaction
        scope.compaction = None
        if choices and not call.was_refused:
            call.exchange.reply = [self._messages.message(choices[0]["message"])]
        scope.latest_prompt = self._messages.prompt(event, scope.latest_prompt)
        call.exchange.prompt = scope.latest_prompt.messages
        call.has_whole_prompt = bool(event.get("input") or event.get("input_refs"))

    def _usage_of(self, output: Json) -> Usage | None:
        """With unreadable usage it is still a call."""
        if not output.get("usage"):
            return None
        try:
            return _usage(json_text.checked(_check_usage, {"usage": output["usage"]})["usage"])
        except ValueError as error:
            self.errors.append(error)
            return None

    def _tool(self, event: Json, scope: _Scope) -> None:
        error = event.get("error")
        result = error_text(error) if error else joined_text(self._messages.resolved(event.get("result")))
        tool = ToolRun(
            name=event["function"],
            id=str(event.get("id")),
            arguments=self._messages.resolved(event.get("arguments")),
            result=result,
            failed=bool(error or event.get("failed")),
        )
        if scope.is_scoring:
            return
        opened = self._opened_tool
        self._opened_tool = None
        if opened and opened.parent:
            tool.subagent = opened.calls
            scope = opened.parent
        elif event.get("events"):  # older logs nest a tool's events inside it
            self._read_events(event["events"], _Scope(tool.subagent))
        scope.add_tool(tool)

    def _compaction(self, event: Json, scope: _Scope) -> None:
        details = event.get("metadata") or {}
        for uuid in details.get("model_events") or ():
            if summariser := self._by_uuid.get(uuid):
                summariser.purpose = "summary"
                scope.compaction = scope.compaction or summariser.compaction
        if details.get("error"):
            if scope is self._root:
                self.failed_compactions.setdefault(len(scope.calls), []).append(error_text(details["error"]))
            return
        kind = str(event.get("type") or "summary")
        earlier = scope.compaction
        scope.compaction = RecordedCompaction(
            name=kind,
            has_summary=kind == "summary" or bool(earlier and earlier.has_summary),
            before=earlier.before if earlier else event.get("tokens_before"),
            after=event.get("tokens_after"),
            automatic=True,
            placeholder=_REMOVED_RESULT,
        )
