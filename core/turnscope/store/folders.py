"""Where Turnscope keeps its files. The folders are readable by their owner only."""

from pathlib import Path

import platformdirs


def _private(root: Path, *names: str) -> Path:
    folder = root.joinpath(*names)
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cache_folder(*names: str) -> Path:
    """For what can be made again."""
    return _private(platformdirs.user_cache_path("turnscope", appauthor=False), *names)


def data_folder(*names: str) -> Path:
    """For what cannot."""
    return _private(platformdirs.user_data_path("turnscope", appauthor=False), *names)
