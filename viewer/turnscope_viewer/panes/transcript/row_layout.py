"""Lays out one row's cards at a given width, and tells what lies under a point. It does no painting."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument, QTextOption

from turnscope.text import printable
from turnscope_viewer.panes.content import inline_images
from turnscope_viewer.panes.content.cards import Card, Line, Link, Pairs, Picture, Piece, Text, plain_text_of
from turnscope_viewer.panes.content.edit_diff import line_tone
from turnscope_viewer.widgets.markdown import SafeDocument, code_html
from turnscope_viewer.widgets.previews import line_number_pattern
from turnscope_viewer.widgets.syntax import colored
from turnscope_viewer.widgets.text import escaped
from turnscope_viewer.widgets.theme import FontRole, theme

# Lengths in pixels, before zoom
MARGIN = 8
PADDING = 11
HEADING_HEIGHT = 29
LINE_HEIGHT = 20
INSET = 7
GAP = 3
INDENT = 20
_MARKUP = re.compile(r"[\n`*_#\[<>|~\\]|^\s*(?:[-+]|\d+[.)])")
"""Text without any of these needs no Markdown parser."""


@dataclass(slots=True)
class Area:
    """The place of a card's heading, or of one piece of its body."""

    rect: QRectF
    piece: Piece | Card
    document: QTextDocument | None = None
    image: QImage | None = None

    @property
    def length(self) -> int:
        """How many positions can be selected. A heading or a line counts as one, since it is selected whole."""
        return self.document.characterCount() - 1 if self.document else 1

    def cursor(self, start: int, stop: int) -> QTextCursor:
        assert self.document
        cursor = QTextCursor(self.document)
        cursor.setPosition(min(start, self.length))
        cursor.setPosition(min(stop, self.length), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def text(self, start: int, stop: int) -> str:
        if start >= min(stop, self.length):
            return ""
        if self.document:
            return self.cursor(start, stop).selection().toPlainText().strip("\n")
        return printable(self.piece.heading if isinstance(self.piece, Card) else plain_text_of(self.piece))


def _bare_document(font: FontRole) -> QTextDocument:
    """Quicker to make than a `SafeDocument`. It is only given plain text, or HTML of ours around escaped text."""
    document = QTextDocument()
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(theme.tab_width)
    document.setUndoRedoEnabled(False)
    document.setDocumentMargin(0)
    document.setDefaultTextOption(option)
    document.setDefaultFont(theme.font(font))
    return document


def _hanging_paragraph(indent: int) -> QTextBlockFormat:
    """A paragraph whose wrapped lines are indented, which leaves a column free for a sign or a line number."""
    paragraph = QTextBlockFormat()
    paragraph.setTextIndent(-indent)
    paragraph.setLeftMargin(indent)
    return paragraph


def _write_diff(document: QTextDocument, diff: str) -> None:
    """Write a diff with its `+` and `-` signs in a column of their own."""
    cursor = QTextCursor(document)
    indent = theme.metrics("mono").horizontalAdvance("+ ")
    for index, line in enumerate(printable(diff).split("\n")):
        sign = line[:1]
        paragraph = _hanging_paragraph(indent)
        text_format = QTextCharFormat()
        if tone := line_tone(line):
            paragraph.setBackground(theme.tint(tone))
        else:
            text_format.setForeground(theme.color("muted" if sign in " @" else "accent"))
        if index == 0:
            cursor.setBlockFormat(paragraph)
        else:
            cursor.insertBlock(paragraph)
        cursor.insertText(f"{sign} {line[1:]}" if sign in "+- " else line, text_format)


def _write_numbered(document: QTextDocument, text: str, language: str, number_pattern: re.Pattern[str]) -> None:
    """Write code that numbers its own lines. The numbers get a column of their own, and are not highlighted."""
    numbers = []
    code_lines = []
    for line in printable(text).split("\n"):
        match = number_pattern.match(line)
        numbers.append(match[1] if match else "")
        code_lines.append(line[match.end() :] if match else line)
    digits = max(len(number) for number in numbers)
    labels = (f"{number:>{digits}}\N{NO-BREAK SPACE}" for number in numbers)
    faint = QTextCharFormat()
    faint.setForeground(theme.color("faint"))

    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    cursor.setBlockFormat(_hanging_paragraph(theme.metrics("mono").horizontalAdvance("0" * (digits + 1))))
    cursor.insertText(next(labels), faint)
    for token, tone in colored("\n".join(code_lines), language):
        text_format = QTextCharFormat()
        if tone:
            text_format.setForeground(theme.color(tone))
        for index, part in enumerate(token.split("\n")):
            if index > 0:
                cursor.insertText(f"\n{next(labels)}", faint)
            cursor.insertText(part, text_format)
    cursor.endEditBlock()


def _document(piece: Text | Pairs) -> QTextDocument:
    if isinstance(piece, Text) and piece.style == "markdown" and _MARKUP.search(piece.text):
        safe = SafeDocument()
        safe.set_markdown(piece.text)
        return safe
    document = _bare_document("mono" if is_inset(piece) else "body")
    if isinstance(piece, Pairs):
        name_style = f"color:{theme.hex('muted')};padding-right:{theme.px(12)}px;white-space:pre"
        rows = (
            f'<tr><td style="{name_style}">{escaped(name)}</td>'
            f'<td style="white-space:pre-wrap">{escaped(value)}</td></tr>'
            for name, value in piece.pairs.items()
        )
        document.setHtml(f'<table cellspacing="0" cellpadding="1">{"".join(rows)}</table>')
    elif piece.style == "diff":
        _write_diff(document, piece.text)
    elif piece.style == "code" and (number_pattern := line_number_pattern(piece.text)):
        _write_numbered(document, piece.text, piece.language, number_pattern)
    elif piece.language:
        document.setHtml(f'<p style="white-space:pre-wrap">{code_html(printable(piece.text), piece.language)}</p>')
    else:
        document.setPlainText(printable(piece.text))
    return document


def _add_line_spacing(document: QTextDocument) -> None:
    cursor = QTextCursor(document)
    spacing = QTextBlockFormat()
    spacing.setLineHeight(theme.px(2), QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    cursor.select(QTextCursor.SelectionType.Document)
    cursor.mergeBlockFormat(spacing)


def _keep_glyphs(document: QTextDocument) -> None:
    """Otherwise Qt shapes the text once to lay it out, and again each time that it is drawn."""
    block = document.begin()
    while block.isValid():
        block.layout().setCacheEnabled(True)
        block = block.next()


def is_inset(piece: Piece | Card) -> bool:
    """Whether the piece is code, which is drawn in a sunken box."""
    return isinstance(piece, Text) and piece.style in ("code", "diff")


def link_rect(heading: QRectF, link: Link) -> QRectF:
    width = theme.metrics("small").horizontalAdvance(link.text) + 2
    return QRectF(heading.right() - width, heading.top(), width, heading.height())


class RowLayout:
    """`boxes` holds the background of each card, and `areas` each heading and piece, from top to bottom."""

    def __init__(self, cards: list[Card], width: int, pixel_ratio: float = 1.0) -> None:
        self.cards = cards
        self._pixel_ratio = pixel_ratio
        self.boxes: list[QRectF] = []
        self.areas: list[Area] = []
        self.height = 0
        for card in cards:
            self._add_card(card, width)

    def bounds(self) -> QRectF:
        """The rectangle around all the cards."""
        return self.boxes[0].united(self.boxes[-1])

    def links(self) -> list[Link]:
        pieces = (area.piece for area in self.areas)
        return [piece.link for piece in pieces if isinstance(piece, Card | Line) and piece.link]

    def area_at(self, point: QPointF) -> Area | None:
        return next((area for area in self.areas if area.rect.top() <= point.y() < area.rect.bottom()), None)

    def link_at(self, point: QPointF) -> Link | None:
        area = self.area_at(point)
        if area is None:
            return None
        if area.document:
            address = area.document.documentLayout().anchorAt(point - area.rect.topLeft())
            return Link(address, "url", address) if address else None
        if isinstance(area.piece, Card):
            if area.piece.link and point.x() >= link_rect(area.rect, area.piece.link).left():
                return area.piece.link
            return None if area.piece.unfolded is None else Link("", "toggle")
        return area.piece.link if isinstance(area.piece, Line) else None

    def place_at(self, point: QPointF) -> tuple[int, int]:
        """The index of the area nearest to a point, and the position in that area's text."""
        for index, area in enumerate(self.areas):
            if point.y() < area.rect.top():
                return index, 0
            if point.y() < area.rect.bottom():
                if not area.document:
                    return index, int(point.x() > area.rect.center().x())
                text_layout = area.document.documentLayout()
                return index, max(text_layout.hitTest(point - area.rect.topLeft(), Qt.HitTestAccuracy.FuzzyHit), 0)
        return len(self.areas), 0

    def _add_card(self, card: Card, width: int) -> None:
        px = theme.px
        joins_above, joins_below = card.joins
        top = self.height if joins_above else self.height + px(GAP + card.space_above)
        indent = px(INDENT) * card.indent
        left = px(MARGIN + PADDING) + indent
        room = max(width - 2 * px(MARGIN + PADDING) - indent, px(60))
        bottom = top
        if card.heading:
            starts_a_box = card.fill and not joins_above
            height = px(HEADING_HEIGHT if starts_a_box else HEADING_HEIGHT - 5)
            self.areas.append(Area(QRectF(left, top, room, height), card))
            bottom += height
        elif not joins_above:
            bottom += px(GAP)
        for piece in card.body:
            bottom = self._add_piece(piece, left, bottom, room) + px(GAP)
        ends_a_box = card.fill and not joins_below
        if ends_a_box and (card.body or joins_above):
            bottom += px(5)
        self.boxes.append(QRectF(px(MARGIN) + indent, top, room + 2 * px(PADDING), bottom - top))
        self.height = bottom if joins_below else bottom + px(GAP)

    def _add_piece(self, piece: Piece, left: int, top: int, room: int) -> int:
        """Lay out a piece from `top` down, and return the y of its bottom."""
        if isinstance(piece, Picture):
            image = inline_images.decode(piece.file, QSize(room, theme.px(200)) * self._pixel_ratio)
            if isinstance(image, str):
                return self._add_piece(Line(image), left, top, room)
            size = QSizeF(image.size()) / self._pixel_ratio
            self.areas.append(Area(QRectF(QPointF(left, top), size), piece, image=image))
            return top + round(size.height())
        if isinstance(piece, Line):
            self.areas.append(Area(QRectF(left, top, room, theme.px(LINE_HEIGHT)), piece))
            return top + theme.px(LINE_HEIGHT)
        inset = theme.px(INSET) if is_inset(piece) else 0
        document = _document(piece)
        _add_line_spacing(document)
        _keep_glyphs(document)
        document.setTextWidth(room - inset)
        height = round(document.size().height())
        self.areas.append(Area(QRectF(left + inset // 2, top + inset, room - inset, height), piece, document))
        return top + height + 2 * inset
