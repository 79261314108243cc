"""Families of URLs, what each has yielded, and their members. sources/website/rounds.py does the judging."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from asynccrawl.model import Reason, Value
from asynccrawl.store import bulk, changes, graph
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import WAITING, Edge, Generation, NodeRow

_LAST = 1 << 62  # set in a member's turn, it sends that member to the back of its family
_TWINS = """FROM documents AS own CROSS JOIN documents AS twin USING (source, fingerprint)
              CROSS JOIN nodes ON nodes.id = twin.node LEFT JOIN variants AS its ON its.node = twin.node
            WHERE own.node = {node} AND twin.node != own.node AND NOT gone AND reached >= :reached
              AND coalesce(its.standing, 'kept') IN ('kept', 'listing')"""
"""The pages that have the very same text as a node, and are sure to be kept."""


class Standing(StrEnum):
    WAITING = auto()
    SENT = auto()
    """To be fetched. Its document is not published until it has been judged."""
    TRUSTED = auto()
    """To be fetched and published at once, since its family has proved itself."""
    KEPT = auto()
    """It has something of its own. That is final."""
    LISTING = auto()
    """Kept, but to be judged again once the pages that it lists have been read."""
    OPEN = auto()
    """It gave no document or an exact copy, or the judgement is overruled. Each generation looks again."""
    WITHHELD = auto()
    """It only repeats other documents. Each generation looks again."""


class Family(Struct):
    """schema.sql describes the fields."""

    id: int
    name: str
    rank: int
    patience: int
    tried: int = 0
    yielded: int = 0
    barren: int = 0
    kept: int = 0
    dry: int = 0
    waiting: int = 0


class Member(NamedTuple):
    node: int
    family: int
    standing: str
    origin: int | None
    key: str
    url: str | None
    state: str
    reason: str | None
    gone: int


class Neighbour(NamedTuple):
    node: int
    key: str
    queue: str
    born: int
    state: str
    reason: str | None
    standing: str | None
    digest: str
    """Of its document; empty if it has none that is sure to stay."""
    size: int


class StoppedFamily(Value, frozen=True):
    name: str
    """Give it to the source's `keep_families` to overrule the judgement."""
    fetched: int
    unfetched: int
    withheld: int
    """Fetched, and not published because they only repeat other documents."""
    example: str


def stopped(db: Connection, source: int) -> list[StoppedFamily]:
    """Return the families that have members left unfetched or unpublished, the largest first."""
    rows = db.execute(
        f"""SELECT name, tried, sum(standing = 'waiting'), sum(standing = 'withheld'), min(url)
            FROM variants CROSS JOIN nodes ON nodes.id = node CROSS JOIN families ON families.id = family
            WHERE variants.source = ? AND NOT gone
              AND (standing = 'withheld' OR (standing = 'waiting' AND reason = '{Reason.TRAP}'))
            GROUP BY family ORDER BY count(*) DESC, name""",
        (source,),
    )
    return [StoppedFamily(*row) for row in rows]


def overruling(family: str) -> str:
    quoted = family.replace("'", "'\\''")
    return f"--keep-family '{quoted}'"


def why_withheld(family: str) -> str:
    return f"it only repeats other documents; to publish it, use {overruling(family)}"


def why_unpublished(db: Connection, node: int) -> str:
    """Say why a document that is nobody's copy is not published."""
    query = "SELECT name FROM variants JOIN families ON id = family WHERE node = ? AND standing = 'withheld'"
    row = db.execute(query, (node,)).fetchone()
    return why_withheld(row[0]) if row else "it is yet to be compared with the pages around it"


def has_any(db: Connection, source: int) -> bool:
    query = """SELECT EXISTS (SELECT 1 FROM nodes WHERE source = ?1 AND queue = ?2 AND pending)
                   OR EXISTS (SELECT 1 FROM families WHERE source = ?1)"""
    return bool(db.execute(query, (source, WAITING)).fetchone()[0])


