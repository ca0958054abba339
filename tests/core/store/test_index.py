import os
import pickle
import shutil
import stat
import subprocess
import sys

import pytest

import turnscope
from support import data
from support.stored_sessions import SessionDatabase, install_readers, write_with_subagent
from support.terminal import run, run_json
from turnscope.loading.reading import Reading
from turnscope.store import index
from turnscope.store.folders import cache_folder, cache_path
from turnscope_assets import DEMO


def test_a_second_opening_does_not_read_the_file(monkeypatch):
    first = turnscope.open(DEMO)
    monkeypatch.setattr(Reading, "advance", None)
    second = turnscope.open(DEMO)
    assert list(second.log.texts) == list(first.log.texts)
    assert second.transcript().dump() == first.transcript().dump()


def test_a_changed_file_is_read_again(tmp_path):
    path = shutil.copy(DEMO, tmp_path / "s.jsonl")
    assert run_json("stats", path)["calls"] == turnscope.open(path).stats()["calls"] == 70
    path.write_bytes(b"".join(DEMO.read_bytes().splitlines(keepends=True)[:100]))
    assert run_json("stats", path)["calls"] == turnscope.open(path).stats()["calls"] < 70


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_damaged_index_is_rebuilt(share):
    expected = run_json("context", DEMO, "--call", 20)
    path = turnscope.open(DEMO).log.index.path
    with path.open("r+b") as file:
        file.seek(int(share * path.stat().st_size))
        file.write(b"\xff" * 20_000)
    assert run_json("context", DEMO, "--call", 20) == expected


