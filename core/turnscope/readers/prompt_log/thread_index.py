"""Finds the conversation whose history a prompt holds, in a time that does not grow with their number."""

from itertools import islice

from turnscope.readers.items import MODEL_MADE
from turnscope.readers.prompt_log.request import Request, Thread

_RECENT = 16
_OWNERS_OF_A_KEY = 4
_CANDIDATES = 12
_DISTINCTIVE_CHARS = 40
"""A shorter message, such as "Done.", can be in any conversation."""


class ThreadIndex:
    def __init__(self) -> None:
        self._threads: dict[Thread, None] = {}
        """The most recently active is last."""
        self._by_end: dict[int, dict[Thread, None]] = {}
        """By the digest of their latest prompt and its reply."""
        self._by_key: dict[int, list[Thread]] = {}
        self._clock = 0

    def recent(self) -> list[Thread]:
        """The most recently active first."""
        return list(islice(reversed(self._threads), _RECENT))

    def add(self, thread: Thread, request: Request) -> None:
        """Make this the thread's latest request. Call it again if the reply comes later."""
        new_keys = set(request.keys) if thread.latest is request else request.keys_not_in(thread.latest)
        for key in new_keys.union(request.reply_keys):
            owners = [owner for owner in self._by_key.get(key, ()) if owner is not thread]
            self._by_key[key] = [thread, *owners[: _OWNERS_OF_A_KEY - 1]]
        if thread.end_digest is not None:
            del self._by_end[thread.end_digest][thread]
        self._clock += 1
        thread.latest = request
        thread.last_active = self._clock
        thread.end_digest = request.end_digest
        self._by_end.setdefault(thread.end_digest, {})[thread] = None
        self._threads.pop(thread, None)
        self._threads[thread] = None

    def continued_by(self, request: Request) -> Thread | None:
        return self._extended_by(request) or self._sharing_history_with(request)

    def _extended_by(self, request: Request) -> Thread | None:
        """The thread whose latest prompt and reply are exactly the start of this prompt."""
        replies_after = False
        for length in range(len(request.keys), 0, -1):
            waiting = list(islice(reversed(self._by_end.get(request.digests[length], {})), _RECENT))
            waiting.sort(key=lambda thread: thread.is_ruled_out_for(request))
            for thread in waiting:
                if request.exchange.is_saved or thread.latest.exchange.is_saved:
                    fits = length < len(request.keys) or not request.exchange.is_saved
                else:
                    # The newest reply in the prompt is the one that was logged last, or the one that was not logged.
                    fits = replies_after != bool(thread.latest.reply_keys)
                if fits:
                    return thread
            replies_after = replies_after or request.items[length - 1].kind in MODEL_MADE
        return None

    def _sharing_history_with(self, request: Request) -> Thread | None:
        """The best match for a prompt whose history was edited: masked, trimmed, summarised or rewound."""
        if not any(item.kind in MODEL_MADE or item.kind == "tool_result" for item in request.items):
            return None
        candidates: dict[Thread, None] = {}
        for key in reversed(request.keys):
            candidates.update(dict.fromkeys(self._by_key.get(key, ())))
            if len(candidates) >= _CANDIDATES:
                break
        matches = [thread for thread in candidates if _shares_history(request, thread)]
        return max(matches, key=lambda thread: _closeness(request, thread), default=None)


def _holds_latest_reply(request: Request, thread: Thread) -> bool:
    reply_keys = thread.latest.reply_keys
    if reply_keys:
        return reply_keys[-1] in request.key_set and reply_keys[-1] not in thread.first.key_set
    return request.follows(thread.latest)


def _shares_history(request: Request, thread: Thread) -> bool:
    """The first prompt does not count, since runs of one agent share their examples, and may share their task."""
    latest = thread.latest
    if request.exchange.is_saved:
        ending = latest.keys[-2:]
        return len(ending) == 2 and all(key in request.key_set for key in ending) and request.keys[-1] != ending[-1]
    if _holds_latest_reply(request, thread):
        return True
    if len(request.keys) > 2 and latest.keys[-1:] == [request.keys[-3]] and request.items[-2].kind in MODEL_MADE:
        return request.keys[-2] not in thread.first.key_set  # the agent rewrote the reply before it sent it back
    if thread.is_ruled_out_for(request):
        return False
    history = latest.keys_not_in(thread.first)
    shared = [item for key, item in zip(request.keys, request.items, strict=True) if key in history]
    return len(shared) > 1 or any(item.id or len(item.text or "") >= _DISTINCTIVE_CHARS for item in shared)


def _closeness(request: Request, thread: Thread) -> tuple[bool, bool, int, int]:
    return (
        not thread.is_ruled_out_for(request),
        _holds_latest_reply(request, thread),
        len(set(request.key_set).intersection(thread.latest.key_set)),
        thread.last_active,
    )
