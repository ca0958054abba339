"""Runs side by side: a recording and its simulations, or several recordings, each with its scores."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from turnscope.analysis.bill.summary import dollars
from turnscope.analysis.cost import Cost, model_error, reported_cost
from turnscope.analysis.difference import ASSUMED_ERROR, FIXED_ACTIONS, Difference, miss_range
from turnscope.analysis.input_cost import cost_model
from turnscope.analysis.instructions.follow import held_under
from turnscope.analysis.instructions.report import Held
from turnscope.analysis.misses import Misses, find_misses
from turnscope.errors import StaleIndexError, TurnscopeError
from turnscope.facts.uses import facts_of
from turnscope.gc_pause import without_collection
from turnscope.model.log import Log
from turnscope.model.timeline import Timeline
from turnscope.simulation.setup import Setup
from turnscope.simulation.simulate import working_limit
from turnscope.simulation.spec import parse
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import CostUnit, Rates, money
from turnscope.text import plural, short_number

DEFAULT_SPECS = ("window(blocks=30)", "actx")
REFERENCE = "A reference that knows the future: it cannot be deployed."
WHAT_A_MISS_IS = "A miss is a tool call that uses a name, or edits a line, which its context no longer held."
OTHER_WORK = "Each recording did its own work, so one that costs less than the first is no saving."
NO_EFFECT = "no effect"


class Simulator(Protocol):
    """What a comparison needs of a `Session`."""

    log: Log
    setup: Setup

    @property
    def recorded(self) -> Timeline: ...

    def simulate(self, spec: str) -> Timeline: ...


class Scores(NamedTuple):
    """Sizes are in the log's unit: characters, for Ax."""

    peak_tokens: int
    tokens_sent: int
    cache_share: float
    cost: float
    compactions: int
    calls_over_limit: int
    calls_with_miss: tuple[int, int]
    clearings: int
    calls: int
    rereading_cost: float = 0.0
    """The part of `cost` that is for reading again what a simulation hid."""
    summary_cost: float = 0.0
    """The part of `cost` that is for the requests that write summaries."""


@dataclass(frozen=True, eq=False)
class Run:
    """One row of a comparison. It pickles cheaply. With an `error` it has no timeline and no figures."""

    name: str
    """Its spec, or `recorded`."""
    title: str
    file: str = ""
    deployable: bool = True
    timeline: Timeline | None = None
    scores: Scores | None = None
    cost: Cost | None = None
    misses: Misses | None = None
    error: str = ""
    reported_cost: float | None = None
    model_error: float | None = None
    """For a recorded run: by what share the modelled cost exceeds `reported_cost`."""
    has_facts: bool = True
    """False if no tool call uses a fact, so that no miss can be seen."""
    unchanged: bool = False
    """Its strategies changed nothing. The notes say why."""
    assumes_summaries: bool = False
    """Its summaries are opaque blocks of an assumed size."""
    held: Held | None = None
    """How many of the user's instructions its context still holds at the end."""
    session: str | None = None
    """Which of its file's sessions it is of, where there are several."""

    @property
    def lacks_model(self) -> bool:
        """Whether it would have asked a model, had one been set."""
        return self.timeline is not None and any(use.model is None for use in self.timeline.model_uses)

    @property
    def recorded(self) -> bool:
        return self.name == RECORDED

    @property
    def notes(self) -> list[str]:
        if self.timeline is None:
            return []
        notes = [*self.timeline.notes] if self.deployable else [REFERENCE, *self.timeline.notes]
        if failures := self.timeline.failures:
            notes.append(f"{plural(len(failures), 'compaction')} failed, the first with: {failures[0].error}")
        return notes


