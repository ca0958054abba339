"""The parts of a log while its events are still coming in."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Literal

from turnscope.building.prompt_state import PromptState
from turnscope.model import block_text
from turnscope.model.event_list import EventList, StoredEvent
from turnscope.model.log import Block, Call, Change, Info, Log, SideRequest
from turnscope.model.outline import Outline, Row
from turnscope.profiles.registry import agent_for
from turnscope.sources.base import Problem
from turnscope.store.packed import Packed
from turnscope.store.pages import MemoryPages, Paged, PageStore
from turnscope.tools.call import ToolCall
from turnscope.transcript import Transcript
from turnscope.transcript.nodes import PartNode

Keep = Literal["figures", "text", "subagents", "everything"]
"""How much a log keeps. "figures" is blocks and calls, and "text" adds the blocks' text. "subagents" adds the events of
turns, tool calls and subagents, which a bill needs, and "everything" all events."""
_TEXT_OVERHEAD = 20
"""The bytes that a stored text is assumed to take beyond its own."""


def epoch_seconds(time: Any) -> float | None:
    """An ISO 8601 time as seconds since the epoch. One with no zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(time)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None


def _title_from_prompts(blocks: list[Block]) -> str | None:
    """The first line that the user wrote, or if they only ever sent media, the name of the first such file."""
    for block in blocks:
        if block.prompt and block.kind == "user":
            return block_text.first_words(block.user_words) if block.user_words else block.preview
    return next((block.preview for block in blocks if block.prompt), None)


class LogBuilder:
    """The unfinished log, shared by the handlers of turn events and of context events."""

    long_tables = ("rows", "part_rows")

    def __init__(self, store: PageStore | None, keep: Keep, format: str) -> None:
        store = store or MemoryPages()
        self._keeps_text = keep != "figures"
        self.info = Info(format)
        self.agent = agent_for(None, format)
        self.side_requests: list[SideRequest] = []
        self.transcript = Transcript()
        self.prompt_state = PromptState()
        self.outline = Outline()
        self.events: Paged[StoredEvent] = Paged(store)
        self.rows: list[Row] = []
        self.notices: list[Problem] = []
        self.part_rows: dict[str, int] = {}
        """The outline row of each tool call, by part id."""
        self.event = -1
        """The index of the event being handled."""
        self.line = 0
        self.declared_calls = False
        """Whether the recording marks its calls with `context:call`. If not, they are inferred."""
        self.reply: Call | None = None
        """The call that the model's next part belongs to."""
        self.reply_message = 0
        """The number of the message that the model is writing; 0 until its first part."""
        self.turn_output: int | None = None
        """The output tokens that the ends of turns have reported, in total."""
        self._texts: Paged[str | None] = Paged(store)
        self._pending_texts: dict[int, PartNode | str | None] = {}
        self._streamed_ids: set[int] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "agent": None, "reply": self.reply is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.agent = agent_for(self.info.agent, self.info.format)
        self.reply = self.prompt_state.calls[-1] if state["reply"] else None

    def add_row(self, row: Row) -> int:
        position = len(self.rows)
        self.rows.append(row)
        self.outline.touch(self.event, position)
        return position

    def mark_error(self) -> None:
        """List the current event among the errors, once."""
        if self.event not in self.outline.error_events[-1:]:
            self.outline.error_events.append(self.event)

    def set_text(self, block: Block, source: PartNode | str | None, *, streamed: bool = False) -> None:
        """Give a block its text, or the part to take it from. It is stored at the next call, when it is complete."""
        self._pending_texts[block.id] = source
        if streamed:
            self._streamed_ids.add(block.id)

    def add_whole_text(self, block: Block, text: str | None) -> None:
        """Give the newest block a text that is complete, and so can be stored at once."""
        if self._pending_texts:
            self._store_pending_texts()
        block_text.describe(block, text)
        if self._keeps_text:
            self._texts.append(text, block.bytes + _TEXT_OVERHEAD)

    def set_headline(self, block: Block, arguments: Any) -> None:
        block.preview = ToolCall(self.agent.tools, block.tool, arguments).headline

    def _store_pending_texts(self) -> None:
        blocks = self.prompt_state.blocks
        texts = self._texts
        stored_count = len(texts)
        for block_id, source in self._pending_texts.items():
            block = blocks[block_id - 1]
            if isinstance(source, PartNode):
                part = source.settled()
                text = block_text.part_text(block, part)
                if block.kind == "tool_call":
                    self.set_headline(block, block_text.arguments(part))
            else:
                text = source
            text = block_text.describe(block, text, streamed=block_id in self._streamed_ids)
            if not self._keeps_text:
                continue
            if block_id > stored_count:
                texts.append(text, block.bytes + _TEXT_OVERHEAD)
            else:  # the event of a whole part has its text from here, but that of a streamed part has its own
                texts.amend(block_id - 1, text, keep_appended=not isinstance(source, PartNode))
        self._pending_texts.clear()
        self._streamed_ids.clear()

    def open_call(self, time: Any, *, inferred: bool = False) -> Call:
        """Start a call. The blocks so far are its prompt, and the model's next parts are its reply."""
        if self._pending_texts:
            self._store_pending_texts()
        call = Call(
            number=self.prompt_state.next_call,
            turn=self.prompt_state.turn,
            event=self.event,
            end=self.event,
            line=self.line,
            time=epoch_seconds(time),
            inferred=inferred,
        )
        self.prompt_state.add_call(call)
        self.outline.call_events.append(self.event)
        self.reply = call
        self.reply_message = 0
        return call

    def _completed_info(self) -> Info:
        """A copy of `info`, filled in with what the calls and blocks so far tell."""
        calls = self.prompt_state.calls
        info = replace(self.info)
        if info.output is None:
            outputs = [call.output for call in calls if call.output is not None]
            info.output = max(sum(outputs), self.turn_output or 0) if outputs else self.turn_output
        info.model = next((call.model for call in reversed(calls) if call.model), info.model)
        title = info.title or _title_from_prompts(self.prompt_state.blocks)
        if title:
            title = " ".join(title.split())  # text pasted from a terminal has long runs of spaces
        info.title = title
        info.started = next((call.time for call in calls if call.time), None)
        return info

    def snapshot(self) -> Log:
        """The log of the events so far."""
        self._store_pending_texts()
        prompt_state = self.prompt_state
        texts = self._texts.snapshot()
        return Log(
            key=os.urandom(8).hex(),
            info=self._completed_info(),
            blocks=Packed(Block, prompt_state.blocks),
            texts=texts,
            calls=Packed(Call, prompt_state.calls),
            changes=Packed(Change, sorted(prompt_state.changes, key=attrgetter("call"))),
            compactions=prompt_state.compactions[:],
            failures=prompt_state.failures[:],
            outline=self.outline.snapshot(self.rows, EventList(self.events.snapshot(), texts)),
            turns=prompt_state.turn,
            notices=self.notices[:],
            side_requests=self.side_requests[:],
        )
