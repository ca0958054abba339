"""Sharing and exporting from the window."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox, QLineEdit

from support import ui
from support.planted import PASSWORD, leaks, planted_recording, token
from support.terminal import run


@pytest.fixture
def planted(window, tmp_path):
    path = planted_recording(tmp_path)
    run("note", path, f"I revoked {token('note')}", "--call", 1)
    ui.open_recording(window, path)
    return path


def save(dialog, path, button):
    ui.type_text(ui.find(dialog, "File", QLineEdit), str(path))
    ui.click(dialog, button)
    return path.read_text(encoding="utf-8")


def previewed(dialog):
    return {row[0]: row[2] for row in ui.rows(ui.find(dialog, "What is masked"))}


def test_the_preview_shows_what_the_page_masks_and_takes_more_words(window, planted, tmp_path, qtbot):
    ui.click(window, "Share…")
    dialog = ui.dialog("^Share")
    assert previewed(dialog)[PASSWORD] == "[password-1]"
    ui.type_text(ui.find(dialog, "Also mask", QLineEdit), "acme, finished")
    qtbot.waitUntil(lambda: "finished" in previewed(dialog))
    placeholder = previewed(dialog)[token("note")]

    page = save(dialog, tmp_path / "out.html", "Save the page")
    assert leaks(page) == []
    assert f"I revoked {placeholder}" in page
    assert page == run("share", planted, "--mask-word", "acme", "--mask-word", "finished").stdout


def test_one_finding_can_be_shared(window, planted, tmp_path):
    ui.click(window, "Share…")
    dialog = ui.dialog("^Share")
    ui.click(dialog, "One finding")
    assert save(dialog, tmp_path / "out.html", "Save the page") == run("share", planted, "--finding", 1).stdout


@pytest.mark.parametrize("masks", [True, False])
def test_markdown_is_masked_until_the_user_turns_that_off(window, planted, tmp_path, masks):
    ui.press(window, "Ctrl+Shift+E")
    dialog = ui.dialog("^Export the transcript")
    if not masks:
        ui.click_at(ui.find(dialog, "Mask secrets", QCheckBox), QPoint(6, 8))
        assert "The file may hold" in ui.text_of(dialog)
    assert (leaks(save(dialog, tmp_path / "out.md", "Export")) == []) is masks


def test_exported_messages_are_exact_and_say_what_they_hold(window, planted, tmp_path):
    ui.press(window, "Ctrl+E")
    dialog = ui.dialog("^Export the context")
    assert ui.find(dialog, "File", QLineEdit).text().endswith("-anthropic.json")  # The model is Claude.
    assert leaks(save(dialog, tmp_path / "out.json", "Export"))
    ui.dismiss(r"not masked, and holds \d+ secrets")
