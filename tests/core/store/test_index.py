import os
import pickle
import shutil
import stat
import sys

import pytest

import turnscope
from support.terminal import run_json
from turnscope.loading.reading import Reading
from turnscope.store import index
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
