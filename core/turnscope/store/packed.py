"""`Packed`: a long list of rows that crosses between processes as bytes, and is decoded only where it is read."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, starmap
from typing import Any, TypeVar

from msgspec import Struct, msgpack

from turnscope.store import plain_data
from turnscope.store.index_file import IndexFile
from turnscope.store.pages import PagedSequence
from turnscope.store.plain_data import NotPlainError

ROWS_PER_PAGE = 256


class PackedRow(Struct, array_like=True, gc=False):
    """The base of what a log has many thousands of. Its fields hold JSON values.

    It is declared and used like a dataclass, but is made and encoded many times faster. `msgspec.structs` has its
    `replace` and `asdict`.
    """


R = TypeVar("R", bound=PackedRow)


class Packed(PagedSequence[R]):
    def __init__(self, row_class: type[R], rows: Sequence[R]) -> None:
        self._row_class = plain_data.class_name(row_class)
        self._length = len(rows)
        self._pages = {
            start // ROWS_PER_PAGE: rows[start : start + ROWS_PER_PAGE] for start in range(0, len(rows), ROWS_PER_PAGE)
        }
        self._encoded: list[bytes] = []
        self._index: IndexFile | None = None
        """The file that it was loaded from, which is to blame if a page turns out not to hold rows."""

    def __len__(self) -> int:
        return self._length

    def _item(self, index: int) -> R:
        return self._page(index // ROWS_PER_PAGE)[index % ROWS_PER_PAGE]

    def __iter__(self) -> Iterator[R]:
        return chain.from_iterable(map(self._page, range(math.ceil(self._length / ROWS_PER_PAGE))))

    def _page(self, page: int) -> Sequence[R]:
        if page not in self._pages:
            try:
                row_class = plain_data.data_class(self._row_class)
                if not issubclass(row_class, PackedRow):
                    raise NotPlainError(f"{self._row_class} is not a row")
                self._pages[page] = list(starmap(row_class, msgpack.decode(self._encoded[page])))  # type: ignore[arg-type]
            except (ValueError, TypeError, IndexError, RecursionError):
                if self._index is None:
                    raise
                raise self._index.damaged() from None
        return self._pages[page]

    def _encoded_pages(self) -> Iterator[bytes]:
        """Raises NotPlainError if a row holds what JSON cannot, as one from an installed reader may."""
        try:
            yield from self._encoded or map(msgpack.encode, self._pages.values())
        except (TypeError, ValueError, OverflowError) as error:
            raise NotPlainError(str(error)) from None

    def __getstate__(self) -> dict[str, Any]:
        """For another process. Rows that cannot be encoded are left as they are."""
        with suppress(NotPlainError):
            self._encoded = list(self._encoded_pages())
        return {**vars(self), "_pages": {} if self._encoded else self._pages}

    def saved_in(self, index: IndexFile) -> dict[str, Any]:
        """The state for `plain_data` to save."""
        pages = index.put_all_but_last(self._encoded_pages())
        return {**vars(self), "_pages": {}, "_encoded": pages, "_index": index}

    def loaded_from(self, index: IndexFile) -> None:
        self._encoded = list(map(index.page_bytes, self._encoded))
