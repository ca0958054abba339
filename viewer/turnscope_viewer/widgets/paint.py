"""Small shapes that delegates and charts share."""

import math
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QStaticText

from turnscope.text import first_line
from turnscope_viewer.widgets.theme import FontRole, theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter


def paint_text(
    painter: QPainter,
    rect: QRect | QRectF,
    text: str,
    tone: str = "text",
    font: FontRole = "body",
    align: Qt.AlignmentFlag = LEFT,
) -> int:
    """One line of any text, elided to fit. Returns the width that it took."""
    shown, width, height = _shaped(text[:1000], font, theme.zoom, int(rect.width()))
    across, down = _shares(align)
    x, y, room, tall = rect.getRect()
    painter.setFont(theme.font(font))
    painter.setPen(theme.color(tone))
    painter.drawStaticText(int(x + (room - width) * across + 0.5), int(y + (tall - height) * down + 0.5), shown)
    return width


@lru_cache
def _shares(align: Qt.AlignmentFlag) -> tuple[float, float]:
    """Of the spare room, how much goes to the left of a text and how much above it."""
    flags = Qt.AlignmentFlag
    across = 1 if align & flags.AlignRight else 0.5 if align & flags.AlignHCenter else 0
    return across, 1 if align & flags.AlignBottom else 0.5 if align & flags.AlignVCenter else 0


@lru_cache(maxsize=2048)
def _shaped(text: str, font: FontRole, zoom: float, room: int) -> tuple[QStaticText, int, int]:
    """Shaping costs more than drawing, and most lines are the same from one step to the next."""
    metrics = theme.metrics(font)
    line = first_line(text, 400)[: max(room // 2, 2)]  # no letter is narrower, so the rest would be elided
    shown = QStaticText(metrics.elidedText(line, Qt.TextElideMode.ElideRight, room))
    shown.setTextFormat(Qt.TextFormat.PlainText)
    shown.prepare(font=theme.font(font))
    return shown, math.ceil(shown.size().width()), metrics.height()


def paint_box(painter: QPainter, rect: QRect | QRectF, color: QColor, radius: float = 4) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, radius * theme.zoom, radius * theme.zoom)


def pill_width(text: str) -> int:
    return theme.metrics("small").horizontalAdvance(first_line(text)) + theme.px(16)


def paint_pill(painter: QPainter, x: float, middle: float, text: str, tone: str) -> QRectF:
    """A pill that starts at `x` and is centred on the height `middle`. Returns where it is."""
    height = theme.px(19)
    rect = QRectF(x, middle - height / 2, pill_width(text), height)
    paint_box(painter, rect, theme.color(tone, 0.2 if theme.dark else 0.13), 9.5)
    paint_text(painter, rect, text, tone, "small", CENTER)
    return rect


def paint_swatch(painter: QPainter, x: float, middle: float, tone: str, *, hollow: bool = False) -> None:
    """A rounded square, 10 wide before zoom."""
    side = theme.px(10)
    rect = QRectF(round(x), round(middle - side / 2), side, side)
    if not hollow:
        paint_box(painter, rect, theme.fill(tone), 2.5)
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.color(tone), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(0.6, 0.6, -0.6, -0.6), 2, 2)


def paint_diamond(painter: QPainter, x: float, y: float, tone: str = "summary", *, hollow: bool = False) -> None:
    """The mark of a compaction, centred on (x, y)."""
    r = theme.px(6) - hollow
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.color(tone), 1.4) if hollow else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme.color("panel" if hollow else tone))
    painter.drawPolygon(QPolygonF([QPointF(x, y - r), QPointF(x + r, y), QPointF(x, y + r), QPointF(x - r, y)]))
