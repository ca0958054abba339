"""What the user is looking for, and finding it in a block's text."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from turnscope.errors import TurnscopeError

PATIENCE = 2.0
"""Seconds of CPU that a regular expression may take, on top of a second for each megabyte that it has searched."""
_NEVER_ESCAPED = re.compile(r"[\w .,:;()\[\]{}*#@!?%$^~|-]*", re.ASCII)
_AROUND = 60
_GLANCE, _OVERRUNS, _MOST_MARKED = 0.02, 3, 500


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    regex: bool = False
    ignore_case: bool = False


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
    else:
        yield str(value)


def unescaped(text: str) -> str | None:
    """The keys and values in a JSON text, such as a tool's arguments, as a person types them, one to a line."""
    if not text.startswith(("{", "[")):
        return None
    try:
        return "\n".join(_strings(json.loads(text, strict=False, object_pairs_hook=list)))
    except (ValueError, RecursionError):
        return None


class Matcher:
    """One search for a query. Raises TurnscopeError for an empty text, and for a bad or runaway pattern."""

    def __init__(self, query: Query) -> None:
        if not query.text:
            raise TurnscopeError("Give some text to look for.")
        self._query = query
        self._pattern = _compiled(query) if query.regex or query.ignore_case else None
        self._may_be_escaped = query.regex or not _NEVER_ESCAPED.fullmatch(query.text)
        self._allowance = PATIENCE

    def find(self, text: str) -> tuple[str, int, int] | None:
        """The first match: the text that it is in, which is unescaped if only that form matches, its start and end."""
        if span := self._span(text):
            return text, *span
        if self._may_be_escaped and (plain := unescaped(text)) and (span := self._span(plain)):
            return plain, *span
        return None

    def _span(self, text: str) -> tuple[int, int] | None:
        if self._pattern is None:
            start = text.find(self._query.text)
            return (start, start + len(self._query.text)) if start >= 0 else None
        self._allowance += len(text) / 1e6
        started = time.process_time()
        try:
            match = self._pattern.search(text, timeout=max(min(self._allowance, PATIENCE + len(text) / 1e6), 0.001))
        except (TimeoutError, MemoryError):
            raise TurnscopeError(f"The pattern {self._query.text} takes too long. Make it more specific.") from None
        self._allowance -= time.process_time() - started
        return match.span() if match else None


class Marker:
    """A pattern for marking matches while painting. One that proves slow stops matching, so it cannot hang a window."""

    def __init__(self, query: Query) -> None:
        self._pattern, self._overruns = _compiled(query), 0

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        if self._overruns < _OVERRUNS:
            try:
                yield from list(islice(self._pattern.finditer(text, timeout=_GLANCE), _MOST_MARKED))
            except (TimeoutError, MemoryError):
                self._overruns += 1

    def search(self, text: str) -> re.Match[str] | None:
        return next(self.finditer(text), None)


def _compiled(query: Query) -> Any:
    import regex  # type: ignore[import-untyped]

    flags = regex.MULTILINE | (regex.IGNORECASE if query.ignore_case else 0)
    try:
        pattern = regex.compile(query.text if query.regex else regex.escape(query.text), flags)
        if pattern.search("", timeout=PATIENCE):
            raise ValueError("it matches an empty text, and so every block")
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError, MemoryError, TimeoutError) as error:
        raise TurnscopeError(f"The pattern {query.text} cannot be used: {error}.") from None
    return pattern


def snippet(text: str, start: int, end: int) -> tuple[str, str, str]:
    """A match with what stands before and after it, each on one line."""
    before = ("…" if start > _AROUND else "") + text[max(start - _AROUND, 0) : start]
    after = text[end : end + _AROUND] + ("…" if end + _AROUND < len(text) else "")
    before, match, after = (re.sub(r"\s+", " ", part) for part in (before, text[start:end][:200], after))
    return before.lstrip(), match, after.rstrip()
