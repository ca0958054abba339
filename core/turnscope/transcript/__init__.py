"""The one reducer, from turn events to turns."""

from turnscope.transcript.reducer import Transcript

__all__ = ["Transcript"]
