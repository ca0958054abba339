"""What the chosen compaction lost, with a link from each loss to the call that needed it."""

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from turnscope import jobs
from turnscope.analysis.cost import cost_of
from turnscope.analysis.instructions.follow import forgot
from turnscope.analysis.instructions.report import Forgot
from turnscope.analysis.losses import Losses, LostInstruction, compaction_losses
from turnscope.model.log import Compaction
from turnscope.model.timeline import Ints, Timeline
from turnscope.text import plural
from turnscope_viewer.document.document import Document
from turnscope_viewer.screens.diff.compaction_list import MarkList
from turnscope_viewer.screens.diff.lost_items import Item, Verdict, items_of, verdict
from turnscope_viewer.widgets.paint import RIGHT, paint_text
from turnscope_viewer.widgets.panel import Panel
from turnscope_viewer.widgets.table import Column, Index, RowsModel, Table
from turnscope_viewer.widgets.theme import FontRole, theme

_MOST_JUDGED = 200
"""Compactions for which the list says what was lost without being asked."""


def _survey(timeline: Timeline, recorded: Timeline) -> None:
    """A job that publishes where the cache broke, the timeline's instructions, and a verdict on each compaction."""
    jobs.publish(cost_of(timeline, recorded).broke_at)
    for each in dict.fromkeys((timeline, recorded)):
        if not each.compactions:
            continue
        report = forgot(each)
        if each is timeline:
            jobs.publish(report)
        for group in each.compactions[:_MOST_JUDGED]:
            jobs.publish({(each.simulated, group.number): verdict(compaction_losses(each, group, report))})


class _Delegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, RowsModel)
        item: Item = model.rows[index.row()]
        rect = QRectF(option.rect)
        painter.save()
        if not item.block:
            painter.fillRect(rect, theme.color("raised"))
        elif option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.color("selection"))
        if index.column() == 0:
            font: FontRole = "mono" if item.mono else "body"
            if not item.block:
                font = "strong"
            paint_text(painter, rect.adjusted(theme.px(9), 0, 0, 0), item.text, item.tone, font)
        elif item.call:
            paint_text(painter, rect.adjusted(0, 0, -theme.px(8), 0), f"call {item.call}", "accent", align=RIGHT)
        painter.restore()


class LostPanel(Panel):
    changed = Signal()
    """`cache_lost_from` can now answer."""
    chosen = Signal()
    """The user chose a row, so `instruction_in` may answer differently."""

    def __init__(self, document: Document, marks: MarkList) -> None:
        self.items: RowsModel[Item] = RowsModel(
            [
                Column("Lost", lambda item: item.text, tip=lambda item: item.tip),
                Column("Needed", lambda item: f"call {item.call}" if item.call else "", 68, tip=lambda item: item.tip),
            ]
        )
        self.table = Table("Lost here", self.items, header=False)
        super().__init__("Lost here", content=self.table)
        self._document = document
        self._marks = marks
        self._report: Forgot | None = None
        self._broke_at: Ints | None = None
        self._shown: Compaction | None = None
        self.table.setItemDelegate(_Delegate(self.table))
        self.table.row_chosen.connect(self._select)
        self.table.row_opened.connect(self._go_to_use)
        self.table.clicked.connect(lambda index: self._go_to_use(index.row()) if index.column() else None)

    def analyse(self) -> None:
        """Start over with the document's current timeline."""
        document = self._document
        self._broke_at = None
        self._shown = None
        self._report = None
        self._marks.verdicts.clear()
        if document.complete:
            document.jobs.run(
                (self, "all"), _survey, document.timeline, document.recorded, on_partial=self._receive_survey
            )

    def cache_lost_from(self, call: int) -> int:
        """The block at which this call's prompt cache broke; 0 if it did not, or if that is not known yet."""
        if self._broke_at is None or call > len(self._broke_at):
            return 0
        return int(self._broke_at[call - 1])

    def show_compaction(self, group: Compaction | None) -> None:
        if group is not None and group is self._shown:
            return
        self._shown = group
        self._document.jobs.cancel(self)
        self.items.set_rows([])
        if not any(mark.compaction for mark in self._marks.marks.rows):
            self.table.hint = "There is no compaction whose losses could be listed."
        elif group is None or group.error:
            self.table.hint = "Choose a compaction to see the instructions, messages and facts that it lost."
        else:
            self.table.hint = "Looking…"
            timeline = self._document.timeline
            self._document.jobs.run(self, compaction_losses, timeline, group, self._report, on_done=self._show_losses)
        self.table.viewport().update()

    def _receive_survey(self, found: "Ints | Forgot | dict[tuple[bool, int], Verdict]") -> None:
        if isinstance(found, dict):
            self._marks.verdicts |= found
            self._marks.viewport().update()
        elif isinstance(found, Forgot):
            self._report = found
        else:
            self._broke_at = found
            self.changed.emit()

    def _show_losses(self, found: Losses) -> None:
        unreadable = f"Unknown: the recording lacks the text of {plural(found.unreadable, 'removed block')}."
        self.table.hint = unreadable if found.unreadable else "No message and no fact was lost."
        self.items.set_rows(list(items_of(found)))
        self.table.clearSpans()
        for number, item in enumerate(self.items.rows):
            if not item.call:
                self.table.setSpan(number, 0, 1, 2)
        self.follow_selection()
        self.chosen.emit()

    def follow_selection(self) -> None:
        """Choose an instruction of the selected block, unless one of its rows is chosen already."""
        block = self._document.cursor.block
        current = self.table.currentIndex().row()
        if current < 0 or self.items.rows[current].block != block:
            rows = (row for row, item in enumerate(self.items.rows) if item.instruction and item.block == block)
            self.table.select_row(next(rows, -1))

    def instruction_in(self, block: int) -> LostInstruction | None:
        """The chosen row's instruction, if it stood in this block."""
        current = self.table.currentIndex().row()
        item = self.items.rows[current] if current >= 0 else None
        return item.instruction if item and item.block == block else None

    def _select(self, row: int) -> None:
        if block := self.items.rows[row].block:
            self._document.select(block)
            self.chosen.emit()

    def _go_to_use(self, row: int) -> None:
        item = self.items.rows[row]
        if item.call:
            self._document.go(call=item.call, block=item.use, view="replay")
