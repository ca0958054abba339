"""`turnscope cost` for one session."""

from turnscope.analysis.bill.blocks import CostlyBlock
from turnscope.analysis.bill.part_names import API_PRICES
from turnscope.analysis.bill.parts import Part
from turnscope.analysis.bill.rewrites import duration_in_words
from turnscope.analysis.bill.summary import Bill
from turnscope.session import Session
from turnscope.text import first_line
from turnscope_viewer.cli.output import print_json, print_table, say

_TOKENS = {"input": "uncached input", "cache_read": "cache read", "cache_write": "cache write", "output": "output"}
_UNITS = {"usd": "Cost", "tokens": "Tokens", "chars": "Characters"}


def print_session_cost(session: Session, *, top: int, as_json: bool) -> None:
    bill = session.bill()
    blocks = bill.costliest_blocks(top)
    if as_json:
        print_json(bill.as_json() | {"blocks": [bill.row_json(block._asdict()) for block in blocks]})
        return
    _print_total(bill)
    if bill.parts:
        say()
        _print_parts(bill, top)
        _print_prompts(bill, top)
        _print_blocks(bill, blocks)


def _print_total(bill: Bill) -> None:
    total = bill.in_words(bill.amount)
    if not bill.requests:
        say("This recording holds no request of its own that was billed.")
        return
    if not bill.priced:
        basis = ", with estimates" if any(request.estimated for request in bill.requests) else ""
        amount = f"{total} {_UNITS[bill.unit].lower()}"
        line = f"At least {amount}" if bill.shortfalls else f"{amount} in all"
        say(f"{line}{basis}. The cost is unknown: {bill.prices}.")
    else:
        line = f"At least {total}" if bill.at_least else total
        if bill.estimated:
            line += f" ({bill.in_words(bill.reported or 0)} reported, {bill.in_words(bill.estimated)} estimated)"
        say(f"{line}: {bill.prices}.")
        say(API_PRICES)
    for reason in bill.shortfalls:
        say(f"It may be more: {reason}.")
    counts = [f"{count:,} {_TOKENS[key]}" for key, count in bill.tokens._asdict().items() if count is not None]
    if counts:
        say(f"Reported tokens: {', '.join(counts)}.")


def _print_parts(bill: Bill, top: int) -> None:
    rows = []
    for part in bill.parts:
        rows.append((part.name, bill.in_words(part.amount), f"{part.amount / bill.amount:.0%}", part.note))
        rows += [(f"  {name}", bill.in_words(amount), "", "") for name, amount in _top_items(part, top)]
    print_table(("Where the money went" if bill.priced else "Part", f">{_UNITS[bill.unit]}", ">Share", "~"), rows)


def _top_items(part: Part, top: int) -> list[tuple[str, float]]:
    rows = [(first_line(item.name, 50), item.amount) for item in part.items[:top]]
    if rows and (rest := part.items[top:]):
        rows.append((f"{len(rest):,} more", sum(item.amount for item in rest)))
    return rows


def _print_prompts(bill: Bill, top: int) -> None:
    prompts = sorted((prompt for prompt in bill.prompts if prompt.amount), key=lambda prompt: -prompt.amount)[:top]
    if not prompts:
        return
    rows = [
        (
            prompt.turn,
            bill.in_words(prompt.amount),
            prompt.calls,
            None if prompt.duration is None else duration_in_words(prompt.duration),
            first_line(prompt.text, 80),
        )
        for prompt in prompts
    ]
    say()
    print_table((">Prompt", f">{_UNITS[bill.unit]}", ">Calls", ">Time", "~Costliest prompts"), rows)


def _print_blocks(bill: Bill, blocks: list[CostlyBlock]) -> None:
    if not blocks:
        return
    rows = [
        (block.block, bill.in_words(block.amount), block.note, first_line(f"{block.label} {block.subject}", 80))
        for block in blocks
    ]
    say()
    print_table((">Block", f">{_UNITS[bill.unit]}", "Sent", "~Costliest blocks"), rows)
