"""A PostgreSQL table with a row a paragraph, and its vector if pgvector is there to hold it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asynccrawl.declaration import setting
from asynccrawl.errors import UsageError
from asynccrawl.extras import require
from asynccrawl.model import digest
from asynccrawl.net.secrets import Secret, reveal
from asynccrawl.sinks.protocol import Connection, Destination

if TYPE_CHECKING:
    from asynccrawl.net.network import Network

_LONGEST_NAME = 63


@dataclass(frozen=True, kw_only=True)
class PostgresSink(Destination):
    """A PostgreSQL table, with a row for each paragraph. Needs the `postgres` extra."""

    url: Secret | str
    """postgresql://user:password@host/database"""
    table: str = "paragraphs"
    """Taken as it is written, so a dot or a capital is part of the name."""
    schema: str | None = None
    """By default, the first of the search path."""
    vectors: bool = True
    timeout: float = setting(120.0, "time for one statement", "SECONDS", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in (self.table, "public" if self.schema is None else self.schema):
            if "\0" in name or not 0 < len(name.encode()) <= _LONGEST_NAME:  # PostgreSQL would cut it silently
                raise UsageError(f"the name of a table or schema is 1 to {_LONGEST_NAME} bytes long, unlike {name!r}")

    @property
    def takes_vectors(self) -> bool:
        return self.vectors

    def check(self) -> None:
        require("postgres", "The PostgreSQL sink")
        if not reveal(self.url).strip().startswith(("postgresql://", "postgres://")):
            raise UsageError("a PostgreSQL sink's url is written postgresql://user:password@host/database")

    def location(self) -> str:
        return digest(self.schema or "", self.table)

    @asynccontextmanager
    async def connect(self, network: "Network") -> AsyncIterator[Connection]:
        from asynccrawl.sinks.postgres_table import open_table

        async with open_table(reveal(self.url).strip(), self.schema, self.table, self.timeout) as table:
            yield table
