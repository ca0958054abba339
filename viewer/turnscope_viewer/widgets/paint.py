"""Small shapes that delegates and charts share."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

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
    metrics = theme.metrics(font)
    shown = metrics.elidedText(first_line(text, 400), Qt.TextElideMode.ElideRight, int(rect.width()))
    painter.setFont(theme.font(font))
    painter.setPen(theme.color(tone))
    painter.drawText(rect, align, shown)
    return metrics.horizontalAdvance(shown)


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
