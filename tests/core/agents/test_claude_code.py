import pytest

import turnscope
from support.checks import assert_converts, sent_texts
from support.claude import Script, tool
from support.data import real, write_lines
from turnscope.export.convert import lines
from turnscope.loading.subagents import subagent_rows


@pytest.fixture
def opened(tmp_path):
    return lambda script: turnscope.open(write_lines(tmp_path / "s.jsonl", script.lines))


def children(session):
    return [session.open_subagent(row) for row in subagent_rows(session.log)]


def test_parallel_results_that_the_chain_misses_are_sent_after_the_whole_message(opened):
    script = Script()
    script.user("go")
    first = script.reply(tool("a", command="1"), id="m")
    script.result("a", "one")
    script.reply(tool("b", command="2"), id="m", parent=first, size=1100)
    script.result("b", "two", error=True)
    script.reply("done", parent="u3")
    session = opened(script)
    assert sent_texts(session.recorded) == ["go", '{"command":"1"}', '{"command":"2"}', "one", "two"]
    assert session.stats()["calls"] == 2
    assert [block.error for block in session.log.blocks if block.kind == "tool_result"] == [False, True]


def test_a_rewind_leaves_its_branch_out_of_every_timeline_and_can_be_undone(opened):
    script = Script()
    script.user("start")
    fork = script.reply("ok")
    script.user("left")
    left = script.reply("went left")
    script.user("right", parent=script.line("progress", fork))
    script.reply("went right")
    script.user("left again", parent=left)
    script.reply("back")
    session = opened(script)
    for timeline in (session.recorded, session.simulate("none")):
        assert sent_texts(timeline, 3) == ["start", "ok", "right"]
        assert sent_texts(timeline, 4) == ["start", "ok", "left", "went left", "left again"]
        assert {entry.state for entry in timeline.at(3)} == {"full", "rewound"}
        assert timeline.clearings == []


def test_a_rewind_past_a_compaction_brings_the_history_back(opened):
    script = Script()
    script.user("start")
    fork = script.reply("ok")
    script.user("more")
    script.reply("fine")
    script.compact("the story")
    script.reply("on we go")
    script.user("instead", parent=fork)
    script.reply("right")
    session = opened(script)
    assert sent_texts(session.recorded, 3) == ["the story"]
    assert sent_texts(session.recorded) == sent_texts(session.simulate("none")) == ["start", "ok", "instead"]


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        ({"preservedMessages": {"anchorUuid": "u6", "uuids": ["u3", "u4"]}}, ["story", "two", "b", "three"]),
        (
            {"preservedSegment": {"anchorUuid": "u6", "headUuid": "u3", "tailUuid": "u4"}},
            ["story", "two", "b", "three"],
        ),
        ({"preservedMessages": {"anchorUuid": "u5", "uuids": ["u1", "u2"]}}, ["one", "a", "story", "three"]),
    ],
)
@pytest.mark.parametrize("parent", ["summary", "kept"])
def test_preserved_messages_follow_their_anchor(opened, kept, expected, parent):
    script = Script()
    for prompt, reply in (("one", "a"), ("two", "b")):
        script.user(prompt)
        script.reply(reply)
    summary = script.compact("story", **kept)
    script.user("three", parent=summary if parent == "summary" else "u2" if "one" in expected else "u4")
    script.reply("c")
    assert sent_texts(opened(script).recorded) == expected


def test_lines_that_the_harness_wrote_are_no_turns_and_no_calls(opened):
    script = Script()
    script.user("<command-name>/copy</command-name>")
    script.user("Caveat", isMeta=True)
    script.user("<system-reminder>mind</system-reminder>")
    script.user("a real prompt")
    script.reply("API Error: 529", isApiErrorMessage=True)
    script.reply("hello")
    session = opened(script)
    assert (session.stats()["turns"], session.stats()["calls"]) == (1, 1)
    assert "API Error: 529" not in sent_texts(session.recorded)
    assert len(session.log.outline.error_events) == 1


def test_a_session_written_twice_reads_as_once(opened):
    script = Script()
    script.user("go")
    script.reply(tool("a"))
    script.result("a", "out")
    script.compact("story")
    script.reply("done")
    once = opened(script)
    script.lines *= 2
    twice = opened(script)
    assert twice.stats() | {"notices": []} == once.stats()
    assert sent_texts(twice.recorded) == sent_texts(once.recorded)


def test_a_wrongly_typed_field_costs_one_line(opened):
    script = Script()
    script.user("go")
    script.reply("first")
    script.reply("second")
    script.lines[1]["message"]["usage"]["input_tokens"] = "many"
    stats = opened(script).stats()
    assert stats["calls"] == 1
    assert stats["problems"] == [{"line": 2, "message": "message.usage.input_tokens: expected int or null, got str"}]


def test_microcompaction_clears_results_and_keeps_their_text():
    recorded = turnscope.open(real("claude-code/long-microcompact.jsonl")).recorded
    snapshot = recorded.at(recorded.clearings[0])
    cleared = [entry for entry in snapshot if entry.state == "cleared"]
    assert cleared
    assert all(len(recorded.text(entry.block.id)) > len(snapshot.text(entry)) for entry in cleared)
    assert recorded.falls == {30: 42_531}


def test_an_image_is_not_counted_as_text():
    session = turnscope.open(real("claude-code/image.jsonl"))
    images = [block for block in session.log.blocks if block.kind == "media"]
    assert images
    assert all(session.recorded.block_size(block.id) < 5000 for block in images)


def test_inline_subagents_have_their_own_calls():
    session = turnscope.open(real("claude-code/inline-sidechains.jsonl"))
    assert sum(len(child.log.calls) for child in children(session)) == 10


