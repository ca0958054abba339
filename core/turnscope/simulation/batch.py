"""Clearing tool results in batches."""

from turnscope.model.log import Block
from turnscope.simulation.context import Context


class Batch:
    """Tool results that wait to be cleared together, since every edit makes the prompt cache be written again."""

    def __init__(self) -> None:
        self.waiting: dict[int, tuple[str, int]] = {}
        """By block id: its placeholder, and what clearing it would save."""
        self.saving = 0
        self.held_back = False

    def add(self, context: Context, result: Block, placeholder: str) -> None:
        """A result that is gone, pinned or no larger than the placeholder is passed over."""
        self.discard(result.id)
        if result.id in context.sent and not context.pinned(result):
            saving = sum(map(context.size_of, _with_media(context, result))) - context.measure(placeholder)
            if saving > 0:
                self.waiting[result.id] = (placeholder, saving)
                self.saving += saving

    def discard(self, id: int) -> None:
        if id in self.waiting:
            _, saving = self.waiting.pop(id)
            self.saving -= saving

    def clear(self, context: Context, minimum: int, reason: str) -> None:
        """Clear them all if that saves at least `minimum`, or the user chose this call; else none."""
        minimum = 0 if context.forced else minimum
        if self.saving >= minimum:  # the recording or another strategy may have shortened some meanwhile
            for id, (placeholder, _) in list(self.waiting.items()):
                self.add(context, context.block(id), placeholder)
        if self.saving < minimum:
            self.held_back = self.held_back or bool(self.waiting)
            return
        for id, (placeholder, _) in self.waiting.items():
            clear_result(context, context.block(id), placeholder, reason)
        self.waiting = {}
        self.saving = 0


def clear_result(context: Context, result: Block, placeholder: str, reason: str) -> None:
    """Send the placeholder in place of a tool result, and drop the media inside it."""
    text, *media = _with_media(context, result)
    context.shorten(text, placeholder, reason, state="cleared")
    for block in media:
        context.drop(block, reason)


def _with_media(context: Context, result: Block) -> list[Block]:
    """A tool result, followed by the media inside it."""
    if not result.pair:
        return [result]
    return context.results(context.block(result.pair)) or [result]
