"""What a node inherits. It is worked out at each visit, so a change to an ancestor reaches all beneath it."""

from typing import NamedTuple

from asynccrawl.errors import NodeError
from asynccrawl.model import Node, Reason
from asynccrawl.sources.custom.listings import decode_node
from asynccrawl.sources.visitor import Context
from asynccrawl.store.outcomes import ROOT, NodeRow

_PARENTS_KEPT = 5_000


class Heir(NamedTuple):
    node: Node
    """With its ancestors' metadata and permissions."""
    line: tuple[str, ...] = (ROOT,)
    """Ids, from the root down to its own."""
    listed: int = 0
    confirmed: bool = True
    """False if some parent on the way has been listed since its child was, so what is known of that may be old."""

    def child(self, known: NodeRow, node: Node) -> "Heir":
        own, above = node.permissions, self.node.permissions
        if above or self.node.metadata:
            permissions = own.within(above) if own and above else own or above
            node = node.replace(metadata=self.node.metadata | node.metadata, permissions=permissions)
        return Heir(node, (*self.line, node.id), known.listed, self.confirmed and known.listed >= self.listed)


_ROOT = Heir(Node(ROOT, "folder"))


class Lineage:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._parents: dict[str, Heir] = {}

    async def of(self, known: NodeRow) -> Heir:
        line = [(known, decode_node(known.payload or ""))]
        while (parent := line[-1][1].parent or ROOT) != ROOT and parent not in self._parents:
            stored = (await self._context.recall([parent])).get(parent)
            if not (stored and stored.payload) or any(parent == each.key for each, _ in line):
                raise NodeError(Reason.SOURCE_ERROR, "its parents do not lead to the root")
            line.append((stored, decode_node(stored.payload)))
        heir = self._parents.get(parent, _ROOT)
        for ancestor in reversed(line[1:]):
            self.remember(heir := heir.child(*ancestor))
        return heir.child(*line[0])

    def remember(self, parent: Heir) -> None:
        if len(self._parents) >= _PARENTS_KEPT:
            self._parents.clear()
        self._parents[parent.node.id] = parent
