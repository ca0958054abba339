"""Writes messages as events: appended one by one, or as whole prompts that are compared with the one before."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby

from turnscope.readers.emitter import Emitter
from turnscope.readers.items import MODEL_MADE, unknown_role, write_input, write_reply
from turnscope.readers.prompt_log.align import Alignment, PromptItem, align, dialogue
from turnscope.readers.prompt_log.exchange import CallFacts, Exchange, Message
from turnscope.readers.prompt_log.prefix import starts_with

OBSERVATION = "observation"
"""The label of a user message that is the output of the model's action."""
_OBSERVATION_OPENINGS = ("<returncode>", "<exception>")


@dataclass(frozen=True, slots=True)
class RecordedCompaction:
    """What a log says of a compaction. What it removed is still told from the prompts."""

    name: str | None = None
    has_summary: bool | None = None
    """None where the log does not say."""
    before: int | None = None
    after: int | None = None
    automatic: bool | None = None
    placeholder: str | None = None
    """The text that it puts in place of a result that it clears."""
    only_if_changed: bool = False
    """The mark may stay on later calls, so it counts only where the prompt lost something."""


class Conversation:
    def __init__(self, out: Emitter) -> None:
        self.observing = False
        """User messages that follow a reply are the output of its action, as in an agent without tool calls."""
        self._out = out
        self._message_count = 0
        self._entries: list[PromptItem] = []
        self._latest_prompt: Sequence[Message] = ()
        self._latest_prompt_entries = 0
        """The first of `_entries` are those of `_latest_prompt`. The next prompt need not be compared with them."""
        self._thread: Hashable = None
        self._other_threads: dict[Hashable, list[PromptItem]] = {}
        self._absent_refs: set[str] = set()
        """Of the blocks that are gone or set aside. A retry or another thread may use a tool call's id again."""
        self._awaits_reply = False
        self._reply: str | None = None
        """The id of the reply that is being written."""
        self._previous_of_reply: Message | None = None

    def append(self, message: Message, facts: CallFacts | None = None) -> None:
        """Add a message. With `facts`, a reply of the model is a call."""
        if not message.from_model:
            self._end_reply()
        elif facts is not None and not message.label:
            if not self._goes_on_with_reply(message):
                self._begin_reply(facts)
            elif facts.get("usage"):
                self._out.usage(**facts)
            self._previous_of_reply = message
        self._add(message)

    def append_unknown(self, messages: Sequence[Message]) -> None:
        """Of a prompt that was logged only in part, add the messages that the context lacks."""
        known = {entry.key for entry in self._entries}
        for message in messages:
            if not known.issuperset(message.keys):
                self.append(message)

    def answer(self, reply: Sequence[Message], facts: CallFacts | None) -> list[PromptItem]:
        """A call and its whole reply, whose blocks it gives. With no `facts`, no call was made for the reply."""
        if facts is not None:
            self._begin_reply(facts)
        start = len(self._entries)
        for message in reply:
            self._add(message)
        self._end_reply()
        return self._entries[start:]

    def ask(self, facts: CallFacts, provider: str | None = None, inherited: bool = False) -> None:
        """A call whose reply, if it is logged at all, comes with a later `answer` or `append`."""
        self._out.call(**facts, provider=provider, inherited=inherited)
        self._reply = None
        self._awaits_reply = True

    def side_request(self, exchange: Exchange, purpose: str, provider: str | None = None) -> None:
        facts = exchange.facts
        if facts.get("usage") or not facts.get("error"):
            request_id = facts.get("request_id")
            self._out.side_request(
                purpose, facts.get("model"), facts.get("usage"), request_id=request_id, provider=provider
            )

    def switch_to(self, thread: Hashable) -> None:
        """Go on with another history. This one is set aside, and returns as it was."""
        if thread == self._thread:
            return
        entries = self._other_threads.pop(thread, [])
        if self._entries or entries:
            self._other_threads[self._thread] = self._entries
            refs = [entry.ref for entry in entries]
            reason = "the log goes on with another conversation"
            self._out.set_prompt(refs, "rewound", reason=reason, inferred=True, routine=True)
        self._absent_refs.update(entry.ref for entry in self._entries)
        self._absent_refs.difference_update(entry.ref for entry in entries)
        self._thread = thread
        self._entries = entries
        self._latest_prompt = ()
        self._latest_prompt_entries = 0
        self._end_reply()

    def prompt(
        self,
        messages: Sequence[Message],
        *,
        follows_summary: bool = False,
        side_replies: Sequence[str] = (),
        recorded: RecordedCompaction | None = None,
    ) -> None:
        """Make the context these messages."""
        if not recorded and (known := self.messages_in_context(messages)):
            self._end_reply()
            for message in messages[known:]:
                self._add(message)
            self._note_prompt(messages)
            return
        new: list[PromptItem] = []
        for message in messages:
            new += self._entries_of(message, new)
        if recorded and recorded.only_if_changed:
            keys = {entry.key for entry in new}
            if all(entry.key in keys for entry in dialogue(self._entries)):
                recorded = None
        follows_summary = follows_summary or bool(recorded and recorded.has_summary)
        found = align(self._entries, new, follows_summary=follows_summary, side_replies=side_replies)
        if recorded and recorded.has_summary is False:
            found.summary = None
            found.rewound = False
        compaction = self._write_compaction(found, new, recorded)
        self._write_changes(found, compaction, placeholder=recorded.placeholder if recorded else None)
        self._absent_refs.update(entry.ref for entry in found.gone)
        for _, group in groupby((entry for entry in new if not entry.ref), lambda entry: entry.message):
            self._write(list(group))
        refs = [entry.ref for entry in new]
        if found.gone or refs[: len(self._entries)] != [entry.ref for entry in self._entries]:
            self._out.set_prompt(refs, compaction=compaction)
        self._entries = new
        self._note_prompt(messages)
        self._end_reply()

    def _note_prompt(self, messages: Sequence[Message]) -> None:
        self._latest_prompt = messages
        self._latest_prompt_entries = len(self._entries)

    def messages_in_context(self, messages: Sequence[Message]) -> int:
        """How many of the first messages make up the present context exactly. 0 if they do not start with it."""
        known = 0
        entries = self._entries
        if starts_with(messages, self._latest_prompt):
            known = len(self._latest_prompt)
            entries = entries[self._latest_prompt_entries :]
        keys: list[int] = []
        while len(keys) < len(entries) and known < len(messages):
            keys += messages[known].keys
            known += 1
        return known if keys == [entry.key for entry in entries] else 0

    def _goes_on_with_reply(self, message: Message) -> bool:
        """The Responses API gives one reply as several items, and streamed Anthropic messages repeat their id."""
        previous = self._previous_of_reply
        if self._reply is None or previous is None:
            return False
        return message.is_loose_item or previous.is_loose_item or (message.id is not None and message.id == previous.id)

    def _begin_reply(self, facts: CallFacts) -> None:
        if self._awaits_reply:
            self._out.usage(**facts)
        else:
            self._out.call(**facts)
        self._awaits_reply = False
        self._reply = self._out.new_id()

    def _end_reply(self) -> None:
        self._reply = None
        self._awaits_reply = False

    def _add(self, message: Message) -> None:
        entries = self._entries_of(message, self._entries)
        self._write(entries, self._reply)
        self._entries += entries

    def _entries_of(self, message: Message, earlier: list[PromptItem]) -> list[PromptItem]:
        if message.unknown_role is not None:
            self._out.notice(unknown_role(message.unknown_role))
        number = self._message_count
        self._message_count += 1
        label = self._label_of(message, earlier[-1] if earlier else None)
        return [PromptItem(item, key, number, label) for item, key in zip(message.items, message.keys, strict=True)]

    def _label_of(self, message: Message, previous: PromptItem | None) -> str | None:
        first = message.items[0] if message.items else None
        if first and first.kind == "tool_result":
            return "sent with a tool result"
        if message.label or not first or first.kind != "user":
            return message.label
        if (first.text or "").startswith(_OBSERVATION_OPENINGS):
            self.observing = True
        if not self.observing or previous is None:
            return None
        follows_reply = previous.item.kind == "assistant" and not previous.label
        return OBSERVATION if follows_reply or previous.label == OBSERVATION else None

    def _write(self, entries: list[PromptItem], reply: str | None = None) -> None:
        """The entries of one message."""
        if not entries:
            return
        items = [entry.item for entry in entries]
        label = entries[0].label
        for item in items:
            if item.kind == "tool_result":
                self._out.answer_last(item.id, self._absent_refs)
        if any(item.kind in MODEL_MADE for item in items):
            refs = write_reply(self._out, items, reply or self._out.new_id())
        elif label == OBSERVATION:
            refs = self._write_observation(entries)
        else:
            refs = write_input(self._out, items, label)
        for entry, ref in zip(entries, refs, strict=True):
            entry.ref = ref

    def _write_observation(self, entries: list[PromptItem]) -> list[str]:
        message = self._out.new_id()
        refs = []
        for entry in entries:
            if entry.item.files:
                refs += write_input(self._out, [entry.item], OBSERVATION)
            else:
                text = entry.item.text
                refs.append(self._out.block("tool_result", text, role="user", label=OBSERVATION, message=message))
        return refs

    def _write_compaction(
        self, found: Alignment, new: list[PromptItem], recorded: RecordedCompaction | None
    ) -> str | None:
        """Gives its id, if there is one."""
        if not (found.summary or recorded):
            return None
        id = self._out.new_id()
        stated = recorded or RecordedCompaction()
        self._out.compaction(
            id,
            name=stated.name,
            summary=found.summary.item.text if found.summary else None,
            keep=[entry.ref for entry in new if entry.ref] if found.summary else None,
            replace=None if found.summary else False,
            before=stated.before,
            after=stated.after,
            automatic=stated.automatic,
            inferred=recorded is None,
        )
        if found.summary:
            found.summary.ref = f"{id}:summary"
        return id

    def _write_changes(self, found: Alignment, compaction: str | None, placeholder: str | None) -> None:
        """What became of the blocks that are reworded, or gone and not summarised."""
        out = self._out
        lost = [entry.ref for entry in dialogue(found.gone)]
        if lost and found.rewound:
            out.change(lost, "rewound", reason="the call was made again")
        elif lost and not found.summary:
            out.change(lost, "dropped", reason="left the prompt", compaction=compaction)
        routine_kinds = ("system",) if found.summary else ("system", "thinking")
        routine = [entry.ref for entry in found.gone if entry.item.kind in routine_kinds and not entry.is_summary]
        if routine:
            out.change(routine, "dropped", reason="not sent again", routine=True)
        for entry in found.reworded:
            text = entry.item.text
            if placeholder and text == placeholder:
                out.change([entry.ref], "cleared", text=text, reason="a placeholder was sent", compaction=compaction)
            else:
                out.change([entry.ref], "shortened", text=text, reason="sent in other words", compaction=compaction)
