"""Serving an application of our own."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from asynccrawl.errors import UsageError


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int, *, cancel_handlers: bool = False) -> AsyncIterator[int]:
    """Yield the port. With `cancel_handlers`, a request ends when its client hangs up."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=cancel_handlers)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise UsageError(f"cannot listen on {host}, port {port}: {_cause(error)}") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None) or 0
    return f"{os.strerror(number).lower()}; choose another with --port or --host" if number > 0 else "no such host"
