"""Bringing a sink up to date with the store. Sending is idempotent, so whatever is in doubt is simply sent again."""

import asyncio
import logging
import struct
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

import msgspec

from asynccrawl.compat import batched
from asynccrawl.declaration import checked
from asynccrawl.errors import CrawlError, RetryLater, SourceBusy, StoreError, UsageError
from asynccrawl.model import Change, Document, digest
from asynccrawl.net.network import Network
from asynccrawl.net.secrets import redact
from asynccrawl.sinks.protocol import (
    Batch,
    Connection,
    Destination,
    PushReport,
    Rejection,
    Sink,
    SinkError,
    Vectors,
    location_of,
)
from asynccrawl.sinks.restores import Bookmarks, DatabaseBehind
from asynccrawl.store import changes, history, sinks, sources
from asynccrawl.store.database import Store
from asynccrawl.store.sinks import Model, Receipt, SinkState

log = logging.getLogger(__name__)

Found = Mapping[tuple[str, str], bytes]
"""Packed vectors, by the ids of document and paragraph."""

_BATCH_DOCUMENTS = 200
_BATCH_PARAGRAPHS = 2_000
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 600.0


async def push(
    store: Store,
    name: str,
    sink: Sink | Destination,
    *,
    reset: bool = False,
    include_restricted: bool = False,
    vectors: Vectors | None = None,
    network: Network | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> PushReport:
    """Send what the sink has not acknowledged. An outage or a rejection gives a failed report; bad settings raise.

    `on_progress` is told how many changes have been handled so far.
    """
    reset, include_restricted = checked("reset", bool, reset), checked("include_restricted", bool, include_restricted)
    if isinstance(sink, Destination):
        sink.check()
        include_restricted |= sink.include_restricted
    elif not callable(getattr(sink, "send", None)):
        raise UsageError(f"a sink has an async send(batch), which {type(sink).__name__} lacks")
    started, error = monotonic(), None
    vectors = vectors if getattr(sink, "takes_vectors", False) else None
    delivery = _Delivery(store, name, sink, reset, include_restricted, vectors, network or Network(), on_progress)
    try:
        with sources.locked(store.path, f"\0{sinks.consumer(name)}"):  # no source has such a name
            await delivery.run()
    except SourceBusy:
        error = "another push to it is running"
    except SinkError as failure:
        error = redact(str(failure))
    left = await store.read(sinks.outstanding, name)
    return PushReport(
        sink=name,
        status="failed" if error or left.rejected else "complete",
        sent=delivery.counts["sent"],
        deleted=delivery.counts["deleted"],
        withheld=left.withheld,
        withheld_for=left.withheld_for,
        unembedded=left.unembedded,
        rejected=tuple(Rejection(*each) for each in left.rejected),
        seconds=round(monotonic() - started, 3),
        error=error,
    )


@dataclass
class _Delivery:
    store: Store
    name: str
    given: Sink | Destination
    reset: bool
    include_restricted: bool
    vectors: Vectors | None
    network: Network
    on_progress: Callable[[int], object] | None
    counts: Counter[str] = field(default_factory=Counter)
    was_reached: bool = False
    is_revoking: bool = False
    sink: Sink = field(init=False)
    state: SinkState = field(init=False)

    async def run(self) -> None:
        try:
            await self._retry()
        except CrawlError as failure:
            if self.was_reached:
                try:
                    await self._send_revocations(takes_documents=not isinstance(failure, DatabaseBehind))
                except Exception:  # the report has the first failure
                    log.debug("%s did not take the deletions and restrictions either", self.name, exc_info=True)
                    if self.is_revoking and isinstance(failure, SinkError):
                        raise SinkError(f"{failure}; it may still hold deleted or restricted documents") from failure
            raise

    async def _retry(self) -> None:
        """Try until done, or until the retries in a row have moved nothing."""
        failures = 0
        while True:
            before = self.counts["moved"]
            try:
                return await self._send_everything()
            except (SinkError, UsageError, StoreError):
                raise
            except Exception as error:
                failures = 1 if self.counts["moved"] > before else failures + 1
                pause = error.seconds if isinstance(error, RetryLater) else _FIRST_PAUSE * 2 ** min(failures - 1, 7)
                if failures > getattr(self.given, "retries", Destination.retries) or pause > _LONGEST_PAUSE:
                    kind = "" if isinstance(error, CrawlError) else f"{type(error).__name__}: "
                    raise SinkError(f"{kind}{error}".removesuffix(": ")) from error
                await asyncio.sleep(pause)

    async def _send_everything(self) -> None:
        async with self._connected():
            built_in = self.sink if isinstance(self.sink, Connection) else None
            bookmarks = Bookmarks(self.store, self.name, built_in) if built_in else None
            if bookmarks and not self.reset:
                self.state = await bookmarks.check(self.state)
            trained = await self.vectors(()) if self.vectors else None
            model = Model(*trained[:2]) if trained else None
            checkpoint = "" if self.reset else self.state.checkpoint
            if built_in:
                checkpoint = await built_in.prepare(model, partial(self.store.read, changes.logged_sources), checkpoint)
            await self._save_state(model, checkpoint)
            if bookmarks:
                await bookmarks.leave()  # now too, in case this push is killed
            async for due, found in self._backlog(embedded=model is not None):
                await self._send(due, found)
            async for fresh in self._changes():
                await self._send(fresh, await self._look_up(fresh), cursor=fresh[-1].cursor)
            # Also when there was nothing to send, to record that the sink was up to date at this time.
            await self.store.write(changes.save_cursor, sinks.consumer(self.name), await self._cursor())
            if built_in:
                checkpoint = await built_in.finish(checkpoint)
                if self.state.resetting:
                    await self._delete_strays(built_in)
            state = self.state.replace(resetting=False, checkpoint=checkpoint)
            await self.store.write(sinks.save_state, self.name, await bookmarks.finish(state) if bookmarks else state)

    async def _send_revocations(self, *, takes_documents: bool) -> None:
        """After a failure, send only the changes that shut readers out, with nothing else that could hold them up.

        They go without vectors. If the sink takes no documents at all, its copies of these are deleted.
        """
        async with self._connected():
            await self._save_state(None, self.state.checkpoint)
            async for some in self._undelivered():
                held = await self.store.read(sinks.held_permissions, self.name, [each.id for each in some])
                if not (urgent := [each for each in some if self._revokes(each.document, held)]):
                    continue
                self.is_revoking = True
                if takes_documents:
                    try:
                        await self._send(urgent, {})
                        continue
                    except Exception:
                        log.debug("%s takes no documents", self.name, exc_info=True)
                        takes_documents = False
                await self.store.write(sinks.forget_permissions, self.name, [each.id for each in urgent])
                rejected = await self._offer(Batch(deleted=[each.id for each in urgent]))
                self.counts["deleted"] += sum(not each.document and each.id not in rejected for each in urgent)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        given = self.given
        async with given.connect(self.network) if isinstance(given, Destination) else nullcontext(given) as self.sink:
            self.state = await self.store.read(sinks.state, self.name)
            self.was_reached = True
            yield

    async def _save_state(self, model: Model | None, checkpoint: str) -> None:
        """Before anything is sent under a new state, so that a kill cannot lose what it makes due."""
        target = str(getattr(self.sink, "target", ""))
        old = self.state if self.state.target == target else SinkState()
        new = old.replace(
            target=target,
            location=await asyncio.to_thread(location_of, self.given) or target,
            takes_restricted=self.include_restricted or bool(getattr(self.sink, "enforces_permissions", False)),
            model=(model or old.model) if self.vectors else None,
            resetting=self.reset or old.resetting,
            checkpoint=checkpoint,
        )
        await self.store.write(sinks.save_state, self.name, new, rewind=self.reset)
        self.state, self.reset = new, False

    async def _cursor(self) -> int:
        return await self.store.read(changes.cursor_of, sinks.consumer(self.name))

    async def _changes(self) -> AsyncIterator[list[Change]]:
        cursor = await self._cursor()
        while fresh := await self.store.read(changes.after, cursor, _BATCH_DOCUMENTS):
            for some in _batches(fresh):
                yield some
            cursor = fresh[-1].cursor

    async def _backlog(self, embedded: bool) -> AsyncIterator[tuple[list[Change], Found]]:
        """Yield the documents behind the cursor that must go again, with their vectors if `embedded`."""
        after = ""
        while backlog := await self.store.read(sinks.backlog, self.name, after, embedded, _BATCH_DOCUMENTS // 4):
            receipts = {receipt.document: receipt for receipt, _ in backlog}
            for some in _batches([change for _, change in backlog]):
                found = await self._look_up(some) if embedded else {}
                if due := [each for each in some if self._is_due(each.document, receipts[each.id], found)]:
                    yield due, found
            after = backlog[-1][0].document

    async def _undelivered(self) -> AsyncIterator[list[Change]]:
        async for due, _ in self._backlog(embedded=False):
            yield due
        async for fresh in self._changes():
            yield fresh

    async def _delete_strays(self, sink: Connection) -> None:
        """An empty store is far likelier to be the wrong file than a wish to empty the sink."""
        if ours := await self.store.read(changes.logged_sources):
            strays = await self.store.read(history.unknown, await sink.written(ours))
            for some in batched(strays, _BATCH_DOCUMENTS):
                self.counts["deleted"] += len(some) - len(await self._offer(Batch(deleted=some)))

    async def _send(self, some: Sequence[Change], found: Found, cursor: int | None = None) -> None:
        documents = {document.id: document for document in self._admitted(some)}
        held = await self.store.read(sinks.held_permissions, self.name, [each.id for each in some])
        # If the answer is lost, nobody knows which permissions the sink's copy has.
        if doubtful := [each for each in held if held[each] != _permissions_digest(documents.get(each))]:
            await self.store.write(sinks.forget_permissions, self.name, doubtful)
        vectors = {
            key: struct.unpack(f"<{len(data) // 4}f", data) for key, data in found.items() if key[0] in documents
        }
        deleted = [change.id for change in some if change.id not in documents]
        rejected = await self._offer(Batch(list(documents.values()), deleted, self.state.model, vectors))
        # The copy that a rejected document leaves behind may be open to readers who have since been shut out.
        if exposed := [each.id for each in documents.values() if each.id in rejected and self._revokes(each, held)]:
            await self._offer(Batch(deleted=exposed))
        receipts = [
            Receipt(
                each.id,
                restricted=bool(each.document and each.document.permissions.restricted),
                unembedded=0 if each.id in rejected else self._unembedded(documents.get(each.id), found),
                due=each.id in rejected,
                rejected=rejected.get(each.id),
                withheld=self._objection(each.document),
                permissions=None if each.id in exposed else _permissions_digest(documents.get(each.id)),
            )
            for each in some
        ]
        await self.store.write(sinks.acknowledge, self.name, receipts, cursor)
        self.counts.update(
            sent=len(documents.keys() - rejected.keys()),
            deleted=sum(not change.document and change.id not in rejected for change in some),
            handled=len(some),
            moved=cursor is not None or len(rejected) < len(some),
        )
        if self.on_progress:
            self.on_progress(self.counts["handled"])

    async def _offer(self, batch: Batch) -> dict[str, str]:
        rejected = await self.sink.send(batch)
        if not isinstance(rejected, Mapping | None):
            raise UsageError(f"a sink's send returns None or a reason by rejected id, not {type(rejected).__name__}")
        return {document: redact(str(reason))[:500] for document, reason in (rejected or {}).items()}

    async def _look_up(self, some: Sequence[Change]) -> Found:
        documents = self._admitted(some)
        trained = await self.vectors(documents) if self.vectors and self.state.model else None
        if not trained or Model(*trained[:2]) != self.state.model:  # another model's must wait for the next push
            return {}
        return {
            (document.id, paragraph.id): vector
            for document, vectors in zip(documents, trained[2], strict=True)
            for paragraph, vector in zip(document.paragraphs, vectors, strict=True)
            if vector
        }

    def _admitted(self, some: Sequence[Change]) -> list[Document]:
        return [change.document for change in some if change.document and self._admits(change.document)]

    def _admits(self, document: Document) -> bool:
        return not document.permissions.restricted or (self.state.takes_restricted and not self._objection(document))

    def _objection(self, document: Document | None) -> str | None:
        return self.sink.objection(document.permissions) if document and isinstance(self.sink, Connection) else None

    def _revokes(self, document: Document | None, held: Mapping[str, str]) -> bool:
        """Whether the sink's copy, if it has one, may have a reader that this version has not."""
        if not (document and self._admits(document)):
            return True
        return document.permissions.restricted and held.get(document.id) != _permissions_digest(document)

    def _is_due(self, document: Document | None, receipt: Receipt, found: Found) -> bool:
        has_more_vectors = self._unembedded(document, found) < receipt.unembedded
        return receipt.due or has_more_vectors or self._objection(document) != receipt.withheld

    def _unembedded(self, document: Document | None, found: Found) -> int:
        if not (document and self.state.model):
            return 0
        return sum((document.id, paragraph.id) not in found for paragraph in document.paragraphs)


def _permissions_digest(document: Document | None) -> str | None:
    if document and document.permissions.restricted:
        return digest(msgspec.json.encode(document.permissions).decode())
    return None


def _batches(many: Sequence[Change]) -> list[list[Change]]:
    batches: list[list[Change]] = [[]]
    size = 0
    for change in many:
        paragraphs = len(change.document.paragraphs) if change.document else 0
        if batches[-1] and size + paragraphs > _BATCH_PARAGRAPHS:
            batches.append([])
            size = 0
        batches[-1].append(change)
        size += paragraphs
    return batches
