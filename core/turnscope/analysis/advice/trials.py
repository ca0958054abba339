"""Settings tried on one recording."""

import math
from collections.abc import Iterator, Sequence

from turnscope import jobs
from turnscope.analysis.advice.results import HOME_MADE, Option, Recording, Trial
from turnscope.analysis.advice.size_sweep import SizeSweep, SizeTrial
from turnscope.analysis.advice.trigger_sweep import TriggerSweep
from turnscope.analysis.cache_rules import last_provider
from turnscope.analysis.compare import Simulator, run
from turnscope.analysis.cost import Cost, CostModel, model_error, reported_cost
from turnscope.analysis.input_cost import cost_model
from turnscope.analysis.misses import find_misses
from turnscope.facts.uses import has_facts
from turnscope.model.timeline import Timeline
from turnscope.profiles.agent import Agent
from turnscope.simulation import registry
from turnscope.simulation.spec import parse
from turnscope.simulation.strategy import Deployment, Strategy
from turnscope.simulation.summary_policy import SummaryPolicy, own_policy
from turnscope.simulation.terms import RECORDED
from turnscope.simulation.triggers import Triggered

HARSH_CACHE_MISSES = 0.2
"""Under harsh assumptions this share of the pauses that a longer cache lifetime should bridge still miss."""
HARSH_PAUSE_EVERY = 50
"""And a shorter lifetime meets one more long pause in this many calls, and in any session at least one."""


def agent_name(agent: Agent) -> str:
    return agent.title or HOME_MADE


def _strategies_of(agent: Agent) -> list[type[Strategy]]:
    """The agent's own, and for a home-made one, those of APIs and libraries."""
    classes = registry.of_agent(agent)
    if agent.is_framework or not agent.title:
        shipped = [strategy for strategy in registry.built_in().values() if strategy.for_any_agent]
        classes = list(dict.fromkeys([*classes, *shipped]))
    return classes


def settable(recorded: Timeline) -> list[Strategy]:
    """The settings that this recording's user could paste."""
    classes = _strategies_of(recorded.log.agent)
    deployment = Deployment.of(recorded)
    swept = (setting.deployed(deployment) for strategy in classes for setting in strategy.sweep(recorded))
    return [setting for setting in swept if setting.settings()]


def try_settings(
    session: Simulator, name: str = "", specs: Sequence[str] = (), *, size_limits: bool = True
) -> Recording:
    """Tries these specs, or else all that the recording's user could set.

    Caps and tails take a simulation each, and one recording never gets them advised, so `size_limits` can be false.
    """
    recorded = session.recorded
    setup = session.setup
    model = cost_model(recorded, setup)
    cost = model.of(recorded)
    is_named = bool(specs)
    settings = [] if is_named or not recorded.calls else settable(recorded)
    policies = [setting for setting in settings if isinstance(setting, SummaryPolicy)]
    specs = [*specs, *(_spec_to_try(setting) for setting in settings if not isinstance(setting, SummaryPolicy))]
    baseline = Trial(
        Option(RECORDED),
        cost=cost.total,
        harsh_cost=cost.harsh_total,
        compactions=len(recorded.compactions),
        clearings=len(recorded.clearings),
        calls_over_limit=_calls_over_limit(recorded),
    )
    trials = [baseline]
    for policy_class in dict.fromkeys(map(type, policies)):
        row = [each for each in policies if type(each) is policy_class]
        trials += _sweep_triggers(model, row)
        trials += _sweep_lifetimes(model, policy_class().deployed(row[0].deployment), baseline, cost)
    policy = own_policy(recorded.log)
    counts_misses = bool(specs)
    if policy and size_limits and not is_named and recorded.calls:
        counts_misses |= any(not limit.is_tail for limit in policy.size_limits)
        sweep = SizeSweep(session, model, policy().deployed(Deployment.of(recorded)), cost)
        trials += [_size_trial(each, recorded) for each in sweep.trials() if not each.run.unchanged]
    if counts_misses:
        baseline = baseline._replace(calls_with_miss=find_misses(recorded).calls_with_miss)
        trials[0] = baseline
    current = next(filter(None, (type(setting).as_recorded(recorded) for setting in settings)), None)
    left_out = _cost_left_out(session, current, baseline) if current else 0
    for done, spec in enumerate(specs):
        is_current = current is not None and spec == current.spec
        if not is_current and (trial := _simulate(session, spec, baseline, is_named=is_named)):
            trials.append(trial._replace(harsh_cost=trial.harsh_cost + left_out))
        jobs.progress(done / len(specs), "Trying settings")
    return Recording(
        name=name,
        agent=agent_name(recorded.log.agent),
        calls=recorded.calls,
        cost_unit=model.prices.unit,
        input_price=model.prices.at(1).input if recorded.calls else 1,
        model_error=model_error(cost, reported_cost(recorded, setup.prices)),
        limit_is_peak=not recorded.limit,
        has_facts=has_facts(recorded.log),
        trigger=recorded.compact_at or recorded.peak,
        trials={trial.option.spec: trial for trial in trials},
        unread_lines=len(recorded.log.problems),
        unpriced_calls=int((~model.prices.priced).sum()),
        policy=policy.name if policy else "",
        assumes_ideal_cache=model.assumes_ideal_cache,
        agent_has_settings=bool(_strategies_of(recorded.log.agent)),
    )


