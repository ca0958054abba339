"""actx's compaction strategies, the manager that triggers them, and its instruction files."""
