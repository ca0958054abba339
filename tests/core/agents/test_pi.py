import pytest

import turnscope
from support.checks import sent_texts
from support.data import real, write_lines
from support.formats import assert_pieces_equal_whole, assert_sound, figures, open_records, states
from turnscope.export.messages import export_messages

HEADER = {"type": "session", "version": 3, "id": "s", "cwd": "/shed"}
TOOL_CALL = {"type": "toolCall", "id": "t", "name": "read", "arguments": {"path": "a"}}


def message(role, content=None, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def user(text):
    return message("user", text)


def reply(*content, stop="stop", prompt=100):
    content = [{"type": "text", "text": piece} if isinstance(piece, str) else piece for piece in content]
    return message("assistant", content, stopReason=stop, usage={"input": prompt, "cacheRead": prompt, "output": 5})


def result(text):
    return message("toolResult", [{"type": "text", "text": text}], toolCallId="t")


def compaction(summary, first, **fields):
    return {"type": "compaction", "summary": summary, "firstKeptEntryId": first, **fields}


def edit(target, replacement):
    return {"type": "context_edit", "targetId": target, "replacement": replacement}


def under(parent, entry):
    return {**entry, "parentId": parent}


def tree(*entries):
    """Ids count from "1", and each entry follows the one before unless it is put `under` another."""
    linked = ({"id": str(n), "parentId": str(n - 1) if n > 1 else None, **e} for n, e in enumerate(entries, 1))
    return [HEADER, *linked]


TWO_TURNS = (user("one"), reply("1"), user("two"), reply("2"))


@pytest.mark.parametrize("name", ["before-compaction.jsonl", "native-v3-openai.jsonl"])
def test_real_sessions_are_sound_whole_and_in_pieces(name, tmp_path):
    session = assert_sound(turnscope.open(real(f"pi/{name}"), index=False), tmp_path)
    assert figures(session, "problems", "notices", "clearings") == ([], [], 0)
    assert_pieces_equal_whole(real(f"pi/{name}"), tmp_path)


def test_version_1_counts_the_header_in_its_index(tmp_path):
    old = {"type": "compaction", "summary": "S", "firstKeptEntryIndex": 3}
    session = open_records(tmp_path, [{"type": "session", "id": "s", "cwd": "/"}, *TWO_TURNS, old, reply("3")])
    assert sent_texts(session.recorded) == ["S", "two", "2"]
    assert figures(session, "peak_prompt_tokens", "compactions") == (200, 1)


def test_a_branch_is_left_with_a_summary_and_taken_up_again(tmp_path):
    left = under("2", {"type": "branch_summary", "summary": "Tried two."})
    session = open_records(tmp_path, tree(*TWO_TURNS, left, user("b"), reply("B"), under("4", user("c")), reply("C")))
    assert sent_texts(session.recorded, 3) == ["one", "1", "Tried two.", "b"]
    assert states(session, 3)["two"] == "rewound"
    assert sent_texts(session.recorded, 4) == sent_texts(session.simulate("none"), 4) == ["one", "1", "two", "2", "c"]
    assert figures(session, "compactions", "clearings") == (0, 0)


def test_a_new_root_starts_empty(tmp_path):
    session = open_records(tmp_path, tree(*TWO_TURNS, under(None, user("anew")), reply("A")))
    assert sent_texts(session.recorded) == ["anew"]


def test_a_compaction_belongs_to_its_branch(tmp_path):
    entries = [compaction("S", "3"), reply("3"), under("2", user("b")), reply("B"), under("6", user("c")), reply("C")]
    session = open_records(tmp_path, tree(*TWO_TURNS, *entries))
    assert sent_texts(session.recorded, 3) == ["S", "two", "2"]
    assert sent_texts(session.recorded, 4) == ["one", "1", "b"]
    assert sent_texts(session.recorded, 5) == ["S", "two", "2", "3", "c"]
    assert figures(session, "compactions", "clearings") == (1, 0)


def test_a_compaction_can_keep_nothing_or_bring_back_what_one_before_took(tmp_path):
    session = open_records(tmp_path, tree(*TWO_TURNS, compaction("S", "5"), reply("3"), compaction("T", "3"), reply()))
    assert sent_texts(session.recorded, 3) == ["S"]
    assert sent_texts(session.recorded, 4) == ["T", "two", "2", "3"]
    assert session.log.notices == []


def test_the_last_edit_on_the_branch_wins(tmp_path):
    start = [user("go"), reply("Reading.", TOOL_CALL), result("long")]
    edits = [edit("3", None), edit("3", {"content": "short"}), edit("2", {"content": [TOOL_CALL]}), edit("1", None)]
    later = [reply("a"), compaction("S", "1"), reply("b"), under("3", reply("c")), under("8", reply("d"))]
    timeline = open_records(tmp_path, tree(*start, *edits, *later)).recorded
    assert sent_texts(timeline, 2) == ['{"path":"a"}', "short"]
    assert sent_texts(timeline, 3) == ["S", '{"path":"a"}', "short", "a"]
    assert sent_texts(timeline, 4) == ["go", "Reading.", '{"path":"a"}', "long"]
    assert sent_texts(timeline, 5) == ['{"path":"a"}', "short", "a"]


def test_failed_replies_are_shown_but_not_sent_again(tmp_path):
    failed = [reply("half", TOOL_CALL, stop="aborted"), result("cancelled"), reply("oops", stop="error", prompt=0)]
    session = open_records(tmp_path, tree(user("go"), *failed, compaction("S", "1"), reply("done")))
    assert sent_texts(session.recorded) == ["S", "go"]
    assert states(session)["half"] == states(session)["oops"] == "dropped"
    assert figures(session, "calls", "clearings") == (2, 0)


def test_shell_commands_and_extension_messages_are_sent_but_are_no_turns(tmp_path):
    entries = [
        message("bashExecution", command="ls", output="a", exitCode=2),
        message("bashExecution", command="pwd", output="/", excludeFromContext=True),
        message("hookMessage", "hooked"),
        {"type": "custom_message", "customType": "plan", "content": "planned"},
        {"type": "custom", "data": {"kept": "out"}},
        message("user", [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]),
    ]
    session = open_records(tmp_path, tree(*entries, reply("ok")))
    shell = "Ran `ls`\n```\na\n```\n\nCommand exited with code 2"
    assert sent_texts(session.recorded) == [shell, "hooked", "planned", None]
    assert session.log.turns == 1


def test_system_messages_patch_the_prompt_and_a_compaction_restates_it(tmp_path):
    first = message("system", "", sections={"rules": "R1", "cwd": "/shed"}, toolsAdded=[{"name": "read"}])
    patch = message("system", "", sections={"rules": "R2"}, toolsRemoved=[{"name": "read"}])
    whole = {"role": "system", "content": "", "sections": {"rules": "R2", "skills": "K"}}
    entries = [first, user("go"), reply("1"), patch, reply("2"), compaction("S", "3", systemMessage=whole), reply("3")]
    session = open_records(tmp_path, tree(*entries))
    assert sent_texts(session.recorded, 1) == ["R1", "/shed", '{"name":"read"}', "go"]
    assert sent_texts(session.recorded, 2) == ["/shed", "go", "1", "R2"]
    assert sent_texts(session.recorded, 3) == ["R2", "K", "S", "1", "2"]
    assert figures(session, "clearings") == (0,)


def test_cycles_orphans_and_repeats_fall_back_on_file_order(tmp_path):
    lines = tree(user("one"), reply("1"), under("4", user("two")), reply("2"), under("gone", user("three")), reply("3"))
    session = open_records(tmp_path, [*lines, lines[2]])
    assert sent_texts(session.recorded) == ["one", "1", "two", "2", "three"]
    assert [notice.line for notice in session.log.notices] == [4, 6, 8]
    assert figures(session, "calls") == (3,)


def test_a_wrongly_typed_field_costs_only_its_line(tmp_path):
    session = open_records(tmp_path, tree(user("one"), reply("1", prompt="many"), user("two"), reply("2")), [3])
    assert sent_texts(session.recorded) == ["one", "two"]


def answered(**fields):
    entry = reply("ok")
    entry["message"] |= {"provider": "openrouter", "model": "auto", **fields}
    return entry


def test_summaries_and_usage_entries_are_billed_but_are_no_calls(tmp_path):
    usage = {"input": 10, "cacheRead": 20, "output": 7}
    entries = [
        user("go"),
        answered(responseModel="openai/gpt-5", responseId="r1"),
        {"type": "usage", "kind": "cache_warm", "provider": "anthropic", "model": "claude", "usage": usage},
        compaction("Short.", "1", usage=usage),
        {"type": "branch_summary", "summary": "Tried.", "usage": usage},
    ]
    log = open_records(tmp_path, tree(*entries)).log
    assert [(call.provider, call.model, call.request_id) for call in log.calls] == [
        ("openrouter", "openai/gpt-5", "r1")
    ]
    assert [(request.purpose, request.model, request.prompt, request.output) for request in log.side_requests] == [
        ("cache warm", "claude", 30, 7),
        ("summary", "openai/gpt-5", 30, 7),
        ("summary", "openai/gpt-5", 30, 7),
    ]


def test_a_fork_inherits_the_entries_from_before_it_began(tmp_path):
    entries = [user("one"), reply("1"), user("two"), reply("2")]
    records = tree(*({**entry, "timestamp": f"2026-01-05T0{hour}:00:00Z"} for hour, entry in enumerate(entries)))
    parent = open_records(tmp_path, records[:3]).log
    header = {**HEADER, "id": "fork", "timestamp": "2026-01-05T01:30:00Z", "parentSession": "old.jsonl"}
    fork = open_records(tmp_path, [header, *records[1:]]).log
    assert [call.inherited for call in fork.calls] == [True, False]
    assert parent.call(1).request_id == fork.call(1).request_id != fork.call(2).request_id


@pytest.mark.parametrize(
    ("before", "automatic"),
    [
        ([reply(TOOL_CALL), result("crates")], True),
        ([answered(stopReason="error", errorMessage="prompt is too long")], True),
        ([reply("Done.")], None),
    ],
)
def test_a_compaction_in_the_middle_of_the_work_is_automatic(before, automatic, tmp_path):
    log = open_records(tmp_path, tree(user("go"), *before, compaction("Short.", "1"))).log
    assert log.compactions[0].automatic is automatic


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<skill name="paint" location="/s/SKILL.md">\nUse a brush.\n</skill>\n\nThe door.', "The door."),
        ('<skill name="paint" location="/s/SKILL.md">\nUse a brush.\n</skill>', "/skill:paint"),
        ('<file name="/shed/a">\nnails\n</file>\n<file name="/shed/b.png"></file>\nCount them.', "Count them."),
    ],
)
def test_an_expanded_skill_or_file_is_not_the_users_words(text, words, tmp_path):
    log = open_records(tmp_path, tree(user(text), reply("ok"))).log
    assert (log.user_words(log.block(1)), log.info.title, log.text(1)) == (words, words, text)


