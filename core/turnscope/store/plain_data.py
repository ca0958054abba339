"""How the index writes values: a pickle that can hold data only.

Plain data is None, numbers, text, bytes, lists, tuples, sets, dicts, `Counter`, `array`, numpy's numeric arrays and
paths, and Turnscope's own dataclasses, Structs and NamedTuples made of these. A path must be the recording's own or
lie among its side files.

The stream can name no class and no function. Whatever is not built into pickle is written as a tag and its state, and
`Loader` makes the object from those without calling any of the object's code.
"""

import io
import pickle
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from msgspec import Struct, structs

_CONTAINERS = ("turnscope.model.outline:Outline", "turnscope.store.pages:Paged", "turnscope.store.packed:Packed")
"""The parts of a log that are not dataclasses. One with `saved_in` and `loaded_from` keeps pages in the index."""
_NUMERIC_KINDS = "biuf"


PathTest = Callable[[Path], bool]


class _LoadedPath(type(Path())):  # type: ignore[misc]
    """A stream cannot turn it into another path once it has been allowed."""

    __slots__ = ()

    def __setstate__(self, state: object) -> NoReturn:
        raise NotPlainError("a path has no state to load")


class NotPlainError(ValueError):
    """A value cannot be written as plain data, or some bytes do not hold plain data."""


def dumps(value: Any, index: Any = None, writer: "type[Writer] | None" = None) -> bytes:
    """`index` is the file that the bytes are for. The value may refer to it, but to no other."""
    stream = io.BytesIO()
    try:
        (writer or Writer)(stream, index).dump(value)
    except RecursionError:
        raise NotPlainError("it is nested too deeply") from None
    return stream.getvalue()


def no_path(path: Path) -> bool:
    return False


def loads(data: bytes, index: Any = None, allows: PathTest = no_path, loader: "type[Loader] | None" = None) -> Any:
    """Raises NotPlainError if the bytes are not plain data, or name a path that `allows` refuses."""
    try:
        return (loader or Loader)(io.BytesIO(data), index, allows).load()
    except Exception as error:  # a damaged pickle can raise almost anything
        raise NotPlainError(str(error)) from None


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


@cache
def data_class(name: str) -> type:
    """The class that `class_name` gave this name to, if it is one of Turnscope's own that only hold data."""
    module, _, attribute = name.partition(":")
    kind = getattr(import_module(module), attribute, None) if module.startswith("turnscope.") else None
    if isinstance(kind, type) and class_name(kind) == name and not hasattr(kind, "__del__"):
        is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
        if is_named_tuple or is_dataclass(kind) or issubclass(kind, Struct) or name in _CONTAINERS:
            return kind
    raise NotPlainError(f"{name} is not plain data")


def tagged(tag: str, state: Any) -> NoReturn:
    """The only name in a stream. `Loader` puts its own function in the place of this one."""
    raise NotImplementedError


class Writer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, index: Any) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._index = index

    def reducer_override(self, value: Any) -> Any:
        """Pickle asks this about every value that is not of a built-in type."""
        if value is tagged:
            return NotImplemented
        return tagged, self.tag_and_state(value)

    def tag_and_state(self, value: Any) -> tuple[str, Any]:
        name = class_name(type(value))
        if value is self._index:
            return "index", None
        if isinstance(value, Path):
            return "path", str(value)
        if isinstance(value, array):
            return "array", (value.typecode, value.tobytes())
        if type(value) is Counter:
            return "counter", dict(value)
        if name.startswith("numpy:") and hasattr(value, "tobytes") and value.dtype.kind in _NUMERIC_KINDS:
            return "numpy", (value.dtype.str, value.shape, bytearray(value.tobytes()))
        kind = data_class(name)
        if isinstance(value, tuple):
            return name, tuple(value)
        if is_dataclass(kind):
            return name, [getattr(value, field.name) for field in fields(kind)]
        if isinstance(value, Struct):
            return name, structs.astuple(value)
        return name, value.saved_in(self._index) if hasattr(value, "saved_in") else value.__getstate__()


class Loader(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, index: Any, allows: PathTest) -> None:
        super().__init__(stream)
        self._index = index
        self._allows = allows

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != (__name__, tagged.__name__):
            raise NotPlainError(f"{module}.{name} is not plain data")
        make = self.maker()
        # A new function each time, because a stream can set attributes on whatever it is given.
        return lambda tag, state: make(tag, state)

    def maker(self) -> Callable[[str, Any], Any]:
        """What makes an object from a tag and its state. It must not refer to this loader, which would be a cycle."""
        return partial(rebuild, index=self._index, allows=self._allows)


def rebuild(tag: str, state: Any, index: Any, allows: PathTest) -> Any:
    match tag:
        case "index":
            return index
        case "path":
            if not allows(Path(state)):
                raise NotPlainError(f"{state} has nothing to do with this recording")
            return _LoadedPath(state)
        case "array":
            return array(*state)
        case "counter":
            return Counter(state)
        case "numpy":
            return _numpy_value(*state)
    kind = data_class(tag)
    if issubclass(kind, tuple):
        return kind._make(state)  # type: ignore[attr-defined]
    if issubclass(kind, Struct):
        return kind(*state)
    value: Any = object.__new__(kind)
    if is_dataclass(kind):
        for field, item in zip(fields(kind), state, strict=True):
            object.__setattr__(value, field.name, item)
        return value
    vars(value).update(state)
    if hasattr(kind, "loaded_from"):
        value.loaded_from(index)
    return value


def _numpy_value(type_name: str, shape: tuple[int, ...], data: bytearray) -> Any:
    import numpy as np

    item_type = np.dtype(type_name)
    if item_type.kind not in _NUMERIC_KINDS:
        raise NotPlainError(f"an array of {item_type} is not plain data")
    items = np.frombuffer(data, item_type)
    return items.reshape(shape) if shape else items[0]
