"""Visiting one node of a website: the root, a sitemap, a recording or a page."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from asynccrawl.errors import NodeError, UsageError
from asynccrawl.extraction.settings import split_field
from asynccrawl.extraction.sniffing import HTML
from asynccrawl.hints import did_you_mean
from asynccrawl.model import Reason, State
from asynccrawl.net import urls
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Context, Round, Visitor
from asynccrawl.sources.website import archive
from asynccrawl.sources.website.classify import classify, refused
from asynccrawl.sources.website.facts import Facts
from asynccrawl.sources.website.families import may_be_variant
from asynccrawl.sources.website.fetch import Fetcher, Validators
from asynccrawl.sources.website.following import Following
from asynccrawl.sources.website.media import players
from asynccrawl.sources.website.pages import Pages
from asynccrawl.sources.website.parsed import BRIEF, PageOptions, Parsed
from asynccrawl.sources.website.scope import EXCLUDED, FORBIDDEN, Refusal, Scope, names_document
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import SITEMAP_PREFIX, host_of, is_subdomain_home, stored_site
from asynccrawl.sources.website.start import Start, resolve_start
from asynccrawl.sources.website.template import Trimmer, learns
from asynccrawl.store import documents, graph
from asynccrawl.store.archive import load as load_capture
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import (
    CLOSED,
    ELSEWHERE,
    RECORDINGS,
    ROOT,
    WAITING,
    Children,
    Edge,
    Generation,
    Mode,
    NodeRow,
    Outcome,
    Outlinks,
    Verdict,
)
from asynccrawl.store.tally import Tally

if TYPE_CHECKING:
    from asynccrawl.sources.website.media.recordings import Recordings
    from asynccrawl.sources.website.rounds import Rounds

_LONG_DELAY = 5  # seconds, after which a crawl seems to be stuck
_SITEMAPS = "sitemaps"  # a queue, besides one for each host


class WebsiteVisitor(Visitor):
    rechecks_orphans = True
    replays = True

    def __init__(self, settings: Website, context: Context) -> None:
        super().__init__(context)
        self.settings, self.follow_links = settings, settings.follow_links
        self._state = context.source.state
        self._is_new = self._state.start is None
        self._fetcher = Fetcher(settings, context.http)
        self._following = Following(context)
        self._recordings: Recordings | None = None
        self._start_outcome: Outcome | None = None
        self._has_lastmod = False
        extraction = settings.extraction
        given = (
            extraction.content,
            *extraction.drop,
            *extraction.keep,
            *(split_field(each)[0] for each in extraction.fields.values()),
        )
        self._unchecked = [each for each in given if each and each not in self._state.checked_rules]
        self._matched: set[str] | None = None

    async def open(self) -> None:
        settings, context = self.settings, self.context
        context.resources.push_async_callback(self._fetcher.close)
        await self._fetcher.open()
        self._start = await self._find_start()
        context.http.transport.cookies.keeps_preferences = True
        self._site = stored_site(context.source, self._start.url)
        self._routed = self._site.routed
        self._scope = scope = self._new_scope()
        context.resources.callback(self._advise)  # however the run ends
        selectors = [spelling for each in self._unchecked for spelling in _spellings(each)]
        choices = settings.audience, context.controls.extract, settings.documents, selectors
        outlines = context.controls.extract and learns(settings)
        options = PageOptions(settings.name, self._site, settings.extraction, *choices, outlines=outlines)
        self._trimmer = await Trimmer.open(settings, context)
        self._pages = Pages(
            settings,
            self._fetcher,
            context.runner,
            options,
            scope.refuse,
            scope.folder,
            self._archived,
            self._trimmer.of,
        )
        if settings.media and context.controls.extract:
            from asynccrawl.sources.website.media.recordings import Recordings

            self._recordings = Recordings(settings, context, self._fetcher, scope, options, self._visit_page)

    def _advise(self) -> None:
        if advice := self._scope.advice:
            self.context.warn(advice)

    async def _find_start(self) -> Start:
        return await resolve_start(self.settings, self._fetcher, self.context)

    def _new_scope(self) -> Scope:
        return Scope(self.settings, self._site, self._start.url, self.context.source)

    @property
    def mode(self) -> Mode:
        return "quick" if self.context.controls.quick else super().mode

    @property
    def lists_first(self) -> bool:
        # With a page budget, or on a refresh, the first pages should not wait for hundreds of sitemaps.
        return self.context.controls.quick or (self.context.controls.max_pages is None and self._is_new)

    @property
    def problem(self) -> str | None:
        start = self._start_outcome
        if error := self._start.error or (start if start and start.state is State.FAILED else None):
            hint = f"; if the site is back at {self.settings.url}, use --rebuild" if self._state.moved_to else ""
            return f"cannot fetch {self._start.url}: {error.detail}{hint}"
        if start and start.reason is Reason.REDIRECT and not self._scope.covers(self._site.locate(start.detail)[0]):
            return f"{self._start.url} only sends browsers on to {start.detail}; crawl that instead"
        return self.context.http.outage(self._start.url)

    def finished(self) -> str | None:
        if self._matched is not None:
            self._state.checked_rules += self._unchecked
            for selector in (each for each in self._unchecked if each not in self._matched):
                meant = did_you_mean(each for each in _spellings(selector) if each in self._matched)
                self.context.warn(f"the selector {selector!r} matches nothing on any page{meant}")
        if self.context.controls.quick and not (self._has_lastmod or self._is_new):
            self.context.warn("no sitemap gives a lastmod, so --quick cannot see edits: run a full refresh for those")
        if self._start_outcome and self._start_outcome.reason is Reason.ROBOTS:
            return f"robots.txt forbids {self._start.url}; if the site is yours, see --ignore-robots"
        return None

    def queue(self, key: str) -> str:
        queue = self._queue(key)
        is_page = queue not in (_SITEMAPS, RECORDINGS, ELSEWHERE)
        # What looks like an action waits for the sitemaps, which may name it.
        waits = is_page and (may_be_variant(key) or self._scope.action(key))
        # A recording waits for the pages, any of which may give its captions.
        return WAITING if (waits or queue == RECORDINGS) and key != self._scope.start else queue

    def next_round(
        self, db: Connection, generation: Generation, screen: Callable[[NodeRow], Outcome | None], tally: Tally
    ) -> Round:
        return self._rounds.next(db, generation, screen, tally)

    @cached_property
    def _rounds(self) -> "Rounds":
        from asynccrawl.sources.website.rounds import Rounds  # many sites have no use for it

        return Rounds(self._site, self.settings.keep_families, self._queue)

    def _queue(self, key: str) -> str:
        if not self._scope.covers(key):
            return ELSEWHERE
        if self.settings.media and players.RECORDING_ENDING.search(key.partition("?")[0]):
            return RECORDINGS
        return _SITEMAPS if key.startswith(SITEMAP_PREFIX) else host_of(key)

    def concurrency(self, queue: str) -> int:
        # Enough to keep both the network and the workers busy. One sitemap can outweigh all the rest.
        requests = self.settings.concurrency
        return 1 if queue == _SITEMAPS else requests + max(requests, getattr(self.context.runner, "backlog", 8))

    async def locate(self, address: str) -> tuple[str, str | None]:
        url = urls.join(self._start.url, address) if address.startswith("/") else urls.parse_typed(address)
        if url is None or not self._scope.covers((found := self._routed.locate(url))[0]):
            raise UsageError(f"{address} is not part of {self.settings.name}")
        return found

    def screen(self, node: NodeRow) -> Outcome | None:
        if node.key == ROOT:
            return None
        is_named = bool(node.listed or self.context.controls.only)
        refusal = self._scope.refuse(node.key, self._site.address(node.key, node.url or ""), is_named=is_named)
        if node.kind == "sitemap" and self.settings.depth == 0:
            refusal = Refusal(Reason.DEPTH, "its entries would be at depth 1")
        is_outside = refusal and (refusal == EXCLUDED or refusal.reason is Reason.EXTERNAL)
        if not self.settings.media and not is_outside and _is_recording(node):
            refusal = Refusal(Reason.UNSUPPORTED_TYPE, "video and audio are off")
        return refusal and refused(refusal)

    async def visit(self, node: NodeRow) -> Outcome:
        if node.key == ROOT:
            return await self._visit_root()
        url = self._site.address(node.key, node.url or "")
        try:
            outcome = await (self._visit_sitemap if node.kind == "sitemap" else self._visit_url)(node, url)
        except NodeError as error:
            if error.trace:
                raise
            outcome = Outcome.of_error(error)
        if outcome.wants_login and node.mime_type and self.settings.audience.public and not self.settings.public:
            outcome = outcome.replace(doubt=CLOSED)
        if node.kind == "page" and outcome.state in (State.CRAWLED, State.DISCOVERED) and node.checked is None:
            self._scope.note_new_page(node.key)
        if node.key == self._scope.start:
            self._start_outcome = outcome
            if outcome.reason is Reason.NOINDEX and self.settings.has_credentials:
                self.context.warn(f"{url} says noindex; if the site is yours, see --ignore-noindex")
            links = (each for each in outcome.links.children if each.kind == "page")
            if any(each.urls and each.reason is Reason.NOT_FOLLOWED for each in links):
                self.context.warn(f"{url} says not to follow its links; if the site is yours, see --ignore-robots")
            if self._scope.excludes(node.key, url) and outcome.state is not State.FAILED:
                detail = f"{EXCLUDED.detail}; as the start, it is still read for its links"
                outcome = refused(EXCLUDED).replace(detail=detail, links=outcome.links)
        elif node.kind == "sitemap" and _has_failed(node, outcome):
            self.context.warn(f"discovery is incomplete: {url}: {outcome.detail}")
        elif outcome.reason is Reason.NEEDS_BROWSER:
            self.context.warn(f"some pages were not read: {outcome.detail}")
        return outcome if url == node.url else outcome.replace(url=url)

    async def _visit_root(self) -> Outcome:
        key, url = self._routed.locate(self._start.url)
        children = [Children(Edge.ALIAS, "page", {key: url}), await self._sitemaps_of(url)]
        delay = (await self._fetcher.rules(url)).crawl_delay
        if delay >= max(_LONG_DELAY, 2 * self.settings.throttle) and not self.settings.ignore_robots:
            self.context.warn(
                f"robots.txt asks for {delay:g} s between requests; if the site is yours, see --ignore-robots"
            )
        given, given_url = self._routed.locate(self.settings.url)
        if given != key:
            children.append(Children(Edge.MENTION, "page", {given: given_url}, reason=Reason.REDIRECT, detail=url))
        return Outcome(Verdict.STORED, links=Outlinks(children, complete=True))

    async def _sitemaps_of(self, url: str) -> Children:
        rules, before = await self._fetcher.rules(url), self._state.sitemaps.pop(urls.host(url), [])
        if named := rules.sitemaps or ([] if rules.is_certain else before):
            self._state.sitemaps[urls.host(url)] = list(named)
        joined = (urls.join(url, each) for each in (*named, "/sitemap.xml"))
        found = (self._site.literal.locate(each) for each in joined if each and not each.endswith("/robots.txt"))
        return Children(Edge.ALIAS, "sitemap", {SITEMAP_PREFIX + key: url for key, url in found})

    async def _visit_sitemap(self, node: NodeRow, url: str) -> Outcome:
        limit = self.settings.max_sitemap_bytes
        answer = await self._pages.fetch(node, Request(url, max_bytes=limit), node.version)
        if not isinstance(answer, Response) or not answer.ok or answer.status == 206:
            return classify(node, Facts(answer), self.settings)
        from asynccrawl.sources.website.sitemaps import read_sitemap

        job = answer.body, answer.url, self._site, limit
        outcome = await self.context.runner.run(read_sitemap, *job, deadline=self.settings.extraction_timeout)
        listed = next((each.urls for each in outcome.links.children if each.kind == "page"), None)
        if listed and not (host_of(node.key) or any(map(self._scope.covers, listed))):
            self.context.warn(f"{url} lists only pages of other sites, such as {host_of(next(iter(listed)))}")
        return outcome.replace(version=Validators.of(answer).dump()) if outcome.was_read else outcome

    async def _visit_url(self, node: NodeRow, url: str) -> Outcome:
        controls, is_start = self.context.controls, node.key == self._scope.start
        if is_start and self._start.error:
            raise self._start.error
        self._has_lastmod |= bool(node.payload)
        is_unchanged = controls.quick and not (is_start or _may_have_changed(node))
        if is_unchanged or (not controls.extract and (_is_recording(node) or names_document(node.key))):
            if not await self._fetcher.allows(url):
                return refused(FORBIDDEN)
            return Outcome(Verdict.UNCHECKED if is_unchanged or node.mime_type else Verdict.DISCOVERED)

        version = None if controls.only else node.version or node.archived
        if not self._recordings:
            return await self._visit_page(node, self._start.url if is_start else url, version)
        if not _is_recording(node):
            # A link such as /download?id=7 shows itself to be a recording only by being of no use as a page.
            try:
                outcome = await self._visit_page(node, self._start.url if is_start else url, version)
            except NodeError as error:
                outcome = Outcome.of_error(error)
            if outcome.reason not in (Reason.TOO_LARGE, Reason.UNSUPPORTED_TYPE) or not await self._recordings.is_at(
                url
            ):
                return outcome
        return await self._recordings.visit(node, url, version)

    async def _visit_page(self, node: NodeRow, url: str, version: str | None) -> Outcome:
        controls = self.context.controls
        facts = await self._pages.examine(node, url, version, is_start=node.depth == 0)
        facts.is_start, page = node.depth == 0, facts.page
        if node.mime_type or node.visited:
            facts.site_is_down = bool(self.problem)
            facts.trust = "only" if controls.only else "rebuild" if controls.rebuild else None
            is_small = page.size <= BRIEF if page else isinstance(facts.answer, Response) and facts.answer.ok
            if is_small or facts.stock or facts.faults is not None:
                facts.stored, facts.stored_links = await self.context.store.read(
                    lambda db: (documents.load_whole(db, node.id), graph.link_keys(db, node.id))
                )
        outcome = classify(node, facts, self.settings)
        outcome = await self._trimmer.count(node, outcome)
        if self.settings.archive and archive.is_wanted(node, facts, outcome):
            jar = self.context.http.transport.cookies if self.settings.has_credentials else ()
            outcome = outcome.replace(capture=archive.capture(facts, (cookie.value for cookie in jar)))
        if not page or page.mime_type != HTML or not outcome.links.children:
            return outcome

        if self._unchecked:
            self._matched = (self._matched or set()).union(page.selectors)
        self._state.rendered |= facts.faults is not None
        links = outcome.links
        if self.settings.render == "never" and self._state.rendered and outcome.verdict is not Verdict.GONE:
            links = links.replace(complete=False)  # the links that scripts added are unseen, not gone
        links = await self._links_to_keep(node, url, page, links)
        return outcome if links is outcome.links else outcome.replace(links=links)

    async def _links_to_keep(self, node: NodeRow, url: str, page: Parsed, links: Outlinks) -> Outlinks:
        links = await self._following.revised(node, page, links)
        if is_subdomain_home(node.key):
            links = links.replace(children=[*links.children, await self._sitemaps_of(url)])
        return links

    async def _archived(self, node: NodeRow) -> Response:
        kept = await self.context.store.read(load_capture, node.id)
        assert kept, "a node's archived version is in the row of its body"
        return archive.response_of(kept)


def _has_failed(sitemap: NodeRow, outcome: Outcome) -> bool:
    is_no_longer_one = outcome.reason in (Reason.UNSUPPORTED_TYPE, Reason.HTTP_ERROR) and sitemap.state == State.CRAWLED
    return outcome.verdict is Verdict.UNAVAILABLE or is_no_longer_one


def _spellings(selector: str) -> list[str]:
    """A selector, and what may have been meant by it."""
    word = re.fullmatch(r"[.#]?([a-zA-Z][\w-]*)", selector)
    return [selector, f".{word[1]}", f"#{word[1]}"] if word else [selector]


def _is_recording(node: NodeRow) -> bool:
    if node.kind == players.KIND or players.is_recording_type(node.mime_type):
        return True
    return node.kind == "page" and bool(players.RECORDING_ENDING.search(node.key.partition("?")[0]))


def _may_have_changed(node: NodeRow) -> bool:
    """Whether a page is new to us, or its sitemap entry is later than our last look at it."""
    if node.checked is None or not node.visited or node.state not in (State.CRAWLED, State.SKIPPED):
        return True
    if node.reason == Reason.ROBOTS:  # the rule may have gone
        return True
    if node.checked > time.time():  # a clock was wrong, so the time of that look is unknown
        return True
    if not node.payload or node.kind == players.KIND:
        return False
    modified = datetime.fromisoformat(node.payload)
    if modified.time() == datetime.min.time():  # a bare date lasts all day, in whichever time zone
        modified += timedelta(hours=36)
    return modified.replace(tzinfo=modified.tzinfo or UTC).timestamp() >= node.checked - 1
