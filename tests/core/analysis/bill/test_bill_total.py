"""Every request counts once, and the total says what it may lack."""

import pytest

import turnscope
from support.billed import OUTPUT, READ, WRITE, Billed, subagent, subagent_path, with_subagents, working_day
from support.claude import tool
from support.data import SHARED, case, read_json, real
from support.operations import lines_run
from support.scripted import Script
from support.terminal import run, run_json

REAL_BILLS = SHARED / "recordings" / "bills.json"
SUBAGENT = 6000 * WRITE + 5000 * READ + 200 * OUTPUT
"""The cost of `subagent(name, 5000, 6000)`."""


def bill_of(path):
    return turnscope.open(path).bill()


def part(bill, key):
    return next((part.amount for part in bill.parts if part.key == key), 0)


@pytest.mark.parametrize("name", read_json(REAL_BILLS)["bills"] if REAL_BILLS.exists() else ["absent"])
def test_a_real_bill_equals_the_independent_one(name):
    expected = read_json(real("bills.json"))["bills"][name]
    bill = turnscope.open(real(name), count=False).bill()
    assert bill.tokens._asdict() == expected["tokens"]
    assert bill.reported == pytest.approx(expected["reported"], abs=0.006)
    assert bill.total == pytest.approx(sum(request.cost for request in bill.requests))
    assert bill.total == pytest.approx(sum(prompt.amount for prompt in bill.prompts))
    assert bill.shares.min() > -1e-9
    for found in bill.parts:
        assert not found.items or sum(item.amount for item in found.items) == pytest.approx(found.amount)


@pytest.mark.parametrize(
    ("name", "output"),
    [("codex-compaction-usage.jsonl", 2974), ("codex-fork-replay.jsonl", 64), ("messages-side-request.jsonl", 280)],
)
def test_the_billed_output_of_each_reference_case(name, output):
    printed = run_json("cost", case(f"reported/{name}"))
    assert printed["tokens"]["output"] == output
    assert not printed["estimated"]


def test_the_json_has_the_total_its_two_kinds_and_parts_that_add_up(tmp_path):
    printed = run_json("cost", working_day(tmp_path))
    written, read, output = 34_200 + 34_300 + 1200 + 6000, 120_100 + 20_000 + 5000, 900
    assert printed["tokens"] == {"input": 0, "cache_read": read, "cache_write": written, "output": output}
    assert printed["reported"] == pytest.approx(written * WRITE + read * READ + output * OUTPUT)
    assert printed["estimated"] == pytest.approx(34_300 * READ + 100 * 3e-6 + 1100 * OUTPUT)
    assert printed["total"] == pytest.approx(printed["reported"] + printed["estimated"])
    assert printed["total"] == pytest.approx(sum(part["cost"] for part in printed["parts"]))
    assert printed["at_least"] is False


def test_the_text_says_once_that_these_are_api_prices(tmp_path):
    printed = run("cost", working_day(tmp_path)).stdout
    assert printed.count("API prices") == 1
    for words in ("Carrying tool results", "tracker (MCP)", "a pause of 2 h", "Fix the invoice totals", "tax.py"):
        assert words in printed


def test_a_folder_costs_what_its_session_does_even_with_a_copy_of_it(tmp_path):
    path = working_day(tmp_path)
    alone = run_json("cost", path)
    (tmp_path / "resumed.jsonl").write_bytes(path.read_bytes())
    together = run_json("cost", tmp_path, "--by", "model")
    assert (together["total"], together["tokens"]) == (pytest.approx(alone["total"]), alone["tokens"])
    assert [group["name"] for group in together["groups"]] == ["claude-sonnet-4-5"]
    assert "need one FILE" in run("cost", tmp_path, "--subagent", 1, exit_code=2).output


