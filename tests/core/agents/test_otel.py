import base64
import json

import pytest
import zstandard
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

import turnscope
from support.checks import sent_texts
from support.data import shared, write_lines
from support.formats import assert_sound, figures, open_records, states
from turnscope.agents.otel.reader import NO_CALLS, NO_CONTENT
from turnscope.agents.otel.spans import CUT_SHORT
from turnscope.analysis.changed_files import changed_files
from turnscope.errors import RecordingError
from turnscope.following import Follower
from turnscope.model.origin import Origin

EPOCH = 1_767_600_000


def text(role, words):
    return {"role": role, "parts": [{"type": "text", "content": words}]}


def asks(id, name="write_file"):
    call = {"type": "tool_call", "id": id, "name": name, "arguments": {"path": f"{id}.txt", "content": "hay"}}
    return {"role": "assistant", "parts": [call]}


def answers(id, result):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": result}]}


def span(id, start, attributes, parent="root", trace="t1", **fields):
    return {"id": id, "parent": parent, "trace": trace, "start": EPOCH + start, "attributes": attributes, **fields}


def chat(id, start, prompt, reply, system="Mind the barn.", more=None, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.response.id": f"response-{id}",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": system}]),
        "gen_ai.input.messages": json.dumps(prompt),
        "gen_ai.output.messages": json.dumps([reply]),
        "gen_ai.usage.input_tokens": 100 * len(prompt),
        "gen_ai.usage.output_tokens": 5,
    }
    return span(id, start, attributes | (more or {}), **fields)


def ran(id, start, name="write_file", **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": id}
    return span(f"tool-{id}", start, attributes, **fields)


def agent(id, start, **fields):
    return span(id, start, {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 9999}, **fields)


def otlp_span(made):
    def wrapped(value):
        return {"intValue": str(value)} if type(value) is int else {"stringValue": value}

    return {
        "traceId": made["trace"],
        "spanId": made["id"],
        "parentSpanId": made["parent"],
        "name": "span",
        "startTimeUnixNano": str(made["start"] * 10**9),
        "attributes": [{"key": key, "value": wrapped(value)} for key, value in made["attributes"].items()],
        "status": {"code": 2, "message": made["error"]} if "error" in made else {},
        "droppedAttributesCount": made.get("dropped", 0),
    }


def otlp(spans):
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span(made) for made in spans]}]}]}]


def jaeger_span(made):
    tags = made["attributes"] | ({"error": True} if "error" in made else {})
    return {
        "traceID": made["trace"],
        "spanID": made["id"],
        "operationName": "span",
        "references": [{"refType": "CHILD_OF", "spanID": made["parent"]}],
        "startTime": made["start"] * 10**6,
        "tags": [{"key": key, "value": value} for key, value in tags.items()],
    }


def exporter_line(made):
    return {
        "type": "span",
        "traceId": made["trace"],
        "spanId": made["id"],
        "parentSpanId": made["parent"],
        "name": "span",
        "startTime": [made["start"], 0],
        "attributes": made["attributes"],
        "status": {"code": 2 if "error" in made else 0},
    }


WRAPPERS = {
    "otlp": otlp,
    "one to a line": lambda spans: [record for made in spans for record in otlp([made])],
    "array": lambda spans: [[record for made in spans for record in otlp([made])]],
    "tempo": lambda spans: [{"batches": [{"instrumentationLibrarySpans": [{"spans": list(map(otlp_span, spans))}]}]}],
    "jaeger": lambda spans: [{"data": [{"spans": list(map(jaeger_span, spans))}]}],
    "file exporter": lambda spans: [{"type": "metric", "name": "tokens"}, *map(exporter_line, spans)],
}
TASK = text("user", "Fill the loft.")
HISTORY = [TASK, asks("a"), answers("a", "No room."), asks("b"), answers("b", "Written.")]
DONE = text("assistant", "The loft is full.")
RUN = [
    chat("c1", 1, HISTORY[:1], HISTORY[1]),
    ran("a", 2, error="No room."),
    chat("c2", 3, HISTORY[:3], HISTORY[3]),
    ran("b", 4),
    chat("c3", 5, HISTORY, DONE),
    agent("root", 0, parent=""),
]


