"""Staying signed in. Every page is fetched through here, so that a lapse is never taken for the page's own answer."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from asynccrawl.errors import HttpError, NodeError, SourceError
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.net.client import Client, Hops
from asynccrawl.net.response import Response, may_pass
from asynccrawl.net.secrets import reveal
from asynccrawl.net.transport import Request
from asynccrawl.sources.website import cookies
from asynccrawl.sources.website.browser.renderer import Renderer
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.login import by_http, signs
from asynccrawl.sources.website.login.account import USE_A_SAVED_SESSION, Account
from asynccrawl.sources.website.login.saved import read_saved
from asynccrawl.sources.website.login.settings import Login
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.soft_errors import named_detour

R = TypeVar("R", bound=Response)

_FUTILE_SIGN_INS = 3
_DRAINING_SECONDS = 10


class _View(NamedTuple):
    """Where a request ends up, and whether that page offers to log out."""

    url: str
    has_logout: bool


class _Probe(NamedTuple):
    """A page that is seen to differ once signed in. It tells a lapse from a page that is closed to this user."""

    fetch: Callable[[], Awaitable[Response]]
    view: _View


class Session:
    def __init__(self, login: Login, home: str, http: Client, renderer: Renderer) -> None:
        self._login = login
        self._home = home
        self._http = http
        self._renderer = renderer
        self._account = None
        if login.url and login.username and login.password:
            self._account = Account(login, login.url, reveal(login.username), reveal(login.password))
        self._saved = read_saved(Path(login.session_file), home) if login.session_file else None
        self._probe: _Probe | None = None
        self._lock = asyncio.Lock()
        self._under_way: set[asyncio.Future[None]] = set()
        self._sign_ins = 0
        self._futile: Counter[bool] = Counter()  # by whether the sign was a refusal, so that dead links cannot hide one
        self._lost: SourceError | None = None
        self._always_denied: set[str] = set()  # the data that an app fails to get even when it is signed in

    async def open(self) -> None:
        """Sign in, or raise SourceError."""
        start = partial(self._http.send, Request(self._home))
        if self._account:
            self._http.transport.guard.trust(urls.hostname(self._account.url))
        try:
            after = before = await self._view(start)
            if self._saved:
                self._start_afresh()
                self._renderer.start_afresh(self._saved.storage)
                after = await self._view(start)
            if self._account and after in (None, before):
                await self._sign_in()
                after = await self._view(start)
            if after is None and self._turns_away(await self._follow(start)):
                raise self._refusal()
        except NodeError as error:
            raise SourceError(f"cannot fetch {self._home}: {error.detail}") from None
        if after and after != before:
            self._probe = _Probe(start, after)

    @property
    def can_check(self) -> bool:
        """Whether a doubt costs one request, rather than a sign-in."""
        return self._probe is not None

    async def fetch(self, attempt: Callable[[], Awaitable[R]]) -> R:
        """Make an attempt, and again if the session had lapsed. Raises SourceError if it cannot be renewed."""
        while True:
            async with self._lock:
                sign_ins = self._sign_ins
            if self._lost:
                raise self._lost
            response = await self._counted(attempt)
            if not self._is_doubtful(response):
                return response
            async with self._lock:
                if self._lost:
                    raise self._lost
                if sign_ins != self._sign_ins:
                    continue  # someone else has signed in meanwhile
                try:
                    response = await self._recover(attempt, response)
                except SourceError as error:
                    self._lost = SourceError(f"the login was lost: {error}")
                    raise self._lost from None
                if isinstance(response, Rendering):
                    self._always_denied |= response.denied
            if self._turns_away(response):
                raise NodeError(Reason.LOGIN, "it asks to sign in, though the crawl is signed in")
            return response

    async def _counted(self, attempt: Callable[[], Awaitable[R]]) -> R:
        self._under_way.add(done := asyncio.get_running_loop().create_future())
        try:
            return await attempt()
        finally:
            self._under_way.remove(done)
            done.set_result(None)

    async def _recover(self, attempt: Callable[[], Awaitable[R]], response: R) -> R:
        is_clear = self._turns_away(response)
        is_refusal = is_clear or (isinstance(response, Rendering) and response.was_answered(401, 403))
        if probe := self._probe:
            if await self._view(probe.fetch) == probe.view:
                return response
        elif self._futile[is_refusal] >= _FUTILE_SIGN_INS or not (self._account or is_clear):
            return response
        if not self._account:
            raise self._refusal()
        if self._under_way:  # their answers could bring cookies that undo the new session
            await asyncio.wait(self._under_way, timeout=_DRAINING_SECONDS)
        await self._sign_in()
        response = await attempt()
        if not self._is_doubtful(response):
            if not probe and response.ok and response.body:
                self._probe = _Probe(attempt, _View(response.url, signs.offers_logout(response)))
        elif not probe:
            self._futile[is_refusal] += 1
        elif view := await self._view(probe.fetch):
            self._probe = probe._replace(view=view)
        else:
            raise self._refusal()
        return response

    def _start_afresh(self) -> None:
        """Saved cookies may also be what spares a sign-in its second factor."""
        self._http.transport.cookies.clear()
        for cookie in self._saved.cookies if self._saved else ():
            cookies.put(self._http.transport.cookies, cookie)
        self._renderer.start_afresh({})

    async def _sign_in(self) -> None:
        account = self._account
        assert account
        self._sign_ins += 1
        self._start_afresh()
        try:
            if account.login.in_browser or not await by_http.sign_in(account, self._http):
                pool = self._renderer.pool()
                from asynccrawl.sources.website.login import by_browser

                self._renderer.start_afresh(await pool.use(partial(by_browser.sign_in, account)))
        except NodeError as error:
            is_browser = error.reason is Reason.NEEDS_BROWSER
            raise account.failure("there is no plain form, and " * is_browser + error.detail) from None

    async def _view(self, fetch: Callable[[], Awaitable[Response]]) -> _View | None:
        response = await self._follow(fetch)
        if may_pass(response.status):
            raise HttpError(response.status)
        if not response.ok or self._turns_away(response) or self._was_denied_data(response):
            return None
        return _View(response.url.partition("?")[0], signs.offers_logout(response))

    async def _follow(self, fetch: Callable[[], Awaitable[Response]]) -> Response:
        first = [await fetch()]

        async def send(hop: Request) -> Response:
            return first.pop() if first else await self._http.send(hop, probes=False)

        async for response in Hops(Request(first[0].url), send, self._http.settings.max_redirects):
            if self._turns_away(response) or urls.hostname(response.location or "") != urls.hostname(self._home):
                break
        return response

    def _turns_away(self, response: Response) -> bool:
        if response.status == 401 or signs.is_form(response):
            return True
        if isinstance(response, Rendering) and response.was_answered(401) and signs.is_refusal(response):
            return True
        target = response.location or (response.address if isinstance(response, Rendering) else None)
        if not target or self._login.is_at(response.url):
            return False
        if self._login.is_at(target) and not self._login.is_at(self._home):
            return True
        site = Site(urls.origin(self._home), routes=True)
        detour = named_detour(site.locate(response.url)[0], site.locate(target)[0])
        return not response.permanent and detour is Reason.LOGIN

    def _is_doubtful(self, response: Response) -> bool:
        """Some sites hide a page from strangers, send them home, or show them less."""
        if response.status in (403, 404, 410) or (response.location and not response.permanent):
            return True
        is_stripped = self._probe and self._probe.view.has_logout and signs.offers_only_login(response)
        return bool(is_stripped) or self._was_denied_data(response) or self._turns_away(response)

    def _was_denied_data(self, response: Response) -> bool:
        if not isinstance(response, Rendering) or response.denied <= self._always_denied:
            return False
        return response.was_answered(401, 403) or signs.says_little(response)

    def _refusal(self) -> SourceError:
        if self._account:
            cause = f"the site still asks to sign in: check the user name and password; {USE_A_SAVED_SESSION}"
            return self._account.failure(cause)
        return SourceError(f"the session in {self._login.session_file} has ended: sign in and save it again")