def test_a_subagent_counts_when_its_file_arrives_and_again_when_it_grows(tmp_path):
    script = Billed()
    script.user("Go")
    script.delegate(10_000, "a1")
    path = script.save(tmp_path / "s.jsonl")
    assert bill_of(path).missing == ["the log of 1 subagent is missing"]
    assert "At least" in run("cost", path).stdout
    subagent("a1", 5000).save(subagent_path(path, "a1"))
    assert part(bill_of(path), "subagents") == pytest.approx(5000 * WRITE + 100 * OUTPUT)
    subagent("a1", 5000, 6000).save(subagent_path(path, "a1"))
    assert part(bill_of(path), "subagents") == pytest.approx(SUBAGENT)
    assert not bill_of(path).at_least
    subagent_path(path, "a1").write_bytes(b"\0\1\2" * 99)
    assert bill_of(path).at_least


def test_progress_lines_count_only_where_the_subagents_own_log_lacks_them(tmp_path):
    replies = [line for line in subagent("a1", 5000, 6000).lines if line["type"] == "assistant"]
    replies[0]["message"]["usage"]["output_tokens"] = 1
    script = Billed()
    script.user("Go")
    script.delegate(10_000, "a1", progress=replies)
    path = script.save(tmp_path / "s.jsonl")
    assert part(bill_of(path), "subagents") == pytest.approx(SUBAGENT - 99 * OUTPUT)
    subagent("a1", 5000).save(subagent_path(path, "a1"))
    assert part(bill_of(path), "subagents") == pytest.approx(SUBAGENT)


def test_a_resumed_subagent_and_one_that_names_itself_count_once(tmp_path):
    script = Billed()
    script.user("Go")
    script.delegate(10_000, "a1")
    script.delegate(10_100, "a1")
    path = script.save(tmp_path / "s.jsonl")
    child = subagent("a1", 5000)
    child.delegate(6000, "a1")
    child.save(subagent_path(path, "a1"))
    assert part(bill_of(path), "subagents") == pytest.approx(SUBAGENT)


@pytest.mark.parametrize("failed", [False, True])
def test_a_subagent_with_no_trace_is_missing_unless_it_failed_to_start(tmp_path, failed):
    script = Billed()
    script.user("Go")
    script.answer(10_000, tool("t1", "Task", description="Look", prompt="Look"))
    script.result("t1", "The end", error=failed)
    assert bill_of(script.save(tmp_path / "s.jsonl")).at_least is not failed


def with_subagents_behind_wildcards(folder, count):
    """As Codex names them: by the end of a file's name, in any day's folder."""
    script = Script()
    script.ask("Split the work")
    for number in range(count):
        ref = script.tool_call(f"t{number}", "spawn", {})
        script.subagent(part_id=ref, paths=[f"*/rollout-*[-_]{count:03}{number:03}.jsonl"])
        subagent(f"a{number}", 5000, 6000).save(folder / "day" / f"rollout-noon-{count:03}{number:03}.jsonl")
    return script.save(folder / "s.jsonl")


@pytest.mark.parametrize("make", [with_subagents, with_subagents_behind_wildcards])
def test_the_work_grows_in_step_with_the_subagents(tmp_path, make):
    def work(count):
        session = turnscope.open(make(tmp_path / str(count), count))
        lines = lines_run(session.bill)
        assert part(session.bill(), "subagents") == pytest.approx(count * SUBAGENT)
        return lines

    work(1)
    assert work(100) < 10.5 * work(10)


def test_placeholder_output_counts_make_it_a_lower_bound(tmp_path):
    script = Billed()
    script.user("Go")
    script.answer(10_000, "A long reply. " * 300, output=1)
    [reason] = bill_of(script.save(tmp_path / "s.jsonl")).missing
    assert "more tokens than the log's output counts say" in reason


def test_a_tier_with_no_listed_price_makes_it_a_lower_bound(tmp_path):
    script = Billed()
    script.user("Go")
    script.answer(10_000, speed="fast")
    assert bill_of(script.save(tmp_path / "s.jsonl")).missing == [
        "standard prices stand in for the fast tier of claude-sonnet-4-5"
    ]


