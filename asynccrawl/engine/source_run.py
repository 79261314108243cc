"""One run of one source, from opening it to its report."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from time import monotonic

from asynccrawl.engine import curation, finalize
from asynccrawl.engine.frontier import Frontier
from asynccrawl.engine.journal import Journal
from asynccrawl.engine.loop import Loop
from asynccrawl.engine.template import apply_template
from asynccrawl.errors import CrawlError, StoreError
from asynccrawl.model import Progress, Reason, Report, Status, digest
from asynccrawl.net.client import Client
from asynccrawl.net.network import Network
from asynccrawl.sources.settings import Controls, Source
from asynccrawl.sources.visitor import Context, Runner, Visitor
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.visitor import WebsiteVisitor
from asynccrawl.store import documents, doubts, duplicates, runs
from asynccrawl.store.deletion import Hold
from asynccrawl.store.outcomes import Generation

_BOTTOMLESS = 2**62
_RATE_SECONDS = 3.0


class SourceRun:
    def __init__(self, settings: Source, controls: Controls, journal: Journal, network: Network, runner: Runner):
        self._settings, self._controls, self._journal = settings, controls, journal
        self._resources = AsyncExitStack()
        self._http = Client(settings, home=settings.home, network=network)
        context = Context(self._http, runner, controls, journal.store, journal.source, journal.warn, self._resources)
        self._visitor = _visitor_for(settings, context)
        self._frontier = Frontier(self._visitor.concurrency, self._http.is_throttled)
        self._hold = (
            None if controls.allow_mass_delete else Hold(settings.mass_delete_count, settings.mass_delete_share)
        )
        self._loop: Loop | None = None
        self._interruption: asyncio.Timeout | None = None
        self._stopped = self._out_of_time = False
        self._samples = deque([(monotonic(), 0)])
        self._report: Report | None = None

    @property
    def report(self) -> Report:
        return self._report or self._journal.report()

    def progress(self) -> Progress:
        tally, now, http = self._journal.tally, monotonic(), self._http
        self._samples.append((now, tally.fetched))
        while len(self._samples) > 2 and now - self._samples[1][0] > _RATE_SECONDS:
            self._samples.popleft()
        then, fetched_then = self._samples[0]
        rate = (tally.fetched - fetched_then) / (now - then) if now > then else 0.0
        counts = tally.fetched, self._frontier.size, tally.counts["failed"]
        return Progress(self._settings.name, *counts, rate, http.delay, http.waiting)

    def stop(self) -> None:
        """End soon, keeping all that has been done. Running the source again resumes."""
        self._stopped = True
        if self._loop:
            self._loop.stop()
        if self._interruption and not self._interruption.expired():
            self._interruption.reschedule(0)

    async def run(self) -> None:
        """Never raises for a fault of the source or the store: the report tells of those."""
        journal, audience = self._journal, self._settings.audience
        if audience not in journal.source.state.grants:
            journal.source.state.grants.append(audience)
        try:
            async with self._resources:
                self._resources.push_async_exit(self._http)
                if self._controls.max_time:
                    timer = asyncio.get_running_loop().call_later(self._controls.max_time, self._run_out_of_time)
                    self._resources.callback(timer.cancel)
                status, error = await self._crawl()
        except CrawlError as fault:
            status, error = "failed", str(fault)
            if self._loop and not isinstance(fault, StoreError):
                with suppress(StoreError):
                    await finalize.amend(self._loop, self._hold)
                    await journal.store.write(runs.close, self._loop.generation, finished=False)
        try:  # however the run has gone; if the process is killed first, the next run does it
            await finalize.enforce_audience(journal, audience)
        except StoreError as fault:
            status, error = "failed", error or str(fault)
        if bugs := [each for each in journal.tally.failures.values() if each.reason is Reason.INTERNAL_ERROR]:
            status, error = "failed", error or f"a fault in asynccrawl ({bugs[0].detail}); -v shows its traceback"
        self._report = journal.report(status, error)
        with suppress(StoreError):  # the report already says what is wrong with the store
            await journal.write(lambda db, tally: None, status, error)

    def _run_out_of_time(self) -> None:
        self._out_of_time = True
        self.stop()

    async def _crawl(self) -> tuple[Status, str | None]:
        settings, visitor, journal = self._settings, self._visitor, self._journal
        if not (generation := await self._begin()):
            return (
                ("failed", "the time was up before the source answered") if self._out_of_time else ("incomplete", None)
            )
        loop = self._loop = Loop(settings, visitor, generation, journal, self._frontier)
        hold = self._hold
        covered = await self._cover(loop)
        if problem := visitor.problem:
            await finalize.conclude(loop, hold)
            await finalize.amend(loop, hold)
            await journal.store.write(runs.close, generation, finished=False)
            return "failed", problem

        orphans = None
        if covered:
            async with self._interruptible():
                orphans = await finalize.find_orphans(loop, hold)
        is_finished = orphans is not None and not generation.targeted
        complaint = visitor.finished() if is_finished else None
        await finalize.conclude(loop, hold, orphans)
        await finalize.amend(loop, hold)
        if isinstance(settings, Website) and (orphans or self._out_of_time or not self._stopped):
            await apply_template(loop, settings, is_whole=orphans is not None)
        if copies := await journal.store.read(duplicates.explain, generation):
            journal.tally.explain(copies)
        if is_finished:
            await self._explain_what_is_missing()
        if held := journal.tally.held:
            too_many = f"{len(held):,} deletions were held back as too many; if right, use --allow-mass-delete"
            complaint = f"{complaint}. {too_many}" if complaint else too_many
        return ("failed", complaint) if complaint else ("complete" if orphans else "incomplete", None)

    async def _begin(self) -> Generation | None:
        """Open the source, and begin or resume a generation. None if the run was stopped first."""
        settings, visitor, controls, journal = self._settings, self._visitor, self._controls, self._journal
        source, extraction = journal.source, settings.extraction_fingerprint
        run = journal.run = await journal.store.write(runs.start, source.id, visitor.mode, extraction, controls.rebuild)
        if controls.discovered and await journal.store.read(runs.unfinished, source.id) is not None:
            journal.warn("the last crawl did not finish, so there may be more pages than it found: crawl again")
        only = None
        async with self._interruptible():
            await visitor.open()
            only = dict([await visitor.locate(address) for address in controls.only])
        if only is None:
            return None
        generation = Generation(
            run, run, source.id, source.name, visitor.mode, run, visitor.follow_links, visitor.queue
        )
        bounds = repr((settings.home, source.state.start, source.exclusions)) + visitor.coverage
        scope = digest(visitor.mode, settings.scope_fingerprint, bounds)
        return await journal.store.write(runs.begin, generation, scope, settings.home, only)

    async def _cover(self, loop: Loop) -> bool:
        """Visit every node, and then again those whose doubtful answers are now believed."""
        limit = _BOTTOMLESS if self._settings.depth is None else self._settings.depth
        # The last stage only gives a reason to what is too deep, once no shorter route can turn up.
        stages = sorted({0 if self._visitor.lists_first else limit, limit, _BOTTOMLESS})
        reviewed: set[int] = set()
        while True:
            covered = True
            for deepest in stages:
                covered = covered and not self._stopped and await loop.run(deepest)
                if deepest == limit:  # what is left is mostly work for one core
                    self._journal.store.begin_checkpoint()
                while covered and deepest == limit and await finalize.next_round(loop):
                    covered = not self._stopped and await loop.run(deepest)
            believed = await self._journal.write(
                partial(doubts.review, generation=loop.generation, reviewed=reviewed, is_covered=covered)
            )
            if not (covered and believed):
                return covered

    async def _explain_what_is_missing(self) -> None:
        journal = self._journal
        for warning in await journal.store.read(curation.unmatched_rules, journal.source):
            journal.warn(warning)
        if (names := self._settings.transform_names) and (
            missed := await journal.store.read(documents.count_untransformed, journal.source.id, names)
        ):
            journal.warn(f"the transforms have not seen {missed:,} of the documents, which were not read: see prune")
        if not (journal.tally.pages or journal.tally.held) and self._visitor.mode != "incremental":
            report = journal.report()
            causes = (*report.skips, *report.failures)
            named = "; ".join(f"{each.count:,} {each.reason}, such as {each.example}" for each in causes[:3])
            has_noindex = any(each.reason is Reason.NOINDEX for each in causes)
            remedy = "; if the site is yours, see --ignore-noindex" * has_noindex
            journal.warn(f"no document was found: {named or 'the source lists nothing'}{remedy}")

    @asynccontextmanager
    async def _interruptible(self) -> AsyncIterator[None]:
        """Leave the block early if the run is stopped."""
        try:
            async with asyncio.timeout(0 if self._stopped else None) as self._interruption:
                yield
        except TimeoutError:
            if not self._stopped:
                raise
        finally:
            self._interruption = None


def _visitor_for(settings: Source, context: Context) -> Visitor:
    if not isinstance(settings, Website):
        from asynccrawl.sources.custom.settings import Connector
        from asynccrawl.sources.custom.visitor import CustomVisitor

        assert isinstance(settings, Connector)
        return CustomVisitor(settings, context)
    if context.controls.offline:
        from asynccrawl.sources.website.offline import OfflineVisitor

        return OfflineVisitor(settings, context)
    if settings.type == "urls":
        from asynccrawl.sources.lists.settings import UrlList
        from asynccrawl.sources.lists.visitor import ListVisitor

        assert isinstance(settings, UrlList)
        return ListVisitor(settings, context)
    return WebsiteVisitor(settings, context)
