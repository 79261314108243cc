"""A folder in which we only ever replace or remove files that are, byte for byte, as we wrote them."""

import errno
import os
import shutil
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self
from uuid import uuid4

from asynccrawl.errors import UsageError
from asynccrawl.sinks import paths
from asynccrawl.sinks.protocol import Bookmark, SinkError
from asynccrawl.store import bulk

MANIFEST = ".asynccrawl.db"
_DRAFTS = ".asynccrawl.tmp"
_FLUSHES_AT_ONCE = 16
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA secure_delete = ON;  -- a path can say what a restricted document is about
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS folder (id TEXT NOT NULL);
-- A claim is made before its file is written, and dropped after the file is gone, so a kill leaves no file unclaimed.
CREATE TABLE IF NOT EXISTS claims (document, source, path, folded, digest, PRIMARY KEY (document, path, digest));
CREATE INDEX IF NOT EXISTS claims_by_path ON claims (folded);
CREATE TABLE IF NOT EXISTS bookmarks (writer PRIMARY KEY, sent, last, mark);
COMMIT;
"""
_ABOUT_ONE_PATH = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.ENOTDIR, errno.EISDIR)

File = tuple[PurePosixPath, bytes]


class _Place(NamedTuple):
    path: PurePosixPath
    data: bytes
    digest: str
    is_current: bool
    draft: Path


class _Refused(Exception):
    pass


def folder_id(folder: str | os.PathLike[str]) -> str | None:
    """Return a folder's `Mirror.id`, an empty string if it has none, and None while a push has it open."""
    manifest = Path(folder).expanduser().absolute() / MANIFEST
    try:
        with closing(sqlite3.connect(f"{manifest.as_uri()}?mode=ro", timeout=0, uri=True)) as db:
            return str(db.execute("SELECT coalesce(max(id), '') FROM folder").fetchone()[0])
    except sqlite3.Error:
        return None if manifest.exists() else ""


