"""Axon's session file, its events, and the trace that cortex writes of them."""

from turnscope.readers.axon.session import SessionReader
from turnscope.readers.axon.trace import TraceReader

__all__ = ["SessionReader", "TraceReader"]
