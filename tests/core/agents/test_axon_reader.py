"""Axon's readers on real recordings, checked against the requests that a proxy saw."""

import json
from typing import NamedTuple

import pytest

import turnscope
from support.checks import assert_converts, assert_sizes_add_up, sent_texts
from support.data import read_json, read_lines, real, write_lines
from support.terminal import run, run_json


class SentMessage(NamedTuple):
    role: str
    head: str
    """The first 120 characters of its content."""
    tool_call_ids: list[str]


def messages(timeline, call):
    snapshot = timeline.at(call)
    by_key = {}
    for entry in snapshot.sent():
        block = entry.block
        message = by_key.setdefault(block.message, SentMessage(block.role, head="", tool_call_ids=[]))
        if block.kind == "tool_call":
            message.tool_call_ids.append(block.tool_id)
        else:
            by_key[block.message] = message._replace(head=snapshot.text(entry)[:120])
    return list(by_key.values())


def main_requests(name):
    return [line for line in read_lines(real(f"axon/{name}.requests.jsonl")) if line["model"] == "main"]


def answer_key(name):
    """The messages of each request, as `messages` should give them."""
    return [
        [SentMessage(sent["role"], sent.get("head", ""), sent.get("tool_call_ids", [])) for sent in request["messages"]]
        for request in main_requests(name)
    ]


def texts_in(request):
    texts = []
    for message in request["messages"]:
        texts.append(message.get("content"))
        texts += [call["function"]["arguments"] for call in message.get("tool_calls", ())]
    return [text for text in texts if text]


@pytest.mark.parametrize(("name", "turns"), [("tally", 4), ("tally-resumed", 1)])
def test_every_context_of_a_trace_is_the_request_sent(name, turns):
    path = real(f"axon/{name}.trace.jsonl")
    session = turnscope.open(path, index=False)
    recorded = session.recorded
    assert [messages(recorded, call) for call in range(1, recorded.calls + 1)] == answer_key(name)
    traced = [line["wire"] for line in read_lines(path) if line["kind"] == "wire_request"]
    requests = [request for request in traced if request["role"] == "main"]
    for call, request in enumerate(requests, start=1):
        assert [text for text in sent_texts(recorded, call) if text] == texts_in(request)
    assert session.log.turns == turns


def test_prunes_and_the_window_of_a_trace():
    log = turnscope.open(real("axon/tally.trace.jsonl"), index=False).log
    assert [(prune.before, prune.after) for prune in log.compactions] == [
        (3191, 3191),
        (3706, 3712),
        (5630, 4548),
        (6153, 6153),
    ]
    assert log.compactions[1].details == {"parked": "m4,m5,m7,m8,m9,m11,m12,m13", "rejected": "m30,m212"}
    assert [(prune.before, prune.error) for prune in log.failures] == [(4837, "pruner: no JSON object in response")]
    assert [call.number for call in log.calls if call.error] == [20]
    assert log.info.note == "The window is 30 blocks, inferred from the requests."


def test_contexts_are_rebuilt_when_the_requests_stop(tmp_path):
    lines = read_lines(real("axon/tally.trace.jsonl"))
    kept = [line for index, line in enumerate(lines) if index < 200 or line.get("wire", {}).get("role") != "main"]
    recorded = turnscope.open(write_lines(tmp_path / "t.jsonl", kept), index=False).recorded
    assert recorded.calls == 48
    assert [messages(recorded, call) for call in range(1, 44)] == answer_key("tally")[:43]  # then comes an undo


def test_events_give_all_but_the_system_prompt_until_a_prune_shows():
    recorded = turnscope.open(real("axon/tally.events.jsonl"), index=False).recorded
    assert (recorded.calls, len(recorded.compactions), len(recorded.failures)) == (48, 4, 1)
    calls = recorded.compactions[1].call - 1
    without_system_prompt = [request[1:] for request in answer_key("tally")[:calls]]
    assert [messages(recorded, call) for call in range(1, calls + 1)] == without_system_prompt


@pytest.mark.parametrize("name", ["tally", "tally-resumed"])
def test_the_last_call_of_a_session_file_is_the_request_sent(name):
    session = turnscope.open(real(f"axon/{name}.session.json"), index=False)
    assert messages(session.recorded, -1) == answer_key(name)[-1]
    assert "inferred" in session.log.info.note


@pytest.mark.parametrize("name", ["tally", "tally-resumed"])
@pytest.mark.parametrize("kind_of_file", ["trace.jsonl", "events.jsonl", "session.json"])
def test_each_kind_of_file_adds_up_and_survives_conversion(name, kind_of_file, tmp_path):
    session = turnscope.open(real(f"axon/{name}.{kind_of_file}"), index=False)
    assert (session.log.info.format, session.log.problems) == ("axon", [])
    assert_sizes_add_up(session.recorded)
    assert_converts(session, tmp_path)


def test_the_user_sets_the_window():
    def breadcrumbs(*options):
        blocks = run_json("context", real("axon/tally.session.json"), "--call", 10, *options)["blocks"]
        return sum(block["state"] == "breadcrumb" for block in blocks)

    assert breadcrumbs() == 0
    assert breadcrumbs("--axon-window", 4) > 0


def test_a_wrongly_typed_field_loses_only_its_line(tmp_path):
    lines = read_lines(real("axon/tally.trace.jsonl"))
    lines[12]["usage"]["prompt_tokens"] = "many"
    log = turnscope.open(write_lines(tmp_path / "t.jsonl", lines), index=False).log
    assert [problem.line for problem in log.problems] == [13]
    assert len(log.calls) == 48


def test_a_wrongly_typed_message_loses_only_itself(tmp_path):
    document = read_json(real("axon/tally.session.json"))
    document["messages"][3]["content"] = 7
    (tmp_path / "s.json").write_text(json.dumps(document, indent=2))
    log = turnscope.open(tmp_path / "s.json", index=False).log
    [problem] = log.problems
    assert "messages.3.content" in problem.message
    assert len(log.calls) == 47


def test_clearings_of_a_trace_are_where_the_requests_age_a_block():
    """Events alone miss one, since they do not say what was parked, and the note says so."""
    trace = turnscope.open(real("axon/tally.trace.jsonl"), index=False)
    events = turnscope.open(real("axon/tally.events.jsonl"), index=False)
    before, after = (request for request in main_requests("tally") if request["call"] in (42, 43))
    assert set(after["outside"]) - set(before["outside"] or ()) == {"m30"}
    assert set(trace.recorded.clearings) ^ set(events.recorded.clearings) == {43}
    assert 43 in trace.recorded.clearings
    assert "do not say what a prune parked" in events.log.info.note


def test_the_bill_says_that_it_lacks_the_pruners_requests():
    path = real("axon/tally.trace.jsonl")
    assert turnscope.open(path).bill().shortfalls == ["the log has no usage for 5 side requests"]
    assert run("cost", path).stdout.startswith("At least 329.1k tokens.")
