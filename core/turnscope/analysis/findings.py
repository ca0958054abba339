"""A short ranked list of what wasted money or tokens in a run, or went oddly."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from turnscope.analysis.bill.blocks import calls_that_sent, only_file, subject_of
from turnscope.analysis.bill.rewrites import by_cause, cause_in_words
from turnscope.analysis.bill.spending import Charges, Spending, charges_of, spending_of
from turnscope.analysis.block_life import block_costs
from turnscope.facts.files import files_by_call
from turnscope.model.log import Block, Log
from turnscope.model.timeline import Floats, Timeline
from turnscope.text import first_line, plural
from turnscope.tools.uses import FileUse

PER_KIND = 3
NO_FINDINGS = "Nothing stands out: no duplicate reads, oversized results or cache rebuilds."
SMALLEST_DUPLICATE = 50
LARGE_FALL = 2000
OVERSIZED = (1000, 10_000)
"""A result is oversized from a tenth of the peak, but from no less and no more than these many tokens."""
LITTLE = 0.1
"""The share of the prompt under which a compaction saved little."""
_READS_COMPARED = 20
"""A read is compared with this many earlier reads of its file."""
_REBUILD_REMARKS = {
    "pause": "The cache expires when no call uses it.",
    "prompt": "Many agents drop earlier thinking or reminders there, which changes the prompt from that place on.",
    "unknown": "The tools or the system prompt may have changed, or the provider dropped the cache.",
}

FindingKind = Literal[
    "duplicate_read", "oversized_result", "cache_rebuild", "unexplained_fall", "weak_compaction", "rejected_prune"
]


class Evidence(NamedTuple):
    call: int
    block: int = 0


class Finding(NamedTuple):
    kind: FindingKind
    title: str
    detail: str
    """Says what `cost` counts."""
    cost: int | None
    """In the timeline's unit. It is an estimate, and None if nothing tells."""
    evidence: list[Evidence]
    """The most telling first."""
    compaction: int = 0
    money: float | None = None
    """Its share, in dollars, of what the calls cost. None where there are no prices, or nothing was paid for it."""
    subject: str = ""
    """The file or the command, for a finding about a result."""


class _Repeat(NamedTuple):
    earlier: Block
    later: Block


def findings(
    timeline: Timeline, recorded: Timeline | None = None, per_kind: int = PER_KIND, prices: str = ""
) -> list[Finding]:
    """The costliest of each kind: in money where there are prices, else in tokens.

    A simulation needs `recorded`, for what that shows of the cache. `prices` is `Setup.prices`.
    """
    if not timeline.calls:
        return []
    charges, priced = charges_of(timeline, recorded or timeline, prices)
    spending = spending_of(timeline, charges)
    by_block = spending.total_by_block()
    kinds = (
        _duplicates(timeline, by_block),
        _oversized(timeline, by_block),
        _rebuilds(spending),
        _falls(timeline, most=per_kind),
        _weak_compactions(timeline, charges),
        _rejections(timeline, spending),
    )
    chosen = []
    for kind in kinds:
        found = [finding if priced else finding._replace(money=None) for finding in kind]
        chosen += sorted(found, key=_rank)[:per_kind]
    return sorted(chosen, key=_rank)


def _rank(finding: Finding) -> tuple[float, int]:
    return -(finding.money or 0), -(finding.cost or 0)


def _where(timeline: Timeline, block: Block) -> Evidence:
    return Evidence(min(block.entered, timeline.calls), block.id)


def _subject(timeline: Timeline, result: Block) -> str:
    """What a result is the answer to."""
    subject = subject_of(timeline, result)
    return only_file(timeline, result) or first_line(f"{result.tool}: {subject}" if result.tool else subject, 80)


