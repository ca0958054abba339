"""The rows of "Lost here", and the few words that sum a compaction up. No Qt."""

from collections.abc import Iterator
from typing import NamedTuple

from turnscope.analysis.losses import Losses, Lost, LostInstruction, Reread
from turnscope.text import plural, short_number


class Item(NamedTuple):
    """One row of the list. A row with no block is a heading."""

    text: str
    block: int = 0
    call: int = 0
    """The later call that needed it, whose block is `use`."""
    use: int = 0
    tone: str = "text"
    mono: bool = True
    tip: str = ""
    instruction: LostInstruction | None = None


class Remark(NamedTuple):
    text: str = ""
    tone: str = "muted"


class Verdict(NamedTuple):
    """Red is for what was needed while it was gone: a fact that a call used, or an instruction that was said again."""

    instructions: Remark = Remark()
    facts: Remark = Remark()


def verdict(found: Losses) -> Verdict:
    return Verdict(_on_instructions(found), _on_facts(found))


def _on_instructions(found: Losses) -> Remark:
    lost = [each for each in found.instructions if _instruction_group(each) == "lost"]
    if not lost:
        return Remark()
    tone = "error" if any(each.repeated_call for each in lost) else "warning"
    return Remark(f"{plural(len(lost), 'instruction')} may be lost", tone)


def _on_facts(found: Losses) -> Remark:
    missed = [fact for fact in found.facts if fact.missed]
    if certain := sum(not fact.unknown for fact in missed):
        return Remark(f"{plural(certain, 'fact')} needed while gone", "error")
    if missed:
        return Remark(f"up to {plural(len(missed), 'fact')} needed while gone")
    if found.unreadable and not found.facts:
        return Remark("its text is not recorded")
    return Remark("no fact needed while gone")


def _instruction_item(lost: LostInstruction) -> Item:
    tip = [lost.text, f"Status: {lost.status}."]
    if lost.closest and lost.status != "quoted":
        tip.append(f"Closest in the summary: {lost.closest}")
    tone = "warning" if lost.status == "gone" else "text"
    if lost.repeated_call:
        tip.append(f"You said it again before call {lost.repeated_call}.")
        tone = "error"
    return Item(
        " ".join(lost.text.split()),
        block=lost.block,
        call=lost.repeated_call,
        use=lost.repeated_block,
        tone=tone,
        mono=False,
        tip="\n".join(tip),
        instruction=lost,
    )


def _item(lost: Lost, mono: bool = True) -> Item:
    tip = [lost.text, f"It stood in block {lost.block}."]
    text = lost.text
    tone = "error" if lost.missed else "text"
    if lost.unknown:
        tip.append("Unknown: a summary whose text is not recorded may still hold it.")
        text = f"{text} (may be in the summary)"
        tone = "muted"
    if lost.needed_call:
        tip.append(f"Call {lost.needed_call} used it, {'and had no copy' if lost.missed else 'after it came back'}.")
    return Item(
        text, block=lost.block, call=lost.needed_call, use=lost.needed_block, tone=tone, mono=mono, tip="\n".join(tip)
    )


def _reread_item(read: Reread) -> Item:
    name = read.path.rpartition("/")[2]
    return Item(
        f"{name} · {short_number(read.size)}", block=read.dropped_block, call=read.call, use=read.block, tip=read.path
    )


def _instruction_group(lost: LostInstruction) -> str:
    if lost.repeated_call or lost.status == "gone":
        return "lost"
    return lost.status if lost.status in ("unclear", "unknown") else "kept"


def items_of(found: Losses) -> Iterator[Item]:
    def instructions(group: str) -> list[Item]:
        return [_instruction_item(each) for each in found.instructions if _instruction_group(each) == group]

    groups = {
        "Instructions that may be lost": instructions("lost"),
        "Instructions that are unclear": instructions("unclear"),
        "Instructions in unrecorded text": instructions("unknown"),
        "Needed while gone": [_item(fact) for fact in found.facts if fact.missed],
        "Files read again": [_reread_item(read) for read in found.rereads],
        "Your messages": [_item(message, mono=False) for message in found.messages],
        "Used once it was back": [_item(fact) for fact in found.facts if fact.needed_call and not fact.missed],
        "Instructions still in the context": instructions("kept"),
    }
    for title, items in groups.items():
        if items:
            yield Item(f"{title} · {len(items):,}")
            yield from items
    if others := [_item(fact) for fact in found.facts if not fact.needed_call]:
        total = len(others) + found.fact_count - len(found.facts)
        count = f"first {len(others):,} of {total:,}" if total > len(others) else f"{total:,}"
        yield Item(f"Names not used again · {count}")
        yield from others
