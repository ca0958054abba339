"""Rebuilding the numbers that Turnscope 0.1 gave to the blocks and calls of a file.

It read a file as one session, counted side requests as calls, and numbered blocks in the order of their lines. It also
skipped some records of which today's readers make blocks.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from turnscope.userdata.snapshots import sibling_log
from turnscope.userdata.version1.numbering import Numbering, OldBlock, OldCall
from turnscope.userdata.version1.records import Records, survey

if TYPE_CHECKING:
    from turnscope.model.log import Block, Log

_SKIPPED = frozenset(
    {
        "record system",
        "record queue-operation",
        "record attachment",
        "label tool definitions",
        "cut from a text",
        "summary from a side file",
    }
)
"""The traits of the blocks that 0.1 did not make. Attachments are among `Records.single_blocks`."""


def numberings(log: "Log") -> list[Numbering]:
    """What 0.1 may have read, the likeliest first: the whole file or this session, with side requests or without."""
    from turnscope.userdata.version1.call_log import replay_call_log

    records = survey(log)
    groups = [[log]]
    is_subagent = log.origin and log.origin.subagent
    if len(log.sessions) > 1 and not is_subagent:
        logs = [log if entry.id == log.session_id else sibling_log(log, entry.id) for entry in log.sessions]
        groups.insert(0, [each for each in logs if each])
    if records.is_printed_stream and not is_subagent:
        groups = [[each for parent in group for each in _with_inline_subagents(parent)] for group in groups]
    found = []
    if log.info.format == "messages" and (len(groups) > 1 or log.side_requests):
        found.append(replay_call_log(groups[0]))
    for logs_read in groups:
        found.append(_join(logs_read, records, side_requests=False))
        if any(each.side_requests for each in logs_read):
            found.append(_join(logs_read, records, side_requests=True))
    return found


def _with_inline_subagents(log: "Log") -> Iterator["Log"]:
    from turnscope.loading.subagents import subagent_log, subagent_rows

    yield log
    for row in subagent_rows(log):
        if any(log.outline.child_events(row)):
            yield from _with_inline_subagents(subagent_log(log, row))


def _join(logs: Sequence["Log"], records: Records, *, side_requests: bool) -> Numbering:
    calls = [OldCall(call.line, log, call.number, call.time) for log in logs for call in log.calls]
    if side_requests:
        calls += [OldCall(request.line, log, 0, request.time) for log in logs for request in log.side_requests]
    calls.sort(key=lambda call: call.line)
    call_lines = [call.line for call in calls]
    old_numbers = {(call.log, call.number): number for number, call in enumerate(calls, 1)}
    blocks = []
    for log, block, traits in _with_traits(logs, records):
        after_last_call = old_numbers.get((log, len(log.calls)), 0) + 1
        next_own_call = old_numbers.get((log, block.entered), after_last_call)
        entered = min(next_own_call, bisect_right(call_lines, block.line) + 1)
        blocks.append(OldBlock(log, block, block.line, block.kind, entered, traits))

    last_on_line = {old.line: old for old in blocks}
    blocks = [old for old in blocks if old.traits.isdisjoint(_SKIPPED) and old.line not in records.single_blocks]
    for line, single in records.single_blocks.items():
        gone = OldBlock(logs[0], None, line, single.kind, entered=bisect_right(call_lines, line) + 1)
        blocks.append(last_on_line.get(line, gone)._replace(old_text=single.text))
    blocks.sort(key=lambda old: old.line)
    return Numbering(blocks, calls)


def _with_traits(logs: Sequence["Log"], records: Records) -> Iterator[tuple["Log", "Block", frozenset[str]]]:
    earlier: set[tuple[str, int, str]] = set()
    for log in logs:
        for block in log.blocks:
            traits = {f"kind {block.kind}"}
            if block.kind in ("user", "media") and block.line in records.types:
                traits.add(f"record {records.types[block.line]}")
            if block.label and block.kind != "media":
                traits.add(f"label {block.label}")
            if block.entered == 1 and (block.role in ("assistant", "tool") or block.label == "inherited"):
                traits.add("history before the first call")
            if (block.kind, block.chars, block.preview) in earlier:
                traits.add("in an earlier session")
            if _is_cut_from_text(log, block):
                traits.add("cut from a text")
            if block.kind == "summary" and log.info.format == "cline":
                traits.add("summary from a side file")
            yield log, block, frozenset(traits)
        earlier.update((block.kind, block.chars, block.preview) for block in log.blocks)


def _is_cut_from_text(log: "Log", block: "Block") -> bool:
    """Whether it goes on with the text of the block before. 0.1 left a tool call written as XML inside its reply."""
    if block.id == 1:
        return False
    pair = (log.block(block.id - 1), block)
    if any(each.line != block.line or each.kind not in ("assistant", "tool_call") for each in pair):
        return False
    return any(each.tool and (log.text(each.id) or "").startswith(f"<{each.tool}>") for each in pair)
