"""Noticing that a sink or the database has gone back in time, by the bookmark that each push leaves in the sink."""

from dataclasses import dataclass

from asynccrawl.sinks.protocol import Bookmark, Connection, SinkError
from asynccrawl.store import changes, history, sinks
from asynccrawl.store.database import Store
from asynccrawl.store.sinks import SinkState


class DatabaseBehind(SinkError):
    """Sending it anything would bring back what was deleted or restricted after the backup."""

    def __init__(self) -> None:
        super().__init__(
            "it holds changes that this database lacks, as when a backup is restored: "
            "crawl to catch up, and then push with --reset"
        )


@dataclass
class Bookmarks:
    store: Store
    name: str
    sink: Connection

    async def check(self, state: SinkState) -> SinkState:
        """Before a push. If the sink has lost documents, make them all due again."""
        found = await self.sink.bookmark(await self.store.read(history.database_id))
        if not state.resetting and await self._is_lost(found):
            raise DatabaseBehind
        if found.sent < state.bookmarked or (state.was_filled and not await self._is_filled()):
            state = state.replace(bookmarked=0, was_filled=False)
            await self.store.write(sinks.save_state, self.name, state, rewind=True)
        return state

    async def leave(self) -> Bookmark:
        """Return the one that the sink then shows."""
        database = await self.store.read(history.database_id)
        sent = await self.store.read(changes.cursor_of, sinks.consumer(self.name))
        now = Bookmark(sent, *await self.store.read(history.end))
        if (shown := await self.sink.bookmark(database)) != now:
            await self.sink.save_bookmark(database, now)
            shown = await self.sink.bookmark(database)
        return shown

    async def finish(self, state: SinkState) -> SinkState:
        """After a whole push. A reset goes on until the bookmark is replaced, or the next push would be refused."""
        shown = await self.leave()
        return state.replace(
            bookmarked=shown.sent, was_filled=await self._is_filled(), resetting=await self._is_lost(shown)
        )

    async def _is_filled(self) -> bool:
        return await self.sink.holds_any(await self.store.read(changes.logged_sources))

    async def _is_lost(self, bookmark: Bookmark) -> bool:
        return not await self.store.read(history.includes, history.Position(bookmark.end, bookmark.mark))
