"""Bringing a website's stored pages in line with the template that they show, when a run ends."""

import asyncio
from dataclasses import replace
from functools import partial

from asynccrawl.compat import batched
from asynccrawl.engine.loop import Loop
from asynccrawl.errors import UsageError
from asynccrawl.extraction.template.trimming import Trim
from asynccrawl.model import digest
from asynccrawl.sources.website.learning import learn
from asynccrawl.sources.website.retrim import trim_again
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import Site, site_of
from asynccrawl.sources.website.template import Template, learns
from asynccrawl.store import changes, documents, sources
from asynccrawl.store import template as stored
from asynccrawl.store.database import Connection
from asynccrawl.store.records import Record
from asynccrawl.store.tally import Tally

_PAGES_A_JOB, _JOBS_AT_ONCE = 25, 8


async def apply_template(loop: Loop, settings: Website, *, is_whole: bool) -> None:
    """`is_whole` says that the run has finished. If this is cut short, the next run does the rest."""
    journal, source = loop.journal, loop.generation.source
    store, state = journal.store, journal.source.state

    async def stamp() -> str:
        return digest(
            repr(
                (await store.read(changes.latest), settings.extraction_fingerprint, tuple(settings.keep_text), is_whole)
            )
        )

    # Half of a refresh is no ground for changing what a whole crawl has settled.
    is_settled = Template(await store.read(stored.load, source)).is_settled
    if state.template_stamp == await stamp() or (is_settled and not is_whole):
        return
    settled = is_whole and (is_settled or not loop.generation.targeted)
    entries, outdated = await store.read(learn, source, settings.keep_text, settled=settled, is_on=learns(settings))
    await store.write(stored.save, source, entries)
    template = Template(entries)

    async def trim(nodes: list[int]) -> dict[int, Record]:
        pages = await store.read(stored.pages, nodes)
        job = [(each.body, each.canonical, each.outline, template.of(each.key)) for each in pages]
        records = await loop.visitor.context.runner.run(trim_again, job, deadline=settings.extraction_timeout)
        return {page.node: record for page, record in zip(pages, records, strict=True)}

    for jobs in batched(batched(outdated, _PAGES_A_JOB), _JOBS_AT_ONCE):
        done = await asyncio.gather(*map(trim, jobs))
        records = {node: record for some in done for node, record in some.items()}
        published = await journal.write(partial(_save, loop, records))
        await journal.publish(await store.read(documents.bodies, published))
    state.template_stamp = await stamp()


def _save(loop: Loop, records: dict[int, Record], db: Connection, tally: Tally) -> list[int]:
    counted = stored.changed_by(db, loop.generation.run, records)
    published = documents.save(db, loop.generation, records, Tally())
    stored.replace_outlines(db, {node: record.outline for node, record in records.items() if record.outline})
    newly = len(set(published) - counted)
    tally.counts.update(updated=newly, unchanged=-newly)
    return published


def template_at(db: Connection, name: str, url: str) -> Trim | None:
    """What the source with this name has learned about the page at a URL, if there is such a source."""
    try:
        source = sources.named(db, name)
    except UsageError:
        return None
    key, _ = (site_of(source) or Site("")).locate(url)
    return Template(stored.load(db, source.id)).of(key)


def keep_text(db: Connection, name: str, text: str, *, undo: bool = False) -> None:
    """Overrule one of `store.template.dropped`, or take that back, from the source's next run on."""
    source = sources.named(db, name)
    others = [each for each in source.settings.get("keep_text", ()) if each != text]
    sources.save(db, replace(source, settings=source.settings | {"keep_text": others if undo else [*others, text]}))
