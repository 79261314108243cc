"""The OpenSearch sink at work. New rows are written before old ones go, so a document is never missing."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import msgspec

from asynccrawl.errors import HttpError
from asynccrawl.model import DOCUMENT_ID, digest
from asynccrawl.net import urls
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sinks.protocol import Batch, Bookmark, Connection, SinkError, SourceNames
from asynccrawl.sinks.responses import accepted
from asynccrawl.sinks.rows import rows_of
from asynccrawl.store.sinks import Model

_BULK_BYTES = 5_000_000
_BOOKMARK = "bookmark_"
_KEYWORD = {"type": "keyword", "ignore_above": 8000}  # a term of over 32 KB would be refused
_MAPPINGS = {
    # Crawled keys must not become fields: their number is limited, and their types would clash.
    "dynamic": False,
    "properties": {
        **dict.fromkeys(("document", "paragraph", "revision", "source", "url", "anchor", "sheet"), _KEYWORD),
        **dict.fromkeys(("mime_type", "language", "model"), _KEYWORD),
        **{name: {"type": "text"} for name in ("title", "headings", "text")},
        **{name: {"type": "integer"} for name in ("position", "page")},
        "start": {"type": "double"},
        "restricted": {"type": "boolean"},
        "metadata": {"type": "object", "enabled": False},
        "permissions": {"type": "object", "enabled": False},
        "facets": _KEYWORD,
    },
}

# Others may keep rows in the index, even under our documents' ids, but only ours have a revision.
_OURS = {"exists": {"field": "revision"}}

Action = tuple[str, bytes]
"""A document's id, and the lines that write one of its rows."""


