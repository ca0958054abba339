import json

import pytest

import turnscope
from support.chat import asks, assistant, logged, said, system, tool, user
from support.checks import sent_texts
from support.data import real
from support.formats import assert_pieces_equal_whole, assert_sound, figures, open_records, states
from turnscope.agents.messages.reader import MessagesReader
from turnscope.analysis.changed_files import changed_files
from turnscope.errors import RecordingError
from turnscope.sources.json_file import JsonFile

RULES = system("Be brief.")
CHAT = [RULES, user("go"), asks("a"), tool("a", "crates"), assistant("Two.")]
SENT = ["Be brief.", "go", '{"n": 1}', "crates"]
LOG = [logged(CHAT[:2], CHAT[2]), logged(CHAT[:4], CHAT[4], 120)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("openai-chat/litellm-call-log.json", (1, 6, "reported", 199)),
        ("openai-chat/responses.json", (2, 2, "estimated", None)),
        ("swe-agent/pydicom-1458.traj", (1, 12, "estimated", 1369)),
        ("swe-agent/marshmallow-function-calling.traj", (1, 11, "estimated", None)),
        ("mini-swe-agent/github_issue.traj.json", (1, 10, "estimated", None)),
    ],
)
def test_real_files(name, expected, tmp_path):
    session = assert_sound(turnscope.open(real(name), index=False), tmp_path)
    assert figures(session, "turns", "calls", "peak_basis", "output_tokens") == expected
    assert figures(session, "format", "problems", "notices") == ("messages", [], [])


def test_one_logged_call_gives_its_size_its_limit_and_its_band_to_earlier_calls():
    session = turnscope.open(real("openai-chat/litellm-call-log.json"), index=False)
    assert figures(session, "peak_prompt_tokens", "limit") == (6729, 200_000)
    assert len(set(session.recorded.unrecorded.tolist())) == 1
    assert session.recorded.basis(1) == "estimated"


def test_a_log_of_request_sizes_is_refused():
    with pytest.raises(RecordingError, match="not a recording that any reader knows"):
        turnscope.open(real("axon/tally.requests.jsonl"), index=False)


@pytest.mark.parametrize("name", ["gemini-cli/session-legacy.json", "atif/nemo-example.json", "openhands/events.jsonl"])
def test_other_agents_files_are_not_taken_for_messages(name):
    records = [record for _, record, _ in JsonFile(real(name)).records()]
    assert records and not any(map(MessagesReader.recognises, records))


@pytest.mark.parametrize(
    "records",
    [
        CHAT,
        [CHAT],
        [{"messages": CHAT}],
        [{"chat": CHAT}],
        [{"data": {"history": CHAT}}],
        [{"message": message} for message in CHAT],
        LOG,
        [{"messages": CHAT[:3]}, {"messages": CHAT}],
        [LOG[0]["request"], LOG[0]["response"], LOG[1]["request"], LOG[1]["response"]],
        [call["request"] for call in LOG],
        [{key: {"body": json.dumps(body)} for key, body in c.items()} for c in LOG],
    ],
)
def test_one_conversation_however_it_was_saved(records, tmp_path):
    session = open_records(tmp_path, records)
    assert figures(session, "format", "turns", "calls", "clearings") == ("messages", 1, 2, 0)
    assert sent_texts(session.recorded, 1) == SENT[:2]
    assert sent_texts(session.recorded, 2) == SENT
    assert [block.call for block in session.log.blocks][:4] == [0, 0, 1, 1]


def test_anthropic_messages(tmp_path):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "A" * 9000}}
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    messages = [
        user("go"),
        assistant([thought, {"type": "tool_use", "id": "a", "name": "ls", "input": {"n": 1}}]),
        user(
            [
                {
                    "type": "tool_result",
                    "tool_use_id": "a",
                    "content": [{"type": "text", "text": "no"}, image],
                    "is_error": True,
                }
            ]
        ),
    ]
    response = assistant("Two.", usage={"input_tokens": 5, "cache_read_input_tokens": 3000, "output_tokens": 2})
    record = {"system": "Be brief.", "tools": [{"name": "ls"}], "messages": messages, "response": response}
    session = open_records(tmp_path, [record])
    assert sent_texts(session.recorded) == ['[{"name":"ls"}]', "Be brief.", "go", "Hm.", '{"n":1}', "no", None]
    assert figures(session, "turns", "calls", "peak_prompt_tokens") == (1, 2, 3005)
    assert session.log.block(4).signed
    assert session.log.block(6).error


