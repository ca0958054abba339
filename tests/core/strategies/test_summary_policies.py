"""The policies of Claude Code, Codex and pi: their timelines, their snippets, and the backtest."""

import json
import tomllib
from statistics import median

import pytest

import turnscope
from support.coding_session import FIRST_PROMPT, claude_session
from support.data import shared
from support.logs import build
from turnscope.analysis.advice.trigger_sweep import TriggerSweep
from turnscope.analysis.cost import CostModel
from turnscope.readers.emitter import Emitter, text_part
from turnscope.session import Session
from turnscope.simulation.spec import parse
from turnscope.simulation.strategy import Deployment
from turnscope.simulation.summary_policy import own_policy

LONG = [
    "more-recordings/claude-code/wide-530k.jsonl",
    "more-recordings/claude-code/narrow-window.jsonl",
    "recordings/claude-code/long-microcompact.jsonl",
    "recordings/claude-code/long-two-compactions.jsonl",
    "recordings/codex/rollout-long-0.118.jsonl",
    "recordings/codex/rollout-long-0.145.jsonl",
    "recordings/pi/before-compaction.jsonl",
]


@pytest.fixture
def session(tmp_path):
    return lambda **options: turnscope.open(claude_session(tmp_path / "run.jsonl", **options))


def snippet(spec, deployment=None):
    return parse(spec).strategies[0].deployed(deployment or Deployment()).settings()


def test_at_the_trigger_the_prompt_falls_to_the_first_plus_what_the_agent_leaves(session):
    timeline = session(calls=80).simulate("claude_code(trigger=100000)")
    first = timeline.compactions[0].call
    assert (first, timeline.peak < 100_000, timeline.compact_at) == (41, True, 100_000)
    assert timeline.sizes[first - 1] == pytest.approx(FIRST_PROMPT + 8_000, abs=50)
    assert [entry.block.kind for entry in timeline.at(first).sent()] == ["summary"]


def test_re_reading_is_assumed_over_ten_calls_and_shown_apart(session):
    opened = session(calls=60)
    timeline = opened.simulate("claude_code(trigger=100000)")
    assert timeline.reread[[40, 41, 50, 55]].tolist() == [0, 1_500, 15_000, 15_000]
    cost = opened.input_cost("claude_code(trigger=100000)")
    written, carried = 15_000 * 6.25, (sum(range(10)) * 1_500 + 9 * 15_000) * 0.5
    asking = 0.3 * timeline.sizes[41:51].sum() * 0.5 + 3 * 100 * 25
    assert cost.rereading == pytest.approx((written + carried + asking) / 1e6)


def test_the_recorded_trigger_gives_the_recorded_run_without_copying_its_calls(session):
    opened = session(calls=200, compact_at=(75, 145))
    assert [group.call for group in opened.simulate("claude_code(trigger=167000)").compactions] == [75, 145]
    assert opened.input_cost("claude_code(trigger=167000)").total == pytest.approx(opened.input_cost().total, rel=0.01)
    assert [group.call for group in opened.simulate("claude_code(trigger=300000)").compactions] == [141]


def test_a_compaction_that_the_user_asked_for_stays(session):
    opened = session(calls=60, manual_at=(30,))
    (_, run) = opened.compare("claude_code(trigger=167000)").runs
    assert [(group.call, group.basis) for group in run.timeline.compactions] == [(30, "recorded")]
    assert run.timeline.sizes.tolist() == opened.recorded.sizes.tolist()
    assert run.unchanged
    assert run.cost.total == pytest.approx(opened.input_cost().total)


def test_a_fall_below_the_first_prompt_leaves_no_negative_size():
    out = Emitter()
    out.user([text_part("Go")])
    for prompt in (20_000, 60_000, 100_000, 140_000, 15_000, 16_000):
        out.call(usage={"prompt": prompt})
        out.tool_call("id", "read", {})
        out.tool_result("id", "done")
    assert Session(build(out.take())).simulate("claude_code(trigger=100000)").sizes[4:6].tolist() == [15_000, 16_000]


def test_pi_keeps_a_tail_that_starts_at_no_result_and_codex_keeps_the_prompts(session):
    opened = session(calls=50)
    timeline = opened.simulate("pi(trigger=100000, keep=9000)")
    kinds = [entry.block.kind for entry in timeline.at(41).sent()]
    assert kinds == ["summary", *["tool_call", "tool_result"] * 4]
    timeline = opened.simulate("codex(trigger=100000)")
    assert sorted(entry.block.kind for entry in timeline.at(41).sent()) == ["summary", "user"]


def test_pins_and_compact_here_are_honoured(session):
    opened = session(calls=30).with_setup(turnscope.Setup(pins=("Tidy the modules",), compact_at_calls=(20,)))
    timeline = opened.simulate("claude_code")
    assert [group.call for group in timeline.compactions] == [20]
    assert timeline.at(25).find(1).sent


def test_a_cap_on_output_shortens_each_new_result(session):
    opened = session(calls=20)
    timeline = opened.simulate("codex(tool_output=500)")
    assert timeline.sizes[19] - timeline.sizes[18] == pytest.approx(520, abs=30)
    assert opened.input_cost("codex(tool_output=500)").breaks()[-1].cause == "first call"


