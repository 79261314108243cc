"""Storing, publishing and withdrawing documents. Whatever readers would see change goes in the change log."""

from collections.abc import Mapping, Sequence

from asynccrawl.compat import batched
from asynccrawl.model import Deletion, Document, Permissions, Reason
from asynccrawl.store import archive, bulk, changes, families, template
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import Generation, Transformed
from asynccrawl.store.records import Record, much_the_same, repack, unpack, unpack_whole
from asynccrawl.store.tally import Tally

PUBLISHED = "FROM documents INDEXED BY documents_by_text WHERE source = ? AND duplicate_of IS NULL"


def save(db: Connection, generation: Generation, records: Mapping[int, Record], tally: Tally) -> list[int]:
    """Store these nodes' documents. Return the nodes whose documents readers now see added or updated."""
    stored = {
        node: (bytes.fromhex(digest), canonical, duplicate_of, since)
        for node, digest, canonical, duplicate_of, since in bulk.select(
            db,
            "node, hex(digest), canonical, duplicate_of, since",
            f"FROM documents WHERE node {bulk.AMONG}",
            bulk.listed(records),
        )
    }
    representatives = _representatives(
        db, generation, [record.fingerprint for node, record in records.items() if node not in stored]
    )
    unproven = families.unproven(db, records.keys() - stored.keys())
    rows, published = [], []
    for node, record in records.items():
        # A stored document keeps its standing until the run ends, when all the copies are known.
        digest, canonical, duplicate_of, since = stored.get(node, (None, None, None, generation.run))
        if digest is None and record.fingerprint:
            duplicate_of = representatives.get(record.fingerprint) or _canonical_copy(db, generation, node, record)
            if node not in unproven:
                representatives.setdefault(record.fingerprint, duplicate_of or node)
        if node in unproven and not duplicate_of:
            duplicate_of = node
            tally.unjudged += 1
        changed = digest != record.digest
        if duplicate_of:
            tally.counts["skipped"] += 1
        elif changed:
            tally.counts["updated" if digest else "added"] += 1
            published.append(node)
        else:
            tally.counts["unchanged"] += 1
        if changed or canonical != record.canonical:
            facts = record.id, record.url, record.title, record.mime_type, record.digest, record.fingerprint
            rows.append(
                (node, generation.source, *facts, record.size, record.canonical, duplicate_of, since, record.body)
            )
    bulk.execute(db, "REPLACE INTO documents {rows}", rows)
    changes.log(db, generation.name, [(records[node].id, records[node].url, node) for node in published])
    return published


def narrowed(db: Connection, readers: Mapping[int, Permissions]) -> dict[int, Record]:
    """Return these nodes' stored documents with other permissions, for `save`."""
    if not readers:
        return {}
    nodes = (bulk.listed(readers),)
    db.execute(f"UPDATE transformed SET readers = NULL WHERE node {bulk.AMONG}", nodes)
    rows = db.execute(f"SELECT node, canonical, body FROM documents WHERE node {bulk.AMONG}", nodes)
    return {
        node: repack(unpack(body).replace(permissions=readers[node]), canonical, template.outline_of(db, node))
        for node, canonical, body in rows
    }


def narrow(db: Connection, generation: Generation, readers: Mapping[int, Permissions], tally: Tally) -> list[int]:
    """Give stored documents other permissions. Return the nodes whose documents readers see updated."""
    updated = save(db, generation, narrowed(db, readers), Tally())  # only the updates count
    tally.counts["updated"] += len(updated)
    return updated


def unconfirmed(db: Connection, source: int, after: int) -> dict[int, Permissions]:
    """Return the permissions of the next few documents that have not been read with the source's present settings."""
    rows = db.execute(
        """SELECT node, body FROM documents NOT INDEXED CROSS JOIN nodes ON nodes.id = node
           WHERE node > ? AND documents.source = ? AND NOT (visited AND state = 'crawled') ORDER BY node LIMIT 200""",
        (after, source),
    )
    return {node: unpack(body).permissions for node, body in rows}


def count_published(db: Connection, source: int) -> int:
    return int(db.execute(f"SELECT count(*) {PUBLISHED}", (source,)).fetchone()[0])


def count_untransformed(db: Connection, source: int, transforms: str) -> int:
    """Count the published documents that have not been through these transforms."""
    query = """SELECT count(*) FROM documents INDEXED BY documents_by_text LEFT JOIN transformed USING (node)
               WHERE source = ? AND duplicate_of IS NULL AND transforms IS NOT ?"""
    return int(db.execute(query, (source, transforms)).fetchone()[0])


def count_unchanged(db: Connection, nodes: Sequence[int], tally: Tally) -> None:
    (published,) = db.execute(
        f"""SELECT count(*) FROM documents JOIN nodes ON nodes.id = node
            WHERE node {bulk.AMONG} AND duplicate_of IS NULL AND NOT gone""",
        (bulk.listed(nodes),),
    ).fetchone()
    tally.counts.update(unchanged=published, skipped=len(nodes) - published)