def begin_round(db: Connection, generation: Generation) -> int:
    """Return the last node that there was at the round before, or 0 in a generation's first."""
    row = db.execute(
        "SELECT horizon FROM rounds WHERE source = ? AND generation = ?", (generation.source, generation.id)
    )
    (horizon,) = row.fetchone() or (0,)
    if not horizon:
        reconsider(db, generation.source, Standing.OPEN, Standing.WITHHELD)
    db.execute("REPLACE INTO rounds SELECT ?, ?, max(id) FROM nodes", (generation.source, generation.id))
    return int(horizon)


def reconsider(db: Connection, source: int, *standings: Standing) -> int:
    update = f"UPDATE variants SET due = 1 WHERE source = ? AND NOT due AND standing {bulk.AMONG}"
    return db.execute(update, (source, bulk.listed(standings))).rowcount


def reconsider_unpublished(db: Connection, generation: Generation) -> int:
    """An exact copy stays one, whatever else has been kept since."""
    update = f"""UPDATE variants SET due = 1 WHERE source = :source AND NOT due AND (standing = 'withheld'
                     OR (standing = 'open' AND NOT EXISTS (SELECT 1 {_TWINS.format(node="variants.node")})))"""
    return db.execute(update, {"source": generation.source, "reached": _least_reached(generation)}).rowcount


def _least_reached(generation: Generation) -> int:
    """A targeted generation does not try to reach every page."""
    return 0 if generation.targeted else generation.id


def _families(db: Connection, where: str, *parameters: object) -> list[Family]:
    rows = bulk.select(db, ", ".join(Family.__struct_fields__), f"FROM families WHERE {where}", *parameters)
    return [Family(*row) for row in rows]


def by_id(db: Connection, ids: Iterable[int]) -> dict[int, Family]:
    return {each.id: each for each in _families(db, f"id {bulk.AMONG}", bulk.listed(ids))}


def by_name(db: Connection, source: int, names: Iterable[str]) -> dict[str, Family]:
    return {each.name: each for each in _families(db, f"source = ? AND name {bulk.AMONG}", source, bulk.listed(names))}


def with_waiting(db: Connection, source: int) -> list[Family]:
    return _families(db, "source = ? AND waiting", source)


def breadths(db: Connection, source: int, wide: Iterable[str]) -> Counter[str]:
    """Count the families that each of these wide ones would take in."""
    query = f"SELECT wide, count(*) FROM families WHERE source = ? AND wide {bulk.AMONG} GROUP BY wide"
    return Counter(dict(db.execute(query, (source, bulk.listed(wide)))))


def add(db: Connection, source: int, name: str, wide: str, rank: int, patience: int) -> Family:
    insert = "INSERT INTO families (source, name, wide, rank, patience) VALUES (?, ?, ?, ?, ?) RETURNING id"
    return Family(db.execute(insert, (source, name, wide, rank, patience)).fetchone()[0], name, rank, patience)


def save(db: Connection, families: Iterable[Family]) -> None:
    update = f"UPDATE families SET ({', '.join(Family.__struct_fields__[1:])}) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
    db.executemany(f"{update} WHERE id = ?1", map(astuple, families))


def arrivals(db: Connection, source: int, limit: int) -> list[NodeRow]:
    """Return nodes that have been reached, and have yet to be put in their families."""
    query = "SELECT id FROM nodes INDEXED BY frontier WHERE source = ? AND queue = ? AND pending ORDER BY key LIMIT ?"
    return graph.by_id(db, [node for (node,) in db.execute(query, (source, WAITING, limit))])


def enrol(db: Connection, source: int, members: Sequence[tuple[int, int, str, int, int | None]]) -> None:
    """Take each one's node, family, stem, turn and origin."""
    columns = "source, standing, node, family, stem, turn, origin"
    bulk.execute(db, f"REPLACE INTO variants ({columns}) SELECT {source}, 'waiting', * FROM ({{rows}})", members)
    db.execute(f"UPDATE nodes SET pending = 0 WHERE id {bulk.AMONG}", (bulk.listed(each[0] for each in members),))


