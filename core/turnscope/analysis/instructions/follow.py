"""Following each instruction through a timeline."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from turnscope.analysis.instructions.contexts import Context, Contexts
from turnscope.analysis.instructions.cues import is_reminder
from turnscope.analysis.instructions.finding import Said, find_instructions, typed_blocks
from turnscope.analysis.instructions.later_edits import LaterEdits
from turnscope.analysis.instructions.matching import Overlap, Wording, wording_of
from turnscope.analysis.instructions.report import Forgot, Held, Instruction, Repeat, Status, Verdict, urgency
from turnscope.analysis.instructions.run import Run
from turnscope.analysis.instructions.words import may_be_negated, plain_words
from turnscope.gc_pause import without_collection
from turnscope.model.log import Compaction, Log, clearing_calls
from turnscope.userdata import store
from turnscope.userdata.store import InstructionChoice, UserDataError

if TYPE_CHECKING:
    from turnscope.model.timeline import Timeline

_REWORDED = 0.5
"""One sentence of the summary has this share of the instruction's words."""
_ABSENT = 0.3
"""An instruction is gone if the whole summary has less than this share."""
_SCATTERED = Overlap(sentence=0.15, whole=0.45, closest=None)
"""It is also gone below both of these shares: some words are there, but not together."""
_FADED = 0.4
_FADED_BY = 0.7
"""A later summary is written from the one before, and drops most instructions. One is gone from it if its share is
below `_FADED`, and below `_FADED_BY` times what the summary before had."""
_REPEAT_OF_REMINDER = 0.3
_REPEAT_OF_RULE = 0.4
_REPEAT_OF_DECISION = 0.7
"""A sentence repeats another if they have this share of the longer one's content words in common."""


def forgot(timeline: "Timeline") -> Forgot:
    """With the sentences that the user added, and without those that they dismissed."""
    return forgot_in_run(Run.of(timeline))


def held_under(timeline: "Timeline", recorded: "Timeline") -> Held:
    """`forgot(timeline).held`, without the history of each instruction where its end is plain."""
    report = forgot(recorded)
    if timeline is recorded:
        return report.held
    said = [Said(each.text, each.block, each.kind, added=each.added) for each in report.instructions]
    with without_collection():
        return Held.of(_Follower(Run.of(timeline), said).final_statuses())


def follow_instructions(timeline: "Timeline", choices: Sequence[InstructionChoice] = ()) -> Forgot:
    """With these choices in place of those that the user saved."""
    return _report(Run.of(timeline), choices)


def forgot_in_run(run: Run) -> Forgot:
    try:
        choices = store.instruction_choices(run.log)
    except UserDataError as error:
        return replace(_report(run, choices=[]), notes=(str(error),))
    return _report(run, choices)


def _report(run: Run, choices: Sequence[InstructionChoice]) -> Forgot:
    added = [choice for choice in choices if choice.choice == "added"]
    dismissed = {choice.text for choice in choices if choice.choice == "dismissed"}
    with without_collection():
        instructions = _recorded_rows(run.log, added)
        if not run.is_as_logged:
            rows = {(each.block, each.text) for each in instructions}
            followed = _with_repeats(_Follower(run, _with_added(run.log, added)).follow_all())
            instructions = sorted((each for each in followed if (each.block, each.text) in rows), key=urgency)
    detached = [choice.text for choice in added if choice.block is None]
    return Forgot(
        instructions=[each for each in instructions if each.text not in dismissed],
        dismissed=[each for each in instructions if each.text in dismissed],
        compactions=len(run.compactions),
        instruction_file=run.log.agent.instruction_file,
        notes=tuple(f"Detached, since its message is no longer in the recording: {text}" for text in detached),
        has_clearings=not run.compactions and bool(clearing_calls(run.changes)),
    )


def _recorded_rows(log: Log, added: Sequence[InstructionChoice]) -> list[Instruction]:
    """The recorded run decides which sentences get a row, so that every simulation has the same rows."""

    def follow() -> list[Instruction]:
        followed = _Follower(Run.recorded(log), _with_added(log, added)).follow_all()
        edits = LaterEdits(log)
        rows = _without_duplicates(_with_repeats(followed))
        return sorted((row._replace(later_edit=edits.after_loss_of(row)) for row in rows), key=urgency)

    return follow() if added else log.derived("followed instructions", follow, keep=True)


