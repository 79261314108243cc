"""Finding nodes, and what became of them, for `why`, `tree` and `external`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from asynccrawl.model import Reason, State, Value, document_id
from asynccrawl.store import bulk, families, graph
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import ELSEWHERE, ROOT, Edge
from asynccrawl.store.sources import STALE, StoredSource

_MOST_HOPS = 10


class NodeStatus(Value, frozen=True):
    key: str
    """What the source calls it: a website's path, or a custom node's id."""
    url: str | None
    kind: str
    depth: int
    state: State
    reason: Reason | None = None
    detail: str | None = None
    title: str | None = None
    document: str | None = None
    """The id of its published document."""
    stale: bool = False
    """It has a document that the last crawl could not confirm."""
    checked: float | None = None


def statuses(db: Connection, nodes: Iterable[int]) -> dict[int, NodeStatus]:
    rows = bulk.select(
        db,
        f"""nodes.id, key, nodes.url, kind, depth, state, reason, detail, title, documents.id, {STALE}, checked,
            (SELECT coalesce(url, key) FROM nodes WHERE id = duplicate_of)""",
        f"""FROM nodes CROSS JOIN sources ON sources.id = nodes.source LEFT JOIN documents ON node = nodes.id
            WHERE nodes.id {bulk.AMONG}""",
        bulk.listed(nodes),
    )
    found = {}
    for node, key, url, kind, depth, state, reason, detail, title, document, stale, checked, representative in rows:
        if representative is not None:
            document = None
            if state == State.CRAWLED:
                state, reason, detail = State.SKIPPED, Reason.DUPLICATE, f"a copy of {representative}"
                if representative == (url or key):
                    detail = families.why_unpublished(db, node)
        stale = bool(document and stale)
        found[node] = NodeStatus(
            key, url, kind, depth, State(state), reason and Reason(reason), detail, title, document, stale, checked
        )
    return found


def node_of_document(db: Connection, source: StoredSource, document: str) -> int | None:
    row = db.execute("SELECT node FROM changes WHERE document = ? AND source = ?", (document, source.name)).fetchone()
    if not row or row[0]:
        return row[0] if row else None
    keys = db.execute("SELECT id, key FROM nodes WHERE source = ?", (source.id,))  # a deletion does not name its node
    return next((node for node, key in keys if document_id(source.name, key) == document), None)


def node_at(db: Connection, source: StoredSource, urls: Iterable[str | None]) -> int | None:
    query = f"SELECT id FROM nodes NOT INDEXED WHERE source = ? AND url {bulk.AMONG} ORDER BY key = '' LIMIT 1"
    row = db.execute(query, (source.id, bulk.listed(urls))).fetchone()
    return row[0] if row else None


def urls_like(db: Connection, source: StoredSource, keys: Iterable[str], path: str) -> tuple[str, ...]:
    """Return a few URLs that have one of these keys, or this path and a query."""
    rows = db.execute(
        f"""SELECT url FROM nodes WHERE source = ?1 AND key {bulk.AMONG}
            UNION ALL SELECT url FROM nodes WHERE source = ?1 AND key > ?3 || '?' AND key < ?3 || '@' LIMIT 5""",
        (source.id, bulk.listed(keys), path),
    )
    return tuple(url for (url,) in rows)


def linking_to(db: Connection, node: int, seen: set[int | None]) -> Iterator[int]:
    """Links have no index, which would cost a crawl more than all its other writes: this scans them."""
    packed = graph.pack_ids([node])
    with closing(db.execute("SELECT node, targets FROM edges WHERE instr(targets, ?)", (packed,))) as rows:
        for parent, targets in rows:
            at = targets.find(packed)
            while at > 0 and at % len(packed):  # the bytes straddle two ids
                at = targets.find(packed, at + 1)
            if at >= 0 and parent not in seen:
                seen.add(parent)
                yield parent


def other_hosts(db: Connection, source: StoredSource) -> list[tuple[str, int, str]]:
    """Return each host that a website links to, with how many URLs are on it and one of them."""
    # Keys elsewhere begin with //host/. Where the start URL redirected from is no link, nor is what nothing leads to.
    return bulk.select(
        db,
        "host, urls, example",
        f"""FROM (SELECT substr(key, 3, instr(substr(key, 3), '/') - 1) AS host, count(*) AS urls, min(url) AS example
                 FROM nodes WHERE source = ?1 AND key >= '//' AND key < '/0' AND queue = '{ELSEWHERE}'
                   AND reason IS NOT 'redirect' AND reason IS NOT 'unlinked'
                   AND (NOT reached OR reached >= (SELECT completed FROM sources WHERE id = ?1))
                 GROUP BY host)""",
        source.id,
    )


def listed_by_root(db: Connection, source: int) -> dict[str, str]:
    """Return a list's URLs, by key."""
    edges = graph.edges_of(db, [root.id for root in graph.recall(db, source, [ROOT]).values()])
    targets = bulk.listed(target for _, _, targets in edges for target in targets)
    return dict(bulk.select(db, "key, url", f"FROM nodes WHERE id {bulk.AMONG}", targets))


