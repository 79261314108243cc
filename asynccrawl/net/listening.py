"""Serving an application of our own."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

from aiohttp import web

from asynccrawl.errors import UsageError


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int, *, cancel_handlers: bool = False) -> AsyncIterator[str]:
    """Yield the origin to open. With `cancel_handlers`, a request ends when its client hangs up."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=cancel_handlers)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise UsageError(f"cannot listen on {host}, port {port}: {_cause(error)}") from None
        yield origin_of(host, runner.addresses[0][1])
    finally:
        await runner.cleanup()


def origin_of(host: str, port: int) -> str:
    if is_everywhere(host):
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def is_everywhere(host: str) -> bool:
    return bool((address := as_address(host)) and address.is_unspecified)


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := as_address(host)) else host == "localhost"


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None) or 0
    return f"{os.strerror(number).lower()}; choose another with --port or --host" if number > 0 else "no such host"
