"""The PostgreSQL sink at work. A batch is one transaction, so a reader never sees half a document."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar
from uuid import uuid4

import msgspec
import psycopg

from asynccrawl.compat import batched
from asynccrawl.model import DOCUMENT_ID, Document, digest
from asynccrawl.sinks import blocking
from asynccrawl.sinks.postgres_session import Session, is_passing
from asynccrawl.sinks.protocol import Batch, Bookmark, Connection, SinkError, SourceNames
from asynccrawl.sinks.rows import rows_of
from asynccrawl.store.sinks import Model

T = TypeVar("T")

_COLUMNS = {
    "document": "text",
    "paragraph": "text",
    "position": "integer",
    "source": "text",
    "url": "text",
    "title": "text",
    "headings": "text[]",
    "text": "text",
    "anchor": "text",
    "page": "integer",
    "sheet": "text",
    "start": "double precision",
    "mime_type": "text",
    "language": "text",
    "metadata": "jsonb",
    "restricted": "boolean",
    "permissions": "jsonb",
}
_ROWS_A_STATEMENT = 1000
# Classes of SQLSTATE. A row's own fault: bad data, a constraint, a size limit, or a trigger that raised.
_ABOUT_ONE_DOCUMENT = ("22", "23", "54", "P0")
# Others may keep rows in the table, even under our documents' ids. Ours always have permissions, in this form.
_OURS = "permissions::jsonb ?& '{public,sets}'"
# PostgreSQL has no NUL in text. Escaped backslashes are matched too, so that one is never taken for an escape's start.
_NUL = re.compile(rb"(\\\\)|\\u0000")


@asynccontextmanager
async def open_table(url: str, schema: str | None, name: str, timeout: float) -> AsyncIterator[Connection]:
    server = re.split("[/?#]", url.partition("//")[2])[0].rpartition("@")[2]
    async with blocking.opened(db := Session(url, timeout)) as thread:
        try:
            table = _Table(db, thread, server, ".".join(_quoted(part) for part in (schema, name) if part))
            await table.open()
            yield table
        except BaseException:
            db.abort()  # a cancelled push does not wait for its statement
            raise


class _Table(Connection):
    def __init__(self, db: Session, thread: blocking.Thread, server: str, name: str) -> None:
        self._db = db
        self._thread = thread
        self._server = server
        self._name = name
        self._columns = dict(_COLUMNS)

    async def open(self) -> None:
        await self._transact(self._create)

    async def prepare(self, model: Model | None, sources: SourceNames, checkpoint: str) -> str:
        if model:
            self._columns["embedding"] = kind = f"vector({model.dimensions:d})"
            label = f"{kind} from {model.name},"
            if not self._embedding.startswith(label):
                ours = await sources()
                await self._transact(lambda: self._fit(kind, label, ours))
        return ""

    async def send(self, batch: Batch) -> Mapping[str, str]:
        return await self._transact(lambda: self._apply(batch, [*batch.deleted, *batch.documents]))

    async def written(self, sources: Sequence[str]) -> Sequence[str]:
        query = f"SELECT DISTINCT document FROM {self._name} WHERE source = ANY($1) AND {_OURS}"
        rows = await self._transact(lambda: self._db.query(query, list(sources)))
        return [document for (document,) in rows if DOCUMENT_ID.fullmatch(document)]

    async def holds_any(self, sources: Sequence[str]) -> bool:
        query = f"SELECT 1 FROM {self._name} WHERE source = ANY($1) AND {_OURS} LIMIT 1"
        return bool(await self._transact(lambda: self._db.query(query, list(sources))))

    async def bookmark(self, database: str) -> Bookmark:
        return (await self._transact(self._bookmarks) or {}).get(database, Bookmark())

    async def save_bookmark(self, database: str, place: Bookmark) -> None:
        def write() -> None:
            if (found := self._bookmarks()) is None:
                return
            self._db.query("SAVEPOINT bookmark")
            try:  # it must not wait for a vacuum or a new index, and only the table's owner may comment
                self._db.query(f"LOCK {self._name} IN SHARE UPDATE EXCLUSIVE MODE NOWAIT")
                self._comment("paragraph", msgspec.json.encode(found | {database: place}).decode())
            except (psycopg.errors.LockNotAvailable, psycopg.errors.InsufficientPrivilege):
                self._db.query("ROLLBACK TO bookmark")

        await self._transact(write)

    def _bookmarks(self) -> dict[str, Bookmark] | None:
        """None if the comment is the user's."""
        try:
            return msgspec.json.decode(self._stamps()["paragraph"] or "{}", type=dict[str, Bookmark])
        except msgspec.DecodeError:
            return None

    async def _transact(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._db.transaction():
                # Wait for the last transaction of a killed push, which the server may still be running.
                self._db.query("SELECT pg_advisory_xact_lock(hashtext($1))", f"asynccrawl {self._name}")
                return work()

        return await self._thread.run(locked)

    def _create(self) -> None:
        if not self._db.value("SELECT to_regclass($1)", self._name):
            self._db.query(f"CREATE TABLE {self._name} ({self._definitions}, PRIMARY KEY (document, paragraph))")
            self._stamp("document", "asynccrawl")
        self._identify()

    def _identify(self) -> None:
        stamps = self._stamps()
        if missing := [name for name in _COLUMNS if name not in stamps]:
            raise SinkError(f"the table {self._name} is not one of ours: it has no column {missing[0]}")
        place = self._db.value("SELECT current_database() || ' ' || to_regclass($1)::oid", self._name)
        self._embedding = stamps.get("embedding", "")
        self.target = digest(self._server, place, stamps["document"], self._embedding)

    def _fit(self, kind: str, label: str, sources: Sequence[str]) -> None:
        """Give the table a column for a model's vectors, with no other model's in it."""
        if (stamp := self._stamps().get("embedding")) is not None:
            if stamp.startswith(label):  # another database's push got there first
                return self._identify()
            ours = f"source = ANY($1) AND {_OURS} AND $2"
            foreign = f"SELECT 1 FROM {self._name} WHERE embedding IS NOT NULL AND ({ours}) IS NOT TRUE LIMIT 1"
            if self._db.query(foreign, list(sources), stamp.startswith("vector(")):
                raise SinkError(
                    f"the column embedding of {self._name} holds vectors that did not come from this database, and a "
                    "new model would erase them: drop the column, name another table, or set vectors = false"
                )
        change = f"ADD embedding {kind}" if stamp is None else f"ALTER embedding TYPE {kind} USING NULL"
        for statement, advice in (
            ("CREATE EXTENSION IF NOT EXISTS vector", "install pgvector, or set vectors = false"),
            (f"ALTER TABLE {self._name} {change}", "drop what is in the way, or set the embedding's dimensions lower"),
        ):
            try:
                self._db.query(statement)
            except psycopg.Error as error:
                if is_passing(error):
                    raise
                raise SinkError(f"{self._name} cannot hold a {kind} ({error.diag.message_primary}): {advice}") from None
        self._stamp("embedding", label)
        return self._identify()

    def _stamp(self, column: str, label: str) -> None:
        """Give a column a comment that no other has, by which a push can tell that it was made anew."""
        self._comment(column, f"{label} {uuid4()}")

    def _comment(self, column: str, text: str) -> None:
        comment = self._db.value("SELECT quote_literal($1::text)", text)
        self._db.query(f"COMMENT ON COLUMN {self._name}.{column} IS {comment}")

    def _stamps(self) -> dict[str, str]:
        query = """SELECT attname, coalesce(col_description(attrelid, attnum), '') FROM pg_attribute
                   WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"""
        return dict(self._db.query(query, self._name))

    @property
    def _definitions(self) -> str:
        return ", ".join(f'"{name}" {kind}' for name, kind in self._columns.items())

    def _apply(self, batch: Batch, items: Sequence[Document | str]) -> dict[str, str]:
        """Apply the items, halving them until those at fault stand alone."""
        ids = [item if isinstance(item, str) else item.id for item in items]
        self._db.query("SAVEPOINT items")
        try:
            self._db.query(f"DELETE FROM {self._name} WHERE document = ANY($1) AND {_OURS}", ids)
            self._insert(batch, [item for item in items if isinstance(item, Document)])
        except psycopg.Error as error:
            if not (error.sqlstate or "").startswith(_ABOUT_ONE_DOCUMENT):
                raise
            self._db.query("ROLLBACK TO items; RELEASE items")
            if not (half := len(items) // 2):
                return {ids[0]: str(error.diag.message_primary)}
            return self._apply(batch, items[:half]) | self._apply(batch, items[half:])
        self._db.query("RELEASE items")
        return {}

    def _insert(self, batch: Batch, documents: Sequence[Document]) -> None:
        rows = [
            row | {"embedding": batch.vectors.get((document.id, row["paragraph"]))}
            for document in documents
            for row in rows_of(document)
        ]
        names = ", ".join(f'"{name}"' for name in self._columns)
        insert = f"INSERT INTO {self._name} ({names}) SELECT * FROM json_to_recordset($1) AS r ({self._definitions})"
        for some in batched(rows, _ROWS_A_STATEMENT):
            data = msgspec.json.encode(some)
            self._db.query(insert, _NUL.sub(lambda match: match[1] or b"\\ufffd", data).decode())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
