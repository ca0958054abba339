import pytest

import turnscope
from support.checks import assert_no_orphans, assert_sizes_add_up
from support.data import real
from support.tool_runs import results, tool_run
from turnscope.analysis.compare import REFERENCE, run
from turnscope_assets import DEMO

PROSE = "nothing of note here\n" * 200
STEPS = [
    ("read", {}, f"{PROSE}limit = MAX_RETRY_COUNT + unused_name\n{PROSE}"),
    *[("read", {}, f"{PROSE}again MAX_RETRY_COUNT")] * 20,
    ("bash", {"command": "grep MAX_RETRY_COUNT"}, "found"),
]


@pytest.mark.parametrize(
    ("spec", "kept"),
    [
        ("digest", "limit = MAX_RETRY_COUNT + unused_name"),
        ("digest(form=names)", "MAX_RETRY_COUNT unused_name"),
        ("hindsight", "MAX_RETRY_COUNT"),
    ],
)
def test_each_name_is_kept_once(spec, kept):
    session = tool_run(*STEPS)
    shortened = run(session, spec)
    assert results(shortened.timeline)[:2] == [f"[digest] {kept}", "[omitted]"]
    assert shortened.scores.calls_with_miss == (0, 0)
    assert shortened.scores.cost < run(session).scores.cost
    assert_no_orphans(shortened.timeline)
    assert_sizes_add_up(shortened.timeline)


def test_it_edits_a_cold_cache_without_waiting():
    def at(time):
        return lambda out: setattr(out, "time", f"2026-01-01T{time}:00")

    session = tool_run(at("10:00"), *STEPS[:8], at("11:00"), *STEPS[8:10])
    assert session.simulate("digest(patience=1000)").clearings == [9]
    assert "would have repaid" in tool_run(*STEPS[:10]).simulate("digest(patience=1000)").notes[-1]


def test_pinned_blocks_stay():
    assert results(tool_run(*STEPS, pins=("unused_name",)).simulate("digest"))[0] == STEPS[0][2]


def test_hindsight_is_labelled_as_a_reference():
    reference = run(tool_run(*STEPS), "hindsight")
    assert not reference.deployable
    assert REFERENCE in reference.notes


def edits(path, spec, until=None):
    timeline = turnscope.open(path, index=False).simulate(spec)
    made = [change for change in timeline.changes if change.basis == "simulated"]
    return timeline.calls, [(c.call, c.block, c.state, c.text) for c in made if c.call <= (until or timeline.calls)]


@pytest.mark.parametrize(
    "name",
    [None, "claude-code/long-two-compactions.jsonl", "codex/rollout-long-0.118.jsonl", "pi/native-v3-openai.jsonl"],
)
def test_digest_uses_only_the_past_and_hindsight_does_not(name, tmp_path):
    whole, cut = real(name) if name else DEMO, tmp_path / "cut.jsonl"
    lines = whole.read_bytes().splitlines(keepends=True)
    cut.write_bytes(b"".join(lines[: len(lines) * 2 // 3]))
    for spec in ("digest", "recorded+digest(form=names)", "hindsight"):
        calls, early = edits(cut, spec)
        assert early
        assert (early == edits(whole, spec, until=calls)[1]) == (spec != "hindsight")