def test_subagents_in_their_folder_survive_conversion(tmp_path):
    session = turnscope.open(real("claude-code/subagents/ef958aa1-0e93-49f0-bb71-150f63befcd1.jsonl"))
    for version in (session, assert_converts(session, tmp_path)):
        assert sorted(len(child.log.calls) for child in children(version)) == [5, 5, 6, 15, 15, 20]


def delegating(agent):
    script = Script()
    script.user("go")
    script.reply(tool("t", "Task", prompt="look"))
    script.result("t", "found", toolUseResult={"agentId": agent})
    return script


def write_agent(path):
    script = Script("a", sidechain=True)
    script.user("look")
    script.reply("found", size=77_000)
    write_lines(path, script.lines)


def test_a_sibling_file_is_the_subagent(opened, tmp_path):
    write_agent(tmp_path / "agent-x1.jsonl")
    session = opened(delegating("x1"))
    assert [child.recorded.peak for child in children(session)] == [77_000]
    assert session.recorded.peak == 1100


def test_a_subagent_outside_the_folder_is_never_opened(tmp_path):
    (folder := tmp_path / "project").mkdir()
    write_agent(tmp_path / "secret.jsonl")
    (folder / "agent-x1.jsonl").symlink_to(tmp_path / "secret.jsonl")
    session = turnscope.open(write_lines(folder / "s.jsonl", delegating("x1").lines))
    row = subagent_rows(session.log)[0]
    named = {
        "type": "context:subagent",
        "partId": session.log.block(2).ref,
        "paths": ["../secret.jsonl", str(tmp_path / "secret.jsonl")],
    }
    own = turnscope.open(write_lines(folder / "own.jsonl", [*session.log.outline.events, named]))
    assert "../secret.jsonl" in own.log.outline.child_paths(row)
    for parent in (session, own):
        with pytest.raises(turnscope.RecordingError, match="not in the recording's folder"):
            parent.open_subagent(row)


def test_a_linked_folder_that_leads_outside_is_not_followed(tmp_path):
    (outside := tmp_path / "outside/subagents").mkdir(parents=True)
    (folder := tmp_path / "project").mkdir()
    write_agent(outside / "agent-x1.jsonl")
    (folder / "s").symlink_to(outside.parent)
    session = turnscope.open(write_lines(folder / "s.jsonl", delegating("x1").lines))
    with pytest.raises(turnscope.RecordingError, match="not in the recording's folder"):
        children(session)
    assert b"77000" not in b"".join(lines(session.log))


@pytest.mark.parametrize("place", ["s/subagents", "s/subagents/workflows/w1"])
def test_a_subagent_is_found_by_the_id_in_its_result(place, opened, tmp_path):
    (tmp_path / place).mkdir(parents=True)
    write_agent(tmp_path / place / "agent-x1.jsonl")
    script = Script()
    script.user("go")
    script.reply(tool("t", "Agent", prompt="look"))
    script.result("t", [{"type": "text", "text": "found\nagentId: x1 (to resume it)"}])
    assert [child.recorded.peak for child in children(opened(script))] == [77_000]


def test_subagent_files_open_32_deep_and_no_deeper(opened, tmp_path):
    for depth in range(1, 35):
        write_lines(tmp_path / f"agent-x{depth}.jsonl", delegating(f"x{depth + 1}").lines)
    first = opened(delegating("x1"))
    for session in (first, assert_converts(first, tmp_path)):
        for _ in range(32):
            (session,) = children(session)
        assert len(session.log.calls) == 1
        with pytest.raises(turnscope.RecordingError, match="more than 32 deep"):
            children(session)


def test_lines_written_again_under_a_summary_are_kept_and_undo_no_compaction(opened):
    script = Script()
    for prompt, reply in (("one", "a"), ("two", "b")):
        script.user(prompt)
        script.reply(reply)
    summary = script.compact("story")
    script.lines += [script.lines[2] | {"parentUuid": summary}, script.lines[3]]
    script.user("three", parent="u4")
    script.reply("c")
    session = opened(script)
    assert sent_texts(session.recorded) == ["story", "two", "b", "three"]
    assert [session.stats()[key] for key in ("turns", "calls", "compactions", "clearings")] == [3, 3, 1, 0]


def test_a_restamped_copy_of_a_boundary_is_no_second_compaction(opened):
    script = Script()
    script.user("go")
    script.reply("ok")
    script.compact("story", preTokens=1100)
    script.reply("done")
    script.lines += [line | {"timestamp": "2026-02-01T00:00:00Z"} for line in script.lines]
    stats = opened(script).stats()
    assert (stats["compactions"], [notice["line"] for notice in stats["notices"]]) == (1, [6, 7, 8, 9, 10])


def test_the_line_with_the_most_output_gives_the_whole_usage(opened):
    script = Script()
    script.user("go")
    script.reply("first", id="m", size=3)
    script.reply("second", id="m", size=5000)
    script.lines[-1]["message"]["usage"]["output_tokens"] = 80
    stats = opened(script).stats()
    assert (stats["calls"], stats["peak_prompt_tokens"], stats["output_tokens"]) == (1, 5000, 80)


def test_the_result_of_a_tool_that_the_provider_ran_is_in_the_prompt(opened):
    script = Script()
    script.user("go")
    found = {"type": "web_search_tool_result", "tool_use_id": "w", "content": [{"type": "text", "text": "a page"}]}
    script.reply({"type": "server_tool_use", "id": "w", "name": "web_search", "input": {}}, found)
    script.reply("done")
    assert sent_texts(opened(script).recorded) == ["go", "{}", "a page"]
