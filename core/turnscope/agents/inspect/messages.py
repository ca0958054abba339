"""Inspect's messages, with their attachments put back."""

from typing import Any, NamedTuple

from turnscope.jsontypes import Json
from turnscope.readers.items import Item, joined_text
from turnscope.readers.prompt_log import bodies
from turnscope.readers.prompt_log.exchange import Message
from turnscope.readers.prompt_log.prefix import Prefix
from turnscope.sources.text_stream import MAX_BYTES

_ATTACHMENT = "attachment://"
MAX_MESSAGES = 100_000
_TOO_LARGE = f"a prompt is past the limit of {MAX_MESSAGES:,} messages or {MAX_BYTES >> 20} MB of text"
"""Ranges and attachments can be named any number of times, so a small file can describe a vast prompt."""


Ranges = list[tuple[int, int]]


class Prompt(NamedTuple):
    event: Json
    ranges: Ranges
    messages: Prefix[Message]
    characters: int
    has_reply: bool

    def ranges_added(self, event: Json, ranges: Ranges) -> Ranges | None:
        """What a later event's prompt has after this one. None if it does not begin with this one."""
        count = len(self.ranges)
        if not 0 < count <= len(ranges) or any(event.get(key) != self.event.get(key) for key in ("input", "tools")):
            return None
        start, end = self.ranges[-1]
        later_start, later_end = ranges[count - 1]
        if ranges[: count - 1] != self.ranges[:-1] or later_start != start or later_end < end:
            return None
        return [(end, later_end), *ranges[count:]]


class SampleMessages:
    def __init__(self, sample: Json) -> None:
        self._attachments = sample.get("attachments") or {}
        self._pool = (sample.get("events_data") or {}).get("messages") or []
        self._pooled: list[Message | None] = [None] * len(self._pool)
        """Each is read once, when a prompt first names it."""
        self._tools: tuple[Any, Message] | None = None
        """The latest definitions, as logged and as a message."""

    def resolved(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return self._attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, dict):
            return {key: self.resolved(item) for key, item in value.items()}
        return [self.resolved(item) for item in value] if isinstance(value, list) else value

    def prompt(self, event: Json, previous: Prompt | None) -> Prompt:
        """Newer logs store each message once, and an event has ranges of them. Mostly they extend the previous ones."""
        ranges = [(start, end) for start, end in event.get("input_refs") or ()]
        if not all(0 <= start <= end <= len(self._pool) for start, end in ranges):
            raise ValueError("a model event names messages that the sample does not hold")
        if sum(end - start for start, end in ranges) > MAX_MESSAGES:
            raise ValueError(_TOO_LARGE)
        added = previous.ranges_added(event, ranges) if previous else None
        beginning = previous if previous and added is not None else self._before_ranges(event)
        messages: list[Message] = []
        characters = beginning.characters
        has_reply = beginning.has_reply
        for start, end in ranges if added is None else added:
            for position in range(start, end):
                message = self._pooled[position] or self.message(self._pool[position], after_reply=has_reply)
                self._pooled[position] = message
                messages.append(message)
                characters += _characters(message)
                has_reply = has_reply or message.from_model
        if characters > MAX_BYTES:
            raise ValueError(_TOO_LARGE)
        return Prompt(event, ranges, beginning.messages.extended(messages), characters, has_reply)

    def _before_ranges(self, event: Json) -> Prompt:
        """The tools, and the messages that the event itself holds."""
        messages = self.conversation(event.get("input") or [])
        characters = sum(map(_characters, messages))
        has_reply = any(message.from_model for message in messages)
        if event.get("tools"):
            if self._tools is None or event["tools"] != self._tools[0]:
                self._tools = (event["tools"], Message.of_tools(self.resolved(event["tools"])))
            messages.insert(0, self._tools[1])
        return Prompt(event, [], Prefix(messages), characters, has_reply)

    def conversation(self, listed: list[Json]) -> list[Message]:
        messages = []
        after_reply = False
        for given in listed:
            messages.append(self.message(given, after_reply))
            after_reply = after_reply or messages[-1].from_model
        return messages

    def message(self, given: Json, after_reply: bool = False) -> Message:
        """Once the model has replied, only an operator speaks as the user. The rest is the solver's prompting."""
        given = self.resolved(given)
        content = given.get("content")
        if isinstance(content, list):
            content = [piece for part in content for piece in _pieces(part)]
        spelled = {"role": given.get("role"), "content": content}
        if given.get("role") == "tool":
            spelled["tool_call_id"] = given.get("tool_call_id") or given.get("function")
            if error := given.get("error"):
                spelled |= {"content": error_text(error), "is_error": True}
        spelled["tool_calls"] = [
            {"id": call.get("id"), "function": {"name": call.get("function"), "arguments": call.get("arguments")}}
            for call in given.get("tool_calls") or ()
        ]
        message = bodies.checked_message(spelled, "message")
        if given.get("role") == "user" and (given.get("metadata") or {}).get("summary"):
            return Message([Item("summary", joined_text(content))])
        if given.get("role") == "user" and after_reply and given.get("source") not in ("input", "operator"):
            message.label = "sent by the solver"
        return message


def _characters(message: Message) -> int:
    return sum(len(item.text or "") for item in message.items)


def error_text(error: Any) -> str:
    return str(error.get("message") or error.get("type")) if isinstance(error, dict) else str(error)


def _pieces(part: Any) -> list[Any]:
    """A part of a message's content, as Anthropic or OpenAI would spell it."""
    kind = part.get("type") if isinstance(part, dict) else None
    if kind == "reasoning":
        text = part.get("summary") if part.get("redacted") else part.get("reasoning")
        return [{"type": "reasoning", "text": text, "signature": part.get("signature") or part.get("redacted") or None}]
    if kind == "image":
        return [{"type": "image_url", "image_url": part.get("image")}]
    if kind in ("audio", "video", "document"):
        return [{"type": "file", "filename": part.get("filename") or kind}]
    if kind == "tool_use":
        error = part.get("error")
        call = {
            "type": "server_tool_use",
            "id": part.get("id"),
            "name": part.get("name"),
            "input": part.get("arguments"),
        }
        result = {"type": "tool_result", "tool_use_id": part.get("id"), "content": error or part.get("result")}
        return [call, result | {"is_error": bool(error)}]
    return [part]
