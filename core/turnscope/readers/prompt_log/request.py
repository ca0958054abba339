"""A request as `threads` compares it with others, and a thread as far as it has come."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from turnscope.readers.items import MODEL_MADE, Item
from turnscope.readers.prompt_log import wording
from turnscope.readers.prompt_log.exchange import TOOLS, CallFacts, Exchange, Message, is_dialogue, keyed_items
from turnscope.readers.prompt_log.prefix import Prefix, PrefixSet, starts_with

_EXCERPT = re.compile(r"[^\s\"'\\][^\n\r\t\"'\\]{7,59}")
"""A run of text that survives being pasted into another prompt, also by `repr` or `json.dumps`."""
_DIGITS = re.compile(r"\d+")
_FINAL_TOOL = re.compile(r"submit|finish|final|complet|done|answer|terminate|exit", re.IGNORECASE)
_QUOTED_ITEMS = 12
_CHARS_PER_ITEM = 20_000


def _chain(digest: int, key: int) -> int:
    return hash((digest, key))


def _dialogue(messages: Sequence[Message]) -> tuple[list[int], list[Item]]:
    keys: list[int] = []
    items: list[Item] = []
    for message in messages:
        if message.is_all_dialogue:
            keys += message.keys
            items += message.items
            continue
        for key, item in keyed_items([message]):
            if is_dialogue(item):
                keys.append(key)
                items.append(item)
    return keys, items


def excerpt_of(item: Item) -> str | None:
    found = _EXCERPT.search(item.text or "", 0, 500)
    return found[0].rstrip() if found else None


class Request:
    """The dialogue of an exchange, which is its items without system blocks and thinking."""

    def __init__(self, exchange: Exchange, previous: "Request | None" = None) -> None:
        """If the prompt starts with the very messages of the previous one, only the rest is gone through."""
        self.exchange = exchange
        self.was_answered_apart = False
        self.keys: Prefix[int] = Prefix()
        self.key_set = PrefixSet()
        self.items: Prefix[Item] = Prefix()
        self.digests = Prefix([0])
        """Of each prefix of the prompt, by its length."""
        self.has_tools = False
        self.system = ""
        messages = exchange.prompt
        if previous and starts_with(messages, previous.exchange.prompt):
            messages = messages[len(previous.exchange.prompt) :]
            self._start_from(previous)
        self._add(messages)
        self._note_reply()

    def _start_from(self, previous: "Request") -> None:
        self.keys = previous.keys
        self.key_set = previous.key_set
        self.items = previous.items
        self.digests = previous.digests
        self.has_tools = previous.has_tools
        self.system = previous.system

    def _add(self, messages: Sequence[Message]) -> None:
        keys, items = _dialogue(messages)
        _, *digests = accumulate(keys, _chain, initial=self.digests[-1])
        self.keys = self.keys.extended(keys)
        self.key_set = self.key_set.extended(keys)
        self.items = self.items.extended(items)
        self.digests = self.digests.extended(digests)
        for message in messages:
            if message.label == TOOLS:
                self.has_tools = True
            elif not message.is_all_dialogue:
                texts = [item.text for item in message.items if item.kind == "system"]
                self.system = "\n".join(filter(None, [self.system, *texts]))

    def keys_not_in(self, other: "Request") -> set[int]:
        start = len(other.keys) if starts_with(self.keys, other.keys) else 0
        return {key for key in self.keys[start:] if key not in other.key_set}

    def add_reply(self, reply: list[Message], facts: CallFacts) -> None:
        """For a reply that is logged after its request."""
        self.was_answered_apart = True
        self.exchange.reply = reply
        self.exchange.facts = {**facts, "model": facts.get("model") or self.exchange.facts.get("model")}
        self._note_reply()

    def _note_reply(self) -> None:
        self.reply_keys, self.reply_items = _dialogue(self.exchange.reply or [])

    @property
    def reply_text(self) -> str:
        return "\n".join(item.text or "" for item in self.reply_items if item.kind == "assistant").strip()

    @property
    def end_digest(self) -> int:
        """Of the prompt and its reply."""
        *_, digest = accumulate(self.reply_keys, _chain, initial=self.digests[-1])
        return digest

    @property
    def awaits_tools(self) -> bool:
        """Whether the reply leaves work to do."""
        return any(item.kind == "tool_call" and not _FINAL_TOOL.search(item.name) for item in self.reply_items)

    @property
    def last_user_text(self) -> str:
        """The text of the last item, if it is in the user's name."""
        return (self.items[-1].text or "") if self.items and self.items[-1].kind == "user" else ""

    @cached_property
    def has_history(self) -> bool:
        return any(item.kind in MODEL_MADE for item in self.items)

    @cached_property
    def text(self) -> str:
        return "\n".join([self.system, *(item.text or "" for item in self.items)])

    @cached_property
    def words(self) -> set[str]:
        """The telling words of the prompt, and of the reply if it is known."""
        texts = [self.system, *(item.text or "" for item in (*self.items, *self.reply_items))]
        return wording.telling_words("\n".join(text[:_CHARS_PER_ITEM] for text in texts))

    @cached_property
    def prompt_words(self) -> set[str]:
        return wording.telling_words(self.text)

    @cached_property
    def purpose_asked(self) -> str | None:
        return wording.purpose_asked(self.system) or wording.purpose_asked(self.last_user_text)

    @cached_property
    def _role_line(self) -> str:
        return _DIGITS.sub("", self.system.lstrip()[:80].partition("\n")[0])[:40].strip()

    def is_of_same_agent(self, other: "Request") -> bool:
        """Whether the system prompts start alike. Their ends often hold a date, a memory or a summary."""
        shorter, longer = sorted([self._role_line, other._role_line], key=len)
        return longer.startswith(shorter) if shorter else not longer

    def quotes(self, excerpt: str | None) -> bool:
        return excerpt is not None and (excerpt in self.text or json.dumps(excerpt)[1:-1] in self.text)

    def quotes_reply_of(self, other: "Request") -> bool:
        """Whether the other's reply is pasted into this prompt, and is not there as the reply to its request."""
        if other.keys and self.follows(other):
            return False
        return any(self.quotes(excerpt_of(item)) for item in other.reply_items)

    def follows(self, other: "Request") -> bool:
        """Whether this prompt has the end of the other's, and then a reply."""
        if not other.keys or other.keys[-1] not in self.key_set:
            return False
        if reply_keys := other.reply_keys:
            return reply_keys[-1] in self.key_set
        return any(item.kind in MODEL_MADE for item in self.items[self.keys.index(other.keys[-1]) :])

    def is_smaller_than(self, other: "Request") -> bool:
        """Than the other's prompt and reply: by the reported sizes, or else by the length of the text."""
        own_usage = self.exchange.facts.get("usage") or {}
        other_usage = other.exchange.facts.get("usage") or {}
        own_size = own_usage.get("prompt")
        other_size = other_usage.get("prompt")
        if own_size and other_size and own_size != other_size:
            return own_size < other_size
        return len(self.text) < len(other.text) + len(other.reply_text)


@dataclass(eq=False)
class Thread:
    """One conversation."""

    number: int
    first: Request
    latest: Request
    last_active: int = 0
    end_digest: int | None = None
    side_replies: list[str] = field(default_factory=list)
    """The replies to its side requests since its latest call. A summary in its next prompt may be one of them."""

    def quotes_in(self, request: Request) -> int:
        """How many of its oldest and newest messages are pasted into the request."""
        items = [*self.latest.items, *self.latest.reply_items]
        chosen = items[:_QUOTED_ITEMS] + items[-_QUOTED_ITEMS:]
        return sum(map(request.quotes, {excerpt_of(item) for item in chosen}))

    def is_ruled_out_for(self, request: Request) -> bool:
        """Whether the log gives the two different conversation ids, or different users."""
        own = self.latest.exchange
        other = request.exchange
        pairs = [(own.conversation_id, other.conversation_id), (own.user_id, other.user_id)]
        return any(first and second and first != second for first, second in pairs)
