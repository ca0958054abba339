"""Misses: a tool call's use of a fact, or its edit of a line, that no text in that call's context holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.trace import summaries_by_call
from turnscope.events.terms import KINDS, STATES
from turnscope.facts.edited_lines import LineFinder, edited_lines_of
from turnscope.facts.uses import Facts, Finder, facts_of
from turnscope.model.log import Log
from turnscope.model.timeline import FIRST_GONE, Ints, Timeline

_SUMMARIZED = STATES.index("summarized")
_DROPPED = STATES.index("dropped")
_CONVERSATION = [KINDS.index(kind) for kind in ("user", "assistant", "tool_call", "tool_result")]
_EXCERPT = 70


class Miss(NamedTuple):
    call: int
    fact: str
    use: int
    """The tool call's block."""
    source: int
    """The block that held the fact last."""
    origin: int
    """The block in which the fact first appeared."""
    lost_at: int
    """The first call of the stretch without the fact."""
    certain: bool
    """False if an opaque summary, or another text that is not recorded, may hold it."""
    edit: bool = False
    """Whether `fact` is a line that the tool call replaces."""


@dataclass(frozen=True, eq=False)
class Misses(Sequence[Miss]):
    """In the order of calls. Each array has an item for each miss, as the fields of `Miss` describe."""

    calls: Ints
    facts: list[str]
    uses: Ints
    sources: Ints
    origins: Ints
    lost_at: Ints
    certain: NDArray[np.bool_]
    edits: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.calls)

    def __getitem__(self, index: int) -> Miss:  # type: ignore[override]
        return Miss(
            call=int(self.calls[index]),
            fact=self.facts[index],
            use=int(self.uses[index]),
            source=int(self.sources[index]),
            origin=int(self.origins[index]),
            lost_at=int(self.lost_at[index]),
            certain=bool(self.certain[index]),
            edit=bool(self.edits[index]),
        )

    @property
    def calls_with_miss(self) -> tuple[int, int]:
        """How many calls have a miss: at least (unrecorded texts kept every fact) and at most (they kept none)."""
        return len(np.unique(self.calls[self.certain])), len(np.unique(self.calls))

    def at(self, call: int) -> list[Miss]:
        return [self[index] for index in range(*np.searchsorted(self.calls, (call, call + 1)))]

    def of_source(self, block: int) -> list[Miss]:
        """The misses that keeping this block would have spared."""
        return [self[index] for index in np.flatnonzero(self.sources == block).tolist()]


def excerpt(text: str | None, fact: str) -> tuple[str, str, str]:
    """A fact with the text before and after it on its line, as evidence."""
    before, found, after = (text or "").partition(fact)
    if not found:
        return "", fact, ""
    return before[-_EXCERPT:].rpartition("\n")[2].lstrip(), fact, after[:_EXCERPT].partition("\n")[0].rstrip()


class FactSource(NamedTuple):
    """One sort of thing that tool calls need, and how to find it in a text."""

    facts: Facts
    finder: type[Finder] | type[LineFinder]


def sources_of_facts(log: Log) -> tuple[FactSource, FactSource]:
    """Names, and the lines that edits replace."""
    return FactSource(facts_of(log), Finder), FactSource(edited_lines_of(log), LineFinder)


class LostUses(NamedTuple):
    """The uses of facts that their contexts lacked. The arrays are as in `Miss`."""

    uses: Ints
    """Positions in the `use_` arrays of the facts."""
    sources: Ints
    lost_at: Ints
    state: Ints
    """Indexes STATES: what had become of the source by the time of the use."""
    change: Ints
    """Indexes `timeline.changes`: what put the source in that state, or -1."""
    certain: NDArray[np.bool_]


class _Written(NamedTuple):
    """The texts of a timeline that are not in the log: shortened forms, and a simulation's blocks."""

    spans: Ints
    texts: list[str | None]
    """The text of each of `spans`."""
    unrecorded: NDArray[np.bool_]
    """For every span of the timeline: whether it is a shortened form whose text is not recorded."""


