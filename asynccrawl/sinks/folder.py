"""A folder of Markdown or JSON files that mirrors the sources."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from asynccrawl.model import Document
from asynccrawl.sinks import blocking
from asynccrawl.sinks.markdown import to_markdown
from asynccrawl.sinks.mirror import File, Mirror, folder_id
from asynccrawl.sinks.paths import path_for
from asynccrawl.sinks.protocol import Batch, Bookmark, Connection, Destination

if TYPE_CHECKING:
    from asynccrawl.net.network import Network


@dataclass(frozen=True, kw_only=True)
class FolderSink(Destination):
    """A folder, with a Markdown or JSON file for each document."""

    path: Path
    format: Literal["markdown", "json"] = "markdown"

    def location(self) -> str | None:
        found = folder_id(self.path)
        return None if found is None else f"{found} {self.format}"

    @asynccontextmanager
    async def connect(self, network: "Network") -> AsyncIterator[Connection]:
        async with blocking.opened(mirror := Mirror(self.path)) as thread:
            yield _Folder(mirror, thread, self.format)


class _Folder(Connection):
    def __init__(self, mirror: Mirror, thread: blocking.Thread, format: str) -> None:
        self._mirror = mirror
        self._thread = thread
        self._format = format
        self.target = f"{mirror.id} {format}"

    async def send(self, batch: Batch) -> Mapping[str, str]:
        def write() -> dict[str, str]:
            files = dict.fromkeys(batch.deleted) | {each.id: self._file(each) for each in batch.documents}
            return self._mirror.update(files, {each.id: each.source for each in batch.documents})

        return await self._thread.run(write)

    async def written(self, sources: Sequence[str]) -> Sequence[str]:
        return await self._thread.run(lambda: self._mirror.documents(sources))

    async def holds_any(self, sources: Sequence[str]) -> bool:
        return await self._thread.run(lambda: self._mirror.holds_any(sources))

    async def bookmark(self, database: str) -> Bookmark:
        return await self._thread.run(lambda: self._mirror.bookmark(f"{database} {self._format}"))

    async def save_bookmark(self, database: str, place: Bookmark) -> None:
        await self._thread.run(lambda: self._mirror.save_bookmark(f"{database} {self._format}", place))

    def _file(self, document: Document) -> File:
        if self._format == "markdown":
            return path_for(document, ".md"), to_markdown(document).encode()
        return path_for(document, ".json"), msgspec.json.format(msgspec.json.encode(document)) + b"\n"
