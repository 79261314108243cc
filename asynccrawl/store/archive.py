"""The bodies that a source with `archive` keeps. A document's body is the one that it was extracted from."""

import time
from collections.abc import Collection, Sequence

from asynccrawl.model import Document
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import NodeRow, Outcome, Verdict
from asynccrawl.store.records import Capture

_COLUMNS = ", ".join(f"archive.{name}" for name in Capture.__struct_fields__)


def save(db: Connection, outcomes: Sequence[tuple[NodeRow, Outcome]]) -> None:
    now = time.time()
    rows = [
        (node.id, *(getattr(kept, name) for name in Capture.__struct_fields__[:-1]), now)
        for node, outcome in outcomes
        if (kept := outcome.capture)
    ]
    bulk.execute(db, f"REPLACE INTO archive (node, {', '.join(Capture.__struct_fields__)}) {{rows}}", rows)
    delete(db, [node.id for node, each in outcomes if each.verdict is Verdict.GONE and not node.mime_type])


def load(db: Connection, node: int) -> Capture | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM archive WHERE node = ?", (node,)).fetchone()
    return Capture(*row) if row else None


def of_document(db: Connection, document: Document) -> Capture | None:
    query = f"SELECT {_COLUMNS} FROM changes JOIN archive USING (node) WHERE document = ?"
    row = db.execute(query, (document.id,)).fetchone()
    return Capture(*row) if row else None


def count_missing(db: Connection, source: int) -> tuple[int, int]:
    """Return how many of a source's documents have no body, and how many it has."""
    missing, total = db.execute(
        """SELECT count(*) - count(archive.node), count(*) FROM documents LEFT JOIN archive USING (node)
           WHERE source = ? AND duplicate_of IS NULL""",
        (source,),
    ).fetchone()
    return missing, total


def delete(db: Connection, nodes: Collection[int]) -> None:
    if nodes:
        _erase(db, f"node {bulk.AMONG}", bulk.listed(nodes))


def clear(db: Connection, source: int) -> None:
    _erase(db, "(SELECT source FROM nodes WHERE id = archive.node) = ?", source)


def _erase(db: Connection, condition: str, parameter: object) -> None:
    """Overwrite the rows too, since they may hold what a transform is about to redact."""
    (usual,) = db.execute("PRAGMA secure_delete").fetchone()
    db.execute("PRAGMA secure_delete = ON")
    db.execute(f"DELETE FROM archive WHERE {condition}", (parameter,))
    db.execute(f"PRAGMA secure_delete = {usual}")
