"""Lucide's icons, in the theme's colours."""

from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from turnscope_assets import ROOT
from turnscope_viewer.widgets.stamps import stamp
from turnscope_viewer.widgets.theme import theme


@lru_cache(maxsize=256)
def _renderer(name: str, color: str, filled: bool) -> QSvgRenderer:
    svg = (ROOT / "icons" / f"{name}.svg").read_text("utf-8").replace("currentColor", color)
    if filled:
        svg = svg.replace('fill="none"', f'fill="{color}"')
    return QSvgRenderer(svg.encode())


def paint_icon(painter: QPainter, rect: QRectF, name: str, tone: str = "muted", *, filled: bool = False) -> None:
    """`rect` is a square."""
    stamp(painter, rect.left(), rect.top(), rect.width(), _draw_icon, name, tone, filled)


def _draw_icon(painter: QPainter, rect: QRectF, name: str, tone: str, filled: bool) -> None:
    _renderer(name, theme.hex(tone), filled).render(painter, rect)


def icon(name: str, tone: str = "text", *, filled: bool = False) -> QIcon:
    """An icon in the present theme. `IconButton` asks again when the theme changes."""
    result = QIcon()
    for mode, mode_tone in ((QIcon.Mode.Normal, tone), (QIcon.Mode.Disabled, "faint")):
        for side in (theme.px(16), theme.px(32)):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                _draw_icon(painter, QRectF(pixmap.rect()), name, mode_tone, filled)
            result.addPixmap(pixmap, mode)
    return result


def app_icon() -> QIcon:
    return QIcon(str(ROOT / "icons" / "turnscope.svg"))
