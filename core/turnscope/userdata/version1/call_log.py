"""Numbering a call log as Turnscope 0.1 did, which took all its requests for one conversation.

Whatever a prompt held that the one before did not became a new block. So where users alternate, one of today's blocks
had several numbers, and the messages of a summariser's request had numbers too.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from turnscope.readers.prompt_log import bodies
from turnscope.readers.prompt_log.align import PromptItem, align, dialogue
from turnscope.readers.prompt_log.exchange import TOOLS, Message, keyed_items
from turnscope.userdata.version1.numbering import Numbering, OldBlock, OldCall
from turnscope.userdata.version1.records import records_of

if TYPE_CHECKING:
    from turnscope.model.log import Block, Log

_SUMMARY_WORDS = re.compile(
    r"summar(?:y|i[sz]ed)|compact(?:ed|ion)|condensed|(?:previous|earlier|prior) (?:conversation|context)|so far\b",
    re.IGNORECASE,
)
_RETRY_BLOCKS = 3


def replay_call_log(logs: Sequence["Log"]) -> Numbering:
    """`logs` are the sessions of the file."""
    replay = _Replay(logs)
    for line, record in records_of(logs[0]):
        if found := bodies.find_request(record):
            request, messages = found
            replay.request(line, _messages(bodies.preamble(request, record) + messages))
        if response := record if bodies.is_response(record) else bodies.find_response(record):
            replay.append(line, _prompt_items(_messages(bodies.reply_of(response))))
    return replay.numbering


def _messages(logged: list[Any]) -> list[Message]:
    try:
        return [bodies.checked_message(message, "message") for message in logged]
    except ValidationError:
        return []


def _prompt_items(messages: list[Message]) -> list[PromptItem]:
    return [
        PromptItem(item, key, number, message.label)
        for number, message in enumerate(messages)
        for key, item in keyed_items([message])
    ]


def _system_keys(prompt: list[PromptItem]) -> tuple[int, ...]:
    return tuple(entry.key for entry in prompt if entry.item.kind == "system")


class _Replay:
    def __init__(self, logs: Sequence["Log"]) -> None:
        self.numbering = Numbering([], [])
        self._log = logs[0]
        """The session that the latest request is of today."""
        self._prompt: list[PromptItem] = []
        self._set_aside: dict[tuple[int, ...], list[PromptItem]] = {}
        self._refs = count(1)
        self._calls_by_line: dict[int, list[OldCall]] = defaultdict(list)
        self._blocks_by_text: dict[tuple[Log, str], list[Block]] = defaultdict(list)
        self._placed: set[tuple[Log, int]] = set()
        for log in logs:
            for call in log.calls:
                self._calls_by_line[call.line].append(OldCall(call.line, log, call.number, call.time))
            for request in log.side_requests:
                self._calls_by_line[request.line].append(OldCall(request.line, log, 0, request.time))
            for block in log.blocks:
                self._blocks_by_text[log, log.text(block.id) or ""].append(block)

    def request(self, line: int, messages: list[Message]) -> None:
        *earlier_calls, call = self._calls_by_line.get(line) or [OldCall(line, self._log, 0, None)]
        self._log = call.log
        if self.numbering.calls:
            self._change_prompt(line, _prompt_items(messages))
        else:
            for message in messages:  # the replies in the first prompt were calls too
                if message.from_model and earlier_calls:
                    self.numbering.calls.append(earlier_calls.pop(0))
                self.append(line, _prompt_items([message]))
        self.numbering.calls.append(call)

    def append(self, line: int, entries: list[PromptItem]) -> None:
        for entry in entries:
            self._number(line, entry, entry.item.kind)
        self._prompt += entries

    def _change_prompt(self, line: int, new: list[PromptItem]) -> None:
        system = _system_keys(new)
        known = {entry.key for entry in self._prompt if entry.label != TOOLS}
        is_other_conversation = system in self._set_aside or not any(entry.key in known for entry in new)
        if system != _system_keys(self._prompt) and is_other_conversation:
            self._set_aside[_system_keys(self._prompt)] = self._prompt
            self._prompt = self._set_aside.pop(system, [])
        lost = dialogue(align(self._prompt, new).gone)
        if lost and (summary := _summary(dialogue(self._prompt), new, lost)):
            self._number(line, summary, "summary")
        for entry in new:
            if not entry.ref:
                self._number(line, entry, entry.item.kind)
        self._prompt = new

    def _number(self, line: int, entry: PromptItem, kind: str) -> None:
        entry.ref = str(next(self._refs))
        block = self._block_today(line, entry.item.text or "")
        entered = len(self.numbering.calls) + 1
        self.numbering.blocks.append(OldBlock(self._log, block, line, kind, entered, old_text=entry.item.text))

    def _block_today(self, line: int, text: str) -> "Block | None":
        """The block with this text that the line brought, or else the only earlier one."""
        same_text = [block for block in self._blocks_by_text[self._log, text] if block.line <= line]
        for block in same_text:
            if block.line == line and (self._log, block.id) not in self._placed:
                self._placed.add((self._log, block.id))
                return block
        return same_text[0] if len(same_text) == 1 else None


def _summary(old_dialogue: list[PromptItem], new: list[PromptItem], lost: list[PromptItem]) -> PromptItem | None:
    """The new text that 0.1 took for the summary of what was lost. It was numbered before the other new blocks."""
    if old_dialogue[-1] is not lost[-1]:
        last_kept = max(position for position, entry in enumerate(new) if entry.ref)
        new = new[:last_kept]
    replacing = [entry for entry in new if not entry.ref]
    texts = [entry for entry in replacing if entry.item.kind in ("user", "assistant", "system", "summary")]
    for entry in texts:
        if not entry.label and (entry.is_summary or _SUMMARY_WORDS.search(entry.item.text or "", 0, 300)):
            return entry
    was_retry = old_dialogue[-len(lost) :] == lost and len(lost) <= _RETRY_BLOCKS
    spoken = dialogue(texts)
    return spoken[0] if spoken and not was_retry and len(replacing) < len(lost) else None
