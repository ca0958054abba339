from datetime import datetime, timedelta
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

import turnscope
from support.coding_session import claude_session
from support.data import case, real, shared
from support.logs import build
from support.meddling import meddled
from support.real_runs import with_usage
from turnscope.analysis.compare import compare
from turnscope.analysis.cost import cost_of, model_error, reported_cost
from turnscope.analysis.difference import Difference
from turnscope.model.timeline import ModelUse
from turnscope.readers.emitter import Emitter, text_part
from turnscope.session import Session
from turnscope.sizing.prices import parse_prices
from turnscope_assets import CLAUDE_SAMPLE

SONNET = "claude-sonnet-4-5"


def billed(*calls, model=SONNET, hour=False):
    """Each call is (minute, prompt, read from the cache). What is not read is written."""
    out = Emitter()
    out.user([text_part("Go")])
    for minute, prompt, read in calls:
        out.time = (datetime(2026, 1, 1) + timedelta(minutes=minute)).isoformat()
        usage = {
            "prompt": prompt,
            "cacheRead": read,
            "cacheWrite": prompt - read,
            "cacheWriteHour": hour * (prompt - read),
        }
        out.call(model=model, usage=usage)
        out.tool_call("id", "read", {})
        out.tool_result("id", "word " * 800)
    return Session(build(out.take()))


def recorded_cost(session, prices="", **options):
    return cost_of(session.recorded, session.recorded, prices, **options)


def test_the_unchanged_prefix_is_read_and_the_rest_written():
    session = billed((0, 10_000, 0), (1, 11_000, 10_000), (2, 12_000, 11_000))
    cost = recorded_cost(session)
    assert (cost.cached.tolist(), cost.written.tolist()) == ([0, 10_000, 11_000], [10_000, 1000, 1000])
    assert cost.total == pytest.approx((21_000 * 0.3 + 12_000 * 3.75) / 1e6)
    assert reported_cost(session.recorded).sum() == pytest.approx(cost.total)
    assert [each.cause for each in cost.breaks()] == ["first call"]


def test_lifetime_and_write_price_follow_the_usage():
    short = recorded_cost(billed((0, 10_000, 0), (10, 11_000, 0)), recorded_misses=False)
    assert short.break_at(2)[1:4] == ("expired", 0, 10_000)
    long = recorded_cost(billed((0, 10_000, 0), (10, 11_000, 10_000), hour=True))
    assert long.total == pytest.approx((10_000 * 0.3 + 11_000 * 6) / 1e6)


def test_a_recorded_miss_is_charged_to_every_run():
    session = billed((0, 10_000, 0), (1, 11_000, 10_000), (2, 12_000, 0), (3, 13_000, 12_000))
    for spec in ("recorded", "none", "mask(keep=1)"):
        assert cost_of(session.simulate(spec), session.recorded).cached[2] == 0
    assert recorded_cost(session).break_at(3).cause == "recorded miss"
    assert recorded_cost(session, recorded_misses=False).cached[2] == 11_000


def test_an_edit_breaks_the_cache_at_its_block_and_the_band_stays_cached():
    session = billed((0, 10_000, 0), (1, 11_000, 10_000), (2, 12_000, 11_000))
    cost = cost_of(session.simulate("mask(keep=1)"), session.recorded)
    assert cost.break_at(3)[1:3] == ("edit", 3)
    assert 10_000 <= cost.cached[2] < 10_020


@given(st.integers(0, 10**6))
def test_what_is_cached_is_the_common_prefix_of_two_prompts(seed):
    session, timeline = meddled(seed)
    cost, last = cost_of(timeline, session.recorded), []
    for call in range(1, timeline.calls + 1):
        prompt = [(entry.block.id, entry.change, entry.size) for entry in timeline.at(call).sent()]
        common = next((at for at, pair in enumerate(zip(last, prompt, strict=False)) if pair[0] != pair[1]), len(last))
        assert cost.cached[call - 1] == sum(size for _, _, size in prompt[:common])
        assert bool(cost.broke_at[call - 1]) == (prompt[: len(last)] != last)
        last = prompt


def test_a_large_prompt_pays_the_higher_tier():
    assert recorded_cost(billed((0, 300_000, 0))).total == pytest.approx(0.3 * 7.5)


