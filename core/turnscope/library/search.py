"""Full-text search over the library."""

import os
import re
from collections.abc import Container, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from turnscope.analysis.query import snippet
from turnscope.library.catalog import BLOCK_BITS, Catalog, spaced, unpack, using
from turnscope.library.scan import Folders, cap_warning, roots_of, update
from turnscope.text import mend

_WORD = re.compile(r"[^\W_]+")
_WORD_START = "(?<![a-z0-9])"
_SHORTEST_PREFIX = 3


class Hit(NamedTuple):
    path: str
    title: str | None
    block: int
    call: int
    """The first call that saw the block, else the last call; 0 in a recording with none."""
    kind: str
    snippet: tuple[str, str, str]
    """The text before the match, the match, and the text after it."""


class Results(NamedTuple):
    hits: list[Hit]
    """Those with the words in a row come first; then by the newest file, and in each from the start."""
    more: bool
    warning: str


def search(text: str, folders: Folders = None, limit: int = 200, rescan: bool = False) -> Results:
    """The blocks that hold every word of the text, in any case. If none does, the last word may be a word's start.

    Nothing in the text is syntax. A damaged index is rebuilt first, so in a window this is a job.
    """
    roots, tries = roots_of(folders), []
    terms = [term for term in mend(text).replace("\0", " ").split() if _WORD.search(term)]

    def work(catalog: Catalog) -> Results:
        tries.append(catalog)
        if rescan or len(tries) > 1 or not catalog.db.execute("select 1 from files").fetchone():
            update(catalog, roots, forget_others=folders is None)
        hits = _hits(catalog, roots, terms, limit + 1) if terms else []
        return Results(hits[:limit], len(hits) > limit, cap_warning(catalog, roots))

    return using(work)


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', '""') + '"'


def _matching(catalog: Catalog, terms: list[str], files: Container[int], limit: int) -> list[int]:
    def run(match: str) -> list[int]:
        with closing(catalog.db.execute("select rowid from words where words match ? order by rowid", (match,))) as ids:
            return list(islice((id for (id,) in ids if id >> BLOCK_BITS in files), limit))

    found, anywhere = run(_quoted(" ".join(terms))), " ".join(map(_quoted, terms))
    if len(found) < limit and len(terms) > 1:
        found = list(dict.fromkeys(found + run(anywhere)))[:limit]
    return found or (run(f"{anywhere}*") if len(_WORD.findall(terms[-1])[-1]) >= _SHORTEST_PREFIX else [])


def _hits(catalog: Catalog, roots: Sequence[bytes], terms: list[str], limit: int) -> list[Hit]:
    files = {id: (path, title) for path, id, title in catalog.select("id, title", roots)}
    phrases = [r"[\W_]*".join(_WORD.findall(spaced(term))) for term in terms]
    patterns = [re.compile(_WORD_START * p.isascii() + p, re.IGNORECASE) for p in (r"[\W_]+".join(phrases), *phrases)]
    hits = []
    for id in _matching(catalog, terms, files, limit):
        call, kind, packed = catalog.db.execute("select call, kind, packed from texts where id = ?", (id,)).fetchone()
        text = unpack(packed)
        span = next((found.span() for pattern in patterns if (found := pattern.search(text))), (0, 0))
        path, title = files[id >> BLOCK_BITS]
        hits.append(Hit(os.fsdecode(path), title, id % (1 << BLOCK_BITS), call, kind, snippet(text, *span)))
    return hits
