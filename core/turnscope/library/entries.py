"""Reading recordings into the library's entries. This runs in worker processes."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import numpy as np

from turnscope.analysis.query import unescaped
from turnscope.errors import RecordingError, StaleIndexError, TurnscopeError
from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.gc_pause import without_collection
from turnscope.jobs import JobError
from turnscope.library import request_table
from turnscope.library.dependencies import Dependencies, Search, stamp_of
from turnscope.library.rows import Key, Row
from turnscope.library.scratch_pages import ScratchPages
from turnscope.library.texts import Text, pack
from turnscope.library.units import WHOLE, SessionData, Unit, UnitData
from turnscope.loading.logs import finish
from turnscope.loading.reading import Reading
from turnscope.loading.source_choice import OpenSource, open_source
from turnscope.loading.subagents import inline_log, subagent_rows
from turnscope.model.log import Log
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation.setup import Setup
from turnscope.sizing.token_counts import token_counts
from turnscope.sources.side_files import Finder, Lookup
from turnscope.store.fingerprint import Fingerprint
from turnscope.store.pages import PageStore
from turnscope.text import first_line, mend

_CURVE_STEPS = 40


def read_entries(units: list[Unit], prices: str = "") -> list[UnitData]:
    """`prices` is `Setup.prices`."""
    entries = []
    for unit in units:
        try:
            with without_collection():
                entries.append(read_entry(unit, Setup(prices=prices)))
        except Exception as error:  # one bad file never stops a scan
            entries.append(failed(error))
    return entries


def failed(error: Exception) -> UnitData:
    cause = str(error) if isinstance(error, TurnscopeError | JobError) else f"{type(error).__name__}: {error}"
    return UnitData(error=mend(first_line(cause.partition("; Turnscope reads")[0], 500)))


def read_entry(unit: Unit, setup: Setup) -> UnitData:
    """Every session of a file; or one session of a database, with those of its subagents."""
    try:
        with closing(ScratchPages()) as pages:
            return _read_unit(unit, setup, pages)
    except StaleIndexError:  # a full disk, say: the recording can be read all the same
        return _read_unit(unit, setup, pages=None)


def _read_unit(unit: Unit, setup: Setup, pages: PageStore | None) -> UnitData:
    path = Path(os.fsdecode(unit.path))
    opened = open_source(Origin(path, session=None if unit.part == WHOLE else unit.part))
    logs = _read_logs(opened, pages)
    dependencies = Dependencies()
    side_files = {(file, logs[0].info.format) for file in _other_files(opened)}
    sessions = []
    for log in logs:  # subagents' sessions are added on the way
        side_files.update((lookup.found, log.info.format) for lookup in log.lookups if lookup.found)
        dependencies.searches += map(Search.of, log.lookups)
        # Subagents are looked at before the bill reads them, so that a change in between shows at the next scan.
        spawned = _spawned(log, dependencies)
        if unit.part != WHOLE:
            logs += _subagent_sessions(opened, spawned, dependencies)
        sessions.append(_session_data(log, setup, spawned, file_time=path.stat().st_mtime))
    return UnitData(
        sessions=sessions,
        depends_on=dependencies.dumps(),
        side_files=[(os.fsencode(file), format) for file, format in side_files],
    )


def _read_logs(opened: OpenSource, pages: PageStore | None = None) -> list[Log]:
    reading = Reading(opened, keep="subagents", pages=pages)
    reading.read_to_end()
    return finish(reading, opened)


def _other_files(opened: OpenSource) -> list[Path]:
    """The files that a source reads beside its own. The library does not look inside a recording's folder anyway."""
    path = opened.origin.path
    return [file for file in opened.source.files(opened.listed_session) if not file.is_relative_to(path)]


def _spawned(log: Log, dependencies: Dependencies) -> list[Key]:
    """The subagents that this log ran itself and that are stored apart. The search for each file is a dependency."""
    assert log.file
    keys: list[Key] = []
    finder = Finder()
    for row in subagent_rows(log):
        call = log.outline.rows[row].call
        if 0 < call <= len(log.calls) and log.call(call).inherited:
            continue
        session = log.outline.child_session(row)
        if session and log.info.format != "events":  # a converted recording holds its subagents inline
            keys.append((str(log.file), session))
        elif patterns := log.outline.child_paths(row):
            folder = log.agent.side_file_root(log.file)
            found = finder.find(folder, patterns)
            lookup = Lookup(folder, tuple(patterns), found, Fingerprint.of_files([found] if found else []))
            dependencies.searches.append(Search.of(lookup))
            if lookup.found:
                keys.append((str(lookup.found), None))
    return list(dict.fromkeys(keys))


