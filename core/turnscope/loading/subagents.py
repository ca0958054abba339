"""A subagent has a log of its own, made when it is asked for: from its parent's events, its own file or its session."""

import re
from dataclasses import replace
from pathlib import Path

from turnscope.building.builder import Builder
from turnscope.errors import RecordingError
from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.loading.logs import read_log
from turnscope.loading.session_reading import explain
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.sources.base import Problem
from turnscope.sources.side_files import find_inside

_WILDCARDS = re.compile(r"\*+(?:\[[^\]]*\])?")
"""The variable part of a glob pattern, which messages show as an ellipsis."""


def subagent_rows(log: Log) -> list[int]:
    """The outline rows that can be opened."""
    return [number for number, row in enumerate(log.outline.rows) if row.subagent]


def side_file(log: Log, patterns: list[str]) -> Path | None:
    """A file that a recording names, if it lies inside the folder that its agent keeps such files in."""
    return find_inside(log.agent.side_file_root(log.file), patterns) if log.file else None


def subagent_origin(log: Log, row: int) -> Origin | None:
    """Where a subagent is stored apart from its parent. None if it is inline, or its file is missing."""
    session = log.outline.child_session(row)
    if session and log.file and log.info.format != "events":  # a converted recording holds its subagents inline
        return Origin(log.file, session=session)
    file = side_file(log, log.outline.child_paths(row))
    return Origin(file) if file else None


def subagent_log(log: Log, row: int, index: bool = True) -> Log:
    if not 0 <= row < len(log.outline.rows) or not log.outline.rows[row].subagent:
        raise RecordingError("That tool call has no subagent.")
    if log.origin and len(log.origin.subagent) >= MAX_SUBAGENT_DEPTH:
        raise RecordingError(f"Subagents are nested more than {MAX_SUBAGENT_DEPTH} deep here.")
    stored = subagent_origin(log, row)
    child = read_log(stored, index) if stored else inline_log(log, row)
    child.origin = log.origin and replace(log.origin, subagent=(*log.origin.subagent, row))
    child.fingerprint = log.fingerprint
    return child


def inline_log(log: Log, row: int) -> Log:
    """A subagent's log from its parent's events. Raises RecordingError if they hold none of it."""
    events = list(log.outline.child_events(row))
    if not events:
        patterns = log.outline.child_paths(row)
        wanted = _WILDCARDS.sub("…", patterns[0]) if patterns else "its session"
        raise RecordingError(f"This subagent's file is not in the recording's folder: {wanted} is missing.")
    builder = Builder(format=log.info.format)
    problems = []
    for line, event in events:
        try:
            builder.feed(event, line)
        except Exception as error:
            problems.append(Problem(line, explain(error)))
    child = builder.snapshot()
    child.file = log.file
    child.problems = problems
    child.session_id = log.session_id
    return child


def descend(log: Log, rows: tuple[int, ...]) -> Log:
    for row in rows:
        log = subagent_log(log, row)
    return log
