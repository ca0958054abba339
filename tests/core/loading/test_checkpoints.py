"""A file that has grown is read from a checkpoint in the index, and gives just what reading it whole gives."""

import json
import os
import random
import subprocess
import sys

import pytest

import turnscope
from support import data
from support.coding_session import claude_session
from support.stored_sessions import write_with_subagent
from support.terminal import run_json
from turnscope.following import Follower
from turnscope.loading import checkpoint
from turnscope.loading.session_reading import SessionReading
from turnscope.model.origin import Origin
from turnscope.sizing import tokenizer
from turnscope.store import index

RESUMABLE = {"claude-code", "codex", "pi"}
MADE = [
    path.relative_to(data.CASES).as_posix()
    for folder in ("damaged", "reported", "faults")
    for path in sorted((data.CASES / folder).glob("*.jsonl*"))
]
REAL = [
    "claude-code/long-two-compactions.jsonl",
    "claude-code/long-microcompact.jsonl",
    "codex/rollout-long-0.145.jsonl",
    "pi/before-compaction.jsonl",
]


@pytest.fixture(autouse=True)
def lines_read(monkeypatch):
    """The number of each line that a reader gets. Checkpoints are saved however short the file."""
    monkeypatch.setattr(checkpoint, "BYTES_BETWEEN", 1)
    numbers = []
    read = SessionReading.read

    def noting(self, line, record, size):
        numbers.append(line)
        read(self, line, record, size)

    monkeypatch.setattr(SessionReading, "read", noting)
    return numbers


def everything(session):
    log = session.log
    tables = (log.blocks, log.texts, log.calls, log.changes, log.outline.rows, log.outline.events, log.outline.lines)
    return session.stats(), [list(table) for table in tables], log.compactions, log.side_requests, log.info


def assert_as_if_read_whole(path):
    assert everything(turnscope.open(path)) == everything(turnscope.open(path, index=False))


def grow_in_steps(content, path, lines_read):
    """Cuts fall inside lines too. Gives the first line that the last opening read."""
    chance = random.Random(len(content))
    for size in sorted(chance.sample(range(len(content) // 2, len(content)), 4)):
        path.write_bytes(content[:size])
        try:
            turnscope.open(path)
        except turnscope.RecordingError:
            continue
    path.write_bytes(content)
    lines_read.clear()
    turnscope.open(path)
    first_line = min(lines_read, default=0)
    assert_as_if_read_whole(path)
    return first_line


def test_each_made_up_case_grows_into_what_it_is_read_whole(tmp_path, lines_read):
    resumed = set()
    for number, name in enumerate(MADE):
        path = tmp_path / f"{number}.jsonl"
        path.write_bytes(content := data.read_bytes(data.case(name)))
        try:
            format = turnscope.open(path, index=False).log.info.format
        except turnscope.RecordingError:
            continue
        if format in RESUMABLE and grow_in_steps(content, path, lines_read) > 1:
            resumed.add(format)
    assert resumed == RESUMABLE


@pytest.mark.parametrize("name", REAL)
def test_a_real_recording_grows_into_what_it_is_read_whole(name, tmp_path, lines_read):
    content = data.real(name).read_bytes()
    assert grow_in_steps(content, tmp_path / "s.jsonl", lines_read) > 10


@pytest.fixture
def growing(tmp_path):
    """A file with the first 40 lines of a session, and a function that appends the rest."""
    path = claude_session(tmp_path / "s.jsonl", calls=30, compact_at=(10, 25))
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:40]))

    def append_the_rest():
        with path.open("ab") as file:
            file.writelines(lines[40:])

    return path, append_the_rest


@pytest.mark.parametrize(
    ("first", "second", "first_line"),
    [("calls", "calls", 41), ("calls", "stats", 41), ("stats", "stats", 41), ("stats", "calls", 1)],
)
def test_a_command_goes_on_where_one_that_kept_enough_stopped(first, second, first_line, growing, lines_read):
    path, append_the_rest = growing
    run_json(first, path)
    append_the_rest()
    lines_read.clear()
    answer = run_json(second, path)
    assert min(lines_read) == first_line
    assert len(list(index.folder_path().rglob("*.sqlite"))) == 1
    index.clear()
    assert answer == run_json(second, path)


def test_the_window_and_the_commands_go_on_from_each_other(growing, lines_read):
    path, append_the_rest = growing
    Follower(Origin(path)).refresh()
    append_the_rest()
    lines_read.clear()
    session = Follower(Origin(path)).refresh()
    assert min(lines_read) == 41
    assert everything(session) == everything(turnscope.open(path, index=False))


def test_an_edit_before_the_checkpoint_is_seen(growing, lines_read):
    path, append_the_rest = growing
    turnscope.open(path)
    content = path.read_bytes()
    middle = content.index(b'"content": "', len(content) // 2) + len(b'"content": "')
    path.write_bytes(content[:middle] + b"~" + content[middle + 1 :])
    append_the_rest()
    lines_read.clear()
    assert any(text.startswith("~") for text in turnscope.open(path).log.texts if text)
    assert min(lines_read) == 1


def test_a_file_that_was_cut_short_is_read_again(growing):
    path, _ = growing
    turnscope.open(path)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:20]))
    assert_as_if_read_whole(path)


def test_a_new_file_among_the_subagents_starts_the_reading_again(tmp_path, lines_read):
    path, child_path, _ = write_with_subagent(tmp_path)
    turnscope.open(path)
    child_path.with_name("agent-acompact-1.jsonl").write_bytes(child_path.read_bytes())
    lines_read.clear()
    assert_as_if_read_whole(path)
    assert lines_read.count(1) == 2


def test_many_small_appends_between_two_checkpoints_add_little_to_the_index(tmp_path, monkeypatch):
    path = claude_session(tmp_path / "s.jsonl", calls=200)
    lines = path.read_bytes().splitlines(keepends=True)
    whole_size = turnscope.open(path).log.index.path.stat().st_size
    path.write_bytes(b"".join(lines[:40]))
    turnscope.open(path)
    monkeypatch.setattr(checkpoint, "BYTES_BETWEEN", 10**9)
    for end in range(60, len(lines), 20):
        path.write_bytes(b"".join(lines[:end]))
        turnscope.open(path)
    assert index.size() < 2 * whole_size


def test_only_new_blocks_are_counted(growing, monkeypatch):
    tokenizer.install(data.shared("vocab/o200k_base.tiktoken"))
    path, append_the_rest = growing
    known = len(turnscope.open(path).counts)
    append_the_rest()
    counted = []
    count = tokenizer.count
    monkeypatch.setattr(tokenizer, "count", lambda text: counted.append(text) or count(text))
    session = turnscope.open(path)
    assert len(counted) == len(session.log.blocks) - known
    assert list(session.counts) == [count(text or "") for text in session.log.texts]


@pytest.mark.parametrize("name", ["damaged/compact-boundary.jsonl", "damaged/pi-nested-compaction.jsonl"])
def test_a_repeat_of_a_line_that_another_process_read_is_known(name, tmp_path):
    """Python's own `hash` of a text differs from process to process."""
    path = tmp_path / "s.jsonl"
    content = data.read_bytes(data.case(name))
    short_files_too = "from turnscope.loading import checkpoint; checkpoint.BYTES_BETWEEN = 1"
    code = f"{short_files_too}; from turnscope_viewer.cli import main; main()"
    for seed in (1, 2):
        path.write_bytes(content * seed)
        environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
        output = subprocess.check_output([sys.executable, "-c", code, "stats", path, "--json"], env=environment)
    assert json.loads(output) == turnscope.open(path, index=False).stats()
