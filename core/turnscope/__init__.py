"""Turnscope as a library: read a recording of an LLM agent, and see what its model was sent at every call.

session = turnscope.open("run.jsonl")
session.recorded.at(118)
session.simulate("window(blocks=30)").at(118)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from turnscope.errors import RecordingError, SpecError, TurnscopeError
from turnscope.version import VERSION as __version__

if TYPE_CHECKING:
    from turnscope.context.log import Block
    from turnscope.context.timeline import Timeline
    from turnscope.loading.opening import open
    from turnscope.readers.base import Reader
    from turnscope.readers.emitter import Emitter
    from turnscope.session import Session
    from turnscope.strategies.base import Strategy
    from turnscope.strategies.context import Context
    from turnscope.strategies.setup import Endpoint, Setup
    from turnscope.transcript import Transcript

__all__ = [
    "Block",
    "Context",
    "Emitter",
    "Endpoint",
    "Reader",
    "RecordingError",
    "Session",
    "Setup",
    "SpecError",
    "Strategy",
    "Timeline",
    "Transcript",
    "TurnscopeError",
    "__version__",
    "open",
]  # fmt: skip

_HOMES = {
    "Block": "context.log",
    "Context": "strategies.context",
    "Emitter": "readers.emitter",
    "Endpoint": "strategies.setup",
    "Reader": "readers.base",
    "Session": "session",
    "Setup": "strategies.setup",
    "Strategy": "strategies.base",
    "Timeline": "context.timeline",
    "Transcript": "transcript",
    "open": "loading.opening",
}


def __getattr__(name: str) -> Any:
    """Imported on first use: numpy and pydantic take longer to load than an indexed recording does."""
    if name not in _HOMES:
        raise AttributeError(f"module 'turnscope' has no attribute {name!r}")
    return getattr(import_module(f"turnscope.{_HOMES[name]}"), name)
