"""The change log, and the cursors of those who read it."""

import time
from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from asynccrawl.errors import UsageError
from asynccrawl.model import Change
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.records import unpack

Entry = tuple[str, str | None, int | None]
"""A document's id, its URL, and its node, or None if it was deleted."""

_BATCH_BYTES = 2_000_000


class PackedChange(NamedTuple):
    cursor: int
    id: str
    source: str
    url: str | None
    added: int
    """The cursor of the change that added the document."""
    node: int
    depth: int
    body: bytes | None
    """None for a deletion, which has no node or depth either."""

    def unpacked(self, since: int) -> Change:
        if self.body is None:
            return Change(self.cursor, "deleted", self.id, self.source, self.url)
        document = unpack(self.body, self.depth)
        return Change(
            self.cursor, "added" if self.added > since else "updated", self.id, self.source, self.url, document
        )


def log(db: Connection, source: str, entries: Sequence[Entry]) -> None:
    now = time.time()
    bulk.execute(
        db,
        """REPLACE INTO changes (document, source, url, node, at, added)
           SELECT *, (SELECT coalesce(added, seq) FROM changes WHERE document = column1 AND node IS NOT NULL)
           FROM ({rows})""",
        [(document, source, url, node, now) for document, url, node in entries],
    )
    if entries:
        db.execute("INSERT INTO marks SELECT max(seq), random() FROM changes")


def after(db: Connection, cursor: int, limit: int = 200, *, since: int | None = None) -> list[Change]:
    """Return the next changes, oldest first; fewer than `limit` if they are large, and none only at the end.

    A document counts as added if it is new since `since`, the cursor at which the reader began.
    """
    return [each.unpacked(cursor if since is None else since) for each in packed_after(db, cursor, limit)]


def packed_after(db: Connection, cursor: int, limit: int) -> list[PackedChange]:
    """The same, with the documents left as they are stored."""
    rows = db.execute(
        """SELECT seq, document, changes.source, changes.url, coalesce(added, seq), changes.node, depth, body
           FROM changes LEFT JOIN documents USING (node) LEFT JOIN nodes ON nodes.id = changes.node
           WHERE seq > ? ORDER BY seq LIMIT ?""",
        (cursor, limit),
    )
    found, size = [], 0
    for change in starmap(PackedChange, rows):
        found.append(change)
        if (size := size + len(change.body or b"")) > _BATCH_BYTES:
            break
    rows.close()
    return found


def latest(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])


def check_cursor(db: Connection, cursor: int) -> None:
    if cursor > (last := latest(db)):
        raise UsageError(f"cursor {cursor} is from another database: this one's latest is {last}")


def logged_sources(db: Connection) -> list[str]:
    """Name every source that ever had a document, even if it has been removed."""
    return [name for (name,) in db.execute("SELECT DISTINCT source FROM changes")]


def cursor_of(db: Connection, consumer: str) -> int:
    row = db.execute("SELECT seq FROM cursors WHERE consumer = ?", (consumer,)).fetchone()
    return int(row[0]) if row else 0


def save_cursor(db: Connection, consumer: str, cursor: int) -> None:
    db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", (consumer, cursor, time.time()))
