"""Colours, fonts and lengths, by name. Look them up while painting, so that a change of theme or zoom shows at once."""

import re
import tomllib
from functools import lru_cache
from string import Template
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetrics, QFontMetricsF, QPalette
from PySide6.QtWidgets import QApplication

from turnscope_assets import ROOT

Mode = Literal["system", "light", "dark"]
FontRole = Literal["body", "strong", "small", "title", "heading", "mono", "mono_small"]

SANS = "Inter"
MONO = "JetBrains Mono"
ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
_FONTS: dict[FontRole, tuple[str, int, QFont.Weight]] = {
    "body": (SANS, 13, QFont.Weight.Normal),
    "strong": (SANS, 13, QFont.Weight.DemiBold),
    "small": (SANS, 12, QFont.Weight.Normal),
    "title": (SANS, 21, QFont.Weight.DemiBold),
    "heading": (SANS, 26, QFont.Weight.DemiBold),
    "mono": (MONO, 12, QFont.Weight.Normal),
    "mono_small": (MONO, 11, QFont.Weight.Normal),
}
_PALETTE_TONES = {
    "Window": "panel",
    "WindowText": "text",
    "Base": "inset",
    "AlternateBase": "raised",
    "Text": "text",
    "Button": "raised",
    "ButtonText": "text",
    "Highlight": "selection",
    "HighlightedText": "text",
    "Link": "accent",
    "PlaceholderText": "muted",
    "ToolTipBase": "raised",
    "ToolTipText": "text",
    "Mid": "border",
    "Accent": "accent",
}
_SERIES_TONES = 8


@lru_cache(maxsize=1024)
def _color(name: str, alpha: float) -> QColor:
    color = QColor(name)
    color.setAlphaF(alpha)
    return color


class Theme(QObject):
    """A *tone* is the name of a colour in themes/colors.toml. Each block kind, state and pressure has its own.

    There a tone is [dark, light], or [dark, light, light for filled areas].
    """

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "system"
        self.zoom = 1.0
        self.dark = True
        self._tones: dict[str, list[str]] = tomllib.loads((ROOT / "themes" / "colors.toml").read_text("utf-8"))
        self._fonts: dict[FontRole, QFont] = {}
        self._metrics: dict[FontRole, QFontMetrics] = {}
        self._installed = False

    def apply(self, mode: Mode | None = None, zoom: float | None = None) -> None:
        """Style the application. An argument that is left out keeps its present value."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        self.mode = mode or self.mode
        system_is_light = app.styleHints().colorScheme() == Qt.ColorScheme.Light
        dark = self.mode == "dark" or (self.mode == "system" and not system_is_light)
        zoom = zoom or self.zoom
        if self._installed and (dark, zoom) == (self.dark, self.zoom):
            return
        if not self._installed:
            self._install(app)
        self.dark = dark
        self.zoom = zoom
        self._fonts.clear()
        self._metrics.clear()
        app.setStyleSheet("")  # A style sheet keeps widgets from taking up a new font or palette.
        app.setFont(self.font())
        app.setPalette(self._palette())
        app.setStyleSheet(self._style_sheet())
        self.changed.emit()

    def hex(self, tone: str) -> str:
        return self._tones[tone][0 if self.dark else 1]

    def color(self, tone: str, alpha: float = 1.0) -> QColor:
        """Colours are shared, so copy one before altering it."""
        return _color(self._tones[tone][0 if self.dark else 1], alpha)

    def fill(self, tone: str, alpha: float = 1.0) -> QColor:
        """The colour for an area, such as a band or a bar. It may be too pale for text."""
        return _color(self._tones[tone][0 if self.dark else -1], alpha)

    def tint(self, tone: str) -> QColor:
        """A translucent colour, as a background for text."""
        return self.color(tone, 0.16 if self.dark else 0.12)

    def series(self, index: int) -> str:
        """The tone of a run in a comparison. The recorded run, 0, has its own; the others take turns at the rest."""
        if index == 0:
            return "series0"
        return f"series{(index - 1) % (_SERIES_TONES - 1) + 1}"

    def px(self, length: float) -> int:
        """A length at the present text zoom."""
        return round(length * self.zoom)

    def font(self, role: FontRole = "body") -> QFont:
        if role not in self._fonts:
            family, size, weight = _FONTS[role]
            font = QFont(family)
            self._fonts[role] = font
            font.setPixelSize(self.px(size))
            font.setWeight(weight)
            font.setFeature(QFont.Tag("calt"), 0)  # Recorded `!=` and `->` must look as they were typed.
        return self._fonts[role]

    def metrics(self, role: FontRole = "body") -> QFontMetrics:
        if role not in self._metrics:
            self._metrics[role] = QFontMetrics(self.font(role))
        return self._metrics[role]

    @property
    def tab_width(self) -> float:
        """A hair under four letters. At any more, a tab after four letters would leave no gap."""
        return QFontMetricsF(self.font("mono")).horizontalAdvance("    ") - 0.05

    @property
    def row_height(self) -> int:
        return self.metrics().height() + self.px(9)

    def _install(self, app: QApplication) -> None:
        self._installed = True
        app.setStyle("Fusion")
        for file in (ROOT / "fonts").glob("*.?tf"):
            QFontDatabase.addApplicationFont(str(file))
        app.styleHints().colorSchemeChanged.connect(lambda _: self.apply())

    def _palette(self) -> QPalette:
        palette = QPalette(self.color("raised"), self.color("panel"))
        for role, tone in _PALETTE_TONES.items():
            palette.setColor(QPalette.ColorRole[role], self.color(tone))
        for role in ("Text", "WindowText", "ButtonText"):
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], self.color("faint"))
        return palette

    def _style_sheet(self) -> str:
        folder = ROOT / "themes"
        colors = {tone: self.hex(tone) for tone in self._tones}
        template = (folder / "window.qss").read_text("utf-8")
        sheet = re.sub(r"(\d+)dp", lambda match: f"{self.px(int(match[1]))}px", template)  # `dp` follows the zoom.
        labels = "".join(f'QLabel[tone="{tone}"] {{ color: {color}; }}\n' for tone, color in colors.items())
        return Template(sheet).substitute(colors, themes=folder.as_posix()) + labels


theme = Theme()
