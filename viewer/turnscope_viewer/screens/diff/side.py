"""The heading of one side of the diff, where its timeline and its call are chosen."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QAbstractSpinBox, QSpinBox, QWidget

from turnscope.model.timeline import Snapshot
from turnscope.text import short_number
from turnscope_viewer.panes.timeline_box import TimelineBox
from turnscope_viewer.widgets.budget import unit_of
from turnscope_viewer.widgets.panel import row
from turnscope_viewer.widgets.text import Label, tooltip


class _CallBox(QSpinBox):
    """A compaction after the last call shows at that call's number plus 1, which is no call."""

    last = 0

    def textFromValue(self, value: int) -> str:
        return "the end" if value > self.last else f"call {value}"

    def valueFromText(self, text: str) -> int:
        digits = "".join(filter(str.isdecimal, text))
        return min(int(digits), self.maximum()) if digits else self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return QValidator.State.Acceptable, text, position


class SideHeading(QWidget):
    call_chosen = Signal(int)

    def __init__(self, title: str, *extras: QWidget) -> None:
        super().__init__()
        self.timelines = TimelineBox(f"{title}: timeline")
        self.call = _CallBox()
        self.call.setKeyboardTracking(False)
        self.call.setAccessibleName(f"{title}: call")
        self.call.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.call.valueChanged.connect(self.call_chosen)
        self.figure = Label(tone="muted", elide=True)
        layout = row(Label(title, font="strong"), self.timelines, self.call, self.figure, None, *extras)
        layout.setContentsMargins(9, 2, 5, 2)
        self.setLayout(layout)

    def show_snapshot(self, snapshot: Snapshot, spec: str) -> None:
        timeline = snapshot.timeline
        self.timelines.show_spec(spec)
        with QSignalBlocker(self.call):
            self.call.last = timeline.calls
            self.call.setRange(min(snapshot.call, 1), max(timeline.calls, snapshot.call))
            self.call.setValue(snapshot.call)
        basis = "simulated" if timeline.simulated else timeline.basis(max(snapshot.call, 1))
        size = f"{short_number(snapshot.size)} {basis}"
        self.figure.setText(size if snapshot.call else "nothing yet")
        self.figure.setToolTip(tooltip(f"{snapshot.size:,} {unit_of(timeline)}, {basis}"))
