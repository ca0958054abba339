"""Counting the tokens of every block of a log. Once a recording has grown, only its new blocks are counted."""

from array import array
from contextlib import suppress
from typing import NamedTuple

from turnscope import jobs
from turnscope.errors import StaleIndexError
from turnscope.model.log import Log
from turnscope.sizing import tokenizer


class Counted(NamedTuple):
    """The counts of a log's blocks, with what tells whether each block is still the same when the log has grown."""

    counts: "array[int]"
    lines: "array[int]"
    byte_sizes: "array[int]"

    @classmethod
    def of(cls, log: Log, counts: "array[int]") -> "Counted":
        lines = array("q", [block.line for block in log.blocks])
        return cls(counts, lines, byte_sizes=array("q", [block.bytes for block in log.blocks]))

    def still_right(self, log: Log) -> "array[int]":
        """The counts of the first blocks of the grown log, as far as they have not changed."""
        right = 0
        for line, size, block in zip(self.lines, self.byte_sizes, log.blocks, strict=False):
            if line != block.line or size != block.bytes:
                break
            right += 1
        return self.counts[:right]


def token_counts(log: Log, earlier: Counted | None = None) -> "array[int] | None":
    """Each block's tokens, or None with no vocabulary. `earlier` is from before the log grew; the index has one too."""
    if log.info.unit != "tokens" or not tokenizer.available():
        return None
    return log.derived("counts", lambda: _count(log, earlier), keep=True)


def _count(log: Log, earlier: Counted | None) -> "array[int]":
    name = f"counted {log.session_id}"
    if earlier is None and log.index:
        earlier = log.index.load(name)
    counts = earlier.still_right(log) if isinstance(earlier, Counted) else array("q")
    for position in range(len(counts), len(log.texts)):
        counts.append(tokenizer.count(log.texts[position] or ""))
        jobs.progress(position / len(log.texts), "Counting tokens")
    if log.index:
        with suppress(StaleIndexError):
            log.index.save(name, Counted.of(log, counts), lasting=True)
    return counts
