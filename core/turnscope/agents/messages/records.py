"""Tells what a record is: messages, a response, a saved conversation, a logged request or a trajectory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from turnscope.jsontypes import Json
from turnscope.readers.items import MODEL_MADE, joined_text
from turnscope.readers.prompt_log import bodies
from turnscope.readers.prompt_log.exchange import CallFacts, Exchange, Message, keyed_items
from turnscope.sources import json_text

_CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_USER_KEYS = ("user", "user_id", "userId")


@dataclass(slots=True)
class Listed:
    """A message in a list, with what was logged beside it."""

    messages: list[Message]
    """One, or those of a whole response."""
    facts: CallFacts
    time: str | None = None
    is_response: bool = False
    exit_text: str | None = None
    """mini-swe-agent ends with a message that is not sent."""


@dataclass(slots=True)
class Step:
    """A step of SWE-agent, which shortens its history before it sends it."""

    query: list[Message] | None
    response: str


@dataclass(slots=True)
class Parsed:
    kind: Literal["messages", "response", "request", "other"] = "other"
    listed: list[Listed] = field(default_factory=list)
    exchange: Exchange | None = None
    steps: list[Step] = field(default_factory=list)
    is_surely_request: bool = True
    """False for a bare list of messages, which may be a conversation that was saved before its reply came."""
    previous_response_id: str | None = None
    """The request holds only what is new since that response."""
    pairing_id: Any = None
    """What the logger wrote on both a request's line and its response's."""
    identity: Json = field(default_factory=dict)
    """The object whose id and time tell a copy of this record from a repetition."""
    agent: str | None = None
    model: str | None = None
    output_tokens: int | None = None
    limit: int | None = None
    errors: list[Exception] = field(default_factory=list)


def _object(holder: Json, *keys: str) -> Json:
    for key in keys:
        value = holder.get(key)
        holder = value if isinstance(value, dict) else {}
    return holder


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 < value < 10**12 else None


def _first_text(holders: list[Json], keys: tuple[str, ...]) -> str | None:
    values = (holder.get(key) for holder in holders for key in keys)
    return next((str(value) for value in values if value and isinstance(value, str | int)), None)


def unwrapped(record: Json) -> Json:
    """A line may hold its message under `message`, with a time or a usage beside it."""
    return {**record, **record["message"]} if bodies.is_message(record.get("message")) else record


def is_bare_message(record: Json) -> bool:
    return "role" in record or bodies.is_message(record)


def ends_with_reply(messages: Sequence[Message]) -> bool:
    return any(item.kind in MODEL_MADE for _, item in keyed_items(messages[-1:]))


class RecordParser:
    def __init__(self) -> None:
        self.parsed = Parsed()
        self._previous_prompt: list[tuple[Any, Listed]] = []
        """Each message as logged and as parsed. The next prompt mostly repeats them."""

    def parse(self, record: Json) -> Parsed:
        """What cannot be read is left out and listed in `errors`, since one record can be the whole file."""
        self.parsed = Parsed()
        try:
            self._record(unwrapped(record))
        except Exception as error:
            return Parsed(errors=[error])
        return self.parsed

    def _record(self, record: Json) -> None:
        parsed = self.parsed
        parsed.pairing_id = _first_text([record], ("request_id", "requestId", "call_id", "id"))
        if is_bare_message(record):
            parsed.kind = "messages"
            parsed.identity = record
            parsed.listed = self._listed([record], "message")
        elif found := bodies.find_request(record):
            self._request(record, *found)
        elif response := record if bodies.is_response(record) else bodies.find_response(record):
            parsed.kind = "response"
            parsed.identity = response
            parsed.listed = [self._response(response, record)]
        elif preamble := bodies.preamble(record, record):
            parsed.kind = "messages"
            parsed.listed = self._listed(preamble, "system")

    def _checked(self, messages: list[Any], name: str, start: int = 1) -> list[Json]:
        sound = []
        for number, message in enumerate(messages, start):
            try:
                sound += json_text.checked(bodies.check_named, {name.format(number): message}).values()
            except ValidationError as error:
                self.parsed.errors.append(error)
        return sound

    def _facts(self, response: Json, *holders: Json) -> CallFacts:
        """The model and the usage of a call, each from the first that has it."""
        holders = (response, *holders)
        models = (holder["model"] for holder in holders if isinstance(holder.get("model"), str))
        facts = CallFacts(model=next(models, None))
        reports = [{"usage": holder["usage"]} for holder in holders if holder.get("usage")]
        for report in self._checked(reports[:1], "response"):
            reported = report["usage"]
            usage = bodies.usage(reported)
            facts["usage"] = usage
            tiers = [holder.get("service_tier") for holder in (reported, *holders)]
            usage["tier"] = bodies.tier_of(reported.get("speed"), next(filter(None, tiers), None))
            facts["request_id"] = _first_text([response], ("id",))
        return facts

    def _response(self, response: Json, *holders: Json) -> Listed:
        reply = [Message.of(message) for message in self._checked(bodies.reply_of(response), "response")]
        return Listed(reply, self._facts(response, *holders), bodies.time_of(response, *holders), is_response=True)

    def _listed(self, messages: list[Any], name: str, start: int = 1) -> list[Listed]:
        listed = []
        for message in self._checked(messages, name, start):
            if bodies.is_response(message):
                listed.append(self._response(message))
            elif message.get("role") == "exit":
                listed.append(Listed([], {}, exit_text=joined_text(message.get("content"))))
            elif "extra" in message:
                extra = _object(message, "extra")
                holders = (_object(extra, "response"), message, extra)
                listed.append(Listed([Message.of(message)], self._facts(*holders), bodies.time_of(message, *holders)))
            else:
                facts = self._facts(message) if "usage" in message or "model" in message else {}
                listed.append(Listed([Message.of(message)], facts, bodies.time_of(message)))
        return listed

    def _prompt(self, messages: list[Any]) -> list[Listed]:
        listed = []
        for message, (previous, parsed) in zip(messages, self._previous_prompt, strict=False):
            if message != previous:
                break
            listed.append(parsed)
        listed += self._listed(messages[len(listed) :], "message {}", start=len(listed) + 1)
        self._previous_prompt = list(zip(messages, listed, strict=True)) if len(listed) == len(messages) else []
        return listed

    def _request(self, record: Json, request: Json, messages: list[Any]) -> None:
        parsed = self.parsed
        response = bodies.find_response(record)
        parsed.kind = "request"
        parsed.identity = response or {}
        parsed.previous_response_id = _first_text([request], ("previous_response_id",))
        self._describe(record, request)
        parsed.listed = self._listed(bodies.preamble(request, record), "system") + self._prompt(messages)
        holders = [record, request, _object(record, "metadata"), _object(request, "metadata")]
        exchange = Exchange(
            prompt=[message for listed in parsed.listed for message in listed.messages],
            time=bodies.time_of(record),
            conversation_id=_first_text(holders, _CONVERSATION_KEYS),
            user_id=_first_text(holders, _USER_KEYS),
        )
        parsed.exchange = exchange
        if response is None:
            exchange.facts = self._facts({}, record, request)
            exchange.facts["error"] = bodies.find_error(record)
            exchange.is_saved = parsed.agent is not None or not exchange.prompt or ends_with_reply(exchange.prompt)
            signs = (request is not record, "model" in request, "usage" in record, exchange.facts["error"])
            parsed.is_surely_request = any(signs)
            return
        answer = self._response(response, record, request)
        exchange.reply = answer.messages
        exchange.facts = answer.facts
        exchange.time = answer.time or exchange.time
        self._drop_reply_from_prompt(exchange)

    def _drop_reply_from_prompt(self, exchange: Exchange) -> None:
        """An agent that logs after it has appended the reply shows that reply at the end of the prompt."""
        reply = [message.keys for message in exchange.reply or ()]
        if reply and [message.keys for message in exchange.prompt[-len(reply) :]] == reply:
            exchange.prompt = exchange.prompt[: -len(reply)]
            del self.parsed.listed[-len(reply) :]

    def _describe(self, record: Json, request: Json) -> None:
        parsed = self.parsed
        trajectory = record.get("trajectory")
        steps = trajectory if isinstance(trajectory, list) else []
        steps = [step for step in steps if isinstance(step, dict) and "observation" in step]
        if "trajectory_format" in record:
            parsed.agent = "mini-swe-agent"
        elif steps:
            parsed.agent = "SWE-agent"
        if any(bodies.holds_messages(step.get("query")) for step in steps):
            parsed.steps = [Step(self._query(step), joined_text(step.get("response"))) for step in steps]
        model = request.get("model") or _object(record, "info", "config", "model").get("model_name")
        parsed.model = model if isinstance(model, str) else None
        parsed.output_tokens = _count(_object(record, "info", "model_stats").get("tokens_received"))
        parsed.limit = _count(record.get("context_window"))

    def _query(self, step: Json) -> list[Message] | None:
        if not bodies.holds_messages(step.get("query")):
            return None
        return [Message.of(message) for message in self._checked(step["query"], "query message {}")]
