"""The main window: the open documents, and which screen of which one is shown."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QWidget

from turnscope.errors import StaleIndexError
from turnscope.jobs import Runner
from turnscope.loading.input_file import is_recording_folder
from turnscope.model.origin import Origin
from turnscope.simulation.setup import Setup
from turnscope.text import first_line
from turnscope_assets import DEMO
from turnscope_viewer.app.arrival import Arrival
from turnscope_viewer.app.menus import Menus, belongs_to_control, shown_keys
from turnscope_viewer.app.screen_stack import ScreenStack
from turnscope_viewer.app.status import ProblemsPanel, StatusBar
from turnscope_viewer.app.topbar import DocumentTabs, TopBar
from turnscope_viewer.app.views import DEMO_BLOCK, DEMO_CALL, DEMO_SPEC, EXTENSIONS, VIEWS
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.settings import Look, Settings
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.workers import Jobs, Workers
from turnscope_viewer.widgets.icons import app_icon
from turnscope_viewer.widgets.lazy_import import import_object
from turnscope_viewer.widgets.overrides import guard_overrides
from turnscope_viewer.widgets.panel import GAP, column, splitter


def _show_error(window: QWidget, error: BaseException) -> None:
    import_object("app.errors:show_error")(window, error)


class MainWindow(Shell):
    document_changed = Signal()
    """Emitted when `current` changes, and when it becomes ready."""

    problems: ProblemsPanel

    def __init__(self, runner: Runner, settings: Settings, *, follow: bool = True) -> None:
        guard_overrides()
        super().__init__()
        self.settings = settings
        self.look = Look(settings)
        self.workers = Workers(runner, self)
        self.jobs = Jobs(self.workers, self)
        self.jobs.failed.connect(self.report)
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.setup = Setup()
        """What a recording is opened with, unless `open` is given another."""
        self.on_error: Callable[[BaseException], object] = partial(_show_error, self)
        self.started = False
        self._follow = follow and not runner.inline
        self._standalone_view = ""
        """The view that is shown, if it is one that needs no document."""
        self._announced: tuple[Document | None, bool] = (None, False)
        self.arrival = Arrival(self, show=self.refresh)
        self._lay_out()
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.resize(1440, 900)
        self.restoreGeometry(settings.get_state("geometry"))
        self.refresh()

    @property
    def view(self) -> str:
        return self._standalone_view or (self.current.cursor.view if self.current else "")

    @property
    def page(self) -> QWidget:
        return self._stack.currentWidget() or self.start_screen

    def open(
        self,
        path: str | os.PathLike[str],
        *,
        session: str | None = None,
        format: str | None = None,
        options: Mapping[str, Any] | None = None,
        setup: Setup | None = None,
        remember: bool = True,
    ) -> Document:
        origin = Origin.of(path, session=session, format=format, options=options)
        document = self._find(origin)
        if document is None:
            document = self._open_at_saved_place(origin, setup or self.setup)
            if remember:
                document.when_complete(lambda read: self.settings.add_recent(read.origin))
        elif document.loader.error:
            document.loader.start()
        self.show_document(document)
        return document

    def open_demo(self) -> Document:
        document = self.open(DEMO, remember=False)
        document.go(call=DEMO_CALL, block=DEMO_BLOCK, spec=DEMO_SPEC, view="replay")
        return document

    def show_document(self, document: Document | None) -> None:
        if self.current and self.current is not document and self.current.playing:
            self.current.play(False)
        self.current = document
        self._standalone_view = ""
        self.refresh()

    def show_view(self, name: str) -> Any:
        if not VIEWS[name].needs_document:
            self._standalone_view = name
        elif self.documents:
            self.current = self.current or self.documents[-1]
            self._standalone_view = ""
            self.current.go(view=name)
        self.refresh()
        return self.page

    def turn_to(self, name: str) -> None:
        if self.current and not self._standalone_view and VIEWS[name].needs_document:
            self.current.go(view=name)
        else:
            self.show_view(name)

    def close_document(self, document: Document) -> None:
        for child in [other for other in self.documents if other.parent_document is document]:
            self.close_document(child)
        self._save_place(document)
        index = self.documents.index(document)
        self.documents.remove(document)
        if self.current is document:
            neighbour = self.documents[max(index - 1, 0)] if self.documents else None
            self.current = document.parent_document or neighbour
        document.close()
        self.refresh()
        self._stack.remove_screens_of(document)
        document.deleteLater()

    def cycle(self, by: int) -> None:
        index = self.documents.index(self.current) + by if self.current else 0
        self.show_document(self.documents[index % len(self.documents)])

    def go_back(self) -> None:
        if self._standalone_view:
            self.show_document(self.current)
        elif self.document.history.behind:
            self.document.travel(-1)
        elif self.document.parent_document:
            self.close_document(self.document)

    @property
    def problems_shown(self) -> bool:
        return self.problems.wanted

    def toggle_problems(self) -> None:
        self.problems.toggle()

    def run_command(self, title: str) -> None:
        self.menus.trigger(self.menus.find(title))

    def command_keys(self, title: str) -> str:
        return shown_keys(self.menus.find(title))

    def say(self, text: str) -> None:
        self.status.say(text)

    def report(self, error: BaseException) -> None:
        """Show an error. If it is only that the index has gone, rebuild the index instead."""
        ready_documents = [document for document in self.documents if document.ready]
        if isinstance(error, StaleIndexError) and ready_documents:
            for document in ready_documents:
                document.loader.recover()
            self.say("The index was cleared or damaged, and is being rebuilt")
        else:
            self.on_error(error)

    def refresh(self) -> None:
        document = self.current
        self._stack.show_screen(self._current_screen())
        self.setWindowTitle(f"{first_line(document.title)} – Turnscope" if document else "Turnscope")
        for part in (self.menus, self.top_bar, self.tabs, self.status, self.problems):
            part.refresh()
        state = (document, bool(document and document.ready))
        if state != self._announced:
            self._announced = state
            self.document_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.started:
            QTimer.singleShot(0, self, self.start)

    def start(self) -> None:
        """Install the extensions. This waits until after the first paint, so as not to delay it."""
        if not self.started:
            self.started = True
            for extension in EXTENSIONS:
                import_object(extension)(self)

    def event(self, event: QEvent) -> bool:
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if is_shortcut and belongs_to_control(cast(QKeyEvent, event), self.focusWidget()):
            event.accept()
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.run_command("Back")
        elif event.button() == Qt.MouseButton.ForwardButton:
            self.run_command("Forward")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open_file_or_folder(Path(url.toLocalFile()))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def open_file_or_folder(self, path: Path) -> None:
        """A folder that is not one recording is shown in the library."""
        if path.is_dir() and not is_recording_folder(path):
            self.show_view("library").show_folder(path)
        else:
            self.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._stack.save_layout()
        self.settings.set_state("geometry", self.saveGeometry())
        kept = [document for document in self.documents if document.ready and not document.parent_document]
        kept.sort(key=lambda document: document is self.current)  # the last one is shown after a restart
        self.settings.set_left_open(document.origin for document in kept)
        for document in self.documents:
            self._save_place(document)
            document.close()
        self.settings.sync()
        self.workers.close()
        event.accept()

    def reopen(self) -> None:
        """Open what was open when the window was last closed."""
        for origin in self.settings.left_open():
            if os.path.exists(origin.path):
                self.open(origin.path, session=origin.session, remember=False)

    def _lay_out(self) -> None:
        self.menus = Menus(self)
        self.top_bar = TopBar(self)
        self.tabs = DocumentTabs(self)
        self.status = StatusBar(self)
        self.problems = ProblemsPanel(self)
        self._stack = ScreenStack(self)
        self.start_screen = self._stack.start_screen
        body = column(splitter("window", (self._stack, 4), (self.problems, 1), vertical=True), margin=GAP)
        layout = column(self.top_bar, self.tabs, spacing=0)
        layout.addLayout(body, 1)
        central = QWidget()
        central.setLayout(layout)
        self.setCentralWidget(central)
        self.setStatusBar(self.status)

    @property
    def _viewed_document(self) -> Document | None:
        """The current document, or None while a view that needs none is shown."""
        return None if self._standalone_view else self.current

    def _follow_document(self) -> None:
        """Refresh. A new screen is imported, built, added and shown in separate turns of the event loop."""
        document = self._viewed_document
        needs_new_screen = document and document.ready and not self._stack.has_screen(document, self.view)
        if needs_new_screen and not self.arrival.under_way and not self.jobs.inline:
            view = VIEWS[self.view]
            self.arrival.start(
                preparations=[
                    *view.imports,
                    *(partial(self._build_pane, pane) for pane in view.slow_panes),
                    self._current_screen,
                    lambda: self._stack.add_screen(self._current_screen()),
                ]
            )
        elif not self.arrival.will_show:
            self.refresh()

    def _build_pane(self, pane: str) -> None:
        if self.current and self.current.ready:
            self.current.shared(import_object(pane))

    def _current_screen(self) -> QWidget:
        return self._stack.screen_for(self._viewed_document, self.view)

    def _find(self, origin: Origin) -> Document | None:
        return next((document for document in self.documents if document.shows(origin)), None)

    def _open_at_saved_place(self, origin: Origin, setup: Setup) -> Document:
        """Open a document with the cursor and the limit that it had when it was last closed."""
        place, saved_limit = self.settings.place(origin) or (None, 0)
        if saved_limit > setup.reserve and not setup.limit:
            setup = replace(setup, limit=saved_limit)
        document = self._add(Document(origin, self.workers, setup, follow=self._follow))
        if place:
            view = place.view if place.view in VIEWS and VIEWS[place.view].needs_document else None
            document.go(event=place.event, block=place.block, spec=place.spec, view=view)
        else:
            document.go(view="overview")
            document.when_complete(self._return_to_place)
        return document

    def _return_to_place(self, document: Document) -> None:
        """Look for a saved place again, now that reading the file has shown which of its sessions was opened."""
        saved = self.settings.place(document.origin)
        cursor = document.cursor
        has_moved = cursor.call != 1 or cursor.block or cursor.spec
        if saved and not has_moved:
            place, _limit = saved
            document.go(event=place.event, block=place.block, spec=place.spec, remember=False)

    def _add(self, document: Document) -> Document:
        self.documents.append(document)
        document.session_changed.connect(lambda: self._use_session_title(document))
        document.state_changed.connect(self._follow_document)
        document.said.connect(self.say)
        document.jobs.failed.connect(self.report)
        document.subagent_requested.connect(lambda row: self._open_subagent(document, row))
        return document

    def _use_session_title(self, document: Document) -> None:
        """A file's name is often a UUID, so a tab carries the session's title. A subagent's names its task."""
        if document.log.info.title and not document.origin.subagent:
            document.title = first_line(document.log.info.title, 120)

    def _open_subagent(self, parent: Document, row: int) -> None:
        origin = replace(parent.origin, subagent=(*parent.origin.subagent, row))
        child = self._find(origin)
        if child is None:
            block = parent.log.outline.rows[row].block
            title = f"Subagent: {first_line(parent.log.block(block).preview, 60)}" if block else "Subagent"
            child = self._add(Document(origin, self.workers, parent.setup, follow=self._follow, title=title))
            child.parent_document = parent
        self.show_document(child)

    def _save_place(self, document: Document) -> None:
        if document.complete and not document.parent_document:
            self.settings.set_place(document.origin, document.cursor, document.setup.limit or 0)
