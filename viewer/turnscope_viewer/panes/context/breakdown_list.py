"""What fills the window: bars by kind, tool and file, each opening down to its heaviest blocks."""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from turnscope.analysis.breakdown import Breakdown, Grouping, Share, Weight, breakdown
from turnscope.text import plural, short_number
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.latest_job import LatestJob
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.content.cards import without_folder
from turnscope_viewer.widgets.block_row import KIND_NAMES, BlockRow, paint_block_row, paint_row_background
from turnscope_viewer.widgets.paint import RIGHT, corner_and_size, paint_box, paint_text, paint_text_at
from turnscope_viewer.widgets.painted_list import PaintedList, paint_chevron
from turnscope_viewer.widgets.previews import shortened_preview
from turnscope_viewer.widgets.theme import theme

_SHOWN_WHEN_FOLDED = {"kind": 9, "tool": 5, "file": 5, "block": 10}


class Heading(NamedTuple):
    key: str
    title: str
    total: int


class Bar(NamedTuple):
    key: str
    share: Share
    tone: str


def _bars(found: Breakdown, grouping: Grouping) -> list[Bar]:
    """The bars under one heading, largest first."""
    shares = found.by[grouping]
    if grouping != "kind":
        return [Bar(f"{grouping}/{share.name}", share, tone=share.blocks[0].kind) for share in shares]
    bars = [Bar(f"kind/{share.name}", share._replace(name=KIND_NAMES[share.name]), tone=share.name) for share in shares]
    if found.unrecorded:
        bars.append(Bar("", Share("Not recorded", found.unrecorded, blocks=[]), tone="unrecorded"))
    return sorted(bars, key=lambda bar: -bar.share.size)


def paint_share(painter: QPainter, rect: QRectF, name: str, tone: str, size: int, whole: int) -> None:
    """Paint, from left to right: a name, a bar for its share of `whole`, its size, and the share in percent."""
    px = theme.px
    share = size / max(whole, 1)
    left, top, width, height = corner_and_size(rect)
    paint_text_at(painter, left, top, width, height, f"{share:.0%}", "muted", "mono_small", align_x=1)
    paint_text_at(painter, left, top, width - px(38), height, short_number(size), "text", "mono_small", align_x=1)
    column_width = (width - px(90)) / 2
    bar = QRectF(left + column_width, top + height / 2 - px(4), column_width, px(8))
    paint_box(painter, bar, theme.color("grid"), radius=2)
    bar.setWidth(max(column_width * min(share, 1), 2))
    paint_box(painter, bar, theme.fill(tone), radius=2)
    name_width = column_width - px(8)
    paint_text_at(painter, left, top, name_width, height, _elide_left(name[-300:], int(name_width), theme.zoom))


@lru_cache
def _elide_left(name: str, room: int, zoom: float) -> str:
    """Cut a name at its start, since the end of a path says most. `zoom` is only a key for the cache."""
    return theme.metrics().elidedText(name, Qt.TextElideMode.ElideLeft, room - 2)


class BreakdownList(PaintedList):
    def __init__(self, document: Document) -> None:
        super().__init__("What fills the window")
        self.document = document
        self._breakdown: Breakdown | None = None
        self._timeline = document.timeline
        """The timeline that `_breakdown` describes. It lags behind the document's while a job runs."""
        self._requested_timeline = document.timeline
        self._items: list[Heading | Bar | Weight] = []
        self._revision = 0
        self._unfolded: set[str] = set()
        self._job = LatestJob(document.jobs, self._receive)
        self.row_chosen.connect(self._choose)
        while_visible(self, self._request, document.timeline_changed, document.moved)
        while_visible(self, self._mark_selection, document.selected)

    def line_text(self, line: int) -> str:
        item = self._items[line]
        if isinstance(item, Bar):
            return f"{item.share.name} {short_number(item.share.size)}"
        return item.title if isinstance(item, Heading) else str(self._row(item))

    def cache_key(self, line: int) -> Hashable:
        return self._revision, line

    def paint_line(self, painter: QPainter, rect: QRectF, line: int, selected: bool) -> None:
        item = self._items[line]
        px = theme.px
        assert self._breakdown
        inner = rect.adjusted(px(22), 0, -px(8), 0)
        if isinstance(item, Weight):
            paint_block_row(painter, rect, self._row(item), self._breakdown.heaviest[0].size, selected=selected)
        elif isinstance(item, Bar):
            paint_row_background(painter, rect, selected=selected)
            if item.share.blocks:
                paint_chevron(painter, rect.left() + px(5), rect.center().y(), item.key in self._unfolded)
            paint_share(painter, inner, item.share.name, item.tone, item.share.size, self._breakdown.size)
        else:
            painter.fillRect(rect.adjusted(0, 1, 0, 0), theme.color("selection" if selected else "raised"))
            paint_text(painter, inner, item.title, "text", "strong")
            if item.total > _SHOWN_WHEN_FOLDED[item.key]:
                link_text = "Show fewer" if item.key in self._unfolded else f"Show all {item.total:,}"
                paint_text(painter, inner, link_text, "accent", "small", RIGHT)

    def activate(self, line: int) -> None:
        item = self._items[line]
        if not isinstance(item, Weight):
            self._unfolded ^= {item.key}
            self._rebuild()
            self.select_in_place(line)

    def _choose(self, line: int) -> None:
        if line < len(self._items) and isinstance(item := self._items[line], Weight):
            self.document.select(item.block)

    def _request(self) -> None:
        timeline = self.document.timeline
        self._requested_timeline = timeline
        self.hint = "Adding up…" if timeline.calls else "This recording holds no call to a model."
        if timeline.calls:
            self._job.request(breakdown, timeline, min(self.document.cursor.call, timeline.calls))

    def _receive(self, found: Breakdown) -> None:
        self._breakdown = found
        self._timeline = self._requested_timeline
        self._rebuild()
        self._mark_selection()

    def _mark_selection(self) -> None:
        block = self.document.cursor.block
        lines = [line for line, item in enumerate(self._items) if isinstance(item, Weight) and item.block == block]
        if self.currentIndex().row() not in lines:
            self.select_in_place(lines[0] if lines else -1)

    def _rebuild(self) -> None:
        found = self._breakdown
        assert found
        self._revision += 1
        self._items = []
        for grouping in found.by:
            bars = _bars(found, grouping)
            if not bars:
                continue
            title = f"By kind, at call {found.call:,}" if grouping == "kind" else f"By {grouping}"
            self._items.append(Heading(grouping, title, total=len(bars)))
            for bar in bars[: self._most_shown(grouping)]:
                self._items.append(bar)
                if bar.key in self._unfolded:
                    self._items += bar.share.blocks
        block_count = len(found.heaviest)
        self._items.append(Heading("block", f"Heaviest of {plural(block_count, 'block')}", total=block_count))
        self._items += found.heaviest[: self._most_shown("block")]
        self.set_count(len(self._items))

    def _most_shown(self, heading_key: str) -> int | None:
        return None if heading_key in self._unfolded else _SHOWN_WHEN_FOLDED[heading_key]

    def _row(self, weight: Weight) -> BlockRow:
        timeline = self._timeline
        full = weight.state == "full"
        row = BlockRow.of(timeline.block(weight.block), timeline)
        preview = without_folder(row.preview, timeline.log.info.cwd) if full else shortened_preview(weight.preview)
        return row._replace(preview=preview, size=weight.size, full=full)
