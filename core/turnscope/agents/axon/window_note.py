"""The sentence in a session's note that gives Axon's window. A converted recording keeps it."""

import re

_SENTENCE = re.compile(r"The window is (\d{1,9}) blocks, ")


def window_note(blocks: int, source: str) -> str:
    return f"The window is {blocks} blocks, {source}."


def window_in_note(note: str) -> int | None:
    found = _SENTENCE.match(note)
    return int(found[1]) if found else None
