"""opencode: both its databases, its older tree of JSON files, and both its exports."""

from collections.abc import Collection
from pathlib import Path

from turnscope.profiles.agent import Agent, UsualFolder, from_environment
from turnscope.tools.kinds import Edits, Reads, Runs, Tool, Writes

_PATH = ("filePath", "path")


def is_storage_tree(names: Collection[str]) -> bool:
    return all(name in names for name in ("session", "message", "part"))


def _folders() -> list[UsualFolder]:
    """It uses this place on every system."""
    data = from_environment("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode"
    return [UsualFolder("opencode", (data / from_environment("OPENCODE_DB", Path("opencode.db"))).parent)]


AGENT = Agent(
    title="opencode",
    format="opencode",
    readers=("reader:ExportReader", "reader:DatabaseReader", "reader:TreeReader"),
    folders=_folders,
    suffixes=(".db",),
    is_recording_folder=is_storage_tree,
    tools={
        "read": Reads(_PATH, first="offset", count="limit"),
        "edit": Edits(_PATH, "oldString", "newString"),
        "multiedit": Edits(_PATH, "oldString", "newString"),
        "write": Writes(_PATH),
        "bash": Runs("command", "workdir"),
        "shell": Runs("command", "workdir"),
        "patch": Runs("patchText"),
        "apply_patch": Runs("patchText"),
        "list": Tool("search", "path"),
        "task": Tool("spawn", "description"),
        "subagent": Tool("spawn", "description"),
    },
    strategies=("policy:Opencode1", "policy:Opencode2", "prune:Prune"),
)