def _with_added(log: Log, added: Sequence[InstructionChoice]) -> list[Said]:
    said = {(each.block, each.text): each for each in find_instructions(log)}
    for choice in added:
        if choice.block:
            said[choice.block, choice.text] = Said(choice.text, choice.block, "rule", added=True)
    return sorted(said.values(), key=lambda each: each.block)


class _Step(NamedTuple):
    verdict: Verdict
    share: float | None = None
    """How much of the instruction one sentence of a summary had. None while it has met no summary."""


class _Follower:
    def __init__(self, run: Run, said: list[Said]) -> None:
        self._run = run
        self._said = said
        self._contexts = Contexts(run, followed={each.block for each in said})
        self._typed = typed_blocks(run.log)
        self._checkpoints: dict[int, list[tuple[int, Compaction | None]]] = {}

    def follow_all(self) -> list[Instruction]:
        return [self._follow(each) for each in self._said if self._was_sent(each.block)]

    def final_statuses(self) -> list[Status]:
        return [self._final_status(each) for each in self._said if self._was_sent(each.block)]

    def _final_status(self, said: Said) -> Status:
        """One that ends in full, or with no summary to hold it, ends so whatever came before."""
        call, compaction = self._checkpoints_of(said.block)[-1]
        as_typed = _Step(Verdict(0, call, "full"))
        status = self._judge(wording_of(said.text), said.block, call, compaction, as_typed).verdict.status
        if status == "full" or (status == "gone" and not self._contexts.at(call, compaction).summaries):
            return status
        return self._follow(said).status

    def _was_sent(self, block: int) -> bool:
        """False for a prompt that the user took back by rewinding, and for one that this timeline never has."""
        forms = self._contexts.forms(block)
        return bool(forms) and (forms[-1].is_full or not forms[-1].routine)

    def _follow(self, said: Said) -> Instruction:
        block = self._contexts.blocks[said.block]
        wording = wording_of(said.text)
        step = _Step(Verdict(0, block.entered, "full"))
        verdicts = []
        for call, compaction in self._checkpoints_of(said.block):
            previous = step
            step = self._judge(wording, said.block, call, compaction, previous)
            if compaction or self._is_news(step.verdict, previous.verdict):
                verdicts.append(step.verdict)
            else:
                step = previous
        return Instruction(
            text=said.text,
            line=block.line,
            block=said.block,
            call=block.entered,
            prompt=max(bisect_right(self._typed, said.block), 1),
            kind=said.kind,
            verdicts=tuple(verdicts),
            added=said.added,
        )

    def _is_news(self, verdict: Verdict, previous: Verdict) -> bool:
        """Outside a compaction only the block's own return is good news: a later quote is the user's repeat."""
        if verdict.status == previous.status:
            return False
        return "full" in (verdict.status, previous.status) or verdict.status == "gone"

    def _checkpoints_of(self, block: int) -> list[tuple[int, Compaction | None]]:
        """Each later compaction, each other change to the block, and the end of the run."""
        if block not in self._checkpoints:
            compactions = [each for each in self._run.compactions if not self._contexts.came_after(block, each)]
            first, *later = self._contexts.forms(block)
            others = {form.call for form in later}
            if not first.is_full:
                others.add(first.call)
            others.add(len(self._run.log.calls) + 1)
            others.difference_update(each.call for each in compactions)
            points: list[tuple[int, Compaction | None]] = [(each.call, each) for each in compactions]
            points += [(call, None) for call in others]
            self._checkpoints[block] = sorted(points, key=lambda point: point[0])
        return self._checkpoints[block]

    def _judge(self, wording: Wording, block: int, call: int, compaction: Compaction | None, previous: _Step) -> _Step:
        number = compaction.number if compaction else 0
        form = self._contexts.form_at(block, call)
        if form.is_full or (form.text and self._contexts.passage(form.text).quote_of(wording)):
            return _Step(Verdict(number, call, "full"))
        context = self._contexts.at(call, compaction)
        if quote := context.quote_of(wording):
            return _Step(Verdict(number, call, "quoted", closest=quote[1], block=quote[0]), share=1)
        overlap, summary = _best_overlap(context, wording)
        status = _status(wording, overlap, context, previous)
        opaque = [holder.block for holder in context.summaries if holder.passage is None]
        if status != "reworded" and (opaque or form.is_unrecorded) and previous.verdict.status != "gone":
            return _Step(Verdict(number, call, "unknown", block=opaque[-1] if opaque else block), previous.share)
        if not compaction and context.summaries and status == "gone" and summary == previous.verdict.block:
            return previous  # the same summary is still there, and it has been judged
        return _Step(Verdict(number, call, status, closest=overlap.closest, block=summary), overlap.sentence)


