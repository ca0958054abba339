"""What did the model see at this call, and what filled the window?"""

import pytest
from PySide6.QtWidgets import QComboBox, QTableView

from support import data, terminal, ui
from support.claude import Script
from turnscope.text import short_number
from turnscope_assets import AX_SAMPLE, DEMO
from turnscope_viewer.panes.context.block_groups import DEFAULT_FOLDS, Listing

REAL = [
    "claude-code/long-two-compactions.jsonl",
    "codex/rollout-long-0.118.jsonl",
    "pi/before-compaction.jsonl",
    "axon/tally.trace.jsonl",
]


def test_choosing_a_strategy_shows_its_breadcrumbs_as_simulated(window, demo):
    demo.go(call=42)
    assert "Outside the window" not in ui.text_of(window.page.context)
    box = ui.find(window, "Timeline", QComboBox)
    box.activated.emit(box.findData("window(blocks=30)"))
    ui.settle()
    assert all(words in ui.text_of(window.page.context) for words in ("Outside the window: breadcrumbs", "simulated"))
    ui.click_row(ui.find(window, "Blocks in the context"), "parked")
    ui.click(window, "Both")
    assert ui.find(window, "Text as sent").text().startswith("[#m")
    assert ui.find(window, "Block text").text() == demo.log.text(demo.cursor.block)


@pytest.mark.parametrize("room", range(1, 30, 4))
def test_a_single_block_is_never_folded_away(demo, room):
    for call in range(1, 40):
        listing = Listing(demo.recorded.at(call), DEFAULT_FOLDS, room, pinned=1)
        assert not any(group.more.startswith("1 earlier") for group in listing.groups)


def test_the_budget_s_figure_is_whole_in_a_narrow_window(window):
    window.resize(1280, 720)
    window.open_demo()
    ui.settle()
    figure = window.page.budget.subtitle
    assert figure.width() >= figure.sizeHint().width()


def test_gone_blocks_name_the_summary_and_not_its_appendix(window, demo):
    compaction = demo.recorded.compactions[0]
    demo.go(call=compaction.call)
    assert f"replaced by summary {compaction.summary}" in ui.text_of(window.page.context)


def test_a_block_s_life_names_each_change_and_its_cost(window, demo):
    demo.go(call=42, block=11)
    ui.settle()
    facts, life = ui.find(window, "Facts").toPlainText(), terminal.run_json("block", DEMO, 11)
    assert "Entered\ncall 4" in facts and "Summarized\ncall 27" in facts and "call 59, read again" in facts
    assert f"{short_number(life['total'])} tokens over 23 calls" in facts
    ui.click(window, "Raw line")
    assert '"action:complete"' in ui.find(window, "Block text").text()


@pytest.mark.parametrize("name", REAL)
def test_what_fills_the_window_down_to_the_heaviest_block(window, name):
    document = ui.open_recording(window, data.real(name), call=40)
    ui.press(window, "W")
    table = ui.find(window, "What fills the window", QTableView)
    lines = [cells[0] for cells in ui.rows(table)]
    assert lines[0] == "By kind, at call 40" and {"By tool", "By file"} < set(lines)
    ui.click_row(table, next(number for number, line in enumerate(lines) if line.startswith("Heaviest")) + 1)
    assert document.snapshot.find(document.cursor.block).size == document.snapshot.sizes.max()


def test_text_that_the_harness_wrote_is_named_injected_in_every_pane(window, tmp_path):
    script = Script()
    reminder = "<system-reminder>" + "Keep the list of tasks up to date. " * 20 + "</system-reminder>"
    script.user([{"type": "text", "text": reminder}, {"type": "text", "text": "Hello"}])
    script.reply({"type": "text", "text": "Hi"})
    path = data.write_lines(tmp_path / "reminder.jsonl", script.lines)
    document = ui.open_recording(window, path, view="replay", call=1)
    injected, typed = (entry for entry in document.snapshot if entry.block.kind == "user")
    sizes_by_kind = {f"Injected {short_number(injected.size)}", f"User {short_number(typed.size)}"}

    def lines_of(name):
        return {cells[0] for cells in ui.rows(ui.find(window, name, QTableView))}

    assert sizes_by_kind <= lines_of("Figures of the call")
    assert any(line.startswith(f"{injected.block.id} Injected") for line in lines_of("Blocks in the context"))
    ui.press(window, "W")
    assert sizes_by_kind <= lines_of("What fills the window")
    document.select(injected.block.id)
    ui.settle()
    assert window.page.inspector.subtitle.text().startswith("injected")


def test_axon_s_prunes_show_what_was_parked_and_rejected(window):
    document = ui.open_recording(window, data.real("axon/tally.trace.jsonl"))
    marks = [*document.recorded.compactions, *document.recorded.failures]
    shown = []
    for mark in marks:
        document.go(call=mark.call)
        shown.append(ui.text_of(ui.find(window, "Figures of the call")))
    assert any("Parked m" in text and "Rejected m" in text and "Agent's count" in text for text in shown)
    assert any("failed" in text for text in shown)


def test_an_agent_s_fixed_prompt_is_told_from_the_rest(window):
    document = ui.open_recording(window, AX_SAMPLE, call=3)
    fixed = document.log.call(3).fixed
    assert f"Fixed part {fixed:,}, left out of that share" in ui.text_of(window.page.inspector)
    assert f"Fixed prompt ({short_number(fixed)}) and other text" in ui.text_of(window.page.context)
