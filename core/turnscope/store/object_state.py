"""Saving the objects that read a recording, so that another process can go on where they stopped.

This extends `plain_data` to the classes of `_PACKAGES`, whose objects may refer to each other. Each is saved as its
attributes, or as what its `__getstate__` gives, and these must be plain data or more such objects. As in `plain_data`,
a stream can name no function and no constructor runs.

A class may list attributes in `long_tables`: lists and dicts that grow with the recording. They are saved in pages, so
that saving takes little memory and a page that has not changed is not written again. Nothing else may refer to such a
table, or to a mutable item of it, since that would come back as a copy.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

from turnscope.store import plain_data
from turnscope.store.packed import Packed, PackedRow
from turnscope.store.plain_data import NotPlainError

_PACKAGES = (
    "turnscope.agents.",
    "turnscope.readers.",
    "turnscope.building.",
    "turnscope.transcript.",
    "turnscope.loading.session_reading:",
    "turnscope.sources.json_file:",
    "turnscope.store.fingerprint:",
)
_ITEMS_PER_PAGE = 2048


class _Table(NamedTuple):
    items: list[Any] | dict[Any, Any]


@cache
def state_class(name: str) -> type:
    """The class with this `plain_data.class_name`, if its objects may be saved."""
    module, _, attribute = name.partition(":")
    kind = getattr(import_module(module), attribute, None) if name.startswith(_PACKAGES) else None
    if isinstance(kind, type) and plain_data.class_name(kind) == name and _holds_only_attributes(kind):
        return kind
    raise NotPlainError(f"{name} cannot be saved")


def _holds_only_attributes(kind: type) -> bool:
    """False for a subclass of tuple, dict or Struct, say."""
    return not any("__new__" in vars(base) or "__del__" in vars(base) for base in kind.__mro__[:-1])


class StateWriter(plain_data.Writer):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        name = plain_data.class_name(kind)
        if isinstance(value, _Table):
            return plain_data.tagged, self._table_tag_and_state(value.items)
        if not name.startswith(_PACKAGES) or not _holds_only_attributes(kind):
            return super().reducer_override(value)
        state = value.__getstate__()
        if tables := getattr(kind, "long_tables", ()):
            state = {**state, **{table: _Table(state[table]) for table in tables}}
        return plain_data.tagged, ("object", name), state

    def _table_tag_and_state(self, items: list[Any] | dict[Any, Any]) -> tuple[str, Any]:
        if isinstance(items, list) and items and isinstance(items[0], PackedRow):
            return "rows", Packed(type(items[0]), items)
        pages = self._index.put_all_but_last(map(plain_data.dumps, _pages_of(items)))
        return ("dict" if isinstance(items, dict) else "list"), pages


def _pages_of(table: list[Any] | dict[Any, Any]) -> Iterator[Any]:
    items = iter(table.items() if isinstance(table, dict) else table)
    while page := type(table)(islice(items, _ITEMS_PER_PAGE)):
        yield page


class StateLoader(plain_data.Loader):
    def maker(self) -> Callable[[str, Any], Any]:
        return partial(_rebuild, index=self._index, others=super().maker())


def _rebuild(tag: str, state: Any, index: Any, others: Callable[[str, Any], Any]) -> Any:
    """An object is made empty. The stream then gives it its attributes, which may refer back to it."""
    if tag == "object":
        return object.__new__(state_class(state))
    if tag == "rows":
        return list(state)
    if tag not in ("list", "dict"):
        return others(tag, state)
    pages = (plain_data.loads(index.page_bytes(page)) for page in state)
    if tag == "list":
        return [item for page in pages for item in page]
    table: dict[Any, Any] = {}
    for page in pages:
        table.update(page)
    return table
