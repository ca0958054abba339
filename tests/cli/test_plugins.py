"""The examples in the docs, run as they stand."""

import re
from pathlib import Path

import pytest

from support.data import write_lines
from support.terminal import run, run_json
from turnscope_assets import DEMO

DOCS = Path(__file__).parents[2] / "docs"


def example(words):
    """Wherever in the docs it is."""
    pages = (page.read_text() for page in DOCS.rglob("*.md"))
    return next(code for page in pages for code in re.findall(r"```python\n(.*?)```", page, re.S) if words in code)


@pytest.fixture
def plugin(tmp_path):
    def write(code):
        (tmp_path / "plugin.py").write_text(code)
        return tmp_path / "plugin.py"

    return write


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package on the path, with both examples and two entry points that are broken."""
    info = tmp_path / "my_package-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[turnscope.strategies]\nends = my_package:Ends\nbroken = my_package:Absent\n"
        "[turnscope.readers]\nbroken = my_package:Absent\nmy-agent = my_package:MyAgentReader\n"
    )
    (tmp_path / "my_package.py").write_text(example("class Ends") + example("class MyAgentReader"))
    monkeypatch.syspath_prepend(tmp_path)


def test_the_example_strategy_is_short_and_works(plugin):
    code = example("class Ends")
    assert len(code.splitlines()) < 30
    blocks = run_json("context", DEMO, "--plugin", plugin(code), "-s", "ends(lines=2)")["blocks"]
    cut = [block["text"].split("\n") for block in blocks if block["state"] == "shortened"]
    assert cut
    assert all(len(lines) == 5 and lines[2] == "[...]" for lines in cut)


@pytest.mark.parametrize("method", ["before_call", "why_unchanged"])
def test_a_strategy_that_raises_fails_its_own_row_only(plugin, method):
    code = example("class Ends") + f"\n    def {method}(self, context):\n        1 / 0\n"
    runs = run_json("compare", DEMO, "--plugin", plugin(code), "-s", "ends(9999)", "-s", "mask")["runs"]
    assert "ZeroDivisionError" in runs[1]["error"]
    assert runs[2]["tokens_sent"] > 0


@pytest.mark.parametrize(("code", "why"), [("def (", "SyntaxError"), ("x = 1", "defines no subclass")])
def test_a_bad_plugin_gets_a_message(plugin, code, why):
    assert why in run("calls", DEMO, "--plugin", plugin(code), "-s", "ends", exit_code=2).output


def test_a_strategy_loads_from_an_entry_point(installed):
    none, ends = run_json("compare", DEMO, "-s", "none", "-s", "ends")["runs"][1:]
    assert ends["tokens_sent"] < none["tokens_sent"]
    assert "fails to import" in run("calls", DEMO, "-s", "broken", exit_code=2).output


def test_a_reader_loads_from_an_entry_point(installed, tmp_path):
    path = write_lines(tmp_path / "run.jsonl", [{"asked": "Hi", "answered": "Hello"}] * 2 + [{"asked": "And?"}])
    stats = run_json("stats", path)
    assert (stats["format"], stats["turns"], stats["calls"]) == ("my-agent", 2, 2)
    assert stats["problems"] == [{"line": 3, "message": "the field 'answered' is missing"}]


def test_strategies_are_listed_with_their_help_and_need_no_file(plugin):
    words = " ".join(run("compare", "--list-strategies", "--plugin", plugin(example("class Ends"))).output.split())
    assert "As shipped, the pruner saves nothing" in words
    assert "keep_recent=3 How many of the newest result messages stay." in words
    assert words.endswith("ends Keeps the first and last lines of each long tool result. lines=10 Kept at each end.")


def test_an_empty_pin_is_refused():
    assert "every block holds" in run("calls", DEMO, "-s", "mask", "--pin", "", exit_code=2).output