def _duplicates(timeline: Timeline, by_block: Floats) -> Iterator[Finding]:
    spans = timeline.spans
    as_entered = spans.change < 0
    full_until = np.zeros(len(timeline.kinds), np.int64)
    full_until[spans.block[as_entered]] = np.minimum(spans.stop[as_entered], timeline.calls + 1)
    sent = block_costs(timeline)

    def wasted(repeat: _Repeat) -> int:
        together = int(min(full_until[repeat.earlier.id], full_until[repeat.later.id])) - repeat.later.entered
        return min(timeline.block_size(repeat.later.id) * together, int(sent[repeat.later.id]))

    def paid(repeat: _Repeat) -> float:
        return float(by_block[repeat.later.id]) * wasted(repeat) / max(int(sent[repeat.later.id]), 1)

    groups = defaultdict(list)
    for repeat in _repeats(timeline, full_until.tolist()):
        groups[_subject(timeline, repeat.later)].append(repeat)
    for subject, repeats in groups.items():
        repeats.sort(key=wasted, reverse=True)
        places = [_where(timeline, block) for repeat in repeats for block in (repeat.later, repeat.earlier)]
        yield Finding(
            kind="duplicate_read",
            title=f"{subject} was read again while still in the context",
            detail=f"{plural(len(repeats), 'repeat')}, summed over the calls that were sent both copies.",
            cost=sum(map(wasted, repeats)),
            evidence=list(dict.fromkeys(places)),
            money=sum(map(paid, repeats)),
            subject=subject,
        )


def _repeats(timeline: Timeline, full_until: list[int]) -> Iterator[_Repeat]:
    """A result, and a later one with the same text, or with lines of the same file that nothing edited in between."""
    log = timeline.log
    files = files_by_call(log)
    latest_alike: dict[tuple[int, str], Block] = {}
    reads: dict[str, list[tuple[FileUse, Block]]] = defaultdict(list)
    for block in log.blocks:
        for use in files.get(block.id, ()):
            if use.action != "read":
                reads.pop(use.path, None)
        if block.kind != "tool_result" or block.error or block.opaque or full_until[block.id] <= block.entered:
            continue
        if timeline.block_size(block.id) < SMALLEST_DUPLICATE:
            continue
        twin = latest_alike.get((block.bytes, block.preview))
        latest_alike[block.bytes, block.preview] = block
        earlier = None
        match files.get(block.pair):
            case [use] if use.action == "read" and use.pure:
                recent = reads[use.path][-_READS_COMPARED:]
                held = [(old_use, result) for old_use, result in recent if full_until[result.id] > block.entered]
                covering = (result for old_use, result in held if old_use.covers(use))
                earlier = next((result for result in covering if _has_lines(timeline, result, block)), None)
                reads[use.path] = [*held, (use, block)]
            case [_, *_] as uses if all(use.action != "read" for use in uses):
                continue
        if not earlier and twin and full_until[twin.id] > block.entered and _is_same_reading(log, twin, block):
            earlier = twin
        if earlier:
            yield _Repeat(earlier, block)


def _is_same_reading(log: Log, earlier: Block, later: Block) -> bool:
    """A tool that gives the same answer to different arguments, as a to-do list does, only acknowledges them."""
    if log.text(earlier.id) != log.text(later.id):
        return False
    if not (earlier.pair and later.pair) or log.text(earlier.pair) == log.text(later.pair):
        return True
    return log.tool_call(log.block(later.pair)).action in ("read", "search", "run", "fetch")


def _has_lines(timeline: Timeline, earlier: Block, later: Block) -> bool:
    """A command may have changed the file, so the texts must agree, but for a heading or a reminder."""
    old = set((timeline.text(earlier.id) or "").splitlines())
    new = set((timeline.text(later.id) or "").splitlines())
    return sum(map(len, new - old)) <= 0.1 * sum(map(len, new))


