"""The library's front door."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

from aiohttp.abc import AbstractResolver

from asynccrawl.cancellation import to_the_end
from asynccrawl.declaration import checked
from asynccrawl.engine import curation
from asynccrawl.engine.run import Run
from asynccrawl.engine.workers import Workers
from asynccrawl.errors import UsageError
from asynccrawl.model import Change, Document, Report
from asynccrawl.net.network import Network
from asynccrawl.sources.settings import Controls, Source
from asynccrawl.sources.visitor import Runner
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import archive, changes, documents, sources
from asynccrawl.store.curation import prune, remove
from asynccrawl.store.database import Store

if TYPE_CHECKING:
    from distributed import Client

    from asynccrawl.search.index import Index
    from asynccrawl.search.results import Hits, Training
    from asynccrawl.search.settings import Embedding
    from asynccrawl.search.vectors import Stored
    from asynccrawl.sinks.protocol import Destination, PushReport, Sink
    from asynccrawl.sources.website.reading import PageReader, WebPage


class Crawler:
    """A database with workers and throttles, which all its runs share. `async with` opens it.

    Without `db` the state is temporary, and `create=False` refuses to make a new file. `workers` is the number of
    processes that parse: one a core by default, up to 8. `cluster` is a Dask client or its scheduler's address, to
    parse there instead. `runner` and `resolver` replace how jobs are run and how host names are resolved.
    """

    store: Store
    network: Network
    runner: Runner

    def __init__(
        self,
        db: str | PathLike[str] | None = None,
        *,
        workers: int | None = None,
        cluster: "str | Client | None" = None,
        runner: Runner | None = None,
        resolver: AbstractResolver | None = None,
        create: bool = True,
    ) -> None:
        self._db = checked("db", str | Path | None, db)
        self._workers = Workers(checked("workers", int | None, workers, least=1), nice=True)
        self.runner = runner or self._workers
        self._cluster = cluster if hasattr(cluster, "scheduler") else checked("cluster", str | None, cluster)
        self._resolver = checked("resolver", AbstractResolver | None, resolver)
        self._create = checked("create", bool, create)
        self._resources: AsyncExitStack | None = None
        self._runs: WeakSet[Run] = WeakSet()
        self._shared_network: Network | None = None
        self._pages: PageReader | None = None
        self._index: Index | None = None
        self._opening_index = asyncio.Lock()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as resources:
            if self._cluster:
                from asynccrawl.engine.cluster import Cluster

                self.runner = await resources.enter_async_context(Cluster(self._cluster))
            path = self._db or Path(resources.enter_context(TemporaryDirectory(prefix="asynccrawl-")), "crawl.db")
            self.store = await resources.enter_async_context(Store(path, create=self._create))
            self.network = self._shared_network or Network(self._resolver)
            resources.push_async_callback(self._workers.close)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        resources, self._resources, self._index, self._pages = self._resources, None, None, None
        if resources:
            await to_the_end(self._close(resources))

    async def _close(self, resources: AsyncExitStack) -> None:
        async with resources:  # runs that other tasks have left going end first, while they can still commit
            await asyncio.gather(*(run.__aexit__() for run in self._runs), return_exceptions=True)

    def crawl(
        self,
        *sources: Source | str,
        max_pages: int | None = None,
        max_time: float | None = None,
        rebuild: bool = False,
        extract: bool = True,
        discovered: bool = False,
        offline: bool = False,
        quick: bool = False,
        full: bool = False,
        only: Sequence[str] = (),
        allow_mass_delete: bool = False,
    ) -> Run:
        """Prepare a run; `async with` starts it. A string is a website's URL.

        The keywords are the "controls for one run" of the settings reference, and apply to each source.
        """
        self._entered()
        settings = [
            Website(each) if isinstance(each, str) else each
            for each in checked("sources", Sequence[Source | str], sources)
        ]
        controls = Controls(
            max_pages=max_pages,
            max_time=max_time,
            rebuild=rebuild,
            extract=extract,
            discovered=discovered,
            offline=offline,
            quick=quick,
            full=full,
            only=only,
            allow_mass_delete=allow_mass_delete,
        )
        self._runs.add(run := Run(settings, controls, self.store, self.network, self.runner))
        return run

    async def read(self, location: str | PathLike[str], source: Source | None = None) -> Document:
        """Fetch and extract one URL or file, with a source's settings and template if given, and store nothing.

        A string is always a URL; give a `Path` for a file. Raises `NodeError` if it cannot be read.
        """
        from asynccrawl.engine.preview import preview

        return await preview(location, source, self._page_reader(), self.runner, self.store if self._db else None)

    async def fetch(self, url: str, source: Source | None = None) -> "WebPage":
        """Like `read` of a URL, but return the answer's status, type and body beside the document."""
        from asynccrawl.engine.preview import fetch

        return await fetch(checked("url", str, url), source, self._page_reader(), self.store if self._db else None)

    def beside(self, db: str | PathLike[str] | None = None, *, create: bool = True) -> "Crawler":
        """A crawler of another database that shares this one's workers and throttles. Close it before this one."""
        self._entered()
        other = Crawler(db, runner=self.runner, create=create)
        other._shared_network = self.network
        return other

    async def documents(self, source: str | None = None) -> AsyncIterator[Document]:
        """Yield every stored document, restricted ones too."""
        if source is not None:
            await self.store.read(sources.named, source)
        node = 0
        while batch := await self.store.read(documents.after, node, source):
            for node, document in batch:  # noqa: B007 - the last node is where the next batch starts
                yield document

    async def body(self, document: Document, *, rendered: bool = True) -> bytes | None:
        """Return the bytes that a document was extracted from, or None if its source has not archived them.

        Of a rendered page that is the HTML that its scripts made, in UTF-8; `rendered=False` gives the server's.
        """
        kept = await self.store.read(archive.of_document, checked("document", Document, document))
        return None if kept is None else kept.content if rendered else kept.received

    async def changes(self, consumer: str) -> AsyncIterator[Change]:
        """Yield what this consumer has not yet handled, oldest first, each change at least once.

        A change counts as handled once the loop has asked for more after it, and that is saved in small batches.
        """
        since = cursor = await self.store.read(changes.cursor_of, consumer)
        while batch := await self.store.read(changes.after, cursor, 50, since=since):
            for change in batch:
                yield change
            cursor = batch[-1].cursor
            await self.store.write(changes.save_cursor, consumer, cursor)

    async def changes_since(self, cursor: int) -> AsyncIterator[Change]:
        """Yield the changes after a cursor that the caller keeps; 0 means everything."""
        await self.store.read(changes.check_cursor, cursor)
        since = cursor
        while batch := await self.store.read(changes.after, cursor, since=since):
            for change in batch:
                yield change
            cursor = batch[-1].cursor

    async def index(self) -> "Index":
        """The search index, which is opened when first wanted."""
        from asynccrawl.search.index import Index

        async with self._opening_index:
            if self._index is None:
                self._index = await self._entered().enter_async_context(Index(self.store, self.runner))
        return self._index

    async def search(self, query: str, **options: Any) -> "Hits":
        """Find the paragraphs that answer a query. The options are those of `Index.search`."""
        return await (await self.index()).search(query, **options)

    async def train(self, embedding: "Embedding | None" = None, **options: Any) -> "Training":
        """Embed the paragraphs that have no vector yet. The options are those of `Index.train`."""
        return await (await self.index()).train(embedding, **options)

    async def push(self, name: str, sink: "Sink | Destination", **options: Any) -> "PushReport":
        """Send a sink the changes that it has not acknowledged. Its cursor is kept under `name`.

        The options are `reset`, to send everything again, and `include_restricted`. An outage or a rejected document
        gives a failed report, and bad settings raise `UsageError`.
        """
        from asynccrawl.sinks.delivery import push

        # The index opens within the push, so that a damaged one cannot hold up deletions.
        async def vectors(documents: Sequence[Document]) -> "Stored | None":
            return await (await self.index()).vectors(documents)

        return await push(self.store, name, sink, vectors=vectors, network=self.network, **options)

    async def exclude(self, source: str, patterns: Sequence[str], *, undo: bool = False) -> Report:
        """Exclude URLs or globs from a source, deleting their documents now, or take such exclusions back."""
        patterns = [patterns] if isinstance(patterns, str) else patterns
        return await self._curate(curation.restore if undo else curation.exclude, source, patterns)

    async def prune(self, source: str) -> Report:
        """Delete a source's stale documents: those that its last crawl could neither confirm nor show to be gone."""
        return await self._curate(prune, source)

    async def remove(self, source: str) -> Report:
        """Delete a source and its documents. The deletions reach every reader of the change log."""
        report = await self._curate(remove, source)
        await self.store.shrink()
        return report

    def _entered(self) -> AsyncExitStack:
        if not self._resources:
            raise UsageError("a Crawler opens when it is entered: use `async with`")
        return self._resources

    def _page_reader(self) -> "PageReader":
        if self._pages is None:
            from asynccrawl.sources.website.reading import PageReader

            resources = self._entered()
            self._pages = PageReader(self.network, self.runner)
            resources.push_async_callback(self._pages.close)
        return self._pages

    async def _curate(self, change: Callable[..., Report], source: str, *args: object) -> Report:
        with sources.locked(self.store.path, source):
            return await self.store.write(change, source, *args)


@asynccontextmanager
async def crawl(
    *sources: Source | str,
    db: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: "str | Client | None" = None,
    max_pages: int | None = None,
    max_time: float | None = None,
    rebuild: bool = False,
    extract: bool = True,
    discovered: bool = False,
    offline: bool = False,
    quick: bool = False,
    full: bool = False,
    only: Sequence[str] = (),
    allow_mass_delete: bool = False,
) -> AsyncIterator[Run]:
    """Open a `Crawler` and start one run. The arguments are those of `Crawler` and `Crawler.crawl`."""
    async with Crawler(db, workers=workers, cluster=cluster) as crawler:
        run = crawler.crawl(
            *sources,
            max_pages=max_pages,
            max_time=max_time,
            rebuild=rebuild,
            extract=extract,
            discovered=discovered,
            offline=offline,
            quick=quick,
            full=full,
            only=only,
            allow_mass_delete=allow_mass_delete,
        )
        async with run:
            yield run
