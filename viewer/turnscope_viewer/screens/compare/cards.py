"""One card for each entry: its name, its spec as text, and its parameters as a form."""

from collections.abc import Callable
from inspect import cleandoc
from itertools import chain, repeat

from PySide6.QtCore import QPoint, QSize, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QFrame,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from turnscope.simulation.spec import Plan
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import RECORDED
from turnscope_viewer.screens.compare.board import Board, BoardEntry
from turnscope_viewer.screens.compare.fields import Line, StepForm
from turnscope_viewer.screens.compare.run_rows import caveats
from turnscope_viewer.widgets.controls import IconButton, LinkButton, Pill
from turnscope_viewer.widgets.paint import paint_swatch
from turnscope_viewer.widgets.panel import column, row
from turnscope_viewer.widgets.text import Label, button_text, restyle, tooltip
from turnscope_viewer.widgets.theme import theme


def help_of(kind: type[Strategy]) -> str:
    return "\n".join(" ".join(part.split()) for part in cleandoc(kind.__doc__ or "").split("\n\n"))


def list_strategies(menu: QMenu, board: Board, pick: Callable[[str], object]) -> None:
    menu.setToolTipsVisible(True)
    for name, kind in board.strategies.items():
        action = menu.addAction(f"{button_text(kind.title or name)}\t{button_text(name)}")
        action.setToolTip(tooltip(help_of(kind)))
        action.triggered.connect(lambda _=False, name=name: pick(name))


def passing_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


def below(button: QWidget) -> QPoint:
    return button.mapToGlobal(QPoint(0, button.height()))


class _Swatch(QWidget):
    def __init__(self, tone: str) -> None:
        super().__init__()
        self._tone = tone
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(14), theme.px(22))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_swatch(painter, 0, self.height() / 2, self._tone)


