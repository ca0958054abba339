"""Small shapes that delegates and charts share."""

import math
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import cast

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from turnscope.text import first_line
from turnscope_viewer.widgets.theme import FontRole, theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter
_SMOOTH, _NO_PEN = QPainter.RenderHint.Antialiasing, QPen(Qt.PenStyle.NoPen)


def corner_and_size(rect: QRect | QRectF) -> tuple[float, float, float, float]:
    return cast("tuple[float, float, float, float]", rect.getRect())


def paint_text(
    painter: QPainter,
    rect: QRect | QRectF,
    text: str,
    tone: str = "text",
    font: FontRole = "body",
    align: Qt.AlignmentFlag = LEFT,
) -> int:
    """One line of any text, elided to fit. Returns the width that it took."""
    return paint_words(painter, *corner_and_size(rect), text, tone, font, *_shares(align))


def paint_words(
    painter: QPainter,
    x: float,
    y: float,
    room: float,
    tall: float,
    text: str,
    tone: str = "text",
    font: FontRole = "body",
    across: float = 0,
    down: float = 0.5,
) -> int:
    """`paint_text` for rows, where making a rectangle for each cell would cost as much as drawing in it."""
    shown, width = _fitted(text[:1000], font, theme.zoom, int(room))
    face, height, ascent = _face(font, theme.zoom)
    if shown:
        painter.setFont(face)
        painter.setPen(_pen(tone, theme.dark))
        painter.drawText(int(x + (room - width) * across + 0.5), int(y + (tall - height) * down + 0.5) + ascent, shown)
    return width


@lru_cache
def _face(font: FontRole, zoom: float) -> tuple[QFont, int, int]:
    return theme.font(font), theme.metrics(font).height(), theme.metrics(font).ascent()


@lru_cache
def _pen(tone: str, dark: bool) -> QPen:
    return QPen(theme.color(tone))


@lru_cache
def _shares(align: Qt.AlignmentFlag) -> tuple[float, float]:
    """Of the spare room, how much goes to the left of a text and how much above it."""
    flags = Qt.AlignmentFlag
    across = 1 if align & flags.AlignRight else 0.5 if align & flags.AlignHCenter else 0
    return across, 1 if align & flags.AlignBottom else 0.5 if align & flags.AlignVCenter else 0


@lru_cache(maxsize=2048)
def _fitted(text: str, font: FontRole, zoom: float, room: int) -> tuple[str, int]:
    """The line to draw, and its width. Qt shapes a line to elide it, which costs more than drawing it does."""
    line, metrics = first_line(text, 400)[: max(room // 2, 2)], theme.metrics(font)  # no letter is narrower than 2
    if line.isascii():
        *widths, dots = _widths(font, zoom)
        ends = list(accumulate(map(widths.__getitem__, line.encode()), initial=0.0))
        if ends[-1] <= room:
            return line, metrics.horizontalAdvance(line)
        if ends[-1] > room * 1.05 and room > dots:  # Nearer than that, kerning may still make it fit.
            kept = bisect_right(ends, room - dots) - 1
            return line[:kept] + "…", math.ceil(ends[kept] + dots)
    line = metrics.elidedText(line, Qt.TextElideMode.ElideRight, room)
    return line, metrics.horizontalAdvance(line)


@lru_cache
def _widths(font: FontRole, zoom: float) -> list[float]:
    metrics = QFontMetricsF(theme.font(font))
    return [metrics.horizontalAdvance(letter) for letter in (*map(chr, range(128)), "…")]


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
