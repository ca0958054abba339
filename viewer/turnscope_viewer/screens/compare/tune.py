"""The Tune dialog: advice from one or more recordings, with the settings that were tried."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QProgressBar, QPushButton, QWidget

from turnscope.analysis.advice.ranking import DEFAULT_BUDGET, Setting
from turnscope.analysis.advice.wording import IN_SAMPLE, Advice, cost_change
from turnscope.analysis.difference import miss_range
from turnscope.model.origin import Origin
from turnscope.session import Session
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import money
from turnscope.text import plural
from turnscope.tuning.results import Tuning
from turnscope_viewer.document.document import Document
from turnscope_viewer.screens.compare import jobs
from turnscope_viewer.screens.compare.advice_view import AdviceView
from turnscope_viewer.screens.compare.fields import Line, labelled, number_in
from turnscope_viewer.widgets.controls import LinkButton, Pill
from turnscope_viewer.widgets.panel import Panel, column, row
from turnscope_viewer.widgets.table import Column, RowsModel, Table
from turnscope_viewer.widgets.text import Label, plain, restyle, tooltip
from turnscope_viewer.widgets.theme import theme


class _Row(NamedTuple):
    setting: Setting
    role: str
    cost: str
    likely: str
    harsh: str
    misses: str


_COLUMNS: list[Column[_Row]] = [
    Column("", lambda row: row.role, 112, tone=lambda row: "good" if row.role == "Advised" else "muted"),
    Column("Setting", lambda row: row.setting.spec, mono=True),
    Column("Input cost", lambda row: row.cost, 96, number=True),
    Column("vs recorded", lambda row: row.likely, 100, number=True),
    Column("If harsh", lambda row: row.harsh, 86, number=True),
    Column("Compactions", lambda row: f"{row.setting.compactions:,}", 106, number=True),
    Column("Calls with a miss", lambda row: row.misses, 130, number=True),
]


def _row(advice: Advice, setting: Setting) -> _Row:
    is_recorded = setting.spec == RECORDED
    return _Row(
        setting=setting,
        role=advice.role_of(setting),
        cost=money(setting.cost, advice.ranking.cost_unit),
        likely="" if is_recorded else str(advice.ranking.difference(setting)),
        harsh="" if is_recorded else cost_change(setting.harsh_saving),
        misses=miss_range(setting.calls_with_miss) if setting.calls_with_miss else "not counted",
    )


class TuneDialog(QDialog):
    adopted = Signal(str)
    """The spec that the user wants to see in Compare."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tune")
        self._document = document
        self._jobs = document.jobs
        self.tuning: Tuning | None = None
        self._others: list[Origin] = []
        self._folders: list[Path] = []
        self._whole_project = False
        self._swept: object = None
        """The inputs that `tuning` was computed from."""
        self.status = Label(tone="muted", elide=True)
        self.bar = QProgressBar(textVisible=False)
        self.run = QPushButton("Cancel")
        self.adopt = QPushButton("Add as a card")
        self.agents = QComboBox()
        self.budget = Line("", number=True)
        self.sample = Pill()
        self.view = AdviceView()
        self.notes = Label(tone="muted", font="small", wrap=True)
        self.rows = RowsModel(_COLUMNS)
        self.table = Table("Settings", self.rows, hint="Results come when the sweep is done.")
        self._alone = LinkButton("Leave the folders out", lambda: self.use_folders([]))
        self._lay_out()
        self.run.clicked.connect(lambda: self._stop("Cancelled.") if self._jobs.running(self) else self._start())
        self.adopt.clicked.connect(self._adopt)
        self.budget.textEdited.connect(self._rank)
        self.agents.activated.connect(self._show_advice)
        self.view.chosen_changed.connect(self._mark_chosen)
        self.table.row_chosen.connect(lambda number: self.view.choose(self.rows.rows[number].setting))
        self.table.row_opened.connect(self._adopt)

    def _lay_out(self) -> None:
        close = QPushButton("Close")
        close.clicked.connect(self.reject)
        for button in (self.run, self.adopt, close):
            button.setAutoDefault(False)
        self.bar.setAccessibleName("Progress")
        self.agents.setAccessibleName("Agent")
        self.agents.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.budget.setText(f"{DEFAULT_BUDGET:g}")
        self._allowance = QWidget()
        meaning = "More calls with a miss, in percent of all calls."
        self._allowance.setLayout(column(labelled("Extra misses allowed (%)", self.budget, meaning)))
        beside = column(self.notes, None, self._allowance)
        advice = row(spacing=24, margin=9)
        advice.addWidget(self.view, 2)
        advice.addLayout(beside, 1)
        self._answer = Panel("What to change")
        self._answer.add_header(self.sample)
        self._answer.add_header(self.agents)
        self._answer.body.addLayout(advice)
        settings = Panel("Settings tried", content=self.table)
        settings.setMinimumHeight(5 * theme.row_height + theme.px(48))
        head = row(self.status, None, self._alone, LinkButton("Add a folder…", self._choose_folder), self.run)
        layout = column(head, self.bar, self._answer, settings, row(None, self.adopt, close), margin=12)
        layout.setStretch(2, 3)
        layout.setStretch(3, 2)
        self.setLayout(layout)
        self.table.setFocus()
        self.resize(theme.px(980), theme.px(660))

    def present(self, others: Sequence[Origin] = (), *, whole_project: bool = False) -> None:
        """Show it for the open recording and these others, and sweep unless the results still hold."""
        changed = list(others) != self._others
        self._others = list(others)
        self._whole_project = whole_project
        self.show()
        self.raise_()
        if self._swept != self._inputs() and (changed or not self._jobs.running(self)):
            self._start()

    def use_folders(self, folders: list[Path]) -> None:
        self._folders = folders
        self._start()

    def reject(self) -> None:
        if self._jobs.running(self):
            self._stop("Cancelled.")
        super().reject()

    def _choose_folder(self) -> None:
        dialog = QFileDialog(self, "Tune on a folder too", str(self._document.origin.path.parent))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda path: self.use_folders([*self._folders, Path(path)]))
        dialog.open()

    def _inputs(self) -> list[Session | Origin | Path]:
        return [self._document.session, *self._others, *self._folders]

    def _start(self) -> None:
        inputs = self._inputs()

        def done(tuning: Tuning) -> None:
            self._swept = inputs
            self._stop(_summary(tuning))
            self._show(tuning)
            if self.budget.text() != f"{DEFAULT_BUDGET:g}":
                self._rank()

        self._swept = None
        self._jobs.cancel(self.budget)
        self._show(None)
        self.bar.setValue(0)
        self.bar.show()
        self.run.setText("Cancel")
        self._alone.setVisible(bool(self._folders))
        names = [self._document.title, *(folder.name for folder in self._folders)]
        if self._others:
            names.append(plural(len(self._others), "other recording"))
        job: tuple[Any, ...] = (jobs.sweep, inputs, self._document.setup)
        if self._whole_project:
            names[0] = "this project's sessions"
            job = (jobs.sweep_project, inputs[0], inputs[1:])
        self.status.setText(f"Trying settings on {', '.join(names)}…")
        self._jobs.run(
            self,
            *job,
            on_done=done,
            on_error=lambda error: self._stop(str(error)),
            on_progress=lambda share, _: self.bar.setValue(round(share * 100)),
        )

    def _stop(self, status: str) -> None:
        self._jobs.cancel(self)
        self.status.setText(status)
        self.bar.hide()
        self.run.setText("Run again")
        self._answer.set_hint(status)

    def _rank(self) -> None:
        budget = number_in(self.budget.text().replace("%", ""))
        valid = budget is not None and 0 <= budget <= 100
        restyle(self.budget, "invalid", not valid)
        self._answer.subtitle.setText("" if valid else "give a percentage from 0 to 100")
        if valid and self.tuning:
            self._jobs.run(self.budget, jobs.rank, self.tuning, budget, on_done=self._show)

    def _show(self, tuning: Tuning | None) -> None:
        self.tuning = tuning
        shown = self.agents.currentText()
        self.agents.clear()
        self.agents.addItems([plain(advice.agent) for advice in tuning.by_agent] if tuning else [])
        self.agents.setCurrentIndex(max(self.agents.findText(shown), 0))
        self.agents.setVisible(self.agents.count() > 1)
        self._answer.set_hint("" if tuning else "Looking for a setting that reliably saves…")
        self._show_advice()

    def _show_advice(self) -> None:
        advice = self.tuning.by_agent[self.agents.currentIndex()] if self.tuning else None
        self.sample.set("in-sample" if advice and advice.setting and advice.in_sample else "", "warning")
        self.sample.setToolTip(tooltip(IN_SAMPLE))
        self.rows.set_rows([_row(advice, setting) for setting in advice.listed] if advice else [])
        self.adopt.setEnabled(False)
        if advice:
            counts_misses = advice.ranking.recorded.calls_with_miss is not None
            self._allowance.setVisible(counts_misses)
            self.table.setColumnHidden(len(_COLUMNS) - 1, not counts_misses)
            self.notes.setText("\n\n".join(advice.notes))
            self.view.set_advice(advice)

    def _mark_chosen(self) -> None:
        chosen = self.view.chosen
        settings = [row.setting for row in self.rows.rows]
        if chosen in settings:
            self.table.select_row(settings.index(chosen))
        elif chosen:
            self.table.select_row(-1)
        else:
            self.table.select_row(0)
        self.adopt.setEnabled(chosen is not None)

    def _adopt(self) -> None:
        if self.view.chosen:
            self.adopted.emit(self.view.chosen.spec)
            self.accept()


def _summary(tuning: Tuning) -> str:
    """One line, and under it the reason for each thing that was left out."""
    rankings = [advice.ranking for advice in tuning.by_agent]
    failed = {spec: error for ranking in rankings for spec, error in ranking.failed.items()}
    settings = sum(len(ranking.settings) - 1 for ranking in rankings)
    recordings = sum(len(ranking.recordings) for ranking in rankings)
    line = f"{plural(settings, 'setting')} on {plural(recordings, 'recording')}"
    for noun, left_out in (("file", tuning.skipped), ("setting", failed)):
        if left_out:
            line += f"; {plural(len(left_out), noun)} left out"
    return "\n".join([line, *(f"{name}: {why}" for name, why in (tuning.skipped | failed).items())])
