"""Moving the notes and watches of a version 1 database onto snapshots, when their recording is next opened.

Version 1 saved a block's number, its call's number, and an `Anchor`: the counts of blocks and calls, and a digest of
the first and last of them. Today's readers number differently, so the old numbering is rebuilt, and checked against the
anchor. A mark whose block cannot be told for sure stays where it is, and is listed as detached.
"""

import hashlib
import json
import os
import sqlite3
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from turnscope.userdata.snapshots import is_copy, is_in_place, path_of, save_snapshot
from turnscope.userdata.version1.numbering import Numbering
from turnscope.userdata.version1.rebuild import numberings

if TYPE_CHECKING:
    from turnscope.model.log import Log

_USED_ANCHORS = "select anchor from marks union select anchor from watches"
_DIGESTED_FIRST = 8
_DIGESTED_LAST = 24


class Anchor(NamedTuple):
    """A row of the table `anchors`: a recording as it was when something was saved."""

    id: int
    family: str
    """A digest of the session's id and the way to the subagent."""
    blocks: int
    """How many a call had seen. Later ones may still have been streaming."""
    calls: int
    digest: str
    reply: int
    """The block with the text of the last reply."""
    reply_chars: int
    path: bytes
    head_size: int
    head: str


class OldMark(NamedTuple):
    id: int
    call: int
    block: int


def has_anchors(connection: sqlite3.Connection) -> bool:
    """Whether any row still waits for its upgrade."""
    return connection.execute(f"select 1 from anchors where id in ({_USED_ANCHORS})").fetchone() is not None


def upgrade_session(connection: sqlite3.Connection, log: "Log") -> list[int]:
    """Upgrade the rows of this session. Returns the anchors whose remaining rows are its own but cannot be placed."""
    columns = ", ".join(Anchor._fields)
    rows = connection.execute(f"select {columns} from anchors where id in ({_USED_ANCHORS})").fetchall()
    anchors = [anchor for anchor in map(Anchor._make, rows) if _may_be_same_file(anchor, log)]
    if not anchors:
        return []
    rebuilt = log.derived("numberings of version 1", lambda: numberings(log))
    return [anchor.id for anchor in anchors if _upgrade_anchor(connection, anchor, log, rebuilt)]