class Card(QFrame):
    """The card of a recording, and the base of a strategy's card."""

    menu_requested = Signal(object, QPoint)
    rebuilt = Signal()
    """Its controls were replaced."""

    def __init__(self, board: Board, entry: BoardEntry) -> None:
        super().__init__()
        self.board = board
        self.entry = entry
        self.setObjectName("card")
        self.title = Label(font="strong", elide=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.error = Label(tone="error", font="small", wrap=True)
        self.error.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._more: IconButton = IconButton(
            "ellipsis", "Actions", lambda: self.menu_requested.emit(entry, below(self._more))
        )
        head = row(_Swatch(entry.tone), self.title, self._more, spacing=3)
        head.setStretch(1, 1)
        self._buttons: list[QWidget] = [self._more]
        if entry is not board.recorded:
            self._buttons.append(IconButton("x", "Remove", lambda: board.remove(entry)))
            head.addWidget(self._buttons[-1])
        self.body = column(head, self.error, spacing=4)
        self.body.setContentsMargins(9, 4, 6, 4)
        self.setLayout(self.body)

    def controls(self) -> list[QWidget]:
        """In the order of the Tab key."""
        return self._buttons

    def refresh(self) -> None:
        label = self.board.label(self.entry)
        run = self.entry.run
        self.title.setText(label)
        self.setAccessibleName(f"Card of {label}")
        self.error.setText(run.error if run and not self.board.busy(self.entry) else "")
        self.error.setVisible(bool(self.error.text()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.board.choose(self.entry)


class StrategyCard(Card):
    model_requested = Signal(object)

    def __init__(self, board: Board, entry: BoardEntry) -> None:
        super().__init__(board, entry)
        self._forms: list[StepForm] = []
        self._shown: Plan | None = None
        self._folded = True
        self._from_form = False
        self.spec = Line("Spec")
        self.spec.setToolTip(tooltip("The strategy as text, as -s takes it. Chain with +; start with recorded+."))
        self.spec.textEdited.connect(self._edit)
        self._steps = QWidget()
        self._fold = LinkButton("", self._toggle)
        self._then = LinkButton("+ Chain", self._offer_steps)
        self._then.setToolTip(tooltip("Run another strategy after this one."))
        self.on_recorded = QCheckBox("On recorded")
        self.on_recorded.setToolTip(tooltip("Keep the recorded compactions, and add to them (recorded+)."))
        self.on_recorded.clicked.connect(self._form_edited)
        self.pills = [Pill(), Pill()]
        self.why = Label(tone="muted", font="small", wrap=True)
        self._model = LinkButton("", lambda: self.model_requested.emit(entry))
        self.body.insertWidget(1, self.spec)
        self.body.addWidget(self._steps)
        self.body.addLayout(row(self.on_recorded, None, self._fold, self._then, spacing=6))
        for widget in (*self.pills, self.why, self._model):
            self.body.addWidget(widget)
        self.body.setContentsMargins(9, 4, 6, 8)

    def refresh(self) -> None:
        super().refresh()
        entry = self.entry
        run = self.entry.run
        if self.spec.text().strip() != entry.spec:
            self.spec.show_text(entry.spec)
        restyle(self.spec, "invalid", bool(self.error.text()))
        if entry.plan is not self._shown and not self._from_form and entry.plan:
            self._show_plan(entry.plan)
        self._shown = entry.plan
        flags = caveats(run) if run and run.timeline else []
        padded = chain(flags, repeat(("", "muted")))
        for pill, (text, tone) in zip(self.pills, padded, strict=False):
            pill.set(text, tone)
            pill.setToolTip(tooltip("\n".join(run.notes)) if run else "")
            pill.setVisible(bool(text))
        failed = "a pass failed" in dict(flags)
        reasons: list[str] = []
        if run and (run.unchanged or failed):
            reasons = run.notes if run.unchanged else run.notes[-1:]
        self.why.setText(" ".join(reasons))
        self.why.setVisible(bool(self.why.text()))
        self._model.setText(f"Stop asking {entry.agreed.model}" if entry.agreed else "Ask a model…")
        self._model.setVisible(bool(entry.agreed or (run and run.lacks_model)))

    def _show_plan(self, plan: Plan) -> None:
        if [form.kind.name for form in self._forms] != [strategy.name for strategy in plan.strategies]:
            self._build(plan)
        for form, strategy in zip(self._forms, plan.strategies, strict=True):
            form.show_values(strategy)
        self.on_recorded.setChecked(plan.on_recorded)
        self._apply_fold()

    def _build(self, plan: Plan) -> None:
        self._forms = [StepForm(type(strategy)) for strategy in plan.strategies]
        steps = QWidget()
        layout = column(spacing=3)
        for number, form in enumerate(self._forms):
            form.edited.connect(self._form_edited)
            if len(self._forms) > 1:
                title = form.kind.title or form.kind.name
                remove = IconButton("minus", f"Take {title} out", lambda form=form: self._take_out(form))  # type: ignore[misc]
                layout.addLayout(row(Label(f"{number + 1}. {title}", elide=True), None, remove))
            layout.addWidget(form)
        steps.setLayout(layout)
        self.body.replaceWidget(self._steps, steps)
        self._steps.hide()
        self._steps.deleteLater()
        self._steps = steps
        steps.show()
        self.rebuilt.emit()

    def controls(self) -> list[QWidget]:
        kinds = QLineEdit | QPlainTextEdit | QComboBox | QAbstractButton
        fields = [each for each in self._steps.findChildren(QWidget) if isinstance(each, kinds)]
        return [*self._buttons, self.spec, *fields, self.on_recorded, self._fold, self._then, self._model]

    def _spec_of(self, forms: list[StepForm]) -> str:
        specs = [form.spec for form in forms]
        return "+".join([RECORDED, *specs] if self.on_recorded.isChecked() else specs)

    def _edit(self, spec: str) -> None:
        self.board.choose(self.entry)
        self.board.edit(self.entry, spec)

    def _form_edited(self) -> None:
        self._from_form = True
        self._edit(self._spec_of(self._forms))
        self._from_form = False

    def _take_out(self, form: StepForm) -> None:
        self._edit(self._spec_of([other for other in self._forms if other is not form]))

    def _offer_steps(self) -> None:
        menu = passing_menu(self)
        list_strategies(menu, self.board, lambda name: self._edit(f"{self._spec_of(self._forms)}+{name}".lstrip("+")))
        menu.popup(below(self._then))

    def _toggle(self) -> None:
        self._folded = not self._folded
        self._apply_fold()

    def _apply_fold(self) -> None:
        hidden = sum(form.fold(self._folded) for form in self._forms)
        self._fold.setText(f"{hidden} more" if self._folded else "Fewer")
        self._fold.setVisible(bool(hidden))
