"""What any desktop application owes its user."""

import os
import shutil
import time
from multiprocessing import active_children

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QSplitter, QWidget

from support import ui
from turnscope.analysis.compare import DEFAULT_SPECS
from turnscope.errors import StaleIndexError
from turnscope.store.folders import data_folder
from turnscope_assets import DEMO
from turnscope_viewer.app.actions import ACTIONS, MENUS
from turnscope_viewer.app.menus import shortcuts
from turnscope_viewer.widgets.theme import theme


def test_every_action_is_in_a_menu_and_no_shortcut_is_used_twice(window):
    keys = [keys.toString() for action in ACTIONS for keys in shortcuts(action)]
    assert all(keys)
    assert len(keys) == len(set(keys))
    assert {action.menu.partition("/")[0] for action in ACTIONS} <= set(MENUS)
    assert len(window.menus.actions) == len(ACTIONS)


def test_the_palette_runs_a_command(window, demo):
    ui.press(window, "Ctrl+K")
    palette = ui.dialog("Command palette")
    ui.type_text(palette.query, "compaction next")
    assert [cells[0] for cells in ui.rows(palette.table)] == ["Next compaction"]
    ui.press(palette.query, "Return")
    assert demo.cursor.call == demo.recorded.compactions[0].call


def test_the_palette_puts_the_closest_title_first(window, demo):
    ui.press(window, "Ctrl+K")
    palette = ui.dialog("Command palette")
    ui.type_text(palette.query, "comp")
    ui.press(palette.query, "Return")
    assert window.view == "compare"


def test_the_sheet_lists_every_shortcut(window):
    ui.press(window, "F1")
    text = ui.text_of(ui.dialog("Keyboard shortcuts"))
    ui.dismiss("Keyboard shortcuts")
    assert [action.title for action in ACTIONS if action.keys and action.title.rstrip("…") not in text] == []


def test_the_shell_s_controls_have_names(window, demo):
    parts = (window.top_bar, window.tabs, window.status, window.problems, window.start_screen)
    controls = [w for part in parts for w in part.findChildren(QWidget) if w.focusPolicy() & Qt.FocusPolicy.TabFocus]
    named = [w for w in controls if w.accessibleName() or (isinstance(w, QAbstractButton) and w.text())]
    assert len(controls) > 15
    assert [w for w in controls if w not in named and w.isVisible()] == []


def test_theme_and_text_size_change_at_once(window, demo):
    def brightness():
        return window.grab().toImage().pixelColor(2, window.height() // 2).lightness()

    ui.menu(window, "View/Dark theme")
    dark, height = brightness(), window.top_bar.details.sizeHint().height()
    ui.menu(window, "View/Light theme")
    assert dark < 60 < 200 < brightness()
    ui.press(window, "Ctrl+=", "Ctrl+=")
    assert window.top_bar.details.sizeHint().height() > height
    ui.press(window, "Ctrl+0")
    assert window.top_bar.details.sizeHint().height() == height


def test_place_layout_and_look_come_back_after_a_restart(make_window, tmp_path):
    window = make_window()
    place = ui.open_recording(window, shutil.copy(DEMO, tmp_path), call=40, block=7, spec="none").cursor
    divider = window.page.findChild(QSplitter)
    divider.moveSplitter(400, 1)
    sizes = divider.sizes()
    ui.menu(window, "View/Light theme")
    window.close()
    theme.apply("dark")
    window = make_window()
    window.reopen()
    ui.settle()
    assert window.document.cursor == place
    assert window.document.timeline.simulated
    assert window.page.findChild(QSplitter).sizes() == sizes
    assert not theme.dark


def test_damaged_settings_are_passed_over(make_window):
    (data_folder() / "window.ini").write_text('[General]\nzoom=9.5\ntheme=[\nrecent=[1]\nplaces=3\nopen="[{}]"\n')
    window = make_window()
    window.reopen()
    assert (theme.zoom, theme.mode, window.page) == (1.0, "system", window.start_screen)


def test_an_unexpected_error_shows_details_to_copy(window, demo):
    demo.jobs.run("test", int, "<b>not a number")
    ui.settle()
    ui.click(ui.dialog("Something went wrong"), "Copy details")
    assert "Traceback" in QApplication.clipboard().text()
    ui.dismiss("<b>not a number")
    ui.press(window, "Right")
    assert demo.cursor.call == 2


def test_a_lost_index_is_rebuilt_without_a_dialog(window, demo):
    demo.go(call=30)
    key = demo.log.key
    demo.log.index.delete()
    window.report(StaleIndexError("gone"))
    ui.settle()
    assert demo.log.key != key
    assert demo.cursor.call == 30


def test_a_new_request_replaces_the_old(window):
    results = []
    for number in (-1, -2):
        window.jobs.run("key", abs, number, on_done=results.append)
    ui.settle()
    assert results == [2]


def test_a_worker_that_dies_gives_a_message_and_closing_ends_the_rest(make_window, qtbot):
    others = set(active_children())
    window = make_window(processes=True)
    window.jobs.run("dies", os._exit, 3)
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None, timeout=30_000)
    ui.dismiss("worker process")
    document = window.open(DEMO)
    qtbot.waitUntil(lambda: document.ready, timeout=30_000)
    window.jobs.run("sleeps", time.sleep, 600)
    assert set(active_children()) - others
    window.close()
    assert not set(active_children()) - others


def test_a_new_screen_arrives_in_steps_and_gives_way_to_what_the_user_does_meanwhile(make_window, qtbot):
    window = make_window(processes=True)
    document = window.open(DEMO)
    document.go(view="replay")
    qtbot.waitUntil(lambda: document.complete and not window.arrival.under_way, timeout=30_000)
    replay = window.page
    window.menus.trigger(window.menus.find("Diff"))
    assert window.page is replay
    window.menus.trigger(window.menus.find("Compare"))
    qtbot.waitUntil(lambda: not window.arrival.under_way)
    assert window.page.board.specs == list(DEFAULT_SPECS)
    window.menus.trigger(window.menus.find("Replay"))
    assert window.page is replay
    window.menus.trigger(window.menus.find("Diff"))
    window.close_document(document)
    qtbot.waitUntil(lambda: not window.arrival.under_way)
    assert window.page is window.start_screen
    assert window.updatesEnabled()


def test_the_chart_leaves_no_trail_of_its_cursor(window, demo):
    for call in (5, 60, 61, 30):
        demo.go(call=call)
        ui.settle()
    chart = window.page.budget.chart
    area = QRect(chart.mapTo(window, QPoint()), chart.size())
    on_screen = window.screen().grabWindow(window.winId()).copy(area).toImage()
    assert on_screen.convertToFormat(QImage.Format.Format_RGB32) == window.grab(area).toImage()
