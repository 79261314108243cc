"""How the sources stand. It is all read from the database, so a crawl in another process looks like one in this."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from asynccrawl.errors import StoreError
from asynccrawl.sinks.protocol import Destination, Sink, location_of
from asynccrawl.store import sources
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.status import Overview, RunStatus, recent_runs, status
from asynccrawl.store.tally import pages_read

Sinks = Mapping[str, Sink | Destination]
Sample = tuple[float, int, int]
"""Seconds into a run, and how many pages it had then read and failed to read."""

_SAMPLE_SECONDS = 1.0
_SAMPLES_KEPT = 181
_RUNS_SHOWN = 8
_REST = 10  # counting reads every node, so its result is kept for this many times as long as it took


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._samples: dict[int, deque[Sample]] = {}
        self._counted: Overview | None = None
        self._counted_for: object = None
        self._good_until = 0.0
        self._actions = 0

    def recount(self) -> None:
        """Have the next overview count anew."""
        self._actions += 1

    async def overview(self, sinks: Sinks) -> tuple[Overview, list[StoredSource]]:
        """The runs are always current. In a very large database, the counts may be a few seconds old."""
        return await self._store.read(self._overview, sinks)

    def _overview(self, db: Connection, sinks: Sinks) -> tuple[Overview, list[StoredSource]]:
        runs = _runs(db, _RUNS_SHOWN)
        situation = self._actions, [(name, [(run.id, run.status) for run in each]) for name, each in runs.items()]
        counted, began = self._counted, time.monotonic()
        if not counted or began > self._good_until or situation != self._counted_for:
            locations = {name: location_of(sink) for name, sink in sinks.items()}
            counted = self._counted = status(db, list(locations), 0, locations)
            self._counted_for = situation
            self._good_until = began + (time.monotonic() - began) * _REST
        current = (
            each.replace(runs=runs[each.name], running=any(run.status == "running" for run in runs[each.name]))
            for each in counted.sources
        )
        return counted.replace(sources=tuple(current)), sources.all_sources(db)

    def samples(self, run: RunStatus) -> list[Sample]:
        return list(self._samples.get(run.id, ()))

    async def keep_sampling(self) -> None:
        while True:
            with suppress(StoreError):  # the overview tells of it
                latest = [run for runs in (await self._store.read(_runs, 1)).values() for run in runs]
                self._samples = {run.id: self._extended(run) for run in latest}
            await asyncio.sleep(_SAMPLE_SECONDS)

    def _extended(self, run: RunStatus) -> deque[Sample]:
        samples = self._samples.get(run.id, deque(maxlen=_SAMPLES_KEPT))
        report, now = run.report, time.time()
        if run.status == "running":
            # Counts date from their commit. If there has been none for a while, they are also those of now.
            moment = run.updated if now - run.updated < _SAMPLE_SECONDS else now
            seconds = round(moment - run.started, 2)
            if not samples or seconds > samples[-1][0]:
                samples.append((seconds, pages_read(report), report.failed))
        return samples


def _runs(db: Connection, limit: int) -> dict[str, tuple[RunStatus, ...]]:
    return {source.name: recent_runs(db, source, limit) for source in sources.all_sources(db)}
