"""Sorts a context's blocks into foldable groups, as the lines of a list. No Qt.

A context can hold 30,000 blocks, so this works on the snapshot's arrays, and makes a row only for a visible line.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscope.events.terms import KINDS, STATES
from turnscope.model.timeline import FIRST_GONE, Entry, Ints, Snapshot
from turnscope.text import plural, short_number
from turnscope_viewer.panes.content.cards import without_folder
from turnscope_viewer.widgets.block_row import BlockRow

GroupName = Literal["fixed", "gone", "shorter", "window"]
Fold = Literal["closed", "newest", "all"]
"""`newest` shows as many of a group's last blocks as fit, so that every group is in sight at once."""

DEFAULT_FOLDS: dict[GroupName, Fold] = {"fixed": "newest", "gone": "closed", "shorter": "newest", "window": "newest"}
# What a line holds in place of a position in the snapshot, if it is not a block.
HEADING = -1
MORE = -2
UNRECORDED = -3

_FULL = STATES.index("full")
_SYSTEM = KINDS.index("system")
_SUMMARY = KINDS.index("summary")


@dataclass(frozen=True, slots=True)
class Group:
    name: GroupName
    title: str
    figure: str
    fold: Fold
    more: str
    """The text of the MORE line, which stands for the blocks that are folded away."""
    lines: list[int]
    """Positions in the snapshot, or HEADING, MORE or UNRECORDED."""


class Line(NamedTuple):
    group: Group
    position: int


