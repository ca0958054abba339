"""Messages that a library exported as log records, which name their request's span."""

from collections import defaultdict

from turnscope.agents.otel import content
from turnscope.agents.otel.wrappers import LogRecord, find_log_records
from turnscope.jsontypes import Json
from turnscope.readers.repeats import digest

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
"""Before version 1.37 of the conventions, each message was an event of its own."""
_CHOICE = "gen_ai.choice"
_WHOLE_REQUEST = "gen_ai.client.inference.operation.details"


def message_records(batch: Json) -> list[LogRecord]:
    return [record for record in find_log_records(batch) if record.name in (*_ROLES, _CHOICE, _WHOLE_REQUEST)]


class LoggedMessages:
    def __init__(self) -> None:
        self.by_span: dict[tuple[str, str], list[LogRecord]] = defaultdict(list)
        """By the ids of the trace and the span."""
        self._seen_batches: set[int] = set()

    def add(self, batch: Json) -> None:
        records = message_records(batch)
        if not records:
            return
        identity = digest(batch)
        if identity not in self._seen_batches:
            self._seen_batches.add(identity)
            for record in records:
                self.by_span[record.trace, record.span].append(record)


def as_attributes(records: list[LogRecord]) -> Json:
    """What the records of one span say, as that span would have held it."""
    attributes: Json = {}
    prompt = []
    replies = []
    for record in records:
        body = content.decoded(record.body)
        fields = body if isinstance(body, dict) else {"content": body}
        if record.name == _WHOLE_REQUEST:
            attributes |= record.attributes
        elif record.name == _CHOICE:
            replies.append(content.decoded(fields.get("message")) or {})
        else:
            prompt.append({"role": _ROLES[record.name], "tool_call_id": fields.get("id"), **fields})
    if any(message.get("content") for message in prompt):  # with capture turned off, the events come without text
        attributes["gen_ai.input.messages"] = prompt
        attributes["gen_ai.output.messages"] = replies
    return attributes
