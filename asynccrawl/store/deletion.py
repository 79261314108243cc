"""Deleting on evidence, and holding deletions back when they are suspiciously many."""

import time
from collections.abc import Collection, Sequence

from asynccrawl.model import Failure, Reason, Value
from asynccrawl.store import archive, bulk, documents, duplicates, graph, listings, run_changes
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import ROOT, Edge, Generation, NodeRow, Outcome
from asynccrawl.store.tally import Tally

BEHIND_EXCLUSION = "only excluded pages lead to it"
_GRACE_SECONDS = 7 * 24 * 3600
_BY_THE_USER = (Reason.EXCLUDED, Reason.DROPPED)
# The start is a route even when it is excluded, or excluding one page would empty the source.
_IS_BLOCKED = f"(gone AND reason IS 'excluded' OR id {bulk.AMONG}) AND depth > 0"
# A URL that was never followed, such as one under `nofollow`, has nothing to lose.
_IS_MENTION = """NOT reached AND state = 'skipped' AND checked IS NULL AND NOT listed
                 AND NOT EXISTS (SELECT 1 FROM edges WHERE node = nodes.id)
                 AND NOT EXISTS (SELECT 1 FROM documents WHERE node = nodes.id)"""
# A scan in the table's order is quickest, but among many sources each must keep to its own stretch of it.
_OF_SOURCE = """source = ?1 AND id BETWEEN (SELECT min(id) FROM nodes INDEXED BY nodes_by_key WHERE source = ?1)
                                    AND (SELECT max(id) FROM nodes INDEXED BY nodes_by_key WHERE source = ?1)"""


class Hold(Value, frozen=True):
    """Deletions are held if they are more than `count` and more than `share` of the source."""

    count: int
    share: float


class Orphans(Value, frozen=True):
    unlinked: frozenset[int] = frozenset()
    """No stored route leads to them."""
    behind_exclusions: frozenset[int] = frozenset()
    unanswered: Sequence[tuple[NodeRow, Outcome]] = ()
    """No route leads to them either, but they stay, since they failed when they were asked once more."""


def find_orphans(
    db: Connection, source: int, generation: int | None = None, excluding: Collection[int] = ()
) -> Orphans:
    """Walk the stored edges. If a finished generation is named, what it reached is known to have a route.

    The nodes in `excluding` count as excluded already.
    """
    unproven = "reached < ?2" if generation else "key != ?2"
    rows = db.execute(
        f"SELECT id FROM nodes NOT INDEXED WHERE {_OF_SOURCE} AND {unproven} AND NOT ({_IS_MENTION})",
        (source, generation or ROOT),
    )
    if not (lost := {node for (node,) in rows}):
        return Orphans()
    rows = db.execute(f"SELECT id FROM nodes WHERE source = ? AND {_IS_BLOCKED}", (source, bulk.listed(excluding)))
    closed = {node for (node,) in rows}
    proven = db.execute(
        f"""SELECT node, targets FROM nodes NOT INDEXED CROSS JOIN edges ON node = id
            WHERE {_OF_SOURCE} AND NOT {unproven} AND edge != {Edge.MENTION:d}""",
        (source, generation or ROOT),
    )
    found: set[int] = set()
    for node, targets in proven:
        if node not in closed:
            found |= lost.intersection(graph.unpack_ids(targets))
    _spread(db, found, lost, closed)
    not_open = set(lost)
    _spread(db, closed - lost, lost, ())
    return Orphans(frozenset(lost), frozenset(not_open - lost))


def _spread(db: Connection, found: set[int], lost: set[int], closed: Collection[int]) -> None:
    """Take from `lost` all that `found` leads to."""
    while found:
        lost -= found
        edges = graph.edges_of(db, found.difference(closed), f"edge != {Edge.MENTION:d}")
        found = set().union(*(lost.intersection(targets) for _, _, targets in edges))


def perhaps_relinked(db: Connection, generation: Generation, orphans: Orphans) -> tuple[set[int], str]:
    """Return the orphans that lost their routes as a new node turned up that cannot be read, and that node.

    It may be their new route, so they are kept for a week.
    """
    newcomer = db.execute(
        """SELECT born, coalesce(url, key) FROM nodes
           WHERE source = ? AND reached = ? AND state = 'failed' AND NOT gone AND NOT visited
             AND (born = reached OR born IN (SELECT id FROM runs WHERE started > ?))
             AND (kind IN ('sitemap', 'folder') OR reason NOT IN ('too_large', 'unreadable', 'encrypted', 'scanned'))
           ORDER BY born DESC""",
        (generation.source, generation.id, time.time() - _GRACE_SECONDS),
    ).fetchone()
    born, address = newcomer or (0, "")
    rows = db.execute(
        f"SELECT id FROM nodes WHERE id {bulk.AMONG} AND reached < ? AND NOT gone",
        (bulk.listed(orphans.unlinked), born),
    )
    return {node for (node,) in rows} - _moved(db, orphans.unlinked), address


