"""Opening the window, or taking a picture of it. Qt is imported only once it is known to load."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnscope.errors import TurnscopeError
from turnscope.gc_pause import without_collection
from turnscope.jobs import Runner
from turnscope.loading.input_file import display_name, is_recording_folder, regular_file
from turnscope.model.origin import Origin
from turnscope.simulation.setup import Setup
from turnscope_viewer.app.display import application
from turnscope_viewer.app.views import VIEWS

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from turnscope.sources.base import Problem
    from turnscope_viewer.app.window import MainWindow
    from turnscope_viewer.document.document import Document
    from turnscope_viewer.widgets.theme import Mode

PRELOAD = ("turnscope.following", "turnscope.sizing.recorded_timeline")
"""What a worker process imports while it waits for its first job."""
_SCREENSHOT_SIZE = (1500, 940)
_ALLOCATIONS_PER_COLLECTION = 20_000
"""At Python's 700, the collector runs several times in each frame, and finds next to nothing."""


def run(
    files: Sequence[str] = (),
    view: str | None = None,
    call: int | None = None,
    spec: str | None = None,
    *,
    demo: bool = False,
    setup: Setup | None = None,
    session: str | None = None,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
    subagent: Sequence[int] = (),
    screenshot: Path | None = None,
    force: bool = False,
    size: tuple[int, int] | None = None,
    theme: "Mode | None" = None,
    on_problems: Callable[[str, list["Problem"]], object] | None = None,
) -> None:
    """Show the window until it is closed; or with `screenshot`, save it once every job is done.

    Folders among `files` are shown in the library.

    Raises TurnscopeError for bad input, and its subclass NoDisplayError if there is nowhere to show a window.
    """
    folders = [file for file in files if file != "-" and os.path.isdir(file) and not is_recording_folder(file)]
    paths = [regular_file(file) for file in files if file not in folders]
    runner = Runner(inline=screenshot is not None, preload=PRELOAD)
    runner.warm()  # It starts, and reads the recording that will be shown, on another core while this one loads Qt.
    setup = setup or Setup()
    try:
        with without_collection():
            if paths:
                from turnscope_viewer.document.loading_jobs import start_reading

                last_path, _ = paths[-1]
                start_reading(runner, Origin.of(last_path, session=session, format=format, options=options), setup)
            app = application(offscreen=screenshot is not None)

            from turnscope_viewer.app.window import MainWindow
            from turnscope_viewer.document.settings import Settings
            from turnscope_viewer.widgets.theme import theme as palette

            window = MainWindow(runner, Settings(keep=screenshot is None))
    except BaseException:
        runner.close()
        raise
    window.setup = setup
    palette.apply(theme)
    errors: list[BaseException] = []
    if screenshot:
        window.on_error = errors.append
    previous_hook = sys.excepthook
    sys.excepthook = lambda _type, error, _traceback: window.report(error)
    try:
        opened = [window.open_demo()] if demo else []
        if demo and view == "diff" and call is None:
            opened[0].go(call=1, spec="")  # from call 1, Diff moves on to the first compaction
        opened += [
            window.open(path, session=session, format=format, options=options, remember=not is_temporary)
            for path, is_temporary in paths
        ]
        for document in opened:
            _go_to(document, call=call, spec=spec)
            if on_problems:
                document.when_complete(lambda read: on_problems(display_name(read.origin.path), read.log.problems))
        if opened and subagent:
            opened[-1].when_complete(lambda _: _open_subagents(window, subagent, view=view, call=call, spec=spec))
        if not opened:
            window.reopen()
        if folders:
            window.show_view("library").show_folder(*folders)
        if view:
            window.show_view(view)
        if size or screenshot:
            window.resize(*(size or _SCREENSHOT_SIZE))
        window.show()
        if screenshot:
            _save_screenshot(window, screenshot, force=force, call=call, errors=errors)
        else:
            _run_until_closed(app, window)
    finally:
        sys.excepthook = previous_hook
        window.close()


