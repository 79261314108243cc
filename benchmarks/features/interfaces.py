"""One feature, called in each of the ways that users call it, and timed."""

import asyncio
import ctypes
import inspect
import os
import shutil
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, chdir, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, Self

import aiohttp
from mcp import Client, StdioServerParameters

from asynccrawl import Crawler
from benchmarks import api, measure

INTERFACES = ("library", "command", "api", "console", "mcp")
PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.5

Work = Callable[[], Any]
Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Case:
    """Each interface, and the floor, runs in a new folder that holds a copy of `database` as crawl.db."""

    name: str
    beside: str
    floor: Work
    library: Callable[[Crawler], Any] | None = None
    command: Sequence[str | Path] | None = None
    api: Call | None = None
    console: Call | None = None
    mcp: Call | None = None
    database: Path | None = None
    config: str = ""
    """asynccrawl.toml, with a name that no other run has in place of NEW."""
    repeatable: bool = False
    """It changes nothing, so it is warmed up and then timed five times, but on the command line."""


class Interfaces(AsyncExitStack):
    def __init__(self, scratch: Path, wanted: Collection[str]) -> None:
        super().__init__()
        self._folders = (scratch / f"run{number}" for number in count())
        self._wanted = wanted
        self._api_url = ""

    async def __aenter__(self) -> Self:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # or a browser's orphans would take their time with them
        self._http = await self.enter_async_context(aiohttp.ClientSession(headers=api.HEADERS, raise_for_status=True))
        self._start_up = await _seconds(lambda: run([sys.executable, "-c", "import aiohttp"]), repeatable=True)
        return self

    def of(self, case: Case) -> list[str]:
        return [name for name in INTERFACES if name in self._wanted and getattr(case, name)]

    async def time(self, case: Case) -> dict[str, tuple[float, float]]:
        """Return each interface's CPU seconds, and its floor's."""
        with self._folder(case):
            floor = await _seconds(case.floor, case.repeatable)
        times = {}
        for name in self.of(case):
            with self._folder(case):
                async with getattr(self, f"_{name}")(getattr(case, name)) as work:
                    seconds = await _seconds(work, case.repeatable and name != "command")
            times[name] = seconds, floor + self._start_up * (name == "command")
        return times

    @contextmanager
    def _folder(self, case: Case) -> Iterator[None]:
        (folder := next(self._folders)).mkdir()
        for suffix in ("", "-search"):
            if case.database and (file := Path(f"{case.database}{suffix}")).exists():
                shutil.copy(file, folder / f"crawl.db{suffix}")
        if case.config:
            (folder / "asynccrawl.toml").write_text(case.config.replace("NEW", folder.name))
        with chdir(folder):
            yield
        shutil.rmtree(folder)

    @asynccontextmanager
    async def _library(self, call: Callable[[Crawler], Any]) -> AsyncIterator[Work]:
        async with Crawler(Path("crawl.db").absolute()) as crawler:
            yield partial(call, crawler)

    @asynccontextmanager
    async def _command(self, arguments: Sequence[str | Path]) -> AsyncIterator[Work]:
        yield partial(run, [measure.ASYNCCRAWL, *arguments])

    @asynccontextmanager
    async def _api(self, call: Call) -> AsyncIterator[Work]:
        async def work() -> None:
            answer = await self._ask(f"{self._api_url}/{call[0]}", call[1])
            assert answer["success"], answer
            if "id" in answer:  # a job: wait for it, then take all its results
                while (status := (await self._ask(answer["url"] + "?limit=1"))["status"]) == "scraping":
                    await asyncio.sleep(POLL_SECONDS)
                assert status == "completed", status
                following = answer["url"]
                while following:
                    following = (await self._ask(following)).get("next")

        self._api_url = self._api_url or self.enter_context(api.server())[1].removesuffix("/scrape")
        yield work

    @asynccontextmanager
    async def _console(self, call: Call) -> AsyncIterator[Work]:
        async def work() -> None:
            await self._ask(f"{url}api/{call[0]}", call[1])
            while call[0] in ("add", "crawl", "train", "push"):
                await asyncio.sleep(POLL_SECONDS)
                state = await self._ask(f"{url}api/state", {})
                if not any(each["running"] for each in (*state["sources"], *state["jobs"].values())):
                    assert not any(job["error"] or job["result"].get("error") for job in state["jobs"].values()), state
                    break

        with measure.serving("serve", "--port", "0") as (_, url):
            yield work

    @asynccontextmanager
    async def _mcp(self, call: Call) -> AsyncIterator[Work]:
        async def work() -> None:
            answer = await client.call_tool(*call)
            assert not answer.is_error, answer

        arguments = ["mcp", "--allow-private"]
        server = StdioServerParameters(command=str(measure.ASYNCCRAWL), args=arguments, env=measure.environment())
        async with Client(server) as client:
            yield work

    async def _ask(self, url: str, body: dict[str, Any] | None = None) -> Any:
        async with self._http.request("GET" if body is None else "POST", url, json=body) as response:
            return await response.json()


def run(command: Sequence[str | Path], cwd: Path | None = None) -> bytes:
    done = subprocess.run(command, cwd=cwd, env=measure.environment(), capture_output=True)
    if done.returncode:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stderr.decode()[-4000:]}")
    return done.stdout


async def _seconds(work: Work, repeatable: bool) -> float:
    async def once() -> float:
        others, own = _descendants_cpu(), time.process_time()
        if inspect.isawaitable(result := work()):
            await result
        return time.process_time() - own + _descendants_cpu() - others

    return median([await once() for _ in range(6)][1:]) if repeatable else await once()


def _descendants_cpu() -> float:
    """The CPU seconds of all the processes that this one has started, living or not."""
    seconds = 0.0
    for pid in measure.usage(os.getpid()):
        try:
            waited_for = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
            # This is clock_getcpuclockid, which counts nanoseconds where /proc counts ticks.
            own = time.clock_gettime(~pid << 3 | 2) if pid != os.getpid() else 0
        except OSError:
            continue
        seconds += own + sum(map(int, waited_for)) / measure.TICKS_A_SECOND
    return seconds
