"""The last picture of a list of rows. Moving the cursor changes few rows, so most are copied from it."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from turnscope_viewer.widgets.theme import theme


class VisibleRow(NamedTuple):
    key: Hashable
    """A value that changes whenever `draw` would paint differently."""
    top: int
    height: int
    draw: Callable[[QPainter], object]
    """Paints the row, with its top at 0."""


class RowCache:
    """Paints rows into two pixmaps in turn, so that the rows of one frame can be copied into the next."""

    def __init__(self, viewport: QWidget) -> None:
        self._viewport = viewport
        self._appearance: object = None
        self._last_picture = QPixmap()
        self._spare_picture = QPixmap()
        self._last_tops: dict[Hashable, int] = {}
        """Where each row's top is in the last picture, in device pixels."""

    def picture(self, rows: Iterable[VisibleRow]) -> QPixmap:
        """The whole viewport with these rows in it. It is valid until the next call."""
        self._follow_appearance()
        picture = self._spare_picture
        ratio = picture.devicePixelRatio()
        width = picture.width()
        room = picture.height()
        tops: dict[Hashable, int] = {}
        picture.fill(theme.color("panel"))
        with QPainter(picture) as painter:
            for row in rows:
                # In device pixels, since a row can be copied exactly only if it begins on a whole one.
                top = math.floor(row.top * ratio + 0.5)
                height = math.floor((row.top + row.height) * ratio + 0.5) - top
                hidden_above = max(-top, 0)
                visible_height = min(height, room - top) - hidden_above
                key = (row.key, height)
                last_top = self._last_tops.get(key)
                if last_top is not None and 0 <= last_top + hidden_above <= room - visible_height:
                    source = QRectF(0, last_top + hidden_above, width, visible_height)
                    painter.drawPixmap(QPointF(0, (top + hidden_above) / ratio), self._last_picture, source)
                else:
                    painter.save()
                    painter.translate(0, top / ratio)
                    painter.setClipRect(QRectF(0, hidden_above / ratio, width / ratio, visible_height / ratio))
                    row.draw(painter)
                    painter.restore()
                tops[key] = top
        self._spare_picture = self._last_picture
        self._last_picture = picture
        self._last_tops = tops
        return picture

    def _follow_appearance(self) -> None:
        """Start afresh after a change of size, screen or theme."""
        ratio = self._viewport.devicePixelRatioF()
        size = (math.ceil(self._viewport.width() * ratio), math.ceil(self._viewport.height() * ratio))
        appearance = (size, ratio, theme.dark, theme.zoom)
        if appearance != self._appearance:
            self._appearance = appearance
            self._last_tops = {}
            self._last_picture = QPixmap(*size)
            self._spare_picture = QPixmap(*size)
            self._last_picture.setDevicePixelRatio(ratio)
            self._spare_picture.setDevicePixelRatio(ratio)
