import hashlib
import json

import pytest

import turnscope
from support.checks import sent_texts
from support.data import read_lines, shared, write_lines
from support.formats import assert_pieces_equal_whole, figures, open_records, states
from turnscope.agents.copilot_cli import AGENT
from turnscope.agents.copilot_cli.history import quoted_prompts
from turnscope.analysis.contents import contents_of
from turnscope.following import Follower
from turnscope.loading.input_file import is_recording_folder
from turnscope.model.origin import Origin

COMPACTED = "more-recordings/copilot-cli/events-1.0.102-compacted.jsonl"
WITHOUT_USAGE = "more-recordings/copilot-cli/events-1.0.64.jsonl"


def event(type, /, **data):
    return {"type": type, "data": data}


def user(text, **data):
    return event("user.message", content=text, **data)


def used(prompt, **usage):
    return event("session.usage_record", usage={"model": "m", "inputTokens": prompt, "outputTokens": 5, **usage})


def reply(text="", **data):
    return event("assistant.message", content=text, **data)


def calls(id, name="view", **arguments):
    return reply(toolRequests=[{"toolCallId": id, "name": name, "arguments": arguments or id}])


def result(id, text, **data):
    return event("tool.execution_complete", toolCallId=id, result={"content": text, "detailedContent": "SHOWN"}, **data)


def summarized(**data):
    return event("session.compaction_complete", success=True, summaryContent="Short.", **data)


def by_agent(id, *events):
    return [{**each, "agentId": id} for each in events]


def session_of(*events, id="s"):
    events = [event("session.start", sessionId=id, copilotVersion="1.0.102"), *events]
    return [
        {**each, "id": f"{id}{number}", "timestamp": f"2026-01-05T09:00:{number:02}Z", "parentId": None}
        for number, each in enumerate(events)
    ]


def subagents(session):
    return [session.open_subagent(subagent.row) for subagent in session.subagents()]


def words(log):
    return [text for block in log.blocks if (text := log.user_words(block))]


@pytest.mark.parametrize("name", [COMPACTED, WITHOUT_USAGE])
def test_real_sessions_read_the_same_as_they_grow(name, tmp_path):
    assert figures(turnscope.open(shared(name), index=False), "problems", "notices", "clearings") == ([], [], 0)
    assert_pieces_equal_whole(shared(name), tmp_path)


def test_the_bill_is_copilots_own_totals_and_the_summariser():
    totals = read_lines(shared(COMPACTED))[-1]["data"]["modelMetrics"]["mock-1"]["usage"]
    requests = turnscope.open(shared(COMPACTED), index=False).bill().requests
    assert sum(request.prompt for request in requests) == totals["inputTokens"] + 38339
    assert sum(request.output for request in requests) == totals["outputTokens"] + 42


def test_a_real_session_has_its_failures_and_its_changed_files():
    log = turnscope.open(shared(WITHOUT_USAGE), index=False).log
    assert sum(block.error for block in log.blocks) == 3  # one by its flag, two by their exit codes
    assert contents_of(log).files


def test_what_was_sent_is_in_the_prompt_and_what_was_typed_is_the_users(tmp_path):
    events = [
        user("Paint it.", transformedContent="<time/>\nPaint it."),
        event("system.message", role="system", content="Be brief."),
        calls("a"),
        event("tool.execution_complete", toolCallId="a", success=False, error={"message": "User responded: Green"}),
        user("<skill-context>", source="skill-paint"),
        user("", transformedContent="Go on.", isAutopilotContinuation=True),
        event("tool.user_requested", toolCallId="u", toolName="local_shell", arguments={"command": "ls"}),
        result("u", "unseen", isUserRequested=True),
        event("system.message", role="system", content="Be briefer."),
        reply("Done."),
    ]
    session = open_records(tmp_path, session_of(*events))
    assert session.log.block(1).preview == "Paint it."
    assert sent_texts(session.recorded, 1) == ["Be brief.", "<time/>\nPaint it."]
    assert sent_texts(session.recorded, 2)[0] == "Be briefer."
    assert sent_texts(session.recorded, 2)[3:] == ["User responded: Green", "<skill-context>", "Go on."]
    assert words(session.log) == ["Paint it.", "Green"]
    assert figures(session, "title", "turns", "clearings", "notices") == ("Paint it.", 1, 0, [])


def test_the_chunks_of_a_reply_are_one_call(tmp_path):
    chunks = [reply(text, apiCallId="r1", chunkIndex=index, outputTokens=30) for index, text in enumerate("ab")]
    session = open_records(tmp_path, session_of(user("go"), *chunks, reply("c", apiCallId="r2", outputTokens=4)))
    assert figures(session, "calls", "output_tokens", "peak_basis") == (2, 34, "estimated")


