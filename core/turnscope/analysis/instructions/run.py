"""`Run`: what became of each block in a recorded or a simulated run. Unlike a `Timeline` it needs no sizes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from turnscope.model.log import Block, Change, Compaction, Log

if TYPE_CHECKING:
    from turnscope.model.timeline import Timeline


class Run(NamedTuple):
    """The fields are those of a `Timeline`."""

    log: Log
    changes: Sequence[Change]
    compactions: list[Compaction]
    own_blocks: Sequence[Block] = ()
    own_texts: Sequence[str | None] = ()
    left_out: frozenset[int] = frozenset()
    simulated: bool = False

    @classmethod
    def recorded(cls, log: Log) -> "Run":
        """Sizing infers changes only to thinking, which holds no instruction, so the log's own are all that matter."""
        return cls(log, log.changes, log.compactions)

    @classmethod
    def of(cls, timeline: "Timeline") -> "Run":
        if not timeline.simulated and not timeline.own_blocks:
            return cls.recorded(timeline.log)
        return cls(
            log=timeline.log,
            changes=timeline.changes,
            compactions=timeline.compactions,
            own_blocks=timeline.own_blocks,
            own_texts=timeline.own_texts,
            left_out=timeline.left_out,
            simulated=timeline.simulated,
        )

    @property
    def is_as_logged(self) -> bool:
        return self.changes is self.log.changes

    def text(self, id: int) -> str | None:
        own = id - len(self.log.blocks)
        return self.own_texts[own - 1] if own > 0 else self.log.text(id)
