"""Which files a shell script reads or writes, as far as `cat`, `sed`, `nl`, `head` and `tee` tell."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import groupby

from turnscope.tools.uses import FileUse

_WORTH_PARSING = re.compile(r"\b(?:cat|sed|nl|head|tee)\b")
_NAMES_NO_FILE = re.compile(r"""(?<!\|)\|[ \t]*head(?:[ \t]+-n)?[ \t]+-?\d+(?=[ \t]*(?:[;&|)\n]|\Z))|"\$\(cat <<""")
"""The commonest uses of those commands: the end of a pipe, and the text of a commit message."""
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1(?=\n|\Z)|\Z)""", re.DOTALL)
_STDERR_REDIRECT = re.compile(r"\s2>\s*(?:/dev/null|&1)")
_SED_RANGE = re.compile(r"(\d{1,12})(?:,(\d{1,12}|\$))?p")
_HEAD_COUNT = re.compile(r"(?:-n ?|-)(\d{1,12})")
_PLAIN_PATH = re.compile(r"[^-$*?`{\n][^$*?`{\n]*")


def script_files(script: str) -> list[FileUse]:
    if not _WORTH_PARSING.search(script) or not _WORTH_PARSING.search(_NAMES_NO_FILE.sub("", script)):
        return []
    uses: list[FileUse] = []
    folder = ""
    only_reads = True
    for stages in _pipelines(_words(script)):
        match stages:
            case [["cd", target]]:
                folder = posixpath.join(folder, target)
                continue
        found = [use for use in _pipeline_files(stages) if _PLAIN_PATH.fullmatch(use.path) and use.path != "/dev/null"]
        if not found or found[0].action != "read":
            only_reads = False
        uses += [use._replace(path=posixpath.join(folder, use.path)) for use in found]
    return uses if only_reads else [use._replace(pure=False) for use in uses]


def _words(script: str) -> list[str]:
    """A script's words and operators, without the bodies of here-documents. Empty if its quotes do not match."""
    commands = _STDERR_REDIRECT.sub("", _HEREDOC.sub(r"\2", script))
    lexer = shlex.shlex(commands, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:
        return []


def _separates_pipelines(word: str) -> bool:
    return word not in ("", "|") and not word.strip(";&|\n()")


def _pipelines(words: list[str]) -> Iterator[list[list[str]]]:
    """Each pipeline as its stages, and each stage as its words."""
    for is_separator, pipeline in groupby(words, _separates_pipelines):
        if not is_separator:
            yield [list(stage) for is_pipe, stage in groupby(pipeline, lambda word: word == "|") if not is_pipe]


def _pipeline_files(stages: list[list[str]]) -> list[FileUse]:
    match stages:
        case [*_, ["cat", *_, ">" | ">>" as operator, path]] | [*_, ["tee", "-a" as operator, path]]:
            return [FileUse(path, "write" if operator == ">" else "edit")]
        case [*_, ["tee", path]]:
            return [FileUse(path, "write")]
        case [["sed", flag, *_, path]] if flag.startswith("-i"):
            return [FileUse(path, "edit")]
        case [["cat" | "nl", *words]] if not {">", "<"} & set(words):
            return [FileUse(word, "read") for word in words]
        case [["cat" | "nl", *_, path], slicer] | [[*slicer, path]]:
            return [FileUse(path, "read", first, last) for first, last in _sliced_lines(slicer)]
    return []


def _sed_ranges(script: str) -> Iterator[tuple[int, int | None]]:
    """The first and last line of each print command, such as `10,20p`, `10,$p` or `10p`."""
    for command in script.split(";"):
        if found := _SED_RANGE.fullmatch(command.strip()):
            first, last = found.groups()
            yield int(first), None if last == "$" else int(last or first)


def _sliced_lines(words: list[str]) -> list[tuple[int, int | None]]:
    """The lines that `sed -n` or `head` lets through."""
    match words:
        case ["sed", "-n", script]:
            return list(_sed_ranges(script))
        case ["head", *flags] if count := _HEAD_COUNT.fullmatch(" ".join(flags) or "-10"):
            return [(1, int(count[1]))]
    return []
