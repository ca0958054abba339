"""Each setting added up over some recordings, and the rule that chooses one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from turnscope.analysis.advice.results import Option, Recording, Trial
from turnscope.analysis.difference import ASSUMED_ERROR, Difference
from turnscope.model.timeline import Floats
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import CostUnit

DEFAULT_BUDGET = 1.0
"""Extra calls with a miss, in percent of all calls."""
RELIABLE_SAVING = 0.05
"""A setting must save this share even under harsh assumptions."""
NEARBY = 0.12
"""Triggers within this share of each other are averaged, since where a compaction happens to fall is luck."""
FLAT = 0.02
"""Settings whose harsh saving is within this of the best are as good as it."""
RECORDINGS_FOR_A_SIZE_LIMIT = 3
"""A cap or a tail must save reliably on this many recordings, each by itself."""


class Outcome(NamedTuple):
    """A setting against what was recorded, on one recording."""

    file: str
    saving: float
    extra_misses: int
    extra_share: float


class Setting(NamedTuple):
    """One option, added up over the recordings. Shares are of 1."""

    option: Option
    cost: float
    saving: float
    harsh_saving: float
    compactions: int
    clearings: int
    calls_with_miss: tuple[int, int] | None
    extra_misses: int
    """More calls with a miss than recorded, high end against high end. 0 where they are not counted."""
    extra_share: float
    calls_over_limit: int
    least_saving: Outcome
    most_misses: Outcome

    @property
    def spec(self) -> str:
        return self.option.spec

    @property
    def saving_range(self) -> tuple[float, float]:
        return min(self.harsh_saving, self.saving), max(self.harsh_saving, self.saving)

    def as_json(self) -> dict[str, Any]:
        figures = {
            key: value._asdict() if isinstance(value, Outcome) else value for key, value in self._asdict().items()
        }
        del figures["option"]
        if self.calls_with_miss is None:
            figures |= {"extra_misses": None, "extra_share": None, "most_misses": None}
        option = self.option
        return {"spec": option.spec, "trigger": option.trigger or None, "deployable": option.deployable, **figures}


class _Table(NamedTuple):
    """Each array has a row for each option, `recorded` first, and a column for each recording; or only their sum."""

    cost: Floats
    harsh_cost: Floats
    edits: Floats
    """Compactions and clearings."""
    calls_over_limit: Floats
    extra_misses: Floats
    calls: Floats
    reliable: Floats
    """1 for a recording on which it saves `RELIABLE_SAVING` under harsh assumptions."""


class Ranking:
    """With `named`, the user chose the settings, and the cheapest wins. Otherwise the gentlest of the best does."""

    def __init__(self, recordings: Sequence[Recording], *, named: bool = False) -> None:
        self.recordings = recordings
        self.named = named
        self.calls = sum(recording.calls for recording in recordings)
        mixed_units = len({recording.cost_unit for recording in recordings}) > 1
        self.cost_unit: CostUnit = "input tokens" if mixed_units else recordings[0].cost_unit
        self._weights = np.array([1 / (each.input_price or 1) if mixed_units else 1 for each in recordings])

        self.failed: dict[str, str] = {}
        """The specs that failed on some recording, and so are not ranked."""
        options: dict[str, Option] = {}
        # A snippet may depend on the model, so the costliest recording gives it.
        for recording in sorted(recordings, key=lambda each: -each.trials[RECORDED].cost / (each.input_price or 1)):
            for spec, trial in recording.trials.items():
                options.setdefault(spec, trial.option)
                if trial.error:
                    self.failed[spec] = f"{recording.name}: {trial.error}"
        self._options = [option for spec, option in options.items() if spec not in self.failed]
        # A sweep leaves out what cannot act on a recording, such as a trigger over its window.
        self._trials = [
            [each.trials.get(option.spec) or each.trials[RECORDED] for each in recordings] for option in self._options
        ]
        self._table = self._tabulate()
        self._totals = _Table(*(figure.sum(axis=1) for figure in self._table))
        names = np.array([option.curve for option in self._options])
        rows_by_curve = (np.flatnonzero(names == name) for name in set(names.tolist()) - {""})
        self._curves = [rows for rows in rows_by_curve if len(rows) > 1]
        self._neighbours = self._find_neighbours()
        self._by_row = [self._setting(row) for row in range(len(self._options))]
        self.recorded = self._by_row[0]
        self.settings = sorted(self._by_row, key=lambda each: (each.cost, each.extra_misses, each.spec != RECORDED))
        """Cheapest first. Of equals, the one with fewer misses, then `recorded`, comes first."""

    @property
    def can_see_misses(self) -> bool:
        return any(recording.has_facts for recording in self.recordings)

    def best(self, budget: float = DEFAULT_BUDGET) -> Setting | None:
        """With at most `budget` percent of all calls more with a miss. `recorded` if no setting saves reliably."""
        return self._by_row[self._choose(self._totals, budget)] if self.can_see_misses else None

    def held_out(self, budget: float = DEFAULT_BUDGET) -> tuple[float, float] | None:
        """The saving and the share of extra misses when each recording runs what the others recommend."""
        if len(self.recordings) == 1 or not self.can_see_misses:
            return None
        cost = 0.0
        extra_misses = 0.0
        for column in range(len(self.recordings)):
            others = _Table(*(total - each[:, column] for total, each in zip(self._totals, self._table, strict=True)))
            row = self._choose(others, budget)
            cost += self._table.cost[row, column]
            extra_misses += self._table.extra_misses[row, column]
        return _saving(cost, self.recorded.cost), float(extra_misses / self.calls)

    @property
    def front(self) -> list[Setting]:
        """The Pareto front of cost against misses, among the settings whose misses are counted. Cheapest first."""
        front: list[Setting] = []
        for setting in self.settings:
            fits = setting.option.deployable and setting.calls_over_limit <= self.recorded.calls_over_limit
            counted = setting.calls_with_miss is not None
            if fits and counted and (not front or setting.extra_misses < front[-1].extra_misses):
                front.append(setting)
        return front

    def curve(self, name: str) -> list[Setting]:
        """The settings that differ only in their trigger, lowest first."""
        row = [setting for setting in self._by_row if name and setting.option.curve == name]
        return sorted(row, key=lambda setting: setting.option.trigger)

    def difference(self, setting: Setting) -> Difference:
        """A tie if it is within the cost model's mean error on these recordings."""
        errors = [ASSUMED_ERROR if each.model_error is None else abs(each.model_error) for each in self.recordings]
        error = sum(errors) / len(errors)
        if any(trial.assumes_summaries for trial in self._trials[self._by_row.index(setting)]):
            error = max(error, ASSUMED_ERROR)
        return Difference(-setting.saving, tie=abs(setting.saving) <= error)

    def shared_notes(self, setting: Setting) -> list[str]:
        trials = self._trials[self._by_row.index(setting)]
        return sorted(set.intersection(*(set(trial.notes) for trial in trials)))

    def _choose(self, totals: _Table, budget: float) -> int:
        """The row of the setting to recommend."""
        if not totals.harsh_cost[0]:
            return 0
        harsh_saving = 1 - totals.harsh_cost / totals.harsh_cost[0]
        allowed = np.array([option.deployable and option.is_round for option in self._options])
        allowed &= totals.calls_over_limit <= totals.calls_over_limit[0]
        allowed &= totals.extra_misses * 100 <= budget * totals.calls + 1e-9
        allowed &= totals.cost < totals.cost[0]
        if self.named:
            rows = np.flatnonzero(allowed & (harsh_saving > 0)).tolist()
            return min(rows, key=lambda row: totals.cost[row], default=0)
        is_size_limit = np.array([option.is_size_limit for option in self._options])
        allowed &= ~is_size_limit | (totals.reliable >= RECORDINGS_FOR_A_SIZE_LIMIT)
        for curve in self._curves:  # the minimum is where the model's errors happen to help most
            allowed[curve[totals.cost[curve].argmin()]] = False
        reliable_saving = np.minimum(harsh_saving, self._neighbours @ harsh_saving)
        allowed &= reliable_saving >= RELIABLE_SAVING
        flat_part = np.flatnonzero(allowed & (reliable_saving >= reliable_saving[allowed].max(initial=0) - FLAT))

        def severity(row: int) -> tuple[float, int, int]:
            return totals.edits[row], -self._options[row].trigger, -self._options[row].size_limit

        return min(flat_part.tolist(), key=severity, default=0)

    def _find_neighbours(self) -> Floats:
        """A matrix that averages each setting with those at nearby triggers."""
        curves = np.array([option.curve for option in self._options])
        triggers = np.array([option.trigger for option in self._options])
        near = np.abs(triggers - triggers[:, None]) <= NEARBY * triggers[:, None]
        together = (near & (curves == curves[:, None]) & (curves != "")) | np.eye(len(curves), dtype=np.bool_)
        averaging: Floats = together / together.sum(axis=1, keepdims=True)
        return averaging

    def _tabulate(self) -> _Table:
        def figures(trial: Trial, recording: Recording) -> tuple[float, ...]:
            ours = trial.calls_with_miss
            recorded = recording.trials[RECORDED]
            theirs = recorded.calls_with_miss
            extra_misses = ours[1] - theirs[1] if ours and theirs else 0
            edits = trial.compactions + trial.clearings
            reliable = _saving(trial.harsh_cost, recorded.harsh_cost) >= RELIABLE_SAVING
            return trial.cost, trial.harsh_cost, edits, trial.calls_over_limit, extra_misses, recording.calls, reliable

        cells = np.array([list(map(figures, row, self.recordings)) for row in self._trials], np.float64)
        table = _Table(*cells.transpose(2, 0, 1))
        return table._replace(cost=table.cost * self._weights, harsh_cost=table.harsh_cost * self._weights)

    def _setting(self, row: int) -> Setting:
        table = self._table
        totals = self._totals
        trials = self._trials[row]
        outcomes = [
            Outcome(each.name, _saving(cost, recorded), int(extra), float(extra / max(each.calls, 1)))
            for each, cost, recorded, extra in zip(
                self.recordings, table.cost[row], table.cost[0], table.extra_misses[row], strict=True
            )
        ]
        misses = [trial.calls_with_miss for trial in trials if trial.calls_with_miss]
        all_counted = len(misses) == len(trials)
        return Setting(
            option=self._options[row],
            cost=float(totals.cost[row]),
            saving=_saving(totals.cost[row], totals.cost[0]),
            harsh_saving=_saving(totals.harsh_cost[row], totals.harsh_cost[0]),
            compactions=sum(trial.compactions for trial in trials),
            clearings=sum(trial.clearings for trial in trials),
            calls_with_miss=(sum(low for low, _ in misses), sum(high for _, high in misses)) if all_counted else None,
            extra_misses=int(totals.extra_misses[row]),
            extra_share=float(totals.extra_misses[row] / max(self.calls, 1)),
            calls_over_limit=int(totals.calls_over_limit[row]),
            least_saving=min(outcomes, key=lambda outcome: outcome.saving),
            most_misses=max(outcomes, key=lambda outcome: outcome.extra_share),
        )


def _saving(cost: float, recorded: float) -> float:
    return float(1 - cost / recorded) if recorded else 0.0
