"""A comparison as one self-contained HTML page, or as CSV. Recorded text stays text in both."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from turnscope.analysis.compare import Comparison, Run
from turnscope.analysis.misses import excerpt
from turnscope.errors import TurnscopeError
from turnscope.export.html import render_html
from turnscope.export.masking.masker import Masker
from turnscope.export.masking.sessions import masked_comparison
from turnscope.export.report_charts import Frame, place_labels, round_size, whole_number
from turnscope.export.saving import REPORT_FORMATS, Recording, save
from turnscope.simulation.simulate import working_limit
from turnscope.sizing.prices import money
from turnscope.text import printable

MISSES_SHOWN = 25
_SERIES_COLORS = 8
_COLUMNS = (
    "name",
    "file",
    "peak_tokens",
    "tokens_sent",
    "unit",
    "basis",
    "cache_share",
    "cost",
    "cost_unit",
    "reported_cost",
    "cost_change",
    "tie",
    "compactions",
    "clearings",
    "calls",
    "limit",
    "limit_source",
    "calls_over_limit",
    "calls_with_miss_low",
    "calls_with_miss_high",
    "deployable",
    "notes",
    "error",
    "rereading_cost",
    "summary_cost",
)


def as_csv(comparison: Comparison) -> str:
    """A row for each run, with the keys of the JSON. What is unknown is an empty cell."""
    written = io.StringIO()
    writer = csv.writer(written)
    writer.writerow(_COLUMNS)
    for row in comparison.as_json()["runs"]:
        row["calls_with_miss_low"], row["calls_with_miss_high"] = row["calls_with_miss"] or (None, None)
        row["notes"] = " ".join(row["notes"])
        row["file"] = comparison.file_label(row["file"])
        writer.writerow(_escape_formula(row.get(column)) for column in _COLUMNS)
    return written.getvalue()


def _escape_formula(value: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would otherwise run as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    may_be_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text[:1].isspace()
    return f"'{text}" if may_be_formula else text


def as_html(comparison: Comparison, is_masked: bool = False) -> str:
    rows = [_row(comparison, run, number % _SERIES_COLORS) for number, run in enumerate(comparison.runs)]
    scored = [row for row in rows if row["run"].scores and row["run"].scores.calls]
    units = dict.fromkeys(row["run"].cost.unit for row in scored)
    return render_html(
        "comparison.html",
        comparison=comparison,
        recordings=[_recording_facts(comparison, run) for run in comparison.recordings if run.timeline],
        rows=rows,
        groups=[_charts([row for row in scored if row["run"].cost.unit == unit]) for unit in units],
        is_masked=is_masked,
    )


def render(comparison: Comparison, path: Path, is_masked: bool) -> bytes:
    """As HTML or CSV, by the name's ending."""
    ending = path.suffix.lower()
    if ending not in REPORT_FORMATS:
        raise TurnscopeError(f"{path} must end in one of {', '.join(REPORT_FORMATS)}.")
    return (as_csv(comparison) if ending == ".csv" else as_html(comparison, is_masked)).encode()


def recordings_of(comparison: Comparison) -> list[Recording]:
    """The recordings that were compared, which saving the report must not overwrite."""
    by_file = {run.file: run.timeline.log if run.timeline else Path(run.file) for run in reversed(comparison.runs)}
    return [recording for file, recording in by_file.items() if file]


def save_report(comparison: Comparison, path: Path, words: Sequence[str] | None = (), force: bool = False) -> None:
    """Save the report with secrets and these `words` masked, or unmasked if `words` is None. Can run as a job."""
    shown = comparison if words is None else masked_comparison(comparison, Masker(words))
    save(path, [render(shown, path, is_masked=words is not None)], recordings_of(comparison), force)


def for_picture(comparison: Comparison, labels: list[str], words: Sequence[str] | None) -> tuple[Comparison, list[str]]:
    """The comparison and its runs' labels, masked as in `save_report`. Can run as a job."""
    if words is None:
        return comparison, labels
    masker = Masker(words)
    return masked_comparison(comparison, masker), [masker.mask(label) for label in labels]


def _recording_facts(comparison: Comparison, run: Run) -> dict[str, Any]:
    assert run.timeline
    log = run.timeline.log
    return {"file": comparison.file_label(run.file), "info": log.info, "calls": len(log.calls), "turns": log.turns}


def _row(comparison: Comparison, run: Run, series: int) -> dict[str, Any]:
    difference = comparison.difference(run)
    tone = ""
    if difference and difference.is_saving:
        tone = "good"
    elif difference and difference.is_loss:
        tone = "bad"
    return {
        "run": run,
        "label": comparison.label(run),
        "series": series,
        "cells": comparison.cells(run),
        "tone": tone,
        "evidence": _evidence(run),
    }


def _evidence(run: Run) -> list[dict[str, Any]]:
    """The first miss of each call that has one."""
    if not (run.timeline and run.misses):
        return []
    timeline = run.timeline
    _calls, first_positions = np.unique(run.misses.calls, return_index=True)
    misses = [run.misses[position] for position in first_positions[:MISSES_SHOWN].tolist()]

    def quoted(id: int, fact: str) -> dict[str, Any]:
        return {"block": timeline.block(id), "excerpt": excerpt(timeline.text(id), fact)}

    return [{"miss": miss, "quotes": [quoted(miss.source, miss.fact), quoted(miss.use, miss.fact)]} for miss in misses]


def _charts(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The three charts for runs whose costs have one unit: size by call, cost by call, and cost against misses."""
    runs = [row["run"] for row in rows]
    cost_unit = runs[0].cost.unit
    peak = max(run.scores.peak_tokens for run in runs)
    calls = max(run.scores.calls for run in runs)
    highest_cost = max(run.scores.cost for run in runs)
    most_misses = max(run.scores.calls_with_miss[1] for run in runs)
    all_limits = [run.timeline.limited(working_limit(run.timeline)).limits for run in runs if run.recorded]
    limits = [limit for limit in all_limits if limit.max() <= 2 * peak]  # a distant one would flatten the curves
    highest_size = max([peak, *(limit.max() for limit in limits)])

    def price(value: float) -> str:
        return f"${value:,.6g}" if cost_unit == "usd" else round_size(value)

    sizes = Frame(width=1080, height=300, most_x=calls, most_y=highest_size, x_text=whole_number, y_text=round_size)
    spent = Frame(
        width=520, height=300, most_x=calls, most_y=highest_cost, x_text=whole_number, y_text=price, whole_y=False
    )
    front = Frame(
        width=520,
        height=300,
        most_x=highest_cost * 1.08,
        most_y=most_misses,
        x_text=price,
        y_text=whole_number,
        whole_x=False,
    )
    points = []
    label_anchors = []
    for row, run in zip(rows, runs, strict=True):
        x = front.x(run.scores.cost)
        low_y, high_y = map(front.y, run.scores.calls_with_miss)
        points.append((x, low_y, high_y))
        label_anchors.append((x, high_y, row["label"]))
    marks = [
        {
            **row,
            "sizes": sizes.line(run.timeline.sizes[:-1]),
            "spent": spent.line(run.cost.by_call.cumsum()),
            "point": point,
            "tag": label,
            "cost": money(run.scores.cost, cost_unit),
        }
        for row, run, point, label in zip(rows, runs, points, place_labels(front, label_anchors), strict=True)
    ]
    return {
        "unit": runs[0].timeline.log.info.unit,
        "limits": list(dict.fromkeys(map(sizes.line, limits))),
        "sizes": sizes,
        "front": front,
        "spent": spent,
        "marks": marks,
    }
