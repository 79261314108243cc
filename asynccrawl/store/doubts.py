"""Answers that would replace a stored page, and look more like a fault of the server than an edit.

Each run that gives the same answer while the rest of the host is healthy is a strike. At the third, it is believed.
"""

from collections import Counter
from typing import NamedTuple

from asynccrawl.model import RESTRICTED, Failure, Reason
from asynccrawl.store import bulk, documents
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import CLOSED, IS_CLOSED, STRIKES, Generation
from asynccrawl.store.tally import Tally

BLANK = "blank"
NOTICE = "notice "
"""Followed by a digest of the answer's text, as the next two are."""
EDIT = "edit "
"""Like a notice, but believed in the same run, as soon as it is known that few other URLs give it."""
STUB = "stub "
"""Like an edit, but nothing in its words suggests a fault, so it is believed unless most of the host gives it."""
_MANY = 3


class _Host(NamedTuple):
    read: int
    failed: int
    logins: int
    """Those of the failed that ask for one."""

    @property
    def is_healthy(self) -> bool:
        """Apart from any one page, no more failed than were read. Logins count only if they shut the whole host."""
        return self.failed - (self.logins if self.read else 0) - 1 <= self.read


def review(db: Connection, tally: Tally, generation: Generation, reviewed: set[int], is_covered: bool) -> bool:
    """Count this run's strikes, once for each node. Queue the nodes that are now believed, and say if there are any."""
    rows = db.execute(
        """SELECT id, queue, doubt, strikes, reason, detail, url FROM nodes INDEXED BY doubted
           WHERE source = ? AND doubt IS NOT NULL AND reached = ? AND NOT pending""",
        (generation.source, generation.id),
    ).fetchall()
    if not (fresh := [row for row in rows if row[0] not in reviewed]):
        return False
    shared = Counter(doubt.partition(" ")[2] for _, _, doubt, *_ in rows if doubt not in (BLANK, CLOSED))
    hosts = _hosts(db, generation)
    updates = []
    for node, queue, doubt, strikes, reason, detail, url in fresh:
        reviewed.add(node)
        host, urls = hosts[queue], shared[doubt.partition(" ")[2]]
        if urls >= _MANY and (urls > host.read or not doubt.startswith(STUB)):
            strikes, detail = 0, f"{urls:,} URLs give the same notice"
        elif doubt.startswith((EDIT, STUB)):
            strikes = STRIKES if is_covered else 0
        elif doubt == CLOSED and (strikes >= STRIKES or generation.mode == "only"):
            strikes = STRIKES
        else:
            strikes = strikes + 1 if host.is_healthy else 0
        updates.append((node, strikes, detail, is_due := strikes >= STRIKES and doubt != CLOSED))
        if not is_due:
            tally.fail(Failure(Reason(reason), detail, 1, url))
    update = "UPDATE nodes SET strikes = column2, detail = column3, pending = column4 FROM ({rows}) WHERE id = column1"
    bulk.execute(db, update, updates)
    return any(is_due for *_, is_due in updates)


def restrict_closed(db: Connection, generation: Generation, tally: Tally) -> list[int]:
    """Restrict the pages believed closed, and the copies of them that were not just read. Return those updated."""
    rest = f"FROM nodes INDEXED BY doubted WHERE source = ? AND {IS_CLOSED}"
    if not (closed := [node for (node,) in bulk.select(db, "id", rest, generation.source)]):
        return []
    rest = f"""FROM documents INDEXED BY documents_by_text CROSS JOIN nodes ON nodes.id = node
               WHERE documents.source = ? AND duplicate_of {bulk.AMONG} AND visited < ?"""
    closed += [node for (node,) in bulk.select(db, "node", rest, generation.source, bulk.listed(closed), generation.id)]
    # Or "not modified" would leave them restricted.
    db.execute(f"UPDATE nodes SET version = NULL WHERE id {bulk.AMONG}", (bulk.listed(closed),))
    return documents.narrow(db, generation, dict.fromkeys(closed, RESTRICTED), tally)


def _hosts(db: Connection, generation: Generation) -> dict[str, _Host]:
    is_edit = f"coalesce(doubt LIKE '{EDIT}%' OR doubt LIKE '{STUB}%', false)"
    rows = db.execute(
        f"""SELECT queue, sum(state IN ('crawled', 'discovered')),
                   sum(state = 'failed' AND NOT gone AND NOT {is_edit}),
                   sum(state = 'failed' AND (reason = 'login' OR doubt IS '{CLOSED}'))
            FROM nodes NOT INDEXED WHERE source = ? AND reached = ? AND NOT pending AND kind != 'root'
            GROUP BY queue""",
        (generation.source, generation.id),
    )
    return {queue: _Host(*counts) for queue, *counts in rows}
