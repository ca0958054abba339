import json
import random
import struct
import zipfile
import zlib

import pytest
import zstandard

import turnscope
from support.checks import sent_texts
from support.data import shared
from support.formats import assert_sound, figures, open_records, states
from turnscope.analysis.changed_files import changed_files
from turnscope.errors import RecordingError
from turnscope.following import Follower
from turnscope.library.places import folders
from turnscope.model.origin import Origin
from turnscope.sources import zip_archive

HEADER = {"version": 2, "eval": {"task": "barn", "model": "openai/gpt-4o"}}
TASK = {"role": "user", "content": "Fill the loft.", "source": "input"}
DONE = {"role": "assistant", "content": "The loft is full."}


def asks(id, function="text_editor"):
    arguments = {"command": "create", "path": f"{id}.txt", "file_text": "hay"}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": id, "function": function, "arguments": arguments}],
    }


def answers(id, content, **fields):
    return {"role": "tool", "tool_call_id": id, "content": content, **fields}


def model(prompt, reply, span="main", **fields):
    usage = {"input_tokens": 100 * len(prompt), "input_tokens_cache_read": 50, "output_tokens": 5}
    output = {"choices": [{"message": reply}], "usage": usage}
    return {"event": "model", "model": "openai/gpt-4o", "span_id": span, "input": prompt, "output": output, **fields}


def begin(id, type, parent=None):
    return {"event": "span_begin", "id": id, "type": type, "name": id, "parent_id": parent}


def tool(id, **fields):
    return {"event": "tool", "span_id": "main", "id": id, "function": "text_editor", "result": "Written.", **fields}


FAILURE = {"type": "permission", "message": "No room."}
HISTORY = [TASK, asks("a"), answers("a", "", error=FAILURE), asks("b"), answers("b", "attachment://one")]
EVENTS = [
    begin("main", "agent"),
    model(HISTORY[:1], HISTORY[1]),
    tool("a", error=FAILURE),
    model(HISTORY[:3], HISTORY[3]),
    tool("b"),
    model(HISTORY, DONE),
]


def sample(events=EVENTS, id=1, epoch=1, **fields):
    return (
        {"id": id, "epoch": epoch, "input": "Fill the loft.", "events": events}
        | {"attachments": {"one": "Written."}}
        | fields
    )


def open_sample(folder, events, **fields):
    return open_records(folder, [HEADER | {"samples": [sample(events, **fields)]}])


def write_eval(path, samples, method=zipfile.ZIP_DEFLATED, header="header.json"):
    entries = {header: HEADER} | {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for each in samples}
    if method != "zstandard":
        with zipfile.ZipFile(path, "w", method) as archive:
            for name, value in entries.items():
                archive.writestr(name, json.dumps(value))
        return path
    body = directory = b""
    for name, value in entries.items():
        data = json.dumps(value).encode()
        packed = zstandard.compress(data[:20]) + zstandard.compress(data[20:])
        common = struct.pack("<HHH4xIIIHH", 63, 0, 93, zlib.crc32(data), len(packed), len(data), len(name), 0)
        directory += b"PK\x01\x02\x3f\x03" + common + struct.pack("<10xI", len(body)) + name.encode()
        body += b"PK\x03\x04" + common + name.encode() + packed
    end = b"PK\x05\x06" + struct.pack("<4xHHII2x", len(entries), len(entries), len(directory), len(body))
    path.write_bytes(body + directory + end)
    return path


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, "zstandard", "json"])
def test_each_sample_and_epoch_is_a_session(method, tmp_path):
    samples = [sample(EVENTS[:2], 2), sample(EVENTS[:4], 2, 2), sample(id=10)]
    path = tmp_path / "log"
    if method == "json":
        path.write_text(json.dumps(HEADER | {"samples": samples}, indent=2))
    else:
        write_eval(path, samples[::-1], method)
    session = assert_sound(turnscope.open(path), tmp_path)
    listed = [(entry.id, entry.calls) for entry in session.log.sessions]
    assert listed == [("2_epoch_1", 1), ("2_epoch_2", 2), ("10_epoch_1", 3)]
    assert figures(session, "format", "turns", "peak_prompt_tokens", "model", "problems") == (
        "inspect",
        1,
        550,
        "gpt-4o",
        [],
    )
    assert [sent_texts(session.recorded)[at] for at in (0, 2, 4)] == ["Fill the loft.", "No room.", "Written."]
    assert [file.path for file in changed_files(session.log)] == ["b.txt"]
    assert figures(turnscope.open(path, session="2_epoch_2"), "calls") == (2,)


