"""The card "What to change": the setting that would reliably have saved, with its curve and its snippet."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal

from turnscope.analysis.advice.wording import Advice
from turnscope.session import Session
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.latest_job import LatestJob
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.screens.compare.advice_view import AdviceView
from turnscope_viewer.widgets.controls import LinkButton
from turnscope_viewer.widgets.lazy_import import import_object
from turnscope_viewer.widgets.panel import Panel, column, row
from turnscope_viewer.widgets.text import tooltip

if TYPE_CHECKING:
    from turnscope_viewer.screens.compare.tune import TuneDialog


class Card(Panel):
    figure_changed = Signal(str, str, str)
    """The value, the caption and the tone of its figure in the screen's header."""

    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__("What to change", "simulated, with the cost of reading again what is lost")
        self._document = document
        self._job = LatestJob(document.jobs, self._show)
        self._dialog: TuneDialog | None = None
        self.view = AdviceView()
        self._step = LinkButton("Step through it", self._step_through)
        self._check = LinkButton("Check on this project's sessions", self._check_project)
        about = "Those in the library, and those in this recording's folder."
        self._check.setToolTip(tooltip(about))
        layout = column(spacing=6)
        layout.setContentsMargins(9, 0, 9, 5)
        layout.addWidget(self.view, 1)
        layout.addLayout(row(self._step, self._check, None, spacing=18))
        self.body.addLayout(layout)
        self.set_hint("Trying this agent's settings…")
        self.view.chosen_changed.connect(lambda: self._step.setVisible(self.view.chosen is not None))
        while_visible(self, self._request, document.session_changed)

    def _request(self) -> None:
        if self._document.complete:
            self._job.request(Session.advice, self._document.session)

    def _show(self, advice: Advice) -> None:
        self.view.set_advice(advice)
        self.set_hint("")
        self._check.setVisible(advice.has_settings)
        self.subtitle.setToolTip(tooltip("\n".join(advice.notes)))
        if advice.setting is None:
            self.figure_changed.emit("", "", "")
            return
        low, high = (round(share * 100) for share in advice.setting.saving_range)
        value = f"−{high} %" if low == high else f"−{low} to −{high} %"
        self.figure_changed.emit(value, "of input cost, with one setting", "good")

    def _step_through(self) -> None:
        """Replay the chosen setting, from the call at which the prompt first reaches its trigger."""
        if chosen := self.view.chosen:
            first_reached = int(np.argmax(self._document.recorded.sizes >= chosen.option.trigger)) + 1
            self._document.go(view="replay", spec=chosen.spec, call=first_reached)

    def _check_project(self) -> None:
        if self._dialog is None:
            self._dialog = import_object("screens.compare.tune:TuneDialog")(self, self._document)
            self._dialog.adopt.setText("Open in Compare")
            self._dialog.adopted.connect(lambda spec: self._document.go(view="compare", spec=spec))
        self._dialog.present(whole_project=True)
