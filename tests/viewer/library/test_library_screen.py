"""The Library screen, as a user meets it."""

import os
import sys

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QMessageBox

from support import ui
from support.scripted import Script
from turnscope.library import entries, scan
from turnscope.store import index
from turnscope.store.folders import data_folder
from turnscope.userdata import store
from turnscope_assets import AX_SAMPLE, DEMO

HOSTILE = '<img src="file:///none.png"><b>bold</b> ![x](file:///none.png) \x1b[31mred\x1b[0m &amp; \u202e'


def write(path, title, *results, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    script = Script()
    script.ask(title)
    for result in results:
        script.use("read", {"path": "a.txt"}, result)
    script.save(path)
    os.utime(path, (1.7e9 - age * 86400,) * 2)
    return path


@pytest.fixture
def folder(home):
    folder = home / ".claude" / "projects"
    write(folder / "a" / "new.jsonl", "beta: fix the parser", "nothing", "the code is NL-7731-QX", "more")
    write(folder / "b" / "old.jsonl", "Alpha: write the docs", "the code is lost", age=3)
    write(home / ".codex" / "sessions" / "private.jsonl", "Not ticked", "the code is private")
    return folder


@pytest.fixture
def reads(monkeypatch):
    """The name of each file that a scan opens."""
    names = []
    read_entry = entries.read_entry

    def noting(unit, setup):
        names.append(os.path.basename(os.fsdecode(unit.path)))
        return read_entry(unit, setup)

    monkeypatch.setattr(entries, "read_entry", noting)
    return names


def library(window):
    ui.menu(window, "View/Library")
    return window.page


def tick(screen, name):
    box = ui.find(screen, f"Read {name}", QCheckBox)
    ui.click_at(box, QPoint(7, box.height() // 2))


@pytest.fixture
def screen(window, folder):
    store.add_folder(folder)
    return library(window)


def titles(screen):
    return [cells[0].split(":")[0] for cells in ui.rows(screen.recordings.table)]


def sort_by(screen, title):
    header = screen.recordings.table.horizontalHeader()
    section = [column.title for column in screen.recordings.model.columns].index(title)
    ui.click_at(header.viewport(), QPoint(header.sectionViewportPosition(section) + 30, 8))


def search(screen, text):
    screen.hits.field.setText(text)
    ui.settle(0.15)
    return [cells[0] for cells in ui.rows(screen.hits.table)]


def rescan(screen):
    ui.click(screen, "Look for new and changed files")


def clear_index(screen, answer):
    QTimer.singleShot(0, lambda: ui.find(ui.dialog("Delete the index"), f"&?{answer}").click())
    ui.click(screen, "Clear the index")


def test_nothing_is_read_until_it_is_ticked(window, folder, reads):
    ui.click(window, "Browse the library")
    screen = window.page
    assert "Found on this computer: Claude Code, Codex." in ui.text_of(screen)
    ui.click(screen, next(line for line in ui.text_of(screen).splitlines() if line.endswith("folders not found")))
    assert [ui.find(screen, f"Read {name}").isEnabled() for name in ("pi", "cortex", "Axle")] == [False] * 3
    assert (search(screen, "code"), reads) == ([], [])
    search(screen, "")
    tick(screen, "Claude Code")
    assert (titles(screen), sorted(reads)) == (["beta", "Alpha"], ["new.jsonl", "old.jsonl"])
    assert "private" not in "".join(search(screen, "code"))
    tick(screen, "Claude Code")
    assert "All your recordings in one place" in ui.text_of(screen)
    assert store.folders() == scan.known_rows([folder]) == []


def test_the_welcome_reads_what_it_found(window, folder):
    screen = library(window)
    ui.click(screen, "Read these folders")
    assert sorted(titles(screen)) == ["Alpha", "Not ticked", "beta"]


def test_an_added_folder_and_the_order_outlast_a_restart(make_window, tmp_path, reads):
    write(tmp_path / "runs" / "1.jsonl", "b")
    write(tmp_path / "runs" / "2.jsonl", "a", age=1)
    window = make_window()
    ui.menu(window, "File/Add a folder to the library")
    dialog = ui.dialog("Add a folder")
    dialog.setDirectory(str(tmp_path / "runs"))
    dialog.accept()
    ui.settle()
    sort_by(window.page, "Title")
    window.close()
    screen = library(make_window())
    assert (titles(screen), len(reads)) == (["a", "b"], 2)
    tick(screen, "runs")
    tick(screen, "runs")
    assert titles(screen) == ["a", "b"]


def test_sorting_and_filtering(screen):
    sort_by(screen, "Title")
    assert titles(screen) == ["Alpha", "beta"]
    sort_by(screen, "Calls")
    assert titles(screen) == ["beta", "Alpha"]
    sort_by(screen, "Calls")
    assert titles(screen) == ["Alpha", "beta"]
    ui.click(screen, "Reverse")
    assert titles(screen) == ["beta", "Alpha"]
    ui.type_text(ui.find(screen, "Filter"), "DOCS alp")
    assert titles(screen) == ["Alpha"]
    assert "1 of 2 recordings" in ui.text_of(screen)
    ui.press(screen.window(), "Down", "Return")
    assert screen.window().document.origin.path.name == "old.jsonl"


def test_unknown_is_not_zero_and_sorts_last(screen, folder):
    script = Script()
    script.user([{"id": "p", "type": "text", "text": "No call"}])
    script.save(folder / "silent.jsonl")
    (folder / "ax.jsonl").write_bytes(AX_SAMPLE.read_bytes())
    rescan(screen)
    for _ in range(2):
        sort_by(screen, "Peak")
        *tokens, chars, silent = ui.rows(screen.recordings.table)
        assert [cells[5][0] for cells in tokens] == ["~", "~"]
        assert chars[5].endswith("chars")
        assert silent[4:] == ["0", "unknown", "0", "unknown"]


def test_coming_back_reads_only_what_changed_and_keeps_the_selection(window, screen, folder, reads):
    ui.click_row(screen.recordings.table, "Alpha", double=True)
    write(folder / "newest.jsonl", "gamma", age=-1)
    (folder / "a" / "new.jsonl").rename(folder / "a" / "new.txt")
    write(folder / "second.jsonl", "delta", age=1)
    library(window)
    assert (titles(screen), sorted(reads)) == (["gamma", "delta", "Alpha"], ["newest.jsonl", "second.jsonl"])
    assert screen.recordings.table.currentIndex().row() == 2


def test_a_scan_fills_the_table_as_it_goes_and_can_be_cancelled(window, folder, reads, monkeypatch):
    monkeypatch.setattr(scan, "BATCH_FILES", 1)
    screen = library(window)
    seen = []

    def cancel_at_the_first_row():
        if screen.shelf.rows and not seen:
            seen.append(ui.text_of(screen))
            ui.find(screen, "Cancel reading").click()

    monkeypatch.setattr("turnscope.jobs.PROGRESS_INTERVAL", 0)
    screen.shelf.progressed.connect(cancel_at_the_first_row)
    tick(screen, "Claude Code")
    assert "Reading new and changed files" in seen[0]
    assert titles(screen) == ["beta"]
    assert "Reading was cancelled" in ui.text_of(screen)
    ui.click(screen, "Read the folders")
    assert (titles(screen), reads) == (["beta", "Alpha"], ["new.jsonl", "old.jsonl"])


def test_files_that_were_not_read_are_listed_with_their_cause(screen, folder):
    (folder / "settings.json").write_text('{"theme": "dark"}')
    rescan(screen)
    ui.click(screen, "1 file not read")
    [[name, cause, _]] = ui.rows(ui.find(screen, "Files not read"))
    assert (name, len(titles(screen))) == ("settings.json", 2)
    assert "not a recording" in cause.lower()


def test_a_file_that_failed_for_a_passing_cause_can_be_tried_again(screen, folder, monkeypatch):
    write(folder / "locked.jsonl", "Locked")
    with monkeypatch.context() as patch:
        patch.setattr(entries, "read_entry", lambda *_: entries.failed(PermissionError("Permission denied")))
        rescan(screen)
    ui.click(screen, "1 file not read")
    assert "Permission denied" in ui.text_of(screen)
    ui.click(screen, "Try again")
    assert "Locked" in titles(screen)


def test_a_hit_opens_the_recording_at_its_block_by_keyboard(window, screen):
    ui.open_recording(window, DEMO, view="diff")
    ui.press(window, "Ctrl+Shift+F")
    ui.type_text(window.focusWidget(), "nl-7731-qx")
    ui.settle(0.15)
    assert "1 block in 1 recording" in ui.text_of(screen)
    ui.press(window, "Down", "Down", "Return")
    document = window.document
    assert (document.origin.path.name, window.view, document.cursor.call) == ("new.jsonl", "replay", 3)
    assert document.log.text(document.cursor.block) == "the code is NL-7731-QX"
    ui.press(window, "Ctrl+Shift+F", "Escape")
    assert screen.recordings.isVisible()


def test_a_busy_recording_hides_no_other_and_gives_more_on_request(screen, folder):
    write(folder / "busy.jsonl", "Busy", *[f"code {number}" for number in range(12)], age=-1)
    rescan(screen)
    lines = search(screen, "code")
    assert (len(lines), lines[6]) == (11, "More in this recording…")
    ui.click_row(screen.hits.table, "More in this")
    assert "14 blocks in 3 recordings" in ui.text_of(screen)
    ui.click_row(screen.hits.table, "is lost")
    assert screen.window().document.origin.path.name == "old.jsonl"


def test_a_dropped_folder_is_shown_and_kept_only_on_request(window, screen, tmp_path):
    write(tmp_path / "runs" / "one.jsonl", "Dropped", "the code is here")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / "runs"))])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, ui.LEFT, ui.PLAIN))
    ui.settle()
    assert (titles(screen), len(search(screen, "code")), len(store.folders())) == (["Dropped"], 2, 1)
    search(screen, "")
    ui.click(screen, "Keep in the library")
    assert sorted(titles(screen)) == ["Alpha", "Dropped", "beta"]


