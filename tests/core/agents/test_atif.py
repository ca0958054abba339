import json

import pytest

import turnscope
from support.checks import sent_texts
from support.data import shared
from support.formats import assert_sound, figures, open_records, states
from turnscope.analysis.changed_files import changed_files
from turnscope.following import Follower
from turnscope.model.origin import Origin


def said(source, message, **fields):
    return {"source": source, "message": message, **fields}


def reply(message, prompt, *results, **fields):
    metrics = {"prompt_tokens": prompt, "completion_tokens": 5}
    return said("agent", message, metrics=metrics, observation={"results": list(results)}, **fields)


def writes(id, prompt, **result):
    call = {"tool_call_id": id, "function_name": "write_file", "arguments": {"path": f"{id}.txt", "content": "hay"}}
    return reply("", prompt, {"source_call_id": id, "content": f"Wrote {id}.", **result}, tool_calls=[call])


def trajectory(*steps, **fields):
    agent = {"name": "keeper", "version": "1", "model_name": "gpt-4o"}
    return {"schema_version": "ATIF-v1.7", "session_id": "barn", "agent": agent, "steps": list(steps), **fields}


def save(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


RULES = said("system", "Mind the barn.")
TASK = said("user", "Fill the loft.")
START = [RULES, TASK, writes("a", 100, extra={"is_error": True}), writes("b", 200)]
REPLACE = {"context_management": {"type": "compaction", "boundary": "replace"}}
NOTES = "Two files went in."
SUMMARISER = {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "trajectory.summarization-1.json"}]}]}
COPIED = [step | {"is_copied_context": True} for step in (RULES, TASK, said("user", NOTES), said("agent", "Noted."))]


def test_steps_tools_and_failures(tmp_path):
    dispatch = said("agent", "Routing.", llm_call_count=0)
    session = open_records(tmp_path, [trajectory(*START, dispatch, reply("Full.", 300, reasoning_content="Hm."))])
    assert figures(session, "format", "turns", "calls", "output_tokens", "model") == ("atif", 1, 3, 15, "gpt-4o")
    assert sent_texts(session.recorded, 1) == ["Mind the barn.", "Fill the loft."]
    assert sent_texts(session.recorded)[-2:] == ["Wrote b.", "Routing."]
    assert [file.path for file in changed_files(session.log)] == ["b.txt"]


def test_an_observation_without_a_call_is_no_turn(tmp_path):
    session = open_records(tmp_path, [trajectory(TASK, reply("ls", 100, {"content": "hay"}), reply("Full.", 200))])
    assert [block.kind for block in session.log.blocks] == ["user", "assistant", "tool_result", "assistant"]


@pytest.mark.parametrize(
    "compaction",
    [
        [said("system", "Compacted.", extra=REPLACE, observation={"results": [{"content": NOTES}]})],
        [said("system", "Compacted.", extra=REPLACE), said("user", NOTES)],
        [said("system", "Compacted.", observation=SUMMARISER), said("user", NOTES)],
    ],
)
def test_a_compaction(compaction, tmp_path):
    session = open_records(tmp_path, [trajectory(*START, *compaction, reply("Full.", 50))])
    assert figures(session, "turns", "calls", "compactions", "clearings") == (1, 3, 1, 0)
    assert sent_texts(session.recorded) == ["Mind the barn.", NOTES]
    assert states(session)["Wrote b."] == "summarized"


@pytest.fixture
def run(tmp_path):
    last = said("system", "Compacted.", extra=REPLACE, observation=SUMMARISER)
    save(tmp_path / "run/trajectory.json", trajectory(*START, last, continued_trajectory_ref="trajectory.cont-1.json"))
    save(tmp_path / "run/trajectory.cont-1.json", trajectory(*COPIED, reply("Full.", 60)))
    save(tmp_path / "run/trajectory.summarization-1.json", trajectory(*COPIED[:2], reply(NOTES, 250)))
    return tmp_path / "run"


