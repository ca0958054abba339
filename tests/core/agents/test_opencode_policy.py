"""Each version of opencode gets its own policy, with settings in that version's keys."""

import json

import pytest

import turnscope
from turnscope.analysis.advice.trials import settable
from turnscope.simulation.spec import parse
from turnscope.simulation.strategy import Deployment

SONNET = Deployment(window=200_000, window_is_known=True, model="claude-sonnet-4-5", provider="anthropic")


def settings(spec, deployment=SONNET):
    snippet = parse(spec).strategies[0].deployed(deployment).settings()
    return snippet and json.loads(snippet.text)


def reply(version):
    common = {"id": "msg_1", "tokens": {"input": 90_000, "output": 5}, "time": {"created": 1}}
    if version == 1:
        info = {**common, "role": "assistant", "modelID": SONNET.model, "providerID": SONNET.provider}
        return {"info": info, "parts": [{"type": "text", "text": "Done."}]}
    model = {"id": SONNET.model, "providerID": SONNET.provider}
    return {**common, "type": "assistant", "model": model, "content": [{"type": "text", "text": "Done."}]}


@pytest.mark.parametrize("version", [1, 2])
def test_advice_tries_only_the_policy_of_the_version_that_made_the_recording(version, tmp_path):
    path = tmp_path / "export.json"
    path.write_text(json.dumps({"info": {"id": "ses_1"}, "messages": [reply(version)]}))
    expected = {"opencode1", "opencode_prune"} if version == 1 else {"opencode2"}
    assert {policy.name for policy in settable(turnscope.open(path).recorded)} == expected


def test_version_1_gets_an_input_limit_since_it_ignores_the_reserve_without_one():
    limit = {"context": 200_000, "input": 140_000, "output": 32_000}
    assert settings("opencode1(trigger=120000, keep=25000)") == {
        "compaction": {"reserved": 20_000, "preserve_recent_tokens": 25_000},
        "provider": {"anthropic": {"models": {"claude-sonnet-4-5": {"limit": limit}}}},
    }


def test_pruning_can_be_set_only_with_opencodes_own_sizes():
    assert settings("opencode_prune") == {"compaction": {"prune": True}}
    assert settings("opencode_prune(keep=100)") is None


def test_version_2_gets_the_room_to_keep_free():
    assert settings("opencode2(trigger=120000)") == {"compaction": {"buffer": 80_000}}


@pytest.mark.parametrize("name", ["opencode1", "opencode2"])
def test_a_trigger_cannot_be_set_without_the_window(name):
    assert settings(f"{name}(trigger=120000)", Deployment(window=150_000)) is None
