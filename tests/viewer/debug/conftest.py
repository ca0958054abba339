import pytest
from PySide6.QtWidgets import QLineEdit

from support import ui


@pytest.fixture
def find(window):
    """Types in the find box, and returns the story that the window then tells."""

    def type_in_the_box(text):
        ui.press(window, "Ctrl+F")
        ui.type_text(ui.find(window, "Find", QLineEdit), text)
        ui.settle(0.3)
        return ui.find(window, "Story").text()

    return type_in_the_box
