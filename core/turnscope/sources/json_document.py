"""Records from JSON that spans lines: pretty-printed values, or the items of an array."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

from turnscope.sources import json_text
from turnscope.sources.base import Record
from turnscope.sources.text_stream import read_lines

_REMARKS = (b"```", b"//", b"#")
_NEXT_VALUE = re.compile(r"[^ \t\r\n,\[\]]")
_decoder = json.JSONDecoder()


def is_document(stream: IO[bytes]) -> bool:
    """Whether the file's first JSON value spans lines. A broken first line of a JSON lines file does not count."""
    lines = (data for data, _, _ in read_lines(stream))
    meaningful = (data for data in lines if data is None or (not data.isspace() and not data.startswith(_REMARKS)))
    first_two = list(islice(meaningful, 2))
    if not first_two or first_two[0] is None:
        return False
    opening = first_two[0].removeprefix(codecs.BOM_UTF8).strip()
    has_second = len(first_two) == 2
    if re.match(rb"\[\s*(\{|\Z)", opening):
        is_one_array_a_line = has_second and json_text.is_value(opening)
        return not is_one_array_a_line
    if opening == b"{":
        return True
    second_starts_with_key = has_second and re.match(rb'\s*"', first_two[1] or b"") is not None
    return opening.startswith(b"{") and second_starts_with_key and not json_text.is_value(opening)


def document_records(data: bytes, report: Callable[[int, str], None]) -> Iterator[tuple[Record, float]]:
    """Top-level values and the items of a top-level array, each with the share of the document that lies before it.

    A broken value is reported with its line. Reading goes on at the next value that has the same indent.
    """
    # As Latin-1 the text takes a byte for each byte. As UTF-8, one emoji would make all of it take four.
    text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    del data
    line = 1
    start = 0
    end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            end = _decoder.raw_decode(text, start)[1]
            value = json_text.parse(_as_utf8(text[start:end], line, report))
        except (ValueError, RecursionError) as error:
            report(getattr(error, "lineno", line), json_text.cause(error))
            end = _after_broken_value(text, start)
            continue
        yield (line, value, end - start), start / len(text)


def _as_utf8(latin1: str, line: int, report: Callable[[int, str], None]) -> bytes:
    data = latin1.encode("latin-1")
    try:
        data.decode()
    except UnicodeDecodeError as error:
        report(line + data.count(b"\n", 0, error.start), f"not UTF-8 text (byte 0x{data[error.start]:02x})")
        return data.decode(errors="replace").encode()
    return data


def _after_broken_value(text: str, start: int) -> int:
    next_start = "\n"
    if text[start] == "{":
        indent = text[text.rfind("\n", 0, start) + 1 : start]
        next_start += f"{indent}{{" if indent.isspace() else "{"
    found = text.find(next_start, start)
    return len(text) if found < 0 else found
