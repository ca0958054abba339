"""A read-only view of code, JSON or any long text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QMimeData, QRectF, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextBlock, QTextCursor, QTextLayout, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from turnscope.text import printable
from turnscope_viewer.widgets.paint import RIGHT
from turnscope_viewer.widgets.previews import numbering
from turnscope_viewer.widgets.syntax import colored
from turnscope_viewer.widgets.theme import theme

PIECE = 2000
"""Qt lays a paragraph out whole, so a longer line is cut into pieces. Copying joins them again."""
BATCH = 24_000
"""Characters put in per turn of the event loop."""
PAGE = 6_000
"""Characters highlighted together, when one of them comes into sight."""
_BREAKS = re.compile("[\u2028\u2029\ufdd0\ufdd1]")
"""Qt would start a new line at these."""


class _Piece(NamedTuple):
    line: int
    column: int
    text: str
    number: str


def _pieces(text: str, lifted: re.Pattern[str] | None) -> Iterator[_Piece]:
    start, line = 0, 1
    while start < len(text):
        stop = text.find("\n", start)
        stop = len(text) if stop < 0 else stop
        column, end = 0, stop - (stop > start and text[stop - 1] == "\r")
        number = "" if lifted else str(line)
        if lifted and (match := lifted.match(text, start, end)):
            number, start = match[1], match.end()
        for offset in range(start, max(end, start + 1), PIECE):
            shown = text[offset : min(offset + PIECE, end)]
            shown = shown if shown.isprintable() else _BREAKS.sub("\ufffd", printable(shown))
            yield _Piece(line, column, shown, number)
            column += len(shown)
        start, line = stop + 1, line + 1


def _units(text: str, index: int) -> int:
    """An index into Python's text, as Qt counts: in UTF-16 units."""
    return index if text.isascii() else len(text[:index].encode("utf-16-le")) // 2


