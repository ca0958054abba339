"""A file with several sessions, in the window."""

import json
from datetime import datetime

from support import data, ui
from turnscope_assets import DEMO

JOINED = data.case("faults/claude-then-pi.jsonl")


def test_each_session_opens_in_a_tab_of_its_own(window):
    newest = ui.open_recording(window, JOINED)
    ui.click(window, "Session 3 of 3 in this file: choose another…")
    chooser = ui.dialog("holds 3 sessions")
    assert [row[3] for row in ui.rows(chooser.table)] == ["1", "1", "3"]
    ui.click_row(chooser.table, 2, double=True)
    ui.settle()
    assert [document.log.info.format for document in window.documents] == ["pi", "claude-code"]

    assert [window.tabs.tabs.tabText(index) for index in (0, 1)] == ["second session", "Start. The code is ZX-4411-QQ."]

    ui.menu(window, "File/Choose a session…")
    chooser = ui.dialog("holds 3 sessions")
    ui.type_text(chooser.filter, "second")
    ui.click(chooser, "Open")
    assert (window.current, len(window.documents)) == (newest, 2)


def test_sessions_are_listed_and_filtered_by_their_dates(window, tmp_path):
    starts = {"early": datetime(2026, 3, 1, 9, 30), "late": datetime(2026, 4, 2, 17, 5), "undated": None}
    records = []
    for name, start in starts.items():
        header = {"type": "session", "version": 3, "id": name, "cwd": "/project"}
        prompt = {"type": "message", "id": "a", "parentId": None, "message": {"role": "user", "content": name}}
        answer = {
            "role": "assistant",
            "content": [{"type": "text", "text": "OK"}],
            "usage": {"input": 9, "output": 2},
        }
        reply = {"type": "message", "id": "b", "parentId": "a", "message": answer}
        if start:
            reply["timestamp"] = start.astimezone().isoformat()
        records += [header, prompt, reply]
    path = tmp_path / "three.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    ui.open_recording(window, path)
    ui.menu(window, "File/Choose a session…")
    chooser = ui.dialog("holds 3 sessions")
    assert [row[2] for row in ui.rows(chooser.table)] == ["unknown", "2026-04-02 17:05", "2026-03-01 09:30"]
    ui.type_text(chooser.filter, "2026-03")
    assert [row[1] for row in ui.rows(chooser.table)] == ["early"]
    ui.click(chooser, "Cancel")


def test_a_file_with_one_session_offers_no_choice(window):
    ui.open_recording(window, DEMO)
    assert "in this file" not in ui.text_of(window)
