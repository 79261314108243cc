"""Fitting a page of changes into the stored hierarchy."""

from asynccrawl.errors import NodeError
from asynccrawl.model import Listing, Node, Reason, State
from asynccrawl.sources.custom.lineage import entries_of
from asynccrawl.sources.custom.listings import as_children, decode_node, has_children
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.visitor import Context
from asynccrawl.store import graph
from asynccrawl.store.outcomes import ROOT, NodeRow, Outlinks


class Changes:
    def __init__(self, context: Context, excluded: Patterns, depth: int | None) -> None:
        self._context = context
        self._excluded = excluded
        self._depth = depth

    async def placed(self, listing: Listing) -> Outlinks:
        """Put each node under its parent, and take it from any that it has left."""
        stored = await self._context.recall(each.id for each in listing.nodes)
        before = {
            key: {each.parent for each in await entries_of(self._context, row)}
            for key, row in stored.items()
            if row.payload
        }
        nodes, moved = [], set()
        for key, node in {each.id: each for each in listing.nodes}.items():
            old = before.get(key, set())
            new = {node.parent} if node.parent is not None else old or {await self._only_parent(node)}
            if len(old) > 1:  # a change does not say which of them it has left, if any
                new = new | old
            elif old and old != new:
                moved.add(key)
            nodes += [node.replace(parent=parent) for parent in sorted(new)]

        # The rest are found when their parents are listed, or else lie outside what the source covers.
        parents = await self._context.recall({each.parent or ROOT for each in nodes})
        ids = {key: parent.id for key, parent in parents.items() if self._is_open(parent)}
        placed = [
            node
            for node in nodes
            if (parent := node.parent or ROOT) in ids
            and (self._has_room(parents[parent]) or parent in before.get(node.id, ()))
        ]
        return Outlinks(as_children(placed, ids), moved=sorted(moved), follow_stored=False)

    async def _only_parent(self, node: Node) -> str:
        """Only in a flat source is the root a safe guess. Anywhere else, the node would miss what it inherits."""
        if await self._context.store.read(graph.is_nested, self._context.source.id):
            raise NodeError(Reason.SOURCE_ERROR, f'changes must name the parent of {node.id!r}; the root is ""')
        return ROOT

    def _is_open(self, parent: NodeRow) -> bool:
        if parent.key == ROOT:
            return True
        # A page that gave no document still has its children. One that was never read has none worth keeping.
        is_closed = parent.state == State.SKIPPED and not parent.visited and parent.reason != Reason.DEPTH
        return (
            not (is_closed or parent.reason == Reason.DELETED or self._excluded.match(parent.key, parent.url))
            and parent.payload is not None
            and has_children(decode_node(parent.payload))
        )

    def _has_room(self, parent: NodeRow) -> bool:
        return self._depth is None or parent.depth < self._depth
