"""`Agent`: all that the rest of Turnscope knows about one agent.

Each folder under `agents/` defines one as `AGENT` in its `__init__.py`. That module must be quick to import, since
every command loads all of them. So readers and strategies are named here as `module:Class`, and imported when needed.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from turnscope.tools.kinds import Tool

# The values of an agent's `specificity`.
GENERIC = 0
OWN_FORMAT = 1
LOOKALIKE = 2
"""A lookalike's records also pass another reader's test, as Qwen Code's pass Claude Code's."""


class UsualFolder(NamedTuple):
    """A place where an agent keeps its recordings, which the library offers."""

    title: str
    path: Path


class ReaderOption(NamedTuple):
    """A whole number that the user can pass to a reader. On the command line `axon_window` is `--axon-window`."""

    name: str
    help: str


def from_environment(variable: str, default: Path) -> Path:
    """The path in an environment variable, or the default where it is unset or empty."""
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)) if value else default


def own_folder(recording: Path) -> Path:
    """The folder that a recording is, or is in."""
    return recording if recording.is_dir() else recording.parent


@dataclass(frozen=True, eq=False)
class Agent:
    title: str = ""
    """The display name. Its reader gives the same one to `Emitter`, so a converted recording keeps its agent."""
    format: str = ""
    """The `name` of its readers."""
    readers: tuple[str, ...] = ()
    specificity: int = OWN_FORMAT
    """Where several readers recognise a file, that of the most specific agent wins."""
    options: tuple[ReaderOption, ...] = ()

    folders: Callable[[], list[UsualFolder]] = list
    suffixes: tuple[str, ...] = ()
    """Endings of its files that the library should look at, besides those of JSON."""
    is_recording_folder: Callable[[Collection[str]], bool] | None = None
    """Given the names in a folder: whether that folder is one recording."""
    files_with_neighbours: tuple[str, ...] = ()
    """Endings, as glob patterns, of JSON files that its own source reads together with the files beside them."""
    side_file_root: Callable[[Path], Path] = own_folder
    """Given a recording: the folder inside which the files that it names may be opened."""

    tools: Mapping[str, Tool] = field(default_factory=dict)
    """What each of its tools does, by name. Other tools are judged by `tools.common`."""
    failure: re.Pattern[str] | None = None
    """Matches the start of a failed tool's result, for an agent that records no flag for it."""
    strategies: tuple[str, ...] = ()
    is_framework: bool = False
    """Whether its users write the code that calls the model, and so can use any provider's or library's policy."""
    counter: str = ""
    """The module with its own way of estimating tokens, which `--counter` can choose by the agent's `format`."""
    instruction_file: str = "AGENTS.md"
    """Where its user writes rules that outlive a compaction."""


UNKNOWN_AGENT = Agent()