def published_among(db: Connection, reasons: Mapping[int, Reason]) -> dict[int, Deletion]:
    """Describe the deletions that readers would see if these nodes' documents went."""
    rows = bulk.select(
        db, "node, id, url", f"FROM documents WHERE node {bulk.AMONG} AND duplicate_of IS NULL", bulk.listed(reasons)
    )
    return {node: Deletion(document, url, reasons[node]) for node, document, url in rows}


def delete(db: Connection, source: str, reasons: Mapping[int, Reason], tally: Tally) -> None:
    deletions = list(published_among(db, reasons).values())
    changes.log(db, source, [(each.id, each.url, None) for each in deletions])
    db.execute(f"DELETE FROM documents WHERE node {bulk.AMONG}", (bulk.listed(reasons),))
    archive.delete(db, reasons)
    template.forget(db, reasons)
    db.execute(f"DELETE FROM comparisons WHERE node {bulk.AMONG}", (bulk.listed(reasons),))
    # A dropped document's digests spare the transform that dropped it.
    forgotten = bulk.listed(node for node, reason in reasons.items() if reason is not Reason.DROPPED)
    db.execute(f"DELETE FROM transformed WHERE node {bulk.AMONG}", (forgotten,))
    tally.counts["deleted"] += len(deletions)
    tally.deletions += deletions


def load(db: Connection, node: int) -> Document | None:
    row = db.execute(
        "SELECT body, depth FROM documents JOIN nodes ON nodes.id = node WHERE node = ?", (node,)
    ).fetchone()
    return unpack(*row) if row else None


def load_whole(db: Connection, node: int) -> Document | None:
    """As its page has it, with the site's template."""
    pages = template.pages(db, [node])
    return unpack_whole(pages[0].body, pages[0].outline) if pages else load(db, node)


def bodies(db: Connection, nodes: Sequence[int]) -> list[tuple[bytes, int]]:
    """Return what `unpack` takes."""
    query = f"SELECT body, depth FROM documents JOIN nodes ON nodes.id = node WHERE node {bulk.AMONG}"
    return db.execute(query, (bulk.listed(nodes),)).fetchall()


def transformed(db: Connection, node: int) -> Transformed | None:
    row = db.execute("SELECT * FROM transformed WHERE node = ?", (node,)).fetchone()
    return Transformed(*row[1:]) if row else None


def after(db: Connection, node: int, source: str | None = None) -> list[tuple[int, Document]]:
    """Return the next few published documents, with their nodes; none only at the end."""
    rows = db.execute(
        """SELECT node, body, depth FROM documents NOT INDEXED CROSS JOIN nodes ON nodes.id = node
           WHERE node > ?1 AND duplicate_of IS NULL
             AND (?2 IS NULL OR documents.source = (SELECT id FROM sources WHERE name = ?2))
           ORDER BY node LIMIT 50""",
        (node, source),
    )
    return [(node, unpack(body, depth)) for node, body, depth in rows]


def _representatives(db: Connection, generation: Generation, fingerprints: list[bytes | None]) -> dict[bytes, int]:
    representatives = {}
    for some in batched(fingerprints, 128):
        rows = db.execute(
            f"""SELECT fingerprint, node FROM documents
                WHERE source = ? AND fingerprint IN ({",".join("?" * 128)}) AND duplicate_of IS NULL""",
            (generation.source, *some, *[None] * (128 - len(some))),
        )
        representatives.update(dict(rows))
    return representatives


def _canonical_copy(db: Connection, generation: Generation, node: int, record: Record) -> int | None:
    if record.canonical is None:
        return None
    row = db.execute(
        "SELECT node FROM nodes JOIN documents ON node = nodes.id WHERE nodes.source = ? AND key = ?"
        " AND duplicate_of IS NULL",
        (generation.source, record.canonical),
    ).fetchone()
    return int(row[0]) if row and resembles(db, node, row[0], record) else None


def resembles(db: Connection, node: int, canonical: int, unsaved: Record | None = None) -> bool:
    """Whether a page has much the same text as its canonical. The answer is kept until either changes."""
    query = "SELECT fingerprint, size FROM documents WHERE node = ?"
    ours, size = (unsaved.fingerprint, unsaved.size) if unsaved else db.execute(query, (node,)).fetchone()
    theirs, their_size = db.execute(query, (canonical,)).fetchone()
    if not (ours and theirs) or min(size, their_size) < 0.7 * max(size, their_size):
        return False
    known = db.execute("SELECT alike FROM comparisons WHERE node = ? AND fingerprints = ?", (node, ours + theirs))
    if row := known.fetchone():
        return bool(row[0])
    page = unpack_whole(unsaved.body, unsaved.outline) if unsaved else load_whole(db, node)
    are_alike = bool(page and (original := load_whole(db, canonical)) and much_the_same(page, original))
    db.execute("REPLACE INTO comparisons VALUES (?, ?, ?)", (node, ours + theirs, are_alike))
    return are_alike
