"""What is being compared, and keeping each entry's result up to date."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from PySide6.QtCore import QObject, Signal

from turnscope.analysis.compare import Run
from turnscope.errors import SpecError, StaleIndexError, TurnscopeError
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation import registry
from turnscope.simulation.setup import Endpoint
from turnscope.simulation.spec import Plan, parse
from turnscope.simulation.terms import RECORDED
from turnscope.text import first_line
from turnscope_viewer.document.document import Document
from turnscope_viewer.screens.compare import jobs
from turnscope_viewer.screens.compare.run_rows import Row
from turnscope_viewer.widgets.theme import theme

_LONGEST_TITLE = 60


@dataclass(eq=False)
class BoardEntry:
    """The recorded run, a strategy, or with an `origin` another recording."""

    series: int
    spec: str = RECORDED
    plan: Plan | None = None
    """The plan of the last spec that was valid."""
    origin: Origin | None = None
    name: str = ""
    """What the user saved it as."""
    result: jobs.Result | None = None
    due: bool = True
    agreed: Endpoint | None = None
    """The model that this very spec may ask, on this very session. Any change withdraws it."""

    @property
    def run(self) -> Run | None:
        return self.result.run if self.result else None

    @property
    def has_misses(self) -> bool:
        return bool(self.run and self.run.misses)

    @property
    def tone(self) -> str:
        return theme.series(self.series)

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if not self.origin:
            return self.plan.title if self.plan else "Strategy"
        timeline = self.run.timeline if self.run else None
        return first_line((timeline and timeline.log.info.title) or self.origin.path.name, _LONGEST_TITLE)


class Board(QObject):
    listed = Signal()
    """An entry came or went. `changed` follows."""
    changed = Signal()
    """A spec or a result changed, or a job began."""
    chose = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self.session: Session | None = None
        """The session that the results are for. While a file grows, it is replaced only once all results are in."""
        self.strategies = registry.available(document.setup.plugins)
        self.endpoint = document.setup.endpoint
        self.recorded = BoardEntry(series=0, plan=Plan(on_recorded=True, strategies=()))
        self.chosen = self.recorded
        self.entries = [self.recorded]
        self._awaiting: list[Callable[[], object]] = []

    @property
    def shown(self) -> list[BoardEntry]:
        """The entries of `rows`."""
        return [entry for entry in self.entries if entry.result]

    @property
    def rows(self) -> list[Row]:
        return [
            Row(entry.result.run, self.label(entry), entry.tone, entry.result.map, self.busy(entry))
            for entry in self.entries
            if entry.result
        ]

    @property
    def specs(self) -> list[str]:
        return [entry.spec for entry in self.entries[1:] if not entry.origin]

    def label(self, entry: BoardEntry) -> str:
        """The entry's title. If another has the same one, its file's name or its spec."""
        if entry is self.recorded:
            return self.document.title if any(other.origin for other in self.entries) else entry.title
        titles = [first_line(self.document.title, _LONGEST_TITLE), *(other.title for other in self.entries)]
        if titles.count(entry.title) == 1:
            return entry.title
        if origin := entry.origin:
            paths = {(other.origin or self.document.origin).path for other in self.entries}
            namesakes = sum(path.name == origin.path.name for path in paths)
            file = origin.path.name if namesakes == 1 else os.path.join(*origin.path.parts[-2:])
            return f"{file} ({origin.session})" if origin.session else file
        return entry.spec

    def busy(self, entry: BoardEntry) -> bool:
        return entry.due or self.document.jobs.running(entry)

    def add(self, spec: str, name: str = "", *, first: bool = False) -> BoardEntry:
        return self._added(self._insert(spec, name, first=first))

    def add_all(self, specs: list[str]) -> None:
        for spec in specs:
            self._insert(spec)
        self._added(self.entries[-1])

    def find(self, spec: str) -> BoardEntry | None:
        return next((entry for entry in self.entries if entry.spec == spec and not entry.origin), None)

    def add_recording(self, origin: Origin) -> BoardEntry:
        """Add a recording and return its entry. One that is already on the board keeps the entry that it has."""
        resolved = _resolved(origin)
        if self.document.shows(origin) or resolved == _resolved(self.document.origin):
            return self.recorded
        for entry in self.entries:
            if entry.origin and _resolved(entry.origin) == resolved:
                return entry
        self.entries.append(BoardEntry(self._free_series(), origin=origin))
        return self._added(self.entries[-1])

    def remove(self, entry: BoardEntry) -> None:
        self.document.jobs.cancel(entry)
        self.entries.remove(entry)
        if self.chosen is entry:
            self.chosen = self.recorded
        self.listed.emit()
        self.refresh(announce=True)

    def edit(self, entry: BoardEntry, spec: str) -> None:
        if spec.strip() != entry.spec:
            entry.name = ""
            entry.agreed = None
            self._parse(entry, spec)
            self.refresh(announce=True)

    def choose(self, entry: BoardEntry) -> None:
        if entry is not self.chosen:
            self.chosen = entry
            self.chose.emit()

    def agree(self, entry: BoardEntry, endpoint: Endpoint | None) -> None:
        """Run it again with this model, or with none."""
        entry.agreed = endpoint
        entry.due = True
        self.refresh()

    def set_endpoint(self, endpoint: Endpoint | None) -> None:
        self.endpoint = endpoint
        for entry in self.entries:
            if entry.agreed not in (None, endpoint):
                entry.agreed = None
                entry.due = True
        self.refresh(announce=True)

    def session_with(self, endpoint: Endpoint | None) -> Session:
        session = self.session or self.document.session
        same = session.setup.endpoint == endpoint
        return session if same else session.with_setup(replace(session.setup, endpoint=endpoint))

    def refresh(self, announce: bool = False) -> None:
        """Start what is due. The recorded run goes first, since it leaves the facts that all need in the index."""
        self._take_session()
        if self.session:
            for entry in self.entries:
                if entry.due and (self.recorded.result or entry is self.recorded):
                    self._start(entry)
                    announce = True
        if announce:
            self.changed.emit()
        while self._awaiting and not any(map(self.busy, self.entries)):
            self._awaiting.pop(0)()

    def when_idle(self, then: Callable[[], object]) -> None:
        """Call it once, as soon as every result is in."""
        self._awaiting.append(then)
        self.refresh()

    def _insert(self, spec: str, name: str = "", *, first: bool = False) -> BoardEntry:
        entry = BoardEntry(self._free_series(), name=name)
        self._parse(entry, spec)
        self.entries.insert(1 if first else len(self.specs) + 1, entry)
        return entry

    def _take_session(self) -> None:
        document = self.document
        old = self.session
        new = document.session
        if new is old or (document.loader.activity and not document.complete):
            return
        same_setup = old is not None and old.setup == new.setup
        if same_setup and any(document.jobs.running(entry) for entry in self.entries):
            return
        self.session = new
        for entry in self.entries:
            if not (entry.origin and same_setup):
                entry.due = True
            if not (old and same_setup and old.log.key == new.log.key):
                entry.agreed = None

    def _start(self, entry: BoardEntry) -> None:
        session = self.session_with(entry.agreed)

        def done(result: jobs.Result) -> None:
            if result.run.timeline and not entry.origin:
                result.run.timeline.log = session.log  # one copy serves all
            entry.result = result
            self.refresh(announce=True)

        def failed(error: Exception) -> None:
            done(self._failure(entry, error))
            if isinstance(error, StaleIndexError):
                self.document.jobs.failed.emit(error)

        entry.due = False
        job = (jobs.read, entry.origin, session.setup) if entry.origin else (jobs.simulate, session, entry.spec)
        self.document.jobs.run(entry, *job, on_done=done, on_error=failed)

    def _failure(self, entry: BoardEntry, error: Exception) -> jobs.Result:
        file = str((entry.origin or self.document.origin).path)
        return jobs.Result(Run(entry.spec, entry.title, file, error=str(error)))

    def _parse(self, entry: BoardEntry, spec: str) -> None:
        entry.spec = spec.strip()
        entry.due = False
        self.document.jobs.cancel(entry)
        try:
            plan = parse(spec, self.document.setup.plugins)
            if not plan.strategies:
                raise SpecError("The recorded run is already there. Add to it, as in recorded+mask.")
            entry.plan = plan
            entry.due = True
        except TurnscopeError as error:
            entry.result = self._failure(entry, error)

    def _free_series(self) -> int:
        taken = {entry.series for entry in self.entries}
        return next(number for number in count(1) if number not in taken)

    def _added(self, entry: BoardEntry) -> BoardEntry:
        self.listed.emit()
        self.refresh(announce=True)
        return entry


def _resolved(origin: Origin) -> Origin:
    return replace(origin, path=origin.path.resolve())
