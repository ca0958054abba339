"""Choosing among the sessions of one file."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit

from turnscope.loading.input_file import display_name
from turnscope.sources.base import SessionEntry
from turnscope.text import plural
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.widgets.panel import column
from turnscope_viewer.widgets.table import Column, RowsModel, Table
from turnscope_viewer.widgets.text import Label


class _SessionRow(NamedTuple):
    number: int
    session: SessionEntry


def _calls(row: _SessionRow) -> str:
    calls = row.session.calls
    return "unknown" if calls is None else f"{calls:,}"


def _started(row: _SessionRow) -> str:
    if row.session.started is not None:
        with suppress(OverflowError, OSError, ValueError):  # A recording may hold any number as a time.
            return f"{datetime.fromtimestamp(row.session.started):%Y-%m-%d %H:%M}"
    return "unknown"


def _searched_text(row: _SessionRow) -> str:
    return f"{row.session.title or ''} {_started(row)} {row.session.id}".casefold()


class SessionChooser(QDialog):
    """Lists the sessions of the current document's file, newest first. The chosen one opens in a tab of its own."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._origin = shell.document.origin
        log = shell.document.log
        self._all_rows = [_SessionRow(number, session) for number, session in enumerate(log.sessions, start=1)]
        self._all_rows.reverse()
        self._model = RowsModel[_SessionRow](
            [
                Column("No.", lambda row: str(row.number), width=50, number=True),
                Column("Title", lambda row: row.session.title or "Untitled"),
                Column("Started", _started, width=140, tone=lambda _: "muted"),
                Column("Calls", _calls, width=80, number=True),
                Column("Id", lambda row: row.session.id, width=200, tone=lambda _: "muted"),
            ],
            self._all_rows,
        )
        self.table = Table("Sessions", self._model, hint="No session has this in its title, date or id.")
        self.table.row_opened.connect(self._open)
        self.filter = QLineEdit(placeholderText="Filter by title, date or id")
        self.filter.setAccessibleName("Filter the sessions")
        self.filter.textChanged.connect(self._apply_filter)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(lambda: self._open(self.table.currentIndex().row()))
        buttons.rejected.connect(self.reject)
        heading = Label(
            f"{display_name(self._origin.path)} holds {plural(len(self._all_rows), 'session')}",
            font="strong",
            elide=True,
        )
        self.setWindowTitle("Choose a session")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setLayout(column(heading, self.filter, self.table, buttons, margin=16))
        self.resize(860, 440)
        ids = [row.session.id for row in self._all_rows]
        self.table.select_row(ids.index(log.session_id) if log.session_id in ids else 0)
        self.table.setFocus()
        self.open()

    def _apply_filter(self, text: str) -> None:
        wanted = text.casefold()
        self._model.set_rows([row for row in self._all_rows if wanted in _searched_text(row)])
        if self._model.rows:
            self.table.select_row(0)

    def _open(self, position: int) -> None:
        if not 0 <= position < len(self._model.rows):
            return
        origin = self._origin
        self.accept()
        session = self._model.rows[position].session.id
        self._shell.open(origin.path, session=session, format=origin.format, options=dict(origin.options))
