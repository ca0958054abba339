"""Reading the results, following them into other screens, and acting at the cursor."""

import json
from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QComboBox, QLabel, QTableView

import turnscope
from support import ui
from support.claude import Script, tool
from support.data import case, write_lines
from support.hostile import ESCAPES, MARKUP, hostile_recording
from turnscope.analysis.compare import compare
from turnscope.model.origin import Origin
from turnscope_assets import DEMO
from turnscope_viewer.screens.compare.tradeoff import Point, Tradeoff

WINDOW = "Axon window"
STATES = "States of the blocks"


def forgetful(folder, more=0):
    """The first result names a file, which the last tool call uses."""
    script = Script()
    script.user("Find the fault")
    for number in range(6 + more):
        script.reply(tool(f"t{number}", command="ls"))
        script.result(f"t{number}", "listing\n" * 40 + f"{MARKUP} src/ledger_4711.py\n" * (number == 0))
        script.size += 300
    script.reply(tool("use", command="cat src/ledger_4711.py"))
    script.result("use", "done")
    script.reply("Found it")
    return write_lines(folder / "forgetful.jsonl", script.lines)


def test_states_are_those_of_each_timeline_at_the_cursor(window, on_demo):
    session = turnscope.open(DEMO)
    timelines = [session.recorded, session.simulate("window(blocks=30)"), session.simulate("actx")]
    ui.press(ui.find(window, "Scoreboard"), "Right")
    differing = ui.rows(ui.find(window, STATES))
    ui.click(window, "Only rows that differ")
    rows = ui.rows(ui.find(window, STATES))
    assert 0 < len(differing) < len(rows) and "At call 43" in ui.text_of(window)
    for name, *cells in rows:
        found = [timeline.at(43).find(int(name.split()[0])) for timeline in timelines]
        states = [entry.state if entry else "not" for entry in found]
        assert [cell.split()[0] for cell in cells] == states
        assert ([name, *cells] in differing) == (len(set(states)) > 1)


def test_the_curves_the_plot_and_the_maps_are_controls(window, on_demo):
    curves, plot = ui.find(window, "Size at each call"), ui.find(window, "Plot of cost against misses")
    ui.click_at(curves, ui.point_of(curves, 20))
    assert on_demo.document.cursor.call == 20
    assert f"{WINDOW}: " in ui.hover(curves, ui.point_of(curves, 20))
    point = plot.points[1]
    ui.click_at(plot, plot.place(point.cost, point.misses[1]).toPoint())
    assert ui.find(window, "Scoreboard").currentIndex().row() == 1
    maps = ui.find(window, "Block maps")
    ui.click_at(maps.viewport(), maps.map_rect(3).topRight() + QPoint(-1, 3))
    assert on_demo.document.cursor.call == 70 and on_demo.document.cursor.block
    assert ui.find(window, "Scoreboard").currentIndex().row() == 2


def test_a_miss_shows_its_evidence_and_leads_to_it(window, user, tmp_path):
    document = user.show(forgetful(tmp_path), call=6, spec="mask(keep=2)").document
    table = ui.find(window, STATES)
    row = next(number for number, cells in enumerate(ui.rows(table)) if cells[-1] == "cleared missed at 7")
    ui.click_row(table, row, 4)
    assert ui.rows(ui.find(window, "Misses", QTableView))[0][:2] == ["7", "src/ledger_4711.py"]
    held = QTextDocumentFragment.fromHtml(ui.find(window, "Where the fact was").text()).toPlainText()
    assert held.endswith('<img src="file:///tmp/x.png"> [red]rich[/red] src/ledger_4711.py')
    assert document.cursor.call == 7
    for link, view, sent in (("use", "replay", None), ("block", "replay", "full"), ("loss", "diff", "cleared")):
        ui.click(window, f"Show the {link}")
        assert (window.view, document.timeline.name) == (view, "mask(keep=2)")
        assert "ledger_4711" in document.timeline.text(document.cursor.block)
        assert document.snapshot.find(document.cursor.block).state == sent if sent else document.cursor.call == 7
        ui.menu(window, "Go/Back")
        assert window.view == "compare"


@pytest.mark.parametrize("view", ["Replay", "Diff"])
def test_a_strategy_opens_in_another_screen(window, on_demo, view):
    on_demo.act(WINDOW, f"Open in {view}")
    assert (window.view, on_demo.document.timeline.name) == (view.lower(), "window(blocks=30)")


def test_recordings_are_compared_with_each_other(window, user, tmp_path):
    paths = [case(f"ax/incident-{policy}.jsonl") for policy in ("full", "lean", "adaptive")]
    user.show(paths[0])
    for title in (WINDOW, "actx default chain"):
        ui.click(user.card(title), "Remove")
    for path in [*paths, paths[1]]:
        ui.menu(window, "Strategies/Compare with another recording")
        ui.click(ui.dialog("^Compare with"), "A file…")
        user.choose_file("Choose recordings", path)
    comparison = compare([turnscope.open(path) for path in paths])
    assert user.scores == {path.name: comparison.cells(run) for path, run in zip(paths, comparison.runs, strict=True)}

    (tmp_path / "empty.jsonl").touch()
    window.page.add_recordings([Origin.of(tmp_path / "empty.jsonl"), Origin.of(DEMO)])
    ui.settle()
    assert user.scores["empty.jsonl"][0] == "failed" and "is empty" in ui.text_of(user.card("empty.jsonl"))
    assert "1 run in another unit left out" in ui.text_of(window)
    user.act(paths[1].name, "Open in Replay")
    assert (window.view, window.document.title) == ("replay", paths[1].name)


