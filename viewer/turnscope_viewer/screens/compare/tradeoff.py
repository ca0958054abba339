"""The plot of cost against misses."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from turnscope.analysis.compare import cost_title
from turnscope.analysis.difference import miss_range
from turnscope.analysis.ticks import ticks
from turnscope.sizing.prices import CostUnit, money
from turnscope.text import first_line
from turnscope_viewer.screens.compare.run_rows import Row
from turnscope_viewer.widgets.chart import round_number
from turnscope_viewer.widgets.paint import CENTER, RIGHT, paint_text
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

_MARGIN = 0.25
"""The axis of cost spans only the points, and this share of their spread on each side."""
_NARROWEST_SPREAD = 0.2
"""As a share of the highest cost, so that runs which tie do not look far apart."""


class Point(NamedTuple):
    key: int
    name: str
    cost: float
    misses: tuple[int, int]
    tone: str
    hollow: bool = False
    """A reference that cannot be deployed."""


def points_of(rows: Sequence[Row]) -> tuple[list[Point], CostUnit]:
    """A point for each run whose cost is in the first run's unit, and that unit."""
    unit: CostUnit = next((row.run.cost.unit for row in rows if row.run.cost), "usd")
    points = [
        Point(number, label, run.scores.cost, run.scores.calls_with_miss, tone, hollow=not run.deployable)
        for number, (run, label, tone, *_) in enumerate(rows)
        if run.scores and run.cost and run.cost.unit == unit
    ]
    return points, unit


