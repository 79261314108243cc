"""Correcting, after the loop, the documents that it passed by or read before it knew all their ancestors."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from asynccrawl.cancellation import together
from asynccrawl.errors import NodeError, SourceError
from asynccrawl.model import RESTRICTED, Reason
from asynccrawl.sources.custom.access import NOBODY
from asynccrawl.sources.custom.connection import Connection
from asynccrawl.sources.custom.lineage import Heir, Lineage
from asynccrawl.sources.custom.reader import Reader
from asynccrawl.sources.custom.settings import Connector
from asynccrawl.sources.visitor import Context
from asynccrawl.store import graph, listings
from asynccrawl.store.outcomes import Mode, NodeRow, Outcome

Batches = AsyncIterator[list[tuple[NodeRow, Outcome]]]


class Amendments:
    def __init__(self, settings: Connector, context: Context, connection: Connection, reader: Reader) -> None:
        self._context = context
        self._connection = connection
        self._reader = reader
        self._lineage = Lineage(context, settled=True)
        self._slots = asyncio.Semaphore(settings.concurrency)

    async def correct(self, mode: Mode) -> Batches:
        """After a finished generation, check every document against its ancestors, unless the loop did so in order."""
        store, source, state = self._context.store, self._context.source, self._context.source.state
        is_full = mode in ("full", "discover")
        if state.has_shared and is_full and not state.in_doubt:
            await store.write(listings.drop_uncovered, source.id)
        # Even a full generation may hear of a restriction after the visit: one that is resumed can list a node twice.
        check_all = state.in_doubt or state.has_shared or state.access_changed
        check_all = check_all or (is_full and await store.read(listings.any_shared, source.id))
        if check_all or is_full:
            async for batch in self._each_document(self._correct, missed_only=not check_all):
                yield batch
        state.in_doubt = state.has_shared = state.access_changed = False

    async def restrict(self) -> Batches:
        """After a run that ended early, apply the restrictions that it saw. The service is not asked anything."""
        state = self._context.source.state
        if state.access_changed:
            async for batch in self._each_document(self._restrict, missed_only=False):
                yield batch
            state.access_changed, state.in_doubt = False, True

    async def _correct(self, row: NodeRow, heir: Heir) -> Outcome | None:
        if self._connection.hides and heir.unlisted and await self._is_hidden(row, heir):
            return await self._reader.narrow(row, NOBODY)
        return await self._reader.amend(row, heir)

    async def _restrict(self, row: NodeRow, heir: Heir) -> Outcome | None:
        is_withdrawn = self._connection.hides and row.reason == Reason.DELETED and heir.unlisted
        return await self._reader.narrow(row, NOBODY if is_withdrawn else self._reader.most_readers(heir))

    async def _is_hidden(self, row: NodeRow, heir: Heir) -> bool:
        document = await self._context.document(row)
        if row.reason == Reason.DELETED or (document and document.permissions == NOBODY):
            return True
        try:
            return await self._connection.is_hidden(heir.node)
        except (NodeError, SourceError) as error:
            self._context.warn(f"cannot tell whether some documents that are no longer listed are hidden: {error}")
            return False

    async def _each_document(
        self, amend: Callable[[NodeRow, Heir], Awaitable[Outcome | None]], *, missed_only: bool
    ) -> Batches:
        async def outcome_of(row: NodeRow) -> Outcome | None:
            async with self._slots:
                try:
                    heir = await self._lineage.of(row)
                except NodeError:  # it has no known place, so no readers
                    return await self._reader.narrow(row, RESTRICTED)
                return await amend(row, heir)

        store, last = self._context.store, 0
        while rows := await store.read(graph.with_documents, self._context.source.id, last, missed_only=missed_only):
            outcomes = await together(map(outcome_of, rows))
            last = rows[-1].id
            yield [(row, outcome) for row, outcome in zip(rows, outcomes, strict=True) if outcome]
