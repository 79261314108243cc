"""The SQLite file, used from threads of its own so that the event loop never waits for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from asynccrawl.errors import StoreError, UsageError
from asynccrawl.store import migrations

P = ParamSpec("P")
T = TypeVar("T")
Connection = sqlite3.Connection

APPLICATION_ID = int.from_bytes(b"acrl")
_BUSY_SECONDS = 120
_FEW_PAGES = 100


class Store:
    """Runs functions that take a connection, each in a transaction of its own. Reads never wait for writes."""

    def __init__(self, path: str | PathLike[str], *, create: bool = True) -> None:
        self.path = Path(path).absolute()
        self._create = create
        self._file: tuple[int, ...] | None = None
        self._has_written = False
        self._writer = _Thread(self.path, "BEGIN IMMEDIATE", cache_kib=24_000)
        self._reader = _Thread(self.path, "BEGIN", cache_kib=4_000)
        self._checkpointer = _Thread(self.path, "BEGIN", cache_kib=100)

    async def __aenter__(self) -> Self:
        try:
            await self._open()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._checkpointer.close()
        await self._reader.close()
        await self._writer.close()

    async def _open(self) -> None:
        await self._writer.submit(self._prepare)
        self._file = _identity(self.path)

    async def reopen(self, *, create: bool = True) -> None:
        """Use the file that is at the path now. Nothing that was read from the old one may be written to it."""
        self._create, self._file, self._has_written = create, (), False  # it stays replaced if this fails
        for thread in (self._checkpointer, self._reader, self._writer):
            await thread.submit(thread.disconnect)
        await self._open()

    @property
    def is_replaced(self) -> bool:
        """SQLite would go on using a file that has been deleted, and all that it wrote there would be lost."""
        return self._file is not None and _identity(self.path) != self._file

    def _transact(self, thread: "_Thread", work: Callable[[Connection], T]) -> T:
        if self.is_replaced:
            raise StoreError(f"{self.path} was deleted, moved or replaced while in use: start again")
        if thread is self._writer and not self._has_written:
            with _explained(self.path):
                use_wal(thread.connection())  # a backup has no log, and merely reading it must not change it
            self._has_written = True
        return thread.transact(work)

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._reader.submit(self._transact, self._reader, lambda db: query(db, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._writer.submit(self._transact, self._writer, lambda db: change(db, *args, **kwargs))

    def begin_checkpoint(self) -> None:
        """Move the log into the file beside whatever comes next, so that closing does not have to."""
        self._checkpointer.submit(self._checkpoint)

    def _checkpoint(self) -> None:
        with suppress(sqlite3.Error):  # the log keeps what was not moved
            self._checkpointer.connection().execute("PRAGMA wal_checkpoint(PASSIVE)")

    async def shrink(self) -> None:
        """Give the free pages back to the disk, if they are most of the file."""
        await self._writer.submit(self._shrink)

    def _shrink(self) -> None:
        db = self._writer.connection()
        free, pages = db.execute("SELECT * FROM pragma_freelist_count, pragma_page_count").fetchone()
        if free > max(pages / 2, _FEW_PAGES):
            with suppress(sqlite3.OperationalError):  # if it is busy or the disk is full, the pages are reused instead
                db.executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA wal_checkpoint(PASSIVE)")
            db.execute("PRAGMA temp_store = MEMORY")

    def _prepare(self) -> None:
        if not self._create and not self.path.exists():
            raise UsageError(f"there is no database at {self.path}: run 'asynccrawl crawl URL' first, or pass --db")
        try:
            db = self._writer.connection()
            while (version := self._version(db)) < migrations.VERSION:
                if not version:
                    db.execute("PRAGMA page_size = 8192")
                    use_wal(db)
                elif migrations.STEPS[version - 1] is migrations.erase_free_pages:
                    migrations.erase_free_pages(db)
                self._writer.transact(partial(self._upgrade, version=version))
        except (sqlite3.Error, StoreError) as error:
            cause = error.__cause__ or error
            if getattr(cause, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB:
                raise UsageError(f"{self.path} is not an asynccrawl database") from None
            raise UsageError(f"cannot use {self.path} as the database: {cause}") from None

    def _version(self, db: Connection) -> int:
        """The file's format, or 0 if it is new."""
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (application or version or tables):
            return 0
        if application != APPLICATION_ID:
            raise UsageError(f"{self.path} is not an asynccrawl database")
        if version > migrations.VERSION:
            raise UsageError(f"{self.path} was written by a newer asynccrawl (format {version}): upgrade to open it")
        return int(version)

    def _upgrade(self, db: Connection, version: int) -> None:
        if self._version(db) != version:  # another process got there first
            return
        if not version:
            migrations.run_script(db, Path(__file__).with_name("schema.sql").read_text())
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        elif (step := migrations.STEPS[version - 1]) is not migrations.erase_free_pages:
            step(db)
        db.execute(f"PRAGMA user_version = {version + 1 if version else migrations.VERSION}")


def use_wal(db: Connection) -> None:
    """SQLite does not wait its turn for this. If the file is busy, another process is making the same change."""
    try:
        db.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        return (status := path.stat()).st_dev, status.st_ino
    except FileNotFoundError:
        return None


class _Thread:
    """One connection and the thread that uses it."""

    def __init__(self, path: Path, begin: str, cache_kib: int) -> None:
        self._path = path
        self._begin = begin
        self._cache_kib = cache_kib
        self._executor = ThreadPoolExecutor(1, "asynccrawl-store")
        self._has_started = False
        self._db: Connection | None = None

    def submit(self, function: Callable[..., T], *args: object) -> asyncio.Future[T]:
        self._has_started = True
        return asyncio.get_running_loop().run_in_executor(self._executor, function, *args)

    def connection(self) -> Connection:
        if self._db is None:
            self._db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            # FULL: a cursor that a consumer has seen must never be given out again, even after a power cut.
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute(f"PRAGMA cache_size = -{self._cache_kib}")
            self._db.execute("PRAGMA wal_autocheckpoint = 8000")
            self._db.execute("PRAGMA temp_store = MEMORY")
        return self._db

    def transact(self, work: Callable[[Connection], T]) -> T:
        with _explained(self._path), self.connection() as db:
            db.execute(self._begin)
            return work(db)

    def disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    async def close(self) -> None:
        if not self._has_started:
            return self._executor.shutdown()
        closing = self.submit(self.disconnect)
        try:
            await asyncio.shield(closing)
        finally:
            self._executor.shutdown(wait=closing.done())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = {
            sqlite3.SQLITE_FULL: "the disk is full",
            sqlite3.SQLITE_IOERR: "the disk is full or failing",
            sqlite3.SQLITE_BUSY: "another program keeps it locked",
            sqlite3.SQLITE_READONLY: "it is read-only",
            sqlite3.SQLITE_CANTOPEN: "it cannot be opened",
            sqlite3.SQLITE_CORRUPT: "the file is damaged",
        }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if cause is None:
            raise
        raise StoreError(f"cannot use {path}: {cause}; what was committed before is kept") from error
