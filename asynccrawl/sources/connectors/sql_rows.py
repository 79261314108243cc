"""Reading a database's rows as nodes, off the event loop."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from asynccrawl.errors import NodeError, SourceError
from asynccrawl.model import Content, Listing, Node, Permissions, Reason, digest
from asynccrawl.net.secrets import Secret, conceal, reveal
from asynccrawl.sources.connectors.bodies import Item, as_html, as_listed, as_page
from asynccrawl.sources.connectors.sql_snapshot import Batches, Snapshot
from asynccrawl.sources.connectors.sql_table import Table
from asynccrawl.sources.custom.access import NOBODY, Unverified

Row = Mapping[Any, Any]

_PAGE = 500
_FEW_ROWS = 5
_ELEMENT = r'"((?:[^"\\]|\\.)*)"|([^",{}\\]+)'
_POSTGRES_ARRAY = re.compile(rf"\{{(?:(?:{_ELEMENT})(?:,(?:{_ELEMENT}))*)?\}}")


@asynccontextmanager
async def open_database(
    url: Secret | str, password: Secret | str | None, tables: Sequence[Table], provider: str, deadline: float
) -> AsyncIterator["Database"]:
    engine = await asyncio.to_thread(_engine, url, password)
    readers = {quote(table.name, safe=""): TableReader(engine, table, provider, deadline) for table in tables}
    try:
        for reader in readers.values():
            await asyncio.to_thread(reader.check)
        yield Database(readers)
    finally:
        await asyncio.gather(*(reader.close() for reader in readers.values()))
        await asyncio.to_thread(engine.dispose)


class Database:
    def __init__(self, readers: Mapping[str, "TableReader"]) -> None:
        self._readers = readers

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        if parent.id:
            return await self._readers[parent.id].listing(cursor)
        return Listing([Node(key, "folder", reader.table.name) for key, reader in self._readers.items()])

    async def extract(self, node: Node) -> Content:
        if fault := node.data.get("fault"):
            raise NodeError(Reason.UNREADABLE, fault)
        return as_listed(node, await self._readers[node.id.partition("/")[0]].find(node))


class TableReader:
    def __init__(self, engine: sa.Engine, table: Table, provider: str, deadline: float) -> None:
        self.table = table
        self._provider = provider
        self._deadline = deadline
        self._engine = engine
        self._relation = _relation(table)
        self._snapshots: dict[bool, Snapshot] = {}
        self._lookups, self._lookup_seconds = 0, 0.0
        self._null_keys = 0
        self._looking_up = asyncio.Lock()

    def check(self) -> None:
        """Find a wrong password, table or column before any row is read."""
        try:
            list(self._execute(self._select(with_text=True).where(sa.false())))
        except NodeError as error:
            raise SourceError(error.detail) from None

    async def close(self) -> None:
        await asyncio.gather(*(snapshot.close() for snapshot in self._snapshots.values()))

    async def listing(self, cursor: str | None) -> Listing:
        snapshot = self._snapshot(with_text=not self.table.version)
        snapshot_id, _, position = (cursor or "").partition(" ")
        start = int(position) if snapshot_id == snapshot.id else 0  # a resumed run lists the table again
        nodes, has_more = await snapshot.page(start, _PAGE)
        if has_more or (nodes and (snapshot.repeats or self._null_keys)):  # a fault comes after the last good row
            return Listing(nodes, f"{snapshot.id} {start + len(nodes)}")
        return Listing([*nodes, *self._bad_keys(snapshot)])

    def _bad_keys(self, snapshot: Snapshot) -> Iterator[Node]:
        """They fail as a node of their own. If the listing failed, the rows that have left it would not be deleted."""
        name, key = self.table.name, ", ".join(self.table.key)
        if snapshot.repeated:
            fault = f"rows of {name} share a key, as in {snapshot.repeated}: {key} must be unique"
        elif self._null_keys:
            fault = f"{name} has a row whose key is null"
        else:
            return
        if snapshot.repeats + self._null_keys > max(snapshot.size, _FEW_ROWS):  # it is no key, so nothing is deleted
            raise NodeError(Reason.SOURCE_ERROR, fault)
        yield Node(f"{quote(name, safe='')}/bad keys", "page", has_children=False, data={"fault": fault})

    async def find(self, node: Node) -> Item | None:
        """Look a few changed rows up by key. For many, or a key that does not equal its own text, read them all."""
        async with self._looking_up:
            if self._lookups_are_cheaper():
                started = monotonic()
                item = await asyncio.to_thread(self._look_up, node)
                self._lookups += 1
                self._lookup_seconds += monotonic() - started
                if item:
                    return item
            snapshot = self._snapshot(with_text=True)
        return await snapshot.find(node.id)

    def _lookups_are_cheaper(self) -> bool:
        if True in self._snapshots or not (listed := self._snapshots.get(False)):
            return False
        # The time matters where the key has no index, and each look-up is a scan.
        return self._lookups < max(_PAGE, listed.size // 50) and self._lookup_seconds < max(1, listed.seconds)

    def _look_up(self, node: Node) -> Item | None:
        values = (
            bytes.fromhex(each["hex"]) if isinstance(each, dict) and "hex" in each else each
            for each in node.data["key"]
        )
        # Untyped, so that the database reads a UUID or a date from its text.
        matches = (
            self._relation.c[name] == sa.bindparam(None, value, sa.types.NullType())
            for name, value in zip(self.table.key, values, strict=True)
        )
        with suppress(NodeError):
            for rows in list(self._execute(self._select(with_text=True).where(*matches))):
                for row in rows:
                    if (found := self._node(row)).id == node.id:
                        return found, _body(self.table, found, row)
        return None

    def _snapshot(self, *, with_text: bool) -> Snapshot:
        if with_text not in self._snapshots:
            self._snapshots[with_text] = Snapshot(self._scan(with_text=with_text))
        return self._snapshots[with_text]

    def _scan(self, *, with_text: bool) -> Batches:
        table, null_keys = self.table, 0
        for rows in self._execute(self._select(with_text=with_text)):
            keyed = [row for row in rows if all(row[name] is not None for name in table.key)]
            null_keys += len(rows) - len(keyed)
            yield [(node := self._node(row), _body(table, node, row) if with_text else None) for row in keyed]
        self._null_keys = null_keys

    def _select(self, *, with_text: bool) -> sa.Select[Any]:
        return sa.select(*(self._relation.c[name] for name in self.table.columns(with_text=with_text)))

    def _execute(self, query: sa.Select[Any]) -> Iterator[Sequence[Row]]:
        """Each query has a transaction of its own, which is never committed."""
        try:
            with self._engine.connect() as connection:
                if connection.dialect.name == "postgresql":
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {self._deadline * 1000:.0f}")
                with connection.execute(query.execution_options(yield_per=_PAGE)) as result:
                    yield from result.mappings().partitions(_PAGE)
        except DBAPIError as error:
            # Later lines repeat the query, or quote rows.
            cause = str(error.orig).strip().partition("\n")[0].partition(" with text ")[0]
            raise NodeError(Reason.SOURCE_ERROR, f"cannot read {self.table.name}: {cause}") from None

    def _node(self, row: Row) -> Node:
        table = self.table
        key = [_plain(row[name]) for name in table.key]
        parts = (table.name, *(str(each.get("hex", each) if isinstance(each, dict) else each) for each in key))
        identity = "/".join(quote(part, safe="") for part in parts)
        title = " ".join(_text(row[table.title]).split()) if table.title else ""
        # A new row may reuse the key and version of a deleted one, whose text must not reach the new row's readers.
        versioned_by = (table.version, table.allow, table.deny) if table.version else table.text
        marks = [row[name] for name in versioned_by if name]
        recipe = repr((table.text, table.format, table.query))
        node = Node(
            identity,
            "page",
            title,
            (table.url and _text(row[table.url]).strip()) or None,
            version=None if table.version and marks[0] is None else digest(recipe, title, *map(_text, marks)),
            metadata={name: _plain(row[name]) for name in table.metadata if row[name] is not None},
            has_children=False,
            data={"key": key},
        )
        if not table.allow:
            return node
        allow, deny = _names(row[table.allow]), _names(row[table.deny] if table.deny else None)
        if allow is None or deny is None:
            column = table.allow if allow is None else table.deny
            cause = f"nobody may read the rows of {table.name} whose {column} is not a list of identities"
            return Unverified.of(node.replace(permissions=NOBODY), cause)
        allow, deny = ([f"{self._provider}:{name}" for name in names] for names in (allow, deny))
        return node.replace(permissions=Permissions.only(allow, deny))


def _engine(database: Secret | str, password: Secret | str | None) -> sa.Engine:
    try:
        url = sa.make_url(reveal(database).strip())
    except (ArgumentError, ValueError):
        raise SourceError("database is not a URL such as postgresql://user@host/name") from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if password:
        url = url.set(password=reveal(password))
    conceal(url.password or "")
    if url.get_backend_name() == "sqlite" and "uri" not in url.query:
        # Read-only, or a misspelt path would become an empty database.
        url = url.set(database=Path(url.database or "").expanduser().absolute().as_uri())
        url = url.update_query_dict({"uri": "true", "mode": "ro"})
    try:
        if url.get_dialect().is_async:
            raise SourceError(f"{url.drivername} is an async driver: name a blocking one, which is run in a thread")
        return sa.create_engine(url, pool_pre_ping=True, max_overflow=-1)
    except (ArgumentError, ImportError) as error:
        raise SourceError(f"cannot load the driver for {url.drivername}: {error}") from None


def _relation(table: Table) -> sa.FromClause:
    columns: list[sa.ColumnClause[Any]] = [sa.column(name) for name in table.columns(with_text=True)]
    if table.query:
        # SQLAlchemy would take a colon for a parameter, and a closing comment would swallow the bracket.
        query = table.query.strip().removesuffix(";").replace(":", r"\:")
        return sa.text(f"{query}\n").columns(*columns).subquery("query")
    schema, _, name = table.name.rpartition(".")
    return sa.table(name, *columns, schema=schema or None)


def _body(table: Table, node: Node, row: Row) -> Content:
    text = "\n\n".join(_text(row[name]) for name in table.text)
    if table.format == "markdown":
        return Content(text.encode(errors="replace"), "text/markdown; charset=utf-8")
    return as_page(node.name, text if table.format == "html" else as_html(text))


def _names(value: object) -> list[str] | None:
    """Return the identities in a permission column, or None if it cannot be understood."""
    if not isinstance(value, list | tuple | set):
        text = _text(value).strip()
        if _POSTGRES_ARRAY.fullmatch(text):  # the driver leaves an array of enums or domains as text
            elements = re.findall(_ELEMENT, text)
            value = [re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in elements if bare != "NULL"]
        elif text.startswith(("[", "{")):
            try:
                value = json.loads(text)
            except ValueError:
                return None
        else:
            value = text.split(",")
    if not isinstance(value, list | tuple | set) or any(isinstance(each, list | dict) for each in value):
        return None
    return [name for each in value if (name := _text(each).strip())]


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _plain(value: object) -> object:
    if isinstance(value, bytes | memoryview):
        return {"hex": value.hex()}
    return json.loads(json.dumps(value, default=str))