def test_an_hour_of_cache_bridges_pauses_and_pays_more_for_each_write(session):
    paused, steady = session(calls=60, pause_every=5), session(calls=61)
    assert paused.input_cost("claude_code(cache='1h')").total < 0.7 * paused.input_cost().total
    assert steady.input_cost("claude_code(cache='1h')").total > steady.input_cost().total


def test_the_snippets_are_valid_in_their_files():
    claude = snippet("claude_code(trigger=200000, cache='1h', shell_output=12000)")
    assert json.loads(claude.text) == {"autoCompactWindow": 233000, "promptCacheTtl": "1h", "bashOutputMaxChars": 12000}
    assert snippet("claude_code(trigger=50000)") is None
    codex = snippet("codex(trigger=160000, tool_output=4000)")
    assert tomllib.loads(codex.text) == {"model_auto_compact_token_limit": 160000, "tool_output_token_limit": 4000}
    pi = snippet("pi(trigger=120000, keep=30000)", Deployment(200_000, True, "claude-opus-4-5", "anthropic"))
    numbers = {"reserveTokens": 80000, "keepRecentTokens": 30000}
    assert json.loads(pi.text) == {"compaction": {"modelOverrides": {"anthropic/claude-opus-4-5": numbers}}}
    assert snippet("pi(trigger=120000)") is None


@pytest.mark.parametrize(
    ("spec", "limit", "trigger"),
    [
        ("claude_code", 200_000, 167_000),
        ("claude_code", 10**6, 967_000),
        ("codex", 258_400, 244_800),
        ("pi", 200_000, 183_616),
    ],
)
def test_the_default_triggers_are_the_agents_own(session, spec, limit, trigger):
    assert session(calls=2).with_setup(turnscope.Setup(limit=limit)).simulate(spec).compact_at == trigger


def assert_the_sweep_agrees(opened, name, triggers):
    sweep = TriggerSweep(CostModel(opened.recorded), parse(name).strategies[0])
    for trigger, swept in zip(triggers, sweep.at(triggers), strict=True):
        timeline = opened.simulate(f"{name}(trigger={trigger})")
        assert swept.compactions == len(timeline.compactions)
        assert swept.cost == pytest.approx(CostModel(opened.recorded).of(timeline).total, rel=0.005)


@pytest.mark.parametrize("name", ["claude_code", "codex", "pi"])
def test_the_sweep_by_calls_agrees_with_the_simulation_by_blocks(session, name):
    opened = session(calls=150, compact_at=(75,), manual_at=(120,), pause_every=17)
    assert_the_sweep_agrees(opened, name, [67_000, 100_000, 167_000, 400_000])


@pytest.mark.parametrize("name", LONG)
def test_they_agree_on_real_recordings(name):
    opened = turnscope.open(shared(name))
    assert_the_sweep_agrees(opened, own_policy(opened.log).name, [100_000, 167_000])


def test_backtest_on_real_recordings():
    right, errors = [], []
    for name in LONG[1:]:
        opened = turnscope.open(shared(name))
        recorded = opened.recorded
        trigger = max(group.before or recorded.sizes[group.call - 2] for group in recorded.compactions)
        _, run = opened.compare(f"{own_policy(opened.log).name}(trigger={trigger})").runs
        right.append(run.scores.compactions == len(recorded.compactions))
        errors.append(abs(run.cost.total / opened.input_cost().total - 1))
    assert all(right)
    assert median(errors) <= 0.05


@pytest.mark.parametrize("version", ["0.118", "0.145"])
def test_at_its_default_trigger_codex_compacts_where_it_really_did(version):
    session = turnscope.open(shared(f"recordings/codex/rollout-long-{version}.jsonl"))
    simulated = [compaction.call for compaction in session.simulate("codex").compactions]
    assert simulated == pytest.approx([compaction.call for compaction in session.recorded.compactions], abs=6)


def thinking_session(prompt_every):
    """Each call adds 10,000 tokens, of which 5,000 are encrypted reasoning. Codex's default trigger is 90,000."""
    out = Emitter()
    out.limit(95_000)
    for call in range(12):
        if call % prompt_every == 0:
            out.user([text_part("Go on")])
        out.call(usage={"prompt": 5_000 + 10_000 * call})
        out.thinking(None, size=5_000)
        out.tool_call("id", "read", {})
        out.tool_result("id", "word " * 4_000)
    return Session(build(out.take()))


@pytest.mark.parametrize(
    ("spec", "prompt_every", "call"), [("codex", 1, 7), ("codex", 12, 10), ("codex(trigger=90000)", 1, 10)]
)
def test_codex_counts_the_reasoning_of_earlier_turns_again(spec, prompt_every, call):
    assert thinking_session(prompt_every).simulate(spec).compactions[0].call == call


def test_what_the_harness_always_sends_outlives_a_simulated_summary():
    session = turnscope.open(shared("recordings/codex/rollout-long-0.145.jsonl"))
    labels = [entry.block.label for entry in session.simulate("codex(trigger=125000)").at(-1).sent()]
    assert labels.count("AGENTS.md instructions") == 1


def test_on_the_recorded_run_an_agents_own_policy_adds_no_compaction():
    session = turnscope.open(shared("recordings/pi/before-compaction.jsonl"))
    spec = 'recorded+pi(cache="1h")'
    (tried,) = [setting for setting in session.advice().ranking.settings if setting.spec == spec]
    assert len(session.simulate(spec).compactions) == 2
    assert session.input_cost(spec).total == pytest.approx(tried.cost, rel=0.001)