def test_responses_calls_that_name_the_one_before(tmp_path):
    def response(item, prompt):
        usage = {"input_tokens": prompt, "input_tokens_details": {"cached_tokens": 50}}
        return {"output": [{"type": "reasoning", "summary": []}, item], "usage": usage}

    call = {"type": "function_call", "call_id": "a", "name": "ls", "arguments": '{"n": 1}'}
    result = {"type": "function_call_output", "call_id": "a", "output": "crates"}
    first = {"model": "m", "instructions": "Be brief.", "input": "go", "response": response(call, 100)}
    second = {"previous_response_id": "r", "input": [result], "response": response(assistant("Two."), 120)}
    session = open_records(tmp_path, [first, second])
    assert sent_texts(session.recorded) == ["Be brief.", "go", None, '{"n": 1}', "crates"]
    assert [call.prompt for call in session.log.calls] == [100, 120]


@pytest.mark.parametrize("summary", ["Summary of the work: two crates.", "Two crates were found."])
def test_text_that_replaces_history_is_a_compaction(summary, tmp_path):
    session = open_records(tmp_path, [*LOG, logged([RULES, user(summary), user("more")], assistant("No."), 90)])
    assert figures(session, "turns", "calls", "compactions", "clearings") == (2, 3, 1, 0)
    assert sent_texts(session.recorded) == ["Be brief.", summary, "more"]
    assert states(session)["crates"] == "summarized"
    assert {change.basis for change in [*session.log.changes, *session.log.compactions]} == {"inferred"}


def test_a_summary_stands_between_what_was_kept(tmp_path):
    prompt = [*CHAT[:2], assistant("Summary: listed."), CHAT[4], user("more")]
    session = open_records(tmp_path, [*LOG, logged(prompt, assistant("No."))])
    assert sent_texts(session.recorded) == ["Be brief.", "go", "Summary: listed.", "Two.", "more"]
    assert figures(session, "calls", "compactions", "blocks") == (3, 1, 8)


def test_masking_and_a_sliding_window_are_clearings(tmp_path):
    masked = [*CHAT[:2], asks("a", '{"n":1}'), tool("a", "[gone]"), CHAT[4], user("more")]
    slid = [RULES, user("more"), assistant("No."), user("sure?")]
    session = open_records(tmp_path, [*LOG, logged(masked, assistant("No.")), logged(slid, assistant("Yes."))])
    assert sent_texts(session.recorded, 3) == [*SENT[:3], "[gone]", "Two.", "more"]
    assert sent_texts(session.recorded, 4) == ["Be brief.", "more", "No.", "sure?"]
    assert (states(session, 3)["crates"], states(session, 4)["go"]) == ("shortened", "dropped")
    assert figures(session, "compactions", "clearings") == (0, 2)


def test_a_retry_a_side_call_and_a_new_system_prompt_save_no_space(tmp_path):
    title = logged([system("Give a title."), user("crates")], assistant("Crates"))
    later = logged([system("Be kind."), *CHAT[1:4], assistant("Three."), user("more")], assistant("No."))
    session = open_records(tmp_path, [LOG[0], title, LOG[1], logged(CHAT[:4], assistant("Three.")), later])
    assert sent_texts(session.recorded, 2) == sent_texts(session.recorded, 3) == SENT
    assert sent_texts(session.recorded, 4) == ["Be kind.", *SENT[1:], "Three.", "more"]
    assert figures(session, "calls", "compactions", "clearings") == (4, 0, 0)
    assert [request.purpose for request in session.log.side_requests] == ["title"]


def test_a_growing_log_is_read_like_the_whole(tmp_path):
    open_records(tmp_path, [*LOG, logged([*CHAT, user("more")], assistant("No."))])
    assert_pieces_equal_whole(tmp_path / "made.jsonl", tmp_path)


