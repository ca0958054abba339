import json

import pytest

import turnscope
from support.checks import sent_texts
from support.data import shared, write_lines
from support.formats import assert_pieces_equal_whole, figures, open_records, states
from support.gemini import CONTEXT, STOCK_REPLY, GeminiChat, content

MASKED = "<tool_output_masked>in a file</tool_output_masked>"
COUNTS = ("turns", "calls", "compactions", "clearings")


@pytest.fixture
def opened(tmp_path):
    return lambda chat: open_records(tmp_path, chat.lines)


@pytest.fixture
def chat():
    """Two finished turns, each with a tool run."""
    chat = GeminiChat()
    chat.set_history([content("user", CONTEXT)])
    for name, size in (("one", 1000), ("two", 3000)):
        chat.user(name)
        chat.reply("Looking.", size, ("read_file", {"file_path": name}, f"text of {name}"))
        chat.reply(f"Read {name}.", size + 1000)
    return chat


SECOND_TURN = ["two", "Looking.", '{"file_path":"two"}', "text of two", "Read two."]
BOTH_TURNS = [text.replace("two", "one") for text in SECOND_TURN] + SECOND_TURN


def test_a_rewritten_message_is_one_call_and_a_result_is_sent_once(opened, chat):
    session = opened(chat)
    assert figures(session, *COUNTS, "output_tokens", "title") == (2, 4, 0, 0, 40, "one")
    assert sent_texts(session.recorded) == [CONTEXT, *BOTH_TURNS[:-1]]
    assert (session.log.block(1).injected, session.log.info.cwd) == (True, "/work/shed")


def test_a_compression_keeps_its_tail_under_new_ids(opened, chat):
    chat.set_history([chat.history[0], content("user", "story"), content("model", STOCK_REPLY), *chat.history[5:]])
    chat.user("three")
    chat.reply("Done.", 900)
    session = opened(chat)
    assert figures(session, *COUNTS) == (3, 5, 1, 0)
    assert sent_texts(session.recorded) == [CONTEXT, "story", STOCK_REPLY, *SECOND_TURN, "three"]
    assert [entry.block.turn for entry in session.recorded.at(5) if entry.state == "summarized"] == [1] * 5


def test_a_second_compression_with_the_same_words_counts(opened, chat):
    for _ in range(2):
        chat.set_history([chat.history[0], content("user", "story"), content("model", STOCK_REPLY)])
        chat.user("more")
        chat.reply("Done.", 900)
    session = opened(chat)
    assert figures(session, *COUNTS) == (4, 6, 2, 0)
    assert sent_texts(session.recorded) == [CONTEXT, "story", STOCK_REPLY, "more"]


@pytest.mark.parametrize("copied_first", [False, True])
def test_masking_is_a_clearing_and_its_copies_are_no_turns(opened, chat, copied_first, tmp_path):
    chat.history[3]["parts"][0]["functionResponse"]["response"] = {"output": MASKED}
    chat.set_history(chat.history, copied_first=copied_first)
    chat.user("three")
    chat.reply("Done.", 4100)
    session = opened(chat)
    assert figures(session, *COUNTS) == (3, 5, 0, 1)
    masked = [MASKED if text == "text of one" else text for text in BOTH_TURNS]
    assert sent_texts(session.recorded) == [CONTEXT, *masked, "three"]
    assert states(session)["text of one"] == "cleared"
    assert_pieces_equal_whole(tmp_path / "made.jsonl", tmp_path, pieces=25)


def test_a_resume_changes_nothing(opened, chat):
    history = chat.history
    chat.lines.append(chat.lines[0])
    chat.set_history(history[:1])
    chat.set_history(history)
    chat.user("three")
    chat.reply("Done.", 4100)
    session = opened(chat)
    assert (figures(session, *COUNTS), list(session.log.changes)) == ((3, 5, 0, 0), [])


def test_results_that_a_resume_doubled_are_no_part_of_a_compaction_before_the_next_call():
    path = shared("more-recordings/gemini-cli/session-0.61-compressed.jsonl")
    session = turnscope.open(path, index=False)
    summarized = [change.block for change in session.log.changes if change.state == "summarized"]
    assert len(summarized) == 19
    assert sum(map(session.recorded.block_size, summarized)) == pytest.approx(28_059 - 8137, rel=0.01)


@pytest.mark.parametrize("how", ["rewind", "cancel"])
def test_a_rewound_or_cancelled_turn_leaves_the_prompt(opened, chat, how):
    if how == "rewind":
        chat.lines.append(
            {"$rewindTo": next(line["id"] for line in chat.lines if line.get("content") == [{"text": "two"}])}
        )
    else:
        messages = {line["id"]: line for line in chat.lines if "id" in line}
        opening = chat.lines[1]["$set"]["messages"]
        chat.lines.append({"$set": {"messages": [*opening, *list(messages.values())[:4]]}})
    chat.user("instead")
    chat.reply("Done.", 2100)
    session = opened(chat)
    assert sent_texts(session.recorded) == [CONTEXT, *BOTH_TURNS[:5], "instead"]
    assert (states(session)["two"], session.stats()["clearings"]) == ("rewound", 0)


