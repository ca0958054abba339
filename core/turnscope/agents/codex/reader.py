"""Reads a rollout's records in order, and hands each to the part that knows what it means."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnscope.agents.codex import base_rollout, records
from turnscope.agents.codex.calls import Calls
from turnscope.agents.codex.conversation import Conversation
from turnscope.agents.codex.forks import Fork
from turnscope.agents.codex.history import History
from turnscope.agents.codex.threads import Threads
from turnscope.events.whole import WholeEvent, as_json
from turnscope.jsontypes import Json
from turnscope.readers.base import Reader
from turnscope.readers.emitter import Emitter
from turnscope.readers.repeats import REPEATED, Repeats
from turnscope.text import compact_json, first_line, plural

SUMMARY_SIZE = 2500
_EVENTS_THAT_COUNT = ("token_count", "thread_rolled_back")
_STEP_ENDS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
_MOST_BASES = 32


@dataclass(slots=True)
class _Compaction:
    id: str
    after_call: int
    cause_is_known: bool = False
    """Whether it is known yet who asked for it."""


class CodexReader(Reader):
    name = "codex"
    whole_parts = True
    splitter = Threads

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._out = Emitter(agent="Codex", summary_size=SUMMARY_SIZE)
        self._history = History(self._out)
        self._calls = Calls(self._out)
        self._conversation = Conversation(self._out, self._history, self._calls, path)
        self._repeats = Repeats()
        self._fork: Fork | None = None
        """From the first header on."""
        self._inheritors: tuple[Path, ...] = ()
        """If this rollout is read as the base of others, their paths. It guards against cycles."""
        self._limit: int | None = None
        self._compaction: _Compaction | None = None
        self._in_task = False
        self._task_has_work = False
        """A prompt or a tool's output has come since the task started. The task that `/compact` starts has neither."""

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if "payload" in record:
            return record.get("type") in records.KINDS and isinstance(record["payload"], dict)
        return records.is_bare_header(record) or record.get("record_type") == "state"

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        return "payload" in record or cls.recognises(record)

    def can_resume(self) -> bool:
        return True

    def read(self, record: Json) -> Iterable[Json | WholeEvent]:
        kind, payload = records.opened(record)
        self._out.time = record.get("timestamp") or self._out.time
        if self._fork:
            self._fork.see(record, kind, payload)
            self._calls.inherited = self._fork.copying
            self._calls.thread_id = self._fork.root_id
        if kind == "session_meta":
            self._read_header(payload, record)
        elif kind == "turn_context":
            self._calls.apply_settings(payload, complete=False)
            if policy := payload.get("truncation_policy"):
                self._conversation.truncation_policy = policy
        elif kind in records.KINDS and not self._is_repeated(record, kind, payload):
            self._read_record(record, kind, payload)
        return self._out.take_compact()

    def _is_repeated(self, record: Json, kind: str, payload: Json) -> bool:
        if kind == "token_usage_record" or (kind == "event_msg" and payload.get("type") not in _EVENTS_THAT_COUNT):
            return False
        may_stutter = payload.get("type") in ("reasoning", *_EVENTS_THAT_COUNT)
        repeated = self._repeats.is_copy(
            record, identified="ordinal" in record, time=record.get("timestamp"), may_stutter=may_stutter
        )
        if repeated and payload.get("type") != "token_count":
            self._out.notice(REPEATED)
        return repeated

    def _read_record(self, record: Json, kind: str, payload: Json) -> None:
        if kind == "response_item":
            output_limit = (record.get("metadata") or {}).get("fallback_token_limit_override")
            self._conversation.add(payload, output_limit=output_limit, bare=payload is record)
            if self._conversation.latest in ("prompt", "output"):
                self._on_prompt_or_output()
        elif kind == "inter_agent_communication":
            self._conversation.add(records.as_agent_message(payload))
        elif kind == "token_usage_record":
            self._calls.usage_record(payload)
        elif kind == "dynamic_tools_updated":
            self._history.set_tools(payload.get("tools"))
        elif kind == "compacted":
            self._compact(payload)
        else:
            self._read_event(payload)

    # Headers

    def _read_header(self, header: Json, record: Json) -> None:
        """The first header identifies the file; a later one is a resumption, or a fork's copy of its parent's."""
        given = header.get("base_instructions")
        if not given and "cli_version" not in header:
            given = header.get("instructions")
        self._history.set_instructions(given.get("text") if isinstance(given, dict) else given)
        if self._fork:
            return
        self._fork = Fork(header, record.get("timestamp"))
        self._calls.provider = header.get("model_provider")
        parent = header.get("forked_from_id")
        fork_note = f"A fork of {parent}. The calls that it inherited are shown, but are not on its bill."
        self._out.session(
            id=header.get("id"),
            title=first_line(header.get("agent_path") or "") or None,
            cwd=header.get("cwd"),
            provider=header.get("model_provider"),
            note=fork_note if parent else None,
        )
        self._history.set_tools(header.get("dynamic_tools"))
        if header.get("history_base"):
            self._inherit(base_rollout.locate(self, header["history_base"], record.get("ordinal")))

    def _inherit(self, found: tuple[Path, int] | None) -> None:
        """Start with the base rollout's history in the prompt. That file's calls and turns are not taken over."""
        inheritors = (*self._inheritors, self.path.resolve())
        if found is None or found[0].resolve() in inheritors or len(inheritors) > _MOST_BASES:
            self._out.notice("the thread starts in another rollout, which is not found in this folder")
            return
        path, end = found
        earlier = CodexReader(path, self.options)
        earlier._inheritors = inheritors
        earlier._history.keeps_payloads = True
        whole = False
        with suppress(OSError):
            damaged = sum(not earlier._reads_cleanly(record) for record in base_rollout.records_before(path, end))
            whole = not damaged
        self.lookups += earlier.lookups
        if not whole:
            self._out.notice(f"part of the history that it inherits from {path.name} is missing")
        for payload, output_limit in earlier._history.payloads():
            self._conversation.add(payload, output_limit=output_limit, from_base=True)
        self._conversation.forget_running_calls()

    def _reads_cleanly(self, record: Json) -> bool:
        try:
            return all(as_json(event)["type"] != "context:notice" for event in self.read(record))
        except Exception:
            return False

    # Compactions

    def _compact(self, payload: Json) -> None:
        self._calls.compacted(payload.get("compaction_response_id"))
        self._compaction = _Compaction(self._history.compact(payload), self._calls.count)
        self._conversation.forget_running_calls()
        in_mid_turn = self._task_has_work if self._in_task else self._conversation.latest == "output"
        if in_mid_turn:
            self._set_cause(automatic=True)

    def _fresh_compaction(self) -> _Compaction | None:
        """The latest compaction, until a call has followed it."""
        compaction = self._compaction
        return compaction if compaction and compaction.after_call == self._calls.count else None

    def _set_cause(self, automatic: bool | None) -> None:
        """Say whether the latest compaction was automatic (None: unknown), unless that has been said already."""
        compaction = self._fresh_compaction()
        if compaction and not compaction.cause_is_known:
            compaction.cause_is_known = True
            self._out.compaction(id=compaction.id, replace=False, automatic=automatic)

    def _on_prompt_or_output(self) -> None:
        """Codex compacts before a prompt when the context is full, but also when the model has changed."""
        self._task_has_work = True
        compaction = self._fresh_compaction()
        if compaction and not compaction.cause_is_known and self._in_task:
            self._history.tie_compaction_to_next_prompt()
            was_full = self._limit is not None and self._calls.latest_prompt > self._limit / 2
            self._set_cause(automatic=was_full or None)

    # Display events

    def _read_event(self, event: Json) -> None:
        kind = event.get("type")
        limit = (event.get("info") or event).get("model_context_window")
        if limit and limit != self._limit:
            self._limit = limit
            self._out.limit(limit=limit)
        if kind == "token_count":
            self._token_count(event.get("info"))
        elif kind == "task_started":
            self._set_cause(automatic=None)
            self._calls.start_task(event.get("turn_id"))
            self._conversation.latest = None
            self._in_task = True
            self._task_has_work = False
        elif kind in ("task_complete", "turn_aborted"):
            self._end_task(event)
        elif kind == "thread_rolled_back":
            self._out.note(title=f"Rolled back {plural(event['num_turns'], 'turn')}")
            self._history.roll_back(event["num_turns"])
            self._conversation.forget_running_calls()
            self._compaction = None
        elif kind == "thread_settings_applied":
            self._calls.apply_settings(event.get("thread_settings") or {}, complete=True)
        elif kind == "thread_name_updated" and event.get("thread_name"):
            self._out.session(title=first_line(event["thread_name"]))
        elif kind in ("error", "stream_error"):
            self._error(event)
        else:
            self._tool_event(event)

    def _token_count(self, info: Json | None) -> None:
        if not info:
            return
        self._calls.token_count(info)
        last = info.get("last_token_usage") or {}
        compaction = self._fresh_compaction()
        if compaction and not last.get("input_tokens") and last.get("total_tokens"):
            # No request: Codex's own estimate of what the compaction left.
            self._out.compaction(id=compaction.id, replace=False, after=last["total_tokens"])

    def _end_task(self, event: Json) -> None:
        completed = event["type"] == "task_complete"
        ended_cleanly = completed and self._in_task and not event.get("error")
        self._set_cause(automatic=False if ended_cleanly else None)  # A task that only compacts is `/compact`.
        self._calls.bill_unclaimed("other")
        self._conversation.latest = None
        self._in_task = False
        if isinstance(event.get("error"), dict):
            self._error(event["error"])
            self._out.end_turn("error")
        else:
            self._out.end_turn("complete" if completed else "cancelled")

    def _error(self, error: Json) -> None:
        text = error.get("message")
        self._out.note(title="Error", text=text if isinstance(text, str) else compact_json(error), error=True)

    def _tool_event(self, event: Json) -> None:
        """Paginated threads have one `item_completed` where older ones have an event of each kind."""
        conversation = self._conversation
        match event:
            case {"type": "sub_agent_activity", "event_id": call_id, "agent_thread_id": thread_id}:
                conversation.link_subagent(call_id, thread_id)
            case {"type": "collab_agent_spawn_end", "call_id": call_id, "new_thread_id": thread_id}:
                conversation.link_subagent(call_id, thread_id)
            case {"type": "item_completed", "item": {"id": call_id, "agent_thread_id": thread_id}}:
                conversation.link_subagent(call_id, thread_id)
            case {"type": "item_completed", "item": {"id": call_id, "receiver_thread_ids": [thread_id]}}:
                conversation.link_subagent(call_id, thread_id)
            case {"type": "item_completed", "item": {"id": call_id} as step}:
                conversation.step_ended(call_id, step)
            case {"type": kind, "call_id": call_id} if kind in _STEP_ENDS:
                conversation.step_ended(call_id, event)
