"""Searching the text of all recordings, and the hits under their recordings."""

from collections import Counter
from typing import Literal, NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from turnscope.library.rows import Key, Row, descendants
from turnscope.library.search import Hit, Results, search
from turnscope.text import first_line, plural, printable
from turnscope_viewer.document.workers import Jobs
from turnscope_viewer.screens.library.cells import agent_tone
from turnscope_viewer.screens.library.columns import day_of, project_of, title_of
from turnscope_viewer.screens.library.contents import Shelf
from turnscope_viewer.screens.library.lists import Field, replace_rows
from turnscope_viewer.widgets.block_row import KIND_NAMES
from turnscope_viewer.widgets.icons import paint_icon
from turnscope_viewer.widgets.paint import RIGHT, paint_box, paint_swatch, paint_text
from turnscope_viewer.widgets.panel import Panel
from turnscope_viewer.widgets.table import Column, Index, RowsModel, Table
from turnscope_viewer.widgets.theme import theme

PAUSE_MS = 90
_HITS = 200
_HITS_IN_ONE = 5
_MORE_IN_ONE = 50
_NONE = Results([], False, "", set())


class Line(NamedTuple):
    """A recording's heading, which stands for its first hit; a hit; or a way to more of that recording, or of all."""

    role: Literal["heading", "hit", "more", "rest"]
    hit: Hit
    text: str
    about: str = ""
    tone: str = "accent"


def _spoken(line: Line) -> str:
    return " ".join(filter(None, (line.about, line.text) if line.role == "hit" else (line.text, line.about)))


