"""`Transcript` against the turns that the real Axle folded."""

import copy

import pytest

import turnscope
from support.data import read_json, read_lines, write_lines
from turnscope.events.catalogue import TURN_EVENTS


def fold(events):
    transcript = turnscope.Transcript()
    for event in events:
        transcript.apply(event)
    return transcript.dump()


def test_reducer_cases(reference):
    for case in read_lines(reference("axle/reducer-cases.jsonl")):
        untouched = copy.deepcopy(case["events"])
        assert fold(case["events"]) == case["turns"], case["name"]
        assert case["events"] == untouched


def test_reducer_cases_as_models(reference):
    for case in read_lines(reference("axle/reducer-cases.jsonl")):
        events = [
            TURN_EVENTS[e["type"]].model_validate(e) if e.get("type") in TURN_EVENTS else e for e in case["events"]
        ]
        assert fold(events) == case["turns"], case["name"]


def test_reducer_cases_as_files(reference, tmp_path):
    """Each row of the outline, refolded alone, is the part that the whole fold gives."""
    for case in read_lines(reference("axle/reducer-cases.jsonl")):
        session = turnscope.open(write_lines(tmp_path / "case.jsonl", case["events"]), format="events", index=False)
        assert session.log.problems == [], case["name"]
        outline, turns = session.log.outline, session.transcript().dump()
        parts = [part for turn in turns for part in turn["parts"]]
        refolded = [outline.fold(number) for number, row in enumerate(outline.rows) if row.type == "part"]
        assert len(refolded) == len(parts), case["name"]
        assert all(part in parts for part in refolded), case["name"]
        assert len(session.recorded.sizes) == len(session.log.calls) + 1


@pytest.mark.parametrize("name", ["coding-session", "subagents", "failures", "annotations-citations"])
def test_recordings(reference, name):
    path, turns = reference(f"axle/{name}.jsonl"), read_json(reference(f"axle/{name}.turns.json"))
    assert fold(read_lines(path)) == turns
    assert turnscope.open(path).transcript().dump() == turns
