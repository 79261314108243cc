"""The user's own changes to a source. Each takes effect at once, and its deletions go in the change log."""

from collections.abc import Callable, Iterator

from asynccrawl.model import Deletion, Reason, Report
from asynccrawl.store import bulk, deletion, documents, run_changes, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import MATCHES_EXCLUSION, Generation
from asynccrawl.store.sources import STALE, StoredSource
from asynccrawl.store.tally import Tally

Matches = Callable[[str, str | None], bool]
"""Takes a node's key and URL."""

_IS_EXCLUDED = "gone AND reason IS 'excluded'"


def addresses(db: Connection, source: int, condition: str = "1") -> Iterator[tuple[int, str, str | None]]:
    """Yield the id, key and URL of the nodes that a rule could match."""
    query = f"SELECT id, key, url FROM nodes WHERE source = ? AND kind NOT IN ('root', 'sitemap') AND {condition}"
    return db.execute(query, (source,))


def excluded(db: Connection, source: int) -> Iterator[tuple[int, str, str | None]]:
    return addresses(db, source, _IS_EXCLUDED)


def with_queries(db: Connection, source: int) -> Iterator[tuple[int, str, str | None]]:
    return addresses(db, source, "instr(key, '?')")


def copies(db: Connection, source: int) -> Iterator[tuple[str, str]]:
    """Yield the key of each duplicate, with that of the published page that it is a copy of."""
    return db.execute(
        """SELECT copy.key, original.key FROM documents INDEXED BY copies
           JOIN nodes AS copy ON copy.id = node JOIN nodes AS original ON original.id = duplicate_of
           WHERE duplicate_of IS NOT NULL AND documents.source = ?""",
        (source,),
    )


def exclude(db: Connection, source: StoredSource, matches: Matches, *, dry_run: bool = False) -> Report:
    """Exclude what matches, and what only it leads to. The report's `skipped` counts those nodes."""
    rows = addresses(db, source.id, f"NOT ({_IS_EXCLUDED}) AND reason IS NOT 'external'")
    matched = [node for node, key, url in rows if matches(key, url)]
    behind = deletion.find_orphans(db, source.id, excluding=matched).behind_exclusions
    reasons = dict.fromkeys([*matched, *behind], Reason.EXCLUDED)
    if dry_run:
        return would_delete(db, source, reasons)
    before = db.total_changes
    db.execute(
        f"""UPDATE nodes SET gone = 1, version = NULL, visited = 0, state = 'skipped', reason = 'excluded',
                detail = ? WHERE id {bulk.AMONG}""",
        (MATCHES_EXCLUSION, bulk.listed(matched)),
    )
    deletion.mark(db, behind, Reason.EXCLUDED, deletion.BEHIND_EXCLUSION)
    count = db.total_changes - before
    return _delete(db, source, reasons).replace(skipped=count)


def restore(db: Connection, source: StoredSource, still_excluded: Matches, deepest: int | None) -> Report:
    """What is no longer excluded counts as discovered, for the next `crawl` or `extract` to fetch."""
    freed = {node for node, key, url in excluded(db, source.id) if not still_excluded(key, url)}
    db.execute(
        f"UPDATE nodes SET gone = 0, state = 'discovered', reason = NULL, detail = NULL WHERE id {bulk.AMONG}",
        (bulk.listed(freed),),
    )
    behind = deletion.find_orphans(db, source.id).behind_exclusions
    deletion.mark(db, behind, Reason.EXCLUDED, deletion.BEHIND_EXCLUSION)
    freed -= behind
    too_deep = db.execute(
        f"""UPDATE nodes SET state = 'skipped', reason = 'depth',
                detail = 'at depth ' || depth || ', and the limit is ' || ?1
            WHERE depth > ?1 AND id {bulk.AMONG}""",
        (deepest, bulk.listed(freed)),
    ).rowcount
    return Report(source=source.name, status="complete", discovered=len(freed) - too_deep)


def prune(db: Connection, name: str, *, dry_run: bool = False) -> Report:
    """Delete the documents that the last generation could not confirm."""
    source = sources.named(db, name)
    rows = db.execute(
        f"""SELECT node, coalesce(reason, 'unlinked') FROM documents JOIN nodes ON nodes.id = node
            JOIN sources ON sources.id = nodes.source WHERE nodes.source = ? AND {STALE}""",
        (source.id,),
    )
    stale = {node: Reason(reason) for node, reason in rows}
    if dry_run:
        return would_delete(db, source, stale)
    # Without a version, since "not modified" would confirm a document that is no longer here.
    db.execute(
        f"""UPDATE nodes SET version = NULL, visited = 0, state = iif(state = 'failed', state, 'skipped'),
                reason = coalesce(reason, 'unlinked') WHERE id {bulk.AMONG}""",
        (bulk.listed(stale),),
    )
    return _delete(db, source, stale)


def published(db: Connection, source: int, offset: int, limit: int) -> tuple[int, list[Deletion]]:
    """Return how many documents `remove` would delete, and some of them."""
    rows = db.execute(f"SELECT id, url {documents.PUBLISHED} ORDER BY node LIMIT ? OFFSET ?", (source, limit, offset))
    some = [Deletion(document, url, Reason.DELETED) for document, url in rows]
    return documents.count_published(db, source), some


def remove(db: Connection, name: str) -> Report:
    """Forget a source. Only its deletions stay, in the change log."""
    source, tally = sources.named(db, name), Tally()
    stored = [node for (node,) in db.execute("SELECT node FROM documents WHERE source = ?", (source.id,))]
    for nodes in bulk.portions(stored):
        documents.delete(db, name, dict.fromkeys(nodes, Reason.DELETED), tally)
        tally.deletions.clear()
    for table in ("archive", "edges", "listings", "transformed"):
        db.execute(f"DELETE FROM {table} WHERE node IN (SELECT id FROM nodes WHERE source = ?)", (source.id,))
    run_changes.forget(db, source.id)
    for table in ("variants", "families", "rounds", "nodes", "runs", "template"):
        db.execute(f"DELETE FROM {table} WHERE source = ?", (source.id,))
    db.execute("DELETE FROM sources WHERE id = ?", (source.id,))
    return tally.report(source=name, status="complete")


def would_delete(db: Connection, source: StoredSource, reasons: dict[int, Reason]) -> Report:
    """A dry run only reads, so it keeps no crawl waiting."""
    deletions = tuple(documents.published_among(db, reasons).values())
    return Report(source=source.name, status="complete", deleted=len(deletions), deletions=deletions)


def _delete(db: Connection, source: StoredSource, reasons: dict[int, Reason]) -> Report:
    tally = Tally()
    documents.delete(db, source.name, reasons, tally)
    (last_run,) = db.execute("SELECT coalesce(max(id), 0) FROM runs").fetchone()
    generation = Generation(last_run + 1, last_run, source.id, source.name)
    deletion.settle_duplicates(db, generation, deletion.Hold(0, 0), tally)
    return tally.report(source=source.name, status="complete").replace(held=())
