"""The crawls that the console itself runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from asynccrawl.crawler import Crawler
from asynccrawl.engine.run import Run
from asynccrawl.errors import SourceBusy
from asynccrawl.sources.settings import Source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Going:
    controls: Mapping[str, Any]
    run: Run
    ending: asyncio.Task[None]


class Crawls:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._going: dict[str, _Going] = {}
        self._turn = asyncio.Lock()

    @property
    def names(self) -> set[str]:
        return set(self._going)

    def waiting(self, name: str) -> str | None:
        going = self._going.get(name)
        return next((each.waiting for each in going.run.progress), None) if going else None

    async def start(self, source: Source, controls: Mapping[str, Any]) -> None:
        async with self._turn:
            await self._start(source, controls)

    async def pause(self, name: str) -> None:
        async with self._turn:
            await self._stop(name)

    @asynccontextmanager
    async def set_aside(
        self, name: str, resume_as: Callable[[], Awaitable[Source]] | None = None
    ) -> AsyncIterator[None]:
        """Free a source's lock for the block, if one of these crawls holds it."""
        async with self._turn:
            stopped = await self._stop(name)
            try:
                yield
            except SourceBusy:
                raise SourceBusy(
                    f"{name} is being crawled by another program: let that finish, or stop it with Ctrl-C,"
                    " which loses nothing, and try again"
                ) from None
            finally:
                if resume_as and stopped and stopped.run.report.status == "incomplete":
                    await self._start(await resume_as(), stopped.controls)

    async def close(self) -> None:
        async with self._turn:
            await asyncio.gather(*map(self._stop, list(self._going)))

    async def _start(self, source: Source, controls: Mapping[str, Any]) -> None:
        entered = AsyncExitStack()
        run = await entered.enter_async_context(self._crawler.crawl(source, **controls))

        async def see_out() -> None:
            try:
                async with entered:
                    await run.wait()
            except Exception:
                log.exception("the crawl of %s broke off", source.name)
            finally:
                del self._going[source.name]

        self._going[source.name] = _Going(controls, run, asyncio.create_task(see_out()))

    async def _stop(self, name: str) -> _Going | None:
        if going := self._going.get(name):
            going.run.stop()
            await asyncio.wait([going.ending])
        return going
