"""The console's HTTP server: the page's files, and the calls that it makes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import get_type_hints

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from asynccrawl.config import Config
from asynccrawl.config.files import LiveConfig
from asynccrawl.console.access import Access, confine
from asynccrawl.console.api import Api, Call
from asynccrawl.console.crawls import Crawls
from asynccrawl.console.jobs import Jobs
from asynccrawl.console.watch import Watch
from asynccrawl.crawler import Crawler
from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.net.listening import listening
from asynccrawl.net.secrets import redact
from asynccrawl.store.database import Store

_STATIC = Path(__file__).with_name("static")
# Spelt out, since some systems' own tables call a script plain text, which a browser then refuses.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_LARGEST_FORM = 5_000_000


@asynccontextmanager
async def serve(crawler: Crawler, config: Config, *, host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[str]:
    """Yield the console's address, token included. Leaving the block pauses the crawls that it started."""
    access = Access(host)
    async with AsyncExitStack() as resources:
        store = await resources.enter_async_context(Store(crawler.store.path))
        api = Api(crawler, LiveConfig(config), store, Watch(store), Crawls(crawler), Jobs())
        resources.callback(asyncio.create_task(api.watch.keep_sampling()).cancel)
        resources.push_async_callback(api.crawls.close)
        resources.push_async_callback(api.jobs.close)

        origin = await resources.enter_async_context(listening(_application(api, access), host, port))
        yield f"{origin}/{access.token}/"


def _application(api: Api, access: Access) -> web.Application:
    app = web.Application(middlewares=[access.admit], client_max_size=_LARGEST_FORM)
    app.on_response_prepare.append(confine)
    app.router.add_get("/{token}", _add_slash)
    app.router.add_get("/{token}/", _file(_STATIC / "index.html"))
    for path in _STATIC.rglob("*"):
        if path.suffix in _TYPES:
            app.router.add_get("/{token}/" + path.relative_to(_STATIC).as_posix(), _file(path))
    for call in api.questions:
        app.router.add_post("/{token}/api/" + call.__name__, _endpoint(call))
    for call in api.actions:
        app.router.add_post("/{token}/api/" + call.__name__, _endpoint(call, then=api.watch.recount))
    return app


async def _add_slash(request: web.Request) -> web.StreamResponse:
    raise web.HTTPFound(f"/{request.match_info['token']}/")


def _file(path: Path) -> Handler:
    async def handle(_: web.Request) -> web.StreamResponse:
        return web.FileResponse(path, headers={"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})

    return handle


def _endpoint(call: Call, then: Callable[[], None] = lambda: None) -> Handler:
    decoder = msgspec.json.Decoder(get_type_hints(call)["form"])

    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            form = decoder.decode(await request.read())
        except web.HTTPRequestEntityTooLarge:
            return web.Response(status=413, text=f"that is over {_LARGEST_FORM // 10**6} MB: send it in parts")
        except (msgspec.DecodeError, UnicodeError) as error:
            return web.Response(status=400, text=str(error))
        try:
            answer = await call(form)
        except CrawlError as error:
            return web.Response(status=400 if isinstance(error, UsageError) else 409, text=redact(str(error)))
        then()
        return web.Response(body=msgspec.json.encode(answer), content_type="application/json")

    return handle
