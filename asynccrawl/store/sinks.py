"""What the store remembers of a sink: its cursor, what it points at, and the documents that may have to go again."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from asynccrawl.model import Change, Value
from asynccrawl.store import bulk, changes
from asynccrawl.store.database import Connection

_MOST_REASONS = 5


class Model(Value, frozen=True):
    """An embedding model."""

    name: str
    dimensions: int


class SinkState(Value, frozen=True):
    """What the changes behind the cursor were sent to, and with what."""

    target: str = ""
    location: str | None = None
    """What could be told of the target without reaching it."""
    takes_restricted: bool = False
    model: Model | None = None
    resetting: bool = False
    checkpoint: str = ""
    """The sink's own, from one push to the next."""
    bookmarked: int = 0
    """`sent`, in the bookmark that the last whole push left in the sink."""
    was_filled: bool = False
    """The last whole push left documents in it."""


class Receipt(NamedTuple):
    """How a document was delivered. None is kept for a public one that went whole."""

    document: str
    restricted: bool
    unembedded: int
    due: bool
    rejected: str | None
    withheld: str | None
    """Why a sink that takes restricted documents cannot have this one."""
    permissions: str | None
    """The digest of those that the sink's copy has, if it is known to have a restricted one."""


class Outstanding(NamedTuple):
    withheld: int
    withheld_for: tuple[str, ...]
    unembedded: int
    rejected: list[tuple[str, str | None, str]]
    """Each document's id and URL, and the sink's reason."""


def consumer(sink: str) -> str:
    return f"sink:{sink}"


def state(db: Connection, sink: str) -> SinkState:
    row = db.execute("SELECT state FROM sinks WHERE name = ?", (sink,)).fetchone()
    return msgspec.json.decode(row[0], type=SinkState) if row else SinkState()


def save_state(db: Connection, sink: str, new: SinkState, *, rewind: bool = False) -> None:
    """Whatever was sent under another state becomes due again, and with `rewind` everything does."""
    old = state(db, sink)
    if new.target != old.target:
        db.execute("DELETE FROM receipts WHERE sink = ?", (sink,))
    if rewind or (new.target, new.model) != (old.target, old.model):
        new = new.replace(bookmarked=0)
        db.execute("DELETE FROM cursors WHERE consumer = ?", (consumer(sink),))
    if new.takes_restricted != old.takes_restricted:
        db.execute(
            "UPDATE receipts SET due = 1, since = coalesce(since, ?) WHERE sink = ? AND restricted",
            (time.time(), sink),
        )
    db.execute("REPLACE INTO sinks VALUES (?, ?)", (sink, msgspec.json.encode(new).decode()))


def acknowledge(db: Connection, sink: str, receipts: Sequence[Receipt], cursor: int | None) -> None:
    # The log keeps only a document's latest change, so one that is rejected after every edit keeps its first time here.
    due_since = dict(
        db.execute(
            f"""SELECT changes.document, coalesce(since, at) FROM changes
                LEFT JOIN receipts ON sink = ? AND receipts.document = changes.document
                WHERE changes.document {bulk.AMONG}""",
            (sink, bulk.listed(each.document for each in receipts if each.due)),
        )
    )
    db.execute(
        f"DELETE FROM receipts WHERE sink = ? AND document {bulk.AMONG}",
        (sink, bulk.listed(each.document for each in receipts)),
    )
    rows = [(sink, *each, due_since.get(each.document)) for each in receipts if any(each[1:])]
    bulk.execute(db, f"INSERT INTO receipts (sink, {', '.join(Receipt._fields)}, since) {{rows}}", rows)
    if cursor is not None:
        changes.save_cursor(db, consumer(sink), cursor)


def held_permissions(db: Connection, sink: str, documents: Iterable[str]) -> dict[str, str]:
    """Return `Receipt.permissions` for those of the documents that have them."""
    query = f"SELECT document, permissions FROM receipts WHERE sink = ? AND document {bulk.AMONG} AND permissions > ''"
    return dict(db.execute(query, (sink, bulk.listed(documents))))


def forget_permissions(db: Connection, sink: str, documents: Iterable[str]) -> None:
    query = f"UPDATE receipts SET permissions = NULL WHERE sink = ? AND document {bulk.AMONG}"
    db.execute(query, (sink, bulk.listed(documents)))


def backlog(db: Connection, sink: str, after: str, unembedded: bool, limit: int) -> list[tuple[Receipt, Change]]:
    """Return the next few documents behind the cursor that are due, withheld for a reason, or short of vectors."""
    rows = db.execute(
        f"""SELECT seq, {", ".join(Receipt._fields)} FROM receipts JOIN changes USING (document)
            WHERE sink = ? AND document > ? AND (due OR withheld IS NOT NULL OR (? AND unembedded)) AND seq <= ?
            ORDER BY document LIMIT ?""",
        (sink, after, unembedded, changes.cursor_of(db, consumer(sink)), limit),
    ).fetchall()
    return [(Receipt(*receipt), changes.after(db, seq - 1, 1)[0]) for seq, *receipt in rows]


def undelivered(db: Connection, sink: str, cursor: int) -> tuple[int, float | None]:
    """Return how many documents behind the cursor are due, and since when any document has been."""
    count, since = db.execute(
        """SELECT total(seq <= ?), min(coalesce(since, at)) FROM receipts JOIN changes USING (document)
           WHERE sink = ? AND due""",
        (cursor, sink),
    ).fetchone()
    return int(count), since


def outstanding(db: Connection, sink: str) -> Outstanding:
    withheld, unembedded = db.execute(
        """SELECT total(NOT due AND CASE WHEN ? THEN withheld IS NOT NULL ELSE restricted END), total(unembedded)
           FROM receipts WHERE sink = ?""",
        (state(db, sink).takes_restricted, sink),
    ).fetchone()
    reasons = db.execute(
        "SELECT withheld FROM receipts WHERE sink = ? AND withheld > '' GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?",
        (sink, _MOST_REASONS),
    )
    rejected = db.execute(
        """SELECT document, url, rejected FROM receipts JOIN changes USING (document)
           WHERE sink = ? AND rejected IS NOT NULL ORDER BY seq""",
        (sink,),
    )
    return Outstanding(int(withheld), tuple(reason for (reason,) in reasons), int(unembedded), rejected.fetchall())