def notices(session):
    return [notice.message for notice in session.log.notices]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_every_wrapper_in_any_order(wrapper, tmp_path):
    session = open_records(tmp_path, WRAPPERS[wrapper](RUN[::-1]))
    assert figures(session, "format", "turns", "calls", "peak_prompt_tokens", "notices") == ("otel", 1, 3, 500, [])
    assert sent_texts(session.recorded)[:2] == ["Mind the barn.", "Fill the loft."]
    assert [block.error for block in session.log.blocks if block.kind == "tool_result"] == [True, False]
    assert [file.path for file in changed_files(session.log)] == ["b.txt"]
    first = session.log.calls[0]
    assert (first.time, first.request_id, first.provider) == (EPOCH + 1, "response-c1", "openai")


def test_nested_spans_report_one_call(tmp_path):
    inner = span("inner", 2, {"gen_ai.usage.input_tokens": 120, "gen_ai.usage.cache_read.input_tokens": 900}, "c1")
    session = open_records(tmp_path, otlp([chat("c1", 1, [TASK], DONE), inner]))
    assert [(call.prompt, call.cache_read) for call in session.log.calls] == [(1020, 900)]
    assert sent_texts(session.recorded) == ["Mind the barn.", "Fill the loft."]


def test_each_conversation_is_a_session_across_traces(tmp_path):
    def turn(name, number):
        prompt = [TASK, DONE, text("user", "And the stalls?")][: 1 + 2 * number]
        more = {"gen_ai.conversation.id": name}
        return chat(f"{name}{number}", number, prompt, DONE, more=more, trace=f"{name}{number}")

    session = open_records(tmp_path, otlp([turn("ann", 0), turn("bob", 0), turn("ann", 1)]))
    assert [(entry.id, entry.calls) for entry in session.log.sessions] == [("ann", 2), ("bob", 1)]


def test_calls_that_are_each_a_trace_are_joined_by_their_history(tmp_path):
    calls = [made for made in RUN if made["id"].startswith("c")] * 2
    spans = [made | {"trace": f"t{number}", "start": EPOCH + number} for number, made in enumerate(calls)]
    assert [entry.calls for entry in open_records(tmp_path, otlp(spans)).log.sessions] == [3, 3]


@pytest.mark.parametrize("parent", ["tool-a", "root"])
def test_a_subagent_opens_from_its_row_and_is_billed(parent, tmp_path):
    errand = [text("user", "Measure the loft."), asks("m", "measure"), answers("m", "Nine feet.")]
    inner = [
        agent("inner", 2, parent=parent),
        chat("i1", 2, errand[:1], errand[1], system="You measure.", parent="inner"),
        chat("i2", 2, errand, DONE, system="You measure.", parent="inner"),
    ]
    session = open_records(tmp_path, otlp(RUN + inner))
    (subagent,) = session.subagents()
    assert figures(session, "calls", "turns", "clearings") == (3, 1, 0)
    assert sent_texts(session.open_subagent(subagent.row).recorded)[-1] == "Nine feet."
    assert session.bill().tokens.output == 25


def test_a_planner_between_the_calls_removes_nothing(tmp_path):
    plans = [
        chat(f"p{at}", at, [*HISTORY[:at], text("user", "Plan.")], text("assistant", f"Plan {at}."), "You plan.")
        for at in (1, 3)
    ]
    session = open_records(tmp_path, otlp(plans + RUN))
    assert figures(session, "calls", "turns", "compactions", "clearings") == (5, 1, 0, 0)
    assert sent_texts(session.recorded) == sent_texts(open_records(tmp_path, otlp(RUN)).recorded)


def test_a_summariser_is_billed_and_its_summary_is_a_compaction(tmp_path):
    notes = "Two files went into the loft."
    summariser = chat("s", 6, [text("user", json.dumps(HISTORY))], text("assistant", notes), "Summarise.")
    session = open_records(tmp_path, otlp([*RUN, summariser, chat("c4", 7, [text("user", notes)], DONE)]))
    assert figures(session, "calls", "turns", "compactions") == (4, 1, 1)
    assert [request.purpose for request in session.log.side_requests] == ["summary"]
    assert states(session)["Written."] == "summarized"


