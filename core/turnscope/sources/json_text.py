"""Parses JSON within our limits, says why it failed, and recovers whole records from a damaged line."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from turnscope.text import mend

MAX_DEPTH = 200
MAX_VALUES = 10_000_000
"""In one line or document. Each takes some 100 bytes once it is parsed, however short its text."""
TOO_MANY_VALUES = f"JSON with more than the limit of {MAX_VALUES:,} values in one piece"
_SALVAGE_BYTES = 32_000_000
_SALVAGE_TRIES = 500
_STREAMED = ("delta", "chunk")
"""Keys whose text may end in half a character, which the next event completes."""
_OBJECT = re.compile(r'\{\s*"')
_FIRST_KEY = re.compile(r'\{\s*"(\w+)"')
_BEFORE_A_VALUE = (b",", b"{", b"[")
_CHUNK = 1 << 20
_decoder = json.JSONDecoder()


class LimitError(ValueError):
    """The JSON is past one of our limits, so nothing on its line is salvaged."""


def _is_streamed_text(event: dict[str, Any], key: str) -> bool:
    return key in _STREAMED and isinstance(event[key], str) and "type" in event and "partId" in event


def _mended(value: Any, depth: int = 0) -> Any:
    """A parsed value with its lone surrogates replaced, except in streamed text."""
    if isinstance(value, str):
        return mend(value)
    if isinstance(value, dict | list) and depth >= MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        mended = {}
        for key, item in value.items():
            mended[mend(key)] = item if _is_streamed_text(value, key) else _mended(item, depth + 1)
        return mended
    return [_mended(item, depth + 1) for item in value] if isinstance(value, list) else value


def has_too_many_values(data: bytes) -> bool:
    if len(data) <= MAX_VALUES or sum(map(data.count, _BEFORE_A_VALUE)) <= MAX_VALUES:
        return False
    # Count again, now without what stands inside strings.
    plain = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = 0
    in_string = False
    for start in range(0, len(plain), _CHUNK):
        pieces = plain[start : start + _CHUNK].split(b'"')
        outside_strings = b"".join(pieces[1::2] if in_string else pieces[::2])
        count += sum(map(outside_strings.count, _BEFORE_A_VALUE))
        quote_count = len(pieces) - 1
        if quote_count % 2:
            in_string = not in_string
    return count > MAX_VALUES


def is_value(data: bytes) -> bool:
    with suppress(ValueError):
        parse(data)
        return True
    return False


@cache
def _fast_parser() -> Callable[[bytes | str], Any]:
    """Imported late, since the window and a command that is answered from the index parse nothing."""
    from pydantic_core import from_json

    return from_json


def parse(data: bytes | str) -> Any:
    """Raises ValueError with the cause in words."""
    if len(data) > MAX_VALUES and isinstance(data, bytes) and has_too_many_values(data):
        raise LimitError(TOO_MANY_VALUES)
    try:
        return _fast_parser()(data)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise LimitError(f"JSON nested more than {MAX_DEPTH} deep") from None
    # Only the standard library reads a lone surrogate, which is valid JSON.
    try:
        return _mended(json.loads(data if isinstance(data, str) else data.decode("utf-8-sig")))
    except RecursionError as error:
        raise LimitError(cause(error)) from None
    except (UnicodeDecodeError, json.JSONDecodeError) as error:
        raise ValueError(cause(error)) from None


def with_whole_numbers(value: Any) -> Any:
    """The same value with floats such as 4000.0 made into ints. pandas saves counts as floats."""
    if isinstance(value, dict):
        return {key: with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def checked(check: Callable[[Any], object], value: Any) -> Any:
    """The value if it passes the check, or its form with whole numbers if that does."""
    try:
        check(value)
    except ValueError:
        value = with_whole_numbers(value)
        check(value)
    return value


def cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"not UTF-8 text (byte 0x{error.object[error.start]:02x} at column {error.start + 1})"
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').lower()} at column {error.colno})"
    return f"JSON nested more than {MAX_DEPTH} deep" if isinstance(error, RecursionError) else str(error)


def salvage(line: bytes, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[Any]:
    """The whole records on a line that does not parse: those at its start, and one appended after a cut-off record.

    An object at the end of the line may be such an appended record, or merely a field of the cut-off one. Where it
    could be a field, it counts as a record if it has the cut-off record's first key, or if `is_record` says so.
    """
    if len(line) > _SALVAGE_BYTES:
        return
    text = line.decode(errors="replace").strip()
    first_key = _FIRST_KEY.match(text)
    position = 0
    failures = 0
    while failures < _SALVAGE_TRIES and (found := _OBJECT.search(text, position)):
        start = found.start()
        try:
            end = _decoder.raw_decode(text, start)[1]
            value = parse(text[start:end])
        except (ValueError, RecursionError):
            position = start + 1
            failures += 1
            continue
        before = text[max(start - 8, 0) : start].rstrip(" \t\r\ufeff")
        nothing_between = not text[position:start].strip(" \t\r,\0\ufeff") and text[position - 1 : position] != "{"
        if nothing_between and before[-1:] in ("", "}", "\0"):
            yield value
        elif end == len(text):
            stands_as_value = before.endswith((":", "[", ","))
            if not stands_as_value or first_key is None or first_key[1] in value or is_record(value):
                yield value
        position = end
