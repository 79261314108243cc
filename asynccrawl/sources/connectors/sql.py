"""The rows of the tables and queries that the user names, through SQLAlchemy."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from asynccrawl.declaration import checked
from asynccrawl.errors import UsageError
from asynccrawl.extras import require
from asynccrawl.net.secrets import Secret, holds_secret
from asynccrawl.sources.connectors.bodies import without_guessing
from asynccrawl.sources.connectors.sql_table import Table as Table
from asynccrawl.sources.custom.settings import Connector, Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_SQLITE_FILE = re.compile(r"sqlite:///([^?]+)")


@dataclass(frozen=True)
class Sql(Connector):
    """The rows of tables and queries, each as a document. Needs the `sql` extra."""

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
        is_plain = isinstance(address, str) and not holds_secret(address)
        self._set("database", address if is_plain or isinstance(address, Secret) else Secret(address))
        self._set("name", checked("name", str, self.name).strip() or self.default_name())
        super().__post_init__()
        if is_plain:
            self._set("database", address)  # no secret after all, so it can be remembered
        self._set("extraction", without_guessing(self.extraction))
        if not self.tables:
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
        require("sql", "a SQL source")
        from asynccrawl.sources.connectors.sql_rows import open_database

        async with open_database(self.database, self.password, self.tables, self.provider, self.deadline) as database:
            yield Hierarchy(database.discover, database.extract)
