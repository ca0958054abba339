"""`turnscope calls`, `context` and `diff`: one timeline, call by call."""

from typing import Any

import click

from turnscope.events.terms import KINDS, PRESSURES
from turnscope.model.diff import Diff, diff_call, diff_compaction, find_compaction
from turnscope.model.log import Block, Compaction
from turnscope.model.timeline import Entry, Snapshot, Timeline
from turnscope.text import first_line
from turnscope_viewer.cli import options
from turnscope_viewer.cli.output import print_json, print_table, say


def _unrecorded(timeline: Timeline, call: int) -> int | None:
    """How much of a call's prompt the recording lacks. None if nothing tells."""
    unrecorded = int(timeline.unrecorded[call - 1])
    return unrecorded if unrecorded or timeline.ruler.calibrated else None


def _block_name(block: Block) -> str:
    return f"{block.shown_kind} ({block.tool or block.label})" if block.tool or block.label else block.shown_kind


def _cause_json(entry: Entry | None) -> dict[str, Any]:
    change = entry.change if entry else None
    return {"reason": change.reason if change else None, "change_basis": change.basis if change else None}


def _marks(timeline: Timeline) -> dict[int, str]:
    """What happened just before each call. Where several things did, the one assigned last here is shown."""
    marks = dict.fromkeys(timeline.falls, "unexplained fall")
    marks |= dict.fromkeys(timeline.clearings, "clearing")
    marks |= {failure.call: f"failed compaction: {failure.error}" for failure in timeline.failures}
    marks |= {compaction.call: f"compaction {compaction.number}" for compaction in timeline.compactions}
    return marks


def _calls_json(timeline: Timeline) -> list[dict[str, Any]]:
    marks = _marks(timeline)
    pressures = timeline.pressures.tolist()
    limits = timeline.limits.tolist()
    sizes_by_kind = timeline.bands.T.tolist()
    return [
        {
            "call": call.number,
            "turn": call.turn,
            "size": int(timeline.sizes[index]),
            "unit": timeline.ruler.unit,
            "basis": timeline.basis(call.number),
            "unrecorded": _unrecorded(timeline, call.number),
            "pressure": PRESSURES[pressures[index]] if pressures[index] >= 0 else None,
            "limit": limits[index] or None,
            "kinds": dict(zip(KINDS, sizes_by_kind[index], strict=True)),
            "unexplained": bool(timeline.factors[index] < 1) or call.number in timeline.falls,
            "mark": marks.get(call.number),
            "line": call.line,
        }
        for index, call in enumerate(timeline.log.calls)
    ]


@click.command()
@click.argument("file")
@options.strategy
@options.simulating
@options.as_json
def calls(file: str, spec: str | None, opener: options.Opener, as_json: bool) -> None:
    """The size and pressure of every call."""
    timeline = opener.timeline(file, spec)
    rows = _calls_json(timeline)
    if as_json:
        print_json(rows)
        return
    print_table(
        (">Call", ">Turn", f">{timeline.ruler.unit.capitalize()}", "Basis", ">Not recorded", "Pressure", "~Before it"),
        (
            (row["call"], row["turn"], row["size"], row["basis"], row["unrecorded"], row["pressure"], row["mark"] or "")
            for row in rows
        ),
    )


@click.command()
@click.argument("file")
@click.option("--call", "number", type=int, default=-1, metavar="N", help="The call; -1, the default, is the last.")
@options.strategy
@options.simulating
@options.as_json
def context(file: str, number: int, spec: str | None, opener: options.Opener, as_json: bool) -> None:
    """Every block so far at one call, and what the model got of it."""
    snapshot = opener.timeline(file, spec).at(number)
    if as_json:
        print_json(_context_json(snapshot))
    else:
        _print_context(snapshot)


def _context_json(snapshot: Snapshot) -> dict[str, Any]:
    timeline = snapshot.timeline
    blocks = [
        {
            "id": entry.block.id,
            "kind": entry.block.kind,
            "injected": entry.block.injected,
            "state": entry.state,
            "size": entry.size,
            "text": snapshot.text(entry),
            "message": entry.block.message,
            "tool": entry.block.tool or None,
            "line": entry.block.line or None,
            **_cause_json(entry),
        }
        for entry in snapshot
    ]
    return {
        "call": snapshot.call,
        "size": snapshot.size,
        "blocks": blocks,
        "unit": timeline.ruler.unit,
        "basis": timeline.basis(snapshot.call),
        "unrecorded": _unrecorded(timeline, snapshot.call),
        "block_basis": timeline.ruler.basis,
        "calibrated": timeline.ruler.calibrated,
    }


