"""The sources that a database holds, and the lock that keeps each to one run at a time."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from asynccrawl.errors import SourceBusy, UsageError
from asynccrawl.hints import suggestion
from asynccrawl.model import Permissions, digest
from asynccrawl.store.database import Connection

STALE = "(state IN ('failed', 'skipped') OR reached < completed)"
"""True, over nodes joined to sources, where the last generation could not confirm the node's document."""


class SourceState(msgspec.Struct, omit_defaults=True):
    """What a source remembers between runs. It is saved with every commit."""

    grants: list[Permissions] = []
    """Each audience that the settings have given to documents that may still have it."""
    checked_rules: list[str] = []
    """The rules and selectors that are known to match something, or have been reported for not doing so."""
    copies: dict[str, str] = {}
    """The keys of copies of excluded pages, each with the rule that excludes its original."""

    # Of a website.
    given: str | None = None
    start: str | None = None
    """Where the given URL led."""
    passed: list[str] = []
    """The hosts that it led through."""
    moved_to: str | None = None
    """The given URL on the host that it has moved to for good."""
    on_intranet: bool = False
    """The given URL was private when it was last asked, so the host that it has moved to may be too."""
    former: list[str] = []
    """See `Site`, for this and the next."""
    aliases: list[str] = []
    sitemaps: dict[str, list[str]] = {}
    """By host, those that robots.txt last named."""
    rendered: bool = False
    template_stamp: str | None = None
    """Tells whether anything has changed since its template was last learned."""

    # Of a custom source.
    checkpoint: str | None = None
    next_checkpoint: str | UnsetType | None = UNSET
    coverage: str | None = None
    issues_checkpoints: bool = False
    checkpoint_held: bool = False
    in_doubt: bool = False
    """Some document may have been left with what its ancestors used to give it."""
    has_shared: bool = False
    """Some node was visited while it had several parents."""
    access_changed: bool = False
    """A listing has changed some node's permissions or parents, and the documents may not all show it yet."""


@dataclass(frozen=True)
class StoredSource:
    id: int
    name: str
    type: str
    url: str | None
    settings: dict[str, Any]
    exclusions: list[str]
    state: SourceState

    @property
    def all_exclusions(self) -> list[str]:
        """Those of its settings, and those that the exclude command added."""
        return [*self.settings.get("exclude", ()), *self.exclusions]


_decode_state = msgspec.json.Decoder(SourceState).decode


def all_sources(db: Connection) -> list[StoredSource]:
    return _select(db, "ORDER BY id")


def _select(db: Connection, rest: str, *parameters: object) -> list[StoredSource]:
    rows = db.execute(f"SELECT id, name, type, url, settings, exclusions, saved_state FROM sources {rest}", parameters)
    return [
        StoredSource(number, name, kind, url, json.loads(settings), json.loads(exclusions), _decode_state(state))
        for number, name, kind, url, settings, exclusions, state in rows
    ]


def named(db: Connection, name: str) -> StoredSource:
    if found := _select(db, "WHERE name = ?", name):
        return found[0]
    raise UsageError(f"there is no source named {name!r}{suggestion(name, (each.name for each in all_sources(db)))}")


def save(db: Connection, source: StoredSource) -> None:
    fields = json.dumps(source.settings), json.dumps(source.exclusions), msgspec.json.encode(source.state).decode()
    db.execute("UPDATE sources SET settings = ?, exclusions = ?, saved_state = ? WHERE id = ?", (*fields, source.id))


def register(db: Connection, name: str, kind: str, url: str | None, settings: dict[str, Any]) -> StoredSource:
    """Add a source, or remember its new settings."""
    row = db.execute("SELECT type FROM sources WHERE name = ?", (name,)).fetchone()
    if row and row[0] != kind:
        raise UsageError(f"{name!r} is already the name of a {row[0]} source: choose another, or remove that one")
    db.execute(
        """INSERT INTO sources (name, type, url, settings) VALUES (?, ?, ?, ?)
           ON CONFLICT (name) DO UPDATE SET url = excluded.url, settings = excluded.settings""",
        (name, kind, url, json.dumps(settings)),
    )
    return named(db, name)


@contextmanager
def locked(database: Path, name: str) -> Iterator[None]:
    """Hold a source's lock, which the system frees if the process dies. Raises SourceBusy if another has it."""
    folder = database.resolve().with_name(f"{database.resolve().name}-locks")
    try:
        folder.mkdir(exist_ok=True)
        # SQLite's own file locks work on every system, and between threads as well as processes.
        lock = sqlite3.connect(folder / digest(name), timeout=0.05, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(f"cannot write beside {database}: {getattr(error, 'strerror', error)}") from None
    try:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise SourceBusy(f"{name} is being crawled by another run") from None
        yield
    finally:
        lock.close()


def is_running(database: Path, name: str) -> bool:
    try:
        with locked(database, name):
            return False
    except SourceBusy:
        return True
    except UsageError:
        return False
