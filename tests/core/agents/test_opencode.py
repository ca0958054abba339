"""opencode's databases, tree and exports, made up here."""

import base64
import json
import sqlite3
from contextlib import closing

import pytest

import turnscope
from support.checks import assert_converts, sent_texts
from support.data import shared
from support.formats import assert_sound, figures, open_records
from support.terminal import run, run_json
from turnscope.agents.opencode.database import Database

SCHEMA = """
create table session (id text primary key, parent_id, directory, title, time_created);
create table message (id text primary key, session_id, time_created, time_updated, data);
create table part (id text primary key, message_id, session_id, time_updated, data);
create table credential (secret);
insert into credential values ('TOP-SECRET-TOKEN');
"""
CLEARED = "[Old tool result content cleared]"


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, output, **state):
    return {"type": "tool", "tool": name, "callID": name, "state": {"status": "completed", "output": output, **state}}


def tokens(prompt):
    return {"input": prompt - 10, "output": 3, "reasoning": 2, "cache": {"read": 10, "write": 0}}


def message(time, role, *parts, prompt=0, **info):
    finish = [{"type": "step-finish", "tokens": tokens(prompt)}] if prompt else []
    header = {"id": f"msg_{time:03}", "role": role, "time": {"created": time}, **info}
    return {"info": {**header, "tokens": tokens(prompt)} if prompt else header, "parts": [*parts, *finish]}


MAIN = [
    message(1, "user", text("Count the stock.")),
    message(2, "assistant", tool("read", "first list", time={"compacted": 4}), prompt=100),
    message(3, "assistant", tool("task", "7", metadata={"sessionId": "ses_child"}), prompt=200),
    message(5, "assistant", tool("bash", "no such file", metadata={"exit": 1}), prompt=250),
    message(6, "user", {"type": "compaction", "auto": True, "tail_start_id": "msg_005"}),
    message(7, "assistant", text("Counted some."), prompt=260, summary=True, finish="stop"),
    message(8, "user", text("Continue.", synthetic=True)),
    message(9, "assistant", text("Done."), prompt=120),
]
SESSIONS = {
    "ses_main": (None, MAIN),
    "ses_child": (
        "ses_main",
        [message(20, "user", text("Count shelf 7.")), message(21, "assistant", text("7"), prompt=40)],
    ),
    "ses_other": (None, [message(30, "user", text("Hello")), message(31, "assistant", text("Hi"), prompt=50)]),
}


def insert(database, session, record):
    id, time = record["info"]["id"], record["info"]["time"]["created"]
    database.execute(
        "insert into message values (?, ?, ?, ?, ?)", (id, session, time, time, json.dumps(record["info"]))
    )
    for number, part in enumerate(record["parts"]):
        database.execute(
            "insert into part values (?, ?, ?, ?, ?)", (f"{id}{number}", id, session, time, json.dumps(part))
        )


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    path = tmp_path / "data" / "opencode.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(f"pragma journal_mode = wal; {SCHEMA}")
        for number, (id, (parent, messages)) in enumerate(SESSIONS.items()):
            database.execute(
                "insert into session values (?, ?, '/shop', ?, ?)", (id, parent, f"Title {number}", number)
            )
            for record in messages:
                insert(database, id, record)
    return path


@pytest.fixture
def tree(tmp_path):
    def write(name, value):
        file = tmp_path / "storage" / f"{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value, indent=2))

    for number, (id, (parent, messages)) in enumerate(SESSIONS.items()):
        write(f"session/global/{id}", {"parentID": parent, "time": {"created": number}})
        for record in messages:
            write(f"message/{id}/{record['info']['id']}", record["info"])
            for position, part in enumerate(record["parts"]):
                write(f"part/{record['info']['id']}/prt_{position}", part)
    return tmp_path / "storage"


@pytest.mark.parametrize("layout", ["path", "tree"])
def test_a_session_with_pruning_a_subagent_a_failure_and_a_compaction(layout, request, tmp_path):
    session = assert_sound(turnscope.open(request.getfixturevalue(layout), session="ses_main"), tmp_path)
    assert figures(session, "turns", "calls", "compactions", "clearings", "output_tokens") == (1, 4, 1, 1, 20)
    assert [entry.id for entry in session.log.sessions] == ["ses_main", "ses_other"]
    assert "first list" in sent_texts(session.recorded, 2) and CLEARED in sent_texts(session.recorded, 3)
    assert sent_texts(session.recorded) == ["What did we do so far?", "Counted some.", "", "no such file", "Continue."]
    assert [block.tool for block in session.log.blocks if block.error] == ["bash"]
    assert session.open_subagent(session.subagents()[0].row).recorded.peak == 40
    assert session.bill().tokens.output == assert_converts(session, tmp_path).bill().tokens.output == 30


