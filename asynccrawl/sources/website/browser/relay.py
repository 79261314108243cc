"""The browser's only way to the network: each request that a page makes is made for it by the source's own client.

So the address guard, the throttle, the size limit, the proxy and the rule for credentials hold for pages' scripts too.
"""

import asyncio
from base64 import b64decode, b64encode
from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as BrowserError

from asynccrawl.errors import HttpError, NodeError
from asynccrawl.extraction.sniffing import HTML, is_openapi, sniff
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.website.browser.cookies import SharedCookies
from asynccrawl.sources.website.browser.failures import status_in_data
from asynccrawl.sources.website.scope import LOGOUT

_ASSETS = ("Script", "Stylesheet")
_DATA = ("XHR", "Fetch")
_WANTED = (*_ASSETS, *_DATA, "Document", "Preflight", "Other")
_FOR_STRANGERS = (302, 303, 307, 401, 403, 404, 410)
_A_START = 2048  # bytes
_KEPT_ASSET_BYTES = 64_000_000
_NOT_PASSED_ON = frozenset({"accept-encoding", "connection", "content-length", "host", "range", "user-agent"})
_NOT_PASSED_BACK = frozenset({"content-encoding", "content-length", "transfer-encoding", "alt-svc"})


@dataclass
class Traffic:
    """What one tab asks of the network while it shows one page."""

    navigate: Callable[[str], Response | None]
    """Answers a navigation, or returns None to let it through."""
    on_request: Callable[[], None] = lambda: None
    pending: dict[asyncio.Task[None], str] = field(default_factory=dict)
    count: int = 0
    is_read_only: bool = False
    faults: dict[str, NodeError] = field(default_factory=dict)
    """By URL, the scripts and data that could not be had."""
    denied: set[str] = field(default_factory=set)
    """See `Rendering`."""
    descriptions: set[str] = field(default_factory=set)
    """The URLs of the OpenAPI descriptions that it loaded. Their viewers may show little until they are clicked."""

    def failed(self) -> dict[str, NodeError]:
        """The faults, with the requests that are still unanswered."""
        return dict.fromkeys(self.pending.values(), NodeError(Reason.TIMEOUT, "no answer in time")) | self.faults


class Relay:
    def __init__(self, http: Client, devtools: CDPSession, cookies: SharedCookies) -> None:
        self.tabs: dict[str, Traffic] = {}
        """By the id of the main frame."""
        self._http = http
        self._devtools = devtools
        self._cookies = cookies
        self._tasks: set[asyncio.Task[None]] = set()
        self._assets: OrderedDict[str, Response] = OrderedDict()

    async def open(self) -> None:
        # For the whole browser: Playwright's routes miss redirects and shared workers.
        self._devtools.on("Fetch.requestPaused", self._take)
        await self._devtools.send("Fetch.enable")

    async def close(self) -> None:
        self._devtools.remove_listener("Fetch.requestPaused", self._take)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _take(self, event: dict[str, Any]) -> None:
        traffic = self.tabs.get(event.get("frameId", ""))
        self._tasks.add(task := asyncio.create_task(self._answer(event, traffic)))
        task.add_done_callback(self._tasks.discard)
        if traffic and event["resourceType"] in _WANTED:
            traffic.count += 1
            traffic.pending[task] = event["request"]["url"]
            task.add_done_callback(traffic.pending.pop)

    async def _answer(self, event: dict[str, Any], traffic: Traffic | None) -> None:
        response = None
        try:
            response = await self._respond(event["request"], event["resourceType"], traffic)
        finally:
            request = {"requestId": event["requestId"]}
            with suppress(BrowserError):  # the tab has gone
                if response:
                    await self._devtools.send("Fetch.fulfillRequest", request | _fulfilment(response))
                else:
                    await self._devtools.send("Fetch.failRequest", request | {"errorReason": "BlockedByClient"})

    async def _respond(self, asked: dict[str, Any], kind: str, traffic: Traffic | None) -> Response | None:
        # A request of no tab's is a frame's, a pop-up's or the browser's own.
        if not traffic or kind not in _WANTED or not (url := urls.join(asked["url"], asked["url"])):
            return None
        if traffic.is_read_only and asked["method"] not in ("GET", "HEAD", "OPTIONS"):
            return None
        if kind == "Document" and (response := traffic.navigate(url + asked.get("urlFragment", ""))):
            return response
        if kind == "Other" and asked["headers"].get("Accept", "").startswith("image/"):
            return None
        if self._http.settings.has_credentials and kind not in _ASSETS and LOGOUT.search(url[len(urls.origin(url)) :]):
            return None
        if kind in _ASSETS and url in self._assets:
            self._assets.move_to_end(url)
            return self._assets[url]

        traffic.on_request()
        fault = None
        try:
            response = await self._send(url, asked)
        except NodeError as error:
            response, fault = None, None if error.reason is Reason.PRIVATE_ADDRESS else error
        status = response.status if response else 0
        if response and response.ok and kind in _DATA:
            status = status_in_data(response.body) or status
        # Missing data is the app's way to learn that a page is gone; missing code is a fault.
        if status >= 400 and (kind == "Script" or status not in (404, 410)):
            fault = HttpError(status, "by the error in its answer" if response and response.ok else "")
        elif response and response.ok:
            if kind == "Script" and sniff(response.body[:_A_START], None, None) == HTML:
                fault = NodeError(Reason.STAND_IN, "the answer is a page, not a script")
            elif kind in _ASSETS:
                self._keep(response)
            elif asked["method"] == "GET" and is_openapi(response.body):
                traffic.descriptions.add(url)
        if fault and kind != "Stylesheet":
            traffic.faults[url] = fault
        if kind in _DATA and status in _FOR_STRANGERS:
            traffic.denied.add(url)
        return response

    async def _send(self, url: str, asked: dict[str, Any]) -> Response:
        headers = {name.title(): value for name, value in asked["headers"].items()}
        await self._cookies.notice(url, headers.get("Cookie", ""))
        body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        request = Request(
            url, asked["method"], outgoing(headers, self._http.transport.credentials_for(url)), body or None
        )
        retries = min(self._http.settings.retries, 1) if request.method == "GET" else 0  # the page's clock is running
        return await self._http.send(request, probes=False, retries=retries)

    def _keep(self, response: Response) -> None:
        """Chromium caches nothing that it is handed, and every page of an app asks for the same code."""
        headers = {name: value for name, value in response.headers.items() if name.lower() != "set-cookie"}
        if "no-store" not in response.headers.get("Cache-Control", ""):
            self._assets[response.url] = Response(response.url, response.status, headers, response.body)
        while sum(len(each.body) + 1000 for each in self._assets.values()) > _KEPT_ASSET_BYTES:
            self._assets.popitem(last=False)


def outgoing(headers: Mapping[str, str], credentials: Mapping[str, str]) -> dict[str, str]:
    """A page's headers, less those that are the client's to set. Its cookies join the source's own."""
    taken = _NOT_PASSED_ON | {name.lower() for name in credentials}
    kept = {name: value for name, value in headers.items() if name.lower() not in taken}
    if "Cookie" in headers and "Cookie" in credentials:
        kept["Cookie"] = f"{credentials['Cookie']}; {headers['Cookie']}"
    return kept


def _fulfilment(response: Response) -> dict[str, Any]:
    headers = [
        {"name": name, "value": value}
        for name, value in response.headers.items()
        if name.lower() not in _NOT_PASSED_BACK and value.replace("\t", " ").isprintable()
    ]
    body = b64encode(response.body).decode()
    return {"responseCode": response.status, "responsePhrase": "OK", "responseHeaders": headers, "body": body}
