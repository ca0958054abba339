"""A recording that has been read: its log, its recorded timeline, and simulations of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from turnscope.collector import without_collection
from turnscope.context.limit import find_limit
from turnscope.context.log import Log, clearing_calls
from turnscope.strategies.setup import Setup
from turnscope.transcript import Transcript

if TYPE_CHECKING:
    from turnscope.context.timeline import Timeline


class Session:
    """Made by `turnscope.open`. It pickles cheaply, since the text stays in the index."""

    def __init__(self, log: Log, counts: Sequence[int] | None = None, setup: Setup | None = None) -> None:
        self.log = log
        self.counts = counts
        """Each block's tokens by tiktoken, or None while sizes are estimated."""
        self.setup = setup or Setup()

    @cached_property
    def recorded(self) -> "Timeline":
        """The run as it happened."""
        from turnscope.context.recorded import recorded_timeline

        with without_collection():
            recorded = self._limited(recorded_timeline(self.log, self.counts, self.setup.counter == "actx"))
        if self.setup.instructions:
            from turnscope.strategies.actx.instructions import with_instructions

            return with_instructions(recorded, self.setup)
        return recorded

    def _limited(self, timeline: "Timeline") -> "Timeline":
        return timeline.limited(find_limit(self.log, timeline.peak, self.setup.limit), self.setup.reserve)

    @property
    def sized(self) -> bool:
        """Whether `recorded` has been computed, and so costs nothing to read."""
        return "recorded" in vars(self)

    def with_setup(self, setup: Setup) -> "Session":
        twin = Session(self.log, self.counts, setup)
        if self.sized and setup.sizing == self.setup.sizing:
            twin.recorded = twin._limited(self.recorded)
        return twin

    def simulate(self, spec: str) -> "Timeline":
        """The same recording under a strategy, such as `window(blocks=30)`."""
        from turnscope.strategies.simulate import simulate

        with without_collection():
            return simulate(self.recorded, spec, self.setup)

    def transcript(self) -> Transcript:
        """All its turns."""
        transcript = Transcript()
        for event in self.log.outline.events:
            transcript.apply(event)
        return transcript

    def stats(self) -> dict[str, Any]:
        """The figures of `turnscope stats`. What the recording does not hold is None."""
        log, info = self.log, self.log.info
        sized = [call for call in log.calls if call.prompt is not None]
        if sized:
            largest = max(sized, key=lambda call: call.prompt or 0)
            peak, basis = largest.prompt, largest.basis
        elif log.calls:
            peak, basis = self.recorded.peak, self.recorded.basis(1)
        else:
            peak = basis = None
        limit = find_limit(log, peak or 0, self.setup.limit)
        return {
            "format": info.format,
            "turns": log.turns,
            "calls": len(log.calls),
            "compactions": len(log.compactions),
            "clearings": len(clearing_calls(log.changes)),
            "peak_prompt_tokens": peak if info.unit == "tokens" else None,
            "output_tokens": info.output,
            "limit": limit.size if limit else None,
            "problems": [problem._asdict() for problem in log.problems],
            "notices": [notice._asdict() for notice in log.notices],
            "unit": info.unit,
            "peak": peak,
            "peak_basis": basis,
            "limit_source": limit.source if limit else None,
            "failed_compactions": len(log.failures),
            "blocks": len(log.blocks),
            "title": info.title,
            "model": info.model,
            "note": info.note,
        }
