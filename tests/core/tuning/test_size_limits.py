"""Sweeping the caps on tool output and the kept tail."""

import json
import re

import pytest

import turnscope
from support.claude import Script, tool
from support.data import real, shared, write_lines
from support.logs import build
from support.terminal import run, run_json
from turnscope.simulation.spec import parse


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)


def noisy_session(path, *, ends_are_used=False):
    """Twelve commands print 20,000 characters each. Each next command uses a name from the start, or from the end."""
    script = Script()
    script.user("Build target_number_0")
    for call in range(12):
        script.reply(tool(f"t{call}", command=f"make target_number_{call}"))
        cached = 15_000 + 5_000 * call if call else 0
        script.lines[-1]["message"].update(
            model="claude-opus-4-6",
            usage={
                "input_tokens": 0,
                "cache_read_input_tokens": cached,
                "cache_creation_input_tokens": 20_000 + 5_000 * call - cached,
                "output_tokens": 20,
            },
        )
        name = f"target_number_{call + 1}\n"
        noise = "compiling a file ...\n" * 950
        script.result(f"t{call}", noise + name if ends_are_used else name + noise)
    return write_lines(path, script.lines)


def test_on_one_recording_a_cap_is_listed_and_mentioned_but_not_advised(tmp_path):
    path = noisy_session(tmp_path / "run.jsonl")
    figures = run_json("tune", path)
    spec = "recorded+claude_code(shell_output=16000)"
    (cap,) = [setting for setting in figures["settings"] if setting["spec"] == spec]
    assert cap["cost"] == pytest.approx(turnscope.open(path).input_cost(spec).total)
    assert cap["harsh_saving"] > 0.3
    assert figures["advice"] is None
    assert "Also worth trying: cap shell output at" in run("tune", path).stdout


def test_a_cap_that_saves_on_three_recordings_is_advised(tmp_path):
    for name in "abc":
        noisy_session(tmp_path / f"{name}.jsonl")
    assert json.loads(run_json("tune", tmp_path)["advice"]["text"]) == {"bashOutputMaxChars": 16_000}


def test_a_cap_that_hides_what_the_agent_needs_is_not_advised(tmp_path):
    for name in "abc":
        noisy_session(tmp_path / f"{name}.jsonl", ends_are_used=True)
    figures = run_json("tune", tmp_path)
    caps = [setting for setting in figures["settings"] if "shell_output" in setting["spec"]]
    assert [cap["extra_misses"] for cap in caps] == [33, 33, 33]
    assert figures["advice"] is None


def test_a_shorter_tail_pays_for_what_the_usual_one_would_have_kept():
    out = turnscope.Emitter()
    out.limit(200_000)
    out.user([{"type": "text", "text": "Go"}])
    for call in range(20):
        out.call(usage={"prompt": 5_000 + 4_000 * call})
        out.tool_call("id", "read", {"path": f"module_number_{call - 3}.py"})
        out.tool_result("id", f"module_number_{call}.py\n" + "word " * 3_200)
    session = turnscope.Session(build(out.take()))
    assert session.input_cost("pi(trigger=60000)").needed_rereading == 0
    assert session.input_cost("pi(trigger=60000, keep=5000)").needed_rereading > 0


def test_tails_are_tried_on_a_real_session_of_pi():
    figures = run_json("tune", real("pi/before-compaction.jsonl"))
    tails = {setting["spec"] for setting in figures["settings"] if "keep" in setting["spec"]}
    assert tails == {"pi(keep=5000)", "pi(keep=10000)", "pi(keep=30000)"}
    assert figures["advice"] is None


def test_opencode_gets_its_own_key_for_a_cap():
    (policy,) = parse("opencode1(tool_output=8000)").strategies
    assert json.loads(policy.settings().text)["tool_output"] == {"max_bytes": 8_000}
    assert policy.change == "Cap tool output at 8,000 bytes"


def test_a_saving_with_no_prices_names_its_unit():
    output = run("tune", shared("more-recordings/opencode/v1.19/opencode.db")).stdout
    assert re.search(r"would have saved about [\d.]+k tokens\.", output)
