"""A trace of an agent: its requests with their whole prompts, and the tools and subagents that ran between them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.readers.emitter import Emitter
from turnscope.readers.items import Item
from turnscope.readers.prompt_log.conversation import Conversation, RecordedCompaction
from turnscope.readers.prompt_log.exchange import Exchange, Message, keyed_items
from turnscope.readers.prompt_log.request import Request
from turnscope.readers.prompt_log.threads import Placement, Threads
from turnscope.text import compact_json

_FROM_ANOTHER_AGENT = "sent by the agent"


@dataclass(slots=True, eq=False)
class ToolRun:
    name: str
    id: str | None = None
    arguments: Any = None
    result: str | None = None
    failed: bool = False
    subagent: "list[ModelCall]" = field(default_factory=list)


@dataclass(slots=True, eq=False)
class ModelCall:
    exchange: Exchange
    line: int = 0
    provider: str | None = None
    has_whole_prompt: bool = True
    """If not, the context is what is known to have been added to the one before."""
    purpose: str | None = None
    """If it is a side request."""
    from_cache: bool = False
    """The reply was stored by an earlier run, which paid for it."""
    compaction: RecordedCompaction | None = None
    """The one that came just before it."""
    tools: list[ToolRun] = field(default_factory=list)
    """Those that ran after it."""
    notices: list[str] = field(default_factory=list)
    thread: Hashable = 0
    side_replies: tuple[str, ...] = ()
    follows_summary: bool = False
    next_in_thread: "ModelCall | None" = None

    @property
    def was_refused(self) -> bool:
        """It failed and was not billed, so it is shown as an error and is no call."""
        return bool(self.exchange.facts.get("error")) and not self.exchange.facts.get("usage")


def place_calls(calls: list[ModelCall]) -> None:
    """Find the side requests among one agent's calls, and the history that each of the others goes on with."""
    for call in calls:
        call.has_whole_prompt = call.has_whole_prompt and not _is_increment(call.exchange.prompt)
        call.exchange.follows_compaction = call.compaction is not None
    requests = {}
    previous = None
    for call in calls:
        if call.has_whole_prompt and not call.purpose:
            previous = Request(call.exchange, previous)
            requests[call] = previous
    placements = dict(zip(requests, Threads().place_all(list(requests.values())), strict=True))
    thread: Hashable = 0
    latest: dict[Hashable, ModelCall] = {}
    for call in calls:
        if placement := placements.get(call):
            _apply(placement, call)
        else:
            call.thread = thread
        if call.purpose:
            continue
        thread = call.thread
        if thread in latest:
            latest[thread].next_in_thread = call
        latest[thread] = call
    _label_other_agents({call: request for call, request in requests.items() if not call.purpose})


def _is_increment(prompt: Sequence[Message]) -> bool:
    """Results without their calls: the server holds the history, or only the new messages were logged."""
    if any(message.from_model for message in prompt):
        return False
    return any(item.kind == "tool_result" for _, item in keyed_items(prompt))


def _apply(placement: Placement, call: ModelCall) -> None:
    """A trace is one session, so a planner's or a router's request is a call of it, with a history of its own."""
    is_helper = placement.purpose == "helper"
    call.purpose = None if is_helper else placement.purpose
    call.thread = call if is_helper else placement.thread
    call.side_replies = placement.side_replies
    call.follows_summary = placement.follows_summary
    if placement.notice:
        call.notices.append(placement.notice)


def _label_other_agents(requests: dict[ModelCall, Request]) -> None:
    """The user speaks to the agent with the longest history. The program writes the prompts of the others."""
    main = max(requests.values(), key=lambda request: len(request.keys), default=None)
    main_threads = {call.thread for call, request in requests.items() if main and request.is_of_same_agent(main)}
    for call in requests:
        if call.thread not in main_threads:
            call.exchange.prompt = [_from_program(message) for message in call.exchange.prompt]


def _from_program(message: Message) -> Message:
    is_user_text = bool(message.items) and message.items[0].kind == "user"
    return replace(message, label=_FROM_ANOTHER_AGENT) if is_user_text else message


