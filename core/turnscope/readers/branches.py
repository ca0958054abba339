"""Follows the branch in use, for formats whose records name a parent and whose files keep abandoned branches."""

from collections.abc import Sequence
from itertools import count, repeat
from typing import Any

from msgspec import Struct

from turnscope.readers.emitter import Emitter

LOST_PARENT = "its parent is not among the earlier lines, so file order is used"


class Node(Struct, eq=False):
    """One record. `depth` grows from parent to child, and is fractional for a record that was inserted late."""

    number: int
    """Its position in `Tree.by_number`. What a reader keeps of a node between records is this number."""
    parent: "Node | None"
    depth: float
    refs: tuple[str, ...] = ()
    """The blocks that this record added."""
    context: list[str] | None = None
    """For a compaction: the refs of the whole prompt after it, not counting this record's own `refs`."""
    compaction: str | None = None
    """For a compaction: its id, to name as the cause of its removals if its branch is taken up again."""

    def add_refs(self, *refs: str) -> None:
        self.refs += refs


class Tree:
    long_tables = ("parents", "depths", "refs", "ids", "numbers_of_ids")

    def __init__(self, out: Emitter) -> None:
        self.by_number: list[Node] = []
        self.nodes: dict[str, Node] = {}
        self.tip: Node | None = None
        """The newest record of the branch in use."""
        self.awaited: dict[str, Node] = {}
        """Parents that were named before they were read, each with the first record that named it."""
        self._out = out

    def __getstate__(self) -> dict[str, Any]:
        """The nodes as columns, since pickle would follow a chain of parents until the stack is full."""
        nodes = self.by_number
        return {
            "parents": [node.parent and node.parent.number for node in nodes],
            "depths": [node.depth for node in nodes],
            "refs": [node.refs for node in nodes],
            "contexts": {node.number: (node.context, node.compaction) for node in nodes if node.context is not None},
            "ids": list(self.nodes),
            "numbers_of_ids": [node.number for node in self.nodes.values()],
            "awaited": {id: node.number for id, node in self.awaited.items()},
            "tip": self.tip_number,
            "out": self._out,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        nodes = list(map(Node, count(), repeat(None), state["depths"], state["refs"]))
        for node, parent in zip(nodes, state["parents"], strict=True):
            if parent is not None:
                node.parent = nodes[parent]
        for number, (context, compaction) in state["contexts"].items():
            nodes[number].context = context
            nodes[number].compaction = compaction
        self.by_number = nodes
        self.nodes = dict(zip(state["ids"], map(nodes.__getitem__, state["numbers_of_ids"]), strict=True))
        self.awaited = {id: nodes[number] for id, number in state["awaited"].items()}
        self.tip = self.numbered(state["tip"])
        self._out = state["out"]

    @property
    def tip_number(self) -> int | None:
        return None if self.tip is None else self.tip.number

    def numbered(self, number: int | None) -> Node | None:
        return None if number is None else self.by_number[number]

    def add(self, id: str | None) -> Node:
        """Add a record as the child of the tip, and make it the tip."""
        parent = self.tip
        node = Node(len(self.by_number), parent, parent.depth + 1 if parent else 0)
        self.by_number.append(node)
        if id is not None:
            self.nodes[id] = node
        self.tip = node
        return node

    def add_orphan(self, id: str | None, parent: str, *, notice: bool = True) -> Node:
        """Add a record whose parent has not been read. It continues from the tip."""
        if self.tip and notice:
            self._out.notice(LOST_PARENT)
        node = self.add(id)
        self.awaited.setdefault(parent, node)
        return node

    def add_late(self, id: str, parent: Node | None) -> Node:
        """Insert a record above the child that named it earlier, so that it lies on that child's branch."""
        child = self.awaited.pop(id)
        would_form_cycle = parent is not None and parent.depth >= child.depth
        if would_form_cycle:
            return self.add(id)
        depth_above = child.parent.depth if child.parent else child.depth - 2
        node = Node(len(self.by_number), child.parent, depth=(depth_above + child.depth) / 2)
        self.by_number.append(node)
        self.nodes[id] = node
        child.parent = node
        return node

    def path(self) -> list[Node]:
        """From the tip back to its root."""
        nodes = []
        node = self.tip
        while node:
            nodes.append(node)
            node = node.parent
        return nodes

    def context(self) -> list[str]:
        """The refs of the prompt at the tip, in order."""
        pieces: list[Sequence[str]] = []
        node = self.tip
        while node:
            pieces.append(node.refs)
            if node.context is not None:
                pieces.append(node.context)
                break
            node = node.parent
        return [ref for piece in reversed(pieces) for ref in piece]

    def abandoned(self, target: Node | None) -> list[Node]:
        """The records that a switch to `target` would leave behind."""
        left, _joined = self._paths_to_common_ancestor(target)
        return left

    def _paths_to_common_ancestor(self, target: Node | None) -> tuple[list[Node], list[Node]]:
        """The records that only the tip's branch has, and those that only the target's has, each newest first."""
        left: list[Node] = []
        joined: list[Node] = []
        old = self.tip
        new = target
        while old is not new:
            if old and (new is None or old.depth >= new.depth):
                left.append(old)
                old = old.parent
            elif new:
                joined.append(new)
                new = new.parent
        return left, joined

    def graft(self, fork: Node | None, *, onto: Node, reason: str) -> None:
        """Undo a switch to `fork`: move the records added since then so that they continue from `onto`."""
        since = self.abandoned(fork)
        if any(node.context is not None for node in since):
            return
        self.tip = fork
        self.switch(onto, reason)
        parent = onto
        for node in reversed(since):
            node.parent = parent
            node.depth = parent.depth + 1
            parent = node
        self.tip = parent

    def switch(self, target: Node | None, reason: str = "the conversation was rewound") -> None:
        """Go on from another record, or with None from a new root."""
        left, joined = self._paths_to_common_ancestor(target)
        self.tip = target
        rewound = [ref for node in reversed(left) for ref in node.refs]
        if rewound:
            self._out.change(blocks=rewound, state="rewound", reason=reason)
        restored = [ref for node in reversed(joined) for ref in node.refs]
        if restored:
            self._out.change(blocks=restored, state="full", reason="its branch was taken up again", routine=True)
        if any(node.context is not None for node in left + joined):
            latest = next((node.compaction for node in joined if node.compaction), None)
            self._out.set_prompt(blocks=self.context(), state="summarized", reason=reason, compaction=latest)