def test_a_cache_folder_that_cannot_be_made_is_done_without(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert run_json("stats", DEMO)["calls"] == len(run_json("calls", DEMO)) == 70


def test_the_cap_removes_the_least_recently_used(monkeypatch, tmp_path):
    monkeypatch.setenv("TURNSCOPE_INDEX_MB", "1")
    sessions = [turnscope.open(shutil.copy(DEMO, tmp_path / f"{n}.jsonl")) for n in range(5)]
    assert 0 < index.size() <= 1_000_000
    assert sessions[-1].log.index.path.exists()


def test_another_process_may_delete_a_folder_while_the_index_is_listed(monkeypatch, tmp_path):
    doomed = turnscope.open(shutil.copy(DEMO, tmp_path)).log.index.path.parent
    scandir = os.scandir

    def racing(path):
        if str(path) == str(doomed):
            doomed.rename(tmp_path / "gone")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", racing)
    assert turnscope.open(DEMO).stats()["calls"] == 70
    assert not doomed.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_only_the_owner_can_read_it():
    path = turnscope.open(DEMO).log.index.path
    assert [stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (path, path.parents[2])] == [0, 0]


def test_a_timeline_crosses_between_processes():
    timeline = turnscope.open(DEMO).simulate("window(blocks=5)")
    copy = pickle.loads(pickle.dumps(timeline))
    assert [(entry, copy.at(40).text(entry)) for entry in copy.at(40)] == [
        (entry, timeline.at(40).text(entry)) for entry in timeline.at(40)
    ]


def index_files():
    return list(index.folder_path().glob("*/*.sqlite"))


def cache_bytes():
    return b"".join(path.read_bytes() for path in cache_path().rglob("*") if path.is_file())


def test_a_growing_file_has_one_index_whichever_commands_read_it(tmp_path):
    lines = DEMO.read_bytes().splitlines(keepends=True)
    path = tmp_path / "s.jsonl"
    for end in range(400, 1000, 150):
        path.write_bytes(b"".join(lines[:end]))
        calls = run_json("stats", path)["calls"]
        assert len(index_files()) == 1
        assert len(run_json("calls", path)) == run_json("stats", path)["calls"] == calls
        assert len(index_files()) == 1


def test_the_totals_come_again_without_reading_and_leave_the_log_in_place(monkeypatch):
    figures = run_json("stats", DEMO)
    with monkeypatch.context() as patch:
        patch.setattr(Reading, "advance", None)
        assert run_json("stats", DEMO) == figures
    file = turnscope.open(DEMO).log.index.path
    monkeypatch.setattr(Reading, "advance", None)
    assert run_json("stats", DEMO) == figures
    assert turnscope.open(DEMO).log.index.path == file


def test_the_sessions_of_a_json_file_share_one_index():
    path = data.case("faults/two-pi-sessions.jsonl")
    for session in (1, 2):
        turnscope.open(path, session=session)
        run_json("stats", path, "--session", session)
    assert len(index_files()) == 1


def test_each_session_of_a_database_has_one_index(tmp_path, monkeypatch):
    install_readers(monkeypatch)
    with SessionDatabase(tmp_path / "agent.db") as database:
        database.add("a", "one")
        untouched = turnscope.open(database.path, session="a").log.index.path
        assert len(run_json("stats", database.path, "--session", "a")["sessions"]) == 1
        for calls in (1, 2, 3):
            database.add("b", "more")
            assert len(turnscope.open(database.path, session="b").log.calls) == calls
        again = turnscope.open(database.path, session="a").log
        assert len(run_json("stats", database.path, "--session", "a")["sessions"]) == 2
    assert (again.index.path, [entry.id for entry in again.sessions]) == (untouched, ["a", "b"])
    assert len(index_files()) == 2


def test_an_open_session_stays_readable_once_its_index_is_cleared():
    expected = list(turnscope.open(DEMO).log.texts)
    session = pickle.loads(pickle.dumps(turnscope.open(DEMO)))
    index.clear()
    assert index.size() == 0
    assert list(session.log.texts) == expected


@pytest.mark.parametrize("command", [("stats", DEMO), ("list", "{folder}"), ("index",)])
def test_the_text_of_a_deleted_recording_leaves_the_cache(command, tmp_path):
    secret = tmp_path / "secret.jsonl"
    secret.write_bytes(DEMO.read_bytes().replace(b" the ", b" zqxwvuniqueword "))
    shutil.copy(DEMO, tmp_path / "other.jsonl")
    run("calls", secret)
    assert run_json("search", "zqxwvuniqueword", tmp_path)["hits"]
    assert b"xwvuniqueword" in index.library_path().read_bytes()
    secret.unlink()
    run(*(str(word).format(folder=tmp_path) for word in command))
    assert b"xwvuniqueword" not in cache_bytes()
    assert b"secret.jsonl" not in cache_bytes()
    assert run_json("search", "the", tmp_path, "--no-scan")["hits"]


def test_clear_removes_the_cached_replies_of_models():
    (cache_folder("replies") / "abc").write_text("a summary of something private")
    run("calls", DEMO)
    run("index", "clear")
    assert cache_bytes() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits")
@pytest.mark.parametrize("room", [0, 60_000, 250_000])
def test_a_full_disk_is_done_without(room):
    """A limit on the size of files makes every write beyond it fail."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    code = f"{limit}; from turnscope_viewer.cli import main; main()"
    done = subprocess.run([sys.executable, "-B", "-c", code, "context", DEMO, "--json"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert index_files() == []
    assert done.stdout.decode() == run("context", DEMO, "--json").stdout


def test_with_no_cache_the_index_commands_say_one_sentence_or_carry_on(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert run_json("index")["bytes"] == 0
    assert "Freed 0.0 MB" in run("index", "clear").output


def test_a_subagent_s_file_that_arrives_after_the_last_line_renews_the_index(tmp_path):
    path, child_path, child = write_with_subagent(tmp_path)
    key = turnscope.open(path).log.key
    child.user("Go on")
    data.write_lines(child_path, child.lines)
    assert turnscope.open(path).log.key == key
    shutil.copy(child_path, child_path.with_name("agent-acompact-1.jsonl"))
    assert turnscope.open(path).log.key != key
