"""The budget chart: what filled the window at every call, stacked by kind."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from turnscope.events.terms import KINDS, PRESSURES
from turnscope.model.timeline import Timeline
from turnscope.text import short_number
from turnscope_viewer.widgets.chart import CallAxis, CallChart, round_number
from turnscope_viewer.widgets.paint import paint_box, paint_diamond, paint_swatch, paint_text
from turnscope_viewer.widgets.theme import theme

BANDS = {
    "unrecorded": "Not recorded",
    "system": "System",
    "summary": "Summary",
    "user": "User + injected",
    "media": "Media",
    "assistant": "Assistant",
    "thinking": "Thinking",
    "tool_call": "Tool calls",
    "tool_result": "Tool results",
}
"""From the bottom up."""
SIMULATED = "accent"
_FARTHEST_LIMIT = 2.5
"""A limit more than this many times the peak is named, not drawn: it would flatten the chart."""
_FARTHEST_LIMIT_IN_STRIP = 1.4
"""A chart without labels is a slim strip, which has less height to spare. Its panel names the limit."""


def unit_of(timeline: Timeline) -> str:
    return "characters" if timeline.log.info.unit == "chars" else "tokens"


def pressure_words(pressure: str) -> str:
    """The level `watch` is called high, since a watch is something else in the window."""
    return "pressure high" if pressure == "watch" else f"pressure {pressure}"


def _limit_label(limits: NDArray[np.int64]) -> str:
    """The limit of these calls, or its range if it differs between them."""
    lowest = round_number(limits[limits > 0].min())
    highest = round_number(limits.max())
    return f"limit {lowest}" if lowest == highest else f"limit {lowest} to {highest}"


def bands_of(timeline: Timeline) -> NDArray[np.int64]:
    """By band, in the order of BANDS, then by call."""
    by_name = {"unrecorded": timeline.unrecorded, **dict(zip(KINDS, timeline.bands, strict=True))}
    return np.stack([by_name[name][: timeline.calls] for name in BANDS])


class BudgetChart(CallChart):
    margins = (44, 17, 12, 30)
    cursor_handle = True

    def __init__(self, axis: CallAxis, *, labels: bool = True) -> None:
        super().__init__(axis, "Budget chart")
        self.recorded: Timeline | None = None
        self.overlay: Timeline | None = None
        self._labels = labels
        self._stacked: tuple[object, QImage] = (None, QImage())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, theme.px(112 if self._labels else 88))

    def set_timelines(self, recorded: Timeline | None, overlay: Timeline | None = None) -> None:
        self.recorded = recorded
        self.overlay = overlay
        self.invalidate()

    def paint_plot(self, painter: QPainter) -> None:
        recorded = self.recorded
        overlay = self.overlay
        if not recorded or not recorded.calls:
            return
        peak = max(recorded.peak, overlay.peak if overlay else 0, 1)
        limits = recorded.limits
        farthest_limit = _FARTHEST_LIMIT if self._labels else _FARTHEST_LIMIT_IN_STRIP
        drawn_limits = np.where(limits <= farthest_limit * peak, limits, 0)
        self.top = max(peak * 1.03, int(drawn_limits.max()))
        self.paint_value_axis(painter)
        self.paint_call_axis(painter)
        setting = (recorded, self.plot, self.devicePixelRatioF(), self.axis.first, self.axis.last, self.top, theme.dark)
        if self._stacked[0] != setting:
            self._stacked = setting, self._stack(recorded)
        painter.drawImage(self.plot, self._stacked[1])
        if sparse := self.axis.last - self.axis.first < self.plot.width():  # else an outline would hide the bands
            painter.setOpacity(0.8 if theme.dark else 0.5)
            self.paint_curve(painter, recorded.sizes, "text", 1)
            painter.setOpacity(1)
        if overlay:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, sparse)
            self.paint_curve(painter, overlay.sizes, "panel", 4)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_curve(painter, overlay.sizes, SIMULATED, 2)
        self._paint_limits(painter, recorded, drawn_limits)
        self._paint_pressure(painter, recorded)
        self._paint_marks(painter, recorded)

    def explain(self, call: int, point: QPointF) -> tuple[str, str]:
        recorded = self.recorded
        overlay = self.overlay
        if not recorded or call > recorded.calls:
            return "", ""
        sizes = {
            "unrecorded": recorded.unrecorded[call - 1],
            **dict(zip(KINDS, recorded.bands[:, call - 1], strict=True)),
        }
        lines = [f"{BANDS[name]}: {short_number(sizes[name])}" for name in reversed(BANDS) if sizes[name]]
        if pressure := recorded.pressure(call):
            lines.append(pressure_words(pressure).capitalize())
        reach = max(self.call_at(point.x() + theme.px(6)) - call, 0)
        for found in (*recorded.compactions, *recorded.failures):
            if abs(min(found.call, recorded.calls) - call) <= reach:
                outcome = f"failed: {found.error}" if found.error else f"at call {found.call:,}"
                lines.append(f"◆ Compaction ({found.name}) {outcome}")
        if call in recorded.clearings:
            lines.append("Blocks were cleared or shortened here")
        if recorded.factors[call - 1] < 1:
            lines.append("Unexplained: the blocks exceed the reported size, and are scaled to fit")
        if overlay and call <= overlay.calls:
            lines.append(f"{overlay.name}: {short_number(overlay.sizes[call - 1])}, simulated")
        size = f"{recorded.sizes[call - 1]:,} {unit_of(recorded)}, {recorded.basis(call)}"
        return f"Call {call:,} · {size}", "\n".join(lines)

    def _stack(self, timeline: Timeline) -> QImage:
        """The bands, rastered by numpy, so that the cost follows the pixels and not the calls."""
        axis = self.axis
        ratio = self.devicePixelRatioF()
        width = max(round(self.plot.width() * ratio), 1)
        height = max(round(self.plot.height() * ratio), 1)
        shown = self.in_sight(timeline.sizes[:-1])
        bands = bands_of(timeline)[:, shown]
        columns = np.linspace(axis.first, axis.last, width)
        used = [(name, top) for name, band, top in zip(BANDS, bands, bands.cumsum(axis=0), strict=True) if band.any()]
        # Going down a column, the colour changes at each band's top edge, which may fall inside a pixel.
        steps = np.zeros((height + 2, width, 4), np.float32)
        across = np.arange(width)
        above = np.zeros(4)
        for name, top in reversed(used):
            fill = theme.fill(name)
            color = np.array([fill.red(), fill.green(), fill.blue(), 255]) * (0.82 if theme.dark else 0.92)
            inside, row = np.modf(np.clip(height - np.interp(columns, shown + 1, top) * height / self.top, 0, height))
            steps[row.astype(int), across] += np.outer(1 - inside, color - above)
            steps[row.astype(int) + 1, across] += np.outer(inside, color - above)
            above = color
        steps[0] += 0.5
        for y in range(1, height):  # several times quicker than cumsum along this axis
            steps[y] += steps[y - 1]
        pixels = steps[:height].astype(np.uint8)
        return QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888_Premultiplied).copy()

    def _paint_limits(self, painter: QPainter, timeline: Timeline, drawn_limits: NDArray[np.int64]) -> None:
        """`drawn_limits` is by call, with 0 where the limit is unknown or too far above the chart."""
        plot = self.plot
        painter.setPen(QPen(theme.color("critical"), 1, Qt.PenStyle.DashLine))
        starts = np.flatnonzero(np.diff(drawn_limits, prepend=-1)).tolist()
        for start, stop in pairwise([*starts, timeline.calls]):
            left = max(self.x_of(start + 0.5), plot.left())
            right = plot.right() if stop == timeline.calls else min(self.x_of(stop + 0.5), plot.right())
            if drawn_limits[start] and left < right:
                y = round(self.y_of(drawn_limits[start])) + 0.5
                painter.drawLine(QLineF(left, y, right, y))
        notes: list[tuple[float, str, str]] = []
        first_in_sight = min(int(self.axis.first), timeline.calls) - 1
        if limit := int(timeline.limits[first_in_sight]):
            text = _limit_label(timeline.limits[first_in_sight : math.ceil(self.axis.last)])
            if not drawn_limits[first_in_sight]:
                text += ", above the chart"
            notes.append((max(self.y_of(limit), plot.top()), text, "critical"))
        threshold = (self.overlay and self.overlay.compact_at) or timeline.compact_at
        if threshold and threshold < self.top:
            painter.setPen(QPen(theme.color("watch"), 1, Qt.PenStyle.DashLine))
            y = round(self.y_of(threshold)) + 0.5
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            notes.append((y, f"compacts at {round_number(threshold)}", "watch"))
        free = 0.0
        for y, text, tone in sorted(notes) if self._labels else ():
            box = QRectF(
                plot.left() + 2, max(y + 2, free), theme.metrics("small").horizontalAdvance(text) + 9, theme.px(15)
            )
            paint_box(painter, box, theme.color("panel", 0.85), 3)
            paint_text(painter, box.adjusted(4, 0, 0, 0), text, tone, "small")
            free = box.bottom()

    def _paint_pressure(self, painter: QPainter, timeline: Timeline) -> None:
        """Higher pressure is thicker as well as redder, and painted last, so that one bad call stays visible."""
        plot = self.plot
        levels = timeline.pressures
        for level, name in enumerate(PRESSURES):
            edges = np.flatnonzero(np.diff(np.r_[False, levels == level, False])).reshape(-1, 2)
            height = theme.px(3 + 2 * level)
            color = theme.color(name, 0.9 if level else 0.6)
            for start, stop in edges.tolist():
                left = max(self.x_of(start + 0.5), plot.left())
                right = min(self.x_of(stop + 0.5), plot.right())
                if left < right:
                    painter.fillRect(QRectF(left, plot.bottom() + theme.px(4), max(right - left, 1), height), color)

    def _paint_marks(self, painter: QPainter, timeline: Timeline) -> None:
        plot = self.plot
        y = plot.top() - theme.px(8)
        for x in self.marks_in_sight(timeline.clearings, 3):
            painter.fillRect(QRectF(x - 0.75, y - theme.px(3), 1.5, theme.px(6)), theme.color("cleared"))
        for x in self.marks_in_sight(np.flatnonzero(timeline.factors[:-1] < 1) + 1, 3):
            paint_box(painter, QRectF(x - 1.5, plot.bottom() - theme.px(6), 3, 3), theme.color("text"), 1.5)
        groups = [(self.overlay.compactions, SIMULATED, True)] if self.overlay else []
        for found, tone, hollow in (
            *groups,
            (timeline.failures, "error", True),
            (timeline.compactions, "summary", False),
        ):
            for x in self.marks_in_sight([compaction.call for compaction in found], theme.px(6)):
                paint_diamond(painter, x, y, tone, hollow=hollow)


class Legend(QWidget):
    """Names the bands and marks that a budget chart has. When room is short the last ones go."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, str, str]] = []
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self._fit_entries)

    def set_timelines(self, recorded: Timeline | None, overlay: Timeline | None = None) -> None:
        self.entries = [("line", SIMULATED, "Simulated")] if overlay else []
        if recorded:
            used = {name: band.any() for name, band in zip(BANDS, bands_of(recorded), strict=True)}
            self.entries += [("swatch", name, BANDS[name]) for name in reversed(BANDS) if used[name]]
            if recorded.compactions:
                self.entries.append(("diamond", "summary", "Compaction"))
            if recorded.failures:
                self.entries.append(("hollow", "error", "Failed"))
            if recorded.clearings:
                self.entries.append(("tick", "cleared", "Clearing"))
            if (recorded.factors[:-1] < 1).any():
                self.entries.append(("dot", "text", "Unexplained"))
        self._fit_entries()

    def _fit_entries(self) -> None:
        self.setMaximumWidth(self.sizeHint().width())
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(sum(self._width(title) for *_, title in self.entries), theme.px(20))

    def paintEvent(self, event: QPaintEvent) -> None:
        x = 1
        middle = self.height() / 2
        side = theme.px(10)
        with QPainter(self) as painter:
            for shape, tone, title in self.entries:
                if x + self._width(title) - side > self.width():
                    break
                if shape == "swatch":
                    paint_swatch(painter, x, middle, tone)
                elif shape in ("diamond", "hollow"):
                    paint_diamond(painter, x + side / 2, middle, tone, hollow=shape == "hollow")
                else:
                    w, h = {"line": (side, 2), "tick": (2, side * 0.7), "dot": (3, 3)}[shape]
                    paint_box(painter, QRectF(x + side - w, middle - h / 2, w, h), theme.color(tone), 1)
                paint_text(painter, QRectF(x + theme.px(15), 0, self.width(), self.height()), title, "muted", "small")
                x += self._width(title)

    def _width(self, title: str) -> int:
        return theme.metrics("small").horizontalAdvance(title) + theme.px(28)
