"""A session, a timeline or a comparison made again from masked events.

Sizes are carried over from the original, so that what is shared has the figures that the window shows.
"""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from turnscope.analysis.compare import Comparison, Run
from turnscope.analysis.misses import Misses
from turnscope.building.builder import Builder
from turnscope.errors import TurnscopeError
from turnscope.export.convert import converted_events, events_with_subagents
from turnscope.export.masking.events import learn_events, mask_events
from turnscope.export.masking.masker import Masker, Secret
from turnscope.gc_pause import without_collection
from turnscope.loading.input_file import PIPED_NAME, is_piped
from turnscope.model.log import Block, Compaction, Log
from turnscope.model.timeline import Timeline
from turnscope.session import Session
from turnscope.sources.base import Problem
from turnscope.store.packed import Packed
from turnscope.text import first_line
from turnscope.userdata import store


def secrets_of(source: Timeline | Comparison, words: Sequence[str] = ()) -> list[Secret]:
    """What masking replaces in a run with the user's notes on it, or in a comparison. Fit to be a job."""
    masker = Masker(words)
    if isinstance(source, Comparison):
        masked_comparison(source, masker)
    else:
        companions = own_words(source.log)
        masked_timeline(source, masker, companions)
        for text in companions:
            masker.mask(text)
    return [secret for secret in masker.secrets if secret.places or secret.kind == "word"]


def own_words(log: Log) -> list[str]:
    """What the user wrote about a session."""
    with suppress(store.UserDataError):
        return [mark.note for mark in store.marks(log)]
    return []


def masked_log(log: Log, masker: Masker, companions: Iterable[str] = ()) -> Log:
    """It has the same blocks and calls, holds its subagents inline, and names no file."""
    builder = Builder(format=log.info.format)
    with without_collection():
        lines_and_events = list(events_with_subagents(log))
        masked_events = mask_events((event for _, event in lines_and_events), masker, companions)
        for (line, _), event in zip(lines_and_events, masked_events, strict=True):
            with suppress(Exception):  # it failed in the original too, which lists it among its problems
                builder.feed(event, line)
        masked = builder.snapshot()
    if (len(masked.blocks), len(masked.calls)) != (len(log.blocks), len(log.calls)):
        raise TurnscopeError("Masking changed the structure of the recording. If you added words, try longer ones.")
    blocks = zip(masked.blocks, log.blocks, strict=True)
    masked.blocks = Packed(Block, [structs.replace(block, bytes=was.bytes, chars=was.chars) for block, was in blocks])
    masked.problems = [Problem(line, masker.mask(message)) for line, message in log.problems]
    masked.session_id = log.session_id
    return masked


def masked_timeline(timeline: Timeline, masker: Masker, companions: Iterable[str] = ()) -> Timeline:
    log = masked_log(timeline.log, masker, [*filter(None, timeline.own_texts), *companions])
    return _on_masked_log(timeline, log, masker)


def _on_masked_log(timeline: Timeline, log: Log, masker: Masker) -> Timeline:
    """What a timeline adds to its log is no event: a model's summaries, say, or instruction files."""

    def mask(text: str | None) -> str | None:
        return text and masker.mask(text)

    masked = copy.copy(timeline)
    masked.log = log
    masked.name = masker.mask(timeline.name)
    masked.notes = [masker.mask(note) for note in timeline.notes]
    masked.own_texts = [mask(text) for text in timeline.own_texts]
    masked.own_blocks = [
        structs.replace(block, label=masker.mask(block.label), preview=first_line(text or ""))
        for block, text in zip(timeline.own_blocks, masked.own_texts, strict=True)
    ]
    masked.changes = [
        structs.replace(change, text=mask(change.text), reason=masker.mask(change.reason))
        for change in timeline.changes
    ]
    masked.compactions = [_masked_compaction(group, masker) for group in timeline.compactions]
    masked.failures = [_masked_compaction(group, masker) for group in timeline.failures]
    return masked


def _masked_compaction(group: Compaction, masker: Masker) -> Compaction:
    details = {masker.mask(name): masker.mask(text) for name, text in group.details.items()}
    return replace(group, name=masker.mask(group.name), error=masker.mask(group.error), details=details)


def masked_session(session: Session, masker: Masker, companions: Iterable[str] = ()) -> Session:
    recorded = masked_timeline(session.recorded, masker, companions)
    masked = Session(recorded.log, session.counts, replace(session.setup, endpoint=None))
    masked.recorded = recorded
    return masked


def masked_comparison(comparison: Comparison, masker: Masker) -> Comparison:
    logs = {run.timeline.log.key: run.timeline.log for run in comparison.runs if run.timeline}
    if len(logs) > 1:  # one recording may name a password that another only uses
        for log in logs.values():
            learn_events(converted_events(log), masker)
    masked_logs = {key: masked_log(log, masker) for key, log in logs.items()}
    return Comparison([_masked_run(run, masker, masked_logs) for run in comparison.runs])


def _masked_run(run: Run, masker: Masker, logs: dict[str, Log]) -> Run:
    timeline = run.timeline and _on_masked_log(run.timeline, logs[run.timeline.log.key], masker)
    return replace(
        run,
        name=run.name if run.recorded else masker.mask(run.name),
        title=masker.mask(run.title),
        file=str(Path(run.file).with_name(PIPED_NAME)) if is_piped(run.file) else masker.mask(run.file),
        error=masker.mask(run.error),
        timeline=timeline,
        misses=_masked_misses(run.misses, timeline, masker) if run.misses and timeline else run.misses,
    )


def _masked_misses(misses: Misses, timeline: Timeline, masker: Masker) -> Misses:
    """A fact may be a mere part of a secret. So it is shown only if the masked text that used it still holds it."""
    masked: dict[str, str] = {fact: masker.mask(fact) for fact in set(misses.facts)}
    uses: Sequence[int] = misses.uses.tolist()
    facts = [
        masked[fact] if masked[fact] in (timeline.text(use) or "") else "[masked]"
        for fact, use in zip(misses.facts, uses, strict=True)
    ]
    return replace(misses, facts=facts)
