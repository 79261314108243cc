"""The life of a job: it waits its turn, runs, ends and expires."""

import asyncio
import logging
import shutil
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self
from uuid import uuid4

import msgspec

from asynccrawl.api import ledger
from asynccrawl.api.ledger import Job, Kind, Ledger, Status
from asynccrawl.api.requests import Batch, Crawl
from asynccrawl.api.scraper import Scraper
from asynccrawl.api.work import Work
from asynccrawl.errors import CrawlError, SourceBusy, SourceError, StoreError, UsageError
from asynccrawl.net.settings import is_plain_header
from asynccrawl.store import sources

log = logging.getLogger(__name__)

RUNNING = 8
UNFINISHED = 100
KEPT = 10_000
LIFETIME = 24 * 3600.0
"""How long a job may run, and how long it is kept after its end."""
_TIDY_SECONDS = 60.0


class Busy(CrawlError):
    """A limit is reached, and the caller may try again."""


class Jobs:
    """Entering it resumes the jobs that were unfinished. Leaving it pauses them."""

    def __init__(self, scraper: Scraper, folder: Path) -> None:
        self.ledger = Ledger(folder / "jobs.db")
        self._scraper, self._folder = scraper, folder
        self._going: dict[str, tuple[Work, asyncio.Task[None]]] = {}
        self._turns, self._admitting = asyncio.Semaphore(RUNNING), asyncio.Lock()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as resources:
            try:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                resources.enter_context(sources.locked(self.ledger.path, "api"))
            except OSError as error:
                raise UsageError(f"cannot keep jobs in {self._folder}: {error.strerror}") from None
            except SourceBusy:
                raise UsageError(f"another server keeps its jobs in {self._folder}: give this one a --db") from None
            await resources.enter_async_context(self.ledger)
            resources.push_async_callback(self._pause)
            unfinished = await self.ledger.read(ledger.unfinished)
            for left in set(self._folder.glob("crawl-*")) - {self._workspace(job) for job in unfinished}:
                shutil.rmtree(left, ignore_errors=True)
            for job in unfinished:
                self._launch(job, None)
            resources.callback(asyncio.create_task(self._keep_tidy()).cancel)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def start(self, request: Crawl | Batch, idempotency: str | None) -> Job:
        """A job that has been recorded must be launched, even if its caller hangs up."""
        return await asyncio.shield(self._start(request, idempotency))

    async def cancel(self, job: Job) -> None:
        await asyncio.shield(self._cancel(job))

    def waiting(self, job: Job) -> int:
        return going[0].waiting if (going := self._going.get(job.id)) else 0

    async def _start(self, request: Crawl | Batch, idempotency: str | None) -> Job:
        kind: Kind = "crawl" if isinstance(request, Crawl) else "batch"
        idempotency = idempotency and f"{kind} {idempotency!a}"
        async with self._admitting:
            if earlier := await self.ledger.read(ledger.repeated, idempotency):
                return earlier
            if len(self._going) >= UNFINISHED:
                raise Busy(f"{UNFINISHED} jobs are unfinished: wait for one, or cancel it")
            if await self.ledger.read(ledger.count) >= KEPT:
                raise Busy(f"{KEPT:,} jobs are kept: wait for some to expire")
            headers = request.scrape_options.headers
            request.scrape_options.headers = {}  # they may be credentials, which never go to disk
            has_secrets = not all(map(is_plain_header, headers))
            if not has_secrets:
                request.scrape_options.headers = headers
            expires, warning = time.time() + 2 * LIFETIME, "; ".join(request.job_warnings)
            job = Job(str(uuid4()), kind, "scraping", expires, warning, has_secrets, idempotency=idempotency or None)
            await self.ledger.write(ledger.add, job, msgspec.json.encode(request))
            self._launch(job, headers)
        return job

    async def _cancel(self, job: Job) -> None:
        if going := self._going.get(job.id):
            going[1].cancel()
            await asyncio.wait([going[1]])
            await self._finish(job, "cancelled")

    def _launch(self, job: Job, headers: Mapping[str, str] | None) -> None:
        work = Work(job, self._scraper, self.ledger)
        self._going[job.id] = work, (task := asyncio.create_task(self._see_out(work, headers)))
        task.add_done_callback(lambda _: self._going.pop(job.id))

    async def _see_out(self, work: Work, headers: Mapping[str, str] | None) -> None:
        error = None
        try:
            async with self._turns, asyncio.timeout(LIFETIME):
                await self._do(work, headers)
        except TimeoutError:
            error = f"the job was stopped after {LIFETIME / 3600:g} hours"
        except CrawlError as fault:
            error = str(fault)
        except Exception as fault:
            log.exception("job %s broke off", work.job.id)
            error = f"a fault in asynccrawl ({type(fault).__name__}: {fault})"
        await self._finish(work.job, "completed" if error is None else "failed", error)

    async def _do(self, work: Work, headers: Mapping[str, str] | None) -> None:
        job = work.job
        if job.has_secrets and headers is None:
            raise SourceError("the server was restarted, and does not store a job's headers: start the job again")
        body = await self.ledger.read(ledger.request_of, job.id)
        request: Crawl | Batch = msgspec.json.decode(body, type=Crawl if job.kind == "crawl" else Batch)
        if headers:
            request.scrape_options.headers = dict(headers)
        if isinstance(request, Batch):
            await work.batch(request)
        else:
            self._workspace(job).mkdir(exist_ok=True)
            await work.crawl(request, self._workspace(job) / "crawl.db")

    async def _finish(self, job: Job, status: Status, error: str | None = None) -> None:
        await self.ledger.write(ledger.finish, job.id, status, error, time.time() + LIFETIME)
        await asyncio.to_thread(shutil.rmtree, self._workspace(job), ignore_errors=True)

    def _workspace(self, job: Job) -> Path:
        return self._folder / f"crawl-{job.id}"

    async def _keep_tidy(self) -> None:
        while True:
            try:
                await self.ledger.write(ledger.forget_expired)
            except StoreError as error:
                log.warning("expired jobs stay for now: %s", error)
            await asyncio.sleep(_TIDY_SECONDS)

    async def _pause(self) -> None:
        tasks = [task for _, task in self._going.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
