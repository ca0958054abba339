"""The inspector: the selected block's history and text, or, with no block selected, the figures of the call."""

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from turnscope.analysis.block_life import life
from turnscope.model.log import Block
from turnscope.text import first_line
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.latest_job import LatestJob
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.content.cards import Link, join_present
from turnscope_viewer.panes.inspector.block_text import BlockText, saved_output_names, tool_call_of
from turnscope_viewer.panes.inspector.call_figures import CallFigures
from turnscope_viewer.panes.inspector.fact_sheet import FactSheet, Pills
from turnscope_viewer.panes.inspector.facts import Fact, block_facts, block_pills, needed_again
from turnscope_viewer.widgets.block_row import KIND_NAMES
from turnscope_viewer.widgets.budget import pressure_words, unit_of
from turnscope_viewer.widgets.controls import IconButton
from turnscope_viewer.widgets.panel import Panel, column
from turnscope_viewer.widgets.text import Label


class Inspector(Panel):
    link_followed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__("Inspector")
        self.document = document
        self.pills = Pills()
        self.facts = FactSheet()
        self.text = BlockText(document)
        self.figures = CallFigures()
        self._tip = Label("Select a block to see its text and its history.", "muted", "small", elide=True)
        self._close = IconButton("x", "Show the call's figures", self.clear)
        self._sections = column()
        self._facts_shown_for: object = None
        self._block_facts: list[Fact] = []
        self._needed_again_job = LatestJob(document.jobs, lambda found: self.facts.set_facts(self._block_facts + found))
        self.add_header(self._close)
        self.body.setContentsMargins(9, 0, 7, 6)
        self.body.setSpacing(7)
        self.body.addWidget(self.pills)
        self.body.addWidget(self.facts)
        self.body.addWidget(self.figures, 1)
        self.body.addLayout(self._sections)
        self.body.addWidget(self.text, 1)
        self.body.addWidget(self._tip)
        self.facts.link_followed.connect(self.link_followed)
        self.figures.link_followed.connect(self.link_followed)
        while_visible(self, self._refresh, document.timeline_changed, document.moved, document.selected)

    def highlight(self, pattern: str | re.Pattern[str] | None) -> None:
        """Mark every match in this block's text and later ones, and scroll to the first."""
        self.text.highlight(pattern)

    def add_section(self, widget: QWidget) -> None:
        """Add a widget, such as the user's notes, between the facts and the text. It shows for blocks and for calls."""
        self._sections.addWidget(widget)

    def clear(self) -> None:
        self.document.select(0)
        self._refresh()

    def show_form(self, form: str) -> None:
        """Show the selected block as `logged`, `sent`, `both`, `line`, `edit` or `saved`."""
        self._refresh()
        self.text.show_form(form)

    def show_text(self, text: str) -> None:
        """Show a text from the transcript that belongs to no block, until the cursor or the selection moves."""
        self._forget_block()
        self._arrange(shows_text=True)
        self.set_title("Text", "from the transcript")
        self.pills.set([])
        self.facts.set_facts([])
        self.text.show_other_text(text)

    def _arrange(self, *, shows_text: bool) -> None:
        for widget in (self.facts, self.text, self._close):
            widget.setVisible(shows_text)
        self.figures.setVisible(not shows_text)
        self._tip.setVisible(not shows_text)

    def _forget_block(self) -> None:
        self._facts_shown_for = None
        self._needed_again_job.drop()

    def _refresh(self) -> None:
        document = self.document
        self._arrange(shows_text=bool(document.cursor.block))
        if document.cursor.block:
            self._show_block(document.timeline.block(document.cursor.block))
        else:
            self._show_call()

    def _show_call(self) -> None:
        document = self.document
        timeline = self.document.timeline
        number = self.document.cursor.call
        self._forget_block()
        call = document.log.call(number) if number <= timeline.calls else None
        if call:
            self.set_title(f"Call {number:,}", call.label or f"turn {call.turn:,}")
        else:
            self.set_title("End", "the context after the last call")
        pressure = timeline.pressure(number)
        pills = [(pressure_words(pressure), str(pressure))] if pressure else []
        pills.append(("simulated", "accent") if timeline.simulated else ("recorded", "muted"))
        if call and call.inferred:
            pills.append(("call inferred", "muted"))
        self.pills.set(pills)
        self.figures.show_call(document.snapshot)

    def _show_block(self, block: Block) -> None:
        timeline = self.document.timeline
        self.pills.set(block_pills(timeline, block, self.document.snapshot.find(block.id), unit_of(timeline)))
        self.text.refresh()
        if self._facts_shown_for != (timeline, block.id):  # Unlike the pills and the text, they ignore the cursor.
            self._forget_block()
            self._facts_shown_for = (timeline, block.id)
            self._show_block_facts(block)

    def _show_block_facts(self, block: Block) -> None:
        timeline = self.document.timeline
        kind = KIND_NAMES[block.shown_kind].lower()
        name = first_line(block.tool or block.label, 60)
        self.set_title(f"Block {block.id}", join_present(" · ", kind, name, "error" if block.error else ""))

        block_life = life(timeline, block.id)
        self._block_facts = block_facts(timeline, block, block_life, unit_of(timeline))
        if block.kind == "tool_call" and tool_call_of(timeline, block.id).edits:
            self._block_facts.append(Fact("Edit", Link("show as a diff", "edit", block.id)))
        if saved_output_names(block):
            self._block_facts.append(Fact("Saved output", Link("show the file", "saved", block.id)))

        left_at = next((stage.first_call for stage in block_life.stages if stage.state != "full"), None)
        if left_at:
            self.facts.set_facts([*self._block_facts, Fact("Needed again", "looking…")])
            self._needed_again_job.request(needed_again, timeline, block.id, left_at)
        else:
            self.facts.set_facts(self._block_facts)
