"""Our own context events, which say what the model was sent. docs/formats.md describes them for users.

A block is named by a *ref*: the id of its part or `context:block`. A tool's result is `<part id>:result`.
"""

from typing import Any, Literal

from pydantic import StrictBool

from turnscope.events.base import Count, EventModel, Model
from turnscope.events.terms import Kind, Pressure, Role, State


class ContextSession(EventModel):
    """Facts about the whole recording. A later event adds to an earlier one."""

    type: Literal["context:session"] = "context:session"
    version: Count | None = None
    id: str | None = None
    title: str | None = None
    agent: str | None = None
    agent_version: str | None = None
    """It may be partial, if the recording tells only part of it."""
    cwd: str | None = None
    model: str | None = None
    provider: str | None = None
    """Who serves the model, such as `anthropic`, `aws` or `openrouter`, where the recording says."""
    note: str | None = None
    unit: Literal["tokens", "chars"] | None = None
    declared_calls: StrictBool | None = None
    """Every call has a `context:call`, so none is inferred."""
    summary_size: Count | None = None
    """What a compaction by this agent typically leaves, for simulating one where the recording has none."""
    unrecorded_size: Count | None = None
    """An estimate of what each prompt holds besides its blocks, such as tool schemas. Reported sizes outrank it."""
    output: Count | None = None
    """Output tokens in all, where only the total is recorded."""


class ContextLimit(EventModel):
    type: Literal["context:limit"] = "context:limit"
    limit: Count | None = None
    compact_at: Count | None = None


class Usage(Model):
    prompt: Count | None = None
    """The whole prompt, cached tokens included."""
    output: Count | None = None
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_hour: Count | None = None
    """The part of `cache_write` that lives for an hour."""
    basis: Literal["reported", "counted", "estimated"] = "reported"
    tier: str | None = None
    """A service tier with prices of its own: `fast`, `priority`, `flex` or `batch`."""


class ContextCall(EventModel):
    """A request to the model. Everything before it is its prompt; the parts after it are its reply."""

    type: Literal["context:call"] = "context:call"
    id: str | None = None
    time: str | None = None
    model: str | None = None
    usage: Usage | None = None
    first_block: str | None = None
    """For a call that is declared late: the first block of its reply."""
    pressure: Pressure | None = None
    limit: Count | None = None
    fixed: Count | None = None
    """The part of the size and of the limit that does not count towards pressure."""
    label: str | None = None
    error: str | None = None
    provider: str | None = None
    request_id: str | None = None
    """The provider's id for the request or its reply. A file that repeats the call has the same one."""
    inherited: StrictBool = False
    """Another session made this call and paid for it. This one only copied it, as a fork does."""


class ContextRequest(EventModel):
    """A billed request outside the conversation. An event with a known `requestId` updates that request."""

    type: Literal["context:request"] = "context:request"
    purpose: str
    """`summary`, `subagent`, `advisor`, `title`, or any other word."""
    time: str | None = None
    model: str | None = None
    provider: str | None = None
    usage: Usage | None = None
    request_id: str | None = None
    part_id: str | None = None
    """The tool call that it was made for, such as that of a subagent."""
    inherited: StrictBool = False


class ContextUsage(EventModel):
    """What became known about a call after it was made: the one with this id, else the latest."""

    type: Literal["context:usage"] = "context:usage"
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    error: str | None = None
    request_id: str | None = None


class ContextBlock(EventModel):
    """A block outside the turns. With no text it is opaque. A known id amends that block's text and size."""

    type: Literal["context:block"] = "context:block"
    id: str
    kind: Kind = "system"
    role: Role | None = None
    text: str | None = None
    size: Count | None = None
    exact: StrictBool = False
    """The size was reported, so calibration leaves it alone."""
    label: str | None = None
    message: str | None = None
    """Blocks that give the same name here are sent as one message."""
    before: str | None = None
    """The ref of a block that this one is sent just ahead of."""
    last: StrictBool = False
    """Stays at the end of the prompt."""
    late: StrictBool = False
    """It was already in the prompt of the latest call."""
    compaction: str | None = None
    user_words: str | None = None
    """What the user typed, in a block that is no prompt."""
    extra: dict[str, Any] | None = None


class _Changing(EventModel):
    blocks: list[str]
    reason: str = ""
    inferred: StrictBool = False
    compaction: str | None = None
    routine: StrictBool = False
    """Not made to save space (a rewind, say). It does not count as a clearing, and every simulation repeats it."""


class ContextChange(_Changing):
    """From the next call on, these blocks are in this state. Leave `text` out if the shorter form is not recorded."""

    type: Literal["context:change"] = "context:change"
    late: StrictBool = False
    """The change already applied to the latest call."""
    state: State
    text: str | None = None
    size: Count | None = None


class ContextSet(_Changing):
    """The next prompt is exactly these blocks in this order; the others take `state`."""

    type: Literal["context:set"] = "context:set"
    state: Literal["summarized", "dropped", "rewound"] = "dropped"


class ContextCompaction(EventModel):
    """A named group of changes. With the id of a compaction part, it adds to what that part says."""

    type: Literal["context:compaction"] = "context:compaction"
    id: str
    name: str | None = None
    replace: StrictBool = True
    """A summary replaces everything but system blocks and `keep`. Its ref is `<id>:summary`."""
    summary: str | None = None
    size: Count | None = None
    keep: list[str] | None = None
    inferred: StrictBool = False
    """The recording has no marker for it."""
    before: Count | None = None
    after: Count | None = None
    """`before` and `after` are the size of the context around the compaction, as the agent reported it."""
    error: str | None = None
    details: dict[str, str] | None = None
    automatic: StrictBool | None = None
    """True if the agent compacted because the context was full, false if the user asked for it."""
    refused: dict[str, list[str]] | None = None
    """The ids that a pruner named but was not allowed to remove, each with the refs of its blocks."""


class ContextNote(EventModel):
    """Something to show in the transcript that is not in the prompt. A known id replaces that note where it stands."""

    type: Literal["context:note"] = "context:note"
    id: str | None = None
    title: str
    text: str | None = None
    details: dict[str, str] | None = None
    error: StrictBool = False
    data: Any = None


class ContextNotice(EventModel):
    """An oddity of the recording, for the list of problems."""

    type: Literal["context:notice"] = "context:notice"
    message: str


class ContextSubagent(EventModel):
    """The subagent of this action has a file of its own, the first of `paths` that exists, or a session of its own."""

    type: Literal["context:subagent"] = "context:subagent"
    part_id: str
    paths: list[str]
    session: str | None = None
    """The id of another session in the same source."""
