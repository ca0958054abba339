"""The answer of `Session.forgot`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from turnscope.analysis.instructions.cues import Kind
from turnscope.text import plural

Status = Literal["full", "quoted", "reworded", "unclear", "gone", "unknown"]

HELD: tuple[Status, ...] = ("full", "quoted", "reworded")
_LIKELIEST_LOSS_FIRST: tuple[Status, ...] = ("gone", "unclear", "unknown", "reworded", "quoted", "full")


class Verdict(NamedTuple):
    """What the context held of an instruction from one call on."""

    compaction: int
    """0 where the context changed outside a compaction, as under a sliding window."""
    call: int
    status: Status
    closest: str | None = None
    """The sentence of the summary that comes closest to it."""
    block: int = 0
    """The block that was searched, or that has `closest`."""
    judged: bool = False
    """A model decided the status."""


class Repeat(NamedTuple):
    """Where the user said an instruction again, after it had left."""

    text: str
    line: int
    block: int
    call: int


class LaterEdit(NamedTuple):
    """An edit, made after an instruction was gone, of something that it names."""

    path: str
    call: int
    block: int
    name: str | None = None
    """The identifier that the instruction and the edit share, where the instruction does not name the file."""

    def __str__(self) -> str:
        if self.name:
            return f"After it left, code with {self.name} was edited in {self.path} at call {self.call:,}."
        return f"After it left, {self.path} was edited at call {self.call:,}."


class Instruction(NamedTuple):
    text: str
    """The sentence as typed."""
    line: int
    block: int
    call: int
    """The first call that could see it."""
    prompt: int
    """Which of the user's messages it is in, counting from 1."""
    kind: Kind
    verdicts: tuple[Verdict, ...]
    """One for each later compaction, and for each other change to what held it."""
    added: bool = False
    said_again: Repeat | None = None
    later_edit: LaterEdit | None = None
    """Only in the recorded run, since a simulation does not change what the agent did."""

    @property
    def after(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.compaction]

    @property
    def status(self) -> Status:
        """At the end of the run."""
        return self.verdicts[-1].status if self.verdicts else "full"

    @property
    def may_be_lost(self) -> bool:
        return self.status == "gone" or self.said_again is not None

    @property
    def turning_point(self) -> Verdict | None:
        """The verdict from which on the status has been what it is at the end."""
        found = None
        for verdict in reversed(self.verdicts):
            if verdict.status != self.status:
                break
            found = verdict
        return found

    def as_json(self) -> dict[str, Any]:
        fields = self._asdict()
        del fields["verdicts"]
        return fields | {
            "after": [verdict._asdict() for verdict in self.after],
            "status": self.status,
            "since_call": self.turning_point.call if self.turning_point and self.status != "full" else None,
            "said_again": self.said_again._asdict() if self.said_again else None,
            "later_edit": self.later_edit._asdict() if self.later_edit else None,
        }


def urgency(instruction: Instruction) -> tuple[bool, int, bool, int]:
    """A sort key. Rules come before decisions, since a decision is often carried out once and then needs no memory."""
    is_lasting = instruction.added or instruction.kind == "rule"
    status = _LIKELIEST_LOSS_FIRST.index(instruction.status)
    return instruction.said_again is None, status, not is_lasting, instruction.block


class Held(NamedTuple):
    """How many instructions a run holds at its end. The unclear and the unknown ones count only in `high`."""

    low: int
    high: int
    total: int

    @classmethod
    def of(cls, statuses: list[Status]) -> "Held":
        low = sum(status in HELD for status in statuses)
        return cls(low=low, high=len(statuses) - statuses.count("gone"), total=len(statuses))

    def __str__(self) -> str:
        count = f"{self.low:,}" if self.low == self.high else f"{self.low:,} to {self.high:,}"
        return f"{count} of {self.total:,}"


@dataclass(frozen=True)
class Forgot:
    instructions: list[Instruction]
    """The likeliest losses first."""
    dismissed: list[Instruction]
    compactions: int
    instruction_file: str
    """Where this agent's user writes rules that outlive a compaction, such as CLAUDE.md."""
    notes: tuple[str, ...] = ()
    """What kept the answer from being complete."""
    has_clearings: bool = False
    """Whether a run with no compaction had blocks shortened or dropped all the same."""

    @property
    def lost(self) -> list[Instruction]:
        """Those that may be lost: gone at the end, or said again after they left."""
        return [instruction for instruction in self.instructions if instruction.may_be_lost]

    def count(self, status: Status) -> int:
        """Of the instructions with this status at the end, apart from those that were said again."""
        return sum(each.status == status and not each.said_again for each in self.instructions)

    @property
    def held(self) -> Held:
        return Held.of([instruction.status for instruction in self.instructions])

    @property
    def headline(self) -> str:
        total = len(self.instructions)
        doubts = []
        if unclear := self.count("unclear"):
            doubts.append(f"{unclear:,} {'is' if unclear == 1 else 'are'} unclear")
        if unknown := self.count("unknown"):
            doubts.append(f"{unknown:,} {'is' if unknown == 1 else 'are'} behind a summary that cannot be read")
        if self.lost:
            return "; ".join([f"{len(self.lost):,} of {plural(total, 'instruction')} may be lost", *doubts]) + "."
        if doubts:
            return f"Of {plural(total, 'instruction')}, {' and '.join(doubts)}."
        if not self.compactions and not self.has_clearings:
            return "Nothing was compacted, so no instruction was lost."
        if not total:
            return "No instruction is left on the list." if self.dismissed else "No instruction was found."
        kept = "The one instruction was kept" if total == 1 else f"All {total:,} instructions were kept"
        return f"{kept} in full." if self.count("full") == total else f"{kept}."

    def as_json(self) -> dict[str, Any]:
        return {
            "instructions": [instruction.as_json() for instruction in self.instructions],
            "dismissed": [instruction.as_json() for instruction in self.dismissed],
            "held": self.held._asdict(),
            "instruction_file": self.instruction_file,
            "notes": list(self.notes),
        }


def as_rules(instructions: Iterable[Instruction]) -> str:
    """A Markdown list to paste into the agent's instruction file, in the order said."""
    in_order = sorted(instructions, key=lambda instruction: instruction.block)
    sentences = dict.fromkeys(" ".join(instruction.text.split()) for instruction in in_order)
    return "".join(f"- {sentence}\n" for sentence in sentences)
