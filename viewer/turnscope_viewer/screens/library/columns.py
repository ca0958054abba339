"""The columns of the table of recordings: what each shows, and how it sorts."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from operator import attrgetter
from typing import Any

from turnscope.library.rows import Row
from turnscope.library.words import cost_in_words, peak_in_words, project_name
from turnscope.text import plural, short_number
from turnscope_viewer.widgets.table import Column

UNKNOWN = "unknown"


def title_of(row: Row) -> str:
    name = os.path.basename(row.path)
    return row.title or (name if row.session is None else f"{name} · {row.session}")


def project_of(row: Row) -> str:
    return project_name(row.project)


def _moment(row: Row) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(row.date)
    return None


def day_of(row: Row) -> str:
    if (moment := _moment(row)) is None:
        return UNKNOWN
    if not row.dated:
        return f"~{moment:%Y-%m-%d}"
    return f"Today {moment:%H:%M}" if moment.date() == date.today() else f"{moment:%Y-%m-%d}"


def _date_tip(row: Row) -> str:
    moment = str(_moment(row) or UNKNOWN)[:19]
    return moment if row.dated else f"{moment}\nThe recording holds no date. This is when its file was last written."


def _peak_tip(row: Row) -> str:
    if row.peak is None:
        return "The recording holds no size of a prompt."
    unit = "characters" if row.unit == "chars" else "tokens"
    return f"The largest prompt: {row.peak:,} {unit}, {row.peak_basis}.\nThe curve is the prompt's size over the calls."


def _cost_tip(row: Row) -> str:
    if row.cost is None:
        return "The recording has no calls, or names no model with a known price."
    lines = [f"{'At least ' if row.at_least else ''}${row.cost:,.4f}: the whole bill, with any subagents."]
    if row.cost_estimated:
        lines.append(f"${row.cost_estimated:,.4f} of it is estimated, for requests whose usage the log lacks.")
    lines += [f"It may be more: {reason}." for reason in row.missing]
    return "\n".join(lines)


def _title_tip(row: Row) -> str:
    lines = [title_of(row), row.path]
    if row.session is not None:
        lines.append(f"Session {row.session}")
    if row.problems:
        lines.append(f"{plural(row.problems, 'line')} could not be read.")
    return "\n".join(lines)


def _known(field: str) -> Callable[[Row], str]:
    return lambda row: "muted" if getattr(row, field) is None else "text"


COLUMNS: list[Column[Row]] = [
    Column("Title", title_of, tone=lambda row: "text" if row.title else "muted", tip=_title_tip),
    Column(
        "Project",
        lambda row: project_of(row) or UNKNOWN,
        116,
        tone=_known("project"),
        tip=lambda row: row.project or "The recording names no working folder.",
    ),
    Column("Agent", lambda row: row.agent, 112),
    Column("Date", day_of, 106, tone=lambda _: "muted", tip=_date_tip),
    Column("Calls", lambda row: f"{row.calls:,}", 64, number=True),
    Column(
        "Peak",
        lambda row: peak_in_words(row, short_number) or UNKNOWN,
        168,
        number=True,
        tone=_known("peak"),
        tip=_peak_tip,
    ),
    Column(
        "Compactions",
        lambda row: f"{row.compactions:,}",
        114,
        number=True,
        tone=lambda row: "text" if row.compactions else "muted",
    ),
    Column("Cost", lambda row: cost_in_words(row) or UNKNOWN, 84, number=True, tone=_known("cost"), tip=_cost_tip),
]

_WORDS: dict[str, Callable[[Row], str]] = {"Title": title_of, "Project": project_of, "Agent": lambda row: row.agent}


def starts_descending(title: str) -> bool:
    """Words sort from A, and figures from the largest."""
    return title not in _WORDS


def ordered(rows: Iterable[Row], title: str, descending: bool) -> list[Row]:
    """Unknown values come last either way, and peaks in characters after those in tokens. Ties are newest first."""
    rows = sorted(sorted(rows, key=attrgetter("path")), key=attrgetter("date"), reverse=True)
    words = _WORDS.get(title)

    def sort_key(row: Row) -> Any:
        return (words(row).casefold() or None) if words else getattr(row, title.lower())

    known = sorted((row for row in rows if sort_key(row) is not None), key=sort_key, reverse=descending)
    if title == "Peak":
        known.sort(key=lambda row: row.unit == "chars")
    return known + [row for row in rows if sort_key(row) is None]


def matching(rows: Iterable[Row], text: str) -> list[Row]:
    """Those with every word of the text somewhere in their title, project, agent, path or date, or in a subagent's."""
    words = text.casefold().split()
    if not words:
        return list(rows)
    dated = any(word[0].isdigit() or word[0] == "-" for word in words)

    def holds(row: Row) -> bool:
        day = str(_moment(row) or "")[:10] if dated else ""
        about = f"{row.title or ''} {row.project or ''} {row.agent} {row.path} {row.session or ''} {day}".casefold()
        return all(word in about for word in words) or any(map(holds, row.subagents))

    return list(filter(holds, rows))