class RunWriter:
    """Writes calls that `place_calls` has placed."""

    def __init__(self, out: Emitter, agent: str, depth: int = 0) -> None:
        self._out = out
        self._agent = agent
        self._depth = depth
        self._conversation = Conversation(out)
        self._made_up_ids = 0

    def _make_up_id(self) -> str:
        self._made_up_ids += 1
        return f"tool-{self._made_up_ids}"

    def write_all(self, calls: list[ModelCall]) -> None:
        place_calls(calls)
        for call in calls:
            self.write(call)

    def write(self, call: ModelCall) -> None:
        exchange = call.exchange
        self._out.time = exchange.time or self._out.time
        for notice in call.notices:
            self._out.notice(notice)
        if call.purpose:
            if not call.from_cache:
                self._conversation.side_request(exchange, call.purpose, call.provider)
            for tool in call.tools:
                self._write_unsent_tool(tool)
            return
        self._write_prompt(call)
        if call.was_refused:
            self._out.note("The request failed", exchange.facts.get("error"), error=True)
            return
        self._conversation.ask(exchange.facts, call.provider, inherited=call.from_cache)
        self._write_reply(call)

    def _write_prompt(self, call: ModelCall) -> None:
        conversation = self._conversation
        conversation.switch_to(call.thread)
        if call.has_whole_prompt:
            conversation.prompt(
                call.exchange.prompt,
                follows_summary=call.follows_summary,
                side_replies=call.side_replies,
                recorded=call.compaction,
            )
        else:
            conversation.append_unknown(call.exchange.prompt)

    def _write_reply(self, call: ModelCall) -> None:
        following = call.next_in_thread
        reply = call.exchange.reply
        if reply is None:
            reply = _reply_shown_by(following, call) if following and following.has_whole_prompt else self._asks(call)
        asked = [item for _, item in keyed_items(reply) if item.kind == "tool_call"]
        runs = dict(_pair(asked, call.tools))
        for position, tool in runs.items():
            if tool.subagent:
                asked[position].action = "agent"
        entries = [entry for entry in self._conversation.answer(reply, {}) if entry.item.kind == "tool_call"]
        for position, tool in runs.items():
            self._write_subagent(tool, entries[position].ref)
        for position, tool in runs.items():
            self._write_result(asked[position], tool, following)
        for tool in call.tools:
            if tool not in runs.values():
                self._write_unsent_tool(tool)

    def _asks(self, call: ModelCall) -> list[Message]:
        """Of a reply that was not logged, the tools that ran are known."""
        items = []
        for tool in call.tools:
            tool.id = tool.id or self._make_up_id()
            text = "" if tool.arguments is None else compact_json(tool.arguments)
            items.append(Item("tool_call", text, tool.id, tool.name, tool.arguments))
        return [Message(items, from_model=True)]

    def _write_result(self, asked: Item, tool: ToolRun, following: ModelCall | None) -> None:
        """The next prompt has a result as it was sent. The tool's own record serves where it does not."""
        prompt = following.exchange.prompt if following else []
        for item in (item for message in reversed(prompt) for item in reversed(message.items)):
            if item.kind == "tool_result" and item.id == asked.id:
                item.error = item.error or tool.failed
                return
        was_sent_otherwise = any(item.kind == "tool_call" and item.id == asked.id for _, item in keyed_items(prompt))
        if following and following.has_whole_prompt and was_sent_otherwise:
            self._out.tool_result(asked.id, tool.result or "", tool.failed, sent=False)
        else:
            self._conversation.append(Message([Item("tool_result", tool.result, asked.id, error=tool.failed)]))

    def _write_unsent_tool(self, tool: ToolRun) -> None:
        """One that the program ran, with no tool call in the reply."""
        id = self._make_up_id()
        ref = self._out.tool_call(id, tool.name, tool.arguments, "agent" if tool.subagent else "tool", sent=False)
        self._write_subagent(tool, ref)
        self._out.tool_result(id, tool.result or "", tool.failed, sent=False)

    def _write_subagent(self, tool: ToolRun, ref: str) -> None:
        if not tool.subagent:
            return
        if self._depth >= MAX_SUBAGENT_DEPTH:
            self._out.notice(f"subagents are nested more than {MAX_SUBAGENT_DEPTH} deep, and the rest are left out")
            return
        inner = Emitter(agent=self._agent)
        RunWriter(inner, self._agent, self._depth + 1).write_all(tool.subagent)
        self._out.child(self._out.action(ref), inner.take())


def _reply_shown_by(following: ModelCall, call: ModelCall) -> list[Message]:
    """A reply that was not logged is the last one in the next prompt."""
    known = {key for key, _ in keyed_items(call.exchange.prompt)}
    replies = [message for message in following.exchange.prompt if message.from_model]
    return [message for message in replies[-1:] if not known.issuperset(message.keys)]


def _pair(asked: list[Item], tools: list[ToolRun]) -> Iterator[tuple[int, ToolRun]]:
    """Each tool run with the position of its call: by id, or else by name in order."""
    open_positions = list(range(len(asked)))
    ids = {item.id for item in asked}
    for tool in sorted(tools, key=lambda tool: tool.id not in ids):
        for position in open_positions:
            item = asked[position]
            if item.id == tool.id or (tool.id not in ids and item.name == tool.name):
                open_positions.remove(position)
                yield position, tool
                break