@pytest.mark.parametrize(("api", "kept"), [("anthropic-messages", True), ("openai-responses", False)])
def test_anthropics_signature_stays_with_its_thinking(api, kept, tmp_path):
    thought = {"type": "thinking", "thinking": "Hm.", "thinkingSignature": "SIGNED"}
    session = open_records(
        tmp_path, tree(user("go"), answered(api=api, content=[thought, "1"]), user("on"), answered(api=api))
    )
    assert session.log.block(2).signed
    assert ("SIGNED" in str(export_messages(session.recorded, 2, "anthropic").body)) == kept


@pytest.mark.parametrize(("has_parent", "inherited"), [(True, [True, False]), (False, [False, False])])
def test_an_early_fork_beside_its_parent_inherits_what_it_copied_under_new_times(has_parent, inherited, tmp_path):
    def entry(made, second, written):
        return {**made, "message": {**made["message"], "timestamp": second * 1000}, "timestamp": written}

    header = {"type": "session", "id": "old", "cwd": "/", "timestamp": "1970-01-01T00:00:00Z"}
    old = [entry(user("one"), 1, "1970-01-01T00:00:01Z"), entry(reply("1"), 2, "1970-01-01T00:00:03Z")]
    parent_path = write_lines(tmp_path / ("old.jsonl" if has_parent else "other.jsonl"), [header, *old])
    header = {**header, "id": "fork", "timestamp": "1970-01-01T00:00:10Z", "branchedFrom": "/elsewhere/old.jsonl"}
    copies = [{**each, "timestamp": "1970-01-01T00:00:11Z"} for each in old]
    new = [entry(user("two"), 20, "1970-01-01T00:00:20Z"), entry(reply("2"), 21, "1970-01-01T00:00:22Z")]
    fork = turnscope.open(write_lines(tmp_path / "fork.jsonl", [header, *copies, *new])).log
    assert [call.inherited for call in fork.calls] == inherited
    assert fork.call(1).request_id == turnscope.open(parent_path).log.call(1).request_id