def _best_overlap(context: Context, wording: Wording) -> tuple[Overlap, int]:
    best = (Overlap(sentence=0, whole=0, closest=None), 0)
    for block, passage in context.summaries:
        if passage and (overlap := passage.overlap(wording)).sentence >= best[0].sentence:
            best = (overlap, block)
    return best


def _status(wording: Wording, overlap: Overlap, context: Context, previous: _Step) -> Status:
    readable = [holder.passage for holder in context.summaries if holder.passage and holder.passage.text.strip()]
    if not readable:
        return "gone"
    if overlap.sentence >= _REWORDED and overlap.closest:
        if len(wording.content) > 1 and _agrees(wording, overlap.closest):
            return "reworded"
        return "gone" if previous.verdict.status == "gone" else "unclear"
    if previous.verdict.status == "gone":
        return "gone"
    if not wording.english or not all(passage.english for passage in readable):
        return "unclear"  # the summary may have it in another language
    if overlap.whole < _ABSENT or (overlap.sentence < _SCATTERED.sentence and overlap.whole < _SCATTERED.whole):
        return "gone"
    if previous.share is not None and overlap.sentence < min(_FADED, _FADED_BY * previous.share):
        return "gone"
    return "unclear"


def _agrees(wording: Wording, sentence: str) -> bool:
    """A topic's words can survive while its prohibition or its figure is lost."""
    words = plain_words(sentence)
    return (not wording.negated or may_be_negated(words)) and wording.numbers.issubset(words)


def _with_repeats(instructions: list[Instruction]) -> list[Instruction]:
    """Give each instruction the first later one that repeats it while it was out of the context."""
    by_word: dict[str, list[int]] = defaultdict(list)
    for position, instruction in enumerate(instructions):
        for word in wording_of(instruction.text).content:
            by_word[word].append(position)
    marked = []
    for position, instruction in enumerate(instructions):
        wording = wording_of(instruction.text)
        if any(verdict.status not in ("full", "quoted") for verdict in instruction.verdicts):
            shared: Counter[int] = Counter()
            for word in wording.content:
                shared.update(by_word[word][bisect_right(by_word[word], position) :])
            least = max(_REPEAT_OF_REMINDER * len(wording.content), 1)
            for later in (instructions[at] for at in sorted(at for at, count in shared.items() if count >= least)):
                if _had_left(instruction, later) and _repeats(instruction, later):
                    repeat = Repeat(text=later.text, line=later.line, block=later.block, call=later.call)
                    instruction = instruction._replace(said_again=repeat)
                    break
        marked.append(instruction)
    return marked


def _had_left(instruction: Instruction, later: Instruction) -> bool:
    still_to_come = {verdict.compaction for verdict in later.after}
    past = [each for each in instruction.verdicts if each.call <= later.call and each.compaction not in still_to_come]
    return later.block != instruction.block and bool(past) and past[-1].status not in ("full", "quoted")


def _repeats(earlier: Instruction, later: Instruction) -> bool:
    first = wording_of(earlier.text)
    second = wording_of(later.text)
    if first.plain == second.plain:
        return True
    shared = len(first.content & second.content)
    longer = max(len(first.content), len(second.content))
    shorter = min(len(first.content), len(second.content))
    if is_reminder(later.text):
        return shared >= min(2, shorter) and shared >= _REPEAT_OF_REMINDER * longer
    if first.negated != second.negated or first.numbers != second.numbers:
        return False  # the user changed their mind
    if shared < 2 or shared < shorter * 2 / 3:
        return False
    return shared >= longer * (_REPEAT_OF_RULE if earlier.kind == later.kind == "rule" else _REPEAT_OF_DECISION)


def _without_duplicates(instructions: list[Instruction]) -> list[Instruction]:
    """A sentence that was typed twice and fared the same both times is one row."""
    first: dict[tuple[str, tuple[Status, ...]], Instruction] = {}
    for instruction in instructions:
        first.setdefault((instruction.text, tuple(verdict.status for verdict in instruction.verdicts)), instruction)
    return list(first.values())