def _hash(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def _subagent(log: "Log") -> tuple[int, ...]:
    return log.origin.subagent if log.origin else ()


def _is_of_family(anchor: Anchor, log: "Log") -> bool:
    ids = {log.info.id, None}
    if not _subagent(log):
        ids.update(entry.id for entry in log.sessions)
    return any(anchor.family == _hash(id, _subagent(log)) for id in ids)


def _may_be_same_file(anchor: Anchor, log: "Log") -> bool:
    path = path_of(log)
    if anchor.path == path:
        return True
    begins_alike = is_in_place(path, anchor.head_size, anchor.head)
    has_same_name = os.path.basename(anchor.path) == os.path.basename(path)
    has_same_id = log.info.id is not None and anchor.family == _hash(log.info.id, _subagent(log))
    if not begins_alike and not (has_same_name and has_same_id):
        return False
    return not is_in_place(anchor.path, anchor.head_size, anchor.head) or is_copy(anchor.path, path)


def _upgrade_anchor(connection: sqlite3.Connection, anchor: Anchor, log: "Log", rebuilt: list[Numbering]) -> bool:
    """Whether the anchor is this session's."""
    rows = connection.execute("select id, call, block from marks where anchor = ?", (anchor.id,))
    marks = list(map(OldMark._make, rows))
    trusted = _proven(rebuilt, anchor)
    if not trusted:
        if not _is_of_family(anchor, log):
            return False  # the text may have been edited, but then the id must vouch for the recording
        trusted = _plausible(rebuilt, anchor, marks, log)
    snapshot_of = cache(partial(save_snapshot, connection))
    for mark in marks:
        places = {_place(mark, numbering, anchor) for numbering in trusted}
        if len(places) == 1 and (place := places.pop()) and _is_within(place.log, log):
            connection.execute(
                "update marks set anchor = null, snapshot = ?, call = ?, block = ? where id = ?",
                (snapshot_of(place.log), place.call, place.block, mark.id),
            )
    # Watches, and marks with no place, go to the session that was being written when they were saved.
    calls = (trusted or rebuilt)[0].calls[: anchor.calls]
    if calls and not _is_within(calls[-1].log, log):
        return False
    if connection.execute("select 1 from watches where anchor = ?", (anchor.id,)).fetchone():
        values = (snapshot_of(log), anchor.id)
        connection.execute("update watches set anchor = null, snapshot = ? where anchor = ?", values)
    return True


def _is_within(other: "Log", log: "Log") -> bool:
    """Whether a log of a numbering is this session, or one of its subagents."""
    return other.session_id == log.session_id


def _has_counts(numbering: Numbering, anchor: Anchor) -> bool:
    return anchor.calls <= len(numbering.calls) and numbering.seen_by(anchor.calls) == anchor.blocks


def _proven(rebuilt: list[Numbering], anchor: Anchor) -> list[Numbering]:
    """The numbering that has the anchor's digest. Failing that, every guess that has it."""
    for numbering in rebuilt:
        if _fits(numbering, anchor):
            return [numbering]
    guesses = (guess for numbering in rebuilt for guess in numbering.guesses(anchor.blocks, anchor.calls))
    return [guess for guess in guesses if _fits(guess, anchor)]


def _plausible(rebuilt: list[Numbering], anchor: Anchor, marks: list[OldMark], log: "Log") -> list[Numbering]:
    """The numbering of a recording whose text has changed or whose end was cut, if no mark speaks against it."""
    candidates = [numbering for numbering in rebuilt if _has_counts(numbering, anchor)]
    was_read_alike = anchor.family == _hash(log.info.id, _subagent(log)) or len(log.sessions) > 1
    if was_read_alike and all(len(numbering.calls) < anchor.calls for numbering in rebuilt):
        candidates = rebuilt[:1]
    for numbering in candidates:
        checkable = [mark for mark in marks if 0 < mark.block <= len(numbering.blocks)]
        if all(_is_at_its_call(mark, numbering, anchor) for mark in checkable):
            return [numbering]
    return [numbering._replace(blocks=[]) for numbering in rebuilt if len(numbering.calls) == anchor.calls]


def _fits(numbering: Numbering, anchor: Anchor) -> bool:
    """Whether version 1's digest of this numbering is the anchor's."""
    if max(anchor.blocks, anchor.reply) > len(numbering.blocks) or anchor.calls > len(numbering.calls):
        return False
    seen = numbering.blocks[: anchor.blocks]
    digested = seen[:_DIGESTED_FIRST] + seen[_DIGESTED_FIRST:][-_DIGESTED_LAST:]
    texts = [old.text() for old in digested if old.kind not in ("system", "summary")]
    times = [numbering.calls[0].time, numbering.calls[anchor.calls - 1].time] if anchor.calls else []
    reply = ""
    if anchor.reply:
        reply = (numbering.blocks[anchor.reply - 1].text() or "")[: anchor.reply_chars]
    return anchor.digest == _hash(texts, times, reply)


def _is_at_its_call(mark: OldMark, numbering: Numbering, anchor: Anchor) -> bool:
    """A mark on a block was saved with the first call that saw the block, or else with the last call."""
    return min(numbering.blocks[mark.block - 1].entered, anchor.calls) == mark.call


class _Place(NamedTuple):
    log: "Log"
    call: int
    block: int


def _place(mark: OldMark, numbering: Numbering, anchor: Anchor) -> _Place | None:
    if not mark.block:
        call = numbering.calls[mark.call - 1] if mark.call <= len(numbering.calls) else None
        return _Place(call.log, call.number, 0) if call and call.number else None
    if mark.block > len(numbering.blocks) or not _is_at_its_call(mark, numbering, anchor):
        return None
    old = numbering.blocks[mark.block - 1]
    if old.block is None:
        return None
    return _Place(old.log, min(old.block.entered, len(old.log.calls)), old.block.id)
