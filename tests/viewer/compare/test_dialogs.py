"""Asking a model, tuning and exporting."""

import csv
import shutil

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLineEdit, QProgressBar

from support import terminal, ui
from support.model_server import model_server
from turnscope.tuning import sweep
from turnscope_assets import AX_SAMPLE, DEMO

SPECS = ["recorded+mask(every=10)", "window(blocks=5)", "summarize", "hindsight"]


@pytest.fixture
def short_sweep(monkeypatch):
    monkeypatch.setattr(sweep, "default_specs", lambda: SPECS)
    monkeypatch.setattr("os.cpu_count", lambda: 1)


def test_nothing_is_sent_without_consent_to_that_very_run(window, on_demo):
    with model_server() as server:
        on_demo.add("summarize")
        ui.click(on_demo.card("Summarize"), "Ask a model…")
        form = ui.dialog("^Model")
        ui.click(form, "&?OK")
        assert "URL must read like" in ui.text_of(form)
        ui.type_text(ui.find(form, "URL", QLineEdit), server.url)
        ui.type_text(ui.find(form, "Model", QLineEdit), "tiny")
        ui.click(form, "&?OK")
        ui.click(ui.dialog(rf"{server.url} \(model tiny\), in about \d+ call"), "&?Cancel")
        assert not server.requests

        ui.click(on_demo.card("Summarize"), "Ask a model…")
        ui.click(ui.dialog("Send text"), "Send")
        sent = len(server.requests)
        assert sent and "Summarize" in on_demo.scores
        on_demo.act("Summarize", "Open in Replay")
        assert "What happened so far." in "".join(filter(None, on_demo.document.timeline.own_texts))
        on_demo.document.go(spec="summarize(keep_recent=1)")
        ui.settle()
        on_demo.document.go(view="compare", spec="")
        ui.settle()
        on_demo.type("Summarize", "Keep turns", "3")
        on_demo.type(None, "Limit", "30k")
        assert len(server.requests) == sent
        assert "Summarize · summary size assumed" in on_demo.scores


def test_tune_recommends_what_the_core_does_and_gives_a_card(window, on_demo, short_sweep):
    ui.click(window, "Tune…")
    dialog, tuning = ui.dialog("^Tune"), sweep.tune([DEMO], budget=100)
    listed = dict(row[:2] for row in ui.rows(ui.find(dialog, "Settings", ui.QTableView)))
    for budget in (0, 1, 2, 5):
        assert listed[f"Best at {budget} %"] == (best.spec if (best := tuning.best(budget)) else "none fits")
    assert "in-sample" in ui.text_of(dialog) and listed["Reference only"] == "hindsight"
    ui.type_text(ui.find(dialog, "Extra misses.*"), "100")
    assert dialog.heading.text() == tuning.recommended.spec
    ui.click(dialog, "Front")
    assert [row[1] for row in ui.rows(dialog.table)] == [setting.spec for setting in tuning.front]
    ui.click(dialog, "All")
    ui.click_row(dialog.table, "recorded.mask")
    ui.click(dialog, "Add as a card")
    assert on_demo.spec("Recorded + Mask old results") == SPECS[0]


def test_tune_takes_a_folder_and_counts_the_open_recording_once(window, user, short_sweep, tmp_path):
    folder = tmp_path / "runs"
    folder.mkdir()
    for source in (DEMO, AX_SAMPLE):
        shutil.copy(source, folder)
    user.show(folder / DEMO.name)
    window.page.tune()
    ui.click(ui.dialog("^Tune\n"), "Add a folder…")
    user.choose_file("folder too", folder)
    tuning = ui.dialog("^Tune\n").tuning
    assert len(tuning.recordings) + len(tuning.skipped) == 2
    ui.dismiss("^Tune\n")


def test_tune_shows_progress_and_can_be_cancelled(window, on_demo, short_sweep, monkeypatch):
    monkeypatch.setattr("turnscope.jobs._PROGRESS_EVERY", 0)
    window.page.tune()
    dialog = ui.dialog("^Tune")
    ui.find(dialog, "Progress", QProgressBar).valueChanged.connect(lambda _: dialog.run.click())
    ui.settle()
    assert "Cancelled." in ui.text_of(dialog) and not ui.rows(dialog.table)
    dialog.bar.valueChanged.disconnect()
    ui.click(dialog, "Run again")
    assert ui.rows(dialog.table)
    ui.dismiss("^Tune")


def test_export_in_each_form(window, on_demo, tmp_path):
    for name in ("out", "out.csv", "out.png"):
        ui.click(window, "Export report…")
        on_demo.choose_file("Export", tmp_path / name)
    assert "<svg" in (tmp_path / "out.html").read_text()
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [row["name"] for row in rows] == ["recorded", "window(blocks=30)", "actx"]
    assert QImage(str(tmp_path / "out.png")).width() == 1920


@pytest.mark.parametrize("name", ["own.png", "other.csv", "link.html", "own.jsonl"])
def test_an_export_never_overwrites_a_recording(window, user, tmp_path, name):
    for copy in ("own.png", "other.csv", "own.jsonl"):
        shutil.copy(DEMO, tmp_path / copy)
    (tmp_path / "link.html").symlink_to(tmp_path / "own.jsonl")
    user.show(tmp_path / "own.png")
    ui.click(window, "Export report…")
    user.choose_file("Export", tmp_path / name)
    ui.dismiss("never written to|Nothing was written")
    terminal.run("compare", tmp_path / "own.png", "--report", tmp_path / name, exit_code=2)
    assert (tmp_path / name).read_bytes() == DEMO.read_bytes()


def test_the_command_draws_a_picture(qapp, tmp_path):
    terminal.run("compare", DEMO, "--report", tmp_path / "out.png")
    image = QImage(str(tmp_path / "out.png"))
    colors = {image.pixelColor(x, y).name() for x in range(100, 1200, 3) for y in range(100, 500, 3)}
    assert {"#0f79b8", "#c9740a"} < colors
