"""What the library says where a figure or a folder is missing."""

import json
import os
import shutil
from datetime import datetime

from support import ui
from turnscope_assets import CLAUDE_SAMPLE


def show(window, folder):
    screen = window.show_view("library")
    screen.show_folder(folder)
    ui.settle()
    return screen


def test_a_date_that_is_only_the_file_s_is_marked(window, tmp_path):
    folder = tmp_path / "runs"
    folder.mkdir()
    shutil.copy(CLAUDE_SAMPLE, folder)
    undated = folder / "undated.json"
    undated.write_text(json.dumps([{"role": "user", "content": "Undated"}, {"role": "assistant", "content": "Yes"}]))
    for path in folder.iterdir():
        os.utime(path, (datetime(2024, 5, 6, 12).timestamp(),) * 2)

    dates = {cells[0]: cells[3] for cells in ui.rows(show(window, folder).recordings.table)}
    assert dates.pop("Undated") == "~2024-05-06"
    assert [date.startswith("~") for date in dates.values()] == [False]


def test_folders_that_are_not_there_share_one_line(window, home):
    (home / ".claude" / "projects").mkdir(parents=True)
    ui.menu(window, "View/Library")
    text = ui.text_of(window.page)
    assert "Claude Code" in text
    assert "Codex" not in text
    ui.click(window.page, next(line for line in text.splitlines() if line.endswith("folders not found")))
    assert "Codex" in ui.text_of(window.page)