def _print_context(snapshot: Snapshot) -> None:
    timeline = snapshot.timeline
    unit = timeline.ruler.unit
    size = f"{snapshot.size:,} {unit}, {timeline.basis(snapshot.call)}"
    print_table(
        (">Block", "Kind", "State", f">{unit.capitalize()}", "~Text"),
        ((entry.block.id, _block_name(entry.block), entry.state, entry.size, _preview(entry)) for entry in snapshot),
        title=f"Call {snapshot.call} of {timeline.calls}, {timeline.name}: {size}",
    )
    calibrated = ", calibrated to the reported sizes" if timeline.ruler.calibrated else ""
    unrecorded = _unrecorded(timeline, snapshot.call)
    if unrecorded is None:
        lacking = "Not recorded: an unknown amount."
    elif unrecorded:
        about = "" if timeline.ruler.calibrated else "an estimated "
        lacking = f"Not recorded: {about}{unrecorded:,} {unit}."
    else:
        lacking = "They add up to the whole prompt."
    say(f"Block sizes are {timeline.ruler.basis}{calibrated}. {lacking}")


def _preview(entry: Entry) -> str:
    shorter = entry.change.text if entry.change else None
    return first_line(entry.block.preview if shorter is None else shorter, 100)


@click.command()
@click.argument("file")
@click.option("--compaction", "compaction_number", type=int, metavar="K", help="The compaction; the first by default.")
@click.option("--call", "call_number", type=int, metavar="N", help="Compare this call with the one before it.")
@options.strategy
@options.simulating
@options.as_json
def diff(
    file: str,
    compaction_number: int | None,
    call_number: int | None,
    spec: str | None,
    opener: options.Opener,
    as_json: bool,
) -> None:
    """What a compaction did to each block."""
    from turnscope.analysis.losses import losses
    from turnscope_viewer.cli.review import losses_json, print_losses

    if compaction_number is not None and call_number is not None:
        raise click.UsageError("Give --compaction or --call, not both.")
    timeline = opener.timeline(file, spec)
    compaction: Compaction | None
    if call_number is None:
        compaction = find_compaction(timeline, 1 if compaction_number is None else compaction_number)
        found = diff_compaction(timeline, compaction)
    else:
        found = diff_call(timeline, timeline.at(call_number).call)
        compaction = next((each for each in timeline.compactions if each.call == found.after.call), None)
    if as_json:
        print_json({**_diff_json(found, compaction), "lost": losses_json(losses(found))})
    else:
        _print_diff(found, compaction)
        print_losses(losses(found))


def _diff_json(found: Diff, compaction: Compaction | None) -> dict[str, Any]:
    timeline = found.after.timeline
    return {
        "before": found.before.size,
        "after": found.after.size,
        "changes": _changes_json(found),
        "call": found.after.call,
        "unit": timeline.ruler.unit,
        "basis": timeline.basis(found.after.call),
        "compaction": _compaction_json(compaction) if compaction else None,
    }


def _compaction_json(compaction: Compaction) -> dict[str, Any]:
    return {
        "number": compaction.number,
        "name": compaction.name,
        "basis": compaction.basis,
        "before": compaction.before,
        "after": compaction.after,
        "details": compaction.details,
    }


def _print_diff(found: Diff, compaction: Compaction | None) -> None:
    timeline = found.after.timeline
    call = found.after.call
    if compaction:
        subject = f"Compaction {compaction.number} ({compaction.name}, {compaction.basis}) before call {call}"
    else:
        subject = f"Call {call}"
    sizes = f"{found.before.size:,} -> {found.after.size:,} {timeline.ruler.unit}, {timeline.basis(call)}"
    rows = (
        (
            row["id"],
            "injected" if row["injected"] else row["kind"],
            row["from"] or "(new)",
            row["to"],
            row["size_before"],
            row["size_after"],
            row["preview"],
        )
        for row in _changes_json(found)
    )
    print_table((">Block", "Kind", "From", "To", ">Before", ">After", "~Text"), rows, title=f"{subject}: {sizes}")
    if compaction:
        for name, value in compaction.details.items():
            say(f"{name}: {value}")


def _changes_json(found: Diff) -> list[dict[str, Any]]:
    changes = []
    for index in found.changed.nonzero()[0].tolist():
        before, after = found.row(index)
        if entry := after or before:
            changes.append(
                {
                    "id": entry.block.id,
                    "kind": entry.block.kind,
                    "injected": entry.block.injected,
                    "from": before.state if before else None,
                    "to": after.state if after else None,
                    "size_before": before.size if before else 0,
                    "size_after": after.size if after else 0,
                    "preview": _preview(entry),
                    **_cause_json(after),
                }
            )
    return changes
