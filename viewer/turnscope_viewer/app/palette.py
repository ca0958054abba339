"""The table of actions, as a command palette and as a sheet of shortcuts."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QScrollArea, QWidget

from turnscope_viewer.app.actions import Action
from turnscope_viewer.app.menus import shown_keys
from turnscope_viewer.widgets.panel import column, row
from turnscope_viewer.widgets.table import Column, RowsModel, Table
from turnscope_viewer.widgets.text import Label
from turnscope_viewer.widgets.theme import theme

if TYPE_CHECKING:
    from turnscope_viewer.app.window import MainWindow

_CHART_GESTURES = {
    "Go to a call": "Click or drag",
    "Zoom": "Wheel",
    "Pan": "Shift+wheel, right drag",
    "Show all calls": "Double click",
}


def _menu(action: Action) -> str:
    return action.menu.partition("/")[0]


class Palette(QDialog):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Command palette")
        self.model = RowsModel[Action](
            [
                Column("Command", lambda action: action.title),
                Column("Menu", _menu, width=95, tone=lambda _: "muted"),
                Column("Keys", shown_keys, width=190, number=True, tone=lambda _: "muted"),
            ]
        )
        self.query = QLineEdit(placeholderText="Type a command…")
        self.query.setAccessibleName("Command")
        self.table = Table("Commands", self.model, header=False, hint="No command matches.")
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.query, self.table, margin=10))
        self.resize(theme.px(600), theme.px(400))
        self.query.textChanged.connect(self._filter)
        self.query.returnPressed.connect(self._run)
        self.table.clicked.connect(self._run)
        self._filter("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _filter(self, query: str) -> None:
        query = query.lower().strip()
        found = [
            action
            for action in self._window.menus.actions
            if action.enabled(self._window)
            and all(word in f"{action.title} {_menu(action)}".lower() for word in query.split())
        ]
        if query:  # The title that begins with it, and has least left over, is the likeliest.
            found.sort(key=lambda action: len(action.title) if action.title.lower().startswith(query) else math.inf)
        self.model.set_rows(found)
        self.table.select_row(0 if found else -1)

    def _run(self) -> None:
        index = self.table.currentIndex().row()
        if index >= 0:
            self.accept()
            self._window.menus.trigger(self.model.rows[index])


def show_palette(window: "MainWindow") -> None:
    Palette(window).open()


def _section(title: str, entries: dict[str, str]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(18)
    grid.setVerticalSpacing(5)
    grid.addWidget(Label(title, font="strong"), 0, 0)
    for index, (what, keys) in enumerate(entries.items(), 1):
        grid.addWidget(Label(what.rstrip("…")), index, 0)
        grid.addWidget(Label(keys, tone="muted", font="mono"), index, 1, Qt.AlignmentFlag.AlignRight)
    return grid


def _shortcut_sections(window: "MainWindow") -> dict[str, dict[str, str]]:
    """The keys of each command, by menu."""
    sections: dict[str, dict[str, str]] = {}
    for action in window.menus.actions:
        if action.keys:
            sections.setdefault(_menu(action), {})[action.title] = shown_keys(action)
    sections["On a chart"] = _CHART_GESTURES
    return sections


def _balanced_columns(sections: dict[str, dict[str, str]], count: int) -> list[list[str]]:
    """Deal the sections' titles into columns: the longest section first, each into the column that is shortest."""
    columns: list[list[str]] = [[] for _ in range(count)]
    heights = [0] * count
    for title in sorted(sections, key=lambda title: -len(sections[title])):
        shortest = heights.index(min(heights))
        columns[shortest].append(title)
        heights[shortest] += len(sections[title]) + 2  # its heading, and the gap after it
    return columns


def show_shortcuts(window: "MainWindow") -> None:
    sections = _shortcut_sections(window)
    columns = []
    for titles in _balanced_columns(sections, count=3):
        grids = [_section(title, sections[title]) for title in titles]
        columns.append(column(*grids, None, spacing=20))
    sheet = QWidget()
    sheet.setLayout(row(*columns, spacing=40, margin=20))
    scroll = QScrollArea(widgetResizable=True)
    scroll.setWidget(sheet)
    scroll.setAccessibleName("Keyboard shortcuts")
    dialog = QDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Keyboard shortcuts")
    dialog.setLayout(column(scroll))
    sheet.ensurePolished()
    dialog.resize((sheet.sizeHint() + QSize(16, 16)).boundedTo(window.size()))
    dialog.open()