def wait_again(db: Connection, nodes: Collection[int]) -> set[int]:
    """Put those that an earlier generation enrolled behind all that are new, and return them."""
    update = f"UPDATE variants SET turn = turn | {_LAST} WHERE node {bulk.AMONG} RETURNING node, family"
    rows = db.execute(update, (bulk.listed(nodes),)).fetchall()
    db.execute(f"UPDATE families SET waiting = 1 WHERE id {bulk.AMONG}", (bulk.listed({each for _, each in rows}),))
    db.execute(f"UPDATE nodes SET pending = 0 WHERE id {bulk.AMONG}", (bulk.listed(node for node, _ in rows),))
    return {node for node, _ in rows}


def unpool(db: Connection, generation: Generation, nodes: Iterable[int], rank: int) -> None:
    """Have those that wait in a family of this rank arrive again."""
    rows = db.execute(
        f"""DELETE FROM variants WHERE node {bulk.AMONG} AND standing = 'waiting'
            AND (SELECT rank FROM families WHERE id = family) = ? RETURNING node""",
        (bulk.listed(nodes), rank),
    ).fetchall()
    update = f"UPDATE nodes SET pending = 1 WHERE id {bulk.AMONG} AND reached = ?"
    db.execute(update, (bulk.listed(node for (node,) in rows), generation.id))


def next_in_turn(db: Connection, generation: Generation, family: int, limit: int) -> list[tuple[int, str]]:
    return db.execute(
        """SELECT node, key FROM variants CROSS JOIN nodes ON nodes.id = node
           WHERE family = ? AND standing = 'waiting' AND reached = ? ORDER BY turn LIMIT ?""",
        (family, generation.id, limit),
    ).fetchall()


def send(
    db: Connection, nodes: Sequence[tuple[int, str]], queue: Callable[[str], str], standing: Standing | None
) -> None:
    """Queue nodes, given with their keys. Without a standing they leave their families, and are never judged."""
    rows = [(node, queue(key)) for node, key in nodes]
    bulk.execute(db, "UPDATE nodes SET pending = 1, queue = column2 FROM ({rows}) WHERE id = column1", rows)
    ids = [node for node, _ in nodes]
    if standing:
        update = f"UPDATE variants SET standing = ?, due = 1 WHERE node {bulk.AMONG}"
        db.execute(update, (standing.value, bulk.listed(ids)))
    else:
        forget(db, ids)


def forget(db: Connection, nodes: Iterable[int]) -> None:
    db.execute(f"DELETE FROM variants WHERE node {bulk.AMONG}", (bulk.listed(nodes),))


def stop(db: Connection, generation: Generation, family: int, detail: str) -> tuple[int, str]:
    """Give a family's waiting members their reason. Return how many they are, and a URL."""
    members = "SELECT node FROM variants WHERE family = ? AND standing = 'waiting'"
    where, parameters = f"id IN ({members}) AND reached = ?", (family, generation.id)
    db.execute(
        f"UPDATE nodes SET state = 'skipped', reason = '{Reason.TRAP}', detail = ? WHERE {where}", (detail, *parameters)
    )
    count, url = db.execute(f"SELECT count(*), min(url) FROM nodes WHERE {where}", parameters).fetchone()
    return count, url


def due(db: Connection, generation: Generation, limit: int) -> list[Member]:
    """Return members that have been visited and await judgement, in an order that owes nothing to timing."""
    rows = db.execute(
        """SELECT node, family, standing, origin, key, url, state, reason, gone
           FROM variants INDEXED BY due_variants CROSS JOIN nodes ON nodes.id = node
             CROSS JOIN families ON families.id = family
           WHERE variants.source = ? AND due AND reached = ? AND NOT pending ORDER BY rank, name, turn LIMIT ?""",
        (generation.source, generation.id, limit),
    )
    return [Member(*row) for row in rows]


def rule(db: Connection, nodes: Iterable[int], standing: Standing) -> None:
    update = f"UPDATE variants SET standing = ?, due = 0 WHERE node {bulk.AMONG}"
    db.execute(update, (standing.value, bulk.listed(nodes)))


