"""From a page's answer to its visit: as it came if that will do, and otherwise rendered."""

import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec.structs import astuple

from asynccrawl.errors import NodeError
from asynccrawl.extraction.sniffing import HTML
from asynccrawl.model import Reason, State
from asynccrawl.net import urls
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Context
from asynccrawl.sources.website import lapses, robots
from asynccrawl.sources.website.browser.faults import Faults
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.detours import as_detour
from asynccrawl.sources.website.fetcher import Fetcher, version_of
from asynccrawl.sources.website.impostors import NotFoundPage
from asynccrawl.sources.website.page import Page, Read, Style, cut, moved, read_not_found, read_packed, unpack_read
from asynccrawl.sources.website.scope import Scope
from asynccrawl.sources.website.series import Streaks
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import Site, host_of
from asynccrawl.store.visits import Known, Visit


class Reader:
    def __init__(self, settings: Website, context: Context, fetcher: Fetcher, scope: Scope, style: Style) -> None:
        self._settings = settings
        self._context = context
        self._fetcher = fetcher
        self._scope = scope
        self._style = style
        self._read_packed = partial(read_packed, style=style)  # so that the style is pickled only once
        self._routed = Site(scope.site.origin, routes=True)
        self._streaks = Streaks()

    async def read(self, node: Known, url: str, response: Response) -> Visit:
        if not response.body:
            raise NodeError(Reason.EMPTY, "the answer has no body")
        if "x-amzn-waf-action" in response.headers or "cf-mitigated" in response.headers:
            raise NodeError(Reason.CHALLENGE, "a bot challenge stands in for the page")
        if response.url != url:
            url = self._routed.locate(response.url)[1]
        read = await self._parse(node, url, response, lambda: self._not_found_page(url))
        if self._needs_rendering(node, read):
            try:
                was_blank = read.visit.reason is Reason.NEEDS_BROWSER
                return await self._vet(await self._render(node, url, response, was_blank=was_blank))
            except NodeError as error:
                if error.reason is not Reason.NEEDS_BROWSER:
                    raise
                self._context.warn(f"some pages were not read: {error.detail}")
                return Visit.failure(error.reason, error.detail).replace(children=read.visit.children, partial=True)
        await lapses.check(node, read, self._context)
        visit = await self._vet(read)
        if self._settings.render == "never" and self._context.memory.get("rendered") and not visit.gone:
            visit = visit.replace(partial=True)  # the links that scripts added are unseen, not gone
        is_settled = visit.state in (State.CRAWLED, State.SKIPPED) and visit.read
        # A header can go while the validators stay.
        return visit.replace(version=version_of(response)) if is_settled and not self.is_restricted(response) else visit

    def is_restricted(self, response: Response) -> bool:
        """Whether its headers say noindex or nofollow, and we heed them."""
        directives = robots.of_headers(response.headers)
        return not (self._settings.ignore_robots or directives.isdisjoint(("noindex", "nofollow")))

    def _needs_rendering(self, node: Known, read: Read) -> bool:
        if read.mime_type != HTML or read.visit.reason in (Reason.CHALLENGE, Reason.REDIRECT):
            return False
        return read.visit.reason is Reason.NEEDS_BROWSER or self._settings.render == "always" or "#" in node.key

    async def _render(self, node: Known, url: str, shell: Response, *, was_blank: bool) -> Read:
        if lapses.is_file(node):
            raise NodeError(Reason.STAND_IN, "the file has become an HTML page")
        rendering = await self._fetcher.render(url, shell)
        self._context.memory["rendered"] = True
        faults = Faults.of(rendering, node.version)
        key, address = self._routed.locate(rendering.location or rendering.address or url)
        if detour := as_detour(node.key, key, address):
            raise detour
        is_refused = key != node.key and self._scope.refuse(key, address)
        if rendering.location or is_refused:
            if key == node.key:
                raise NodeError(Reason.REDIRECT_LOOP, "its script keeps loading it again")
            if faults.outages:
                faults.blame()
            return Read(moved(key, address, gone=not is_refused and not faults), HTML)

        rendering.raise_for_status()
        read = await self._parse(node, url, rendering, lambda: self._rendered_not_found_page(url, address))
        visit = read.visit
        if (visit.record or visit.gone) and (faults or read.is_blank):
            stored = await self._context.document(node) if node.mime_type else None
            size, size_before = visit.record.size if visit.record else 0, len(stored.text) if stored else 0
            faults.check(size, size_before)
            is_menu = not size and not size_before and any(each.urls for each in visit.children or ())
            if read.is_blank and was_blank and not is_menu:
                faults.blame()
                visit = Visit.failure(Reason.EMPTY, "its scripts showed nothing").replace(children=visit.children)
        is_partial = bool(faults) or visit.state is State.FAILED
        return read.with_visit(visit.replace(partial=is_partial, version=faults.version))

    async def _parse(
        self, node: Known, url: str, response: Response, not_found: Callable[[], Awaitable[NotFoundPage | None]]
    ) -> Read:
        is_start = node.depth == 0  # or where the start sends browsers on to
        page = Page(
            node.key,
            url,
            response.body,
            response.headers.get("Content-Type"),
            robots.of_headers(response.headers),
            None if is_start and not node.mime_type else await not_found(),
            is_start,
            response.address if isinstance(response, Rendering) else None,
        )
        deadline = self._settings.extraction_timeout
        return unpack_read(await self._context.runner.run(self._read_packed, *astuple(page), deadline=deadline))

    async def _vet(self, read: Read) -> Visit:
        visit = read.visit
        if visit.record and not self._settings.accepts(
            "page" if read.mime_type == HTML else "web_file", read.mime_type
        ):
            detail = "not one of the source's types"
            visit = visit.replace(state=State.SKIPPED, reason=Reason.UNSUPPORTED_TYPE, detail=detail, record=None)
        if read.series and visit.children and self._streaks.is_barren(read.series):
            # A streak depends on the order of visits, which is no ground for losing a stored document.
            stored = {key for key, node in (await self._context.recall(read.series.steps)).items() if node.mime_type}
            links, *others = visit.children
            unknown = [step for step in read.series.steps if step not in stored]
            visit = visit.replace(children=[*cut(links, unknown, "pages like it have stopped changing"), *others])
        return visit

    async def _not_found_page(self, url: str) -> NotFoundPage | None:
        """Ask each host once for a URL that cannot exist, to learn what its soft 404s look like."""
        return await self._fetcher.once.get(("not found", urls.origin(url)), lambda: self._probe(self._nowhere(url)))

    async def _rendered_not_found_page(self, url: str, address: str) -> NotFoundPage | None:
        """An app gives the same shell for every path, so only what it makes of an unknown one can be compared."""
        app, mark, route = url.partition("#")
        if mark:
            nowhere = f"{app}#{'!' * route.startswith('!')}/{secrets.token_hex(8)}"
        elif "#" in address or not await self._not_found_page(url):
            return None
        else:
            app, nowhere = urls.origin(url), self._nowhere(url)
        return await self._fetcher.once.get(("not found in app", app), lambda: self._probe(nowhere, render=True))

    def _nowhere(self, url: str) -> str:
        folder = "" if host_of(self._scope.site.locate(url)[0]) else self._scope.folder.rstrip("/")
        return f"{urls.origin(url)}{folder}/{secrets.token_hex(8)}"

    async def _probe(self, nowhere: str, *, render: bool = False) -> NotFoundPage | None:
        try:
            if await self._fetcher.forbidden(nowhere):
                return None
            response = await self._context.http.send(Request(nowhere), vouches=False, retries=1)
            if response.ok and render:
                response = await self._fetcher.renderer.render(nowhere, response, as_it_comes=True)
                if response.address != nowhere:  # it shows a real page instead
                    return None
            if not response.ok:
                return None
            job = response.body, response.headers.get("Content-Type"), nowhere, self._style
            return await self._context.runner.run(read_not_found, *job, deadline=self._settings.extraction_timeout)
        except NodeError:
            return None
