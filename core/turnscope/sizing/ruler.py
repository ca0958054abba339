"""Sizes before calibration: from a tokenizer, from an agent's own estimator, or at four bytes a token."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from turnscope.events.terms import SizeBasis
from turnscope.model.log import Block, Log
from turnscope.profiles import registry
from turnscope.sizing import tokenizer
from turnscope.text import byte_length


class Estimator(Protocol):
    """The module that an agent names as its `counter`."""

    def text_tokens(self, text: str) -> int: ...

    def sizes(self, log: Log, others: list[int]) -> list[int]: ...


@cache
def _estimator(name: str) -> Estimator:
    estimator: Estimator = registry.load(*registry.counters()[name])
    return estimator


@dataclass(slots=True)
class TextRuler:
    """Sizes text as the blocks of one log were sized."""

    unit: str
    counted: bool
    """Whether text is counted with the tokenizer."""
    scale: float = 1.0
    calibrated: bool = False
    counter: str = ""
    """The agent whose own estimator sizes text, if the user chose one."""

    @property
    def basis(self) -> SizeBasis:
        """Whether sizes are counted or estimated before calibration."""
        return "counted" if self.counted or self.unit == "chars" else "estimated"

    def raw(self, text: str) -> int:
        if self.unit == "chars":
            return len(text)
        if self.counter:
            return _estimator(self.counter).text_tokens(text)
        return tokenizer.count(text) if self.counted else (byte_length(text) + 3) // 4

    def __call__(self, text: str) -> int:
        return round(self.raw(text) * self.scale)


def raw_sizes(log: Log, counts: Sequence[int] | None, counter: str) -> list[int]:
    """The size of each block before calibration, by id. Item 0 is unused."""
    if counter:
        return _estimator(counter).sizes(log, raw_sizes(log, counts=None, counter=""))
    in_chars = log.info.unit == "chars"
    sizes = [0]
    reply_sizes: dict[int, int] = {}
    hidden_thinking: dict[int, Block] = {}
    for block in log.blocks:
        name_length = len(block.tool) if block.kind == "tool_call" else 0
        if block.stated_size is not None:
            size = block.stated_size
        elif in_chars:
            size = block.chars + name_length
        elif counts:
            size = counts[block.id - 1] + (name_length + 3) // 4
        else:
            size = (block.bytes + name_length + 3) // 4
        sizes.append(size)
        if block.role == "assistant" and block.call:
            reply_sizes[block.call] = reply_sizes.get(block.call, 0) + size
            if block.kind == "thinking" and (block.opaque or block.signed) and block.stated_size is None:
                hidden_thinking[block.call] = block
    if hidden_thinking and not in_chars:
        outputs = {call.number: call.output or 0 for call in log.calls}
        for call, block in hidden_thinking.items():
            sizes[block.id] += _hidden_size(block, output=outputs[call], visible=reply_sizes[call])
    return sizes


def _hidden_size(thinking: Block, *, output: int, visible: int) -> int:
    """The tokens of a thinking block that its text does not show: its call's output, less the visible reply.

    Signed thinking has text, which may be a mere digest. It is taken for one if over half of the output is missing.
    """
    missing = output - visible
    threshold = 0 if thinking.opaque else visible
    return missing if missing > threshold else 0
