"""The side of the screen: the folders with their tick boxes, and the index."""

import math
import os
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QProgressBar, QScrollArea, QSizePolicy, QWidget

from turnscope.library.places import Folder
from turnscope.store import index
from turnscope.text import first_line, plural
from turnscope_viewer.screens.library.contents import Shelf, under
from turnscope_viewer.widgets.controls import LinkButton
from turnscope_viewer.widgets.panel import Panel, column, row
from turnscope_viewer.widgets.text import Label, ask, button_text, tooltip
from turnscope_viewer.widgets.theme import theme


def short_path(path: Path) -> str:
    return str(Path("~", path.relative_to(Path.home()))) if path.is_relative_to(Path.home()) else str(path)


class _Card(QFrame):
    def __init__(self, folder: Folder, shelf: Shelf) -> None:
        super().__init__()
        self.setObjectName("card")
        name = folder.agent or folder.path.name or str(folder.path)
        self.tick = QCheckBox(button_text(name, 40))
        self.tick.setAccessibleName(f"Read {first_line(name)}")
        self.tick.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.tick.setToolTip(tooltip(str(folder.path)))
        self.tick.clicked.connect(lambda chosen: shelf.choose([folder.path], chosen))
        self.state = Label(tone="muted", font="small")
        where = Label(short_path(folder.path), "muted", "small", elide=True)
        where.setIndent(theme.px(22))
        top = row(self.state)
        top.insertWidget(0, self.tick, 1)
        layout = column(top, where, spacing=1)
        layout.setContentsMargins(9, 6, 9, 6)
        self.setLayout(layout)

    def show_folder(self, folder: Folder, shelf: Shelf) -> None:
        if not shelf.saving:
            self.tick.setChecked(folder.chosen)
        self.tick.setEnabled(folder.exists or folder.chosen)
        state, tone = ("found", "good") if folder.exists else ("not found", "warning" if folder.chosen else "faint")
        if folder.exists and folder.chosen:
            inside = under([folder.path])
            count = sum(os.path.join(session.path, "").startswith(inside) for session in shelf.sessions)
            unsure = shelf.visited or (not count and (shelf.scanning or shelf.paused))
            state = "" if unsure else f"{count:,}"
            tone = "muted"
            self.state.setToolTip(tooltip(plural(count, "recording")))
        self.state.setText(state)
        self.state.set_tone(tone)


class FoldersPanel(Panel):
    def __init__(self, shelf: Shelf, add_folder: Callable[[], object]) -> None:
        super().__init__("Folders", "read if ticked")
        self._shelf = shelf
        self._cards: dict[Path, _Card] = {}
        self._added = LinkButton("+ Add", add_folder)
        self._added.setAccessibleName("Add a folder")
        self.add_header(self._added)
        self._absent_link = LinkButton("", self._toggle_absent)
        self._shows_absent = False
        self._list = column(self._absent_link, None, spacing=5, margin=3)
        inside = QWidget()
        area = QScrollArea(widgetResizable=True)
        inside.setLayout(self._list)
        area.setWidget(inside)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body.addWidget(area, 1)
        shelf.changed.connect(self._refresh)

    def _refresh(self) -> None:
        """A folder that the user added keeps its card when unticked, so that it can be ticked again."""
        folders = {folder.path: folder for folder in self._shelf.folders}
        new = sorted(
            (f for f in folders.values() if f.path not in self._cards), key=lambda f: not (f.exists or f.chosen)
        )
        for folder in new:
            there = sum(card.tick.isEnabled() for card in self._cards.values())
            card = _Card(folder, self._shelf)
            self._cards[folder.path] = card
            self._list.insertWidget(there if folder.exists or folder.chosen else len(self._cards) - 1, card)
            card.show_folder(folder, self._shelf)
        if new:
            items = (self._list.itemAt(number) for number in range(len(self._cards)))
            listed = [item.widget() for item in items if item]
            chain = [self._added, *(each.tick for each in listed if isinstance(each, _Card)), self._absent_link]
            for before, after in pairwise(chain):
                self.setTabOrder(before, after)
        for path, card in self._cards.items():
            card.show_folder(folders.get(path) or Folder("", path, os.path.isdir(path), False), self._shelf)
        self._fold_absent()

    def _toggle_absent(self) -> None:
        self._shows_absent = not self._shows_absent
        self._fold_absent()

    def _fold_absent(self) -> None:
        """The folders of agents that are not on this machine share one line, until the user asks for them."""
        for card in self._cards.values():
            card.setVisible(self._shows_absent or card.tick.isEnabled())
        absent = sum(not card.tick.isEnabled() for card in self._cards.values())
        self._absent_link.setText(f"{'Hide' if self._shows_absent else 'Show'} {plural(absent, 'folder')} not found")
        self._absent_link.setVisible(absent > 0)


class IndexPanel(Panel):
    def __init__(self, shelf: Shelf) -> None:
        super().__init__("Index")
        self._shelf = shelf
        clear = LinkButton("Clear…", self._clear)
        clear.setAccessibleName("Clear the index")
        self.add_header(clear)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Share of the cap in use")
        self._size = Label(tone="muted", font="small", elide=True)
        layout = column(self._bar, self._size, spacing=6)
        layout.setContentsMargins(9, 0, 9, 6)
        self.body.addLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        shelf.changed.connect(self._refresh)

    def _refresh(self) -> None:
        size = self._shelf.index_size
        cap = index.cap()
        self._bar.setValue(min(math.ceil(1000 * (size or 0) / max(cap, 1)), 1000))
        self._size.setText(f"{'…' if size is None else f'{size / 1e6:,.1f} MB'} of a cap of {cap / 1e6:,.0f} MB")
        self._size.setToolTip(tooltip("A cache of what was read. TURNSCOPE_INDEX_MB sets its cap."))

    def _clear(self) -> None:
        text = (
            "Delete the index? It is only a cache: your recordings, notes, watches, strategies and folders stay. "
            "Recordings are read again when they are next needed, and models are asked again for their summaries."
        )
        if ask(self, "Clear the index", text, "Clear"):
            self._shelf.clear_index()
