"""The fields of pi's entries that we read, and what they mean."""

import hashlib
import re
from typing import Any

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from turnscope.building.log_builder import epoch_seconds
from turnscope.events.base import Count
from turnscope.jsontypes import Json
from turnscope.readers.event_fields import Usage
from turnscope.readers.items import MessageFields, joined_text
from turnscope.text import compact_json


class _Usage(TypedDict, total=False):
    input: Count | None
    output: Count | None
    cacheRead: Count | None
    cacheWrite: Count | None
    cacheWrite1h: Count | None


class _Tool(TypedDict):
    name: str


class _Message(MessageFields, total=False):
    usage: _Usage | None
    stopReason: str | None
    errorMessage: str | None
    provider: str | None
    api: str | None
    responseModel: str | None
    responseId: str | None
    timestamp: float | str | None
    command: str
    output: str | None
    customType: str | None
    sections: dict[str, str | None] | None
    toolsAdded: list[_Tool] | None
    toolsRemoved: list[_Tool] | None


class _Entry(TypedDict, total=False):
    type: str
    id: str | None
    parentId: str | None
    timestamp: str | None
    cwd: str | None
    name: str | None
    modelId: str | None
    model: str | None
    provider: str | None
    parentSession: str | None
    branchedFrom: str | None
    kind: str | None
    usage: _Usage | None
    message: _Message
    summary: str | None
    firstKeptEntryId: str | None
    firstKeptEntryIndex: Count | None
    tokensBefore: Count | None
    systemMessage: _Message | None
    customType: str | None
    content: list[Any] | str | None
    targetId: str
    replacement: MessageFields | str | None


KINDS = frozenset(
    {
        "session",
        "message",
        "custom_message",
        "compaction",
        "branch_summary",
        "context_edit",
        "session_info",
        "model_change",
        "usage",
    }
)
"""Of any other entry, only its place in the tree matters."""
check = TypeAdapter(_Entry).validator.validate_python

_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n|$)', re.DOTALL)
_ATTACHED_FILES = re.compile(r'(?:<file name="[^"\n]+">.*?</file>\n)+', re.DOTALL)
_OVERFLOW = re.compile(
    r"too long|context[ _](?:window|length)|maximum prompt length|token count .* exceeds", re.IGNORECASE
)


def usage(reported: Json | None) -> Usage:
    """pi keeps cached tokens apart from the input, for every provider."""
    reported = reported or {}
    return {
        "prompt": sum(reported.get(name) or 0 for name in ("input", "cacheRead", "cacheWrite")),
        "output": reported.get("output"),
        "cacheRead": reported.get("cacheRead"),
        "cacheWrite": reported.get("cacheWrite"),
        "cacheWriteHour": reported.get("cacheWrite1h"),
    }


def request_id(record: Json) -> str | None:
    """The provider's id for an entry's request, or else one made of what a fork copies unchanged."""
    message = record.get("message") or {}
    if message.get("responseId"):
        return str(message["responseId"])
    time = message.get("timestamp") or record.get("timestamp")
    if not time:
        return None
    identity = [time, record.get("usage"), message.get("usage"), message.get("content")]
    return "pi-" + hashlib.sha256(compact_json(identity).encode()).hexdigest()[:24]


def made_at(record: Json) -> float | None:
    """In seconds. An early fork gives its copies new times, but each message keeps its own, in milliseconds."""
    time = (record.get("message") or {}).get("timestamp")
    return time / 1000 if isinstance(time, int | float) else epoch_seconds(record.get("timestamp"))


def thinking_pieces(message: Json) -> list[Json]:
    content = message.get("content")
    pieces = content if isinstance(content, list) else []
    return [piece for piece in pieces if isinstance(piece, dict) and piece.get("type") == "thinking"]


def continuity(message: Json) -> list[Json | None]:
    """For each thinking block of a reply, the signature that Anthropic's API needs to accept it back, or None."""
    found: list[Json | None] = []
    for piece in thinking_pieces(message):
        signature = piece.get("thinkingSignature")
        if message.get("api") == "anthropic-messages" and signature and isinstance(signature, str):
            key = "redactedData" if piece.get("redacted") else "signature"
            found.append({"provider": "anthropic", key: signature})
        else:
            found.append(None)
    return found


def typed_words(text: str) -> str | None:
    """What the user typed, where pi expanded a skill or put files in front of it. None for a plain prompt."""
    if skill := _SKILL.match(text):
        return text[skill.end() :].strip() or f"/skill:{skill[1]}"
    if files := _ATTACHED_FILES.match(text):
        return text[files.end() :].strip()
    return None


def needs_room(message: Json) -> bool:
    """Whether pi would call the model again after this message. If so, a compaction here is automatic."""
    if message.get("stopReason") == "error":
        return _OVERFLOW.search((message.get("errorMessage") or "")[:500]) is not None
    return message.get("role") == "toolResult"


def shell_text(message: Json) -> str:
    """A command that the user ran, worded as pi sends it."""
    output = f"```\n{message['output']}\n```" if message.get("output") else "(no output)"
    paragraphs = [f"Ran `{message['command']}`\n{output}"]
    if message.get("cancelled"):
        paragraphs.append("(command cancelled)")
    elif message.get("exitCode"):
        paragraphs.append(f"Command exited with code {message['exitCode']}")
    if message.get("truncated") and message.get("fullOutputPath"):
        paragraphs.append(f"[Output truncated. Full output: {message['fullOutputPath']}]")
    return "\n\n".join(paragraphs)


def system_patch(message: Json) -> dict[str, str | None]:
    """The text of each named piece of the system prompt that a message sets, or with None removes.

    The name "" is the message's own content, which adds to the prompt and replaces nothing.
    """
    patch: dict[str, str | None] = {"": joined_text(message.get("content")) or None, **(message.get("sections") or {})}
    patch |= {f"tool {tool['name']}": None for tool in message.get("toolsRemoved") or ()}
    return patch | {f"tool {tool['name']}": compact_json(tool) for tool in message.get("toolsAdded") or ()}
