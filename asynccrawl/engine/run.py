"""A run of one or more sources, as a program sees it."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from time import monotonic
from typing import Self

from asynccrawl.engine.curation import note_copies
from asynccrawl.engine.journal import Journal
from asynccrawl.engine.source_run import SourceRun
from asynccrawl.errors import UsageError
from asynccrawl.model import Document, Progress, Report, Status
from asynccrawl.net import access
from asynccrawl.net.network import Network
from asynccrawl.sources.settings import Controls, Source
from asynccrawl.sources.visitor import Runner
from asynccrawl.store import sources
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.records import unpack

_UNREAD_DOCUMENTS = 256
_COUNTS = ("added", "updated", "unchanged", "deleted", "failed", "skipped", "discovered")
_LISTS = ("warnings", "failures", "skips", "deletions", "held")


class Run:
    """Enter it to start. Iterate over it for the added and updated documents, or `wait` for its end.

    Leaving the block stops it, and running the same sources again resumes.
    """

    def __init__(
        self, settings: Sequence[Source], controls: Controls, store: Store, network: Network, runner: Runner
    ) -> None:
        if not settings:
            raise UsageError("there is no source to crawl")
        for index, each in enumerate(settings):
            if not isinstance(each, Source):
                raise UsageError(f"a source is a Website, a CustomSource or a connector, not {type(each).__name__}")
            if any(each.name == other.name for other in settings[:index]):
                raise UsageError(f"two sources are both named {each.name!r}")
            if controls.offline and not getattr(each, "archive", False):
                raise UsageError(f"{each.name} keeps no archive: crawl it with --archive first")
            access.validate(each)
        self._settings = settings
        self._controls = controls
        self._store = store
        self._shared = network, runner
        self._runs: list[SourceRun] = []
        self._task: asyncio.Task[None] | None = None
        self._unread: deque[tuple[bytes, int]] = deque()
        self._has_unread, self._has_room = asyncio.Event(), asyncio.Event()
        self._streaming = True
        self._started = self._ended = 0.0

    async def __aenter__(self) -> Self:
        with ExitStack() as locks:
            for each in self._settings:
                locks.enter_context(sources.locked(self._store.path, each.name))
            stored = await self._store.write(self._register)
            self._runs = [
                SourceRun(settings, self._controls, Journal(self._store, source, self._publish), *self._shared)
                for settings, source in zip(self._settings, stored, strict=True)
            ]
            self._started = monotonic()
            self._task = asyncio.create_task(self._run_all(locks.pop_all()))
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        self._stop_streaming()
        if self._task is None:
            return
        try:
            await asyncio.shield(self._task)
        except asyncio.CancelledError:
            await asyncio.wait([self._task])  # it is only committing what it has
            raise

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
        for run in self._runs:
            run.stop()

    @property
    def progress(self) -> list[Progress]:
        return [run.progress() for run in self._runs]

    @property
    def report(self) -> Report:
        reports = tuple(run.report for run in self._runs)
        statuses = {each.status for each in reports}
        status: Status = "failed" if "failed" in statuses else "complete" if statuses == {"complete"} else "incomplete"
        errors = [each.error if len(reports) == 1 else f"{each.source}: {each.error}" for each in reports if each.error]
        return Report(
            source=reports[0].source if len(reports) == 1 else "",
            status=status,
            seconds=round((self._ended or monotonic()) - self._started, 3),
            error="; ".join(errors) or None,
            sources=reports if len(reports) > 1 else (),
        ).replace(
            **{name: sum(getattr(each, name) for each in reports) for name in _COUNTS},
            **{name: tuple(item for each in reports for item in getattr(each, name)) for name in _LISTS},
        )

    def _entered(self) -> asyncio.Task[None]:
        if self._task is None:
            raise UsageError("a run starts when it is entered: use `async with`")
        return self._task

    def _register(self, db: Connection) -> list[sources.StoredSource]:
        stored = [sources.register(db, each.name, each.type, each.home, each.remembered()) for each in self._settings]
        return [note_copies(db, each) for each in stored]

    async def _run_all(self, locks: ExitStack) -> None:
        try:
            with locks:
                outcomes = await asyncio.gather(*(run.run() for run in self._runs), return_exceptions=True)
            for outcome in outcomes:
                if outcome:
                    raise outcome
        finally:
            self._ended = monotonic()
            self._has_unread.set()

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
