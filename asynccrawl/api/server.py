"""The routes, the key, and errors as Firecrawl's clients expect them."""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from asynccrawl.api import ledger
from asynccrawl.api.jobs import Busy, Jobs
from asynccrawl.api.ledger import Job
from asynccrawl.api.requests import Batch, Crawl, Map, Scrape, parse
from asynccrawl.api.scraper import Scraper
from asynccrawl.crawler import Crawler
from asynccrawl.errors import CrawlError, NodeError, SourceError, UsageError
from asynccrawl.model import Reason, digest
from asynccrawl.net import urls
from asynccrawl.net.listening import listening
from asynccrawl.net.secrets import presentable

log = logging.getLogger(__name__)

LARGEST_BODY = 2_000_000
AT_ONCE = {"scrapes": 256, "maps": 8, "status calls": 64}
_CREDITS = 1_000_000_000
_PATHS = {"crawl": "/v2/crawl", "batch": "/v2/batch/scrape"}
# Clients try a 5xx again. Any other reason is about the page itself, and is a 422.
_STATUSES = {
    Reason.PRIVATE_ADDRESS: 403,
    Reason.ROBOTS: 403,
    Reason.TIMEOUT: 408,
    Reason.INTERNAL_ERROR: 500,
    Reason.NETWORK_ERROR: 502,
    Reason.HTTP_ERROR: 502,
}


@asynccontextmanager
async def serve(
    crawler: Crawler, folder: Path, key: str, *, host: str = "127.0.0.1", port: int = 0, allow_private: bool = False
) -> AsyncIterator[str]:
    """Yield the base URL. Jobs are kept in `folder`; the crawler lends its workers and throttles, not its database."""
    scraper = Scraper(crawler, public_only=not allow_private)
    async with Jobs(scraper, folder) as jobs:
        app = web.Application(middlewares=[_explain, _admit(key)], client_max_size=LARGEST_BODY)
        app.add_routes(_Api(scraper, jobs).routes())
        async with listening(app, host, port, cancel_handlers=True) as origin:
            yield origin


@dataclass
class _Api:
    scraper: Scraper
    jobs: Jobs
    _under_way: Counter[str] = field(default_factory=Counter)

    def routes(self) -> Iterator[web.RouteDef]:
        yield web.post("/v2/scrape", self.scrape)
        yield web.post("/v2/map", self.map)
        yield web.post(_PATHS["crawl"], self.crawl)
        yield web.post(_PATHS["batch"], self.batch)
        for path in _PATHS.values():
            yield web.get(path + "/{id:[0-9a-f-]+}", self.status)
            yield web.delete(path + "/{id:[0-9a-f-]+}", self.cancel)
            yield web.get(path + "/{id:[0-9a-f-]+}/errors", self.errors)
        yield web.get("/v2/team/credit-usage", self.credits)

    async def scrape(self, request: web.Request) -> web.Response:
        with self._one_of("scrapes"):
            asked = parse(await request.read(), Scrape)
            try:
                async with asyncio.timeout(asked.timeout / 1000):
                    return _answer(data=msgspec.Raw(await self.scraper.scrape(asked.url, asked)))
            except TimeoutError:
                raise NodeError(Reason.TIMEOUT, f"the page was not read in {asked.timeout:g} ms") from None

    async def map(self, request: web.Request) -> web.Response:
        with self._one_of("maps"):
            found, warning = await self.scraper.map(parse(await request.read(), Map))
        return _answer(links=[{"url": url} for url in found], **_present(warning=warning))

    async def crawl(self, request: web.Request) -> web.Response:
        asked = parse(await request.read(), Crawl)
        await self.scraper.refuse_private(asked.website(public_only=self.scraper.public_only).url)
        return await self._start(request, asked)

    async def batch(self, request: web.Request) -> web.Response:
        asked = parse(await request.read(), Batch)
        given, asked.urls, invalid = asked.urls, [], []
        for url in given:
            try:
                urls.parse_typed(url)
                asked.urls.append(url)
            except UsageError:
                if not asked.ignore_invalid_urls:
                    raise
                invalid.append(url)
        if not asked.urls:
            raise UsageError("none of the urls is an http or https URL")
        asked.page(asked.urls[0], public_only=self.scraper.public_only)  # which checks the options
        return await self._start(request, asked, invalidURLs=invalid)

    async def status(self, request: web.Request) -> web.Response:
        # The job comes first: one that has ended by then has all its results.
        job = await self._job(request)
        skip, after, limit = (_number(request, name) for name in ("skip", "after", "limit"))
        with self._one_of("status calls"):
            page = await self.jobs.ledger.read(ledger.page, job.id, after, 0 if after else skip, limit)
        # `after` holds its place even if an earlier document is withdrawn for a better copy.
        query = f"?skip={skip + len(page.documents)}&after={page.last}" + (f"&limit={limit}" if limit else "")
        return _answer(
            status=job.status,
            total=page.completed + (self.jobs.waiting(job) if job.status == "scraping" else 0),
            completed=page.completed,
            creditsUsed=0,
            expiresAt=datetime.fromtimestamp(int(job.expires), UTC),
            next=_address(request, job) + query if page.last else None,
            data=list(map(msgspec.Raw, page.documents)),
            # The SDKs pass on a job's warning, but not its error.
            **_present(error=job.error, warning="; ".join(filter(None, (job.error, job.warning)))),
        )

    async def errors(self, request: web.Request) -> web.Response:
        found = await self.jobs.ledger.read(ledger.errors, (job := await self._job(request)).id)
        errors = [
            {"id": digest(job.id, each.item), "url": each.url, "code": each.reason, "error": each.detail}
            for each in found
            if each.reason != Reason.ROBOTS
        ]
        return _answer(errors=errors, robotsBlocked=[each.url for each in found if each.reason == Reason.ROBOTS])

    async def cancel(self, request: web.Request) -> web.Response:
        await self.jobs.cancel(await self._job(request))
        if (status := (await self._job(request)).status) != "cancelled":
            return _refusal(409, f"the job has already ended as {status}")
        return _answer(status=status)

    async def credits(self, _: web.Request) -> web.Response:
        return _answer(data={"remainingCredits": _CREDITS})

    async def _start(self, request: web.Request, asked: Crawl | Batch, **fields: object) -> web.Response:
        idempotency = request.headers.get("x-idempotency-key") or request.headers.get("Idempotency-Key")
        job = await self.jobs.start(asked, idempotency)
        return _answer(id=job.id, url=_address(request, job), **fields, **_present(warning=job.warning))

    async def _job(self, request: web.Request) -> Job:
        if not (job := await self.jobs.ledger.read(ledger.find, request.match_info["id"])):
            raise web.HTTPNotFound(text="there is no such job, or it has expired")
        return job

    @contextmanager
    def _one_of(self, calls: str) -> Iterator[None]:
        if self._under_way[calls] >= AT_ONCE[calls]:
            raise Busy(f"{AT_ONCE[calls]} {calls} are under way: try again soon")
        self._under_way[calls] += 1
        try:
            yield
        finally:
            self._under_way[calls] -= 1


