"""Each block's state under each strategy, at one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from turnscope.analysis.compare import WHAT_A_MISS_IS
from turnscope.events.terms import STATES
from turnscope.model.timeline import Snapshot
from turnscope.text import first_line, short_number
from turnscope_viewer.screens.compare.maps import MapHeader
from turnscope_viewer.screens.compare.run_rows import Row
from turnscope_viewer.widgets.block_row import BlockRow, paint_block_row
from turnscope_viewer.widgets.paint import paint_pill, paint_text, pill_width
from turnscope_viewer.widgets.table import Index, Role, Table
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

_ROOT = QModelIndex()
_ABSENT = -1
"""The state of a block that a run never has, such as a recorded summary under a strategy."""


class _States(QAbstractTableModel):
    """A row for each block of the log; the first column names it, and each other is a run."""

    def __init__(self) -> None:
        super().__init__()
        self.show([], call=1, only_differing=False)

    def show(self, rows: Sequence[Row], call: int, only_differing: bool) -> None:
        self.beginResetModel()
        self.rows = rows
        self.call = call
        timelines = [row.run.timeline for row in rows if row.run.timeline]
        self.snapshots: list[Snapshot] = [each.snapshot(min(call, each.calls + 1)) for each in timelines]
        blocks = min((len(each.log.blocks) for each in timelines), default=0)
        self.states = np.full((len(timelines), blocks + 1), _ABSENT)
        for states, snapshot in zip(self.states, self.snapshots, strict=True):
            logged = snapshot.ids <= blocks
            states[snapshot.ids[logged]] = snapshot.states[logged]
        entered = (self.states != _ABSENT).any(axis=0)
        self.entered = int(entered.sum())
        if only_differing and len(rows) > 1:
            differs_from_first_run = (self.states != self.states[:1]).any(axis=0)
            self.ids = np.flatnonzero(differs_from_first_run)
        else:
            self.ids = np.flatnonzero(entered)
        self.endResetModel()

    def block_row(self, number: int) -> BlockRow:
        timeline = self.snapshots[0].timeline
        return BlockRow.of(timeline.block(int(self.ids[number])), timeline)

    def state(self, index: Index) -> str:
        code = self.states[index.column() - 1, self.ids[index.row()]]
        return "" if code == _ABSENT else STATES[code]

    def miss(self, index: Index) -> int | None:
        """The position of the next miss that this block's loss causes, else of the last one."""
        misses = self.rows[index.column() - 1].run.misses
        if not misses or self.state(index) == "full":
            return None
        found = np.flatnonzero(misses.sources == self.ids[index.row()])
        coming = found[misses.calls[found] >= self.call]
        if len(coming):
            return int(coming[0])
        return int(found[-1]) if len(found) else None

    def remark(self, index: Index, *, short: bool = False) -> str:
        """Such as "missed at 41". A question mark says that an opaque summary may have held the fact."""
        misses = self.rows[index.column() - 1].run.misses
        at = self.miss(index)
        if misses is None or at is None:
            return ""
        call = f"{misses.calls[at]}" if misses.certain[at] else f"{misses.calls[at]}?"
        return f"miss {call}" if short else f"missed at {call}"

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return first_line(self.rows[section - 1].label) if section else "Block"
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        if not index.column():
            text = str(self.block_row(index.row()))
            return first_line(text) if role == Role.DisplayRole else tooltip(text)
        if role == Role.DisplayRole:
            return f"{self.state(index) or 'not in this run'} {self.remark(index)}".strip()
        entry = self.snapshots[index.column() - 1].find(int(self.ids[index.row()]))
        if entry is None:
            return tooltip("A recorded summary, which a simulation leaves out.")
        change = entry.change
        why = [f"Since call {change.call}: {change.reason} ({change.basis})", change.text or ""] if change else []
        if remark := self.remark(index):
            why.insert(0, f"{remark.capitalize()}\n{WHAT_A_MISS_IS}")
        return tooltip("\n".join(why).strip(), f"{entry.state}, size {short_number(entry.size)}")


class _Cells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        px = theme.px
        box = QRectF(option.rect)
        assert isinstance(model, _States)
        painter.fillRect(QRectF(box.left(), box.bottom() - 1, box.width(), 1), theme.color("grid"))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, theme.color("selection"))
        if not index.column():
            paint_block_row(painter, box, model.block_row(index.row()))
        elif state := model.state(index):
            box.setLeft(paint_pill(painter, box.left() + px(4), box.center().y(), state, state).right() + px(6))
            remark = model.remark(index)
            if theme.metrics("small").horizontalAdvance(remark) > box.width():
                remark = model.remark(index, short=True)
            paint_text(painter, box, remark, "error", "small")
        else:
            paint_text(painter, box.adjusted(px(12), 0, 0, 0), "not in this run", "faint", "small")


class StatesTable(Table):
    miss_chosen = Signal(int, int)
    """The run's position among the columns, and the miss's in that run."""

    def __init__(self) -> None:
        self.states = _States()
        super().__init__("States of the blocks", self.states)
        self.maps = MapHeader(self)
        self.setHorizontalHeader(self.maps)
        self.maps.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setItemDelegate(_Cells(self))
        self.setMouseTracking(True)

    def show_call(self, rows: Sequence[Row], call: int, only_differing: bool) -> None:
        """The block at the top stays there."""
        states = self.states
        bar = self.verticalScrollBar()
        top = states.ids[max(self.rowAt(0), 0)] if len(states.ids) and bar.value() else 0
        if rows is not self.maps.rows:
            self.maps.set_rows(rows)
        self.maps.call = call
        states.show(rows, call, only_differing)
        if states.entered:
            self.hint = (
                "Every block has the same state in every run at this call. Move the cursor on, or show all rows."
            )
        elif rows:
            self.hint = "No block has entered yet."
        else:
            self.hint = "Scoring…"
        self._fit()
        bar.setValue(int(np.searchsorted(states.ids, top)) * theme.row_height)

    def block_at(self, row: int) -> int:
        return int(self.states.ids[row])

    def select_block(self, block: int, *, reveal: bool) -> None:
        found = np.flatnonzero(self.states.ids == block)
        bar = self.verticalScrollBar()
        position = bar.value()
        if self.currentIndex().row() not in found:
            self.select_row(int(found[0]) if len(found) else -1)
        if not reveal:
            bar.setValue(position)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        px = theme.px
        runs = len(self.states.rows)
        room = self.viewport().width()
        each = min(max((room - px(270)) // max(runs, 1), px(132)), max(px(250), room // 5))
        for column in range(runs + 1):
            self.setColumnWidth(column, each if column else max(room - each * runs, px(250)))
        self.maps.tall = min(max(self.height() * 3 // 10, px(68)), px(170))
        self.updateGeometries()

    def _miss_under(self, event: QMouseEvent) -> tuple[int, int] | None:
        index = self.indexAt(event.position().toPoint())
        if index.column() < 1:
            return None
        pill_right = self.visualRect(index).x() + pill_width(self.states.state(index))
        if event.position().x() < pill_right:
            return None
        miss = self.states.miss(index)
        return None if miss is None else (index.column() - 1, miss)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if self._miss_under(event) else shapes.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        found = self._miss_under(event)
        super().mouseReleaseEvent(event)
        if found:
            self.miss_chosen.emit(*found)
