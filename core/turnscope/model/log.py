"""The `Log`: every block and every call of one recording, and what it says was done to the context."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from turnscope.errors import StaleIndexError
from turnscope.events.terms import ChangeBasis, Kind, Pressure, Role, SizeBasis, State
from turnscope.model.origin import Origin
from turnscope.model.outline import Outline
from turnscope.profiles.agent import Agent
from turnscope.profiles.registry import agent_for
from turnscope.sources.base import Problem, SessionEntry
from turnscope.sources.side_files import Lookup
from turnscope.store.fingerprint import Fingerprint
from turnscope.store.index_file import IndexFile
from turnscope.store.packed import PackedRow
from turnscope.tools.call import ToolCall

T = TypeVar("T")

LAST = 1e15
"""The place of a block that stays at the end of the prompt."""


class Block(PackedRow):
    """One piece of a prompt. Its text is `log.text(block.id)`, its size `timeline.block_size(block.id)`."""

    id: int
    kind: Kind
    role: Role
    message: int
    """Blocks of one message share this. The results of one reply's tool calls are one message."""
    place: float
    """Prompts are sent in the order of (place, id)."""
    entered: int
    """The first call whose prompt could hold it. For a block added after the last call, that call's number plus 1."""
    turn: int
    call: int = 0
    """The call whose reply it is part of, or for a result the call that asked for it; else 0."""
    line: int = 0
    row: int = -1
    """Its row in `log.outline`; -1 if it has none."""
    ref: str = ""
    """The id by which events name it."""
    tool: str = ""
    tool_id: str = ""
    pair: int = 0
    """For a tool call, the id of its result. For a result, or media inside one, the id of its tool call."""
    error: bool = False
    signed: bool = False
    """Thinking that carries the provider's signature, so that more may be sent back than its text shows."""
    opaque: bool = False
    """The model was sent it, but the recording does not hold its text."""
    prompt: bool = False
    """Part of a prompt that the user wrote, not text that the harness put in."""
    compaction: int = 0
    """The compaction that brought it in, as a summary or beside one."""
    label: str = ""
    preview: str = ""
    bytes: int = 0
    chars: int = 0
    stated_size: int | None = None
    """From the recording, for a block whose text does not tell its size."""
    exact: bool = False
    """Whether `stated_size` is exact, so that calibration must not adjust it."""
    extra: dict[str, Any] | None = None
    """For the agent's own reader and strategies. Code outside its folder reads only `files`: saved outputs."""
    user_words: str | None = None
    """What the user typed, where that is not the whole of a prompt. Read it with `log.user_words(block)`."""

    @property
    def injected(self) -> bool:
        """Whether the harness wrote this block and sent it in the user's name."""
        return self.kind == "user" and not self.prompt and not self.user_words

    @property
    def shown_kind(self) -> str:
        """The kind to show on screen. Text that the harness sent in the user's name is "injected", not "user"."""
        return "injected" if self.injected else self.kind


class Call(PackedRow):
    """One request to the model. What the recording does not hold is None."""

    number: int
    turn: int
    event: int
    """The event at which the request was made."""
    end: int
    """The last event of its reply and of the tools that it ran."""
    line: int
    time: float | None = None
    model: str | None = None
    prompt: int | None = None
    """The size of the whole prompt, including what was read from or written to the prompt cache."""
    basis: SizeBasis = "reported"
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_hour: int | None = None
    """The part of `cache_write` that was cached for an hour."""
    pressure: Pressure | None = None
    limit: int | None = None
    fixed: int = 0
    """The part of the prompt that the agent cannot shrink. Pressure is measured on the rest."""
    label: str = ""
    error: str = ""
    inferred: bool = False
    """The recording does not mark this call. It was deduced from the order of replies and tool results."""
    provider: str | None = None
    tier: str | None = None
    request_id: str | None = None
    inherited: bool = False
    """Another session made this call and paid for it."""


@dataclass(slots=True)
class SideRequest:
    """A billed request outside the conversation, such as for a summary or a title. Usage fields are as in `Call`."""

    purpose: str
    after_call: int
    """How many calls came before it."""
    turn: int
    line: int
    row: int = -1
    """The outline row of the tool call that it was made for."""
    time: float | None = None
    model: str | None = None
    prompt: int | None = None
    basis: SizeBasis = "reported"
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_hour: int | None = None
    provider: str | None = None
    tier: str | None = None
    request_id: str | None = None
    inherited: bool = False


class Change(PackedRow):
    """From this call on, this block is in this state, with this text, for this reason."""

    call: int
    block: int
    state: State
    text: str | None = None
    """The shorter form. None if the block is full or gone, or the form is unknown."""
    size: int | None = None
    """None in the log where the recording does not say; always set in a timeline."""
    reason: str = ""
    basis: ChangeBasis = "recorded"
    compaction: int = 0
    routine: bool = False
    """Not made to save space (a rewind, say). It does not count as a clearing, and every simulation repeats it."""
    place: float | None = None
    """Where the block now stands, if not at its own place."""


