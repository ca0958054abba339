"""Bringing in a new screen without freezing the window."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from turnscope_viewer.widgets.turns import Step, run_in_turns


class Arrival:
    """Prepares a screen, shows it and paints it, with one step in each turn of the event loop."""

    def __init__(self, window: QWidget, show: Step) -> None:
        self._window = window
        self._show = show
        self.under_way = False
        self.will_show = False
        """Whether the call of `show` is still to come."""

    def start(self, preparations: Iterable[Step]) -> None:
        self.under_way = True
        self.will_show = True
        run_in_turns(self._window, [*preparations, self._show_unpainted, self._paint])

    def _show_unpainted(self) -> None:
        self.will_show = False
        self._window.setUpdatesEnabled(False)
        self._show()

    def _paint(self) -> None:
        self.under_way = False
        self._window.setUpdatesEnabled(True)
