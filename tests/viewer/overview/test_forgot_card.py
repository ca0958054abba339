import pytest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from support import data, ui
from support.forgetting import FILLER, ROUNDING, SANDBOX, VAT, record, with_two_summaries
from support.model_server import completion, model_server
from support.terminal import run_json
from turnscope_assets import CLAUDE_SAMPLE


def open_card(window, path):
    ui.open_recording(window, path, view="overview")
    return ui.find(window, "What it forgot")


def test_the_losses_come_first_with_their_evidence_and_the_header_figure(window, tmp_path):
    card = open_card(window, with_two_summaries(tmp_path))
    shown = ui.text_of(card)
    assert shown.index(VAT) < shown.index(ROUNDING) < shown.index(SANDBOX)
    assert "2 of 3\ninstructions may be lost" in ui.text_of(window)
    ui.click_at(ui.find(card, ROUNDING))
    assert "Summary 2 has nothing near it; the closest is “Rounding tests pass.”" in ui.text_of(card)
    ui.click(card, "Diff at call 4")
    assert (window.view, window.document.cursor.call) == ("diff", 4)
    assert "the closest sentence is marked" in ui.text_of(window)


def test_the_ticked_ones_are_copied_for_the_agents_own_file(window, tmp_path):
    card = open_card(window, with_two_summaries(tmp_path))
    ui.find(card, f"Copy: {ROUNDING}", QCheckBox).toggle()
    ui.find(card, f"Copy: {SANDBOX}", QCheckBox).toggle()
    ui.click(card, "Copy 2 for CLAUDE.md")
    assert QApplication.clipboard().text() == f"- {VAT}\n- {SANDBOX}\n"


def test_a_row_is_dismissed_and_restored(window, tmp_path):
    path = with_two_summaries(tmp_path)
    card = open_card(window, path)
    ui.click(card, "Dismiss")
    assert VAT not in ui.text_of(card) and "1 of 2 instructions may be lost" in ui.text_of(card)
    assert [row["text"] for row in run_json("forgot", path)["dismissed"]] == [VAT]
    ui.click(card, "1 dismissed")
    ui.click_at(ui.find(card, VAT))
    ui.click(card, "Restore")
    assert "2 of 3 instructions may be lost" in ui.text_of(card)


def test_a_sentence_is_added_from_the_list(window, tmp_path):
    card = open_card(window, with_two_summaries(tmp_path))
    ui.click(card, "Add a sentence…")
    dialog = ui.dialog("Follow an instruction")
    ui.type_text(ui.find(dialog, "Filter the sentences", QLineEdit), "invoices")
    ui.click(dialog, "Follow")
    assert "Invoices are next." in ui.text_of(card)


def test_selected_text_is_added_from_the_menu(window, tmp_path):
    path = with_two_summaries(tmp_path)
    ui.open_recording(window, path, view="diff", call=3, block=1)
    text = ui.find(window, "Text before")
    text.setFocus()
    text.find("are next")
    ui.menu(window, "Debug/Follow as an instruction…")
    assert [row["text"] for row in run_json("forgot", path)["instructions"] if row["added"]] == ["are next"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ((VAT, "go on"), "Nothing was compacted, so no instruction was lost."),
        ((VAT, SANDBOX, [f"{VAT}\n{SANDBOX}"], "go on"), "All 2 instructions were kept."),
        (("Hello there", [FILLER], "go on"), "No instruction was found."),
    ],
)
def test_it_says_plainly_when_nothing_was_lost(window, tmp_path, steps, words):
    shown = ui.text_of(open_card(window, record(tmp_path, *steps)))
    assert words in shown and VAT not in shown


def test_markup_and_a_very_long_word_stay_text_inside_the_window(window, tmp_path):
    rule = f"Never open <b>{'x' * 500}</b> again"
    card = open_card(window, record(tmp_path, rule, [FILLER], "go on"))
    assert rule in ui.text_of(card)
    assert card.width() <= window.width()


def test_codex_keeps_every_prompt(window):
    assert "were kept in full." in ui.text_of(open_card(window, data.real("codex/rollout-long-0.118.jsonl")))


def test_a_model_judges_the_unclear_after_consent(window, tmp_path):
    summary = "Bookkeeping records stay beside the billing tables.\nThe audit is next week.\nThe schema is new."
    card = open_card(window, record(tmp_path, "Keep the audit trail in the billing schema.", [summary], "go on"))
    with model_server() as server:
        server.replies = [completion("1: gone")]
        ui.click(card, "Ask a model about the unclear…")
        dialog = ui.dialog("^Model")
        ui.type_text(ui.find(dialog, "URL", QLineEdit), server.url)
        ui.type_text(ui.find(dialog, "Model", QLineEdit), "small")
        ui.click(dialog, "OK")
        consent = ui.dialog(server.url)
        assert server.requests == []
        ui.click(consent, "Send")
    assert "1 of 1 instruction may be lost" in ui.text_of(card) and "says the model" in ui.text_of(card)


def test_a_later_edit_is_shown_and_leads_to_its_call(window):
    card = open_card(window, CLAUDE_SAMPLE)
    assert "After it left, src/tax/eu/legacy.ts was edited at call 261." in ui.text_of(card)
    ui.click(card, "The edit, call 261")
    assert (window.view, window.document.cursor.call) == ("replay", 261)
