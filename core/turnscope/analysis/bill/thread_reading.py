"""Reads subagents' logs for the bill. It is slow to import, and a bill that the index holds needs none of it."""

from contextlib import suppress
from functools import lru_cache

from turnscope.analysis.bill.requests import read_usage
from turnscope.analysis.bill.threads import Link, Place, Thread
from turnscope.errors import RecordingError
from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.loading.logs import read_log
from turnscope.loading.subagents import inline_log, subagent_rows
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.sizing.recorded_timeline import recorded_timeline
from turnscope.store.fingerprint import Fingerprint


@lru_cache(maxsize=2048)
def read_thread(origin: Origin, _fingerprint: Fingerprint) -> Thread:
    """Remembered, since a parent that grows gets a new index. A file of many sessions is indexed, to be read once."""
    return _thread(read_log(origin, index=origin.session is not None), depth=0)


def _thread(log: Log, depth: int) -> Thread:
    usage = read_usage(log)
    if usage.unreported_calls:
        usage = usage.with_estimates(recorded_timeline(log))
    return Thread(usage, links_of(log, depth), len(log.problems))


def links_of(log: Log, depth: int) -> list[Link]:
    """The subagents that this log ran itself. One that it names no log for has an empty place."""
    opening = set(subagent_rows(log))
    links = []
    for number in sorted(opening | _spawning_rows(log)):
        row = log.outline.rows[number]
        if 0 < row.call <= len(log.calls) and log.call(row.call).inherited:
            continue
        inline = None
        if number in opening and depth < MAX_SUBAGENT_DEPTH:
            with suppress(RecordingError):
                inline = _thread(inline_log(log, number), depth + 1)
        link = Link(
            row=number,
            block=row.block,
            call=row.call,
            turn=row.turn,
            task=log.block(row.block).preview if row.block else "",
            place=_place(log, number) if number in opening else Place(),
            inline=inline,
        )
        links.append(link)
    return links


def _spawning_rows(log: Log) -> set[int]:
    """The rows of the tool calls that started a subagent without an error."""
    spawning = {name for name, tool in log.agent.tools.items() if tool.action({}) == "spawn"}
    if not spawning:
        return set()
    calls = (block for block in log.blocks if block.kind == "tool_call" and block.tool in spawning)
    return {block.row for block in calls if block.row >= 0 and not (block.pair and log.block(block.pair).error)}


def _place(log: Log, row: int) -> Place:
    if log.file is None:
        return Place()
    session = log.outline.child_session(row)
    if session and log.info.format != "events":  # a converted recording holds its subagents inline
        return Place(session=Origin(log.file, session=session))
    return Place(folder=log.agent.side_file_root(log.file), patterns=tuple(log.outline.child_paths(row)))
