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
_PAIRS_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=list)
_NEVER_ESCAPED = re.compile(r"[\w .,:;()\[\]{}*#@!?%$^~|-]*", re.ASCII)
"""Matches a text made only of characters that JSON writes as they are."""
_SNIPPET_MARGIN = 60
"""The characters shown on each side of a match."""
_LONGEST_SHOWN_MATCH = 200

# Limits on marking matches while the window paints.
_MARKING_TIMEOUT = 0.02
_MOST_TIMEOUTS = 3
_MOST_MARKED = 500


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
        return "\n".join(_strings(_PAIRS_DECODER.decode(text)))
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
        self._seconds_left = PATIENCE

    def find(self, text: str) -> tuple[str, int, int] | None:
        """The first match as (text, start, end). If it shows only once JSON is unescaped, that is the text returned."""
        if span := self._span(text):
            return text, *span
        plain = unescaped(text) if self._may_be_escaped else None
        if plain and (span := self._span(plain)):
            return plain, *span
        return None

    def _span(self, text: str) -> tuple[int, int] | None:
        if self._pattern is None:
            start = text.find(self._query.text)
            return (start, start + len(self._query.text)) if start >= 0 else None
        seconds_for_text = len(text) / 1e6
        self._seconds_left += seconds_for_text
        timeout = max(min(self._seconds_left, PATIENCE + seconds_for_text), 0.001)
        started = time.process_time()
        try:
            match = self._pattern.search(text, timeout=timeout)
        except (TimeoutError, MemoryError):
            raise TurnscopeError(f"The pattern {self._query.text} takes too long. Make it more specific.") from None
        self._seconds_left -= time.process_time() - started
        return match.span() if match else None


class Marker:
    """A pattern for marking matches while painting. One that proves slow stops matching, so it cannot hang a window."""

    def __init__(self, query: Query) -> None:
        self._pattern = _compiled(query)
        self._timeouts = 0

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        if self._timeouts < _MOST_TIMEOUTS:
            try:
                yield from list(islice(self._pattern.finditer(text, timeout=_MARKING_TIMEOUT), _MOST_MARKED))
            except (TimeoutError, MemoryError):
                self._timeouts += 1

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
    """The text before a match, the match, and the text after it, each on one line."""
    before = text[max(start - _SNIPPET_MARGIN, 0) : start]
    if start > _SNIPPET_MARGIN:
        before = f"…{before}"
    after = text[end : end + _SNIPPET_MARGIN]
    if end + _SNIPPET_MARGIN < len(text):
        after = f"{after}…"
    match = text[start:end][:_LONGEST_SHOWN_MATCH]
    return _one_line(before).lstrip(), _one_line(match), _one_line(after).rstrip()


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)
