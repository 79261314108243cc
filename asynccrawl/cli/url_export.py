"""`export --format urls`: the documents' URLs, and those of pages that were only discovered."""

from argparse import Namespace
from collections.abc import Sequence

from asynccrawl.cli.destination import Destination
from asynccrawl.cli.output import counted, note, one_line, warn
from asynccrawl.net.settings import is_plain_header
from asynccrawl.sources.settings import UNSAVED
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import lookups, sources
from asynccrawl.store.database import Store
from asynccrawl.store.records import unpack
from asynccrawl.store.sources import StoredSource


async def export_urls(store: Store, names: Sequence[str], destination: Destination, args: Namespace) -> None:
    open_sources = {each.id for each in await store.read(sources.all_sources) if _is_open(each)}
    written: set[str] = set()  # two sources may have one page
    node = withheld = 0
    with destination.open("urls.txt") as stream:
        while batch := await store.read(lookups.urls_after, node, names):
            node = batch[-1][0]
            for _, source, url, body in batch:
                if not args.include_restricted and (
                    unpack(body).permissions.restricted if body else source not in open_sources
                ):
                    withheld += 1
                elif url not in written:
                    written.add(url)
                    stream.write(f"{one_line(url)}\n".encode())
    if destination.path and not args.quiet:
        note(f"Wrote {counted(len(written), 'URL')} to {destination}.")
    if withheld:
        warn(f"left out {counted(withheld, 'URL')} that not everybody may read: use --include-restricted")


def _is_open(source: StoredSource) -> bool:
    """Whether anybody may read a page of it. One that was only discovered has no permissions of its own yet."""
    settings = source.settings
    if settings.get("allow") or source.type not in ("website", "urls", "folder"):
        return False
    unsaved = set(settings.get(UNSAVED, ()))
    has_headers = "headers" in unsaved or not all(map(is_plain_header, settings.get("headers", ())))
    has_credentials = has_headers or any(each in settings or each in unsaved for each in Website.credential_names)
    return bool(settings.get("public")) or not has_credentials
