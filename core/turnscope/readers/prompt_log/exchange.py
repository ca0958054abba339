"""One request to a model and its reply, whichever format logged them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from turnscope.jsontypes import Json
from turnscope.readers.event_fields import Usage
from turnscope.readers.items import MODEL_MADE, Item, author_of, items_of
from turnscope.readers.repeats import digest
from turnscope.text import compact_json

TOOLS = "tool schemas"
"""The label of the system block that holds the definitions of the tools."""


class CallFacts(TypedDict, total=False):
    """What is known of a request besides its text. These are arguments of `Emitter.call` and `Emitter.usage`."""

    model: str | None
    usage: Usage | None
    request_id: str | None
    error: str | None


@dataclass(slots=True, eq=False)
class Message:
    items: list[Item]
    label: str | None = None
    """What it is, if the harness wrote it and not the user."""
    from_model: bool = False
    id: Any = None
    is_loose_item: bool = False
    """An item of the Responses API, which has no role. Several of them make one reply."""
    unknown_role: str | None = None
    keys: list[int] = field(init=False)
    """For each item, a number that is the same for every copy of it."""
    is_all_dialogue: bool = field(init=False)

    def __post_init__(self) -> None:
        self.keys = [digest(item.key()) for item in self.items]
        self.is_all_dialogue = all(map(is_dialogue, self.items))

    @classmethod
    def of(cls, message: Json) -> "Message":
        """From a provider's message that has been checked against `MessageFields`."""
        items = items_of(message)
        role = message.get("role")
        author = author_of(message)
        label = None
        if message.get("is_demo"):
            label = "demonstration"
        elif message.get("name") == TOOLS:
            label = TOOLS
        starts_with_model = bool(items) and items[0].kind in MODEL_MADE
        return cls(
            items,
            label=label,
            from_model=starts_with_model if role is None else author == "assistant",
            id=message.get("id"),
            is_loose_item=role is None,
            unknown_role=role if author is None else None,
        )

    @classmethod
    def of_tools(cls, definitions: Any) -> "Message":
        return cls([Item("system", compact_json(definitions))], label=TOOLS)


@dataclass(slots=True, eq=False)
class Exchange:
    prompt: Sequence[Message]
    reply: list[Message] | None = None
    """None where it is not logged, or the request failed."""
    facts: CallFacts = field(default_factory=CallFacts)
    time: str | None = None
    conversation_id: str | None = None
    user_id: str | None = None
    is_saved: bool = False
    """A conversation that was saved whole, and not one request of it."""
    follows_compaction: bool = False
    """The log says that the history was compacted just before."""


def keyed_items(messages: Iterable[Message]) -> Iterator[tuple[int, Item]]:
    for message in messages:
        yield from zip(message.keys, message.items, strict=True)


def is_dialogue(item: Item) -> bool:
    """System blocks and thinking come and go without changing which conversation a prompt is of."""
    return item.kind not in ("system", "thinking")
