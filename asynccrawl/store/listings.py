"""What each parent last said of each child. The row in `nodes` repeats one of a node's listings."""

from collections.abc import Collection, Sequence

from asynccrawl.store import bulk
from asynccrawl.store.database import Connection


def save(db: Connection, rows: Sequence[tuple[int, int, int, str]]) -> None:
    """Each row is a node, its parent, the generation and the payload."""
    bulk.execute(db, "REPLACE INTO listings {rows}", rows)


def of(db: Connection, node: int) -> list[tuple[int, str]]:
    """Return the generation and payload of each."""
    return db.execute("SELECT listed, payload FROM listings WHERE node = ?", (node,)).fetchall()


def of_live_parents(db: Connection, node: int) -> list[str]:
    """Return the payloads, in an order that does not depend on the crawl's."""
    query = """SELECT listings.payload FROM listings CROSS JOIN nodes ON id = listings.parent
               WHERE node = ? AND (NOT gone OR reason = 'noindex' OR depth = 0) ORDER BY key"""
    return [payload for (payload,) in db.execute(query, (node,))]


def any_shared(db: Connection, source: int) -> bool:
    """Whether any node has several parents."""
    query = """SELECT 1 FROM nodes CROSS JOIN listings ON node = id
               WHERE source = ? AND listings.parent != nodes.parent LIMIT 1"""
    return db.execute(query, (source,)).fetchone() is not None


def drop_nodes(db: Connection, nodes: Collection[int]) -> None:
    db.execute(f"DELETE FROM listings WHERE node {bulk.AMONG}", (bulk.listed(nodes),))


def drop_children(db: Connection, parents: Collection[int], before: int = 2**62) -> None:
    """Take from these parents the children that they last listed before a generation."""
    if parents:
        _drop(db, f"parent {bulk.AMONG} AND listed < ?", bulk.listed(parents), before)


def drop_uncovered(db: Connection, source: int) -> None:
    """Take the nodes that the last generation listed from the parents that it left out, such as excluded ones."""
    (generation,) = db.execute("SELECT generation FROM sources WHERE id = ?", (source,)).fetchone()
    where = """listed < ?2 AND node IN (SELECT id FROM nodes WHERE source = ?1 AND listed = ?2)
               AND NOT EXISTS (SELECT 1 FROM edges WHERE edges.node = listings.parent AND followed = ?2)"""
    _drop(db, where, source, generation)


def _drop(db: Connection, where: str, *parameters: object) -> None:
    if nodes := [node for (node,) in db.execute(f"DELETE FROM listings WHERE {where} RETURNING node", parameters)]:
        db.execute(
            f"""UPDATE nodes SET (parent, listed, payload) = (
                    SELECT parent, listed, payload FROM listings WHERE node = id ORDER BY listed DESC LIMIT 1)
                WHERE id {bulk.AMONG} AND EXISTS (SELECT 1 FROM listings WHERE node = id)""",
            (bulk.listed(nodes),),
        )