def _admit(key: str) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(ascii(offered.strip()), ascii(key)):
            message = "send the server's key as 'Authorization: Bearer KEY'"
            return _refusal(401, message, {"WWW-Authenticate": "Bearer"})
        if request.match_info.http_exception:
            status = request.match_info.http_exception.status
            return _refusal(
                status, "this server has only scrape, crawl, map and batch scrape, under /v2, or no such job"
            )
        if (request.content_length or 0) > LARGEST_BODY:
            raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, request.content_length or 0)
        return await handler(request)

    return admit


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException as error:
        return _refusal(error.status, error.text or error.reason)
    except (UsageError, web.RequestPayloadError) as error:
        return _refusal(400, str(error))
    except Busy as error:
        return _refusal(429, str(error), {"Retry-After": "1"})
    except NodeError as error:
        if error.trace:
            log.error("a fault in asynccrawl:\n%s", error.trace)
        hint = "; the server was started without --allow-private" * (error.reason is Reason.PRIVATE_ADDRESS)
        return _refusal(_STATUSES.get(error.reason, 422), (error.detail or error.reason) + hint, code=error.reason)
    except CrawlError as error:
        return _refusal(422 if isinstance(error, SourceError) else 503, str(error))
    except Exception as error:
        log.exception("a fault in asynccrawl")
        return _refusal(500, f"a fault in asynccrawl ({type(error).__name__})")


def _answer(**fields: object) -> web.Response:
    return web.Response(body=msgspec.json.encode({"success": True, **fields}), content_type="application/json")


def _refusal(status: int, error: str, headers: dict[str, str] | None = None, **fields: object) -> web.Response:
    body = msgspec.json.encode({"success": False, "error": presentable(error), **fields})
    return web.Response(status=status, headers=headers, body=body, content_type="application/json")


def _present(**fields: str | None) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}


def _number(request: web.Request, name: str) -> int:
    text = request.query.get(name) or "0"
    if not text.isdecimal() or len(text) > 15:
        raise UsageError(f"{name} is a whole number, 0 or more")
    return int(text)


def _address(request: web.Request, job: Job) -> str:
    """As the caller reaches it, which may be through a container's port or a proxy."""
    scheme = "https" if request.headers.get("X-Forwarded-Proto", "").startswith("https") else "http"
    host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0]
    return f"{scheme}://{host}{_PATHS[job.kind]}/{job.id}"
