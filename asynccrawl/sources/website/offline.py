"""Extracting a website again from its archive. Nothing is requested, so nothing is learned about the site."""

from asynccrawl.errors import UsageError
from asynccrawl.model import Reason, State
from asynccrawl.sources.patterns import exclusions_of
from asynccrawl.sources.visitor import Context, Visitor
from asynccrawl.sources.website.archive import rendering_of, response_of
from asynccrawl.sources.website.classify import classify
from asynccrawl.sources.website.facts import Facts
from asynccrawl.sources.website.fetch import Fetcher
from asynccrawl.sources.website.pages import Pages
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import stored_site
from asynccrawl.sources.website.template import Trimmer, learns
from asynccrawl.store import archive
from asynccrawl.store.outcomes import CLOSED, DEAD_END, Mode, NodeRow, Outcome, Verdict

_UNTOUCHED = Outcome(Verdict.UNCHECKED, links=DEAD_END)
_REFUSALS = (Reason.HTTP_ERROR, Reason.LOGIN)


class OfflineVisitor(Visitor):
    def __init__(self, settings: Website, context: Context) -> None:
        super().__init__(context)
        self.settings = settings
        source = context.source
        site = stored_site(source, source.state.start or "")
        self._excluded = exclusions_of(source)
        options = PageOptions(settings.name, site, settings.extraction, settings.audience, outlines=learns(settings))
        self._pages = Pages(settings, Fetcher(settings, context.http), context.runner, options)

    @property
    def mode(self) -> Mode:
        return "offline"

    async def open(self) -> None:
        self._pages.template = (await Trimmer.open(self.settings, self.context)).of
        missing, total = await self.context.store.read(archive.count_missing, self.context.source.id)
        if missing:
            self.context.warn(f"{missing:,} of {total:,} documents are not in the archive, and stay as they are")

    def concurrency(self, queue: str) -> int:
        return int(getattr(self.context.runner, "backlog", 8))

    def screen(self, node: NodeRow) -> Outcome | None:
        """Nothing is published that the site has since refused, or the user excluded."""
        is_refused = node.doubt == CLOSED or (not node.mime_type and node.reason in _REFUSALS)
        return _UNTOUCHED if is_refused or self._excluded.match(node.key, node.url) else None

    async def locate(self, address: str) -> tuple[str, str | None]:
        raise UsageError("only and offline cannot be used together")

    async def visit(self, node: NodeRow) -> Outcome:
        if await self._would_become_public(node):
            self.context.warn("restricted documents stay as they are, until a crawl shows that anyone may read them")
            return _UNTOUCHED
        if not (kept := await self.context.store.read(archive.load, node.id)):
            return _UNTOUCHED
        answer = rendering_of(kept) or response_of(kept)
        page = await self._pages.parse(node, node.url or kept.url, answer, None)
        # Whether it needs a browser was settled when it was fetched.
        outcome = classify(node, Facts(answer, page.replace(is_shell=False)), self.settings)
        # Why the site's last answer was no good still stands, and only the site can say that a page is gone.
        is_stale = node.mime_type and (node.gone or (node.state != State.CRAWLED and node.reason != Reason.LANGUAGE))
        if is_stale or outcome.verdict is Verdict.GONE:
            return _UNTOUCHED.replace(record=outcome.record)
        return outcome.replace(links=DEAD_END, version=node.version if outcome.record else None)

    async def _would_become_public(self, node: NodeRow) -> bool:
        """Only for want of the credentials that it was fetched with."""
        if self.settings.audience.restricted or self.settings.public:
            return False
        return bool((stored := await self.context.document(node)) and stored.permissions.restricted)
