"""Tries settings on many recordings, on all cores."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from turnscope import jobs
from turnscope.analysis.advice.ranking import DEFAULT_BUDGET
from turnscope.analysis.advice.results import Recording
from turnscope.analysis.advice.trials import try_settings
from turnscope.errors import RecordingError, SpecError
from turnscope.gc_pause import without_collection
from turnscope.library.places import candidates
from turnscope.loading.logs import read_log
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation.setup import Setup
from turnscope.simulation.spec import parse
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import parse_prices
from turnscope.sizing.token_counts import token_counts
from turnscope.tuning.results import Tuning

Source = str | os.PathLike[str] | Origin | Session
"""A path stands for every session in that file or folder."""


class _Task(NamedTuple):
    name: str
    source: Origin | Session
    all_sessions: bool = False


class Project(NamedTuple):
    """One agent's sessions in one working directory."""

    directory: str | None
    agent: str

    @classmethod
    def of(cls, log: Log) -> "Project":
        return cls(log.info.cwd, log.agent.title)


def tune(
    sources: Iterable[Source],
    setup: Setup | None = None,
    budget: float = DEFAULT_BUDGET,
    specs: Sequence[str] = (),
    *,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
    project: Project | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Tuning:
    """Advice for each agent that made these recordings; fit to be a job. It never asks a model.

    `budget` is the extra calls with a miss to allow, in percent of all calls. `specs` replace the agents' own settings.
    `format` and `options` are for reading paths. With `project`, other sessions are passed over. A file that cannot be
    used is listed in the result; only having none at all is an error.
    """
    if not 0 <= budget <= 100:
        raise SpecError(f"The extra misses must be a percentage from 0 to 100, not {budget:g}.")
    setup = replace(setup or Setup(), endpoint=None)
    named = [spec for spec in dict.fromkeys(map(str.strip, specs)) if spec != RECORDED]
    for spec in named:
        parse(spec, setup.plugins)
    if setup.prices:
        parse_prices(setup.prices)

    tasks, skipped = _find(sources, format, options)
    results: dict[int, list[Recording]] = {}
    work = jobs.on_all_cores(_try, [(task, setup, named, project) for task in tasks], "Trying settings")
    for done, (position, result) in enumerate(work, 1):
        if isinstance(result, Exception):
            skipped[tasks[position].name] = str(result)
        else:
            results[position] = result
        if on_progress:
            on_progress(done / len(tasks))
    recordings = [recording for position in sorted(results) for recording in results[position]]
    if not recordings:
        raise RecordingError(" ".join(["There is no recording to tune on.", *list(skipped.values())[:3]]))
    return Tuning.of(recordings, budget, dict(sorted(skipped.items())), named=bool(named))


def _find(
    sources: Iterable[Source], format: str | None, options: Mapping[str, Any] | None
) -> tuple[list[_Task], dict[str, str]]:
    """Each recording once; and the folders that cannot be read."""
    tasks: dict[tuple[object, ...], _Task] = {}
    skipped: dict[str, str] = {}
    for source in sources:
        if isinstance(source, Session) and source.log.origin is None:
            tasks[(source.log.key,)] = _Task(source.log.key, source)
        elif isinstance(source, Session | Origin):
            origin = source.log.origin if isinstance(source, Session) else source
            assert origin
            if isinstance(source, Session) and len(source.log.sessions) > 1 and not origin.subagent:
                origin = replace(origin, session=source.log.session_id)
            tasks.setdefault(_identity(origin), _Task(_name(origin), source))
        else:
            files, unreadable = candidates([os.fsencode(source)]) if os.path.isdir(source) else ([source], [])
            skipped |= {os.fsdecode(folder): cause for folder, cause in unreadable}
            for path in sorted(map(os.fsdecode, files)):
                origin = Origin.of(path, format=format, options=options)
                tasks[_identity(origin)] = _Task(path, origin, all_sessions=True)
    whole_files = {key[0] for key, task in tasks.items() if task.all_sessions}
    return [task for key, task in tasks.items() if task.all_sessions or key[0] not in whole_files], skipped


def _identity(origin: Origin) -> tuple[object, ...]:
    return os.path.realpath(origin.path), origin.session, origin.subagent


def _name(origin: Origin) -> str:
    return f"{origin.path} (session {origin.session})" if origin.session else str(origin.path)


def _open(origin: Origin, setup: Setup) -> Session:
    log = read_log(origin)
    return Session(log, token_counts(log), setup)


def _try(task: _Task, setup: Setup, specs: list[str], project: Project | None) -> list[Recording]:
    source = task.source
    sessions = {task.name: source.with_setup(setup) if isinstance(source, Session) else _open(source, setup)}
    entries = sessions[task.name].log.sessions
    if isinstance(source, Origin) and task.all_sessions and len(entries) > 1:
        origins = [replace(source, session=entry.id) for entry in entries]
        sessions = {_name(origin): _open(origin, setup) for origin in origins}
    if project:
        sessions = {name: session for name, session in sessions.items() if Project.of(session.log) == project}
    with without_collection():
        recordings = [try_settings(session, name, specs) for name, session in sessions.items() if session.log.calls]
    if sessions and not recordings:
        raise RecordingError(f"{task.name} has no model calls.")
    return recordings
