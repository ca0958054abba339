"""A read-only view of code, JSON or any long text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QMimeData, QRectF, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextBlock, QTextCursor, QTextLayout, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from turnscope.text import printable
from turnscope_viewer.widgets.paint import RIGHT
from turnscope_viewer.widgets.previews import line_number_pattern
from turnscope_viewer.widgets.syntax import colored
from turnscope_viewer.widgets.text import search_pattern, utf16_index
from turnscope_viewer.widgets.theme import theme

PIECE = 2000
"""The longest paragraph. Qt lays a paragraph out whole, so a longer line is cut up. Copying joins it again."""
BATCH = 24_000
"""How many characters are added to the view in one turn of the event loop."""
PAGE = 6_000
"""How many characters are highlighted together, when the first of them becomes visible."""
_PARAGRAPH_COST = 12
"""What a paragraph counts for in a batch or a page, in characters, on top of its text."""
_BREAKS = re.compile("[\u2028\u2029\ufdd0\ufdd1]")
"""Qt would start a new line at these."""


class _Paragraph(NamedTuple):
    """A line of the text, or a part of a long line."""

    line: int
    column: int
    """Where in the line it starts."""
    text: str
    number: str
    """What the margin shows for the line."""


class _ColorSpan(NamedTuple):
    start: int
    stop: int
    tone: str


def _split_paragraphs(text: str, own_numbers: re.Pattern[str] | None) -> Iterator[_Paragraph]:
    """With `own_numbers`, the number that starts each line is taken out of it, to be shown in the margin."""
    start = 0
    line = 1
    while start < len(text):
        newline = text.find("\n", start)
        if newline < 0:
            newline = len(text)
        end = newline - 1 if text.endswith("\r", start, newline) else newline
        number = "" if own_numbers else str(line)
        if own_numbers and (match := own_numbers.match(text, start, end)):
            number = match[1]
            start = match.end()
        column = 0
        for offset in range(start, max(end, start + 1), PIECE):  # An empty line is a paragraph too.
            shown = text[offset : min(offset + PIECE, end)]
            if not shown.isprintable():
                shown = _BREAKS.sub("\ufffd", printable(shown))
            yield _Paragraph(line, column, shown, number)
            column += len(shown)
        start = newline + 1
        line += 1


def _color_spans(paragraphs: list[_Paragraph], language: str) -> list[list[_ColorSpan]]:
    """The syntax colours of each paragraph. They are lexed as one text, since a token can span lines."""
    spans: list[list[_ColorSpan]] = [[]]
    column = 0
    for token, tone in colored("\n".join(paragraph.text for paragraph in paragraphs), language):
        for index, part in enumerate(token.split("\n")):
            if index > 0:
                spans.append([])
                column = 0
            if tone and part:
                spans[-1].append(_ColorSpan(column, column + len(part), tone))
            column += len(part)
    return spans


def _format_range(text: str, start: int, stop: int) -> QTextLayout.FormatRange:
    result = QTextLayout.FormatRange()
    result.start = utf16_index(text, max(start, 0))
    result.length = utf16_index(text, max(stop, 0)) - result.start
    return result


class _Gutter(QWidget):
    """The margin that holds the line numbers."""

    def __init__(self, view: "CodeView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_numbers(painter, self.width())


class CodeView(QPlainTextEdit):
    """Text is added in batches, and only the visible part is highlighted, so no length stalls the window."""

    def __init__(self, name: str = "Text", *, numbers: bool = True) -> None:
        super().__init__()
        self._show_numbers = numbers
        self._gutter = _Gutter(self)
        self._fill_timer = QTimer(self, interval=0)
        self._fill_timer.timeout.connect(self._add_batch)
        self._pattern: re.Pattern[str] | None = None
        self.setObjectName("code")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        theme.changed.connect(self._apply_theme)
        self.set_text("")

    def set_text(
        self,
        text: str,
        language: str = "",
        *,
        tint: str | Mapping[int, str] = "",
        marks: Mapping[int, Sequence[tuple[int, int]]] | None = None,
        lift_numbers: bool = False,
    ) -> None:
        """Show a text. `language` is a name such as "json", or a file's path.

        `tint` is the background's tone: one for all lines, or one per line number (from 1). `marks` are ranges of
        columns, per line number, that get a stronger background, such as the words that differ in a diff.

        A text that numbers its own lines gets no numbers in the margin. `lift_numbers` moves its own there instead.
        """
        self._text = text
        self._language = language
        self._tint = tint
        self._marks = marks or {}
        own_numbers = line_number_pattern(text)
        if own_numbers and lift_numbers and self._show_numbers:
            first_match = own_numbers.search(text, 0, PIECE)
            first_number = int(first_match[1]) if first_match else 1
            self._highest_number = first_number + text.count("\n")
            self._pending = _split_paragraphs(text, own_numbers)
        else:
            self._highest_number = 0 if own_numbers else 1 + text.count("\n")
            self._pending = _split_paragraphs(text, own_numbers=None)
        self._shown: list[_Paragraph] = []
        self._page_starts: list[int] = []
        self._room_in_page = 0
        self._wanted_line = 0
        self._seeking_match = False
        self._styled_pages: set[int] = set()
        self.clear()
        self._apply_theme()
        self._add_batch()

    def text(self) -> str:
        return self._text

    def highlight(self, needle: str | re.Pattern[str] | None, *, reveal: bool = True) -> None:
        """Mark every match, in this text and later ones, and scroll to the first. A string matches in any case."""
        self._pattern = search_pattern(needle)
        self._styled_pages.clear()
        self.viewport().update()
        self._seeking_match = reveal and self._pattern is not None
        self._seek_match(first=0)

    def scroll_to_line(self, line: int) -> None:
        """Centre a line (from 1), as soon as it has been added to the view."""
        index = bisect_left(self._shown, line, key=lambda paragraph: paragraph.line)
        if index < len(self._shown):
            self._wanted_line = 0
            self._reveal(index)
        else:
            self._wanted_line = line

    def createMimeDataFromSelection(self) -> QMimeData:
        """Copy with cut lines joined again. Selecting all copies even the text that has not been added yet."""
        cursor = self.textCursor()
        data = QMimeData()
        if cursor.selectionStart() == 0 and cursor.selectionEnd() == self.document().characterCount() - 1:
            data.setText(printable(self._text))
            return data
        first = self.document().findBlock(cursor.selectionStart()).blockNumber()
        head, *rest = cursor.selectedText().split("\u2029")
        joints = ("" if paragraph.column else "\n" for paragraph in self._shown[first + 1 :])
        data.setText(head + "".join(joint + text for joint, text in zip(joints, rest, strict=False)))
        return data

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, self.viewport().y(), self.viewportMargins().left(), self.viewport().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for block, rect in self._visible_blocks():
                self._paint_tint(painter, self._shown[block.blockNumber()], rect, self.viewport().width())
                page = self._page_of(block.blockNumber())
                if page not in self._styled_pages:
                    self._style_page(page)
        super().paintEvent(event)

    def paint_numbers(self, painter: QPainter, width: int) -> None:
        painter.setFont(theme.font("mono_small"))
        painter.setPen(theme.color("faint"))
        for block, rect in self._visible_blocks():
            paragraph = self._shown[block.blockNumber()]
            self._paint_tint(painter, paragraph, rect, width)
            if not paragraph.column:
                box = QRectF(0, rect.top(), width - theme.px(7), self.fontMetrics().height())
                painter.drawText(box, RIGHT, paragraph.number)

    def _paint_tint(self, painter: QPainter, paragraph: _Paragraph, rect: QRectF, width: int) -> None:
        if tone := self._tint_of(paragraph.line):
            painter.fillRect(QRectF(0, rect.top(), width, rect.height()), theme.tint(tone))

    def _tint_of(self, line: int) -> str:
        return self._tint if isinstance(self._tint, str) else self._tint.get(line, "")

    def _page_of(self, paragraph_index: int) -> int:
        return bisect_right(self._page_starts, paragraph_index) - 1

    def _visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height() and block.blockNumber() < len(self._shown):
            height = self.blockBoundingRect(block).height()
            yield block, QRectF(0, top, 0, height)
            block = block.next()
            top = top + height

    def _apply_theme(self) -> None:
        digits = theme.metrics("mono_small").horizontalAdvance(f"{self._highest_number:02}")
        width = digits + theme.px(14) if self._show_numbers and self._highest_number else 0
        self.setFont(theme.font("mono"))
        self.setTabStopDistance(theme.tab_width)
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, self.viewport().y(), width, self.viewport().height())
        self._styled_pages.clear()

    def _add_batch(self) -> None:
        first = len(self._shown)
        self._take_batch()
        if len(self._shown) > first:
            text = "\n".join(paragraph.text for paragraph in self._shown[first:])
            cursor = QTextCursor(self.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(f"\n{text}" if first else text)
            self._styled_pages.discard(self._page_of(first))
        if first == 0:
            self.moveCursor(QTextCursor.MoveOperation.Start)
        self._seek_match(first)
        if self._wanted_line:
            self.scroll_to_line(self._wanted_line)

    def _take_batch(self) -> None:
        """Move a batch of paragraphs from `_pending` to `_shown`, and schedule the next batch if this one is full."""
        self._fill_timer.stop()
        batch_size = 0
        for paragraph in self._pending:
            if self._room_in_page <= 0:
                self._page_starts.append(len(self._shown))
                self._room_in_page = PAGE
            self._shown.append(paragraph)
            cost = len(paragraph.text) + _PARAGRAPH_COST
            self._room_in_page -= cost
            batch_size += cost
            if batch_size > BATCH:
                self._fill_timer.start()
                return

    def _seek_match(self, first: int) -> None:
        """Scroll to the first match from the paragraph `first` on, unless one has been found already."""
        if self._seeking_match and self._pattern:
            for index in range(first, len(self._shown)):
                if self._pattern.search(self._shown[index].text):
                    self._seeking_match = False
                    self._reveal(index)
                    return

    def _reveal(self, index: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(index)))
        self.centerCursor()

    def _style_page(self, page: int) -> None:
        self._styled_pages.add(page)
        first = self._page_starts[page]
        is_last_page = page + 1 == len(self._page_starts)
        stop = len(self._shown) if is_last_page else self._page_starts[page + 1]
        paragraphs = self._shown[first:stop]
        block = self.document().findBlockByNumber(first)
        for paragraph, colors in zip(paragraphs, _color_spans(paragraphs, self._language), strict=True):
            formats = list(self._formats(paragraph, colors))
            if formats or block.layout().formats():
                block.layout().setFormats(formats)
            block = block.next()

    def _formats(self, paragraph: _Paragraph, colors: list[_ColorSpan]) -> Iterator[QTextLayout.FormatRange]:
        """The paragraph's syntax colours, then its marks, then its search matches."""
        for start, stop, tone in colors:
            span = _format_range(paragraph.text, start, stop)
            span.format.setForeground(theme.color(tone))
            yield span
        for start, stop in self._marks.get(paragraph.line, ()):
            span = _format_range(paragraph.text, start - paragraph.column, stop - paragraph.column)
            span.format.setBackground(theme.color(self._tint_of(paragraph.line) or "accent", alpha=0.3))
            yield span
        if self._pattern:
            for match in self._pattern.finditer(paragraph.text):
                span = _format_range(paragraph.text, match.start(), match.end())
                span.format.setBackground(theme.color("match"))
                yield span
