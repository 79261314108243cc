"""One tab, which shows one page after another."""

import asyncio
import inspect
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Self

from multidict import CIMultiDict
from playwright.async_api import Error as BrowserError
from playwright.async_api import Page, WebSocketRoute

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.net import codings, urls
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.sources.website.browser import sockets
from asynccrawl.sources.website.browser.chromium import Chromium, first_line
from asynccrawl.sources.website.browser.failures import has_failed_part
from asynccrawl.sources.website.browser.relay import Traffic
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.browser.settings import Browser
from asynccrawl.sources.website.browser.shells import PLACEHOLDER

_QUIET_MS = 100
_RESTLESS_SECONDS = 3.0  # for a page that never stops changing
_VACANT_SECONDS = 5.0  # for one that is at rest, but shows nothing yet
_THROTTLED_REQUESTS = 200
_RELOADS = 2


class Tab:
    def __init__(self, chromium: Chromium, page: Page, frame: str, settings: Browser, http: Client) -> None:
        self.chromium = chromium
        self.page = page
        self.uses = 0
        self._frame = frame
        self._settings = settings
        self._http = http
        self._traffic = Traffic(lambda url: None)
        self._sockets: set[asyncio.Task[None]] = set()
        self._doing = ""

    @classmethod
    async def open(cls, chromium: Chromium, settings: Browser, http: Client) -> Self:
        page = await chromium.context.new_page()
        devtools = await chromium.context.new_cdp_session(page)
        frame = (await devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await devtools.detach()
        tab = cls(chromium, page, frame, settings, http)
        await page.route_web_socket(lambda url: True, tab._open_socket)
        return tab

    @asynccontextmanager
    async def showing(self, navigate: Callable[[str], Response | None]) -> AsyncIterator[Traffic]:
        """Connect the tab to the network, under one deadline, and leave it blank afterwards."""

        def allow_for_throttle() -> None:
            if traffic.count <= _THROTTLED_REQUESTS and not deadline.expired():
                deadline.reschedule((deadline.when() or 0) + self._http.delay * self._settings.tabs)

        self.uses += 1
        self._doing = "the page did not finish"
        traffic = self._traffic = Traffic(navigate, allow_for_throttle)
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                self._deadline = deadline
                self.chromium.relay.tabs[self._frame] = traffic
                try:
                    await self.chromium.cookies.merge()
                    yield traffic
                finally:
                    del self.chromium.relay.tabs[self._frame]
                    for task in (*traffic.pending, *self._sockets):
                        task.cancel()
                await self.chromium.cookies.merge()
                await self.page.goto("about:blank", wait_until="commit")
        except TimeoutError:
            raise NodeError(Reason.TIMEOUT, f"{self._doing} in {self._settings.timeout:g} s") from None

    async def render(self, url: str, shell: Response, *, as_it_comes: bool = False) -> Rendering:
        """Run a page that was already fetched. `as_it_comes` leaves out the source's selector and script."""
        route = _Navigations(url, shell)
        async with self.showing(route.answer) as traffic:
            if has_failed_part(shell.body):
                traffic.faults[urls.origin(url)] = NodeError(Reason.HTTP_ERROR, "it failed to make a part of the page")
            await self.page.goto(url, wait_until="commit")
            await self.settle(lambda: bool(route.attempted))
            if route.attempted:
                return Rendering(url, 302, {"Location": route.attempted[0]}, b"", faults=dict(traffic.faults))
            if not as_it_comes:
                await self._prepare()
            address = await self.page.evaluate("__asynccrawl.freeze()")
            if self._settings.explore:
                await self._explore()
            limit, links = self._http.settings.max_bytes, [*route.attempted, *sorted(traffic.descriptions)]
            html = await self.page.evaluate("given => __asynccrawl.snapshot(...given)", [limit, links])
            if html is None:
                raise codings.too_large(limit)
            headers = CIMultiDict(shell.headers)
            headers["Content-Type"] = "text/html; charset=utf-8"
            address, faults, denied = urls.join(url, address) or url, traffic.failed(), frozenset(traffic.denied)
            return Rendering(url, 200, headers, html.encode(), address=address, faults=faults, denied=denied)

    async def settle(self, has_left: Callable[[], bool] = lambda: False, *, briefly: float | None = None) -> None:
        """Wait until the page has no request under way, no timer about to fire, and something to show.

        `briefly` is the most seconds to wait for a page that has settled before.
        """
        traffic, answered = self._traffic, monotonic()
        patience, restless = (self._settings.timeout / 2, _RESTLESS_SECONDS) if briefly is None else (briefly, 1.0)
        started, before = monotonic(), min(traffic.count, _THROTTLED_REQUESTS)

        def time_left() -> float:
            requests = min(traffic.count, _THROTTLED_REQUESTS) - (0 if briefly is None else before)
            return started + patience + self._http.delay * self._settings.tabs * requests - monotonic()

        first_rest = None
        while time_left() > 0 and not has_left():
            if traffic.pending:
                await asyncio.wait(list(traffic.pending), timeout=time_left())
                answered = monotonic()
                continue
            count, first_rest = traffic.count, first_rest or monotonic()
            try:
                limit = 1000 * min(restless, time_left())
                text = await self.page.evaluate(_REST, [_QUIET_MS, limit])
            except BrowserError as error:
                if "context was destroyed" not in error.message:
                    raise
                continue
            is_vacant = briefly is None and text is not None and (not text or PLACEHOLDER.search(text))
            if is_vacant and not traffic.faults and monotonic() < answered + _VACANT_SECONDS:
                continue
            if traffic.count == count or (not traffic.pending and monotonic() > first_rest + 2 * restless):
                return

    async def _prepare(self) -> None:
        selector, script = self._settings.wait_for, self._settings.script
        culprit = "wait_for"
        try:
            if selector:
                self._doing = f"nothing matched {selector}"
                await self.page.locator(selector).first.wait_for(state="attached")
            culprit, self._doing = "the script", "the script did not finish"
            if isinstance(script, str):
                # The newlines keep a closing comment from swallowing the braces.
                await self.page.evaluate(script if _is_function(script) else f"async () => {{\n{script}\n}}")
            elif script:
                if not inspect.isawaitable(result := script(self.page)):
                    raise TypeError("it must be an async function")
                await result
        except Exception as error:
            await self.page.evaluate("0")  # raises in its turn if the browser is what failed
            cause = first_line(error) if isinstance(error, BrowserError) else f"{type(error).__name__}: {error}"
            raise NodeError(Reason.SOURCE_ERROR, f"{culprit} failed: {cause}") from None
        self._doing = "the page did not finish"
        if selector or script:
            await self.settle()

    async def _explore(self) -> None:
        """Take the steps of explore.js, in the time that the page has left."""

        def time_left() -> float:
            return (self._deadline.when() or 0) - asyncio.get_running_loop().time() - self._settings.timeout / 4

        while time_left() > 0 and (step := await self.page.evaluate("__asynccrawl.explore()")):
            if step == "settle":
                await self.settle(briefly=time_left())
            else:
                self._traffic.is_read_only = step == "read"

    def _open_socket(self, route: WebSocketRoute) -> None:
        carrying = sockets.carry(route, self._http, urls.origin(self.page.url), self._traffic)
        self._sockets.add(task := asyncio.create_task(carrying))
        task.add_done_callback(self._sockets.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._sockets, return_exceptions=True)
        # Chromium can forget a request to close that comes just after a navigation, and Playwright asks only once.
        with suppress(BrowserError):
            for attempt in range(10):
                await self.chromium.devtools.send("Target.closeTarget", {"targetId": self._frame})
                await asyncio.sleep(0.05 * 2**attempt)
                if self.page.is_closed():
                    return


_REST = "async given => { await __asynccrawl.rest(...given); return __asynccrawl.scantText() }"


def _is_function(script: str) -> bool:
    """Whether it is written as Playwright users write theirs, rather than as statements."""
    return bool(re.match(r"\s*(async\s*)?(\(\s*\)\s*=>|function\s*\(\s*\))", script))


@dataclass
class _Navigations:
    """Keeps a tab on its page. Wherever else the page would go is a node of its own, to be vetted like any other."""

    url: str
    shell: Response
    loads: int = 0
    attempted: list[str] = field(default_factory=list)

    def answer(self, url: str) -> Response | None:
        self.loads += 1
        if self.loads == 1:
            return self.shell
        if url.partition("#")[0] == self.url.partition("#")[0] and self.loads <= 1 + _RELOADS:
            return None
        self.attempted.append(url)
        return Response(url, 204, {}, b"")
