"""What happened."""

import base64
import json
import os
import time
from itertools import pairwise

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support import data, ui
from support.claude import Script, tool
from turnscope.events.catalogue import AX_EVENTS


def in_sight(window):
    view = window.page.transcript
    return "\n".join(view.rows.text_of(row) for row, _ in view.anchor.in_sight())


def at_the_cursor(window):
    rows = window.page.transcript.rows
    return rows.text_of(rows.focus)


def at_events(window, document, wanted):
    """What the cursor's row says after each event that is wanted."""
    for number, event in enumerate(document.log.outline.events):
        if wanted(event):
            document.go(event=number)
            yield at_the_cursor(window)


def test_stepping_by_event_shows_text_growing_and_a_tool_running(window, demo):
    ui.press(window, "E", "Home")
    seen = []
    for _ in range(40):
        ui.press(window, "Right")
        seen.append(at_the_cursor(window))
    assert any(later.startswith(earlier) and later != earlier for earlier, later in pairwise(seen))
    states = [text for text in seen if text.startswith("list_files")]
    assert "pending" in states[0] and any("running" in text for text in states) and "README.md" in states[-1]
    back = []
    for _ in seen:
        back.append(at_the_cursor(window))
        ui.press(window, "Left")
    assert back == seen[::-1]


@pytest.mark.parametrize(
    ("name", "type", "words"),
    [
        ("annotations-citations", "text:citation", "[1] "),
        ("failures", "action:error", "failed"),
        ("failures", "turn:end", "Turn failed"),
        ("failures", "turn:end", "Turn cancelled"),
        ("subagents", "action:child-event", "Open subagent"),
        ("coding-session", "compaction:complete", "Show diff"),
        ("coding-session", "thinking:delta", "Thinking"),
    ],
)
def test_each_sort_of_part_is_shown(window, name, type, words):
    document = ui.open_recording(window, data.case(f"axle/{name}.jsonl"))
    assert any(words in text for text in at_events(window, document, lambda event: event["type"] == type))


def test_annotations_are_shown(window):
    document = ui.open_recording(window, data.case("axle/annotations-citations.jsonl"))
    events = list(enumerate(document.log.outline.events))
    started = [
        (number, event["annotation"]["label"]) for number, event in events if event["type"] == "annotation:start"
    ]
    window.resize(1500, 3000)
    for number, label in started:
        document.go(event=number)
        assert label in in_sight(window)
    assert started


def test_each_of_ax_s_kinds_is_shown(window):
    seen = {}
    for path in sorted((data.CASES / "ax").glob("*.jsonl*")):
        wanted = {record.get("event", record).get("kind"): line for line, record in enumerate(data.read_lines(path), 1)}
        if not (wanted.keys() & AX_EVENTS.keys()) - seen.keys():
            continue
        document = ui.open_recording(window, path)
        outline = document.log.outline
        for number, row in enumerate(outline.rows):
            kind = data.read_lines(path)[outline.lines[row.event] - 1].get("kind")
            if kind and row.type in ("note", "compaction"):
                document.go(event=row.event)
                seen.setdefault(kind, window.page.transcript.rows.text_of(number))
    assert seen.keys() == AX_EVENTS.keys() and all(seen.values())
    assert all(word in seen["relevance_ranking"].lower() for word in ("shortlist", "suppressed"))


def test_a_selection_is_copied_and_a_click_selects_in_every_pane(window, demo):
    demo.go(call=42)
    view = window.page.transcript
    row, top = next(each for each in view.anchor.in_sight() if "Try the August" in view.rows.text_of(each[0]))
    text = view.rows.layout(row).areas[-1].rect.translated(0, top).toRect()
    start, end = QPoint(text.left() + 1, text.center().y()), QPoint(text.right(), text.center().y())
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=end)
    ui.press(view, "Ctrl+C")
    assert QApplication.clipboard().text() == "Try the August export too."

    ui.click_at(view.viewport(), start)
    blocks = ui.find(window, "Blocks in the context")
    assert "Try the August" in ui.rows(blocks)[blocks.currentIndex().row()][0]
    assert ui.find(window, "Block text").text() == "Try the August export too."


def test_an_edit_shows_as_a_diff_and_an_image_as_an_image(window, tmp_path):
    image, buffer = QImage(40, 30, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0xFF00FF)
    image.save(buffer, "PNG")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(buffer.data().data()).decode()}
    script = Script()
    script.user([{"type": "text", "text": "See"}, {"type": "image", "source": source}])
    script.reply(tool("t", "Edit", file_path="a.py", old_string="x = 1\ny = 2", new_string="x = 1\ny = 3"))
    script.result("t", "done")
    ui.open_recording(window, data.write_lines(tmp_path / "edit.jsonl", script.lines))
    assert " x = 1\n-y = 2\n+y = 3" in in_sight(window)
    shown = window.page.transcript.viewport().grab().toImage()
    assert any(shown.pixelColor(30, y).name() == "#ff00ff" for y in range(shown.height()))


@pytest.mark.parametrize(("age", "is_over"), [(0, False), (86_400, True)])
def test_a_tool_with_no_result_runs_only_while_the_recording_is_fresh(window, tmp_path, age, is_over):
    call = {"id": "a", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
    path = tmp_path / "cut.json"
    path.write_text(json.dumps([{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": [call]}]))
    os.utime(path, (time.time() - age,) * 2)
    ui.open_recording(window, path).go_to_end()
    view = window.page.transcript
    assert ("no result recorded" in view.rows.text_of(view.anchor.count - 1)) is is_over
