"""The sizes that an agent lets its user set beside the trigger: a cap on tool output, and the kept tail."""

from typing import NamedTuple

OVER_THE_CAP = "over the cap on tool output"
BEYOND_THE_TAIL = "a summary replaced it, though the usual tail would have kept it"
"""The reasons of the changes that they make."""


class SizeLimit(NamedTuple):
    field: str
    """The policy's parameter."""
    swept: tuple[int, ...]
    """The values that `tune` tries."""
    change: str
    """What advice says to do, with a place for the value."""
    is_tail: bool = False


SHELL_OUTPUT = SizeLimit("shell_output", (4_000, 8_000, 16_000), "Cap shell output at {:,} characters")
KEPT_TAIL = SizeLimit("keep", (5_000, 10_000, 30_000), "Keep the latest {:,} tokens beside a summary", is_tail=True)


def without_middle(text: str, keep: int) -> str:
    """The start and the end of a text, `keep` characters in all, as most agents shorten long output."""
    start = text[: keep // 2]
    end = text[len(text) - keep // 2 :]
    return f"{start}\n[... {len(text) - keep:,} characters left out ...]\n{end}"