def find_misses(timeline: Timeline) -> Misses:
    """All the misses of a timeline. An edit counts once, however many of its lines are lost."""
    names, lines = sources_of_facts(timeline.log)
    lost_names, lost_lines = lost_uses(timeline)
    certain_first = np.argsort(~lost_lines.certain, kind="stable")
    _, first = np.unique(lines.facts.use_block[lost_lines.uses[certain_first]], return_index=True)
    lost_lines = LostUses._make(column[certain_first[first]] for column in lost_lines)

    parts = [(names.facts, lost_names), (lines.facts, lost_lines)]
    calls = np.concatenate([facts.use_call[lost.uses] for facts, lost in parts])
    order = np.argsort(calls, kind="stable")
    texts = [facts.names[number] for facts, lost in parts for number in facts.use_fact[lost.uses].tolist()]
    return Misses(
        calls=calls[order],
        facts=[texts[position] for position in order.tolist()],
        uses=np.concatenate([facts.use_block[lost.uses] for facts, lost in parts])[order],
        sources=np.append(lost_names.sources, lost_lines.sources)[order],
        origins=np.concatenate([facts.origins[facts.use_fact[lost.uses]] for facts, lost in parts])[order],
        lost_at=np.append(lost_names.lost_at, lost_lines.lost_at)[order],
        certain=np.append(lost_names.certain, lost_lines.certain)[order],
        edits=order >= len(lost_names.uses),
    )


_lost_uses: WeakKeyDictionary[Timeline, list[LostUses]] = WeakKeyDictionary()


def lost_uses(timeline: Timeline) -> list[LostUses]:
    """For each of `sources_of_facts`. They are remembered, since the misses and the cost both rest on them."""
    if timeline not in _lost_uses:
        written = _written_texts(timeline)
        _lost_uses[timeline] = [_find_lost(timeline, source, written) for source in sources_of_facts(timeline.log)]
    return _lost_uses[timeline]


def _find_lost(timeline: Timeline, source: FactSource, written: _Written) -> LostUses:
    """Find the uses at which no span that holds the fact is in the context."""
    facts = source.facts
    spans = timeline.spans
    logged_fact, logged_span = _logged_pairs(timeline, facts)
    sent_whole = spans.state[logged_span] == 0
    written_fact, written_span = _written_pairs(written, source)
    held_fact = np.append(logged_fact[sent_whole], written_fact)
    held_span = np.append(logged_span[sent_whole], written_span)
    held_until, last_holder = _held_until(
        facts, held_fact, start=spans.start[held_span], stop=spans.stop[held_span], calls=timeline.calls
    )
    missed = np.flatnonzero(held_until <= facts.use_call)

    # A miss is in doubt while a text that is not recorded stands for a block that held the fact.
    doubt_stop = np.where(written.unrecorded, spans.stop, _under_opaque_summary(timeline))
    in_doubt = doubt_stop[logged_span] > 0
    doubted_span = logged_span[in_doubt]
    doubted_until, _ = _held_until(
        facts,
        logged_fact[in_doubt],
        start=spans.start[doubted_span],
        stop=doubt_stop[doubted_span],
        calls=timeline.calls,
    )

    # The source is the block that held the fact last, or its origin if no call was ever sent the fact.
    calls = facts.use_call[missed]
    sources = facts.origins[facts.use_fact[missed]]
    lost_at = held_until[missed]
    ever_held = last_holder[missed] >= 0
    sources[ever_held] = spans.block[held_span[last_holder[missed][ever_held]]]
    lost_at[~ever_held] = [timeline.block(id).entered for id in sources[~ever_held].tolist()]

    # Spans are sorted by block and then by start, so one number for each pair can be searched.
    width = timeline.calls + 3
    span_at_use = np.searchsorted(spans.block * width + spans.start, sources * width + calls, side="right") - 1
    return LostUses(
        uses=missed,
        sources=sources,
        lost_at=lost_at,
        state=spans.state[span_at_use],
        change=spans.change[span_at_use],
        certain=(doubted_until[missed] <= calls) & ~_with_unknown_text(timeline)[calls],
    )


