"""A log's facts: distinctive strings that a user or a tool brought in, and that a later tool call uses.

Text is cut into words once, and each different word is searched once, so the work grows with the text and not with
facts x blocks. A text holds a fact if it contains it, exactly as a search for it would find.
"""

import json
import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from turnscope import jobs
from turnscope.context.log import Block, Log
from turnscope.context.timeline import Ints

SHORTEST, LONGEST = 5, 200
_WORD_BYTES = (string.ascii_letters + string.digits + "_-./").encode()
_SPACES = bytes(byte if byte in _WORD_BYTES or byte > 127 else 32 for byte in range(256))
_ESCAPED_SPACE = re.compile(r"\\[nrtb]")
_FILE = re.compile(r"[\w.-]*\w\.(?:[a-z][a-z0-9]{0,4})")
_NAME = re.compile(r"\w+(?:-\w+)*", re.ASCII)
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_+[A-Za-z0-9]")
_CODE = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])")


def words(text: str) -> set[bytes]:
    """The runs of characters that a fact can be made of."""
    return set(text.encode(errors="replace").translate(_SPACES).split())


def _is_distinctive(name: str) -> bool:
    if name.isdigit():
        return len(name.rstrip("0")) >= SHORTEST - 1
    return len(name) >= 7 and bool(_COMPOUND.search(name) or _CODE.match(name))


@lru_cache(maxsize=1 << 16)
def _distinctive_in(word: bytes) -> tuple[str, ...]:
    if not SHORTEST <= len(word) <= 10 * LONGEST:
        return ()
    text = word.decode(errors="replace").strip(".-")
    found = [name for name in _NAME.findall(text) if _is_distinctive(name)]
    segments = [segment for segment in text.split("/") if segment.strip(".")]
    if segments and "/" in text and (text.count("/") > 1 or _FILE.fullmatch(segments[-1])) and len(segments) > 1:
        found.append(tail) if (tail := "/".join(segments[-2:])) in text else None
    elif segments and _FILE.fullmatch(segments[-1]):
        found.append(segments[-1])
    return tuple(name for name in found if SHORTEST <= len(name) <= LONGEST)


def distinctive(text: str) -> list[str]:
    """The identifiers, paths, addresses, hashes and long numbers of a text, in order and each once."""
    ordered = dict.fromkeys(_ESCAPED_SPACE.sub(" ", text).encode(errors="replace").translate(_SPACES).split())
    return list(dict.fromkeys(chain.from_iterable(map(_distinctive_in, ordered))))


def _values(given: Any) -> Iterator[str]:
    waiting = [given]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        else:
            yield str(value)


def used_by(arguments: str) -> list[str]:
    """The distinctive strings of a tool call. The names of its parameters come from the tool's schema, so are none."""
    try:
        return distinctive("\n".join(_values(json.loads(arguments))))
    except (ValueError, RecursionError):
        return distinctive(arguments)


class Finder(dict[bytes, tuple[int, ...]]):
    """Finds which of many strings a text contains. It remembers the answer for each word."""

    def __init__(self, names: Iterable[str]) -> None:
        self._numbers = {name.encode(): number for number, name in enumerate(names)}
        self._lengths: dict[bytes, set[int]] = {}
        for name in self._numbers:
            self._lengths.setdefault(name[:SHORTEST], set()).add(len(name))

    def __missing__(self, word: bytes) -> tuple[int, ...]:
        numbers, lengths = self._numbers, self._lengths
        self[word] = found = tuple(
            numbers[part]
            for start in range(len(word) - SHORTEST + 1)
            for length in lengths.get(word[start : start + SHORTEST], ())
            if (part := word[start : start + length]) in numbers
        )
        return found

    def find(self, text: str) -> set[int]:
        return set(chain.from_iterable(map(self.__getitem__, words(text))))


@dataclass(frozen=True)
class Facts:
    """Facts are numbered from 0. The `held_` arrays are pairs by fact, then block; the `use_` arrays go by call."""

    names: list[str]
    origins: Ints
    """By fact: the user message or tool result in which it first appeared."""
    held_fact: Ints
    held_block: Ints
    use_fact: Ints
    use_block: Ints
    """A tool call."""
    use_call: Ints
    """The call whose reply that tool call is part of."""

    def holders(self, fact: int) -> Ints:
        """The blocks whose logged text holds a fact."""
        first, end = np.searchsorted(self.held_fact, (fact, fact + 1))
        return self.held_block[first:end]

    def uses(self, fact: int) -> Ints:
        """The tool calls that use a fact."""
        users: Ints = self.use_block[self.use_fact == fact]
        return users

    def held_by(self, block: int) -> list[str]:
        return [self.names[fact] for fact in self.held_fact[self.held_block == block]]


def facts_of(log: Log) -> Facts:
    return log.derived("facts", lambda: _gather(log), keep=True)


def _pairs(lists: list[Any]) -> tuple[Ints, Ints]:
    """The numbers in each block's list, and beside each that block's id."""
    numbers = np.fromiter(chain.from_iterable(lists), np.int64)
    return numbers, np.repeat(np.arange(1, len(lists) + 1), [len(each) for each in lists])


def _brings_facts(block: Block) -> bool:
    return block.role in ("user", "tool") and block.kind in ("user", "tool_result", "media") and not block.compaction


def _gather(log: Log) -> Facts:
    blocks = list(log.blocks)
    numbers: dict[str, int] = {}
    used: list[list[int]] = []
    for block, text in zip(blocks, log.texts, strict=True):
        names = used_by(text) if text and block.kind == "tool_call" and block.call else ()
        used.append([numbers.setdefault(name, len(numbers)) for name in names])
        jobs.progress(block.id / len(blocks) / 3, "Finding facts")
    finder, held = Finder(numbers), list[tuple[int, ...]]()
    for text in log.texts:
        held.append(tuple(finder.find(text or "")))
        jobs.progress((1 + 2 * len(held) / len(blocks)) / 3, "Finding facts")
    (use_fact, use_block), (held_fact, held_block) = _pairs(used), _pairs(held)

    origins = np.full(len(numbers), len(blocks) + 1, np.int64)
    np.minimum.at(origins, held_fact, held_block)
    brings = np.array([False, *map(_brings_facts, blocks), False])
    entered = np.array([0, *(block.entered for block in blocks), 0], np.int64)
    use_call = np.array([0, *(block.call for block in blocks)], np.int64)[use_block]
    is_fact = brings[origins]
    # The system prompt, which most recordings lack, names the working folder and the tools.
    is_fact[list(finder.find(" ".join({log.info.cwd or "", *(block.tool for block in blocks)})))] = False
    uses = np.flatnonzero(is_fact[use_fact] & (entered[origins[use_fact]] <= use_call))
    uses = uses[np.argsort(use_call[uses], kind="stable")]

    kept = np.unique(use_fact[uses])
    renumbered = np.full(len(numbers), -1, np.int64)
    renumbered[kept] = np.arange(len(kept))
    holds = np.flatnonzero(renumbered[held_fact] >= 0)
    holds = holds[np.argsort(held_fact[holds], kind="stable")]
    candidates = list(numbers)
    return Facts(
        names=[candidates[fact] for fact in kept],
        origins=origins[kept],
        held_fact=renumbered[held_fact[holds]],
        held_block=held_block[holds],
        use_fact=renumbered[use_fact[uses]],
        use_block=use_block[uses],
        use_call=use_call[uses],
    )
