"""What the page can call: each method takes a form, and returns what is sent back as JSON."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any, TypeVar

from msgspec import json
from msgspec.structs import asdict

from asynccrawl.config import Config, resolve
from asynccrawl.config.files import LiveConfig
from asynccrawl.config.layers import Layers
from asynccrawl.console import forms, pages, previews
from asynccrawl.console.crawls import Crawls
from asynccrawl.console.jobs import Jobs
from asynccrawl.console.learned import learned
from asynccrawl.console.watch import Watch
from asynccrawl.crawler import Crawler
from asynccrawl.engine import curation, template
from asynccrawl.errors import SourceBusy, UsageError
from asynccrawl.inspection.external import external
from asynccrawl.model import Report
from asynccrawl.sinks.protocol import Destination
from asynccrawl.sources.lists import files
from asynccrawl.sources.lists.settings import UrlList
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import run_changes, sources
from asynccrawl.store.curation import prune
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.status import SourceStatus

T = TypeVar("T")
Call = Callable[[Any], Awaitable[object]]


@dataclass(frozen=True)
class Api:
    crawler: Crawler
    live_config: LiveConfig
    store: Store
    """A connection of its own, so that a slow question never holds up a crawl's reads."""
    watch: Watch
    crawls: Crawls
    jobs: Jobs

    @property
    def config(self) -> Config:
        """Enough to look at. What acts on the file takes `live_config.now()`, which raises while it has a mistake."""
        return self.live_config.last_good()

    @property
    def questions(self) -> list[Call]:
        of_a_source: list[Call] = [self.tree, self.page, self.markdown, self.learned, self.preview, self.changes]
        return [self.state, self.external, self.search, self.training, *of_a_source]

    @property
    def actions(self) -> list[Call]:
        curating: list[Call] = [self.exclude, self.restore, self.prune, self.keep_family, self.keep_text, self.remove]
        return [self.add, self.add_list, self.crawl, self.pause, self.train, self.push, self.stop, *curating]

    async def state(self, form: forms.Form) -> object:
        ours = self.crawls.names  # before the read, so that one which has ended is seen with its final counts
        config = self.config
        overview, stored = await self.watch.overview(config.sinks)
        ours |= self.crawls.names
        return {
            "database": self.store.path.name,
            "cursor": overview.cursor,
            "sources": [self._described(*each, ours, config) for each in zip(overview.sources, stored, strict=True)],
            "unstarted": [
                {"name": name, "type": source.type}
                for name, source in config.sources.items()
                if all(each.name != name for each in stored)
            ],
            "sinks": [each for each in overview.sinks if each.configured],
            "jobs": self.jobs.latest,
            "fields": forms.FIELDS,
        }

    def _described(self, status: SourceStatus, stored: StoredSource, ours: set[str], config: Config) -> dict[str, Any]:
        declared, settings = config.sources.get(status.name), stored.settings
        if declared:  # the file may have changed since the last run
            settings = declared.remembered()
            with suppress(UsageError):  # a crawl will tell of it
                keys = config.keys.get(stored.name, ())
                settings = Layers(stored.name, declared.type, declared, keys, stored).settle({}).remembered()
        return asdict(status) | {
            "running": status.running or status.name in ours,
            "ours": status.name in ours,
            "waiting": self.crawls.waiting(status.name),
            "declared": declared is not None,
            "from_file": config.keys.get(status.name, ()),
            "declared_exclusions": declared.exclude if declared else (),
            "settings": (shown := forms.shown(settings)),
            "has_new_settings": shown != forms.shown(stored.settings),
            "samples": self.watch.samples(status.runs[0]) if status.runs else [],
        }

    async def tree(self, form: forms.Branch) -> object:
        return await self.store.read(pages.branch, form)

    async def page(self, form: forms.Address) -> object:
        return await self.store.read(pages.page, form)

    async def markdown(self, form: forms.Excerpt) -> object:
        document = await self.store.read(pages.document, form.source, form.address)
        return await asyncio.to_thread(pages.markdown, document, form.paragraphs)

    async def learned(self, form: forms.OfSource) -> object:
        return await self.store.read(learned, form.source)

    async def preview(self, form: forms.Preview) -> object:
        settings = (await self._source(form.source, form.settings)).remembered() if form.action == "crawl" else {}
        return await self.store.read(previews.deletions, form, settings)

    async def changes(self, form: forms.RunChanges) -> object:
        return await self.store.read(previews.of_run, form)

    async def external(self, form: forms.Form) -> object:
        return await self.store.read(external)

    async def search(self, form: forms.Query) -> object:
        hits = await self.crawler.search(
            form.query,
            limit=form.limit,
            source=form.source,
            mode=form.mode,
            everything=not form.public,
            embedding=self.config.embedder,
        )
        return {"hits": list(hits), "mode": hits.mode, "fallback": hits.fallback}

    async def training(self, form: forms.Form) -> object:
        return await (await self.crawler.index()).trained()

    async def add(self, form: forms.NewWebsite) -> object:
        # Built here and not by `resolve`, which would take a folder's name, or give a known source a new URL.
        return await self._add(Website(form.url, name=form.name, **form.settings), form.action)

    async def add_list(self, form: forms.NewList) -> object:
        listed = await asyncio.to_thread(files.read, BytesIO(form.urls.encode()), "the list")
        return await self._add(UrlList(listed, name=form.name), form.action)

    async def _add(self, source: Source, action: str) -> object:
        if source.name in self._names(await self.store.read(sources.all_sources)):
            raise UsageError(f"there is already a source named {source.name}: open it, or give this one another name")
        await self.crawls.start(source, forms.CONTROLS[action])
        return {"name": source.name}

    async def crawl(self, form: forms.Crawl) -> None:
        source = await self._source(form.source, form.settings)
        if form.shown:
            now = json.decode(json.encode(forms.shown((await self._source(form.source)).remembered())))
            if changed := [name for name in form.settings if now[name] != form.shown.get(name)]:
                raise UsageError(f"{changed[0]} has been changed elsewhere since this form was opened: open it again")
        if form.only and not isinstance(source, Website):
            raise UsageError("the console refreshes single pages of websites only")
        if form.approve is not None:
            stored = await self.store.read(sources.named, source.name)
            await self.store.write(run_changes.approve, stored.id, form.approve)
        await self.crawls.start(source, forms.CONTROLS[form.action] | {"only": form.only})

    async def pause(self, form: forms.OfSource) -> None:
        await self.crawls.pause(form.source)
        if form.source not in self.crawls.names and sources.is_running(self.store.path, form.source):
            raise SourceBusy(f"{form.source} is being crawled by another program: stop it there, with Ctrl-C")

    async def exclude(self, form: forms.Rules) -> object:
        curated = await self._curate(curation.add_rules, form.source, form.patterns)
        return curated.replace(report=curated.report.replace(deletions=()))

    async def restore(self, form: forms.Rules) -> object:
        declared = self.config.sources.get(form.source)
        return await self._curate(
            curation.remove_rules, form.source, form.patterns, declared.exclude if declared else ()
        )

    async def prune(self, form: forms.Prune) -> object:
        def as_shown(db: Connection, name: str) -> Report:
            if form.shown is not None and prune(db, name, dry_run=True).deleted != form.shown:
                raise UsageError("the stale documents have changed since they were listed: look at them again")
            return prune(db, name)

        return (await self._curate(as_shown, form.source)).replace(deletions=())

    async def keep_family(self, form: forms.Family) -> None:
        await self._require_settable(form.source, "keep_families")
        await self._curate(curation.keep_family, form.source, form.family)

    async def keep_text(self, form: forms.TemplateText) -> None:
        await self._require_settable(form.source, "keep_text")
        await self._curate(partial(template.keep_text, undo=form.undo), form.source, form.text)

    async def remove(self, form: forms.OfSource) -> object:
        async with self.crawls.set_aside(form.source):
            return await self.crawler.remove(form.source)

    async def train(self, form: forms.Form) -> None:
        embedding = self.live_config.now().embedder
        self.jobs.start("train", lambda tell: self.crawler.train(embedding, progress=tell))

    async def push(self, form: forms.OfSink) -> None:
        if form.sink not in (sinks := self.live_config.now().sinks):
            raise UsageError(f"there is no sink named {form.sink!r}")
        if isinstance(sink := sinks[form.sink], Destination):
            try:
                sink.check()
            except UsageError as error:
                raise UsageError(f"{error}; put that right, and restart the console") from None
        self.jobs.start(f"push {form.sink}", lambda tell: self.crawler.push(form.sink, sink, on_progress=tell))

    async def stop(self, form: forms.OfJob) -> None:
        await self.jobs.stop(form.job)

    async def _curate(self, change: Callable[..., T], name: str, *args: object) -> T:
        self.live_config.now()  # a crawl that was set aside could not resume
        # A crawl resumes with the settings as they are afterwards, or it would save the old ones again.
        async with self.crawls.set_aside(name, resume_as=lambda: self._source(name)):
            with sources.locked(self.store.path, name):
                return await self.store.write(change, name, *args)

    async def _require_settable(self, name: str, setting: str) -> None:
        if not isinstance(await self._source(name), Website):
            raise UsageError(f"{name} is not a website")
        if setting in self.config.keys.get(name, ()):
            raise UsageError(f"the configuration file sets {setting} for {name}: change it there")

    async def _source(self, name: str, settings: Mapping[str, Any] | None = None) -> Source:
        """Return a source as it would run now, with these settings changed."""
        stored = await self.store.read(sources.all_sources)
        if name not in self._names(stored):
            raise UsageError(f"there is no source named {name!r}")
        if settings and name in self.config.sources:
            raise UsageError(f"the settings of {name} are those of the configuration file: change them there")
        (source,) = resolve(self.live_config.now(), stored, [name], settings or {})
        if settings and not isinstance(source, Website):  # a folder's `include` would name local files
            raise UsageError("the console changes the settings of websites only")
        return source

    def _names(self, stored: list[StoredSource]) -> set[str]:
        return {*self.config.sources, *(each.name for each in stored)}
