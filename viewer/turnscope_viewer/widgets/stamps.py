"""Small shapes that come up in row after row. Copying a picture of one is several times quicker than drawing it."""

import math
from collections.abc import Callable, Hashable
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from turnscope_viewer.widgets.theme import theme

Draw = Callable[..., object]
"""A module-level function, called with a painter, the square to fill and the shape's details."""


def stamp(painter: QPainter, left: float, top: float, side: float, draw: Draw, *details: Hashable) -> None:
    """Paint what `draw` would paint in this square."""
    x, inset_x = divmod(left, 1)
    y, inset_y = divmod(top, 1)
    scale = painter.deviceTransform().m11()
    picture = _picture(draw, details, (inset_x, inset_y), side, scale, (theme.dark, theme.zoom))
    painter.drawPixmap(int(x), int(y), picture)


@lru_cache(maxsize=512)
def _picture(
    draw: Draw, details: tuple[Hashable, ...], inset: tuple[float, float], side: float, scale: float, look: Hashable
) -> QPixmap:
    """`look` is only a key for the cache."""
    pixels = math.ceil((side + 1) * scale)
    picture = QPixmap(pixels, pixels)
    picture.setDevicePixelRatio(scale)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        draw(painter, QRectF(*inset, side, side), *details)
    return picture
