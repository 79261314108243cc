"""Which sources a run takes. Whatever is wrong with them is raised here, before any request or new database."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asynccrawl import config
from asynccrawl.cli.database import existing, stored_sources, the_only
from asynccrawl.cli.settings import overrides
from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import websites_of
from asynccrawl.net import access, urls
from asynccrawl.sources.lists import files
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.settings import Website
from asynccrawl.store.sources import StoredSource


async def choose(args: Namespace, configuration: config.Config) -> tuple[list[Source], list[str]]:
    """Return the sources to run and, if none was named, why any of the others cannot."""
    stored, targets = await stored_sources(args.db), args.targets
    if getattr(args, "offline", False):
        targets = targets or [each.name for each in stored if each.settings.get("archive")]
        if not (stored and targets):
            raise UsageError("no source keeps an archive: run 'asynccrawl crawl URL --archive' first")
    elif "discovered" in args:
        if not stored:
            raise UsageError("nothing has been discovered: run 'asynccrawl crawl URL --no-extract' first")
        targets = targets or await _awaiting_extraction(args, stored)
    elif args.only and not (targets or args.urls):
        owners = [each for each in stored if all(websites_of([each], address) for address in args.only)]
        targets = [the_only(owners or stored, "name the source that --only is for").name]

    left_out: list[str] = []
    lists = [_read_list(each) for each in args.urls]
    sources = config.resolve(configuration, stored, targets, overrides(args), lists=lists, left_out=left_out.append)
    for source in sources:
        access.validate(source)
        if "discovered" in args and all(each.name != source.name for each in stored):
            raise UsageError(f"nothing of {source.name} has been discovered: crawl it with --no-extract first")
    if args.only:
        if len(sources) > 1:
            raise UsageError("--only goes with one source")
        _check_only(sources[0], stored, args.only)
    return sources, left_out


def _read_list(typed: str) -> dict[str, Any]:
    """A file is remembered, to be read again on each refresh. What comes through a pipe cannot be."""
    if typed == "-":
        return {"urls": files.read(sys.stdin.buffer, "stdin"), "file": None}
    if "://" in typed or not typed:
        raise UsageError("--urls takes a file of URLs, or - for stdin")
    file = Path(typed)
    is_lasting = file.is_file() and not typed.startswith("/dev/")
    return {"urls": files.read_file(file), "file": file.resolve() if is_lasting else None}


async def _awaiting_extraction(args: Namespace, stored: Sequence[StoredSource]) -> list[str]:
    from asynccrawl.store.status import discovered_counts

    async with existing(args.db) as store:
        discovered = await store.read(discovered_counts)
    return [each.name for each in stored if each.id in discovered] or [each.name for each in stored]


def _check_only(source: Source, stored: Sequence[StoredSource], addresses: Sequence[str]) -> None:
    if not all(address.strip() for address in addresses):
        raise UsageError("--only takes a URL or a node's id")
    if not isinstance(source, Website) or source.type == "urls":
        return
    # Where a site is, after its redirects, is known only once it has been crawled from this URL.
    known = [each for each in stored if (each.name, each.url) == (source.name, source.url)]
    for address in addresses:
        if not address.startswith("/"):
            urls.parse_typed(address)
        if known and not websites_of([replace(known[0], settings=source.remembered())], address):
            raise UsageError(f"{address} is not part of {source.name}")
