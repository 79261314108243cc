"""Clean-ups that outlast a cancellation, and tasks that are cancelled together."""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def to_the_end(work: Awaitable[object]) -> None:
    """Put off cancellation until the work is done. One shield is not enough: anyio cancels again at every await."""
    task, cancelled = asyncio.ensure_future(work), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    try:
        task.result()
    finally:
        if cancelled:
            raise cancelled


async def together(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first failure cancels the rest. It is raised as it is, not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
