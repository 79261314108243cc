"""A run of one or more sources, as a program sees it."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from time import monotonic
from typing import Self

from asynccrawl.cancellation import to_the_end
from asynccrawl.engine.curation import note_copies
from asynccrawl.engine.journal import Journal
from asynccrawl.engine.source_run import SourceRun
from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.model import Document, Progress, Report
from asynccrawl.net import access
from asynccrawl.net.network import Network
from asynccrawl.net.sockets import open_file_limit
from asynccrawl.sources.settings import Controls, Source
from asynccrawl.sources.visitor import Runner
from asynccrawl.store import lookups, sources
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.records import unpack
from asynccrawl.store.tally import summed

_UNREAD_DOCUMENTS = 256


class Run:
    """A crawl of one or more sources. `async with` starts it, and leaving the block stops it.

    `async for` yields each added or updated document, once it is committed. Running the same sources again resumes.
    """

    def __init__(
        self, settings: Sequence[Source], controls: Controls, store: Store, network: Network, runner: Runner
    ) -> None:
        if not settings:
            raise UsageError("there is no source to crawl")
        names = set()
        for each in settings:
            if not isinstance(each, Source):
                raise UsageError(f"a source is a Website, a CustomSource or a connector, not {type(each).__name__}")
            if each.name in names:
                raise UsageError(f"two sources are both named {each.name!r}")
            if controls.offline and not getattr(each, "archive", False):
                raise UsageError(f"{each.name} keeps no archive: crawl it with --archive first")
            names.add(each.name)
            access.validate(each)
        self._settings = settings
        self._controls = controls
        self._store = store
        self._shared = network, runner
        self._at_once = max(open_file_limit() // 8, 1)  # each holds a lock, which is an open file
        self._runs: dict[str, SourceRun] = {}
        self._reports: dict[str, Report] = {}
        self._later: deque[Source] = deque()
        self._task: asyncio.Task[None] | None = None
        self._unread: deque[tuple[bytes, int]] = deque()
        self._has_unread, self._has_room = asyncio.Event(), asyncio.Event()
        self._streaming, self._stopped = True, False
        self._started = self._ended = 0.0

    async def __aenter__(self) -> Self:
        order = list(self._settings)
        if len(order) > self._at_once:  # or runs that are cut short would never reach the last ones
            last_runs = await self._store.read(lookups.last_runs)
            order.sort(key=lambda each: last_runs.get(each.name, 0))
        first, later = order[: self._at_once], order[self._at_once :]
        for each in later:
            self._lock(each).close()  # only to refuse now, if another run has it
        with ExitStack() as on_failure:
            locks = [on_failure.enter_context(self._lock(each)) for each in first]
            stored = await self._store.write(self._register)
            opened = [self._open(each, stored[each.name], self._controls) for each in first]
            on_failure.pop_all()
        self._later += later
        self._reports = {each.name: Report(source=each.name, status="incomplete") for each in later}
        self._started = monotonic()
        self._task = asyncio.create_task(self._run_all(list(zip(opened, locks, strict=True))))
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        self._stop_streaming()
        if self._task:
            await to_the_end(self._task)  # it is only committing what it has

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Document:
        task = self._entered()
        await asyncio.sleep(0)  # a consumer that never waits must not starve the loop
        while not self._unread:
            if task.done():
                task.result()
                raise StopAsyncIteration
            self._has_unread.clear()
            await self._has_unread.wait()
        if len(self._unread) <= _UNREAD_DOCUMENTS:
            self._has_room.set()
        return unpack(*self._unread.popleft())

    async def wait(self) -> Report:
        """Let the run finish, without reading its documents."""
        self._stop_streaming()
        await asyncio.shield(self._entered())
        return self.report

    def stop(self) -> None:
        """End soon, keeping all that has been done."""
        self._stopped = True
        for run in self._runs.values():
            run.stop()

    @property
    def progress(self) -> list[Progress]:
        """How far each source has got. If there are more than can be open at once, only the open ones are listed."""
        return [run.progress() for run in self._runs.values()]

    @property
    def report(self) -> Report:
        """What the run has done so far or, once it has ended, in all."""
        known = self._reports | {name: run.report for name, run in self._runs.items()}
        report = summed([known[each.name] for each in self._settings if each.name in known])
        return report.replace(seconds=round((self._ended or monotonic()) - self._started, 3))

    def _entered(self) -> asyncio.Task[None]:
        if self._task is None:
            raise UsageError("a run starts when it is entered: use `async with`")
        return self._task

    def _lock(self, source: Source) -> ExitStack:
        lock = ExitStack()
        lock.enter_context(sources.locked(self._store.path, source.name))
        return lock

    def _register(self, db: Connection) -> dict[str, sources.StoredSource]:
        stored = [sources.register(db, each.name, each.type, each.home, each.remembered()) for each in self._settings]
        return {each.name: note_copies(db, each) for each in stored}

    def _open(self, settings: Source, stored: sources.StoredSource, controls: Controls) -> SourceRun:
        run = SourceRun(settings, controls, Journal(self._store, stored, self._publish), *self._shared)
        self._runs[settings.name] = run
        return run

    async def _run_all(self, first: list[tuple[SourceRun, ExitStack]]) -> None:
        try:
            outcomes = await asyncio.gather(*(self._work(*each) for each in first), return_exceptions=True)
            for outcome in outcomes:
                if outcome:
                    raise outcome
        finally:
            self._ended = monotonic()
            self._has_unread.set()

    async def _work(self, run: SourceRun, lock: ExitStack) -> None:
        """Run one of the first sources, and then in its place those that wait."""
        with lock:
            await self._finish(run)
        while self._later and not self._stopped and self._time_left() != 0:
            settings = self._later.popleft()
            try:
                with self._lock(settings):
                    stored = await self._store.read(sources.named, settings.name)  # it may have changed meanwhile
                    if not self._stopped:
                        await self._run_late(self._open(settings, stored, replace(self._controls, max_time=None)))
            except CrawlError as error:
                self._reports[settings.name] = Report(source=settings.name, status="failed", error=str(error))

    async def _run_late(self, run: SourceRun) -> None:
        """It has only what is left of the run's time, and has not failed if that is too little."""
        with ExitStack() as timers:
            if (left := self._time_left()) is not None:
                timers.callback(asyncio.get_running_loop().call_later(left, run.stop).cancel)
            await self._finish(run)

    async def _finish(self, run: SourceRun) -> None:
        await run.run()
        if len(self._settings) > self._at_once:
            report = run.report
            self._reports[report.source] = report
            del self._runs[report.source]

    def _time_left(self) -> float | None:
        return self._controls.max_time and max(self._started + self._controls.max_time - monotonic(), 0)

    async def _publish(self, bodies: list[tuple[bytes, int]]) -> None:
        if bodies and self._streaming:
            self._unread += bodies
            self._has_unread.set()
            while len(self._unread) > _UNREAD_DOCUMENTS:
                self._has_room.clear()
                await self._has_room.wait()

    def _stop_streaming(self) -> None:
        self._streaming = False
        self._unread.clear()
        self._has_room.set()
