"""The window's screens, and what else plugs into it. Each is imported when it is first needed."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple


class View(NamedTuple):
    title: str
    screen: str
    """`module:Class` under turnscope_viewer. It is built as `Class(shell, document)`, once for each document."""
    needs_document: bool = True
    """If not, it is built once, as `Class(shell)`."""
    parts: str = ""
    """Modules that it needs, to be imported before it in steps that are each too short to be felt."""

    @property
    def imports(self) -> list[Callable[[], object]]:
        modules = [*self.parts.split(), f".{self.screen.partition(':')[0]}"]
        return [partial(import_module, module, "turnscope_viewer") for module in modules]


_REPLAY_PARTS = """
numpy.ma markdown_it pygments.lexer .replay.cards .replay.transcript .replay.context pydantic_core .replay.inspector
"""
_COMPARE_PARTS = """
pydantic.fields turnscope.events.base turnscope.events.turn turnscope.strategies.spec turnscope.loading.follow
turnscope.strategies.actx.truncate turnscope.strategies.actx.summarize turnscope.strategies.actx.manager
turnscope.strategies.axon.pruning turnscope.strategies.digest turnscope.strategies.ax.distill
turnscope.strategies.ax.tombstone turnscope.strategies.dedupe turnscope.strategies.hindsight
turnscope.analysis.compare .compare.cards
"""
VIEWS = {
    "replay": View("Replay", "replay.screen:ReplayScreen", parts=_REPLAY_PARTS),
    "diff": View("Diff", "diff.screen:DiffScreen"),
    "compare": View("Compare", "compare.screen:CompareScreen", parts=_COMPARE_PARTS),
    "library": View("Library", "library.screen:LibraryScreen", needs_document=False, parts="turnscope.library.search"),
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