def _subagent_sessions(opened: OpenSource, spawned: list[Key], dependencies: Dependencies) -> list[Log]:
    """The logs of those subagents that are sessions of the same source, which it does not list."""
    logs = []
    for _, session in spawned:
        if session is None or session == opened.listed_session or session in dependencies.sessions:
            continue
        with suppress(RecordingError):
            dependencies.sessions[session] = stamp_of(opened.source.fingerprint(session))
            [log] = _read_logs(open_source(Origin(opened.origin.path, session=session)))
            is_listed = any(entry.id == session for entry in log.sessions)
            if log.blocks and not is_listed:
                logs.append(log)
    return logs


def _session_data(log: Log, setup: Setup, spawned: list[Key], file_time: float) -> SessionData:
    """Text is counted only where the bill rests on it, so the figure is the one that the session shows when opened."""
    lacks_usage = any(call.prompt is None or call.basis != "reported" for call in log.calls if not call.error)
    session = Session(log, token_counts(log) if lacks_usage else None, setup)
    bill = session.bill()
    peak, peak_basis = _peak(session)
    info = log.info
    assert log.origin
    cost = bill.total if log.calls else None
    row = Row(
        path=str(log.origin.path),
        session=log.origin.session,
        title=_one_line(info.title),
        project=_one_line(info.cwd),
        agent=_one_line(info.agent) or info.format,
        date=info.started or file_time,
        dated=bool(info.started),
        calls=len(log.calls),
        peak=peak,
        compactions=len(log.compactions),
        cost=cost,
        cost_basis=None if cost is None else "estimated" if bill.estimated else "reported",
        cost_estimated=None if cost is None else bill.estimated,
        peak_basis=peak_basis,
        unit=info.unit,
        format=info.format,
        problems=len(log.problems),
        curve=_curve(session),
        missing=tuple(bill.missing),
        spawned=tuple(spawned),
    )
    last_call = log.calls[-1].time if log.calls and row.session else None
    texts, weight = pack(_texts(log))
    return SessionData(
        row, written=last_call or file_time, texts=texts, weight=weight, requests=request_table.pack(bill)
    )


def _one_line(text: str | None) -> str | None:
    return mend(first_line(text)) if text else None


def _peak(session: Session) -> tuple[int | None, str | None]:
    """As `Session.stats` gives it, which also lists every session of the file and so is slow for each of many."""
    sized = [call for call in session.log.calls if call.prompt is not None]
    if sized:
        largest = max(sized, key=lambda call: call.prompt or 0)
        return min(largest.prompt or 0, 2**62), largest.basis
    if session.log.calls:
        return session.recorded.peak, session.recorded.basis(1)
    return None, None


def _curve(session: Session) -> bytes:
    """Each step is the largest of its calls, so the peak is never lost."""
    sizes = np.nan_to_num(np.asarray(session.recorded.sizes[: len(session.log.calls)], float)).clip(0)
    if not sizes.any():
        return b""
    steps = min(len(sizes), _CURVE_STEPS)
    tops = np.maximum.reduceat(sizes, np.arange(steps) * len(sizes) // steps)
    return bytes((tops / tops.max() * 255).round().astype(np.uint8))


def _texts(log: Log) -> Iterator[Text]:
    calls = len(log.calls)
    inside = _inline_subagent_texts(log)
    for block, own_text in zip(log.blocks, log.texts, strict=True):
        text = _searchable(own_text or "")
        if block.id in inside:
            text = "\n".join([text, *inside[block.id]])
        if text:
            yield Text(block=block.id, call=min(block.entered, calls), kind=block.shown_kind, text=text)


def _inline_subagent_texts(log: Log, depth: int = 0) -> dict[int, list[str]]:
    """A subagent that is recorded inside its parent has no row of its own. Its text is found at its tool call.

    One with no tool call in the prompt is found at the block before it.
    """
    texts: dict[int, list[str]] = {}
    latest_block = 1
    for number, row in enumerate(log.outline.rows):
        latest_block = row.block or latest_block
        if row.subagent and depth < MAX_SUBAGENT_DEPTH:
            with suppress(RecordingError):  # it is stored apart
                child = inline_log(log, number)
                own = [_searchable(text) for text in child.texts if text]
                nested = chain.from_iterable(_inline_subagent_texts(child, depth + 1).values())
                texts.setdefault(latest_block, []).extend([*own, *nested])
    return texts


def _searchable(text: str) -> str:
    """In JSON the `n` of an escaped line break would be glued to the word after it."""
    plain = unescaped(text) if "\\" in text else None
    return text if plain is None else plain