def _logged_pairs(timeline: Timeline, facts: Facts) -> tuple[Ints, Ints]:
    """Two parallel arrays of facts and spans: a pair for every span of a block whose logged text holds the fact."""
    edges = np.searchsorted(timeline.spans.block, np.arange(len(timeline.kinds) + 1))
    first = edges[facts.held_block]
    counts = np.diff(edges)[facts.held_block]
    offsets = np.repeat(first - (counts.cumsum() - counts), counts)
    return np.repeat(facts.held_fact, counts), offsets + np.arange(len(offsets))


def _written_texts(timeline: Timeline) -> _Written:
    spans = timeline.spans
    changes = list(timeline.changes)
    shorter = np.flatnonzero((spans.state > 0) & (spans.state < FIRST_GONE))
    own = np.flatnonzero((spans.state == 0) & (spans.block > len(timeline.log.blocks)))
    texts = [changes[change].text for change in spans.change[shorter].tolist()]
    unrecorded = np.zeros(len(spans.block), np.bool_)
    unrecorded[shorter] = [text is None for text in texts]
    unrecorded &= spans.state != STATES.index("cleared")  # a placeholder holds nothing, whatever its words
    texts += map(timeline.text, spans.block[own].tolist())
    return _Written(spans=np.append(shorter, own), texts=texts, unrecorded=unrecorded)


def _written_pairs(written: _Written, source: FactSource) -> tuple[Ints, Ints]:
    """Two parallel arrays of facts and spans: a pair for every fact that a written text holds."""
    finder = source.finder(source.facts.names)
    found = {text: finder.find(text or "") for text in set(written.texts)}
    held = [found[text] for text in written.texts]
    return np.fromiter(chain.from_iterable(held), np.int64), np.repeat(written.spans, [len(each) for each in held])


def _held_until(facts: Facts, fact: Ints, start: Ints, stop: Ints, calls: int) -> tuple[Ints, Ints]:
    """Given that `fact[i]` is held from call `start[i]` up to `stop[i]`, find how long each use's fact is held.

    Returns two arrays by use: the latest stop among the intervals that have started by that use, and the index of
    that interval. They are 0 and -1 if none has started.

    Each fact gets a range of its own on one number line, so one running maximum serves them all.
    """
    width = calls + 3
    order = np.argsort(fact * width + start, kind="stable")
    starts = np.append(-1, (fact * width + start)[order])
    stops = np.append(-1, (fact * width + stop)[order])
    reach = np.maximum.accumulate(stops)
    furthest = np.maximum.accumulate(np.where(stops == reach, np.arange(len(stops)), 0))
    found = np.searchsorted(starts, facts.use_fact * width + facts.use_call, side="right") - 1
    until = np.maximum(reach[found] - facts.use_fact * width, 0)
    return until, np.where(until > 0, np.append(-1, order)[furthest[found]], -1)


def _under_opaque_summary(timeline: Timeline) -> Ints:
    """By span: the call up to which an opaque summary stands for the block, itself or through later ones; else 0."""
    spans = timeline.spans
    covered_until = np.zeros(timeline.calls + 3, np.int64)  # by the call at which blocks were summarized
    for call, summaries in sorted(summaries_by_call(timeline).items(), reverse=True):
        opaque = [id for id in summaries if timeline.block(id).opaque]
        for span in chain.from_iterable(map(timeline.spans_of, opaque)):
            if spans.state[span] < FIRST_GONE:
                covered_until[call] = max(covered_until[call], spans.stop[span])
            elif spans.state[span] in (_SUMMARIZED, _DROPPED):  # the next summary may have taken it in
                covered_until[call] = max(covered_until[call], covered_until[spans.start[span]])
    return np.where(spans.state == _SUMMARIZED, np.minimum(covered_until[spans.start], spans.stop), 0)


def _with_unknown_text(timeline: Timeline) -> NDArray[np.bool_]:
    """By call number: whether a message was sent whose text the recording lacks."""
    log = timeline.log
    spans = timeline.spans
    opaque = log.derived("opaque", lambda: [block.id for block in log.blocks if block.opaque])
    unknown = np.isin(spans.block, opaque) & np.isin(timeline.kinds[spans.block], _CONVERSATION) & (spans.state == 0)
    size = timeline.calls + 3
    steps = np.bincount(spans.start[unknown], minlength=size) - np.bincount(spans.stop[unknown], minlength=size)
    return steps.cumsum() > 0
