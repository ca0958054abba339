"""What every chart over the calls shares: one axis, zoom and pan, scrubbing, tooltips and the cursor."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from turnscope.text import short_number
from turnscope_viewer.widgets.paint import CENTER, RIGHT, paint_text
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

Values = NDArray[np.int64] | NDArray[np.float64]
_FEWEST_CALLS = 4
"""In sight at the deepest zoom."""


def round_number(number: float) -> str:
    """128k, where `short_number` gives 128.0k."""
    return short_number(number).replace(".0", "")


def ticks(low: float, high: float, most: float) -> list[int]:
    """At most about `most` round, whole numbers between two bounds."""
    rough = max((high - low) / max(most, 1), 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(int(power * m) for m in (1, 2, 2.5, 5, 10) if power * m >= rough and power * m % 1 == 0)
    return list(range(math.ceil(low / step) * step, math.floor(high) + 1, step))


def _paint_envelope(painter: QPainter, xs: Values, ys: Values, color: QColor, width: float) -> None:
    """A line with more corners than pixels, as one upright bar in each pixel: far quicker, and the same to the eye."""
    columns, starts = np.unique(xs.astype(np.int64), return_index=True)
    before = ys[np.maximum(starts - 1, 0)]
    tops = np.minimum(np.minimum.reduceat(ys, starts), before) - width / 2
    heights = np.maximum(np.maximum.reduceat(ys, starts), before) + width / 2 - tops
    widths = np.maximum(np.diff(columns, append=columns[-1] + 1), round(width / 2))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRects(list(map(QRectF, columns.tolist(), tops.tolist(), widths.tolist(), heights.tolist())))
    painter.restore()


class CallAxis(QObject):
    """The calls in sight, from `first` to `last`, and the cursor. Charts that share one zoom and pan together."""

    range_changed = Signal()
    cursor_changed = Signal()
    scrubbed = Signal(int)
    """The user pointed at a call. Whoever owns the axis moves the cursor."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.count, self.call = 0, 0
        self.first, self.last = 1.0, 2.0

    @property
    def zoomed(self) -> bool:
        return self.first > 1 or self.last < self.count

    def set_count(self, count: int) -> None:
        first, last = (self.first, self.last) if self.zoomed else (1, count)
        self.count = count
        self.show(first, last)

    def set_call(self, call: int) -> None:
        if call != self.call:
            self.call = call
            if self.zoomed and not self.first <= call <= self.last:
                self.pan(call - (self.first + self.last) / 2)
            self.cursor_changed.emit()

    def show(self, first: float, last: float) -> None:
        end = max(self.count, 2)
        span = min(max(last - first, _FEWEST_CALLS), end - 1)
        self.first = min(max(first, 1), end - span)
        self.last = self.first + span
        self.range_changed.emit()

    def reset(self) -> None:
        self.show(1, self.count)

    def pan(self, calls: float) -> None:
        self.show(self.first + calls, self.last + calls)

    def zoom(self, factor: float, around: float | None = None) -> None:
        """Over 1 zooms in, about the cursor unless told otherwise."""
        middle = self.call if around is None else around
        factor = min(factor, (self.last - self.first) / _FEWEST_CALLS)
        self.show(middle - (middle - self.first) / factor, middle + (self.last - middle) / factor)


