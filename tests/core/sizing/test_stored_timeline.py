"""A timeline from the index is the one that would be computed."""

import pytest

import turnscope
from support.coding_session import claude_session
from turnscope.sizing import recorded_timeline


def figures(session):
    recorded = session.recorded
    arrays = (recorded.block_sizes, recorded.unrecorded, recorded.sizes, recorded.bands, recorded.pressures)
    return [array.tolist() for array in arrays], list(recorded.changes), recorded.ruler, list(recorded.at(25))


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(recorded_timeline, "FEWEST_STORED_BLOCKS", 0)
    return claude_session(tmp_path / "run.jsonl", calls=30, compact_at=(20,))


def test_the_second_opening_takes_it_from_the_index(path, monkeypatch):
    first = figures(turnscope.open(path))
    monkeypatch.setattr(recorded_timeline, "calibrate", lambda *_: pytest.fail("calibrated again"))
    assert figures(turnscope.open(path)) == first


def test_other_counts_and_a_changed_file_are_calibrated_anew(path):
    session = turnscope.open(path)
    estimated = figures(session)
    assert figures(turnscope.Session(session.log, [7] * len(session.log.blocks))) != estimated
    claude_session(path, calls=31)
    assert figures(turnscope.open(path)) == figures(turnscope.open(path, index=False))
