"""The window's rows of the benchmark.

Each scene runs in a process of its own, started as `turnscope FILE` is, with real workers. It paints offscreen unless
QT_QPA_PLATFORM says otherwise. `python window.py SCENE FILE` prints one scene's figures, in seconds, both by the wall
clock and as CPU time of the window's thread. Qt is imported late, since each worker imports this file.
"""

import json
import os
import random
import statistics
import sys
import time
from collections import defaultdict

MOVES = 400
SIZE = "1500x940"
PATIENCE = 600
QUIET_SECONDS = 0.5
"""With no job for this long, the window has finished."""


class Stage:
    """Plays a scene in the window's event loop. A scene is a generator that yields what it waits for."""

    def __init__(self, app, scene):
        from PySide6.QtCore import Qt, QTimer

        self.app, self.figures, self.phase = app, defaultdict(list), ""
        self._scene, self._until, self._beat_at = scene(self), lambda: True, self.now()
        self._deadline = time.monotonic() + PATIENCE
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    @property
    def window(self):
        return next(widget for widget in self.app.topLevelWidgets() if hasattr(widget, "documents"))

    def now(self):
        return time.monotonic(), time.thread_time()

    def note(self, name, since):
        self.figures[name].append([after - before for before, after in zip(since, self.now(), strict=True)])

    def time_moves(self, move, place):
        """Time each `move()` until all is painted. One that leaves `place()` as it was is not counted."""
        for _ in range(MOVES):
            yield lambda: True
            before = place()
            since = self.now()
            move()
            self.paint()
            if place() != before:
                self.note(move.__name__, since)

    def paint(self):
        """Lay out and paint all that is due."""
        self.app.sendPostedEvents()
        self.app.sendPostedEvents()

    def idle(self, seconds=QUIET_SECONDS):
        """A condition: the recording has been read, and for this long no job has run."""
        window = self.window
        busy_at = time.monotonic()

        def rested():
            nonlocal busy_at
            if window.workers.busy or not window.document.complete:
                busy_at = time.monotonic()
            return time.monotonic() - busy_at > seconds

        return rested

    def _beat(self):
        if self.phase:
            self.note(self.phase, self._beat_at)
        self._beat_at = self.now()
        try:
            assert time.monotonic() < self._deadline, f"Still waiting in {self.phase!r}"
            if self._until():
                self._until = next(self._scene)
        except StopIteration:
            self._timer.stop()
            self.app.exit()
        except Exception as error:
            sys.__excepthook__(type(error), error, error.__traceback__)
            os._exit(1)


def process_start():
    """When `measured` started this process, as `Stage.now` would give it."""
    return float(os.environ.get("STARTED", time.monotonic())), 0


