"""Writing a file that the user named: whole or not at all, over another only if they agree, never over the input."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from turnscope.errors import TurnscopeError
from turnscope.export.recording_files import family_files, own_files
from turnscope.model.log import Log

Recording = Log | Path
"""What an output is made from. A path stands for a recording that has not been read."""

REPORT_FORMATS = (".html", ".htm", ".csv")

_OWNER_READ_WRITE = 0o600
_ALL_READ_WRITE = 0o666


class OutputExistsError(TurnscopeError):
    """The file is there already, and the user has not agreed to replace it."""


def check_output(path: Path, recordings: Sequence[Recording], *, force: bool = False) -> None:
    """Raise what `save` would, before the work of making the content."""
    with _explaining_errors(path):
        _check(path, recordings, _files_of(recordings), force)


def save(path: Path, chunks: Iterable[bytes], recordings: Sequence[Recording], force: bool = False) -> None:
    """With `force` it replaces a file, unless that belongs to one of the recordings."""
    with _explaining_errors(path):
        inputs = _files_of(recordings)
        _check(path, recordings, inputs, force)
        if path.exists() and not path.is_file():  # a pipe or a device, which holds nothing to lose
            with path.open("wb") as stream:
                stream.writelines(chunks)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".turnscope-{secrets.token_hex(8)}.tmp")
        try:
            _write_draft(draft, chunks, no_more_readable_than=[*inputs, target])
            _refuse_existing(path, force)  # it may have appeared during the writing
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TurnscopeError(f"{path} cannot be written: {(error.strerror or str(error)).lower()}.") from None


def _files_of(recordings: Sequence[Recording]) -> set[Path]:
    files: set[Path] = set()
    for recording in recordings:
        files.update([recording] if isinstance(recording, Path) else own_files(recording))
    return files


def _check(path: Path, recordings: Sequence[Recording], inputs: set[Path], force: bool) -> None:
    if path.is_dir():
        raise TurnscopeError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        return
    target = Path(os.path.realpath(path))
    if _is_among(target, inputs) or any(_is_deeper_file(target, recording) for recording in recordings):
        raise TurnscopeError(f"{path} belongs to the recording, which is never written to. Choose another name.")
    _refuse_existing(path, force)
    if not target.parent.is_dir():
        raise TurnscopeError(f"{path} cannot be written: its folder does not exist.")


def _refuse_existing(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise OutputExistsError(f"{path} exists. Add --force to replace it, or choose another name.")


def _is_among(target: Path, files: Iterable[Path]) -> bool:
    """Whether it is one of them under any name, or lies in one that is a folder."""
    for file in files:
        if target.is_relative_to(os.path.realpath(file)):
            return True
        with suppress(OSError):
            if target.samefile(file):
                return True
    return False


def _is_deeper_file(target: Path, recording: Recording) -> bool:
    """Whether a subagent names it. Finding out reads every subagent, so only a file within their reach is asked for."""
    if isinstance(recording, Path) or recording.origin is None or not target.exists():
        return False
    reach = recording.agent.side_file_root(recording.origin.path)
    return target.is_relative_to(os.path.realpath(reach)) and _is_among(target, family_files(recording))


def _write_draft(draft: Path, chunks: Iterable[bytes], no_more_readable_than: Iterable[Path]) -> None:
    statuses = [path.stat() for path in no_more_readable_than if path.exists()]
    mode = _ALL_READ_WRITE
    for status in statuses:
        mode &= status.st_mode | _OWNER_READ_WRITE
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        created = os.fstat(file.fileno())
        in_another_group = any(status.st_gid != created.st_gid for status in statuses)
        if in_another_group and not mode & stat.S_IROTH:
            draft.chmod(_OWNER_READ_WRITE)
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
