"""Sequences that share their beginning, so that a long conversation's prompts take no more room than its last one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar, overload

T = TypeVar("T")


class Prefix(Sequence[T]):
    """The first items of a list that only ever grows. Its own contents never change."""

    def __init__(self, shared: list[T] | None = None) -> None:
        self._shared = [] if shared is None else shared
        self._length = len(self._shared)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        return islice(self._shared, self._length)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return self._shared[slice(*index.indices(self._length))]
        return self._shared[range(self._length)[index]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(other) == self._length and starts_with(self, other)

    def extended(self, items: Iterable[T]) -> "Prefix[T]":
        """These items and more. They are copied only if this prefix has been extended before."""
        shared = self._shared if self._length == len(self._shared) else self[:]
        shared.extend(items)
        return Prefix(shared)

    def shares_list_with(self, other: object) -> bool:
        return isinstance(other, Prefix) and other._shared is self._shared


def starts_with(sequence: Sequence[T], beginning: Sequence[T]) -> bool:
    """It takes constant time for two prefixes of one list."""
    if len(beginning) > len(sequence):
        return False
    if isinstance(sequence, Prefix) and sequence.shares_list_with(beginning):
        return True
    return sequence[: len(beginning)] == beginning[:]


class PrefixSet(Collection[int]):
    """The same for a set: the members that had been added when it was made."""

    def __init__(self, positions: dict[int, int] | None = None) -> None:
        self._positions = {} if positions is None else positions
        """Each member with the number of those before it."""
        self._length = len(self._positions)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[int]:
        return islice(self._positions, self._length)

    def __contains__(self, member: object) -> bool:
        return isinstance(member, int) and self._positions.get(member, self._length) < self._length

    def extended(self, members: Iterable[int]) -> "PrefixSet":
        positions = self._positions
        if self._length < len(positions):
            positions = dict(islice(positions.items(), self._length))
        for member in members:
            positions.setdefault(member, len(positions))
        return PrefixSet(positions)
