"""Draws a laid-out row of the transcript."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette, QPen

from turnscope_viewer.panes.content.cards import Card, Line, Text
from turnscope_viewer.panes.transcript.row_layout import INSET, Area, RowLayout, is_inset, link_rect
from turnscope_viewer.widgets.icons import paint_icon
from turnscope_viewer.widgets.paint import RIGHT, paint_box, paint_diamond, paint_text
from turnscope_viewer.widgets.text import utf16_index
from turnscope_viewer.widgets.theme import FontRole, theme

Selection = QAbstractTextDocumentLayout.Selection
_RADIUS = 6
_MOST_MATCHES = 200
"""How many search matches are marked in one piece of text."""


class RowLook(NamedTuple):
    """All that a row's picture depends on."""

    layout: RowLayout
    selected: tuple[tuple[int, tuple[int, int]], ...]
    """The selected text, as (index of the area, (start, stop))."""
    pattern: re.Pattern[str] | None
    chosen: bool


def paint_cursor(painter: QPainter, layout: RowLayout, top: int) -> None:
    """Draw the bar beside the row that the cursor is in."""
    bounds = layout.bounds()
    bar = QRectF(1, top + bounds.top() + 2, theme.px(3), bounds.height() - 4)
    paint_box(painter, bar, theme.color("accent"), radius=1.5)


def paint_row(painter: QPainter, look: RowLook, in_sight: QRectF) -> None:
    """Draw a row, leaving out the text that lies outside `in_sight`."""
    layout = look.layout
    for card, box in zip(layout.cards, layout.boxes, strict=True):
        if card.fill:
            _paint_fill(painter, card, box)
    if look.chosen:
        _paint_outline(painter, layout.bounds())
    selected = dict(look.selected)
    for index, area in enumerate(layout.areas):
        if area.document:
            _paint_document(painter, area, selected.get(index), look.pattern, in_sight)
        elif area.image:
            painter.drawImage(area.rect, area.image)
        else:
            _paint_single_line(painter, area, is_selected=index in selected, pattern=look.pattern)


def _paint_outline(painter: QPainter, bounds: QRectF) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.color("accent"), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(bounds.adjusted(0.5, 0.5, -0.5, -0.5), theme.px(_RADIUS), theme.px(_RADIUS))


def _paint_single_line(painter: QPainter, area: Area, *, is_selected: bool, pattern: re.Pattern[str] | None) -> None:
    """Draw a heading or a `Line`. It is highlighted whole if it is selected or holds a match."""
    if is_selected or (pattern and pattern.search(area.text(0, area.length)[:400])):
        paint_box(painter, area.rect.adjusted(-2, 3, 2, -3), theme.color("selection" if is_selected else "match"))
    if isinstance(area.piece, Card):
        _paint_heading(painter, area.piece, QRectF(area.rect))
    elif isinstance(area.piece, Line):
        _paint_line(painter, area.piece, QRectF(area.rect))


def _paint_fill(painter: QPainter, card: Card, box: QRectF) -> None:
    """Where a card joins its neighbour, the box is drawn too long and clipped, which squares those corners."""
    color = theme.color("raised") if card.fill == "raised" else theme.color(card.fill, alpha=0.11)
    joins_above, joins_below = card.joins
    overhang = theme.px(2 * _RADIUS)
    painter.save()
    if joins_above or joins_below:
        painter.setClipRect(box)
    extended = box.adjusted(0, -overhang if joins_above else 0, 0, overhang if joins_below else 0)
    paint_box(painter, extended, color, _RADIUS)
    painter.restore()


def _paint_leading_icon(painter: QPainter, rect: QRectF, icon: str, tone: str) -> None:
    """Draw an icon at the left of `rect`, and move the left edge of `rect` past it."""
    side = theme.px(13)
    middle = rect.center().y()
    if icon == "diamond":
        paint_diamond(painter, rect.left() + side / 2, middle, tone)
    else:
        paint_icon(painter, QRectF(rect.left(), middle - side / 2, side, side), icon, tone)
    rect.setLeft(rect.left() + side + theme.px(5))


def _paint_heading(painter: QPainter, card: Card, rect: QRectF) -> None:
    """Draw the link and the status from the right, then the rest from the left. `rect` shrinks to what is free."""
    gap = theme.px(10)
    if card.link:
        place = link_rect(rect, card.link)
        paint_text(painter, place, card.link.text, "accent", "small", RIGHT)
        rect.setRight(place.left() - gap)
    if card.status:
        status_width = paint_text(painter, rect, card.status, card.status_tone, "small", RIGHT)
        rect.setRight(rect.right() - status_width - gap)
    if card.unfolded is not None:
        rect.setLeft(rect.left() - theme.px(3))
        _paint_leading_icon(painter, rect, "chevron-down" if card.unfolded else "chevron-right", "muted")
    if card.icon:
        _paint_leading_icon(painter, rect, card.icon, card.tone)
    title_width = paint_text(painter, rect, card.title, card.tone, card.font)
    rect.setLeft(rect.left() + max(title_width, theme.px(36)) + gap)
    if card.summary and rect.width() > theme.px(30):
        font: FontRole = "mono" if card.font == "mono" else "small"
        paint_text(painter, rect, card.summary, "text" if font == "mono" else "muted", font)


def _paint_line(painter: QPainter, line: Line, rect: QRectF) -> None:
    if line.icon:
        _paint_leading_icon(painter, rect, line.icon, line.tone)
    paint_text(painter, rect, line.text, line.tone, "small")


def _match_spans(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    for match in islice(pattern.finditer(text), _MOST_MATCHES):
        yield utf16_index(text, match.start()), utf16_index(text, match.end())


def _paint_document(
    painter: QPainter, area: Area, selected: tuple[int, int] | None, pattern: re.Pattern[str] | None, in_sight: QRectF
) -> None:
    assert area.document
    if is_inset(area.piece):
        inset = theme.px(INSET)
        paint_box(painter, area.rect.adjusted(-inset, -inset + 1, inset, inset - 1), theme.color("inset"))
    context = QAbstractTextDocumentLayout.PaintContext()
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, theme.color(area.piece.tone if isinstance(area.piece, Text) else "text"))
    context.palette = palette
    context.clip = in_sight.translated(-area.rect.topLeft())
    highlights = []
    if pattern:
        highlights = [(span, theme.color("match")) for span in _match_spans(area.document.toPlainText(), pattern)]
    if selected:
        highlights.append((selected, theme.color("accent", alpha=0.35)))
    selections = []
    for span, color in highlights:
        selection = Selection()
        selection.cursor = area.cursor(*span)
        selection.format.setBackground(color)
        selections.append(selection)
    context.selections = selections
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.translate(area.rect.topLeft())
    area.document.documentLayout().draw(painter, context)
    painter.restore()