def by(model, entry):
    return {**entry, "message": {**entry["message"], "model": model, "provider": "acme", "api": "responses"}}


def test_another_model_gets_only_the_visible_text_of_thinking(tmp_path):
    hidden = {"type": "thinking", "thinking": "", "thinkingSignature": "SEALED"}
    digest = {"type": "thinking", "thinking": "Briefly.", "thinkingSignature": "SEALED"}
    plain = {"type": "thinking", "thinking": "In full."}
    entries = [user("one"), by("large", reply(hidden, digest, plain, "1"))]
    for model in ("large", "small", "large"):
        entries += [user("more"), by(model, reply("yes"))]
    session = open_records(tmp_path, tree(*entries))
    thinking = [[session.recorded.at(call).find(id).state for id in (2, 3, 4)] for call in (2, 3, 4)]
    assert thinking == [["full"] * 3, ["dropped", "shortened", "full"], ["full"] * 3]
    assert figures(session, "clearings", "compactions") == (0, 0)


def test_thinking_that_a_compaction_keeps_is_still_withheld_from_another_model(tmp_path):
    hidden = {"type": "thinking", "thinking": "", "thinkingSignature": "SEALED"}
    other = by("small", reply("yes"))
    entries = [user("one"), by("large", reply(hidden, "1")), user("two"), other, compaction("S", "2"), other]
    assert open_records(tmp_path, tree(*entries)).recorded.at(3).find(2).state == "dropped"
