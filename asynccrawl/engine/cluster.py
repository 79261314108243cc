"""Running jobs on a Dask cluster, in batches, since Dask's cost is by the task.

Each Dask worker passes its jobs to a pool like the local one, so deadlines and crashes are dealt with the same way.
"""

import asyncio
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self, TypeVar

from asynccrawl.engine.worker import load_function
from asynccrawl.engine.workers import LONG_JOB_SECONDS, Workers, pickled
from asynccrawl.errors import CrawlError, SourceError, UsageError
from asynccrawl.extras import require

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_BATCH_JOBS = 32
_BATCH_BYTES = 4_000_000
_BATCH_SECONDS = 0.02
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _File:
    """A `Path` argument, on its way to another machine."""

    name: str
    data: bytes


class Cluster:
    backlog = 8 * _BATCH_JOBS

    def __init__(self, scheduler: "str | Client") -> None:
        self._scheduler = scheduler
        self._batch: list[tuple[bytes, asyncio.Future[Any]]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._client = await asyncio.to_thread(_connect, self._scheduler)
        self._executor = self._client.get_executor(pure=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._client is not self._scheduler:
            await asyncio.to_thread(self._client.close)

    async def run(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        portable = [await asyncio.to_thread(_as_file, each) if isinstance(each, Path) else each for each in args]
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[T] = loop.create_future()
        if is_long := deadline > LONG_JOB_SECONDS:
            self._flush()
        self._batch.append((pickled(function, portable, deadline), answer))
        if is_long or len(self._batch) >= _BATCH_JOBS or sum(len(job) for job, _ in self._batch) >= _BATCH_BYTES:
            self._flush()
        elif self._timer is None:
            self._timer = loop.call_later(_BATCH_SECONDS, self._flush)
        return await answer

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, [], None
        if batch:
            self._tasks.add(task := asyncio.create_task(self._send(batch)))
            task.add_done_callback(self._tasks.discard)

    async def _send(self, batch: list[tuple[bytes, asyncio.Future[Any]]]) -> None:
        """Dask itself runs a batch again elsewhere if its worker is lost."""
        try:
            remote = self._executor.submit(run_batch, pickle.dumps([job for job, _ in batch]))
            results = pickle.loads(await asyncio.wrap_future(remote))
        except (Exception, asyncio.CancelledError) as error:  # Dask cancels its futures when the scheduler is lost
            cause = "it lost the job" if isinstance(error, asyncio.CancelledError) else repr(error)
            results = [SourceError(f"the cluster failed: {cause}") for _ in batch]
        for (_, answer), result in zip(batch, results, strict=True):
            if not answer.done():
                (answer.set_exception if isinstance(result, CrawlError) else answer.set_result)(result)


async def run_batch(batch: bytes) -> bytes:
    """Runs on a Dask worker's event loop."""
    from distributed import get_worker

    worker = get_worker()
    if "asynccrawl" not in worker.extensions:
        worker.extensions["asynccrawl"] = Workers(worker.state.nthreads)  # which Dask closes with the worker
    workers: Workers = worker.extensions["asynccrawl"]

    async def run(job: bytes) -> Any:
        dumped, args, deadline = pickle.loads(job)
        function = load_function(dumped)
        try:
            if not any(isinstance(each, _File) for each in args):
                return await workers.run(function, *args, deadline=deadline)
            with TemporaryDirectory() as folder:
                local = [_as_path(each, folder) if isinstance(each, _File) else each for each in args]
                return await workers.run(function, *local, deadline=deadline)
        except CrawlError as error:
            return error

    return pickle.dumps(await asyncio.gather(*map(run, pickle.loads(batch))))


def _connect(scheduler: "str | Client") -> Any:
    if not isinstance(scheduler, str):
        return scheduler
    require("cluster", "running on a cluster")
    from distributed import Client

    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise UsageError(f"no Dask scheduler answers at {scheduler}") from None


def _as_file(path: Path) -> _File | Path:
    return _File(path.name, path.read_bytes()) if path.is_file() else path


def _as_path(file: _File, folder: str) -> Path:
    (path := Path(folder, file.name)).write_bytes(file.data)
    return path
