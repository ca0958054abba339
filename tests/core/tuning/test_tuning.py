import json
import shutil
import tomllib

import pytest

import turnscope
from support.coding_session import claude_session
from support.data import case, shared
from support.terminal import run, run_json
from turnscope import jobs
from turnscope.analysis.advice.ranking import Ranking
from turnscope.analysis.advice.results import Option, Recording, Trial
from turnscope.analysis.advice.wording import Advice
from turnscope.simulation.setup import Endpoint, Setup
from turnscope.tuning.sweep import tune
from turnscope_assets import DEMO


def recording(name, trials, unit="usd", price=1.0):
    """Of 100 calls."""
    by_spec = {
        trial.option.spec: trial._replace(cost=trial.cost * price, harsh_cost=trial.harsh_cost * price)
        for trial in trials
    }
    return Recording(name, "Agent", 100, unit, price, 0.01, False, True, 500_000, by_spec)


def tried(spec, cost, misses=0, harsh=None, **figures):
    return Trial(
        Option(spec, deployable=spec != "hindsight"), cost, harsh or cost, calls_with_miss=(0, misses), **figures
    )


def on_curve(*points):
    """Each is (trigger in thousands, cost, harsh cost)."""
    options = [Option(str(trigger), curve="policy", trigger=trigger * 1000) for trigger, _, _ in points]
    trials = [Trial(option, cost, harsh) for option, (_, cost, harsh) in zip(options, points, strict=True)]
    return Ranking([recording("one", [tried("recorded", 100), *trials])])


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)


def test_of_named_settings_the_cheapest_usable_one_within_the_misses_wins():
    trials = [tried("recorded", 100, 2), tried("safe", 90, 2), tried("bold", 70, 3), tried("worse", 80, 4)]
    trials += [tried("wild", 50, 7), tried("over", 10, calls_over_limit=1), tried("hindsight", 5)]
    ranking = Ranking([recording("one", [*trials, tried("brittle", 20, 9, harsh=110)])], named=True)
    assert [ranking.best(budget).spec for budget in (0, 1, 2, 5, 100)] == ["safe", "bold", "bold", "wild", "wild"]
    assert [setting.spec for setting in ranking.front] == ["brittle", "wild", "bold", "safe"]


def test_the_highest_trigger_on_the_flat_part_is_advised_and_not_the_minimum():
    assert on_curve((80, 35, 110), (120, 38, 56), (160, 43, 57), (220, 50, 63)).best().spec == "160"
    assert on_curve((50, 37, 37), (75, 41, 41), (100, 45, 45)).best().spec == "75"


def test_a_saving_that_is_luck_or_fails_the_harsh_assumptions_is_not_advised():
    assert on_curve((100, 60, 101), (150, 80, 97)).best().spec == "recorded"
    assert on_curve((140, 80, 108), (150, 70, 85), (160, 85, 106)).best().spec == "recorded"


def test_each_recording_is_scored_under_what_the_others_recommend():
    first = recording("a", [tried("recorded", 100), tried("safe", 90), tried("bold", 50)])
    second = recording("b", [tried("recorded", 100), tried("safe", 80), tried("bold", 60, 9)], "input tokens", 1000.0)
    ranking = Ranking([first, second], named=True)
    best = ranking.best()
    assert (best.spec, best.saving, best.least_saving.file) == ("safe", pytest.approx(0.15), "a")
    assert ranking.held_out() == pytest.approx((0.25, 0.045))


def test_the_advice_is_a_setting_of_that_agent_and_holds_in_compare(tmp_path):
    path = claude_session(tmp_path / "run.jsonl", calls=250)
    figures = run_json("tune", path)
    advice = figures["advice"]
    assert (advice["agent"], advice["file"]) == ("Claude Code", "~/.claude/settings.json")
    assert figures["recommended"] == f"claude_code(trigger={json.loads(advice['text'])['autoCompactWindow'] - 33_000})"
    assert all("claude_code" in setting["spec"] for setting in figures["settings"] if setting["spec"] != "recorded")
    _, simulated = run_json("compare", path, "-s", figures["recommended"])["runs"]
    assert 0.05 < advice["saving"][0] < advice["saving"][1] == pytest.approx(-simulated["cost_change"], abs=0.002)
    printed = run("tune", path).stdout
    for words in (advice["text"], "2.1.358", "compactions in place of 0", "may be forgotten", "33,000 tokens below"):
        assert words in printed
    assert turnscope.open(path).advice().setting.spec == figures["recommended"]


def test_a_short_session_has_no_reliable_saving(tmp_path):
    path = claude_session(tmp_path / "run.jsonl", calls=40)
    figures = run_json("tune", path)
    assert (figures["advice"], figures["recommended"]) == (None, "recorded")
    assert "No reliable saving" in run("tune", path).stdout


def test_long_pauses_get_a_longer_cache(tmp_path):
    advice = run_json("tune", claude_session(tmp_path / "run.jsonl", calls=24, pause_every=3))["advice"]
    assert json.loads(advice["text"]) == {"promptCacheTtl": "1h"}


def test_a_short_session_without_a_pause_is_not_advised_a_shorter_cache():
    advice = turnscope.open(shared("recordings/claude-code/attachments-persisted-output.jsonl")).advice()
    assert advice.ranking.settings[0].spec == 'recorded+claude_code(cache="5m")'
    assert advice.setting is None


