"""The context pane: what the model saw at the cursor, on any timeline."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QStackedWidget

from turnscope_viewer.app.document import Document
from turnscope_viewer.app.visible import while_visible
from turnscope_viewer.replay.blocks import BlockList
from turnscope_viewer.replay.fill import FillList
from turnscope_viewer.widgets.controls import Pill, Segmented
from turnscope_viewer.widgets.panel import Panel, row
from turnscope_viewer.widgets.text import Label, tooltip

READY_MADE = {
    "recorded": "The run as it happened",
    "none": "Keep everything",
    "window(blocks=30)": "The newest messages in full, the rest as breadcrumbs",
    "actx": "Near the limit: clear results, then arguments, then truncate",
    "clear_results": "Near the limit, clear old tool results",
    "truncate": "Near the limit, drop the oldest turns",
    "summarize": "Near the limit, replace the older part with a summary",
    "mask": "Mask old tool results",
    "dedupe": "Clear a read that a later one supersedes",
    "recorded+mask": "The recorded compactions, with masking on top",
}
_FIXED_ACTIONS = "The agent's actions are kept as recorded, so this cannot predict task success."


class TimelineBox(QComboBox):
    """Choose a timeline, or type a spec."""

    applied = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.setAccessibleName("Timeline")
        self.setToolTip(tooltip("Choose a timeline, or type a spec such as mask(keep=5)+truncate and press Enter."))
        self.setEditable(True)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(13)
        self.setMaxVisibleItems(20)
        for index, (spec, meaning) in enumerate(READY_MADE.items()):
            self.addItem(spec)
            self.setItemData(index, tooltip(meaning), Qt.ItemDataRole.ToolTipRole)
        field = self.lineEdit()
        assert field
        self._field, self._shown = field, ""
        field.setStyleSheet("background: transparent; border: none; padding: 0")
        field.returnPressed.connect(self._apply)
        self.activated.connect(self._apply)

    def show_spec(self, spec: str) -> None:
        if spec != self._shown:
            self._shown = spec
            self.setCurrentIndex(self.findText(spec))
            self.setEditText(spec)
            self._field.setCursorPosition(0)

    def remember(self, spec: str) -> None:
        """A typed spec that worked joins the list."""
        if self.findText(spec) < 0:
            self.addItem(spec)
            self.setCurrentIndex(self.count() - 1)

    def _apply(self) -> None:
        self.document.go(spec=self.currentText())
        self.applied.emit()


class ContextPane(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__("Context", "what the model saw")
        self.document = document
        self.box, self.blocks, self.fill = TimelineBox(document), BlockList(document), FillList(document)
        self.tabs = Segmented({"blocks": "Blocks", "fill": "What fills it"}, "Context view", "underline")
        self._pill, self._notes = Pill(), Label(tone="muted", font="small", elide=True)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.blocks)
        self._stack.addWidget(self.fill)
        self.add_header(self.box)
        line = row(self.tabs, None, self._pill)
        line.setContentsMargins(9, 0, 5, 0)
        self._notes.setContentsMargins(9, 0, 5, 0)
        self.body.setSpacing(4)
        self.body.addLayout(line)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self._notes)
        self.tabs.changed.connect(self.show_tab)
        self.box.applied.connect(self._leave_box)
        self._state: object = None
        self._timeline = document.recorded
        while_visible(self, self._refresh, document.state_changed)

    def show_tab(self, name: str) -> None:
        self.tabs.set_value(name)
        self._stack.setCurrentWidget(self.fill if name == "fill" else self.blocks)

    def _leave_box(self) -> None:
        """Back to where the arrows step."""
        self._stack.currentWidget().setFocus()

    def _refresh(self) -> None:
        document, timeline = self.document, self.document.timeline
        state = (timeline, document.cursor.spec, document.simulating)
        if state == self._state:
            return
        self._state, spec = state, document.cursor.spec or "recorded"
        self.box.show_spec(spec)
        if document.simulating:
            self._pill.set("simulating…", "muted")
        else:
            self._pill.set(
                "simulated" if timeline.simulated else "as recorded", "accent" if timeline.simulated else "muted"
            )
        notes = [*timeline.notes, _FIXED_ACTIONS] if timeline.simulated else timeline.notes
        self._notes.setText(" ".join(notes))
        self._notes.setVisible(bool(notes))
        if timeline is not self._timeline and not document.simulating:
            self._timeline = timeline
            self.box.remember(spec)
