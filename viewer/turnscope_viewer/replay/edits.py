"""The arguments of a tool call as a diff, where they describe an edit. No Qt."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

_PAIRS = (
    ("old_string", "new_string"), ("oldText", "newText"), ("old", "new"), ("old_str", "new_str"),
    ("old_text", "new_text"), ("oldString", "newString"), ("search", "replace"), ("find", "replace"),
    ("old_str", "content"),
)  # fmt: skip
_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_QUOTED = re.compile(r'\*\*\* Begin Patch\\n(?:[^"\\]++|\\.)*+')
_CONTEXT = 2
_MOST_ALIGNED = 300
"""Lines. Aligning more could keep the window waiting, so they show as removed and added whole."""


def edit_diff(arguments: Any) -> str:
    """Lines that start with `-`, `+` or a space; any other is a heading. Empty if the call is no edit."""
    if isinstance(arguments, str):
        return _patch(arguments)
    if not isinstance(arguments, dict):
        return ""
    listed = arguments.get("edits")
    edits = [edit for edit in (arguments, *(listed if isinstance(listed, list) else ())) if isinstance(edit, dict)]
    pairs = [(edit.get(old), edit.get(new)) for edit in edits for old, new in _PAIRS]
    hunks = ["\n".join(_hunk(old, new)) for old, new in pairs if isinstance(old, str) and isinstance(new, str)]
    if hunks:
        return "\n@@\n".join(hunks)
    for key in ("input", "patch", "cmd", "command"):
        value = arguments.get(key)
        for word in value if isinstance(value, list) else [value]:
            if isinstance(word, str) and (patch := _patch(word)):
                return patch
    return ""


def _patch(text: str) -> str:
    start = text.find(_BEGIN)
    if start < 0:
        return ""
    text = text[start:]
    if quoted := _QUOTED.match(text):  # inside a string of JSON or JavaScript
        with suppress(ValueError):
            text = json.loads(f'"{quoted[0]}"', strict=False)
    return text.removeprefix(_BEGIN).partition(_END)[0].strip("\n")


def _hunk(old: str, new: str) -> Iterator[str]:
    if max(old.count("\n"), new.count("\n")) > _MOST_ALIGNED:
        yield from (sign + text.replace("\n", "\n" + sign) for sign, text in (("-", old), ("+", new)) if text)
        return
    before, after = (text.split("\n") if text else [] for text in (old, new))
    for number, group in enumerate(SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT)):
        if number:
            yield "@@"
        for tag, start, stop, new_start, new_stop in group:
            yield from ((" " if tag == "equal" else "-") + line for line in before[start:stop])
            if tag != "equal":
                yield from ("+" + line for line in after[new_start:new_stop])


def line_tone(line: str) -> str:
    return {"+": "added", "-": "removed"}.get(line[:1], "")
