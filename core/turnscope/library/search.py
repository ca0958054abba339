"""Full-text search over the library."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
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
    crowded: set[str]
    """The recordings that have more hits than `each` let through."""


def search(
    text: str,
    folders: Folders = None,
    limit: int = 200,
    rescan: bool = False,
    each: int | None = None,
    extra: Mapping[str, int] | None = None,
) -> Results:
    """The blocks that hold every word of the text, in any case. If none does, the last word may be a word's start.

    Nothing in the text is syntax. A damaged index is rebuilt first, so in a window this is a job.
    With `each`, a recording gives no more hits than that, plus its `extra` by path, so that it hides no other.
    """
    roots, tries = roots_of(folders), []
    more = {os.fsencode(path): count for path, count in (extra or {}).items()}
    terms = [term for term in mend(text).replace("\0", " ").split() if _WORD.search(term)]

    def work(catalog: Catalog) -> Results:
        tries.append(catalog)
        if rescan or len(tries) > 1 or not catalog.db.execute("select 1 from files").fetchone():
            update(catalog, roots, forget_others=folders is None)
        files = {id: (path, title) for path, id, title in catalog.select("id, title", roots)}
        shares = {id: (each or limit + 1) + more.get(path, 0) for id, (path, _) in files.items()}
        ids, crowded = _matching(catalog, terms, shares, limit + 1) if terms else ([], set())
        hits = _hits(catalog, files, terms, ids[:limit])
        return Results(
            hits, len(ids) > limit, cap_warning(catalog, roots), {os.fsdecode(files[id][0]) for id in crowded}
        )

    return using(work)


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', '""') + '"'


def _matching(catalog: Catalog, terms: list[str], shares: Mapping[int, int], limit: int) -> tuple[list[int], set[int]]:
    """The ids of the blocks, and of the files that had more than their share."""
    found: dict[int, None] = {}
    taken: Counter[int] = Counter()
    crowded = set()

    def matches() -> Iterator[str]:
        anywhere = " ".join(map(_quoted, terms))
        yield _quoted(" ".join(terms))
        if len(terms) > 1:
            yield anywhere
        if not found and len(_WORD.findall(terms[-1])[-1]) >= _SHORTEST_PREFIX:
            yield f"{anywhere}*"

    for match in matches():
        with closing(catalog.db.execute("select rowid from words where words match ? order by rowid", (match,))) as ids:
            for (id,) in ids:
                if (file := id >> BLOCK_BITS) not in shares or id in found:
                    continue
                if taken[file] == shares[file]:
                    crowded.add(file)
                    continue
                taken[file] += 1
                found[id] = None
                if len(found) == limit:
                    return list(found), crowded
    return list(found), crowded


def _hits(
    catalog: Catalog, files: Mapping[int, tuple[bytes, str | None]], terms: list[str], ids: Sequence[int]
) -> list[Hit]:
    phrases = [r"[\W_]*".join(_WORD.findall(spaced(term))) for term in terms]
    patterns = [re.compile(_WORD_START * p.isascii() + p, re.IGNORECASE) for p in (r"[\W_]+".join(phrases), *phrases)]
    hits = []
    for id in ids:
        call, kind, packed = catalog.db.execute("select call, kind, packed from texts where id = ?", (id,)).fetchone()
        text = unpack(packed)
        span = next((found.span() for pattern in patterns if (found := pattern.search(text))), (0, 0))
        path, title = files[id >> BLOCK_BITS]
        hits.append(Hit(os.fsdecode(path), title, id % (1 << BLOCK_BITS), call, kind, snippet(text, *span)))
    return hits