def score(session: Simulator, timeline: Timeline, title: str = "", deployable: bool = True) -> Run:
    """The run of a timeline that is already there."""
    recorded = session.recorded
    setup = session.setup
    sizes = timeline.sizes[:-1]
    cost = cost_model(recorded, setup).of(timeline)
    misses = find_misses(timeline)
    limits = timeline.limits if timeline.limit else working_limit(recorded).size
    scores = Scores(
        peak_tokens=timeline.peak,
        tokens_sent=int(sizes.sum()),
        cache_share=cost.cache_share,
        cost=cost.total,
        compactions=len(timeline.compactions),
        calls_over_limit=int((sizes > limits).sum()),
        calls_with_miss=misses.calls_with_miss,
        clearings=len(timeline.clearings),
        calls=timeline.calls,
        rereading_cost=cost.rereading,
        summary_cost=cost.model_calls,
    )
    reported = None if timeline.simulated else reported_cost(recorded, setup.prices)
    acted = timeline.cache_lifetime or any(change.basis == "simulated" for change in timeline.changes)
    return Run(
        name=timeline.name,
        title=title or timeline.name,
        file=_file(session),
        session=timeline.log.session_id if len(timeline.log.sessions) > 1 else None,
        deployable=deployable,
        timeline=timeline,
        scores=scores,
        cost=cost,
        misses=misses,
        reported_cost=None if reported is None else float(np.nansum(reported)),
        model_error=model_error(cost, reported),
        has_facts=bool(facts_of(timeline.log).names),
        unchanged=timeline.simulated and not acted,
        assumes_summaries=any(block.kind == "summary" and block.opaque for block in timeline.own_blocks),
    )


def run(session: Simulator, spec: str = RECORDED, *, with_instructions: bool = True) -> Run:
    """Simulate and score; fit to be a job. A spec that is bad, or a strategy that raises, gives a run with an error."""
    title = spec
    try:
        plan = parse(spec, session.setup.plugins)
        title = plan.title
        with without_collection():
            timeline = session.simulate(spec) if plan.strategies else session.recorded
            scored = score(session, timeline, title, all(strategy.deployable for strategy in plan.strategies))
            return replace(scored, held=held_under(timeline, session.recorded)) if with_instructions else scored
    except StaleIndexError:
        raise
    except Exception as error:  # a plugin can also fail late, by leaving a context that makes no sense
        message = str(error) if isinstance(error, TurnscopeError) else f"{type(error).__name__}: {error}"
        return Run(spec.strip(), title, _file(session), error=message)


def compare(sessions: Sequence[Simulator], specs: Iterable[str] = ()) -> "Comparison":
    """Each recording as it ran, then under each spec."""
    names = list(dict.fromkeys([RECORDED, *map(str.strip, specs)]))
    return Comparison([run(session, name) for session in sessions for name in names])


def _file(session: Simulator) -> str:
    return str(session.log.origin.path) if session.log.origin else ""


def _rereading(scores: Scores, unit: CostUnit) -> str:
    """With as many decimals as the cost that it is a part of."""
    if not scores.rereading_cost:
        return ""
    return dollars(scores.rereading_cost, beside=scores.cost) if unit == "usd" else money(scores.rereading_cost, unit)


