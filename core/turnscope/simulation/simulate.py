"""Replays a recording under strategies. The agent's actions stay fixed, so this cannot predict task success."""

import numpy as np

from turnscope import jobs
from turnscope.errors import SpecError, TurnscopeError
from turnscope.model.limit import Limit
from turnscope.model.timeline import Timeline
from turnscope.simulation.chat_model import ChatModel
from turnscope.simulation.context import Context, Model
from turnscope.simulation.script import Script
from turnscope.simulation.setup import Setup
from turnscope.simulation.spec import Plan, parse
from turnscope.simulation.strategy import Strategy


def working_limit(recorded: Timeline) -> Limit:
    """With no limit known, strategies and scores take the recording's peak."""
    return recorded.limit or Limit(max(recorded.peak, 1), "peak")


def simulate(recorded: Timeline, plan: Plan | str, setup: Setup | None = None, model: Model | None = None) -> Timeline:
    setup = setup or Setup()
    name = plan.strip() if isinstance(plan, str) else plan.spec
    plan = parse(plan, setup.plugins) if isinstance(plan, str) else plan
    if plan.on_recorded and not plan.strategies:
        return recorded
    limit = Limit(setup.limit, "user") if setup.limit else working_limit(recorded)
    if setup.reserve >= limit.size:
        raise SpecError(f"The reserve must be under the limit of {limit.size:,}, not {setup.reserve:,}.")
    chat_model = ChatModel(setup.endpoint) if setup.endpoint and not model else None
    context = Context(recorded, setup, limit.size, model or chat_model)
    strategies = _chained(plan)
    replays = any(strategy.replays_growth for strategy in strategies)
    script = Script(context, on_recorded=plan.on_recorded, replays_growth=replays)
    active: set[int] = set()
    for call in range(1, recorded.calls + 1):
        script.advance(call)
        for position, strategy in enumerate(strategies):
            mark = None if position in active else context.mark()
            _run(strategy, context)
            if mark is not None and context.mark() != mark:
                active.add(position)
        script.close_call()
        jobs.progress(call / recorded.calls, "Simulating")
    script.advance(recorded.calls + 1)
    for position, strategy in enumerate(strategies):
        mark = context.mark()
        strategy.finish(context)
        if position not in active and context.mark() == mark and (why := strategy.why_unchanged(context)):
            context.note(f"{strategy.name} changed nothing: {why}.")
    script.close_call()
    if chat_model:
        for note in chat_model.notes:
            context.note(note)
    if beyond := [call for call in setup.compact_at_calls if call > recorded.calls]:
        context.note(f"There is no call {beyond[0]} to compact at: the last is {recorded.calls}.")
    return Timeline(
        name=name,
        log=recorded.log,
        ruler=recorded.ruler,
        block_sizes=np.array(context.full_sizes, np.int64),
        changes=context.changes,
        compactions=context.compactions,
        failures=context.failures,
        unrecorded=np.array(script.bands, np.int64),
        factors=np.array(script.factors, np.float64),
        simulated=True,
        limit=limit,
        reserve=setup.reserve,
        compact_at=context.compact_at,
        own_blocks=context.blocks[len(recorded.log.blocks) :],
        own_texts=context.own_texts,
        left_out=script.left_out,
        notes=context.notes,
        model_uses=context.model_uses,
        reread=np.rint(script.reread).astype(np.int64) if replays else None,
        cache_lifetime=context.cache_lifetime,
    )


def _chained(plan: Plan) -> list[Strategy]:
    """Fresh copies of the plan's strategies, with neighbours joined where they must share a trigger."""
    chain: list[Strategy] = []
    for strategy in plan.strategies:
        fresh = strategy.model_copy(deep=True)
        if chain and (both := chain[-1].joined(fresh)):
            chain[-1] = both
        else:
            chain.append(fresh)
    return chain


def _run(strategy: Strategy, context: Context) -> None:
    try:
        strategy.before_call(context)
    except TurnscopeError:
        raise
    except (Exception, SystemExit) as error:
        raise SpecError(f"{strategy.name} failed at call {context.call}: {type(error).__name__}: {error}") from error
