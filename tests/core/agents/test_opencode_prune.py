"""opencode 1's pruning, as a strategy and as advice."""

import json

import pytest

import turnscope
from support.data import shared
from support.tool_runs import tool_run
from turnscope.readers.emitter import text_part

TEN_THOUSAND_TOKENS = "word " * 8_000


def prompt(out):
    out.user([text_part("Go on")])


def answer(out):
    out.call()
    out.text("Done.")


def session_with(*first_turn, later_turns=3):
    return tool_run(*first_turn, *[answer, prompt] * later_turns)


def reads(count):
    return [("read", {"filePath": f"file_{number}.py"}, TEN_THOUSAND_TOKENS) for number in range(count)]


def cleared(timeline):
    return sorted((change.call, change.block) for change in timeline.changes if change.state == "cleared")


def test_it_clears_what_opencode_itself_cleared():
    session = turnscope.open(shared("more-recordings/opencode/v1.19/opencode.db"))
    assert len(cleared(session.recorded)) == 6
    assert cleared(session.simulate("opencode_prune")) == cleared(session.recorded)


@pytest.mark.parametrize(("results", "later_turns", "expected"), [(7, 3, 3), (6, 3, 0), (7, 2, 0), (7, 6, 3)])
def test_over_20k_tokens_must_lie_before_the_protected_turns_and_40k_tokens(results, later_turns, expected):
    timeline = session_with(*reads(results), later_turns=later_turns).simulate("opencode_prune")
    assert len(cleared(timeline)) == expected


def test_skills_and_errors_stay_but_a_failed_command_goes():
    first = [
        ("skill", {}, TEN_THOUSAND_TOKENS),
        ("read", {}, TEN_THOUSAND_TOKENS, True),
        ("bash", {}, TEN_THOUSAND_TOKENS, True),
    ]
    timeline = session_with(*first, *reads(6)).simulate("opencode_prune")
    assert [timeline.block(block).tool for _, block in cleared(timeline)] == ["bash", "read", "read"]


def test_advice_tries_it_beside_the_recorded_compactions():
    def names_the_agent(out):
        out.emit("session", agent="opencode")

    advice = session_with(names_the_agent, *reads(20), later_turns=60).advice()
    (pruning,) = [setting for setting in advice.ranking.settings if setting.spec == "recorded+opencode_prune"]
    assert pruning.saving > 0.3
    assert json.loads(pruning.option.snippet.text) == {"compaction": {"prune": True}}
