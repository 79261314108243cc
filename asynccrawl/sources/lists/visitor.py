"""Visiting a list of URLs. Its root lists the pages, and each of them goes the way of a website's."""

import asyncio

from asynccrawl.errors import SourceError, UsageError
from asynccrawl.model import Reason, digest
from asynccrawl.net import urls
from asynccrawl.sources.lists.files import read_file
from asynccrawl.sources.lists.settings import UrlList
from asynccrawl.sources.website.parsed import Parsed
from asynccrawl.sources.website.scope import Scope
from asynccrawl.sources.website.site import stored_site
from asynccrawl.sources.website.start import Start
from asynccrawl.sources.website.visitor import WebsiteVisitor
from asynccrawl.store import lookups
from asynccrawl.store.outcomes import ROOT, Children, Edge, NodeRow, Outcome, Outlinks, Verdict


class ListScope(Scope):
    """A listed URL may be on any host, and redirect to any. The user chose it, so it is no trap or action."""

    def covers(self, key: str) -> bool:
        return True

    def trap(self, url: str) -> str | None:
        return None

    def action(self, key: str) -> None:
        return None


class ListVisitor(WebsiteVisitor):
    settings: UrlList
    lists_all = True
    queue = WebsiteVisitor._queue  # a listed URL never waits to be judged
    _answered = False
    _failure: str | None = None

    async def _find_start(self) -> Start:
        self._listed = await self._load()
        self.coverage = digest("\n".join(sorted(self._listed)))
        if not self.context.controls.offline:
            transport, origins = self.context.http.transport, set(map(urls.origin, self._listed.values()))
            has_proxy = any(map(transport.proxy_for, origins))
            await transport.guard.trust_if_private(set(map(urls.hostname, origins)), has_proxy=has_proxy)
        return Start("")

    async def _load(self) -> dict[str, str]:
        """The URLs by key."""
        listed, file = self.settings.urls, self.settings.file
        if listed is None:
            stored = await self.context.store.read(lookups.listed_by_root, self.context.source.id)
            is_there = await asyncio.to_thread(file.exists) if file else False
            if stored and not is_there:
                if file:
                    self.context.warn(f"{file} is missing, so the list is taken to be as it was")
                return stored
            if not file:
                raise SourceError("no list is stored under this name: give its URLs")
            listed = await asyncio.to_thread(read_file, file)
        found: dict[str, str] = {}
        for key, url in map(stored_site(self.context.source).routed.locate, listed):
            found.setdefault(key, url)
        return found

    def _new_scope(self) -> Scope:
        scope = ListScope(self.settings, self._site, "", self.context.source)
        scope.folder = None  # or a host with one listed page would be asked for two more that do not exist
        return scope

    @property
    def problem(self) -> str | None:
        return None

    def finished(self) -> str | None:
        super().finished()
        return None if self._answered or not self._failure else f"no URL could be read, such as {self._failure}"

    async def locate(self, address: str) -> tuple[str, str | None]:
        key, url = self._routed.locate(urls.parse_typed(address))
        if key not in self._listed and not await self.context.recall([key]):
            raise UsageError(f"{address} is not in {self.settings.name}")
        return key, url

    async def visit(self, node: NodeRow) -> Outcome:
        if node.key == ROOT:
            return Outcome(Verdict.STORED, links=Outlinks([Children(Edge.CHILD, "page", self._listed)], complete=True))
        url = self._listed.get(node.key, node.url)  # the list may have respelt it, as with https
        outcome = await super().visit(node.replace(url=url))
        if outcome.reason is Reason.PRIVATE_ADDRESS and not self.settings.public_only:
            self.context.warn("a list with public hosts cannot reach private ones: give those a list of their own")
        if outcome.verdict is Verdict.UNAVAILABLE:
            self._failure = self._failure or f"{url}: {outcome.detail}"
        else:
            self._answered = True
        return outcome if url == node.url else outcome.replace(url=url)

    async def _links_to_keep(self, node: NodeRow, url: str, page: Parsed, links: Outlinks) -> Outlinks:
        """Only redirects and recordings. The links of many hosts' pages would outweigh the list a hundredfold."""
        kept = [each for each in links.children if each.edge is Edge.ALIAS or each.kind != "page"]
        return links.replace(children=kept)
