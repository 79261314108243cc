"""The way of one URL: fetch it, parse it, gather whatever other evidence its answer calls for, and classify it."""

import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import astuple

from asynccrawl.errors import HttpError, NodeError
from asynccrawl.extraction.sniffing import HTML
from asynccrawl.extraction.template.trimming import Trim
from asynccrawl.model import Reason
from asynccrawl.net import codings, urls
from asynccrawl.net.client import too_many_redirects
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Runner
from asynccrawl.sources.website import robots
from asynccrawl.sources.website.browser.rendering import Faults, Rendering
from asynccrawl.sources.website.facts import Facts, Redirect
from asynccrawl.sources.website.fetch import Fetcher, Validators, digest_of
from asynccrawl.sources.website.jobs import glance, parse_packed, unpack_parsed
from asynccrawl.sources.website.parsed import Glance, Page, PageOptions, Parsed
from asynccrawl.sources.website.scope import Refusal
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import SITEMAP_PREFIX, Site, is_subdomain_home
from asynccrawl.sources.website.soft_errors import StockAnswer, apologises, named_detour
from asynccrawl.sources.website.stand_ins import is_file
from asynccrawl.store.outcomes import NodeRow

_CHAINS_KEPT = 10_000
_A_FEW_WORDS = 20  # characters
_LAST_PART = re.compile(r"(?<=[/=])[^/=]+?(?=(/|\.[a-z]{2,4})?$)")
_OWN_NODE = Refusal(Reason.REDIRECT, "its target is a node of its own")


