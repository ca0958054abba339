"""What results say of strategies. Unlike the strategies themselves, it is quick to import."""

from typing import NamedTuple

RECORDED = "recorded"
"""The spec of the run as it happened."""


class Snippet(NamedTuple):
    """What a user pastes into an agent's settings to get a strategy."""

    agent: str
    file: str
    text: str
    """The complete text to paste, valid in its file's syntax."""
    version: str
    """The version of the agent that it was checked with."""
    how: str = "Merge it into the file."
    """Where it goes, and what could keep it from working."""
