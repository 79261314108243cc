"""The way to the browser, which imports and starts nothing until a page needs it."""

import json
from typing import TYPE_CHECKING

from asynccrawl.errors import MissingExtra, NodeError
from asynccrawl.extras import has_extra
from asynccrawl.model import Reason
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.net.secrets import conceal
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.browser.settings import Browser

if TYPE_CHECKING:
    from asynccrawl.sources.website.browser.pool import Pool
    from asynccrawl.sources.website.cookies import Storage

# In an item of web storage, or in the JSON that one holds. The other items may be words of the pages.
_TOKEN = lazy_regex(
    r'(?i)(?:token|jwt|secret|"(?:auth|authorization|session(?:[-_]?id)?))\\?": ?\\?"'
    r"(?:Bearer )?(?=[\w.-]*\d)([\w.+/=~-]{16,})"
)


class Renderer:
    def __init__(self, settings: Browser, http: Client) -> None:
        self._settings = settings
        self._http = http
        self._storage: Storage = {}
        self._pool: Pool | None = None

    async def render(self, url: str, shell: Response, *, as_it_comes: bool = False) -> Rendering:
        return await self.pool().use(lambda tab: tab.render(url, shell, as_it_comes=as_it_comes))

    def pool(self) -> "Pool":
        """Raises NodeError without the extra."""
        if not self._pool:
            if not has_extra("browser"):
                raise NodeError(Reason.NEEDS_BROWSER, str(MissingExtra("browser", "running scripts")))
            from asynccrawl.sources.website.browser.pool import Pool

            self._pool = Pool(self._settings, self._http)
            self._pool.restart(self._storage)
        return self._pool

    def start_afresh(self, storage: "Storage") -> None:
        """From now on, pages have nothing but these items and the client's cookies."""
        self._storage = storage
        for items in (each for areas in storage.values() for each in areas.values()):
            for token in _TOKEN.findall(json.dumps(items)):
                conceal(token)
        if self._pool:
            self._pool.restart(storage)

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()
