"""Ax's action log hygiene, for any recording: an entry is one tool call and its result."""
