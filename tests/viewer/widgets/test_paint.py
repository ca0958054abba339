import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPixmap

from turnscope_viewer.widgets.paint import paint_swatch, paint_text_at
from turnscope_viewer.widgets.theme import theme


@pytest.mark.parametrize("font", ["mono", "mono_small"])
@pytest.mark.parametrize("room", [3, 20, 61, 100, 400])
def test_monospaced_text_is_cut_where_qt_would_cut_it(kit, font, room):
    text = "src/retry.ts != a->b  limit=60"
    metrics = theme.metrics(font)
    expected = metrics.horizontalAdvance(metrics.elidedText(text, Qt.TextElideMode.ElideRight, room))
    pixmap = QPixmap(400, 20)
    with QPainter(pixmap) as painter:
        width = paint_text_at(painter, 0, 0, room, 20, text, font=font)
    assert width == pytest.approx(expected, abs=1)
    assert width <= room


def picture_of(text, tone="text"):
    pixmap = QPixmap(300, 40)
    pixmap.fill(Qt.GlobalColor.gray)
    with QPainter(pixmap) as painter:
        paint_text_at(painter, 0, 0, 300, 40, text, tone)
    return pixmap.toImage()


@pytest.mark.parametrize("text", ["AVAIL != file", "שלום abc 12", "é ◆ 日本 😀", "too long to fit " * 20])
def test_a_line_looks_the_same_however_often_it_is_drawn(kit, text):
    first = picture_of(text)
    assert all(picture_of(text) == first for _ in range(10))


def test_a_line_that_is_often_drawn_follows_its_tone_the_theme_and_the_zoom(kit):
    *_, usual = (picture_of("Tool call") for _ in range(10))
    assert picture_of("Tool call", tone="error") != usual
    theme.apply("light" if theme.dark else "dark")
    in_other_theme = picture_of("Tool call")
    assert in_other_theme != usual
    theme.apply(zoom=1.5)
    assert picture_of("Tool call") != in_other_theme


@pytest.mark.parametrize(("mode", "zoom", "ratio"), [("dark", 1, 1), ("light", 1, 1), ("dark", 1.5, 1), ("dark", 1, 2)])
def test_a_swatch_follows_the_theme_the_zoom_and_the_screen(kit, mode, zoom, ratio):
    def swatch(ratio):
        pixmap = QPixmap(60, 60)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.black)
        with QPainter(pixmap) as painter:
            paint_swatch(painter, 0, 15, "user")
        return pixmap.toImage()

    swatch(ratio=1)
    theme.apply(mode, zoom)
    image = swatch(ratio)
    across = [image.pixelColor(x, 15 * ratio).name() for x in range(60)]
    assert across.count(theme.fill("user").name()) == theme.px(10) * ratio
