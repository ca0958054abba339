"""Adjusts block sizes so that they add up to the prompt sizes that the provider reported.

Text size alone misses real prompts by 11 to 62 %. So the blocks that entered between two calls share the reported
growth, where that growth is plausible for them. Elsewhere they are scaled by a factor fitted on the plausible steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from msgspec import structs

from turnscope.events.terms import GONE
from turnscope.model.log import Block, Change, Log
from turnscope.sizing.ruler import TextRuler, raw_sizes

SLACK = 200
"""The tokens by which a reported size may differ from what is expected, and still count as a match."""
ASSUMED_SUMMARY = 1000
"""The size of a summary when the recording holds neither its text nor any hint of its size."""
SHRUNK_THINKING = "the prompt fell with no marker, and earlier thinking is the likely cause"
_PRIOR_TOKENS = 5 * SLACK
"""The fit starts as if this many tokens had been estimated exactly, so that a few tiny steps cannot skew it."""


@dataclass(slots=True)
class Calibration:
    ruler: TextRuler
    sizes: list[int]
    """The full size of each block, by id. Item 0 is unused."""
    changes: list[Change] = field(default_factory=list)
    """The log's changes with their sizes, and those that were inferred from a fall."""
    unrecorded: list[int] = field(default_factory=list)
    """At each call, the reported size less the blocks. Negative where the blocks must be scaled to fit."""


def calibrate(log: Log, counts: Sequence[int] | None = None, counter: str = "") -> Calibration:
    """`counts` are tiktoken's, by block; without them sizes start from UTF-8 bytes / 4, or the `counter`'s estimate."""
    return _Calibrator(log, counts, counter if log.info.unit == "tokens" else "").run()


def share(total: int, weights: Sequence[float]) -> list[int]:
    """Split a total into whole numbers in proportion to the weights, or evenly if all the weights are 0."""
    if not any(weights):
        weights = [1] * len(weights)
    whole = sum(weights)
    shares = []
    weight_so_far: float = 0
    given = 0
    for weight in weights:  # the running total is rounded, so that the shares add up
        weight_so_far += weight
        due = round(total * weight_so_far / whole)
        shares.append(due - given)
        given = due
    return shares


def _is_plausible(growth: float, estimate: float) -> bool:
    """Whether the prompt grew by about half to twice the estimated size of its new blocks."""
    return growth >= 0 and estimate / 2 - SLACK <= growth <= 2 * estimate + SLACK


def _is_unsized(block: Block) -> bool:
    """Whether nothing in a block tells its size. Hidden thinking is sized from its call's output."""
    return block.opaque and block.stated_size is None and block.kind != "thinking"


def _is_move(change: Change) -> bool:
    return change.state == "full" and change.size is None


def _is_truncation(change: Change) -> bool:
    return change.state == "shortened" and change.routine and bool(change.text) and change.size is None


