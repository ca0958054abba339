"""The messages that Copilot sends, and what takes them away: a compaction, a truncation, a clearing."""

from dataclasses import dataclass, field
from typing import Literal

from turnscope.readers.emitter import Emitter
from turnscope.text import plural

_QUOTED_CHARS = 30_000
_QUOTED_PROMPTS = 20
"""A compaction quotes all the user's prompts if they fit both limits. Else it quotes the first few and the last."""
_FIRST_CHARS = 6_000
_FIRST_PROMPTS = 3
_LAST_CHARS = 24_000
_LAST_PROMPTS = 16


@dataclass(slots=True, eq=False)
class MessageGroup:
    """One message, or a reply together with the results of its tool calls."""

    sort: Literal["prompt", "reply", "other"]
    refs: list[str] = field(default_factory=list)
    messages: int = 1
    truncated: bool = False


def _cut_to(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[: chars // 2]}...<truncated>...{text[-chars // 2 :]}"


def _fitting(prompts: list[str], chars: int, most: int) -> list[str]:
    """As many from the start as fit whole, or else the first one cut short."""
    taken = []
    room = chars
    for prompt in prompts[:most]:
        room -= len(prompt)
        if room < 0:
            break
        taken.append(prompt)
    return taken or [_cut_to(prompt, chars) for prompt in prompts[:1]]


def quoted_prompts(prompts: list[str]) -> str:
    """What a compaction repeats of the user's prompts, by the rule of Copilot CLI 1.0.40."""
    if len(prompts) == 1:
        return _cut_to(prompts[0], _QUOTED_CHARS)
    if len(prompts) <= _QUOTED_PROMPTS and sum(map(len, prompts)) <= _QUOTED_CHARS:
        return "\n\n".join(prompts)
    last = _fitting(prompts[::-1], _LAST_CHARS, _LAST_PROMPTS)[::-1]
    first = _fitting(prompts[: -len(last)], _FIRST_CHARS, _FIRST_PROMPTS)
    omitted = len(prompts) - len(first) - len(last)
    gap = [f"... {plural(omitted, 'message')} omitted ..."] if omitted else []
    return "\n\n".join(first + gap + last)


class History:
    def __init__(self, out: Emitter) -> None:
        self.prompts: list[str] = []
        """As typed."""
        self.latest_skill: str | None = None
        self._out = out
        self._system: dict[str, tuple[str, str]] = {}
        """The ref and the text of each system message, by its name."""
        self._entries: list[MessageGroup] = []
        self._thoughts: set[str] = set()
        self._withheld: set[str] = set()
        self._summarizing: int | None = None
        """While a compaction runs: how many entries it was given."""

    def add(self, entry: MessageGroup) -> MessageGroup:
        self._entries.append(entry)
        return entry

    def _sent(self, entries: list[MessageGroup]) -> list[str]:
        return [ref for entry in entries if not entry.truncated for ref in entry.refs if ref not in self._withheld]

    def set_system(self, name: str, text: str) -> None:
        """It is written again with every prompt, and may come after the first one."""
        old_ref, old_text = self._system.get(name, (None, None))
        if text == old_text:
            return
        if old_ref:
            self._out.change([old_ref], "dropped", reason="the system prompt changed", routine=True)
        first = next(iter(self._sent(self._entries)), None)
        self._system[name] = (self._out.block("system", text, label=name, before=first), text)

    @property
    def has_system_prompt(self) -> bool:
        return bool(self._system)

    def add_thought(self, ref: str) -> None:
        self._thoughts.add(ref)

    def withhold_thinking(self, reason: str) -> None:
        if thoughts := [ref for ref in self._sent(self._entries) if ref in self._thoughts]:
            self._out.change(thoughts, "dropped", reason=reason, inferred=True, routine=True)
            self._withheld.update(thoughts)

    def start_compaction(self, unanswered: list[MessageGroup]) -> None:
        """It runs in the background, on the history so far. A reply whose tools still run stays out of it."""
        self._summarizing = len(self._entries)
        if self._entries and self._entries[-1] in unanswered:
            self._summarizing -= 1

    def abandon_compaction(self) -> None:
        self._summarizing = None

    def compact(self, summary: str | None, *, before: int | None, after: int | None, automatic: bool | None) -> None:
        """What it was given becomes one message: the user's prompts, the summary and the latest skill."""
        out = self._out
        id = out.new_id()
        later = [] if self._summarizing is None else self._entries[self._summarizing :]
        system = [ref for ref, _ in self._system.values()]
        out.compaction(id, summary=summary, keep=self._sent(later), before=before, after=after, automatic=automatic)
        refs = [f"{id}:summary"]
        if self.prompts:
            refs.insert(0, out.block("user", quoted_prompts(self.prompts), label="your prompts, quoted", compaction=id))
        if self.latest_skill:
            refs.append(out.block("user", self.latest_skill, label="skill", compaction=id))
        self._entries = [MessageGroup("other", refs), *later]
        self._summarizing = None
        out.set_prompt(system + self._sent(self._entries), "summarized", compaction=id)

    def truncate(self, removed: int, length_before: int | None) -> None:
        """The event gives only counts. Copilot takes the oldest messages, and spares the latest prompt.

        After a new prompt it starts from the whole history again, and so counts anew those that it took earlier.
        """
        sent = [entry for entry in self._entries if not entry.truncated]
        length = 1 + sum(entry.messages for entry in sent)
        earlier = sum(entry.messages for entry in self._entries if entry.truncated)
        if length_before is not None and length_before - length > earlier / 2:
            removed -= earlier
        latest_prompt = next((entry for entry in reversed(sent) if entry.sort == "prompt"), None)
        gone = []
        for entry in sent:
            if removed > 0 and entry is not latest_prompt:
                removed -= entry.messages
                gone += self._sent([entry])
                entry.truncated = True
        if gone:
            self._out.change(gone, "dropped", reason="truncated to fit the window", inferred=True)

    def clear(self) -> None:
        if gone := self._sent(self._entries):
            self._out.change(gone, "dropped", reason="the context was cleared")
        self._entries = []
        self._summarizing = None
        self.prompts = []
        self.latest_skill = None
