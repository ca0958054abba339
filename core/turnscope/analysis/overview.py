"""The bill and the findings as lines to show, for the Overview screen and the shared page."""

from contextlib import suppress
from datetime import datetime
from pathlib import PureWindowsPath
from typing import NamedTuple

from turnscope.analysis.bill.blocks import costliest_blocks
from turnscope.analysis.bill.part_names import API_PRICES, PART_TONES
from turnscope.analysis.bill.parts import Part
from turnscope.analysis.bill.rewrites import duration_in_words
from turnscope.analysis.bill.summary import Bill, bill_of, dollars
from turnscope.analysis.findings import Finding, findings
from turnscope.model.log import Log
from turnscope.model.timeline import Floats, Timeline
from turnscope.text import plural, short_number

BLOCKS_SHOWN = 3
_ITEMS_IN_A_NOTE = 3
_ITEMS_IN_A_TIP = 12
_FINDING_TONES = {
    "duplicate_read": "tool_result",
    "oversized_result": "tool_result",
    "cache_rebuild": "error",
    "unexplained_fall": "unrecorded",
    "weak_compaction": "summary",
    "rejected_prune": "summary",
}
_UNITS = {"tokens": "tokens", "chars": "characters"}


class Line(NamedTuple):
    """A row of a card, and the place that it leads to."""

    tone: str
    name: str
    amount: str
    call: int
    block: int = 0
    view: str = "replay"
    label: str = ""
    """A muted word before the name."""
    note: str = ""
    share: float | None = None
    tip: str = ""
    is_code: bool = False
    """The name is a path or a command."""


class Money(NamedTuple):
    """A bill, ready to show."""

    unit: str
    amount: float
    figure: str
    caption: str
    small_print: str
    """What the figures may lack, and what kind of prices they are."""
    prices: str
    subagents: int
    lists: dict[str, list[Line]]
    """`parts`, `tools`, `prompts` and `subagents`."""
    block_amounts: Floats


def describe(log: Log, subagents: int = 0) -> str:
    """Such as "Claude Code · billing-api · 14 March, 3 h 12 min · 31 prompts · 412 calls · 2 compactions"."""
    info = log.info
    facts = [
        info.agent or log.agent.title,
        PureWindowsPath(info.cwd or "").name,  # which splits at either kind of slash
        info.model,
        _when(log),
        plural(log.turns, "prompt"),
        plural(len(log.calls), "call"),
        plural(len(log.compactions), "compaction") if log.compactions else "",
        plural(subagents, "subagent") if subagents else "",
    ]
    return " · ".join(fact for fact in facts if fact)


def _when(log: Log) -> str:
    start = log.info.started
    end = log.calls[-1].time if log.calls else None
    with suppress(OverflowError, OSError, ValueError):
        if start:
            day = datetime.fromtimestamp(start)
            length = f", {duration_in_words(end - start)}" if end and end - start >= 1 else ""
            return f"{day.day} {day:%B %Y}{length}"
    return ""


def money_of(recorded: Timeline, prices: str = "") -> Money:
    bill = bill_of(recorded, prices)
    total = bill.in_words(bill.amount)
    if bill.priced:
        caption = "at least, at API prices" if bill.at_least else "in all, at API prices"
    else:
        caption = f"{_UNITS[bill.unit]} {'at least' if bill.shortfalls else 'in all'}"
    if bill.requests and all(request.estimated for request in bill.requests if request.prompt):
        caption += ", estimated"
    return Money(
        unit=bill.unit,
        amount=bill.amount,
        figure=total if bill.requests or bill.priced else "",
        caption=caption,
        small_print=_small_print(bill, inherited=sum(call.inherited for call in recorded.log.calls)),
        prices=_sentence(bill.prices),
        subagents=bill.subagents,
        lists={
            "parts": [_part_line(bill, part) for part in bill.parts],
            "tools": _item_lines(bill, "tool_results"),
            "prompts": _prompt_lines(bill),
            "subagents": _item_lines(bill, "subagents"),
        },
        block_amounts=bill.block_amounts,
    )


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def _small_print(bill: Bill, inherited: int) -> str:
    sentences = []
    if bill.shortfalls:
        sentences.append(f"It may be more: {'; '.join(bill.shortfalls)}.")
    if not bill.priced:
        return " ".join([*sentences, f"The cost is unknown: {bill.prices}."])
    if inherited:
        sentences.append(f"This fork does not pay for {plural(inherited, 'inherited call')}.")
    if bill.estimated and bill.reported:
        sentences.append(f"{bill.in_words(bill.estimated)} of it is estimated.")
    return " ".join([*sentences, API_PRICES])


