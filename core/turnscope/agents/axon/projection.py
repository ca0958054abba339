"""Axon's projection: a window of recent blocks is sent in full, and each older block as a breadcrumb.

The readers use it to rebuild what Axon sent, and the strategies to replay Axon on any recording.

In Axon's terms, a block *ages* out of the window or is *parked* by the pruner. Either way it is *collapsed* to a
breadcrumb. A block is *active* until it is parked.
"""

import json
import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Generic, Literal, TypeVar

from turnscope.events.terms import Role

DEFAULT_WINDOW = 30
AGED = "outside recency window"
PRUNED = "pruner: not needed to continue"
ORPHANED = "its tool call was collapsed"

# Keys of `Block.extra`
BLOCK_ID = "block_id"
"""Axon's own id for the message, such as `m7`."""
LINK = "link"
"""The id by which Axon pairs a result with its calls."""
TOOL_NAME = "tool_name"
"""The tool's name, as Axon gave it on the result."""
FAILED = "failed"
"""Set on a result that reports a failure but is not flagged as an error."""

Form = Literal["full", "breadcrumb", "dropped"]
Order = tuple[float, int]
"""A message's place in the prompt, then a tie-breaker."""

_BEFORE_ALL: Order = (float("-inf"), 0)
_USUAL_MOVE = 8

_GO_WHITE_SPACE = "".join(char for char in map(chr, range(0x3001)) if char.isspace() and char not in "\x1c\x1d\x1e\x1f")
_SPLIT_BYTE = re.compile("[\udc80-\udcff]")
_order = attrgetter("order")


def cut(text: str, limit: int) -> str:
    """The first `limit` bytes of a text, as Go slices it. Each byte of a split character becomes a lone surrogate."""
    return text[:limit].encode(errors="replace")[:limit].decode(errors="surrogateescape")


def as_sent(text: str) -> str:
    """A `cut` text as Go's JSON encoder sends it, with U+FFFD for each byte of a split character."""
    return text if text.isascii() else _SPLIT_BYTE.sub("\ufffd", text)


def gist(label: str, content: str) -> str:
    """The label and the first line of the content, cut to 80 bytes."""
    line = content.partition("\n")[0].strip(_GO_WHITE_SPACE)
    if len(line[:81].encode(errors="replace")) > 80:
        line = cut(line, 77) + "..."
    return f"{label}: {line}" if line else f"({label})"


def breadcrumb(id: str, summary: str, reason: str | None) -> str:
    """The line that stands for a collapsed block. Without a reason, it has the form that Axon documents."""
    why = "" if reason is None else f" | reason: {reason}"
    return f"[#{id} parked{why} | gist: {summary}]"


def block_number(id: str, *, previous: int) -> int:
    """The number in an id such as `m7`. A block without such an id gets the number after the previous one."""
    return int(id[1:]) if id[1:].isdecimal() else previous + 1


def parked_numbers(reply: str) -> list[int]:
    """The numbers of the blocks that a pruner's reply names. Raises ValueError for a reply that Axon would reject.

    It is read as Go reads it: the key matches in any case, the last such key wins, and null counts as empty or 0.
    """
    start = reply.find("{")
    end = reply.rfind("}")
    if start < 0 or end < start:
        raise ValueError("the reply has no JSON object" if reply.strip() else "the reply is blank")
    try:
        pairs = json.loads(reply[start : end + 1], object_pairs_hook=tuple, parse_constant=int)
    except (ValueError, RecursionError):
        raise ValueError("the reply is not valid JSON") from None
    numbers: list[int] = []
    for key, value in pairs:
        if key.lower() == "park":
            items = [] if value is None else value
            if not isinstance(items, list) or not all(item is None or _is_int64(item) for item in items):
                raise ValueError("`park` in the reply is not a list of whole numbers")
            numbers = [item or 0 for item in items]
    return numbers


def _is_int64(value: object) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63


@dataclass(slots=True, eq=False)
class Message:
    """What the projection needs to know of a message. After changing one, pass it to `Projection.update`."""

    role: Role
    order: Order = (0, 0)
    id: str = ""
    """Such as `m7`. A message with no content has none: it takes no slot, and is never collapsed."""
    links: list[Hashable] = field(default_factory=list)
    """The keys of its tool calls."""
    answers: Hashable | None = None
    """For a result, the key of its call."""
    parked: str | None = None
    """Its breadcrumb, once it is parked."""
    guarded: bool = False
    """Kept whole by a rule that Axon documents but does not enforce."""
    present: bool = True
    """False once it has left the log, by a rewind or through another strategy."""


