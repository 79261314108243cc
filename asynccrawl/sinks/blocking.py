"""Using a blocking resource, such as a folder or a database driver, from the event loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


class Thread:
    def __init__(self, executor: ThreadPoolExecutor) -> None:
        self._executor = executor

    def run(self, work: Callable[[], T]) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._executor, work)


@asynccontextmanager
async def opened(resource: AbstractContextManager[object]) -> AsyncIterator[Thread]:
    """Enter, use and leave a resource in one thread, so that after a cancellation it is left only once it is idle."""
    executor, entered = ThreadPoolExecutor(1, "asynccrawl-sink"), ExitStack()
    thread = Thread(executor)
    try:
        await thread.run(lambda: entered.enter_context(resource))
        yield thread
    finally:
        try:
            await asyncio.shield(thread.run(entered.close))
        finally:
            executor.shutdown(wait=False)
