"""Full-text search over the library."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from turnscope.analysis.query import snippet
from turnscope.library.catalog import BLOCK_BITS, Catalog, key_of, using
from turnscope.library.rows import Key
from turnscope.library.scan import Folders, roots_of, update, warning_about
from turnscope.library.texts import spaced
from turnscope.text import mend

_WORD = re.compile(r"[^\W_]+")
_WORD_START = "(?<![a-z0-9])"
_SHORTEST_PREFIX = 3


class Hit(NamedTuple):
    path: str
    session: str | None
    """None if it is the only one in its file."""
    title: str | None
    block: int
    call: int
    """The first call that saw the block, else the last call; 0 in a recording with none."""
    kind: str
    injected: bool
    """The harness wrote it, and sent it in the user's name."""
    snippet: tuple[str, str, str]
    """The text before the match, the match, and the text after it."""

    @property
    def shown_kind(self) -> str:
        return "injected" if self.injected else self.kind

    @property
    def key(self) -> Key:
        return self.path, self.session


class Results(NamedTuple):
    hits: list[Hit]
    """Those with the words in a row come first; then by the newest file, and in each from the start."""
    more: bool
    warning: str
    crowded: set[Key]
    """The sessions that have more hits than `each` let through."""


def search(
    text: str,
    folders: Folders = None,
    limit: int = 200,
    rescan: bool = False,
    each: int | None = None,
    extra: Mapping[Key, int] | None = None,
) -> Results:
    """The blocks that hold every word of the text, in any case. If none does, the last word may be a word's start.

    Nothing in the text is syntax. A damaged index is rebuilt first, so in a window this is a job.
    With `each`, a session gives no more hits than that, plus its `extra`, so that it hides no other.
    """
    roots = roots_of(folders)
    terms = [term for term in mend(text).replace("\0", " ").split() if _WORD.search(term)]

    def work(catalog: Catalog) -> Results:
        if rescan or catalog.is_empty:
            update(catalog, roots, forget_others=folders is None)
        with catalog.reading():
            sessions = catalog.keys(roots)
            shares = dict.fromkeys(sessions, each or limit + 1)
            if extra:
                shares = {id: share + extra.get(key_of(*sessions[id]), 0) for id, share in shares.items()}
            ids, crowded = _matching(catalog, terms, shares, limit + 1) if terms else ([], set())
            return Results(
                hits=_hits(catalog, terms, ids[:limit]),
                more=len(ids) > limit,
                warning=warning_about(catalog, roots),
                crowded={key_of(*sessions[id]) for id in crowded},
            )

    return using(work)


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', '""') + '"'


def _matching(catalog: Catalog, terms: list[str], shares: Mapping[int, int], limit: int) -> tuple[list[int], set[int]]:
    """The ids of the blocks, and of the sessions that had more than their share."""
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
                if (session := id >> BLOCK_BITS) not in shares or id in found:
                    continue
                if taken[session] == shares[session]:
                    crowded.add(session)
                    continue
                taken[session] += 1
                found[id] = None
                if len(found) == limit:
                    return list(found), crowded
    return list(found), crowded


def _patterns(terms: list[str]) -> list[re.Pattern[str]]:
    """For finding the match in a block's text: all the terms in a row, or else each by itself."""
    phrases = [r"[\W_]*".join(_WORD.findall(spaced(term))) for term in terms]
    patterns = [r"[\W_]+".join(phrases), *phrases]
    return [re.compile(_WORD_START + pattern if pattern.isascii() else pattern, re.IGNORECASE) for pattern in patterns]


def _hits(catalog: Catalog, terms: list[str], ids: Sequence[int]) -> list[Hit]:
    patterns = _patterns(terms)
    hits = []
    for id in ids:
        query = "select path, session, title from sessions where id = ?"
        path, session, title = catalog.db.execute(query, (id >> BLOCK_BITS,)).fetchone()
        text = catalog.text(id)
        span = next((found.span() for pattern in patterns if (found := pattern.search(text.text))), (0, 0))
        hit = Hit(
            *key_of(path, session),
            title=title,
            block=text.block,
            call=text.call,
            kind="user" if text.kind == "injected" else text.kind,
            injected=text.kind == "injected",
            snippet=snippet(text.text, *span),
        )
        hits.append(hit)
    return hits