def note_first_paints(stage, name_of):
    """Note how long after the start each `name_of(widget)` is first painted. Returns the event filter that does so."""
    from PySide6.QtCore import QEvent, QObject

    started = process_start()

    class Paints(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint and name_of(watched) not in stage.figures:
                stage.note(name_of(watched), started)
            return False

    paints = Paints()
    stage.app.installEventFilter(paints)
    return paints


def opening(stage):
    def name_of(widget):
        anchor = getattr(widget.parent(), "anchor", None)
        return "rows" if anchor and anchor.count else "paint"

    paints = note_first_paints(stage, name_of)
    yield lambda: "paint" in stage.figures
    stage.phase = "loading"
    yield lambda: "rows" in stage.figures
    stage.app.removeEventFilter(paints)
    yield stage.idle()


def overview(stage):
    """From the start of the process to Overview's first paint, and to the end of its last job."""
    started = process_start()
    paints = note_first_paints(
        stage, lambda widget: "overview" if type(widget).__name__ == "OverviewScreen" else "paint"
    )
    yield lambda: "paint" in stage.figures
    stage.phase = "gap"
    yield lambda: "overview" in stage.figures
    stage.app.removeEventFilter(paints)
    yield stage.idle(QUIET_SECONDS)
    stage.note("complete", started)
    stage.figures["complete"][0][0] -= QUIET_SECONDS


def moving(stage):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    yield stage.idle()
    window, choose = stage.window, random.Random(0)
    document, chart = window.document, window.page.budget.chart
    document.go(call=document.recorded.calls // 2)

    def step():
        QTest.keyClick(window.page.transcript, Qt.Key.Key_Right)

    def seek():
        x = choose.uniform(chart.plot.left(), chart.plot.right())
        QTest.mouseClick(chart, Qt.MouseButton.LeftButton, pos=QPoint(round(x), chart.height() // 2))

    for move in (step, seek):
        yield from stage.time_moves(move, place=lambda: document.cursor)


def reading(stage):
    """Pages of Read that have not been laid out before, as far as the recording has any."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    yield stage.idle()
    view = stage.window.page.transcript
    bar = view.verticalScrollBar()
    choose = random.Random(0)

    def page():
        if view.anchor.at_end:
            view.rows.forget()
            view.scroll_to(0)
        else:
            QTest.keyClick(view, Qt.Key.Key_PageDown)

    def jump():
        view.rows.forget()  # A short recording would otherwise be all in the cache.
        bar.setSliderPosition(choose.randint(0, bar.maximum()))
        bar.triggerAction(bar.SliderAction.SliderMove)

    for move in (page, jump):
        yield from stage.time_moves(move, place=lambda: (view.anchor.row, view.anchor.offset))


def working(stage):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QLineEdit, QTableView

    yield stage.idle()
    document = stage.window.document
    document.go(call=document.recorded.calls // 2)
    yield stage.idle()
    stage.phase = "simulating"
    for spec in ("window(blocks=30)", "actx", "mask"):
        document.go(spec=spec)
        yield stage.idle()
        assert document.timeline.simulated
    stage.phase = "searching"
    for text in ("checkpoint", "the", "no such text"):
        box = stage.window.top_bar.findChild(QLineEdit)
        box.clear()
        QTest.keyClicks(box, text)
        yield stage.idle()
        assert bool(stage.window.page.debugger.findChild(QTableView).model().rowCount()) == (text != "no such text")
    stage.phase = "comparing"
    QTest.mouseClick(stage.window.top_bar.views.buttons["compare"], Qt.MouseButton.LeftButton)
    yield stage.idle()
    assert all(entry.run.scores for entry in stage.window.page.board.entries)


def tweaking(stage):
    """From a key press in a card to the painted result, for each default card."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QLineEdit

    yield stage.idle()
    screen = stage.window.show_view("compare")
    yield stage.idle()
    for entry in screen.board.entries[1:]:
        field = screen.sidebar.cards[entry].findChildren(QLineEdit)[-1 if entry.spec.startswith("window") else 1]
        for _ in range(20):
            before, since = entry.result, stage.now()
            QTest.keyClick(field, Qt.Key.Key_Up)
            yield lambda entry=entry, before=before: entry.result is not before
            stage.paint()
            stage.note(entry.spec.partition("(")[0], since)
            assert entry.run.scores
            yield stage.idle(0.1)


def long_line(stage):
    from turnscope_viewer.widgets.code import CodeView

    yield stage.idle()
    document, inspector = stage.window.document, stage.window.page.inspector
    block = max(document.log.blocks, key=lambda block: block.chars)
    stage.phase = "long line"
    document.go(call=block.call, block=block.id)
    yield stage.idle(3)
    assert any(len(view.text()) >= 5_000_000 for view in inspector.text.findChildren(CodeView))


SCENES = {scene.__name__: scene for scene in (opening, overview, moving, reading, working, tweaking, long_line)}
FIRST_VIEWS = {"overview": "overview", "reading": "read"}
"""The other scenes begin in Replay."""


def play(scene, path):
    from turnscope_viewer.app import launch
    from turnscope_viewer.cli import main

    application, stages = launch.application, []

    def staged(**options):
        app = application(**options)
        stages.append(Stage(app, SCENES[scene]))
        return app

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    launch.application = staged
    view = FIRST_VIEWS.get(scene, "replay")
    sys.argv[1:] = [path, "--view", view, "--call", "1", "--strategy", "recorded", "--size", SIZE]
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    return stages[0].figures


def measured(scene, path):
    """Milliseconds by the wall clock, sorted, under each name."""
    from measure import run

    os.environ["STARTED"] = str(time.monotonic())
    figures = json.loads(run(sys.executable, __file__, scene, path).output)
    return {name: sorted(wall * 1000 for wall, _ in values) for name, values in figures.items()}


def first_megabyte(path):
    start = path.with_name(f"{path.stem}-start.jsonl")
    with path.open("rb") as file:
        start.write_bytes(b"".join(file.readlines(1_000_000)))
    return start


def median_and_99th(times):
    return f"{statistics.median(times):.1f} ms; {times[len(times) * 99 // 100]:.0f} ms"


def median_seconds(runs, name):
    return statistics.median(figures[name][0] for figures in runs) / 1000


def rows(folder):
    import inputs
    from measure import empty_index, json_loop

    os.environ["QT_LOGGING_RULES"] = "default.warning=false"
    measured("opening", inputs.long_line(folder))
    cc, starts = inputs.scaled(folder, "cc", 100), []
    for _ in range(3):
        empty_index()
        starts.append(measured("opening", cc))
    figures = f"{median_seconds(starts, 'paint'):.2f} s; {median_seconds(starts, 'rows'):.2f} s"
    yield "First paint; first rows of CC, empty index", "1 s; 1.5 s", figures
    overviews = [measured("overview", cc) for _ in range(3)]
    yield "Overview's first paint on CC, index warm", "1 s", f"{median_seconds(overviews, 'overview'):.2f} s"
    seconds = median_seconds(overviews, "complete")
    figures = f"{seconds / json_loop(cc):.1f} J ({seconds:.1f} s)"
    yield "Overview complete on CC, index warm, by the wall clock", "5 J", figures
    for name, times in measured("moving", cc).items():
        yield f"A {name} on CC, painted: median; 99th percentile", "16 ms; 50 ms", median_and_99th(times)
    for size, path in (("CC", cc), ("1 MB of it", first_megabyte(cc))):
        for name, times in measured("reading", path).items():
            yield (
                f"A {name} of Read on {size}, painted: median; 99th percentile",
                "16 ms; 50 ms",
                median_and_99th(times),
            )
    gaps = {"loading CC": max(start["loading"][-1] for start in starts)}
    gaps["opening Overview on CC"] = max(figures["gap"][-1] for figures in overviews)
    gaps |= {f"{name} on CC": times[-1] for name, times in measured("working", cc).items()}
    gaps["showing a 5 MB single-line result"] = measured("long_line", inputs.long_line(folder))["long line"][-1]
    for name, gap in gaps.items():
        yield f"Longest event-loop gap while {name}", "100 ms", f"{gap:.0f} ms"
    changes = measured("tweaking", inputs.REAL_500_CALLS)
    figures = "; ".join(f"`{name}` {statistics.median(times):.0f} ms" for name, times in changes.items())
    yield "A parameter change on a real 471-call recording, repainted: median", "200 ms", figures


if __name__ == "__main__":
    print(json.dumps(play(*sys.argv[1:])))
