"""The fields of Copilot's events that we read, and what they mean."""

import mimetypes
import re
from collections.abc import Iterator

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from turnscope.events.base import Count
from turnscope.jsontypes import Json
from turnscope.readers.emitter import file_part
from turnscope.readers.event_fields import Usage
from turnscope.readers.items import MessageFields, author_of, items_of, joined_text

_EXIT_CODE = re.compile(r"<(?:exited|[^<>\n]* completed) with exit code (-?\d+)>\s*$")
_USER_WORDS = re.compile(r"(?:The user rejected this tool call\. User feedback|User responded|User selected): ")


class _Usage(TypedDict, total=False):
    model: str | None
    inputTokens: Count | None
    outputTokens: Count | None
    cacheReadTokens: Count | None
    cacheWriteTokens: Count | None
    input: Count | None
    output: Count | None
    cachedInput: Count | None
    maxPromptTokens: Count | None
    interactionType: str | None
    parentToolCallId: str | None


class _Binary(TypedDict, total=False):
    mimeType: str | None
    data: str | None
    displayName: str | None


class _Result(TypedDict, total=False):
    content: str | None
    binaryResultsForLlm: list[_Binary] | None


class _ToolRequest(TypedDict):
    toolCallId: str
    name: str


class _Error(TypedDict, total=False):
    message: str | None


class _Context(TypedDict, total=False):
    cwd: str | None


class _Legacy(TypedDict, total=False):
    sessionId: str | None
    selectedModel: str | None
    chatMessages: list[MessageFields]


class _Data(TypedDict, total=False):
    """A name means the same in every event that we read."""

    sessionId: str | None
    context: _Context | None
    title: str | None
    selectedModel: str | None
    newModel: str | None
    model: str | None
    role: str | None
    name: str | None
    content: str | None
    contentId: str | None
    prefix: str | None
    suffix: str | None
    transformedContent: str | None
    attachments: list[_Binary] | None
    reasoningText: str | None
    toolRequests: list[_ToolRequest] | None
    outputTokens: Count | None
    chunkIndex: Count | None
    toolCallId: str
    toolName: str
    parentToolCallId: str | None
    result: _Result | None
    error: _Error | str | None
    message: str | None
    usage: _Usage
    tokenLimit: Count | None
    trigger: str | None
    summaryContent: str | None
    systemTokens: Count | None
    toolDefinitionsTokens: Count | None
    preCompactionTokens: Count | None
    postCompactionTokens: Count | None
    compactionTokensUsed: _Usage | None
    messagesRemovedDuringTruncation: Count
    preTruncationMessagesLength: Count
    legacySession: _Legacy


class _Event(TypedDict, total=False):
    id: str | None
    timestamp: str | None
    agentId: str | None
    data: _Data


check = TypeAdapter(_Event).validator.validate_python


def usage(reported: Json) -> Usage:
    """`inputTokens` includes the cached ones. Early compactions name their figures without `Tokens`."""
    return {
        "prompt": reported.get("inputTokens", reported.get("input")),
        "output": reported.get("outputTokens", reported.get("output")),
        "cacheRead": reported.get("cacheReadTokens", reported.get("cachedInput")),
        "cacheWrite": reported.get("cacheWriteTokens"),
    }


def request_id(reported: Json, event_id: str | None) -> str | None:
    """A record that several sessions hold has one accounting identity. The provider's id need not be unique."""
    match reported.get("accounting"):
        case {"sourceSessionId": str(session), "sequence": int(sequence)} if sequence > 0:
            return f"{session}:{sequence}"
    return event_id


def side_purpose(reported: Json) -> str | None:
    """What a request was for, if it was no step of the conversation."""
    kind = (reported.get("interactionType") or "agent").removeprefix("conversation-")
    if kind in ("agent", "subagent", "user"):
        return None
    return "summary" if "compaction" in kind else kind.replace("-", " ")[:40]


def injected_label(message: Json) -> str | None:
    """What a `user.message` is, if no person typed it."""
    source = message.get("source")
    if message.get("isAutopilotContinuation"):
        return "autopilot"
    if not isinstance(source, str) or source in ("", "user"):
        return None
    kind = source.partition("-")[0][:40]
    return "from another agent" if kind == "agent" else kind


def is_scripted_reply(message: Json) -> bool:
    """After a notification, Copilot itself calls a tool in the model's name, to fetch a background task's result."""
    traces_of_a_request = ("content", "model", "outputTokens", "apiCallId", "requestId")
    return bool(message.get("toolRequests")) and not any(map(message.get, traces_of_a_request))


def media(binaries: list[Json] | None) -> list[Json]:
    """The pictures and documents among attachments or results. Other files are only named to the model."""
    parts = []
    for binary in binaries or ():
        name = binary.get("displayName")
        mime_type = binary.get("mimeType") or mimetypes.guess_type(name or "")[0] or ""
        if mime_type.startswith("image/") or mime_type == "application/pdf":
            parts.append(file_part(mime_type, binary.get("data"), name=name))
    return parts


def error_text(data: Json) -> str | None:
    error = data.get("error")
    return error.get("message") if isinstance(error, dict) else error


def result_text(completion: Json) -> str:
    """`detailedContent` is for display, and is never sent."""
    text = (completion.get("result") or {}).get("content")
    if completion.get("success") is False:
        return error_text(completion) or text or "Tool execution failed"
    return text or ""


def has_failed(completion: Json, text: str) -> bool:
    """Copilot calls a command a success whatever its exit code."""
    match completion:
        case {"success": False}:
            return True
        case {"shellExecution": {"exitCode": int(code)}}:
            return code != 0
    ending = _EXIT_CODE.search(text[-200:])
    return ending is not None and int(ending[1]) != 0


def words_in_result(text: str) -> str | None:
    """What the user typed when rejecting a tool call, or answering a question."""
    opening = _USER_WORDS.match(text)
    return text[opening.end() :] if opening else None


def legacy_events(messages: list[Json]) -> Iterator[tuple[str, Json]]:
    """The type and data of an event for each chat message of a session from before `events.jsonl`."""
    for message in messages:
        author = author_of(message)
        text = joined_text(message.get("content"))
        if author == "assistant":
            calls = [item for item in items_of(message) if item.kind == "tool_call"]
            requests = [{"toolCallId": call.id, "name": call.name, "arguments": call.arguments} for call in calls]
            yield "assistant.message", {"content": text, "toolRequests": requests}
        elif author == "tool_result":
            yield "tool.execution_complete", {"toolCallId": items_of(message)[0].id, "result": {"content": text}}
        elif author:
            yield f"{author}.message", {"content": text}
