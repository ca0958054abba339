"""Claude Code's parent chain, and telling a rewind from the things that only look like forks."""

from typing import Literal, NamedTuple

from turnscope.jsontypes import Json
from turnscope.readers.branches import LOST_PARENT, Node, Tree
from turnscope.readers.emitter import Emitter
from turnscope.readers.event_fields import Usage
from turnscope.sources.base import Problem

Sort = Literal["prompt", "reply", "rest of a reply", "other"]

_PASSING_KEPT = 20_000
"""A file can be 99 % progress lines. Only recent ones, and those that a message names, are remembered."""


class _Rewind(NamedTuple):
    """The numbers of two nodes."""

    old_tip: int
    fork: int | None


class Chain:
    """Lines join the branch in file order, since the chain forks at parallel tool calls and misses results.

    The parent matters only where it reaches back past a prompt or a whole reply.
    """

    long_tables = ("_sorts", "_passing", "_named")

    def __init__(self, out: Emitter) -> None:
        self.tree = Tree(out)
        self.line = 0
        """The number of the line being read."""
        self._out = out
        self._lost_parents: dict[str, list[int]] = {}
        """The lines that name each parent which has not come, or not yet."""
        self._cached_prompt = 0
        """How much of the latest call's prompt the provider has in its cache."""
        self._rewind: _Rewind | None = None
        """Since the latest call, of blocks that it was sent."""
        self._sorts: list[Sort] = []
        """By the number of each node."""
        self._passing: dict[str, int | None] = {}
        self._named: dict[str, int | None] = {}
        """For a line that is no node, both give the number of the node that it follows."""

    def knows(self, uuid: str) -> bool:
        return uuid in self.tree.nodes or uuid in self._passing or uuid in self._named

    def _find(self, uuid: str) -> Node | None:
        if node := self.tree.nodes.get(uuid):
            return node
        return self.tree.numbered(self._passing.get(uuid)) or self.tree.numbered(self._named.get(uuid))

    def open_notices(self) -> list[Problem]:
        return [Problem(line, LOST_PARENT) for lines in self._lost_parents.values() for line in lines]

    def pass_through(self, record: Json, *, follows_tip: bool = False) -> None:
        """A line that adds nothing to the prompt, but that the chain runs through."""
        uuid = record.get("uuid")
        parent = record.get("parentUuid")
        if not isinstance(uuid, str):
            return
        self._lost_parents.pop(uuid, None)
        if isinstance(parent, str) and self.knows(parent) and not follows_tip:
            node = self._find(parent)
            self._passing[uuid] = node.number if node else None
        else:
            self._passing[uuid] = self.tree.tip_number
        if len(self._passing) > 2 * _PASSING_KEPT:
            self._passing = dict(list(self._passing.items())[_PASSING_KEPT:])

    def join(self, record: Json, sort: Sort, may_branch: bool = True) -> Node:
        tree = self.tree
        uuid = record.get("uuid")
        parent = record.get("parentUuid")
        if parent and tree.tip and tree.nodes.get(parent) is tree.tip and uuid not in tree.awaited:
            node = tree.add(uuid)  # as for nearly every line
        elif uuid and uuid in tree.awaited:
            node = tree.add_late(uuid, self._find(parent or ""))
            is_cycle = node is tree.tip
            if not is_cycle:
                self._lost_parents.pop(uuid, None)
        elif parent is None:
            if tree.tip and sort == "prompt" and may_branch and "parentUuid" in record:
                self._rewind_to(None)
            node = tree.add(uuid)
        elif not self.knows(parent):
            if tree.tip:
                self._lost_parents.setdefault(parent, []).append(self.line)
            node = tree.add_orphan(uuid, parent, notice=False)
        else:
            if may_branch and tree.tip and (target := self._find(parent)) is not tree.tip:
                self._branch(target, sort if parent in tree.nodes else "other")
            node = tree.add(uuid)
        if parent in self._passing:
            self._named[parent] = self._passing[parent]
        self._sorts.append(sort)
        return node

    def extend_tip(self, refs: list[str]) -> None:
        """Add blocks that have no line in the chain."""
        (self.tree.tip or self.join({}, "other")).add_refs(*refs)

    def retract(self, uuids: list[str] | None) -> None:
        """Take back lines, as Claude Code does when it asks another model after a refusal."""
        for uuid in uuids or ():
            node = self.tree.nodes.get(uuid)
            if node and node.refs and not node.compaction:
                self._out.change(list(node.refs), "rewound", reason="Claude Code took the message back")
                node.refs = ()

    def start_call(self, usage: Usage) -> None:
        """A call that reads the whole previous prompt from the cache shows that the chain's fork was no rewind."""
        read = usage["cacheRead"] or 0
        if self._rewind and 0 < self._cached_prompt <= read:
            fork = self.tree.numbered(self._rewind.fork)
            old_tip = self.tree.by_number[self._rewind.old_tip]
            self.tree.graft(fork, onto=old_tip, reason="the cache shows that it was sent")
        self._rewind = None
        self._cached_prompt = read + (usage["cacheWrite"] or 0)

    def _rewind_to(self, fork: Node | None) -> None:
        left = self.tree.abandoned(fork)
        # The last reply was in no prompt, and a prompt that is sent again unchanged is read from the cache as well.
        was_sent = sum(self._sorts[node.number] == "reply" for node in left) > 1
        is_plain = not self._rewind and all(node.context is None for node in left)
        self._rewind = _Rewind(left[0].number, fork.number if fork else None) if was_sent and is_plain else None
        self.tree.switch(fork)

    def rejoin(self, record: Json) -> bool:
        """A line from before a compaction that is written again under the summary is in the prompt again."""
        tree = self.tree
        old = self.tree.nodes.get(record.get("uuid") or "")
        if old is None or old.compaction or self._find(record.get("parentUuid") or "") is not tree.tip:
            return False
        if not old.refs or old.refs[0] in tree.context():
            return False
        self.join(record, self._sorts[old.number], may_branch=False).refs = old.refs
        return True

    def _branch(self, target: Node | None, sort: Sort) -> None:
        left = self.tree.abandoned(target)
        if not left or left[-1].parent is not target:
            if sort in ("prompt", "reply"):
                self._rewind = None
                self.tree.switch(target)
            return
        first = next((node for node in reversed(left) if self._sorts[node.number] in ("prompt", "reply")), None)
        if first and (sort != "other" or self._sorts[first.number] == "prompt"):
            self._rewind_to(first.parent)

    def preserved(self, boundary: Json) -> tuple[list[str], str | None]:
        """The lines that a compaction keeps, and the one that they follow."""
        nodes = self.tree.nodes
        kept = boundary.get("preservedMessages") or {}
        uuids = kept.get("uuids")
        if not uuids:
            kept = boundary.get("preservedSegment") or {}
            head = self._find(kept.get("headUuid", ""))
            node = self._find(kept.get("tailUuid", ""))
            span: set[Node] = set()
            while head and node and node.depth >= head.depth:
                span.add(node)
                node = node.parent
            uuids = [uuid for uuid, node in nodes.items() if node in span] if span else []
        return [uuid for uuid in uuids if uuid in nodes], kept.get("anchorUuid")
