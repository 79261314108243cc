"""One Chromium process, cut off from the network."""

import asyncio
import json
import os
import shutil
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from playwright.async_api import Browser as Process
from playwright.async_api import BrowserContext, CDPSession, Page, async_playwright
from playwright.async_api import Error as BrowserError

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.net.client import Client
from asynccrawl.sources.website.browser.cookies import SharedCookies
from asynccrawl.sources.website.browser.relay import Relay
from asynccrawl.sources.website.browser.settings import Browser
from asynccrawl.sources.website.cookies import Storage

# The headless shell draws no windows, and so is much the lightest.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
_FLAGS = (
    # No address resolves, not even a numeric one, so whatever the relay does not carry goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
)
_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Chromium:
    process: Process
    context: BrowserContext
    devtools: CDPSession
    relay: Relay
    cookies: SharedCookies
    _resources: AsyncExitStack

    @classmethod
    async def launch(cls, settings: Browser, http: Client, storage: Storage) -> Self:
        """Raises NodeError if it cannot be started."""
        async with AsyncExitStack() as resources:
            try:
                playwright = await async_playwright().start()
                resources.push_async_callback(playwright.stop)
                process = await playwright.chromium.launch(
                    executable_path=_executable(settings),
                    args=_FLAGS,
                    chromium_sandbox=settings.sandbox and not (hasattr(os, "geteuid") and os.geteuid() == 0),
                    handle_sigint=False,
                )
                resources.push_async_callback(_close, process)
                context = await process.new_context(
                    user_agent=http.settings.user_agent, service_workers="block", accept_downloads=False
                )
                context.set_default_timeout(0)  # a page has one deadline, which is ours
                context.on("page", _close_pop_up)
                scripts = (files(__package__).joinpath(name).read_text("utf-8") for name in ("watch.js", "explore.js"))
                await context.add_init_script("".join(scripts))
                if storage:
                    await context.add_init_script(_restoring(storage))
                cookies = SharedCookies(http.transport.cookies, context)
                devtools = await process.new_browser_cdp_session()
                relay = Relay(http, devtools, cookies)
                await relay.open()
            except NodeError:
                raise
            except Exception as error:
                raise NodeError(Reason.NEEDS_BROWSER, f"Chromium did not start: {_advice(error)}") from None
            resources.push_async_callback(relay.close)
            return cls(process, context, devtools, relay, cookies, resources.pop_all())

    async def answers(self) -> bool:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.context.cookies()
        except Exception:  # Playwright raises a bare one once its driver has died
            return False
        return True

    async def close(self) -> None:
        await self._resources.aclose()


def _executable(settings: Browser) -> str | None:
    if not settings.executable:
        return next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not (found := shutil.which(Path(settings.executable).expanduser())):
        raise NodeError(Reason.NEEDS_BROWSER, f"there is no program at {settings.executable}")
    return found


def _advice(error: Exception) -> str:
    if not isinstance(error, BrowserError):
        return repr(error)
    if "Executable doesn't exist" in error.message:
        return "none was found: install your system's chromium package, or run: playwright install chromium"
    if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
        return "it cannot use its sandbox here; for sites that you trust, set the browser's sandbox to false"
    return first_line(error)


def first_line(error: BrowserError) -> str:
    """Playwright's message, without the name of its method or its log."""
    line = error.message.partition("\n")[0]
    return (line.partition(": ")[2] or line)[:300]


def _restoring(storage: Storage) -> str:
    """A script that gives each tab the signed-in items, and leaves alone those that the app has renewed since."""
    return f"""for (const [area, items] of Object.entries({json.dumps(storage)}[location.origin] ?? {{}}))
        for (const [name, value] of Object.entries(items))
            if (window[area].getItem(name) === null) window[area].setItem(name, value);"""


async def _close_pop_up(page: Page) -> None:
    with suppress(BrowserError):
        if await page.opener():
            await page.close()


async def _close(process: Process) -> None:
    with suppress(Exception):  # it may be dead already, and stopping Playwright kills it in any case
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await process.close()
