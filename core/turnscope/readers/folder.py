"""Files that a recording names."""

from contextlib import suppress
from pathlib import Path, PurePosixPath


def beside(recording: Path, patterns: list[str]) -> Path | None:
    """The first file that one of these relative paths names. Never one outside the recording's own folder."""
    folder = recording.parent.resolve()
    for pattern in patterns:
        steps = PurePosixPath(pattern.replace("\\", "/"))
        if steps.is_absolute() or ".." in steps.parts or "**" in pattern or ":" in pattern:
            continue
        with suppress(OSError, ValueError, RuntimeError, IndexError):
            for path in sorted(folder.glob(steps.as_posix())):
                if path.resolve().is_relative_to(folder) and path.is_file():
                    return path
    return None
