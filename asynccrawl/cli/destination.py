"""Where an export goes. A file appears whole or not at all, and never in place of a database."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self
from uuid import uuid4

from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.model import Value
from asynccrawl.regexes import lazy_regex

_SQLITE = b"SQLite format 3\0"
_DRAFT = lazy_regex(r"\.asynccrawl-[0-9a-f]+\.part")


class Destination(Value, frozen=True):
    path: Path | None = None
    """None is stdout."""
    is_folder: bool = False

    @classmethod
    def at(cls, typed: str | None, database: Path, *, prefer_folder: bool = False) -> Self:
        """Raise now if it cannot be written. With `prefer_folder`, a new path without an extension is a folder."""
        if typed in (None, "-", "/dev/stdout"):
            return cls()
        if not typed or not typed.strip():
            raise UsageError("-o: a path cannot be empty")
        path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown user
        try:
            is_new_folder = typed.endswith(("/", os.sep)) or (prefer_folder and not path.suffix and not path.exists())
            destination = cls(path, is_new_folder or path.is_dir())
            _check(path, destination.is_folder, database)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        return destination

    def __str__(self) -> str:
        return str(self.path or "stdout")

    @contextmanager
    def open(self, name_in_folder: str) -> Iterator[BinaryIO]:
        if self.path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif _is_device(self.path):
            with self.path.open("wb") as stream:
                yield stream
        else:
            with _replacing(self.path / name_in_folder if self.is_folder else self.path.resolve()) as stream:
                yield stream


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def _check(path: Path, is_folder: bool, database: Path) -> None:
    if _is_device(path):
        return
    target, database = path.resolve(), database.resolve()
    own = re.compile(f"{re.escape(str(database))}(-locks|-search)?(-wal|-shm|-journal)?")
    if any(own.fullmatch(str(each)) for each in (target, *target.parents)):
        raise UsageError(f"{path} belongs to the database: give -o another path")
    if target.is_file():
        if is_folder:
            raise UsageError(f"{path} is a file, not a folder")
        with target.open("rb") as file:
            if file.read(len(_SQLITE)) == _SQLITE:
                raise UsageError(f"{path} is a database: give -o another path")
        if not os.access(target, os.W_OK):
            raise UsageError(f"cannot write {path}: it is read-only")
    folder = next(each for each in (target, *target.parents) if each.exists() and (is_folder or each != target))
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write {path}: {folder} is not a writable folder")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _delete_abandoned_drafts(path.parent)
        with _draft(path.parent) as draft:
            with draft.open("wb") as stream:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    with ExitStack() as held:
        # Another export may take a new draft for an abandoned one, until it is locked.
        while True:
            (draft := folder / f".asynccrawl-{uuid4().hex}.part").touch()
            held.callback(draft.unlink, missing_ok=True)
            with suppress(OSError):  # some file systems have no locks, and there no draft is deleted
                held.enter_context(_locked(draft, wait=True))
            if draft.exists():
                break
        yield draft


def _delete_abandoned_drafts(folder: Path) -> None:
    """Those that a killed export left. One that is being written is locked."""
    for draft in folder.glob(".asynccrawl-*.part"):
        if _DRAFT.fullmatch(draft.name) and draft.is_file():
            with suppress(OSError), _locked(draft, wait=False):
                draft.unlink()


@contextmanager
def _locked(file: Path, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":  # which itself refuses to delete an open file
        yield
    else:
        import fcntl

        with file.open("r+b") as handle:
            fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield
