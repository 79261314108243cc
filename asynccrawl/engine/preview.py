"""Reading one URL or file without storing anything."""

from functools import partial
from os import PathLike
from pathlib import Path

import aiofiles

from asynccrawl.engine.template import template_at
from asynccrawl.errors import UsageError
from asynccrawl.extraction.formats import extract
from asynccrawl.model import Document
from asynccrawl.net import codings, urls
from asynccrawl.sources.settings import Source
from asynccrawl.sources.visitor import Runner
from asynccrawl.sources.website.reading import PageReader, WebPage
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.template import learns
from asynccrawl.store.database import Store


async def fetch(address: str, source: Source | None, pages: PageReader, store: Store | None) -> WebPage:
    url = urls.parse_typed(address)
    settings = source or Website(url)
    if not isinstance(settings, Website):
        settings = Website(url, public_only=settings.public_only, extraction=settings.extraction)
    has_template = source is settings and learns(settings)
    template = await store.read(template_at, settings.name, url) if store and has_template else None
    return await pages.read(url, settings, template)


async def preview(
    location: str | PathLike[str], source: Source | None, pages: PageReader, runner: Runner, store: Store | None
) -> Document:
    """A path object is a file and a string is a URL, so that a stranger's text can never name a local file."""
    if isinstance(location, str):
        settings = source or Website(location)
        document = (await fetch(location, source, pages, store)).document
    else:
        settings, path = source or Website("localhost"), Path(location)
        if settings.public_only:
            raise UsageError("public_only refuses local files")
        data, url = await _read_file(path, settings.max_bytes)
        read = partial(extract, settings=settings.extraction)
        document = await runner.run(read, data, None, url, deadline=settings.time_to_extract(data))
    return document.replace(id="", source=source.name if source else "", permissions=settings.permissions(None))


async def _read_file(path: Path, limit: int) -> tuple[bytes, str]:
    try:
        async with aiofiles.open(path, "rb") as file:
            data = await file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise codings.too_large(limit)
    return data, Path.as_uri(Path.cwd() / path)
