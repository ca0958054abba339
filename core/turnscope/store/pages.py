"""`Paged`: a long list that lives in a store, so it crosses between processes cheaply and is read only in parts."""

import copy
import pickle
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Protocol, TypeVar, overload

T = TypeVar("T")

PAGE_WEIGHT = 128_000
"""About the bytes on a page. One page decodes in under a millisecond, so a seek never waits."""
PAGES_KEPT = 48


class PageStore(Protocol):
    def put(self, items: list[Any]) -> int: ...

    def get(self, number: int) -> list[Any]: ...


class MemoryPages:
    """The store of a session that has no index. Its pages never come from a disk."""

    def __init__(self) -> None:
        self._pages: list[bytes] = []

    def put(self, items: list[Any]) -> int:
        self._pages.append(pickle.dumps(items, pickle.HIGHEST_PROTOCOL))
        return len(self._pages) - 1

    def get(self, number: int) -> list[Any]:
        items: list[Any] = pickle.loads(self._pages[number])
        return items


class PagedSequence(Sequence[T]):
    """Indexing and slicing, for a sequence that can give one item."""

    def _item(self, index: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, int) and 0 <= index < len(self):
            return self._item(index)
        position = range(len(self))[index]
        return self._item(position) if isinstance(position, int) else [self._item(i) for i in position]


class Paged(PagedSequence[T]):
    """A growing list whose full pages live in a store: the texts and the events of a log."""

    def __init__(self, store: PageStore) -> None:
        self._store = store
        self._numbers: list[int] = []
        self._starts = [0]
        self._tail: list[T] = []
        self._weight = 0
        self._amended: dict[int, T] = {}
        self._cache: dict[int, list[T]] = {}

    def __len__(self) -> int:
        return self._starts[-1] + len(self._tail)

    def append(self, item: T, weight: int) -> None:
        self._tail.append(item)
        self._weight += weight
        if self._weight >= PAGE_WEIGHT:
            self._numbers.append(self._store.put(self._tail))
            self._starts.append(len(self))
            self._tail = []
            self._weight = 0

    def amend(self, index: int, item: T, *, keep_appended: bool) -> None:
        """With `keep_appended`, `as_appended` still gives the item that this one replaces."""
        if keep_appended or index < self._starts[-1] or index in self._amended:
            self._amended[index] = item
        else:
            self._tail[index - self._starts[-1]] = item

    def snapshot(self) -> "Paged[T]":
        """The list as it is now, unaffected by what is added later."""
        twin = copy.copy(self)
        twin._numbers = self._numbers[:]
        twin._starts = self._starts[:]
        twin._tail = self._tail[:]
        twin._amended = dict(self._amended)
        return twin

    def _item(self, index: int) -> T:
        if index in self._amended:
            return self._amended[index]
        return self.as_appended(index)

    def as_appended(self, index: int) -> T:
        page = bisect_right(self._starts, index) - 1
        return self._page(page)[index - self._starts[page]]

    def __iter__(self) -> Iterator[T]:
        items = chain.from_iterable(map(self._page, range(len(self._starts))))
        return (self._amended.get(i, item) for i, item in enumerate(items)) if self._amended else items

    def _page(self, page: int) -> list[T]:
        if page == len(self._numbers):
            return self._tail
        items = self._cache.pop(page, None) or self._store.get(self._numbers[page])
        self._cache[page] = items
        if len(self._cache) > PAGES_KEPT:
            del self._cache[next(iter(self._cache))]
        return items

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}}
