"""Which lines make one reply, and what the provider billed for it."""

import re

from turnscope.jsontypes import Json
from turnscope.readers import anthropic
from turnscope.readers.emitter import Emitter
from turnscope.readers.event_fields import Usage
from turnscope.store.packed import PackedRow

_ANTHROPIC_ID = re.compile(r"msg_\w{12,}")


class Reply(PackedRow):
    """One call spans several lines, one for each block, and tool results can fall between them."""

    number: int
    """Its position among all replies."""
    key: str
    message_id: str
    request: str | None
    """The `requestId` of its lines, which only Anthropic's own API gives."""
    id_is_unique: bool
    prompt: int | None
    """Of the line that was found last."""
    request_id: str | None = None
    """Set once a line has reported its prompt, which makes it a call."""
    output: int | None = None
    first_ref: str | None = None
    digests: tuple[int, ...] = ()
    """Of its pieces so far."""


def _request_id(message_id: str, usage: Usage, is_unique: bool) -> str:
    """The same in every file that repeats the reply. An id that may not be unique is told apart by the usage."""
    return message_id if is_unique else f"{message_id}:{usage['prompt']}:{usage['cacheRead'] or 0}"


def _message_id(record: Json) -> str:
    return str(record["message"].get("id") or record.get("uuid") or "")


class Replies:
    """A message id is not enough to tell replies apart: gateways and redaction tools give them all the same one."""

    long_tables = ("_replies", "_by_id", "_by_id_and_size")

    def __init__(self, out: Emitter) -> None:
        self.usage: Usage = {}
        """Of the line that was found last."""
        self._out = out
        self._replies: list[Reply] = []
        self._by_id: dict[str, int] = {}
        self._by_id_and_size: dict[tuple[str, int | None], int] = {}
        """Both give the number of a reply."""
        self._latest: int | None = None
        """The number of the newest reply, until the user writes again."""
        self._answered = False
        """Whether a user line, such as a tool's result, has followed the latest reply."""
        self._last_found: tuple[int, Json | None] | None = None
        """The number of the last line's reply, with the usage as that line has it."""
        self._side_outputs: dict[str, int] = {}

    def interrupt(self, *, by_prompt: bool) -> None:
        self._answered = True
        if by_prompt:
            self._latest = None

    def find(self, record: Json, digests: tuple[int, ...]) -> Reply:
        """The reply that this line continues or repeats, or else a new one."""
        id = _message_id(record)
        reported = record["message"].get("usage")
        if self._latest is not None:
            latest = self._replies[self._latest]
            if latest.id_is_unique and id == latest.message_id and self._last_found == (self._latest, reported):
                return latest  # most lines repeat the usage of the one before
        usage = anthropic.usage(reported)
        number = self._by_id_and_size.get((id, usage["prompt"]), self._by_id.get(id))
        reply = None if number is None else self._replies[number]
        if reply is None or not self._belongs(reply, record, digests, usage):
            reply = Reply(
                number=len(self._replies),
                key=self._out.new_id(),
                message_id=id,
                request=record.get("requestId"),
                id_is_unique=reply is None and bool(_ANTHROPIC_ID.fullmatch(id)),
                prompt=usage["prompt"],
            )
            self._replies.append(reply)
            self._by_id[id] = reply.number
            self._latest = reply.number
            self._answered = False
        reply.prompt = usage["prompt"]
        self.usage = usage
        self._last_found = (reply.number, reported)
        self._by_id_and_size[reply.message_id, usage["prompt"]] = reply.number
        return reply

    def _belongs(self, reply: Reply, record: Json, digests: tuple[int, ...], usage: Usage) -> bool:
        request = record.get("requestId")
        if request and reply.request and request != reply.request:
            return False
        is_latest = reply.number == self._latest
        if is_latest and not self._answered:
            return True
        if usage["prompt"] and reply.prompt and usage["prompt"] != reply.prompt:
            return bool(request) and reply.id_is_unique
        return is_latest or reply.id_is_unique or set(digests).issubset(reply.digests)

    def report_usage(self, reply: Reply, record: Json) -> None:
        """Early lines hold placeholders, so the line with the most output counts."""
        usage = self.usage
        output = usage["output"]
        if reply.request_id is None:
            if not usage["prompt"]:
                return
            reply.request_id = _request_id(reply.message_id, usage, reply.id_is_unique)
            self._out.call(
                id=reply.key,
                model=record["message"].get("model"),
                usage=usage,
                first_block=reply.first_ref,
                request_id=reply.request_id,
                inherited="forkedFrom" in record,
            )
        elif output is not None and (reply.output is None or output > reply.output):
            self._out.usage(usage if usage["prompt"] else {"output": output}, id=reply.key)
        else:
            return
        reply.output = output
        self._report_iterations(record, str(reply.request_id))

    def report_side_request(self, purpose: str, record: Json, *, part_id: str | None = None) -> None:
        """Bill an assistant line that is not of this conversation, unless it is a copy of one that is."""
        id = _message_id(record)
        message = record["message"]
        usage = anthropic.usage(message.get("usage"))
        request_id = _request_id(id, usage, bool(_ANTHROPIC_ID.fullmatch(id)))
        output = usage["output"] or 0
        is_copy = (id, usage["prompt"]) in self._by_id_and_size
        if is_copy or not usage["prompt"] or output <= self._side_outputs.get(request_id, -1):
            return
        self._side_outputs[request_id] = output
        self._out.side_request(purpose, message.get("model"), usage, request_id=request_id, part_id=part_id)
        self._report_iterations(record, request_id, part_id)

    def _report_iterations(self, record: Json, request_id: str, part_id: str | None = None) -> None:
        message = record["message"]
        if len(message["usage"].get("iterations") or ()) < 2:
            return
        for number, extra in enumerate(anthropic.extra_requests(message.get("usage")), 1):
            self._out.side_request(
                extra.purpose,
                extra.model or message.get("model"),
                extra.usage,
                request_id=f"{request_id}/{number}",
                part_id=part_id,
                inherited="forkedFrom" in record,
            )
