"""Whatever is found in the cache, loading it reads data only, and touches nothing outside the cache."""

import os
import pickle
import shutil
import sqlite3
import stat
import sys
from array import array
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import msgpack

import turnscope
from support.coding_session import claude_session
from support.stored_sessions import write_with_subagent
from support.terminal import run, run_json
from turnscope.facts.files import files_by_call
from turnscope.facts.uses import facts_of
from turnscope.loading import checkpoint
from turnscope.model.log import Call, Info
from turnscope.sources.base import Problem
from turnscope.store import index, index_file, object_state, plain_data
from turnscope.store.folders import cache_folder, cache_path
from turnscope.store.packed import Packed
from turnscope.store.plain_data import NotPlainError
from turnscope_assets import DEMO

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and links")


@pytest.fixture(autouse=True)
def with_forged_checksums(monkeypatch):
    """Whoever plants a file can make its checksums fit."""
    monkeypatch.setattr(index_file, "is_intact", lambda data, checksum: True)


class MakesFolder:
    """An ordinary pickle of this makes a folder when it is loaded."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def plant(file, table, content, where="1"):
    with closing(sqlite3.connect(file)) as database, database:
        assert database.execute(f"update {table} set data = ? where {where}", (content,)).rowcount


def with_state(value_bytes, state):
    """A stream that loads a value and then tries to set its attributes. Protocol 2 has no frames to keep whole."""
    return value_bytes[:-1] + pickle.dumps(state, 2)[2:-1] + pickle.BUILD + pickle.STOP


@pytest.mark.parametrize(
    ("table", "where"),
    [("pages", "1"), ("named", "name = 'key'"), ("named", "name = 'sessions'"), ("named", "name like 'log %'")],
)
def test_planted_code_does_not_run_and_the_answer_is_right(table, where, tmp_path):
    expected = run_json("context", DEMO, "--call", 20)
    plant(turnscope.open(DEMO).log.index.path, table, pickle.dumps(MakesFolder(tmp_path / "ran")), where)
    assert run_json("context", DEMO, "--call", 20) == expected
    assert not (tmp_path / "ran").exists()


def test_code_planted_among_packed_rows_does_not_run(tmp_path, monkeypatch):
    expected = run_json("calls", DEMO)
    log = turnscope.open(DEMO).log
    with monkeypatch.context() as patch:
        patch.setattr(msgpack, "encode", lambda rows: pickle.dumps(MakesFolder(tmp_path / "ran")))
        calls = pickle.loads(pickle.dumps(Packed(Call, list(log.calls))))
    log.index.save(f"log {log.session_id}", replace(log, calls=calls))
    assert run_json("calls", DEMO) == expected
    assert not (tmp_path / "ran").exists()


def test_a_kept_value_that_cannot_be_loaded_is_computed_again(tmp_path):
    log = turnscope.open(DEMO).log
    name = repr((log.key, "answer"))
    log.index.save(name, 1)
    plant(log.index.path, "named", pickle.dumps(MakesFolder(tmp_path / "ran")), "name like '%answer%'")
    assert log.derived("answer", lambda: 42, keep=True) == 42
    assert log.index.load(name) == 42
    assert not (tmp_path / "ran").exists()


def test_a_value_that_is_not_plain_data_is_simply_not_kept():
    log = turnscope.open(DEMO).log
    assert log.derived("function", lambda: len, keep=True) is len
    assert log.index.exists


def test_what_turnscope_keeps_is_plain_data(tmp_path):
    path, _, _ = write_with_subagent(tmp_path)
    for session in (turnscope.open(DEMO), turnscope.open(path)):
        log = session.log
        session.bill()
        session.input_cost()
        facts_of(log)
        files_by_call(log)
        for name in ("facts", "files", "prices", "bill usage", "bill links"):
            assert log.index.load(repr((log.key, name))) is not None, name


def test_plain_data_comes_back_equal():
    value = [
        {1: {2, 3}},
        b"x",
        "\ud800",
        array("q", [4]),
        Counter("aab"),
        Problem(1, "a"),
        Info(title="t"),
        np.int64(7),
    ]
    loaded = plain_data.loads(plain_data.dumps(value))
    assert loaded == value
    assert [type(item) for item in loaded] == [type(item) for item in value]
    table = np.arange(6.0).reshape(2, 3).T
    assert np.array_equal(plain_data.loads(plain_data.dumps(table)), table)


@pytest.mark.parametrize(
    "name", ["os:system", "turnscope.store.index:os", "turnscope.store.index_file:IndexFile", "pathlib:Path"]
)
def test_only_data_classes_can_be_named(name):
    with pytest.raises(NotPlainError):
        plain_data.data_class(name)


@pytest.mark.parametrize(
    "name",
    [
        "os:system",
        "turnscope.agents.claude_code.subagent_files:Path",
        "turnscope.simulation.chat_model:ChatModel",
        "turnscope.store.index_file:IndexFile",
        "turnscope.readers.emitter:EarlierEvent",
    ],
)
def test_a_checkpoint_can_name_only_what_reads_a_recording(name):
    with pytest.raises(NotPlainError):
        object_state.state_class(name)


def test_code_planted_as_a_checkpoint_does_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "BYTES_BETWEEN", 1)
    path = claude_session(tmp_path / "s.jsonl", calls=3)
    file = turnscope.open(path).log.index.path
    plant(file, "named", pickle.dumps(MakesFolder(tmp_path / "ran")), "name like '%checkpoint%'")
    claude_session(path, calls=4)
    assert len(run_json("calls", path)) == 4
    assert not (tmp_path / "ran").exists()


def test_a_kept_value_cannot_name_a_path_outside_the_recording_s_folder(tmp_path):
    (tmp_path / "project").mkdir()
    file = turnscope.open(shutil.copy(DEMO, tmp_path / "project")).log.index
    inside = tmp_path / "project" / "agent-1.jsonl"
    for path, loaded in ((inside, inside), (tmp_path / "secret", None), (tmp_path / "project/../secret", None)):
        file.save("path", path)
        assert file.load("path") == loaded


def test_a_stream_cannot_point_a_loaded_path_or_the_index_elsewhere(tmp_path):
    file = turnscope.open(DEMO).log.index
    own_path = file.path
    for value in (file, Path(DEMO)):
        with pytest.raises(NotPlainError, match="no state to load"):
            plain_data.loads(with_state(plain_data.dumps(value, file), {"path": "other"}), file, lambda path: True)
    assert file.path == own_path


@posix
@pytest.mark.parametrize("link", ["index", "index/0123", "index/library.sqlite", "replies"])
def test_links_in_the_cache_are_not_followed(link, tmp_path):
    (tmp_path / "mine" / "inner").mkdir(parents=True)
    files = [tmp_path / "mine" / name for name in ("notes.sqlite", "library.sqlite", "inner/notes.sqlite")]
    for file in files:
        file.touch()
    cache_folder(*link.split("/")[:-1])
    cache_path(link).symlink_to(files[0] if link.endswith(".sqlite") else tmp_path / "mine")
    run("list", DEMO.parent)
    run("calls", DEMO)
    run("index", "clear")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == dict.fromkeys(files, b"")


@posix
def test_a_cache_that_others_can_write_to_is_tightened(tmp_path):
    recording_folder = turnscope.open(DEMO).log.index.path.parent
    folders = [cache_path(), index.folder_path(), recording_folder, cache_folder("replies")]
    cache_path("replies", "abc").symlink_to(tmp_path)
    for folder in folders:
        folder.chmod(0o777)
    turnscope.open(DEMO)
    assert list(cache_folder("replies").iterdir()) == []
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700] * 4
