"""Nodes, the edges between them, and the shortest route to each."""

import struct
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

import msgspec

from asynccrawl.model import Reason
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.visits import Children, Edge, Known, Sweep

Offers = defaultdict[int, set[int]]
"""Nodes that a route has been found to, by the route's depth."""

_KNOWN = """nodes.id, key, nodes.url, kind, lane, depth, state, reason, listed, visited, checked, version, cursor,
            payload, (SELECT mime_type FROM documents WHERE node = nodes.id)"""


def pack_ids(ids: Collection[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpack_ids(targets: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(targets) // 4}I", targets)


def known(db: Connection, where: str, *parameters: object) -> list[Known]:
    rows = bulk.select(db, _KNOWN, f"FROM (SELECT * FROM nodes WHERE {where}) AS nodes", *parameters)
    return [Known(*row) for row in rows]


def recall(db: Connection, source: int, keys: Iterable[str]) -> dict[str, Known]:
    return {node.key: node for node in known(db, f"source = ? AND key {bulk.AMONG}", source, bulk.listed(keys))}


def claim(db: Connection, source: int, lane: str, deepest: int, taken: Iterable[int], limit: int) -> list[Known]:
    """Return a lane's next pending nodes, shallowest first. They stay pending until their visits commit."""
    where = f"source = ? AND lane = ? AND pending AND depth <= ? AND id NOT {bulk.AMONG} ORDER BY depth, id LIMIT ?"
    return known(db, where, source, lane, deepest, bulk.listed(taken), limit)


def pending(db: Connection, source: int) -> Counter[str]:
    """Count the pending nodes in each lane."""
    query = "SELECT lane, count(*) FROM nodes INDEXED BY frontier WHERE source = ? AND pending GROUP BY lane"
    return Counter(dict(db.execute(query, (source,))))


def depths(db: Connection, nodes: Iterable[int]) -> dict[int, int]:
    return dict(bulk.select(db, "id, depth", f"FROM nodes WHERE id {bulk.AMONG}", bulk.listed(nodes)))


def identify(
    db: Connection, sweep: Sweep, families: Sequence[tuple[int, Children]], depth_of: Mapping[int, int]
) -> dict[str, int]:
    """Return the id of every child's key, adding the nodes that are new."""
    keys = sorted(set().union(*(children.urls for _, children in families)))  # in order, the index is read once
    ids: dict[str, int] = {}
    for some in bulk.portions(keys):
        (found,) = db.execute(
            "SELECT json_group_array((SELECT id FROM nodes WHERE source = ? AND key = wanted.value))"
            " FROM json_each(?) AS wanted",
            (sweep.source, bulk.listed(some)),
        ).fetchone()
        ids.update(zip(some, msgspec.json.decode(found), strict=True))
    if None in ids.values():
        (last,) = db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'nodes'").fetchone()

        def new_rows(last: int) -> Iterator[tuple[object, ...]]:
            for parent, children in families:
                depth = depth_of[parent] + (children.edge != Edge.ALIAS)
                for key in filterfalse(ids.__getitem__, children.urls):
                    ids[key] = last = last + 1
                    yield last, key, children.url(key), children.kind, sweep.lane(key), parent, depth

        columns = "source, born, id, key, url, kind, lane, parent, depth"
        insert = f"INSERT INTO nodes ({columns}) SELECT {sweep.source}, {sweep.id}, * FROM ({{rows}})"
        for rows in bulk.portions(new_rows(last)):
            bulk.execute(db, insert, rows)
    return ids


def edges_of(db: Connection, nodes: Iterable[int], condition: str = "1") -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Yield (node, edge, targets)."""
    rest = f"FROM edges WHERE node {bulk.AMONG} AND {condition}"
    for node, edge, targets in bulk.select(db, "node, edge, hex(targets)", rest, bulk.listed(nodes)):
        yield node, edge, unpack_ids(bytes.fromhex(targets))


def children(db: Connection, node: int) -> list[Known]:
    targets = [target for _, _, targets in edges_of(db, [node], f"edge != {Edge.MENTION:d}") for target in targets]
    return known(db, f"id {bulk.AMONG}", bulk.listed(targets))


def offer(sweep: Sweep, offers: Offers, depth: int, edge: int, targets: Iterable[int]) -> None:
    if sweep.follows(edge):
        offers[depth + (edge != Edge.ALIAS)].update(targets)


def reach(db: Connection, sweep: Sweep, offers: Offers) -> Counter[str]:
    """Queue the nodes that this sweep had not reached, and pass shorter routes on. Count what each lane gains."""
    queued: Counter[str] = Counter()
    while offers:
        depth = min(offers)
        for nodes in bulk.portions(sorted(offers.pop(depth))):
            _reach_at(db, sweep, depth, nodes, offers, queued)
    return queued


def _reach_at(db: Connection, sweep: Sweep, depth: int, nodes: list[int], offers: Offers, queued: Counter[str]) -> None:
    rows = bulk.select(
        db,
        f"id, lane, reached < {sweep.id} OR (reason IS '{Reason.DEPTH}' AND NOT pending)",
        f"FROM nodes WHERE id {bulk.AMONG} AND (reached < {sweep.id} OR depth > ?)",
        bulk.listed(nodes),
        depth,
    )
    fresh = [node for node, _, is_fresh in rows if is_fresh]
    nearer = [node for node, _, is_fresh in rows if not is_fresh]
    queued.update(lane for _, lane, is_fresh in rows if is_fresh)
    if fresh:
        # A targeted sweep does not come from the root, so it may not know the shortest route.
        new_depth = "min(depth, ?)" if sweep.targeted else "?"
        update = f"UPDATE nodes SET pending = 1, reached = ?, depth = {new_depth} WHERE id {bulk.AMONG}"
        db.execute(update, (sweep.id, depth, bulk.listed(fresh)))
    if nearer:
        db.execute(f"UPDATE nodes SET depth = ? WHERE id {bulk.AMONG}", (depth, bulk.listed(nearer)))
        for _, edge, targets in edges_of(db, nearer, f"followed = {sweep.id}"):
            offer(sweep, offers, depth, edge, targets)
        for _, lane, _ in rows:
            queued[lane] += 0  # a pending node may have come within the depth limit
