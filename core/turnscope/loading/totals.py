"""A recording's totals. They are kept in the index, and then come without loading anything heavy."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnscope.context import tokenizer
from turnscope.errors import StaleIndexError
from turnscope.loading.locate import index_key, regular_file
from turnscope.store import index
from turnscope.store.fingerprint import Fingerprint
from turnscope.strategies.setup import Setup


def totals(path: str, format: str | None, options: Mapping[str, Any], setup: Setup) -> dict[str, Any]:
    """What `Session.stats` gives, without keeping the text and events that it does not need."""
    file, passing = regular_file(path)
    key = None
    with suppress(OSError, StaleIndexError):
        if not passing:
            key = repr((index_key(Fingerprint.of(file), format, options), setup.limit, tokenizer.available()))
            if (kept := index.find(file, key)) and (found := kept.load("totals")):
                return dict(found)
    figures = _compute(file, format, options, setup)
    with suppress(OSError, StaleIndexError):
        if key:
            kept = index.IndexFile.create(file)
            kept.save("totals", figures)
            kept.save("key", key)
            index.trim(keep=kept)
    return figures


def _compute(file: Path, format: str | None, options: Mapping[str, Any], setup: Setup) -> dict[str, Any]:
    from turnscope.collector import without_collection
    from turnscope.context.log import Origin
    from turnscope.loading.opening import skim, token_counts
    from turnscope.session import Session

    with without_collection():
        log = skim(Origin(file, format, tuple(options.items())), "text" if tokenizer.available() else "figures")
        unsized = all(call.prompt is None for call in log.calls)
        return Session(log, token_counts(log) if unsized else None, setup).stats()