class _Calibrator:
    """Walks through the calls in order, keeping the size of every block in the prompt."""

    def __init__(self, log: Log, counts: Sequence[int] | None, counter: str) -> None:
        self.blocks = list(log.blocks)
        self.raw_sizes = raw_sizes(log, counts, counter)

        # These five are indexed by call number, with one more item for the context after the last call.
        self.reported = [None, *(call.prompt for call in log.calls), None]
        self.cache_read = [0, *(call.cache_read or 0 for call in log.calls), 0]
        self.entering: list[list[Block]] = [[] for _ in self.reported]
        self.changing: list[list[Change]] = [[] for _ in self.reported]
        self.raw_growth = [0] * len(self.reported)
        """The raw size of the blocks that enter."""
        self.calls_with_unsized = {block.entered for block in self.blocks if block.opaque and _is_unsized(block)}
        self.calls_with_exact = {block.entered for block in self.blocks if block.exact}
        for block in self.blocks:
            self.entering[block.entered].append(block)
            self.raw_growth[block.entered] += self.raw_sizes[block.id]
        for change in log.changes:
            self.changing[change.call].append(change)

        self.ruler = TextRuler(
            unit=log.info.unit,
            counted=counts is not None and not counter,
            calibrated=any(self.reported),
            counter=counter,
        )
        self.result = Calibration(self.ruler, sizes=[0] * len(self.raw_sizes))
        self.current_sizes = [0] * len(self.raw_sizes)
        """What each block takes in the prompt now, by id."""
        self.total = 0
        self.system_total = 0
        self.full_thinking: dict[int, Block] = {}
        self.unrecorded: int | None = None
        """The latest reported size less the blocks. None until a call reports its size."""
        self.assumed_unrecorded = log.info.unrecorded_size or 0
        """It stands in where no call reports its size."""
        self.base_unrecorded = 0
        """What `unrecorded` was at the first report, or at the latest compaction."""
        self.typical_summary = log.info.summary_size or ASSUMED_SUMMARY
        self.size_after_compaction = {each.call: each.after for each in log.compactions if each.after}
        """The agent's own estimate of what a compaction left, by call."""

    @property
    def history_total(self) -> int:
        return self.total - self.system_total

    def run(self) -> Calibration:
        plain_growth = self._plain_growth()
        if self.ruler.unit == "tokens":
            estimate = sum(self.raw_growth[call] for call in plain_growth)
            self.ruler.scale = (_PRIOR_TOKENS + sum(plain_growth.values())) / (_PRIOR_TOKENS + estimate)
        for call in range(1, len(self.reported)):
            if call in plain_growth and self.entering[call] and call not in self.calls_with_exact:
                self._share_growth(call, plain_growth[call])
            else:
                self._advance_to(call)
        return self.result

    def _plain_growth(self) -> dict[int, int]:
        """By call, the reported growth where blocks of known size were only added, and it is plausible for them."""
        growth = {}
        for call, (before, after) in enumerate(pairwise(self.reported), 1):
            only_added = not self.changing[call] and call not in self.calls_with_unsized
            if before and after and only_added and _is_plausible(after - before, self.raw_growth[call]):
                growth[call] = after - before
        return growth

    def _share_growth(self, call: int, growth: int) -> None:
        """What `_advance_to` comes to at nearly every call: the new blocks take the growth, and all else stays."""
        blocks = self.entering[call]
        for block, size in zip(blocks, share(growth, [self.raw_sizes[block.id] for block in blocks]), strict=True):
            self._add_block(block, size)
        self.result.unrecorded.append(self.unrecorded or 0)

    def _advance_to(self, call: int) -> None:
        """Apply a call's changes, add its new blocks, and work out how much of its prompt is unrecorded."""
        changes = self.changing[call]
        history_before = self.history_total
        changes_on_entry: dict[int, list[Change]] = {}
        for change in changes:
            if self.blocks[change.block - 1].entered == call:
                changes_on_entry.setdefault(change.block, []).append(change)
            else:
                self._apply_change(change)
        compacted = any(change.compaction for change in changes)
        if compacted and self.unrecorded is not None and self.history_total < history_before:
            # Drift since the base comes from misjudged history, so it shrinks in step with the history.
            drift = self.unrecorded - self.base_unrecorded
            self.unrecorded = self.base_unrecorded + round(drift * self.history_total / history_before)
        self._add_new_blocks(call, changes_on_entry, compacted)

        reported = self.reported[call]
        if reported is not None:
            self._match_report(call, reported, compacted)
        unrecorded = self.assumed_unrecorded if self.unrecorded is None else self.unrecorded
        self.result.unrecorded.append(unrecorded if reported else max(unrecorded, 0))

    def _match_report(self, call: int, reported: int, compacted: bool) -> None:
        is_first_report = self.unrecorded is None
        if self.unrecorded is not None and all(change.routine for change in self.changing[call]):
            self._shrink_thinking(call, excess=self.unrecorded + self.total - reported)
        self.unrecorded = reported - self.total
        if is_first_report or compacted:
            self.base_unrecorded = max(self.unrecorded, 0)
        if is_first_report and self.ruler.unit == "tokens":
            # The earlier calls had the same system prompt and tools.
            self.result.unrecorded = [self.base_unrecorded] * (call - 1)

    def _add_new_blocks(self, call: int, changes_on_entry: dict[int, list[Change]], compacted: bool) -> None:
        """Size the blocks that enter at a call. A truncated one shares the growth by the text that was sent."""
        adjustable: dict[int, int] = {}  # the raw size as sent, by block id
        for block in self.entering[call]:
            changes = changes_on_entry.get(block.id, [])
            raw_size = self.raw_sizes[block.id]
            if not block.exact and all(map(_is_move, changes)):
                adjustable[block.id] = raw_size
            elif not block.exact and len(changes) == 1 and _is_truncation(changes[0]):
                adjustable[block.id] = self.ruler.raw(changes[0].text or "")
            else:
                self._add_block(block, raw_size if block.exact else self._scaled(raw_size))
                for change in changes:
                    self._apply_change(change)
        if not adjustable:
            return
        sent_sizes = self._calibrated_sizes(call, adjustable, compacted)
        for (block_id, raw_sent), sent_size in zip(adjustable.items(), sent_sizes, strict=True):
            raw_full = self.raw_sizes[block_id]
            full_size = sent_size if raw_sent == raw_full else round(sent_size * raw_full / max(raw_sent, 1))
            self._add_block(self.blocks[block_id - 1], full_size)
            for change in changes_on_entry.get(block_id, ()):
                self._apply_change(structs.replace(change, size=sent_size))

    def _scaled(self, raw_size: int) -> int:
        return round(raw_size * self.ruler.scale)

    def _calibrated_sizes(self, call: int, adjustable: dict[int, int], compacted: bool) -> list[int]:
        """Sizes for a call's new blocks: shares of the reported growth where that is sound, else scaled estimates."""
        reported = self.reported[call]
        raw = list(adjustable.values())
        scaled = [self._scaled(size) for size in raw]
        blocks = [self.blocks[block_id - 1] for block_id in adjustable]
        growth = None
        if reported is not None and self.unrecorded is not None:
            growth = reported - self.unrecorded - self.total
        if any(map(_is_unsized, blocks)):
            return self._fill_unsized(call, blocks, scaled, growth)
        if reported is None or growth is None:
            return scaled
        if not compacted and _is_plausible(growth, sum(raw)):
            return share(growth, raw)
        if 0 < growth < sum(scaled) and self._read_previous_prompt(call):
            return share(growth, raw)  # nothing left the prompt, so the new blocks cannot be larger than its growth
        if growth > 0 and sum(scaled) > reported:
            return share(growth, raw)  # the new blocks alone exceed the whole prompt, so they were not sent in full
        return scaled

    def _fill_unsized(self, call: int, blocks: list[Block], sizes: list[int], growth: int | None) -> list[int]:
        """`sizes`, with the blocks of unknown size sharing the growth that the others do not account for."""
        unsized = [position for position, block in enumerate(blocks) if _is_unsized(block)]
        if growth is None:
            summary_count = sum(blocks[position].kind == "summary" for position in unsized)
            remainder = summary_count * self._summary_size(call, blocks)
        else:
            remainder = max(growth - sum(sizes), 0)
        filled = sizes.copy()
        for position, size in zip(unsized, share(remainder, [1] * len(unsized)), strict=True):
            filled[position] = size
        return filled

    def _summary_size(self, call: int, entering: list[Block]) -> int:
        """The size of an opaque summary when no reported prompt tells it.

        If the agent estimated what its compaction left, at four bytes a token, the summary is the part of that
        which the other blocks do not fill.
        """
        size_after = self.size_after_compaction.get(call)
        if not size_after:
            return self.typical_summary
        kept = [block for block in self.blocks if self.current_sizes[block.id]]
        remainder = size_after - sum(block.bytes for block in entering + kept) // 4
        return remainder if remainder > 0 else self.typical_summary

    def _add_block(self, block: Block, size: int) -> None:
        self.result.sizes[block.id] = size
        self.current_sizes[block.id] = size
        self.total += size
        if block.kind == "system":
            self.system_total += size
        elif block.kind == "thinking":
            self.full_thinking[block.id] = block

    def _apply_change(self, change: Change) -> None:
        block_id = change.block
        if change.state in GONE:
            size = 0
        elif change.size is not None:
            size = change.size
        elif change.text is not None:
            size = self.ruler(change.text)
        else:
            size = self.result.sizes[block_id]
        gain = size - self.current_sizes[block_id]
        self.current_sizes[block_id] = size
        self.total += gain
        kind = self.blocks[block_id - 1].kind
        if kind == "system":
            self.system_total += gain
        elif kind == "thinking":
            self.full_thinking.pop(block_id, None)
        self.result.changes.append(change if change.size == size else structs.replace(change, size=size))

    def _read_previous_prompt(self, call: int) -> bool:
        """Whether a call read the whole of the previous call's prompt from the cache, and so lost none of it."""
        previous = self.reported[call - 1]
        return bool(previous and self.cache_read[call] and self.cache_read[call] >= previous - SLACK)

    def _first_uncached_block(self, call: int) -> int:
        """The id of the first block that ends beyond what the call read from the cache. No earlier one has left."""
        if not self.cache_read[call]:
            return 0
        block_end = (self.unrecorded or 0) + self.total
        for block_id in range(len(self.current_sizes) - 1, 0, -1):
            if block_end <= self.cache_read[call]:
                return block_id + 1
            block_end -= self.current_sizes[block_id]
        return 0

    def _shrink_thinking(self, call: int, excess: int) -> None:
        """Explain a prompt that is `excess` tokens smaller than expected by removing earlier thinking, oldest first."""
        if excess <= SLACK or not self.full_thinking or self._read_previous_prompt(call):
            return
        first_uncached = self._first_uncached_block(call)
        for block_id in sorted(self.full_thinking):
            block = self.full_thinking[block_id]
            if excess <= 0 or block.entered >= call:
                break
            if block_id < first_uncached:
                continue
            size = self.current_sizes[block_id]
            size_left = max(size - excess, 0)
            change = Change(
                call=call,
                block=block_id,
                state="full" if size_left else "dropped",
                size=size_left,
                reason=SHRUNK_THINKING,
                basis="inferred",
                routine=True,
            )
            self._apply_change(change)
            if size_left:
                self.full_thinking[block_id] = block
            excess -= size - size_left
