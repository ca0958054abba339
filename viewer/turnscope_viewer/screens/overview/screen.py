"""The Overview screen: a header with the main figures, over a page of cards."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QSizePolicy, QWidget

from turnscope.analysis.overview import describe
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.screens.overview.money import MoneyCard
from turnscope_viewer.screens.overview.strip import BudgetStrip, FindingsCard
from turnscope_viewer.widgets.lazy_import import import_object, import_steps
from turnscope_viewer.widgets.panel import Panel, column, row
from turnscope_viewer.widgets.text import Label
from turnscope_viewer.widgets.turns import run_in_turns

_LEFT_SHARE = 59
_RIGHT_SHARE = 41
_LATE_IMPORTS = (
    "turnscope.analysis.instructions.finding",
    "turnscope.analysis.instructions.follow",
    ".panes.instructions.adding",
    ".screens.overview.forgot.card",
    ".screens.overview.advice",
)
"""What the late cards need, in steps that are each too short to freeze the window."""


class Figure(QWidget):
    """A large value over its caption. With no value it takes no room."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._value = Label(font="title")
        self._caption = Label(tone="muted")
        self.setLayout(column(self._value, self._caption, spacing=2))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def set(self, value: str, caption: str, tone: str) -> None:
        self._value.setText(value)
        self._value.set_tone(tone)
        self._caption.setText(caption)
        self.setVisible(bool(value))


def _side_by_side(left: QWidget, right: QWidget) -> QBoxLayout:
    """Two cards whose edges line up with those of every other pair, whatever they hold."""
    layout = row()
    for card, share in ((left, _LEFT_SHARE), (right, _RIGHT_SHARE)):
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout.addWidget(card, share)
    return layout


class _LateCard(QWidget):
    """The place of a card that is slow to import. It shows the card's title until `build` is called."""

    figure_changed = Signal(str, str, str)

    def __init__(self, title: str, card: str) -> None:
        """`card` is `module:Class`, a panel made as `Class(shell, document)` that has the same signal."""
        super().__init__()
        self._card = card
        self._stand_in = Panel(title)
        self._stand_in.set_hint("Looking…")
        self._layout = column(self._stand_in)
        self.setLayout(self._layout)

    def build(self, shell: Shell, document: Document) -> None:
        card = import_object(self._card)(shell, document)
        card.figure_changed.connect(self.figure_changed)
        self._layout.replaceWidget(self._stand_in, card)
        self._stand_in.hide()
        self._stand_in.deleteLater()


class OverviewScreen(QWidget):
    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__()
        self.document = document
        self._shell = shell
        self._subagents = 0
        self._title = Label(font="title", elide=True)
        self._facts = Label(tone="muted", elide=True)
        money = MoneyCard(document)
        money.added_up.connect(self._count_subagents)
        findings = FindingsCard(shell, document)
        money.added_up.connect(findings.ask)  # They rest on the same usage, and the bill should not wait for them.
        forgot = _LateCard("What it forgot", "screens.overview.forgot.card:Card")
        advice = _LateCard("What to change", "screens.overview.advice:Card")
        self._late_cards = [forgot, advice]

        header = row(spacing=28)
        header.setContentsMargins(9, 2, 18, 2)
        header.addLayout(column(self._title, self._facts, spacing=2), 1)
        for card in (money, forgot, advice):
            figure = Figure()
            card.figure_changed.connect(figure.set)
            figure.clicked.connect(partial(self._scroll_to, card))
            header.addWidget(figure)

        page = QWidget()
        strip = _side_by_side(BudgetStrip(document), findings)
        page.setLayout(column(_side_by_side(money, advice), forgot, strip, None))
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setAccessibleName("Overview")
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(page)
        page.setAutoFillBackground(False)
        self.setLayout(column(header, self._scroll))
        self.setFocusProxy(self._scroll)
        while_visible(self, self._show_header, document.session_changed)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The late cards are built after the first paint, so that the screen is in sight first."""
        builds = [partial(card.build, self._shell, self.document) for card in self._late_cards]
        self._late_cards = []
        if self.document.jobs.inline:
            for build in builds:
                QTimer.singleShot(0, self, build)
        elif builds:
            run_in_turns(self, [*import_steps(*_LATE_IMPORTS), *builds])

    def _scroll_to(self, card: QWidget) -> None:
        self._scroll.verticalScrollBar().setValue(card.y())

    def _count_subagents(self, count: int) -> None:
        self._subagents = count
        self._show_header()

    def _show_header(self) -> None:
        log = self.document.log
        self._title.setText(log.info.title or self.document.title)
        self._facts.setText(describe(log, self._subagents))
