"""Finding the source and the node that a person means, however they spell it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from asynccrawl.errors import UsageError
from asynccrawl.model import DOCUMENT_ID
from asynccrawl.net import urls
from asynccrawl.sources.website.site import SITEMAP_PREFIX, Site, host_of, site_of
from asynccrawl.store import graph, lookups, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import StoredSource


def source_named(db: Connection, typed: str) -> StoredSource:
    """Return the source with this name, or else the only one that starts at this URL or folder."""
    stored = sources.all_sources(db)
    found = [each for each in stored if each.name == typed] or [each for each in stored if _starts_at(each, typed)]
    return found[0] if len(found) == 1 else sources.named(db, typed)


def _starts_at(source: StoredSource, typed: str) -> bool:
    if source.type == "folder":
        return bool(typed) and _as_path(typed) == _as_path(source.settings["path"])
    key = None if typed.startswith("/") else key_in(source, typed)
    return key is not None and key.rstrip("/") == (key_in(source, source.url or "") or "").rstrip("/")


def _as_path(typed: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(typed.replace("\0", ""))))  # noqa: PTH111 - Path's can raise


def _as_url(address: str, site: Site) -> str | None:
    if address.startswith("/"):
        if not site.origin:  # a list has no host of its own
            return urls.join("http://localhost/", address) if address.startswith("//") else None
        return urls.join(site.origin + "/", address)
    try:
        return urls.parse_typed(address)
    except UsageError:
        return None


def key_in(source: StoredSource, address: str) -> str | None:
    """Return the key that a website has, or would have, for a URL or path."""
    if not (site := site_of(source)) or not (url := _as_url(address, site)):
        return None
    return site.locate(url)[0]


def covers(source: StoredSource, host: str) -> bool:
    """Whether a host, as keys spell it, is part of a website."""
    return site.covers(host) if (site := site_of(source)) else not host


def websites_of(stored: Sequence[StoredSource], address: str) -> list[StoredSource]:
    """Return the websites that a URL, path or glob lies in."""
    keys = ((source, key_in(source, address)) for source in stored)
    return [source for source, key in keys if key is not None and covers(source, host_of(key))]


def owners_of(db: Connection, stored: Sequence[StoredSource], address: str) -> list[StoredSource]:
    """Return the websites that a URL or glob lies in, and the lists that have its host."""
    keys = ((source, key_in(source, address)) for source in stored if source.type == "urls")
    lists = [source for source, key in keys if key and lookups.has_host(db, source, host_of(key))]
    return websites_of(stored, address) + lists


def node_in(db: Connection, source: StoredSource, address: str) -> int | None:
    known = graph.recall(db, source.id, keys := list(_keys(source, address)))
    if node := next((known[key].id for key in keys if key in known), None):
        return node
    if DOCUMENT_ID.fullmatch(address) and (node := lookups.node_of_document(db, source, address)):
        return node
    spellings = address, urls.join(address, address), _as_path(address).as_uri()
    return None if site_of(source) else lookups.node_at(db, source, spellings)


def _keys(source: StoredSource, address: str) -> Iterator[str]:
    yield address
    if (key := key_in(source, address)) is not None:
        yield from (key, key.partition("#")[0], SITEMAP_PREFIX + key)
