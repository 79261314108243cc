"""An open custom source. Its functions are called in turn and under a deadline, and what they return is checked."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import msgspec
from aiolimiter import AsyncLimiter

from asynccrawl.errors import NodeError, SourceError
from asynccrawl.model import Content, Listing, Node, Reason
from asynccrawl.net.client import Client
from asynccrawl.net.codings import too_large
from asynccrawl.sources.calls import call, call_once, wrong_type
from asynccrawl.sources.custom.content import Extracted
from asynccrawl.sources.custom.listings import checked
from asynccrawl.sources.custom.settings import Connector, Hierarchy
from asynccrawl.store.outcomes import ROOT


class Connection:
    def __init__(self, settings: Connector, hierarchy: Hierarchy) -> None:
        self.root = Node(ROOT, "folder", settings.name)
        self.lists_changes = hierarchy.changes is not None
        self.hides = hierarchy.is_hidden is not None
        self._settings = settings
        self._hierarchy = hierarchy
        self._turn = AsyncLimiter(1, settings.call_gap).acquire if settings.call_gap else None

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        return checked("discover", await self._call("discover", self._hierarchy.discover, parent, cursor))

    async def changes(self, checkpoint: str, cursor: str | None) -> Listing:
        assert self._hierarchy.changes
        return checked("changes", await self._call("changes", self._hierarchy.changes, checkpoint, cursor))

    async def is_hidden(self, node: Node) -> bool:
        assert self._hierarchy.is_hidden
        return await self._call("is_hidden", self._hierarchy.is_hidden, node) is True

    async def extract(self, node: Node) -> Extracted:
        content = await self._call("extract", self._hierarchy.extract, node)
        mime_type = node.mime_type
        if isinstance(content, Content):
            mime_type, content = content.mime_type or mime_type, content.data
        if not isinstance(mime_type, str | None):
            raise wrong_type("extract", mime_type, "a string as its MIME type")
        if is_records := isinstance(content, list):
            content = _as_json(content)
        elif isinstance(content, bytearray | memoryview):
            content = bytes(content)
        elif not isinstance(content, bytes | str):
            raise wrong_type("extract", content, "Content, bytes, text or a list of records")
        if len(content) > self._settings.max_bytes:
            raise too_large(self._settings.max_bytes)
        # A subclass, such as a parser's own kind of string, may not survive the way to a worker.
        return Extracted(str.__str__(content) if isinstance(content, str) else bytes(content), mime_type, is_records)

    def _call(self, role: str, function: Callable[..., Awaitable[Any]], *args: Any) -> Awaitable[Any]:
        return call(self._settings, role, function, *args, turn=self._turn)


@asynccontextmanager
async def connected(settings: Connector, http: Client, warn: Callable[[str], None]) -> AsyncIterator[Connection]:
    """Raises SourceError if the source cannot be opened. Failing to close it is only worth a warning."""

    async def connect() -> tuple[AbstractAsyncContextManager[Hierarchy], Hierarchy]:
        manager = settings.connect(http)  # anew at each attempt, since one cannot be entered twice
        return manager, await manager.__aenter__()

    try:
        manager, hierarchy = await call(settings, "open", connect)
    except NodeError as error:
        raise SourceError(error.detail) from None
    try:
        if not isinstance(hierarchy, Hierarchy):
            raise SourceError(f"connect yielded {type(hierarchy).__name__}, not a Hierarchy")
        yield Connection(settings, hierarchy)
    finally:
        try:
            await call_once(settings, "close", manager.__aexit__, None, None, None)
        except (NodeError, SourceError) as error:
            warn(str(error))


def _as_json(records: list[Any]) -> bytes:
    for record in records:
        if not isinstance(record, dict):
            raise wrong_type("extract", record, "a dict as a record")
    try:
        return msgspec.json.encode(records)
    except (TypeError, ValueError, RecursionError) as error:
        raise NodeError(Reason.SOURCE_ERROR, f"extract returned records that are not JSON: {error}") from None
