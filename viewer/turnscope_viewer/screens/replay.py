"""The budget chart over three panes, and where their links lead."""

import re
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from turnscope_viewer.document.document import Document
from turnscope_viewer.document.search import Search
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.budget import BudgetPanel
from turnscope_viewer.panes.content.cards import Link
from turnscope_viewer.panes.context.pane import ContextPane
from turnscope_viewer.panes.debugger.notes import NoteSection
from turnscope_viewer.panes.debugger.panel import DebugPanel
from turnscope_viewer.panes.inspector.pane import Inspector
from turnscope_viewer.panes.transcript.replay_view import ReplayTranscript
from turnscope_viewer.widgets.controls import IconButton, LinkButton
from turnscope_viewer.widgets.panel import GAP, Panel, column, divide, splitter
from turnscope_viewer.widgets.text import open_link
from turnscope_viewer.widgets.theme import theme

_LEAST_WIDTHS = {"debugger": 392, "context": 380, "inspector": 300, "transcript": 340}
"""Under these a pane cannot be read. Where the window is too narrow for all, the last ones give way."""
_CLOSED_KEY = "replay/closed panes"


class ReplayScreen(QWidget):
    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__()
        self.document = document
        self._settings = shell.settings
        self.budget = BudgetPanel(document)
        self.transcript = ReplayTranscript(document)
        self.context = document.shared(ContextPane)
        self.inspector = document.shared(Inspector)
        self.debugger = DebugPanel(shell, document)
        happened = Panel("Transcript", "what happened", self.transcript)
        if document.parent_document:
            happened.add_header(LinkButton("Back to the parent agent", lambda: shell.close_document(document)))
        # From the outside in: Qt restyles everything in a widget each time that it gets a new parent.
        self._panes: dict[str, Panel] = {
            "debugger": self.debugger,
            "context": self.context,
            "inspector": self.inspector,
            "transcript": happened,
        }
        closed = shell.settings.get(_CLOSED_KEY, list[str]())
        self._wanted = [name for name in _LEAST_WIDTHS if name != "debugger" and name not in closed]
        """The open panes, those with the first claim to room first."""
        self._reopen = {
            name: LinkButton(f"Show {name}", partial(self.show_pane, name)) for name in list(self._panes)[1:]
        }
        for name, button in self._reopen.items():
            self._panes[name].add_header(IconButton("minus", f"Hide the {name} pane", partial(self.hide_pane, name)))
            self.budget.add_header(button)
            button.hide()
        halves = splitter("replay", vertical=True)
        panes = splitter("replay-columns")
        self.setLayout(column(halves))
        divide(halves, (self.budget, 27), (panes, 73))
        divide(panes, (self.debugger, 33), (happened, 33), (self.context, 39), (self.inspector, 28))
        self.debugger.hide()
        self.debugger.close_requested.connect(self.close_debugger)
        self.inspector.add_section(NoteSection(shell, document, self.inspector))
        self._pattern: re.Pattern[str] | None = None
        while_visible(self, self._mark_matches, document.shared(Search).changed)
        self.setFocusProxy(self.transcript)
        self.transcript.link_followed.connect(self.follow)
        self.inspector.link_followed.connect(self.follow)

    def highlight(self, pattern: str | re.Pattern[str] | None) -> None:
        self.transcript.highlight(pattern)
        self.inspector.highlight(pattern)

    def show_debugger(self, tab: str = "") -> None:
        self.debugger.show_tab(tab or self.debugger.tabs.value)
        self.show_pane("debugger")

    def close_debugger(self) -> None:
        self.hide_pane("debugger")
        self.setFocus()

    def show_pane(self, name: str) -> None:
        self._wanted = [name, *(other for other in self._wanted if other != name)]
        self._remember_panes()

    def hide_pane(self, name: str) -> None:
        """The last pane stays."""
        self._wanted = [other for other in self._wanted if other != name] or ["context"]
        self._remember_panes()

    def toggle_pane(self, name: str) -> None:
        if self._panes[name].isHidden():
            self.show_pane(name)
        else:
            self.hide_pane(name)

    def _remember_panes(self) -> None:
        self._settings.set(_CLOSED_KEY, [name for name in self._reopen if name not in self._wanted])
        self._fit()

    def show_breakdown(self) -> None:
        self.show_pane("context")
        self.context.show_tab("fill")
        self.context.fill.setFocus()

    def choose_timeline(self) -> None:
        self.show_pane("context")
        self.context.box.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def follow(self, link: Link) -> None:
        document = self.document
        target = link.target
        match link.action:
            case "call":
                document.go(call=target[0], block=target[1])
            case "event":
                document.go(event=target)
            case "subagent":
                document.open_subagent(target)
            case "diff":
                shown = any(each is target for each in document.timeline.compactions)
                document.go(view="diff", call=target.call, spec=None if shown else "")
            case "url":
                open_link(self, target)
            case "text":
                self.show_pane("inspector")
                self.inspector.show_text(target)
            case _:
                self.show_pane("inspector")
                document.go(block=target or document.cursor.block)
                self.inspector.show_form("logged" if link.action == "block" else link.action)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.inspector.clear()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        shown: list[str] = []
        room = self.width()
        for name in self._wanted:
            room -= theme.px(_LEAST_WIDTHS[name]) + GAP
            if room >= 0 or not shown:
                shown.append(name)
        for name, pane in self._panes.items():  # hiding comes first, or the window would grow to hold them all
            if name not in shown:
                pane.hide()
        for name in shown:
            self._panes[name].setMinimumWidth(theme.px(_LEAST_WIDTHS[name]))
            self._panes[name].show()
        for name, button in self._reopen.items():
            button.setVisible(name not in shown)
        self.setFocusProxy(self.transcript if "transcript" in shown else self._panes[shown[0]])

    def minimumSizeHint(self) -> QSize:
        """Panes give way as the window narrows, so only one of them limits its width."""
        return QSize(theme.px(max(_LEAST_WIDTHS.values())), super().minimumSizeHint().height())

    def _mark_matches(self) -> None:
        pattern = self.document.shared(Search).pattern
        if pattern is not self._pattern:
            self._pattern = pattern
            self.highlight(pattern)
