"""The Diff screen. Its After side is the cursor; Before is the call before that, until the user chooses another."""

from itertools import zip_longest

from PySide6.QtWidgets import QWidget

from turnscope.model.diff import Diff, diff, diff_call, diff_compaction
from turnscope.model.log import Compaction
from turnscope.model.timeline import Timeline
from turnscope.session import Session
from turnscope.text import plural
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.instructions import InstructionChoices
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.budget import BudgetPanel
from turnscope_viewer.screens.diff.compaction_list import MarkList, marks_of
from turnscope_viewer.screens.diff.lost import LostPanel
from turnscope_viewer.screens.diff.side import SideHeading
from turnscope_viewer.screens.diff.table import GUTTER_WIDTH, DiffTable
from turnscope_viewer.screens.diff.table_lines import TONES, tally
from turnscope_viewer.screens.diff.texts import BlockTexts, heaviest_change
from turnscope_viewer.widgets.controls import LinkButton, Pill
from turnscope_viewer.widgets.panel import Panel, column, row, splitter
from turnscope_viewer.widgets.text import Label

_MOST_PILLS = 9


class DiffScreen(QWidget):
    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__()
        self.document = document
        self._pinned_call: int | None = None
        self._pinned_spec: str | None = None
        self._pinned_timeline: Timeline | None = None
        self._diff: Diff | None = None

        self.marks = MarkList()
        self.table = DiffTable()
        self.texts = BlockTexts()
        self.lost = LostPanel(document, self.marks)
        self._unpin = LinkButton("Reset", self._reset_before)
        self.before = SideHeading("Before", self._unpin)
        self.after = SideHeading("After")
        self.pills = [Pill() for _ in range(_MOST_PILLS)]
        self.details = Label(tone="muted", wrap=True)
        self._lay_out()

        self.marks.row_chosen.connect(self._choose_mark)
        self.table.block_chosen.connect(document.select)
        self.after.call_chosen.connect(lambda call: document.go(call=call))
        self.after.timelines.chosen.connect(lambda spec: document.go(spec=spec))
        self.before.call_chosen.connect(self._pin_call)
        self.before.timelines.chosen.connect(self._pin_spec)
        self.lost.changed.connect(self._show_summary)
        self.lost.chosen.connect(self._show_texts)
        document.session_changed.connect(self._simulate_pinned)
        document.when_complete(self._open_on_a_compaction)
        while_visible(self, self._refresh, document.timeline_changed, document.moved)
        while_visible(self, self._show_block, document.selected)
        document.shared(InstructionChoices).changed.connect(self._analyse_again)

    def _lay_out(self) -> None:
        sides = Panel()
        headings = row(spacing=GUTTER_WIDTH)
        for heading in (self.before, self.after):
            headings.addWidget(heading, 1)
        summary = column(row(*self.pills, None, spacing=6), self.details, spacing=4)
        summary.setContentsMargins(9, 2, 9, 4)
        sides.body.addLayout(headings)
        sides.body.addWidget(self.table, 1)
        sides.body.addLayout(summary)
        left = splitter("diff.lists", (Panel("Compactions", content=self.marks), 2), (self.lost, 3), vertical=True)
        right = splitter("diff.sides", (sides, 11), (self.texts, 9), vertical=True)
        below = splitter("diff.columns", (left, 25), (right, 75))
        self.setLayout(
            column(splitter("diff", (BudgetPanel(self.document, compact=True), 18), (below, 82), vertical=True))
        )

    def _open_on_a_compaction(self, document: Document) -> None:
        """Go to the nearest, unless the user came here for a particular call. A strategy asked for stays."""
        cursor = document.cursor
        behind = document.history.behind
        previous = behind[-1] if behind else cursor
        same_place = (previous.call, previous.spec) == (cursor.call, cursor.spec)
        only_switched = same_place and previous.view != cursor.view
        all_marks = marks_of(document.recorded, document.timeline)
        marks = [mark for mark in all_marks if mark.compaction] or all_marks
        if marks and (only_switched or cursor.call == 1):
            own = [mark for mark in marks if mark.timeline is document.timeline] or marks
            mark = min(own, key=lambda mark: abs(mark.call - cursor.call))
            spec = "" if only_switched and not mark.timeline.simulated else None
            document.go(call=mark.call, spec=spec, remember=False)

    def _choose_mark(self, number: int) -> None:
        mark = self.marks.marks.rows[number]
        self._reset_before()
        self.document.go(call=mark.call, block=0, spec=None if mark.timeline.simulated else "")

    def _reset_before(self) -> None:
        """Make the Before side follow the cursor again."""
        self._pinned_call = None
        self._pinned_spec = None
        self._pinned_timeline = None
        self.document.jobs.cancel(self)
        self._refresh()

    def _pin_call(self, call: int) -> None:
        self._pinned_call = max(call, 1)
        self._refresh()

    def _pin_spec(self, spec: str) -> None:
        self._pinned_spec = spec
        self._simulate_pinned()

    def _simulate_pinned(self) -> None:
        def done(timeline: Timeline) -> None:
            self._pinned_timeline = timeline
            self._refresh()

        def failed(error: Exception) -> None:
            self._reset_before()
            self.document.jobs.failed.emit(error)

        self._pinned_timeline = None
        if self._pinned_spec:
            self.document.jobs.run(
                self, Session.simulate, self.document.session, self._pinned_spec, on_done=done, on_error=failed
            )
        elif self._pinned_spec is not None:
            self.document.jobs.cancel(self)
            done(self.document.recorded)

    def _analyse_again(self) -> None:
        self.lost.analyse()
        self.lost.show_compaction(self._compaction())

    def _compaction(self) -> Compaction | None:
        """The compaction at the cursor, unless the Before side is pinned elsewhere."""
        timeline = self.document.timeline
        call = self.document.cursor.call
        groups = (group for group in (*timeline.compactions, *timeline.failures) if group.call == call)
        return None if self._pinned_call or self._pinned_timeline else next(groups, None)

    def _refresh(self) -> None:
        document = self.document
        timeline = document.timeline
        call = document.cursor.call
        group = self._compaction()
        if self._diff is None or self._diff.after.timeline is not timeline:
            self.marks.marks.set_rows(marks_of(document.recorded, timeline))
            self.lost.analyse()
        if self._pinned_call or self._pinned_timeline:
            other = self._pinned_timeline or timeline
            found = diff(other.snapshot(min(self._pinned_call or call, other.calls + 1)), timeline.snapshot(call))
        else:
            found = diff_compaction(timeline, group) if group else diff_call(timeline, call)
        self._diff = found
        spec = timeline.name if timeline.simulated else ""
        before_spec = spec
        if self._pinned_timeline:
            before_spec = self._pinned_spec or ""
        self.before.show_snapshot(found.before, before_spec)
        self.after.show_snapshot(found.after, spec)
        self._unpin.setVisible(bool(self._pinned_call or self._pinned_timeline))
        self.table.show_diff(found)
        here = (n for n, mark in enumerate(self.marks.marks.rows) if mark.call == call and mark.timeline is timeline)
        self.marks.select_row(next(here, -1))
        self.lost.show_compaction(group)
        self._show_summary()
        self._show_block(unfold=False)

    def _show_summary(self) -> None:
        if self._diff is None:
            return
        counts = tally(self._diff)
        counts.pop("unchanged", 0)
        pills = [
            (plural(count, fate) if fate == "breadcrumb" else f"{count:,} {fate}", TONES.get(fate, fate))
            for fate, count in counts.items()
        ]
        if not pills:
            pills.append(("no change", "muted"))
        if self._unpin.isHidden() and (block := self.lost.cache_lost_from(self._diff.after.call)):
            pills.append((f"cache lost from block {block}", "warning"))
        for pill, shown in zip_longest(self.pills, pills[:_MOST_PILLS]):
            if shown:
                pill.set(*shown)
            else:
                pill.set("")
            pill.setVisible(shown is not None)
        group = self._compaction()
        details = _details_of(group) if group else []
        self.details.setText("  ·  ".join(details))
        self.details.setVisible(bool(details))

    def _show_block(self, unfold: bool = True) -> None:
        if self._diff:
            self.table.select_block(self.document.cursor.block, unfold)
            self.lost.follow_selection()
            self._show_texts()

    def _show_texts(self) -> None:
        if self._diff:
            block = self.document.cursor.block
            self.texts.show_block(self._diff, block or heaviest_change(self._diff), self.lost.instruction_in(block))
            if not block and heaviest_change(self._diff):
                self.texts.before.subtitle.setText(f"{self.texts.before.subtitle.text()} · the largest change")


def _details_of(group: Compaction) -> list[str]:
    details = []
    if group.error:
        details.append(f"Failed: {group.error}")
    if group.before is not None and group.basis != "simulated":
        after = f", {group.after:,} after" if group.after else ""
        details.append(f"The agent's own figures: {group.before:,} before{after}")
    return details + [f"{name.capitalize()}: {value or 'none'}" for name, value in group.details.items()]