def test_a_compaction_takes_only_what_came_before_its_start(tmp_path):
    events = [user("Paint it."), used(100), calls("a"), result("a", "old"), used(200, maxPromptTokens=900), calls("b")]
    events += [event("session.compaction_start", trigger="threshold"), result("b", "straddling")]
    events += [used(300), calls("c"), result("c", "new")]
    events += [summarized(compactionTokensUsed={"inputTokens": 250, "outputTokens": 9}), used(150), reply("Done.")]
    session = open_records(tmp_path, session_of(*events))
    assert "old" in sent_texts(session.recorded, 3)
    assert sent_texts(session.recorded, 4) == ["Paint it.", "Short.", "b", "straddling", "c", "new"]
    assert (session.log.compactions[0].automatic, session.log.info.compact_at) == (True, 720)
    assert [(request.purpose, request.prompt) for request in session.log.side_requests] == [("summary", 250)]
    assert figures(session, "calls", "limit", "clearings") == (4, 900, 0)


def test_a_summariser_with_a_usage_record_is_billed_once_and_is_no_call(tmp_path):
    summariser = used(250, interactionType="conversation-compaction")
    done = summarized(trigger="manual", compactionTokensUsed={"inputTokens": 250})
    log = open_records(tmp_path, session_of(user("go"), used(100), reply("1"), summariser, done)).log
    assert (len(log.calls), len(log.side_requests), log.compactions[0].automatic) == (1, 1, False)


def test_a_failed_compaction_changes_nothing(tmp_path):
    failed = event("session.compaction_complete", success=False, error="429")
    session = open_records(tmp_path, session_of(user("go"), reply("1"), failed, reply("2")))
    assert sent_texts(session.recorded) == ["go", "1"]
    assert figures(session, "compactions", "failed_compactions") == (0, 1)


def test_of_many_prompts_a_compaction_quotes_the_first_and_the_last():
    quoted = quoted_prompts([f"p{number}" for number in range(1, 26)]).split("\n\n")
    assert quoted == ["p1", "p2", "p3", "... 6 messages omitted ...", *(f"p{number}" for number in range(10, 26))]


def test_a_skill_is_sent_from_its_hash_and_outlives_a_compaction(tmp_path):
    content_id = "sha256:" + hashlib.sha256(b"Use a brush.").hexdigest()
    delivered = event("skill.context_delivered_ref", contentId=content_id, prefix="<s>", suffix="</s>")
    events = [
        user("go"),
        event("skill.invoked", content="Use a brush."),
        delivered,
        reply("1"),
        summarized(),
        reply("2"),
    ]
    session = open_records(tmp_path, session_of(*events))
    assert sent_texts(session.recorded, 1) == ["go", "<s>Use a brush.</s>"]
    assert sent_texts(session.recorded, 2) == ["go", "Short.", "Use a brush."]


@pytest.mark.parametrize(("removed", "length_before"), [(2, 6), (5, 9)], ids=["in the same run", "from the start"])
def test_truncation_takes_the_oldest_messages_but_not_the_latest_prompt(removed, length_before, tmp_path):
    def truncation(count, length):
        return event("session.truncation", messagesRemovedDuringTruncation=count, preTruncationMessagesLength=length)

    events = [user("one"), calls("a"), result("a", "A"), user("two"), calls("b"), result("b", "B"), truncation(3, 7)]
    events += [calls("c"), result("c", "C"), truncation(removed, length_before), reply("Done.")]
    session = open_records(tmp_path, session_of(*events))
    assert sent_texts(session.recorded, 3) == ["two", "b", "B"]
    assert sent_texts(session.recorded, 4) == ["two", "c", "C"]
    assert figures(session, "clearings", "compactions") == (2, 0)


def test_a_cleared_context_starts_afresh(tmp_path):
    events = [user("one"), reply("1"), event("session.context_cleared"), user("two"), reply("2")]
    assert sent_texts(open_records(tmp_path, session_of(*events)).recorded) == ["two"]


def test_a_resumption_answers_running_tools_and_drops_thinking(tmp_path):
    thinking = calls("a")
    thinking["data"]["reasoningText"] = "Hm."
    session = open_records(tmp_path, session_of(user("go"), thinking, event("session.resume"), user("on"), reply("2")))
    assert sent_texts(session.recorded) == ["go", "a", "interrupted", "on"]
    assert (states(session)["Hm."], session.stats()["clearings"]) == ("dropped", 0)


@pytest.mark.parametrize(
    ("completion", "failed"),
    [
        (result("a", "no\n<exited with exit code 2>", success=True), True),
        (result("a", "<shellId: 4 completed with exit code 1>", success=True), True),
        (result("a", "<exited with exit code 1>\n<exited with exit code 0>", success=True), False),
        (result("a", "", success=True, shellExecution={"exitCode": 1}), True),
        (event("tool.execution_complete", toolCallId="a", success=False), True),
    ],
)
def test_failed_tools(completion, failed, tmp_path):
    assert open_records(tmp_path, session_of(user("go"), calls("a"), completion)).log.blocks[-1].error == failed


def test_edits_name_their_files(tmp_path):
    patch = reply(
        toolRequests=[{"toolCallId": "c", "name": "apply_patch", "arguments": "*** Begin Patch\n*** Add File: c"}]
    )
    events = [
        calls("a", "create", path="a", file_text="x"),
        calls("b", "edit", path="b", old_str="x", new_str="y"),
        patch,
    ]
    log = open_records(tmp_path, session_of(user("go"), *events)).log
    assert [use.path for block in log.blocks[1:] for use in log.tool_call(block).files] == ["a", "b", "c"]


