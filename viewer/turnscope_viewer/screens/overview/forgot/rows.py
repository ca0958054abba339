"""One instruction's row, and the evidence for the row that is chosen."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QFrame, QWidget

from turnscope.analysis.instructions.report import Instruction, Verdict
from turnscope.text import first_line
from turnscope_viewer.document.document import Document
from turnscope_viewer.widgets.controls import LinkButton, Pill
from turnscope_viewer.widgets.paint import paint_box
from turnscope_viewer.widgets.panel import column, row
from turnscope_viewer.widgets.text import Label
from turnscope_viewer.widgets.theme import theme

_LIFELINE_WIDTH = 380
_VERDICTS_TOLD = 2
_TONES = {"gone": "error", "unclear": "warning"}


def in_columns(start: QWidget | None, text: QWidget, lifeline: QWidget, end: QWidget) -> QBoxLayout:
    """Every row and the axis are laid out by this, so that they line up. With no `start` the text takes its room."""
    end.setFixedWidth(theme.px(140))
    lifeline.setFixedWidth(theme.px(_LIFELINE_WIDTH))
    layout = row(spacing=12)
    layout.setContentsMargins(9, 0, 0, 0)
    if start:
        start.setFixedWidth(theme.px(100))
        layout.addWidget(start)
    layout.addWidget(text, 1)
    layout.addWidget(lifeline)
    layout.addWidget(end)
    return layout


def _wrapped(text: str, tone: str = "text") -> Label:
    """A word that is too long for its line is cut off, and does not widen the page."""
    label = Label(text, tone, wrap=True)
    label.setMinimumWidth(1)
    return label


def _pill(instruction: Instruction, dismissed: bool) -> Pill:
    if dismissed:
        return Pill("dismissed")
    if instruction.said_again:
        return Pill(f"said again at {instruction.said_again.call:,}", "error")
    if instruction.status == "gone" and instruction.turning_point:
        return Pill(f"gone at {instruction.turning_point.call:,}", "error")
    title = "in full" if instruction.status == "full" else instruction.status
    return Pill(title, _TONES.get(instruction.status, "muted"))


class InstructionRow(QWidget):
    chosen = Signal()
    opened = Signal()
    deleted = Signal()
    stepped = Signal(int)
    """The user asks for the next row, or with -1 the one before."""

    def __init__(self, instruction: Instruction, lifeline: QWidget, *, dismissed: bool) -> None:
        super().__init__()
        self.instruction = instruction
        self.dismissed = dismissed
        self._selected = False
        self.tick = QCheckBox("added" if instruction.added else f"prompt {instruction.prompt:,}")
        self.tick.setAccessibleName(f"Copy: {first_line(instruction.text)}")
        self.tick.setToolTip("Include it in what is copied")
        self.tick.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        text = _wrapped(" ".join(instruction.text.split()), "muted" if dismissed else "text")
        text.setContentsMargins(0, theme.px(5), 0, theme.px(5))
        verdict = QWidget()
        verdict.setLayout(row(_pill(instruction, dismissed), None))
        self.setLayout(in_columns(self.tick, text, lifeline, verdict))
        self.setAccessibleName(first_line(instruction.text))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_selected(self, selected: bool) -> None:
        self._selected = selected
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._selected:
            with QPainter(self) as painter:
                paint_box(painter, self.rect(), theme.color("selection"))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.chosen.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Up:
                self.stepped.emit(-1)
            case Qt.Key.Key_Down:
                self.stepped.emit(1)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self.opened.emit()
            case Qt.Key.Key_Delete:
                self.deleted.emit()
            case Qt.Key.Key_X:
                self.tick.toggle()
            case _:
                super().keyPressEvent(event)


def _tell(verdict: Verdict) -> str:
    subject = f"Summary {verdict.compaction}" if verdict.compaction else f"From call {verdict.call:,}, the context"
    closest = f"“{first_line((verdict.closest or '').replace('**', ''), 220)}”"
    judged = ", says the model" if verdict.judged else ""
    match verdict.status:
        case "full":
            return f"Compaction {verdict.compaction} kept your message." if verdict.compaction else ""
        case "quoted":
            return f"{subject} quotes it."
        case "reworded":
            return f"{subject} has it in other words{judged}: {closest}"
        case "unclear":
            return f"{subject} may have it; the closest is {closest}" if verdict.closest else f"{subject} may have it."
        case "unknown":
            return f"{subject} may have it, but the recording does not hold that text."
        case "gone":
            nearest = f"; the closest is {closest}" if verdict.closest else "."
            return f"{subject} has nothing near it{judged}{nearest}"


def evidence_lines(instruction: Instruction) -> list[str]:
    """The verdict that settled it, after the one before."""
    verdicts = list(instruction.verdicts)
    if instruction.status in ("gone", "unknown") and instruction.turning_point:
        verdicts = verdicts[: verdicts.index(instruction.turning_point) + 1]
    lines = [line for line in map(_tell, verdicts[-_VERDICTS_TOLD:]) if line]
    if instruction.later_edit:
        lines.append(str(instruction.later_edit))
    if repeat := instruction.said_again:
        lines.append(f"After it left, you said “{first_line(repeat.text, 220)}”")
    return lines or ["The model could see your message to the end."]


class Evidence(QFrame):
    def __init__(self, document: Document, chosen: InstructionRow, dismiss: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName("Evidence")
        instruction = chosen.instruction

        def link(title: str, view: str, call: int, block: int) -> LinkButton:
            return LinkButton(title, lambda: document.go(view=view, call=call, block=block, spec=""))

        links = [link(f"Your message, call {instruction.call:,}", "replay", instruction.call, instruction.block)]
        if verdict := instruction.turning_point:
            links.append(link(f"Diff at call {verdict.call:,}", "diff", verdict.call, instruction.block))
        if edit := instruction.later_edit:
            links.append(link(f"The edit, call {edit.call:,}", "replay", edit.call, edit.block))
        if repeat := instruction.said_again:
            links.append(link(f"Said again, call {repeat.call:,}", "replay", repeat.call, repeat.block))
        last_line = row(*links, None, LinkButton("Restore" if chosen.dismissed else "Dismiss", dismiss), spacing=18)
        lines = [_wrapped(line) for line in evidence_lines(instruction)]
        layout = column(*lines, last_line, spacing=4)
        layout.setContentsMargins(12, 8, 12, 6)
        self.setLayout(layout)
