"""The list of compactions and clearings to choose from."""

from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from turnscope.model.log import Compaction
from turnscope.model.timeline import Timeline
from turnscope.text import short_number
from turnscope_viewer.screens.diff.lost_items import Remark, Verdict
from turnscope_viewer.widgets.block_row import paint_row_background
from turnscope_viewer.widgets.paint import paint_diamond, paint_text
from turnscope_viewer.widgets.table import Column, Index, RowsModel, Table
from turnscope_viewer.widgets.theme import theme

_MOST_CLEARINGS = 60
"""A window clears at nearly every call, and then stepping serves better than a list."""


class Mark(NamedTuple):
    timeline: Timeline
    call: int
    compaction: Compaction | None
    """None for a clearing."""

    @property
    def title(self) -> str:
        name = self.compaction.name if self.compaction else "clearing"
        if self.compaction and name == "compaction" and self.compaction.automatic is not None:
            name = "automatic" if self.compaction.automatic else "manual"
        return f"Call {self.call} · {name}" if self.call <= self.timeline.calls else f"After the last call · {name}"

    @property
    def sizes(self) -> str:
        if self.compaction and self.compaction.error:
            return "failed"
        before = self.timeline.sizes[self.call - 2] if self.call > 1 else 0
        sizes = f"{short_number(before)} → {short_number(self.timeline.sizes[self.call - 1])}"
        return f"{sizes} · simulated" if self.timeline.simulated else sizes


def marks_of(recorded: Timeline, chosen: Timeline) -> list[Mark]:
    """The compactions and clearings of both timelines, in the order of their calls."""
    marks = []
    for timeline in dict.fromkeys((chosen, recorded)):
        groups = [*timeline.compactions, *timeline.failures]
        marks += [Mark(timeline, group.call, group) for group in groups]
        cleared = set(timeline.clearings) - {group.call for group in groups}
        most_listed = timeline.calls // 4 if timeline.simulated else _MOST_CLEARINGS
        if len(cleared) <= most_listed:
            marks += [Mark(timeline, call, None) for call in cleared]
    return sorted(marks, key=lambda mark: mark.call)


class MarkList(Table):
    def __init__(self) -> None:
        self.verdicts: dict[tuple[bool, int], Verdict] = {}
        """What each compaction lost: by whether it is simulated, and its number."""
        self.marks: RowsModel[Mark] = RowsModel([Column("", self._words)])
        hint = "Nothing was compacted here. Step through the calls, or choose a strategy for the After side."
        super().__init__("Compactions", self.marks, header=False, hint=hint, lines=3)
        self.setItemDelegate(_Delegate(self))

    def verdict(self, mark: Mark) -> Verdict:
        if mark.compaction is None:
            return Verdict(facts=Remark("not counted as a compaction"))
        if mark.compaction.error:
            return Verdict(facts=Remark(mark.compaction.error, "error"))
        return self.verdicts.get((mark.timeline.simulated, mark.compaction.number), Verdict())

    def _words(self, mark: Mark) -> str:
        remarks = [remark.text for remark in self.verdict(mark) if remark.text]
        return ", ".join([mark.title, mark.sizes, *remarks])


class _Delegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view = self.parent()
        assert isinstance(view, MarkList)
        rect = QRectF(option.rect).adjusted(0, 1, 0, -1)
        mark = view.marks.rows[index.row()]
        verdict = view.verdict(mark)
        line_height = (rect.height() - theme.px(8)) / 3
        failed = bool(mark.compaction and mark.compaction.error)
        painter.save()
        paint_row_background(painter, rect, selected=bool(option.state & QStyle.StateFlag.State_Selected))
        line = QRectF(rect.left() + theme.px(30), rect.top() + theme.px(4), rect.width() - theme.px(36), line_height)
        if failed:
            tone = "error"
        elif mark.compaction:
            tone = "summary"
        else:
            tone = "cleared"
        paint_diamond(
            painter, rect.left() + theme.px(16), line.center().y(), tone, hollow=failed or not mark.compaction
        )
        title_width = paint_text(painter, line, mark.title, font="strong")
        if verdict.instructions.text:
            paint_text(painter, line.adjusted(title_width + theme.px(10), 0, 0, 0), mark.sizes, "muted")
            paint_text(painter, line.translated(0, line_height), *verdict.instructions)
        else:
            paint_text(painter, line.translated(0, line_height), mark.sizes, "muted")
        paint_text(painter, line.translated(0, 2 * line_height), *verdict.facts)
        painter.restore()
