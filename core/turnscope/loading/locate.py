"""Finding a recording's file and its index. It imports little, so that a figure already indexed comes at once."""

import atexit
import os
import shutil
import stat
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turnscope.errors import RecordingError
from turnscope.store import index
from turnscope.store.fingerprint import Fingerprint


def unreadable(path: str | os.PathLike[str], error: OSError) -> RecordingError:
    from turnscope.loading.reading import refusal

    causes = {FileNotFoundError: "does not exist", IsADirectoryError: "is a folder, not a file"}
    return refusal(Path(path), causes.get(type(error), f"cannot be read ({(error.strerror or str(error)).lower()})"))


def regular_file(path: str | os.PathLike[str]) -> tuple[Path, bool]:
    """The absolute path of a file with this content, and whether it is a passing copy of standard input or a pipe."""
    try:
        if os.fspath(path) == "-":
            return _copy(sys.stdin.buffer), True
        if stat.S_ISREG(os.stat(path).st_mode):
            return Path(os.path.abspath(path)), False
        with open(path, "rb") as pipe:
            return _copy(pipe), True
    except OSError as error:
        raise unreadable(path, error) from None


def _copy(stream: Any) -> Path:
    import tempfile

    folder = tempfile.mkdtemp(prefix="turnscope-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with open(Path(folder, "standard input"), "wb") as file:
        shutil.copyfileobj(stream, file)
    return Path(file.name)


def index_key(fingerprint: Fingerprint, format: str | None, options: Mapping[str, Any]) -> str:
    return index.key(fingerprint, repr((format, sorted(options.items()))))