@dataclass(slots=True)
class Compaction:
    """A named group of changes that takes effect at `call`. A failed one has an error and the number 0."""

    number: int
    call: int
    name: str
    basis: ChangeBasis = "recorded"
    summary: int = 0
    """The id of its summary block; 0 if it has none."""
    event: int = -1
    before: int | None = None
    after: int | None = None
    """`before` and `after` are the size of the context around it, where the agent reported them."""
    error: str = ""
    details: dict[str, str] = field(default_factory=dict)
    automatic: bool | None = None
    """True if the agent compacted because the context was full, false if the user asked, None if unknown."""
    refused: dict[str, list[int]] = field(default_factory=dict)
    """The ids that a pruner named but was not allowed to remove, each with its blocks."""


@dataclass(slots=True)
class Info:
    """Facts about a whole recording."""

    format: str = "events"
    id: str | None = None
    title: str | None = None
    agent: str | None = None
    cwd: str | None = None
    model: str | None = None
    note: str | None = None
    unit: Literal["tokens", "chars"] = "tokens"
    limit: int | None = None
    compact_at: int | None = None
    summary_size: int | None = None
    output: int | None = None
    started: float | None = None
    provider: str | None = None
    agent_version: str | None = None
    unrecorded_size: int | None = None


_derived: dict[str, dict[str, Any]] = {}
"""By the key of each log that was used lately, the values of `Log.derived` by name."""
_LOGS_WITH_DERIVED = 2


@dataclass(eq=False)
class Log:
    """Blocks, calls, turns and lines count from 1; events and outline rows from 0."""

    key: str
    """A random cache key. It is new each time the recording is read, and each time a live one grows."""
    info: Info
    blocks: Sequence[Block]
    texts: Sequence[str | None]
    calls: Sequence[Call]
    changes: Sequence[Change]
    compactions: list[Compaction]
    failures: list[Compaction]
    outline: Outline
    turns: int
    notices: list[Problem]
    problems: list[Problem] = field(default_factory=list)
    side_requests: list[SideRequest] = field(default_factory=list)
    origin: Origin | None = None
    """Where it was read from. `origin.session` is None if the source holds only one session."""
    session_id: str = ""
    """What `--session` takes for this session."""
    sessions: list[SessionEntry] = field(default_factory=list)
    """All the sessions of its source, oldest first."""
    lookups: list[Lookup] = field(default_factory=list)
    """The other files that its reader looked for, and what it found."""
    file: Path | None = None
    """The file that lines refer to, which for a subagent may not be the origin's."""
    fingerprint: Fingerprint | None = None
    """Tells whether the source has changed since it was read. None while it is still being read."""
    index: IndexFile | None = None

    def block(self, id: int) -> Block:
        return self.blocks[id - 1]

    def call(self, number: int) -> Call:
        return self.calls[number - 1]

    def text(self, id: int) -> str | None:
        """A block's text as logged. None if it is opaque."""
        return self.texts[id - 1]

    @property
    def agent(self) -> Agent:
        """What is known of the agent that made this recording."""
        return agent_for(self.info.agent, self.info.format)

    def tool_call(self, block: Block) -> ToolCall:
        """The action, files and edits of a `tool_call` block."""
        return ToolCall.from_text(self.agent.tools, block.tool, self.text(block.id) or "")

    def user_words(self, block: Block) -> str | None:
        """The words in a block that the user typed. None if there are none."""
        if block.user_words:
            return block.user_words
        return self.text(block.id) if block.prompt and block.kind == "user" else None

    def derived(self, name: str, compute: Callable[[], T], *, keep: bool = False) -> T:
        """Cache a costly value that depends on this log alone, in memory and with `keep` also in the index.

        The index takes only plain data (see `store.plain_data`). Any other value is computed again in each process.
        """
        cache_key = (self.key, name)
        values = _derived.pop(self.key, {})
        _derived[self.key] = values
        if len(_derived) > _LOGS_WITH_DERIVED:
            del _derived[next(iter(_derived))]
        if name not in values:
            index = self.index if keep else None
            value = index.load(repr(cache_key)) if index else None
            if value is None:
                value = compute()
                if index:
                    with suppress(StaleIndexError):
                        index.save(repr(cache_key), value)
            values[name] = value
        result: T = values[name]
        return result


def clearing_calls(changes: Sequence[Change]) -> list[int]:
    """The calls at which a block was shortened or removed to save space, outside any compaction."""
    calls = {change.call for change in changes if change.state != "full" and not (change.compaction or change.routine)}
    return sorted(calls)
