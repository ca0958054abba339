"""The history that Codex sends, and the two things that rewrite it: a compaction and a rollback."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from turnscope.agents.codex import records, user_text
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter
from turnscope.readers.items import SUMMARY_TYPES, Item, items_of, joined_text
from turnscope.readers.repeats import digest
from turnscope.text import byte_length, compact_json

_Category = Literal["prompt", "context", "other"]

_KEPT_PROMPT_BYTES = 20_000 * records.BYTES_PER_TOKEN
_ROLLED_BACK = "the thread was rolled back"


@dataclass(slots=True)
class _HistoryItem:
    key: Any
    refs: list[str]
    category: _Category = "other"
    bytes: int = 0
    payload: Json | None = None
    output_limit: int | None = None


@dataclass(slots=True)
class _Checkpoint:
    """What a rollback needs to undo a compaction."""

    before: list[_HistoryItem]
    length_after: int
    opens_turn: bool = False
    """It was made for the prompt that follows it, and so goes with that prompt."""


def _history_item(payload: Json, items: list[Item], refs: list[str]) -> _HistoryItem:
    category: _Category = "other"
    if payload.get("role") in ("user", "developer", "system"):
        category = "context" if user_text.injected_label(payload, items) else "prompt"
    # A kept prompt loses its images and has its texts joined, so only the words identify it.
    words = "".join(item.text or "" for item in items)
    key = (payload.get("role"), items[0].id, digest(words))
    return _HistoryItem(key, refs, category, bytes=byte_length(words))


def _is_summary(payload: Json, message: str) -> bool:
    if payload.get("type") in SUMMARY_TYPES:
        return True
    text = joined_text(payload.get("content")).strip() if payload.get("role") else ""
    return text.startswith(user_text.SUMMARY_OPENING) or (bool(message) and text.endswith(message))


def _prompt_positions(entries: list[_HistoryItem]) -> list[int]:
    return [position for position, entry in enumerate(entries) if entry.category == "prompt"]


class History:
    def __init__(self, out: Emitter) -> None:
        self.keeps_payloads = False
        """For a history that another thread inherits."""
        self._out = out
        self._instructions: list[str] = []
        self._tools: list[str] = []
        self._tools_text = ""
        self._entries: list[_HistoryItem] = []
        self._checkpoints: list[_Checkpoint] = []

    def set_instructions(self, text: str | None) -> None:
        """Only the first instructions count: later ones belong to a resumption or to an ancestor."""
        if text and not self._instructions:
            self._instructions = [self._out.block("system", text, label="base instructions")]

    def set_tools(self, tools: Any) -> None:
        """The tools that the app gives the model. Codex's own are not recorded."""
        offered = records.offered_tools(tools)
        text = compact_json(offered) if offered else ""
        if text == self._tools_text:
            return
        if self._tools:
            self._out.change(blocks=self._tools, state="dropped", reason="the app's tools changed", routine=True)
        first_message = self._entries[0].refs[0] if self._entries else None
        self._tools = [self._out.block("system", text, label="tool definitions", before=first_message)] if text else []
        self._tools_text = text

    def add(self, payload: Json, items: list[Item], refs: list[str], output_limit: int | None = None) -> None:
        entry = _history_item(payload, items, refs)
        if self.keeps_payloads:
            entry.payload = payload
            entry.output_limit = output_limit
        self._entries.append(entry)

    def payloads(self) -> list[tuple[Json, int | None]]:
        """Each item, with the limit that it was truncated to if it has one of its own."""
        return [(entry.payload, entry.output_limit) for entry in self._entries if entry.payload]

    def _refs(self) -> list[str]:
        return self._instructions + self._tools + [ref for entry in self._entries for ref in entry.refs]

    # Rollbacks

    def tie_compaction_to_next_prompt(self) -> None:
        self._checkpoints[-1].opens_turn = True

    def roll_back(self, turns: int) -> None:
        """Cut the last prompts with all that follows them, compactions included."""
        sent = self._refs()
        compactions = len(self._checkpoints)
        while turns and self._checkpoints:
            latest = self._checkpoints[-1]
            prompts_since = len(_prompt_positions(self._entries[latest.length_after :]))
            reaches_it = turns > prompts_since or (turns == prompts_since and latest.opens_turn)
            if not reaches_it or not _prompt_positions(latest.before):
                break
            turns -= prompts_since
            self._entries = self._checkpoints.pop().before
            sent += self._refs()
        self._cut(turns)
        left = self._refs()
        staying = set(left)
        if gone := [ref for ref in dict.fromkeys(sent) if ref not in staying]:
            self._out.change(blocks=gone, state="rewound", reason=_ROLLED_BACK)
        if len(self._checkpoints) < compactions:
            self._out.set_prompt(blocks=left, state="rewound", reason=_ROLLED_BACK, routine=True)

    def _cut(self, turns: int) -> None:
        """The context that was put in for a prompt goes with it, but the opening context stays."""
        prompts = _prompt_positions(self._entries)
        if not turns or not prompts:
            return
        cut = prompts[-min(turns, len(prompts))]
        while cut > prompts[0] and self._entries[cut - 1].category == "context":
            cut -= 1
        del self._entries[cut:]
        if self._checkpoints:
            self._checkpoints[-1].length_after = min(self._checkpoints[-1].length_after, cut)

    # Compactions

    def compact(self, payload: Json) -> str:
        """Apply a `compacted` record. Returns the compaction's id."""
        id = self._out.new_id()
        before = self._entries
        message = (payload.get("message") or "").strip()
        summary = _HistoryItem(key=None, refs=[f"{id}:summary"])
        summary.payload = {"role": "user", "content": message} if message else {"type": "compaction"}
        if payload.get("replacement_history") is None:
            self._entries = [*self._kept_by_default(), summary]
            self._out.compaction(id=id, summary=message or None, keep=self._refs())
        else:
            self._replace(id, payload["replacement_history"], message, summary)
        self._out.set_prompt(blocks=self._refs(), state="summarized", compaction=id)
        self._checkpoints.append(_Checkpoint(before, len(self._entries)))
        return id

    def _kept_by_default(self) -> list[_HistoryItem]:
        """Old files name no replacement: Codex keeps the opening context and the newest prompts."""
        opening = list(takewhile(lambda entry: entry.category == "context", self._entries))
        kept = []
        room = _KEPT_PROMPT_BYTES
        for entry in reversed(self._entries):
            if entry.category == "prompt" and room > 0:
                kept.append(entry)
                room -= entry.bytes
        return opening + kept[::-1]

    def _replace(self, id: str, replacement: list[Json], message: str, summary: _HistoryItem) -> None:
        """Kept items have no ids, so they are matched by content, the newest first."""
        stated = next((payload for payload in reversed(replacement) if _is_summary(payload, message)), None)
        known: dict[Any, list[_HistoryItem]] = {}
        for entry in self._entries:
            known.setdefault(entry.key, []).append(entry)
        self._entries = [] if stated else [summary]
        new_messages = []
        for payload in reversed(replacement):
            if payload is stated:
                summary.payload = stated
                self._entries.append(summary)
            elif items := items_of(payload):
                entry = _history_item(payload, items, [])
                entry.payload = payload if self.keeps_payloads else None
                if known.get(entry.key):
                    entry = known[entry.key].pop()
                else:
                    new_messages.append((entry, payload, items))
                self._entries.append(entry)
        self._entries.reverse()
        text = joined_text((stated or {}).get("content")) or message or None
        size = None if text else records.encrypted_size(stated or {})
        self._out.compaction(id=id, summary=text, size=size, keep=self._refs())
        for entry, payload, items in reversed(new_messages):
            entry.refs = user_text.write_blocks(self._out, payload, items, "kept by the compaction", compaction=id)
