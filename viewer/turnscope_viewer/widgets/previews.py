"""What one short line should say of a text, and the line numbers that a text carries itself. No Qt."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from turnscope.text import compact_json, first_line

_BREADCRUMB = re.compile(r"\[(#\S+ parked)(?: \| reason: .*?)? \| gist: (?:[\w.-]+: )?(.*?)\]?")
_TAG = re.compile(r"\s*\[#?\w+\][ \t]*\n")
_BARE = re.compile(r"\[#?\w+\]|[{\[\s]+")
_RULE = re.compile(r"([=\-_*~ ])\1{2,}")
_LEADING_NUMBER = re.compile(r"\A\d+(?:→|\| )\s*(?=\S)")
_NUMBERS = [re.compile(rf" *(\d{{1,7}}){mark}") for mark in ("→", "\t", r"\| ?", r":(?!\d)")]
_SAMPLE = 2000


def _values(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _values(item, key)
    elif isinstance(value, list) and any(isinstance(item, dict | list | str) for item in value[:1]):
        for item in value:
            yield from _values(item, name)
    elif isinstance(value, str):
        yield first_line(value)
    else:
        yield f"{name}={compact_json(value)}" if name else compact_json(value)


def values_line(value: Any) -> str:
    """The values in some JSON, without its punctuation. One that is no text keeps its name: `a.py  limit=60`."""
    return first_line("  ".join(filter(None, islice(_values(value), 40))))


@lru_cache(maxsize=1024)
def readable(start: str) -> str:
    """The start of a tool's arguments or output, less what would fill the line and say nothing."""
    if start.startswith(("{", "[{", '["', "[\n")):
        from pydantic_core import from_json

        with suppress(ValueError):
            if line := values_line(from_json(start.removesuffix("…"), allow_partial="trailing-strings")):
                return line
    return _RULE.sub(r"\1\1", _LEADING_NUMBER.sub("", first_line(start)))


def says_nothing(preview: str) -> bool:
    """Whether a first line is only an opening bracket, or a tag such as `[#m12]`."""
    return bool(_BARE.fullmatch(preview))


def past_the_tag(text: str) -> str:
    """A preview of a text whose first line `says_nothing`."""
    tag = _TAG.match(text)
    rest = readable(text[tag.end() if tag else 0 :][:400].lstrip())
    return f"{tag[0].strip()} {rest}".rstrip() if tag else rest


def gist_first(shorter: str) -> str:
    """A breadcrumb without the reason and the role that stand before its gist. Any other text as its first line."""
    line = first_line(shorter, 400)
    crumb = _BREADCRUMB.fullmatch(line)
    return f"{crumb[1]}: {readable(crumb[2])}" if crumb else line


def numbering(text: str) -> re.Pattern[str] | None:
    """What matches the number before a line, if most of the first lines have one and they count up."""
    lines = text[:_SAMPLE].rstrip("\n").split("\n", 12)[:12]
    for pattern in _NUMBERS:
        numbers = [int(match[1]) for line in lines if (match := pattern.match(line))]
        in_order = sum(after == before + 1 for before, after in pairwise(numbers))
        if (in_order and 2 * (in_order + 1) >= len(lines)) or (pattern is _NUMBERS[0] and pattern.match(text)):
            return pattern
    return None
