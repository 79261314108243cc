"""Serve a generated site from a thread, on one or many loopback hosts, noting when each request arrived."""

import selectors
import socket
import struct
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from typing import Self

from benchmarks import generated

SO_TIMESTAMPNS = 35  # Linux's, which the socket module does not name
TIMESPEC = struct.Struct("ll")


@dataclass
class Host:
    origin: str
    arrivals: list[float] = field(default_factory=list)
    """When the kernel received each request, so a busy server thread cannot shorten or stretch a gap."""
    pages: list[int] = field(default_factory=list)
    """The number of each page sent."""
    stalls_after: int | None = None
    """After this many requests, it takes more and answers none."""

    @property
    def url(self) -> str:
        return self.origin + generated.path(0)


class Server:
    def __init__(self, site: generated.Site, *, hosts: int = 1, delay: float = 0) -> None:
        self.site = site
        self.delay = delay
        self.hosts: list[Host] = []
        self.most_waiting = 0
        self.cpu = 0.0
        """The seconds that serving took, known once it has stopped."""
        self._answers: deque[tuple[float, socket.socket, bytes]] = deque()
        self._selector = selectors.DefaultSelector()
        self._stopping = False
        self._thread = threading.Thread(target=self._serve)
        for number in range(1, hosts + 1):
            listener = socket.create_server((str(IPv4Address("127.0.0.0") + number), 0), backlog=1024)
            # Connections inherit both options.
            listener.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.hosts.append(host := Host("http://{}:{}".format(*listener.getsockname())))
            self._selector.register(listener, selectors.EVENT_READ, (host, None))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._thread.join()

    def _serve(self) -> None:
        try:
            while not self._stopping:
                for key, _ in self._selector.select(self._answers[0][0] - time.time() if self._answers else 0.1):
                    host, unread = key.data
                    if unread is None:
                        self._selector.register(key.fileobj.accept()[0], selectors.EVENT_READ, (host, bytearray()))
                    else:
                        self._read(key.fileobj, host, unread)
                self.most_waiting = max(self.most_waiting, len(self._answers))
                while self._answers and self._answers[0][0] <= time.time():
                    _, connection, answer = self._answers.popleft()
                    with suppress(OSError):  # the crawler has gone
                        connection.sendall(answer)
        finally:
            self.cpu = time.thread_time()
            for key in list(self._selector.get_map().values()):
                key.fileobj.close()
            self._selector.close()

    def _read(self, connection: socket.socket, host: Host, unread: bytearray) -> None:
        data = b""
        with suppress(ConnectionError):
            data, stamps, _, _ = connection.recvmsg(8192, socket.CMSG_SPACE(TIMESPEC.size))
        if not data:
            self._selector.unregister(connection)
            connection.close()
            return
        unread += data
        if not unread.endswith(b"\r\n\r\n"):
            return
        target = unread.split(b" ", 2)[1].decode()
        unread.clear()
        seconds, nanoseconds = TIMESPEC.unpack(stamps[0][2])
        host.arrivals.append(arrived := seconds + nanoseconds / 1e9)
        if host.stalls_after is None or len(host.arrivals) <= host.stalls_after:
            self._answers.append((arrived + self.delay, connection, self._answer(host, target)))

    def _answer(self, host: Host, target: str) -> bytes:
        if (number := self.site.number(target)) is not None:
            host.pages.append(number)
            return _response("200 OK", "text/html; charset=utf-8", self.site.page(number))
        if file := self.site.file(host.origin, target):
            return _response("200 OK", *file)
        return _response("404 Not Found", "text/plain", "Not found")


def _response(status: str, content_type: str, text: str) -> bytes:
    return f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode(
        "ascii"
    )
