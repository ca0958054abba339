"""The history that is sent to the model. Messages are appended to it, and now and then it is replaced whole."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter, text_part
from turnscope.readers.gemini import parts as gemini
from turnscope.readers.gemini import user_text
from turnscope.text import compact_json

ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
"""The stock reply that follows a summary."""
MASKED = "<tool_output_masked>"
CLEARED = "[Old tool result content cleared]"

Sort = Literal["user", "reply", "thought", "call", "result"]


@dataclass(slots=True, eq=False)
class Item:
    """One part of a message, and the block that stands for it."""

    sort: Sort
    message: str
    text: str
    """As it is sent now. For a call, its name and arguments; for media, its data."""
    part: Json
    call_id: str = ""
    ref: str = ""
    is_prompt: bool = False

    def keys(self) -> tuple[Hashable, ...]:
        """Ways to know it again in a new history, whose ids may all be new. The surest is first."""
        text = self.text.strip()
        own = "" if self.sort == "reply" else self.call_id or text
        return (self.sort, self.message, own), (self.sort, self.call_id or text), (self.sort, text)


class Mark(NamedTuple):
    """A state of the history, which a rewind can go back to."""

    items: list[Item]
    length: int


def items_of(role: str, message: str, parts: list[Json]) -> list[Item]:
    """The text of a reply is one item, however many parts it came in."""
    items = []
    for part in parts:
        if call := part.get("functionCall"):
            text = compact_json([call.get("name"), call.get("args") or {}])
            items.append(Item("call", message, text, call, call.get("id") or ""))
        elif response := part.get("functionResponse"):
            items.append(Item("result", message, gemini.response_text(response), response, response.get("id") or ""))
        elif role == "user":
            items.append(Item("user", message, part.get("text") or compact_json(part), part))
        elif part.get("thought") and part.get("text"):
            items.append(Item("thought", message, part["text"], part))
        elif part.get("text") and not any(item.sort == "reply" for item in items):
            items.append(Item("reply", message, gemini.text_of(parts), part))
    return items


def match(old: list[Item], new: list[Item]) -> dict[Item, Item]:
    """For each new item, the old one that it stands for. Among equal old ones the latest stay, as in a kept tail."""
    matched: dict[Item, Item] = {}
    old_keys = {item: item.keys() for item in old}
    new_keys = {item: item.keys() for item in new}
    for level in range(3):
        candidates = defaultdict(list)
        for item, keys in old_keys.items():
            candidates[keys[level]].append(item)
        wanted = Counter(keys[level] for keys in new_keys.values())
        for item, keys in list(new_keys.items()):
            key = keys[level]
            if same := candidates.get(key):
                matched[item] = same.pop(max(len(same) - wanted[key], 0))
                del old_keys[matched[item]], new_keys[item]
            wanted[key] -= 1
    return matched


@dataclass
class History:
    out: Emitter
    agent_tools: tuple[str, ...]
    """The names of the tools that run a subagent."""
    items: list[Item] = field(default_factory=list)
    """Never changed but by appending, so that a `Mark` stays valid."""
    calls: dict[str, Item] = field(default_factory=dict)
    results: dict[str, Item] = field(default_factory=dict)
    """The latest call with each id, and its result."""
    new_copies: list[Item] = field(default_factory=list)
    """The results that were put into the history a second time since the latest call."""

    def mark(self) -> Mark:
        return Mark(self.items, len(self.items))

    # Appending

    def add_reply(self, items: Iterable[Item]) -> list[str]:
        refs = []
        for item in items:
            if item.sort == "call":
                self._write_call(item)
            elif item.sort == "thought":
                item.ref = self.out.thinking(item.text, message=item.message)
            elif item.sort == "reply":
                item.ref = self.out.text(item.text, message=item.message)
            else:
                continue
            self.items.append(item)
            refs.append(item.ref)
        return refs

    def _write_call(self, item: Item, *, opaque: bool = False) -> None:
        name = item.part.get("name") or ""
        kind = "agent" if name in self.agent_tools else "tool"
        id = item.call_id or self.out.new_id()
        arguments: Any = item.part.get("args") or {}
        item.ref = self.out.tool_call(id, name, arguments, kind, message=item.message, opaque=opaque)
        self.calls[item.call_id or name] = item
        self.results.pop(item.call_id or name, None)
        item.part = {**item.part, "id": id}

    def add_result(self, item: Item, *, failed: bool = False, beside: Iterable[Json] = ()) -> None:
        """`beside` are the text and media parts that a tool returned beside its response."""
        id = item.call_id or item.part.get("name") or ""
        if id not in self.calls:  # the model did call it, but the call was not recorded
            call = Item("call", f"call of {id}", "", {"name": item.part.get("name")}, item.call_id)
            self._write_call(call, opaque=True)
            self.items.append(call)
        if id in self.results:
            item.ref = self.out.block("tool_result", item.text, label="result sent again")
            self.new_copies.append(item)
        else:
            extra = [gemini.content_part(part) for part in (*(item.part.get("parts") or ()), *beside)]
            hints: Json = {"label": "masked later"} if item.text.startswith(MASKED) else {}
            if words := user_text.words_in_result(item.text):
                hints["userWords"] = words
            content = [text_part(item.text), *extra] if extra else item.text
            failed = failed or gemini.response_failed(item.part)
            item.ref = self.out.tool_result(self.calls[id].part["id"], content, failed, **hints)
            self.results[id] = item
        self.items.append(item)

    def add_user(self, items: list[Item], *, typed: str | None = None, label: str | None = None) -> None:
        if not items:
            return
        parts = user_text.marked_parts([item.part for item in items], typed=typed, label=label)
        for item, part in zip(items, parts, strict=True):
            item.is_prompt = part["context"].get("prompt", True)
        starts_turn = any(item.is_prompt for item in items)
        if starts_turn or any(part["type"] == "file" for part in parts):
            refs = self.out.user(parts, starts_turn)
        else:
            refs = [
                self.out.block("user", part["text"], label=hints["label"], user_words=hints.get("userWords"))
                for part in parts
                if (hints := part["context"])
            ]
        for item, ref in zip(items, refs, strict=True):
            item.ref = ref
        self.items += items

    # Changing what is there

    def shorten(self, result: Item, text: str, *, compaction: str | None = None, inferred: bool = False) -> None:
        """From the next call on, a result has this text."""
        if text == result.text:
            return
        result.text = text
        is_cleared = text == CLEARED or text.startswith(MASKED)
        self.out.change(
            [result.ref],
            "cleared" if is_cleared else "shortened",
            text=text,
            reason="old tool output was cleared" if is_cleared else "old tool output was cut down",
            compaction=compaction,
            inferred=inferred,
        )

    def withdraw_new_copies(self) -> None:
        """Before a compaction. No call saw them, so they are not part of what it takes from the prompt."""
        copies = set(self.new_copies)
        if refs := [item.ref for item in self.items if item in copies]:
            self.out.change(refs, "dropped", reason="a copy that no call was sent", routine=True)
            self.items = [item for item in self.items if item not in copies]
        self.new_copies = []

    def rewind(self, mark: Mark) -> None:
        kept = mark.items[: mark.length]
        sent = set(self.items)
        if returning := [item.ref for item in kept if item not in sent]:
            self.out.change(returning, "full", reason="its compaction was undone", routine=True)
        if kept != self.items:
            self.out.set_prompt([item.ref for item in kept], "rewound", reason="the conversation was rewound")
        self.items = kept