class Listing:
    """`room` is how many lines fit in the pane. The block `pinned` is listed even if its group is folded."""

    def __init__(self, snapshot: Snapshot, folds: Mapping[GroupName, Fold], room: int, pinned: int = 0) -> None:
        self.snapshot = snapshot
        self.largest = int(max(snapshot.sizes.max(initial=0), snapshot.unrecorded))
        self.groups: list[Group] = []
        self._folds = folds
        self._pinned_position = self._position_of(pinned)
        self._rows: dict[int, tuple[BlockRow, bool]] = {}
        self._add_groups(room)
        self._first_lines = list(accumulate((len(group.lines) for group in self.groups), initial=0))
        """The line of each group's heading, and then the number of lines."""

    def __len__(self) -> int:
        return self._first_lines[-1]

    def line(self, number: int) -> Line:
        index = bisect_right(self._first_lines, number) - 1
        group = self.groups[index]
        return Line(group, group.lines[number - self._first_lines[index]])

    def line_of(self, block: int) -> int:
        """The line that shows a block, or -1 if it is not listed."""
        position = self._position_of(block)
        for group, first_line in zip(self.groups, self._first_lines, strict=False):
            if position is not None and position in group.lines:
                return first_line + group.lines.index(position)
        return -1

    def heading_of(self, name: GroupName) -> int:
        """The line of a group's heading."""
        return self._first_lines[[group.name for group in self.groups].index(name)]

    def is_new(self, entry: Entry) -> bool:
        """Whether the block entered at this call, or took its present form at it."""
        since = entry.change.call if entry.change else entry.block.entered
        return since == self.snapshot.call

    def row(self, position: int) -> tuple[BlockRow, bool]:
        """The row for a position in the snapshot, and whether its block is new at this call."""
        if position == UNRECORDED:
            row = BlockRow(
                number=None,
                kind="unrecorded",
                label="Hidden",
                preview=self._unrecorded_preview(),
                size=self.snapshot.unrecorded,
                approximate=True,
            )
            return row, False
        if position not in self._rows:
            entry = self.snapshot[position]
            self._rows[position] = self._row_of(entry), self.is_new(entry)
        return self._rows[position]

    def line_text(self, number: int) -> str:
        group, position = self.line(number)
        if position == HEADING:
            return f"{group.title} {group.figure}"
        if position == MORE:
            return group.more
        row, is_new = self.row(position)
        return f"{row} new" if is_new else str(row)

    def _unrecorded_preview(self) -> str:
        """Some agents report the size of their fixed prompt. What is unrecorded beyond that is other text."""
        snapshot = self.snapshot
        log = snapshot.timeline.log
        fixed = log.call(snapshot.call).fixed if snapshot.call <= len(log.calls) else 0
        if 0 < fixed < snapshot.unrecorded:
            return f"Fixed prompt ({short_number(fixed)}) and other text, not recorded"
        return "System prompt and tool schemas, not recorded"

    def _row_of(self, entry: Entry) -> BlockRow:
        row = BlockRow.of(entry, self.snapshot.timeline)
        if entry.block.kind == "tool_call":
            row = row._replace(preview=without_folder(row.preview, self.snapshot.timeline.log.info.cwd))
        if not entry.sent:
            size = self.snapshot.timeline.block_size(entry.block.id)
            return row._replace(preview=f"{entry.state}: {row.preview}", size=size)
        if entry.state != "full" and self.snapshot.text(entry) is None:
            return row._replace(preview=f"{entry.state}: {row.preview}")
        return row

    def _add_groups(self, room: int) -> None:
        """The last group, of the blocks sent in full, gets the room that the others leave."""
        states = self.snapshot.states
        full = np.flatnonzero(states == _FULL)
        shorter = np.flatnonzero((states > _FULL) & (states < FIRST_GONE))
        gone = np.flatnonzero(states >= FIRST_GONE)
        not_system = np.flatnonzero(self._kinds_at(full) != _SYSTEM)
        fixed_count = int(not_system[0]) if len(not_system) else len(full)  # the system blocks at the start
        if fixed_count or self.snapshot.unrecorded:
            self._add_group("fixed", "Start of every prompt", full[:fixed_count], room=max(room // 8, 1))
        if len(gone):
            self._add_group("gone", self._gone_title(gone), gone, room=0)
        if len(shorter):
            self._add_group("shorter", self._shorter_title(shorter), shorter, room=max(room // 5, 2))
        taken = sum(1 if group.fold == "all" else len(group.lines) for group in self.groups)
        self._add_group("window", "In the window: full content", full[fixed_count:], room=max(room - taken - 1, 4))

    def _add_group(self, name: GroupName, title: str, members: Ints, room: int) -> None:
        """`members` are positions in the snapshot."""
        fold = self._folds[name]
        is_listed = self._choose_listed(members, fold, room)
        lines = members[is_listed].tolist()
        more = ""
        if fold == "newest" and len(lines) < len(members):
            folded_away = members[~is_listed]
            lines.insert(bisect_right(lines, folded_away[0]), MORE)
            folded_size = int(self.snapshot.sizes[folded_away].sum())
            more = f"{plural(len(folded_away), 'earlier block')} · {short_number(folded_size)}"
        first_lines = [HEADING]
        if name == "fixed" and self.snapshot.unrecorded > 0 and fold != "closed":
            first_lines.append(UNRECORDED)
        group = Group(
            name=name,
            title=title,
            figure=self._figure(name, members),
            fold=fold,
            more=more,
            lines=first_lines + lines,
        )
        self.groups.append(group)

    def _choose_listed(self, members: Ints, fold: Fold, room: int) -> NDArray[np.bool_]:
        """Which members get a line. If not all fit: the pinned block, the last summary, and then the newest."""
        is_listed = np.zeros(len(members), bool)
        if self._pinned_position is not None:
            is_listed = members == self._pinned_position
        if fold == "closed":
            return is_listed
        if fold == "all" or len(members) <= room:
            return np.ones(len(members), bool)
        summaries = np.flatnonzero(self._kinds_at(members) == _SUMMARY)
        if len(summaries):
            is_listed[summaries[-1]] = True
        room_for_blocks = room - 1  # One line goes to MORE.
        older_listed = int(is_listed[: len(members) - room_for_blocks].sum())
        newest_count = max(room_for_blocks - older_listed, 1)
        is_listed[-newest_count:] = True
        if np.count_nonzero(~is_listed) == 1:  # Its own line takes no more room than the line that would stand for it.
            is_listed[:] = True
        return is_listed

    def _figure(self, name: GroupName, members: Ints) -> str:
        snapshot = self.snapshot
        if name == "gone":
            return f"was {short_number(snapshot.timeline.block_sizes[snapshot.ids[members]].sum())}"
        total = int(snapshot.sizes[members].sum())
        if name == "fixed":
            return short_number(total + snapshot.unrecorded)
        return f"{plural(len(members), 'block')} · {short_number(total)}"

    def _gone_title(self, gone: Ints) -> str:
        states = self.snapshot.states
        counts = {state: np.count_nonzero(states == code) for code, state in enumerate(STATES) if code >= FIRST_GONE}
        count_by_fate = {self._fate(state): count for state, count in counts.items() if count}
        if len(count_by_fate) == 1:
            (fate,) = count_by_fate
            return f"Gone: {plural(len(gone), 'block')}, {fate}"
        return "Gone: " + ", ".join(f"{count:,} {fate}" for fate, count in count_by_fate.items())

    def _fate(self, state: str) -> str:
        """How to say that blocks are gone in this state. Summarized ones name the summary that stands for them."""
        if state != "summarized":
            return state
        snapshot = self.snapshot
        sent = np.flatnonzero(snapshot.states < FIRST_GONE)
        summaries = snapshot.ids[sent[self._kinds_at(sent) == _SUMMARY]].tolist()
        # A compaction may add further blocks of this kind after its summary, such as an appendix.
        proper = {compaction.summary for compaction in snapshot.timeline.compactions}
        summaries = [id for id in summaries if id in proper] or summaries
        return f"replaced by summary {summaries[-1]}" if summaries else state

    def _position_of(self, block: int) -> int | None:
        if not block:
            return None
        positions = np.flatnonzero(self.snapshot.ids == block)
        return int(positions[0]) if len(positions) else None

    def _kinds_at(self, positions: Ints) -> Ints:
        return self.snapshot.timeline.kinds[self.snapshot.ids[positions]]

    def _shorter_title(self, shorter: Ints) -> str:
        states = [STATES[code] for code in np.flatnonzero(np.bincount(self.snapshot.states[shorter]))]
        if states == ["breadcrumb"]:
            return "Outside the window: breadcrumbs"
        return "In a shorter form: " + ", ".join(states).replace("breadcrumb", "breadcrumbs")
