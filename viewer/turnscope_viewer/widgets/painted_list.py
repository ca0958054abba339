"""Tables and lists that paint their own lines, which is quicker than a delegate."""

import math
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent

from turnscope_viewer.widgets.icons import paint_icon
from turnscope_viewer.widgets.paint import CENTER, paint_text
from turnscope_viewer.widgets.row_cache import RowCache, VisibleRow
from turnscope_viewer.widgets.table import Index, Role, Table
from turnscope_viewer.widgets.text import plain, tooltip
from turnscope_viewer.widgets.theme import theme

_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    def __init__(self, view: "PaintedList") -> None:
        super().__init__()
        self._view = view
        self.count = 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return plain(self._view.line_text(index.row()))
        if role == Role.ToolTipRole:
            return tooltip(self._view.line_tooltip(index.row()))
        return None


class PaintedTable(Table):
    """A table whose subclass paints each line whole. The model still serves tooltips, copying and screen readers."""

    def __init__(self, name: str, model: QAbstractTableModel, hint: str = "") -> None:
        super().__init__(name, model, header=False, hint=hint)
        self._row_cache = RowCache(self.viewport())
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def cache_key(self, line: int) -> Hashable:
        """A value that changes whenever `paint_line` would draw differently. Until then, its picture is reused."""
        raise NotImplementedError

    def paint_line(self, painter: QPainter, rect: QRectF, line: int, selected: bool) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint all lines in one call. A delegate would cross between Qt and Python several times for each."""
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._row_cache.picture(self._visible_rows()))
            if not self.model().rowCount():
                paint_text(painter, self.viewport().rect(), self.hint, "muted", align=CENTER)

    def _visible_rows(self) -> Iterator[VisibleRow]:
        current = self.currentIndex().row()
        height = self.verticalHeader().defaultSectionSize()
        scrolled = self.verticalOffset()
        stop_line = min(math.ceil((scrolled + self.viewport().height()) / height), self.model().rowCount())
        line_rect = QRectF(0, 0, self.viewport().width(), height)
        for line in range(scrolled // height, stop_line):
            selected = line == current
            draw = partial(self.paint_line, rect=line_rect, line=line, selected=selected)
            yield VisibleRow((self.cache_key(line), selected), line * height - scrolled, height, draw)


class PaintedList(PaintedTable):
    """Subclasses say what each line shows. A click and Enter both `activate` one."""

    def __init__(self, name: str, hint: str = "") -> None:
        model = _Model(self)
        super().__init__(name, model, hint)
        self._model = model
        self.clicked.connect(lambda index: self.activate(index.row()))

    def line_text(self, line: int) -> str:
        """The line as plain text, for screen readers and copying."""
        raise NotImplementedError

    def line_tooltip(self, line: int) -> str:
        return self.line_text(line)

    def activate(self, line: int) -> None:
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        """Call this when the lines have changed. The scroll position is kept."""
        if count != self._model.count:
            position = self.verticalScrollBar().value()
            self._model.beginResetModel()
            self._model.count = count
            self._model.endResetModel()
            self.executeDelayedItemsLayout()  # Left until the paint, it would ask for a second one.
            self.verticalScrollBar().setValue(position)
        self.viewport().update()

    def select_in_place(self, line: int) -> None:
        """Select a line without scrolling to it; -1 selects none."""
        self.setAutoScroll(False)
        if line >= 0:
            self.setCurrentIndex(self._model.index(line, 0))
        else:
            self.selectionModel().clear()
        self.setAutoScroll(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.activate(self.currentIndex().row())
        else:
            super().keyPressEvent(event)


def paint_chevron(painter: QPainter, x: float, middle: float, unfolded: bool) -> None:
    side = theme.px(13)
    paint_icon(painter, QRectF(x, middle - side / 2, side, side), "chevron-down" if unfolded else "chevron-right")