def publish(db: Connection, generation: Generation, nodes: Iterable[int]) -> list[int]:
    """Publish those whose documents were being withheld, and return them."""
    rows = db.execute(
        f"""UPDATE documents SET duplicate_of = NULL, since = ? WHERE node {bulk.AMONG} AND duplicate_of = node
            RETURNING id, url, node""",
        (generation.run, bulk.listed(nodes)),
    ).fetchall()
    changes.log(db, generation.name, rows)
    return [node for _, _, node in rows]


def unproven(db: Connection, nodes: Iterable[int]) -> set[int]:
    """Return those whose first documents must wait for judgement."""
    rest = f"FROM variants WHERE node {bulk.AMONG} AND standing IN ('sent', 'open', 'withheld')"
    return {node for (node,) in bulk.select(db, "node", rest, bulk.listed(nodes))}


def withheld(db: Connection, source: int) -> set[int]:
    rows = db.execute("SELECT node FROM variants WHERE source = ? AND standing = 'withheld'", (source,))
    return {node for (node,) in rows}


def count_withheld(db: Connection, generation: Generation) -> list[tuple[str, int, str]]:
    """Return each family's name, the number of its members that this generation withholds, and a URL."""
    return db.execute(
        """SELECT name, count(*), min(url)
           FROM variants CROSS JOIN nodes ON nodes.id = node CROSS JOIN families ON families.id = family
           WHERE variants.source = ? AND standing = 'withheld' AND reached = ? GROUP BY family ORDER BY 2 DESC""",
        (generation.source, generation.id),
    ).fetchall()


def neighbours(db: Connection, generation: Generation, nodes: Iterable[int]) -> list[Neighbour]:
    rows = bulk.select(
        db,
        "nodes.id, key, queue, born, state, reason, standing, hex(digest), coalesce(documents.size, 0)",
        """FROM nodes LEFT JOIN variants ON variants.node = nodes.id
             LEFT JOIN documents ON documents.node = nodes.id AND NOT gone AND reached >= ?1
           WHERE nodes.id IN (SELECT value FROM json_each(?2))""",
        _least_reached(generation),
        bulk.listed(nodes),
    )
    return [Neighbour(*row) for row in rows]


def siblings(db: Connection, source: int, stem: str, limit: int) -> list[int]:
    """Return some of a page's variants that have been kept."""
    rest = """FROM (SELECT node FROM variants INDEXED BY kept_variants
              WHERE source = ? AND stem = ? AND standing IN ('kept', 'listing') ORDER BY turn LIMIT ?)"""
    return [node for (node,) in bulk.select(db, "node", rest, source, stem, limit)]


def twin(db: Connection, generation: Generation, node: int) -> str | None:
    """Return the key of a page that has the very same text, and is sure to be kept."""
    query = f"SELECT min(key) {_TWINS.format(node=':node')}"
    row = db.execute(query, {"node": node, "reached": _least_reached(generation)}).fetchone()
    key: str | None = row[0]
    return key


def links_since(
    db: Connection, generation: Generation, horizon: int, also: Iterable[int]
) -> Iterator[tuple[int, str, int, int, tuple[int, ...]]]:
    """Yield (node, key, depth, edge, targets) for the nodes past the horizon, and for these."""
    select = f"""SELECT node, key, depth, edge, targets FROM nodes NOT INDEXED CROSS JOIN edges ON node = nodes.id
                 WHERE source = ?1 AND reached = ?2 AND edge != {Edge.MENTION:d}"""
    query = f"{select} AND id > ?3 UNION ALL {select} AND id <= ?3 AND id IN (SELECT value FROM json_each(?4))"
    rows = db.execute(query, (generation.source, generation.id, horizon, bulk.listed(also)))
    return ((node, key, depth, edge, graph.unpack_ids(targets)) for node, key, depth, edge, targets in rows)


def in_sitemaps(db: Connection, source: int, nodes: set[int]) -> set[int]:
    rows = db.execute(
        f"""SELECT targets FROM nodes CROSS JOIN edges ON node = nodes.id
            WHERE source = ? AND key > 'sitemap:' AND key < 'sitemap;' AND edge = {Edge.CHILD:d}""",
        (source,),
    )
    return set().union(*(nodes.intersection(graph.unpack_ids(targets)) for (targets,) in rows))
