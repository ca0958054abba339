"""How much of each prompt a provider's cache can serve, given how the prompts differ from one call to the next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.cache_rules import LOOKBACK
from turnscope.events.terms import KINDS
from turnscope.model.log import LAST
from turnscope.model.timeline import FIRST_GONE, Ints, Timeline
from turnscope.simulation.replay import injected_size

OPENING_SHARE = 0.7
"""Of what the harness puts in a first prompt: the tools and the system prompt, which have their own breakpoints."""


class Reuse(NamedTuple):
    """By call."""

    prefix: Ints
    """What a cache that never expires would serve."""
    carried: Ints
    """What it would serve if edits did not break it."""
    broke_at: Ints
    """The first block that differs from the last prompt, or 0 if the prompt only grew."""


def fixed_size(timeline: Timeline) -> int:
    """All that stands ahead of the conversation: the first call's band, and its system blocks."""
    return _first_band(timeline) + _system_size(timeline)


def opening_size(timeline: Timeline) -> int:
    """The part of that which Anthropic's cache finds however far back an edit lies."""
    return fixed_size(timeline) if _system_size(timeline) else unrecorded_opening(timeline)


def entering_sizes(timeline: Timeline) -> Ints:
    """For each call made, the size of the blocks that are new in it."""
    spans = timeline.spans
    entering = np.diff(spans.block, prepend=0) != 0
    sizes = np.bincount(spans.start[entering], spans.size[entering], timeline.calls + 3)[1 : timeline.calls + 1]
    return np.rint(sizes * timeline.factors[:-1]).astype(np.int64)


def unrecorded_opening(timeline: Timeline) -> int:
    """The part of the opening that is in no block, and so in every prompt whatever is edited."""
    band = _first_band(timeline) if timeline.ruler.unit == "tokens" else 0
    return min(round((band + injected_size(timeline, 1)) * OPENING_SHARE), band)


def carried_over(sizes: Ints, entering: Ints, opening: int) -> Ints:
    """The part of each prompt that is not new."""
    last_sizes = np.append(0, sizes)[:-1]
    carried: Ints = np.clip(np.maximum(sizes - entering, opening), 0, np.minimum(last_sizes, sizes))
    return carried


def reuse_of(timeline: Timeline, looks_back: NDArray[np.bool_]) -> Reuse:
    """`looks_back` says for each call whether its cache has Anthropic's rule."""
    opening = unrecorded_opening(timeline)
    carried = carried_over(timeline.sizes[:-1], entering_sizes(timeline), opening)
    ranks, block_by_rank = _ranks(timeline)
    no_rank = len(block_by_rank) - 1
    first_difference = _first_differences(timeline, ranks, no_rank)
    edited = np.flatnonzero(first_difference < no_rank)
    prefix = carried.copy()
    prefix[edited] = _common_prefix(timeline, ranks, edited, first_difference[edited]).clip(opening, carried[edited])
    if looks_back[edited].any():
        found = _found_by_looking_back(timeline, ranks, first_difference, edited)
        prefix[edited] = np.where(looks_back[edited], np.minimum(prefix[edited], found), prefix[edited])
    return Reuse(prefix, carried, block_by_rank[first_difference])


def _system_size(timeline: Timeline) -> int:
    return int(timeline.bands[KINDS.index("system")][0])


def _first_band(timeline: Timeline) -> int:
    band = timeline.unrecorded[:-1]
    return int(next(iter(band[band > 0]), 0))


def _common_prefix(timeline: Timeline, ranks: Ints, edited: Ints, first_difference: Ints) -> Ints:
    """The first call's band leads the prompt. What the band gained since lies somewhere among the blocks."""
    band = timeline.unrecorded[edited]
    last_band = timeline.unrecorded[edited - 1]
    ahead = _sum_ahead(timeline, timeline.spans.size, ranks, edited + 1, first_difference) * timeline.factors[edited]
    common_band = np.minimum(band, last_band)
    leading = np.minimum(common_band, _first_band(timeline))
    share_ahead = np.minimum(ahead / np.maximum(timeline.sizes[edited - 1] - last_band, 1), 1)
    prefix: Ints = np.rint(leading + (common_band - leading) * share_ahead + ahead).astype(np.int64)
    return prefix


