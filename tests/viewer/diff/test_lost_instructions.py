from PySide6.QtWidgets import QTableView, QTextEdit

from support import ui
from support.forgetting import FILLER, ROUNDING, SANDBOX, VAT, record, with_two_summaries
from turnscope_viewer.screens.diff.prose import find_sentence


def marked(window):
    summary = ui.find(window, "Summary after", QTextEdit)
    return [selection.cursor.selectedText() for selection in summary.extraSelections()]


def test_instructions_come_first_and_choosing_one_marks_the_closest_sentence(window, tmp_path):
    ui.open_recording(window, with_two_summaries(tmp_path), view="diff", call=4)
    lost = ui.find(window, "Lost here", QTableView)
    texts = [text for text, _ in ui.rows(lost)]
    assert texts[:3] == ["Instructions that may be lost · 2", VAT, ROUNDING]
    assert texts[texts.index("Instructions still in the context · 1") + 1] == SANDBOX
    assert "2 instructions may be lost" in ui.rows(ui.find(window, "Compactions", QTableView))[1][0]
    ui.click_row(lost, 2)
    assert marked(window) == ["Rounding tests pass"]
    assert ui.find(window, "Text before").toPlainText() == ROUNDING
    ui.click_row(lost, texts.index(SANDBOX))
    assert marked(window) == ["Payment tests run with the sandbox key"]


def test_a_summary_is_prose_and_its_markup_stays_text(window, tmp_path):
    summary = f"{FILLER}\n\n🙂 <img src='/etc/hostname'>\n\n- **Payment tests** use the `sandbox` key."
    ui.open_recording(window, record(tmp_path, SANDBOX, [summary], "go on"), view="diff", call=2)
    ui.click_row(ui.find(window, "Lost here", QTableView), 1)
    assert marked(window) == ["Payment tests use the sandbox key"]
    assert "<img src='/etc/hostname'>" in ui.find(window, "Summary after").toPlainText()


def test_a_sentence_with_a_link_is_found_by_its_start():
    assert find_sentence("See the style guide first.", "See the [style guide](https://example.com/a/b) first.")[0] == 0
    assert find_sentence("Nothing alike.", "Other words") is None