def test_the_compacted_flag_is_one_recorded_compaction(tmp_path):
    flag = {"gen_ai.conversation.compacted": "true"}
    after = [text("user", "Hay is in."), text("assistant", "Good."), text("user", "Sweep.")]
    later = [chat("c4", 6, after[:1], after[1], more=flag), chat("c5", 7, after, DONE, more=flag)]
    session = open_records(tmp_path, otlp(RUN + later))
    assert [compaction.basis for compaction in session.log.compactions] == ["recorded"]
    assert sent_texts(session.recorded, 4) == ["Mind the barn.", "Hay is in."]


@pytest.mark.parametrize(
    "damage",
    [
        {"more": {"gen_ai.input.messages": json.dumps(HISTORY)[:90]}},
        {
            "more": {"gen_ai.input.messages": "", "gen_ai.prompt.5.role": "tool"}
            | {"gen_ai.prompt.5.tool_call_id": "b", "gen_ai.prompt.5.content": "Written."},
            "dropped": 40,
        },
    ],
)
def test_a_prompt_that_the_sdk_cut_short_is_no_loss(damage, tmp_path):
    session = open_records(tmp_path, otlp([*RUN[:4], chat("c3", 5, HISTORY, DONE, **damage)]))
    assert (figures(session, "calls", "compactions", "clearings"), notices(session)) == ((3, 0, 0), [CUT_SHORT])
    assert sent_texts(session.recorded)[:4] == sent_texts(session.recorded, 2)


def test_prompts_that_hold_only_what_is_new(tmp_path):
    spans = [RUN[0], chat("c2", 3, HISTORY[2:3], HISTORY[3]), chat("c3", 5, HISTORY[4:], DONE)]
    whole = sent_texts(open_records(tmp_path, otlp(RUN)).recorded)
    assert sent_texts(open_records(tmp_path, otlp(spans)).recorded) == whole


def test_a_trace_without_content_has_its_sizes_and_tools(tmp_path):
    spans = [span(f"c{at}", at, {"gen_ai.usage.input_tokens": at * 100}) for at in (1, 3)]
    session = open_records(tmp_path, otlp([*spans, ran("a", 2)]))
    assert ([call.prompt for call in session.log.calls], notices(session)) == ([100, 300], [NO_CONTENT])
    assert [(block.tool, session.log.text(block.id)) for block in session.log.blocks][1] == ("write_file", None)


def test_a_refused_request_is_an_error_and_no_call(tmp_path):
    refused = span("c0", 0, {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps([TASK])}, error="429")
    session = open_records(tmp_path, otlp([refused, *RUN]))
    assert figures(session, "calls", "turns") == (3, 1)
    assert len(session.log.outline.error_events) == 2


def test_a_trace_of_something_else_says_so(tmp_path):
    session = open_records(tmp_path, otlp([span("get", 1, {"http.method": "GET"})]))
    assert notices(session) == [NO_CALLS]


def test_following_a_file_that_grows(tmp_path):
    lines = WRAPPERS["one to a line"](RUN)
    follower = Follower(Origin(write_lines(tmp_path / "spans.jsonl", lines[:2])))
    assert figures(follower.refresh(), "calls") == (1,)
    write_lines(tmp_path / "spans.jsonl", lines)
    assert figures(follower.refresh(), "calls", "clearings") == (3, 0)


@pytest.mark.parametrize(
    ("name", "clearings", "kinds"),
    [
        ("more-recordings/otel/genai-trimmed.json", 1, None),
        ("more-recordings/otel/openinference-trimmed.json", 1, None),
        ("more-recordings/otel/tempo-nested.json", 0, "system system user tool_call tool_result"),
        ("recordings/otel-genai/any-agent-openai.json", 0, "system user tool_call tool_result tool_call tool_result"),
    ],
)
def test_real_traces(name, clearings, kinds, tmp_path):
    session = assert_sound(turnscope.open(shared(name), index=False), tmp_path)
    assert figures(session, "turns", "clearings", "problems", "notices") == (1, clearings, [], [])
    if kinds:
        assert [entry.block.kind for entry in session.recorded.at(-1).sent()] == kinds.split()