def test_an_unknown_model_costs_input_tokens_until_prices_are_given():
    session = billed((0, 10_000, 0), (1, 11_000, 10_000), model="home-made")
    cost = recorded_cost(session)
    assert (cost.unit, cost.total) == ("input tokens", pytest.approx(10_000 * 0.1 + 11_000 * 1.25))
    given = recorded_cost(session, "input=2,cached=1,write=4")
    assert (given.unit, given.total) == ("usd", pytest.approx(0.054))
    assert recorded_cost(session, SONNET).total == pytest.approx(cost.total * 3e-6)


@pytest.mark.parametrize("text", ["cached=1", "input=-1", "input=nan", "input=1,speed=2", "input=a", "no-such-model"])
def test_bad_prices_say_what_is_valid(text):
    with pytest.raises(turnscope.SpecError, match=r"input=3,cached=0\.3"):
        parse_prices(text)


def test_a_summariser_is_paid_for():
    session = billed((0, 10_000, 0), (1, 11_000, 10_000))
    timeline = session.simulate("none")
    timeline.model_uses.append(ModelUse(2, prompt=1000, output=100))
    assert cost_of(timeline, session.recorded).total - recorded_cost(session).total == pytest.approx(0.003 + 0.0015)


def test_the_model_is_close_to_the_reported_cost_of_real_recordings():
    runs = (turnscope.open(real(name), index=False).recorded for name in with_usage())
    errors = [abs(model_error(cost_of(run, run), reported_cost(run))) for run in runs]
    assert median(errors) <= 0.03
    assert max(errors) <= 0.10


def reading(calls, model=SONNET, edit=None):
    """A session that reads a file of about 1,000 tokens at each call. With `edit`, the last call replaces that text."""
    out = Emitter()
    out.user([text_part("Go")])
    for call in range(calls):
        out.call(model=model, usage={"prompt": 10_000 + 1000 * call})
        if edit and call == calls - 1:
            out.tool_call("last", "edit", {"path": "a", "old_string": edit, "new_string": ""})
            break
        out.tool_call(f"id{call}", "read", {})
        out.tool_result(f"id{call}", f"   7→    this is the line of file number {call}\n" + "word " * 790)
    return Session(build(out.take()))


def test_anthropics_cache_finds_an_earlier_prompt_only_within_twenty_blocks():
    session = reading(31)
    shallow = session.input_cost("mask(keep=25, every=30)")
    assert shallow.cached[29] == pytest.approx(7_000, abs=5)
    with_breakpoints = session.with_setup(turnscope.Setup(cache_breakpoints=True))
    assert with_breakpoints.input_cost("mask(keep=25, every=30)").cached[29] == pytest.approx(10_000, abs=20)
    # The edit at call 4 reaches the result that entered at call 2, so the prompt of call 1 is still whole.
    assert session.input_cost("mask(keep=1, every=4)").cached[3] == 10_000


def test_openais_cache_serves_any_prefix_in_steps_of_128():
    cost = reading(31, model="gpt-5").input_cost("mask(keep=25, every=30)")
    assert cost.cached[29] == 9_984


def test_an_edit_of_a_hidden_line_is_a_miss_and_pays_for_reading_it_again():
    session = reading(8, edit="this is the line of file number 1")
    assert not session.misses()
    (miss,) = session.misses("mask(keep=2)")
    assert (miss.call, miss.edit, miss.fact) == (8, True, "this is the line of file number 1")
    timeline, cost = session.simulate("mask(keep=2)"), session.input_cost("mask(keep=2)")
    fetched = timeline.block_size(miss.source) * 3.75
    asked = timeline.sizes[7] * 0.3 + 100 * 15
    assert cost.rereading == pytest.approx((fetched + asked) / 1e6)
    assert cost.total == pytest.approx(cost.by_call.sum() + cost.rereading)
    assert timeline.at(8).find(miss.source).state == "cleared"
    assert session.input_cost("mask(keep=7)").rereading == 0


def test_a_recorded_summary_is_paid_for(tmp_path):
    session = turnscope.open(claude_session(tmp_path / "run.jsonl", calls=30, compact_at=(20,)))
    summary = session.recorded.block_size(session.log.compactions[0].summary)
    assert recorded_cost(session).model_calls == pytest.approx((56_000 * 0.5 + summary * 25) / 1e6)