def _spec_to_try(setting: Strategy) -> str:
    return f"{RECORDED}+{setting.spec}" if setting.adds_to_recorded else setting.spec


def _cost_left_out(session: Simulator, current: Strategy, baseline: Trial) -> float:
    """What the recording cost beyond a simulation of its own setting. No other setting is sure to save that."""
    simulated = run(session, current.spec, with_instructions=False).cost
    return max(baseline.cost - simulated.total, 0) if simulated else 0


def _calls_over_limit(recorded: Timeline) -> int:
    limits = recorded.limits
    return int(((recorded.sizes[:-1] > limits) & (limits > 0)).sum())


def _sweep_triggers(model: CostModel, policies: list[SummaryPolicy]) -> Iterator[Trial]:
    swept = TriggerSweep(model, policies[0]).at([policy.trigger for policy in policies])
    for policy, result in zip(policies, swept, strict=True):
        option = Option(
            policy.spec,
            change=policy.change,
            snippet=policy.settings(),
            curve=policy.name,
            trigger=policy.trigger,
            is_round=policy.is_round,
        )
        yield Trial(
            option,
            cost=result.cost,
            harsh_cost=result.harsh_cost,
            compactions=result.compactions,
            clearings=len(model.recorded.clearings),
            calls_over_limit=result.calls_over_limit,
            assumes_summaries=result.compactions > 0,
        )


def _sweep_lifetimes(model: CostModel, policy: SummaryPolicy, baseline: Trial, recorded: Cost) -> Iterator[Trial]:
    """Only Anthropic's cache keeps to a lifetime closely enough for advice."""
    if last_provider(model.recorded.log) != "anthropic" or baseline.cost == 0:
        return
    for variant in policy.with_each_lifetime():
        if variant.cache_lifetime == model.recorded_lifetime:
            continue
        cost = model.of(model.recorded, lifetime=variant.cache_lifetime)
        if (variant.cache_lifetime or 0) > model.recorded_lifetime:
            bridged = (recorded.causes > 0) & (cost.causes == 0)
            harsh_extra = HARSH_CACHE_MISSES * float(recorded.extra[bridged].sum())
        else:
            rates = model.prices.at(1)
            pauses = math.ceil(model.recorded.calls / HARSH_PAUSE_EVERY)
            harsh_extra = pauses * float(model.recorded.sizes[:-1].mean()) * (rates.write - rates.cached)
        yield baseline._replace(
            option=Option(f"{RECORDED}+{variant.spec}", change=variant.change, snippet=variant.settings()),
            cost=cost.total,
            harsh_cost=cost.harsh_total + harsh_extra,
            calls_with_miss=None,
        )


def _size_trial(tried: SizeTrial, recorded: Timeline) -> Trial:
    run = tried.run
    option = Option(run.name, change=tried.policy.change, snippet=tried.policy.settings(), size_limit=tried.size)
    if run.scores is None:
        return Trial(option, error=run.error)
    return Trial(
        option,
        cost=run.scores.cost,
        harsh_cost=tried.harsh_cost,
        compactions=run.scores.compactions,
        clearings=run.scores.clearings,
        calls_over_limit=run.scores.calls_over_limit if recorded.limit else 0,
        calls_with_miss=None if run.assumes_summaries else run.scores.calls_with_miss,
        assumes_summaries=run.assumes_summaries,
    )


def _simulate(session: Simulator, spec: str, baseline: Trial, *, is_named: bool) -> Trial | None:
    """A setting that changes nothing counts as the recorded run, and is left out unless the user named it."""
    tried = run(session, spec, with_instructions=False)
    if not (tried.scores and tried.cost):
        return Trial(Option(spec), error=tried.error)
    strategies = parse(spec, session.setup.plugins).strategies
    option = Option(spec, change=f"Use {spec}", deployable=tried.deployable)
    if len(strategies) == 1:
        strategy = strategies[0].deployed(Deployment.of(session.recorded))
        option = option._replace(change=strategy.change, snippet=strategy.settings())
        if isinstance(strategy, Triggered) and strategy.trigger and not is_named:
            option = option._replace(curve=strategy.name, trigger=strategy.trigger)
    if tried.unchanged:
        return baseline._replace(option=option, notes=tuple(tried.notes)) if is_named else None
    is_policy = any(strategy.replays_growth for strategy in strategies)
    return Trial(
        option,
        cost=tried.cost.total,
        harsh_cost=tried.cost.harsh_total,
        compactions=tried.scores.compactions,
        clearings=tried.scores.clearings,
        calls_over_limit=tried.scores.calls_over_limit,
        calls_with_miss=None if is_policy else tried.scores.calls_with_miss,
        assumes_summaries=tried.assumes_summaries,
        notes=tuple(tried.notes),
    )