def test_swe_agent_prompts_come_from_query(tmp_path):
    history = [RULES, user("fix"), assistant("a"), user("A"), assistant("b"), user("B"), assistant("c"), user("C")]
    queries = [history[:2], history[:4], [*history[:3], user("(1 line omitted)"), *history[4:6]]]
    steps = [{"response": text, "observation": "", "query": query} for text, query in zip("abc", queries, strict=True)]
    session = open_records(tmp_path, [{"trajectory": steps, "history": history}])
    assert sent_texts(session.recorded) == ["Be brief.", "fix", "a", "(1 line omitted)", "b", "B"]
    assert figures(session, "turns", "calls", "compactions", "clearings", "blocks") == (1, 3, 0, 1, 8)
    assert session.log.block(4).kind == "tool_result"


def test_mini_swe_agent_keeps_usage_beside_each_reply(tmp_path):
    reply = assistant("ls", extra={"response": {"model": "m", "usage": {"prompt_tokens": 70, "completion_tokens": 2}}})
    messages = [RULES, user("fix"), reply, user("crates"), {"role": "exit", "content": "done"}]
    session = open_records(tmp_path, [{"trajectory_format": "mini-swe-agent-1.1", "messages": messages}])
    assert figures(session, "turns", "calls", "peak_prompt_tokens", "model") == (1, 1, 70, "m")


def test_a_bad_message_in_a_document_is_named_and_the_rest_is_read(tmp_path):
    session = open_records(tmp_path, [{"messages": [*CHAT[:2], user(7), "stray", *CHAT[2:]]}], problems=[1])
    assert sent_texts(session.recorded) == SENT
    assert session.log.problems[0].message.startswith("message 3.content")


def test_a_call_logged_twice_is_read_once_and_a_failed_one_says_why(tmp_path):
    first = {**LOG[0], "timestamp": 1767603600}
    session = open_records(tmp_path, [first, first, {"request": LOG[1]["request"], "error": {"message": "Too long."}}])
    assert [call.error for call in session.log.calls] == ["", "Too long."]
    assert [notice.line for notice in session.log.notices] == [2]


def test_roles_in_any_case_are_read_and_an_unknown_one_is_a_notice(tmp_path):
    session = open_records(tmp_path, [said("User")(""), said("critic")("Hm."), said("Assistant")("Yes?")])
    assert figures(session, "turns", "calls") == (1, 1)
    assert [notice.line for notice in session.log.notices] == [2]


def changes(session):
    return [(file.path, len(file.blocks)) for file in changed_files(session.log)]


def test_swe_agents_commands_in_replies_change_the_open_file_unless_they_are_refused(tmp_path):
    steps = [
        ("open src/pump.py 40", "[File: src/pump.py]"),
        ("edit 3:4\nvalve = (\nend_of_edit", "Your proposed edit has introduced new syntax error(s)."),
        ("edit 3:4\nvalve = 1\nend_of_edit", "[File: src/pump.py]"),
        ("create check.py", "[File: check.py]"),
        ("python check.py", "ok"),
    ]
    history = [RULES, user("fix")]
    for command, observation in steps:
        history += [assistant(f"Not this:\n```\ncreate no.py\n```\nBut:\n```\n{command}\n```"), user(observation)]
    session = open_records(tmp_path, [{"trajectory": [{"observation": ""}], "history": history}])
    assert session.log.agent.title == "SWE-agent"
    assert changes(session) == [("src/pump.py", 1), ("check.py", 1)]


def test_a_bare_list_of_mini_swe_agent_is_known_by_its_observations(tmp_path):
    messages = [RULES, user("fix")]
    for path, code in (("missing.py", 2), ("pump.py", 0)):
        messages.append(assistant(f"So:\n```mswea_bash_command\nsed -i s/a/b/ {path}\n```"))
        messages.append(user(f"<returncode>{code}</returncode>"))
    session = open_records(tmp_path, messages)
    assert session.log.agent.title == "mini-swe-agent"
    assert changes(session) == [("pump.py", 1)]
