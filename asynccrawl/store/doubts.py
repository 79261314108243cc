"""Answers that would replace a stored page, and look more like a fault of the server than an edit.

Each run that gives the same answer while the rest of the host is healthy is a strike. At the third, it is believed.
"""

from collections import Counter

from asynccrawl.model import Failure, Reason
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import Generation
from asynccrawl.store.tally import Tally

STRIKES = 3
BLANK = "blank"
CLOSED = "closed"
"""A public page that asks for a login."""
NOTICE = "notice "
"""Followed by a digest of the answer's text."""
EDIT = "edit "
"""Like a notice, but believed in the same run, as soon as it is known that few other URLs give it."""
_MANY = 3


def review(db: Connection, generation: Generation, reviewed: set[int], tally: Tally) -> bool:
    """Count this run's strikes, once for each node. Queue the nodes that are now believed, and say if there are any."""
    rows = db.execute(
        """SELECT id, queue, doubt, strikes, reason, detail, url FROM nodes INDEXED BY doubted
           WHERE source = ? AND doubt IS NOT NULL AND reached = ? AND NOT pending""",
        (generation.source, generation.id),
    ).fetchall()
    if not (fresh := [row for row in rows if row[0] not in reviewed]):
        return False
    shared = Counter(doubt.partition(" ")[2] for _, _, doubt, *_ in rows if doubt not in (BLANK, CLOSED))
    healthy = _healthy_hosts(db, generation)
    updates = []
    for node, queue, doubt, strikes, reason, detail, url in fresh:
        reviewed.add(node)
        if (urls := shared[doubt.partition(" ")[2]]) >= _MANY:
            strikes, detail = 0, f"{urls:,} URLs give the same notice"
        else:
            strikes = STRIKES if doubt.startswith(EDIT) else strikes + 1 if queue in healthy else 0
        updates.append((node, strikes, detail))
        if strikes < STRIKES:
            tally.fail(Failure(Reason(reason), detail, 1, url))
    bulk.execute(
        db,
        f"""UPDATE nodes SET strikes = column2, detail = column3, pending = column2 >= {STRIKES}
            FROM ({{rows}}) WHERE id = column1""",
        updates,
    )
    return any(strikes >= STRIKES for _, strikes, _ in updates)


def _healthy_hosts(db: Connection, generation: Generation) -> set[str]:
    """Those where, apart from any one page, no more pages failed than were read.

    A request to sign in is no sign of an outage, unless nothing can be read: a proxy may put it before a whole site.
    """
    failed = f"state = 'failed' AND NOT gone AND coalesce(doubt, '') NOT LIKE '{EDIT}%'"
    rows = db.execute(
        f"""SELECT queue, sum(state IN ('crawled', 'discovered')), sum({failed}), sum({failed} AND reason IS 'login')
            FROM nodes NOT INDEXED WHERE source = ? AND reached = ? AND NOT pending AND kind != 'root' GROUP BY queue""",
        (generation.source, generation.id),
    )
    return {queue for queue, read, failures, logins in rows if failures - (logins if read else 0) - 1 <= read}
