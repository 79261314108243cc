"""What a node inherits. It is worked out at each visit, so a change to an ancestor reaches all beneath it."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from asynccrawl.errors import NodeError
from asynccrawl.model import Node, Permissions, Reason
from asynccrawl.sources.custom.access import is_unverified
from asynccrawl.sources.custom.listings import decode_node
from asynccrawl.sources.visitor import Context
from asynccrawl.store import listings
from asynccrawl.store.outcomes import ROOT, NodeRow

_PARENTS_KEPT = 5_000


class Entry(NamedTuple):
    """A node as one parent listed it."""

    parent: str
    node: Node
    listed: int
    unverified: bool


class Heir(NamedTuple):
    """A node with all that its ancestors pass on to it."""

    node: Node
    line: tuple[str, ...] = (ROOT,)
    """Ids, from the root down to its own, by the route that was listed last."""
    listed: int = 0
    stale: bool = False
    """Some parent on the way has been listed since its child was, so what is known of that may be old."""
    unverified: bool = False
    """A look-up of its permissions, or of an ancestor's, has failed."""
    shared: bool = False
    """It or an ancestor has several parents, or has moved from one that is yet to be listed."""
    unlisted: bool = False
    """It or an ancestor has left all its parents."""

    def child(self, entry: Entry, *, unlisted: bool) -> "Heir":
        node, above = entry.node, self.node
        if above.permissions or above.metadata:
            permissions = _both(above.permissions, node.permissions)
            node = node.replace(metadata=above.metadata | node.metadata, permissions=permissions)
        return Heir(
            node,
            (*self.line, node.id),
            entry.listed,
            self.stale or unlisted or entry.listed < self.listed,
            self.unverified or entry.unverified,
            self.shared,
            self.unlisted or unlisted,
        )


_ROOT = Heir(Node(ROOT, "folder"))


async def entries_of(context: Context, row: NodeRow) -> list[Entry]:
    """In the order of the parents' ids, so that nothing depends on which answered first."""
    stored = await context.store.read(listings.of, row.id) if row.parents > 1 else []
    entries = [
        Entry((node := decode_node(payload)).parent or ROOT, node, listed, is_unverified(payload))
        for listed, payload in stored or [(row.listed, row.payload or "")]
    ]
    return sorted(entries, key=lambda each: each.parent)


class Lineage:
    def __init__(self, context: Context, *, settled: bool = False) -> None:
        """Until it is `settled`, a parent that is yet to be listed passes on its permissions, but no metadata."""
        self._context = context
        self._settled = settled
        self._parents: dict[str, Heir] = {}

    async def of(self, row: NodeRow) -> Heir:
        """Work out the ancestors depth first, without recursion. A route through a cycle counts for nothing."""
        found: dict[str, Heir | None] = {ROOT: _ROOT, row.key: None}
        stack = [(row, await entries_of(self._context, row))]
        while stack:
            top, entries = stack[-1]
            if parent := next((each.parent for each in entries if each.parent not in found), None):
                found[parent] = self._parents.get(parent)
                stored = None if found[parent] else (await self._context.recall([parent])).get(parent)
                if stored and stored.payload:
                    stack.append((stored, await entries_of(self._context, stored)))
                continue
            stack.pop()
            routes = [
                above.child(each, unlisted=not top.parents)
                for each in entries
                if (above := found[each.parent]) and top.key not in above.line
            ]
            found[top.key] = heir = self._merged(routes) if routes else None
            if heir and stack:
                self.remember(heir)
        if not (heir := found[row.key]):
            raise NodeError(Reason.SOURCE_ERROR, "its parents do not lead to the root")
        return heir

    def remember(self, parent: Heir) -> None:
        if len(self._parents) >= _PARENTS_KEPT:
            self._parents.clear()
        self._parents[parent.node.id] = parent

    def _merged(self, routes: Sequence[Heir]) -> Heir:
        """A reader needs access by every route. The content is as it was listed last."""
        if len(routes) == 1:
            return routes[0]
        latest = max(routes, key=lambda each: each.listed)
        current = [each for each in routes if self._settled or each.listed == latest.listed]
        node = latest.node.replace(
            permissions=reduce(_both, [each.node.permissions for each in routes]),
            metadata=reduce(lambda first, second: second | first, [each.node.metadata for each in current]),
        )
        return latest._replace(
            node=node,
            stale=any(each.stale for each in routes),
            unverified=any(each.unverified for each in routes),
            shared=True,
            unlisted=all(each.unlisted for each in routes),
        )


def _both(first: Permissions | None, second: Permissions | None) -> Permissions | None:
    return second.within(first) if first and second else first or second