class Index(Connection):
    def __init__(self, http: Client, server: str, name: str) -> None:
        self._http = http
        self._server = server
        self._name = name
        self._url = f"{server}/{quote(name, safe='')}"

    async def open(self) -> None:
        found = await self._http.send(Request(self._url))
        if found.location:  # a redirected POST would lose its body
            raise SinkError(f"{self._server} redirects to {urls.origin(found.location)}: give the server's own url")
        if found.status == 404:
            # Nearest-neighbour search can only be turned on now, and a server without it does not know the setting.
            index = {"mappings": _MAPPINGS}
            made = await self._http.request("PUT", self._url, json=index | {"settings": {"knn": True}})
            self._accepted(await self._http.request("PUT", self._url, json=index) if made.status == 400 else made)
            found = await self._http.get(self._url)
        try:
            (about,) = self._accepted(found).json().values()  # under its own name, if ours is an alias
            uuid, meta = about.get("settings", {}).get("index", {}).get("uuid"), about["mappings"].get("_meta", {})
            fields = about["mappings"].get("properties", {})
        except (AttributeError, KeyError, TypeError, ValueError):
            raise SinkError(f"{self._url} is not one OpenSearch or Elasticsearch index") from None
        if not fields:
            await self._call("PUT", "/_mapping", _MAPPINGS)
        elif any(fields.get(name, {}).get("type") != "keyword" for name in ("document", "revision", "source")):
            raise SinkError(f"the index {self._name} is not one of ours: document, revision and source are no keywords")
        # Elasticsearch Serverless hides the uuid by which a push tells that an index was made anew.
        if not (uuid := uuid or meta.get("asynccrawl")):
            await self._call("PUT", "/_mapping", {"_meta": meta | {"asynccrawl": (uuid := uuid4().hex)}})
        self.target, self._embedding = digest(uuid), fields.get("embedding")

    async def prepare(self, model: Model | None, sources: SourceNames, checkpoint: str) -> str:
        if model:
            await self._fit(model, self._embedding)
        return ""

    async def _fit(self, model: Model, field: Mapping[str, Any] | None) -> None:
        if field is not None:
            if (size := int(field.get("dimension") or field.get("dims") or model.dimensions)) != model.dimensions:
                raise SinkError(
                    f"the index {self._name} holds vectors of {size} dimensions, and {model.name} has "
                    f"{model.dimensions}: delete the index or name another, and push again"
                )
            return
        # OpenSearch with its k-NN plugin, Elasticsearch, and any other, where the vectors are only stored.
        kinds = (
            {"type": "knn_vector", "dimension": model.dimensions},
            {"type": "dense_vector", "dims": model.dimensions},
            {"type": "float", "index": False, "doc_values": False},
        )
        for kind in kinds:
            mapping = {"properties": {"embedding": kind}}
            response = await self._http.request("PUT", f"{self._url}/_mapping", json=mapping)
            if response.status != 400:
                break
        self._accepted(response)

    async def send(self, batch: Batch) -> Mapping[str, str]:
        rejected: dict[str, str] = {}
        revisions: dict[str, str] = {}
        pending: list[Action] = []
        size = 0
        for document in batch.documents:
            revisions[document.id] = revision = sha256(msgspec.json.encode(document)).hexdigest()[:32]
            shared = {"revision": revision, "facets": _facets(document.metadata)}
            for row in rows_of(document):
                if batch.model and (vector := batch.vectors.get((document.id, row["paragraph"]))):
                    row |= {"embedding": vector, "model": batch.model.name}
                header = {"index": {"_id": f"{document.id}:{row['paragraph']}"}}
                pending.append((document.id, lines := msgspec.json.Encoder().encode_lines([header, row | shared])))
                if (size := size + len(lines)) > _BULK_BYTES:
                    rejected |= await self._bulk(pending)
                    pending, size = [], 0
        rejected |= await self._bulk(pending)
        written = {document: revision for document, revision in revisions.items() if document not in rejected}
        await self._delete([*batch.deleted, *written], list(written.values()))
        return rejected

    async def written(self, sources: Sequence[str]) -> Sequence[str]:
        held: list[str] = []
        page: dict[str, Any] = {"size": 1000, "sources": [{"id": {"terms": {"field": "document"}}}]}
        while True:
            search = {"size": 0, "query": _of(sources), "aggs": {"held": {"composite": page}}}
            found = (await self._call("POST", "/_search", search))["aggregations"]["held"]
            if not found["buckets"]:
                return list(filter(DOCUMENT_ID.fullmatch, held))
            held += (bucket["key"]["id"] for bucket in found["buckets"])
            page["after"] = found["after_key"]

    async def holds_any(self, sources: Sequence[str]) -> bool:
        return bool((await self._call("POST", "/_count?terminate_after=1", {"query": _of(sources)}))["count"])

    async def bookmark(self, database: str) -> Bookmark:
        (about,) = (await self._call("GET", "")).values()
        found = about["mappings"]["properties"].get(_BOOKMARK + database, {}).get("meta", {})
        return Bookmark(**{name: int(value) for name, value in found.items()})

    async def save_bookmark(self, database: str, place: Bookmark) -> None:
        """In a field's mapping, since `_meta` is replaced whole, and two databases would overwrite each other's."""
        field = {"type": "keyword", "meta": {name: str(value) for name, value in place._asdict().items()}}
        mapping = {"properties": {_BOOKMARK + database: field}}
        response = await self._http.request("PUT", f"{self._url}/_mapping", json=mapping)
        if response.status != 403:  # an account may write rows, and not mappings
            self._accepted(response)

    async def _bulk(self, actions: Sequence[Action]) -> dict[str, str]:
        if not actions:
            return {}
        response = await self._http.request(
            "POST",
            f"{self._url}/_bulk",
            params={"filter_path": "items.*.status,items.*.error"},
            headers={"Content-Type": "application/x-ndjson"},
            body=b"".join(lines for _, lines in actions),
        )
        if response.status == 413:
            if not (half := len(actions) // 2):
                return {actions[0][0]: "one of its rows is larger than the server takes"}
            return await self._bulk(actions[:half]) | await self._bulk(actions[half:])
        rejected = {}
        for (document, _), item in zip(actions, self._accepted(response).json()["items"], strict=True):
            if error := item["index"].get("error"):
                reason = f"{error.get('type')}: {error.get('reason')}"
                # A closed index is a 400 too.
                if item["index"]["status"] != 400 or "index_closed" in reason:
                    raise HttpError(item["index"]["status"], f"from the index {self._name}: {reason}")
                rejected[document] = reason
        return rejected

    async def _delete(self, documents: Sequence[str], current: Sequence[str]) -> None:
        """Delete these documents' rows, but for those of the current revisions."""
        named, kept = {"terms": {"document": documents}}, {"terms": {"revision": current}}
        query = {"bool": {"filter": [_OURS, named], "must_not": kept}}
        # A query sees only refreshed rows, and would miss those that a killed push has just written.
        refreshed = await self._call("POST", "/_refresh")
        result = await self._call("POST", "/_delete_by_query?refresh=true&conflicts=proceed", {"query": query})
        missed = refreshed.get("_shards", {}).get("failed")
        if missed or any(map(result.get, ("failures", "timed_out", "version_conflicts"))):
            raise HttpError(503, f"from the index {self._name}: some old rows could not be deleted")

    async def _call(self, method: str, path: str, json: object = None) -> Any:
        return self._accepted(await self._http.request(method, self._url + path, json=json)).json()

    def _accepted(self, response: Response) -> Response:
        return accepted(response, self._server)


def _of(sources: Sequence[str]) -> dict[str, Any]:
    return {"bool": {"filter": [_OURS, {"terms": {"source": sources}}]}}


def _facets(metadata: Mapping[str, Any]) -> list[str]:
    """Return `key=value` for each plain value, so that one field can filter on any key."""
    return [
        f"{key}={each if isinstance(each, str) else msgspec.json.encode(each).decode()}"
        for key, value in metadata.items()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str | int | float)
    ]