def _go_to(document: "Document", *, call: int | None, spec: str | None) -> None:
    """Go to a call or a strategy. Overview shows neither, so it gives way to Replay."""
    document.go(call=call, spec=spec)
    if document.cursor.view == "overview" and (call is not None or spec):
        document.go(view="replay")


def _run_until_closed(app: "QApplication", window: "MainWindow") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Workers end by themselves when this process does.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    window.workers.runner.warm()  # The first screen asks for several things at once.
    first_imports = VIEWS[window.view].imports if window.view else []
    _import_in_background(window, iter(first_imports), while_busy=True)
    _import_in_background(window, (step for view in VIEWS.values() for step in view.imports), while_busy=False)
    _tidy_cache_soon(window)
    app.exec()


def _tidy_cache_soon(window: "MainWindow") -> None:
    """Drop the indexes of deleted recordings, after a delay that lets the first recording open."""
    from PySide6.QtCore import QTimer

    from turnscope_viewer.document.loading_jobs import forget_deleted

    QTimer.singleShot(3000, window, lambda: window.jobs.run("tidy", forget_deleted))


def _import_in_background(window: "MainWindow", imports: Iterator[Callable[[], object]], *, while_busy: bool) -> None:
    """Import one module in each turn of the event loop. Waits for the first paint, and while a screen is built.

    Unless `while_busy`, it also waits for the jobs, which it would slow down.
    """
    from PySide6.QtCore import QTimer

    is_free = window.started and not window.arrival.under_way and (while_busy or not window.workers.busy)
    if is_free:
        next_import = next(imports, None)
        if next_import is None:
            gc.freeze()  # Modules never become garbage, and looking through them is most of a collection's pause.
            return
        next_import()
    delay_ms = 1 if is_free else 20
    QTimer.singleShot(delay_ms, window, lambda: _import_in_background(window, imports, while_busy=while_busy))


def _open_subagents(
    window: "MainWindow", numbers: Sequence[int], *, view: str | None, call: int | None, spec: str | None
) -> None:
    """Open the current document's subagent with the first number, then that one's with the second, and so on."""
    from turnscope.loading.subagents import subagent_rows

    number, *deeper = numbers
    rows = subagent_rows(window.document.log)
    if number > len(rows):
        window.report(TurnscopeError(f"There is no subagent {number}: the recording has {len(rows)}."))
        return
    window.document.open_subagent(rows[number - 1])
    window.document.go(call=call, spec=spec)
    if view:
        window.show_view(view)
    if deeper:
        window.document.when_complete(lambda _: _open_subagents(window, deeper, view=view, call=call, spec=spec))


def settle(window: "MainWindow", quiet: float = 0.3) -> None:
    """Run the event loop until no job has run for `quiet` seconds, which outlasts a pane's wait for more typing."""
    from PySide6.QtCore import QCoreApplication, QEvent

    window.start()
    last_busy = time.monotonic()
    while True:
        was_busy = window.workers.busy
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if was_busy or window.workers.busy:
            last_busy = time.monotonic()
        elif time.monotonic() - last_busy >= quiet:
            return
        time.sleep(0.002)


def _save_screenshot(
    window: "MainWindow", file: Path, *, force: bool, call: int | None, errors: list[BaseException]
) -> None:
    from PySide6.QtCore import QBuffer

    from turnscope.export.saving import save

    settle(window)
    if errors:
        raise errors[0]
    for document in window.documents:
        if not document.ready:
            raise TurnscopeError(document.loader.error)
    if window.current and call is not None:
        window.current.recorded.at(call)  # refuses a call that the recording lacks
    picture = window.grab()
    if errors:
        raise errors[0]
    buffer = QBuffer()
    if not picture.save(buffer, file.suffix.lstrip(".") or "unknown"):
        raise TurnscopeError(f"{file} cannot be written. Its name must end in .png or .jpg.")
    save(file, [bytes(buffer.data().data())], [document.log for document in window.documents], force=force)
