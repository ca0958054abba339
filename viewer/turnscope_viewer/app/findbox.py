"""The find box in the top bar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from turnscope.analysis.query import Query
from turnscope_viewer.document.search import Search
from turnscope_viewer.widgets.controls import IconButton
from turnscope_viewer.widgets.panel import row
from turnscope_viewer.widgets.text import restyle, tooltip
from turnscope_viewer.widgets.theme import theme

if TYPE_CHECKING:
    from turnscope_viewer.app.window import MainWindow

_PAUSE_MS = 200
"""The search starts once typing has paused for this long."""
_PLACEHOLDERS = ("Find or watch text…  Ctrl+F", "Find or watch text…", "Find  Ctrl+F")


def install(window: "MainWindow") -> None:
    window.top_bar.add_widget(FindBox(window))
    window.top_bar.refresh()


class FindBox(QLineEdit):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__()
        self._window = window
        self._search: Search | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.options = {
            "case": IconButton("case-sensitive", "Match case"),
            "regex": IconButton("regex", "Regular expression"),
        }
        for button in self.options.values():
            button.setCheckable(True)
            button.setCursor(Qt.CursorShape.ArrowCursor)
            button.clicked.connect(self.submit)
        self.setAccessibleName("Find")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setLayout(row(None, *self.options.values(), spacing=0, margin=2))
        self.textEdited.connect(lambda: self._pause.start())
        self._pause.timeout.connect(self.submit)
        window.top_bar.refreshed.connect(self._follow_window)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(270), theme.px(30))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setTextMargins(0, 0, theme.px(50), 0)
        room = self.width() - theme.px(70)  # less the buttons and the padding
        fitting = (text for text in _PLACEHOLDERS if theme.metrics().horizontalAdvance(text) <= room)
        self.setPlaceholderText(next(fitting, "Find"))
        super().resizeEvent(event)

    def flush(self) -> None:
        """Search for what has just been typed, without waiting for the pause."""
        if self._pause.isActive():
            self.submit()

    def submit(self) -> None:
        self._pause.stop()
        if self._search is None:
            return
        query = Query(
            self.text(), regex=self.options["regex"].isChecked(), ignore_case=not self.options["case"].isChecked()
        )
        self._search.set_query(query if query.text else None)
        if query.text and self._window.view not in ("diff", "read"):  # these show the hits themselves
            had_focus = self.hasFocus()
            self._window.show_view("replay").show_debugger("hits")
            if had_focus:
                self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._search:
            self.submit()
            backwards = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._search.go_to_hit(by=-1 if backwards else 1)
        elif event.key() == Qt.Key.Key_Down and self.text():
            self.submit()
            screen = self._window.show_view("replay")
            screen.show_debugger("hits")
            screen.debugger.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.submit()
            self._window.page.setFocus()
        else:
            super().keyPressEvent(event)

    def _follow_window(self) -> None:
        document = self._window.current
        search = document.shared(Search) if document and document.ready else None
        self.setVisible(search is not None and self._window.view != "library")
        if search is self._search:
            return
        if self._search:
            self._search.query_changed.disconnect(self._show_query)
            self._search.changed.disconnect(self._show_error)
        self._search = search
        if search:
            search.query_changed.connect(self._show_query)
            search.changed.connect(self._show_error)
        self._show_query()
        self._show_error()

    def _show_query(self) -> None:
        self._pause.stop()
        query = self._search.query if self._search else None
        text = query.text if query else ""
        if text != self.text():
            self.setText(text)
        if query:
            self.options["regex"].setChecked(query.regex)
            self.options["case"].setChecked(not query.ignore_case)

    def _show_error(self) -> None:
        error = self._search.error(self._search.query) if self._search else ""
        restyle(self, "invalid", bool(error))
        self.setToolTip(tooltip(error))
        self.setAccessibleDescription(error)
