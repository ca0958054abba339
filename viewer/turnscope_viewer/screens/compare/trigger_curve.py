"""The chart of input cost against the trigger for compaction, with a point that the user can drag."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from turnscope.analysis.advice.ranking import Setting
from turnscope.analysis.advice.wording import HARSH, Advice
from turnscope.analysis.ticks import ticks
from turnscope_viewer.widgets.chart import round_number
from turnscope_viewer.widgets.paint import CENTER, RIGHT, paint_text
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

_HEADROOM = 1.3
"""The axis of cost ends at this many times the recorded cost. The harsh cost of a low trigger can be far over it."""
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_TRIGGER_LABELS = (10, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2000, 3000)
"""In thousands."""
_CAPTION = "Input cost by the size at which to compact. Shaded: under harsh assumptions."


class TriggerCurve(QWidget):
    """The line is the likely cost, and the band reaches to the harsh one. Triggers are on a log scale."""

    picked = Signal(object)
    """The `Setting` that the user moved the point to."""

    def __init__(self) -> None:
        super().__init__()
        self._settings: list[Setting] = []
        self._advised: Setting | None = None
        self._chosen: Setting | None = None
        self._recorded_cost = 1.0
        self._recorded_trigger = 0
        self._in_dollars = True
        self._triggers = (1.0, 2.0)
        self._costs = (0.0, 1.0)
        self.setAccessibleName("Cost against trigger")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip(tooltip(f"{HARSH}\nDrag, or press ← and →, to look at another setting."))

    def sizeHint(self) -> QSize:
        return QSize(theme.px(360), theme.px(150))

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.px(200), theme.px(120))

    def set_advice(self, advice: Advice) -> None:
        ranking = advice.ranking
        self._settings = advice.curve
        self._advised = advice.setting if advice.setting in self._settings else None
        self._recorded_cost = ranking.recorded.cost
        self._recorded_trigger = ranking.recordings[0].trigger if advice.in_sample else 0
        self._in_dollars = ranking.cost_unit == "usd"
        if self._settings:
            triggers = [setting.option.trigger for setting in self._settings]
            if self._recorded_trigger and not ranking.recorded.compactions:  # any trigger over its peak gives this run
                self._recorded_trigger = max(self._recorded_trigger, triggers[-1])
            self._triggers = (triggers[0], max(triggers[-1], self._recorded_trigger, triggers[0] + 1))
            costs = [cost for setting in self._settings for cost in (setting.cost, self._harsh_cost(setting))]
            highest = min(max(costs), self._recorded_cost * _HEADROOM)
            self._costs = (min(*costs, self._recorded_cost) * 0.8, max(highest, self._recorded_cost * 1.12))
        self.choose(self._advised)

    def choose(self, setting: Setting | None) -> None:
        self._chosen = setting if setting in self._settings else None
        self.setAccessibleDescription(self._chosen.option.change if self._chosen else "")
        self.update()

    @property
    def plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(theme.px(48), theme.px(8), -theme.px(14), -theme.px(38))

    def place(self, trigger: float, cost: float) -> QPointF:
        plot = self.plot
        lowest, highest = self._triggers
        cheapest, dearest = self._costs
        across = math.log(max(trigger, lowest) / lowest) / math.log(highest / lowest)
        up = (cost - cheapest) / ((dearest - cheapest) or 1)
        return QPointF(plot.left() + across * plot.width(), plot.bottom() - up * plot.height())

    def _harsh_cost(self, setting: Setting) -> float:
        return self._recorded_cost * (1 - setting.harsh_saving)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._settings:
            return
        with QPainter(self) as painter:
            self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_curve(painter)
            self._paint_points(painter)

    def _paint_axes(self, painter: QPainter) -> None:
        plot = self.plot
        px = theme.px
        for cost in ticks(*self._costs, max(plot.height() / px(30), 2), whole=False):
            y = round(self.place(0, cost).y())
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.color("grid"))
            dollars = f"${cost:,.0f}" if cost.is_integer() else f"${cost:,.2f}"
            text = dollars if self._in_dollars else round_number(cost)
            paint_text(painter, QRectF(0, y - px(8), plot.left() - px(7), px(16)), text, "muted", "small", RIGHT)
        free_from = 0.0
        for trigger in self._labelled_triggers():
            x = self.place(trigger, 0).x()
            if x >= free_from:
                box = QRectF(x - px(20), plot.bottom() + px(5), px(40), px(16))
                paint_text(painter, box, round_number(trigger), "muted", "small", CENTER)
                free_from = x + px(52)
        caption = QRectF(0, self.height() - px(16), self.width(), px(16))
        paint_text(painter, caption, _CAPTION, "muted", "small", CENTER)

    def _labelled_triggers(self) -> list[float]:
        lowest, highest = self._triggers
        usual: list[float] = [each * 1000 for each in _TRIGGER_LABELS if lowest <= each * 1000 <= highest]
        return usual if len(usual) > 2 else list(ticks(lowest, highest, 4))

    def _paint_curve(self, painter: QPainter) -> None:
        likely = [self.place(each.option.trigger, each.cost) for each in self._settings]
        harsh = [self.place(each.option.trigger, self._harsh_cost(each)) for each in self._settings]
        painter.save()
        painter.setClipRect(self.plot.adjusted(-2, 0, 2, 0))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("accent", 0.16))
        painter.drawPolygon(QPolygonF([*likely, *reversed(harsh)]))
        level = self.place(0, self._recorded_cost).y()
        painter.setPen(QPen(theme.color("faint"), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(self.plot.left(), level), QPointF(self.plot.right(), level))
        painter.setPen(QPen(theme.color("accent"), 1.8))
        painter.drawPolyline(likely)
        painter.restore()

    def _paint_points(self, painter: QPainter) -> None:
        recorded = self.place(self._recorded_trigger or self._triggers[1], self._recorded_cost)
        if self._recorded_trigger:
            self._paint_dot(painter, recorded, "text")
        self._paint_label(painter, recorded, "as recorded", "text", above=self._is_clear_above(recorded))
        if advised := self._advised:
            centre = self.place(advised.option.trigger, advised.cost)
            self._paint_dot(painter, centre, "good")
            self._paint_label(painter, centre, "advised", "good", above=centre.y() + theme.px(22) > self.plot.bottom())
        if chosen := self._chosen:
            centre = self.place(chosen.option.trigger, min(chosen.cost, self._costs[1]))
            tone = "good" if chosen == self._advised else "accent"
            self._paint_dot(painter, centre, tone)
            painter.setPen(QPen(theme.color(tone, 1 if self.hasFocus() else 0.5), 1.4))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(centre, theme.px(8), theme.px(8))

    def _is_clear_above(self, centre: QPointF) -> bool:
        """Whether a label above this point crosses the curve less often than one below it."""
        curve = [self.place(each.option.trigger, each.cost) for each in self._settings]
        heights = [centre.y() - point.y() for point in curve if abs(point.x() - centre.x()) < theme.px(80)]
        above = sum(theme.px(7) < height < theme.px(28) for height in heights)
        below = sum(theme.px(7) < -height < theme.px(28) for height in heights)
        return above <= below

    def _paint_dot(self, painter: QPainter, centre: QPointF, tone: str) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color(tone))
        painter.drawEllipse(centre, theme.px(4.5), theme.px(4.5))

    def _paint_label(self, painter: QPainter, centre: QPointF, text: str, tone: str, *, above: bool) -> None:
        width = theme.metrics("small").horizontalAdvance(text) + 4
        left = min(max(centre.x() - width / 2, self.plot.left()), self.width() - width)
        top = max(centre.y() - theme.px(24), 0) if above else centre.y() + theme.px(9)
        box = QRectF(left, top, width, theme.px(15))
        painter.fillRect(box, theme.color("panel", 0.85))
        paint_text(painter, box, text, tone, "small", CENTER)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._settings and event.buttons() & Qt.MouseButton.LeftButton:
            x = event.position().x()
            self._pick(min(self._settings, key=lambda each: abs(self.place(each.option.trigger, 0).x() - x)))

    def event(self, event: QEvent) -> bool:
        """While the chart has the focus, the arrows move its point and not the window's cursor."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.key() in _STEPS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._settings or event.key() not in _STEPS:
            super().keyPressEvent(event)
            return
        last = len(self._settings) - 1
        position = self._settings.index(self._chosen) + _STEPS[event.key()] if self._chosen else last
        self._pick(self._settings[min(max(position, 0), last)])

    def _pick(self, setting: Setting) -> None:
        if setting != self._chosen:
            self.choose(setting)
            self.picked.emit(setting)
