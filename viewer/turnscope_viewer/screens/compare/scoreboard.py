"""Every run's scores."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from turnscope.analysis.compare import Comparison
from turnscope.sizing.prices import money
from turnscope.text import first_line
from turnscope_viewer.screens.compare.run_rows import Row, caveats, comparison_of
from turnscope_viewer.widgets.paint import LEFT, RIGHT, paint_pill, paint_swatch, paint_text, pill_width
from turnscope_viewer.widgets.table import Index, Role, Table
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

COST = 4
AGAINST = 6
OVER = 8
MISSES = 9
_ROOT = QModelIndex()
_MEANINGS = (
    "Double-click a row to open it in Replay.",
    "The largest context that was sent.",
    "The contexts of all calls, added up.",
    "The share of that which the prompt cache would serve.",
    "Modelled, for input only. It counts the cache, re-reading, and the requests to a summariser or a pruner.",
    "The part of the input cost that pays for fetching again what the strategy hid.",
    "The change in cost. One that is smaller than the cost model's error is a tie. "
    "Another recording did other work, so it gets only the ratio of its cost to the first one's.",
    "Named passes, and calls at which something was cleared outside one.",
    "Calls whose context is over the limit.",
    "Calls that use a fact, or edit a line, that their context lacks. With an opaque summary it is a range.",
    "How many of your instructions the context holds at the end. Unclear ones count only in the higher figure.",
)


def _on_two_lines(title: str) -> str:
    """Broken at the space nearest to its middle."""
    spaces = [at for at, letter in enumerate(title) if letter == " "]
    at = min(spaces, key=lambda at: abs(2 * at - len(title)), default=None)
    return title if at is None else f"{title[:at]}\n{title[at + 1 :]}"


class _Scores(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.wraps_headers = False
        self.set_rows(())

    def set_rows(self, rows: Sequence[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.comparison: Comparison = comparison_of(rows)
        self.headers = ["Run", *self.comparison.headers]
        self.cells = [[first_line(row.label), *self.comparison.cells(row.run)] for row in rows]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        values = {
            Role.DisplayRole: _on_two_lines(self.headers[section]) if self.wraps_headers else self.headers[section],
            Role.TextAlignmentRole: RIGHT if section else LEFT,
            Role.ToolTipRole: tooltip(_MEANINGS[section]),
        }
        return values.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        run = self.rows[index.row()].run
        text = self.cells[index.row()][index.column()]
        if role == Role.DisplayRole:
            flags = caveats(run) if run.timeline and not index.column() else ()
            return " · ".join([text, *(flag for flag, _ in flags)])
        if role == Role.ToolTipRole and index.column() == COST and run.cost:
            lines = [_MEANINGS[COST]]
            if run.recorded:
                lines.insert(0, f"The reported usage of its calls cost {money(run.reported_cost, run.cost.unit)}.")
            if run.cost.model_calls:
                lines.append(f"Of this, {money(run.cost.model_calls, run.cost.unit)} is for summaries or pruning.")
            if run.cost.unit != "usd":
                lines.append(f"In {run.cost.unit}.")
            return tooltip("\n".join(lines))
        if role == Role.ToolTipRole:
            about = "\n".join([run.error] if run.error else run.notes)
            return tooltip(_MEANINGS[index.column()]) if index.column() else tooltip(about, run.name)
        return None

    def tone(self, number: int, column: int) -> str:
        row = self.rows[number]
        if row.stale:
            return "faint"
        if not row.run.scores:
            return "error"
        if column == AGAINST and (difference := self.comparison.difference(row.run)):
            if difference.is_saving:
                return "good"
            return "error" if difference.is_loss else "muted"
        return "error" if column == OVER and row.run.scores.calls_over_limit else "text"


class _Cells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        px = theme.px
        box = QRectF(option.rect)
        assert isinstance(model, _Scores)
        row = model.rows[index.row()]
        text = model.cells[index.row()][index.column()]
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, theme.color("selection", 0.7))
        if index.column():
            paint_text(
                painter, box.adjusted(0, 0, -px(8), 0), text, model.tone(index.row(), index.column()), "mono", RIGHT
            )
            return
        paint_swatch(painter, box.left() + px(9), box.center().y(), row.tone, hollow=not row.run.deployable)
        box.setLeft(box.left() + px(26))
        used = paint_text(painter, box, text) + px(6)
        if row.run.timeline and (flags := caveats(row.run)):
            flag, tone = flags[0]
            if used + pill_width(flag) <= box.width():
                paint_pill(painter, box.left() + used, box.center().y(), flag, tone)
            elif used + px(8) <= box.width():  # the tooltip and the card still say it
                paint_text(painter, box.adjusted(used - px(3), 0, 0, 0), "*", tone)


class Scoreboard(Table):
    """As high as its rows, up to `most_rows`."""

    def __init__(self, most_rows: int = 6) -> None:
        self.scores = _Scores()
        self._most_rows = most_rows
        super().__init__("Scoreboard", self.scores, hint="Scoring…")
        self.setItemDelegate(_Cells(self))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        theme.changed.connect(self._fit)

    def set_rows(self, rows: Sequence[Row]) -> None:
        self.scores.set_rows(rows)
        self._fit()

    def sizeHint(self) -> QSize:
        rows = min(max(len(self.scores.rows), 3), self._most_rows)
        bar = self.horizontalScrollBar()
        height = self.horizontalHeader().sizeHint().height() + rows * theme.row_height
        if self.horizontalHeader().length() > self.viewport().width():
            height += bar.sizeHint().height()
        return QSize(600, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Figures are never cut. The names get what they need of the rest, and the figures share what is left."""
        px = theme.px
        scores = self.scores
        widths = self._figure_widths(wrapped=False)
        wraps = self.viewport().width() - sum(widths) < px(220)
        if wraps:
            widths = self._figure_widths(wrapped=True)
        if wraps != scores.wraps_headers:
            scores.wraps_headers = wraps
            scores.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(scores.headers) - 1)
            self.updateGeometries()
        names = [scores.index(row, 0).data() for row in range(len(scores.rows))]
        longest_name = max((theme.metrics().horizontalAdvance(name) for name in names), default=0)
        wanted_for_names = max(longest_name + px(56), px(220))
        room = self.viewport().width() - sum(widths)
        spare_for_each = max(room - wanted_for_names, 0) // len(widths)
        self.setColumnWidth(0, max(room - spare_for_each * len(widths), px(130)))
        for column, width in enumerate(widths, 1):
            self.setColumnWidth(column, width + spare_for_each)
        self.updateGeometry()

    def _figure_widths(self, *, wrapped: bool) -> list[int]:
        widths = []
        for at, title in enumerate(self.scores.headers[1:], 1):
            lines = _on_two_lines(title).split("\n") if wrapped else [title]
            needed = [theme.metrics().horizontalAdvance(line) for line in lines]
            needed += [theme.metrics("mono").horizontalAdvance(cells[at]) for cells in self.scores.cells]
            widths.append(max(needed) + theme.px(18))
        return widths