class _Lines(QStyledItemDelegate):
    def __init__(self, model: RowsModel[Line]) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        px = theme.px
        line = self._model.rows[index.row()]
        rect: QRect = option.rect.adjusted(px(10), 0, -px(10), 0)
        middle = rect.top() + rect.height() / 2
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or line.role == "heading":
            paint_box(painter, option.rect.adjusted(2, 1, -2, -1), theme.color("selection" if selected else "raised"))
        if line.role == "heading":
            paint_icon(painter, QRectF(rect.left(), middle - px(7), px(14), px(14)), "file-text", line.tone)
            used = paint_text(painter, rect.adjusted(rect.width() // 2, 0, 0, 0), line.about, "muted", "small", RIGHT)
            paint_text(painter, rect.adjusted(px(22), 0, -used - px(16), 0), line.text, font="strong")
        elif line.role == "hit":
            paint_swatch(painter, rect.left() + px(22), middle, line.hit.shown_kind)
            paint_text(painter, rect.adjusted(px(40), 0, 0, 0), KIND_NAMES[line.hit.shown_kind], "muted")
            paint_text(painter, rect, f"call {line.hit.call:,}" if line.hit.call else "no call", "muted", "mono", RIGHT)
            self._paint_snippet(painter, rect.adjusted(px(124), 0, -px(90), 0), line.hit.snippet)
        else:
            indent = px(22) if line.role == "more" else 0
            paint_text(painter, rect.adjusted(indent, 0, 0, 0), line.text, "accent")

    def _paint_snippet(self, painter: QPainter, rect: QRect, snippet: tuple[str, str, str]) -> None:
        """What comes before the match gives way, so that the match is always in sight."""
        metrics = theme.metrics("mono")
        rest = QRectF(rect)
        before, match, after = map(printable, snippet)
        room = max(rect.width() // 3, rect.width() - metrics.horizontalAdvance(match + after))
        before = metrics.elidedText(before, Qt.TextElideMode.ElideLeft, room)
        painter.setFont(theme.font("mono"))
        for part, tone in ((before, "muted"), (match, "text"), (after, "muted")):
            shown = metrics.elidedText(part, Qt.TextElideMode.ElideRight, int(rest.width()))
            width = metrics.horizontalAdvance(shown)
            if tone == "text" and shown:
                paint_box(
                    painter,
                    QRectF(rest.left() - 2, rest.top() + 4, width + 4, rest.height() - 8),
                    theme.color("match"),
                    3,
                )
            painter.setPen(theme.color(tone))
            painter.drawText(rest, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)
            rest.setLeft(rest.left() + width)


class HitsPanel(Panel):
    """`field` is for the screen to place."""

    opened = Signal(object)
    """The hit that the user wants to see."""

    def __init__(self, shelf: Shelf, jobs: Jobs) -> None:
        super().__init__("Hits")
        self._shelf = shelf
        self._jobs = jobs
        self._limit = _HITS
        self._extra = Counter[Key]()
        self.model = RowsModel[Line]([Column("Hit", _spoken, tip=lambda line: f"{_spoken(line)}\n{line.hit.path}")])
        self.table = Table("Hits", self.model, header=False)
        self.table.setItemDelegate(_Lines(self.model))
        self.table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.table.row_opened.connect(self._open)
        self.table.clicked.connect(lambda index: self._open(index.row()))
        self.body.addWidget(self.table, 1)
        self.field = Field("Search all recordings", "Search the text of all recordings…", "search", self.table)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._search)
        self.field.textChanged.connect(self._typed)
        shelf.searchable.connect(self._search)

    @property
    def query(self) -> str:
        return self.field.text().strip()

    def _typed(self) -> None:
        self._limit = _HITS
        self._extra.clear()
        self._jobs.cancel(self)
        self.table.select_row(-1)
        self.table.scrollToTop()
        if not self.query:
            self._show(_NONE)
            return
        if self._shelf.paused and not self._shelf.rows:
            self._shelf.rescan()
        self._explain("Searching…")
        self._pause.start()

    def _search(self) -> None:
        self._pause.stop()
        self._jobs.cancel(self)
        if not (self.query and self._shelf.rows):  # a search of an empty index would start a second scan
            self._show(_NONE)
            return
        arguments = (self.query, self._shelf.visited or None, self._limit, False, _HITS_IN_ONE, dict(self._extra))
        self._jobs.run(self, search, *arguments, on_done=self._show, on_error=self._fail)

    def _show(self, found: Results) -> None:
        groups: dict[Key, list[Hit]] = {}
        for hit in found.hits:
            groups.setdefault(hit.key, []).append(hit)
        parents = {row.key: session for session in self._shelf.sessions for row in descendants(session)}
        lines = []
        for key, hits in groups.items():
            lines.append(self._heading(hits[0], parents.get(key)))
            lines += [
                Line("hit", hit, "".join(hit.snippet), f"{KIND_NAMES[hit.shown_kind]}, call {hit.call}:")
                for hit in hits
            ]
            if key in found.crowded:
                lines.append(Line("more", hits[-1], "More in this recording…"))
        if found.more:
            lines.append(Line("rest", found.hits[-1], "More recordings…"))
        current = self.table.currentIndex().row()
        replace_rows(self.table, self.model, lines, lambda line: line[:2])
        if self.table.currentIndex().row() < 0 <= current < len(lines):
            self.table.select_row(current)  # the first of the hits that took the place of "More"
        count = f"{plural(len(found.hits), 'block')} in {plural(len(groups), 'recording')}"
        some = "the first " if found.more or found.crowded else ""
        holding = ", each with all the words" if len(self.query.split()) > 1 else ""
        self.subtitle.setText(f"{some}{count}{holding} · a hit opens the recording at its block" if lines else "")
        if self._shelf.scanning:
            self._explain("Nothing yet. The recordings are still being read.")
        else:
            self._explain(
                "No block holds all of these words.\nThe search finds whole words and their starts, in any case."
            )

    def _heading(self, hit: Hit, parent: Row | None) -> Line:
        if (row := self._shelf.rows.get(hit.key)) is None:
            return Line("heading", hit, hit.title or hit.path)
        origin = f"subagent of {first_line(title_of(parent), 40)}" if parent else ""
        about = " · ".join(filter(None, (origin, project_of(parent or row), row.agent, day_of(row))))
        return Line("heading", hit, title_of(row), about, agent_tone(row.agent))

    def _fail(self, error: Exception) -> None:
        self._show(_NONE)
        self._explain(f"The search failed. {error}")

    def _explain(self, text: str) -> None:
        self.table.hint = text
        self.table.viewport().update()

    def _open(self, number: int) -> None:
        line = self.model.rows[number]
        if line.role in ("heading", "hit"):
            self.opened.emit(line.hit)
            return
        self._limit += _HITS if line.role == "rest" else _MORE_IN_ONE
        if line.role == "more":
            self._extra[line.hit.key] += _MORE_IN_ONE
        self._search()
