"""A recording's totals. They are kept in the index, and then come without loading a log, numpy or a reader."""

import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from turnscope.errors import StaleIndexError
from turnscope.gc_pause import without_collection
from turnscope.loading.indexed import find_index, indexed_log, lookups_hold
from turnscope.loading.source_choice import OpenSource, open_source
from turnscope.model.origin import Origin
from turnscope.simulation.setup import Setup
from turnscope.sizing import tokenizer
from turnscope.sources.side_files import Lookup

if TYPE_CHECKING:
    from turnscope.model.log import Log


class KeptTotals(NamedTuple):
    figures: dict[str, Any]
    lookups: list[Lookup]


def totals(origin: Origin, setup: Setup, use_index: bool = True) -> dict[str, Any]:
    """What `Session.stats` gives, without keeping the text and events that it does not need.

    The totals go into the recording's one index file. If there is none, they get one that holds no log.
    """
    if not use_index:
        return _figures(_read_figures_only(origin, use_index=False), setup)
    opened = open_source(origin)
    key = opened.index_key
    name = repr(("totals", key, origin.session, setup.limit, tokenizer.available(), _listing(opened)))
    file = find_index(opened)
    kept = file.load(name) if file else None
    if isinstance(kept, KeptTotals) and lookups_hold(kept.lookups):
        return kept.figures
    log = indexed_log(opened) or _read_figures_only(origin, use_index=True)
    figures = _figures(log, setup)
    if log.index:
        with suppress(StaleIndexError):
            log.index.save(name, KeptTotals(figures=figures, lookups=log.lookups))
    return figures


def _listing(opened: OpenSource) -> int | None:
    """Stands for the sessions of a source that lists them, since the totals name them all."""
    if opened.listed_session is None:
        return None
    return zlib.crc32(ascii(opened.source.sessions()).encode())


def _read_figures_only(origin: Origin, *, use_index: bool) -> "Log":
    from turnscope.loading.logs import read_log

    return read_log(origin, index=use_index, keep="text" if tokenizer.available() else "figures")


def _figures(log: "Log", setup: Setup) -> dict[str, Any]:
    from turnscope.session import Session
    from turnscope.sizing.token_counts import token_counts

    with without_collection():
        reports_no_size = all(call.prompt is None for call in log.calls)
        return Session(log, token_counts(log) if reports_no_size else None, setup).stats()
