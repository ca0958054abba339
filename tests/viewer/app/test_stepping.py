from support import ui


def test_next_compaction(window, demo):
    ui.press(window, "]")
    assert demo.cursor.call == demo.recorded.compactions[0].call
    ui.menu(window, "Go/Step forward")
    ui.click(window, "Step forward")
    assert f"Call {demo.recorded.compactions[0].call + 2} of 70" in ui.text_of(window)
