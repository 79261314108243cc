"""Reading one level of a source's hierarchy: a range of a website's keys, or a node's children."""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

import msgspec

from asynccrawl.model import Reason, State
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import STALE

_COPY = """(state = 'crawled' AND EXISTS (
    SELECT 1 FROM documents INDEXED BY copies WHERE node = nodes.id AND duplicate_of IS NOT NULL))"""
OUTCOMES = {
    **{state.value: f"state = '{state}'" for state in State},
    **{reason.value: f"reason = '{reason}'" for reason in Reason},
    "crawled": f"state = 'crawled' AND NOT {_COPY}",
    "skipped": f"(state = 'skipped' OR {_COPY})",
    "duplicate": f"(reason = 'duplicate' OR {_COPY})",
    "stale": f"""checked AND (SELECT {STALE} FROM sources WHERE sources.id = nodes.source)
                 AND EXISTS (SELECT 1 FROM documents WHERE node = nodes.id AND duplicate_of IS NULL)""",
}
"""What a level can be filtered by, and its condition on a node."""

_NAME = "coalesce(nullif(json_extract(payload, '$.name'), ''), key)"
_MANY = 50_000


class KeyRanges:
    """The nodes of a website, with keys from `start` to `end`, that have some text in their keys and some outcome."""

    def __init__(self, db: Connection, source: int, start: str, end: str, text: str, outcome: str | None) -> None:
        self._db, condition = db, OUTCOMES.get(outcome or "")
        where = "source = :source AND key >= :start AND key < :end"
        given: dict[str, object] = {"source": source, "start": start, "end": end, "text": _folded(text)}
        if condition and db.execute(f"SELECT 1 FROM nodes WHERE {where} LIMIT 1 OFFSET {_MANY}", given).fetchone():
            # The index would visit so many rows at random that it pays to mark the matches in one pass over the table.
            query = f"SELECT json_group_array(id), max(id) FROM nodes NOT INDEXED WHERE {where} AND {condition}"
            matches, last = db.execute(query, given).fetchone()
            given["marks"] = marks = bytearray(last or 1)
            for node in msgspec.json.decode(matches):
                marks[node - 1] = 1
            condition = "substr(:marks, id, 1) = x'01'"
        self._where = " AND ".join(filter(None, (where, condition, text and _holds_text(db, "key"))))
        self._given = given

    def first(self, start: str) -> tuple[int, str, str] | None:
        """Return its id, key and queue."""
        query = f"SELECT id, key, queue FROM nodes WHERE {self._where} ORDER BY key LIMIT 1"
        return next(self._db.execute(query, self._given | {"start": start}), None)

    def count(self, start: str, end: str) -> int:
        query = f"SELECT count(*) FROM nodes WHERE {self._where}"
        return int(self._db.execute(query, self._given | {"start": start, "end": end}).fetchone()[0])


def children(
    db: Connection, source: int, parent: int | None, start: int, text: str, outcome: str | None
) -> Iterator[tuple[int, str, str, int]]:
    """Yield the id, key, name and number of children of a node's children, or with a filter of all that lies beneath.

    No parent means the whole source, and needs a filter.
    """
    if not (text or outcome):
        among = "INDEXED BY listed_by_parent WHERE parent = :top AND listed"
    elif parent is None:
        among = "NOT INDEXED WHERE source = :source AND key != ''"
    else:
        among = """WHERE id != :top AND id IN (WITH RECURSIVE beneath (id) AS (
            SELECT :top UNION SELECT nodes.id FROM beneath JOIN nodes ON parent = beneath.id AND listed
        ) SELECT id FROM beneath)"""
    among += " AND " + _holds_text(db, f"key || ' ' || {_NAME}") if text else ""
    among += f" AND {OUTCOMES[outcome]}" if outcome else ""
    return db.execute(
        f"""SELECT id, key, {_NAME}, (SELECT count(*) FROM nodes AS child WHERE child.parent = nodes.id AND listed)
            FROM nodes {among} AND id >= :start ORDER BY id""",
        {"source": source, "top": parent, "start": start, "text": _folded(text)},
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unquote(text)).casefold()


def _holds_text(db: Connection, name: str) -> str:
    """SQLite's `lower` knows only ASCII. It is much quicker, so it still does the names that are plain."""
    with suppress(sqlite3.OperationalError):  # it is defined, and in use
        db.create_function("folded", 1, _folded, deterministic=True)
    is_plain = f"NOT instr({name}, '%') AND length({name}) = length(CAST({name} AS BLOB))"
    return f"instr(iif({is_plain}, lower({name}), folded({name})), :text)"
