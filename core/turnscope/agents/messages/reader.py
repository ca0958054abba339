"""Writes the records of one conversation as events."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from turnscope.agents.messages.records import Listed, Parsed, Step, ends_with_reply, unwrapped
from turnscope.agents.messages.splitter import PLACED, ConversationSplitter, Placed
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader
from turnscope.readers.emitter import Emitter
from turnscope.readers.prompt_log import bodies
from turnscope.readers.prompt_log.conversation import Conversation
from turnscope.readers.prompt_log.exchange import Exchange, Message
from turnscope.readers.prompt_log.threads import Placement
from turnscope.readers.repeats import REPEATED


class MessagesReader(Reader):
    name = "messages"
    splitter = ConversationSplitter

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._out = Emitter()
        self._conversation = Conversation(self._out)
        self._started = False
        self._names_agent = False
        self._answered_early: set[Placed] = set()
        """Requests that were written with their reply, whose own line is still to come."""

    @classmethod
    def recognises(cls, record: Json) -> bool:
        return bodies.is_message(unwrapped(record)) or bodies.is_response(record) or bool(bodies.find_request(record))

    def read(self, record: Json) -> Iterator[Json]:
        """One record can be the whole file, so its sound messages are given before a bad one is reported."""
        placed: Placed = record[PLACED]
        try:
            self._write(placed)
        finally:
            yield from self._out.take()
        if placed.parsed.errors:
            raise placed.parsed.errors[0]

    def _write(self, placed: Placed) -> None:
        parsed = placed.parsed
        if placed.is_copy:
            self._out.notice(REPEATED)
        elif parsed.exchange:
            self._request(parsed, parsed.exchange, placed.placement)
            if placed.request and placed.request.was_answered_apart:
                self._answered_early.add(placed)
        elif placed.answers in self._answered_early:
            self._answered_early.discard(placed.answers)
        else:
            self._append(parsed.listed)

    def _append(self, listed: list[Listed]) -> None:
        for entry in listed:
            self._started = True
            self._out.time = entry.time or self._out.time
            if entry.exit_text is not None:
                self._out.note("Exit", entry.exit_text)
            elif entry.is_response:
                self._conversation.answer(entry.messages, entry.facts)
            else:
                self._conversation.append(entry.messages[0], entry.facts)
        if self._conversation.observing and not self._names_agent:
            self._names_agent = True
            self._out.session(agent="mini-swe-agent")  # its early files are bare lists, known by their observations

    def _request(self, parsed: Parsed, exchange: Exchange, placement: Placement | None) -> None:
        self._out.time = exchange.time or self._out.time
        if placement and placement.purpose:
            self._conversation.side_request(exchange, placement.purpose)
            return
        if placement and placement.notice:
            self._out.notice(placement.notice)
        self._describe(parsed, exchange)
        if parsed.steps:
            self._trajectory(parsed.steps, parsed.listed)
            return
        is_call = not exchange.is_saved and (parsed.is_surely_request or self._started or exchange.reply is not None)
        if not self._started:
            self._append(parsed.listed)  # the replies in a first prompt were calls too
        elif placement is None:
            self._append([entry for entry in parsed.listed if not _is_system(entry)])
        else:
            self._change_prompt(parsed.listed, exchange, placement)
        self._out.time = exchange.time or self._out.time
        if exchange.reply is not None:
            self._conversation.answer(exchange.reply, exchange.facts)
        elif is_call:
            self._conversation.ask(exchange.facts)
        elif exchange.facts.get("usage") and ends_with_reply(exchange.prompt):
            self._out.usage(**exchange.facts)

    def _change_prompt(self, listed: list[Listed], exchange: Exchange, placement: Placement) -> None:
        """Of a conversation that was saved again, each reply since the last time is a call."""
        end = len(listed)
        if exchange.is_saved:
            while end and ends_with_reply(listed[end - 1].messages):
                end -= 1
            if known := self._conversation.messages_in_context(exchange.prompt):
                end = min(end, known)
        self._conversation.prompt(
            [message for entry in listed[:end] for message in entry.messages],
            follows_summary=placement.follows_summary,
            side_replies=placement.side_replies,
        )
        self._append(listed[end:])

    def _describe(self, parsed: Parsed, exchange: Exchange) -> None:
        if not self._started:
            self._out.session(
                id=exchange.conversation_id, agent=parsed.agent, output=parsed.output_tokens, model=parsed.model
            )
        if parsed.limit:
            self._out.limit(parsed.limit)
        if parsed.agent:
            self._names_agent = True
            self._conversation.observing = True

    def _trajectory(self, steps: list[Step], history: list[Listed]) -> None:
        """Each step's `query` is its prompt, and the history has its reply in full."""
        position = 0
        for step in steps:
            places = (place for place in range(position, len(history)) if _reply_text(history[place]) == step.response)
            found = next(places, None)
            if step.query is not None:
                self._conversation.prompt(step.query)
            elif found is None:
                continue
            else:
                self._append(history[position:found])
            if found is None:
                self._conversation.answer([Message.of({"role": "assistant", "content": step.response})], {})
            else:
                self._conversation.answer(history[found].messages, {})
                position = found + 1
        if position:
            self._append([entry for entry in history[position:] if _reply_text(entry) is None])
        self._started = True


def _is_system(entry: Listed) -> bool:
    return any(item.kind == "system" for message in entry.messages for item in message.items)


def _reply_text(entry: Listed) -> str | None:
    """None for a message that is no reply."""
    if not any(message.from_model for message in entry.messages):
        return None
    return "\n".join(
        item.text or "" for message in entry.messages for item in message.items if item.kind == "assistant"
    )