def test_compact_here_and_back(window, on_demo):
    before = on_demo.scores
    on_demo.document.go(call=20)
    ui.menu(window, "Strategies/Compact here")
    assert 20 in [each.call for each in window.page.board.chosen.run.timeline.compactions]
    assert ui.find(window, "Also at calls").text() == "20"
    ui.menu(window, "Strategies/Compact here")
    assert on_demo.scores == before


def test_compact_here_in_replay_stays_there(window, demo):
    demo.go(call=20)
    ui.menu(window, "Strategies/Compact here")
    assert (window.view, demo.timeline.name) == ("replay", "recorded+summarize")
    assert demo.timeline.compactions[0].call == 20 and demo.timeline.sizes[19] < demo.recorded.sizes[19]


def test_switch_mode_here(window, on_demo):
    for call, mode in ((42, "extreme"), (10, "low")):
        on_demo.document.go(call=call)
        ui.menu(window, "Strategies/Switch mode here")
        ui.dialog("Switch mode").findChild(QComboBox).setCurrentText(mode)
        ui.click(ui.dialog("Switch mode"), "&?OK")
    assert on_demo.spec("Recorded + Prune") == 'recorded+prune(switch=[[10, "low"], [42, "extreme"]])'


def test_results_follow_a_growing_file(window, user, tmp_path):
    path = forgetful(tmp_path)
    user.show(path)
    forgetful(tmp_path, more=3)
    user.document.loader.check()
    ui.settle()
    assert [entry.run.scores.calls for entry in window.page.board.entries] == [11] * 3


def test_a_recording_with_no_call(window, user, tmp_path):
    script = Script()
    script.user("Hello")
    user.show(write_lines(tmp_path / "short.jsonl", script.lines))
    for tab in ("Misses", "Notes", "Blocks"):
        ui.click(window.page, tab)
        assert not window.grab().isNull()
    ui.menu(window, "Strategies/Compact here")
    assert "nothing to score" in ui.text_of(window)


def test_hostile_text_stays_text(window, user, tmp_path):
    path = hostile_recording(tmp_path)
    twin = tmp_path / "<img src=x>\x1b[31m.jsonl"
    twin.write_bytes(path.read_bytes())
    user.show(path, call=5, spec=f"summarize(prompt={json.dumps(MARKUP)})+window(blocks=1)")
    window.page.add_recordings([Origin.of(twin)])
    user.type(WINDOW, "Spec", MARKUP)
    seen, tips = [], []
    for tab in ("Blocks", "Misses", "Notes"):
        ui.click(window.page, tab)
        window.grab()
        seen.append(ui.text_of(window.page))
    results = window.page.results
    for model in (results.scoreboard.model(), results.states.model(), results.misses.misses):
        cells = [model.index(r, c) for r in range(model.rowCount()) for c in range(model.columnCount())]
        tips += [cell.data(Qt.ItemDataRole.ToolTipRole) for cell in cells]
    for label in window.page.findChildren(QLabel):
        tips += [label.toolTip(), label.text() * (label.textFormat() != Qt.TextFormat.PlainText)]
    assert all("<b>bold</b>" in text and not set(text) & set(ESCAPES) for text in seen)
    assert "&lt;img" in "".join(tips) and "<img" not in "".join(tips)
    assert "<img src=x>" in ui.hover(results.curves, ui.point_of(results.curves, 2))


def test_it_fits_a_small_window_with_many_runs(window, on_demo):
    for name in ("mask", "summarize", "hindsight", "prune", "digest"):
        on_demo.add(name)
    ui.click(window, "More settings")
    window.resize(1280, 720)
    ui.settle()
    assert (window.width(), window.height()) == (1280, 720)
    assert ui.find(window, "Scoreboard").horizontalScrollBar().maximum() == 0
    assert ui.find(window, STATES).viewport().height() >= 60


def test_the_labels_of_close_points_keep_clear_of_each_other(window):
    plot = Tradeoff()
    plot.resize(310, 135)
    names = ["Recorded", "Claude Code", "Axon window", "actx default chain"]
    points = [Point(key, name, 100 + 4 * key, (0, key), "text") for key, name in enumerate(names)]
    plot.set_points(points, "usd")
    labels = plot.labels()
    assert sorted(text for _, text, _ in labels) == sorted(names)
    for (_, _, first), (_, _, second) in combinations(labels, 2):
        assert not first.intersects(second)
    for point in points:
        assert not any(box.contains(plot.place(point.cost, point.misses[1])) for _, _, box in labels)
