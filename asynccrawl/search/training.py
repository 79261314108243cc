"""Embedding the texts that have no vector yet. Each batch commits by itself, so a stopped training resumes."""

import asyncio
from collections.abc import Callable
from time import monotonic, time

from asynccrawl.compat import batched
from asynccrawl.search import vectors
from asynccrawl.search.arrays import STORED
from asynccrawl.search.embedders import Embedder, Refusal
from asynccrawl.search.indexing import embedded_text
from asynccrawl.search.results import Skipped, Training, heading_path
from asynccrawl.search.sidecar import Sidecar


async def train(index: Sidecar, embedder: Embedder, progress: Callable[[Training], object]) -> Training:
    settings, fingerprint, started = embedder.settings, embedder.fingerprint, monotonic()
    model = await index.read(vectors.trained, fingerprint)
    keys = await index.read(vectors.unembedded, model)
    paragraphs = await index.read(vectors.paragraph_count)
    report = Training(
        model=settings.model, paragraphs=paragraphs, total=len(keys), dimensions=model and model.dimensions
    )
    batches = batched(keys, settings.batch)
    failures: list[Exception] = []

    async def embed(batch: list[bytes]) -> None:
        nonlocal report
        if not (sources := await index.read(vectors.paragraphs_of, batch)):
            return
        found = await embedder.passages([embedded_text(each.title, paragraph) for each, paragraph in sources.values()])
        rows, skipped = {}, []
        for (key, (document, paragraph)), vector in zip(sources.items(), found, strict=True):
            if isinstance(vector, Refusal):
                path = heading_path(document.title, paragraph.headings)
                skipped.append(Skipped(document.url, path, paragraph.id, str(vector)))
            else:
                rows[key] = vector.astype(STORED).tobytes()
                report = report.replace(dimensions=len(vector))
        report = report.replace(
            embedded=report.embedded + len(rows), skipped=(*report.skipped, *skipped), seconds=monotonic() - started
        )
        await index.write(vectors.save, fingerprint, settings, rows, now := report)
        progress(now)

    async def work() -> None:
        try:
            # After a failure no batch starts, but those under way, which may have been paid for, are kept.
            while not failures and (batch := next(batches, None)):
                await embed(batch)
        except Exception as error:
            failures.append(error)

    progress(report)
    async with asyncio.TaskGroup() as group:
        for _ in range(settings.concurrency):
            group.create_task(work())
    if failures:
        raise failures[0]
    report = report.replace(seconds=monotonic() - started, finished=time())
    await index.write(vectors.save, fingerprint, settings, {}, report)
    return report
