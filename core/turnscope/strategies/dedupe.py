"""Clears a file read once a later read shows the same lines."""

from bisect import bisect_left, insort

from pydantic import Field, PrivateAttr

from turnscope.facts.files import files_by_call
from turnscope.model.log import Block
from turnscope.simulation.batch import Batch
from turnscope.simulation.context import Context
from turnscope.simulation.strategy import Strategy
from turnscope.tools.uses import FileUse

_SHORTEST_SHARE = 0.5
"""A later result that is smaller than this share of the earlier one is taken for a stub or a cut-off read."""


class Dedupe(Strategy):
    """Clears the result of a file read once a later read covers the same lines of that file.

    It knows the read tools of the common agents, and shell commands such as `cat` and `sed -n`. A failed read, or one
    that came back much shorter, supersedes nothing.
    """

    name = "dedupe"
    title = "Drop repeated reads"

    min_batch: int = Field(0, ge=0, title="Minimum batch", description="Clear nothing until this many tokens can go.")

    _uncovered: dict[int, list[FileUse]] = PrivateAttr(default_factory=dict)
    """By result: its reads that nothing has superseded. It is cleared only once all of them are."""
    _starts: dict[str, list[tuple[int, int]]] = PrivateAttr(default_factory=dict)
    """By path: the first line and the result of each of those reads, in order."""
    _superseded_by: dict[int, list[Block]] = PrivateAttr(default_factory=dict)
    _batch: Batch = PrivateAttr(default_factory=Batch)

    def before_call(self, context: Context) -> None:
        files = files_by_call(context.log)
        for change in context.outside:
            if change.state == "rewound":
                self._take_back(context, change.block)
        for block in context.entered:
            if block.kind == "tool_result" and not block.error and block.id in context.sent:
                reads = [use for use in files.get(block.pair, ()) if use.action == "read"]
                for read in reads:
                    self._supersede(context, read, block)
                if all(read.pure for read in reads):
                    self._uncovered[block.id] = reads
                    for read in reads:
                        insort(self._starts.setdefault(read.path, []), (read.first, block.id))
        self._batch.clear(context, self.min_batch, "superseded by a later read")

    def _supersede(self, context: Context, read: FileUse, result: Block) -> None:
        """Only the earlier reads that start within this one are looked at, since a long file is read in many parts."""
        starts = self._starts.get(read.path, [])
        low = bisect_left(starts, (read.first, 0))
        high = len(starts) if read.last is None else bisect_left(starts, (read.last + 1, 0), low)
        for id in sorted({id for _, id in starts[low:high]}):
            old = context.block(id)
            reads = self._uncovered[id]
            if not reads or id not in context.sent or result.chars < old.chars * _SHORTEST_SHARE:
                continue
            reads[:] = [
                each for each in reads if not (read.covers(each) and _reaches_lines_of(context, read, result, each))
            ]
            if not reads:
                self._batch.add(context, old, f"[Superseded by a later read of {read.path}]")
                self._superseded_by.setdefault(result.id, []).append(old)
        starts[low:high] = [
            (first, id)
            for first, id in starts[low:high]
            if id in context.sent and any(each.path == read.path for each in self._uncovered[id])
        ]

    def _take_back(self, context: Context, rewound: int) -> None:
        """The later read was on a branch that has been abandoned, so the earlier one is the only copy again."""
        for old in self._superseded_by.pop(rewound, ()):
            self._batch.discard(old.id)
            change = context.latest(old)
            if change and change.basis == "simulated" and (change.text or "").startswith("[Superseded"):
                for block in context.results(context.block(old.pair)):
                    context.restore(block, "the later read was rewound")

    def why_unchanged(self, context: Context) -> str:
        if self._batch.held_back:
            return f"the repeated reads never added up to the minimum batch of {self.min_batch:,}"
        if not self._starts:
            return "no tool call in this recording is a plain file read"
        return "no file read was still in the context, and unpinned, when a later one covered the same lines"


def _reaches_lines_of(context: Context, read: FileUse, result: Block, earlier: FileUse) -> bool:
    """Whether a read got as far as an earlier one's lines. Tools cut off a read of a whole file, so it may not."""
    if read.last is not None or read.first == earlier.first:
        return True
    last_line_read = read.first + (context.full_text(result) or "").count("\n")
    return last_line_read >= (earlier.last or earlier.first)
