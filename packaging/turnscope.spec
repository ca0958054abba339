# The PyInstaller recipe: `make bundle` leaves one folder, dist/turnscope/.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
pins = (root / "packaging/requirements.txt").read_text().splitlines()
licences = [entry for pin in pins if "==" in pin for entry in copy_metadata(pin.split("==")[0])]
# Readers, strategies, commands and screens are imported by name, so the analysis cannot see them.
by_name = [module for package in ("turnscope", "turnscope_viewer", "tiktoken_ext") for module in collect_submodules(package)]

analysis = Analysis(
    [str(root / "viewer/turnscope_viewer/__main__.py")],
    pathex=[str(root / folder) for folder in ("core", "viewer", "assets")],
    hiddenimports=[*by_name, "tiktoken_ext.openai_public"],
    datas=[*collect_data_files("turnscope_assets"), *licences, (str(root / "LICENSE"), "."), (str(root / "NOTICE.md"), ".")],
    excludes=["tkinter", "mypy", "pytest", "hypothesis", "setuptools"],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="turnscope")
COLLECT(program, analysis.binaries, analysis.datas, name="turnscope")
