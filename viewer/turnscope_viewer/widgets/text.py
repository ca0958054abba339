"""The one door for recorded text into Qt, which would otherwise take it for HTML and load the files that it names."""

import html

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget

from turnscope.text import first_line, printable
from turnscope_viewer.widgets.theme import FontRole

WEB_SCHEMES = ("http", "https")
_LONGEST = 4000
"""Labels, tooltips and message boxes lay out all their text at once, so they get no more than this."""


def plain(text: str, limit: int = _LONGEST) -> str:
    """For anything that takes plain text."""
    return printable(text[:limit]) + ("…" if len(text) > limit else "")


def escaped(text: str) -> str:
    """For a place inside HTML that we wrote."""
    return html.escape(printable(text))


def tooltip(text: str, title: str = "") -> str:
    """For `setToolTip`, `ToolTipRole` and `QToolTip.showText`."""
    parts = [f"<b>{escaped(first_line(title))}</b>"] if title else []
    parts += [escaped(plain(text, 1200))] if text else []
    wrap = "pre" if max(map(len, [title, *text[:1200].splitlines()])) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrap}">{"<br>".join(parts)}</p>' if parts else ""


def button_text(text: str, limit: int = 120) -> str:
    """For buttons, tabs and menu entries, where `&` would mark a shortcut."""
    return first_line(text, limit).replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    """Plain text in a tone. With `elide` it gives way when room is short, and its tooltip holds the whole."""

    def __init__(
        self, text: str = "", tone: str = "text", font: FontRole = "body", *, wrap: bool = False, elide: bool = False
    ) -> None:
        super().__init__()
        self._elide = elide
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setProperty("font_role", font)
        self.setWordWrap(wrap)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(first_line(text, 400) if self._elide else plain(text))
        if self._elide:
            self.setToolTip(tooltip(text))

    def set_tone(self, tone: str) -> None:
        restyle(self, "tone", tone)

    def minimumSizeHint(self) -> QSize:
        hint = super().minimumSizeHint()
        return QSize(0, hint.height()) if self._elide else hint

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._elide or self.sizeHint().width() <= self.width():
            super().paintEvent(event)
            return
        rect = self.contentsRect()
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, rect.width())
            painter.drawText(rect, self.alignment(), shown)


def show_message(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """Tell the user something, without stopping the event loop."""
    box = message_box(parent, title, text)
    box.open()
    return box


def ask(parent: QWidget | None, title: str, text: str, yes: str) -> bool:
    """Whether the user pressed the button called `yes`."""
    box = message_box(parent, title, text)
    box.addButton(QMessageBox.StandardButton.Cancel)
    button = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    pressed = []
    button.clicked.connect(lambda: pressed.append(True))
    box.exec()
    return bool(pressed)


def open_link(parent: QWidget | None, url: str) -> None:
    """Open a recorded web address, if the user agrees. Other kinds of address are only shown."""
    target = QUrl(url)
    if target.scheme() not in WEB_SCHEMES:
        show_message(parent, "Link not opened", f"Only web links can be opened. This one leads to:\n\n{url}")
    elif ask(parent, "Open link", f"This link comes from the recording. Open it in your browser?\n\n{url}", "Open"):
        QDesktopServices.openUrl(target)


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(first_line(title))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(plain(text))
    return box
