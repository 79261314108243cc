"""A source's hierarchy, one level and one page at a time.

A website's goes by URL path, so that each branch is a glob to exclude. Any other source's goes by parent.
"""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion
from asynccrawl.inspection.addresses import covers
from asynccrawl.model import Value
from asynccrawl.sources.patterns import rule_for
from asynccrawl.sources.website.site import host_of, site_of
from asynccrawl.store import graph, levels, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.levels import OUTCOMES
from asynccrawl.store.lookups import NodeStatus, statuses
from asynccrawl.store.outcomes import ELSEWHERE, ROOT
from asynccrawl.store.sources import StoredSource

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
        hint = suggestion(outcome, OUTCOMES) or f"; it is one of {', '.join(OUTCOMES)}"
        raise UsageError(f"there is no outcome {outcome!r}{hint}")
    stored = sources.named(db, source)
    walk = _by_path if site_of(stored) else _by_parent
    rows = list(islice(walk(db, stored, branch, after, text.strip(), outcome or None), limit + 1))
    found = statuses(db, (row.node for row in rows[:limit] if row.node))
    entries = tuple(row.entry.replace(node=found.get(row.node or 0)) for row in rows[:limit])
    return Level(entries, rows[limit].place if len(rows) > limit else None)


def _by_path(
    db: Connection, source: StoredSource, branch: str, after: str | None, text: str, outcome: str | None
) -> Iterator[_Row]:
    """Hop along the index of keys from each entry to the next, so that a page costs little however wide the level."""
    prefix = branch or "/"
    keys = levels.KeyRanges(db, source.id, prefix, _beyond(prefix), text, outcome)
    start = max(after or "", _just_after(branch) if branch else prefix)
    while row := keys.first(start):
        node, key, queue = row
        inner = _branch_of(key, prefix)
        start = _beyond(inner) if inner else _just_after(key)
        if queue == ELSEWHERE and not covers(source, host_of(key)):
            continue
        if inner and (count := keys.count(key, start)) > 1:
            entry = Entry(_label(inner, branch), f"{rule_for(inner)}*", inner, count, None)
            yield _Row(inner, node if key == inner else None, entry)
        else:
            yield _Row(key, node, Entry(_label(key, branch), rule_for(key), None, 1, None))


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
    db: Connection, source: StoredSource, branch: str, after: str | None, text: str, outcome: str | None
) -> Iterator[_Row]:
    if not (top := graph.recall(db, source.id, [branch]).get(branch)):
        if branch == ROOT:
            return
        raise UsageError(f"{source.name} has no node {branch!r}")
    if after and not re.fullmatch("[0-9]{1,15}", after):
        raise UsageError(f"{after!r} is not a place in this level")
    is_filtered = bool(text or outcome)
    parent = None if is_filtered and branch == ROOT else top.id
    for node, key, name, children in levels.children(db, source.id, parent, int(after or 0), text, outcome):
        inner = key if children and not is_filtered else None
        yield _Row(str(node), node, Entry(name, rule_for(key), inner, children, None))
