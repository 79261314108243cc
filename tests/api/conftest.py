import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest

from asynccrawl import Crawler
from asynccrawl.api import server


class Caller:
    def __init__(self, url, http):
        self.url, self.http = url, http

    async def call(self, method, path, body=None, *, expect=200, **options):
        async with self.http.request(method, self.url + path.removeprefix(self.url), json=body, **options) as response:
            answer = await response.json()
        assert (response.status, answer["success"]) == (expect, expect == 200), answer
        return answer

    async def scrape(self, url, **fields):
        return (await self.call("POST", "/v2/scrape", {"url": url, **fields}))["data"]

    async def refused(self, path, expect=400, **fields):
        return (await self.call("POST", path, fields, expect=expect))["error"]

    async def start(self, path="/v2/crawl", **fields):
        """Return the job's path."""
        return (await self.call("POST", path, fields))["url"].removeprefix(self.url)

    async def until(self, job, condition=lambda status: status["status"] != "scraping"):
        async with asyncio.timeout(120):
            while not condition(status := await self.call("GET", job)):
                await asyncio.sleep(0.05)
        return status

    async def crawl(self, site, start="/", **fields):
        """Return the paths of a completed crawl's documents."""
        status = await self.until(await self.start(url=site.url + start, **fields))
        assert status["status"] == "completed", status
        assert status["total"] == status["completed"] == len(status["data"])
        return sorted(each["metadata"]["url"].removeprefix(site.url) for each in status["data"])


@pytest.fixture
def serving(tmp_path):
    @asynccontextmanager
    async def serving(allow_private=True):
        async with (
            Crawler(workers=1) as crawler,
            server.serve(crawler, tmp_path / "jobs", "the-key", allow_private=allow_private) as url,
            aiohttp.ClientSession(headers={"Authorization": "Bearer the-key"}) as http,
        ):
            yield Caller(url, http)

    return serving


@pytest.fixture
async def api(serving):
    async with serving() as caller:
        yield caller
