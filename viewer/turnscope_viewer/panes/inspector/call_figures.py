"""The inspector with no block selected: the call's own figures, then its size by kind.

They change at every step, so they are drawn by hand: rich text would take a quarter of a frame.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter

from turnscope.events.terms import KINDS
from turnscope.model.timeline import FIRST_GONE, Snapshot
from turnscope.text import short_number
from turnscope_viewer.panes.content.cards import Link
from turnscope_viewer.panes.context.breakdown_list import paint_share
from turnscope_viewer.panes.inspector.facts import Fact, call_facts
from turnscope_viewer.widgets.block_row import KIND_NAMES, paint_row_background
from turnscope_viewer.widgets.budget import unit_of
from turnscope_viewer.widgets.paint import paint_text
from turnscope_viewer.widgets.painted_list import PaintedList
from turnscope_viewer.widgets.theme import theme


class Band(NamedTuple):
    """The size of one kind of block in the prompt."""

    size: int
    name: str
    tone: str


def _injected_share(snapshot: Snapshot) -> float:
    """The share, by size, of the blocks sent in the user's name that the harness wrote."""
    sent = np.flatnonzero(snapshot.states < FIRST_GONE)
    ids = snapshot.ids[sent]
    sizes = snapshot.sizes[sent]
    in_users_name = sizes[snapshot.timeline.kinds[ids] == KINDS.index("user")].sum()
    return int(sizes[snapshot.timeline.injected[ids]].sum()) / max(int(in_users_name), 1)


def _text_of(part: str | Link) -> str:
    return part if isinstance(part, str) else part.text


class CallFigures(PaintedList):
    link_followed = Signal(object)

    def __init__(self) -> None:
        super().__init__("Figures of the call")
        self._items: list[Fact | Band] = []
        self._prompt_size = 0

    def show_call(self, snapshot: Snapshot) -> None:
        sizes: dict[str, int] = dict(zip(KINDS, snapshot.timeline.bands[:, snapshot.call - 1].tolist(), strict=True))
        sizes["injected"] = round(sizes["user"] * _injected_share(snapshot))
        sizes["user"] -= sizes["injected"]
        bands = [Band(size, KIND_NAMES[kind], tone=kind) for kind, size in sizes.items()]
        bands.append(Band(snapshot.unrecorded, "Not recorded", tone="unrecorded"))
        self._items = [*call_facts(snapshot, unit_of(snapshot.timeline))]
        self._items += sorted((band for band in bands if band.size), reverse=True)
        self._prompt_size = snapshot.size
        self.set_count(len(self._items))

    def line_text(self, line: int) -> str:
        item = self._items[line]
        if isinstance(item, Band):
            return f"{item.name} {short_number(item.size)}"
        return f"{item.name} " + "".join(map(_text_of, item.value))

    def cache_key(self, line: int) -> Hashable:
        item = self._items[line]
        share = item.size / max(self._prompt_size, 1) if isinstance(item, Band) else 0
        bar_length = round(share * self.width() / 2)
        return self.line_text(line), f"{share:.0%}", bar_length, self.hasFocus()

    def paint_line(self, painter: QPainter, rect: QRectF, line: int, selected: bool) -> None:
        item = self._items[line]
        paint_row_background(painter, rect, selected=selected and self.hasFocus())
        if isinstance(item, Band):
            clear_of_scroll_bar = rect.adjusted(0, 0, -theme.px(4), 0)
            paint_share(painter, clear_of_scroll_bar, item.name, item.tone, item.size, self._prompt_size)
            return
        paint_text(painter, QRectF(rect.x(), rect.y(), theme.px(86), rect.height()), item.name, "muted")
        free = rect.adjusted(theme.px(92), 0, 0, 0)
        for part in item.value:
            text = _text_of(part)
            width = paint_text(painter, free, text.strip(), "accent" if isinstance(part, Link) else "text")
            if text.endswith(" "):
                width += theme.metrics().horizontalAdvance(" ")
            free.setLeft(free.left() + width)

    def activate(self, line: int) -> None:
        item = self._items[line]
        if isinstance(item, Band):
            return
        for part in item.value:
            if isinstance(part, Link):
                self.link_followed.emit(part)