def test_subagents_have_windows_of_their_own_even_when_nested(tmp_path):
    def started(call_id):
        return event("subagent.started", toolCallId=call_id)

    events = [user("go"), used(100), calls("t1", "task", prompt="Look.")]
    events += by_agent(
        "kid", started("t1"), user("Look.", source="agent-s"), used(50), calls("t2", "task", prompt="Dig.")
    )
    events += [result("t1", "started"), used(200), reply("Waiting."), user("more")]
    events += by_agent("grandchild", started("t2"), used(20), reply("Dug."))
    events += by_agent("helper", used(7))
    session = open_records(tmp_path, session_of(*events))
    [child] = subagents(session)
    [grandchild] = subagents(child)
    assert [[call.prompt for call in each.log.calls] for each in (session, child, grandchild)] == [
        [100, 200],
        [50],
        [20],
    ]
    assert sent_texts(grandchild.recorded, 1) == ["Dig."]
    assert sum(request.prompt for request in session.bill().requests) == 377


def test_an_older_subagent_is_known_by_its_tool_call(tmp_path):
    inner = [event("tool.execution_start", toolCallId="a", toolName="view"), result("a", "inner"), reply("Seen.")]
    for each in inner:
        each["data"]["parentToolCallId"] = "t"
    events = [user("go"), calls("t", "task", prompt="Look."), *inner, result("t", "Seen."), reply("Done.")]
    session = open_records(tmp_path, session_of(*events))
    assert "inner" not in sent_texts(session.recorded)
    assert sent_texts(subagents(session)[0].recorded, 1) == ["Look.", "{}", "inner"]


def test_a_folder_opens_as_its_events_and_notices_their_growth(tmp_path):
    records = session_of(user("go"), reply("1"), reply("2"))
    (folder := tmp_path / "session").mkdir()
    (folder / "workspace.yaml").write_text("id: s\n")
    for count in (1, 2):
        write_lines(folder / "events.jsonl", records[: 2 + count])
        assert figures(turnscope.open(folder), "format", "calls") == ("copilot-cli", count)
    assert is_recording_folder(folder)


@pytest.mark.parametrize("opened", ["", "events.jsonl"], ids=["folder", "file"])
def test_a_live_session_is_followed(opened, tmp_path):
    records = session_of(user("go"), reply("1"), reply("2"))
    (folder := tmp_path / "session").mkdir()
    (folder / "workspace.yaml").write_text("id: s\n")
    path = write_lines(folder / "events.jsonl", records[:-1])
    follower = Follower(Origin(folder / opened))
    assert len(follower.refresh().log.calls) == 1
    assert not follower.watch.has_changed()
    with path.open("a") as file:
        file.write(json.dumps(records[-1]) + "\n")
    assert follower.watch.has_changed()
    assert len(follower.refresh().log.calls) == 2


def test_the_usual_folder_follows_copilot_home(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    assert [folder.path for folder in AGENT.folders()] == [tmp_path / "session-state"]


def test_joined_files_are_two_sessions_and_a_repeated_one_is_one(tmp_path):
    first, second = (session_of(user(id), reply("1"), id=id) for id in "ab")
    assert [entry.calls for entry in open_records(tmp_path, first + first + second).log.sessions] == [1, 1]


def test_a_session_from_before_event_files(tmp_path):
    request = {"id": "a", "type": "function", "function": {"name": "view", "arguments": '{"path":"a"}'}}
    messages = [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": None, "tool_calls": [request]},
        {"role": "tool", "tool_call_id": "a", "content": "A"},
        {"role": "assistant", "content": "Done."},
    ]
    path = tmp_path / "session.json"
    path.write_text(json.dumps({"sessionId": "s", "startTime": "2025-10-01", "chatMessages": messages}, indent=2))
    session = turnscope.open(path, index=False)
    assert figures(session, "format", "calls", "problems") == ("copilot-cli", 2, [])
    assert sent_texts(session.recorded) == ["go", '{"path":"a"}', "A"]


@pytest.mark.parametrize("opening", [used(100), event("assistant.turn_start")])
def test_a_tool_call_that_copilot_makes_after_a_notification_is_no_call(opening, tmp_path):
    idle = event("system.notification", content="The agent is idle.", kind={"type": "agent_idle"})
    fetching = [idle, calls("a", "read_agent"), result("a", "Found it.")]
    session = open_records(
        tmp_path, session_of(user("Look."), opening, reply("Wait."), *fetching, opening, reply("So."))
    )
    assert len(session.log.calls) == 2
    assert sent_texts(session.recorded)[-3:] == ["The agent is idle.", "a", "Found it."]
    by_model = session_of(user("Look."), idle, opening, calls("a", "read_agent"))
    assert len(open_records(tmp_path, by_model).log.calls) == 1
