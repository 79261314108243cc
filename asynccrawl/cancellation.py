"""Finishing a clean-up in a task that is being cancelled."""

import asyncio
from collections.abc import Awaitable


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
