"""A source's hierarchy, one level and one page at a time.

A website's goes by URL path, so that each branch is a glob to exclude. Any other source's goes by parent.
"""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote, unquote

import msgspec

from asynccrawl.engine.curation import site_of
from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import covers
from asynccrawl.inspection.outcomes import NodeStatus, outcomes
from asynccrawl.model import Reason, State, Value
from asynccrawl.sources.website.site import host_of
from asynccrawl.store import sources
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import ROOT
from asynccrawl.store.sources import STALE, StoredSource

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
_NEXT_PART = re.compile(r"[^/?]*[/?]")


class Entry(Value, frozen=True):
    name: str
    pattern: str
    """What excludes it, with all beneath it."""
    branch: str | None
    """What `level` takes to open it; None for a leaf."""
    count: int
    """The URLs in a website's branch that pass the filter, or the children of any other source's node."""
    node: NodeStatus | None
    """None for a folder of a website that is not itself a page."""


class Level(Value, frozen=True):
    entries: tuple[Entry, ...]
    next: str | None
    """The `after` of the next page, if there is one."""


class _Row(Value, frozen=True):
    """An entry whose node is yet to be looked up."""

    place: str
    node: int | None
    entry: Entry


def level(
    db: Connection,
    source: str,
    branch: str = "",
    *,
    after: str | None = None,
    limit: int = 100,
    text: str = "",
    outcome: str | None = None,
) -> Level:
    """List a branch's entries. `text` is sought in a website's paths, or in other nodes' names and ids.

    A filter keeps the branches of a website that hold a match. Of any other source, it lists the matches themselves.
    """
    if outcome and outcome not in OUTCOMES:
        raise UsageError(f"an outcome is one of {', '.join(OUTCOMES)}, not {outcome!r}")
    stored = sources.named(db, source)
    walk = _by_path if site_of(stored) else _by_parent
    rows = list(islice(walk(db, stored, branch, after, text.strip(), OUTCOMES.get(outcome or "")), limit + 1))
    found = outcomes(db, (row.node for row in rows[:limit] if row.node))
    entries = tuple(row.entry.replace(node=found.get(row.node or 0)) for row in rows[:limit])
    return Level(entries, rows[limit].place if len(rows) > limit else None)


def _by_path(
    db: Connection, source: StoredSource, branch: str, after: str | None, text: str, condition: str | None
) -> Iterator[_Row]:
    """Hop along the index of keys from each entry to the next, so that a page costs little however wide the level."""
    prefix = branch or "/"
    where, wanted = _filter(db, source, prefix, text, condition)
    start = max(after or "", _just_after(branch) if branch else prefix)
    first = f"SELECT id, key, queue FROM nodes WHERE {where} ORDER BY key LIMIT 1"
    while row := db.execute(first, wanted | {"start": start, "end": _beyond(prefix)}).fetchone():
        node, key, queue = row
        inner = _branch_of(key, prefix)
        start = _beyond(inner) if inner else _just_after(key)
        if queue == "elsewhere" and not covers(source, host_of(key)):
            continue
        count = 1
        if inner:
            query = f"SELECT count(*) FROM nodes WHERE {where}"
            (count,) = db.execute(query, wanted | {"start": key, "end": start}).fetchone()
        if inner and count > 1:
            entry = Entry(_label(inner, branch), f"{inner}*", inner, count, None)
            yield _Row(inner, node if key == inner else None, entry)
        else:
            yield _Row(key, node, Entry(_label(key, branch), key, None, 1, None))


def _filter(
    db: Connection, source: StoredSource, prefix: str, text: str, condition: str | None
) -> tuple[str, dict[str, object]]:
    """Return the condition on the keys from `:start` to `:end`, and its other parameters."""
    where = "source = :source AND key >= :start AND key < :end"
    wanted: dict[str, object] = {"source": source.id, "start": prefix, "end": _beyond(prefix)}
    if condition and db.execute(f"SELECT 1 FROM nodes WHERE {where} LIMIT 1 OFFSET {_MANY}", wanted).fetchone():
        # The index would visit so many rows at random that it pays to mark the matches in one pass over the table.
        query = f"SELECT json_group_array(id), max(id) FROM nodes NOT INDEXED WHERE {where} AND {condition}"
        matches, last = db.execute(query, wanted).fetchone()
        wanted["marks"] = marks = bytearray(last or 1)
        for node in msgspec.json.decode(matches):
            marks[node - 1] = 1
        condition = "substr(:marks, id, 1) = x'01'"
    if condition:
        where += f" AND {condition}"
    if text:
        where += " AND instr(lower(key), lower(:text))"
        wanted["text"] = quote(text, "/?=&%#:+,;@!$'()*[]")
    return where, wanted


def _branch_of(key: str, prefix: str) -> str | None:
    """Return the branch directly under `prefix` that holds a key: a subdomain, a folder, or a page's queries."""
    if prefix == "/" and (host := host_of(key)):
        return f"//{host}/"
    if prefix.endswith("?") or key.startswith("/./"):  # no glob could name the second without naming more
        return None
    part = _NEXT_PART.match(key, len(prefix))
    return key[: part.end()] if part else None


def _label(key: str, branch: str) -> str:
    return unquote(key.removeprefix(branch))


def _just_after(key: str) -> str:
    return key + "\x01"


def _beyond(prefix: str) -> str:
    """The first string after all that begin with `prefix`."""
    return prefix[:-1] + chr(ord(prefix[-1]) + 1)


def _by_parent(
    db: Connection, source: StoredSource, branch: str, after: str | None, text: str, condition: str | None
) -> Iterator[_Row]:
    row = db.execute("SELECT id FROM nodes WHERE source = ? AND key = ?", (source.id, branch)).fetchone()
    if not row:
        if branch == ROOT:
            return
        raise UsageError(f"{source.name} has no node {branch!r}")
    if after and not re.fullmatch("[0-9]{1,15}", after):
        raise UsageError(f"{after!r} is not a place in this level")
    if not (text or condition):
        among = "INDEXED BY listed_by_parent WHERE parent = :top AND listed"
    elif branch == ROOT:
        among = "NOT INDEXED WHERE source = :source AND key != ''"
    else:
        among = """WHERE id != :top AND id IN (WITH RECURSIVE beneath (id) AS (
            SELECT :top UNION SELECT nodes.id FROM beneath JOIN nodes ON parent = beneath.id AND listed
        ) SELECT id FROM beneath)"""
    among += f" AND instr(lower(key || ' ' || {_NAME}), lower(:text))" * bool(text)
    among += f" AND {condition}" * bool(condition)
    rows = db.execute(
        f"""SELECT id, key, {_NAME}, (SELECT count(*) FROM nodes AS child WHERE child.parent = nodes.id AND listed)
            FROM nodes {among} AND id >= :start ORDER BY id""",
        {"source": source.id, "top": row[0], "start": int(after or 0), "text": text},
    )
    for node, key, name, children in rows:
        opens = children and not (text or condition)
        yield _Row(str(node), node, Entry(name, key, key if opens else None, children, None))
