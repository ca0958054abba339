"""A subagent has a log of its own, made when it is asked for: from its parent's events, or from its own file."""

from dataclasses import replace
from pathlib import Path

from turnscope.context.builder import Builder
from turnscope.context.log import Log, Origin, Problem
from turnscope.errors import RecordingError
from turnscope.events.catalogue import MAX_SUBAGENT_DEPTH
from turnscope.loading.opening import read_log, token_counts
from turnscope.loading.reading import explain
from turnscope.readers.folder import beside as beside
from turnscope.session import Session


def subagent_rows(log: Log) -> list[int]:
    """The outline rows that can be opened."""
    return [number for number, row in enumerate(log.outline.rows) if row.subagent]


def subagent_file(log: Log, row: int) -> Path | None:
    return beside(log.file, log.outline.child_paths(row)) if log.file else None


def _child(log: Log, row: int) -> Log:
    if not 0 <= row < len(log.outline.rows) or not log.outline.rows[row].subagent:
        raise RecordingError("That tool call has no subagent.")
    if log.origin and len(log.origin.subagent) >= MAX_SUBAGENT_DEPTH:
        raise RecordingError(f"Subagents are nested more than {MAX_SUBAGENT_DEPTH} deep here.")
    events = list(log.outline.child_events(row))
    if file := subagent_file(log, row):
        child = read_log(Origin(file))
    elif events:
        builder, problems = Builder(), []
        for line, event in events:
            try:
                builder.feed(event, line)
            except Exception as error:
                problems.append(Problem(line, explain(error)))
        child = builder.snapshot()
        child.info.format, child.file, child.problems = log.info.format, log.file, problems
    else:
        wanted = log.outline.child_paths(row)[:1]
        raise RecordingError(f"This subagent's file is not in the recording's folder: {''.join(wanted)} is missing.")
    child.origin = log.origin and replace(log.origin, subagent=(*log.origin.subagent, row))
    child.fingerprint = log.fingerprint
    return child


def descend(log: Log, rows: tuple[int, ...]) -> Log:
    for row in rows:
        log = _child(log, row)
    return log


def open_subagent(session: Session, row: int) -> Session:
    log = _child(session.log, row)
    return Session(log, token_counts(log), session.setup)
