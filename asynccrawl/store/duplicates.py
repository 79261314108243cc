"""Choosing which of several copies is published. The choice does not depend on the order in which they came."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from asynccrawl.model import Deletion, Failure, Reason
from asynccrawl.regexes import lazy_regex
from asynccrawl.store import bulk, changes, documents, families
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import Generation
from asynccrawl.store.records import is_named_after
from asynccrawl.store.tally import Tally

_VERSION = lazy_regex(r"(?<=/)v?(\d{1,4}(?:\.\d{1,4})+)(?=/)")


class Copy(NamedTuple):
    node: int
    id: str
    url: str | None
    key: str
    depth: int
    gone: bool
    fingerprint: str
    duplicate_of: int | None
    since: int
    canonical: int | None
    title: str
    is_unconfirmed: bool
    """Its representative has been read since it was, so it may hold what that page has withdrawn."""


def settle(db: Connection, generation: Generation, tally: Tally, too_many: Callable[[list[str]], bool]) -> list[int]:
    """Publish each representative and withdraw its copies. Return the nodes newly published."""
    copies = _contenders(db, generation)
    representatives = _elect(db, generation, copies, families.withheld(db, generation.source))
    moved = [copy for copy in copies.values() if representatives.get(copy.node) != copy.duplicate_of and not copy.gone]
    if waiting := {copy.node for copy in moved if copy.is_unconfirmed and copy.node not in representatives}:
        moved = [copy for copy in moved if representatives.get(copy.node, copy.node) not in waiting]
        # So that even a quick run reads them.
        db.execute(f"UPDATE nodes SET visited = 0 WHERE id {bulk.AMONG}", (bulk.listed(waiting),))

    # A site that answers every URL with one page would otherwise be merged away without any evidence.
    lost = {copy.node: copy for copy in moved if copy.duplicate_of is None and copy.since < generation.id}
    if too_many([copy.id for copy in lost.values()]):
        tally.held += (Deletion(copy.id, copy.url, Reason.DUPLICATE) for copy in lost.values())
        moved = [copy for copy in moved if copy.node not in lost]

    promoted = [copy for copy in moved if copy.node not in representatives]
    withdrawn = [copy for copy in moved if copy.duplicate_of is None]
    bulk.execute(
        db,
        "UPDATE documents SET duplicate_of = column2, since = column3 FROM ({rows}) WHERE node = column1",
        [(copy.node, representatives.get(copy.node), generation.run) for copy in moved],
    )
    changes.log(db, generation.name, [(copy.id, copy.url, copy.node) for copy in promoted])
    changes.log(db, generation.name, [(copy.id, copy.url, None) for copy in withdrawn])
    tally.deletions += (Deletion(copy.id, copy.url, Reason.DUPLICATE) for copy in withdrawn)
    taken_back = sum(copy.since == generation.run for copy in withdrawn)
    tally.counts.update(
        added=len(promoted) - taken_back, skipped=taken_back - len(promoted), deleted=len(withdrawn) - taken_back
    )
    return [copy.node for copy in promoted]


def explain(db: Connection, generation: Generation) -> Failure | None:
    """Count the copies that a generation has reached. Until they are settled, any of them may yet be published."""
    count, example = db.execute(
        """SELECT count(*), min(coalesce(documents.url, documents.id))
           FROM documents INDEXED BY documents_by_text CROSS JOIN nodes ON nodes.id = node
           WHERE duplicate_of != node AND documents.source = ? AND reached = ?""",
        (generation.source, generation.id),
    ).fetchone()
    return Failure(Reason.DUPLICATE, "", count, example) if count else None


def _contenders(db: Connection, generation: Generation) -> dict[int, Copy]:
    """Return the documents that are, or might be, a copy or an original."""
    rows = db.execute(
        """WITH claims AS (
               SELECT node, nodes.id AS target FROM documents INDEXED BY documents_with_canonical
               JOIN nodes ON nodes.source = ?1 AND key = canonical
               WHERE documents.source = ?1 AND canonical IS NOT NULL),
           shared AS (
               SELECT fingerprint FROM documents WHERE source = ?1
               GROUP BY fingerprint HAVING count(fingerprint) > 1 OR count(duplicate_of)),
           contenders AS (
               SELECT node FROM shared CROSS JOIN documents
               ON source = ?1 AND documents.fingerprint IS shared.fingerprint
               UNION SELECT node FROM claims UNION SELECT target FROM claims
               UNION SELECT node FROM variants WHERE source = ?1 AND standing = 'withheld')
           SELECT node, documents.id, documents.url, key, depth, gone, hex(fingerprint), duplicate_of, since,
                  (SELECT id FROM nodes WHERE source = ?1 AND key = canonical), title,
                  ?2 AND visited < coalesce((SELECT visited FROM nodes AS its WHERE id = duplicate_of), 0)
           FROM contenders CROSS JOIN documents USING (node) CROSS JOIN nodes ON nodes.id = node""",
        (generation.source, generation.mode != "incremental"),  # which confirms all that it does not mention
    )
    return {row[0]: Copy(*row) for row in rows}


def _elect(db: Connection, generation: Generation, copies: dict[int, Copy], withheld: set[int]) -> dict[int, int]:
    """Return the representative of each document that is not to be published. A withheld one is its own."""
    unpublished = {node: node for node in withheld & copies.keys()}
    copies = {node: copy for node, copy in copies.items() if node not in withheld}
    declared = {(copy.canonical, copy.fingerprint) for copy in copies.values()}
    plain = {(copy.key, copy.fingerprint) for copy in copies.values() if "?" not in copy.key}

    def rank(copy: Copy) -> tuple[object, ...]:
        published = copy.duplicate_of is None
        present = published and copy.since < generation.id
        is_canonical = (copy.node, copy.fingerprint) in declared
        path, _, query = copy.key.partition("?")
        has_idle_query = bool(query) and (path, copy.fingerprint) in plain  # as a link to a thread's last post has
        address = copy.url or copy.key
        standing = copy.gone and not published, copy.is_unconfirmed, not present, not is_canonical, has_idle_query
        age = [-int(number) for version in _VERSION.findall(path) for number in version.split(".")]
        return *standing, age, copy.depth, not is_named_after(copy.key, copy.title), len(address), address

    groups = defaultdict(list)
    for copy in sorted(copies.values(), key=rank):
        groups[copy.fingerprint or copy.node].append(copy)
    representatives = {copy.node: first.node for first, *others in groups.values() for copy in others}

    def representative_of(node: int) -> int:
        while node in representatives:
            node = representatives[node]
        return node

    for first, *_ in reversed(groups.values()):
        if not (target := copies.get(first.canonical or 0)) or target.gone:
            continue
        if representative_of(target.node) != first.node and documents.resembles(db, first.node, target.node):
            representatives[first.node] = target.node
    return unpublished | {node: representative_of(node) for node in representatives}
