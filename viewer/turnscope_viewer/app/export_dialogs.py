"""Saving a call's context as messages, a range of the transcript as Markdown, and the page to share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from turnscope.analysis.trace_summary import timeline_words
from turnscope.errors import TurnscopeError
from turnscope.export.page.page import Selection
from turnscope.export.saving import OutputExistsError
from turnscope.export.transcript_range import Range
from turnscope.loading.input_file import display_name
from turnscope.model.log import Log
from turnscope.model.timeline import Timeline
from turnscope.text import first_line
from turnscope_viewer.app import export_jobs
from turnscope_viewer.screens.mask_preview import MaskPreview
from turnscope_viewer.widgets.controls import Segmented
from turnscope_viewer.widgets.panel import column, row
from turnscope_viewer.widgets.text import Label, ask, show_message
from turnscope_viewer.widgets.theme import theme

if TYPE_CHECKING:
    from turnscope_viewer.app.window import MainWindow

_FOLDER = "export_folder"


def _spin_box(name: str, *, value: int, highest: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=max(highest, 1), value=value)
    box.setAccessibleName(name)
    box.setMinimumWidth(70)
    return box


class _RangeField(QWidget):
    """A first and a last call or turn. It starts with all calls."""

    changed = Signal()

    def __init__(self, log: Log) -> None:
        super().__init__()
        self._counts = {"calls": max(len(log.calls), 1), "turns": max(log.turns, 1)}
        self._unit = Segmented({"calls": "Calls", "turns": "Turns"}, "Range of")
        self._first = _spin_box("First", value=1, highest=1)
        self._last = _spin_box("Last", value=1, highest=1)
        self.setLayout(row(self._unit, self._first, Label("to"), self._last, None))
        self._unit.changed.connect(self._choose_unit)
        for box in (self._first, self._last):
            box.valueChanged.connect(lambda _: self.changed.emit())
        self._choose_unit()

    @property
    def name(self) -> str:
        return f"{self._unit.value}-{self._first.value()}-{self._last.value()}"

    def of(self, unit: str) -> Range | None:
        """None if the range is in the other unit, or is everything."""
        chosen = (self._first.value(), self._last.value())
        return chosen if unit == self._unit.value and chosen != (1, self._counts[unit]) else None

    def _choose_unit(self) -> None:
        count = self._counts[self._unit.value]
        for box, value in ((self._first, 1), (self._last, count)):
            box.setMaximum(count)
            box.setValue(value)
        self.changed.emit()


class _ExportDialog(QDialog):
    """Stays open and says why if the file cannot be written. Given a `masked` timeline, it previews the masking."""

    def __init__(self, window: "MainWindow", title: str, about: str, masked: Timeline | None = None) -> None:
        super().__init__(window)
        self._window = window
        self._timeline = window.document.timeline
        self._stem = display_name(window.document.origin.path).partition(".")[0]
        self._suggested = ""
        self._is_writing = False
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(theme.px(660 if masked else 560))
        self._path = QLineEdit()
        self._path.setAccessibleName("File")
        browse = QPushButton("Browse…", autoDefault=False)
        browse.clicked.connect(self._browse)
        self._form = QFormLayout()
        self._form.addRow("File", row(self._path, browse))
        self._status = Label(tone="error", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._export = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self._export.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = column(Label(about, wrap=True), self._form, self._status, buttons, spacing=12, margin=16)
        self._preview = MaskPreview(window.jobs, masked) if masked else None
        if self._preview:
            layout.insertWidget(2, self._preview, 1)
            self._preview.changed.connect(self._update_button)
        self.setLayout(layout)
        self._update_button()

    @property
    def words(self) -> export_jobs.Words:
        return self._preview.words if self._preview else None

    def request(self) -> tuple[Any, ...]:
        """A function that makes the file, and its arguments."""
        raise NotImplementedError

    def suggest(self, ending: str) -> None:
        """Suggest a file name with this ending, unless the user has typed one."""
        if self._path.text() == self._suggested:
            folder = Path(self._window.settings.get(_FOLDER, str(Path.home())))
            self._suggested = str(folder / f"{self._stem}-{ending}")
            self._path.setText(self._suggested)

    def accept(self) -> None:
        if name := self._path.text().strip():
            self._start(Path(os.path.abspath(os.path.expanduser(name))), replace=False)
        else:
            self._report("Give the file a name.")

    def done(self, result: int) -> None:
        self._window.jobs.cancel(self)
        if self._preview:
            self._preview.stop()
        super().done(result)

    def _browse(self) -> None:
        dialog = QFileDialog(self, self.windowTitle(), self._path.text())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.fileSelected.connect(self._path.setText)
        dialog.open()

    def _update_button(self) -> None:
        self._export.setEnabled(not self._is_writing and (self._preview is None or self._preview.is_ready))

    def _report(self, text: str, is_writing: bool = False) -> None:
        self._is_writing = is_writing
        self._status.setText(text)
        self._status.set_tone("muted" if is_writing else "error")
        self._update_button()

    def _start(self, path: Path, replace: bool) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, OutputExistsError):
                self._report("")
                if ask(self, "Replace the file", f"{path} exists. Replace it?", "Replace"):
                    self._start(path, replace=True)
                return
            self._report(str(error))
            if type(error) is not TurnscopeError:
                self._window.report(error)

        self._report("Writing…", is_writing=True)
        job: tuple[Any, ...] = (export_jobs.write, path, self._timeline.log, replace, *self.request())
        self._window.jobs.run(self, *job, on_done=lambda remarks: self._finish(path, remarks), on_error=failed)

    def _finish(self, path: Path, remarks: list[str]) -> None:
        window = self._window
        window.settings.set(_FOLDER, str(path.parent))
        window.say(f"Saved {path}")
        super().accept()
        if remarks:
            show_message(window, "Exported", "\n".join([f"Saved {path}.", "", *remarks]))


class ContextDialog(_ExportDialog):
    def __init__(self, window: "MainWindow") -> None:
        document = window.document
        run = timeline_words(document.timeline)
        about = f"What the model was sent at one call, on {run}, as messages to send again. Nothing is masked."
        super().__init__(window, "Export the context", about)
        self._provider = Segmented({"openai": "OpenAI", "anthropic": "Anthropic"}, "Messages for")
        if "claude" in (document.log.info.model or "").lower():
            self._provider.set_value("anthropic")
        self._call = _spin_box("Call", value=document.cursor.call, highest=document.timeline.calls)
        self._form.insertRow(0, "Messages for", row(self._provider, None))
        self._form.insertRow(1, "Call", row(self._call, None))
        self._provider.changed.connect(self._suggest_name)
        self._call.valueChanged.connect(self._suggest_name)
        self._suggest_name()
        self.open()

    def request(self) -> tuple[Any, ...]:
        return export_jobs.messages, self._timeline, self._call.value(), self._provider.value

    def _suggest_name(self) -> None:
        self.suggest(f"call-{self._call.value()}-{self._provider.value}.json")


class TranscriptDialog(_ExportDialog):
    def __init__(self, window: "MainWindow") -> None:
        timeline = window.document.timeline
        about = f"The transcript as Markdown, with the compactions of {timeline_words(timeline)}."
        super().__init__(window, "Export the transcript", about, masked=timeline)
        self._range = _RangeField(timeline.log)
        self._form.insertRow(0, "Range", self._range)
        self._range.changed.connect(self._suggest_name)
        self._suggest_name()
        self.open()

    def request(self) -> tuple[Any, ...]:
        return export_jobs.markdown, self._timeline, self._range.of("calls"), self._range.of("turns"), self.words

    def _suggest_name(self) -> None:
        self.suggest(f"{self._range.name}.md")


class ShareDialog(_ExportDialog):
    def __init__(self, window: "MainWindow") -> None:
        self._session = window.document.session
        about = "One web page with Overview's answers and the chart. It needs no other file, and loads nothing."
        super().__init__(window, "Share this session", about, masked=window.document.recorded)
        self._export.setText("Save the page")
        self._part = Segmented({"range": "Transcript", "finding": "One finding", "none": "Neither"}, "Include")
        self._notes = QCheckBox("My notes")
        self._notes.setChecked(True)
        self._range = _RangeField(self._session.log)
        self._finding = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._finding.setAccessibleName("Finding")
        self._form.insertRow(0, "Include", row(self._part, self._notes, None, spacing=16))
        self._form.insertRow(1, "Range", self._range)
        self._form.insertRow(2, "Finding", self._finding)
        self._part.changed.connect(self._show_fields)
        self._part.buttons["finding"].setEnabled(False)
        window.jobs.run(self._finding, export_jobs.finding_titles, self._session, on_done=self._list_findings)
        self._show_fields()
        self.suggest("shared.html")
        self.open()

    def request(self) -> tuple[Any, ...]:
        part = self._part.value
        selection = Selection(
            calls=self._range.of("calls") if part == "range" else None,
            turns=self._range.of("turns") if part == "range" else None,
            finding=self._finding.currentIndex() + 1 if part == "finding" else None,
            transcript=part == "range",
            notes=self._notes.isChecked(),
        )
        return export_jobs.page, self._session, selection, self.words

    def done(self, result: int) -> None:
        self._window.jobs.cancel(self._finding)
        super().done(result)

    def _list_findings(self, titles: list[str]) -> None:
        self._finding.addItems([first_line(title) for title in titles])
        self._part.buttons["finding"].setEnabled(bool(titles))

    def _show_fields(self) -> None:
        self._form.setRowVisible(self._range, self._part.value == "range")
        self._form.setRowVisible(self._finding, self._part.value == "finding")
