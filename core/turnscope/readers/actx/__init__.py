"""actx: the events of its agent runtime, and snapshots of its sessions."""

from turnscope.readers.actx.reader import ActxReader

__all__ = ["ActxReader"]
