"""The jobs and their results, in a SQLite file of their own."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from asynccrawl.errors import StoreError
from asynccrawl.store import migrations
from asynccrawl.store.database import Connection, Store, use_wal
from asynccrawl.store.records import decompress

Kind = Literal["crawl", "batch"]
Status = Literal["scraping", "completed", "failed", "cancelled"]

_FORMAT = 1
_PAGE_BYTES = 10 * 2**20 - 10_000  # which leaves room for the rest of the answer


class Job(NamedTuple):
    id: str
    kind: Kind
    status: Status
    expires: float
    warning: str
    has_secrets: bool
    error: str | None = None
    cursor: int = 0
    idempotency: str | None = None


class Result(NamedTuple):
    item: str
    body: bytes | None
    """Compressed. None takes the item's document back."""


class Error(NamedTuple):
    item: str
    url: str
    reason: str
    detail: str


class Page(NamedTuple):
    completed: int
    documents: list[bytes]
    last: int | None
    """Where the next page starts, if there is one."""


class Ledger(Store):
    def _prepare(self) -> None:
        try:
            db = self._writer.connection()
            if not (version := db.execute("PRAGMA user_version").fetchone()[0]):
                db.execute("PRAGMA auto_vacuum = FULL")
                use_wal(db)
                self._writer.transact(_lay_out)
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self.path}: {error}") from None
        if version > _FORMAT:
            raise StoreError(f"{self.path} was written by a newer asynccrawl: upgrade to open it")


def _lay_out(db: Connection) -> None:
    migrations.run_script(db, Path(__file__).with_name("schema.sql").read_text())
    db.execute(f"PRAGMA user_version = {_FORMAT}")


def add(db: Connection, job: Job, request: bytes) -> None:
    db.execute(f"INSERT INTO jobs VALUES ({', '.join('?' * len(job))})", job)
    db.execute("INSERT INTO requests VALUES (?, ?)", (job.id, request))


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM jobs").fetchone()[0])


def find(db: Connection, job: str) -> Job | None:
    return next(iter(_select(db, "id = ? AND (expires > ? OR status = 'scraping')", job, time.time())), None)


def repeated(db: Connection, idempotency: str | None) -> Job | None:
    return next(iter(_select(db, "idempotency = ?", idempotency)), None)


def unfinished(db: Connection) -> list[Job]:
    return _select(db, "status = 'scraping'")


def _select(db: Connection, condition: str, *parameters: object) -> list[Job]:
    return [Job(*row) for row in db.execute(f"SELECT * FROM jobs WHERE {condition} ORDER BY rowid", parameters)]


def request_of(db: Connection, job: str) -> bytes:
    return bytes(db.execute("SELECT body FROM requests WHERE job = ?", (job,)).fetchone()[0])


def record(db: Connection, job: str, entries: Sequence[Result | Error], cursor: int | None = None) -> None:
    for entry in entries:
        if isinstance(entry, Error):
            db.execute("REPLACE INTO errors VALUES (?, ?, ?, ?, ?)", (job, *entry))
        elif entry.body is None:
            db.execute("DELETE FROM results WHERE job = ? AND item = ?", (job, entry.item))
        else:
            db.execute("REPLACE INTO results (job, item, body) VALUES (?, ?, ?)", (job, *entry))
    if cursor is not None:
        db.execute("UPDATE jobs SET cursor = ? WHERE id = ?", (cursor, job))


def replace_errors(db: Connection, job: str, entries: Sequence[Error]) -> None:
    db.execute("DELETE FROM errors WHERE job = ?", (job,))
    record(db, job, entries)


def finish(db: Connection, job: str, status: Status, error: str | None, expires: float) -> None:
    """Only the first ending counts."""
    query = "UPDATE jobs SET status = ?, error = ?, expires = ? WHERE id = ? AND status = 'scraping'"
    db.execute(query, (status, error, expires, job))
    db.execute("DELETE FROM requests WHERE job = ?", (job,))


def items_done(db: Connection, job: str) -> set[str]:
    query = "SELECT item FROM results WHERE job = ?1 UNION ALL SELECT item FROM errors WHERE job = ?1"
    return {item for (item,) in db.execute(query, (job,))}


def size(db: Connection, job: str) -> tuple[int, int]:
    """Return how many results a job has, and their bytes."""
    results, stored = db.execute("SELECT count(*), total(length(body)) FROM results WHERE job = ?", (job,)).fetchone()
    return results, int(stored)


def errors(db: Connection, job: str) -> list[Error]:
    query = "SELECT item, url, reason, detail FROM errors WHERE job = ? ORDER BY rowid"
    return [Error(*row) for row in db.execute(query, (job,))]


def page(db: Connection, job: str, after: int, skip: int, limit: int) -> Page:
    """A document that is larger than a page is a page by itself."""
    (completed,) = db.execute("SELECT count(*) FROM results WHERE job = ?", (job,)).fetchone()
    query = "SELECT seq, body FROM results WHERE job = ? AND seq > ? ORDER BY seq LIMIT -1 OFFSET ?"
    documents: list[bytes] = []
    room = _PAGE_BYTES
    with closing(db.execute(query, (job, after, skip))) as rows:
        for seq, body in rows:
            room -= len(document := decompress(body)) + 1
            if documents and (room < 0 or len(documents) == limit):
                return Page(completed, documents, after)
            documents.append(document)
            after = seq
    return Page(completed, documents, None)


def forget_expired(db: Connection) -> None:
    for job in _select(db, "expires <= ? AND status != 'scraping'", time.time()):
        for table in ("results", "errors"):
            db.execute(f"DELETE FROM {table} WHERE job = ?", (job.id,))
        db.execute("DELETE FROM jobs WHERE id = ?", (job.id,))
