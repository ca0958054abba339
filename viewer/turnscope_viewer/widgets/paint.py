"""Text and small shapes that delegates and charts share.

The cached helpers take `dark` only as a cache key, so that a change of theme never finds a stale result.
"""

from functools import lru_cache
from typing import cast

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from turnscope.text import first_line
from turnscope_viewer.widgets.stamps import stamp
from turnscope_viewer.widgets.text_line import fitted_line
from turnscope_viewer.widgets.theme import FontRole, theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter
_SMOOTH = QPainter.RenderHint.Antialiasing
_NO_PEN = QPen(Qt.PenStyle.NoPen)


def corner_and_size(rect: QRect | QRectF) -> tuple[float, float, float, float]:
    """Left, top, width and height."""
    return cast("tuple[float, float, float, float]", rect.getRect())


def paint_text(
    painter: QPainter,
    rect: QRect | QRectF,
    text: str,
    tone: str = "text",
    font: FontRole = "body",
    align: Qt.AlignmentFlag = LEFT,
) -> int:
    """Draw the first line of a text, elided to fit. Returns the width that it took."""
    left, top, width, height = corner_and_size(rect)
    align_x, align_y = _align_fractions(align)
    return paint_text_at(painter, left, top, width, height, text, tone, font, align_x=align_x, align_y=align_y)


def paint_text_at(
    painter: QPainter,
    left: float,
    top: float,
    width: float,
    height: float,
    text: str,
    tone: str = "text",
    font: FontRole = "body",
    *,
    align_x: float = 0,
    align_y: float = 0.5,
) -> int:
    """`paint_text` without a rectangle. In a list's rows, making one per cell costs as much as drawing in it.

    The alignments run from 0 (left, top) to 1 (right, bottom).
    """
    line = fitted_line(text[:1000], font, theme.zoom, int(width))
    if line.text:
        x = int(left + (width - line.width) * align_x + 0.5)
        y = int(top + (height - line.height) * align_y + 0.5)
        painter.setPen(_pen(tone, theme.dark))
        line.draw(painter, x, y)
    return line.width


@lru_cache
def _pen(tone: str, dark: bool) -> QPen:
    return QPen(theme.color(tone))


@lru_cache
def _align_fractions(align: Qt.AlignmentFlag) -> tuple[float, float]:
    """Qt's alignment flags as the `align_x` and `align_y` of `paint_text_at`."""
    align_x = 0.0
    if align & Qt.AlignmentFlag.AlignRight:
        align_x = 1
    elif align & Qt.AlignmentFlag.AlignHCenter:
        align_x = 0.5
    align_y = 0.0
    if align & Qt.AlignmentFlag.AlignBottom:
        align_y = 1
    elif align & Qt.AlignmentFlag.AlignVCenter:
        align_y = 0.5
    return align_x, align_y


def paint_box(painter: QPainter, rect: QRect | QRectF, color: QColor, radius: float = 4) -> None:
    painter.setRenderHint(_SMOOTH)
    painter.setPen(_NO_PEN)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, radius * theme.zoom, radius * theme.zoom)


def pill_width(text: str) -> int:
    return theme.metrics("small").horizontalAdvance(first_line(text)) + theme.px(16)


def paint_pill(painter: QPainter, x: float, middle: float, text: str, tone: str) -> QRectF:
    """A pill that starts at `x` and is centred on the height `middle`. Returns where it is."""
    height = theme.px(19)
    rect = QRectF(x, middle - height / 2, pill_width(text), height)
    paint_box(painter, rect, theme.color(tone, alpha=0.2 if theme.dark else 0.13), radius=9.5)
    paint_text(painter, rect, text, tone, "small", CENTER)
    return rect


def paint_swatch(painter: QPainter, x: float, middle: float, tone: str, *, hollow: bool = False) -> None:
    """A rounded square, 10 wide before zoom."""
    side = theme.px(10)
    stamp(painter, round(x), round(middle - side / 2), side, _draw_swatch, tone, hollow)


def _draw_swatch(painter: QPainter, rect: QRectF, tone: str, hollow: bool) -> None:
    if not hollow:
        paint_box(painter, rect, theme.fill(tone), radius=2.5)
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.color(tone), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(0.6, 0.6, -0.6, -0.6), 2, 2)


def paint_diamond(painter: QPainter, x: float, y: float, tone: str = "summary", *, hollow: bool = False) -> None:
    """The mark of a compaction, centred on (x, y)."""
    radius = theme.px(6) - 1 if hollow else theme.px(6)
    corners = [QPointF(x, y - radius), QPointF(x + radius, y), QPointF(x, y + radius), QPointF(x - radius, y)]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.color(tone), 1.4) if hollow else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme.color("panel" if hollow else tone))
    painter.drawPolygon(QPolygonF(corners))
