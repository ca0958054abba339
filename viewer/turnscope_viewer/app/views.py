"""The window's screens, and what else plugs into it. Each is imported when it is first needed."""

from collections.abc import Callable
from typing import NamedTuple

from turnscope.profiles.registry import strategy_modules
from turnscope_viewer.widgets.lazy_import import import_steps


class View(NamedTuple):
    title: str
    screen: str
    """`module:Class` under turnscope_viewer. It is built as `Class(shell, document)`, once for each document."""
    needs_document: bool = True
    """If not, it is built once, as `Class(shell)`."""
    slow_imports: tuple[str, ...] = ()
    """Modules to import one at a time before the screen's own, so that no single step freezes the window."""
    slow_panes: tuple[str, ...] = ()
    """Panes, as `module:Class`, to build one at a time before the screen. It takes them from `document.shared`."""
    needs_strategies: bool = False
    steps: bool = True
    """Whether it shows one call at a time, and so needs the buttons for stepping."""

    @property
    def imports(self) -> list[Callable[[], object]]:
        """A function for each module to import, with the screen's own last."""
        modules = list(self.slow_imports)
        if self.needs_strategies:
            modules += strategy_modules()
        screen_module, _, _class_name = self.screen.partition(":")
        return import_steps(*modules, f".{screen_module}")


_OVERVIEW_IMPORTS = ("numpy.ma", "turnscope.analysis.findings", "turnscope.analysis.overview", ".widgets.budget")
_READ_IMPORTS = ("numpy.ma", "markdown_it", "pygments.lexer", ".panes.transcript.row_cards", ".panes.transcript.view")
_REPLAY_IMPORTS = (
    "numpy.ma",
    "markdown_it",
    "pygments.lexer",
    ".panes.transcript.row_cards",
    ".panes.transcript.view",
    ".panes.context.pane",
    "pydantic_core",
    ".panes.inspector.pane",
)
_REPLAY_PANES = ("panes.context.pane:ContextPane", "panes.inspector.pane:Inspector")
_DIFF_IMPORTS = (
    "turnscope.analysis.instructions.matching",
    "turnscope.analysis.losses",
    "pydantic.types",
    "pydantic.fields",
    "turnscope.simulation.registry",
    "turnscope.analysis.cost",
)
_COMPARE_IMPORTS = (
    "pydantic.types",
    "pydantic.fields",
    "turnscope.analysis.instructions.matching",
    "turnscope.events.base",
    "turnscope.events.turn",
    "turnscope.simulation.spec",
    "turnscope.following",
    "turnscope.analysis.compare",
    ".screens.compare.cards",
)
VIEWS = {
    "overview": View("Overview", "screens.overview.screen:OverviewScreen", slow_imports=_OVERVIEW_IMPORTS, steps=False),
    "read": View("Read", "screens.read.screen:ReadScreen", slow_imports=_READ_IMPORTS, steps=False),
    "replay": View("Replay", "screens.replay:ReplayScreen", slow_imports=_REPLAY_IMPORTS, slow_panes=_REPLAY_PANES),
    "diff": View("Diff", "screens.diff.screen:DiffScreen", slow_imports=_DIFF_IMPORTS),
    "compare": View(
        "Compare", "screens.compare.screen:CompareScreen", slow_imports=_COMPARE_IMPORTS, needs_strategies=True
    ),
    "library": View(
        "Library",
        "screens.library.screen:LibraryScreen",
        needs_document=False,
        slow_imports=("turnscope.library.search",),
    ),
}

# Where the demo opens: between its compactions, with both breadcrumbs and full blocks in sight.
DEMO_CALL = 42
DEMO_BLOCK = 11
DEMO_SPEC = "window(blocks=30)"

EXTENSIONS = ["app.findbox:install", "app.share_button:install"]
"""Functions, as `module:name`, that add to the window. Each is called with it once, after its first paint."""
