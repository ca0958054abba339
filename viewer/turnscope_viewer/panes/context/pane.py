"""The context pane: what the model saw at the cursor, on any timeline."""

from PySide6.QtWidgets import QStackedWidget

from turnscope_viewer.document.document import Document
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.context.block_list import BlockList
from turnscope_viewer.panes.context.breakdown_list import BreakdownList
from turnscope_viewer.panes.timeline_box import TimelineBox
from turnscope_viewer.widgets.controls import Pill, Segmented
from turnscope_viewer.widgets.panel import Panel, row
from turnscope_viewer.widgets.text import Label

_SIMULATION_CAVEAT = "A simulation keeps the agent's actions, so it cannot predict task success."


class ContextPane(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__("Context", "what the model saw")
        self.document = document
        self.box = TimelineBox("Timeline")
        self.blocks = BlockList(document)
        self.fill = BreakdownList(document)
        self.tabs = Segmented({"blocks": "Blocks", "fill": "What fills it"}, "Context view", "underline")
        self._pill = Pill()
        self._notes = Label(tone="muted", font="small", elide=True)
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
        self.box.chosen.connect(self._choose)
        self._shown_state: object = None
        while_visible(self, self._refresh, document.state_changed)

    def show_tab(self, name: str) -> None:
        self.tabs.set_value(name)
        self._stack.setCurrentWidget(self.fill if name == "fill" else self.blocks)

    def _choose(self, spec: str) -> None:
        self.document.go(spec=spec)

    def _refresh(self) -> None:
        document = self.document
        timeline = self.document.timeline
        state = (timeline, document.cursor.spec, document.simulating)
        if state == self._shown_state:
            return
        self._shown_state = state
        self.box.show_spec(document.cursor.spec)
        if document.simulating:
            self._pill.set("simulating…", "muted")
        elif timeline.simulated:
            self._pill.set("simulated", "accent")
        else:
            self._pill.set("as recorded", "muted")
        notes = [*timeline.notes, _SIMULATION_CAVEAT] if timeline.simulated else timeline.notes
        self._notes.setText(" ".join(notes))
        self._notes.setVisible(bool(notes))
