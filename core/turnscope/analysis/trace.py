"""The lifeline of a text: at which calls the model could see it, and what took it away."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope import jobs
from turnscope.analysis.query import Matcher, Query, snippet
from turnscope.events.terms import KINDS, STATES, ChangeBasis, Kind
from turnscope.model.timeline import FIRST_GONE, FULL, Ints, Timeline

Flags = NDArray[np.bool_]
Status = Literal["present", "absent", "unknown"]
Level = Literal["absent", "unknown", "breadcrumb", "shortened", "summary", "full"]

LEVELS: tuple[Level, ...] = ("absent", "unknown", "breadcrumb", "shortened", "summary", "full")
"""How well the model could see a text. Where several blocks hold it, the best counts."""
_FIRST_PRESENT = LEVELS.index("breadcrumb")
"""From this level up, the model was sent the text."""
_SUMMARY = KINDS.index("summary")
_BREADCRUMB = STATES.index("breadcrumb")
_SUMMARIZED = STATES.index("summarized")
_DROPPED = STATES.index("dropped")
_NEVER_IN_DOUBT = [KINDS.index(kind) for kind in ("thinking", "media", "system", "summary")]
"""Opaque blocks of these kinds are not suspected of holding a text. For summaries, see `_may_hold`."""


class Hit(NamedTuple):
    block: int
    kind: Kind
    tool: str
    call: int
    """The first call that could see it; one more than the last call if none did."""
    snippet: tuple[str, str, str]
    """The text before the match, the match, and the text after it."""


class Span(NamedTuple):
    first_call: int
    last_call: int
    status: Status


class Stretch(NamedTuple):
    """A run of calls with the same level, and what brought that level about."""

    first_call: int
    last_call: int
    level: Level
    event: Literal["", "entered", "returned", "faded", "restored", "left"]
    block: int = 0
    """The block that holds the text, or that lost it, or whose text is unknown."""
    reason: str = ""
    compaction: int = 0
    basis: ChangeBasis | None = None

    @property
    def status(self) -> Status:
        if self.level == "absent":
            return "absent"
        return "unknown" if self.level == "unknown" else "present"

    @property
    def description(self) -> str:
        """One phrase, such as `removed by compaction 1 (automatic, recorded)`."""
        about = ", ".join(word for word in (self.reason, self.basis) if word and word != "compaction")
        cause = f"compaction {self.compaction} ({about})" if self.compaction else about
        if self.event == "left":
            verb = "removed" if self.level == "absent" else "hidden"
            return f"{verb} by {cause}" if self.compaction else f"{verb}: {cause}"
        if self.event == "faded":
            form = "shorter form" if self.level == "shortened" else self.level
            return f"only through a {form} after {cause}"
        if self.event == "restored":
            extent = "in full" if self.level == "full" else "in a longer form"
            return f"came back {extent}, in block {self.block}"
        if self.event:
            verb = "entered" if self.event == "entered" else "came back"
            return f"{verb} in block {self.block}"
        return f"the text of block {self.block} is not recorded" if self.level == "unknown" else ""


@dataclass(eq=False)
class Trace:
    query: Query
    hits: list[Hit]
    levels: NDArray[np.int8]
    """For each call made, an index into LEVELS."""
    stretches: list[Stretch]

    @property
    def spans(self) -> list[Span]:
        """The stretches, with neighbours of the same status joined."""
        spans = []
        for status, group in groupby(self.stretches, lambda stretch: stretch.status):
            stretches = list(group)
            spans.append(Span(stretches[0].first_call, stretches[-1].last_call, status))
        return spans

    def at(self, call: int) -> Stretch | None:
        return next((stretch for stretch in self.stretches if stretch.first_call <= call <= stretch.last_call), None)


class _Matches(NamedTuple):
    """Where a text was found. The arrays by change have an extra last item, for the index -1 of "no change"."""

    hits: list[Hit]
    in_block: Flags
    block_is_opaque: Flags
    in_change: Flags
    """By change: whether the shorter form that it gave its block holds the text."""
    change_is_opaque: Flags


def trace(timeline: Timeline, query: Query | str) -> Trace:
    query = Query(query) if isinstance(query, str) else query
    matches = _search(timeline, Matcher(query))
    span_levels = _span_levels(timeline, matches)
    levels = np.zeros(timeline.calls, np.int8)
    for level in range(1, len(LEVELS)):  # upwards, so that the best level is left
        levels[_calls_covered(timeline, span_levels == level)] = level
    return Trace(query, matches.hits, levels, _stretches(timeline, levels, span_levels))


def _search(timeline: Timeline, matcher: Matcher) -> _Matches:
    """Look for the text in every block, and in every shorter form of one."""
    hits: dict[int, Hit] = {}

    def add_hit(id: int, found: tuple[str, int, int], call: int | None = None) -> None:
        if id not in hits and id not in timeline.left_out:
            block = timeline.block(id)
            hits[id] = Hit(id, block.kind, block.tool, call=call or block.entered, snippet=snippet(*found))

    in_block = np.zeros(len(timeline.kinds), bool)
    block_is_opaque = np.zeros(len(timeline.kinds), bool)
    for id, text in enumerate(chain(timeline.log.texts, timeline.own_texts), start=1):
        if text is None:
            block_is_opaque[id] = True
        elif found := matcher.find(text):
            in_block[id] = True
            add_hit(id, found)
        jobs.progress(id / len(in_block), "Searching")

    in_change = np.zeros(len(timeline.changes) + 1, bool)
    change_is_opaque = np.ones(len(timeline.changes) + 1, bool)
    for position, change in enumerate(timeline.changes):
        if change.text is None:
            continue
        change_is_opaque[position] = False
        if found := matcher.find(change.text):
            in_change[position] = True
            add_hit(change.block, found, call=change.call)

    ordered_hits = sorted(hits.values(), key=lambda hit: (hit.call, hit.block))
    return _Matches(ordered_hits, in_block, block_is_opaque, in_change, change_is_opaque)


def _span_levels(timeline: Timeline, matches: _Matches) -> Ints:
    """For each span of the timeline, how well it showed the text to the model, as an index into LEVELS."""
    spans = timeline.spans
    is_sent = spans.state < FIRST_GONE
    is_full = spans.state == FULL
    shows_text = is_sent & np.where(is_full, matches.in_block[spans.block], matches.in_change[spans.change])
    is_opaque = np.where(is_full, matches.block_is_opaque[spans.block], matches.change_is_opaque[spans.change])
    ever_held = matches.in_block.copy()
    ever_held[spans.block[shows_text]] = True
    may_hold = _may_hold(timeline, holds=ever_held, opaque=matches.block_is_opaque)
    first_that_applies: dict[Level, Flags] = {
        "summary": shows_text & (timeline.kinds[spans.block] == _SUMMARY),
        "full": shows_text & is_full,
        "breadcrumb": shows_text & (spans.state == _BREADCRUMB),
        "shortened": shows_text,
        "unknown": is_sent & is_opaque & may_hold[spans.block],
    }
    levels = [LEVELS.index(level) for level in first_that_applies]
    return np.select(list(first_that_applies.values()), levels, default=LEVELS.index("absent"))


def summaries_by_call(timeline: Timeline) -> dict[int, list[int]]:
    """For each call at which blocks were summarized, the ids of the summaries that took their place."""
    spans = timeline.spans
    summaries: dict[int, list[int]] = defaultdict(list)
    for id in np.flatnonzero(timeline.kinds == _SUMMARY).tolist():
        if id not in timeline.left_out:
            summaries[timeline.block(id).entered].append(id)
    sent_summaries = np.flatnonzero((timeline.kinds[spans.block] == _SUMMARY) & (spans.state < FIRST_GONE))
    starts = spans.start[sent_summaries]
    stops = spans.stop[sent_summaries]
    for call in np.unique(spans.start[spans.state == _SUMMARIZED]).tolist():
        if call not in summaries:  # no summary entered, so one that was already there took the blocks in
            is_in_prompt = (starts <= call) & (call < stops)
            summaries[call] = spans.block[sent_summaries[is_in_prompt]].tolist()
    return dict(summaries)


def _may_hold(timeline: Timeline, *, holds: Flags, opaque: Flags) -> Flags:
    """By block: whether it holds the text, or could without the recording showing it.

    An opaque summary could if a block that it replaced could, or if it replaced history from before the recording.
    """
    spans = timeline.spans
    may_hold: Flags = holds | (opaque & ~np.isin(timeline.kinds, _NEVER_IN_DOUBT))
    is_dropped_summary = (spans.state == _DROPPED) & (timeline.kinds[spans.block] == _SUMMARY)
    replaced = np.flatnonzero((spans.state == _SUMMARIZED) | is_dropped_summary)
    replaced = replaced[np.argsort(spans.start[replaced], kind="stable")]
    replaced_at = spans.start[replaced]
    first_call = spans.start.min(initial=1)
    for call, summaries in sorted(summaries_by_call(timeline).items()):
        low, high = np.searchsorted(replaced_at, (call, call + 1))
        replaced_blocks = spans.block[replaced[low:high]]
        replaces_unrecorded_history = call == first_call and not len(replaced_blocks)
        if replaces_unrecorded_history or may_hold[replaced_blocks].any():
            may_hold[summaries] |= opaque[summaries]
    return may_hold


def _calls_covered(timeline: Timeline, chosen: Flags) -> Flags:
    """By call: whether one of the chosen spans covers it."""
    starting = np.bincount(timeline.spans.start[chosen], minlength=timeline.calls + 3)
    stopping = np.bincount(timeline.spans.stop[chosen], minlength=timeline.calls + 3)
    open_spans = (starting - stopping).cumsum()
    return open_spans[1 : timeline.calls + 1] > 0


def _stretches(timeline: Timeline, levels: NDArray[np.int8], span_levels: Ints) -> list[Stretch]:
    """Cut the calls wherever the level changes, and find the span that caused each change."""
    spans = timeline.spans
    relevant = np.flatnonzero(span_levels).tolist()
    # By call and level: the first span that starts there, and the last that stops there.
    starting = {(int(spans.start[span]), int(span_levels[span])): span for span in reversed(relevant)}
    stopping = {(int(spans.stop[span]), int(span_levels[span])): span for span in relevant}
    first_calls = (np.flatnonzero(np.diff(levels, prepend=-1)) + 1).tolist()
    stretches = []
    previous_level = 0
    was_ever_present = False
    for first_call, next_first_call in pairwise([*first_calls, timeline.calls + 1]):
        level = int(levels[first_call - 1])
        is_present = level >= _FIRST_PRESENT
        stretch = Stretch(first_call, last_call=next_first_call - 1, level=LEVELS[level], event="")
        if level < previous_level:
            # The span after the one that stopped belongs to the same block, and its change says why.
            change = timeline.changes[spans.change[stopping[first_call, previous_level] + 1]]
            stretch = stretch._replace(
                event="faded" if is_present else "left",
                block=change.block,
                reason=change.reason or change.state,
                compaction=change.compaction,
                basis=change.basis,
            )
        elif level > previous_level:
            stretch = stretch._replace(block=int(spans.block[starting[first_call, level]]))
            if previous_level >= _FIRST_PRESENT:
                stretch = stretch._replace(event="restored")
            elif is_present:
                stretch = stretch._replace(event="returned" if was_ever_present else "entered")
        stretches.append(stretch)
        previous_level = level
        was_ever_present = was_ever_present or is_present
    return stretches
