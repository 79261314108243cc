"""The index's own SQLite file, beside the database, so that it never holds a lock that a crawl wants."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from asynccrawl.errors import StoreError
from asynccrawl.search.words import TOKENIZER
from asynccrawl.store.database import Connection, Store, use_wal
from asynccrawl.store.history import Position
from asynccrawl.store.migrations import run_script

APPLICATION_ID = int.from_bytes(b"acrs")
_MIGRATIONS = [
    "ALTER TABLE models ADD training BLOB",
    """ALTER TABLE state DROP store;
    ALTER TABLE state DROP newest;
    ALTER TABLE state ADD mark INTEGER NOT NULL DEFAULT 0""",
]
"""The script at place N, counted from 1, turns format N into N + 1."""
SCHEMA_VERSION = len(_MIGRATIONS) + 1
_START_ANEW = "delete it to start anew, with its -wal and -shm"
POSITION_BITS = 24
"""A paragraph's id, shifted right by this, is its document's number."""


def position(db: Connection) -> Position:
    """How far the index has read in the change log."""
    return Position(*db.execute("SELECT cursor, mark FROM state").fetchone())


def revision(db: Connection) -> int:
    return int(db.execute("SELECT revision FROM state").fetchone()[0])


class Sidecar(Store):
    def __init__(self, database: Path) -> None:
        self._database = database.resolve()
        super().__init__(f"{self._database}-search")

    def _prepare(self) -> None:
        try:
            with suppress(FileExistsError):  # it holds the same text, so it is no more readable than the database
                self.path.touch(self._database.stat().st_mode & 0o666, exist_ok=False)
            db = self._writer.connection()
            if self._format(db) < SCHEMA_VERSION:
                db.execute("PRAGMA page_size = 8192")
                use_wal(db)
                self._writer.transact(self._lay_out)
            db.execute("PRAGMA synchronous = NORMAL")  # what a power cut takes is made again
        except OSError as error:
            raise StoreError(f"cannot write the search index {self.path}: {error.strerror}") from None
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the search index {self.path}: {error}; {_START_ANEW}") from None

    def _format(self, db: Connection) -> int:
        """0 for an empty file."""
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application or version or tables) and not (application == APPLICATION_ID and 0 < version <= SCHEMA_VERSION):
            raise StoreError(f"{self.path} is not a search index of this version: {_START_ANEW}")
        return int(version)

    def _lay_out(self, db: Connection) -> None:
        version = self._format(db)  # again, since another process may have got there first
        schema = Path(__file__).with_name("schema.sql").read_text().format(tokenizer=TOKENIZER)
        for script in _MIGRATIONS[version - 1 :] if version else [schema]:
            run_script(db, script)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
