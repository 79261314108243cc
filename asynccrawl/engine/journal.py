"""One run's record: its counts and the source's state, which are saved with every commit."""

from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from asynccrawl.model import Report, Status
from asynccrawl.net.secrets import presentable
from asynccrawl.store import runs
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.tally import Tally

T = TypeVar("T")
Publish = Callable[[list[tuple[bytes, int]]], Awaitable[None]]
"""Takes the bodies and depths of committed documents. The run waits for it, so a slow consumer slows the fetching."""


class Journal(Struct):
    store: Store
    source: StoredSource
    publish: Publish
    run: int = 0
    tally: Tally = field(default_factory=Tally)
    started: float = field(default_factory=monotonic)

    def warn(self, warning: str) -> None:
        self.tally.warn(presentable(warning))

    def report(self, status: Status | None = None, error: str | None = None, tally: Tally | None = None) -> Report:
        seconds, error = round(monotonic() - self.started, 3), error and presentable(error)
        report = (tally or self.tally).report(source=self.source.name, error=error, seconds=seconds)
        return report.replace(status=status) if status else report

    async def write(
        self, work: Callable[[Connection, Tally], T], status: Status | None = None, error: str | None = None
    ) -> T:
        """Do work that adds to the counts, and save the run in the same transaction. A status ends the run."""
        state, before, added = msgspec.json.encode(self.source.state), Tally().add(self.tally), Tally()

        def transaction(db: Connection) -> T:
            result = work(db, added)
            runs.save(db, self.run, state, self.report(status, error, before.add(added)), status)
            return result

        result = await self.store.write(transaction)
        self.tally.add(added)
        return result
