"""The fields of Claude Code's records that we read, and what they mean."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert, field

from turnscope.events.terms import LARGEST_COUNT
from turnscope.jsontypes import Json
from turnscope.readers.anthropic import part
from turnscope.readers.emitter import text_part

_Count = Annotated[int, Meta(ge=0, le=LARGEST_COUNT)]


class _Shape(Struct, gc=False):
    """These classes only check a record. They are msgspec's and not pydantic's, because Claude Code's files are the
    longest, and msgspec is twice as fast at this and quicker to import."""


class _Lifetimes(_Shape):
    ephemeral_1h_input_tokens: _Count | None = None


class _Iteration(_Shape):
    type: str | None = None
    model: str | None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    cache_creation: _Lifetimes | None = None


class _Usage(_Iteration):
    iterations: list[_Iteration] | None = None


class _Piece(_Shape):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    source: dict[str, Any] | None = None


_Content = list[_Piece] | str | None


class _Message(_Shape):
    id: str | None = None
    model: str | None = None
    content: _Content = None
    usage: _Usage | None = None


class _Segment(_Shape, rename="camel"):
    head_uuid: str = ""
    tail_uuid: str = ""
    anchor_uuid: str = ""
    uuids: tuple[str, ...] = ()


class _Boundary(_Shape, rename="camel"):
    trigger: str | None = None
    pre_tokens: _Count | None = None
    post_tokens: _Count | None = None
    preserved_segment: _Segment | None = None
    preserved_messages: _Segment | None = None
    compacted_tool_ids: tuple[str, ...] = ()
    cleared_attachment_uuids: tuple[str, ...] = field(default=(), name="clearedAttachmentUUIDs")


class _Attachment(_Shape):
    prompt: _Content = None


class _Line(_Shape, rename="camel"):
    uuid: str | None = None
    parent_uuid: str | None = None
    is_sidechain: bool | Literal[0, 1] | None = None
    timestamp: str | None = None
    parent_tool_use_id: str | None = field(default=None, name="parent_tool_use_id")
    message: _Message | None = None


class _AssistantLine(_Line):
    request_id: str | None = None
    supersedes_uuids: list[str] | None = None


class _OtherLine(_Line):
    attachment: _Attachment | None = None
    retracted_message_uuids: list[str] | None = None
    compact_metadata: _Boundary | None = None
    microcompact_metadata: _Boundary | None = None


class _QueueOperation(_Shape):
    timestamp: str | None = None
    content: _Content = None


_SHAPES = {
    "user": _Line,
    "assistant": _AssistantLine,
    "system": _OtherLine,
    "attachment": _OtherLine,
    "queue-operation": _QueueOperation,
}
_UNSENT_ATTACHMENTS = frozenset(
    {
        "already_read_file",
        "command_permissions",
        "dynamic_skill",
        "hook_cancelled",
        "hook_error_during_execution",
        "hook_non_blocking_error",
        "hook_permission_decision",
        "hook_system_message",
        "structured_output",
    }
)
_BOOKKEEPING = frozenset(
    {
        "type",
        "toolUseID",
        "hookName",
        "hookEvent",
        "timestamp",
        "commandMode",
        "addedNames",
        "addedTypes",
        "names",
        "displayPath",
        "stdout",
        "stderr",
        "command",
        "data",
        "base64",
        "model",
        "reminderType",
    }
)


def check(record: Json, kind: str) -> None:
    """Raise ValueError if a field that we read from this type of line has the wrong type."""
    convert(record, _SHAPES[kind])


def pieces(content: Any) -> list[Json]:
    return [text_part(content)] if isinstance(content, str) else content or []


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(piece["text"] for piece in content if piece.get("text"))


def message_text(record: Json) -> str:
    return text_of(pieces((record.get("message") or {}).get("content")))


def result_content(content: Any) -> str | list[Json]:
    if isinstance(content, list):
        return [part(piece) for piece in content]
    if isinstance(content, dict):
        return [part(content)]
    return "" if content is None else str(part(content)["text"])


def is_valid_message(record: Json) -> bool:
    """For a line from elsewhere, whose faults are none of this file's."""
    try:
        check(record, "assistant")
    except ValidationError:
        return False
    return bool(record.get("message"))


def from_stream(record: Json) -> Json:
    """A line of `--output-format stream-json`, with its fields named as in a session file."""
    renamed = {**record, "sessionId": record.get("session_id"), "toolUseResult": record.get("tool_use_result")}
    if isinstance(about := record.get("compact_metadata"), dict):
        renamed["compactMetadata"] = {
            "trigger": about.get("trigger"),
            "preTokens": about.get("pre_tokens"),
            "postTokens": about.get("post_tokens"),
        }
    return renamed


def attachment_text(attachment: Json) -> str:
    """The file holds an attachment's data, not the wording that was sent, so this is its text and no more."""
    texts: list[str] = []
    if str(attachment.get("type")) not in _UNSENT_ATTACHMENTS:
        _collect_texts(attachment, texts)
    return "\n".join(texts)


def _collect_texts(value: Json | list[Any], texts: list[str]) -> None:
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in entries:
        if not inner or key in _BOOKKEEPING:
            continue
        if isinstance(inner, str):
            texts.append(inner)
        elif isinstance(inner, (dict, list)):
            _collect_texts(inner, texts)
