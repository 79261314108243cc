"""A Qdrant sink, with a point for each paragraph that `asynccrawl train` has embedded.

With this file beside asynccrawl.toml, for `asynccrawl push`:

    [sinks.qdrant]
    type = "qdrant_sink:QdrantSink"
    location = "http://localhost:6333"  # or a folder, for the client's local mode
"""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from uuid import NAMESPACE_URL, uuid5

from qdrant_client import QdrantClient, models

import asynccrawl


@dataclass(frozen=True)
class QdrantSink:
    location: str
    collection: str = "paragraphs"
    takes_vectors = True

    @property
    def target(self) -> str:
        return f"{self.location} {self.collection}"

    async def send(self, batch: asynccrawl.Batch) -> None:
        await asyncio.to_thread(self._write, batch)

    def _write(self, batch: asynccrawl.Batch) -> None:
        points = [
            models.PointStruct(
                id=str(uuid5(NAMESPACE_URL, f"{document.id}/{each.id}")),
                vector=list(vector),
                payload={"document": document.id, "url": document.url, "headings": each.headings, "text": each.text},
            )
            for document in batch.documents
            for each in document.paragraphs
            if (vector := batch.vectors.get((document.id, each.id)))  # the others come again once they are embedded
        ]
        with closing(QdrantClient(self.location) if "://" in self.location else QdrantClient(path=self.location)) as db:
            if db.collection_exists(self.collection):
                # A document replaces all its old points, so that one that shrinks leaves none behind.
                ids = models.MatchAny(any=[*batch.deleted, *(document.id for document in batch.documents)])
                db.delete(self.collection, models.Filter(must=[models.FieldCondition(key="document", match=ids)]))
            elif points:
                vectors = models.VectorParams(size=len(points[0].vector), distance=models.Distance.COSINE)
                db.create_collection(self.collection, vectors)
            if points:
                db.upsert(self.collection, points)
