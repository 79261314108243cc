"""The rows of the tables and queries that the user names, through SQLAlchemy."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from asynccrawl.errors import MissingExtra, UsageError
from asynccrawl.net.secrets import Secret
from asynccrawl.sources.connectors.bodies import without_guessing
from asynccrawl.sources.custom.settings import Connector, Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_SQLITE_FILE = re.compile(r"sqlite:///([^?]+)")
_PASSWORD = re.compile(r"://[^/:]*:.*@|\?.*(pass|pwd|secret|token|key|odbc_connect)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """A table, view or query, and the columns that make a document of each row. No other column is read."""

    name: str
    """`table` or `schema.table`. With a query, any name."""
    _: KW_ONLY
    text: Sequence[str]
    key: Sequence[str] = ("id",)
    """Together unique, and never null."""
    query: str | None = None
    format: Literal["text", "html", "markdown"] = "text"
    title: str | None = None
    url: str | None = None
    version: str | None = None
    """Changes whenever the text does. Without it, every run reads the text to compare it."""
    allow: str | None = None
    """Lists who may read the row: an array, a JSON array, or names between commas."""
    deny: str | None = None
    metadata: Sequence[str] = ()

    def __post_init__(self) -> None:
        for setting in ("text", "key", "metadata"):
            names = getattr(self, setting)
            object.__setattr__(self, setting, (names,) if isinstance(names, str) else tuple(names))
        if not (self.text and self.key):
            raise UsageError(f"table {self.name!r} needs a key column and a text column")
        if not all(isinstance(name, str) and name.strip() for name in (self.name, *self.columns(with_text=True))):
            raise UsageError("the names of a table and its columns are strings, none of them empty")
        if self.format not in ("text", "html", "markdown"):
            raise UsageError(f"format is text, html or markdown, not {self.format!r}")
        if self.deny and not self.allow:
            raise UsageError(f"table {self.name!r} has a deny column, and needs an allow column too")

    def columns(self, *, with_text: bool) -> list[str]:
        optional = (each for each in (self.title, self.url, self.version, self.allow, self.deny) if each is not None)
        return list(dict.fromkeys((*self.key, *optional, *self.metadata, *(self.text if with_text else ()))))


@dataclass(frozen=True)
class Sql(Connector):
    type: ClassVar[str] = "sql"

    database: Secret | str
    """A SQLAlchemy URL."""
    _: KW_ONLY
    tables: Sequence[Table]
    password: Secret | str | None = None
    provider: str = "sql"
    """The prefix of the identities in the permission columns."""

    def __post_init__(self) -> None:
        address = self.database
        if not isinstance(address, Secret) and not (isinstance(address, str) and "://" in address):
            raise UsageError("database is a URL such as sqlite:///notes.db or postgresql://user@host/name")
        if isinstance(address, str) and (found := _SQLITE_FILE.fullmatch(address)):
            address = f"sqlite:///{Path(found[1]).expanduser().absolute()}"  # a later run may start elsewhere
        is_plain = isinstance(address, str) and not _PASSWORD.search(address)
        self._set("database", address if is_plain or isinstance(address, Secret) else Secret(address))
        self._set("name", self.name.strip() or self.default_name())
        super().__post_init__()
        if is_plain:
            self._set("database", address)  # no secret after all, so it can be remembered
        self._set("tables", (self.tables,) if isinstance(self.tables, Table) else tuple(self.tables))
        self._set("extraction", without_guessing(self.extraction))
        if not self.tables or not all(isinstance(table, Table) for table in self.tables):
            raise UsageError("tables takes a list of Table, at least one: nothing is read that is not named")
        if len({table.name for table in self.tables}) < len(self.tables):
            raise UsageError("two tables have the same name")
        if self.public_only:
            raise UsageError("public_only refuses databases")

    def default_name(self) -> str:
        """A URL that is a secret lends no part of itself to the name, which is exported."""
        if isinstance(self.database, Secret):
            if not (reference := self.database.env or self.database.file):
                raise UsageError("a SQL source with a password in its URL needs a name")
            return f"sql:{reference}"
        scheme, _, place = self.database.partition("?")[0].partition("://")
        return f"{scheme.partition('+')[0]}:{place.rpartition('@')[2].removeprefix('/')}"

    @property
    def has_credentials(self) -> bool:
        """A server lets in somebody in particular, with or without a password. A file is like a folder."""
        return not (isinstance(self.database, str) and self.database.startswith("sqlite"))

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        if not find_spec("sqlalchemy"):
            raise MissingExtra("sql", "a SQL source")
        from asynccrawl.sources.connectors.sql_rows import open_database

        async with open_database(self) as database:
            yield Hierarchy(database.discover, database.extract)