def test_an_older_compression_is_inferred_from_its_empty_message_and_the_fall(opened, chat):
    chat.user("three")
    chat.reply("A long answer. " * 3, 4100)
    chat.user("four " * 10)
    chat.reply("Yes.", 4200)
    chat.message("info", "")
    chat.user("five")
    chat.reply("Done.", 900)
    session = opened(chat)
    assert [group.basis for group in session.log.compactions] == ["inferred"]
    assert sent_texts(session.recorded) == [None, "four " * 10, "Yes.", "five"]


def test_tokens_that_come_later_make_the_call(opened, chat):
    chat.user("three")
    message = chat.reply("Done.", None)
    chat.lines.append(message | {"tokens": {"input": 5000, "output": 1}})
    session = opened(chat)
    assert (session.log.call(5).prompt, sent_texts(session.recorded)[-1]) == (5000, "three")


def test_with_no_usage_at_all_each_reply_is_an_estimated_call(opened):
    chat = GeminiChat()
    for word in ("one", "two"):
        chat.user(word)
        chat.reply("Done.", None)
    assert figures(opened(chat), "calls", "peak_basis", "output_tokens") == (2, "estimated", None)


def test_a_reply_of_an_unknown_type_gets_a_notice(opened, chat):
    chat.lines[-1]["type"] = "model"
    assert [notice.line for notice in opened(chat).log.notices] == [len(chat.lines)]


def test_thoughts_are_shown_but_not_sent(opened):
    chat = GeminiChat()
    chat.user("go")
    chat.reply("Done.", 1000, thoughts=[{"subject": "Plan", "description": "Look first"}])
    session = opened(chat)
    assert list(session.log.texts) == ["go", "Done."]
    assert json.dumps(session.transcript().dump()).count("Look first") == 1


def test_failures_changed_files_and_the_users_words(opened):
    chat = GeminiChat()
    chat.user("fix @a.py", "\n--- Content from referenced files ---", "print(1)")
    chat.reply(
        "Fixing.",
        1000,
        ("replace", {"file_path": "a.py", "old_string": "1", "new_string": "2"}, "ok"),
        ("read_file", {"file_path": "b.py", "offset": 10, "limit": 5}, {"error": "No such file"}),
        ("run_shell_command", {"command": "make"}, "Output: no\nExit Code: 2\nProcess Group PGID: 1"),
        ("exit_plan_mode", {}, "Plan rejected. User feedback: no new files\n\nThe plan is stored at: p.md"),
    )
    chat.user("Review all changes and", "report.", displayContent="/review")
    chat.user("System: Please continue.")
    log = opened(chat).log
    assert [block.error for block in log.blocks if block.kind == "tool_result"] == [False, True, True, False]
    assert [words for block in log.blocks if (words := log.user_words(block))] == [
        "fix @a.py",
        "no new files",
        "/review",
    ]
    edit, read, *_ = (log.tool_call(block) for block in log.blocks if block.kind == "tool_call")
    assert [use[:4] for use in (*edit.files, *read.files)] == [("a.py", "edit", 1, None), ("b.py", "read", 11, 15)]
    assert log.turns == 2


def test_an_image_that_a_tool_returned_is_there_once(opened):
    chat = GeminiChat()
    chat.user("look")
    chat.reply("Opening.", 1000, ("read_file", {}, "Binary content"))
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    chat.lines[-2]["toolCalls"][0]["result"].append(image)
    chat.lines[-1]["content"].append(image)
    assert [block.kind for block in opened(chat).log.blocks][-2:] == ["tool_result", "media"]


def test_a_subagent_opens_from_the_sessions_folder(opened, tmp_path):
    child = GeminiChat("child", kind="subagent")
    child.user("dig")
    child.reply("Found.", 7000)
    (tmp_path / "s").mkdir()
    write_lines(tmp_path / "s/child.jsonl", child.lines)
    chat = GeminiChat()
    chat.user("go")
    chat.reply("Asking.", 1000, ("invoke_agent", {"prompt": "dig"}, "Found."))
    chat.lines[-2]["toolCalls"][0]["agentId"] = "child"
    session = opened(chat)
    assert [(one.task, session.open_subagent(one.row).recorded.peak) for one in session.subagents()] == [("dig", 7000)]


def test_a_real_log_reads_the_same_while_it_grows(tmp_path):
    assert_pieces_equal_whole(shared("more-recordings/gemini-cli/session-0.61-compressed.jsonl"), tmp_path)


def test_its_usual_folder(monkeypatch, tmp_path, opened, chat):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    assert [folder.path for folder in opened(chat).log.agent.folders()] == [tmp_path / ".gemini/tmp"]
