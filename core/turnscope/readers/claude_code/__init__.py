"""Claude Code's session files."""

from turnscope.readers.claude_code.reader import ClaudeCodeReader

__all__ = ["ClaudeCodeReader"]
