"""The transcript pane: a virtual list of rows, with scrolling, selection, folding and links."""

import re
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QMenu, QToolTip

from turnscope_viewer.document.document import Document
from turnscope_viewer.document.shell import Shell
from turnscope_viewer.panes.content.cards import Depth, Link
from turnscope_viewer.panes.transcript.row_painter import RowLook, paint_cursor, paint_row
from turnscope_viewer.panes.transcript.row_states import Place, RowStates
from turnscope_viewer.panes.transcript.scroll_anchor import ScrollAnchor
from turnscope_viewer.widgets.paint import CENTER, paint_text
from turnscope_viewer.widgets.row_cache import RowCache, VisibleRow
from turnscope_viewer.widgets.text import button_text, plain, search_pattern, tooltip
from turnscope_viewer.widgets.theme import theme

_STEPS_PER_ROW = 32
"""Most rows are never measured, so the scroll bar gives each the same number of steps."""
_LATER_DIMMING = 0.58
_CHOSEN_LATER_DIMMING = 0.25
_TOGGLE = Link("", "toggle")
Key = Qt.Key
Modifier = Qt.KeyboardModifier


class TranscriptView(QAbstractScrollArea):
    """Replay and Read each subclass it, and give it their own rows."""

    go_to_title = ""
    """What Ctrl+Enter does to a row, as the context menu names it."""
    link_followed = Signal(object)
    """A `Link` that leads out of the transcript."""

    def __init__(self, document: Document, rows: RowStates) -> None:
        super().__init__()
        self.document = document
        self.rows = rows
        self.anchor = ScrollAnchor(self.rows.height)
        self.empty_text = "This recording holds no messages."
        self.chosen = -1
        """The row that the keys act on."""
        self._pattern: re.Pattern[str] | None = None
        self._row_cache = RowCache(self.viewport())
        self.following = True
        """The user has not scrolled since the cursor last moved."""
        self._pressed_at: QPointF | None = None
        """Where the button went down, for as long as that can still become a click and not a drag."""
        self._dragged_to = QPointF()
        self._drag_timer = QTimer(self, interval=30)
        self._drag_timer.timeout.connect(self._drag)
        self.setAccessibleName("Transcript rows")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.verticalScrollBar().actionTriggered.connect(self._on_scroll_bar_action)
        theme.changed.connect(self._restyle)

    def highlight(self, pattern: str | re.Pattern[str] | None) -> None:
        """Mark every match in sight. A string matches in any case."""
        self._pattern = search_pattern(pattern)
        self.viewport().update()

    def choose(self, row: int) -> None:
        """Make a row the one that the keys act on."""
        self.chosen = row
        self.setAccessibleDescription(plain(self.rows.text_of(row), 600))
        self.viewport().update()

    def go_to(self, row: int) -> None:
        raise NotImplementedError

    def fit(self) -> None:
        """Lay the rows out for the present size."""
        self.anchor.room = self.viewport().height()
        self.rows.width = self.viewport().width()
        self.rows.pixel_ratio = self.devicePixelRatioF()
        self.keep_place()
        self.scrolled()

    def keep_place(self) -> None:
        """Settle the scroll position after the rows or the size have changed."""
        self.anchor.scroll(0)

    def follow(self, row: int, link: Link) -> None:
        """Act on a link in a row: fold or unfold the row here, or pass any other link on through `link_followed`."""
        if link.action not in ("toggle", "more"):
            self.link_followed.emit(link)
            return
        if link.action == "toggle":
            self.rows.toggle(row)
        else:
            self.rows.set_depth(row, Depth.OPEN)
        self.rows.selection = None
        self._scroll(0)
        if link.action == "toggle":
            self.anchor.reveal(row)
            self.scrolled()

    def copy(self) -> None:
        """Copy the selected text, or else the whole of the chosen row."""
        text = self.rows.selected_text()
        if not text and self.chosen >= 0:
            text = self.rows.text_of(self.chosen)
        if text:
            QApplication.clipboard().setText(text)

    def paintEvent(self, event: QPaintEvent) -> None:
        tops = dict(self.anchor.in_sight())
        rows = [self._visible_row(row, top) for row, top in tops.items()]
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._row_cache.picture(rows))
            if self.rows.focus in tops:
                paint_cursor(painter, self.rows.layout(self.rows.focus), tops[self.rows.focus])
            for row, top in tops.items():
                if self.rows.is_later(row):
                    veil = theme.color("panel", _CHOSEN_LATER_DIMMING if row == self.chosen else _LATER_DIMMING)
                    painter.fillRect(0, top, self.viewport().width(), self.rows.height(row), veil)
            if not self.anchor.count:
                paint_text(painter, self.viewport().rect(), self.empty_text, "muted", align=CENTER)

    def _visible_row(self, row: int, top: int) -> VisibleRow:
        layout = self.rows.layout(row)
        selected = tuple(self.rows.selected_in(row).items())
        look = RowLook(layout, selected, self._pattern, chosen=row == self.chosen)
        in_sight = QRectF(0, -top, self.rows.width, self.anchor.room)
        return VisibleRow(look, top, layout.height, partial(paint_row, look=look, in_sight=in_sight))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The anchor decides what is in sight; the bar only reports it."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A touchpad reports pixels. A wheel reports 120 for each notch, which scrolls three lines."""
        pixels = event.pixelDelta().y() or event.angleDelta().y() * 3 * theme.row_height // 120
        self._scroll(-pixels)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self.anchor.count:
            QToolTip.showText(event.globalPos(), tooltip(self._tooltip_at(QPointF(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def _tooltip_at(self, position: QPointF) -> str:
        """A web link's address, or the whole of a heading or a line, which may be elided."""
        row, point = self._row_and_point(position)
        layout = self.rows.layout(row)
        link = layout.link_at(point)
        if link and link.action == "url":
            return str(link.target)
        area = layout.area_at(point)
        return area.text(0, area.length) if area and not area.document else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self.anchor.count:
            event.ignore()
            return
        place = self._text_place(event.position())
        if self.rows.selection and event.modifiers() & Modifier.ShiftModifier:
            self.rows.selection = (self.rows.selection[0], place)
            self._pressed_at = None
        else:
            self.rows.selection = (place, place)
            self._pressed_at = event.position()
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.anchor.count:
            return
        if event.buttons() & Qt.MouseButton.LeftButton:
            if self._pressed_at is None or (event.position() - self._pressed_at).manhattanLength() > 3:
                self._pressed_at = None
                self._dragged_to = event.position()
                self._drag_timer.start()
                self._drag()
            return
        row, point = self._row_and_point(event.position())
        layout = self.rows.layout(row)
        area = layout.area_at(point)
        if layout.link_at(point):
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        elif area and area.document:
            self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_timer.stop()
        pressed = self._pressed_at
        self._pressed_at = None
        if pressed is not None:
            row, point = self._row_and_point(pressed)
            link = self.rows.layout(row).link_at(point)
            self.following = False
            self.choose(row)
            if link:
                self.follow(row, link)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.anchor.count:
            return
        row, point = self._row_and_point(event.position())
        place = self._text_place(event.position())
        area = self.rows.layout(row).area_at(point)
        if area and area.document:
            cursor = area.cursor(place.position, place.position)
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            start = cursor.selectionStart()
            stop = cursor.selectionEnd()
            self.rows.selection = (place._replace(position=start), place._replace(position=stop))
            self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.anchor.count:
            return
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        row = self.anchor.row_at(event.pos().y())[0] if by_mouse else self.current_row()
        self.choose(row)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy\tCtrl+C", self.copy)
        menu.addAction("Fold or unfold\tEnter", partial(self.follow, row, _TOGGLE))
        menu.addAction(f"{self.go_to_title}\tCtrl+Enter", partial(self.go_to, row))
        if isinstance(shell := self.window(), Shell):
            menu.addAction("Follow as an instruction…\tI", partial(shell.run_command, "Follow as an instruction…"))
        menu.addSeparator()
        for link in self.rows.layout(row).links():
            if link.action != "event":
                menu.addAction(button_text(link.text), partial(self.follow, row, link))
        top = max(dict(self.anchor.in_sight()).get(row, 0), 0)
        menu.popup(event.globalPos() if by_mouse else self.viewport().mapToGlobal(QPoint(theme.px(40), top)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        modifiers = event.modifiers()
        row = self.current_row()
        if not self.anchor.count:
            event.ignore()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.rows.select_rows(row, row)
        elif key in (Key.Key_Up, Key.Key_Down):
            step = 1 if key == Key.Key_Down else -1
            self._step_to_neighbour(row, step, selecting=bool(modifiers & Modifier.ShiftModifier))
        elif key in (Key.Key_PageUp, Key.Key_PageDown):
            page = self.anchor.room - theme.row_height
            self._scroll(page if key == Key.Key_PageDown else -page)
        elif key in (Key.Key_Return, Key.Key_Enter):
            self._on_enter(row, modifiers)
        else:
            event.ignore()
        self.viewport().update()

    def _on_enter(self, row: int, modifiers: Qt.KeyboardModifier) -> None:
        """Enter folds or unfolds the row, Ctrl+Enter goes to it, and Shift+Enter follows its first link."""
        if modifiers & Modifier.ControlModifier:
            self.go_to(row)
        elif modifiers & Modifier.ShiftModifier:
            if links := self.rows.layout(row).links():
                self.follow(row, links[0])
        else:
            self.follow(row, _TOGGLE)

    def current_row(self) -> int:
        """The chosen row if it is visible, or else the cursor's row if that is, or else the first visible row."""
        in_sight = dict(self.anchor.in_sight())
        return next((row for row in (self.chosen, self.rows.focus) if row in in_sight), self.anchor.row)

    def _step_to_neighbour(self, row: int, step: int, selecting: bool) -> None:
        """Choose the row above or below. If `row` is not the chosen one yet, choose `row` itself."""
        target = max(min(row + step, self.anchor.count - 1), 0) if row == self.chosen else row
        began = self.rows.selection[0].row if self.rows.selection else row
        self.rows.selection = None
        if selecting:
            self.rows.select_rows(began, target)
        self.choose(target)
        self.following = False
        self.anchor.reveal(target)
        self.scrolled()

    def _row_and_point(self, point: QPointF) -> tuple[int, QPointF]:
        """The row under a point of the view, and that point relative to the row."""
        row, top = self.anchor.row_at(point.y())
        return row, point - QPointF(0, top)

    def _text_place(self, point: QPointF) -> Place:
        row, inside = self._row_and_point(point)
        return Place(row, *self.rows.layout(row).place_at(inside))

    def _drag(self) -> None:
        """Extend the selection to the mouse, and scroll while the mouse is above or below the view."""
        y = round(self._dragged_to.y())
        above_view = max(-y, 0)
        below_view = max(y - self.anchor.room, 0)
        self._scroll(below_view - above_view)
        if self.rows.selection:
            self.rows.selection = (self.rows.selection[0], self._text_place(self._dragged_to))

    def _restyle(self) -> None:
        self.rows.forget()
        self.fit()

    def _scroll(self, pixels: int) -> None:
        self.following = False
        self.anchor.scroll(pixels)
        self.scrolled()

    def _on_scroll_bar_action(self, action: int) -> None:
        bar = self.verticalScrollBar()
        if action == bar.SliderAction.SliderPageStepAdd.value:
            self._scroll(self.anchor.room)
        elif action == bar.SliderAction.SliderPageStepSub.value:
            self._scroll(-self.anchor.room)
        elif self.anchor.count:
            row, steps_into_row = divmod(bar.sliderPosition(), _STEPS_PER_ROW)
            if bar.sliderPosition() == bar.maximum():
                row = self.anchor.count - 1
                steps_into_row = _STEPS_PER_ROW
            self.anchor.place(row, top=-steps_into_row * self.rows.height(row) // _STEPS_PER_ROW)
            self._scroll(0)

    def scrolled(self) -> None:
        """Call this after moving the anchor. It repaints, and moves the scroll bar to match."""
        anchor = self.anchor
        bar = self.verticalScrollBar()
        self.viewport().update()
        if not anchor.count or bar.isSliderDown():
            return
        steps_into_row = anchor.offset * _STEPS_PER_ROW // max(self.rows.height(anchor.row), 1)
        value = anchor.row * _STEPS_PER_ROW + steps_into_row
        page = len(list(anchor.in_sight())) * _STEPS_PER_ROW
        maximum = value if anchor.at_end else max(anchor.count * _STEPS_PER_ROW - page, value + _STEPS_PER_ROW)
        bar.setRange(0, maximum)
        bar.setPageStep(page)
        bar.setValue(value)
