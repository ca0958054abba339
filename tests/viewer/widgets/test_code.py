import pytest
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from turnscope_viewer.widgets.code import BATCH, PIECE, CodeView
from turnscope_viewer.widgets.theme import theme


@pytest.fixture
def view(kit, qtbot):
    view = CodeView()
    qtbot.addWidget(view)
    view.resize(500, 300)
    view.show()
    return view


def formats(view, line):
    view.grab()
    block = view.document().findBlockByNumber(line - 1)
    return [(found.start, found.length, found.format.foreground().color()) for found in block.layout().formats()]


@pytest.mark.parametrize("text", ["x" * 5_000_000, "an ordinary line\n" * 300_000], ids=["one line", "many lines"])
def test_a_huge_text_goes_in_bit_by_bit_and_is_copied_whole(view, text):
    view.set_text(text, "json")
    assert view.document().characterCount() < 2 * BATCH
    view.selectAll()
    view.copy()
    assert QApplication.clipboard().text() == text


def test_a_selection_across_a_cut_line_is_joined_again(view):
    text = "ab\n" + "y" * (2 * PIECE + 5) + "\ncd"
    view.set_text(text)
    view.moveCursor(QTextCursor.MoveOperation.Right)
    view.moveCursor(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
    view.copy()
    assert QApplication.clipboard().text() == text[1:]


def test_escapes_and_odd_line_breaks_keep_the_lines_in_step(view):
    view.set_text("\x1b[31mred\x1b[0m\r\na\u2029b\rc\x00\n\nlast")
    assert view.toPlainText().split("\n") == ["red", "a\ufffdb␍c␀", "", "last"]


def test_code_is_coloured_by_a_file_s_name(view):
    view.set_text("x = 1\nreturn x", "src/retry.py")
    assert formats(view, 2)[0] == (0, 6, theme.color("thinking"))


def test_a_match_is_marked_after_wide_characters_and_revealed_far_down(view, qtbot):
    view.set_text("filler\n" * 5000 + "😀 needle")
    view.highlight("NEEDLE")
    qtbot.waitUntil(lambda: view.textCursor().blockNumber() == 5000)
    assert [found[:2] for found in formats(view, 5001)] == [(3, 6)]


@pytest.mark.parametrize("letters", [3, 4, 8, 40])
def test_a_tab_always_leaves_a_gap(view, letters):
    view.set_text("x" * letters + "\ty")
    view.grab()
    line = view.document().firstBlock().layout().lineAt(0)
    (before, _), (after, _) = line.cursorToX(letters), line.cursorToX(letters + 1)
    assert after - before > 5
