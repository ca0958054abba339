import pytest

import turnscope
from support.data import case
from support.scripted import Script

WIDE, NARROW = "claude-opus-4-6", "claude-haiku-4-5"
AUTOMATIC, MANUAL = "automatic", "manual"


def run_of(folder, *steps, model=WIDE, provider=None):
    """A step is a call's size, a compaction, or the name of the model from there on."""
    script = Script()
    script.user([{"type": "text", "text": "Go."}])
    for step in steps:
        if step in (AUTOMATIC, MANUAL):
            script.compact("So far.", automatic=step == AUTOMATIC)
        elif isinstance(step, str):
            model = step
        else:
            script.call(model=model, provider=provider, usage={"prompt": step})
    return script.open(folder)


def limit_of(session):
    stats = session.stats()
    return stats["limit"], stats["limit_source"]


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        ((165_000, AUTOMATIC, 30_000), (200_000, "compactions")),
        ((165_000, AUTOMATIC), (200_000, "compactions")),
        ((116_000, AUTOMATIC, 30_000), (200_000, "compactions")),
        ((960_000, AUTOMATIC, 30_000), (1_000_000, "compactions")),
        ((165_000, MANUAL, 30_000), (1_000_000, "catalogue")),
        ((365_000, AUTOMATIC, 30_000), (1_000_000, "catalogue")),
        ((60_000, AUTOMATIC, 30_000), (1_000_000, "catalogue")),
        (("home-made", 165_000, AUTOMATIC, 30_000), (200_000, "compactions")),
        (("kimi-k2.5", 190_000, AUTOMATIC, 30_000), (262_144, "compactions")),
        (("claude-sonnet-4-5[1m]", 30_000), (1_000_000, "catalogue")),
        (("gemini-2.5-pro", 30_000), (1_048_576, "provider")),
        ((NARROW, 250_000), (None, None)),
    ],
)
def test_automatic_compactions_reveal_the_window(tmp_path, steps, limit):
    assert limit_of(run_of(tmp_path, *steps)) == limit


def test_a_revealed_window_holds_before_and_after_until_a_call_exceeds_it(tmp_path):
    session = run_of(tmp_path, 90_000, MANUAL, 165_000, AUTOMATIC, 80_000, MANUAL, 400_000, MANUAL, 30_000)
    assert session.recorded.limits.tolist() == [200_000, 200_000, 200_000, 1_000_000, 1_000_000]
    assert limit_of(session) == (1_000_000, "catalogue")


def test_each_call_has_its_own_models_limit(tmp_path):
    recorded = run_of(tmp_path, 190_000, NARROW, 190_300, "qwen3:8b", 9_000).recorded
    assert recorded.limits.tolist() == [1_000_000, 200_000, 0]
    assert [recorded.pressure(call) for call in (1, 2, 3)] == ["ok", "critical", None]


@pytest.mark.parametrize(("size", "limit"), [(250_000, (272_000, "provider")), (300_000, (1_050_000, "catalogue"))])
def test_a_provider_narrows_the_window_unless_a_call_exceeds_it(tmp_path, size, limit):
    assert limit_of(run_of(tmp_path, size, model="gpt-5.6-sol", provider="openai-codex")) == limit


@pytest.mark.parametrize(("kind", "trigger"), [(AUTOMATIC, 165_000), (MANUAL, None)])
def test_the_agent_compacts_where_it_did_so_by_itself(tmp_path, kind, trigger):
    assert run_of(tmp_path, 165_000, kind, 30_000).recorded.compact_at == trigger


@pytest.mark.parametrize(("earlier_peak", "trigger"), [(64_000, 60_000), (78_000, None)])
def test_a_size_that_the_agent_went_far_beyond_is_not_its_trigger(tmp_path, earlier_peak, trigger):
    assert run_of(tmp_path, earlier_peak, 49_000, 60_000, AUTOMATIC, 20_000).recorded.compact_at == trigger


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("faults/model-bedrock.jsonl", {200_000}),
        ("faults/model-openrouter.jsonl", {200_000}),
        ("faults/model-switch.jsonl", {1_000_000, 200_000}),
        ("reported/cc-window-200k.jsonl", {200_000}),
        ("reported/pi-provider-window.jsonl", {272_000}),
    ],
)
def test_the_limits_of_each_reference_case(name, limits):
    assert set(turnscope.open(case(name)).recorded.limits.tolist()) == limits
