"""Where the money went: the parts of a bill, each with what it is made of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from turnscope.analysis.bill.part_names import PARTS
from turnscope.analysis.bill.requests import CALL, SUBAGENT, SUMMARY, Request
from turnscope.analysis.bill.rewrites import by_cause, cause_in_words
from turnscope.analysis.bill.spending import Spending
from turnscope.analysis.bill.threads import Link
from turnscope.events.terms import KINDS
from turnscope.model.log import Block
from turnscope.model.timeline import Floats, Ints, Timeline
from turnscope.text import plural, short_number

_PART_OF_PURPOSE = {SUBAGENT: "subagents", SUMMARY: "summaries"}
_CONVERSATION = {
    "user": "user messages",
    "assistant": "replies",
    "thinking": "thinking",
    "tool_call": "tool calls",
    "media": "media",
    "summary": "summaries",
}


class Item(NamedTuple):
    """A piece of a part, such as one tool. `call` and `block` are its evidence; `block` is 0 for a whole call."""

    name: str
    amount: float
    call: int
    block: int = 0


class Part(NamedTuple):
    key: str
    name: str
    amount: float
    note: str
    """A few words that say what it counts."""
    items: list[Item]
    """Costliest first. They add up to `amount`, if there are any."""
    call: int
    """With `block`, its most telling evidence."""
    block: int = 0


class _Found(NamedTuple):
    note: str = ""
    items: Sequence[Item] = ()
    call: int = 0


def shares_of(requests: list[Request], spending: Spending, priced: bool) -> Floats:
    """What each request adds to each part: a row for each request, and a column for each of `PARTS`."""
    column_of = {part: column for column, part in enumerate(PARTS)}
    results = spending.by_call_of(_result_blocks(spending.timeline))
    conversation = np.maximum(spending.blocks - results, 0)
    inputs = np.stack([results, spending.system, conversation, spending.new, spending.rewriting], axis=1)
    shares = np.zeros((len(requests), len(PARTS)))
    outputs = []
    row_by_call = {}
    for row, request in enumerate(requests):
        if request.purpose == CALL:
            outputs.append(request.output_charge(priced))
            if request.prompt:
                row_by_call[request.call - 1] = row
        else:
            outputs.append(0.0)
            shares[row, column_of[_PART_OF_PURPOSE.get(request.purpose, "other")]] = request.amount(priced)
    shares[:, column_of["output"]] = outputs
    shares[list(row_by_call.values()), : inputs.shape[1]] = inputs[list(row_by_call)]
    return shares


def parts_of(
    requests: list[Request], shares: Floats, spending: Spending, links: list[Link], priced: bool
) -> list[Part]:
    """The parts that are not empty, costliest first."""
    amounts = shares.sum(axis=0)
    by_purpose = defaultdict(list)
    for request in requests:
        by_purpose[request.purpose].append(request)
    calls = by_purpose.pop(CALL, [])
    subagents = by_purpose.pop(SUBAGENT, [])
    summaries = by_purpose.pop(SUMMARY, [])
    results, conversation = _carried_items(spending)
    found = {
        "tool_results": _Found(items=results),
        "system": _system(spending),
        "conversation": _Found(items=conversation),
        "new_input": _Found("sent for the first time", call=_largest_call(spending.new)),
        "rewriting": _Found(items=_rewriting_items(spending)),
        "output": _output(calls),
        "subagents": _subagents(subagents, links, priced),
        "summaries": _summaries(summaries, priced),
        "other": _Found(items=[_item_of(purpose, group, priced) for purpose, group in by_purpose.items()]),
    }
    parts = []
    for (key, name), amount in zip(PARTS.items(), amounts.tolist(), strict=True):
        if amount > 1e-12:
            items = sorted((item for item in found[key].items if item.amount > 0), key=lambda item: -item.amount)
            call, block = (items[0].call, items[0].block) if items else (found[key].call, 0)
            parts.append(Part(key, name, amount, found[key].note, items, max(call, 1), block))
    return sorted(parts, key=lambda part: -part.amount)


def _result_blocks(timeline: Timeline) -> Ints:
    """The ids of the tool results. An image inside a result counts as one."""
    is_result = timeline.kinds == KINDS.index("tool_result")
    for id in np.flatnonzero(timeline.kinds == KINDS.index("media")).tolist():
        is_result[id] = bool(timeline.block(id).pair)
    return np.flatnonzero(is_result)


def tool_group(tool: str) -> str:
    """The tools of one MCP server, named `mcp__SERVER__TOOL`, count together."""
    if tool.startswith("mcp__"):
        return f"{tool.split('__')[1]} (MCP)"
    return tool or "unnamed tools"


def _carried_items(spending: Spending) -> tuple[list[Item], list[Item]]:
    """Tool results by tool, and the conversation by kind. The evidence of each is its costliest block."""
    timeline = spending.timeline
    results: dict[str, list[tuple[float, Block]]] = defaultdict(list)
    conversation: dict[str, list[tuple[float, Block]]] = defaultdict(list)
    result_ids = set(_result_blocks(timeline).tolist())
    for block, amount in zip(timeline.log.blocks, spending.carrying_by_block()[1:].tolist(), strict=False):
        if amount <= 0:
            continue
        if block.id in result_ids:
            tool = block.tool or (timeline.block(block.pair).tool if block.pair else "")
            results[tool_group(tool)].append((amount, block))
        else:
            conversation["injected text" if block.injected else _CONVERSATION[block.kind]].append((amount, block))

    def item(name: str, blocks: list[tuple[float, Block]]) -> Item:
        _, costliest = max(blocks, key=lambda pair: pair[0])
        return Item(name, sum(amount for amount, _ in blocks), costliest.entered, costliest.id)

    return [item(*group) for group in results.items()], [item(*group) for group in conversation.items()]


def _largest_call(amounts: Iterable[float]) -> int:
    return int(np.argmax([0, *amounts]))


def _unit(spending: Spending) -> str:
    return "characters" if spending.timeline.log.info.unit == "chars" else "tokens"


def _system(spending: Spending) -> _Found:
    timeline = spending.timeline
    sizes = spending.system_sizes[spending.system > 0]
    if not len(sizes):
        return _Found()
    calls = f"each of {len(sizes):,} calls" if len(sizes) > 1 else "1 call"
    note = f"about {short_number(float(sizes.mean()))} {_unit(spending)} on {calls}"
    if timeline.unrecorded.sum() > timeline.bands[KINDS.index("system")].sum():
        note += " · includes all text that the log lacks"
    return _Found(note, call=int(np.argmax(spending.system > 0)) + 1)


def _rewriting_items(spending: Spending) -> list[Item]:
    return [
        Item(cause_in_words(group), sum(rewrite.amount for rewrite in group), group[0].call)
        for group in by_cause(spending.rewrites)
    ]


def _output(calls: list[Request]) -> _Found:
    if not calls:
        return _Found()
    output = sum(call.output for call in calls)
    note = "1 token" if output == 1 else f"{short_number(output)} tokens"
    if any(call.estimated and call.output for call in calls):
        note += ", estimated"
    return _Found(note, call=max(calls, key=lambda call: call.output).call)


def _item_of(name: str, requests: list[Request], priced: bool, block: int = 0) -> Item:
    return Item(name, sum(request.amount(priced) for request in requests), max(requests[0].call, 1), block)


def _subagents(requests: list[Request], links: list[Link], priced: bool) -> _Found:
    runs = defaultdict(list)
    for request in requests:
        runs[request.row].append(request)
    by_row = {link.row: link for link in links}
    items = []
    for row, run in runs.items():
        link = by_row.get(row)
        items.append(_item_of((link and link.task) or "a subagent", run, priced, link.block if link else 0))
    return _Found(plural(len(runs), "run"), items)


def _summaries(requests: list[Request], priced: bool) -> _Found:
    omitted = sum(request.estimated for request in requests)
    notes = []
    if omitted < len(requests):
        notes.append(plural(len(requests) - omitted, "reported request"))
    if omitted:
        notes.append(f"{plural(omitted, 'request')} that the log omits, estimated")
    items = [Item(f"after call {one.call:,}", one.amount(priced), one.call + 1) for one in requests]
    return _Found("; ".join(notes), items)
