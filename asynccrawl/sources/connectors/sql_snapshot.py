"""The result of one query, copied to a temporary file as fast as the database sends it.

Paging by key would need `ORDER BY` and `>=` to agree, and for enums and floats they do not. Keeping a cursor open
would hold a lock or a transaction for the whole crawl.
"""

import asyncio
import pickle
import sqlite3
from collections import Counter
from collections.abc import Generator
from secrets import token_hex
from time import monotonic

from asynccrawl.model import Content, Node

Batches = Generator[list[tuple[Node, Content | None]]]

_IDS_AFTER = "SELECT id FROM rows WHERE rowid > ?"


class Snapshot:
    """It can be read while it is being filled."""

    def __init__(self, batches: Batches) -> None:
        self.id = token_hex(8)
        self.size = 0
        self.seconds = 0.0
        self.repeated: str | None = None
        """An id that several rows have. Only the first of them is kept."""
        self.repeats = 0
        self._file = sqlite3.connect("")  # private, and deleted however the process ends
        self._file.execute("CREATE TABLE rows (id TEXT UNIQUE, node BLOB, body BLOB)")
        self._error: Exception | None = None
        self._is_done = self._is_closing = False
        self._grown = asyncio.Condition()
        self._filling = asyncio.create_task(self._fill(batches))

    async def page(self, start: int, size: int) -> tuple[list[Node], bool]:
        """Return some nodes, and whether to ask for more. An error is raised after the last good row."""
        async with self._grown:
            await self._grown.wait_for(lambda: self._is_done or self.size > start + size)
        if self._error and start >= self.size:
            raise self._error
        rows = self._file.execute("SELECT node FROM rows WHERE rowid > ? ORDER BY rowid LIMIT ?", (start, size))
        return [pickle.loads(node) for (node,) in rows], self.size > start + size or self._error is not None

    async def find(self, node_id: str) -> tuple[Node, Content] | None:
        query = "SELECT node, body FROM rows WHERE id = ?"
        async with self._grown:
            while not (row := self._file.execute(query, (node_id,)).fetchone()) and not self._is_done:
                await self._grown.wait()
        if not row and self._error:
            raise self._error
        return (pickle.loads(row[0]), pickle.loads(row[1])) if row else None

    async def close(self) -> None:
        self._is_closing = True
        await self._filling
        self._file.close()

    async def _fill(self, batches: Batches) -> None:
        started = monotonic()
        try:
            while not self._is_closing and (batch := await asyncio.to_thread(next, batches, None)) is not None:
                rows = [(node.id, pickle.dumps(node), pickle.dumps(body)) for node, body in batch]
                added = self._file.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?)", rows).rowcount
                if added < len(rows):
                    self.repeats += len(rows) - added
                    kept = Counter(each for (each,) in self._file.execute(_IDS_AFTER, (self.size,)))
                    self.repeated = next(iter(Counter(node.id for node, _ in batch) - kept))
                self.size, self.seconds = self.size + added, monotonic() - started
                async with self._grown:
                    self._grown.notify_all()
            await asyncio.to_thread(batches.close)
        except Exception as error:
            self._error = error
        self._is_done = True
        async with self._grown:
            self._grown.notify_all()
