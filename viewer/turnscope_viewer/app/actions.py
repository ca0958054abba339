"""Everything that the user can ask of the window. The menus, shortcuts, palette and shortcut sheet come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from turnscope_viewer.app.views import VIEWS, load

if TYPE_CHECKING:
    from turnscope_viewer.app.locator import Unit
    from turnscope_viewer.app.window import MainWindow
    from turnscope_viewer.widgets.theme import Mode

Run = Callable[["MainWindow"], object]
Test = Callable[["MainWindow"], bool]

MENUS = ("File", "Go", "Debug", "Strategies", "View", "Help")


def always(window: "MainWindow") -> bool:
    return True


def has_documents(window: "MainWindow") -> bool:
    return bool(window.documents)


def is_open(window: "MainWindow") -> bool:
    return window.current is not None


def is_ready(window: "MainWindow") -> bool:
    return window.current is not None and window.current.ready


@dataclass(frozen=True)
class Action:
    menu: str
    """One of MENUS. After a slash comes its group: a menu draws a line between groups."""
    title: str
    keys: str
    """Shortcuts in Qt's notation, with " or " between them."""
    run: Run
    enabled: Test = is_ready
    checked: Test | None = None


def on_screen(view: str, method: str) -> Run:
    """Show a screen, and call one of its methods."""
    return lambda window: getattr(window.show_view(view), method)()


def call(target: str) -> Run:
    """Call `module:function` with the window. The module is imported only then."""
    return lambda window: load(target)(window)


def _view(number: int, name: str) -> Action:
    enabled = has_documents if VIEWS[name].needs_document else always
    return Action(
        "View/screens",
        VIEWS[name].title,
        f"Ctrl+{number}",
        lambda w: w.show_view(name),
        enabled,
        lambda w: w.view == name,
    )


def _unit(unit: "Unit", key: str) -> Action:
    return Action(
        "Go/unit",
        f"Step by {unit}",
        key,
        lambda w: w.document.set_unit(unit),
        checked=lambda w: is_ready(w) and w.document.unit == unit,
    )


def _theme(mode: "Mode", title: str) -> Action:
    return Action("View/theme", title, "", lambda w: w.look.set_mode(mode), always, lambda w: w.look.mode == mode)


# fmt: off
ACTIONS = [
    Action("File/open", "Open…", "Ctrl+O", call("app.dialogs:choose_recordings"), always),
    Action("File/open", "Open the demo", "", lambda w: w.open_demo(), always),
    Action("File/open", "Start screen", "Ctrl+T", lambda w: w.show_document(None), always),
    Action("File/library", "Search all recordings", "Ctrl+Shift+F", on_screen("library", "focus_search"), always),
    Action("File/library", "Add a folder to the library…", "", on_screen("library", "add_folder"), always),
    Action("File/recording", "Read again", "F5", lambda w: w.document.loader.start(), is_open),
    Action("File/recording", "Set the limit…", "Ctrl+L", call("app.dialogs:set_limit")),
    Action("File/recording", "Count tokens exactly…", "", call("app.dialogs:offer_tokenizer"), always),
    Action("File/close", "Close recording", "Ctrl+W", lambda w: w.close_document(w.document), is_open),
    Action("File/close", "Quit", "Ctrl+Q", lambda w: w.close(), always),

    Action("Go/step", "Step forward", "Right", lambda w: w.document.step(1)),
    Action("Go/step", "Step back", "Left", lambda w: w.document.step(-1)),
    Action("Go/step", "Ten steps forward", "Shift+Right", lambda w: w.document.step(10)),
    Action("Go/step", "Ten steps back", "Shift+Left", lambda w: w.document.step(-10)),
    Action("Go/step", "Play or pause", "Space", lambda w: w.document.play(not w.document.playing)),
    _unit("turn", "T"), _unit("call", "C"), _unit("event", "E"),
    Action("Go/jump", "Go to the start", "Home", lambda w: w.document.go_to_start()),
    Action("Go/jump", "Go to the end", "End", lambda w: w.document.go_to_end()),
    Action("Go/jump", "Go to call…", "Ctrl+G", call("app.dialogs:go_to_call")),
    Action("Go/jump", "Next compaction", "]", lambda w: w.document.go_to_compaction(1)),
    Action("Go/jump", "Previous compaction", "[", lambda w: w.document.go_to_compaction(-1)),
    Action("Go/jump", "Next error", "F8", lambda w: w.document.go_to_error(1)),
    Action("Go/jump", "Previous error", "Shift+F8", lambda w: w.document.go_to_error(-1)),
    Action("Go/history", "Back", "Alt+Left", lambda w: w.go_back(),
           lambda w: is_open(w) and bool(w.document.history.behind or w.document.parent_document)),
    Action("Go/history", "Forward", "Alt+Right", lambda w: w.document.travel(1),
           lambda w: is_ready(w) and bool(w.document.history.ahead)),
    Action("Go/history", "Back to the parent agent", "Alt+Up", lambda w: w.close_document(w.document),
           lambda w: is_open(w) and w.document.parent_document is not None),
    Action("Go/recordings", "Next recording", "Ctrl+PgDown or Ctrl+Tab", lambda w: w.cycle(1), has_documents),
    Action("Go/recordings", "Previous recording", "Ctrl+PgUp", lambda w: w.cycle(-1), has_documents),

    Action("Strategies/compare", "Add a strategy…", "A", on_screen("compare", "add_strategy")),
    Action("Strategies/compare", "Compare with another recording…", "", on_screen("compare", "add_recording")),
    Action("Strategies/compare", "Tune…", "", on_screen("compare", "tune")),
    Action("Strategies/compare", "Export the comparison…", "", on_screen("compare", "export_report")),
    Action("Strategies/here", "Compact here", "", call("compare.here:compact_here")),
    Action("Strategies/here", "Switch mode here…", "", call("compare.here:switch_mode_here")),

    *(_view(number, name) for number, name in enumerate(VIEWS, 1)),
    Action("View/panels", "Problems", "Ctrl+Shift+M", lambda w: w.problems.toggle(),
           checked=lambda w: w.problems.wanted),
    Action("View/panels", "What fills the window", "W", on_screen("replay", "show_breakdown")),
    Action("View/panels", "Choose a timeline", "S", on_screen("replay", "choose_timeline")),
    Action("View/chart", "Zoom the chart in", "+ or =", lambda w: w.document.axis.zoom(2)),
    Action("View/chart", "Zoom the chart out", "-", lambda w: w.document.axis.zoom(0.5)),
    Action("View/chart", "Show all calls", "0", lambda w: w.document.axis.reset()),
    Action("View/text", "Larger text", "Ctrl++ or Ctrl+=", lambda w: w.look.zoom(1), always),
    Action("View/text", "Smaller text", "Ctrl+-", lambda w: w.look.zoom(-1), always),
    Action("View/text", "Normal text size", "Ctrl+0", lambda w: w.look.zoom(0), always),
    _theme("system", "Theme of the system"), _theme("light", "Light theme"), _theme("dark", "Dark theme"),

    Action("Help", "Command palette…", "Ctrl+K or Ctrl+Shift+P", call("app.palette:show_palette"), always),
    Action("Help", "Keyboard shortcuts", "F1 or ?", call("app.palette:show_shortcuts"), always),
    Action("Help", "About Turnscope", "", call("app.dialogs:about"), always),
]
# fmt: on