def assert_one_input_cost(session):
    parts = {part.key: part.amount for part in session.bill().parts}
    billed = sum(amount for key, amount in parts.items() if key not in ("output", "subagents", "other"))
    (recorded,) = session.compare().runs
    assert recorded.scores.cost == pytest.approx(billed)
    assert recorded.scores.summary_cost == pytest.approx(parts.get("summaries", 0))
    assert session.input_cost().total == pytest.approx(billed)
    assert session.advice().ranking.recorded.cost == pytest.approx(billed)


def test_the_bill_the_comparison_and_the_advice_give_one_input_cost():
    assert_one_input_cost(turnscope.open(CLAUDE_SAMPLE))
    assert_one_input_cost(turnscope.open(CLAUDE_SAMPLE, setup=turnscope.Setup(prices="input=2")))


def test_each_real_recording_has_one_input_cost():
    for name in [*with_usage(), "openai-chat/litellm-call-log.json"]:
        assert_one_input_cost(turnscope.open(real(name), count=False))


def test_a_strategy_that_leaves_the_recording_as_it_is_costs_the_same():
    recorded, same = turnscope.open(CLAUDE_SAMPLE).compare("recorded+claude_code").runs
    assert same.scores.cost == pytest.approx(recorded.scores.cost)


def test_a_smaller_recording_is_no_saving(tmp_path):
    sessions = [turnscope.open(claude_session(tmp_path / f"{calls}.jsonl", calls=calls)) for calls in (40, 10)]
    comparison = compare(sessions)
    small = comparison.runs[1]
    assert not comparison.difference(small).is_saving
    assert dict(zip(comparison.headers, comparison.cells(small), strict=True))["Cost ratio"] == "0.21× first"
    assert any("is no saving" in note for note in comparison.notes)


def test_inherited_calls_are_not_the_forks_cost():
    out = Emitter()
    out.user([text_part("Go")])
    for prompt, inherited in ((10_000, True), (11_000, False)):
        usage = {"prompt": prompt, "cacheRead": 10_000, "cacheWrite": prompt - 10_000}
        out.call(model=SONNET, usage=usage, inherited=inherited)
        out.tool_call("id", "read", {})
        out.tool_result("id", "word " * 800)
    (run,) = Session(build(out.take())).compare().runs
    assert run.cost.total == run.reported_cost == pytest.approx((10_000 * 0.3 + 1000 * 3.75) / 1e6)


def test_real_deep_clearings_read_only_the_opening():
    session = turnscope.open(real("claude-code/long-microcompact.jsonl"))
    cost = recorded_cost(session, recorded_misses=False)
    assert cost.cached[[44, 74]] == pytest.approx([18_591, 18_591], rel=0.1)


def test_masking_in_batches_costs_more_on_a_real_wide_session_unless_breakpoints_are_placed():
    session = turnscope.open(shared("more-recordings/claude-code/wide-414k.jsonl"))
    timeline, recorded = session.simulate("recorded+mask(every=10)"), session.input_cost().total
    assert 1.35 < cost_of(timeline, session.recorded).total / recorded < 1.6
    assert cost_of(timeline, session.recorded, breakpoints=True).total < recorded


def test_a_run_that_changed_nothing_shows_no_saving():
    comparison = turnscope.open(real("ax/with-turns.jsonl")).compare("window(blocks=9999)")
    _, run = comparison.runs
    assert run.unchanged
    assert comparison.difference(run) == Difference(share=0, tie=True)


def test_a_run_that_is_cheaper_by_doing_nothing_is_not_called_a_tie():
    comparison = turnscope.open(real("ax/with-turns.jsonl")).compare("window(blocks=9999)")
    recorded, run = comparison.runs
    assert run.cost.total < 0.6 * recorded.cost.total
    assert dict(zip(comparison.headers, comparison.cells(run), strict=True))["vs recorded"] == "no effect"


def test_a_cost_that_leaves_out_unpriced_calls_says_so():
    session = turnscope.open(case("faults/model-local.jsonl"))
    comparison = session.compare()
    assert comparison.cells(comparison.runs[0])[comparison.headers.index("Input cost")].startswith("≥ $")
    assert any("no price for 3 calls" in note for note in session.advice().notes)


def test_every_run_is_scored_on_the_same_instructions():
    """The sample says one instruction twice, and under this window both times fare alike."""
    session = turnscope.open(CLAUDE_SAMPLE)
    recorded, window = session.compare("window(blocks=30)").runs
    assert recorded.held == (5, 5, 7)
    assert window.held == (6, 6, 7)
