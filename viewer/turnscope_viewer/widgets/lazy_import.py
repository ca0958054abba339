"""Importing a part of the window only when it is first needed, which keeps the start quick."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def import_object(target: str) -> Any:
    """Import and return the object that `target` names, as `module:name` under turnscope_viewer."""
    module, name = target.split(":")
    return getattr(import_module(f"turnscope_viewer.{module}"), name)


def import_steps(*modules: str) -> list[Callable[[], object]]:
    """A step that imports each module. A name that begins with a dot is under turnscope_viewer."""
    return [partial(import_module, module, "turnscope_viewer") for module in modules]