def has_host(db: Connection, source: StoredSource, host: str) -> bool:
    query = "SELECT 1 FROM nodes WHERE source = ?1 AND key >= '//' || ?2 || '/' AND key < '//' || ?2 || '0'"
    return bool(db.execute(query, (source.id, host)).fetchone())


def urls_after(db: Connection, node: int, names: Sequence[str]) -> list[tuple[int, int, str, bytes | None]]:
    """Return the node, source and URL of the next few published documents, with their bodies, and discovered pages."""
    return db.execute(
        f"""SELECT nodes.id, nodes.source, coalesce(documents.url, nodes.url) AS address, body
            FROM nodes NOT INDEXED CROSS JOIN sources ON sources.id = nodes.source
            LEFT JOIN documents ON node = nodes.id
            WHERE nodes.id > ? AND (? OR name {bulk.AMONG}) AND address IS NOT NULL
              AND iif(node, duplicate_of IS NULL, state = 'discovered' AND NOT gone)
            ORDER BY nodes.id LIMIT 500""",
        (node, not names, bulk.listed(names)),
    ).fetchall()


def last_runs(db: Connection) -> dict[str, int]:
    """Return the id of each source's latest run, or 0, by its name."""
    query = "SELECT name, (SELECT coalesce(max(id), 0) FROM runs WHERE source = sources.id) FROM sources"
    return dict(db.execute(query))


def pages_met(db: Connection, source: int) -> Iterator[tuple[str, str]]:
    """Yield the key and URL of each page that is waiting, discovered or read."""
    query = """SELECT key, url FROM nodes NOT INDEXED WHERE source = ? AND kind NOT IN ('root', 'sitemap')
               AND (pending OR state IN ('discovered', 'crawled')) ORDER BY id"""
    with closing(db.execute(query, (source,))) as rows:
        yield from rows


def pages_lost(db: Connection, source: int, reasons: Iterable[Reason]) -> list[tuple[str, Reason, str]]:
    """Return the URL, reason and detail of each page that failed, or was skipped for one of these reasons."""
    rows = db.execute(
        f"""SELECT url, reason, coalesce(detail, '') FROM nodes NOT INDEXED
            WHERE source = ? AND kind NOT IN ('root', 'sitemap') AND (state = 'failed' OR reason {bulk.AMONG})""",
        (source, bulk.listed(reasons)),
    )
    return [(url, Reason(reason), detail) for url, reason, detail in rows]


def standing_for(db: Connection, node: int) -> int:
    """Return the node whose document is published for this one: its own, its redirect's or its original's."""
    for _ in range(_MOST_HOPS):
        if row := db.execute("SELECT coalesce(duplicate_of, node) FROM documents WHERE node = ?", (node,)).fetchone():
            return int(row[0])
        aliases = [targets[0] for _, edge, targets in graph.edges_of(db, [node]) if edge == Edge.ALIAS and targets]
        if not aliases:
            break
        node = aliases[0]
    return node