M = TypeVar("M", bound=Message)


class Projection(Generic[M]):
    """Decides each message's form. It tracks the window's edge, so a call costs only the messages that cross it."""

    def __init__(self, window: int, *, ageing: bool = True) -> None:
        self.window = window
        self.ageing = ageing
        """Whether a block is collapsed as soon as it is outside the window, or only once it is parked."""
        self.active: list[M] = []
        """In order. The window is the end of this list."""
        self.protected: list[M] = []
        """The latest user message and the latest assistant message, which never age."""
        self._active_by_role: dict[Role, list[M]] = {"user": [], "assistant": []}
        self._active_set: set[M] = set()
        self._edge = _BEFORE_ALL
        """The order of the oldest message inside the window."""
        self._results: dict[Hashable, dict[M, None]] = defaultdict(dict)
        self._collapsed_links: dict[M, list[Hashable]] = {}
        self._collapsed_count: Counter[Hashable] = Counter()
        """By link, how many collapsed messages hold such a call. Ids can be reused, so it may be over 1."""
        self._touched: set[M] = set()

    def update(self, message: M) -> None:
        """Take in a message that is new or has changed."""
        self._touched.add(message)
        if message.answers is not None:
            self._results[message.answers][message] = None
        is_active = bool(message.id) and message.present and message.parked is None
        if is_active == (message in self._active_set):
            return
        ordered_lists = [self.active]
        if message.role in self._active_by_role:
            ordered_lists.append(self._active_by_role[message.role])
        if is_active:
            self._active_set.add(message)
            for messages in ordered_lists:
                if messages and messages[-1].order > message.order:
                    insort(messages, message, key=_order)
                else:
                    messages.append(message)
        else:
            self._active_set.remove(message)
            for messages in ordered_lists:
                del messages[bisect_left(messages, message.order, key=_order)]

    def settle(self) -> list[M]:
        """Move the window's edge. Returns, in order, the messages whose form may have changed since the last time."""
        touched = self._touched
        active = self.active
        edge = active[-self.window].order if 0 < self.window < len(active) else _BEFORE_ALL
        if edge != self._edge:
            touched.update(self._between(min(edge, self._edge), max(edge, self._edge)))
        protected = [messages[-1] for messages in self._active_by_role.values() if messages]
        protection_changed = set(protected).symmetric_difference(self.protected)
        touched.update(message for message in protection_changed if message.order < edge)
        self._edge = edge
        self.protected = protected
        callers = [message for message in touched if message.links]
        for caller in callers:
            self._track_collapsed_calls(caller)  # This adds their results to `touched`.
        self._touched = set()
        return sorted(touched, key=_order)

    def _between(self, low: Order, high: Order) -> list[M]:
        """The active messages from `low` up to `high`. The edge mostly moves by a few, so the search starts near it."""
        active = self.active
        near = max(len(active) - max(self.window, 0) - _USUAL_MOVE, 0)
        start = near if near and active[near].order < low else 0
        first = bisect_left(active, low, start, key=_order)
        return active[first : bisect_left(active, high, first, key=_order)]

    def outside(self, message: M) -> bool:
        """Whether a message is active, older than the window, and not exempt from ageing."""
        return (
            message.order < self._edge
            and message in self._active_set
            and not message.guarded
            and message not in self.protected
        )

    def collapsed(self, message: M) -> bool:
        return message.parked is not None or (self.ageing and self.outside(message))

    def form(self, message: M) -> Form:
        if self._collapsed_count.get(message.answers) and not message.guarded:
            return "dropped"
        return "breadcrumb" if self.collapsed(message) else "full"

    def _track_collapsed_calls(self, message: M) -> None:
        """A collapsed message loses its tool calls, and every result that has one of their ids goes too."""
        old_links = self._collapsed_links.pop(message, [])
        new_links = list(message.links) if message.present and self.collapsed(message) else []
        if new_links:
            self._collapsed_links[message] = new_links
        if old_links == new_links:
            return
        for link in old_links:
            self._collapsed_count[link] -= 1
            if self._collapsed_count[link] == 0:
                self._touched.update(self._results.get(link, ()))
        for link in new_links:
            self._collapsed_count[link] += 1
            if self._collapsed_count[link] == 1:
                self._touched.update(self._results.get(link, ()))
