"""Compaction strategies, and replaying a recording under them."""