def test_clearing_the_index_asks_first_and_loses_nothing(window, screen, folder):
    document = ui.open_recording(window, folder / "a" / "new.jsonl")
    library(window)
    assert f"{index.size() / 1e6:.1f} MB of a cap of 2,048 MB" in ui.text_of(screen)
    clear_index(screen, "Cancel")
    assert len(titles(screen)) == 2
    clear_index(screen, "Clear")
    assert (index.size(), titles(screen), store.folders()) == (0, [], [folder.resolve()])
    assert len(search(screen, "code")) == 4
    ui.menu(window, "View/Replay")
    assert "the code is NL-7731-QX" in list(document.log.texts)


def test_the_cap_is_said_to_limit_the_search(screen, monkeypatch):
    monkeypatch.setenv("TURNSCOPE_INDEX_MB", "0")
    rescan(screen)
    assert "Search leaves out 2 recordings" in ui.text_of(screen)


def test_a_damaged_user_database_is_named_and_left_alone(window, folder):
    (data_folder() / "user.sqlite").write_bytes(b"\xfe" * 5000)
    screen = library(window)
    assert "user.sqlite" in ui.text_of(screen)
    screen.show_folder(folder)
    ui.settle()
    assert len(titles(screen)) == 2
    assert (data_folder() / "user.sqlite").read_bytes() == b"\xfe" * 5000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_hostile_text_stays_text(window, tmp_path):
    folder = tmp_path / os.fsdecode(b"<img src=x>&a \x1b[31m\xff")
    write(folder / "<b>a\n.jsonl", HOSTILE, f"needle {HOSTILE}")
    (folder / "<h1>bad.json").write_text(HOSTILE)
    store.add_folder(folder)
    screen = library(window)
    screen.show_folder(folder)
    ui.settle()
    ui.click(screen, "1 file not read")
    assert ui.rows(screen.recordings.table)[0][0].startswith('<img src="file:///none.png"><b>bold</b> ![x]')
    window.grab()
    assert "<img src" in search(screen, "needle")[1]
    window.grab()
    for table in (screen.recordings.table, screen.hits.table, screen.skipped.table):
        tip = table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
        assert "<img" not in tip and "<img src=x>" in QTextDocumentFragment.fromHtml(tip).toPlainText()
    assert not {"\x1b", "\u202e"} & set(ui.text_of(screen))
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in screen.findChildren(QLabel) if label.text())
    queries = {'<b>bold</b>"': True, "needle OR nothing": False, "NEAR(": False, "'; drop table files; --": False}
    assert {query: bool(search(screen, query)) for query in queries} == queries
    search(screen, "needle")
    ui.click_row(screen.hits.table, 1)
    assert window.document.ready
    assert not any(isinstance(widget, QMessageBox) for widget in QApplication.topLevelWidgets())


def test_the_chart_makes_room_for_the_files_not_read(window, folder):
    (folder / "a" / "other.json").write_text('{"not": "a recording"}')
    screen = library(window)
    tick(screen, "Claude Code")
    screen.skipped.show()
    assert not screen.chart.isVisible()
    screen.skipped.hide()
    assert screen.chart.isVisible()


def test_with_real_workers(make_window, folder, qtbot):
    screen = library(make_window(processes=True))
    qtbot.waitUntil(lambda: any(box.isVisible() for box in screen.findChildren(QCheckBox)), timeout=60_000)
    tick(screen, "Claude Code")
    screen.hits.field.setText("code")
    qtbot.waitUntil(lambda: "2 blocks in 2 recordings" in ui.text_of(screen), timeout=60_000)
