"""Moving the cursor."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import ui
from support.data import write_lines


def test_keys_buttons_and_menus_step_by_call(window, demo):
    ui.press(window, "Right", "Right", "Shift+Right", "Left")
    ui.click(window, "Step forward")
    ui.menu(window, "Go/Step forward")
    assert "Call 14 of 70" in ui.text_of(window.top_bar)
    assert demo.snapshot.call == 14
    ui.press(window, "End", "Right")
    assert "Call 70 of 70" in ui.text_of(window.top_bar)
    ui.press(window, "Home", "Left")
    assert "Call 1 of 70" in ui.text_of(window.top_bar)


def test_stepping_by_turn_visits_every_turn_both_ways(window, demo):
    ui.click(window.top_bar, "Turn")
    seen = [demo.turn]
    for by in (1, -1):
        for _ in range(demo.log.turns - 1):
            demo.step(by)
            seen.append(demo.turn)
    assert seen == [*range(1, demo.log.turns), *range(demo.log.turns, 0, -1)]


def test_stepping_by_event_crosses_into_the_next_call(window, demo):
    demo.go(event=demo.log.call(5).event - 1)
    ui.press(window, "E")
    assert "call 4" in window.top_bar.details.text()
    ui.press(window, "Right")
    assert demo.cursor.call == 5
    assert window.top_bar.position.text().startswith(f"Event {demo.log.call(5).event + 1:,} of")


def test_jumps_to_compactions_can_be_undone_and_redone(window, demo):
    first, second = (compaction.call for compaction in demo.recorded.compactions)
    ui.press(window, "]", "]", "]")
    assert demo.cursor.call == second
    assert "No later compaction" in ui.text_of(window.status)
    ui.press(window, "Alt+Left")
    assert demo.cursor.call == first
    ui.press(window, "Alt+Left", "Alt+Right", "Alt+Right", "[")
    assert demo.cursor.call == first


def test_back_returns_to_the_view_that_was_left(window, demo):
    ui.click(window.top_bar, "Diff")
    assert window.view == "diff"
    ui.press(window, "Alt+Left")
    assert window.view == window.top_bar.views.value == "replay"


def test_the_next_error_is_selected(window, demo):
    ui.press(window, "F8")
    assert demo.log.block(demo.cursor.block).error


def test_play_stops_at_the_end(window, demo, qtbot):
    demo.go(call=68)
    ui.press(window, "Space")
    assert demo.playing
    qtbot.waitUntil(lambda: not demo.playing)
    assert demo.cursor.call == 70


def test_space_and_arrows_work_a_control_that_has_the_focus(window, demo):
    ui.find(window, "Step forward").setFocus()
    ui.press(window, "Space")
    assert (demo.cursor.call, demo.playing) == (2, False)
    window.top_bar.units.buttons["call"].setFocus()
    ui.press(window, "Right")
    assert (demo.cursor.call, demo.unit) == (2, "event")


def test_go_to_call(window, demo):
    ui.press(window, "Ctrl+G")
    dialog = ui.dialog("from 1 to 70")
    ui.type_text(dialog.number, "33")
    ui.click(dialog, "&?OK")
    assert demo.cursor.call == 33


def test_a_drag_on_the_chart_is_one_jump(window, demo):
    chart = ui.find(window, "Budget chart")
    QTest.mousePress(chart, ui.LEFT, ui.PLAIN, ui.point_of(chart, 20))
    assert demo.cursor.call == 20
    QTest.mouseMove(chart, ui.point_of(chart, 31))
    QTest.mouseRelease(chart, ui.LEFT, ui.PLAIN, ui.point_of(chart, 31))
    assert demo.cursor.call == 31
    ui.press(window, "Alt+Left")
    assert demo.cursor.call == 1


def test_the_chart_explains_a_point(window, demo):
    chart, call = ui.find(window, "Budget chart"), demo.recorded.compactions[0].call
    text = ui.hover(chart, ui.point_of(chart, call))
    assert f"Call {call} · {demo.recorded.sizes[call - 1]:,} tokens" in text
    assert "Compaction" in text
    assert "Summary" in text


def test_the_chart_zooms_about_the_mouse_and_follows_the_cursor(window, demo):
    chart = ui.find(window, "Budget chart")
    point = QPointF(ui.point_of(chart, 50))
    none, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(chart, QWheelEvent(point, point, QPoint(), QPoint(0, 720), none, ui.PLAIN, phase, False))
    assert demo.axis.last - demo.axis.first < 20
    assert chart.x_of(50) == pytest.approx(point.x(), abs=3)
    ui.press(window, "Right")
    assert demo.axis.first <= 2 <= demo.axis.last
    ui.click(window, "Show all calls")
    assert (demo.axis.first, demo.axis.last) == (1, 70)


def test_a_recording_with_no_call_can_be_stepped(window, tmp_path):
    turn = {"id": "t", "owner": "user", "status": "complete", "parts": [{"id": "p", "type": "text", "text": "Hello"}]}
    ui.open_recording(window, write_lines(tmp_path / "a.jsonl", [{"type": "turn:user", "turn": turn}]))
    ui.press(window, "Right", "End", "Left", "]", "F8", "T", "Right", "E", "Left", "C", "Home", "+")
    assert "No calls" in ui.text_of(window.top_bar)
    assert "no budget to draw" in ui.text_of(window)