@dataclass
class Pages:
    settings: Website
    fetcher: Fetcher
    runner: Runner
    options: PageOptions
    refuse: Callable[[str, str], Refusal | None] = lambda key, url: None
    """Takes the key and URL that a redirect leads to."""
    folder: str | None = None
    """Where to ask the site for URLs that cannot exist. None asks only about pages that say 'not found'."""
    archived: Callable[[NodeRow], Awaitable[Response]] | None = None
    """Gives the answer that a node's `archived` version stands for."""
    template: Callable[[NodeRow], Trim] = lambda node: Trim()
    _chains: dict[str, dict[str, int]] = field(default_factory=dict)
    """By key: the keys that lead to it, and in how many hops."""
    _revisited: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._parse_packed = partial(parse_packed, options=self.options)  # so that the options are pickled only once
        self._routed = self.options.site.routed
        self._reads_bodies = self.settings.archive or self.settings.has_credentials or self.settings.extraction.ocr

    async def fetch(self, node: NodeRow, request: Request, version: str | None) -> Response | Redirect | Refusal:
        """Return the node's own answer, even one that took a detour for a cookie, or else where it has gone."""
        prefix = SITEMAP_PREFIX if node.kind == "sitemap" else ""

        def locate(url: str) -> tuple[str, str]:
            key, url = self.options.site.literal.locate(url)
            return prefix + key, url

        def check(redirect: Response) -> Refusal | None:
            key, url = locate(redirect.location or "")
            # So that a target is fetched once, however many URLs lead to it. A stored page must see where it ends.
            is_plain = redirect.permanent and redirect.url == request.url and key != node.key and not node.mime_type
            return _OWN_NODE if is_plain and node.id and node.key not in self._revisited else self.refuse(key, url)

        url, answer, redirects = await self.fetcher.fetch(request, version, check, is_sitemap=bool(prefix))
        if not redirects or ((key := locate(url)[0]) == node.key and isinstance(answer, Response)):
            return answer
        passed = [locate(each.location or "")[0] for each in redirects]
        revisit = self._note_chain(node.key, passed, is_left=answer is _OWN_NODE)
        redirect = Redirect(
            "permanent" if redirects[0].permanent else "temporary", key, locate(url)[1], revisit=revisit
        )
        if isinstance(answer, Refusal):
            return redirect
        self.fetcher.hold(answer)
        needs_look = answer.ok and redirect.kind == "temporary" and not prefix
        return redirect.replace(status=answer.status, target=await self.glance(answer) if needs_look else None)

    async def examine(self, node: NodeRow, url: str, version: str | None, *, is_start: bool = False) -> Facts:
        """Fetch and parse a page, and render it if it needs that."""
        # First, or on a throttled site every fetched page would wait for a probe at the back of the queue.
        stock = None if is_start and not node.mime_type else await self.stock_answer(url)
        answer = await self.fetch(node, Request(url, keep_gzip=bool(node.id) and not self._reads_bodies), version)
        if not isinstance(answer, Response):
            return Facts(answer)
        if answer.status == 304 and version and robots.of_headers(answer.headers) & {"noindex", "nofollow"}:
            return await self.examine(node, url, None, is_start=is_start)
        if answer.status == 304 and version and not node.version and self.archived:
            answer = await self.archived(node)  # the page is as it was, but not the way that it is extracted
        if not (answer.ok and answer.body):
            return Facts(answer)
        # A first crawl hashes only what has no validators. Where there are soft 404s, any page may turn out to be one.
        digest = digest_of(answer) if (node.visited or Validators.of(answer).are_empty) and not stock else None
        if digest and version and digest == Validators.load(node.version).digest:
            return Facts(answer.replace(status=304, body=b""), digest=digest)
        if answer.url != url:
            url = Site(urls.origin(answer.url), routes=True).locate(answer.url)[1]
        facts = Facts(answer, page := await self.parse(node, url, answer, stock))
        if page.mime_type == HTML and not (page.refresh or page.has_challenge or is_file(node)):
            has_gap = page.has_gap and self.settings.render == "auto"
            was_filled = has_gap and Validators.load(node.version).rendered
            if page.is_shell or was_filled or self.settings.render == "always" or "#" in node.key:
                return await self._render(node, url, answer, page, is_start)
            if has_gap:
                with suppress(NodeError):  # it is a page without its scripts too
                    filled = await self._render(node, url, answer, page, is_start)
                    if filled.page and filled.page.size > page.size + _A_FEW_WORDS:
                        return filled
                    facts.page = page.replace(has_gap=bool(filled.faults))
        if page.is_stock and not page.is_shell:
            facts.stock = stock
        elif page.says_not_found:
            facts.stock = await self._sibling_answer(url, page)
        facts.digest = digest if _stands_by_itself(node.key, page) else None
        return facts

    async def glance(self, response: Response) -> Glance:
        job = response.url, response.body, response.headers.get("Content-Type"), self.options
        return await self.runner.run(glance, *job, deadline=self.settings.extraction_timeout)

    async def stock_answer(self, url: str, *, render: bool = False) -> StockAnswer | None:
        """Ask each host, once a run, what it answers for URLs that cannot exist."""
        if self.folder is None:
            return None
        origin = urls.origin(url)
        folder = self.folder.rstrip("/") if origin == self._routed.origin else ""
        return await self._probe(f"{origin}{folder}/{{}}", render=render)

    async def _sibling_answer(self, url: str, page: Parsed, *, render: bool = False) -> StockAnswer | None:
        """A page that seems to be missing is so if a URL like its own, that cannot exist, shows the same."""
        last = _LAST_PART.search(url := url if render else url.partition("#")[0], len(urls.origin(url)))
        stock = last and await self._probe(f"{url[: last.start()]}{{}}{url[last.end() :]}", render=render)
        return stock if stock and stock.matches(url, page.brief) else None

    async def _render(self, node: NodeRow, url: str, shell: Response, unrendered: Parsed, is_start: bool) -> Facts:
        if shell.is_gzipped:
            shell = shell.replace(body=codings.decode(shell.body, "gzip", self.settings.max_bytes), is_gzipped=False)
        try:
            rendering = await self.fetcher.render(url, shell)
        except NodeError as error:
            if error.reason is not Reason.NEEDS_BROWSER:
                raise
            return Facts(shell, unrendered.replace(is_shell=True, error=(error.reason, error.detail)))
        faults = Faults.of(rendering, Validators.load(node.version).marks, was_shell=unrendered.is_shell)
        key, address = self._routed.locate(rendering.location or rendering.address or url)
        if rendering.location and key == node.key:
            raise NodeError(Reason.REDIRECT_LOOP, "its script keeps loading it again")
        is_refused = key != node.key and self.refuse(key, address)
        if rendering.location or is_refused or named_detour(node.key, key):
            return Facts(Redirect("script", key, address, None if is_refused else 200), faults=faults)
        if not rendering.ok:
            raise HttpError(rendering.status)

        # An app gives the same shell for every path, so only what it makes of an unknown one can be compared.
        (app, mark, route), stock = url.partition("#"), None
        if self.folder is not None and (node.mime_type or not is_start):
            if mark:
                stock = await self._probe(f"{app}#{'!' * route.startswith('!')}/{{}}", render=True)
            elif "#" not in address:
                stock = await self.stock_answer(url, render=True)
        page = await self.parse(node, url, rendering, stock)
        if not page.is_stock:
            seems_missing = page.says_not_found or (rendering.denied and apologises(page.brief))
            stock = await self._sibling_answer(url, page, render=True) if seems_missing else None
        return Facts(rendering, page, stock, faults, shell)

    async def parse(self, node: NodeRow, url: str, response: Response, stock: StockAnswer | None) -> Parsed:
        address = response.address if isinstance(response, Rendering) else None
        content = response.body, response.headers.get("Content-Type")
        inflate_to = self.settings.max_bytes if response.is_gzipped else 0
        page = Page(node.key, url, *content, stock, address, response.file_name, *self.template(node), inflate_to)
        deadline = self.settings.time_to_extract(page.body)
        return unpack_parsed(await self.runner.run(self._parse_packed, *astuple(page), deadline=deadline))

    def _probe(self, pattern: str, *, render: bool = False) -> Awaitable[StockAnswer | None]:
        """Ask for two URLs that cannot exist: what differs between their answers is ignored in comparisons."""

        async def ask(token: str) -> Glance | None:
            url = pattern.replace("{}", token)
            if not await self.fetcher.allows(url):
                return None
            response = await self.fetcher.http.send(Request(url), probes=False, retries=1)
            if response.ok and render:
                response = await self.fetcher.renderer.render(url, response, as_it_comes=True)
                if response.address != url:  # it shows a real page instead
                    return None
            return await self.glance(response) if response.ok else None

        async def probe() -> StockAnswer | None:
            token, other = (str(10**11 + secrets.randbelow(10**11)) for _ in range(2))  # digits fit most routes
            with suppress(NodeError):
                if (first := await ask(token)) and (second := await ask(other)):
                    return StockAnswer.of(first.text, second.text, token, first.links & second.links)
            return None

        return self.fetcher.once.get((pattern, render), probe)

    def _note_chain(self, key: str, passed: list[str], *, is_left: bool) -> list[str]:
        """Track redirects that span nodes. If one comes back, return the nodes to ask again, now with its cookie."""
        chain = self._chains.pop(key, {})
        if not chain.keys().isdisjoint(passed):
            self._revisited.update(again := chain.keys() - self._revisited)
            return sorted(again)
        if is_left:
            if max(chain.values(), default=0) >= self.settings.max_redirects:
                raise too_many_redirects(self.settings.max_redirects)
            self._chains.setdefault(passed[-1], {}).update({each: hops + 1 for each, hops in chain.items()}, **{key: 1})
            if len(self._chains) > _CHAINS_KEPT:
                del self._chains[next(iter(self._chains))]
        return []


def _stands_by_itself(key: str, page: Parsed) -> bool:
    """Whether its outcome owes nothing to scripts, a probe, today's date or the sitemaps in robots.txt."""
    return not (page.has_gap or page.says_not_found or (page.series and page.series.is_dated) or is_subdomain_home(key))
