"""The Codex CLI's rollout files."""

from turnscope.readers.codex.reader import CodexReader

__all__ = ["CodexReader"]
