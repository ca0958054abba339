"""Which files a tool call reads, edits or writes, as far as its name and arguments tell."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from turnscope.context.log import Block, Log

Action = Literal["read", "edit", "write"]


class FileUse(NamedTuple):
    path: str
    """Relative to the recording's working directory if it lies inside. Empty for "the file that is open"."""
    action: Action
    first: int = 1
    last: int | None = None
    """The lines that a read asked for. None is the end of the file."""
    pure: bool = True
    """False where the call did other things too, so that its result holds more than the files it read."""

    def covers(self, other: "FileUse") -> bool:
        """Whether this asked for every line that `other` did."""
        reaches = self.last is None or (other.last is not None and other.last <= self.last)
        return self.path == other.path and self.first <= other.first and reaches


_NAMES: dict[Action, str] = {
    "read": "read readfile view viewfile open openfile notebookread viewimage readtextfile",
    "edit": "edit editfile multiedit notebookedit strreplace replace insert undoedit",
    "write": "write writefile create createfile writetofile",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_EDITORS = frozenset({"strreplaceeditor", "strreplacebasededittool", "fileeditor", "texteditor"})
_SHELLS = frozenset(
    {"bash", "shell", "exec", "execcommand", "shellcommand", "localshell", "terminal", "runshellcommand", "executebash"}
)
_PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "filename", "absolute_path", "file")
_PATCHED = re.compile(r"\*\*\* (Add|Update|Delete) File: ([^\n]+?)(?=\\n|\s*$)", re.MULTILINE)
_SCRIPTED = re.compile(r"""\b(cmd|workdir)"?:\s*("(?:[^"\\]|\\.)*")""")
_WORTH_PARSING = re.compile(r"\b(?:cat|sed|nl|head|tee)\b")
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1(?=\n|\Z)|\Z)""", re.DOTALL)
_SILENCED = re.compile(r"\s2>\s*(?:/dev/null|&1)")
_LINES = re.compile(r"(\d{1,12})(?:,(\d{1,12}|\$))?p")
_COUNT = re.compile(r"(?:-n ?|-)(\d{1,12})")
_PLAIN_PATH = re.compile(r"[^-$*?`{\n][^$*?`{\n]*")


def file_uses(tool: str, arguments: Any) -> list[FileUse]:
    """`arguments` is an object, or the text that was sent. Paths are as the call wrote them."""
    name = _plain(tool)
    given = arguments if isinstance(arguments, dict) else {"input": arguments}
    if name in _SHELLS or name == "applypatch":
        return _by_command(given)
    if name in _EDITORS:
        name = _plain(str(given.get("command")))
    action = _ACTIONS.get(name)
    if action is None:
        return []
    path = next((given[key] for key in _PATH_KEYS if isinstance(given.get(key), str)), "")
    if action == "read":
        return [FileUse(path, action, *_asked_lines(given))] if path else []
    if action == "write" and given.get("mode") not in (None, "save", "create", "overwrite"):
        action = "edit"
    return [FileUse(path, action)]


def files_by_call(log: Log) -> dict[int, tuple[FileUse, ...]]:
    """By the id of each tool call block that concerns a file, in the log's order."""
    return log.derived("files", lambda: dict(_table(log)), keep=True)


def files_of(log: Log, block: Block) -> tuple[FileUse, ...]:
    """For a tool call, its result, or media inside that."""
    return files_by_call(log).get(block.id if block.kind == "tool_call" else block.pair, ())


def _table(log: Log) -> Iterator[tuple[int, tuple[FileUse, ...]]]:
    known = {"applypatch", *_ACTIONS, *_EDITORS, *_SHELLS}
    inside = (log.info.cwd or "").replace("\\", "/").rstrip("/") + "/"
    open_file = ""
    for block in log.blocks:
        if block.kind != "tool_call" or _plain(block.tool) not in known:
            continue
        uses = []
        for use in file_uses(block.tool, _parsed(log.text(block.id) or "")):
            if use.path:
                open_file = posixpath.normpath(use.path.replace("\\", "/"))
                open_file = open_file if inside == "/" else open_file.removeprefix(inside)
            if open_file not in ("", "."):
                uses.append(use._replace(path=open_file))
        if uses:
            yield block.id, tuple(uses)


