import shutil
import subprocess
import sys

import pytest

from support import claude, data
from support.data import write_lines
from support.terminal import run, run_json
from turnscope_assets import DEMO


def test_stats_in_words_and_as_json():
    assert "12,115 tokens, estimated" in run("stats", DEMO).stdout
    stats = run_json("stats", DEMO, "--limit", 20_000)
    assert [stats[key] for key in ("format", "turns", "calls", "compactions", "limit")] == ["events", 28, 70, 2, 20_000]


def test_calls_say_what_is_unknown():
    first = run_json("calls", data.case("axle/coding-session.jsonl"))[0]
    assert [first[key] for key in ("call", "turn", "unit", "basis", "unrecorded", "pressure")] == [
        1,
        1,
        "tokens",
        "estimated",
        None,
        None,
    ]
    assert "compaction 2" in run("calls", DEMO).stdout


def test_context_lists_every_block_and_the_text_that_was_sent():
    context = run_json("context", DEMO, "--call", -1, "-s", "window(blocks=10)")
    by_state = {block["state"]: block for block in context["blocks"]}
    assert context["call"] == 70
    assert sum(block["size"] for block in context["blocks"]) + context["unrecorded"] == context["size"]
    assert by_state["dropped"]["text"] is None
    assert "parked" in by_state["breadcrumb"]["text"]


def test_diff_of_a_real_compaction():
    path = data.real("claude-code/long-two-compactions.jsonl")
    found = run_json("diff", path, "--compaction", 1)
    assert found["before"] > 150_000 > 70_000 > found["after"]
    assert {(change["from"], change["to"]) for change in found["changes"]} == {("full", "summarized"), (None, "full")}
    assert "summarized" in run("diff", path, "--call", found["call"]).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("context", "--call", 71), "calls run from 1 to 70"),
        (("context", "--call", 0), "calls run from 1 to 70"),
        (("diff", "--compaction", 3), "has 2 compactions"),
        (("calls", "--limit", 0), "positive"),
        (("calls", "--format", "yaml"), "The formats are"),
        (("stats", "--subagent", 1), "no subagent 1"),
    ],
)
def test_bad_usage_exits_with_2(arguments, message):
    assert message in run(arguments[0], DEMO, *arguments[1:], exit_code=2).stderr


def test_convert_never_writes_to_the_recording(tmp_path):
    path = shutil.copy(DEMO, tmp_path / "run.jsonl")
    assert "never written to" in run("convert", path, "-o", path, exit_code=2).stderr
    assert path.read_bytes() == DEMO.read_bytes()
    assert run_json("stats", "-", input=run("convert", path).stdout_bytes) == run_json("stats", DEMO)


def test_the_tokenizer_is_taken_from_a_file_and_removed():
    path = data.case("axle/failures.jsonl")
    run("tokenizer", "get", data.shared("vocab/o200k_base.tiktoken"))
    assert run_json("tokenizer")["available"]
    assert run_json("stats", path)["peak_basis"] == "counted"
    run("tokenizer", "remove")
    assert run_json("stats", path)["peak_basis"] == "estimated"


def test_totals_that_are_indexed_come_without_the_heavy_imports():
    run("stats", DEMO)
    code = (
        "import sys; from turnscope_viewer.cli import cli; cli(['stats', sys.argv[1]], standalone_mode=False); "
        "print(sorted({'numpy', 'pydantic', 'PySide6', 'sqlite_utils'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, DEMO], text=True).splitlines()[-1] == "[]"


def test_diff_and_context_both_call_the_harness_s_text_injected(tmp_path):
    script = claude.Script()
    script.user("<system-reminder>Mind the style.</system-reminder>")
    script.user("Go.")
    script.reply("Done.")
    path = write_lines(tmp_path / "s.jsonl", script.lines)
    assert [change["injected"] for change in run_json("diff", path, "--call", 1)["changes"]] == [True, False]
    assert "injected" in run("diff", path, "--call", 1).stdout
    assert "injected" in run("context", path, "--call", 1).stdout