def _part_line(bill: Bill, part: Part) -> Line:
    items = [f"{item.name} {bill.in_words(item.amount)}" for item in part.items]
    if part.key == "subagents":
        note = f"{part.note}; the largest, “{part.items[0].name}”, {bill.in_words(part.items[0].amount)}"
    else:
        note = part.note or " · ".join(_first(items, _ITEMS_IN_A_NOTE))
    return Line(
        tone=PART_TONES[part.key],
        name=part.name,
        amount=bill.in_words(part.amount),
        call=part.call,
        block=part.block,
        view="diff" if part.key == "summaries" else "replay",
        note=note,
        share=part.amount / bill.amount,
        tip="\n".join(filter(None, [part.note, *_first(items, _ITEMS_IN_A_TIP)])),
    )


def _first(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [*items[:count], f"{len(items) - count:,} more"]


def _item_lines(bill: Bill, key: str) -> list[Line]:
    return [
        Line(
            tone=PART_TONES[key],
            name=item.name,
            amount=bill.in_words(item.amount),
            call=item.call,
            block=item.block,
            share=item.amount / bill.amount,
        )
        for part in bill.parts
        if part.key == key
        for item in part.items
    ]


def _prompt_lines(bill: Bill) -> list[Line]:
    lines = []
    for prompt in sorted(bill.prompts, key=lambda prompt: -prompt.amount):
        if not prompt.amount:
            break
        duration = f" in {duration_in_words(prompt.duration)}" if prompt.duration else ""
        line = Line(
            tone="user",
            label=f"prompt {prompt.turn:,}" if prompt.turn else "",
            name=prompt.text if prompt.turn else "Before the first prompt",
            amount=bill.in_words(prompt.amount),
            call=prompt.call,
            block=prompt.block,
            view="read",
            note=plural(prompt.calls, "call") + duration,
            share=prompt.amount / bill.amount,
        )
        lines.append(line)
    return lines


def block_lines(recorded: Timeline, amounts: Floats, total_dollars: float | None) -> list[Line]:
    """`total_dollars` is None where the amounts are tokens or characters."""
    return [
        Line(
            tone=block.kind,
            label=block.label,
            name=block.subject,
            amount=short_number(block.amount) if total_dollars is None else dollars(block.amount, beside=total_dollars),
            call=block.call,
            block=block.block,
            note=block.note,
            is_code=bool(block.tool),
        )
        for block in costliest_blocks(recorded, amounts, BLOCKS_SHOWN)
    ]


def finding_lines(recorded: Timeline, prices: str = "") -> list[Line]:
    found = findings(recorded, prices=prices)
    in_money = any(finding.money is not None for finding in found)
    unit = _UNITS[recorded.log.info.unit]
    largest = max((finding.money or 0.0 for finding in found), default=0.0)
    return [
        Line(
            tone=_FINDING_TONES[finding.kind],
            name=f"Read again: {finding.subject}" if finding.kind == "duplicate_read" else finding.title,
            amount=_finding_amount(finding, unit if in_money else "", largest),
            call=finding.evidence[0].call,
            block=finding.evidence[0].block,
            tip=finding.detail,
        )
        for finding in found
    ]


def _finding_amount(finding: Finding, unit: str, largest: float) -> str:
    """`unit` is named where a size would otherwise stand unmarked among dollars."""
    if finding.money is not None:
        all_under_a_cent = largest < 0.01
        return dollars(finding.money, beside=largest) if all_under_a_cent else dollars(finding.money)
    if finding.cost is None:
        return ""
    return f"{short_number(finding.cost)} {unit}".rstrip()
