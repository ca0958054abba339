"""Findings, the map, notes and export."""

import json
import shutil

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTableView

from support import data, terminal, ui
from turnscope.store.folders import data_folder
from turnscope_assets import DEMO


def test_findings_match_the_terminal_and_lead_to_their_evidence(window):
    path = data.real("claude-code/long-two-compactions.jsonl")
    document = ui.open_recording(window, path)
    ui.press(window, "F")
    table, printed = ui.find(window, "Findings", QTableView), terminal.run_json("findings", path)["findings"]
    assert len(ui.rows(table)) == len(printed) > 2
    ui.click_row(table, 1)
    assert printed[1]["title"] in ui.text_of(window)
    assert document.cursor.call == printed[1]["evidence"][0]["call"]


def test_the_map_explains_a_cell_and_goes_to_it(window, demo):
    ui.press(window, "M")
    chart = ui.find(window, "Map of all blocks")
    ui.click(window, "Zoom the map in")
    assert chart.map.blocks[1] - chart.map.blocks[0] < len(demo.log.blocks) * 0.6
    ui.click(window, "Show the whole map")
    point = QPoint(round(chart.x_of(40)), round(chart.y_of(11)))
    assert "At call 40: summarized" in ui.hover(chart, point)
    ui.click_at(chart, point)
    assert demo.cursor.call == 40 and abs(demo.cursor.block - 11) <= 1


def write_note(window, key, text):
    ui.press(window, key)
    dialog = ui.dialog("^Note on")
    ui.find(dialog, "Note", QPlainTextEdit).setPlainText(text)
    ui.click(dialog, "&?Save")


def test_notes_outlast_a_restart_and_a_cleared_index(make_window, window, demo):
    demo.go(call=27, block=11)
    write_note(window, "Shift+N", "The cap is gone")
    demo.go(call=50, block=0)
    ui.press(window, "B")
    window.close()
    terminal.run("index", "clear")

    again = make_window()
    document = ui.open_recording(again, DEMO, call=1)
    ui.press(again, "Ctrl+B")
    notes = ui.find(again, "Bookmarks and notes", QTableView)
    assert [cells[0].partition(" · ")[0] for cells in ui.rows(notes)] == ["The cap is gone", "Bookmark"]
    ui.press(again, "F2")
    assert document.cursor.block == 11 and "The cap is gone" in ui.find(again, "Your note").text()
    ui.press(again, "F2", "B")
    assert len(ui.rows(notes)) == 1


def test_a_damaged_database_is_left_alone_and_the_note_stays_in_its_dialog(window):
    (database := data_folder() / "user.sqlite").write_bytes(damaged := b"not a database" * 100)
    ui.open_recording(window, DEMO)
    write_note(window, "N", "Do not lose this")
    assert "Do not lose this" in ui.text_of(ui.dialog("user.sqlite"))
    assert database.read_bytes() == damaged
    ui.dismiss("^Note on")


def export(window, key, path, *choices):
    ui.press(window, key)
    dialog = ui.dialog("^Export the")
    for choice in choices:
        ui.click(dialog, choice)
    ui.type_text(ui.find(dialog, "File", QLineEdit), str(path))
    ui.click(dialog, "Export")


@pytest.mark.parametrize("provider", ["OpenAI", "Anthropic"])
def test_the_context_of_a_simulated_call_is_exported_as_in_the_terminal(window, demo, tmp_path, provider):
    demo.go(call=42, spec="mask")
    ui.settle()
    export(window, "Ctrl+E", tmp_path / "out.json", provider)
    ui.dismiss("^Exported")
    printed = terminal.run("export", DEMO, "--as", provider.lower(), "--call", 42, "-s", "mask").stdout
    assert json.loads((tmp_path / "out.json").read_text()) == json.loads(printed)


def test_the_transcript_is_exported_but_never_over_a_recording(window, tmp_path):
    ui.open_recording(window, copy := shutil.copy(DEMO, tmp_path))
    export(window, "Ctrl+Shift+E", copy)
    ui.dismiss("never written to")
    assert (tmp_path / DEMO.name).read_bytes() == DEMO.read_bytes()
    export(window, "Ctrl+Shift+E", tmp_path / "out.md", "Turns")
    assert "Try the August export too." in (tmp_path / "out.md").read_text()