class Mirror:
    """Blocks on the disk, so use it from one thread other than the event loop's."""

    id: str
    """Changes if the folder is deleted or replaced."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._root = Path(folder).expanduser()
        self._drafts = count()

    def __enter__(self) -> Self:
        if self._root.exists() and not self._root.is_dir():
            raise UsageError(f"{self._root} is a file, not a folder")
        with self._explained():
            self._root.mkdir(parents=True, exist_ok=True)
            self._root = self._root.resolve()
            self._db = sqlite3.connect(self._root / MANIFEST, timeout=1, check_same_thread=False)
            try:
                self._db.executescript(_SCHEMA)
                with self._db:
                    self._db.execute(
                        "INSERT INTO folder SELECT ? WHERE NOT EXISTS (SELECT 1 FROM folder)", (uuid4().hex,)
                    )
                (self.id,) = self._db.execute("SELECT id FROM folder").fetchone()
                shutil.rmtree(self._root / _DRAFTS, ignore_errors=True)
            except BaseException:
                self._db.close()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def update(self, files: Mapping[str, File | None], sources: Mapping[str, str] | None = None) -> dict[str, str]:
        """Give each document this file, or none. Return why not, for those that could not have it."""
        refused: dict[str, str] = {}
        places: dict[str, _Place | None] = {}
        with self._explained():
            with self._db:
                for document, file in files.items():
                    with _noting(refused, document):
                        places[document] = file and self._claim(document, (sources or {}).get(document), *file)
            with self._drafted([place for place in places.values() if place and not place.is_current]), self._db:
                for document, place in places.items():
                    with _noting(refused, document):
                        self._settle(document, place)
                for document, place in places.items():  # last, since it fails on a disk that is full
                    if document not in refused:
                        kept = (str(place.path), place.digest) if place else (None, None)
                        query = "DELETE FROM claims WHERE document = ? AND (path, digest) IS NOT (?, ?)"
                        self._db.execute(query, (document, *kept))
        return refused

    def documents(self, sources: Sequence[str]) -> list[str]:
        with self._explained():
            query = f"SELECT DISTINCT document FROM claims WHERE source {bulk.AMONG}"
            return [document for (document,) in self._db.execute(query, (bulk.listed(sources),))]

    def holds_any(self, sources: Sequence[str]) -> bool:
        """The claims cannot tell, since `rm -r *` spares the manifest."""
        with self._explained():
            rows = self._db.execute(f"SELECT path FROM claims WHERE source {bulk.AMONG}", (bulk.listed(sources),))
            return any(os.path.lexists(self._root / path) for (path,) in rows)

    def bookmark(self, writer: str) -> Bookmark:
        with self._explained():
            found = self._db.execute("SELECT sent, last, mark FROM bookmarks WHERE writer = ?", (writer,)).fetchone()
            return Bookmark(*found or ())

    def save_bookmark(self, writer: str, place: Bookmark) -> None:
        with self._explained(), self._db:
            self._db.execute("REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", (writer, *place))

    def _claim(self, document: str, source: str | None, wanted: PurePosixPath, data: bytes) -> _Place:
        claims, digest = self._claims(document), _digest(data)
        choices: Iterable[PurePosixPath] = _choices(wanted, document)
        # A document stays where it is, even when a better name has come free.
        if claims and wanted not in claims:
            choices = sorted(choices, key=lambda path: path not in claims)
        for path in choices:
            taken = self._db.execute(
                "SELECT 1 FROM claims WHERE folded = ? AND document != ?", (paths.folded(path), document)
            ).fetchone()
            if taken or not self._is_inside(path):
                continue
            try:  # the very same bytes are ours too, from before the manifest was lost
                held = self._holds(path, claims.get(path, {digest}))
            except (_Refused, PermissionError):
                if path in claims:
                    raise
                continue
            row = document, source, str(path), paths.folded(path), digest
            self._db.execute("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", row)
            return _Place(path, data, digest, held == digest, self._root.joinpath(_DRAFTS, str(next(self._drafts))))
        raise _Refused(f"other files are in the way of {wanted}")

    @contextmanager
    def _drafted(self, places: Sequence[_Place]) -> Iterator[None]:
        """Have the files safe on the disk before they get their names. Flushes made side by side share the wait."""
        drafts = self._root / _DRAFTS
        if places:  # deleting must work on a full disk
            drafts.mkdir()
        try:
            with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
                list(pool.map(_write_drafts, (places[at::_FLUSHES_AT_ONCE] for at in range(_FLUSHES_AT_ONCE))))
            yield
        finally:
            shutil.rmtree(drafts, ignore_errors=True)

    def _settle(self, document: str, place: _Place | None) -> None:
        claims = self._claims(document)
        kept = place and place.path
        for path, digests in claims.items():
            if path != kept and self._holds(path, digests):
                self._remove(path)
        if place and not place.is_current:
            self._holds(place.path, claims[place.path])
            try:
                place.draft.replace(file := self._root / place.path)
            except FileNotFoundError:
                file.parent.mkdir(parents=True, exist_ok=True)
                place.draft.replace(file)

    def _claims(self, document: str) -> dict[PurePosixPath, set[str]]:
        claims: dict[PurePosixPath, set[str]] = {}
        for path, digest in self._db.execute("SELECT path, digest FROM claims WHERE document = ?", (document,)):
            claims.setdefault(PurePosixPath(path), set()).add(digest)
        return claims

    def _is_inside(self, path: PurePosixPath) -> bool:
        """Whether only real folders, or nothing yet, lie between the root and the file."""
        if path.is_absolute() or ".." in path.parts:
            return False
        folder = str(self._root)
        for name in path.parts[:-1]:
            try:
                if not stat.S_ISDIR(os.lstat(folder := f"{folder}/{name}").st_mode):
                    return False
            except FileNotFoundError:
                break
        return True

    def _holds(self, path: PurePosixPath, ours: set[str]) -> str | None:
        """Return the digest of our file at this path, or None if there is no file."""
        file = self._root / path
        if not os.path.lexists(file):
            return None
        is_plain = self._is_inside(path) and not file.is_symlink() and file.is_file()
        if not is_plain or (digest := _digest(file.read_bytes())) not in ours:
            raise _Refused(f"{path} was changed by someone else, and is left alone until it is moved or deleted")
        return digest

    def _remove(self, path: PurePosixPath) -> None:
        (self._root / path).unlink()
        with suppress(OSError):  # at the first that is not empty
            for parent in path.parents[:-1]:
                (self._root / parent).rmdir()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
            cause = "another program is writing to it" if busy else getattr(error, "strerror", error)
            raise SinkError(f"cannot write in {self._root}: {cause}") from None


@contextmanager
def _noting(refused: dict[str, str], document: str) -> Iterator[None]:
    try:
        yield
    except _Refused as error:
        refused[document] = str(error)
    except OSError as error:
        if error.errno not in _ABOUT_ONE_PATH:  # a full or read-only disk is nobody's fault
            raise
        refused[document] = f"the file system refuses its path: {error.strerror}"


def _choices(wanted: PurePosixPath, document: str) -> Iterator[PurePosixPath]:
    yield wanted
    yield paths.distinct(wanted, document)
    yield paths.distinct(PurePosixPath(wanted.name), document)


def _write_drafts(places: Sequence[_Place]) -> None:
    for place in places:
        with place.draft.open("xb") as stream:
            stream.write(place.data)
            stream.flush()
            os.fsync(stream.fileno())


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
