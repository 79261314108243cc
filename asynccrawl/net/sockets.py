"""Keeping a crawler's connections, busy and idle, within the number of files that the process may open."""

import asyncio
import errno
import os
import sys
from collections import OrderedDict
from time import monotonic
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from asynccrawl.errors import SourceError

_MOST_FILES = 4096


def open_file_limit() -> int:
    """Five eighths of it go to connections and an eighth to the locks of sources."""
    if sys.platform == "win32":
        return 1024
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _MOST_FILES if limit == resource.RLIM_INFINITY else min(limit, _MOST_FILES)


def connection_limit() -> int:
    return open_file_limit() * 5 // 8


def is_exhaustion(error: OSError) -> bool:
    """Whether a failure to connect is ours, not the host's. A resolver with no files left says 'no such name'."""
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as own:
        error = own
    return error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOBUFS)


class Sockets:
    """A request takes a slot. A connection that it leaves open is closed when a new one needs its place."""

    def __init__(self) -> None:
        self.idle: OrderedDict[ResponseHandler, None] = OrderedDict()
        self.hosts: set[object] = set()
        """Those that have requests under way, and no pause or gap to hold them back."""
        self.busy = 0
        self.last_answer = 0.0
        self._limit = connection_limit()
        self._slots = asyncio.Semaphore(self._limit)

    @property
    def share(self) -> int:
        """A host's part of the slots. If hosts took turns with more, each would close the others' connections."""
        return self._limit // (len(self.hosts) or 1) or 1

    async def acquire(self) -> None:
        await self._slots.acquire()
        self.busy += 1

    def release(self) -> None:
        self.busy -= 1
        self._slots.release()

    async def make_room(self, *, close_all: bool = False) -> None:
        while self.idle and (close_all or self.busy + len(self.idle) > self._limit):
            if transport := self.idle.popitem(last=False)[0].transport:
                transport.abort()
                await asyncio.sleep(0)  # which is when its socket is closed

    async def wait_for_files(self, since: float, timeout: float) -> None:
        """The rest of the program has used them up. If no request ends in time to free one, the run cannot go on."""
        if monotonic() - max(since, self.last_answer) > 2 * timeout:
            raise SourceError("this process has run out of open files: raise the limit, as with `ulimit -n 4096`")
        await self.make_room(close_all=True)
        await asyncio.sleep(0.1)


class _Protocol(ResponseHandler):
    def __init__(self, sockets: Sockets) -> None:
        super().__init__(asyncio.get_running_loop())
        self._sockets = sockets

    def data_received(self, data: bytes) -> None:
        # aiohttp would drop a whole answer for stray bytes after it, but only if they come in one read with its head.
        if data.startswith(b"HTTP/1.") and 4 <= (end := data.find(b"\r\n\r\n") + 4) < len(data):
            super().data_received(data[:end])
            data = data[end:]
        if not self.exception():
            super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._sockets.idle.pop(self, None)
        # aiohttp would end a body that has no length at a reset, just as at a clean close.
        # And it would wait for ever for the rest of one whose chunks are malformed.
        if (exc or self.exception()) and self._payload and not self._payload.is_eof():
            self._payload.set_exception(aiohttp.ClientPayloadError("the body broke off"))
        super().connection_lost(exc)


class Connector(aiohttp.TCPConnector):
    """aiohttp's own limit counts only busy connections, and only those of one source."""

    def __init__(self, sockets: Sockets, **options: Any) -> None:
        super().__init__(limit=0, **options)
        self._sockets = sockets
        self._factory = lambda: _Protocol(sockets)  # type: ignore[assignment]

    async def _get(self, key: Any, traces: Any) -> aiohttp.connector.Connection | None:
        for protocol, _ in self._conns.get(key, ()):
            if protocol.is_connected():  # the one that aiohttp takes, which must not be closed meanwhile
                self._sockets.idle.pop(protocol, None)
                break
        return await super()._get(key, traces)

    async def _create_connection(self, *args: Any, **options: Any) -> ResponseHandler:
        await self._sockets.make_room()
        return await super()._create_connection(*args, **options)

    def _release(self, key: Any, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        super()._release(key, protocol, should_close=should_close)
        if protocol.is_connected():
            self._sockets.idle[protocol] = None
