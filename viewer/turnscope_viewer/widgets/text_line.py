"""One line of text, cut to the room that it has and ready to be drawn. Lists draw over a hundred in each frame.

The cached helpers take `zoom` only as a cache key, so that a change of zoom never finds a stale result.
"""

import math
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QGlyphRun, QPainter, QTextLayout

from turnscope.text import first_line
from turnscope_viewer.widgets.theme import FontRole, theme

_MONOSPACED = ("mono", "mono_small")
_DRAWS_BEFORE_KEEPING_GLYPHS = 3
"""Keeping a line's glyphs takes about as long as shaping it this often."""


class TextLine:
    """Qt shapes a text each time that it is drawn. So a line that recurs, such as a label, keeps its glyphs."""

    __slots__ = ("_ascent", "_draws", "_font", "_glyphs", "height", "text", "width")

    def __init__(self, text: str, font: FontRole, room: int) -> None:
        self.text, self.width = _elide(text, font, room)
        self._font, self.height, self._ascent = _font_and_metrics(font, theme.zoom)
        self._draws = 0
        self._glyphs: list[QGlyphRun] = []

    def draw(self, painter: QPainter, left: int, top: int) -> None:
        """Draw it with the painter's pen."""
        if self._glyphs:
            baseline = QPointF(left, top + self._ascent)
            for run in self._glyphs:
                painter.drawGlyphRun(baseline, run)
            return
        painter.setFont(self._font)
        painter.drawText(left, top + self._ascent, self.text)
        self._draws += 1
        if self._draws == _DRAWS_BEFORE_KEEPING_GLYPHS:
            self._glyphs = self._shape()

    def _shape(self) -> list[QGlyphRun]:
        """The glyphs, with their baseline at 0."""
        layout = QTextLayout(self.text, self._font)
        layout.beginLayout()
        line = layout.createLine()
        layout.endLayout()
        line.setPosition(QPointF(0, -line.ascent()))
        return layout.glyphRuns()


@lru_cache(maxsize=8192)
def fitted_line(text: str, font: FontRole, zoom: float, room: int) -> TextLine:
    """The first line of `text`, cut to `room` pixels."""
    return TextLine(text, font, room)


@lru_cache
def _font_and_metrics(role: FontRole, zoom: float) -> tuple[QFont, int, int]:
    return theme.font(role), theme.metrics(role).height(), theme.metrics(role).ascent()


def _elide(text: str, font: FontRole, room: int) -> tuple[str, int]:
    """The first line of `text`, cut to `room` pixels, and its width.

    Qt takes longer to elide a line than to draw it, so ASCII is measured with a table of widths instead.
    """
    metrics = theme.metrics(font)
    most_letters = max(room // 2, 2)  # No letter is narrower than 2 pixels.
    line = first_line(text, 400)[:most_letters]
    if line.isascii() and font in _MONOSPACED:
        return _elide_monospaced(line, _ascii_widths(font, theme.zoom)[0][ord("0")], room)
    if line.isascii():
        widths, ellipsis_width = _ascii_widths(font, theme.zoom)
        letter_ends = list(accumulate(map(widths.__getitem__, line.encode()), initial=0.0))
        if letter_ends[-1] <= room:
            return line, metrics.horizontalAdvance(line)
        is_clearly_too_long = letter_ends[-1] > room * 1.05  # Within 5%, kerning may still make it fit.
        if is_clearly_too_long and room > ellipsis_width:
            kept = bisect_right(letter_ends, room - ellipsis_width) - 1
            return line[:kept] + "…", math.ceil(letter_ends[kept] + ellipsis_width)
    line = metrics.elidedText(line, Qt.TextElideMode.ElideRight, room)
    return line, metrics.horizontalAdvance(line)


def _elide_monospaced(line: str, letter_width: float, room: int) -> tuple[str, int]:
    fitting = int(room / letter_width)
    if len(line) <= fitting:
        return line, round(len(line) * letter_width)
    if fitting < 1:
        return "", 0
    return line[: fitting - 1] + "…", math.ceil(fitting * letter_width)


@lru_cache
def _ascii_widths(font: FontRole, zoom: float) -> tuple[list[float], float]:
    """The width of each ASCII character, by its code, and the width of an ellipsis."""
    metrics = QFontMetricsF(theme.font(font))
    return [metrics.horizontalAdvance(chr(code)) for code in range(128)], metrics.horizontalAdvance("…")
