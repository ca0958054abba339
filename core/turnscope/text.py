"""Small things done to recorded text before it is measured or shown."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-9A-B])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OPEN = "<system-reminder>"
_CLOSE = "</system-reminder>"


def mend(text: str) -> str:
    """Join the halves of surrogate pairs, and replace halves that stand alone with U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def printable(text: str) -> str:
    """Strip terminal escapes, and show the other control characters as symbols."""
    return _CONTROLS.sub(_picture, _ESCAPES.sub("", text).replace("\r\n", "\n"))


def first_line(text: str, limit: int = 200) -> str:
    """The first line that is not blank, fit to show, in at most `limit` characters."""
    line = text[: 2 * limit + 200].lstrip().partition("\n")[0]
    if not line.isprintable():
        line = printable(line.rstrip()).replace("\t", " ")
    return line if len(line) <= limit else line[: limit - 1] + "…"


def short_number(number: float) -> str:
    """950, 41.3k, 13.6M."""
    if abs(number) < 1000:
        return f"{number:.0f}"
    return f"{number / 1e3:.1f}k" if abs(number) < 999_950 else f"{number / 1e6:.1f}M"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def compact_json(value: Any) -> str:
    """JSON without spaces, as tool arguments are sent."""
    return _json_encoder()(value).decode()


@cache
def _json_encoder() -> Callable[[Any], bytes]:
    """Imported on first use, since a command that is answered from the index has no need of it."""
    from pydantic_core import to_json

    return to_json


def is_reminder(text: str) -> bool:
    """Whether the text is nothing but `<system-reminder>` blocks, which a harness wrote and no person."""
    if not text.lstrip().startswith(_OPEN):
        return False
    *blocks, rest = text.split(_CLOSE)
    return bool(blocks) and not rest.strip() and all(block.lstrip().startswith(_OPEN) for block in blocks)
