"""Nodes, the edges between them, and the shortest route to each."""

import struct
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

import msgspec

from asynccrawl.model import Reason
from asynccrawl.store import bulk, listings
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import ELSEWHERE, WAITING, Children, Edge, Generation, NodeRow

Offers = defaultdict[int, set[int]]
"""Nodes that a route has been found to, by the route's depth."""

_IDS_KEPT = 50_000
_COLUMNS = """nodes.id, key, nodes.url, kind, queue, depth, state, reason, gone, listed, visited, checked, version,
              cursor, payload, doubt, strikes, (SELECT mime_type FROM documents WHERE node = nodes.id),
              iif(listed, (SELECT count(*) FROM listings WHERE node = nodes.id), 0), pending,
              (SELECT version FROM archive WHERE node = nodes.id)"""


def pack_ids(ids: Collection[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpack_ids(targets: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(targets) // 4}I", targets)


def _rows(db: Connection, where: str, *parameters: object) -> list[NodeRow]:
    rows = bulk.select(db, _COLUMNS, f"FROM (SELECT * FROM nodes WHERE {where}) AS nodes", *parameters)
    return [NodeRow(*row) for row in rows]


def recall(db: Connection, source: int, keys: Iterable[str]) -> dict[str, NodeRow]:
    return {node.key: node for node in _rows(db, f"source = ? AND key {bulk.AMONG}", source, bulk.listed(keys))}


def by_id(db: Connection, nodes: Iterable[int]) -> list[NodeRow]:
    return _rows(db, f"id {bulk.AMONG}", bulk.listed(nodes))


def by_key_or_url(db: Connection, source: int, address: str) -> NodeRow | None:
    return next(iter(_rows(db, "source = ?1 AND key != '' AND ?2 IN (key, url) LIMIT 1", source, address)), None)


def is_nested(db: Connection, source: int) -> bool:
    return bool(_rows(db, "source = ? AND key != '' AND (kind = 'folder' OR depth > 1) LIMIT 1", source))


def with_documents(db: Connection, source: int, after: int, *, missed_only: bool) -> list[NodeRow]:
    """Return the next few nodes that have documents: all, or those that the last generation skipped or missed."""
    missed = "state = 'skipped' OR reached < (SELECT generation FROM sources WHERE id = ?1)"
    where = f"""+source = ?1 AND id > ?2 AND (NOT ?3 OR {missed})
                AND EXISTS (SELECT 1 FROM documents WHERE node = nodes.id) ORDER BY id LIMIT 500"""
    return _rows(db, where, source, after, missed_only)


def claim(db: Connection, source: int, queue: str, deepest: int, taken: Iterable[int], limit: int) -> list[NodeRow]:
    """Return a queue's next pending nodes, shallowest first. They stay pending until their visits commit."""
    where = f"source = ? AND queue = ? AND pending AND depth <= ? AND id NOT {bulk.AMONG} ORDER BY depth, id LIMIT ?"
    return _rows(db, where, source, queue, deepest, bulk.listed(taken), limit)


def pending(db: Connection, source: int) -> Counter[str]:
    """Count the pending nodes in each queue."""
    query = "SELECT queue, count(*) FROM nodes INDEXED BY frontier WHERE source = ? AND pending GROUP BY queue"
    return Counter({queue: count for queue, count in db.execute(query, (source,)) if queue != WAITING})


def depths(db: Connection, nodes: Iterable[int]) -> dict[int, int]:
    return dict(bulk.select(db, "id, depth", f"FROM nodes WHERE id {bulk.AMONG}", bulk.listed(nodes)))


def identify(
    db: Connection, generation: Generation, families: Sequence[tuple[int, Children]], depth_of: Mapping[int, int]
) -> tuple[dict[str, int], list[str | None]]:
    """Add the children that are new. Return every child's id by its key, and the new links to other sites.

    Those are skipped at once. Most sites have many more of them than pages, too many to take through the loop.
    """
    keys = set[str]().union(*(children.urls for _, children in families))
    ids, external = _look_up(db, generation, keys), list[str | None]()
    if len(ids) == len(keys):
        return ids, external

    def new_rows(last: int) -> Iterator[tuple[object, ...]]:
        for parent, children in families:
            depth = depth_of[parent] + (children.edge != Edge.ALIAS)
            is_followed = children.kind == "page" and generation.follows(children.edge)
            for key in filterfalse(ids.__contains__, children.urls):
                ids[key] = last = last + 1
                url, queue, other_host = children.url(key), generation.queue(key), None
                if is_followed and queue == ELSEWHERE:
                    other_host = key.split("/", 3)[2]
                    external.append(url)
                yield last, key, url, children.kind, queue, parent, depth, other_host

    # With OR FAIL and no function to call, SQLite does not copy each page that it touches to undo the statement alone.
    insert = f"""INSERT OR FAIL INTO nodes
                     (id, key, url, kind, queue, parent, depth, detail, source, born, reached, state, reason)
                 SELECT *, {generation.source}, {generation.id}, iif(column8 IS NULL, 0, {generation.id}),
                     iif(column8 IS NULL, 'pending', 'skipped'), iif(column8 IS NULL, NULL, 'external')
                 FROM ({{rows}})"""
    (last,) = db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'nodes'").fetchone()
    for rows in bulk.portions(new_rows(last)):
        bulk.execute(db, insert, rows)
    return ids, external


def _look_up(db: Connection, generation: Generation, keys: set[str]) -> dict[str, int]:
    if len(recent := generation.ids) > _IDS_KEPT:
        recent.clear()
    ids = {key: recent[key] for key in keys if key in recent}
    for some in bulk.portions(sorted(keys.difference(ids))):  # in order, the index is read once
        (found,) = db.execute(
            """SELECT json_group_object(nodes.key, nodes.id) FROM json_each(?) AS wanted
               CROSS JOIN nodes ON source = ? AND nodes.key = wanted.value""",
            (bulk.listed(some), generation.source),
        ).fetchone()
        ids |= (stored := msgspec.json.decode(found))
        recent |= stored
    return ids


def edges_of(db: Connection, nodes: Iterable[int], condition: str = "1") -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Yield (node, edge, targets)."""
    rest = f"FROM edges WHERE node {bulk.AMONG} AND {condition}"
    for node, edge, targets in bulk.select(db, "node, edge, hex(targets)", rest, bulk.listed(nodes)):
        yield node, edge, unpack_ids(bytes.fromhex(targets))


def link_keys(db: Connection, node: int, only: Edge | None = None) -> set[str]:
    edges = edges_of(db, [node], "1" if only is None else f"edge = {only:d}")
    targets = bulk.listed(target for _, _, targets in edges for target in targets)
    return {key for (key,) in bulk.select(db, "key", f"FROM nodes WHERE id {bulk.AMONG}", targets)}


def requeue(db: Connection, generation: Generation, keys: list[str]) -> list[str]:
    """Make nodes pending again. Return the queue of each."""
    update = f"UPDATE nodes SET pending = 1 WHERE source = ? AND key {bulk.AMONG} AND NOT pending RETURNING queue"
    return [queue for (queue,) in db.execute(update, (generation.source, bulk.listed(keys)))] if keys else []


def detach(db: Connection, generation: Generation, keys: list[str]) -> None:
    """Cut every route to these nodes, so that the next parent to list one has it."""
    if not keys:
        return
    nodes = {node.id for node in recall(db, generation.source, keys).values()}
    query = "SELECT edges.rowid, targets FROM edges JOIN nodes ON id = node WHERE source = ?"
    edges = ((row, set(unpack_ids(targets))) for row, targets in db.execute(query, (generation.source,)))
    cut = [(pack_ids(targets - nodes), row) for row, targets in edges if targets & nodes]
    db.executemany("UPDATE edges SET targets = ? WHERE rowid = ?", cut)
    listings.drop_nodes(db, nodes)
    db.execute(
        f"UPDATE nodes SET pending = 0, reached = 0, listed = min(listed, ?) WHERE id {bulk.AMONG}",
        (generation.id - 1, bulk.listed(nodes)),
    )


def offer(generation: Generation, offers: Offers, depth: int, edge: int, targets: Iterable[int]) -> None:
    if generation.follows(edge):
        offers[depth + (edge != Edge.ALIAS)].update(targets)


def reach(db: Connection, generation: Generation, offers: Offers) -> Counter[str]:
    """Queue the nodes that this generation had not reached, and pass shorter routes on. Count what each queue gains."""
    queued: Counter[str] = Counter()
    while offers:
        depth = min(offers)
        for nodes in bulk.portions(sorted(offers.pop(depth))):
            _reach_at(db, generation, depth, nodes, offers, queued)
    del queued[WAITING]
    return queued


def _reach_at(
    db: Connection, generation: Generation, depth: int, nodes: list[int], offers: Offers, queued: Counter[str]
) -> None:
    rows = bulk.select(
        db,
        f"id, queue, reached < {generation.id} OR (reason IS '{Reason.DEPTH}' AND NOT pending)",
        f"FROM nodes WHERE id {bulk.AMONG} AND (reached < {generation.id} OR depth > ?)",
        bulk.listed(nodes),
        depth,
    )
    fresh = [node for node, _, is_fresh in rows if is_fresh]
    nearer = [node for node, _, is_fresh in rows if not is_fresh]
    queued.update(queue for _, queue, is_fresh in rows if is_fresh)
    if fresh:
        # A targeted generation does not come from the root, so it may not know the shortest route.
        new_depth = "min(depth, ?)" if generation.targeted else "?"
        update = f"UPDATE nodes SET pending = 1, reached = ?, depth = {new_depth} WHERE id {bulk.AMONG}"
        db.execute(update, (generation.id, depth, bulk.listed(fresh)))
    if nearer:
        db.execute(f"UPDATE nodes SET depth = ? WHERE id {bulk.AMONG}", (depth, bulk.listed(nearer)))
        for _, edge, targets in edges_of(db, nearer, f"followed = {generation.id}"):
            offer(generation, offers, depth, edge, targets)
        for _, queue, _ in rows:
            queued[queue] += 0  # a pending node may have come within the depth limit