def to_recheck(db: Connection, generation: Generation, unlinked: Collection[int], hold: Hold | None) -> list[NodeRow]:
    """Return the orphans whose documents are about to be deleted for no other reason."""
    doomed = documents.published_among(db, dict.fromkeys(set(unlinked) - _moved(db, unlinked), Reason.UNLINKED))
    return (
        []
        if _is_mass(db, generation, hold, [each.id for each in doomed.values()])
        else [each for each in graph.by_id(db, doomed) if not each.gone]
    )


def apply(db: Connection, generation: Generation, orphans: Orphans, hold: Hold | None, tally: Tally) -> list[int]:
    """Delete the documents with evidence against them, or hold them all. Return the duplicates that took over."""
    mark(db, orphans.behind_exclusions, Reason.EXCLUDED, BEHIND_EXCLUSION)
    _record(db, orphans.unanswered, tally)
    evidence = db.execute(
        f"""SELECT id, reason FROM nodes NOT INDEXED WHERE {_OF_SOURCE} AND gone AND reached >= ?2
            AND EXISTS (SELECT 1 FROM documents WHERE node = nodes.id)""",
        (generation.source, generation.id if generation.targeted else 0),
    )
    reasons = dict.fromkeys(orphans.unlinked, Reason.UNLINKED) | {node: Reason(reason) for node, reason in evidence}
    safe = _moved(db, reasons) | {node for node, reason in reasons.items() if reason in _BY_THE_USER}
    suspect = documents.published_among(db, {node: reason for node, reason in reasons.items() if node not in safe})
    if _is_mass(db, generation, hold, [each.id for each in suspect.values()]):
        tally.held += suspect.values()
        reasons = {node: reasons[node] for node in safe}
    _forget(db, orphans.unlinked.intersection(reasons))
    documents.delete(db, generation.name, reasons, tally)
    archive.delete(db, orphans.behind_exclusions)
    promoted = settle_duplicates(db, generation, hold, tally)
    if not generation.targeted:
        run_changes.end_approval(db, generation.source)
    return promoted


def settle_duplicates(db: Connection, generation: Generation, hold: Hold | None, tally: Tally) -> list[int]:
    return duplicates.settle(db, generation, tally, lambda lost: _is_mass(db, generation, hold, lost))


def mark(db: Connection, nodes: Collection[int], reason: Reason, detail: str) -> None:
    """Record evidence against nodes without visiting them. What was never going to be read keeps its reason."""
    db.execute(
        f"""UPDATE nodes SET gone = 1, pending = 0, version = NULL, visited = 0, state = 'skipped',
                reason = ?, detail = ?
            WHERE id {bulk.AMONG} AND NOT gone
              AND (state != 'skipped' OR visited OR EXISTS (SELECT 1 FROM documents WHERE node = nodes.id))""",
        (reason.value, detail, bulk.listed(nodes)),
    )


def _record(db: Connection, unanswered: Sequence[tuple[NodeRow, Outcome]], tally: Tally) -> None:
    for node, outcome in unanswered:
        assert outcome.reason
        detail = f"nothing leads to it, and it is kept because it failed: {outcome.detail}"
        db.execute(
            "UPDATE nodes SET state = 'failed', reason = ?, detail = ?, strikes = ? WHERE id = ?",
            (outcome.reason.value, detail, node.strikes + 1 if outcome.is_refusal else 0, node.id),
        )
        tally.fail(Failure(outcome.reason, detail, 1, node.url or node.key))


def _moved(db: Connection, doomed: Collection[int]) -> set[int]:
    """Return those whose text will stay, because an exact copy at another address takes over."""
    rest = f"""FROM documents AS old CROSS JOIN documents AS copy USING (source, fingerprint)
                 CROSS JOIN nodes ON nodes.id = copy.node
               WHERE old.node {bulk.AMONG} AND copy.duplicate_of = old.node AND state = 'crawled'"""
    pairs = bulk.select(db, "old.node, copy.node", rest, bulk.listed(doomed))
    return {old for old, copy in pairs if copy not in doomed}


def _forget(db: Connection, unlinked: Collection[int]) -> None:
    mark(db, unlinked, Reason.UNLINKED, "nothing leads to it any more")
    nodes = bulk.listed(unlinked)
    db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG}", (nodes,))
    listings.drop_children(db, unlinked)
    db.execute(f"UPDATE nodes SET version = NULL, visited = 0 WHERE id {bulk.AMONG} AND visited", (nodes,))


def _is_mass(db: Connection, generation: Generation, hold: Hold | None, doomed: Collection[str]) -> bool:
    """Documents whose deletion the user has approved do not count."""
    if hold is None or not doomed or (count := run_changes.unapproved(db, generation.source, doomed)) <= hold.count:
        return False
    # Of the source as it was, so that a flood of new pages cannot dilute the share.
    (before,) = db.execute(
        "SELECT count(*) FROM documents WHERE source = ? AND duplicate_of IS NULL AND since < ?",
        (generation.source, generation.id),
    ).fetchone()
    return bool(count > hold.share * before)
