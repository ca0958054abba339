"""The window's screens, and what else plugs into it. Each is imported when it is first needed."""

from importlib import import_module
from typing import Any, NamedTuple


class View(NamedTuple):
    title: str
    screen: str
    """`module:Class` under turnscope_viewer. It is built as `Class(shell, document)`, once for each document."""
    needs_document: bool = True
    """If not, it is built once, as `Class(shell)`."""


VIEWS = {
    "replay": View("Replay", "replay.screen:ReplayScreen"),
    "diff": View("Diff", "diff.screen:DiffScreen"),
    "compare": View("Compare", "compare.screen:CompareScreen"),
    "library": View("Library", "library.screen:LibraryScreen", needs_document=False),
}

DEMO_CALL, DEMO_SPEC, DEMO_BLOCK = 42, "window(blocks=30)", 11
"""Where the demo opens: between its compactions, with both breadcrumbs and full blocks in sight."""

EXTENSIONS = ["debug.findbox:install"]
"""Each `module:name` is called with the window once, after its first paint: to fill the find box's slot, say."""

STRIPS = ["debug.lifeline:LifelineStrip"]
"""Each `module:Class` is built as `Class(document)` and put under every budget chart."""


def load(target: str) -> Any:
    module, name = target.split(":")
    return getattr(import_module(f"turnscope_viewer.{module}"), name)