def test_pooled_messages_and_an_edit(tmp_path):
    pool = [*HISTORY, answers("a", "(Tool result removed)")]
    last = model([], DONE, input_refs=[[0, 2], [5, 6], [3, 5]])
    edit = {"event": "compaction", "type": "edit", "span_id": "main", "tokens_before": 900, "tokens_after": 400}
    session = open_sample(tmp_path, [*EVENTS[:5], edit, last], events_data={"messages": pool})
    assert sent_texts(session.recorded)[2] == "(Tool result removed)"
    assert states(session)["No room."] == "cleared"
    assert [(each.name, each.before, each.after, each.basis) for each in session.log.compactions] == [
        ("edit", 900, 400, "recorded")
    ]


@pytest.mark.parametrize("details", [{"model_events": ["s"]}, {}])
def test_a_summary_and_its_request(details, tmp_path):
    notes = "Two files went into the loft."
    request = model([*HISTORY, {"role": "user", "content": "Write a summary."}], {**DONE, "content": notes}, uuid="s")
    compaction = {"event": "compaction", "type": "summary", "span_id": "main", "metadata": details}
    after = model([TASK, {"role": "user", "content": notes, "metadata": {"summary": True}}], DONE)
    session = open_sample(tmp_path, [*EVENTS[:5], request, compaction, after])
    assert figures(session, "turns", "calls", "compactions", "clearings") == (1, 3, 1, 0)
    assert sent_texts(session.recorded) == ["Fill the loft.", notes]
    assert states(session)["Written."] == "summarized"
    assert [request.purpose for request in session.log.side_requests] == ["summary"]


def test_a_failed_compaction_changes_nothing(tmp_path):
    failed = {"event": "compaction", "type": "summary", "span_id": "main", "metadata": {"error": "Too long."}}
    session = open_sample(tmp_path, [*EVENTS[:5], failed, EVENTS[5]])
    assert ([each.error for each in session.log.failures], session.log.compactions) == (["Too long."], [])


ERRAND = [{"role": "user", "content": "Measure the loft."}]
SUBAGENTS = {
    "in a tool": [begin("t", "tool", "main"), tool("a"), begin("sub", "agent", "t"), model(ERRAND, DONE, "sub")],
    "by a handoff": [
        begin("h", "handoff", "main"),
        begin("t", "tool", "h"),
        tool("a", span_id="t"),
        begin("sub", "agent", "t"),
        model(ERRAND, DONE, "sub"),
    ],
    "run by the agent": [begin("sub", "agent", "main"), model(ERRAND, DONE, "sub")],
    "in an older log": [tool("a", events=[model(ERRAND, DONE, None)])],
}


@pytest.mark.parametrize("how", SUBAGENTS)
def test_a_subagent(how, tmp_path):
    session = open_sample(tmp_path, [*EVENTS[:2], *SUBAGENTS[how], *EVENTS[3:]])
    (subagent,) = session.subagents()
    assert figures(session, "calls", "turns", "clearings") == (3, 1, 0)
    assert sent_texts(session.open_subagent(subagent.row).recorded) == ["Measure the loft."]
    assert session.bill().tokens.output == 20


@pytest.mark.parametrize(
    "opening", [begin("grading", "scorers"), {"event": "step", "type": "scorer", "action": "begin"}]
)
def test_the_grader_is_billed_but_is_no_call(opening, tmp_path):
    session = open_sample(tmp_path, [*EVENTS, opening, model(ERRAND, DONE, "grading")])
    assert (len(session.log.calls), [request.purpose for request in session.log.side_requests]) == (3, ["grader"])


def test_the_solver_s_prompting_is_not_the_user(tmp_path):
    nudge = {"role": "user", "content": "Please proceed."}
    session = open_sample(tmp_path, [*EVENTS, model([*HISTORY, DONE, nudge], DONE)])
    log = session.log
    assert [words for block in log.blocks if (words := log.user_words(block))] == ["Fill the loft."]


@pytest.mark.parametrize(("total", "prompt"), [(155, 150), (105, 100)])
def test_the_total_tells_whether_the_cache_is_in_the_input(total, prompt, tmp_path):
    event = model([TASK], DONE)
    event["output"]["usage"]["total_tokens"] = total
    assert figures(open_sample(tmp_path, [event]), "peak_prompt_tokens") == (prompt,)


def test_an_event_with_unreadable_usage_is_still_a_call(tmp_path):
    event = model([TASK], DONE)
    event["output"]["usage"]["input_tokens"] = "n/a"
    log = open_records(tmp_path, [HEADER | {"samples": [sample([event])]}], problems=[1]).log
    assert [call.prompt for call in log.calls] == [None]


def test_a_sample_without_events_is_read_from_its_messages(tmp_path):
    assert figures(open_sample(tmp_path, [], messages=[*HISTORY, DONE]), "calls", "peak_basis") == (3, "estimated")


