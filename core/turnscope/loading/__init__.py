"""From a path to a session: reading, indexing, following, subagents and converting."""
