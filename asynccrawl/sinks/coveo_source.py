"""The Coveo sink at work. Coveo orders operations by its own clock, so no orderingId is ever sent."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote

import msgspec

from asynccrawl.compat import batched
from asynccrawl.errors import CrawlError, HttpError
from asynccrawl.model import Document, Permissions
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.sinks.coveo_identities import Identities
from asynccrawl.sinks.protocol import Batch, Connection, SinkError, SourceNames
from asynccrawl.sinks.responses import accepted
from asynccrawl.store.sinks import Model

_INLINE_BYTES = 5_000_000  # of an item's data
_USUAL_BYTES = 5 * 2**20  # of a batch file
_MOST_BYTES = 255_000_000  # of any file
_MOST_PERMISSIONS = 5_000
_IDENTITIES_A_FILE = 5_000
_PAUSE_WHEN_THROTTLED = 5.0
_STATUS_SECONDS = 5.0


class PushSource(Connection):
    def __init__(
        self, api: Client, uploads: Client, organization_url: str, source: str, identities: Identities, retries: int
    ) -> None:
        self._api = api
        self._uploads = uploads
        self._organization = organization_url
        self._source = f"/sources/{quote(source, safe='')}"
        self._identities = identities
        self._retries = retries
        self._busy = False
        self._defined: set[str] = set()
        self._dropped: list[str] = []
        # A source that is not secured ignores permissions, and the Push API cannot tell us which kind this is.
        self.enforces_permissions = identities.provider is not None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._busy:
            await self._set_status("IDLE")

    async def prepare(self, model: Model | None, sources: SourceNames, checkpoint: str) -> str:
        """Push those of the settings' identities that have changed, which they may though no document has."""
        if not self._identities.are_pushed:
            return ""
        before, now = msgspec.json.decode(checkpoint or "{}", type=dict[str, str]), self._identities.configured()
        # Emptying a group that is no longer listed would void its denials, so that waits until those items are gone.
        self._dropped = [name for name in before if name not in now]
        self._defined = {name for name in before if now.get(name) in (None, before[name])}
        await self._define(now)
        return msgspec.json.encode(before | now).decode()

    async def finish(self, checkpoint: str) -> str:
        if not self._dropped:
            return checkpoint
        self._defined.difference_update(self._dropped)
        await self._define(self._dropped)
        return msgspec.json.encode(self._identities.configured()).decode()

    def objection(self, permissions: Permissions) -> str | None:
        return self._identities.objection(permissions)

    async def written(self, sources: Sequence[str]) -> Sequence[str]:
        """The Push API lists nothing, and its deletion by age would take other programs' items too."""
        return ()

    async def send(self, batch: Batch) -> Mapping[str, str]:
        if not self._busy:
            self._busy = True
            await self._set_status("INCREMENTAL")
        await self._delete(batch.deleted)
        items, named, rejected = [], [], {}
        for document in batch.documents:
            text = document.text.encode()
            names = [name for each in document.permissions.sets for name in (*each.allow, *each.deny)]
            if fault := _fault(names, len(text)):
                rejected[document.id] = fault
            else:
                items.append(msgspec.json.encode(self._item(document) | await self._content(text)))
                named += names
        await self._define(named)
        for some in _files(items):
            await self._submit(f"{self._source}/documents", {"addOrUpdate": some, "delete": []})
        return rejected

    async def _delete(self, documents: Sequence[str]) -> None:
        if not documents:
            return
        deletions = [{"documentId": _address(document), "deleteChildren": False} for document in documents]
        try:
            await self._submit(f"{self._source}/documents", {"addOrUpdate": [], "delete": deletions})
        except CrawlError:  # a batch needs the file storage, and a quota may stop it
            for document in documents:
                await self._call("DELETE", f"{self._source}/documents", {"documentId": _address(document)})

    async def _define(self, names: Iterable[str]) -> None:
        """Tell the provider of identities, which it must know before an item names them."""
        if not self._identities.are_pushed:
            return
        new = [name for name in self._identities.with_members(names) if name not in self._defined]
        path = f"/providers/{quote(self._identities.provider or '', safe='')}/permissions"
        for some in batched(new, _IDENTITIES_A_FILE):
            await self._submit(path, self._identities.batch(some))
        self._defined.update(new)

    async def _content(self, text: bytes) -> dict[str, str]:
        if len(text) <= _INLINE_BYTES:
            return {"data": text.decode()}
        return {"compressedBinaryDataFileId": await self._upload(text), "compressionType": "UNCOMPRESSED"}

    async def _submit(self, path: str, batch: object) -> None:
        await self._call("PUT", f"{path}/batch", {"fileId": await self._upload(msgspec.json.encode(batch))})

    async def _upload(self, body: bytes) -> str:
        """Return the id of a new file container that holds these bytes."""
        container = (await self._call("POST", "/files")).json()
        stored = await self._uploads.request(
            "PUT", container["uploadUri"], headers=container["requiredHeaders"], body=body
        )
        if not stored.ok:  # its body may quote the signed address; another try gets a new one
            raise HttpError(stored.status, "from Coveo's file storage")
        return str(container["fileId"])

    async def _set_status(self, status: str) -> None:
        with suppress(CrawlError, TimeoutError):  # it only labels the source in Coveo's console
            async with asyncio.timeout(_STATUS_SECONDS):
                await self._call("POST", f"{self._source}/status", {"statusType": status})

    async def _call(self, method: str, path: str, query: Mapping[str, str] | None = None) -> Response:
        # Throttling is waited out here, since starting over would upload the batch again.
        for attempt in range(self._retries + 1):
            response = await self._api.request(method, self._organization + path, params=query)
            if response.status != 429:
                return accepted(response, "Coveo")
            if b"TOO_MANY_DOCUMENTS_DAILY" in response.body:
                raise SinkError("Coveo takes no more documents today (TOO_MANY_DOCUMENTS_DAILY)")
            if response.retry_after is None and attempt < self._retries:  # else the client keeps the pause
                await asyncio.sleep(_PAUSE_WHEN_THROTTLED * 2 ** min(attempt, 6))
        raise SinkError("Coveo keeps answering 429 (TOO_MANY_REQUESTS)")

    def _item(self, document: Document) -> dict[str, Any]:
        item = {
            "documentId": _address(document.id),
            "clickableUri": document.url,
            "title": document.title,
            "fileExtension": ".txt",
            "permissions": self._identities.permission_sets(document.permissions),
            "asynccrawl_source": document.source,
            "asynccrawl_mime_type": document.mime_type,
            "asynccrawl_language": document.language,
            # Metadata stands beside Coveo's own keys, and crawled metadata must never be taken for one of those.
            **{f"meta_{key}": _flat(value) for key, value in document.metadata.items()},
        }
        return {key: value for key, value in item.items() if value is not None}


def _address(document: str) -> str:
    """A URL will not do: two sources may share one, a document may have none, and it may change."""
    return f"asynccrawl://document/{document}"


def _fault(identities: Sequence[str], size: int) -> str | None:
    """Coveo would accept the first two, and then drop the item without a word."""
    if len(identities) > _MOST_PERMISSIONS:
        return f"it has {len(identities):,} permissions, and Coveo takes {_MOST_PERMISSIONS:,}"
    if not all(name.strip() for name in identities):
        return "one of its identities is blank"
    return "it is larger than Coveo's 256 MB" if size > _MOST_BYTES else None


def _flat(value: object) -> object:
    """A field holds a plain value or a list of them."""
    values = value if isinstance(value, list) else [value]
    return msgspec.json.encode(value).decode() if any(isinstance(each, dict | list) for each in values) else value


def _files(items: Iterable[bytes]) -> Iterator[list[msgspec.Raw]]:
    some: list[msgspec.Raw] = []
    size = 0
    for item in items:
        if some and size + len(item) > _USUAL_BYTES:
            yield some
            some, size = [], 0
        some.append(msgspec.Raw(item))
        size += len(item)
    if some:
        yield some
