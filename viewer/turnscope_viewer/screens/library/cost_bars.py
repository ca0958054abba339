"""The bars of the cost chart: one for each group, stacked by where the money went."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from turnscope.analysis.bill.part_names import PART_TONES, PARTS
from turnscope.analysis.ticks import whole_ticks
from turnscope.library.spending import Spending
from turnscope.library.words import dollars
from turnscope.text import first_line, plural
from turnscope_viewer.widgets.paint import CENTER, RIGHT, paint_box, paint_swatch, paint_text
from turnscope_viewer.widgets.text import tooltip
from turnscope_viewer.widgets.theme import theme

_SHORT_NAMES = {
    "tool_results": "Tool results",
    "system": "System prompt",
    "conversation": "Conversation",
    "rewriting": "Cache rewrites",
    "other": "Other",
}
_STEPS_PER_DOLLAR = 1000
"""The finest step of the axis is a tenth of a cent."""
_NARROWEST_DAY = 4
_NARROWEST_NAME = 84
_LONG_NAME = 130
_WIDEST_SLOT = 190
_WIDEST_BAR = 56
_NAMES_MEASURED = 10
_DAY_LABEL = 84
_AMOUNT_LABEL = 52


class Bar(NamedTuple):
    label: str
    group: Spending
    divisor: int
    """What its amounts are divided by: 1, or its number of requests."""

    @property
    def amount(self) -> float:
        return (self.group.total or 0) / self.divisor

    @property
    def amount_in_words(self) -> str:
        if self.group.at_least:
            mark = "≥"
        elif self.group.estimated:
            mark = "~"
        else:
            mark = ""
        decimals = 3 if self.amount < 1 and self.divisor > 1 else 2
        smallest = 10**-decimals
        if 0 < self.amount < smallest / 2 and not self.group.at_least:
            return f"<${smallest}"
        return f"{mark}${self.amount:,.{decimals}f}"


def _tip(bar: Bar) -> str:
    group = bar.group
    total = group.total or 0
    lines = [
        f"{'At least ' if group.at_least else ''}{dollars(total)}, "
        f"for {plural(group.requests, 'request')} in {plural(len(group.sessions), 'session')}",
        f"${total / max(group.priced_requests, 1):,.4f} per request",
        *([f"{dollars(group.estimated)} of it is estimated"] if group.estimated else []),
        "",
        *(f"{PARTS[key]}: {dollars(cost)} ({cost / total:.0%})" for key, cost in group.parts.items()),
        *(f"It may be more: {reason}." for reason in group.missing),
    ]
    return tooltip("\n".join(lines), group.name)


class CostBars(QWidget):
    """Where not all bars fit, it shows the latest days or the first of any other groups, and says so."""

    chosen = Signal(object)
    """The `Spending` of a bar that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Cost chart")
        self.setMouseTracking(True)
        self.bars: Sequence[Bar] = ()
        self._by_day = False
        self._hovered: Bar | None = None

    def set_bars(self, bars: Sequence[Bar], *, by_day: bool) -> None:
        self.bars = bars
        self._by_day = by_day
        self._hovered = None
        self.setAccessibleDescription(", ".join(f"{bar.label} {bar.amount_in_words}" for bar in bars[:100]))
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.px(240), theme.px(136))

    def slots(self) -> list[tuple[Bar, QRectF]]:
        """The bars that fit, each with its share of the plot."""
        plot = self._plot()
        most = max(int(plot.width() // self._narrowest_slot()), 1)
        shown = self.bars[-most:] if self._by_day else self.bars[:most]
        width = min(plot.width() / max(len(shown), 1), theme.px(_WIDEST_SLOT))
        return [
            (bar, QRectF(plot.left() + number * width, plot.top(), width, plot.height()))
            for number, bar in enumerate(shown)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        slots = self.slots()
        if not slots:
            return
        top = max(bar.amount for bar, _ in slots) or 1
        with QPainter(self) as painter:
            self._paint_axis(painter, top)
            for bar, slot in slots:
                self._paint_bar(painter, bar, slot, top)
            self._paint_labels(painter, slots)
            self._paint_legend(painter, [bar for bar, _ in slots])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bar = self._bar_at(event)
        if bar is not self._hovered:
            self._hovered = bar
            self.setCursor(Qt.CursorShape.PointingHandCursor if bar else Qt.CursorShape.ArrowCursor)
            self.update()
        QToolTip.showText(event.globalPosition().toPoint(), _tip(bar) if bar else "", self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (bar := self._bar_at(event)):
            self.chosen.emit(bar.group)
        else:
            super().mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _plot(self) -> QRectF:
        """Above it is room for the amounts; below it for the labels and the legend."""
        px = theme.px
        return QRectF(self.rect()).adjusted(px(62), px(20), -px(12), -px(44))

    def _narrowest_slot(self) -> int:
        """Names often differ only at their end, as those of models do, so the first of them get the room they need."""
        if self._by_day:
            return theme.px(_NARROWEST_DAY)
        labels = [first_line(bar.label) for bar in self.bars[:_NAMES_MEASURED]]
        widest = max(map(theme.metrics("small").horizontalAdvance, labels), default=0) + theme.px(14)
        return min(max(widest, theme.px(_NARROWEST_NAME)), theme.px(_LONG_NAME))

    def _bar_at(self, event: QMouseEvent) -> Bar | None:
        x = event.position().x()
        return next((bar for bar, slot in self.slots() if slot.left() <= x < slot.right()), None)

    def _paint_axis(self, painter: QPainter, top: float) -> None:
        plot = self._plot()
        steps = whole_ticks(0, top * _STEPS_PER_DOLLAR, max(plot.height() / theme.px(24), 2))
        decimals = next(count for count in (0, 2, 3) if all(step % 10 ** (3 - count) == 0 for step in steps))
        for step in steps:
            amount = step / _STEPS_PER_DOLLAR
            y = round(plot.bottom() - amount / top * plot.height())
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.color("grid" if step else "border"))
            label = QRectF(0, y - theme.px(8), plot.left() - theme.px(8), theme.px(16))
            paint_text(painter, label, f"${amount:,.{decimals}f}", "muted", "mono_small", RIGHT)

    def _paint_bar(self, painter: QPainter, bar: Bar, slot: QRectF, top: float) -> None:
        if bar is self._hovered:
            paint_box(painter, slot.adjusted(0, -theme.px(18), 0, 0), theme.color("hover", 0.6))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        width = max(round(min(slot.width() * 0.72, theme.px(_WIDEST_BAR))), 2)
        left = round(slot.center().x() - width / 2)
        bottom = round(slot.bottom())
        amount = 0.0
        for key in PARTS:
            amount += bar.group.parts.get(key, 0) / bar.divisor
            y = math.floor(slot.bottom() - amount / top * slot.height())
            painter.fillRect(left, y, width, bottom - y, theme.fill(PART_TONES[key]))
            bottom = y
        if slot.width() >= theme.px(_AMOUNT_LABEL):
            above = QRectF(slot.left() - 2, bottom - theme.px(18), slot.width() + 4, theme.px(16))
            paint_text(painter, above, bar.amount_in_words, "text", "mono_small", CENTER)

    def _paint_labels(self, painter: QPainter, slots: list[tuple[Bar, QRectF]]) -> None:
        """Days that are too close together are labelled at intervals, counting back from the latest."""
        width = slots[0][1].width()
        every = math.ceil(theme.px(_DAY_LABEL) / width) if self._by_day else 1
        room = max(width - theme.px(6), theme.px(_DAY_LABEL - 6))
        for bar, slot in slots[::-every]:
            left = min(slot.center().x() - room / 2, self.width() - room)
            paint_text(
                painter, QRectF(left, slot.bottom() + 3, room, theme.px(18)), bar.label, "muted", "small", CENTER
            )

    def _paint_legend(self, painter: QPainter, shown: list[Bar]) -> None:
        px = theme.px
        rest = QRectF(px(10), self.height() - px(20), self.width() - px(20), px(18))
        if len(shown) < len(self.bars):
            note = f"{'Last' if self._by_day else 'First'} {len(shown):,} of {len(self.bars):,}"
            rest.setRight(rest.right() - paint_text(painter, rest, note, "muted", "small", RIGHT) - px(12))
        for key, name in PARTS.items():
            if rest.width() > px(40) and any(key in bar.group.parts for bar in shown):
                paint_swatch(painter, rest.left(), rest.center().y(), PART_TONES[key])
                rest.setLeft(rest.left() + px(15))
                used = paint_text(painter, rest, _SHORT_NAMES.get(key, name), "muted", "small")
                rest.setLeft(rest.left() + used + px(14))
