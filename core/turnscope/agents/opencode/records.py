"""The fields of opencode's messages that we read, in both versions, and what they mean."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from turnscope.events.base import Count
from turnscope.jsontypes import Json
from turnscope.readers.emitter import file_part, text_part
from turnscope.readers.event_fields import Usage

END: Json = {"end": True}
"""The record that a source gives after a session's last message."""

TEXT_TYPES = ("text/plain", "application/x-directory")
"""The MIME types of the attachments that are sent as text."""

PART_TYPES = (
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "text",
    "tool",
)

Milliseconds = Annotated[float, Field(ge=0, le=1e14, strict=True)]


class _Cache(TypedDict, total=False):
    read: Count | None
    write: Count | None


class _Tokens(TypedDict, total=False):
    """A count that a provider left out can be null, which is how JavaScript writes NaN."""

    total: Count | None
    input: Count | None
    output: Count | None
    reasoning: Count | None
    cache: _Cache


class _Times(TypedDict, total=False):
    created: Milliseconds
    compacted: Milliseconds | None


class _File(TypedDict, total=False):
    type: str
    text: str | None
    mime: str | None
    url: str | None
    uri: str | None
    filename: str | None
    name: str | None
    data: str | None


class _State(TypedDict, total=False):
    status: str
    output: str | None
    content: list[_File]
    attachments: list[_File] | None
    metadata: dict[str, Any] | None
    time: _Times


class _Part(_File, total=False):
    id: str
    tool: str
    callID: str
    state: _State
    tokens: _Tokens
    tail_start_id: str | None


class _Model(TypedDict, total=False):
    id: str
    providerID: str


class _Common(TypedDict, total=False):
    id: str
    time: _Times
    tokens: _Tokens | None
    model: _Model


class _Info(_Common, total=False):
    role: str
    modelID: str
    providerID: str


class _Message(TypedDict):
    info: _Info
    parts: list[_Part]


class _Row(_Common, total=False):
    type: str
    text: str | None
    summary: str | None
    recent: str | None
    files: list[_File] | None
    content: list[_Part]
    beforeUpgrade: list[_Part]
    metadata: dict[str, Any] | None


class _Session(TypedDict, total=False):
    id: str | None
    title: str | None
    directory: str | None
    location: dict[str, Any]
    tokens: _Tokens | None


check_message = TypeAdapter(_Message).validator.validate_python
check_row = TypeAdapter(_Row).validator.validate_python
check_session = TypeAdapter(_Session).validator.validate_python


def created(holder: Json) -> float:
    time: float = holder.get("time", {}).get("created", 0)
    return time


def is_over(reply: Json) -> bool:
    return bool(reply.get("error") or reply.get("time", {}).get("completed"))


def iso_time(milliseconds: float) -> str | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat() if milliseconds else None


def usage(tokens: Json | None) -> Usage | None:
    """Whether `output` includes the reasoning differs between versions, so `total` decides where there is one."""
    if not tokens or tokens.get("input") is None:
        return None
    cache = tokens.get("cache", {})
    prompt = tokens["input"] + (cache.get("read") or 0) + (cache.get("write") or 0)
    if not prompt:
        return None
    output = (tokens.get("output") or 0) + (tokens.get("reasoning") or 0)
    if (tokens.get("total") or 0) > prompt:
        output = tokens["total"] - prompt
    return {"prompt": prompt, "output": output, "cacheRead": cache.get("read"), "cacheWrite": cache.get("write")}


def attachment(file: Json) -> Json | None:
    """A file as a message part. None for plain text or a folder, which opencode sends as a separate text."""
    if file.get("mime") in TEXT_TYPES:
        return None
    url = file.get("url") or file.get("uri") or ""
    data = file.get("data") or url.partition(";base64,")[2]
    return file_part(file.get("mime"), data=data, url=url, name=file.get("filename") or file.get("name"))


def injected(text: str, label: str) -> Json:
    """A part of a user's message that the user did not type."""
    return {**text_part(text), "context": {"label": label, "prompt": False}}


def error_text(error: Any) -> str:
    match error:
        case {"data": {"message": str(message)}} | {"message": str(message)} | {"name": str(message)}:
            return message
    return str(error)


def was_aborted(error: Any) -> bool:
    return isinstance(error, dict) and "abort" in str(error.get("name") or error.get("type")).lower()


def request_id(holder: Json, usage: Usage | None) -> str | None:
    """Identify a request by its time and usage, because a fork copies messages under new ids."""
    time = created(holder)
    return f"opencode {time:.0f} {usage['prompt']} {usage['output']}" if time and usage else None