@dataclass(frozen=True)
class Comparison:
    """Each recording's recorded run comes before its simulations."""

    runs: Sequence[Run]

    @property
    def recordings(self) -> list[Run]:
        return [run for run in self.runs if run.recorded]

    def baseline(self, run: Run) -> Run | None:
        """A simulation is held against its recording, and a recording against the first."""
        candidates = self.recordings
        if not run.recorded:
            same_file = [other for other in candidates if other.file == run.file]
            same_session = [other for other in same_file if other.session == run.session]
            candidates = same_session or same_file
        found = next(iter(candidates), None)
        return None if found is run else found

    def difference(self, run: Run) -> Difference | None:
        base = self.baseline(run)
        if not (base and base.cost and run.cost and base.cost.total and base.cost.unit == run.cost.unit):
            return None
        errors = [abs(each.model_error) for each in (base, run) if each.model_error is not None]
        if run.assumes_summaries:
            errors.append(ASSUMED_ERROR)
        share = run.cost.total / base.cost.total - 1
        if run.unchanged:  # it only lacks the recorded edits, which is no merit of its strategies
            share = max(share, 0.0)
        tie = abs(share) <= max(errors, default=ASSUMED_ERROR) + 1e-9
        return Difference(share, tie, same_work=not run.recorded)

    def label(self, run: Run) -> str:
        """Its name, with its file's where there are several."""
        if len(self.recordings) < 2:
            return run.name
        file = self.file_label(run.file)
        if len({other.session for other in self.recordings if other.file == run.file}) > 1:
            file = f"{file} ({run.session})"
        return file if run.recorded else f"{file}: {run.name}"

    def file_label(self, file: str) -> str:
        """Without the folders that all the files share."""
        folders = [os.path.dirname(run.file) for run in self.runs if run.file]
        return os.path.relpath(file, os.path.commonpath(folders)) if file else ""

    @property
    def headers(self) -> list[str]:
        """The scoreboard's column titles. `cells` gives a row."""
        units = {run.timeline.log.info.unit for run in self.runs if run.timeline}
        if units == {"chars"}:
            sent = "Chars sent"
        elif "chars" in units:
            sent = "Sent"
        else:
            sent = "Tokens sent"
        against = "Cost ratio" if len(self.recordings) == len(self.runs) > 1 else "vs recorded"
        cost = cost_title({run.cost.unit for run in self.runs if run.cost})
        headers = ["Peak", sent, "From cache", cost, "Re-reading", against, "Compactions", "Over limit"]
        headers.append("Calls with a miss")
        if self._has_instructions:
            headers.append("Instructions held")
        return headers

    @property
    def _has_instructions(self) -> bool:
        return any(run.held and run.held.total for run in self.runs)

    def cells(self, run: Run) -> list[str]:
        if not (run.scores and run.cost):
            return ["failed", *("" for _ in self.headers[1:])]
        scores = run.scores
        edits = [f"{scores.compactions:,}"] if scores.compactions or not scores.clearings else []
        if scores.clearings:
            edits.append(plural(scores.clearings, "clearing"))
        at_least = "≥ " if run.cost.lacks_prices else ""
        cells = [
            short_number(scores.peak_tokens),
            short_number(scores.tokens_sent),
            f"{scores.cache_share * 100:.0f} %",
            at_least + money(scores.cost, run.cost.unit),
            _rereading(scores, run.cost.unit),
            NO_EFFECT if self._is_cheaper_by_doing_nothing(run) else str(self.difference(run) or ""),
            " + ".join(edits),
            f"{scores.calls_over_limit:,}",
            miss_range(scores.calls_with_miss),
        ]
        if self._has_instructions:
            held = run.held
            cells.append(f"{miss_range((held.low, held.high))} of {held.total:,}" if held and held.total else "")
        return cells

    @property
    def notes(self) -> list[str]:
        """What a reader of these figures must know, besides each run's own notes."""
        labels_by_note: dict[str, list[str]] = {}
        for run in self.recordings:
            for note in recording_notes(run):
                labels_by_note.setdefault(note, []).append(self.label(run))
        notes = []
        for note, labels in labels_by_note.items():
            holds_for_all = len(labels) == len(self.recordings)
            notes.append(note if holds_for_all else f"{', '.join(labels)}: {note}")
        if any(run.assumes_summaries for run in self.runs):
            notes.append(f"With assumed summaries, a difference under {ASSUMED_ERROR * 100:.0f} % is a tie too.")
        if len(self.recordings) > 1:
            notes.append(OTHER_WORK)
        if any(run.scores and run.scores.calls_with_miss[1] for run in self.runs):
            notes.append(WHAT_A_MISS_IS)
        if any(run.scores and len(set(run.scores.calls_with_miss)) > 1 for run in self.runs):
            notes.append("A range of misses runs from opaque summaries that keep every fact to ones that keep none.")
        if any(self._is_cheaper_by_doing_nothing(run) for run in self.runs):
            notes.append(
                f"A run with {NO_EFFECT} is cheaper only because it leaves out the agent's own compactions and edits. "
                "That is not counted as a saving."
            )
        if any(run.scores and run.scores.rereading_cost for run in self.runs):
            notes.append("Re-reading is the part of the input cost that pays for fetching again what a strategy hid.")
        if len(self.recordings) < len(self.runs):
            notes.append(FIXED_ACTIONS)
        return notes

    def _is_cheaper_by_doing_nothing(self, run: Run) -> bool:
        if not run.unchanged:
            return False
        base = self.baseline(run)
        return bool(base and base.cost and run.cost and run.cost.total < base.cost.total * (1 - 1e-6))

    def as_json(self) -> dict[str, Any]:
        return {"runs": [self._run_json(run) for run in self.runs], "notes": self.notes}

    def _run_json(self, run: Run) -> dict[str, Any]:
        timeline = run.timeline
        difference = self.difference(run)
        limit = working_limit(timeline) if timeline else None
        return {
            "name": run.name,
            **(run.scores._asdict() if run.scores else dict.fromkeys(Scores._fields)),
            **({"reported_cost": run.reported_cost, "cost_error": run.model_error} if run.recorded else {}),
            "instructions": run.held.total if run.held else None,
            "instructions_held": [run.held.low, run.held.high] if run.held else None,
            "cost_unit": run.cost.unit if run.cost else None,
            "cost_change": difference.share if difference else None,
            "tie": difference.tie if difference else None,
            "unit": timeline.log.info.unit if timeline else None,
            "basis": timeline.basis(1) if timeline else None,
            "limit": limit.size if limit else None,
            "limit_source": limit.source if limit else None,
            "file": run.file,
            "label": self.label(run),
            "deployable": run.deployable,
            "notes": run.notes,
            "error": run.error or None,
        }


