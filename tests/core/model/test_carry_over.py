from dataclasses import replace
from statistics import median

import pytest
from msgspec import structs

import turnscope
from benchmarks.carry_over import errors, predict
from support.data import real
from turnscope.session import Session


@pytest.mark.parametrize(
    ("folder", "names", "count", "bound"),
    [
        ("claude-code", ["long-two-compactions", "long-microcompact"], 3, 0.15),
        ("codex", ["rollout-long-0.118", "rollout-long-0.145"], 3, 0.05),
        ("pi", ["before-compaction"], 2, 0.05),
    ],
)
def test_sizes_carry_over_a_compaction(folder, names, count, bound):
    sessions = [turnscope.open(real(f"{folder}/{name}.jsonl"), index=False) for name in names]
    found = [error for session in sessions for *_, error in errors(session)]
    assert len(found) == count
    assert median(found) <= bound


def test_no_later_report_reaches_a_prediction():
    session = turnscope.open(real("codex/rollout-long-0.145.jsonl"), index=False)
    number = session.log.compactions[0].call
    calls = [structs.replace(call, prompt=7, output=7) if call.number >= number else call for call in session.log.calls]
    assert predict(Session(replace(session.log, calls=calls)), number) == predict(session, number)


def test_an_encrypted_summary_takes_what_the_first_band_leaves():
    timeline = turnscope.open(real("codex/rollout-long-0.145.jsonl"), index=False).recorded
    assert all(1000 < timeline.block_size(group.summary) < 6000 for group in timeline.compactions)
