"""pi's session files, versions 1 to 3."""

from turnscope.readers.pi.reader import PiReader

__all__ = ["PiReader"]
