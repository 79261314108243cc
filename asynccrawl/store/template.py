"""Each website's template, and the outlines of its pages, which it is learned from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import astuple

from asynccrawl.extraction.template.outline import Outline, checksum_in, unpack_doubts
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import IS_CLOSED, NodeRow, Outcome


class Entry(NamedTuple):
    """A block that most pages of a section share."""

    section: str
    mark: int
    keeper: str
    """The key of the page that keeps it. Empty if none does."""
    text: str
    """Empty if it is in every page's body, and so never dropped."""
    pages: int
    """How many published pages it is dropped from."""
    overruled: bool
    settled: bool
    """It was learned from a whole crawl."""


class Dropped(NamedTuple):
    text: str
    pages: int
    kept_on: str | None
    """A URL."""
    overruled: bool


class StoredPage(NamedTuple):
    node: int
    key: str
    body: bytes
    canonical: str | None
    outline: Outline


def load(db: Connection, source: int) -> list[Entry]:
    query = f"SELECT {', '.join(Entry._fields)} FROM template WHERE source = ?"
    return [Entry(*row) for row in db.execute(query, (source,))]


def save(db: Connection, source: int, entries: Iterable[Entry]) -> None:
    db.execute("DELETE FROM template WHERE source = ?", (source,))
    bulk.execute(db, "INSERT INTO template {rows}", [(source, *each) for each in entries])


def dropped(db: Connection, source: int) -> list[Dropped]:
    """What is left out of a source's pages, or would be but for its `keep_text`, the most frequent first."""
    rows = db.execute(
        """SELECT text, pages, url, overruled FROM template
             LEFT JOIN nodes ON nodes.source = ?1 AND key = keeper AND keeper != ''
           WHERE template.source = ?1 AND text != '' GROUP BY mark ORDER BY pages DESC, text""",
        (source,),
    )
    return [Dropped(text, pages, url, bool(overruled)) for text, pages, url, overruled in rows]


def save_outlines(db: Connection, outcomes: Sequence[tuple[NodeRow, Outcome]]) -> None:
    records = [(node, each.record) for node, each in outcomes if each.record]
    replace_outlines(db, {node.id: record.outline for node, record in records if record.outline})
    forget(db, [node.id for node, record in records if node.mime_type and not record.outline])


def outline_of(db: Connection, node: int) -> Outline | None:
    row = db.execute(f"SELECT {', '.join(Outline.__struct_fields__)} FROM outlines WHERE node = ?", (node,)).fetchone()
    return Outline(*row) if row else None


def replace_outlines(db: Connection, outlines: dict[int, Outline]) -> None:
    bulk.execute(db, "REPLACE INTO outlines {rows}", [(node, *astuple(each)) for node, each in outlines.items()])


def forget(db: Connection, nodes: Collection[int]) -> None:
    """Also drops the template's text that may have come from these nodes, since it may be why they were deleted."""
    if nodes:
        keepers = f"""SELECT source, key FROM nodes WHERE id {bulk.AMONG} UNION
            SELECT source, '' FROM nodes CROSS JOIN outlines ON node = id WHERE id {bulk.AMONG} AND dropped != x''"""
        db.execute(f"UPDATE template SET text = '' WHERE (source, keeper) IN ({keepers})", [bulk.listed(nodes)] * 2)
        db.execute(f"DELETE FROM outlines WHERE node {bulk.AMONG}", (bulk.listed(nodes),))


def ballots(db: Connection, source: int) -> Iterator[tuple[str, bytes, bytes]]:
    """Yield the key, marks and doubts of each published page, in the order of the keys."""
    return db.execute(
        """SELECT key, marks, doubts FROM nodes CROSS JOIN outlines ON node = nodes.id
           WHERE source = ? AND NOT EXISTS (SELECT 1 FROM documents INDEXED BY copies
                                            WHERE documents.node = nodes.id AND duplicate_of IS NOT NULL)
           ORDER BY key""",
        (source,),
    )


def outlines(db: Connection, source: int, prefix: str) -> Iterator[tuple[int, str, int, bool, Outline]]:
    """Yield the id, key and depth of the pages under a prefix, whether each is published, and its outline.

    One that has been closed to the others' readers counts as unpublished.
    """
    rows = db.execute(
        f"""SELECT nodes.id, key, depth, duplicate_of IS NULL AND NOT ({IS_CLOSED}),
                  marks, traits, x'', shared, frame, dropped
           FROM nodes CROSS JOIN outlines ON outlines.node = nodes.id CROSS JOIN documents ON documents.node = nodes.id
           WHERE nodes.source = ?1 AND key >= ?2 AND key < ?2 || char(0x10FFFF) ORDER BY key""",
        (source, prefix),
    )
    return ((node, key, depth, is_published, Outline(*rest)) for node, key, depth, is_published, *rest in rows)


def trimmed(db: Connection, source: int) -> list[str]:
    """The keys of the pages that have lost something."""
    rest = "FROM outlines INDEXED BY trimmed CROSS JOIN nodes ON id = node WHERE dropped != x'' AND source = ?"
    return [key for (key,) in bulk.select(db, "key", rest, source)]


def pages(db: Connection, nodes: Iterable[int]) -> list[StoredPage]:
    rows = db.execute(
        f"""SELECT node, key, body, canonical, {", ".join(Outline.__struct_fields__)}
            FROM outlines JOIN documents USING (node) JOIN nodes ON nodes.id = node WHERE node {bulk.AMONG}""",
        (bulk.listed(nodes),),
    )
    return [StoredPage(node, key, body, canonical, Outline(*rest)) for node, key, body, canonical, *rest in rows]


def left_out(db: Connection, node: int) -> list[int]:
    """The checksums of the lines that extraction left out of a page."""
    row = db.execute("SELECT doubts FROM outlines WHERE node = ? AND doubts != x''", (node,)).fetchone()
    return [checksum_in(mark) for mark in unpack_doubts(row[0])[0]] if row else []


def changed_by(db: Connection, run: int, nodes: Iterable[int]) -> set[int]:
    """Those of the nodes whose documents a run has already added or updated."""
    rows = db.execute(
        f"""SELECT documents.node FROM documents JOIN changes ON document = id
            WHERE documents.node {bulk.AMONG} AND at >= (SELECT started FROM runs WHERE runs.id = ?)""",
        (bulk.listed(nodes), run),
    )
    return {node for (node,) in rows}
