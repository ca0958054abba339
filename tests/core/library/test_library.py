import os
import random
import subprocess
import sys
from itertools import pairwise

import pytest

import turnscope
from support import claude
from support.data import write_lines
from support.scripted import Script
from support.terminal import run, run_json
from turnscope import jobs
from turnscope.library import scan as scanning
from turnscope.library.scan import scan
from turnscope.library.search import search
from turnscope.store import index
from turnscope.userdata import store
from turnscope_assets import DEMO


def write(path, text, age=0):
    script = Script()
    script.ask(f"Title of {path.stem}")
    script.use("write", {"text": f"first\n{text}"}, "ok")
    script.save(path)
    os.utime(path, (1.7e9 - age * 3600,) * 2)
    return path


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "recordings"
    (folder / "deep").mkdir(parents=True)
    write(folder / "new.jsonl", 'quote NL-7731-QX AND "more" 日本語のテキスト')
    write(folder / "deep" / "old.jsonl", "the quote is lost", age=5)
    (folder / "bad.json").write_bytes(b"\0\1\2")
    store.add_folder(folder)
    return folder


def test_only_chosen_folders_are_read(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "sessions").mkdir()
    write(tmp_path / "sessions" / "a.jsonl", "text")
    assert [f["agent"] for f in run_json("folders")["folders"] if f["exists"]] == ["Codex"]
    assert run_json("list")["recordings"] == []
    run("folders", "add", "codex")
    assert [(row["title"], row["calls"]) for row in run_json("list")["recordings"]] == [("Title of a", 2)]
    assert "Title of a" in run("list", "--sort", "cost").stdout
    run("folders", "remove", "codex")
    assert run_json("search", "text")["hits"] == []


@pytest.mark.parametrize("workers", [False, True])
def test_a_scan_publishes_rows_and_rereads_only_changes(folder, monkeypatch, workers):
    if workers:
        monkeypatch.setattr(scanning, "BATCH_FILES", 1)
        monkeypatch.setattr(scanning, "WORTH_WORKERS", 2)
    published, done, runner = [], [], jobs.Runner(inline=True)
    runner.submit(scan, on_partial=published.extend, on_done=done.append, on_error=done.append)
    runner.poll()
    assert sorted(published) == sorted(done[0].rows)
    assert [row.title for row in done[0].rows] == ["Title of new", "Title of old"]
    assert [item.path for item in done[0].skipped] == [str(folder / "bad.json")]
    assert scan().read == 0
    write(folder / "new.jsonl", "replaced")
    (folder / "deep" / "old.jsonl").unlink()
    assert (scan().read, len(search("replaced").hits), search("quote").hits) == (1, 1, [])


def test_a_hit_names_its_file_block_and_call(folder):
    [hit] = run_json("search", "nl-7731-qx")["hits"]
    log = turnscope.open(hit["path"]).log
    assert "NL-7731-QX" in log.text(hit["block"]) and "NL-7731-QX" in hit["snippet"]
    assert hit["call"] == log.block(hit["block"]).entered
    assert [hit.title for hit in search("quote").hits] == ["Title of new", "Title of old"]
    assert search("quote", limit=1).more
    assert [search(text).hits[0].snippet[1] for text in ("本語", "quo", "lost quote")] == ["本語", "quo", "lost"]


def test_a_recording_with_many_hits_hides_no_other(folder):
    script = Script()
    for number in range(9):
        script.ask(f"quote {number}")
    busy = str(script.save(folder / "busy.jsonl"))
    found = search("quote", limit=5, each=2)
    assert [hit.path == busy for hit in found.hits] == [True, True, False, False]
    assert (found.crowded, found.more) == ({(busy, None)}, False)
    found = search("quote", each=2, extra={(busy, None): 7})
    assert (len(found.hits), found.crowded) == (11, set())


def test_the_curve_keeps_the_peak_and_the_falls(tmp_path):
    (tmp_path / "demo.jsonl").write_bytes(DEMO.read_bytes())
    [row] = run_json("list", tmp_path)["recordings"]
    assert (len(row["curve"]), max(row["curve"])) == (40, 255)
    assert sum(after < before * 0.8 for before, after in pairwise(row["curve"])) == row["compactions"] == 2


def test_query_text_is_never_syntax(folder):
    expected = {
        '"more': 1,
        "quote AND": 1,
        "quote OR lost": 0,
        "NEAR(quote": 0,
        "-lost": 1,
        "*": 0,
        "a\0\ud800": 0,
        "": 0,
    }
    assert {text: len(search(text).hits) for text in expected} == expected


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_index_is_rebuilt(folder, kept):
    scan()
    data = index.library_path().read_bytes()
    index.library_path().write_bytes(data[:kept] + b"\xfe" * (len(data) - kept))
    assert len(search("quote").hits) == 2


def test_the_cap_keeps_the_newest_searchable_and_says_so(folder, monkeypatch):
    monkeypatch.setenv("TURNSCOPE_INDEX_MB", "1")
    for age in range(12):
        noise = random.Random(age).randbytes(30_000).hex(" ", 4)
        write(folder / f"big{age}.jsonl", f"marker {noise}", age=30 - age)
        found = scan()
        assert index.size() <= index.cap()
    assert len(found.rows) == 14 and "TURNSCOPE_INDEX_MB" in found.warning
    assert search("marker").hits[0].title == "Title of big11"
    assert "leaves out" in run("search", "marker").stderr
    assert scan().read == 0
    monkeypatch.delenv("TURNSCOPE_INDEX_MB")
    assert (scan().warning, len(search("marker").hits)) == ("", 12)
    run("index", "clear")
    assert run_json("index")["bytes"] == 0


def test_a_search_with_nothing_changed_imports_nothing_heavy(folder):
    scan()
    code = (
        "import sys; from turnscope_viewer.cli import cli; cli(['search', 'quote'], standalone_mode=False);"
        "assert not {'numpy', 'pydantic', 'sqlite_utils', 'rich'} & set(sys.modules)"
    )
    assert b"2 hits" in subprocess.check_output([sys.executable, "-c", code])


def test_the_text_of_a_subagent_inside_its_parent_is_found_at_its_tool_call(tmp_path):
    main = claude.Script()
    main.user("Look into it.")
    main.reply(claude.tool("t1", "Task", prompt="Find the cause."))
    inner = claude.Script(prefix="s", sidechain=True)
    inner.user("Find the cause.")
    inner.reply(claude.tool("t2", command="make"))
    inner.result("t2", "undefined symbol zebra_stripes")
    main.lines += inner.lines
    main.result("t1", "A symbol is missing.")
    main.reply("Found it.")
    write_lines(tmp_path / "s.jsonl", main.lines)
    [hit] = search("zebra stripes", [tmp_path]).hits
    assert (hit.block, hit.kind, hit.snippet[1]) == (2, "tool_call", "zebra_stripes")
