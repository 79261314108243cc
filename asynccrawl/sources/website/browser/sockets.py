"""A page's WebSockets, opened for it by the source's own client."""

import asyncio
from contextlib import suppress

import aiohttp
from playwright.async_api import Error as BrowserError
from playwright.async_api import WebSocketRoute

from asynccrawl.errors import NodeError
from asynccrawl.net import urls
from asynccrawl.net.client import Client
from asynccrawl.sources.website.browser.relay import Traffic

_UNSENT_MESSAGES = 1000


async def carry(route: WebSocketRoute, http: Client, origin: str, traffic: Traffic) -> None:
    """Pass messages both ways until either side closes."""
    unsent: asyncio.Queue[str | bytes | None] = asyncio.Queue(_UNSENT_MESSAGES)

    def queue(message: str | bytes | None) -> None:
        with suppress(asyncio.QueueFull):
            unsent.put_nowait(message)

    async def send(socket: aiohttp.ClientWebSocketResponse) -> None:
        with suppress(aiohttp.ClientError, OSError):
            while (message := await unsent.get()) is not None:
                await (socket.send_str(message) if isinstance(message, str) else socket.send_bytes(message))
            await socket.close()

    route.on_message(lambda message: None if traffic.is_read_only else queue(message))
    route.on_close(lambda code, reason: queue(None))
    with suppress(NodeError, aiohttp.ClientError, OSError):
        async with await _connect(route, http, origin) as socket, asyncio.TaskGroup() as group:
            sender = group.create_task(send(socket))
            async for message in socket:
                if isinstance(message.data, str | bytes):
                    route.send(message.data)
                    traffic.count += 1
            sender.cancel()
    with suppress(BrowserError):
        await route.close()


async def _connect(route: WebSocketRoute, http: Client, origin: str) -> aiohttp.ClientWebSocketResponse:
    address = route.url.replace("ws", "http", 1)
    if not (url := urls.join(address, address)):
        raise aiohttp.InvalidURL(address)
    host = await http.turn(url)
    try:
        return await http.transport.websocket(url, {"Origin": origin}, route.protocols)
    finally:
        host.release()
