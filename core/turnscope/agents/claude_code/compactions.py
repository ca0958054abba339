"""Claude Code's compactions, which leave a summary, and its microcompactions, which clear tool results."""

from turnscope.agents.claude_code import records
from turnscope.agents.claude_code.chain import Chain
from turnscope.agents.claude_code.user_text import SUMMARY_OPENING
from turnscope.jsontypes import Json
from turnscope.readers.emitter import Emitter

CLEARED = "[Old tool result content cleared]"


class Compactions:
    def __init__(self, out: Emitter, chain: Chain) -> None:
        self.pending: str | None = None
        """The id of the latest compaction, from its boundary until the next call."""
        self._out = out
        self._chain = chain
        self._summary_due = False
        self._preserved_refs: dict[str, tuple[str, ...]] = {}

    def start_call(self) -> None:
        self.pending = None
        self._summary_due = False

    def boundary(self, record: Json) -> None:
        about = record.get("compactMetadata") or {}
        trigger = about.get("trigger")
        uuids, anchor = self._chain.preserved(about)
        nodes = self._chain.tree.nodes
        kept = [ref for uuid in uuids for ref in self._preserved_refs.setdefault(uuid, nodes[uuid].refs)]
        node = self._chain.join({"uuid": record.get("uuid")}, "other")
        id = self._out.new_id()
        self.pending = id
        self._summary_due = True
        self._out.compaction(
            id,
            name="automatic" if trigger == "auto" else trigger,
            keep=kept,
            before=about.get("preTokens"),
            after=about.get("postTokens"),
            automatic={"auto": True, "manual": False}.get(trigger or ""),
        )
        summary = f"{id}:summary"
        node.add_refs(summary)
        node.compaction = id
        kept_come_first = bool(kept) and anchor == record.get("uuid")
        node.context = [*kept, summary] if kept_come_first else [summary, *kept]
        if kept:
            self._out.set_prompt(node.context, "summarized", compaction=id)
        # A later line may name a preserved one as its parent, and means its place after this boundary.
        nodes.update(dict.fromkeys(uuids, node))

    def is_unmarked_summary(self, pieces: list[Json]) -> bool:
        """`stream-json` output has no `isCompactSummary`."""
        return self._summary_due and records.text_of(pieces).startswith(SUMMARY_OPENING)

    def summary(self, record: Json, text: str) -> None:
        node = self._chain.join({"uuid": record.get("uuid")}, "other")
        if self._summary_due and self.pending:
            self._summary_due = False
            self._out.compaction(self.pending, summary=text)
        else:
            node.add_refs(self._out.block("summary", text))

    def keep_again(self, record: Json) -> bool:
        """Whether a repeated line was written again under a summary, which puts it back in the prompt."""
        if not self.pending or not self._chain.rejoin(record):
            return False
        self._out.set_prompt(self._chain.tree.context(), "summarized", compaction=self.pending)
        return True

    def microcompaction(self, record: Json, tool_refs: dict[str, str]) -> None:
        about = record.get("microcompactMetadata") or {}
        results = [f"{tool_refs[id]}:result" for id in about.get("compactedToolIds", ()) if id in tool_refs]
        self._out.note("Microcompaction", f"Tool results cleared: {len(results)}")
        self._out.change(results, "cleared", text=CLEARED, reason="microcompaction")
        nodes = [self._chain.tree.nodes.get(uuid) for uuid in about.get("clearedAttachmentUUIDs", ())]
        if attachments := [ref for node in nodes if node for ref in node.refs]:
            self._out.change(attachments, "dropped", reason="microcompaction")