@pytest.mark.parametrize("repeats", [300, 200_000])
def test_a_small_file_that_describes_a_vast_prompt(repeats, tmp_path):
    pool = {"messages": [{"role": "user", "content": "x" * 2**20}]}
    vast = sample([model([], DONE, input_refs=[[0, 1]] * repeats)], events_data=pool)
    log = open_records(tmp_path, [HEADER | {"samples": [vast]}], problems=[1]).log
    assert (len(log.calls), "past the limit" in log.problems[0].message) == (1, True)


def test_a_running_evaluation_is_followed(tmp_path):
    path = write_eval(tmp_path / "log.eval", [], header="_journal/start.json")
    with pytest.raises(RecordingError, match="no finished sample"):
        turnscope.open(path)
    follower = Follower(Origin(write_eval(path, [sample()], header="_journal/start.json")))
    assert len(follower.refresh().log.sessions) == 1
    write_eval(path, [sample(), sample(id=2)])
    assert follower.watch.has_changed()
    assert len(follower.refresh().log.sessions) == 2


def test_an_archive_that_is_cut_short_gives_its_whole_samples(tmp_path):
    path = write_eval(tmp_path / "log.eval", [sample(), sample(id=2)])
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b"PK\x01\x02") - 10])
    log = turnscope.open(path).log
    assert ([entry.id for entry in log.sessions], len(log.calls)) == (["1_epoch_1"], 3)
    assert "cut short" in log.problems[0].message


def test_an_entry_over_the_limit_is_refused_and_the_others_open(tmp_path, monkeypatch):
    monkeypatch.setattr(zip_archive, "MAX_ENTRY", 2**20)
    path = write_eval(tmp_path / "log.eval", [sample(), sample(id=2, target=" " * 2**21)])
    with pytest.raises(RecordingError, match="larger than the limit of 1 MB"):
        turnscope.open(path)
    assert figures(turnscope.open(path, session="1"), "calls") == (3,)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, "zstandard"])
def test_an_entry_that_understates_its_size_is_refused(method, tmp_path):
    path = write_eval(tmp_path / "log.eval", [sample(target=" " * 2**22)], method)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 100)
    path.write_bytes(data)
    with pytest.raises(RecordingError, match="its size or checksum"):
        turnscope.open(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, "zstandard"])
def test_damaged_archives_give_no_traceback(method, tmp_path):
    whole = write_eval(tmp_path / "log.eval", [sample()], method).read_bytes()
    outcomes = set()
    for seed in range(150):
        chance = random.Random(seed)
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        (path := tmp_path / f"{seed}.eval").write_bytes(data)
        try:
            outcomes.add(len(turnscope.open(path, index=False).log.calls))
        except RecordingError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


def test_the_log_folder_is_on_offer(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path))
    assert ("Inspect", tmp_path.resolve()) in [(folder.agent, folder.path) for folder in folders()]


@pytest.mark.parametrize(("name", "purposes"), [("summary", ["summary"]), ("edit", []), ("four-samples", [])])
def test_real_logs(name, purposes, tmp_path):
    session = assert_sound(turnscope.open(shared(f"more-recordings/inspect/{name}.eval"), index=False), tmp_path)
    assert figures(session, "turns", "clearings", "problems", "notices") == (1, 0, [], [])
    assert [request.purpose for request in session.log.side_requests] == purposes


@pytest.mark.parametrize("padding", [0, 2_100_000], ids=["from the samples", "from the summaries"])
def test_the_list_of_samples_has_their_times(padding, tmp_path):
    samples = [sample(id=id, started_at=f"1970-01-01T00:00:0{id}+00:00", target="x" * padding) for id in (1, 2)]
    path = write_eval(tmp_path / "log.eval", samples)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("summaries.json", json.dumps([each | {"target": ""} for each in samples]))
    assert turnscope.open(path).log.sessions[0].started == 1


def test_pooled_prompts_that_grow_fork_and_lose_their_tools_read_like_written_ones(tmp_path):
    pool = [*HISTORY, asks("c"), answers("c", "Other.")]
    calls = [([[0, 1]], 1), ([[0, 3]], 3), ([[0, 3], [3, 5]], 5), ([[0, 3], [5, 7]], 1), ([[0, 2], [2, 3], [5, 7]], 1)]
    pooled = []
    written = []
    for number, (ranges, reply) in enumerate(calls):
        tools = [{"name": "text_editor"}] if number < 4 else []
        pooled.append(model([], pool[reply], input_refs=ranges, tools=tools))
        written.append(model([each for start, end in ranges for each in pool[start:end]], pool[reply], tools=tools))
    found = open_sample(tmp_path, pooled, events_data={"messages": pool}).recorded
    found_texts = [sent_texts(found, call) for call in range(1, found.calls + 1)]
    expected = open_sample(tmp_path, written).recorded
    assert found_texts == [sent_texts(expected, call) for call in range(1, 6)]
