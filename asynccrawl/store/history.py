"""Questions about the change log, from what keeps a copy of the documents: the search index and the sinks."""

from collections.abc import Iterable, Mapping

from asynccrawl.store import bulk
from asynccrawl.store.database import Connection


def database_id(db: Connection) -> str:
    """Tells this database from another at the same path."""
    return str(db.execute("SELECT id FROM identity").fetchone()[0])


def time_at(db: Connection, cursor: int) -> float:
    """Return when the last change up to the cursor was made, or 0 if there is none."""
    row = db.execute("SELECT at FROM changes WHERE seq <= ? ORDER BY seq DESC LIMIT 1", (cursor,)).fetchone()
    return float(row[0]) if row else 0.0


def newest_time(db: Connection, after: int, until: int) -> float:
    """Return the latest time of the changes between two cursors, or 0. A clock may have been set back meanwhile."""
    query = "SELECT coalesce(max(at), 0) FROM changes WHERE seq > ? AND seq <= ?"
    return float(db.execute(query, (after, until)).fetchone()[0])


def outdated(db: Connection, copies: Mapping[str, int]) -> set[str]:
    """Return those of these documents that have been changed or deleted since the change given for each."""
    current = dict(db.execute(f"SELECT document, seq FROM changes WHERE document {bulk.AMONG}", [bulk.listed(copies)]))
    return {document for document, seq in copies.items() if current.get(document) != seq}


def superseded(db: Connection, cursor: int) -> int:
    """Return how many documents have been deleted since the cursor, or were there before it and have changed."""
    query = "SELECT count(*) FROM changes WHERE seq > ?1 AND (node IS NULL OR added <= ?1)"
    return int(db.execute(query, (cursor,)).fetchone()[0])


def unknown(db: Connection, documents: Iterable[str]) -> list[str]:
    """Return those of these ids that no document has ever had."""
    query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT document FROM changes)"
    return [document for (document,) in db.execute(query, (bulk.listed(documents),))]


def source_names(db: Connection) -> list[str]:
    """Return the sources that have ever had a document."""
    return [source for (source,) in db.execute("SELECT DISTINCT source FROM changes")]
