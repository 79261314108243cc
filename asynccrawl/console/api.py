"""What the page can call: each method takes a form, and returns what is sent back as JSON."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from asynccrawl.config import Config, resolve
from asynccrawl.console import forms, pages
from asynccrawl.console.crawls import Crawls
from asynccrawl.console.jobs import Jobs
from asynccrawl.console.watch import Watch
from asynccrawl.crawler import Crawler
from asynccrawl.errors import SourceBusy, UsageError
from asynccrawl.inspection.external import external
from asynccrawl.sinks.protocol import Destination
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import sources
from asynccrawl.store.database import Store
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.status import SourceStatus

Call = Callable[[Any], Awaitable[object]]


@dataclass(frozen=True)
class Api:
    crawler: Crawler
    config: Config
    store: Store
    """A connection of its own, so that a slow question never holds up a crawl's reads."""
    watch: Watch
    crawls: Crawls
    jobs: Jobs

    @property
    def questions(self) -> list[Call]:
        return [self.state, self.tree, self.page, self.external, self.search, self.training]

    @property
    def actions(self) -> list[Call]:
        return [self.add, self.crawl, self.pause, self.exclude, self.remove, self.train, self.push, self.stop]

    async def state(self, form: forms.Form) -> object:
        ours = self.crawls.names  # before the read, so that one which has ended is seen with its final counts
        overview, stored = await self.watch.overview()
        ours |= self.crawls.names
        return {
            "database": self.store.path.name,
            "sources": [self._described(*each, ours) for each in zip(overview.sources, stored, strict=True)],
            "unstarted": [
                {"name": name, "type": source.type}
                for name, source in self.config.sources.items()
                if all(each.name != name for each in stored)
            ],
            "sinks": [each for each in overview.sinks if each.configured],
            "jobs": self.jobs.latest,
            "fields": forms.FIELDS,
        }

    def _described(self, status: SourceStatus, stored: StoredSource, ours: set[str]) -> dict[str, Any]:
        declared = self.config.sources.get(status.name)
        return asdict(status) | {
            "running": status.running or status.name in ours,
            "ours": status.name in ours,
            "declared": declared is not None,
            "declared_exclusions": declared.exclude if declared else (),
            "settings": {name: stored.settings.get(name, each["default"]) for name, each in forms.FIELDS.items()},
            "samples": self.watch.samples(status.runs[0]) if status.runs else [],
        }

    async def tree(self, form: forms.Branch) -> object:
        return await self.store.read(pages.branch, form)

    async def page(self, form: forms.Address) -> object:
        return await self.store.read(pages.page, form)

    async def external(self, form: forms.Form) -> object:
        return await self.store.read(external)

    async def search(self, form: forms.Query) -> object:
        return await self.crawler.search(
            form.query,
            limit=form.limit,
            source=form.source,
            mode=form.mode,
            everything=not form.public,
            embedding=self.config.embedder,
        )

    async def training(self, form: forms.Form) -> object:
        return await (await self.crawler.index()).trained()

    async def add(self, form: forms.NewWebsite) -> object:
        # Built here and not by `resolve`, which would take a folder's name, or give a known source a new URL.
        website = Website(form.url, name=form.name, **form.settings)
        if website.name in self._names(await self.store.read(sources.all_sources)):
            raise UsageError(f"there is already a source named {website.name}: open it, or give this one another name")
        await self.crawls.start(website, forms.CONTROLS[form.action])
        return {"name": website.name}

    async def crawl(self, form: forms.Crawl) -> None:
        stored = await self.store.read(sources.all_sources)
        if form.source not in self._names(stored):
            raise UsageError(f"there is no source named {form.source!r}")
        if (settings := form.settings) and form.source in self.config.sources:
            raise UsageError(f"the settings of {form.source} are those of the configuration file: change them there")
        (source,) = resolve(self.config, stored, [form.source], settings)
        if settings and not isinstance(source, Website):  # a folder's `include` would name local files
            raise UsageError("the console changes the settings of websites only")
        await self.crawls.start(source, forms.CONTROLS[form.action] | {"allow_mass_delete": form.allow_mass_delete})

    async def pause(self, form: forms.OfSource) -> None:
        await self.crawls.pause(form.source)
        if form.source not in self.crawls.names and sources.is_running(self.store.path, form.source):
            raise SourceBusy(f"{form.source} is being crawled by another program: stop it there, with Ctrl-C")

    async def exclude(self, form: forms.Exclusion) -> object:
        async with self.crawls.set_aside(form.source, resume=True):
            report = await self.crawler.exclude(form.source, form.patterns, undo=form.undo)
        return report.replace(deletions=())

    async def remove(self, form: forms.OfSource) -> object:
        async with self.crawls.set_aside(form.source, resume=False):
            return await self.crawler.remove(form.source)

    async def train(self, form: forms.Form) -> None:
        self.jobs.start("train", lambda tell: self.crawler.train(self.config.embedder, progress=tell))

    async def push(self, form: forms.OfSink) -> None:
        if form.sink not in self.config.sinks:
            raise UsageError(f"there is no sink named {form.sink!r}")
        if isinstance(sink := self.config.sinks[form.sink], Destination):
            try:
                sink.check()
            except UsageError as error:
                raise UsageError(f"{error}; put that right, and restart the console") from None
        self.jobs.start(f"push {form.sink}", lambda tell: self.crawler.push(form.sink, sink, on_progress=tell))

    async def stop(self, form: forms.OfJob) -> None:
        await self.jobs.stop(form.job)

    def _names(self, stored: list[StoredSource]) -> set[str]:
        return {*self.config.sources, *(each.name for each in stored)}