def test_a_fork_pays_for_its_own_compactions_and_cannot_change_what_it_inherited():
    session = turnscope.open(shared("recordings/codex/rollout-forked-subagent-0.118.jsonl"))
    (compaction,) = session.simulate("codex(trigger=75000)").compactions
    assert not session.log.call(compaction.call).inherited
    assert session.input_cost("codex(trigger=75000)").model_calls > 0


@pytest.mark.parametrize("named", [(), ("-s", "mask(keep=0)")])
def test_where_no_miss_can_be_seen_nothing_is_recommended(tmp_path, named):
    figures = run_json("tune", claude_session(tmp_path / "run.jsonl", calls=250, facts=False), *named)
    assert (figures["advice"], figures["recommended"]) == (None, None)
    assert "no miss can be seen" in figures["reason"]


def test_a_folder_gets_advice_for_each_agent_whatever_its_bad_files(tmp_path, one_core):
    claude_session(tmp_path / "a.jsonl", calls=250)
    claude_session(tmp_path / "b.jsonl", calls=30)
    shutil.copy(case("faults/two-codex-sessions.jsonl"), tmp_path)
    (tmp_path / "bad.jsonl").write_text("not a recording")
    figures = run_json("tune", tmp_path, tmp_path / "a.jsonl")
    assert [(each["agent"], len(each["recordings"])) for each in figures["agents"]] == [
        ("Claude Code", 2),
        ("Codex", 2),
    ]
    assert figures["advice"] == figures["agents"][0]["advice"] is not None
    assert [each["file"] for each in figures["skipped"]] == [str(tmp_path / "bad.jsonl")]


def test_our_own_strategies_take_part_only_when_named():
    assert not [each for each in run_json("tune", DEMO)["settings"] if "digest" in each["spec"]]
    figures = run_json("tune", DEMO, "-s", "recorded+digest", "-s", "hindsight", "--extra-misses", "100")
    assert {each["spec"] for each in figures["settings"]} == {"recorded", "recorded+digest", "hindsight"}
    assert (figures["advice"], figures["recommended"] == "hindsight") == (None, False)


@pytest.mark.parametrize("arguments", [("absent.jsonl",), (DEMO, "--extra-misses", "-1"), (DEMO, "-s", "nope")])
def test_bad_input(arguments):
    assert run("tune", *arguments, exit_code=2).stderr


def test_it_never_asks_a_model(monkeypatch):
    monkeypatch.setattr("turnscope.simulation.simulate.ChatModel", lambda endpoint: pytest.fail("a model was set up"))
    setup = Setup(endpoint=Endpoint("http://localhost/v1", "unused"))
    (advice,) = tune([turnscope.open(DEMO, setup=setup)], setup, specs=["summarize"]).by_agent
    assert len(advice.ranking.settings) == 2


def test_it_runs_as_a_job_that_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(jobs, "PROGRESS_INTERVAL", 0)
    runner, seen = jobs.Runner(inline=True), []
    runner.submit(tune, [DEMO], None, 1, ["none"], on_done=seen.append)
    job = runner.submit(tune, [DEMO], on_done=seen.append, on_progress=lambda *_: job.cancel())
    while runner.busy:
        runner.poll()
    assert len(seen) == 1
    assert job.finished


def test_a_wide_real_session_is_advised_a_window_of_200k():
    advice = run_json("tune", shared("more-recordings/claude-code/wide-530k.jsonl"))["advice"]
    assert json.loads(advice["text"]) == {"autoCompactWindow": 200_000}
    assert advice["saving"] == pytest.approx([0.44, 0.57], abs=0.02)


def test_a_real_session_that_compacted_in_time_keeps_its_trigger():
    advice = run_json("tune", shared("recordings/claude-code/long-two-compactions.jsonl"))["advice"]
    assert advice is None or "autoCompactWindow" not in advice["text"]


def test_codex_gets_its_own_key():
    advice = run_json("tune", shared("recordings/codex/rollout-long-0.118.jsonl"))["advice"]
    assert 100_000 < tomllib.loads(advice["text"])["model_auto_compact_token_limit"] < 200_000


def test_a_setting_held_back_only_by_an_unknown_limit_says_so():
    advice = turnscope.open(shared("recordings/axon/tally.trace.jsonl")).advice()
    assert advice.setting is None
    assert "no limit is known" in advice.reason
    assert {advice.role_of(setting) for setting in advice.listed} == {"", "Above the peak"}


def test_axons_own_window_is_no_saving_and_its_pruner_counts_against_the_others():
    session = turnscope.open(shared("recordings/axon/tally.trace.jsonl"), setup=Setup(limit=200_000))
    settings = {setting.spec: setting for setting in session.advice().ranking.settings}
    assert "window(blocks=30)" not in settings
    saved_by_changing_nothing = 1 - session.input_cost("window(blocks=30)").total / session.input_cost().total
    assert saved_by_changing_nothing > 0.05
    wider = settings["window(blocks=60)"]
    assert wider.harsh_saving == pytest.approx(wider.saving - saved_by_changing_nothing)


def test_the_overview_and_tune_give_one_reason_for_a_recording():
    path = shared("more-recordings/opencode/v1.19/opencode.db")
    assert turnscope.open(path).advice().reason == run_json("tune", path)["reason"]


def test_where_nothing_could_be_tried_the_answer_is_no_advice():
    assert Advice(Ranking([recording("one", [tried("recorded", 100)])])).headline == "No advice"


def test_an_agent_with_no_known_setting_is_told_so():
    advice = turnscope.open(shared("more-recordings/copilot-cli/events-1.0.102-compacted.jsonl")).advice()
    assert advice.headline == "No advice"
    assert advice.reason.startswith("Turnscope knows no setting")
