"""The tab of findings: what wasted money or tokens, or went oddly, costliest first, with the evidence."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from turnscope.analysis.bill.summary import dollars
from turnscope.analysis.findings import NO_FINDINGS, PER_KIND, Evidence, Finding, findings
from turnscope.analysis.trace_summary import timeline_words
from turnscope.text import short_number
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.latest_job import LatestJob
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.debugger.tab_list import inset
from turnscope_viewer.widgets.block_row import preview_of
from turnscope_viewer.widgets.budget import unit_of
from turnscope_viewer.widgets.paint import RIGHT, paint_box, paint_text
from turnscope_viewer.widgets.panel import column
from turnscope_viewer.widgets.table import Column, Index, RowsModel, Table
from turnscope_viewer.widgets.text import Label, plain
from turnscope_viewer.widgets.theme import theme

_KINDS = {
    "duplicate_read": "Duplicate read",
    "oversized_result": "Oversized result",
    "cache_rebuild": "Cache rebuild",
    "unexplained_fall": "Unexplained fall",
    "weak_compaction": "Weak compaction",
    "rejected_prune": "Rejected prune",
}
_EVIDENCE_ROWS = 3
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop


def _breakable(text: str) -> str:
    """With a zero-width space in every long name, so that it wraps too. A path wraps at its slashes."""
    return re.sub(r"([^\s/]{32})(?=[^\s/])", "\\1\u200b", plain(text))


def _heading(finding: Finding) -> str:
    kind = _KINDS[finding.kind]
    return f"{kind}, call {finding.evidence[0].call:,}" if finding.evidence else kind


class _Delegate(QStyledItemDelegate):
    """The kind and the cost on one line, over the whole title on as many as it takes."""

    def __init__(self, findings: "FindingList") -> None:
        super().__init__(findings)
        self._list = findings

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        room = self._title_room(QRect(0, 0, self._list.viewport().width(), 10_000))
        title = _breakable(self._list.rows[index.row()].title)
        height = theme.metrics("small").boundingRect(room, _WRAPPED, title).height()
        return QSize(0, room.top() + height + theme.px(7))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        finding = self._list.rows[index.row()]
        rect = option.rect
        room = self._title_room(rect)
        heading = QRect(room.left(), rect.top(), room.width(), theme.row_height)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            paint_box(painter, rect, theme.color("selection"))
        else:
            painter.fillRect(room.left(), rect.bottom(), room.width(), 1, theme.color("grid"))
        taken = paint_text(painter, heading, self._list.cost_of(finding), "warning", "small", RIGHT)
        paint_text(painter, heading.adjusted(0, 0, -taken - theme.px(10), 0), _heading(finding))
        painter.setFont(theme.font("small"))
        painter.setPen(theme.color("muted"))
        painter.drawText(room, _WRAPPED, _breakable(finding.title))
        painter.restore()

    def _title_room(self, rect: QRect) -> QRect:
        return rect.adjusted(theme.px(9), theme.row_height - theme.px(2), -theme.px(8), 0)


class FindingList(Table):
    def __init__(self) -> None:
        self._model = RowsModel[Finding]([Column("Findings", self._words, tip=lambda finding: finding.detail)])
        self._unit = "tokens"
        super().__init__("Findings", self._model, header=False)
        self.setItemDelegate(_Delegate(self))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    @property
    def rows(self) -> Sequence[Finding]:
        return self._model.rows

    def show_findings(self, found: Sequence[Finding], unit: str, hint: str) -> None:
        self._unit = unit
        self.hint = hint
        self._model.set_rows(found)

    def cost_of(self, finding: Finding) -> str:
        if finding.cost is None:
            return "cost unknown"
        size = f"{short_number(finding.cost)} {self._unit}"
        if finding.money is None:
            return size
        return f"{dollars(finding.money, beside=self.rows[0].money or 0)} · {size}"

    def _words(self, finding: Finding) -> str:
        return f"{_heading(finding)} · {self.cost_of(finding)} · {finding.title}"

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resizeRowsToContents()


class FindingsTab(QWidget):
    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__()
        self._document = document
        self._job = LatestJob(document.jobs, self._receive)
        self.list = FindingList()
        self._about = Label("", "muted", "small", elide=True)
        self._detail = Label(font="small", wrap=True)
        self._places = RowsModel[Evidence](
            [
                Column("Call", lambda place: f"call {place.call:,}", 84, tone=lambda _: "accent"),
                Column("Block", self._block),
            ]
        )
        self.evidence = Table("Evidence", self._places, header=False)
        self._chosen = QWidget()
        self._chosen.setLayout(column(inset(self._detail), self.evidence, spacing=2))
        self._layout = column(inset(self._about), self.list, self._chosen, spacing=4)
        self._layout.setStretchFactor(self.list, 1)
        self.setLayout(self._layout)
        self.setFocusProxy(self.list)
        self.list.row_chosen.connect(self._choose)
        self.evidence.row_chosen.connect(self._visit)
        while_visible(self, self._ask, document.timeline_changed)

    def _block(self, place: Evidence) -> str:
        timeline = self._document.timeline
        if not 0 < place.block < len(timeline.kinds):
            return "the whole prompt"
        return f"block {place.block}: {preview_of(timeline.block(place.block), timeline)}"

    def _ask(self) -> None:
        document = self._document
        about = f"Estimated costs, on {timeline_words(document.timeline)}"
        if about != self._about.text():  # while a recording grows, the list before stays
            self._about.setText(about)
            self.list.show_findings((), unit_of(document.timeline), "Looking…")
            self._chosen.hide()
        self._job.request(findings, document.timeline, document.recorded, PER_KIND, document.setup.prices)

    def _receive(self, found: list[Finding]) -> None:
        if not found or found != self.list.rows:
            self.list.show_findings(found, unit_of(self._document.timeline), NO_FINDINGS)
            self._chosen.hide()

    def _choose(self, row: int) -> None:
        finding = self.list.rows[row]
        self._detail.setText(finding.detail)
        self._places.set_rows(finding.evidence)
        self.evidence.setFixedHeight(min(len(finding.evidence), _EVIDENCE_ROWS) * theme.row_height + 2)
        self.evidence.select_row(0)
        self._chosen.show()
        self._layout.activate()
        self.list.select_row(row)  # the list has just shrunk
        self._visit(0)

    def _visit(self, row: int) -> None:
        place = self._places.rows[row]
        self._document.go(call=place.call, block=place.block)
