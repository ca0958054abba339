"""The blocks that cost most to send, and when the agent last used each."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from turnscope.events.terms import KINDS
from turnscope.facts.distinctive import used_by
from turnscope.facts.files import files_by_call
from turnscope.model.log import Block
from turnscope.model.timeline import FIRST_GONE, Floats, Timeline
from turnscope.text import first_line, plural, short_number


class CostlyBlock(NamedTuple):
    block: int
    kind: str
    """The block's, or `injected` for text that the harness sent in the user's name."""
    tool: str
    subject: str
    """For a result, the file or the command that it answers; else the block's first line."""
    size: int
    call: int
    """The first call that sent it."""
    calls: int
    """How many calls sent it, without those that a fork inherited."""
    amount: float
    last_use: int | None
    """The last call whose tool calls used a name that the block held, or changed a file that it showed.

    0 if none did. None for anything but a tool result with readable text, since nothing tells.
    """

    @property
    def label(self) -> str:
        """The tool of a result; else what kind of block it is."""
        if self.kind == "tool_call":
            return f"{self.tool} call".lstrip()
        return self.tool or self.kind.replace("_", " ").capitalize()

    @property
    def note(self) -> str:
        sent = f"{short_number(self.size)} \N{MULTIPLICATION SIGN} {plural(self.calls, 'call')}"
        if self.last_use is None:
            return sent
        return f"{sent}; last used at call {self.last_use:,}" if self.last_use else f"{sent}; no later use seen"


def costliest_blocks(timeline: Timeline, amounts: Floats, count: int) -> list[CostlyBlock]:
    """`amounts` is by block id."""
    first_own_call = next((call.number for call in timeline.log.calls if not call.inherited), 1)
    uses = _Uses(timeline)
    found = []
    for id in np.argsort(-amounts, kind="stable")[:count].tolist():
        if amounts[id] <= 0:
            break
        block = timeline.block(id)
        is_readable_result = block.kind == "tool_result" and not block.opaque
        costly = CostlyBlock(
            block=id,
            kind="injected" if block.injected else block.kind,
            tool=block.tool,
            subject=subject_of(timeline, block),
            size=timeline.block_size(id),
            call=block.entered,
            calls=calls_that_sent(timeline, id, first_own_call),
            amount=float(amounts[id]),
            last_use=uses.last(block) if is_readable_result else None,
        )
        found.append(costly)
    return found


def calls_that_sent(timeline: Timeline, id: int, first_call: int = 1) -> int:
    spans = timeline.spans
    sent = (i for i in timeline.spans_of(id) if spans.state[i] < FIRST_GONE)
    return sum(len(range(max(spans.start[i], first_call), min(spans.stop[i], timeline.calls + 1))) for i in sent)


def subject_of(timeline: Timeline, block: Block) -> str:
    """What a result answers or a tool call is about; for any other block, its first line."""
    tool_call = timeline.block(block.pair) if block.pair and block.kind != "tool_call" else block
    preview = tool_call.preview
    if preview and not any(map(str.isalnum, preview)):  # such as the "{" that opens a JSON text
        preview = first_line(" ".join((timeline.text(tool_call.id) or preview)[:400].split()))
    unknown = f"from call {block.call or block.entered:,}; its text is not recorded"
    return only_file(timeline, block) or preview or unknown


def only_file(timeline: Timeline, block: Block) -> str | None:
    """The path, if a tool call, or that of a result, does nothing but use one file."""
    uses = files_by_call(timeline.log).get(block.id if block.kind == "tool_call" else block.pair)
    return uses[0].path if uses and all(use.pure and use.path == uses[0].path for use in uses) else None


class _Uses:
    """Finds the last use of a result. It goes back from the end of the result's life, so it reads few tool calls."""

    def __init__(self, timeline: Timeline) -> None:
        log = timeline.log
        self._timeline = timeline
        self._tool_calls = np.flatnonzero(timeline.kinds == KINDS.index("tool_call"))
        self._files = files_by_call(log)
        self._names: dict[int, set[str]] = {}

    def last(self, result: Block) -> int:
        """Only calls that were sent the result in full can have used it."""
        log = self._timeline.log
        spans = self._timeline.spans
        end = max((int(spans.stop[i]) for i in self._timeline.spans_of(result.id) if spans.state[i] == 0), default=0)
        text = log.text(result.id) or ""
        # The agent knew its working folder, and what it wrote to get this result, before it saw the result.
        known = f"{log.info.cwd or ''} {log.text(result.pair) if result.pair else ''}"
        shown = {use.path for use in self._files.get(result.pair, ()) if use.action == "read"}
        stop = bisect_left(self._tool_calls, end, key=lambda id: log.block(id).entered - 1)
        for id in self._tool_calls[:stop][::-1].tolist():
            call = log.block(id).call
            if 0 < call < result.entered:
                break
            changes_file = any(use.action != "read" and use.path in shown for use in self._files.get(id, ()))
            if call and (changes_file or any(name in text and name not in known for name in self._names_in(id))):
                return call
        return 0

    def _names_in(self, tool_call: int) -> set[str]:
        if tool_call not in self._names:
            self._names[tool_call] = set(used_by(self._timeline.log.text(tool_call) or ""))
        return self._names[tool_call]
