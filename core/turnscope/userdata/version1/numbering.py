"""The blocks and calls of a file in the order in which Turnscope 0.1 numbered them, each with what it is today."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from turnscope.model.log import Block, Log

_MOST_TRAITS_GUESSED = 2


class OldBlock(NamedTuple):
    log: "Log"
    block: "Block | None"
    """None if today's reader makes no block of it."""
    line: int
    kind: str
    entered: int
    """In the old numbering of calls."""
    traits: frozenset[str] = frozenset()
    """What a reader's decision to make the block can have depended on."""
    old_text: str | None = None
    """Its text in 0.1, where that may not be today's."""

    def text(self) -> str | None:
        if self.old_text is None and self.block:
            return self.log.text(self.block.id)
        return self.old_text


class OldCall(NamedTuple):
    line: int
    log: "Log"
    number: int
    """Today's, or 0 for a side request."""
    time: float | None


class Numbering(NamedTuple):
    blocks: list[OldBlock]
    calls: list[OldCall]

    def seen_by(self, call: int) -> int:
        """How many blocks had entered by a call."""
        return sum(old.entered <= call for old in self.blocks)

    def guesses(self, blocks: int, call: int) -> Iterator["Numbering"]:
        """Each way to leave out blocks by their traits so that this many entered by this call."""
        surplus = self.seen_by(call) - blocks
        by_trait = defaultdict(set)
        for position, old in enumerate(self.blocks):
            if old.entered <= call:
                for trait in old.traits:
                    by_trait[trait].add(position)
        traits = sorted(trait for trait, positions in by_trait.items() if len(positions) <= surplus)
        for size in range(1, _MOST_TRAITS_GUESSED + 1):
            for chosen in combinations(traits, size):
                if len(set().union(*(by_trait[trait] for trait in chosen))) == surplus:
                    yield self._replace(blocks=[old for old in self.blocks if old.traits.isdisjoint(chosen)])
