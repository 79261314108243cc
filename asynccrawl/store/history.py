"""Questions about the change log, from what keeps a copy of the documents: the search index and the sinks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asynccrawl.store import bulk, changes
from asynccrawl.store.database import Connection


class Position(NamedTuple):
    """A place in one history of one database's log."""

    cursor: int = 0
    mark: int = 0


def database_id(db: Connection) -> str:
    """Tells this database from the others that share a sink."""
    return str(db.execute("SELECT id FROM identity").fetchone()[0])


def position(db: Connection, cursor: int) -> Position:
    row = db.execute("SELECT mark FROM marks WHERE last >= ?1 AND ?1 ORDER BY last LIMIT 1", (cursor,)).fetchone()
    return Position(cursor, row[0] if row else 0)


def end(db: Connection) -> Position:
    return position(db, changes.latest(db))


def includes(db: Connection, place: Position) -> bool:
    """False if the database has lost the changes up to that place, as it does when a backup is restored."""
    return position(db, place.cursor) == place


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
