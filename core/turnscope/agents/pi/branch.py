"""The branch of pi's tree that is in use. Edits and the system prompt belong to a branch, and change with it."""

from collections.abc import Iterable
from typing import NamedTuple

from turnscope.events.terms import State
from turnscope.jsontypes import Json
from turnscope.readers.branches import Node, Tree
from turnscope.readers.emitter import Emitter


class Edit(NamedTuple):
    state: State
    text: str | None = None
    reason: str = "context edit"
    routine: bool = False


class Section(NamedTuple):
    name: str
    text: str


Author = tuple[str | None, str | None, str | None]
"""The provider, the API and the model of a reply. In version 1 of the format, pi did not compare the models."""


class Thought(NamedTuple):
    author: Author
    for_others: Edit
    """What any other model gets of it."""


_WITHHELD = Edit("dropped", reason="pi sends no encrypted thinking to another model", routine=True)
_OWN_AGAIN = Edit("full", reason="its own model is in use again", routine=True)
_UNDONE = Edit("full", reason="its edit is on another branch", routine=True)
_REPLACED = Edit("dropped", reason="the system prompt changed", routine=True)


class Branch:
    def __init__(self, out: Emitter) -> None:
        self.tree = Tree(out)
        self._out = out
        self._edits: dict[int, dict[str, Edit]] = {}
        """By the number of the node that made them."""
        self._active_edits: dict[str, Edit] = {}
        self._sections: dict[str, Section] = {}
        """Every system block on any branch, by its ref."""
        self._thoughts: dict[str, Thought] = {}
        self._thoughts_edited: set[str] = set()
        self._prepared_for: Author | None = None
        """Whose prompt the thoughts are in their right states for. None once blocks have come back into it."""

    def add_thought(self, ref: str, author: Author, piece: Json) -> None:
        """Another model gets the visible text of a thought, as plain text, and nothing of its signature."""
        text = piece.get("thinking") or ""
        if piece.get("redacted") or not text.strip():
            self._thoughts[ref] = Thought(author, _WITHHELD)
        elif piece.get("thinkingSignature"):
            as_text = Edit("shortened", text, reason="pi sends another model only the visible text", routine=True)
            self._thoughts[ref] = Thought(author, as_text)

    def prepare_thinking_for(self, author: Author) -> None:
        """Call it before each call."""
        if author == self._prepared_for:
            return
        self._prepared_for = author
        for ref in self.tree.context():
            thought = self._thoughts.get(ref)
            if thought is None or ref in self._active_edits:
                continue
            if thought.author != author:
                self._thoughts_edited.add(ref)
                self._apply([(ref, thought.for_others)])
            elif ref in self._thoughts_edited:
                self._thoughts_edited.remove(ref)
                self._apply([(ref, _OWN_AGAIN)])

    def switch(self, target: Node | None) -> None:
        self._prepared_for = None
        self.tree.switch(target, "the conversation went on from another branch")
        if self._edits:
            undone = dict.fromkeys(self._active_edits, _UNDONE)
            self._active_edits = {}
            for node in reversed(self.tree.path()):
                self._active_edits |= self._edits.get(node.number, {})
            edits = undone | self._active_edits
            self._apply((ref, edits[ref]) for ref in self.tree.context() if ref in edits)

    def edit(self, node: Node, edits: dict[str, Edit]) -> None:
        """Apply a node's edits. One of a block that is out of the prompt waits: a later compaction may keep it."""
        if edits:
            self._edits[node.number] = edits
            self._active_edits |= edits
            self._apply((ref, edits[ref]) for ref in self.tree.context() if ref in edits)

    def _apply(self, edits: Iterable[tuple[str, Edit]]) -> None:
        for ref, edit in edits:
            self._out.change(blocks=[ref], **edit._asdict())

    def _is_sent(self, ref: str) -> bool:
        return ref not in self._active_edits or self._active_edits[ref].state != "dropped"

    def _system_refs(self) -> list[str]:
        refs = dict.fromkeys(self.tree.context()) if self._sections else ()
        return [ref for ref in refs if ref in self._sections and self._is_sent(ref)]

    def _write_section(self, section: Section) -> str:
        ref = self._out.block("system", section.text, label=section.name or "system prompt")
        self._sections[ref] = section
        return ref

    def patch_system(self, node: Node, patch: dict[str, str | None]) -> None:
        """Replace the named sections of the system prompt. The unnamed section only ever adds."""
        patched_names = patch.keys() - {""}
        replaced = [ref for ref in self._system_refs() if self._sections[ref].name in patched_names]
        node.add_refs(*[self._write_section(Section(name, text)) for name, text in patch.items() if text])
        self.edit(node, dict.fromkeys(replaced, _REPLACED))

    def _system_after_compaction(self, node: Node, whole: dict[str, str | None] | None) -> list[str]:
        """The system blocks after a compaction, which may state the whole system prompt again."""
        current = self._system_refs()
        if whole is None:
            return current
        known = {self._sections[ref]: ref for ref in current}
        sections = [Section(name, text) for name, text in whole.items() if text]
        refs = [known.get(section) or self._write_section(section) for section in sections]
        node.add_refs(*[ref for ref in refs if ref not in current])
        return refs

    def _kept_refs(self, node: Node, first: Node | None) -> list[str]:
        """The blocks from `first` on. They may reach back past an earlier compaction, whose summary is not kept."""
        nodes = []
        ancestor = node.parent
        while first and ancestor and ancestor.depth >= first.depth:
            nodes.append(ancestor)
            ancestor = ancestor.parent
        if not nodes or nodes[-1] is not first:
            return []
        refs = (ref for kept in reversed(nodes) if not kept.compaction for ref in kept.refs)
        return [ref for ref in refs if ref not in self._sections]

    def compact(
        self,
        node: Node,
        first: Node | None,
        system: dict[str, str | None] | None,
        *,
        summary: str | None,
        size_before: int | None,
        automatic: bool | None,
    ) -> None:
        self._prepared_for = None
        id = self._out.new_id()
        kept = self._kept_refs(node, first)
        node.context = [*self._system_after_compaction(node, system), f"{id}:summary", *kept]
        node.add_refs(f"{id}:summary")
        node.compaction = id
        sent = [ref for ref in node.context if self._is_sent(ref)]
        self._out.compaction(id=id, summary=summary, keep=sent, before=size_before, automatic=automatic)
        self._out.set_prompt(blocks=sent, state="summarized", compaction=id)
        self._apply((ref, self._active_edits[ref]) for ref in sent if ref in self._active_edits)
