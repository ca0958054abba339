"""Stands in for a screen until its line in views.py names it."""

from PySide6.QtWidgets import QWidget

from turnscope_viewer.app.budget import BudgetPanel
from turnscope_viewer.app.document import Document
from turnscope_viewer.widgets.panel import Hint, column, splitter


class Pending(QWidget):
    def __init__(self, shell: QWidget, document: Document | None = None) -> None:
        super().__init__()
        top = BudgetPanel(document) if document else QWidget()
        self.setLayout(column(splitter("pending", (top, 3), (Hint("Not built yet."), 7), vertical=True)))
