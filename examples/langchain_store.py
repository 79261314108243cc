"""Keep a LangChain vector store current; run it after each crawl: python langchain_store.py kb.db

The store here is in memory and its vectors are fake. Any other store and embeddings can take their place.
"""

import asyncio
import shelve
import sys
from collections.abc import MutableMapping
from pathlib import Path

from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore

import asynccrawl


async def sync(crawler: asynccrawl.Crawler, store: VectorStore, written: MutableMapping[str, int]) -> None:
    """Stores can delete only by id, so `written` keeps how many paragraphs of each document the store may hold."""
    async for change in crawler.changes("langchain"):
        document = change.document
        paragraphs = document.paragraphs if document and not document.permissions.restricted else ()
        # A change may come again after a crash, and each step here can be repeated.
        written[change.id] = most = max(written.get(change.id, 0), len(paragraphs))
        ids = [f"{change.id}-{place}" for place in range(most)]
        if paragraphs:
            texts = ("\n".join([*each.headings, each.text]) for each in paragraphs)
            chunks = [Document(text, metadata={"source": change.url or change.id}) for text in texts]
            await store.aadd_documents(chunks, ids=ids[: len(chunks)])
        if surplus := ids[len(paragraphs) :]:
            await store.adelete(surplus)
        written[change.id] = len(paragraphs)


async def main(db: str, file: Path) -> None:
    embeddings = DeterministicFakeEmbedding(size=8)
    exists = await asyncio.to_thread(file.exists)
    store = InMemoryVectorStore.load(str(file), embeddings) if exists else InMemoryVectorStore(embeddings)
    try:
        async with asynccrawl.Crawler(db, create=False) as crawler:
            with shelve.open("written") as written:
                await sync(crawler, store, written)
    finally:
        store.dump(str(file))  # a real store has saved each change by the time it returns
    print(len(store.store), "paragraphs")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path("vectors.json")))