def cost_title(units: set[CostUnit]) -> str:
    """Dollars show their unit. Any other cost needs it in its title."""
    if units == {"input tokens"}:
        return "Input cost (tokens)"
    return "Input cost (chars)" if units == {"input chars"} else "Input cost"


def cost_note(unit: CostUnit, source: str) -> str:
    if unit == "usd":
        return f"Cost is modelled, for input only, at {source}."
    return f"Cost is modelled, in uncached {unit} (a cached one counts {Rates().cached:g}), since {source}."


def recording_notes(recorded: Run) -> list[str]:
    timeline = recorded.timeline
    cost = recorded.cost
    if not (timeline and cost):
        return []
    unit = timeline.log.info.unit
    limit = working_limit(timeline)
    if not timeline.calls:
        return ["The recording has no calls, so there is nothing to score."]
    notes = [f"Recorded sizes are {timeline.basis(1)}, in {unit}.", cost_note(cost.unit, cost.source)]
    if recorded.model_error is None or recorded.reported_cost is None:
        notes.append(
            "The recording reports no use of a cache, so an ideal one is assumed; "
            f"a difference under {ASSUMED_ERROR * 100:.0f} % is a tie."
        )
    else:
        scaled = "Every run is scaled so that the recorded one costs what its bill says. " if cost.scale else ""
        notes.append(
            f"{scaled}The model by itself is {abs(recorded.model_error) * 100:.1f} % off the reported usage, "
            "so a smaller difference is a tie."
        )
    if unbilled := sum(call.inherited or bool(call.error and call.prompt is None) for call in timeline.log.calls):
        notes.append(
            f"What was sent includes {plural(unbilled, 'failed or inherited call')}, which the bill leaves out."
        )
    if any(compaction.summary for compaction in timeline.compactions):
        notes.append("Input cost also holds an estimate for the requests that write summaries, recorded or simulated.")
    if not recorded.has_facts:
        notes.append(
            "No recorded tool call uses a fact from an earlier text, so no miss can be seen, whatever was lost."
        )
    if limit.source == "peak":
        notes.append(f"No limit is known, so the recording's peak of {limit.size:,} {unit} is taken as the limit.")
    return notes
