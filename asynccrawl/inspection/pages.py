"""Listing a website's pages while its crawl may still be going on."""

from itertools import islice

from asynccrawl.sources.website.scope import Scope
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import site_of
from asynccrawl.store import lookups, sources
from asynccrawl.store.database import Connection


def known_pages(db: Connection, website: Website, limit: int) -> list[str]:
    """Return the URLs of the pages that were read, and of those in scope that still wait, in the order of finding."""
    source = sources.named(db, website.name)
    if not (site := site_of(source)) or not source.state.start:
        return []
    scope = Scope(website, site, source.state.start, source)
    pages = lookups.pages_met(db, source.id)
    return list(islice((url for key, url in pages if not scope.refuse(key, url)), limit))
