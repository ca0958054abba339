"""Slow work that has to be done in the window's thread, cut into steps so that the window answers between them."""

from collections import deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QTimer

Step = Callable[[], object]


def run_in_turns(owner: QObject, steps: Iterable[Step]) -> None:
    """Run one step in each turn of the event loop, for as long as `owner` lives. A step that fails stops no other."""
    waiting = deque(steps)

    def take_step() -> None:
        try:
            waiting.popleft()()
        finally:
            if waiting:
                QTimer.singleShot(1, owner, take_step)

    QTimer.singleShot(1, owner, take_step)
