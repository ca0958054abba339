"""Where the money went, and the findings that come from it."""

import pytest

import turnscope
from support.billed import OUTPUT, READ, WRITE, Billed, working_day
from support.data import real, shared
from support.logs import build
from support.scripted import Script
from turnscope.analysis.findings import findings


@pytest.fixture
def day(tmp_path):
    return turnscope.open(working_day(tmp_path))


def parts_of(session):
    return {part.key: part for part in session.bill().parts}


def test_each_dollar_goes_to_the_part_that_caused_it(day):
    parts = parts_of(day)
    assert parts["rewriting"].amount == pytest.approx(34_200 * WRITE, rel=0.01)
    assert parts["new_input"].amount == pytest.approx((34_300 + 1200) * WRITE, rel=0.01)
    assert parts["system"].amount == pytest.approx(5 * 20_000 * READ, rel=0.02)
    assert parts["output"].amount == pytest.approx(700 * OUTPUT)
    tools = {item.name: item.amount for item in parts["tool_results"].items}
    assert tools["Read"] == pytest.approx(3 * 12_000 * READ, rel=0.03)
    assert tools["tracker (MCP)"] == pytest.approx(2 * 2000 * READ, rel=0.1)
    assert [item.name for item in parts["subagents"].items] == ["Find the callers"]


def test_a_prompt_pays_for_its_subagents_and_knows_how_long_it_took(day):
    first, second = day.bill().prompts
    assert (first.text, first.calls, first.duration) == ("Fix the invoice totals", 5, 45)
    assert first.amount == pytest.approx(40_200 * WRITE + 125_100 * READ + 700 * OUTPUT)
    assert (second.call, second.calls) == (6, 2)


def test_the_costliest_blocks_say_when_they_were_last_used(day):
    file, tickets = day.bill().costliest_blocks(2)
    assert (file.subject, file.calls, file.last_use) == ("/work/tax.py", 5, 3)
    assert file.amount == pytest.approx(12_000 * (2 * WRITE + 3 * READ), rel=0.03)
    assert "no later use seen" in tickets.note


def test_with_no_cache_nothing_is_written_again(tmp_path):
    script = Script()
    script.ask("go")
    for size in (10_000, 11_000, 12_000):
        script.call(model="gpt-4o", usage={"prompt": size, "cacheRead": 0})
    assert "rewriting" not in parts_of(script.open(tmp_path))


@pytest.mark.parametrize(
    ("minutes", "hour", "model", "cause"),
    [
        (582, True, None, "a pause of 9 h 42 min"),
        (20, False, None, "a pause of 20 min"),
        (20, True, None, "a cache miss with no recorded cause"),
        (0, False, "claude-opus-4-6", "a change of model (claude-sonnet-4-5 to claude-opus-4-6)"),
    ],
)
def test_a_rebuild_names_its_cause(tmp_path, minutes, hour, model, cause):
    script = Billed()
    script.user("Go")
    script.answer(30_000, hour=hour)
    script.wait(minutes=minutes)
    script.model = model or script.model
    script.user("Go on")
    script.answer(30_100, read=0, hour=hour)
    [found] = findings(turnscope.open(script.save(tmp_path / "s.jsonl")).recorded)
    assert found.title == f"Cache rebuilt after {cause}"
    assert 29_900 < found.cost <= 30_000


def test_an_acknowledgement_of_other_arguments_is_no_duplicate_read(tmp_path):
    script = Script()
    script.ask("go")
    for step in ("plan", "build"):
        script.use("TodoWrite", {"todos": [step]}, "The list was changed. " * 30)
    assert findings(script.open(tmp_path).recorded) == []


def test_a_fork_counts_only_its_own_calls_for_a_block(tmp_path):
    script = Script()
    script.user([{"type": "text", "text": "word " * 4000}])
    for inherited in (True, True, False):
        script.call(model="gpt-4o", usage={"prompt": 6000}, inherited=inherited)
    session = script.open(tmp_path)
    assert session.bill().costliest_blocks()[0].calls == 1


def test_every_fall_is_reported_and_the_small_ones_together(tmp_path):
    script = Script()
    script.user([{"type": "text", "text": "go"}])
    for size in (90_000, 89_500, 50_000, 49_400, 49_000):
        script.call(usage={"prompt": size})
    large, small = findings(script.open(tmp_path).recorded)
    assert (large.title, large.cost) == ("The prompt fell unexplained at call 3", 39_500)
    assert [place.call for place in small.evidence] == [4, 2, 5]


def test_findings_rank_in_money_and_agree_with_the_bill(day):
    rebuild, oversized = findings(day.recorded)[:2]
    assert (rebuild.kind, oversized.kind) == ("cache_rebuild", "oversized_result")
    assert rebuild.cost < oversized.cost
    assert rebuild.money == pytest.approx(parts_of(day)["rewriting"].amount)
    assert oversized.money == pytest.approx(day.bill().costliest_blocks(1)[0].amount)


def test_findings_follow_the_users_prices_and_a_simulation(day):
    assert findings(day.recorded, prices="input=6")[0].money == pytest.approx(2 * findings(day.recorded)[0].money)
    assert findings(day.simulate("none"), day.recorded)[0].money > 0


def test_real_rebuilds_rank_first_and_never_exceed_what_was_written():
    for path, words in (
        (real("claude-code/long-two-compactions.jsonl"), "pauses"),
        (shared("more-recordings/claude-code/wide-530k.jsonl"), "9 h 42 min"),
    ):
        session = turnscope.open(path, count=False)
        found = findings(session.recorded)
        assert words in found[0].title
        for rebuild in (finding for finding in found if finding.kind == "cache_rebuild"):
            assert rebuild.cost <= sum(session.log.call(place.call).cache_write for place in rebuild.evidence)


@pytest.mark.parametrize(("model", "rewrites"), [("claude-opus-4-5", 0), ("claude-sonnet-4-5", 1)])
def test_a_prompt_too_short_for_its_model_to_cache_is_no_miss(model, rewrites):
    out = turnscope.Emitter()
    out.user([{"type": "text", "text": "Go"}])
    for prompt, written in ((3_000, 0), (9_000, 9_000)):
        out.call(model=model, usage={"prompt": prompt, "cacheRead": 0, "cacheWrite": written})
        out.tool_call("id", "read", {})
        out.tool_result("id", "word " * 4_800)
    assert len(turnscope.Session(build(out.take())).bill().spending.rewrites) == rewrites


def test_the_short_first_prompt_of_a_real_session_is_no_miss():
    rewrites = turnscope.open(real("pi/before-compaction.jsonl")).bill().spending.rewrites
    assert rewrites
    assert 2 not in [rewrite.call for rewrite in rewrites]
