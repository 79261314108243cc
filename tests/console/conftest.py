import asyncio
import shutil
from contextlib import AsyncExitStack
from functools import partial

import aiohttp
import pytest_asyncio

from asynccrawl.config import Config, load
from asynccrawl.console import server
from tests.support.apps import require_chromium

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


# One loop for all these tests, since the browser that they share is bound to it.
fixture = partial(pytest_asyncio.fixture, loop_scope="session")


class Console:
    """A running console, called as its page would call it."""

    def __init__(self, url, http):
        self.url = url
        self.http = http

    async def call(self, name, /, **form):
        async with self.http.post(f"{self.url}api/{name}", json=form) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def refuses(self, name, /, *, status=400, **form):
        async with self.http.post(f"{self.url}api/{name}", json=form) as response:
            assert response.status == status, await response.text()
            return await response.text()

    async def until(self, holds):
        """Return the first state of which `holds` is true."""
        async with asyncio.timeout(60):
            while not holds(state := await self.call("state")):
                await asyncio.sleep(0.03)
        return state

    async def settled(self):
        """Return the last source, once nothing is being crawled."""
        return (await self.until(lambda state: not any(each["running"] for each in state["sources"])))["sources"][-1]

    async def finished(self, job):
        return (await self.until(lambda state: not state["jobs"][job]["running"]))["jobs"][job]


@fixture
async def open_console(trial, tmp_path):
    """Starts a console on the trial's database, with a Config or the text of one."""
    async with AsyncExitStack() as resources:

        async def open_console(config=None, **options):
            if isinstance(config, str):
                (tmp_path / "asynccrawl.toml").write_text(config)
                config = load(tmp_path / "asynccrawl.toml", secrets=False)
            crawler = await resources.enter_async_context(trial.crawler())
            url = await resources.enter_async_context(server.serve(crawler, config or Config(), **options))
            return Console(url, await resources.enter_async_context(aiohttp.ClientSession()))

        yield open_console


@fixture
async def console(open_console):
    return await open_console()


@fixture(scope="package")
async def browser():
    require_chromium()
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=30_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        await browser.close()


@fixture
async def tab(browser):
    """A page in Chromium. A script's error, an alert or a breach of the content policy fails the test."""
    tab, faults = await browser.new_page(viewport={"width": 1300, "height": 800}), []
    tab.on("pageerror", faults.append)
    tab.on("dialog", faults.append)
    tab.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield tab
    await tab.close()
    assert not faults
