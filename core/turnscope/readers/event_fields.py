"""The fields that a reader may pass to `Emitter`, and the check that turns a wrong key into an error.

It imports pydantic only where it must, since that takes longer than reading what was added to a recording.
"""

from collections.abc import Collection, Iterable
from typing import Any, TypedDict

from turnscope.events.terms import SizeBasis


class Usage(TypedDict, total=False):
    """The usage of one request. `events.context.Usage` says what each key means."""

    prompt: int | None
    output: int | None
    cacheRead: int | None
    cacheWrite: int | None
    cacheWriteHour: int | None
    basis: SizeBasis
    tier: str | None


class TextHints(TypedDict, total=False):
    """How a part or a result was sent to the model. `events.turn.Hints` says what each key means."""

    message: str | None
    size: int | None
    label: str | None
    signed: bool
    opaque: bool
    sent: bool
    prompt: bool
    userWords: str | None
    extra: dict[str, Any] | None


class Hints(TextHints, total=False):
    text: str | None
    """What was sent, where that differs from the arguments or the content as logged."""


USAGE_KEYS = frozenset(Usage.__annotations__)
HINT_KEYS = frozenset([*Hints.__annotations__, "callId"])


def check_context_event(name: str, keys: Collection[str]) -> None:
    """Raise ValueError unless `context:<name>` is an event, and has all these keys."""
    from turnscope.events.catalogue import context_keys

    known = context_keys()
    if name not in known:
        raise unknown_name_error("event", [name], known)
    if not known[name].issuperset(keys):
        raise unknown_name_error(f"key of context:{name} called", keys, known[name])


def unknown_name_error(what: str, given: Iterable[str], known: Collection[str]) -> ValueError:
    """The error for the first given name that is not known. It suggests the closest known one."""
    from difflib import get_close_matches

    from pydantic.alias_generators import to_camel

    wrong = next(str(name) for name in given if name not in known)
    close = get_close_matches(to_camel(wrong), known, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(sorted(known))}"
    return ValueError(f"there is no {what} {wrong!r}; {advice}")
