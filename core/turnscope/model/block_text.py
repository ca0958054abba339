"""The text that the model gets for each sort of part."""

import re
from typing import Any

from turnscope.jsontypes import Json
from turnscope.model.log import Block
from turnscope.text import byte_length, compact_json, first_line, mend

MEDIA_TOKENS = 1600
"""A guess at an image or a document, which calibration then corrects. Providers charge 1,000 to 2,500."""
_OPENING_TAGS = re.compile(r"(?:\s*<[A-Za-z][\w-]*>)+")
_CLOSING_TAGS = re.compile(r"(?:</[\w-]+>)+$")


def as_text(value: Any) -> str:
    """A string as it is, None as "", and anything else as compact JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else compact_json(value)


def _is_text_or_file(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") in ("text", "file")


def result_pieces(result: Any) -> tuple[str, list[Json]]:
    """A tool result's text, and the files inside it."""
    if not isinstance(result, dict):
        return as_text(result), []
    if result.get("type") == "error":
        error = result.get("error")
        return as_text(error.get("message") if isinstance(error, dict) else error), []
    content = result.get("content")
    if isinstance(content, list) and all(map(_is_text_or_file, content)):
        texts = [as_text(item.get("text")) for item in content if item["type"] == "text"]
        return "\n".join(texts), [item for item in content if item["type"] == "file"]
    return as_text(content), []


def arguments(part: Json) -> Any:
    """An action's arguments: an object, or the text so far if they never parsed."""
    detail = part["detail"]
    return detail.get("pendingArgs") or detail.get("parameters", detail.get("input"))


def file_text(block: Block, file: Any) -> str | None:
    """The text of a text file, or None for other media, which gets an assumed size. Also labels the block."""
    file = file if isinstance(file, dict) else {}
    block.label = block.label or as_text(file.get("name") or file.get("mimeType") or file.get("kind"))
    source = file.get("source")
    if isinstance(source, dict) and source.get("type") == "text":
        return as_text(source.get("content"))
    if block.stated_size is None:
        block.stated_size = MEDIA_TOKENS
    return None


def part_text(block: Block, part: Json) -> str | None:
    """The text that a part has so far. Also marks a thinking block as signed, and labels a media block."""
    if block.kind == "tool_call":
        return as_text(arguments(part))
    if block.kind == "media":
        return file_text(block, part.get("file"))
    if block.kind == "thinking":
        block.signed = block.signed or bool(part.get("continuity") or part.get("redacted"))
        return as_text(part.get("text") or part.get("raw") or part.get("summary")) or None
    return as_text(part.get("text"))


def first_words(prompt: str) -> str:
    """The first line of a prompt, less the tags that it is wrapped in, such as `<task>`."""
    tags = _OPENING_TAGS.match(prompt)
    inside = _CLOSING_TAGS.sub("", first_line(prompt[tags.end() :])) if tags else ""
    return inside or first_line(prompt)


def describe(block: Block, text: str | None, *, streamed: bool = False) -> str | None:
    """Set a block's size, preview and `opaque` from its text, and return the text to store.

    Streamed text is repaired first, since a delta can end in the middle of a surrogate pair.
    """
    block.opaque = text is None
    if text is None:
        block.preview = block.preview or first_line(block.label)
        return None
    if streamed:
        text = mend(text)
    block.bytes = byte_length(text)
    block.chars = len(text)
    if block.kind != "tool_call" or not block.preview:
        block.preview = first_words(block.user_words or text) if block.prompt else first_line(text)
        if block.preview.startswith("```"):  # a code fence says nothing of what it holds
            block.preview = first_line(text.lstrip().partition("\n")[2]) or block.preview
    return text
