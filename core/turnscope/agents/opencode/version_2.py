"""The rows of opencode 2."""

import base64

from turnscope.agents.opencode import records
from turnscope.agents.opencode.history import History, Message
from turnscope.jsontypes import Json
from turnscope.readers.emitter import text_part

_TEXT_ROWS = ("synthetic", "system", "skill")
_UNSENT_ROWS = ("agent-switched", "model-switched", "location-switched")
_KEPT_OUTPUT_CHARACTERS = 1250
"""About what a compaction leaves of a tool's output in its tail. The shortened text itself is not recorded."""


def _attached(file: Json) -> Json | None:
    """A text file or a folder's listing is stored in base64, and sent as a part of the user's message."""
    if file.get("mime") in records.TEXT_TYPES and file.get("data"):
        content = base64.b64decode(file["data"]).decode(errors="replace")
        return records.injected(f"Attached file: {file.get('name') or ''}\n\n{content}", "attachment")
    return records.attachment(file)


def _shell_text(row: Json) -> str:
    output = row.get("output")
    if isinstance(output, dict):
        output = output.get("output")
    return f"Shell command: {row.get('command')}\n\n{output or ''}"


class Version2:
    def __init__(self, history: History) -> None:
        self._history = history
        self._out = history.out

    def read(self, row: Json) -> None:
        out = self._out
        kind = row.get("type")
        if kind == "user":
            files = [part for file in row.get("files") or () if (part := _attached(file))]
            self._history.add(row.get("id")).refs = out.user([text_part(row.get("text") or ""), *files])
        elif kind == "assistant":
            self._reply(row)
        elif kind in _TEXT_ROWS and row.get("text"):
            self._history.add(row.get("id")).refs = [out.block("user", row["text"], label=kind)]
        elif kind == "shell":
            self._history.add(row.get("id")).refs = [out.block("user", _shell_text(row), label="shell command")]
        elif kind == "compaction":
            self._compaction(row)
        elif kind == "idle":
            out.end_turn()
        else:
            self._history.check_known("the type of message", kind, _TEXT_ROWS + _UNSENT_ROWS)

    def _reply(self, row: Json) -> None:
        """Version 2 keeps a failed reply in the prompt, as far as it got. Version 1 drops it."""
        history = self._history
        model = row.get("model", {})
        history.prune_until(records.created(row))
        usage = records.usage(row.get("tokens"))
        if usage or (row.get("finish") and not row.get("error")):  # some providers report no usage
            history.call(row, usage, model=model.get("id"), provider=model.get("providerID"))
        before_pruning = {part.get("callID"): part for part in row.get("beforeUpgrade", ())}
        parts = [before_pruning.get(part["id"], part) if "id" in part else part for part in row.get("content", ())]
        message = history.add(row.get("id"))
        history.write_step(message, parts, is_over=records.is_over(row))
        if row.get("error"):
            history.note_error(row["error"])

    def _compaction(self, row: Json) -> None:
        """All earlier rows become one message: the summary, then the tail as flat text with its outputs shortened."""
        history = self._history
        out = self._out
        model = row.get("model", {})
        metadata = row.get("metadata") or {}
        history.bill_summary(row, model=model.get("id"), provider=model.get("providerID"))
        if row.get("status", "completed") != "completed":
            if row.get("error"):
                out.compaction(out.new_id(), error=records.error_text(row["error"]))
            return
        history.prune_until(records.created(row))
        tail = history.tail_from(metadata.get("keepID"))
        id = history.compact(row.get("summary") or None, before=[], after=tail, automatic=row.get("reason") != "manual")
        for message in tail:
            self._shorten_outputs(message, id)
        recent = metadata.get("recent") or row.get("recent")
        if recent and isinstance(recent, str):
            history.add(None).refs = [out.block("user", recent, label="recent messages", compaction=id)]

    def _shorten_outputs(self, message: Message, compaction: str) -> None:
        long = [ref for ref, length in message.results.items() if length > _KEPT_OUTPUT_CHARACTERS]
        self._out.change(long, "shortened", size=_KEPT_OUTPUT_CHARACTERS // 4, compaction=compaction)
