"""Writes the steps of a trajectory, and of those that continue it, as events."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Literal

from turnscope.agents.atif import AGENT, steps
from turnscope.agents.atif.files import JOINED, patterns_for
from turnscope.events.terms import MAX_SUBAGENT_DEPTH
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter
from turnscope.readers.event_fields import Usage
from turnscope.readers.items import Item
from turnscope.readers.prompt_log.conversation import OBSERVATION, Conversation, RecordedCompaction
from turnscope.readers.prompt_log.exchange import CallFacts, Message
from turnscope.text import compact_json, first_line

_INPUT_KEYS: tuple[Literal["prompt", "cacheRead", "cacheWrite"], ...] = ("prompt", "cacheRead", "cacheWrite")

Loader = Callable[[str], Json | None]
"""Gives the trajectory that a path names, if it is there."""


def _text(holder: object, key: str) -> str | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else None


def _request_id(trajectory: Json, step: Json) -> str | None:
    """ATIF keeps no provider's id. This one is the same where a summariser's file is also opened by itself."""
    session = _text(trajectory, "session_id")
    return hashlib.sha256(compact_json([session, step]).encode()).hexdigest()[:24] if session else None


def _model(trajectory: Json, step: Json) -> str | None:
    return step.get("model_name") or _text(trajectory.get("agent"), "model_name")


def _missing(path: str) -> str:
    return f"{first_line(path, 120)} is not in the trajectory's folder, or is no whole trajectory"


class TrajectoryWriter:
    def __init__(self, load: Loader, depth: int = 0) -> None:
        self.out = Emitter(agent=AGENT.title)
        self.errors: list[Exception] = []
        self._load = load
        self._depth = depth
        self._conversation = Conversation(self.out)
        self._trajectory: Json = {}
        self._system: list[Message] = []
        self._has_dialogue = False
        self._next_prompt: list[Message] | None = None
        """After a compaction: the messages that the next call starts from."""
        self._compaction: RecordedCompaction | None = None
        self._step_count = 0
        self._written_subagents: set[str] = set()

    def write(self, trajectory: Json) -> None:
        if self._trajectory:
            self._start_over()
        else:
            self._describe(trajectory)
        self._trajectory = trajectory
        for step in self._sound_steps(trajectory):
            self._step(step)
        if not trajectory.get(JOINED):
            self._finish(_text(trajectory, "continued_trajectory_ref"))

    def _sound_steps(self, trajectory: Json) -> Iterator[Json]:
        listed = trajectory.get("steps")
        if not isinstance(listed, list):
            self.errors.append(ValueError("steps: a trajectory needs a list of them"))
            return
        for number, step in enumerate(listed, 1):
            try:
                yield steps.checked(step, number)
            except ValueError as error:
                self.errors.append(error)
                with suppress(ValueError, TypeError):  # with unreadable metrics it is still a call
                    yield steps.checked({**step, "metrics": None}, number)

    def _describe(self, trajectory: Json) -> None:
        agent = trajectory.get("agent")
        maker = " ".join(filter(None, [_text(agent, "name"), _text(agent, "version")]))
        self.out.session(id=_text(trajectory, "session_id"), model=_text(agent, "model_name"))
        if maker:
            self.out.note("Agent", maker)
        if isinstance(agent, dict) and agent.get("tool_definitions"):
            self._system.append(Message.of_tools(agent["tool_definitions"]))
            self._add(self._system[-1])

    def _start_over(self) -> None:
        """A continuation opens with a copy of its whole context."""
        if self._next_prompt is None:
            self._next_prompt = list(self._system)

    def _finish(self, continuation: str | None) -> None:
        """If the file ends in a compaction, the steps that its continuation copies are what that left."""
        following = self._load(continuation) if continuation else None
        if following and self._next_prompt is not None:
            for step in takewhile(lambda step: step.get("is_copied_context"), self._sound_steps(following)):
                self._step(step)
        self._settle_prompt()
        if continuation:
            self.out.side_request("rest of the run")  # with no usage, so that the bill says "at least"
        if continuation and following:
            self.out.note("Continued", f"The run goes on in {continuation}. Open the folder to see all of it.")
        elif continuation:
            self.out.notice(f"the run is continued, but {_missing(continuation)}")

    def _add(self, message: Message) -> None:
        if self._next_prompt is None:
            self._conversation.append(message)
        else:
            self._next_prompt.append(message)

    def _settle_prompt(self) -> None:
        prompt = self._next_prompt
        if prompt is None:
            return
        if self._compaction and len(prompt) == len(self._system):
            prompt.append(Message([Item("summary", None)]))
        self._conversation.prompt(prompt, recorded=self._compaction)
        self._next_prompt = None
        self._compaction = None

    def _step(self, step: Json) -> None:
        self._step_count += 1
        self.out.time = step.get("timestamp") or self.out.time
        if steps.extra(step).get("is_sidechain") is True:
            self._bill(self._trajectory, step, "subagent")
        elif mark := steps.context_management(step):
            self._manage_context(step, mark)
        elif step["source"] == "agent":
            self._agent_step(step)
        else:
            self._input_step(step)

    def _input_step(self, step: Json) -> None:
        content = step.get("message")
        if step["source"] == "system":
            instructions = steps.input_message(content, "system")
            if not self._has_dialogue:
                self._system.append(instructions)
                self._add(instructions)
            elif not any(instructions.keys == known.keys for known in self._system):
                self._add(steps.input_message(content, "user", "system step"))
        else:
            is_handoff = step.get("is_copied_context") and self._has_dialogue and not self._is_first_after_compaction()
            self._add(steps.input_message(content, "user", "handoff" if is_handoff else None))
            self._has_dialogue = True
        for result in steps.results(step):
            self._add(steps.input_message(result.get("content"), "user", OBSERVATION))
            self._subagents(steps.references(result), None)

    def _is_first_after_compaction(self) -> bool:
        return self._next_prompt is not None and len(self._next_prompt) == len(self._system)

    def _manage_context(self, step: Json, mark: Json) -> None:
        self._settle_prompt()
        for result in steps.results(step):
            for reference in steps.references(result):
                self._bill_summariser(reference)
        summaries = [steps.input_message(result.get("content"), "user") for result in steps.results(step)]
        text = "\n".join(item.text or "" for message in summaries for item in message.items)
        name = _text(mark, "type")
        if mark.get("boundary") == "replace":
            self._next_prompt = list(self._system)
            self._compaction = RecordedCompaction(name=name, has_summary=True)
            if text:
                self._next_prompt.append(Message([Item("summary", text)]))
            return
        if name in ("compaction", "pruning"):
            self.out.compaction(self.out.new_id(), name=name, replace=False)
            self.out.notice(f"a {name} step does not say what it removed, so that is still shown in the context")
        self._add(steps.input_message(text, "user", "system step"))

    def _agent_step(self, step: Json) -> None:
        self._has_dialogue = True
        items = steps.reply_items(step, self._step_count)
        calls = {item.id: item for item in items if item.kind == "tool_call"}
        answers: dict[str | None, list[Json]] = {}
        for result in steps.results(step):
            # An observation that names no call, such as a terminal's screen, answers the last one.
            id = result.get("source_call_id") or next(reversed(calls), None)
            answers.setdefault(id if id in calls else None, []).append(result)
            if id in calls and steps.references(result):
                calls[id].action = "agent"
        reply = Message(items, from_model=True)
        refs: dict[str | None, str] = {}
        if steps.is_call(step):
            self._settle_prompt()
        if self._next_prompt is None:
            facts = self._facts(step) if steps.is_call(step) else None
            refs = {entry.item.id: entry.ref for entry in self._conversation.answer([reply], facts) if entry.item.id}
        else:
            self._next_prompt.append(reply)
        for id, results in answers.items():
            if not step.get("is_copied_context"):
                self._subagents([each for result in results for each in steps.references(result)], refs.get(id))
        for id, results in answers.items():
            if id is not None:
                self._add(Message([steps.result_item(step, id, results)]))
                continue
            for result in results:
                self._add(steps.input_message(result.get("content"), "user", OBSERVATION))

    def _facts(self, step: Json) -> CallFacts:
        facts = CallFacts(model=_model(self._trajectory, step), request_id=_request_id(self._trajectory, step))
        usage = steps.usage(step)
        requests = step.get("llm_call_count") or 1
        if usage and requests > 1:
            usage = self._share_of_one(usage, requests, facts)
        facts["usage"] = usage
        return facts

    def _share_of_one(self, total: Usage, requests: int, facts: CallFacts) -> Usage:
        """The metrics of several requests are added up. The call gets their mean, and the rest is billed beside it."""
        share = Usage(output=total.get("output"), basis="estimated")
        rest = Usage(output=0)
        for key in _INPUT_KEYS:
            if (tokens := total.get(key)) is not None:
                share[key] = tokens // requests
                rest[key] = tokens - tokens // requests
        self.out.side_request("step", facts.get("model"), rest)
        self.out.notice(f"a step adds up {requests} requests, so its prompt size is their mean")
        return share

    def _bill(self, trajectory: Json, step: Json, purpose: str) -> None:
        if steps.is_call(step):
            request_id = _request_id(trajectory, step)
            self.out.side_request(purpose, _model(trajectory, step), steps.usage(step), request_id=request_id)

    def _embedded(self, reference: Json) -> Json | None:
        """Each is given once, so that it is billed once however often it is named."""
        listed = self._trajectory.get("subagent_trajectories")
        id = reference.get("trajectory_id")
        if not id or not isinstance(listed, list):
            return None
        found: Json | None = next((each for each in listed if _text(each, "trajectory_id") == id), None)
        if found is None or id in self._written_subagents:
            return None
        self._written_subagents.add(id)
        return found

    def _bill_summariser(self, reference: Json) -> None:
        path = reference.get("trajectory_path")
        trajectory = self._embedded(reference) or (self._load(path) if path else None)
        if trajectory is None:
            self.out.notice(f"the summariser's usage is unknown: {_missing(path or 'its trajectory')}")
            return
        for step in self._sound_steps(trajectory):
            self._bill(trajectory, step, "summary")

    def _subagents(self, references: list[Json], call_ref: str | None) -> None:
        """A tool call has one subagent. Each further one gets a row of its own, which is not in the prompt."""
        for position, reference in enumerate(references):
            if call_ref and position == 0:
                self._subagent(reference, call_ref)
                continue
            id = self.out.new_id()
            self._subagent(reference, self.out.tool_call(id, "subagent", reference, "agent", sent=False))
            self.out.tool_result(id, "", sent=False)

    def _subagent(self, reference: Json, call_ref: str) -> None:
        embedded = self._embedded(reference)
        if embedded is None:
            self.out.subagent(call_ref, patterns_for(reference.get("trajectory_path") or "its trajectory"))
        elif self._depth >= MAX_SUBAGENT_DEPTH:
            self.out.notice(f"subagents are nested more than {MAX_SUBAGENT_DEPTH} deep, and the rest are left out")
        else:
            writer = TrajectoryWriter(self._load, self._depth + 1)
            writer.write(embedded)
            self.errors += writer.errors
            self.out.child(self.out.action(call_ref), writer.out.take())