class CallChart(QWidget):
    """Override `paint_plot`, and `explain` for a tooltip. Call `invalidate` when the data change.

    The plot is kept in a pixmap, so a move of the cursor costs one copy and one line. Click or drag scrubs; the wheel
    zooms; Shift with the wheel, or a drag with another button, pans; a double click shows everything.
    """

    margins = (44, 6, 12, 20)
    """Left, top, right and bottom, before zoom. Charts in one column line up while left and right stay as they are."""
    cursor_handle = False

    def __init__(self, axis: CallAxis, name: str) -> None:
        super().__init__()
        self.axis = axis
        self.top = 1.0
        """The value at the top of the plot, for `y_of`."""
        self._cache: QPixmap | None = None
        self._grip = 0.0
        self._cursor_at = axis.call
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        axis.range_changed.connect(self.invalidate)
        axis.cursor_changed.connect(self._move_cursor)
        theme.changed.connect(self.invalidate)

    def paint_plot(self, painter: QPainter) -> None:
        raise NotImplementedError

    def explain(self, call: int, point: QPointF) -> tuple[str, str]:
        """The title and the text of the tooltip, as plain text."""
        return "", ""

    def invalidate(self) -> None:
        self._cache = None
        self.update()

    @property
    def plot(self) -> QRectF:
        left, top, right, bottom = map(theme.px, self.margins)
        return QRectF(left, top, max(self.width() - left - right, 1), max(self.height() - top - bottom, 1))

    def x_of(self, call: float) -> float:
        plot, axis = self.plot, self.axis
        return plot.left() + (call - axis.first) / (axis.last - axis.first) * plot.width()

    def y_of(self, value: float) -> float:
        plot = self.plot
        return plot.bottom() - value / self.top * plot.height()

    def call_at(self, x: float) -> int:
        return max(min(round(self._position(x)), self.axis.count), 1)

    def in_sight(self, values: Values) -> NDArray[np.int64]:
        """Indexes into values by call: those in sight, thinned to each pixel's lowest and highest."""
        start, stop = int(self.axis.first) - 1, min(math.ceil(self.axis.last), self.axis.count, len(values))
        size = int((stop - start) // self.plot.width())
        if size < 2:
            return np.arange(start, stop)
        padded = np.pad(values[start:stop], (0, (start - stop) % size), "edge").reshape(-1, size)
        offsets = start + size * np.arange(len(padded))
        return np.unique(np.r_[start, offsets + padded.argmin(axis=1), offsets + padded.argmax(axis=1), stop - 1])

    def marks_in_sight(self, calls: list[int] | NDArray[np.int64], apart: int = 1) -> Iterator[float]:
        """Where to draw marks on these calls, leaving out those less than `apart` pixels from one another."""
        axis, plot = self.axis, self.plot
        numbers = np.minimum(np.asarray(calls, np.int64), axis.count)
        numbers = numbers[(numbers >= axis.first) & (numbers <= axis.last)]
        xs = plot.left() + (numbers - axis.first) / (axis.last - axis.first) * plot.width()
        yield from xs[np.unique(xs // apart, return_index=True)[1]].tolist()

    def paint_curve(
        self, painter: QPainter, values: Values, tone: str, width: float = 1.6, *, dashed: bool = False
    ) -> None:
        """A line through values by call."""
        indexes, plot, axis = self.in_sight(values), self.plot, self.axis
        xs = plot.left() + (indexes + 1 - axis.first) / (axis.last - axis.first) * plot.width()
        ys = plot.bottom() - values[indexes] / self.top * plot.height()
        if len(xs) > plot.width() and not dashed:
            _paint_envelope(painter, xs.clip(plot.left(), plot.right()), ys, theme.color(tone), width)
            return
        bends = np.ones(len(ys), bool)
        bends[1:-1] = (ys[1:-1] != ys[:-2]) | (ys[1:-1] != ys[2:])
        points = list(map(QPointF, xs[bends].tolist(), ys[bends].tolist()))
        if axis.count == 1 and points:
            points.append(QPointF(plot.right(), points[0].y()))
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        painter.save()
        painter.setClipRect(plot.adjusted(0, -2, 0, 2))
        painter.setPen(QPen(theme.color(tone), width, style, Qt.PenCapStyle.FlatCap))
        if len(points) < 400 or dashed:
            painter.drawPolyline(points)
        else:  # Joining the corners of a long, wide, jagged line takes Qt a hundred times as long.
            painter.drawLines(list(map(QLineF, points, points[1:])))
        painter.restore()

    def paint_value_axis(self, painter: QPainter) -> None:
        """Grid lines from 0 to `top`, with their labels."""
        plot = self.plot
        for value in ticks(0, self.top, max(plot.height() / theme.px(34), 2.6)):
            y = round(self.y_of(value))
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.color("grid"))
            box = QRectF(0, y - theme.px(8), plot.left() - theme.px(7), theme.px(16))
            paint_text(painter, box, round_number(value), "muted", "small", RIGHT)

    def paint_call_axis(self, painter: QPainter) -> None:
        """Call numbers along the bottom of the widget."""
        axis, height = self.axis, theme.px(18)
        calls = ticks(axis.first, min(axis.last, axis.count), self.plot.width() / theme.px(105))
        for call in sorted({*calls, *([1] if axis.first == 1 and axis.count else [])}):
            label = f"{call:,}"
            width = theme.metrics("small").horizontalAdvance(label) + 4
            box = QRectF(min(self.x_of(call) - width / 2, self.width() - width), self.height() - height, width, height)
            paint_text(painter, box, label, "muted", "small", CENTER)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._cache is None or self._cache.size() != self.size() * ratio:
            self._cache = QPixmap(self.size() * ratio)
            self._cache.setDevicePixelRatio(ratio)
            self._cache.fill(Qt.GlobalColor.transparent)
            with QPainter(self._cache) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.paint_plot(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._cache)
            self.paint_cursor(painter)

    def _move_cursor(self) -> None:
        reach = theme.px(6) + 2
        for call in (self._cursor_at, self.axis.call):
            x = min(max(self.x_of(min(call, self.axis.count)), 0), self.width())
            self.update(round(x) - reach, 0, 2 * reach, self.height())
        self._cursor_at = self.axis.call

    def paint_cursor(self, painter: QPainter) -> None:
        call = min(self.axis.call, self.axis.count)
        if not self.axis.first <= call <= self.axis.last:
            return
        x, plot, r = round(self.x_of(call)), self.plot, theme.px(6)
        top = 0 if self.cursor_handle else plot.top()
        painter.fillRect(QRectF(x - 1, top, 2, plot.bottom() - top + self.cursor_handle * 2 * r), theme.color("accent"))
        if self.cursor_handle:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("accent"))
            painter.drawPolygon(QPolygonF([QPointF(x - r, 0), QPointF(x + r, 0), QPointF(x, 1.4 * r)]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self._position(event.position().x())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.axis.count:
            return
        point = event.position()
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.axis.scrubbed.emit(self.call_at(min(max(point.x(), self.plot.left()), self.plot.right())))
        elif event.buttons():
            self.axis.pan(self._grip - self._position(point.x()))
        else:
            title, text = self.explain(self.call_at(point.x()), point)
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(text, title), self)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.axis.reset()

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()

    def wheelEvent(self, event: QWheelEvent) -> None:
        delta = event.angleDelta()
        if abs(delta.x()) > abs(delta.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.axis.pan(-(delta.x() or delta.y()) / 1200 * (self.axis.last - self.axis.first))
        else:
            self.axis.zoom(1.25 ** (delta.y() / 120), self._position(event.position().x()))

    def _position(self, x: float) -> float:
        plot, axis = self.plot, self.axis
        return axis.first + (x - plot.left()) / plot.width() * (axis.last - axis.first)
