"""Reads pi's entries in file order, following the branch that each one is on."""

import glob
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from turnscope.agents.pi import records
from turnscope.agents.pi.branch import Branch, Edit
from turnscope.building.log_builder import epoch_seconds
from turnscope.events.whole import WholeEvent
from turnscope.jsontypes import Json
from turnscope.readers.base import HeaderSplitter, Reader
from turnscope.readers.branches import Node
from turnscope.readers.emitter import Emitter, text_part
from turnscope.readers.items import Item, author_of, items_of, unknown_role, write_input, write_reply
from turnscope.readers.repeats import REPEATED, Repeats
from turnscope.text import first_line

SUMMARY_SIZE = 1500
_NOT_RESENT = "pi does not send a failed or aborted reply again"


class _Sessions(HeaderSplitter):
    def session_id(self, record: Json) -> str | None:
        id = record.get("id")
        return id if record.get("type") == "session" and isinstance(id, str) else None


class PiReader(Reader):
    name = "pi"
    whole_parts = True
    splitter = _Sessions

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        super().__init__(path, options)
        self._out = Emitter(agent="pi", summary_size=SUMMARY_SIZE)
        self._branch = Branch(self._out)
        self._repeats = Repeats()
        self._by_position: list[int | None] = []
        """The number of each node. Version 1 has no ids, and names an entry by its position, counting the header."""
        self._tool_ids: dict[str, str] = {}
        self._unsent_calls: set[str] = set()
        self._model: str | None = None
        self._provider: str | None = None
        self._forked_at: float | None = None
        """A fork copies its parent's entries with their times, so those from before this are inherited."""
        self._is_version_1 = False
        self._needs_room = False

    @classmethod
    def recognises(cls, record: Json) -> bool:
        if record.get("type") == "session":
            return "id" in record and ("cwd" in record or "timestamp" in record)
        message = record.get("message")
        if record.get("type") != "message" or not isinstance(message, dict):
            return False
        return "parentId" in record or "stopReason" in message or message.get("role") == "toolResult"

    @classmethod
    def could_be_ours(cls, record: Json) -> bool:
        return "parentId" in record or record.get("type") in records.KINDS

    def can_resume(self) -> bool:
        return True

    def read(self, record: Json) -> Iterable[Json | WholeEvent]:
        self._by_position.append(None)
        kind = record.get("type", "")
        if isinstance(kind, str) and kind not in records.KINDS:  # Only its place in the tree matters.
            record = {key: record[key] for key in ("type", "id", "parentId") if key in record}
        records.check(record)
        out = self._out
        if self._repeats.is_copy(record, identified="id" in record, time=record.get("timestamp")):
            out.notice(REPEATED)
        elif record.get("type") == "session":
            out.session(id=record.get("id"), cwd=record.get("cwd"))
            self._choose_model(record)
            self._is_version_1 = "version" not in record
            if record.get("parentSession") or self._is_beside_parent(record.get("branchedFrom")):
                self._forked_at = epoch_seconds(record.get("timestamp"))
        else:
            out.time = record.get("timestamp") or out.time
            node = self._add_to_tree(record)
            self._by_position[-1] = node.number
            self._read_entry(node, record)
        return out.take_compact()

    def _add_to_tree(self, record: Json) -> Node:
        tree = self._branch.tree
        id = record.get("id")
        parent = record.get("parentId")
        if id and id in tree.awaited:
            return tree.add_late(id, tree.nodes.get(parent or ""))
        if parent is not None and parent not in tree.nodes:
            return tree.add_orphan(id, parent)
        parent_node = tree.nodes.get(parent or "")
        if "parentId" in record and parent_node is not tree.tip:
            self._branch.switch(parent_node)
        return tree.add(id)

    def _read_entry(self, node: Node, record: Json) -> None:
        out = self._out
        kind = record.get("type")
        if kind == "message":
            self._read_message(node, record["message"], record)
            self._needs_room = records.needs_room(record["message"])
        elif kind == "custom_message":
            self._read_message(node, {**record, "role": "custom"}, record)
        elif kind == "usage":
            self._side_request(first_line(record.get("kind") or "other", 40).replace("_", " "), record)
        elif kind == "compaction":
            self._side_request("summary", record)
            self._read_compaction(node, record)
        elif kind == "branch_summary" and record.get("summary"):
            self._side_request("summary", record)
            node.add_refs(out.block("summary", record["summary"], label="summary of another branch"))
        elif kind == "context_edit":
            self._read_edit(node, record)
        elif kind == "session_info" and record.get("name"):
            out.session(title=first_line(record["name"]))
        elif kind == "model_change":
            self._choose_model(record)

    def _choose_model(self, record: Json) -> None:
        self._model = record.get("modelId") or self._model
        self._provider = record.get("provider") or self._provider
        self._out.session(model=self._model, provider=self._provider)

    def _is_beside_parent(self, parent_path: str | None) -> bool:
        """Whether the file that an early fork was copied from is in its folder, to be billed for the copied calls."""
        name = PureWindowsPath(parent_path or "").name  # which splits at either sort of slash
        return bool(name) and name != self.path.name and self.find_side_file([glob.escape(name)]) is not None

    def _is_inherited(self, record: Json) -> bool:
        if self._forked_at is None:
            return False
        time = records.made_at(record)
        return time is not None and time < self._forked_at

    def _side_request(self, purpose: str, record: Json) -> None:
        """Bill a request that is not a call. A summary names no model, since the one in use writes it."""
        usage = records.usage(record.get("usage"))
        if usage["prompt"] or usage["output"]:
            self._out.side_request(
                purpose,
                record.get("model") or self._model,
                usage,
                request_id=records.request_id(record),
                provider=record.get("provider") or self._provider,
                inherited=self._is_inherited(record),
            )

    def _read_message(self, node: Node, message: Json, record: Json) -> None:
        out = self._out
        role = message["role"]
        if author_of(message) == "assistant":
            self._read_reply(node, message, record)
        elif role == "system":
            self._branch.patch_system(node, records.system_patch(message))
        elif role == "bashExecution" and message.get("excludeFromContext"):
            out.note(title="A shell command that the model did not see", text=records.shell_text(message))
        elif role == "bashExecution":
            text = records.shell_text(message)
            node.add_refs(out.block("user", text, label="shell command", user_words=message["command"]))
        elif role in ("custom", "hookMessage"):
            label = first_line(message.get("customType") or "", 60) or "extension"
            node.add_refs(*write_input(out, items_of({"role": "user", "content": message.get("content")}), label))
        elif author_of(message) == "user":
            node.add_refs(*self._write_prompt(items_of(message)))
        elif author_of(message):
            items = items_of(message)
            refs = write_input(out, items)
            if role == "toolResult" and items[0].id in self._unsent_calls:
                self._mark_unsent(refs)
            else:
                node.add_refs(*refs)
        else:
            out.notice(unknown_role(role))

    def _write_prompt(self, items: list[Item]) -> list[str]:
        words = records.typed_words(items[0].text or "") if items[0].kind == "user" else None
        if words is None or any(item.kind not in ("user", "media") for item in items):
            return write_input(self._out, items)
        parts = [item.files[0] if item.files else text_part(item.text or "") for item in items]
        parts[0]["context"] = {"userWords": words} if words else {"prompt": False, "label": "attachment"}
        return self._out.user(parts)

    def _read_reply(self, node: Node, message: Json, record: Json) -> None:
        out = self._out
        items = items_of(message)
        thoughts = [item for item in items if item.kind == "thinking"]
        for thought, continuity in zip(thoughts, records.continuity(message), strict=False):
            thought.continuity = continuity or thought.continuity
        stop = message.get("stopReason")
        failed = stop in ("error", "aborted")
        error = message.get("errorMessage") or "The request failed."
        usage = records.usage(message.get("usage"))
        author = (message.get("provider"), message.get("api"), None if self._is_version_1 else message.get("model"))
        if usage["prompt"]:
            self._branch.prepare_thinking_for(author)
            self._model = message.get("responseModel") or message.get("model")
            self._provider = message.get("provider") or self._provider
            out.call(
                model=self._model,
                usage=usage,
                error=error if stop == "error" else None,
                provider=self._provider,
                request_id=records.request_id(record),
                inherited=self._is_inherited(record),
            )
        elif items:
            out.end_turn()
        refs = write_reply(out, items, out.new_id())
        calls = {ref: item.id for ref, item in zip(refs, items, strict=True) if item.kind == "tool_call"}
        self._tool_ids |= calls
        if failed:
            self._unsent_calls.update(calls.values())
            self._mark_unsent(refs)
            aborted = stop == "aborted"
            out.note(title="Aborted" if aborted else "API error", text=error, error=not aborted)
            out.end_turn("cancelled" if aborted else "error")
        else:
            self._unsent_calls.difference_update(calls.values())
            node.add_refs(*refs)
            thought_refs = [ref for ref, item in zip(refs, items, strict=True) if item.kind == "thinking"]
            for ref, piece in zip(thought_refs, records.thinking_pieces(message), strict=False):
                self._branch.add_thought(ref, author, piece)

    def _mark_unsent(self, refs: list[str]) -> None:
        if refs:
            self._out.change(blocks=refs, state="dropped", reason=_NOT_RESENT, inferred=True, routine=True)

    def _read_compaction(self, node: Node, record: Json) -> None:
        first_id = record.get("firstKeptEntryId")
        position = record.get("firstKeptEntryIndex")
        if first_id is not None or position is None:
            first = self._branch.tree.nodes.get(first_id or "")
        else:
            numbers = (number for number in self._by_position[position:] if number is not None)
            first = self._branch.tree.numbered(next(numbers, None))
        if first is None:
            self._out.notice("the first entry that it keeps is not among the earlier lines")
        system = records.system_patch(record["systemMessage"]) if record.get("systemMessage") else None
        self._branch.compact(
            node,
            first,
            system,
            summary=record.get("summary") or None,
            size_before=record.get("tokensBefore"),
            automatic=self._needs_room or None,
        )
        self._needs_room = False

    def _read_edit(self, node: Node, record: Json) -> None:
        """Tool calls that the replacement repeats stay. Its text replaces the first of the other blocks."""
        target = self._branch.tree.nodes.get(record["targetId"])
        replacement = record["replacement"]
        if target is None:
            self._out.notice("the entry that it edits is not among the earlier lines")
            return
        edits = dict.fromkeys(target.refs, Edit("dropped"))
        if replacement is not None:
            content = replacement if isinstance(replacement, str) else replacement.get("content")
            items: list[Item] = items_of({"role": "assistant", "content": content})
            calls = {item.id: item.text for item in items if item.kind == "tool_call"}
            others = [ref for ref in target.refs if self._tool_ids.get(ref) not in calls]
            edits |= {ref: Edit("full") for ref in target.refs if ref not in others}
            text = "\n".join(item.text for item in items if item.text and item.kind != "tool_call")
            if others and (text or not calls):
                edits[others[0]] = Edit("shortened", text)
        self._branch.edit(node, edits)
