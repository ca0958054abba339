"""The bill of Copilot sessions that report their input only as totals, when the program exits."""

import pytest

import turnscope
from support.checks import assert_converts
from support.data import read_lines, shared, write_lines
from support.formats import open_records

MODEL, SMALL_MODEL = "claude-sonnet-4.5", "claude-haiku-4.5"


def event(type, /, **data):
    return {"type": type, "data": data}


def exchanges(count):
    pair = [event("user.message", content="Go on."), event("assistant.message", content="Yes.", outputTokens=5)]
    return pair * count


def metrics(requests, tokens):
    usage = {"inputTokens": 3 * tokens, "cacheReadTokens": 2 * tokens, "outputTokens": 5 * requests}
    return {"requests": {"count": requests}, "usage": usage}


def shutdown(requests, tokens, **others):
    return event("session.shutdown", modelMetrics={MODEL: metrics(requests, tokens), **others})


def bill_of(folder, *events):
    events = [event("session.start", sessionId="s", selectedModel=MODEL), *events]
    session = open_records(folder, [{**each, "id": f"e{n}", "parentId": None} for n, each in enumerate(events)])
    bill = session.bill()
    assert session.stats()["peak_basis"] == "estimated"
    assert sum(part.amount for part in bill.parts) == pytest.approx(bill.total)
    assert assert_converts(session, folder).bill().total == pytest.approx(bill.total)
    return bill


def test_the_totals_are_the_bill(tmp_path):
    bill = bill_of(tmp_path, *exchanges(3), shutdown(3, 10_000))
    assert (tuple(bill.tokens), bill.estimated) == ((10_000, 20_000, 0, 15), 0)
    assert bill.total == pytest.approx((10_000 * 3 + 20_000 * 0.3 + 15 * 15) / 1e6)


@pytest.mark.parametrize("second", [shutdown(4, 3000), shutdown(6, 4000)], ids=["from 0", "counted on"])
def test_a_resumed_session_counts_each_run_once(second, tmp_path):
    bill = bill_of(tmp_path, *exchanges(2), shutdown(2, 1000), event("session.resume"), *exchanges(4), second)
    assert (tuple(bill.tokens), bill.estimated) == ((4000, 8000, 0, 30), 0)


def test_a_run_that_was_killed_stays_an_estimate(tmp_path):
    bill = bill_of(tmp_path, *exchanges(2), event("session.resume"), *exchanges(1), shutdown(1, 1000))
    assert bill.tokens.input == 1000
    assert [request.call for request in bill.requests if request.estimated] == [1, 2]


def test_totals_that_miss_many_replies_are_not_used(tmp_path):
    assert bill_of(tmp_path, *exchanges(4), shutdown(1, 1000)).tokens.input is None


def test_a_model_whose_replies_are_not_in_the_file_is_billed_at_its_own_price(tmp_path):
    bill = bill_of(tmp_path, *exchanges(1), shutdown(1, 1000, **{SMALL_MODEL: metrics(2, 500)}))
    [unlogged] = [request for request in bill.requests if request.model == SMALL_MODEL]
    assert unlogged.cost == pytest.approx((500 * 1 + 1000 * 0.1 + 10 * 5) / 1e6)


def test_a_real_session_has_the_same_tokens_without_its_usage_records(tmp_path):
    path = shared("more-recordings/copilot-cli/events-1.0.102-compacted.jsonl")
    older = [record for record in read_lines(path) if record["type"] != "session.usage_record"]
    bill = turnscope.open(write_lines(tmp_path / "events.jsonl", older), index=False).bill()
    assert bill.tokens == turnscope.open(path, index=False).bill().tokens


@pytest.mark.parametrize(
    ("events", "unrecorded"),
    [
        ([], 5700),
        ([event("session.shutdown", toolDefinitionsTokens=9000, systemTokens=4000)], 13_000),
        ([event("system.message", content="Hi."), event("session.shutdown", toolDefinitionsTokens=9000)], 9000),
        ([event("session.usage_record", usage={"inputTokens": 1000})], pytest.approx(1000, abs=20)),
    ],
    ids=["usual", "stated", "stated, with the system prompt recorded", "reported"],
)
def test_an_estimated_prompt_includes_the_tool_schemas(events, unrecorded, tmp_path):
    events = [event("session.start", sessionId="s"), *exchanges(1), *events]
    session = open_records(tmp_path, [{**each, "id": f"e{n}", "parentId": None} for n, each in enumerate(events)])
    assert session.recorded.at(1).unrecorded == unrecorded
    assert assert_converts(session, tmp_path).recorded.at(1).unrecorded == unrecorded
