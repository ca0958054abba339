"""The right side of the screen: curves, the plot, the scoreboard, and blocks, misses and notes under them."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QSizePolicy, QStackedWidget, QWidget

from turnscope.analysis.compare import OTHER_WORK, WHAT_A_MISS_IS
from turnscope.analysis.difference import FIXED_ACTIONS, miss_range
from turnscope.analysis.misses import Miss
from turnscope.text import plural
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.screens.compare.board import Board, BoardEntry
from turnscope_viewer.screens.compare.curves import Curves
from turnscope_viewer.screens.compare.misses import MissesPane
from turnscope_viewer.screens.compare.run_rows import Row, caveats, notes_of
from turnscope_viewer.screens.compare.scoreboard import MISSES, Scoreboard
from turnscope_viewer.screens.compare.states import StatesTable
from turnscope_viewer.screens.compare.tradeoff import Tradeoff, points_of
from turnscope_viewer.widgets.budget import unit_of
from turnscope_viewer.widgets.chart import CallAxis
from turnscope_viewer.widgets.controls import LinkButton, Segmented
from turnscope_viewer.widgets.panel import Panel, column, divide, row, splitter
from turnscope_viewer.widgets.text import Label, plain

_TABS = {"blocks": "Blocks", "misses": "Misses", "notes": "Notes"}


class Results(QWidget):
    opened = Signal(object, str, int, int)
    """An entry is to be shown in a view, at a call and a block; 0 leaves either as it is."""
    menu_requested = Signal(object, QPoint)

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
        document = board.document
        self.document = document
        self._entries: list[BoardEntry] = []
        self._rows: list[Row] = []
        self._own: list[Row] = []
        """The rows of this recording that have a result."""
        self.axis = CallAxis(self)
        """Not the document's, since another recording may be longer."""
        self.curves = Curves(self.axis)
        self.tradeoff = Tradeoff()
        self.scoreboard = Scoreboard()
        self.states = StatesTable()
        self.misses = MissesPane()
        self.notes = QPlainTextEdit(readOnly=True)
        self.tabs = Segmented(_TABS, "Details")
        self.differing = QCheckBox("Only rows that differ")
        self._lay_out()

        self.axis.scrubbed.connect(document.axis.scrubbed)
        document.axis.range_changed.connect(self._follow_zoom)
        self.tradeoff.picked.connect(self._choose)
        self.scoreboard.row_chosen.connect(self._choose)
        self.scoreboard.clicked.connect(lambda index: self.show_tab("misses") if index.column() == MISSES else None)
        self.scoreboard.row_opened.connect(lambda at: self.opened.emit(self._entries[at], "replay", 0, 0))
        self.scoreboard.customContextMenuRequested.connect(self._offer_menu)
        self.tabs.changed.connect(self.show_tab)
        self.differing.toggled.connect(self._show_details)
        self.states.row_chosen.connect(lambda at: document.select(self.states.block_at(at)))
        self.states.row_opened.connect(self._open_block)
        self.states.miss_chosen.connect(self._show_miss)
        self.states.maps.pointed.connect(self._point)
        self.misses.chosen.connect(self._go_to_miss)
        self.misses.jumped.connect(lambda *place: self.opened.emit(board.chosen, *place))
        while_visible(self, self._show_runs, board.changed)
        while_visible(self, self._show_chosen, board.chose)
        while_visible(self, self._show_details, document.moved)
        while_visible(self, self._show_block, document.selected)

    def _lay_out(self) -> None:
        self._sizes = Panel("Size at each call", content=self.curves)
        self._front = Panel("Cost against misses", content=self.tradeoff)
        self.notes.setAccessibleName("Notes on the figures")
        self.notes.setTabChangesFocus(True)
        self.differing.setChecked(True)
        self.scoreboard.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        scores = Panel(content=self.scoreboard)
        scores.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        links = [
            LinkButton(f"Open in {view.title()}", lambda view=view: self.opened.emit(self.board.chosen, view, 0, 0))  # type: ignore[misc]
            for view in ("replay", "diff")
        ]
        self.caution = Label(tone="muted", font="small", wrap=True)
        foot = row(self.caution, *links, spacing=12)
        foot.setStretch(0, 1)
        foot.setContentsMargins(9, 0, 6, 0)
        scores.body.addLayout(foot)
        scores.body.setSpacing(0)
        self._stack = QStackedWidget()
        for pane in (self.states, self.misses, self.notes):
            self._stack.addWidget(pane)
        self._details = Panel("Blocks", content=self._stack)
        self._details.add_header(self.differing)
        self._details.add_header(self.tabs)
        below = QWidget()
        charts = splitter("compare.charts")
        halves = splitter("compare.results", vertical=True)
        self.setLayout(column(halves))
        divide(halves, (charts, 29), (below, 71))
        divide(charts, (self._sizes, 67), (self._front, 33))
        below.setLayout(column(scores, self._details))

    def show_tab(self, name: str) -> None:
        self.tabs.set_value(name)
        self._stack.setCurrentIndex(list(_TABS).index(name))
        self.differing.setVisible(name == "blocks")
        if name == "misses" and self.board.chosen is self.board.recorded and not self.board.recorded.has_misses:
            self.board.choose(next((entry for entry in self._entries if entry.has_misses), self.board.recorded))
        self._show_details()

    @property
    def _chosen(self) -> int:
        return self._entries.index(self.board.chosen) if self.board.chosen in self._entries else -1

    def _choose(self, number: int) -> None:
        self.board.choose(self._entries[number])

    def _show_runs(self) -> None:
        self._entries = self.board.shown
        self._rows = self.board.rows
        rows = self._rows
        recorded = self.document.recorded
        self._own = [each for each in rows if each.map]
        self.scoreboard.set_rows(rows)
        self.tradeoff.set_points(*points_of(rows))
        self._show_chosen()
        self.axis.set_count(max((timeline.calls for _, timeline in self.curves.lines), default=0))
        scored = sum(each.run.scores is not None for each in rows)

        def subtitle(drawn: int, usual: str) -> str:
            return f"{plural(scored - drawn, 'run')} in another unit left out" if drawn < scored else usual

        basis = f"recorded: {recorded.basis(1)}"
        if self.board.specs:
            basis += ", strategies: simulated"
        sent = f"{unit_of(recorded).capitalize()} sent at each call"
        self._sizes.set_title(sent, subtitle(len(self.curves.lines), f"{basis}; red ticks: misses"))
        self._front.subtitle.setText(subtitle(len(self.tradeoff.points), "lower left is better"))
        if self.curves.lines:
            self._sizes.set_hint("")
        elif recorded.calls:
            self._sizes.set_hint("Scoring…")
        else:
            self._sizes.set_hint("This recording holds no call to a model, so there is nothing to score.")
        self._show_cautions()

    def _show_cautions(self) -> None:
        runs = [each.run for each in self._rows]
        recordings = [run for run in runs if run.recorded]
        cautions = []
        if len(runs) < len(self.board.entries):
            cautions.append("Scoring…")
        if len(recordings) > 1:
            cautions.append(OTHER_WORK)
        cautions.append(WHAT_A_MISS_IS if all(run.has_facts for run in recordings) else "No miss can be seen.")
        if self.board.specs:
            cautions.append(FIXED_ACTIONS)
        if any(caveats(run) for run in runs):
            cautions.append("Notes explains the marked runs.")
        self.caution.setText(" ".join(cautions))

    def _show_chosen(self) -> None:
        chosen = self._chosen
        self.curves.set_rows(self._rows, self._rows[chosen] if chosen >= 0 else None)
        self.tradeoff.choose(chosen)
        if self.scoreboard.currentIndex().row() != chosen:
            self.scoreboard.select_row(chosen)
        self._show_details()

    def _show_details(self) -> None:
        call = self.document.cursor.call
        calls = self.document.recorded.calls
        tab = self.tabs.value
        self.axis.set_call(call)
        if tab == "blocks":
            self.states.show_call(self._own, call, self.differing.isChecked())
            self.states.select_block(self.document.cursor.block, reveal=False)
            shown = len(self.states.states.ids)
            entered = self.states.states.entered
            count = plural(entered, "block") if shown == entered else f"{shown:,} of {plural(entered, 'block')} differ"
            if not self._own:
                count = ""
            self._details.set_title(f"At call {call:,}" if call <= calls else "After the last call", count)
        elif tab == "misses":
            run = self.board.chosen.run
            self.misses.show_run(run)
            count = f"calls with a miss: {miss_range(run.scores.calls_with_miss)}" if run and run.scores else ""
            self._details.set_title(f"Misses of {plain(self.board.label(self.board.chosen), 40)}", count)
        else:
            text = plain("\n\n".join(notes_of(self._rows)), 50_000)
            if text != self.notes.toPlainText():
                self.notes.setPlainText(text)
            self._details.set_title("Notes", "what these figures assume")

    def _show_block(self) -> None:
        self.states.select_block(self.document.cursor.block, reveal=True)

    def _follow_zoom(self) -> None:
        leader = self.document.axis
        if leader.zoomed:
            self.axis.show(leader.first, leader.last)
        else:
            self.axis.reset()

    def _entry_of(self, column: int) -> BoardEntry:
        return next(entry for entry, row in zip(self._entries, self._rows, strict=True) if row is self._own[column])

    def _point(self, column: int, call: int, block: int) -> None:
        self.board.choose(self._entry_of(column))
        self.axis.scrubbed.emit(call)
        if block:
            self.document.select(block)

    def _open_block(self, number: int) -> None:
        column = self.states.currentIndex().column()
        chosen = self.board.chosen
        if column > 0:
            entry = self._entry_of(column - 1)
        elif chosen.origin:  # the table has only the open recording's blocks
            entry = self.board.recorded
        else:
            entry = chosen
        self.opened.emit(entry, "replay", 0, self.states.block_at(number))

    def _show_miss(self, column: int, number: int) -> None:
        self.board.choose(self._entry_of(column))
        self.show_tab("misses")
        self.misses.choose(number)

    def _go_to_miss(self, miss: Miss) -> None:
        if not self.board.chosen.origin:
            self.document.go(call=miss.call, block=miss.source if miss.source <= len(self.document.log.blocks) else 0)

    def _offer_menu(self, point: QPoint) -> None:
        if self._chosen >= 0:
            self.menu_requested.emit(self.board.chosen, self.scoreboard.viewport().mapToGlobal(point))
