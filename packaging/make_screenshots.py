"""`make screenshots`: remakes docs/images from the samples, in the real window and with no display."""

import os
import shutil
import tempfile
from pathlib import Path

from turnscope.jobs import Runner
from turnscope_assets import CLAUDE_SAMPLE, DEMO
from turnscope_viewer.app.display import application
from turnscope_viewer.app.launch import settle

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs/images"
SIZE = (1500, 940)


def scenes(window):
    from turnscope_viewer.app.findbox import FindBox

    document = window.open_demo()
    yield "replay"
    document.go(call=27, spec="")
    box = window.top_bar.findChild(FindBox)
    box.setText("18.5 percent")
    box.submit()
    yield "find"
    box.clear()
    box.submit()
    document.go(call=42)
    window.show_view("compare")
    yield "compare"
    window.close_document(document)
    document = window.open(CLAUDE_SAMPLE)
    yield "overview"
    window.show_view("read")
    yield "read"
    document.go(call=document.recorded.compactions[-1].call)
    window.show_view("diff")
    yield "diff"
    window.close_document(document)
    folder = Path.home() / "recordings"
    for source in (DEMO.parent, ROOT / "tests/conformance/cases/ax"):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    window.show_view("library").shelf.choose([folder])
    yield "library"


def main():
    _app = application(offscreen=True)
    from turnscope_viewer.app.window import MainWindow
    from turnscope_viewer.document.settings import Settings
    from turnscope_viewer.widgets.theme import theme

    window = MainWindow(Runner(inline=True), Settings(keep=False))
    theme.apply("dark")
    window.resize(*SIZE)
    window.show()
    IMAGES.mkdir(exist_ok=True)
    for name in scenes(window):
        settle(window, quiet=1)
        assert window.grab().save(str(IMAGES / f"{name}.png"))
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"HOME": home, "USERPROFILE": home}
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ.pop(name, None)
        main()
