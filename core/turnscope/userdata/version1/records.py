"""The blocks that Turnscope 0.1 made of a record, where today's readers make others or none."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from turnscope.errors import TurnscopeError
from turnscope.jsontypes import Json
from turnscope.model.origin import Origin
from turnscope.text import compact_json

if TYPE_CHECKING:
    from collections.abc import Iterator

    from turnscope.model.log import Log

_UNSENT_ATTACHMENTS = ("hook_system_message", "hook_non_blocking_error", "hook_cancelled", "command_permissions")
_BOOKKEEPING_KEYS = frozenset(
    {
        "addedNames",
        "addedTypes",
        "base64",
        "command",
        "commandMode",
        "data",
        "displayPath",
        "hookEvent",
        "hookName",
        "names",
        "stderr",
        "stdout",
        "timestamp",
        "toolUseID",
        "type",
    }
)


class OneBlock(NamedTuple):
    """A record of which 0.1 made a single block, whatever it held."""

    kind: str
    text: str


@dataclass
class Records:
    types: dict[int, str] = field(default_factory=dict)
    """By line, as is `single_blocks`."""
    single_blocks: dict[int, OneBlock] = field(default_factory=dict)
    is_printed_stream: bool = False
    """0.1 took the output of `claude --print` for one list of messages, those of its subagents included."""


def records_of(log: "Log") -> "Iterator[tuple[int, Json]]":
    """The records of the log's whole file, with their lines."""
    from turnscope.loading.source_choice import open_source

    if log.file:
        with suppress(TurnscopeError):
            opened = open_source(Origin(log.file))
            for line, record, _ in opened.source.records(opened.listed_session):
                if isinstance(record, dict):
                    yield line, record


def survey(log: "Log") -> Records:
    found = Records()
    own_lines = {block.line for block in log.blocks}
    reads_sidechain = False
    attachments_by_id: dict[str, Any] = {}
    for line, record in records_of(log):
        kind = str(record.get("type"))
        found.types[line] = kind
        if line in own_lines:
            reads_sidechain = bool(record.get("isSidechain"))
        if "parent_tool_use_id" in record:
            found.is_printed_stream = True
        if kind == "system" and record.get("subtype") == "init" and record.get("tools"):
            found.single_blocks[line] = OneBlock("system", compact_json(record["tools"]))
        elif kind == "attachment" and bool(record.get("isSidechain")) == reads_sidechain:
            attachment = record.get("attachment")
            id = str(record.get("uuid") or line)
            is_repeat = attachments_by_id.get(id) == attachment
            attachments_by_id[id] = attachment
            if not is_repeat and (text := _attachment_text(attachment)):
                found.single_blocks[line] = OneBlock("user", text)
    return found


def _attachment_text(attachment: Any) -> str:
    if not isinstance(attachment, dict) or attachment.get("type") in _UNSENT_ATTACHMENTS:
        return ""
    return "\n".join(_strings(attachment))


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in _BOOKKEEPING_KEYS]
    if isinstance(value, list):
        return [text for inner in value for text in _strings(inner)]
    return [value] if isinstance(value, str) and value else []