def test_the_newest_session_is_the_default_and_all_are_counted(path):
    stats = run_json("stats", path)
    assert (stats["title"], [entry["calls"] for entry in stats["sessions"]]) == ("Title 2", [4, 1])


def test_reading_leaves_the_folder_as_it_was_and_never_reaches_the_credentials(path):
    before = path.read_bytes()
    assert "TOP-SECRET" not in run("convert", path, "--session", "ses_main").stdout
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    with pytest.raises(turnscope.RecordingError, match="prohibited"), Database(path).reading() as database:
        database.execute("select secret from credential")


def test_what_is_still_in_the_write_ahead_log_is_seen_and_other_sessions_stay_indexed(path):
    other, main = turnscope.open(path), turnscope.open(path, session="ses_main")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        insert(writer, "ses_other", message(32, "assistant", text("More"), prompt=60))
        writer.execute("insert into session values ('ses_new', null, '/shop', 'New', 9)")
        assert len(turnscope.open(path, session="ses_other").log.calls) == len(other.log.calls) + 1
        again = turnscope.open(path, session="ses_main")
    assert again.log.key == main.log.key
    assert [entry.id for entry in again.log.sessions] == ["ses_main", "ses_other", "ses_new"]


def test_a_damaged_row_loses_only_itself(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("update message set data = '{torn' where id = 'msg_003'")
    log = turnscope.open(path, session="ses_main").log
    assert ([problem.line for problem in log.problems], len(log.calls)) == ([4], 3)


def test_a_locked_and_a_damaged_database_get_a_clear_message(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.executescript("pragma journal_mode = delete; begin exclusive")
        assert "is locked by another program" in run("stats", path, exit_code=2).stderr
    path.write_bytes(path.read_bytes()[:200])
    assert "damaged" in run("stats", path, exit_code=2).stderr


def test_a_write_ahead_log_that_cannot_be_opened_is_not_called_damage(path):
    path.with_name("opencode.db-wal").mkdir()  # a folder's permissions would not stop a test that runs as root
    assert "a folder that you can write to" in run("stats", path, exit_code=2).stderr


def test_version_2_keeps_its_tail_with_long_outputs_shortened(tmp_path):
    def reply(id, output, prompt):
        state = {"status": "completed", "input": {}, "content": [text(output)]}
        return {
            "id": id,
            "type": "assistant",
            "tokens": tokens(prompt),
            "content": [{"type": "tool", "id": id, "name": "read", "state": state}],
        }

    rows = [
        {"id": "1", "type": "user", "text": "Old words"},
        reply("2", "old output", 100),
        {"id": "3", "type": "user", "text": "New words"},
        reply("4", "long " * 2000, 200),
        {
            "id": "5",
            "type": "compaction",
            "status": "completed",
            "summary": "So far.",
            "metadata": {"keepID": "3"},
            "tokens": tokens(2700),
        },
        reply("6", "last", 500),
    ]
    session = open_records(tmp_path, [{"info": {"id": "ses_1"}, "messages": rows}])
    assert sent_texts(session.recorded) == ["So far.", "New words", "{}", None]
    assert [request.prompt for request in session.log.side_requests] == [2700]


def export(*messages, **info):
    return [{"info": {"id": "ses_1", **info}, "messages": list(messages)}]


def row(id, type, **fields):
    return {"id": id, "type": type, **fields}


@pytest.mark.parametrize("count", [0, None])
def test_replies_of_a_provider_that_reports_no_usage_are_estimated_calls(count, tmp_path):
    zeros = {"input": count, "output": count, "cache": {"read": 0, "write": 0}}
    version_1 = [
        message(1, "user", text("Hello")),
        message(2, "assistant", text("Hi"), {"type": "step-finish", "tokens": zeros}),
    ]
    version_2 = [
        row("1", "user", text="Hello"),
        row("2", "assistant", content=[text("Hi")], finish="stop", tokens=zeros),
    ]
    for messages in (version_1, version_2):
        assert figures(open_records(tmp_path, export(*messages)), "calls", "peak_basis") == (1, "estimated")


def test_a_tool_that_never_ended_is_answered_as_interrupted(tmp_path):
    running = tool("bash", None, status="running")
    aborted = message(2, "assistant", running, prompt=50, error={"name": "MessageAbortedError"})
    session = open_records(tmp_path, export(MAIN[0], aborted, message(3, "assistant", text("Hi"), prompt=60)))
    assert sent_texts(session.recorded)[-1] == "[Tool execution was interrupted]"
    live = open_records(tmp_path, export(MAIN[0], message(2, "assistant", running, prompt=50)))
    assert not any(block.error for block in live.log.blocks)


def test_version_2_sends_attachments_shell_output_and_a_failed_reply(tmp_path):
    notes = {"mime": "text/plain", "name": "notes.txt", "data": base64.b64encode(b"seven crates").decode()}
    rows = [
        row("1", "user", text="Read this.", files=[notes]),
        row("2", "shell", command="ls", output={"output": "shed", "truncated": False}),
        row("3", "assistant", content=[text("Half a")], error={"type": "provider", "message": "Overloaded"}),
        row("4", "assistant", content=[text("Done.")], tokens=tokens(100)),
    ]
    session = open_records(tmp_path, export(*rows))
    sent = ["Read this.", "Attached file: notes.txt\n\nseven crates", "Shell command: ls\n\nshed", "Half a"]
    assert sent_texts(session.recorded) == sent
    assert [words for block in session.log.blocks if (words := session.log.user_words(block))] == ["Read this."]


@pytest.mark.parametrize(("total", "billed"), [(130, 120), (100, 90), (40, 90)])
def test_what_only_the_sessions_totals_count_is_billed(total, billed, tmp_path):
    """A fork's totals are smaller than its messages, since it copied some."""
    rows = [row("1", "user", text="Hello"), row("2", "assistant", content=[text("Hi")], tokens=tokens(100))]
    assert open_records(tmp_path, export(*rows, tokens=tokens(total))).bill().tokens.input == billed


@pytest.mark.parametrize(("version", "table"), [("v1.19", "session"), ("v2.2", "session_v2")])
def test_the_bill_of_a_real_database_is_opencodes_own_totals(version, table):
    path = shared(f"more-recordings/opencode/{version}/opencode.db")
    sums = "sum(tokens_input), sum(tokens_cache_read), sum(tokens_cache_write), sum(tokens_output + tokens_reasoning)"
    with Database(path).reading() as database:
        totals = database.execute(f"select {sums} from {table}").fetchone()
    assert tuple(turnscope.open(path, index=False).bill().tokens) == totals


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        (row("2", "Assistant", content=[text("Hi")]), "the type of message 'Assistant'"),
        (row("2", "assistant", content=[{"type": "text ", "text": "Hi"}] * 2), "the type of part 'text '"),
        (message(2, "assistant", {"type": "step_finish"}), "the type of part 'step_finish'"),
        (message(2, "user", {"type": "voice"}), "the type of part 'voice'"),
        (message(2, "critic", text("Hi")), "the role 'critic'"),
        (message(2, "assistant", tool("read", "Hi", status="done")), "the tool status 'done'"),
    ],
)
def test_an_unknown_type_is_named_once(odd, named, tmp_path):
    known = [row("1", "user", text="Hello"), row("3", "model-switched"), message(4, "user", {"type": "agent"})]
    [notice] = open_records(tmp_path, export(*known, odd, message(5, "assistant", text("Hi"), prompt=50))).log.notices
    assert notice.message.startswith(named)


@pytest.mark.parametrize("name", ["v1.1/storage", "v1.19/opencode.db", "v2.2/opencode.db"])
def test_a_real_session_is_listed_with_the_time_just_before_its_first_call(name):
    log = turnscope.open(shared(f"more-recordings/opencode/{name}"), index=False).log
    assert 0 <= log.call(1).time - log.sessions[-1].started < 60


def test_a_role_is_read_whatever_its_case_and_padding(tmp_path):
    messages = [message(1, "USER", text("Hello")), message(2, " assistant ", text("Hi"), prompt=50)]
    assert figures(open_records(tmp_path, export(*messages)), "turns", "calls", "notices") == (1, 1, [])
