"""`Advice`: the chosen setting in words, the same in the terminal and in the window."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from turnscope.analysis.advice.ranking import (
    DEFAULT_BUDGET,
    RECORDINGS_FOR_A_SIZE_LIMIT,
    RELIABLE_SAVING,
    Ranking,
    Setting,
)
from turnscope.analysis.advice.results import HOME_MADE
from turnscope.analysis.difference import FIXED_ACTIONS, signed_percent
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import money
from turnscope.text import plural

if TYPE_CHECKING:
    from turnscope.analysis.compare import Simulator

BUDGETS = (0.0, 1.0, 2.0, 5.0)
"""The allowances of extra calls with a miss, in percent of all calls, for which the JSON has the best setting."""
IN_SAMPLE = "In-sample: the setting was chosen on the one recording that it is scored on, so expect less elsewhere."
HARSH = (
    "Harsh assumptions give the low end of a saving: the agent re-reads three times as much, the request for a summary "
    "misses the cache, and more files are attached after it."
)
_WORTH_A_MENTION = 0.02
_ABOVE_THE_PEAK = "Above the peak"
_MOST_BLOCKS_FOR_SIZE_LIMITS = 5_000
"""In a longer log, simulating each cap and tail would take seconds. `tune` does it all the same."""


@dataclass(frozen=True)
class Advice:
    """For one agent, from one recording or many. `dataclasses.replace` gives it another budget at little cost."""

    ranking: Ranking
    budget: float = DEFAULT_BUDGET
    """Extra calls with a miss, in percent of all calls."""

    @property
    def agent(self) -> str:
        return ", ".join(dict.fromkeys(recording.agent for recording in self.ranking.recordings))

    @cached_property
    def recommended(self) -> Setting | None:
        """It may be `recorded`. None where no miss can be seen."""
        return self.ranking.best(self.budget)

    @property
    def setting(self) -> Setting | None:
        """What to change. None if nothing saves reliably, and `reason` says why."""
        best = self.recommended
        return best if best and best.spec != RECORDED else None

    @property
    def in_sample(self) -> bool:
        return len(self.ranking.recordings) == 1

    @cached_property
    def held_out(self) -> tuple[float, float] | None:
        return self.ranking.held_out(self.budget)

    @cached_property
    def curve(self) -> list[Setting]:
        """Cost against trigger, up to the first trigger that no recording reached. Empty if no trigger was swept."""
        names = [setting.option.curve for setting in [self.setting, *self.ranking.settings] if setting]
        curve = self.ranking.curve(next(filter(None, names), ""))
        reached = max(recording.trigger for recording in self.ranking.recordings)
        within = sum(setting.option.trigger <= reached for setting in curve)
        return curve[: within + 1]

    @property
    def listed(self) -> list[Setting]:
        """The settings worth a row, each once: `recorded`, each curve's round triggers that act, and the others."""
        ranking = self.ranking
        on_curves = [each for each in ranking.settings if each.option.curve and each.option.is_round]
        acting = [
            each for each in on_curves if each.compactions + each.clearings and each.cost != ranking.recorded.cost
        ]
        others = [each for each in ranking.settings if not each.option.curve and each.spec != RECORDED]
        return [ranking.recorded, *sorted(acting, key=lambda each: (each.option.curve, each.option.trigger)), *others]

    # Words

    @property
    def headline(self) -> str:
        if self.setting:
            return self.headline_of(self.setting)
        return "No reliable saving" if self.recommended and self.has_settings else "No advice"

    @property
    def has_settings(self) -> bool:
        """Whether any setting was tried."""
        return len(self.ranking.settings) > 1

    @property
    def reason(self) -> str:
        """What follows the headline."""
        ranking = self.ranking
        if self.setting:
            return self.price_of(self.setting)
        if not ranking.calls:
            return "The recording has no calls."
        if not self.has_settings and not any(recording.agent_has_settings for recording in ranking.recordings):
            return "Turnscope knows no setting that changes what this agent sends. You can still compare strategies."
        if not ranking.can_see_misses:
            return (
                "No tool call was found that reuses something read earlier, so no miss can be seen "
                "and the harm of a shorter context cannot be measured."
            )
        if not self.has_settings:
            whose = "that your agent could use" if self.agent == HOME_MADE else f"of {self.agent}"
            return f"None of the settings {whose} that Turnscope knows would have changed what was sent."
        if not any(setting.saving > 0 for setting in ranking.settings):
            return "No setting that was tried costs less than what was recorded."
        if self._unproven_limit:
            return (
                "Only a cap or a kept tail would have saved. That can rest on a few results, so it is advised once it "
                f"saves on {RECORDINGS_FOR_A_SIZE_LIMIT} recordings."
            )
        if held_back := self._above_unknown_limit:
            return (
                f"“{held_back.option.change}” would save, but sends more than the recording ever did, and no limit is "
                "known. Set the limit to have it considered."
            )
        bar = "saves anything" if ranking.named else f"saves {RELIABLE_SAVING * 100:.0f} % or more"
        reason = f"No setting that was tried {bar} under harsh assumptions about re-reading"
        if ranking.recorded.calls_with_miss:
            return f"{reason}, unless it hides too much that the agent went on to use."
        return f"{reason}."

    @property
    def _saving_reliably(self) -> list[Setting]:
        """Within the allowance for misses, whatever else keeps them from being advised. The surest comes first."""
        saving = [each for each in self.ranking.settings if each.harsh_saving >= RELIABLE_SAVING]
        return sorted(filter(self._is_within_budget, saving), key=lambda setting: -setting.harsh_saving)

    def _is_within_budget(self, setting: Setting) -> bool:
        return setting.extra_share * 100 <= self.budget + 1e-9

    @property
    def _unproven_limit(self) -> Setting | None:
        limits = (each for each in self._saving_reliably if each.option.is_size_limit)
        return None if self.setting and self.setting.option.is_size_limit else next(limits, None)

    @property
    def _above_unknown_limit(self) -> Setting | None:
        return next((each for each in self._saving_reliably if self.role_of(each) == _ABOVE_THE_PEAK), None)

    def _with_unit(self, cost: float) -> str:
        """For a sentence, where "12k" alone would not say of what."""
        unit = self.ranking.cost_unit
        return money(cost, unit) if unit == "usd" else f"{money(cost, unit)} {unit.removeprefix('input ')}"

    def headline_of(self, setting: Setting) -> str:
        unit = self.ranking.cost_unit
        cost = self._with_unit(setting.cost)
        recorded = money(self.ranking.recorded.cost, unit)
        headline = f"{setting.option.change}: about {cost} of input in place of {recorded}"
        if any(recording.assumes_ideal_cache for recording in self.ranking.recordings):
            return f"{headline}, with an ideal cache"
        return headline

    def price_of(self, setting: Setting) -> str:
        """The saving as a range, and what it is paid for with."""
        recorded = self.ranking.recorded
        sentences = [f"{saving_words(setting)}."]
        if setting.compactions > recorded.compactions:
            sentences.append(
                f"{plural(setting.compactions, 'compaction')} in place of {recorded.compactions:,}, "
                "so more instructions may be forgotten."
            )
        elif setting.clearings > recorded.clearings:
            sentences.append(f"It clears or shortens text at {plural(setting.clearings, 'call')}.")
        else:
            sentences.append("No more compactions than recorded.")
        if setting.extra_misses > 0:
            sentences.append(f"{plural(setting.extra_misses, 'more call')} with a miss.")
        return " ".join(sentences)

    def role_of(self, setting: Setting) -> str:
        """What sets a row apart, if anything."""
        if setting == self.setting:
            return "Advised"
        if not setting.option.deployable:
            return "Reference only"
        if setting.calls_over_limit <= self.ranking.recorded.calls_over_limit:
            return ""
        no_limit_is_known = all(recording.limit_is_peak for recording in self.ranking.recordings)
        return _ABOVE_THE_PEAK if no_limit_is_known else "Over the limit"

    @property
    def checks(self) -> list[str]:
        """How the advised setting holds up over several recordings."""
        if not (self.setting and self.held_out):
            return []
        worst = self.setting.least_saving
        return [
            f"Worst recording: {cost_change(worst.saving)}, {os.path.basename(worst.file)}.",
            f"With each recording under what the others advise: {cost_change(self.held_out[0])}.",
        ]

    @property
    def aside(self) -> str:
        """A cheaper cache lifetime or pruning, and a cap or a tail that saves, where those are not the advice."""
        ranking = self.ranking
        if ranking.named:
            return ""
        additions = (
            each
            for each in ranking.settings
            if each.spec.startswith(f"{RECORDED}+")
            and not each.option.is_size_limit
            and each != self.setting
            and each.harsh_saving >= _WORTH_A_MENTION
            and self._is_within_budget(each)
        )
        options = []
        for setting in filter(None, [next(additions, None), self._unproven_limit]):
            saved = self._with_unit(ranking.recorded.cost - setting.cost)
            change = setting.option.change
            options.append(f"{change[0].lower()}{change[1:]}, which alone would have saved about {saved}")
        return f"Also worth trying: {'; or '.join(options)}." if options else ""

    @property
    def notes(self) -> list[str]:
        ranking = self.ranking
        notes = []
        if self.setting:
            if self.in_sample:
                notes.append(IN_SAMPLE)
            if not self.setting.option.snippet:
                notes.append("No agent has this as a setting: it needs code of your own.")
            notes += ranking.shared_notes(self.setting)
            if ranking.difference(self.setting).tie:
                notes.append("Its saving is smaller than the cost model's error: it is a tie with what was recorded.")
        if peaks := sum(recording.limit_is_peak for recording in ranking.recordings):
            which = "" if self.in_sample else f" for {plural(peaks, 'recording')}"
            notes.append(f"No limit is known{which}, so the peak is taken as the limit.")
        if unread := sum(recording.unread_lines for recording in ranking.recordings):
            notes.append(f"{plural(unread, 'line')} could not be read, so calls may be missing.")
        if unpriced := sum(recording.unpriced_calls for recording in ranking.recordings):
            notes.append(f"The costs are at least these: there is no price for {plural(unpriced, 'call')}.")
        if ranking.cost_unit != "usd":
            cause = "The recording has no prices" if self.in_sample else "Not every recording has prices"
            notes.append(f"{cause}, so cost is in units of uncached {ranking.cost_unit}.")
        return [*notes, HARSH, "Costs are modelled, for input only. No model was asked.", FIXED_ACTIONS]

    def as_json(self) -> dict[str, Any]:
        ranking = self.ranking
        best = self.recommended
        held_out = self.held_out
        return {
            "agent": self.agent,
            "advice": self._snippet_json(),
            "reason": self.reason,
            "recommended": best.spec if best else None,
            "recommendation": best.as_json() if best else None,
            "extra_misses": self.budget,
            "in_sample": self.in_sample,
            "held_out": {"saving": held_out[0], "extra_share": held_out[1]} if held_out else None,
            "best": {f"{at:g}": found.as_json() if (found := ranking.best(at)) else None for at in BUDGETS},
            "front": [setting.as_json() for setting in ranking.front],
            "settings": [setting.as_json() for setting in ranking.settings],
            "recordings": [recording.name for recording in ranking.recordings],
            "calls": ranking.calls,
            "cost_unit": ranking.cost_unit,
            "failed": [{"spec": spec, "error": error} for spec, error in ranking.failed.items()],
            "notes": self.notes,
        }

    def _snippet_json(self) -> dict[str, Any] | None:
        setting = self.setting
        if not (setting and setting.option.snippet):
            return None
        return {
            **setting.option.snippet._asdict(),
            "saving": list(setting.saving_range),
            "spec": setting.spec,
            "more_compactions": setting.compactions - self.ranking.recorded.compactions,
        }


def cost_change(saving: float) -> str:
    """A saving of a fifth is "-20 %"."""
    return signed_percent(-saving)


def saving_words(setting: Setting) -> str:
    low, high = (round(share * 100) for share in setting.saving_range)
    if low < 0 < high:
        return f"Anything from {high} % less input cost to {-low} % more"
    verb, least, most = ("Saves", low, high) if high > 0 else ("Adds", -high, -low)
    if most == 0:
        return "Costs the same"
    amount = f"about {most} %" if least == most else f"{least} to {most} %"
    return f"{verb} {amount} {'of' if high > 0 else 'to'} input cost"


def advice_for(session: "Simulator") -> Advice:
    from turnscope.analysis.advice.trials import try_settings  # slow to import, and only a worker needs it

    origin = session.log.origin
    tries_size_limits = len(session.log.blocks) <= _MOST_BLOCKS_FOR_SIZE_LIMITS
    return Advice(Ranking([try_settings(session, str(origin.path) if origin else "", size_limits=tries_size_limits)]))
