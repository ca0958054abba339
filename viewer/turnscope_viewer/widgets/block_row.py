"""One block as one row, drawn the same in Context, Diff and Compare."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter

from turnscope.model.log import Block
from turnscope.model.timeline import Entry, Timeline
from turnscope.text import printable, short_number
from turnscope_viewer.widgets.paint import corner_and_size, paint_box, paint_swatch, paint_text_at
from turnscope_viewer.widgets.previews import is_bare_opener, preview_after_opener, shortened_preview, tool_preview
from turnscope_viewer.widgets.theme import theme

KIND_NAMES = {
    "system": "System",
    "user": "User",
    "injected": "Injected",
    "assistant": "Assistant",
    "thinking": "Thinking",
    "tool_call": "Tool call",
    "tool_result": "Tool result",
    "media": "Media",
    "summary": "Summary",
    "unrecorded": "Hidden",
}
_TOOL_KINDS = ("tool_call", "tool_result")


class BlockRow(NamedTuple):
    """What a row shows. Make one with `of`."""

    number: int | None
    kind: str
    label: str
    preview: str
    size: int | None = None
    """None leaves out the bar and the figure."""
    full: bool = True
    """Whether the block is sent in full. Any other row is dimmed."""
    mono: bool = False
    approximate: bool = False

    @classmethod
    def of(cls, item: Entry | Block, timeline: Timeline | None = None) -> "BlockRow":
        """The row for a snapshot's entry as it was sent, or for a block as it was logged (with no size).

        `timeline` is passed on to `preview_of`.
        """
        block, state, size, change = item if isinstance(item, Entry) else (item, "full", None, None)
        is_tool = block.kind in _TOOL_KINDS
        shortened = ""
        if state != "full" and change and change.text:
            shortened = shortened_preview(change.text)
        return cls(
            number=block.id,
            kind=block.shown_kind,
            label=block.tool if is_tool and block.tool else KIND_NAMES[block.shown_kind],
            preview=shortened or preview_of(block, timeline),
            size=size,
            full=state == "full",
            mono=is_tool or bool(shortened),
        )

    def __str__(self) -> str:
        """The row as plain text, for screen readers and copying."""
        size = None if self.size is None else short_number(self.size)
        parts = (self.number, self.label, self.preview, size)
        return printable(" ".join(str(part) for part in parts if part is not None))


def preview_of(block: Block, timeline: Timeline | None = None) -> str:
    """One line that stands for a block. Given `timeline`, it reads on past a first line such as `{` or `[#m12]`."""
    if timeline and is_bare_opener(block.preview) and (text := timeline.text(block.id)):
        return preview_after_opener(text)
    if block.kind == "tool_call" and block.preview in ("", "{}") and not block.opaque:
        return "(no arguments)"
    preview = tool_preview(block.preview) if block.kind in _TOOL_KINDS else block.preview
    placeholder = "(text not recorded)" if block.opaque else "(empty)"
    return preview or block.label or placeholder


def paint_row_background(painter: QPainter, rect: QRect | QRectF, *, selected: bool = False, tint: str = "") -> None:
    if selected:
        paint_box(painter, rect, theme.color("selection"))
    elif tint:
        painter.fillRect(rect, theme.tint(tint))


def paint_block_row(
    painter: QPainter,
    rect: QRect | QRectF,
    row: BlockRow,
    largest: int = 0,
    *,
    selected: bool = False,
    tint: str = "",
    new: bool = False,
) -> None:
    """Paint, from left to right: number, swatch, label, preview, size bar and size.

    `largest` is the size that fills the bar. `new` marks a block that entered at this call.
    """
    px = theme.px
    left, top, width, height = corner_and_size(rect)
    right = left + width - px(8)
    middle = top + height / 2
    painter.save()
    paint_row_background(painter, rect, selected=selected, tint=tint)
    if new:
        paint_box(painter, QRectF(left + 1, top + px(4), px(3), height - px(8)), theme.color("accent"), radius=1)
    if row.number is not None:
        paint_text_at(painter, left, top, px(41), height, str(row.number), "muted", "mono_small", align_x=1)
    paint_swatch(painter, left + px(48), middle, row.kind, hollow=not row.full)
    paint_text_at(painter, left + px(65), top, px(67), height, row.label, "muted")

    if row.size is not None:
        figure = f"~{short_number(row.size)}" if row.approximate else short_number(row.size)
        paint_text_at(painter, right - px(48), top, px(48), height, figure, "muted", "mono_small", align_x=1)
        right -= px(46)
        if largest and width > px(360):
            _paint_size_bar(painter, right, middle, share=min(row.size / largest, 1), kind=row.kind)
            right -= px(50)

    preview_left = left + px(137)
    preview_width = max(right - preview_left, 0)
    tone = "text" if row.full else "muted"
    paint_text_at(painter, preview_left, top, preview_width, height, row.preview, tone, "mono" if row.mono else "body")
    painter.restore()


def _paint_size_bar(painter: QPainter, right: float, middle: float, share: float, kind: str) -> None:
    length = max(theme.px(44) * share, 1.5)
    bar = QRectF(right - length, middle - theme.px(3), length, theme.px(6))
    paint_box(painter, bar, theme.fill(kind, alpha=0.6 if theme.dark else 0.85), radius=1.5)
