"""A pool of worker processes whose jobs have deadlines.

Workers are plain subprocesses, which never import `__main__`: they start from a script, a notebook or a server alike.
"""

import asyncio
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from asynccrawl.engine.worker import LENGTH, dump_function, perform, preload
from asynccrawl.errors import NodeError, SourceError, UsageError
from asynccrawl.model import Reason

T = TypeVar("T")

_BACKLOG = 32  # jobs queued ahead, so that no worker runs dry while the event loop waits for a commit
_LEAST_WEIGHT = 25_000  # a job weighs this much, and its bytes
_FULL = 750_000  # with a greater load, a worker would be left with jobs that others could share
LONG_JOB_SECONDS = 120  # nothing is queued behind a job that may take longer
_TINY_JOBS, _TINY_JOB_BYTES = 6, 8_000
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from asynccrawl.engine.worker import serve; serve()"
# Linux weighs niceness only within a session, so a nice worker escapes Ctrl-C by leaving just its process group.
_BE_NICE = "import os; os.setpgid(0, 0); os.nice(7); "


class _Job(Struct):
    message: bytes
    deadline: float
    weight: int
    answer: asyncio.Future[bytearray]
    crashes: int = 0


class Workers:
    """`nice` workers give way to the application whose loop runs them. That costs a crawl a few percent."""

    def __init__(self, size: int | None = None, *, nice: bool = False) -> None:
        if size is not None and size < 1:
            raise UsageError("workers must be 1 or more")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = size or min(cores, 8)  # one event loop cannot feed more
        self.backlog = max(_BACKLOG, 4 * self._size)
        self._nice = nice and sys.platform != "win32"
        self._workers: list[_Worker] = []
        self._waiting: deque[_Job] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._tiny_jobs_left = _TINY_JOBS

    async def start(self, module: str) -> None:
        """Have one more worker import what its jobs will need, while this process is still starting too."""
        if len(self._workers) < self._size:
            (unwanted := asyncio.get_running_loop().create_future()).cancel()
            message = pickled(preload, [module], LONG_JOB_SECONDS)
            # It weighs so much that jobs go to any worker that is ready.
            self._add_worker().give(_Job(message, LONG_JOB_SECONDS, _FULL - 1, unwanted))
        await asyncio.sleep(0)

    async def run(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        message = pickled(function, args, deadline)
        if deadline <= LONG_JOB_SECONDS and self._is_tiny(message):
            result: T = await asyncio.to_thread(perform, function, *args)
            return result
        # Even the largest page leaves room for one more job behind it.
        weight = _FULL if deadline > LONG_JOB_SECONDS else min(_LEAST_WEIGHT + len(message), _FULL - 1)
        job = _Job(message, deadline, weight, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._dispatch()
        succeeded, result = pickle.loads(await job.answer)
        if not succeeded:
            assert isinstance(result, Exception)
            raise result
        return result

    async def close(self) -> None:
        self._waiting.clear()
        for worker in self._workers:
            worker.jobs.clear()
            worker.kill()
        await asyncio.gather(*self._tasks)

    def _is_tiny(self, message: bytes) -> bool:
        """A crawl of a few small pages is done before a worker could start. Compressed input only looks small."""
        if self._workers or not self._tiny_jobs_left or len(message) > _TINY_JOB_BYTES:
            return False
        self._tiny_jobs_left -= 1
        return not any(magic in message for magic in (b"PK\x03\x04", b"%PDF", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"))

    def _dispatch(self) -> None:
        while self._waiting:
            if self._waiting[0].answer.done():  # cancelled
                self._waiting.popleft()
                continue
            worker = min(self._workers, key=attrgetter("load"), default=None)
            if (worker is None or worker.load) and len(self._workers) < self._size:
                worker = self._add_worker()
            if worker is None or worker.load >= _FULL:
                return
            worker.give(self._waiting.popleft())

    def _add_worker(self) -> "_Worker":
        self._workers.append(worker := _Worker(self._dispatch))
        self._tasks.add(task := asyncio.create_task(self._supervise(worker)))
        task.add_done_callback(self._tasks.discard)
        return worker

    async def _supervise(self, worker: "_Worker") -> None:
        try:
            status = await worker.live(self._nice)
        except (OSError, NotImplementedError) as error:
            for job in worker.jobs:
                _fail(job, SourceError(f"cannot start a worker process: {error!r}"))
        else:
            if worker.jobs:
                running = worker.jobs[0]
                running.crashes += 1  # the first may be someone else's doing, such as the system's when memory is short
                if worker.timed_out:
                    _fail(running, NodeError(Reason.TIMEOUT, f"extraction took more than {running.deadline:g} s"))
                elif running.crashes > 1:
                    _fail(running, NodeError(Reason.UNREADABLE, f"its worker died twice (exit status {status})"))
            self._waiting.extendleft(reversed(worker.jobs))
        self._workers.remove(worker)
        self._dispatch()


class _Worker(asyncio.SubprocessProtocol):
    def __init__(self, on_answer: Callable[[], None]) -> None:
        self.jobs: deque[_Job] = deque()
        self.load = 0
        self.timed_out = False
        self._on_answer = on_answer
        self._loop = asyncio.get_running_loop()
        self._process: asyncio.SubprocessTransport | None = None
        self._input: asyncio.WriteTransport | None = None
        self._received = bytearray()
        self._timer: asyncio.TimerHandle | None = None
        self._exited: asyncio.Future[None] = self._loop.create_future()
        self._killed = False

    async def live(self, nice: bool) -> int | None:
        """Start the process, and return its exit status when it ends."""
        command = sys.executable, "-c", _BE_NICE * nice + _BOOT, *map(str, sys.path)
        spawning = self._loop.subprocess_exec(lambda: self, *command, stderr=None, start_new_session=not nice)
        self._process, _ = await spawning
        try:
            self._input = self._process.get_pipe_transport(0)  # type: ignore[assignment]
            if self._killed:
                self.kill()
            for job in self.jobs:
                self._send(job)
            self._watch()
            await self._exited
            return self._process.get_returncode()
        finally:
            self.kill()
            self._process.close()

    def give(self, job: _Job) -> None:
        self.jobs.append(job)
        self.load += job.weight
        if self._input:
            self._send(job)
            if len(self.jobs) == 1:
                self._watch()

    def kill(self) -> None:
        self._killed, self.load = True, _FULL
        if self._timer:
            self._timer.cancel()
        if self._process and self._process.get_returncode() is None:
            with suppress(ProcessLookupError):
                self._process.kill()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        received, unanswered = self._received, len(self.jobs)
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            if self.jobs and not self._killed:
                job = self.jobs.popleft()
                self.load -= job.weight
                if not job.answer.done():
                    job.answer.set_result(received[LENGTH.size : end])
            del received[:end]
        if len(self.jobs) < unanswered:
            self._watch()
            self._on_answer()

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._exited.done():
            self._exited.set_result(None)

    def _send(self, job: _Job) -> None:
        if self._input and not self._input.is_closing():
            self._input.write(job.message)

    def _watch(self) -> None:
        """Start the clock for the job now at the head."""
        if self._timer:
            self._timer.cancel()
        if self.jobs and not self._killed:
            self._timer = self._loop.call_later(self.jobs[0].deadline, self._time_out)

    def _time_out(self) -> None:
        self.timed_out = True
        self.kill()


def pickled(function: Callable[..., Any], args: Sequence[Any], deadline: float) -> bytes:
    try:
        return pickle.dumps((dump_function(function), args, deadline), pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise NodeError(Reason.SOURCE_ERROR, f"the content cannot be passed to a worker: {error}") from None


def _fail(job: _Job, error: Exception) -> None:
    if not job.answer.done():
        job.answer.set_exception(error)
