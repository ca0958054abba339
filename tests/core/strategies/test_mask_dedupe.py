import pytest

import turnscope
from support.checks import assert_no_orphans, assert_sizes_add_up
from support.data import real
from support.tool_runs import results, tool_run
from turnscope.strategies.mask import PLACEHOLDER

LONG = "line\n" * 80
RUN = ("run", {}, LONG)
SUPERSEDED = "[Superseded by a later read of a.py]"


def read(output=LONG, failed=False, **arguments):
    return "Read", {"file_path": "a.py", **arguments}, output, failed


def test_mask_keeps_the_latest_results_and_short_ones():
    timeline = tool_run(("run", {}, "ok"), RUN, RUN, RUN).simulate("mask(keep=2)")
    assert results(timeline) == ["ok", PLACEHOLDER, LONG, LONG]
    assert not timeline.compactions


@pytest.mark.parametrize(
    ("spec", "calls"), [("mask(1)", [3, 4, 5, 6, 7, 8, 9]), ("mask(1, 4)", [4, 8]), ("mask(1, min_batch=250)", [5, 8])]
)
def test_mask_edits_only_when_a_batch_is_due(spec, calls):
    assert tool_run(*[RUN] * 8).simulate(spec).clearings == calls


@pytest.mark.parametrize("spec", ["mask(1, 50)", "mask(1, min_batch=9999)", "dedupe(9999)", "digest(1, 1000)"])
def test_compact_here_waits_for_no_batch(spec):
    assert tool_run(*[read()] * 8).simulate(spec).clearings == []
    assert tool_run(*[read()] * 8, compact_at_calls=(6,)).simulate(spec).clearings == [6]


def test_mask_leaves_pinned_results():
    session = tool_run(("run", {}, LONG + "keep me"), RUN, pins=("keep me",))
    assert results(session.simulate("mask(0)")) == [LONG + "keep me", PLACEHOLDER]


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ("mask", "older than 10 calls"),
        ("mask(0, 50)", "before a pass was due"),
        ("mask(0, min_batch=9999)", "minimum batch of 9,999"),
        ("dedupe", "plain file read"),
    ],
)
def test_a_strategy_that_changed_nothing_says_why(spec, why):
    assert why in tool_run(RUN, RUN).simulate(spec).notes[0]


@pytest.mark.parametrize(
    ("earlier", "later", "cleared"),
    [
        (read(), read(), True),
        (read(offset=5, limit=10), read(), True),
        (read(), ("bash", {"command": "cat ./a.py"}, LONG), True),
        (read(), read(offset=5, limit=10), False),
        (read(offset=3000, limit=10), read(), False),
        (read(), read(failed=True), False),
        (read(), read("File unchanged since last read."), False),
        (read(), read(file_path="b.py"), False),
        (("bash", {"command": "cat a.py; make"}, LONG), read(), False),
        (("bash", {"command": "cat a.py b.py"}, LONG), read(), False),
    ],
)
def test_dedupe_clears_a_read_only_if_a_later_one_shows_all_of_it(earlier, later, cleared):
    assert results(tool_run(earlier, later).simulate("dedupe")) == [SUPERSEDED if cleared else LONG, later[2]]


def test_dedupe_gives_a_read_back_when_the_later_one_is_rewound():
    refs = [block.ref for block in tool_run(read(), read()).log.blocks][-2:]
    session = tool_run(read(), read(), RUN, lambda out: out.emit("change", blocks=refs, state="rewound"))
    timeline = session.simulate("dedupe")
    assert results(timeline, 3) == [SUPERSEDED, LONG]
    assert results(timeline) == [LONG, None, LONG]


@pytest.mark.parametrize(
    "spec", ["mask(5, 5)", "dedupe", "distill(2, false)", "tombstone", "recorded+dedupe+tombstone+mask"]
)
def test_on_a_real_recording_each_saves_and_leaves_no_orphans(spec):
    session = turnscope.open(real("claude-code/long-two-compactions.jsonl"))
    timeline = session.simulate(spec)
    assert timeline.sizes.sum() < session.simulate("none").sizes.sum()
    assert_no_orphans(timeline)
    assert_sizes_add_up(timeline)
