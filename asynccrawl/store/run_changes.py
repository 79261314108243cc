"""Which documents each recent run added, updated, deleted or held back, and the user's approval of a hold.

The change log cannot say, since it keeps only each document's latest change.
"""

from collections.abc import Collection
from typing import Literal

from asynccrawl.model import Reason, Report, Value
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

Kind = Literal["added", "updated", "deleted", "held"]

_RUNS_KEPT = 10
_OF_SOURCE = "run IN (SELECT id FROM runs WHERE source = ?1)"
_LOGGED = """SELECT runs.id AS run, iif(coalesce(added, seq) > cursor, 'added', 'updated') AS change, node
             FROM runs CROSS JOIN sources ON sources.id = runs.source
             CROSS JOIN changes ON seq > cursor AND changes.source = name AND at <= updated
             WHERE runs.id = ?1 AND node IS NOT NULL"""


class Changed(Value, frozen=True):
    id: str
    """The node's key or, of a deletion, the document's id."""
    url: str | None
    reason: Reason | None


def record(db: Connection, run: int, report: Report) -> None:
    """Call it once, as the run ends."""
    (source,) = db.execute("SELECT source FROM runs WHERE id = ?", (run,)).fetchone()
    db.execute(
        """DELETE FROM run_changes WHERE change != 'approved'
             AND run IN (SELECT id FROM runs WHERE source = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        (source, _RUNS_KEPT),
    )
    if report.added or report.updated:
        db.execute(f"INSERT INTO run_changes (run, change, node) {_LOGGED}", (run,))
    rows = [(run, "deleted", each.id, each.url, each.reason.value) for each in report.deletions]
    rows += [(run, "held", each.id, each.url, each.reason.value) for each in dict.fromkeys(report.held)]
    bulk.execute(db, "INSERT INTO run_changes (run, change, document, url, reason) {rows}", rows)


def count(db: Connection, run: int, kind: Kind) -> int:
    return int(db.execute(f"SELECT count(*) FROM ({_of(db, run, kind)}) WHERE change = ?2", (run, kind)).fetchone()[0])


def listed(db: Connection, run: int, kind: Kind, offset: int, limit: int) -> list[Changed]:
    rows = db.execute(
        f"""SELECT coalesce(key, document), coalesce(nodes.url, made.url), made.reason FROM ({_of(db, run, kind)})
            AS made LEFT JOIN nodes ON nodes.id = node WHERE change = ?2 LIMIT ?3 OFFSET ?4""",
        (run, kind, limit, offset),
    )
    return [Changed(name, url, reason and Reason(reason)) for name, url, reason in rows]


def _of(db: Connection, run: int, kind: Kind) -> str:
    """A run that goes on, or was killed, has recorded nothing, so what is left of it in the log must do."""
    if kind != "held" and db.execute("SELECT 1 FROM runs WHERE id = ? AND status IS NULL", (run,)).fetchone():
        return f"SELECT *, NULL AS document, NULL AS url, NULL AS reason FROM ({_LOGGED})"
    is_there = "EXISTS (SELECT 1 FROM changes WHERE changes.document = run_changes.document AND node IS NOT NULL)"
    return "SELECT * FROM run_changes WHERE run = ?1" + (f" AND {is_there}" if kind == "held" else "")


def approve(db: Connection, source: int, run: int) -> int:
    """Let the source's next whole crawl, however often it is paused, delete what this run held. Return how many."""
    end_approval(db, source)
    return db.execute(
        f"""INSERT INTO run_changes (run, change, document) SELECT run, 'approved', document FROM run_changes
            WHERE run = ?2 AND change = 'held' AND {_OF_SOURCE}""",
        (source, run),
    ).rowcount


def unapproved(db: Connection, source: int, documents: Collection[str]) -> int:
    rows = db.execute(f"SELECT document FROM run_changes WHERE change = 'approved' AND {_OF_SOURCE}", (source,))
    return len(set(documents).difference(document for (document,) in rows))


def end_approval(db: Connection, source: int) -> None:
    db.execute(f"DELETE FROM run_changes WHERE change = 'approved' AND {_OF_SOURCE}", (source,))


def drop(db: Connection, runs: Collection[int]) -> None:
    db.execute(f"DELETE FROM run_changes WHERE run {bulk.AMONG}", (bulk.listed(runs),))


def forget(db: Connection, source: int) -> None:
    db.execute(f"DELETE FROM run_changes WHERE {_OF_SOURCE}", (source,))
