"""Rows are copied from the last frame only where that gives the same picture as drawing them."""

from functools import partial

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from turnscope_viewer.widgets.row_cache import RowCache, VisibleRow
from turnscope_viewer.widgets.theme import theme

HEIGHT = 20


class Strip:
    """A viewport that is three rows high. Each row is filled with the colour that names it."""

    def __init__(self):
        self.viewport = QWidget()
        self.viewport.resize(50, 3 * HEIGHT)
        self.cache = RowCache(self.viewport)

    def show(self, *colors, scrolled=0):
        """Paint a frame, check it, and give the rows that had to be drawn."""
        drawn = []

        def draw(color, painter):
            drawn.append(color)
            painter.fillRect(0, -100, 1000, 1000, QColor(color))

        rows = [
            VisibleRow(color, number * HEIGHT - scrolled, HEIGHT, partial(draw, color))
            for number, color in enumerate(colors)
        ]
        picture = self.cache.picture(rows).toImage()
        for y in range(picture.height()):
            number = (y + scrolled) // HEIGHT
            expected = QColor(colors[number]) if number < len(colors) else theme.color("panel")
            assert picture.pixelColor(picture.width() - 1, y).name() == expected.name()
        return drawn


@pytest.fixture
def strip(kit):
    return Strip()


def test_only_new_rows_are_drawn(strip):
    assert strip.show("red", "green", "blue") == ["red", "green", "blue"]
    assert strip.show("green", "blue", "gold") == ["gold"]
    assert strip.show("gold") == []
    assert strip.show("red", "gold") == ["red"]


def test_a_row_is_drawn_again_when_more_of_it_comes_into_sight(strip):
    colors = ("red", "green", "blue", "gold")
    strip.show(*colors, scrolled=10)
    assert strip.show(*colors, scrolled=10) == []
    assert strip.show(*colors, scrolled=11) == ["gold"]
    assert strip.show(*colors, scrolled=10) == ["red"]


def test_all_is_drawn_again_in_another_size_or_theme(strip):
    strip.show("red")
    strip.viewport.resize(80, 3 * HEIGHT)
    assert strip.show("red") == ["red"]
    theme.apply("light" if theme.dark else "dark")
    assert strip.show("red") == ["red"]
    theme.apply(zoom=1.5)
    assert strip.show("red") == ["red"]
