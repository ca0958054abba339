"""What the inspector says of a block or of a call, as named facts with links. No Qt."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turnscope.analysis.block_life import Life, Stage
from turnscope.facts.files import files_by_call, files_of
from turnscope.model.log import Block, Call, Compaction, Log
from turnscope.model.timeline import FIRST_GONE, Entry, Snapshot, Timeline
from turnscope.text import first_line, plural, short_number
from turnscope_viewer.panes.content.cards import Link
from turnscope_viewer.panes.content.compaction_details import compaction_details, count_label
from turnscope_viewer.widgets.block_row import KIND_NAMES

_MOST_STAGES = 12
_MOST_LATER_USES = 3
_MOST_COMPACTION_DETAILS = 4
_STAGE_NAMES = {"full": "Restored", "breadcrumb": "Parked"}
_NOT_RECORDED = "not recorded"


@dataclass(init=False)
class Fact:
    """A name, and a value made of texts and links. A fact with no name continues the one above it."""

    name: str
    value: tuple[str | Link, ...]

    def __init__(self, name: str, *value: str | Link) -> None:
        self.name = name
        self.value = value


def _call_link(timeline: Timeline, call: int, block: int | None = None) -> Link:
    text = f"call {call:,}" if call <= timeline.calls else "after the last call"
    return Link(text, "call", (call, block))


def block_pills(timeline: Timeline, block: Block, entry: Entry | None, unit: str) -> list[tuple[str, str]]:
    """Three pills, as (text, tone): the block's state, its size, and whether that state is recorded or simulated."""
    if entry:
        state_pill: tuple[str, str] = (entry.state, entry.state)
    elif block.id in timeline.left_out:
        state_pill = ("not in this timeline", "muted")
    else:
        state_pill = ("not sent yet", "muted")

    size = short_number(timeline.block_size(block.id))
    if entry and entry.state != "full":
        size += f" → {short_number(entry.size)}"
    size_pill = (f"{size} {unit}, {_size_basis(timeline, block, unit)}", "muted")

    state_basis = _state_basis(timeline, block, entry)
    return [state_pill, size_pill, (state_basis, "accent" if state_basis == "simulated" else "muted")]


def _size_basis(timeline: Timeline, block: Block, unit: str) -> str:
    if block.exact:
        return "reported"
    if timeline.ruler.calibrated or (block.opaque and unit == "tokens"):
        return "estimated"
    return timeline.ruler.basis


def _state_basis(timeline: Timeline, block: Block, entry: Entry | None) -> str:
    if entry and entry.change:
        return entry.change.basis
    made_by_simulation = timeline.simulated and block.id > len(timeline.log.blocks)
    return "simulated" if made_by_simulation else "recorded"


def block_facts(timeline: Timeline, block: Block, life: Life, unit: str) -> list[Fact]:
    entered: list[str | Link] = [_call_link(timeline, life.entered)]
    if block.line:
        entered += [", from ", Link(f"line {block.line:,}", "line")]
    changes = [stage for stage in life.stages if stage.basis]
    facts = [
        Fact("Entered", *entered),
        *_change_facts(timeline, changes),
        Fact("Total sent", f"{short_number(life.total)} {unit} over {plural(life.calls_sent, 'call')}"),
    ]
    if block.pair:
        name = "Result" if block.kind == "tool_call" else "Tool call"
        facts.append(Fact(name, Link(f"block {block.pair}", "block", block.pair)))
    return facts


def _change_facts(timeline: Timeline, changes: Sequence[Stage]) -> list[Fact]:
    """A fact for each change of state. Of too many, the first ones and the last are kept."""
    if len(changes) <= _MOST_STAGES:
        return [_stage_fact(timeline, stage) for stage in changes]
    return [
        *(_stage_fact(timeline, stage) for stage in changes[: _MOST_STAGES - 1]),
        Fact("", plural(len(changes) - _MOST_STAGES, "more change")),
        _stage_fact(timeline, changes[-1]),
    ]


def _stage_fact(timeline: Timeline, stage: Stage) -> Fact:
    reason = f", {first_line(stage.reason)}" if stage.reason else ""
    value: list[str | Link] = [_call_link(timeline, stage.first_call), f"{reason} ({stage.basis})"]
    if 0 < stage.compaction <= len(timeline.compactions):
        value += [" · ", Link("diff", "diff", timeline.compactions[stage.compaction - 1])]
    return Fact(_STAGE_NAMES.get(stage.state, stage.state.capitalize()), *value)


