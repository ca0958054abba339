"""Advice as Overview and the Tune dialog show it: the verdict, the curve, and the snippet to copy."""

import re

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QWidget

from turnscope.analysis.advice.ranking import Setting
from turnscope.analysis.advice.wording import Advice, cost_change
from turnscope.simulation.terms import RECORDED, Snippet
from turnscope.text import plural
from turnscope_viewer.screens.compare.trigger_curve import TriggerCurve
from turnscope_viewer.widgets.controls import LinkButton
from turnscope_viewer.widgets.panel import column, row
from turnscope_viewer.widgets.text import Label, tooltip

_TRIED_SHOWN = 5
_COPIED_FOR = 1500
"""Milliseconds."""


class SnippetBox(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName("Snippet")
        self._snippet: Snippet | None = None
        self._file = Label(tone="muted", font="small", elide=True)
        self._text = Label(font="mono", wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._how = Label(tone="muted", font="small", wrap=True)
        self._copy = QPushButton("Copy")
        self._copy.setAutoDefault(False)
        self._copy.clicked.connect(self._copy_snippet)
        top = row()
        top.addLayout(column(self._file, self._text, spacing=4), 1)
        top.addWidget(self._copy, 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(top, self._how, margin=8, spacing=4))
        self.setToolTip(tooltip("Turnscope never writes to that file."))

    def set_snippet(self, snippet: Snippet | None) -> None:
        self._snippet = snippet
        self.setVisible(snippet is not None)
        if snippet:
            self._file.setText(f"{snippet.file} · checked with {snippet.agent} {snippet.version}")
            self._text.setText(_compactly(snippet.text))
            self._how.setText(snippet.how)

    def _copy_snippet(self) -> None:
        if self._snippet:
            QApplication.clipboard().setText(self._snippet.text)
            self._copy.setText("Copied")
            QTimer.singleShot(_COPIED_FOR, self, lambda: self._copy.setText("Copy"))


def _compactly(text: str) -> str:
    """What stands inside brackets is shown without its line breaks, to leave room for the chart."""
    text = re.sub(r"(?<=[{\[])\n\s*|,?\n\s*(?=[}\]])", "", text)
    return re.sub(r",\n\s*", ", ", text).replace("\n\n", "\n")


def _tried_line(advice: Advice, setting: Setting) -> str:
    """Its change in cost, and what kept it from being advised."""
    likely = cost_change(setting.saving)
    harsh = cost_change(setting.harsh_saving)
    remarks = []
    if harsh != likely:
        remarks.append(f"{harsh} under harsh assumptions")
    if setting.extra_misses > 0:
        remarks.append(f"{plural(setting.extra_misses, 'more call')} with a miss")
    if role := advice.role_of(setting):
        remarks.append(role.lower())
    line = f"{setting.option.change}: {likely}"
    return f"{line} ({'; '.join(remarks)})" if remarks else line


def _cheapest_tried(advice: Advice) -> str:
    """In place of a curve: the settings that cost least, each with its change in cost."""
    if advice.recommended is None:
        return ""
    first_at_each_cost: dict[float, Setting] = {}
    for setting in advice.ranking.settings:
        if setting.cost != advice.ranking.recorded.cost:
            first_at_each_cost.setdefault(setting.cost, setting)
    lines = [_tried_line(advice, setting) for setting in first_at_each_cost.values()]
    return "\n".join(["", "Change in input cost, cheapest first:", *lines[:_TRIED_SHOWN]]) if lines else ""


class AdviceView(QWidget):
    chosen_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.advice: Advice | None = None
        self.chosen: Setting | None = None
        """The advised setting, or the one that the user is looking at instead."""
        self.curve = TriggerCurve()
        self._headline = Label(font="strong", wrap=True)
        self._detail = Label(tone="muted", wrap=True)
        self._tried = Label(tone="muted", wrap=True)
        self._snippet = SnippetBox()
        self._aside = Label(wrap=True)
        self._back = LinkButton("Back to the advice", lambda: self.choose(None))
        heading = row()
        heading.addWidget(self._headline, 1)
        heading.addWidget(self._back, 0, Qt.AlignmentFlag.AlignTop)
        layout = column(heading, self._detail, spacing=5)
        layout.addWidget(self.curve, 100)
        layout.addWidget(self._snippet)
        layout.addWidget(self._aside)
        layout.addWidget(self._tried)
        layout.addStretch(1)
        self.setLayout(layout)
        self.curve.picked.connect(self.choose)

    def set_advice(self, advice: Advice) -> None:
        self.advice = advice
        self.curve.set_advice(advice)
        self.curve.setVisible(len(advice.curve) > 1)
        self._tried.setText("" if len(advice.curve) > 1 else _cheapest_tried(advice))
        self._tried.setVisible(bool(self._tried.text()))
        aside = " ".join(filter(None, [advice.aside, *advice.checks]))
        self._aside.setText(aside)
        self._aside.setVisible(bool(aside))
        self.choose(None)

    def choose(self, setting: Setting | None) -> None:
        """None goes back to what is advised."""
        advice = self.advice
        if advice is None:
            return
        self.chosen = setting if setting and setting.spec != RECORDED else advice.setting
        is_advice = self.chosen == advice.setting
        if self.chosen and not is_advice:
            self._headline.setText(advice.headline_of(self.chosen))
            self._detail.setText(f"Not the advised setting. {advice.price_of(self.chosen)}")
        else:
            self._headline.setText(advice.headline)
            self._detail.setText(advice.reason)
        self._back.setVisible(not is_advice)
        self._snippet.set_snippet(self.chosen.option.snippet if self.chosen else None)
        self.curve.choose(self.chosen)
        self.chosen_changed.emit()
