"""One conversation in a Claude Code file: the main one, or a subagent's."""

from turnscope.agents.claude_code import records, user_text
from turnscope.agents.claude_code.chain import Chain
from turnscope.agents.claude_code.compactions import Compactions
from turnscope.agents.claude_code.prompt_queue import PromptQueue
from turnscope.agents.claude_code.replies import Replies
from turnscope.agents.claude_code.subagent_files import SubagentFiles
from turnscope.agents.claude_code.tool_calls import ToolCalls
from turnscope.agents.claude_code.user_message import UserMessage
from turnscope.jsontypes import Json
from turnscope.readers import anthropic
from turnscope.readers.emitter import Emitter
from turnscope.readers.repeats import REPEATED, digest
from turnscope.sources.base import Problem
from turnscope.text import compact_json, first_line

SUMMARY_SIZE = 16_000
"""What a compaction typically leaves: the summary, and the files that are attached again after it."""
_ERRORS = ("api_error", "error", "api_refusal")
_STILL_WAITING = "the line that it follows is not in the file, so it has no place in the conversation yet"


class Thread:
    long_tables = ("_seen",)

    def __init__(self, files: SubagentFiles) -> None:
        self.out = Emitter(agent="Claude Code", summary_size=SUMMARY_SIZE)
        self.chain = Chain(self.out)
        self.replies = Replies(self.out)
        self.tools = ToolCalls(self.out, files)
        self.queue = PromptQueue()
        self.first_prompt = ""
        """A title made from it."""
        self.first_command = ""
        self._compactions = Compactions(self.out, self.chain)
        self._seen: dict[str, int] = {}
        """The digest of each line's body, by its uuid."""
        self._early_lines: dict[int, Json] = {}
        """Results and attachments that were written before the line that they follow, by line number."""

    def read(self, record: Json, line: int) -> None:
        self.chain.line = line
        if record["type"] == "assistant":
            self._assistant(record)
        elif self._is_repeat(record):
            self._repeated(record)
        elif self._is_early(record):
            self._early_lines[line] = record
            return
        else:
            self._place(record)
        while self._early_lines and (ready := self._first_ready_line()) is not None:
            self._place_early_line(ready)

    def _place(self, record: Json) -> None:
        self.out.time = record.get("timestamp") or self.out.time
        if record["type"] == "user":
            self._user(record)
        elif record["type"] == "attachment":
            self._attachment(record)
        else:
            self._system(record)

    def open_notices(self) -> list[Problem]:
        return [*self.chain.open_notices(), *(Problem(line, _STILL_WAITING) for line in self._early_lines)]

    def _is_repeat(self, record: Json) -> bool:
        uuid = record.get("uuid")
        body = record.get("message") or record.get("attachment") or record.get("compactMetadata")
        if not uuid:
            return False
        body_digest = digest(body or record.get("timestamp"))
        is_repeat = self._seen.get(uuid) == body_digest
        self._seen[uuid] = body_digest
        return is_repeat

    def _repeated(self, record: Json) -> None:
        if not self._compactions.keep_again(record):
            self.out.notice(REPEATED)

    # Lines out of order

    def _is_early(self, record: Json) -> bool:
        parent = record.get("parentUuid")
        if not parent or self.chain.knows(parent) or self.chain.tree.tip is None:
            return False
        return record["type"] == "attachment" or bool(self._unknown_calls(record))

    def _unknown_calls(self, record: Json) -> list[str]:
        pieces = records.pieces((record.get("message") or {}).get("content"))
        ids = [piece["tool_use_id"] for piece in pieces if "tool_use_id" in piece]
        return [id for id in ids if id not in self.tools.refs]

    def _first_ready_line(self) -> int | None:
        return next((line for line, record in self._early_lines.items() if not self._is_early(record)), None)

    def _place_early_line(self, line: int) -> None:
        current_line = self.chain.line
        current_time = self.out.time
        self.chain.line = line
        with self.out.from_line(line):
            self._place(self._early_lines.pop(line))
        self.chain.line = current_line
        self.out.time = current_time

    def _stop_waiting(self) -> None:
        """The conversation has moved on, so what the early lines follow is lost."""
        for line in list(self._early_lines):
            self._place_early_line(line)

    # Replies

    def _assistant(self, record: Json) -> None:
        message = record["message"]
        pieces = records.pieces(message.get("content"))
        if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            self._synthetic(record, pieces)
            return
        digests = tuple(map(digest, pieces))
        reply = self.replies.find(record, digests)
        is_first_line = not reply.digests
        new_pieces = pieces
        if not set(digests).isdisjoint(reply.digests):
            new_pieces = [piece for piece, known in zip(pieces, digests, strict=True) if known not in reply.digests]
        node = None
        if new_pieces or not self.chain.knows(record.get("uuid") or ""):
            self.out.time = record.get("timestamp") or self.out.time
            if is_first_line:
                self._before_reply(record, pieces)
            node = self.chain.join(record, "reply" if is_first_line else "rest of a reply", may_branch=is_first_line)
        elif (self.replies.usage["output"] or 0) <= (reply.output or 0):
            self._repeated(record)
        if reply.request_id is None and reply.prompt:
            self.chain.start_call(self.replies.usage)
            self._compactions.start_call()
        self.replies.report_usage(reply, record)
        if node and new_pieces:
            reply.digests = (*reply.digests, *digests)
            for piece in new_pieces:
                if ref := self._piece(piece, reply.key):
                    node.add_refs(ref)
                    reply.first_ref = reply.first_ref or ref

    def _synthetic(self, record: Json, pieces: list[Json]) -> None:
        if self._is_repeat(record):
            self.out.notice(REPEATED)
            return
        self.chain.pass_through(record)
        failed = bool(record.get("isApiErrorMessage"))
        self.out.note("API error" if failed else "Written by Claude Code", records.text_of(pieces), error=failed)

    def _before_reply(self, record: Json, pieces: list[Json]) -> None:
        """Add what this reply's call was sent, but that has had no place so far."""
        if self._early_lines and not self._comes_before_early_lines(record, pieces):
            self._stop_waiting()
        for prompt in self.queue.take_absorbed():
            with self.out.from_line(prompt.line):
                self.chain.extend_tip(self._write(UserMessage.of(prompt.pieces)))
        if "supersedesUuids" in record:
            self.chain.retract(record["supersedesUuids"])

    def _comes_before_early_lines(self, record: Json, pieces: list[Json]) -> bool:
        ids = {piece.get("id") for piece in pieces}
        early_lines = self._early_lines.values()
        if any(early.get("uuid") == record.get("parentUuid") for early in early_lines):
            return False
        return any(
            (record.get("timestamp") or "") <= (early.get("timestamp") or "")
            or ids.intersection(self._unknown_calls(early))
            for early in early_lines
        )

    def _piece(self, piece: Json, message: str) -> str | None:
        """The common pieces are written directly, since most of a long file is these."""
        out = self.out
        kind = piece.get("type", "")
        if kind == "text":
            return out.text(piece["text"], message=message) if piece.get("text") else None
        if kind in ("thinking", "redacted_thinking"):
            continuity = anthropic.continuity(piece)
            return out.thinking(piece.get("thinking"), continuity, message=message, signed=bool(continuity))
        if kind.endswith("tool_use"):
            return self.tools.add_call(piece, message)
        if kind.endswith("tool_result") or kind in ("image", "document"):
            from turnscope.readers.items import content_items, write_reply

            return next(iter(write_reply(out, content_items([piece], "assistant"), message)), None)
        out.note(title=first_line(f"A {kind or 'typeless'} block"), text=compact_json(piece))
        return None

    # What is sent in the user's name

    def _user(self, record: Json) -> None:
        pieces = records.pieces(record["message"].get("content"))
        if "tool_result" in [piece.get("type") for piece in pieces]:
            self._results(record)
        elif record.get("isCompactSummary") or self._compactions.is_unmarked_summary(pieces):
            self._compactions.summary(record, records.text_of(pieces))
        else:
            message = UserMessage.of(pieces, from_harness=user_text.is_from_harness(record))
            self.replies.interrupt(by_prompt=message.starts_turn)
            if message.starts_turn:
                self.queue.end_turn()
                self._stop_waiting()
            node = self.chain.join(record, "prompt" if message.starts_turn else "other")
            node.add_refs(*self._write(message))

    def _write(self, message: UserMessage) -> list[str]:
        if message.starts_turn:
            self.first_prompt = self.first_prompt or message.title()
        else:
            self.first_command = self.first_command or message.title()
        return message.write(self.out)

    def _results(self, record: Json) -> None:
        self.replies.interrupt(by_prompt=False)
        node = self.chain.join(record, "other", may_branch=False)
        others = []
        for piece in record["message"]["content"]:
            if piece.get("type") != "tool_result":
                others.append(piece)
            elif ref := self.tools.add_result(piece, record.get("toolUseResult")):
                node.add_refs(ref)
        if others:
            message = UserMessage.of(others, from_harness=user_text.is_from_harness(record), may_start_turn=False)
            node.add_refs(*self._write(message))

    def _attachment(self, record: Json) -> None:
        attachment = record.get("attachment") or {}
        if attachment.get("type") == "queued_command":
            self._queued_prompt(record, attachment)
        elif text := records.attachment_text(attachment):
            node = self.chain.join(record, "other")
            label = first_line(str(attachment.get("type") or "attachment").replace("_", " "), 60)
            node.add_refs(self.out.block("user", text, label=label, compaction=self._compactions.pending))
        else:
            self.chain.pass_through(record)

    def _queued_prompt(self, record: Json, attachment: Json) -> None:
        pieces = records.pieces(attachment.get("prompt"))
        if not pieces or not self.queue.note_attachment(records.text_of(pieces)):
            self.chain.pass_through(record)
            return
        node = self.chain.join(record, "other", may_branch=False)
        node.add_refs(*self._write(UserMessage.of(pieces, from_harness=user_text.is_from_harness(attachment))))

    # Other lines

    def _system(self, record: Json) -> None:
        subtype = record.get("subtype")
        content = record.get("content")
        if subtype == "compact_boundary":
            self._stop_waiting()
            self._compactions.boundary(record)
        elif subtype == "local_command" and content and isinstance(content, str):
            node = self.chain.join(record, "other")
            node.add_refs(*self._write(UserMessage.of(records.pieces(content), may_start_turn=False)))
        elif subtype in _ERRORS:
            # The errors of a retried request can be written after its turn, under the line that they followed.
            self.chain.pass_through(record, follows_tip=True)
            self.out.note("API error", compact_json(record.get("error") or content), error=True)
        else:
            self.chain.pass_through(record)
            if subtype == "microcompact_boundary":
                self._compactions.microcompaction(record, self.tools.refs)
        self.chain.retract(record.get("retractedMessageUuids"))

    def progress(self, record: Json) -> None:
        """Some versions copy a subagent's messages into its parent's file, which may be all that is left of them."""
        data = record.get("data")
        tool_id = record.get("parentToolUseID")
        if not isinstance(data, dict) or "agentId" not in data or not isinstance(tool_id, str):
            return
        self.tools.link(tool_id, data["agentId"])
        line = data.get("message")
        if isinstance(line, dict) and line.get("type") == "assistant" and records.is_valid_message(line):
            self.replies.report_side_request("subagent", line, part_id=self.tools.refs.get(tool_id))