def needed_again(timeline: Timeline, id: int, left_at: int) -> list[Fact]:
    """The calls that needed a block after it left the context at the call `left_at`. Slow: run it as a job.

    A call needed it if it used one of its facts while no text held that, or if it read the block's file again.
    """
    from turnscope.analysis.misses import find_misses

    by_call: dict[int, Fact] = {}
    for miss in find_misses(timeline).of_source(id):
        doubt = "" if miss.certain else " (a summary may hold it)"
        link = _call_link(timeline, miss.call, block=miss.use)
        by_call.setdefault(miss.call, Fact("", link, f", used {first_line(miss.fact, 60)}{doubt}"))
    if reread := _first_reread(timeline.log, timeline.block(id), from_call=left_at):
        by_call[reread.call] = Fact("", _call_link(timeline, reread.call, block=reread.id), ", read again")
    if not by_call:
        return [Fact("Needed again", "no later use found")]

    facts = [by_call[call] for call in sorted(by_call)[:_MOST_LATER_USES]]
    facts[0].name = "Needed again"
    if len(by_call) > _MOST_LATER_USES:
        facts.append(Fact("", f"and at {plural(len(by_call) - _MOST_LATER_USES, 'more call')}"))
    return facts


def _first_reread(log: Log, result: Block, from_call: int) -> Block | None:
    """The first tool call, from `from_call` on, that reads a file which `result` had already returned."""
    if result.kind != "tool_result":
        return None
    paths = {use.path for use in files_of(log, result) if use.action == "read"}
    if not paths:
        return None
    for tool_call, uses in files_by_call(log).items():
        reads_one = any(use.action == "read" and use.path in paths for use in uses)
        if reads_one and log.block(tool_call).call >= from_call:
            return log.block(tool_call)
    return None


def call_facts(snapshot: Snapshot, unit: str) -> list[Fact]:
    timeline = snapshot.timeline
    number = snapshot.call
    simulated = ", simulated" if timeline.simulated else ""
    facts = [Fact("Prompt", f"{snapshot.size:,} {unit}, {timeline.basis(number)}{simulated}")]
    if number > 1:
        growth = snapshot.size - int(timeline.sizes[number - 2])
        facts.append(Fact("Change", f"{growth:+,} since ", _call_link(timeline, number - 1)))
    for compaction in (*timeline.failures, *timeline.compactions):
        if compaction.call == number:
            facts += _compaction_facts(compaction)
    if timeline.factors[number - 1] < 1:
        facts.append(Fact("Block sizes", "scaled down to fit the reported total"))
    if number <= timeline.calls:
        facts += _recorded_facts(timeline, number, snapshot.size)
    if heaviest := _heaviest_block_fact(snapshot):
        facts.append(heaviest)
    return facts


def _compaction_facts(compaction: Compaction) -> list[Fact]:
    name = first_line(compaction.name, 40)
    if compaction.error:
        facts = [Fact("Compaction", f"{name} failed: {first_line(compaction.error)}")]
    else:
        facts = [Fact("Compaction", f"{name} · ", Link("show diff", "diff", compaction))]
    if compaction.before is not None or compaction.after is not None:
        facts.append(Fact(count_label(compaction), f"{_count(compaction.before)} → {_count(compaction.after)}"))
    details = list(compaction_details(compaction).items())[:_MOST_COMPACTION_DETAILS]
    return facts + [Fact(first_line(key, 40), first_line(value, 400)) for key, value in details]


def _count(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def _heaviest_block_fact(snapshot: Snapshot) -> Fact | None:
    if not len(snapshot):
        return None
    position = int(np.argmax(snapshot.sizes))
    if snapshot.states[position] >= FIRST_GONE:
        return None
    entry = snapshot[position]
    block = entry.block
    name = first_line(block.tool, 30) or KIND_NAMES[block.shown_kind].lower()
    return Fact("Heaviest", Link(f"block {block.id}", "block", block.id), f", {name}, {short_number(entry.size)}")


def _recorded_facts(timeline: Timeline, number: int, size: int) -> list[Fact]:
    call = timeline.log.call(number)
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(call.time)) if call.time else _NOT_RECORDED
    facts = [
        *_limit_facts(timeline, number, size),
        Fact("Cache", _cache_text(call, simulated=timeline.simulated)),
        Fact("Output", _NOT_RECORDED if call.output is None else f"{plural(call.output, 'token')}, reported"),
        Fact("Model", first_line(call.model or timeline.log.info.model or _NOT_RECORDED)),
        Fact("Time", when),
    ]
    if call.error:
        facts.append(Fact("Error", first_line(call.error, 400)))
    return facts


def _limit_facts(timeline: Timeline, number: int, size: int) -> list[Fact]:
    """Where the agent budgets only what lies beyond a fixed part of the prompt, the share leaves that part out."""
    limit = int(timeline.limits[number - 1])
    if not limit:
        return [Fact("Limit", "not known")]
    is_agents_own_limit = timeline.limit and timeline.limit.source == "recording"
    fixed = timeline.log.call(number).fixed if is_agents_own_limit else 0
    facts = [Fact("Limit", f"{limit:,}, {(size - fixed) / max(limit - fixed, 1):.0%} used")]
    if fixed:
        facts.append(Fact("Fixed part", f"{fixed:,}, left out of that share"))
    return facts


def _cache_text(call: Call, *, simulated: bool) -> str:
    counts = {"read": call.cache_read, "written": call.cache_write}
    text = ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count is not None)
    if not text:
        return _NOT_RECORDED
    return f"{text} in the recorded run" if simulated else text
