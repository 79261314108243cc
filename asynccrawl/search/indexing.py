"""Following the change log. The cursor commits together with the rows that it stands for."""

import asyncio
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from asynccrawl.extraction.settings import JSON_LD
from asynccrawl.model import Document, Paragraph
from asynccrawl.search import sidecar
from asynccrawl.search.results import heading_path
from asynccrawl.search.scope import facet_lines, facets
from asynccrawl.search.sidecar import POSITION_BITS, Sidecar
from asynccrawl.search.words import fold
from asynccrawl.store import bulk, changes, history
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.history import Position

_LONGEST_TITLE = 500  # it is repeated for every paragraph
_BATCH = 2_000  # changes
_WORTH_REBUILDING = 1_000  # documents
_encode = msgspec.json.Encoder().encode

Rows = list[tuple[Any, ...]]


class _Batch(NamedTuple):
    """Changes as the rows that they become."""

    before: Position
    after: Position
    restart: list[str] | None
    """If the index must start again, the database's sources."""
    latest: int
    """The cursor at the end of the log."""
    changed: list[str]
    documents: Rows
    details: Rows
    paragraphs: Rows
    words: Rows


async def catch_up(store: Store, index: Sidecar) -> None:
    """Index all that was committed before this call. A crawl under way cannot keep it from returning."""
    position = await index.read(sidecar.position)
    # Taking a document out costs more than putting one in, so when most are to go it is quicker to start again.
    outdated = await store.read(history.superseded, position.cursor) if position.cursor else 0
    rebuild = outdated >= _WORTH_REBUILDING and 2 * outdated > await index.read(_document_count)
    batch = await store.read(_next_batch, position, rebuild)
    goal, applied = batch.latest, 0
    while batch.restart is not None or batch.changed:
        # The next rows are made while SQLite, which needs no GIL, indexes these.
        is_applied, following = await asyncio.gather(
            index.write(_apply, batch), store.read(_next_batch, batch.after, False)
        )
        if is_applied:
            applied += len(batch.changed)
            if batch.after.cursor >= goal:
                break
        batch = following if is_applied else await store.read(_next_batch, await index.read(sidecar.position), False)
    if applied:
        await index.write(_compact, applied)
        await index.shrink()


def embedded_text(title: str, paragraph: Paragraph) -> str:
    """A paragraph often names its subject only in its headings."""
    path = heading_path(title[:_LONGEST_TITLE], paragraph.headings)
    return f"{' > '.join(path)}\n{paragraph.text}".strip()


def text_key(title: str, paragraph: Paragraph) -> bytes | None:
    text = embedded_text(title, paragraph)
    return sha256(text.encode(errors="replace")).digest()[:16] if text else None


def _next_batch(db: Connection, before: Position, restart: bool) -> _Batch:
    restart |= not history.includes(db, before)
    after = Position() if restart else before
    if found := changes.after(db, after.cursor, _BATCH):
        after = history.position(db, found[-1].cursor)
    sources = changes.logged_sources(db) if restart else None
    batch = _Batch(before, after, sources, changes.latest(db), [each.id for each in found], [], [], [], [])
    for each in found:
        if each.document:
            _add_rows(batch, each.cursor, each.document)
    return batch


def _add_rows(batch: _Batch, seq: int, document: Document) -> None:
    """The change's number serves as the document's, since it is above all that are in use."""
    permissions = _encode(document.permissions) if document.permissions.restricted else None
    language = document.language and document.language.lower()
    batch.documents.append((seq, document.id, seq, document.source, language, document.mime_type, permissions))
    pairs = list(facets(document.metadata))
    batch.details.append((seq, facet_lines(pairs), _encode(document.replace(paragraphs=()))))
    title, metadata = (
        fold(document.title[:_LONGEST_TITLE]),
        fold(" ".join(value for key, value in pairs if not key.startswith(JSON_LD))),
    )
    # A document with no text is still found by its title.
    for row, each in enumerate(document.paragraphs or [Paragraph("", "")], seq << POSITION_BITS):
        batch.paragraphs.append((row, text_key(document.title, each), _encode(each)))
        batch.words.append((row, title, fold("\n".join((*each.headings, each.sheet or ""))), fold(each.text), metadata))
        metadata = ""  # it describes the document, so it finds only the opening paragraph


def _apply(db: Connection, batch: _Batch) -> bool:
    if sidecar.position(db) != batch.before:
        return False  # another process got there first
    if batch.restart is not None:
        # The texts of other sources must not go to an endpoint that was chosen for these.
        forget = f"UPDATE state SET model = NULL WHERE NOT EXISTS (SELECT 1 FROM documents WHERE source {bulk.AMONG})"
        db.execute(forget, (bulk.listed(batch.restart),))
        _clear(db)
    _delete(db, batch.changed)
    bulk.execute(db, "INSERT INTO documents {rows}", batch.documents)
    bulk.execute(db, "INSERT INTO details {rows}", batch.details)
    bulk.execute(db, "INSERT INTO paragraphs {rows}", batch.paragraphs)
    # FTS5 writes a segment for each statement, and later has to merge them all, so it gets the rows in one.
    db.execute("CREATE TEMP TABLE IF NOT EXISTS new_words (id INTEGER PRIMARY KEY, title, headings, text, metadata)")
    bulk.execute(db, "INSERT INTO new_words {rows}", batch.words)
    db.execute("INSERT INTO words (rowid, title, headings, text, metadata) SELECT * FROM new_words")
    db.execute("DELETE FROM new_words")
    db.execute("UPDATE state SET cursor = ?, mark = ?, revision = revision + 1", batch.after)
    return True


def _clear(db: Connection) -> None:
    for table in ("documents", "details", "paragraphs"):
        db.execute(f"DELETE FROM {table}")
    (definition,) = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'words'").fetchone()
    db.execute("DROP TABLE words")  # deleting its rows would tokenize each again
    db.execute(definition)
    db.execute("INSERT INTO words (words, rank) VALUES ('automerge', 16), ('crisismerge', 32)")


def _delete(db: Connection, documents: list[str]) -> None:
    ids = bulk.listed(documents)
    numbers = f"SELECT number FROM documents WHERE id {bulk.AMONG}"
    paragraphs = f"""SELECT id FROM ({numbers}) CROSS JOIN paragraphs
                     ON id >= number << {POSITION_BITS} AND id < (number + 1) << {POSITION_BITS}"""
    for table, rows in {
        "words": paragraphs,
        "paragraphs": paragraphs,
        "details": numbers,
        "documents": numbers,
    }.items():
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({rows})", (ids,))


def _compact(db: Connection, applied: int) -> None:
    """Queries are quicker over one segment. Merging rewrites them all, so it is done only after as much other work."""
    if 4 * applied >= _document_count(db):
        db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _document_count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM documents").fetchone()[0])
