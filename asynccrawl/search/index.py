"""Search over a store: by keywords at once, and by vectors too once it has been trained."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from typing import TYPE_CHECKING, Any, Self, get_args

from asynccrawl.declaration import checked
from asynccrawl.errors import CrawlError, SourceBusy, StoreError, UsageError
from asynccrawl.extras import require
from asynccrawl.model import Document
from asynccrawl.search import indexing, vectors
from asynccrawl.search.results import Hits, Mode, Training
from asynccrawl.search.scope import Scope, several, type_prefix, wanted, well_formed
from asynccrawl.search.searcher import QueryVector, Searcher
from asynccrawl.search.settings import Embedding
from asynccrawl.search.sidecar import Sidecar
from asynccrawl.search.vectors import Stored, Trained
from asynccrawl.sources.visitor import Runner
from asynccrawl.store import history, sources
from asynccrawl.store.database import Store

if TYPE_CHECKING:  # it imports NumPy
    from asynccrawl.search.embedders import Embedder

log = logging.getLogger(__name__)

Names = str | Iterable[str] | None

LONGEST_QUERY = 10_000
_TRIES = 3


class Index:
    """A database's search index, as `Crawler.index` returns it."""

    def __init__(self, store: Store, runner: Runner) -> None:
        self._store = store
        self._runner = runner
        self._file = Sidecar(store.path)
        self._resources = AsyncExitStack()
        self._indexing, self._connecting = asyncio.Lock(), asyncio.Lock()
        self._embedders: list[Embedder] = []
        self._searcher = Searcher()

    async def __aenter__(self) -> Self:
        await self._resources.enter_async_context(self._file)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def update(self) -> None:
        """Index what has changed. `search` and `train` do so by themselves."""
        async with self._indexing:
            if self._file.is_replaced:
                await self._file.reopen()
                self._searcher = Searcher()
            await indexing.catch_up(self._store, self._file)

    async def search(
        self,
        query: str,
        *,
        limit: int = 10,
        identities: Names = (),
        everything: bool = False,
        source: Names = None,
        language: Names = None,
        type: Names = None,
        metadata: Mapping[str, Any] | None = None,
        mode: Mode = "auto",
        embedding: Embedding | None = None,
    ) -> Hits:
        """Return the best paragraphs among the public documents and those that `identities` may read.

        `everything` ignores permissions. `source`, `language` and `type` each take a string or several, and `metadata`
        a value or several for each key. Mode "auto" is "hybrid" where vectors can be used, and "keywords" elsewhere.
        """
        if mode not in get_args(Mode):
            raise UsageError(f"mode is one of {', '.join(get_args(Mode))}, not {mode!r}")
        everything = checked("everything", bool, everything)
        if not (isinstance(limit, int) and 0 < limit < 2**31):
            raise UsageError(f"limit must be a whole number, 1 or more, not {limit!r}")
        if len(query) > LONGEST_QUERY:
            raise UsageError(f"a query has at most {LONGEST_QUERY:,} characters, not {len(query):,}")
        scope = Scope(
            identities=several(identities),
            everything=everything,
            sources=several(source),
            languages=several(language),
            types=tuple(map(type_prefix, several(type))),
            metadata=tuple(wanted(metadata or {})),
        )
        for name in scope.sources:
            await self._store.read(sources.named, name)
        if not (query := well_formed(query).strip()):
            return Hits()
        await self.update()
        embedded, fallback = None, None
        try:
            embedded = await self._embed_query(query, mode, embedding)
        except CrawlError as error:
            if mode != "auto":
                raise
            log.warning("searching by keywords only: %s", fallback := str(error))
        # A crawl may have deleted or restricted a document in the meantime, so the store has the last word.
        for _ in range(_TRIES):
            found = await self._file.read(self._searcher.find, query, embedded, mode, scope, limit)
            outdated = await self._store.read(history.outdated, {hit.document_id: seq for seq, hit in found})
            if not outdated:
                break
            await self.update()
        hits = Hits(hit for _, hit in found if hit.document_id not in outdated)
        hits.mode, hits.fallback = "keywords" if not embedded else "hybrid" if mode == "auto" else mode, fallback
        return hits

    async def readable(self, identities: Names = ()) -> dict[str, int]:
        """Count, by source, the documents that a search with these identities could find."""
        await self.update()
        return await self._file.read(Scope(identities=several(identities)).count)

    async def train(
        self,
        embedding: Embedding | None = None,
        *,
        progress: Callable[[Training], object] | None = None,
        prune: bool = False,
    ) -> Training:
        """Embed the paragraphs that have no vector, by default with the model that was trained last.

        `prune` then drops the vectors of other models, and of texts that are gone.
        """
        prune = checked("prune", bool, prune)
        with ExitStack() as held:
            try:
                held.enter_context(sources.locked(self._store.path, "\0training"))
            except SourceBusy:
                raise StoreError(f"another run is training {self._store.path}") from None
            await self.update()
            embedder = await self._embedder(embedding, await self._file.read(vectors.current))
            from asynccrawl.search.training import train

            report = await train(self._file, embedder, progress or (lambda _: None))
            return report.replace(pruned=await self._file.write(vectors.prune)) if prune else report

    async def trained(self) -> Training | None:
        """Describe the last training, if any, with `paragraphs` and `total` (left to embed) as they are now."""
        if await self._file.read(vectors.current):  # or asking would build an index that nobody may want
            await self.update()
        if not (model := await self._file.read(vectors.current)):
            return None
        total = len(await self._file.read(vectors.unembedded, model))
        paragraphs = await self._file.read(vectors.paragraph_count)
        return model.last_training().replace(paragraphs=paragraphs, total=total)

    async def vectors(self, documents: Sequence[Document]) -> Stored | None:
        """Return what the model that was trained last, if any, has for these documents. Nothing is embedded."""
        return await self._file.read(vectors.stored, documents)

    async def _embed_query(self, query: str, mode: Mode, embedding: Embedding | None) -> QueryVector | None:
        if mode == "keywords":
            return None
        if not (last := await self._file.read(vectors.current)):
            if mode == "auto":
                return None
            raise UsageError("there are no vectors yet: run 'asynccrawl train' first")
        embedder = await self._embedder(embedding, last)
        if not (model := await self._file.read(vectors.trained, embedder.fingerprint)):
            raise UsageError(f"there are no vectors from {embedder.settings.model} as it is now: run 'train'")
        vector = await embedder.query(query)
        vectors.check_dimensions(model, embedder.settings, len(vector))
        return QueryVector(model, vector)

    async def _embedder(self, settings: Embedding | None, last: Trained | None) -> "Embedder":
        """Return an open embedder for these settings, or else for the model that was trained last."""
        async with self._connecting:
            for each in reversed(self._embedders):
                if each.settings == settings if settings else last and each.fingerprint == last.fingerprint:
                    return each
            if not (settings := settings or (last.settings() if last else Embedding())):
                assert last
                raise UsageError(f"{last.name} was trained with a function or a key that is not stored: give it again")
            require("embed", "Embedding", only="numpy")
            from asynccrawl.search.embedders import connect

            for each in self._embedders:
                if each.settings == settings:
                    return each
            self._embedders.append(await self._resources.enter_async_context(connect(settings, self._runner)))
            return self._embedders[-1]
