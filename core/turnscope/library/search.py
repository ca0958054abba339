"""Full-text search over the library."""

import os
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from turnscope.analysis.query import snippet
from turnscope.library.catalog import BLOCK_BITS, Catalog, spaced, unpack, using
from turnscope.library.scan import Folders, cap_warning, roots_of, update
from turnscope.text import mend

_WORD = re.compile(r"[^\W_]+")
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
    """From the newest file first, and in each from the start."""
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
        match = " ".join('"' + spaced(term).replace('"', '""') + '"' for term in terms)
        hits = _hits(catalog, roots, match, terms, limit + 1) if terms else []
        if not hits and terms and len(_WORD.findall(terms[-1])[-1]) >= _SHORTEST_PREFIX:
            hits = _hits(catalog, roots, f"{match}*", terms, limit + 1)
        return Results(hits[:limit], len(hits) > limit, cap_warning(catalog, roots))

    return using(work)


def _hits(catalog: Catalog, roots: Sequence[bytes], match: str, terms: list[str], limit: int) -> list[Hit]:
    files = {id: (path, title) for path, id, title in catalog.select("id, title", roots)}
    matches = catalog.db.execute("select rowid from words where words match ? order by rowid", (match,))
    phrases = [r"[\W_]*".join(_WORD.findall(spaced(term))) for term in terms]
    patterns = [re.compile(p, re.IGNORECASE) for p in (r"[\W_]+".join(phrases), *phrases)]
    hits = []
    for id in islice((id for (id,) in matches if id >> BLOCK_BITS in files), limit):
        call, kind, packed = catalog.db.execute("select call, kind, packed from texts where id = ?", (id,)).fetchone()
        text = unpack(packed)
        span = next((found.span() for pattern in patterns if (found := pattern.search(text))), (0, 0))
        path, title = files[id >> BLOCK_BITS]
        hits.append(Hit(os.fsdecode(path), title, id % (1 << BLOCK_BITS), call, kind, snippet(text, *span)))
    matches.close()
    return hits