def _plain(tool: str) -> str:
    """`mcp__fs__read_file` and `functions.ReadFile` are both `readfile`."""
    return tool.rpartition("__")[2].rpartition(".")[2].replace("_", "").lower()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _asked_lines(given: dict[str, Any]) -> tuple[int, int | None]:
    def number(*keys: str) -> int | None:
        return next((given[key] for key in keys if type(given.get(key)) is int and given[key] > 0), None)

    match given.get("view_range"):
        case [int(first), int(last)]:
            return first, last if last > 0 else None
    if around := number("line_number"):  # SWE-agent shows a window of 100 lines
        return max(around - 50, 1), around + 50
    first, count = number("offset", "start_line") or 1, number("limit")
    return first, first + count - 1 if count else number("end_line")


def _by_command(given: dict[str, Any]) -> list[FileUse]:
    command = next((given[key] for key in ("cmd", "command", "input", "patch") if given.get(key)), "")
    folder = given.get("workdir")
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[-1] if words[1:2] in (["-c"], ["-lc"]) else shlex.join(words)
    if not isinstance(command, str):
        return []
    if "*** Begin Patch" in command:
        uses = [FileUse(path, "write" if verb == "Add" else "edit") for verb, path in _PATCHED.findall(command)]
    elif "tools.exec_command" in command:  # Codex's code mode: JavaScript around the shell commands
        strings = [(key, str(_parsed(literal))) for key, literal in _SCRIPTED.findall(command)]
        folder = dict(strings).get("workdir")
        uses = _by_script("\n".join(text for key, text in strings if key == "cmd"))
    else:
        uses = _by_script(command)
    return [use._replace(path=posixpath.join(folder, use.path)) for use in uses] if isinstance(folder, str) else uses


def _by_script(script: str) -> list[FileUse]:
    if not _WORTH_PARSING.search(script):
        return []
    lexer = shlex.shlex(_SILENCED.sub("", _HEREDOC.sub(r"\2", script)), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    uses, folder, pure = list[FileUse](), "", True
    for between, group in groupby(words, lambda word: word not in ("", "|") and not word.strip(";&|\n()")):
        if between:
            continue
        stages = [list(stage) for pipe, stage in groupby(group, "|".__eq__) if not pipe]
        match stages:
            case [["cd", target]]:
                folder = posixpath.join(folder, target)
                continue
        found = [use for use in _by_pipeline(stages) if _PLAIN_PATH.fullmatch(use.path) and use.path != "/dev/null"]
        pure = pure and bool(found) and found[0].action == "read"
        uses += [use._replace(path=posixpath.join(folder, use.path)) for use in found]
    return uses if pure else [use._replace(pure=False) for use in uses]


def _by_pipeline(stages: list[list[str]]) -> list[FileUse]:
    match stages:
        case [*_, ["cat", *_, ">" | ">>" as how, path]] | [*_, ["tee", "-a" as how, path]]:
            return [FileUse(path, "write" if how == ">" else "edit")]
        case [*_, ["tee", path]]:
            return [FileUse(path, "write")]
        case [["sed", flag, *_, path]] if flag.startswith("-i"):
            return [FileUse(path, "edit")]
        case [["cat" | "nl", *words]] if not {">", "<"} & set(words):
            return [FileUse(word, "read") for word in words]
        case [["cat" | "nl", *_, path], slicer] | [[*slicer, path]]:
            return [FileUse(path, "read", first, last) for first, last in _sliced_lines(slicer)]
    return []


def _sliced_lines(words: list[str]) -> list[tuple[int, int | None]]:
    """The lines that `sed -n` or `head` lets through."""
    match words:
        case ["sed", "-n", script]:
            ranges = filter(None, (_LINES.fullmatch(piece.strip()) for piece in script.split(";")))
            return [(int(r[1]), None if r[2] == "$" else int(r[2] or r[1])) for r in ranges]
        case ["head", *flags] if count := _COUNT.fullmatch(" ".join(flags) or "-10"):
            return [(1, int(count[1]))]
    return []
