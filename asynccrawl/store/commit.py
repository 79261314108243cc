"""Committing visits: each node's outcome, document and children go in together."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from asynccrawl.model import Failure, Reason, State
from asynccrawl.store import bulk, documents, graph
from asynccrawl.store.database import Connection
from asynccrawl.store.tally import Tally
from asynccrawl.store.visits import CONTAINERS, Children, Edge, Known, Sweep, Visit

Visits = Sequence[tuple[Known, Visit]]


@dataclass(frozen=True)
class Committed:
    tally: Tally
    queued: Counter[str]
    """The pending nodes that each lane gained."""
    published: list[tuple[bytes, int]]
    """The body and depth of each document added or updated."""


def commit(db: Connection, sweep: Sweep, visits: Visits) -> Committed:
    tally = Tally()
    families = [(children.parent or node.id, children) for node, visit in visits for children in visit.children or ()]
    # From the store, since a shorter route may have turned up while the node was being visited.
    depth_of = graph.depths(db, {node.id for node, _ in visits} | {parent for parent, _ in families})

    _save_outcomes(db, sweep, visits)
    _detach(db, sweep, [key for _, visit in visits for key in visit.moved])
    offers: graph.Offers = defaultdict(set)
    _follow_stored_children(db, sweep, visits, depth_of, offers)
    _save_children(db, sweep, families, depth_of, offers)
    queued = graph.reach(db, sweep, offers)
    queued.update(node.lane for node, visit in visits if visit.cursor is not None)
    _mark_deleted(db, sweep, [key for _, visit in visits for key in visit.deleted])

    # The likeliest keeper first, so that few documents are published only to be withdrawn.
    ranked = sorted(visits, key=lambda pair: (depth_of[pair[0].id], len(pair[0].key)))
    records = {node.id: visit.record for node, visit in ranked if visit.record}
    published = documents.save(db, sweep, records, tally) if records else []
    originals = [(node.id, *visit.original) for node, visit in visits if visit.original]
    bulk.execute(db, "REPLACE INTO originals {rows}", originals)
    if untransformed := [node.id for node, visit in visits if visit.record and node.mime_type and not visit.original]:
        db.execute(f"DELETE FROM originals WHERE node {bulk.AMONG}", (bulk.listed(untransformed),))
    _count_the_rest(db, visits, tally)
    return Committed(tally, queued, [(records[node].body, depth_of[node]) for node in published])


def _save_outcomes(db: Connection, sweep: Sweep, visits: Visits) -> None:
    now = time.time()
    paging, unchanged, changed = [], [], []
    for node, visit in visits:
        read = (sweep.id, now) if visit.read else (node.visited, node.checked)
        if visit.cursor is not None:
            paging.append((node.id, visit.cursor))
        elif visit.state is None:
            unchanged.append((node.id, visit.version or node.version, *read))
        else:
            version = _version_after(node, visit)
            gone = visit.gone if visit.read or visit.gone or visit.record else None
            reason = visit.reason and visit.reason.value
            changed.append((node.id, visit.state.value, reason, visit.detail or None, visit.url, version, gone, *read))
    bulk.execute(db, "UPDATE nodes SET cursor = column2 FROM ({rows}) WHERE id = column1", paging)
    bulk.execute(
        db,
        """UPDATE nodes SET pending = 0, cursor = NULL, version = column2, visited = column3, checked = column4
           FROM ({rows}) WHERE id = column1""",
        unchanged,
    )
    recovered = [
        node.id
        for node, visit in visits
        if visit.state is None and visit.read and visit.cursor is None and node.mime_type and node.state != "crawled"
    ]
    if recovered:
        db.execute(
            f"UPDATE nodes SET state = 'crawled', reason = NULL, detail = NULL WHERE id {bulk.AMONG} AND NOT gone",
            (bulk.listed(recovered),),
        )
    bulk.execute(
        db,
        """UPDATE nodes SET pending = 0, cursor = NULL, state = column2, reason = column3, detail = column4,
               url = coalesce(column5, url), version = column6, gone = coalesce(column7, gone),
               visited = column8, checked = column9
           FROM ({rows}) WHERE id = column1""",
        changed,
    )


def _version_after(node: Known, visit: Visit) -> str | None:
    """A version is kept only while "unchanged since then" would confirm what is stored."""
    if node.mime_type is None or visit.gone or visit.record:
        return visit.version
    return None if visit.read or visit.children is not None else node.version


def _follow_stored_children(
    db: Connection, sweep: Sweep, visits: Visits, depth_of: dict[int, int], offers: graph.Offers
) -> None:
    """Drop the edges that new ones replace, and walk along those that are kept."""
    replaced: list[int] = []
    completed: list[int] = []
    followed: list[int] = []
    for node, visit in visits:
        if visit.cursor is not None:
            continue
        if visit.children is not None and not visit.partial:
            (replaced if node.cursor is None else completed).append(node.id)
        elif visit.follow:
            followed.append(node.id)
    if replaced:
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG}", (bulk.listed(replaced),))
    if completed:
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG} AND followed < ?", (bulk.listed(completed), sweep.id))
    if followed:
        kept = defaultdict(list)
        for parent, edge, targets in graph.edges_of(db, followed):
            graph.offer(sweep, offers, depth_of[parent], edge, targets)
            kept[parent, edge].append(targets)
        db.execute(f"UPDATE edges SET followed = ? WHERE node {bulk.AMONG}", (sweep.id, bulk.listed(followed)))
        for (parent, edge), parts in kept.items():
            if len(parts) > 1:  # or a listing that is always partial would pile up
                db.execute("DELETE FROM edges WHERE node = ? AND edge = ?", (parent, edge))
                merged = graph.pack_ids(set().union(*parts))
                db.execute("INSERT INTO edges VALUES (?, ?, ?, ?)", (parent, edge, sweep.id, merged))


def _save_children(
    db: Connection, sweep: Sweep, families: list[tuple[int, Children]], depth_of: dict[int, int], offers: graph.Offers
) -> None:
    if not (families := [(parent, children) for parent, children in families if children.urls]):
        return
    ids = graph.identify(db, sweep, families, depth_of)
    edges, payloads, unfollowed = [], [], defaultdict(set)
    for parent, children in families:
        targets = list(map(ids.__getitem__, children.urls))
        edges.append((parent, children.edge.value, sweep.id, graph.pack_ids(targets)))
        graph.offer(sweep, offers, depth_of[parent], children.edge, targets)
        for key, payload in (children.payloads or {}).items():
            payloads.append((ids[key], payload, parent, children.kind, children.url(key)))
        if children.reason:
            unfollowed[children.reason, children.detail].update(targets)
        elif children.edge == Edge.LINK and not sweep.follow_links:
            unfollowed[Reason.NOT_FOLLOWED, "following links is off"].update(targets)
    bulk.execute(db, "INSERT INTO edges {rows}", edges)
    # A node that two parents list belongs to the first.
    bulk.execute(
        db,
        f"""UPDATE nodes SET payload = column2, parent = column3, kind = column4, url = column5, listed = {sweep.id}
            FROM ({{rows}}) WHERE id = column1 AND (listed < {sweep.id} OR parent = column3)""",
        payloads,
    )
    for (reason, detail), nodes in unfollowed.items():
        db.execute(
            f"""UPDATE nodes SET state = 'skipped', reason = ?, detail = ?
                WHERE id {bulk.AMONG} AND state = 'pending' AND NOT pending""",
            (reason.value, detail, bulk.listed(nodes)),
        )


def _detach(db: Connection, sweep: Sweep, keys: list[str]) -> None:
    """Cut every route to these nodes, so that the next parent to list one has it."""
    if not keys:
        return
    nodes = {node.id for node in graph.recall(db, sweep.source, keys).values()}
    rows = db.execute(
        "SELECT edges.rowid, targets FROM edges JOIN nodes ON id = node WHERE source = ?", (sweep.source,)
    )
    edges = ((row, set(graph.unpack_ids(targets))) for row, targets in rows)
    cut = [(graph.pack_ids(targets - nodes), row) for row, targets in edges if targets & nodes]
    db.executemany("UPDATE edges SET targets = ? WHERE rowid = ?", cut)
    db.execute(
        f"UPDATE nodes SET pending = 0, reached = 0, listed = min(listed, ?) WHERE id {bulk.AMONG}",
        (sweep.id - 1, bulk.listed(nodes)),
    )


def _mark_deleted(db: Connection, sweep: Sweep, keys: list[str]) -> None:
    if keys:
        nodes = bulk.listed(node.id for node in graph.recall(db, sweep.source, keys).values())
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG}", (nodes,))
        db.execute(
            f"""UPDATE nodes SET gone = 1, pending = 0, reached = 0, listed = 0, version = NULL, state = 'skipped',
                    reason = 'deleted', detail = 'the source reported it deleted' WHERE id {bulk.AMONG}""",
            (nodes,),
        )


def _count_the_rest(db: Connection, visits: Visits, tally: Tally) -> None:
    """Count the visits that brought no document."""
    unchanged = []
    for node, visit in visits:
        if visit.state is State.FAILED and visit.reason:
            tally.fail(Failure(visit.reason, visit.detail, 1, visit.url or node.url or node.key))
        elif visit.record or visit.cursor is not None or node.kind in CONTAINERS:
            continue
        elif visit.state is State.DISCOVERED or (visit.state is None and node.state == "discovered"):
            tally.counts["discovered"] += 1
        elif visit.state is None:
            unchanged.append(node.id)
        else:
            tally.counts["skipped"] += 1
    if unchanged:
        documents.count_unchanged(db, unchanged, tally)