def _oversized(timeline: Timeline, by_block: Floats) -> Iterator[Finding]:
    unit = timeline.ruler.unit
    sent = block_costs(timeline)
    low, high = (bound * (4 if unit == "chars" else 1) for bound in OVERSIZED)
    smallest = min(max(timeline.peak // 10, low), high)
    for id in np.flatnonzero((timeline.block_sizes >= smallest) & (sent > 0)).tolist():
        block = timeline.block(id)
        if block.kind == "tool_result":
            subject = _subject(timeline, block)
            calls = plural(calls_that_sent(timeline, id), "call")
            yield Finding(
                kind="oversized_result",
                title=f"A result of {timeline.block_size(id):,} {unit} was sent in {calls}: {subject}",
                detail="Summed over the calls that were sent it.",
                cost=int(sent[id]),
                evidence=[_where(timeline, block)],
                money=float(by_block[id]),
                subject=subject,
            )


def _rebuilds(spending: Spending) -> Iterator[Finding]:
    for group in by_cause(spending.rewrites):
        is_reported = spending.timeline.basis(group[0].call) == "reported"
        basis = "the usage of those calls" if is_reported else "the model of the cache"
        yield Finding(
            kind="cache_rebuild",
            title=f"Cache rebuilt after {cause_in_words(group)}",
            detail=f"{_REBUILD_REMARKS.get(group[0].cause, '')} This much was written again, by {basis}.".lstrip(),
            cost=sum(rewrite.size for rewrite in group),
            evidence=[Evidence(rewrite.call) for rewrite in group],
            money=sum(rewrite.amount for rewrite in group),
        )


def _falls(timeline: Timeline, most: int) -> Iterator[Finding]:
    """Every fall, in at most `most` findings: the largest alone, and the rest together."""
    falls = timeline.falls
    calls = sorted(falls, key=falls.__getitem__, reverse=True)
    alone = [call for call in calls[: most - 1] if falls[call] >= LARGE_FALL]
    rest = calls[len(alone) :]
    for group in filter(None, [*([call] for call in alone), rest]):
        others = f" and {plural(len(group) - 1, 'other')}" if len(group) > 1 else ""
        yield Finding(
            kind="unexplained_fall",
            title=f"The prompt fell unexplained at call {group[0]}{others}",
            detail="This much left the prompt, and the recording marks no compaction or clearing.",
            cost=sum(falls[call] for call in group),
            evidence=[Evidence(call) for call in group],
        )


def _weak_compactions(timeline: Timeline, charges: Charges) -> Iterator[Finding]:
    if not timeline.compactions:
        return
    arriving: dict[int, int] = defaultdict(int)
    for block in timeline.log.blocks:
        if not block.compaction:
            arriving[block.entered] += timeline.block_size(block.id)
    for compaction in timeline.compactions:
        call = compaction.call
        if call < 2:
            continue
        before = int(timeline.sizes[call - 2]) + arriving[call]
        after = int(timeline.sizes[call - 1])
        if before - after >= LITTLE * before:
            continue
        if after > before:
            outcome = "enlarged the prompt"
        elif after >= timeline.sizes[call - 2]:
            outcome = "did not shrink the prompt"
        else:
            outcome = f"saved only {1 - after / max(before, 1):.0%}"
        detail = (
            f"The prompt would have been about {before:,} {timeline.ruler.unit} with what had just arrived, "
            f"and is {after:,}. The cost is that prompt."
        )
        was_sent = call <= timeline.calls
        yield Finding(
            kind="weak_compaction",
            title=f"Compaction {compaction.number} {outcome}",
            detail=detail,
            cost=after,
            evidence=[Evidence(min(call, timeline.calls), compaction.summary)],
            compaction=compaction.number,
            money=float(charges.read_amount[call - 1] + charges.fresh_amount[call - 1]) if was_sent else None,
        )


def _rejections(timeline: Timeline, spending: Spending) -> Iterator[Finding]:
    for prune in (*timeline.compactions, *timeline.failures):
        if not prune.refused:
            continue
        ids = list(prune.refused)
        call = min(prune.call, timeline.calls)
        blocks = [id for named in prune.refused.values() for id in named]
        size = sum(map(timeline.block_size, blocks))
        rate = float(spending.carrying_rate[call - 1] + spending.rewriting_rate[call - 1])
        yield Finding(
            kind="rejected_prune",
            title=f"The pruner named {plural(len(ids), 'id')} that could not be pruned before call {prune.call}",
            detail=f"Protected or not there: {first_line(', '.join(ids))}. The cost is the size of those that stayed.",
            cost=size if blocks else None,
            evidence=[Evidence(call, id) for id in blocks] or [Evidence(call)],
            compaction=prune.number,
            money=size * rate if blocks else None,
        )
