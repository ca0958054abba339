"""The fields of Axon's records that we read. As in Go, one that is absent or null is empty."""

from typing import Annotated, Any

from pydantic import Field, StrictBool, StrictInt, TypeAdapter
from typing_extensions import TypedDict

from turnscope.events.terms import Role
from turnscope.jsontypes import Json

Count = Annotated[StrictInt, Field(ge=0, le=10**12)]

KINDS = (
    "",
    "session_start",
    "user_input",
    "turn_start",
    "api_call",
    "token",
    "reasoning",
    "assistant_end",
    "tool_arg_delta",
    "tool_call",
    "tool_result",
    "tool_error",
    "usage",
    "turn_end",
    "prune_start",
    "prune_end",
    "info",
    "error",
    "session_end",
)
"""The kinds of event. A directly serialised event gives its kind as an index into this."""

_TRACE_NAMES = {
    "ArgsDelta": "args_delta",
    "BlockID": "block_id",
    "PromptTokens": "prompt_tokens",
    "CompletionTokens": "completion_tokens",
}


class _Function(TypedDict, total=False):
    name: str | None
    arguments: str | None


class _ToolCall(TypedDict, total=False):
    id: str | None
    function: _Function | None


class _MessageRequired(TypedDict):
    role: Role


class _Message(_MessageRequired, total=False):
    content: str | None
    reasoning: str | None
    tool_calls: list[_ToolCall] | None
    tool_call_id: str | None
    tool_name: str | None
    id: str | None
    parked: StrictBool | None
    park_summary: str | None
    park_reason: str | None


class _Step(TypedDict, total=False):
    description: str | None
    done: StrictBool | None


class _Task(TypedDict, total=False):
    goal: str | None
    steps: list[_Step] | None
    current_step: Count | None


class _SessionFacts(TypedDict, total=False):
    id: str | None
    title: str | None
    cwd: str | None
    model: str | None
    pruner_model: str | None
    started_at: str | None


class _Session(_SessionFacts, total=False):
    messages: list[Any] | None
    current_task: _Task | None


class _Tool(TypedDict, total=False):
    id: str | None
    name: str | None
    args_delta: str | None
    result: str | None
    block_id: str | None


class _Usage(TypedDict, total=False):
    prompt_tokens: Count | None
    completion_tokens: Count | None


class _Prune(TypedDict, total=False):
    before: Count | None
    after: Count | None
    rejected: list[str] | None


class _Wire(TypedDict, total=False):
    role: str
    messages: list[_Message] | None
    reply: dict[str, Any] | None
    err: str | None


class _EventRequired(TypedDict):
    kind: str


class _Event(_EventRequired, total=False):
    time: str | None
    turn: Count | None
    text: str | None
    run: _SessionFacts | None
    session: _SessionFacts | None
    tool: _Tool | None
    usage: _Usage | None
    prune: _Prune | None
    wire: _Wire | None


check_message = TypeAdapter(_Message).validator.validate_python
check_session = TypeAdapter(_Session).validator.validate_python
check_event = TypeAdapter(_Event).validator.validate_python


def as_trace_line(event: Json) -> Json:
    """Convert a directly serialised event, which has Go's field names, to the form of a line in cortex's trace."""
    number = event["Kind"]
    if type(number) not in (int, float) or number % 1:
        raise ValueError("Kind: input should be a valid integer")
    line = _renamed(event)
    for key in ("tool", "usage", "prune", "session"):
        if isinstance(line.get(key), dict):
            line[key] = _renamed(line[key])
    return line | {"kind": KINDS[int(number)] if 0 < number < len(KINDS) else ""}


def _renamed(fields: Json) -> Json:
    return {_TRACE_NAMES.get(key) or key.lower(): value for key, value in fields.items()}