def test_an_unpriced_model_adds_its_tokens_and_no_dollars():
    bill = bill_of(case("faults/model-local.jsonl"))
    assert bill.total == pytest.approx(0.5 + 5 * 25e-6)
    assert bill.tokens.output == 20
    assert bill.missing == ["there is no price for qwen3:8b (3 requests)"]


def test_with_no_price_the_cost_is_unknown_and_the_parts_are_tokens(tmp_path):
    script = Billed()
    script.model = "home-made"
    script.user("Go")
    script.use(10_000, "Bash", "ok", command="ls")
    script.answer(11_000)
    path = script.save(tmp_path / "s.jsonl")
    printed = run_json("cost", path)
    assert (printed["total"], printed["unit"]) == (None, "tokens")
    assert sum(part["amount"] for part in printed["parts"]) == pytest.approx(21_200, abs=2)
    assert "no price for home-made" in run("cost", path).stdout
    given = run_json("cost", path, "--prices", "input=1,cached=1,write=1,output=1")
    assert (given["total"], given["at_least"]) == (pytest.approx(0.0212), False)


def test_calls_with_no_usage_are_estimated_and_report_no_tokens(tmp_path):
    script = Script()
    script.session(model="claude-sonnet-4-5")
    script.ask("word " * 4000)
    bill = script.open(tmp_path).bill()
    assert (bill.reported, bill.tokens) == (0, (None, None, None, None))
    assert bill.estimated == bill.total > 0


def test_a_call_that_reports_only_its_output_is_one_request(tmp_path):
    script = Script()
    script.user([{"type": "text", "text": "word " * 4000}])
    script.call(model="gpt-4o", usage={"output": 100})
    printed = script.open(tmp_path).bill().as_json()
    assert (printed["requests"], printed["reported"]) == (1, pytest.approx(100 * 10e-6))
    assert printed["tokens"] == {"input": None, "cache_read": None, "cache_write": None, "output": 100}


def test_the_summariser_of_pi_does_not_read_the_cache():
    [summary] = [
        request for request in bill_of(case("reported/pi-provider-window.jsonl")).requests if request.estimated
    ]
    assert (summary.input, summary.cache_read) == (256_495, 0)


def test_a_side_request_is_priced_as_its_own_model(tmp_path):
    script = Script()
    script.call(model="claude-opus-4-6", usage={"prompt": 1000, "output": 0})
    script.side_request("title", "claude-haiku-4-5", {"prompt": 1000, "output": 10})
    [other] = [part for part in script.open(tmp_path).bill().parts if part.key == "other"]
    assert [(item.name, item.amount) for item in other.items] == [("title", pytest.approx(0.00105))]


def test_a_side_request_with_no_usage_is_estimated_if_a_summary_and_else_missing(tmp_path):
    script = Script()
    script.call(model="claude-opus-4-6", usage={"prompt": 1000, "output": 0})
    script.side_request("title")
    script.side_request("summary")
    script.compact("word" * 100)
    bill = script.open(tmp_path).bill()
    assert bill.estimated == pytest.approx(1000 * 5e-6 + 100 * 25e-6)
    assert bill.missing == ["the log has no usage for 1 side request"]


def test_a_recording_with_no_call_has_no_known_cost(tmp_path):
    script = Billed()
    script.user("Go")
    printed = run_json("cost", script.save(tmp_path / "s.jsonl"))
    assert (printed["total"], printed["parts"]) == (None, [])


def test_a_fork_that_has_done_nothing_yet_has_cost_nothing(tmp_path):
    script = Script()
    script.call(model="claude-opus-4-6", usage={"prompt": 9000, "output": 50}, inherited=True)
    bill = script.open(tmp_path).bill()
    assert (bill.total, bill.tokens.output) == (0, 0)
