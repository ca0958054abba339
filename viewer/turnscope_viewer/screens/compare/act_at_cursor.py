"""Acting at the cursor's call: in Compare on the chosen card, and elsewhere on the timeline in sight."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from turnscope.simulation.spec import Plan, parse
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import RECORDED
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.screens.compare.board import BoardEntry
from turnscope_viewer.screens.compare.screen import CompareScreen

Test = Callable[[Strategy], bool]


def _compacts_on_request(strategy: Strategy) -> bool:
    return strategy.compacts_on_request


def _has_modes(strategy: Strategy) -> bool:
    return bool(strategy.modes)


def compact_here(window: Shell) -> None:
    """Every strategy with a trigger compacts before this call. Asking again takes that back."""
    if not (call := _call(window)):
        return
    document = window.document
    calls = set(document.setup.compact_at_calls) ^ {call}
    document.set_setup(replace(document.setup, compact_at_calls=tuple(sorted(calls))))
    if call not in calls:
        window.say(f"Nothing is forced to compact at call {call:,} any more")
        return
    entry, plan = _target(window, _compacts_on_request)
    spec = plan.spec if _holds(plan, _compacts_on_request) else f"{plan.spec}+summarize"
    if spec != plan.spec:
        _use(window, None, spec)
    elif entry and isinstance(window.page, CompareScreen):
        window.page.board.choose(entry)
    window.say(f"{spec} now compacts before call {call:,}. Choose Compact here again to undo it")


def switch_mode_here(window: Shell) -> None:
    """The pruner takes another mode from this call on."""
    if not (call := _call(window)):
        return
    entry, plan = _target(window, _has_modes)
    if not _holds(plan, _has_modes):
        entry = None
        plan = Plan(plan.on_recorded, (*plan.strategies, *parse("prune").strategies))
    pruner = next(strategy for strategy in plan.strategies if strategy.modes)

    def switch(mode: str) -> None:
        changed = pruner.switched(call, mode)
        strategies = tuple(changed if strategy is pruner else strategy for strategy in plan.strategies)
        _use(window, entry, Plan(plan.on_recorded, strategies).spec)
        window.say(f"The pruner is {mode} from call {call:,} on")

    dialog = QInputDialog(window)
    dialog.setWindowTitle("Switch mode here")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLabelText(f"The mode of {pruner.name} from call {call:,} on:")
    dialog.setComboBoxItems(pruner.modes)
    dialog.setTextValue(pruner.mode_at(call))
    dialog.textValueSelected.connect(switch)
    dialog.open()


def _call(window: Shell) -> int:
    document = window.document
    if not document.log.calls:
        window.say("This recording holds no call")
    return min(document.cursor.call, len(document.log.calls))


def _holds(plan: Plan, test: Test) -> bool:
    return any(test(strategy) for strategy in plan.strategies)


def _target(window: Shell, test: Test) -> tuple[BoardEntry | None, Plan]:
    """The card to act on, and its plan.

    In Compare it is a card with a strategy that passes `test`, the chosen one if possible. If there is none, the plan
    is the chosen card's. On other screens it is that of the timeline in sight.
    """
    page = window.page
    document = window.document
    if not isinstance(page, CompareScreen):
        return None, parse(document.cursor.spec or RECORDED, document.setup.plugins)
    for entry in (page.board.chosen, *page.board.entries):
        if entry.plan and _holds(entry.plan, test):
            return entry, entry.plan
    return None, page.board.chosen.plan or Plan(on_recorded=True, strategies=())


def _use(window: Shell, entry: BoardEntry | None, spec: str) -> None:
    page = window.page
    if not isinstance(page, CompareScreen):
        window.document.go(spec=spec)
    elif entry:
        page.board.edit(entry, spec)
        page.board.choose(entry)
    else:
        page.adopt(spec)
