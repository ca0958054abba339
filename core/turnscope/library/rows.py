"""`Row`: one session in the library's table, and how the rows of subagents nest under their sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from turnscope.model.origin import Origin
from turnscope.sources.side_files import recording_stem, stem_above

_DEEPEST = 32

Key = tuple[str, str | None]
"""A path, and a session in it."""


class Row(NamedTuple):
    """What a session does not hold is None."""

    path: str
    session: str | None
    """None if it is the only one in its file."""
    title: str | None
    project: str | None
    agent: str
    date: float
    """Seconds since the epoch: of its first call, else of the file."""
    dated: bool
    """Whether the date is the recording's own."""
    calls: int
    peak: int | None
    compactions: int
    cost: float | None
    """Its whole bill in dollars, with its subagents."""
    cost_basis: str | None
    """`reported`, or `estimated` if any part of it is."""
    cost_estimated: float | None
    """That part."""
    peak_basis: str | None
    unit: str
    format: str
    problems: int
    curve: bytes
    """The prompt's size from the first call to the last, in a few steps, each from 0 to 255 for the peak."""
    missing: tuple[str, ...] = ()
    """Why the true cost may be higher."""
    spawned: tuple[Key, ...] = ()
    """The subagents that it ran and that are stored apart from it. Its bill includes theirs."""
    subagents: "tuple[Row, ...]" = ()
    """Their rows, once `nest` has put them here."""

    @property
    def key(self) -> Key:
        return self.path, self.session

    @property
    def origin(self) -> Origin:
        return Origin(Path(self.path), session=self.session)

    @property
    def at_least(self) -> bool:
        return self.cost is not None and bool(self.missing)


def nest(rows: Iterable[Row]) -> list[Row]:
    """The rows that are nobody's subagent, in the same order, each with its subagents oldest first.

    A subagent takes its session's project, since its own working folder is often a temporary one.
    """
    by_key = {row.key: row for row in rows}
    parents = _parents(by_key)
    children: dict[Key, list[Row]] = defaultdict(list)
    for key, parent in parents.items():
        children[parent].append(by_key[key])

    def with_subagents(row: Row) -> Row:
        if row.key not in children:
            return row._replace(subagents=()) if row.subagents else row
        oldest_first = sorted(children[row.key], key=lambda child: (child.date, child.path))
        adopted = (child._replace(project=row.project or child.project) for child in oldest_first)
        return row._replace(subagents=tuple(map(with_subagents, adopted)))

    return [with_subagents(row) for key, row in by_key.items() if key not in parents]


def descendants(row: Row) -> Iterator[Row]:
    for child in row.subagents:
        yield child
        yield from descendants(child)


def _parents(rows: dict[Key, Row]) -> dict[Key, Key]:
    """The oldest session that ran each subagent; failing that, the one whose folder of subagents it lies in."""
    parents: dict[Key, Key] = {}

    def adopt(child: Key, parent: Key) -> None:
        line = [parent]
        while line[-1] in parents:
            line.append(parents[line[-1]])
        if child in rows and child not in parents and child not in line and len(line) <= _DEEPEST:
            parents[child] = parent

    for row in sorted((row for row in rows.values() if row.spawned), key=lambda row: (row.date, row.calls)):
        for child in row.spawned:
            adopt(child, row.key)
    strays = {key: stem for key in rows if key not in parents and (stem := stem_above(key[0]))}
    owners = {recording_stem(key[0]): key for key in rows} if strays else {}
    for key, stem in strays.items():
        if stem in owners:
            adopt(key, owners[stem])
    return parents
