"""Notes that Turnscope 0.1 saved, on files whose blocks today's readers number differently.

0.1 itself wrote the two databases, which are never made again. They have a note on every block with that block's text,
one on every call with its line, and a watch for the file's name. The files have moved since.
"""

import gzip
import shutil
from pathlib import Path

import pytest

import turnscope
from support.data import case, read_bytes
from turnscope.loading.subagents import subagent_log, subagent_rows
from turnscope.userdata import store
from turnscope.userdata.database import database_path

HERE = Path(__file__).parent


def install(database):
    database_path().write_bytes(gzip.decompress((HERE / database).read_bytes()))


@pytest.fixture(autouse=True)
def old_database():
    install("user-v1-notes.sqlite.gz")


def copy_of(name, folder):
    path = folder / Path(name).name
    path.write_bytes(read_bytes(case(name)))
    return path


def logs_of(path):
    return [turnscope.open(path, session=entry.id).log for entry in turnscope.open(path).log.sessions]


def is_right(log, mark):
    return mark.note == (log.text(mark.block) if mark.block else f"line {log.call(mark.call).line}")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("reported/cc-local-command.jsonl", 6),
        ("reported/cc-queue-only.jsonl", 9),
        ("reported/cc-result-before-call.jsonl", 7),
        ("faults/two-codex-sessions.jsonl", 6),
        ("faults/two-pi-sessions.jsonl", 6),
        ("faults/separate-tasks-one-log.jsonl", 37),
        ("faults/two-users-one-log.jsonl", 49),
    ],
)
def test_every_note_lands_on_its_block_or_call(tmp_path, name, count):
    logs = logs_of(copy_of(name, tmp_path))
    marks = [(log, mark) for log in logs for mark in store.marks(log)]
    assert len(marks) == count
    assert [mark for log, mark in marks if mark.detached or not is_right(log, mark)] == []
    assert [watch.text for log in logs for watch in store.watches(log)] == [Path(name).name]


def detached_notes(logs, count):
    marks = [(log, mark) for log in logs for mark in store.marks(log)]
    assert len(marks) == count
    assert [mark for log, mark in marks if not mark.detached and not is_right(log, mark)] == []
    return sorted(mark.note for _, mark in marks if mark.detached)


def test_only_notes_on_a_summarisers_request_are_detached_from_a_call_log(tmp_path):
    install("user-v1-misread.sqlite.gz")
    notes = detached_notes(logs_of(copy_of("reported/messages-side-request.jsonl", tmp_path)), count=46)
    first_words = [note.split()[0] for note in notes]
    assert first_words == ["So", "So", "Summarise", "Summary", "Tidy", "line", "line"]
    assert notes[-2:] == ["line 10", "line 5"]


def test_notes_on_a_subagents_lines_in_a_printed_stream_move_to_the_subagent(tmp_path):
    install("user-v1-misread.sqlite.gz")
    [log] = logs_of(copy_of("reported/cc-stream-json-subagent.jsonl", tmp_path))
    subagent = subagent_log(log, subagent_rows(log)[0])
    assert detached_notes([log, subagent], count=13) == ['["Agent","Read"]']
    assert len(store.marks(subagent)) == 7


def test_a_block_that_is_gone_and_one_that_is_new_do_not_shift_the_notes_between_them(tmp_path):
    install("user-v1-misread.sqlite.gz")
    log = turnscope.open(shutil.copy(HERE / "cc-attachments.jsonl", tmp_path)).log
    marks = [mark for mark in store.marks(log) if mark.block]
    assert [mark.note for mark in marks if mark.detached] == ["skills/painting"]
    attached = [(mark.note.splitlines()[-1], log.text(mark.block)) for mark in marks if not mark.detached]
    texts = ["Paint the shed.", "Which colour?", "Like this one.", "Use oil paint.", "Go on.", "It is green."]
    assert attached == [(text, text) for text in texts]


def test_a_note_on_a_reply_whose_tool_call_is_now_a_block_stays_on_its_prose(tmp_path):
    install("user-v1-misread.sqlite.gz")
    (tmp_path / "ui_messages.json").write_text("[]")
    log = turnscope.open(shutil.copy(HERE / "api_conversation_history.json", tmp_path)).log
    marks = [mark for mark in store.marks(log) if mark.block and not mark.detached]
    assert [log.block(mark.block).kind for mark in marks] == ["user", "assistant", "tool_result", "assistant"]
    assert all(log.text(mark.block) in mark.note for mark in marks)


def test_a_file_that_was_cut_before_the_upgrade_keeps_all_its_notes(tmp_path):
    path = copy_of("reported/cc-queue-only.jsonl", tmp_path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    log = turnscope.open(path).log
    marks = store.marks(log)
    assert len(marks) == 9
    assert 0 < sum(mark.detached for mark in marks) < 5
    assert all(is_right(log, mark) for mark in marks if not mark.detached)