def write_batches(path, spans, form):
    """As the Collector's file exporter does, with a batch for each span."""
    data = b""
    for made in spans:
        ids = {key: base64.b64encode(made[key].encode()).decode() for key in ("id", "parent", "trace")}
        batch = ParseDict(otlp([made | ids])[0], TracesData()).SerializeToString()
        if "json" in form:
            batch = json.dumps(otlp([made])[0]).encode()
        if "zstd" in form:
            batch = zstandard.compress(batch)
        data += len(batch).to_bytes(4, "big") + batch
    path.write_bytes(data)
    return path


TWO_CALLS = [
    chat("c1", 1, [text("user", "Fill it.")], asks("a")),
    ran("a", 2, error="No room."),
    chat("c2", 3, [text("user", "Fill it."), asks("a"), answers("a", "No room.")], text("assistant", "Full.")),
]


@pytest.mark.parametrize("form", ["proto", "proto zstd", "json zstd"])
def test_the_collectors_binary_files_read_like_its_json(form, tmp_path):
    session = assert_sound(turnscope.open(write_batches(tmp_path / "traces", TWO_CALLS, form)), tmp_path)
    assert sent_texts(session.recorded) == sent_texts(open_records(tmp_path, otlp(TWO_CALLS)).recorded)
    assert figures(session, "calls", "peak_prompt_tokens", "problems") == (2, 300, [])
    assert [block.error for block in session.log.blocks if block.kind == "tool_result"] == [True]
    assert session.log.info.id == ("t1" if "json" in form else b"t1".hex())


def test_a_damaged_batch_and_a_torn_end_lose_only_themselves(tmp_path):
    path = write_batches(tmp_path / "traces", TWO_CALLS[:1], "proto")
    first = path.read_bytes()
    damaged = b"\0\0\0\3\x0a\xff\xff"
    path.write_bytes(first + damaged + write_batches(path, TWO_CALLS[1:], "proto").read_bytes() + first[:20])
    log = turnscope.open(path).log
    assert (len(log.calls), [problem.line for problem in log.problems]) == (2, [2, 5])
    path.write_bytes(damaged)
    with pytest.raises(RecordingError, match="no batch of OpenTelemetry traces: this batch is damaged"):
        turnscope.open(path)


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": any_value(inner)} for key, inner in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {} if value is None else {"stringValue": value}


def log_batch(span_id, *events):
    records = [{"traceId": "t1", "spanId": span_id, "eventName": name, **fields} for name, fields in events]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


def without_messages(made):
    kept = {key: value for key, value in made["attributes"].items() if "messages" not in key and "system" not in key}
    return made | {"attributes": kept}


@pytest.mark.parametrize("captured", [True, False])
def test_a_log_record_for_each_message_gives_a_span_its_prompt(captured, tmp_path):
    def event(name, **body):
        return f"gen_ai.{name}", {"body": any_value(body if captured else body | {"content": None})}

    calls = [{"id": "a", "type": "function", "function": {"name": "write_file", "arguments": "{}"}}]
    task = event("user.message", content="Fill it.")
    first = log_batch("c1", task, event("choice", message={"tool_calls": calls}))
    answer = [event("assistant.message", tool_calls=calls), event("tool.message", id="a", content="No room.")]
    second = log_batch("c2", task, *answer, event("choice", message={"content": "Full."}))
    session = open_records(tmp_path, [first, *otlp(map(without_messages, TWO_CALLS)), second, second])
    assert ("Fill it." in sent_texts(session.recorded)) == captured
    assert [notice.message for notice in session.log.notices] == ([] if captured else [NO_CONTENT])
    if captured:
        assert sent_texts(session.recorded) == ["Fill it.", "{}", "No room."]
        assert session.log.text(len(session.log.blocks)) == "Full."


def test_one_log_record_in_protobuf_gives_a_span_its_whole_prompt(tmp_path):
    path = write_batches(tmp_path / "traces", [without_messages(TWO_CALLS[0])], "proto")
    messages = {"key": "gen_ai.input.messages", "value": any_value([text("user", "Fill it.")])}
    fields = {"traceId": base64.b64encode(b"t1").decode(), "attributes": [messages]}
    logs = log_batch(base64.b64encode(b"c1").decode(), ("gen_ai.client.inference.operation.details", fields))
    batch = ParseDict(logs, LogsData()).SerializeToString()
    path.write_bytes(len(batch).to_bytes(4, "big") + batch + path.read_bytes())
    assert sent_texts(turnscope.open(path).recorded) == ["Fill it."]
