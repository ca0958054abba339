"""`turnscope stats`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from turnscope.errors import StaleIndexError
from turnscope.loading.locate import index_key
from turnscope.store import index
from turnscope.store.fingerprint import Fingerprint
from turnscope_viewer.cli import options
from turnscope_viewer.cli.output import print_json, print_pairs, report_problems

_SOURCES = {"user": "as you set it", "recording": "from the recording", "catalogue": "from the price catalogue"}


def _figures(file: str, opener: options.Opener) -> dict[str, Any]:
    """Figures that rest on reported sizes are kept in the index, and then come without loading the log."""
    name = f"stats {opener.setup.limit}"
    with suppress(OSError, StaleIndexError):
        if os.path.isfile(file) and not opener.subagent:
            kept = index.find(
                Path(os.path.abspath(file)), index_key(Fingerprint.of(file), opener.format, opener.options)
            )
            if kept and (figures := kept.load(name)):
                report_problems(file, [(problem["line"], problem["message"]) for problem in figures["problems"]])
                return dict(figures)
    session = opener.session(file, count=False)
    if all(call.prompt is None for call in session.log.calls):
        from turnscope.loading.opening import token_counts

        session.counts = token_counts(session.log)
        return session.stats()
    figures = session.stats()
    if session.log.index and not opener.subagent:
        session.log.index.save(name, figures)
    return figures


@click.command()
@click.argument("file")
@options.reading
@options.as_json
def stats(file: str, opener: options.Opener, as_json: bool) -> None:
    """The totals of a recording. FILE may be - for standard input."""
    figures = _figures(file, opener)
    if as_json:
        print_json(figures)
        return
    unit, peak, limit, output = figures["unit"], figures["peak"], figures["limit"], figures["output_tokens"]
    print_pairs(
        [
            *((key.capitalize(), figures[key]) for key in ("title", "note") if figures[key]),
            *(
                (key.capitalize(), figures[key])
                for key in ("format", "model", "turns", "calls", "compactions", "clearings")
            ),
            *([("Failed compactions", figures["failed_compactions"])] if figures["failed_compactions"] else []),
            ("Peak prompt", None if peak is None else f"{peak:,} {unit}, {figures['peak_basis']}"),
            ("Output", None if output is None else f"{output:,} tokens, reported"),
            ("Limit", limit and f"{limit:,} {unit}, {_SOURCES[figures['limit_source']]}"),
            ("Problems", len(figures["problems"])),
            *((f"Notice, line {notice['line']}", notice["message"]) for notice in figures["notices"]),
        ]
    )
