"""Real websites on loopback, served from a thread so that both coroutines and subprocesses can crawl them."""

import asyncio
import inspect
import random
import threading
import time
from dataclasses import dataclass, field
from hashlib import sha256

from aiohttp import web

NOUNS = [
    start + end
    for start in ("har", "lan", "mer", "sol", "tor", "vin", "bel")
    for end in ("bour", "tern", "idge", "ano", "ex")
]


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"
    delay: float = 0
    etag: bool = False


@dataclass
class Hit:
    path: str
    headers: dict
    at: float
    status: int = 0


def prose(seed):
    """A few sentences that no other seed gives."""
    rng = random.Random(seed)
    return " ".join(
        "Every {} of the {} is sent to a {}, once its {} has been weighed.".format(*rng.sample(NOUNS, 4))
        for _ in range(5)
    )


def html(name, *links, body="", head=""):
    menu = " ".join(f'<a href="{link}">menu</a>' for link in links)
    main = f"<main><h1>{name}</h1><p>{prose(name)}</p>{body}</main>"
    return f"<!doctype html><title>{name}</title>{head}<nav>{menu}</nav>{main}"


def page(name, *links, body="", head="", **reply):
    return Reply(html(name, *links, body=body, head=head), **reply)


def text(body):
    return Reply(body, content_type="text/plain")


def redirect(target, status=301, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


def sitemap(*entries, index=False):
    """Each entry is a URL, or a URL and its lastmod."""
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    rows = ""
    for entry in entries:
        url, modified = (entry, None) if isinstance(entry, str) else entry
        lastmod = f"<lastmod>{modified}</lastmod>" if modified else ""
        rows += f"<{inner}><loc>{url.replace('&', '&amp;')}</loc>{lastmod}</{inner}>"
    xml = f'<?xml version="1.0"?><{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</{outer}>'
    return Reply(xml, content_type="application/xml")


def hub(size, **reply):
    """Routes for a home page that links to /p0, /p1 and so on."""
    paths = [f"/p{number}" for number in range(size)]
    return {"/": page("home", *paths, **reply)} | {path: page(path, **reply) for path in paths}


def by_host(**hosts):
    """A route that answers by the first label of the host's name."""
    return lambda request: hosts[request.host.split(".")[0]].get(request.raw_path, Reply(status=404))


class Site:
    """`routes` maps a raw path and query to a Reply, or to a function (async or not) of the aiohttp request that
    returns a Reply or an aiohttp response. `otherwise` answers the rest, and `log` lists the requests."""

    def __init__(self, routes=(), address="127.0.0.1", port=0, tls=None):
        self.routes = dict(routes)
        self.otherwise = Reply("not found", 404)
        self.log = []
        self.port = port
        self._address, self._tls = address, tls
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._runner = None
        self.start()
        self.url = f"{'https' if tls else 'http'}://{address}:{self.port}"

    def requested(self):
        return [hit.path for hit in self.log]

    def start(self):
        async def start():
            self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
            await self._runner.setup()
            await web.TCPSite(self._runner, self._address, self.port, ssl_context=self._tls).start()
            self.port = self._runner.addresses[0][1]

        asyncio.run_coroutine_threadsafe(start(), self._loop).result()

    def stop(self):
        """Refuse connections until `start`."""
        if runner := self._runner:
            self._runner = None
            asyncio.run_coroutine_threadsafe(runner.cleanup(), self._loop).result()

    def close(self):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _handle(self, request):
        self.log.append(hit := Hit(request.raw_path, request.headers, time.monotonic()))
        reply = self.routes.get(request.raw_path, self.otherwise)
        if callable(reply) and inspect.isawaitable(reply := reply(request)):
            reply = await reply
        if isinstance(reply, Reply):
            await asyncio.sleep(reply.delay)
            body = reply.body.encode() if isinstance(reply.body, str) else reply.body
            headers, status = {"Content-Type": reply.content_type} | reply.headers, reply.status
            if reply.etag:
                headers["ETag"] = f'"{sha256(body).hexdigest()[:16]}"'
                if request.headers.get("If-None-Match") == headers["ETag"]:
                    body, status = b"", 304
            reply = web.Response(body=body, status=status, headers=headers)
        hit.status = reply.status
        return reply