class _Gutter(QWidget):
    def __init__(self, view: "CodeView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_numbers(painter, self.width())


class CodeView(QPlainTextEdit):
    """Long text is put in bit by bit, and only what is in sight is highlighted, so no size stalls the window."""

    def __init__(self, name: str = "Text", *, numbers: bool = True) -> None:
        super().__init__()
        self._numbers = numbers
        self._gutter = _Gutter(self)
        self._filler = QTimer(self, interval=0)
        self._filler.timeout.connect(self._fill)
        self._pattern: re.Pattern[str] | None = None
        self.setObjectName("code")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        theme.changed.connect(self._dress)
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

        `tint` is a tone for every line, or one by line number (from 1). `marks` are stretches of columns, by line
        number, that get a stronger wash: the words that differ, in a diff.

        A text that numbers its own lines gets no second set. With `lift_numbers` its own move into the margin.
        """
        self._text, self._language, self._tint, self._marks = text, language, tint, marks or {}
        own = numbering(text)
        lifted = own if lift_numbers and self._numbers else None
        first = lifted.search(text, 0, PIECE) if lifted else None
        self._highest = 0 if own and not lifted else text.count("\n") + (int(first[1]) if first else 1)
        self._coming = _pieces(text, lifted)
        self._shown: list[_Piece] = []
        self._pages: list[int] = []
        self._room = 0
        self._wanted = 0
        self._seeking = False
        self._styled: set[int] = set()
        self.clear()
        self._dress()
        self._fill()

    def text(self) -> str:
        return self._text

    def highlight(self, needle: str | re.Pattern[str] | None, *, reveal: bool = True) -> None:
        """Mark every match, in this text and later ones, and scroll to the first. A string matches in any case."""
        self._pattern = re.compile(re.escape(needle), re.I) if needle and isinstance(needle, str) else needle or None
        self._styled.clear()
        self.viewport().update()
        self._seeking = reveal and self._pattern is not None
        self._seek(0)

    def scroll_to_line(self, line: int) -> None:
        """Bring a line (from 1) to the middle, as soon as it has been put in."""
        index = bisect_left(self._shown, line, key=lambda piece: piece.line)
        self._wanted = line if index == len(self._shown) else 0
        if not self._wanted:
            self._reveal(index)

    def createMimeDataFromSelection(self) -> QMimeData:
        cursor, data = self.textCursor(), QMimeData()
        if cursor.selectionStart() == 0 and cursor.selectionEnd() == self.document().characterCount() - 1:
            data.setText(printable(self._text))
            return data
        first = self.document().findBlock(cursor.selectionStart()).blockNumber()
        head, *rest = cursor.selectedText().split("\u2029")
        joints = ("" if piece.column else "\n" for piece in self._shown[first + 1 :])
        data.setText(head + "".join(joint + text for joint, text in zip(joints, rest, strict=False)))
        return data

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, self.viewport().y(), self.viewportMargins().left(), self.viewport().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for block, rect in self._in_sight():
                self._paint_tint(painter, self._shown[block.blockNumber()], rect, self.viewport().width())
                if (page := bisect_left(self._pages, block.blockNumber() + 1) - 1) not in self._styled:
                    self._style(page)
        super().paintEvent(event)

    def paint_numbers(self, painter: QPainter, width: int) -> None:
        painter.setFont(theme.font("mono_small"))
        painter.setPen(theme.color("faint"))
        for block, rect in self._in_sight():
            piece = self._shown[block.blockNumber()]
            self._paint_tint(painter, piece, rect, width)
            if not piece.column:
                box = QRectF(0, rect.top(), width - theme.px(7), self.fontMetrics().height())
                painter.drawText(box, RIGHT, piece.number)

    def _paint_tint(self, painter: QPainter, piece: _Piece, rect: QRectF, width: int) -> None:
        if tone := self._tone(piece.line):
            painter.fillRect(QRectF(0, rect.top(), width, rect.height()), theme.tint(tone))

    def _tone(self, line: int) -> str:
        return self._tint if isinstance(self._tint, str) else self._tint.get(line, "")

    def _in_sight(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height() and block.blockNumber() < len(self._shown):
            height = self.blockBoundingRect(block).height()
            yield block, QRectF(0, top, 0, height)
            block, top = block.next(), top + height

    def _dress(self) -> None:
        digits = theme.metrics("mono_small").horizontalAdvance(f"{self._highest:02}")
        width = digits + theme.px(14) if self._numbers and self._highest else 0
        self.setFont(theme.font("mono"))
        self.setTabStopDistance(theme.metrics("mono").horizontalAdvance("    "))
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, self.viewport().y(), width, self.viewport().height())
        self._styled.clear()

    def _fill(self) -> None:
        first, size = len(self._shown), 0
        self._filler.stop()
        for piece in self._coming:
            if self._room <= 0:
                self._pages.append(len(self._shown))
                self._room = PAGE
            self._shown.append(piece)
            cost = len(piece.text) + 12
            self._room, size = self._room - cost, size + cost
            if size > BATCH:
                self._filler.start()
                break
        if len(self._shown) > first:
            cursor = QTextCursor(self.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText("\n" * bool(first) + "\n".join(piece.text for piece in self._shown[first:]))
            self._styled.discard(bisect_left(self._pages, first + 1) - 1)
        if not first:
            self.moveCursor(QTextCursor.MoveOperation.Start)
        self._seek(first)
        if self._wanted:
            self.scroll_to_line(self._wanted)

    def _seek(self, first: int) -> None:
        if self._seeking and self._pattern:
            for index in range(first, len(self._shown)):
                if self._pattern.search(self._shown[index].text):
                    self._seeking = False
                    self._reveal(index)
                    return

    def _reveal(self, index: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(index)))
        self.centerCursor()

    def _style(self, page: int) -> None:
        self._styled.add(page)
        first = self._pages[page]
        pieces = self._shown[first : self._pages[page + 1] if page + 1 < len(self._pages) else None]
        spans: list[list[tuple[int, int, str]]] = [[]]
        column = 0
        for value, tone in colored("\n".join(piece.text for piece in pieces), self._language):
            for index, part in enumerate(value.split("\n")):
                if index:
                    spans.append([])
                    column = 0
                if tone and part:
                    spans[-1].append((column, column + len(part), tone))
                column += len(part)
        block = self.document().findBlockByNumber(first)
        for piece, colors in zip(pieces, spans, strict=True):
            formats = list(self._formats(piece, colors))
            if formats or block.layout().formats():
                block.layout().setFormats(formats)
            block = block.next()

    def _formats(self, piece: _Piece, colors: list[tuple[int, int, str]]) -> Iterator[QTextLayout.FormatRange]:
        def stretch(start: int, stop: int) -> QTextLayout.FormatRange:
            result = QTextLayout.FormatRange()
            result.start = _units(piece.text, max(start, 0))
            result.length = _units(piece.text, max(stop, 0)) - result.start
            return result

        for start, stop, tone in colors:
            (found := stretch(start, stop)).format.setForeground(theme.color(tone))
            yield found
        for start, stop in self._marks.get(piece.line, ()):
            found = stretch(start - piece.column, stop - piece.column)
            found.format.setBackground(theme.color(self._tone(piece.line) or "accent", 0.3))
            yield found
        for match in self._pattern.finditer(piece.text) if self._pattern else ():
            (found := stretch(*match.span())).format.setBackground(theme.color("match"))
            yield found