class Tradeoff(QWidget):
    """A point sits at the high end of its misses, with a line down to the low end."""

    picked = Signal(int)
    """The key of the point that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.points: Sequence[Point] = ()
        self._unit: CostUnit = "usd"
        self._chosen = -1
        self._costs = (0.0, 1.0)
        self._max_misses = 1.0
        self.setAccessibleName("Plot of cost against misses")
        self.setMouseTracking(True)
        self.setMinimumSize(200, 90)

    def set_points(self, points: Sequence[Point], unit: CostUnit) -> None:
        cheapest = min((point.cost for point in points), default=0)
        dearest = max((point.cost for point in points), default=0)
        misses = max((point.misses[1] for point in points), default=0)
        margin = max(dearest - cheapest, dearest * _NARROWEST_SPREAD) * _MARGIN
        self._costs = (max(cheapest - margin, 0), (dearest + margin) or 1)
        self._max_misses = max(misses, 1) * 1.15
        self.points = points
        self._unit = unit
        self.setAccessibleDescription("; ".join(f"{point.name}: {self._figures(point)}" for point in points))
        self.update()

    def choose(self, key: int) -> None:
        self._chosen = key
        self.update()

    @property
    def plot(self) -> QRectF:
        px = theme.px
        return QRectF(self.rect()).adjusted(px(40), px(18), -px(12), -px(24))

    def place(self, cost: float, misses: float) -> QPointF:
        plot = self.plot
        lowest, highest = self._costs
        return QPointF(
            plot.left() + (cost - lowest) / (highest - lowest) * plot.width(),
            plot.bottom() - misses / self._max_misses * plot.height(),
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.points:
            return
        with QPainter(self) as painter:
            self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for point in self.points:
                self._paint_point(painter, point)
            self._paint_labels(painter)

    def _paint_axes(self, painter: QPainter) -> None:
        plot = self.plot
        px = theme.px
        for value in ticks(0, self._max_misses, max(plot.height() / px(28), 2)):
            y = round(self.place(0, value).y())
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.color("grid" if value else "faint"))
            box = QRectF(0, y - px(8), plot.left() - px(7), px(16))
            paint_text(painter, box, round_number(value), "muted", "small", RIGHT)
        painter.fillRect(QRectF(plot.left(), plot.top(), 1, plot.height()), theme.color("faint"))
        for value in ticks(*self._costs, max(plot.width() / px(60), 2), whole=False):
            x = self.place(value, 0).x()
            text = f"${value:,.6g}" if self._unit == "usd" else round_number(value)
            if x + px(18) < self.width():
                box = QRectF(x - px(35), self.height() - px(18), px(70), px(18))
                paint_text(painter, box, text, "muted", "small", CENTER)
        titles = QRectF(px(9), 0, self.width() - px(18), px(14))
        used = paint_text(painter, titles, "↑ calls with a miss", "muted", "small")
        across = f"{cost_title({self._unit}).lower()} →"
        paint_text(painter, titles.adjusted(used + px(8), 0, 0, 0), across, "muted", "small", RIGHT)

    def _paint_point(self, painter: QPainter, point: Point) -> None:
        low, high = (self.place(point.cost, misses) for misses in point.misses)
        color = theme.color(point.tone)
        radius = theme.px(5)
        if low != high:
            painter.setPen(QPen(theme.color(point.tone, 0.55), 2))
            painter.drawLines([QLineF(low, high), QLineF(low.x() - 3, low.y(), low.x() + 3, low.y())])
        painter.setPen(QPen(color, 1.4) if point.hollow else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(theme.color("panel") if point.hollow else color)
        painter.drawEllipse(high, radius, radius)
        if point.key == self._chosen:
            painter.setPen(QPen(color, 1.2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(high, radius + 3, radius + 3)

    def _paint_labels(self, painter: QPainter) -> None:
        for point, text, box in self.labels():
            centre = self._centre(point)
            nearest = QPointF(min(max(centre.x(), box.left() - 2), box.right()), box.center().y())
            if abs(nearest.y() - centre.y()) > theme.px(9):
                painter.setPen(QPen(theme.color(point.tone, 0.5), 1))
                painter.drawLine(centre, nearest)
            paint_text(painter, box, text, point.tone, "small")

    def labels(self) -> list[tuple[Point, str, QRectF]]:
        """Each clear of the others and of the points, and where there is room of their ranges too.

        Where room is short a label is cut, or left out. The colour and the tooltip still name the point.
        """
        from_the_top = sorted(self.points, key=lambda point: -point.misses[1])
        layouts = [self._lay_out(order) for order in (self.points, from_the_top, from_the_top[::-1])]
        return max(layouts, key=lambda labels: (len(labels), sum(len(text) for _, text, _ in labels)))

    def _lay_out(self, points: Sequence[Point]) -> list[tuple[Point, str, QRectF]]:
        """Each label in turn takes the best place that is still free."""
        px = theme.px
        taken = []
        ranges = []
        for point in points:
            centre = self._centre(point)
            low_end = self.place(point.cost, point.misses[0])
            taken.append(QRectF(centre, centre).adjusted(-px(7), -px(7), px(7), px(7)))
            ranges.append(QRectF(centre, low_end).adjusted(-px(3), 0, px(3), 1))
        labels = []
        for point in points:
            places = self._label_places(point.name, self._centre(point))
            free = [(text, box) for text, box in places if not any(map(box.intersects, taken))]
            clear_of_ranges = [(text, box) for text, box in free if not any(map(box.intersects, ranges))]
            if free:
                text, box = (clear_of_ranges or free)[0]
                taken.append(box.adjusted(-px(6), 0, px(6), 0))
                labels.append((point, text, box))
        return labels

    def _centre(self, point: Point) -> QPointF:
        return self.place(point.cost, point.misses[1])

    def _label_places(self, label: str, centre: QPointF) -> Iterator[tuple[str, QRectF]]:
        """The texts and boxes that a label could take, the best first: beside the point, then lines away from it."""
        px = theme.px
        height = px(14)
        bounds = self.plot.adjusted(2, -px(4), px(10), 0)
        top = min(centre.y() - height / 2, bounds.bottom() - height)
        for lines_away, letters in product(((0, -1, 1), (-2, 2, -3, 3, -4)), (30, 18, 11)):
            text = first_line(label, letters)
            width = theme.metrics("small").horizontalAdvance(text) + 2
            for line, x in product(lines_away, (centre.x() + px(11), centre.x() - px(11) - width)):
                if bounds.contains(box := QRectF(x, top + line * height, width, height)):
                    yield text, box

    def _figures(self, point: Point) -> str:
        return f"{money(point.cost, self._unit)}, calls with a miss: {miss_range(point.misses)}"

    def _near(self, position: QPointF) -> Point | None:
        def distance(point: Point) -> float:
            return QLineF(self._centre(point), position).length()

        nearest = min(self.points, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= theme.px(12) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._near(event.position())
        text = tooltip(self._figures(point), point.name) if point else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if point := self._near(event.position()):
            self.picked.emit(point.key)
