"""What became of nodes, as a person should hear it."""

from collections.abc import Iterable

from asynccrawl.model import Reason, State, Value
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import STALE


class NodeStatus(Value, frozen=True):
    key: str
    """What the source calls it: a website's path, or a custom node's id."""
    url: str | None
    kind: str
    depth: int
    state: State
    reason: Reason | None = None
    detail: str | None = None
    title: str | None = None
    document: str | None = None
    """The id of its published document."""
    stale: bool = False
    """It has a document that the last crawl could not confirm."""
    checked: float | None = None


def outcomes(db: Connection, nodes: Iterable[int]) -> dict[int, NodeStatus]:
    rows = bulk.select(
        db,
        f"""nodes.id, key, nodes.url, kind, depth, state, reason, detail, title, documents.id, {STALE}, checked,
            (SELECT coalesce(url, key) FROM nodes WHERE id = duplicate_of)""",
        f"""FROM nodes CROSS JOIN sources ON sources.id = nodes.source LEFT JOIN documents ON node = nodes.id
            WHERE nodes.id {bulk.AMONG}""",
        bulk.listed(nodes),
    )
    found = {}
    for node, key, url, kind, depth, state, reason, detail, title, document, stale, checked, representative in rows:
        if representative is not None:
            document = None
            if state == State.CRAWLED:
                state, reason, detail = State.SKIPPED, Reason.DUPLICATE, f"a copy of {representative}"
        stale = bool(document and stale)
        found[node] = NodeStatus(
            key, url, kind, depth, State(state), reason and Reason(reason), detail, title, document, stale, checked
        )
    return found
