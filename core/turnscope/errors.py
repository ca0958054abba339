"""Errors whose message is written for the user."""


class TurnscopeError(Exception):
    """Bad input or usage. The message names the cause, and needs no traceback."""


class RecordingError(TurnscopeError):
    """A file cannot be opened as a recording."""


class SpecError(TurnscopeError):
    """A strategy or one of its parameters is not valid."""


class StaleIndexError(TurnscopeError):
    """The index behind a session was cleared or damaged. Opening the recording again rebuilds it."""