def _found_by_looking_back(timeline: Timeline, ranks: Ints, first_difference: Ints, edited: Ints) -> Ints:
    """At each edited call, the longest earlier prompt that is still a prefix and within reach; else the opening."""
    spans = timeline.spans
    sent = (spans.state < FIRST_GONE) & (spans.place < LAST)
    ends = _last_ranks(timeline, ranks, sent)[1:]

    # The earlier prompts that no edit has reached, each with the rank at which it ends.
    intact: list[tuple[int, int]] = []
    longest = []
    for position, (difference, end) in enumerate(zip(first_difference.tolist(), ends.tolist(), strict=False)):
        while intact and intact[-1][1] >= difference:
            intact.pop()
        longest.append(intact[-1][0] if intact else -1)
        intact.append((position, end))

    stored = np.array(longest, np.int64)[edited]
    # A stored prompt that no call has read for long has expired.
    in_reach = (stored >= 0) & (edited - stored <= LOOKBACK)
    top = int(ranks.max(initial=0))
    calls = edited[in_reach] + 1
    blocks_since = _sum_ahead(timeline, sent.astype(np.int64), top - ranks, calls, top - ends[stored[in_reach]])
    in_reach[in_reach] = blocks_since <= LOOKBACK
    return np.maximum(np.where(in_reach, timeline.sizes[stored], 0), opening_size(timeline))


def _ranks(timeline: Timeline) -> tuple[Ints, Ints]:
    """Each span's rank in the order sent, and the block at each rank, with a 0 after the last."""
    spans = timeline.spans
    order = np.lexsort((spans.block, spans.place))
    differs = (np.diff(spans.block[order], prepend=0) != 0) | (np.diff(spans.place[order], prepend=np.nan) != 0)
    ranks = np.empty(len(order), np.int64)
    ranks[order] = differs.cumsum() - 1
    return ranks, np.append(spans.block[order][differs], 0)


def _first_differences(timeline: Timeline, ranks: Ints, no_rank: int) -> Ints:
    """By call: the first rank at which the prompt differs from the last, or `no_rank` if it only grew at the end."""
    spans = timeline.spans
    length = timeline.calls + 3
    # Thinking that was inferred to have shrunk is no edit: if that broke the cache, the reported usage shows it.
    inferred = np.array([*(change.routine and change.basis == "inferred" for change in timeline.changes), False])
    sent = spans.state < FIRST_GONE
    quiet = inferred[spans.change]
    opening = sent & ~quiet
    closing = sent & ~np.append(quiet[1:], False)
    opened = np.full(length, no_rank, np.int64)
    closed = np.full(length, no_rank, np.int64)
    np.minimum.at(opened, spans.start[opening], ranks[opening])
    np.minimum.at(closed, spans.stop[closing], ranks[closing])
    # A block that came in is an edit only if one that the last prompt held now stands behind it.
    inserted = (opened < closed) & (closed < no_rank)
    last_rank_before = np.append(-1, _last_ranks(timeline, ranks, spans.size > 0)[:-1])
    calls = np.flatnonzero((closed == no_rank) & (opened <= last_rank_before))
    inserted[calls] = _sum_ahead(timeline, spans.size, no_rank - ranks, calls - 1, no_rank - opened[calls]) > 0
    return np.where(inserted, opened, closed)[1 : timeline.calls + 1]


def _last_ranks(timeline: Timeline, ranks: Ints, chosen: NDArray[np.bool_]) -> Ints:
    """By call number: the highest rank of the chosen spans that have started by then, or -1."""
    highest = np.full(timeline.calls + 3, -1, np.int64)
    np.maximum.at(highest, timeline.spans.start[chosen], ranks[chosen])
    return np.maximum.accumulate(highest)


def _sum_ahead(timeline: Timeline, weights: Ints, ranks: Ints, calls: Ints, limits: Ints) -> Ints:
    """For each of these calls, the weights of the spans then sent whose rank is under its limit.

    A Fenwick tree, a level at a time: each set bit of a limit stands for one aligned run of ranks.
    """
    spans = timeline.spans
    width = timeline.calls + 3
    counted = weights > 0
    rank = np.tile(ranks[counted], 2)
    time = np.append(spans.start[counted], spans.stop[counted])
    step = np.append(weights[counted], -weights[counted])
    totals = np.zeros(len(calls), np.int64)
    for level in range(int(limits.max(initial=0)).bit_length()):
        keys = (rank >> level) * width + time
        order = np.argsort(keys, kind="stable")  # nearly sorted already, from the level before
        rank = rank[order]
        time = time[order]
        step = step[order]
        asking = np.flatnonzero(limits >> level & 1)
        found = np.searchsorted(keys[order], ((limits[asking] >> level) - 1) * width + calls[asking], side="right")
        totals[asking] += np.append(0, step.cumsum())[found]  # the steps of each earlier run add up to 0
    return totals