def test_a_continued_run_is_one_session_and_each_file_counts_alone(run, tmp_path):
    names = ("", "trajectory.json", "trajectory.cont-1.json")
    whole, first, second = (assert_sound(turnscope.open(run / name), tmp_path) for name in names)
    found = [figures(session, "turns", "calls", "compactions", "notices") for session in (whole, first, second)]
    assert found == [(1, 3, 1, []), (1, 2, 1, []), (1, 1, 0, [])]
    left = ["Mind the barn.", "Fill the loft.", NOTES, "Noted."]
    assert sent_texts(whole.recorded) == sent_texts(second.recorded) == left
    assert first.log.text(first.log.compactions[0].summary) == NOTES
    assert [(request.purpose, request.prompt) for request in whole.log.side_requests] == [("summary", 250)]
    assert [session.bill().at_least for session in (whole, first)] == [False, True]


def test_missing_files_are_named_and_noticed_when_they_come(run):
    continuation = (run / "trajectory.cont-1.json").rename(run.parent / "elsewhere.json")
    (run / "trajectory.summarization-1.json").unlink()
    of_file = Follower(Origin(run / "trajectory.json"))
    log = of_file.refresh().log
    assert ["summarization-1.json" in log.notices[0].message, "cont-1.json" in log.notices[1].message] == [True, True]
    assert (len(log.compactions), of_file.watch.has_changed()) == (1, False)
    assert [(request.purpose, request.prompt) for request in log.side_requests] == [("rest of the run", None)]
    assert turnscope.open(run / "trajectory.json").bill().estimated > 0
    follower = Follower(Origin(run))
    assert figures(follower.refresh(), "calls") == (2,)
    continuation.rename(run / "trajectory.cont-1.json")
    assert of_file.watch.has_changed()
    assert figures(follower.refresh(), "calls") == (3,)


@pytest.mark.parametrize("reference", ["../outside.json", "trajectory.json"])
def test_a_continuation_outside_the_folder_or_in_a_loop_is_not_read(reference, tmp_path):
    save(tmp_path / "outside.json", trajectory(*START))
    save(tmp_path / "run/trajectory.json", trajectory(*START, continued_trajectory_ref=reference))
    assert figures(turnscope.open(tmp_path / "run"), "calls") == (2,)


def test_subagents_embedded_and_in_files(tmp_path):
    errand = trajectory(said("user", "Measure."), reply("Nine feet.", 40), trajectory_id="one", session_id="errand")
    save(tmp_path / "helper[1].json", errand | {"session_id": "other"})
    references = [{"trajectory_id": "one"}, {"trajectory_path": "/logs/agent/helper[1].json"}]
    steps = [TASK, writes("a", 100, subagent_trajectory_ref=references), reply("Full.", 200)]
    session = open_records(tmp_path, [trajectory(*steps, subagent_trajectories=[errand])])
    opened = [session.open_subagent(subagent.row) for subagent in session.subagents()]
    assert [sent_texts(subagent.recorded) for subagent in opened] == [["Measure."]] * 2
    assert (len(sent_texts(session.recorded)), session.bill().tokens.output) == (3, 20)


def test_a_step_of_several_requests_is_no_prompt_of_that_size(tmp_path):
    log = open_records(tmp_path, [trajectory(TASK, reply("Full.", 900, llm_call_count=3))]).log
    assert (log.calls[0].prompt, log.calls[0].basis, log.side_requests[0].prompt) == (300, "estimated", 600)


def test_a_step_with_unreadable_metrics_is_still_a_call(tmp_path):
    log = open_records(tmp_path, [trajectory(TASK, reply("Full.", "n/a"))], problems=[1]).log
    assert [call.prompt for call in log.calls] == [None]


def test_trajectories_one_to_a_line_are_sessions(tmp_path):
    session = open_records(tmp_path, [trajectory(*START), trajectory(*START[:3], session_id="stall")])
    assert [(entry.id, entry.calls) for entry in session.log.sessions] == [("barn", 2), ("stall", 1)]


def test_the_real_continued_run(tmp_path):
    session = assert_sound(turnscope.open(shared("more-recordings/atif/trajectory.json").parent, index=False), tmp_path)
    assert figures(session, "turns", "calls", "compactions", "output_tokens") == (1, 7, 1, 690)
    alone = turnscope.open(shared("more-recordings/atif/trajectory.cont-1.json"), index=False)
    assert sent_texts(session.recorded) == sent_texts(alone.recorded)
