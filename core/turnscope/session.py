"""`Session`: a recording that has been read, and the door to every answer about it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from turnscope.gc_pause import without_collection
from turnscope.loading.input_file import regular_file
from turnscope.model.log import Log, clearing_calls
from turnscope.model.origin import Origin
from turnscope.profiles.registry import load_instruction_reader
from turnscope.simulation.setup import Setup
from turnscope.sizing.falls import find_falls
from turnscope.sizing.limits import compaction_trigger, find_limit
from turnscope.sizing.token_counts import token_counts
from turnscope.transcript import Transcript

if TYPE_CHECKING:
    from turnscope.analysis.advice.wording import Advice
    from turnscope.analysis.bill.summary import Bill
    from turnscope.analysis.compare import Comparison
    from turnscope.analysis.cost import Cost
    from turnscope.analysis.instructions.report import Forgot
    from turnscope.analysis.misses import Misses
    from turnscope.analysis.rankings import Ranking
    from turnscope.analysis.trace import Trace
    from turnscope.model.timeline import Timeline


def open(
    path: str | os.PathLike[str],
    *,
    session: str | int | None = None,
    format: str | None = None,
    setup: Setup | None = None,
    options: Mapping[str, Any] | None = None,
    index: bool = True,
    count: bool = True,
) -> "Session":
    """Read a recording; `-` is standard input. Raises RecordingError if it is none.

    `session` is the id or the number of a session in the file; the default is the newest. `options` go to the reader.
    With `index` false nothing is read from the cache or left in it. With `count` false sizes are estimated even if
    the tokenizer's vocabulary is there.
    """
    from turnscope.loading.logs import read_log

    file, temporary = regular_file(path)
    log = read_log(Origin.of(file, session=session, format=format, options=options), index and not temporary)
    return Session(log, token_counts(log) if count else None, setup)


class Subagent(NamedTuple):
    """A subagent that a session ran. `session.open_subagent(subagent.row)` reads it."""

    number: int
    """What `--subagent` takes."""
    row: int
    """Of the tool call that ran it, in the outline."""
    call: int
    task: str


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
        from turnscope.sizing.recorded_timeline import recorded_timeline

        counter = "" if self.setup.counter == "default" else self.setup.counter
        with without_collection():
            recorded = self._limited(recorded_timeline(self.log, self.counts, counter))
        if self.setup.instructions:
            recorded = load_instruction_reader()(recorded, self.setup)
        return recorded

    def _limited(self, timeline: "Timeline") -> "Timeline":
        limited = timeline.limited(find_limit(self.log, timeline.peak, self.setup.limit), self.setup.reserve)
        limited.compact_at = compaction_trigger(self.log)
        return limited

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
        from turnscope.simulation.simulate import simulate

        with without_collection():
            return simulate(self.recorded, spec, self.setup)

    def timeline(self, spec: str | None = None) -> "Timeline":
        """The simulation of a strategy, or with None the recorded run."""
        return self.recorded if spec is None else self.simulate(spec)

    def bill(self) -> "Bill":
        """What the session cost, with its subagents and side requests, and where the money went."""
        from turnscope.analysis.bill.summary import bill_of

        with without_collection():
            return bill_of(self.recorded, self.setup.prices)

    def input_cost(self, spec: str | None = None) -> "Cost":
        """What the input of each call costs by the model of the prompt cache, as recorded or under a strategy."""
        from turnscope.analysis.input_cost import cost_model

        return cost_model(self.recorded, self.setup).of(self.timeline(spec))

    def misses(self, spec: str | None = None) -> "Misses":
        """The tool calls that used a fact which their context no longer held."""
        from turnscope.analysis.misses import find_misses

        return find_misses(self.timeline(spec))

    def forgot(self, spec: str | None = None, *, judge: bool = False) -> "Forgot":
        """The user's instructions, and what each compaction left of them.

        With `judge`, the unclear ones and their summaries are sent to the model at `setup.endpoint`.
        """
        from turnscope.analysis.instructions.follow import forgot, forgot_in_run
        from turnscope.analysis.instructions.run import Run

        if spec is None and not judge and not self.setup.instructions:
            return forgot_in_run(Run.recorded(self.log))  # the blocks need not be sized for this
        timeline = self.timeline(spec)
        report = forgot(timeline)
        if judge:
            from turnscope.analysis.instructions.judge import judge_unclear

            report = judge_unclear(report, timeline, self.setup.endpoint)
        return report

    def trace(self, text: str, spec: str | None = None, *, regex: bool = False, ignore_case: bool = False) -> "Trace":
        """At which calls the model could see a text, and what removed it."""
        from turnscope.analysis.query import Query
        from turnscope.analysis.trace import trace

        return trace(self.timeline(spec), Query(text, regex, ignore_case))

    def compare(self, *specs: str) -> "Comparison":
        """The recorded run and these strategies, each with its scores."""
        from turnscope.analysis.compare import compare

        return compare([self], specs)

    def advice(self) -> "Advice":
        """Which of its agent's own settings would reliably have saved, with the snippet to paste."""
        from turnscope.analysis.advice.wording import advice_for

        with without_collection():
            return advice_for(self)

    def subagents(self) -> list[Subagent]:
        from turnscope.loading.subagents import subagent_rows

        found = []
        for number, position in enumerate(subagent_rows(self.log), 1):
            row = self.log.outline.rows[position]
            found.append(Subagent(number, position, row.call, self.log.block(row.block).preview if row.block else ""))
        return found

    def open_subagent(self, row: int) -> "Session":
        """Raises RecordingError if the subagent's log is missing."""
        from turnscope.loading.subagents import subagent_log

        log = subagent_log(self.log, row)
        return Session(log, token_counts(log), self.setup)

    def transcript(self) -> Transcript:
        """All its turns."""
        transcript = Transcript()
        for event in self.log.outline.events:
            transcript.apply(event)
        return transcript

    def rankings(self) -> "list[Ranking]":
        """Each relevance ranking, with what the model used of it."""
        from turnscope.analysis.rankings import rankings

        return rankings(self.log)

    def stats(self) -> dict[str, Any]:
        """The figures of `turnscope stats`. What the recording does not hold is None."""
        log = self.log
        info = self.log.info
        sized = [call for call in log.calls if call.prompt is not None]
        if sized:
            largest = max(sized, key=lambda call: call.prompt or 0)
            peak = largest.prompt
            basis = largest.basis
        elif log.calls:
            peak = self.recorded.peak
            basis = self.recorded.basis(1)
        else:
            peak = None
            basis = None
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
            "falls": [{"call": call, "size": size} for call, size in find_falls(log).items()],
            "blocks": len(log.blocks),
            "title": info.title,
            "model": info.model,
            "note": info.note,
            "session": log.session_id,
            "sessions": [{"id": entry.id, "title": entry.title, "calls": entry.calls} for entry in log.sessions],
        }
